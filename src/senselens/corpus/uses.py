"""From a table to its uses: the one way that every command finds them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from senselens.corpus.query import Finding
from senselens.corpus.shards import TEXT_COLUMNS, ColumnRoles, Shard, cut
from senselens.corpus.targets import (
    OK,
    RowTarget,
    brackets_are_rare,
    every_occurrence,
    hold_offsets,
    locate_row,
    text_problem,
    with_lemma,
)
from senselens.corpus.terms import read_terms
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.languages import ENGLISH
from senselens.progress import progress
from senselens.record import Record
from senselens.scales.files.notation import stem_words
from senselens.tables import Table, TableLike, open_table
from senselens.tables.cells import MISSING
from senselens.text.cleaning import cleaned_use
from senselens.text.language import check_english
from senselens.text.search import TermSearch, tokens_of
from senselens.text.targets import unmarked
from senselens.text.uses import Use

UNMATCHED = "no term in the text"
USE_COLUMNS = pl.Schema(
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
class UseTable:
    """The uses of some rows in order, with a place kept for each row that has none."""

    frame: pl.DataFrame
    """`row` (the position in the table), `term`, `target`, `start`, `end` and `status`."""
    uses: Sequence[Use | None]
    """One for each row of `frame`: None unless the status is ok."""


class UseFinder:
    """Finds the uses of one shard at a time.

    With `lemmas`, uses carry the rows' lemma and part of speech. With `whole_text`, each use spans
    its text. With `every_use`, the finding's `word` is taken wherever it occurs, and not only once.
    """

    def __init__(
        self,
        finding: Finding,
        dictionary: Dictionary,
        *,
        lemmas: bool,
        whole_text: bool,
        every_use: bool = False,
    ) -> None:
        if whole_text and (finding.searches or finding.word or finding.word_column):
            raise InputError(
                "Whole texts and word lists have no targets; leave out `word` and `terms`."
            )
        self._finding, self._lemmas, self.whole_text = finding, lemmas, whole_text
        self._dictionary = dictionary
        self.forms, self.language = dictionary.forms, dictionary.language
        self._repeated = finding.word if every_use and finding.sample is None else None
        self._term_search = None
        self.terms = terms = None if finding.terms is None else read_terms(finding.terms)
        if terms is not None:
            self._term_search = TermSearch(terms, dictionary.forms_among(tokens_of(terms)))
        elif finding.content_words:
            self._term_search = TermSearch(None, dictionary.forms)

    def find(self, shard: Shard) -> UseTable:
        found = self._as_written(shard)
        if self.whole_text and self._lemmas:  # In a list of words, "abus*" is read as "abuse".
            words = stem_words((use.text for use in found.uses if use), self._dictionary)
            uses = [
                replace(use, text=word, end=len(word))
                if use and (word := words.get(use.text))
                else use
                for use in found.uses
            ]
            found = replace(found, uses=uses)
        return replace(found, uses=[use and cleaned_use(use) for use in found.uses])

    def _as_written(self, shard: Shard) -> UseTable:
        if not (shard.inputs.height if shard.kept is None else len(shard.kept)):
            return UseTable(pl.DataFrame(schema=USE_COLUMNS), [])
        if self._term_search is None:
            return self._by_row(shard)
        frame = self._search(shard, self._term_search)
        if shard.kept is not None:
            frame = frame[shard.kept]
        texts = shard.inputs["text"].to_list()
        uses = [
            None if start is None else unmarked(Use(texts[row - shard.first], start, end))
            for row, start, end in frame.select("row", "start", "end").iter_rows()
        ]
        targets = pl.Series("target", [use and use.target for use in uses], pl.String)
        return UseTable(frame.with_columns(targets), uses)

    def places(self, shard: Shard) -> pl.DataFrame:
        """The frame that `find` gives, at least as far as `row`, `term` and `status` go."""
        if self._term_search is None:
            return self._by_row(shard).frame
        return self._search(shard, self._term_search)

    def _by_row(self, shard: Shard) -> UseTable:
        rows = np.arange(shard.inputs.height) if shard.kept is None else shard.kept
        inputs = _trimmed(shard.inputs[rows])
        cells = inputs.select("problem", "text", "word", "target", "start", "end").iter_rows()
        brackets_mark = inputs["brackets_mark"][0]
        located = [self._locate(row, brackets_mark) for row in cells]
        if self._lemmas:
            located = list(map(with_lemma, located, inputs["lemma"], inputs["pos"]))
        if word := self._repeated:
            texts = zip(located, inputs["text"], strict=True)
            every = [every_occurrence(first, text, word, self.forms) for first, text in texts]
            rows = np.repeat(rows, list(map(len, every)))
            located = [target for targets in every for target in targets]
        status, uses, start, end, by_offsets, note = zip(*located, strict=True)
        targets = [use and use.target for use in uses]
        columns = [rows + shard.first, [None] * len(rows), targets, start, end, status]
        return UseTable(pl.DataFrame([*columns, by_offsets, note], USE_COLUMNS, orient="col"), uses)

    def _locate(self, cells: tuple[Any, ...], brackets_mark: bool) -> RowTarget:
        problem, text, word, target, start, end = cells
        if problem := problem or text_problem(text):
            return RowTarget(problem)
        if self.whole_text:
            return RowTarget(OK, Use(text, 0, len(text)))
        named = self._finding.word
        return locate_row(
            text,
            named or word,
            target,
            (start, end),
            self.forms,
            cased=bool(named),
            brackets_mark=brackets_mark,
        )

    def _search(self, shard: Shard, search: TermSearch) -> pl.DataFrame:
        rows = shard.inputs.select("text", "problem").rows()
        problems = [problem or text_problem(text) for text, problem in rows]
        texts = ["" if problem else row[0] for row, problem in zip(rows, problems, strict=True)]
        hits = search.find(texts).with_columns(status=pl.lit(OK))
        unmatched = np.flatnonzero(np.bincount(hits["row"], minlength=len(rows)) == 0)
        statuses = pl.Series([problems[row] or UNMATCHED for row in unmatched], dtype=pl.String)
        others = pl.DataFrame({"row": unmatched, "status": statuses})
        frame = pl.concat([pl.DataFrame(schema=USE_COLUMNS), hits, others], how="diagonal")
        return frame.sort("row", maintain_order=True).with_columns(pl.col("row") + shard.first)


def _trimmed(inputs: pl.DataFrame) -> pl.DataFrame:
    return inputs.with_columns(  # A word may really be NA or NULL.
        pl.col("word", "target").str.strip_chars().replace("", None),
        pl.col("start", "end", "lemma", "pos").str.strip_chars().replace(["", *MISSING], None),
    )


_CHECKED_ROWS = 200
SHARD_BYTES = {"cpu": 200_000, "cuda": 4_000_000}
"""A few seconds of the model's time, which is all that an interruption loses."""

