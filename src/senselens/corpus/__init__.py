"""Whole tables: find their uses, read them shard by shard, and put the results beside them."""

from senselens.corpus.finder import Found
from senselens.corpus.finding import Finding, gather_terms
from senselens.corpus.in_memory import OnProgress, run_to_frame
from senselens.corpus.job import open_corpus, table_uses
from senselens.corpus.rows import OK
from senselens.corpus.summary import Summary
from senselens.corpus.task import Define, Score
from senselens.corpus.to_file import prepare, run, run_to_file

__all__ = [
    "OK",
    "Define",
    "Finding",
    "Found",
    "OnProgress",
    "Score",
    "Summary",
    "gather_terms",
    "open_corpus",
    "prepare",
    "run",
    "run_to_file",
    "run_to_frame",
    "table_uses",
]
