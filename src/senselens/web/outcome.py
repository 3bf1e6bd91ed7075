"""A scored table, with its charts and the files that can be downloaded."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from senselens import corpus
from senselens.corpus.scored import score_runs, text_column
from senselens.corpus.tasks import adapt_to_table
from senselens.errors import InputError
from senselens.lens import Lens
from senselens.progress import notice
from senselens.record import Record
from senselens.scales.scale import Scale
from senselens.studies.results import Contrast
from senselens.tables import Table, open_table, write_table
from senselens.text.uses import Use
from senselens.views.chart import ENDINGS, Chart
from senselens.views.charts import chart
from senselens.views.charts.scored import uses_at
from senselens.views.charts.uses import uses_chart
from senselens.views.report import report
from senselens.web import commands
from senselens.web.bodies import Order
from senselens.web.explorer import Explorer
from senselens.web.notices import gathered
from senselens.web.pacing import PacedScore
from senselens.web.uploads import MAX_ROWS, MAX_UNPACKED_BYTES, TOO_LARGE, usual_text_column

_TABLE_ENDINGS = (".csv", ".xlsx", ".parquet", ".csv.json")


@dataclass(frozen=True)
class Outcome:
    scored: pl.DataFrame
    text_column: str | None
    record: Record
    contrast: Contrast | None
    charts: dict[str, Chart]
    notices: list[str]
    command: str

    @property
    def files(self) -> list[str]:
        tables = ["scores", *["contrast"] * bool(self.contrast)]
        return [
            *(name + ending for name in tables for ending in _TABLE_ENDINGS),
            *(name + ending for name in self.charts for ending in ENDINGS),
            *["report.html"] * bool(self.contrast),
        ]

    def file(self, name: str) -> bytes:
        """The content of one of `files`."""
        stem, ending = name.split(".", 1)
        if stem == "report":
            return report(self.contrast).encode()
        if f".{ending}" in ENDINGS:
            return self.charts[stem].render(f".{ending}")
        if stem == "contrast" and self.contrast:
            return table_file(name, self.contrast.table, self.contrast.record)
        return table_file(name, self.scored, self.record)

    def use(self, row: int) -> Use:
        table = open_table(self.scored[row])
        return next(uses_at(table, np.array([0]), text_column(table, self.text_column)))


def work_out(
    explorer: Explorer, table: Table, order: Order, pause: Callable[[int, int], None]
) -> Outcome:
    """`pause` is told, after each piece, how many uses it had and how many there are in all."""
    lens, scales, order = explorer.lens, explorer.scales(order.scales), _settled(order, table)
    with gathered() as notices:
        scored = _score(lens, table, scales, order, pause)
        record = score_runs(scored)[0]
        method, text = lens.method, order.text_column
        compared = _compare(lens, scored, scales, order, record)
        uses = uses_chart(
            scored, scales, by=order.by, method=method, text_column=text, contrast=compared
        )
        charts = {"uses": uses}
        if compared:
            charts["contrast"] = chart(compared)
    command = commands.for_order(lens, table.name, order)
    return Outcome(scored, text, record, compared, charts, notices, command)


def table_file(name: str, frame: pl.DataFrame, record: Record | None = None) -> bytes:
    """A table as the commands write it, or the record that they leave beside it."""
    with tempfile.TemporaryDirectory() as folder:
        write_table(frame, Path(folder, name.removesuffix(".json")), record=record)
        return Path(folder, name).read_bytes()


def _settled(order: Order, table: Table) -> Order:
    """With the columns under their own names, and no text column that goes without saying."""
    by, unit, text = (x and table.require(x) for x in (order.by, order.unit, order.text_column))
    text = None if text == usual_text_column(table) else text
    return order.model_copy(update={"by": by, "unit": unit, "text_column": text})


def _score(
    lens: Lens, table: Table, scales: list[Scale], order: Order, pause: Callable[[int, int], None]
) -> pl.DataFrame:
    pooling = "mean" if order.whole_text else None
    task, finding = adapt_to_table(
        table,
        PacedScore(scales=scales, whole_text=pooling, after=lambda steps: pause(steps, total)),
        corpus.Finding(terms=list(order.terms) or None, text_column=order.text_column),
    )
    found = corpus.table_uses(
        table, lens.dictionary, finding, lemmas=False, whole_text=not task.has_targets
    )
    lengths = [len(use.text) for use in found.uses if use]
    if (total := len(lengths)) > MAX_ROWS or sum(lengths) > MAX_UNPACKED_BYTES:
        raise InputError(f"With {total:,} uses, each in a row with its text, this {TOO_LARGE}")
    return corpus.run_task(lens, table, task, finding)


def _compare(
    lens: Lens, scored: pl.DataFrame, scales: list[Scale], order: Order, run: Record
) -> Contrast | None:
    """Groups that cannot be compared still have their scores and their chart."""
    if order.by is None:
        return None
    try:
        with gathered():  # those that bear on the result are in its record
            found = lens.contrast(scored, by=order.by, unit=order.unit, scales=scales)
    except InputError as error:
        notice(f"The groups were not compared. {error}")
        return None
    for note in found.record["notes"]:
        notice(note)
    return replace(found, record=found.record | {"input": run["input"], "finding": run["finding"]})
