"""From a shard to its uses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from senselens.corpus.finding import Finding, read_terms
from senselens.corpus.rows import OK, Located, locate_row, text_problem, unmarked, with_lemma
from senselens.corpus.shards import Shard
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.tables.cells import GAPS
from senselens.text.concordance import Concordance, tokens_of
from senselens.text.uses import Use

UNMATCHED = "no term in the text"
FOUND = pl.Schema(
    {
        "row": pl.Int64(),
        "term": pl.String(),
        "target": pl.String(),
        "start": pl.Int64(),
        "end": pl.Int64(),
        "status": pl.String(),
        "by_offsets": pl.Boolean(),
        "note": pl.String(),
    }
)


@dataclass(frozen=True)
class Found:
    """The uses of some rows in order, with a place kept for each row that has none."""

    frame: pl.DataFrame
    """`row` (the position in the table), `term`, `target`, `start`, `end` and `status`."""
    uses: Sequence[Use | None]
    """One for each row of `frame`: None unless the status is ok."""


class Finder:
    """With `lemmas`, uses carry the rows' lemma and part of speech.

    With `whole_text`, each use spans its text.
    """

    def __init__(
        self, finding: Finding, dictionary: Dictionary, *, lemmas: bool, whole_text: bool
    ) -> None:
        if whole_text and (finding.searches or finding.word or finding.word_column):
            raise InputError(
                "Whole texts and word lists have no targets; leave out `word` and `terms`."
            )
        self._finding, self._lemmas, self._whole_text = finding, lemmas, whole_text
        self._forms = dictionary.forms
        self._concordance = None
        self.terms = terms = None if finding.terms is None else read_terms(finding.terms)
        if terms is not None:
            self._concordance = Concordance(terms, dictionary.forms_among(tokens_of(terms)))
        elif finding.content_words:
            self._concordance = Concordance(None, dictionary.forms)

    def find(self, shard: Shard) -> Found:
        if not (shard.inputs.height if shard.kept is None else len(shard.kept)):
            return Found(pl.DataFrame(schema=FOUND), [])
        if self._concordance is None:
            return self._one_a_row(shard)
        frame = self._search(shard, self._concordance)
        if shard.kept is not None:
            frame = frame[shard.kept]
        texts = shard.inputs["text"].to_list()
        uses = [
            None if start is None else unmarked(Use(texts[row - shard.first], start, end))
            for row, start, end in frame.select("row", "start", "end").iter_rows()
        ]
        targets = pl.Series("target", [use and use.target for use in uses], pl.String)
        return Found(frame.with_columns(targets), uses)

    def places(self, shard: Shard) -> pl.DataFrame:
        """The frame that `find` gives, at least as far as `row`, `term` and `status` go."""
        if self._concordance is None:
            return self._one_a_row(shard).frame
        return self._search(shard, self._concordance)

    def _one_a_row(self, shard: Shard) -> Found:
        rows = np.arange(shard.inputs.height) if shard.kept is None else shard.kept
        inputs = shard.inputs[rows].with_columns(  # a word may really be NA or NULL
            pl.col("word", "target").str.strip_chars().replace("", None),
            pl.col("start", "end", "lemma", "pos").str.strip_chars().replace(["", *GAPS], None),
        )
        cells = inputs.select("problem", "text", "word", "target", "start", "end").iter_rows()
        located = [self._locate(*row) for row in cells]
        if self._lemmas:
            located = list(map(with_lemma, located, inputs["lemma"], inputs["pos"]))
        status, uses, start, end, by_offsets, note = zip(*located, strict=True)
        targets = [use and use.target for use in uses]
        columns = [rows + shard.first, [None] * len(rows), targets, start, end, status]
        return Found(pl.DataFrame([*columns, by_offsets, note], FOUND, orient="col"), uses)

    def _locate(
        self, problem: str | None, text: str, word: str | None, target: str, start: str, end: str
    ) -> Located:
        if problem := problem or text_problem(text):
            return Located(problem)
        if self._whole_text:
            return Located(OK, Use(text, 0, len(text)))
        return locate_row(text, self._finding.word or word, target, (start, end), self._forms)

    def _search(self, shard: Shard, concordance: Concordance) -> pl.DataFrame:
        rows = shard.inputs.select("text", "problem").rows()
        problems = [problem or text_problem(text) for text, problem in rows]
        texts = ["" if problem else row[0] for row, problem in zip(rows, problems, strict=True)]
        hits = concordance.find(texts).with_columns(status=pl.lit(OK))
        unmatched = np.flatnonzero(np.bincount(hits["row"], minlength=len(rows)) == 0)
        statuses = pl.Series([problems[row] or UNMATCHED for row in unmatched], dtype=pl.String)
        others = pl.DataFrame({"row": unmatched, "status": statuses})
        frame = pl.concat([pl.DataFrame(schema=FOUND), hits, others], how="diagonal")
        return frame.sort("row", maintain_order=True).with_columns(pl.col("row") + shard.first)
