"""Whole tables: find their uses, read them shard by shard, and put the results beside them."""

from senselens.corpus.output import Summary
from senselens.corpus.query import Finding
from senselens.corpus.run import OnProgress, run_task
from senselens.corpus.targets import OK
from senselens.corpus.tasks import DefineTask, ScoreTask
from senselens.corpus.terms import gather_terms
from senselens.corpus.uses import UseTable, open_corpus, table_uses

__all__ = [
    "OK",
    "DefineTask",
    "Finding",
    "OnProgress",
    "ScoreTask",
    "Summary",
    "UseTable",
    "gather_terms",
    "open_corpus",
    "run_task",
    "table_uses",
]
