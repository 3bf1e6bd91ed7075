"""A scored table, with its charts and the files that can be downloaded."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from senselens import corpus
from senselens.corpus.shards import TEXT_COLUMNS
from senselens.errors import InputError
from senselens.lens import Lens
from senselens.progress import notice
from senselens.scales.scale import Scale
from senselens.studies import methods
from senselens.studies.contrasts import contrast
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
from senselens.web.uploads import MAX_ROWS, MAX_UNPACKED_BYTES, TOO_LARGE

_TABLE_ENDINGS = (".csv", ".xlsx", ".parquet", ".csv.json")


@dataclass(frozen=True)
class Outcome:
    scored: pl.DataFrame
    text_column: str | None
    record: dict[str, Any]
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
        return next(uses_at(open_table(self.scored[row]), np.array([0]), self.text_column))


def work_out(
    explorer: Explorer, table: Table, order: Order, pause: Callable[[int, int], None]
) -> Outcome:
    """`pause` is told, after each piece, how many uses it had and how many there are in all."""
    lens, scales = explorer.lens, explorer.scales(order.scales)
    if order.text_column == table.find(*TEXT_COLUMNS):
        order = order.model_copy(update={"text_column": None})
    by, unit = (name and table.require(name) for name in (order.by, order.unit))
    finding = corpus.Finding(terms=list(order.terms) or None, text_column=order.text_column)
    total = table.height if order.whole_text else _count_uses(lens, table, finding)
    with gathered() as notices:
        pooling = "mean" if order.whole_text else None
        task = PacedScore(scales=scales, whole_text=pooling, after=lambda n: pause(n, total))
        scored = corpus.run_to_frame(lens, table, task, finding)
        source = {"input": {"name": table.name, "rows": table.height}, "terms": order.terms}
        record = lens.record | task.reader(lens).record | source
        method, text = lens.settings.method, order.text_column
        charts = {"uses": uses_chart(scored, scales, by=by, method=method, text_column=text)}
        named = replace(open_table(scored), name=table.name)
        compared = _compare(lens, named, scales, by, unit, record) if by else None
    if compared:
        charts["contrast"] = chart(compared)
    command = commands.for_order(lens, table.name, order)
    return Outcome(scored, text, record, compared, charts, notices, command)


def table_file(name: str, frame: pl.DataFrame, record: dict[str, Any] | None = None) -> bytes:
    """A table as the commands write it, or the record that they leave beside it."""
    with tempfile.TemporaryDirectory() as folder:
        write_table(frame, Path(folder, name.removesuffix(".json")), record=record)
        return Path(folder, name).read_bytes()


def _count_uses(lens: Lens, table: Table, finding: corpus.Finding) -> int:
    uses = [use for use in corpus.table_uses(table, lens.dictionary, finding).uses if use]
    if len(uses) > MAX_ROWS or sum(len(use.text) for use in uses) > MAX_UNPACKED_BYTES:
        raise InputError(f"With {len(uses):,} uses, each in a row with its text, this {TOO_LARGE}")
    return len(uses)


def _compare(
    lens: Lens, scored: Table, scales: list[Scale], by: str, unit: str | None, run: dict[str, Any]
) -> Contrast | None:
    """Groups that cannot be compared still have their scores and their chart."""
    try:
        with gathered():  # those that bear on the result are in its record
            found = contrast(lens, scored, by=by, unit=unit, scales=[s.name for s in scales])
    except InputError as error:
        notice(f"The groups were not compared. {error}")
        return None
    for note in found.record["notes"]:
        notice(note)
    poles = [(scale.name, scale.low.label, scale.high.label) for scale in scales]
    record = run | found.record
    return replace(
        found,
        poles=pl.DataFrame(poles, found.poles.schema, orient="row"),
        record=record | {"description": methods.contrast(record)},
    )