_SPARSE_SHARD_BYTES = 1_000_000


def open_corpus(
    table: TableLike,
    finding: Finding | None = None,
    *,
    skip: Path | None = None,
    word_list: bool = False,
) -> Table:
    """Open a table of texts. `skip` is a file to leave out of a folder."""
    text_column = finding and finding.text_column
    expect = [text_column] if text_column else [*TEXT_COLUMNS]
    return open_table(table, expect=expect, skip=skip, comments=word_list)


class Corpus:
    """A table, with the uses that are wanted from it, cut into shards."""

    def __init__(self, table: Table, finding: Finding, finder: UseFinder) -> None:
        self.table, self.finding, self.finder = table, finding, finder
        self.layout = ColumnRoles.of(table, finding)
        if (rows := next(table.batches(), None)) is None:
            return
        head = rows.frame.head(_CHECKED_ROWS)
        first = _trimmed(self.layout.inputs(head, pl.Series(dtype=pl.String).clear(head.height)))
        if finder.language == ENGLISH:
            check_english(first["text"].drop_nulls())
        self.layout = replace(self.layout, brackets_mark=not brackets_are_rare(first["text"]))
        start, end = self.layout.roles["start"], self.layout.roles["end"]
        if start and not (finding.searches or finder.whole_text):
            columns = f"The columns {start!r} and {end!r} of {table.name}"
            if not hold_offsets(first, finding.word, finder.forms, columns):
                roles = self.layout.roles | {"start": None, "end": None}
                self.layout = replace(self.layout, roles=roles)

    def shard_size(self, device: str) -> int:
        """Where most text is passed over, a shard needs more of it to fill the model's batches."""
        size = SHARD_BYTES.get(device, SHARD_BYTES["cpu"])
        is_sparse = self.finding.terms is not None or self.finding.sample is not None
        return max(size, _SPARSE_SHARD_BYTES) if is_sparse else size

    def pieces(self, size: int) -> Iterator[tuple[pl.DataFrame, Shard]]:
        return cut(self.table, self.layout, size)

    def shards(self, size: int) -> Iterator[Shard]:
        """Every shard. A sample is drawn first, in a pass of its own."""
        if self.finding.sample is None:
            return (shard for _, shard in self.pieces(size))
        with progress("Sampling", self.table.height) as advance:
            kept = _draw_sample(
                (shard for _, shard in self.pieces(size)), self.finder, self.finding, advance
            )
        none = np.empty(0, int)
        return (replace(shard, kept=kept.get(shard.first, none)) for _, shard in self.pieces(size))


def table_uses(
    table: TableLike,
    dictionary: Dictionary,
    finding: Finding | None = None,
    *,
    lemmas: bool = True,
    whole_text: bool = False,
    every_use: bool = False,
) -> UseTable:
    """A table's uses, and the reasons of the rows without one. The options are `UseFinder`'s."""
    finding = finding or Finding()
    finder = UseFinder(
        finding, dictionary, lemmas=lemmas, whole_text=whole_text, every_use=every_use
    )
    corpus = Corpus(open_corpus(table, finding), finding, finder)
    frames, uses = [pl.DataFrame(schema=USE_COLUMNS)], list[Use | None]()
    texts: dict[str, str] = {}  # rows that repeat a long text share one copy of it
    for found in map(finder.find, corpus.shards(_SPARSE_SHARD_BYTES)):
        frames.append(found.frame)
        uses += [
            use and replace(use, text=texts.setdefault(use.text, use.text)) for use in found.uses
        ]
    return UseTable(pl.concat(frames), uses)


def input_record(table: Table, finding: Finding) -> Record:
    """What was read, and how its uses were found."""
    return {
        "input": {"name": table.name, "rows": table.height, "checksum": table.checksum()},
        "finding": finding.record,
    }


def _draw_sample(
    shards: Iterable[Shard], finder: UseFinder, finding: Finding, advance: Callable[[int], None]
) -> dict[int, np.ndarray]:
    """The positions of the sampled uses in each shard that has any, by the shard's first row.

    Each use draws a random number, and each group keeps its lowest. The numbers come from one
    stream, so the sample does not depend on where the shards are cut.
    """
    random = np.random.default_rng(finding.seed % 2**64)
    keys = ["group"] if finding.terms is None else ["group", "term"]
    is_lowest = pl.col("ticket").rank("ordinal").over(keys) <= finding.sample
    parts: list[pl.DataFrame] = []
    for shard in shards:
        uses = finder.places(shard).with_row_index("position").filter(pl.col("status") == OK)
        parts.append(
            uses.select(
                "position",
                "term",
                shard=pl.lit(shard.first, pl.Int64),
                group=shard.inputs["group"].gather(uses["row"] - shard.first),
                ticket=pl.Series(random.random(uses.height)),
            ).filter(is_lowest)
        )
        # Merging only once the newcomers outnumber those kept keeps the work linear.
        if len(parts) > 1 and sum(part.height for part in parts[1:]) >= parts[0].height:
            parts = [pl.concat(parts, rechunk=True).filter(is_lowest)]
        advance(shard.inputs.height)
    if not parts:
        return {}
    by_shard = pl.concat(parts).filter(is_lowest).group_by("shard").agg(pl.col("position").sort())
    return {first: np.array(positions) for first, positions in by_shard.iter_rows()}
