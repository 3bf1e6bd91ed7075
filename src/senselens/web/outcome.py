"""A run on a table: its study, its charts, and the files that can be downloaded."""

import re
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from senselens import corpus
from senselens.corpus.scored import score_runs, text_column
from senselens.corpus.tasks import adapt_to_table
from senselens.corpus.terms import read_terms
from senselens.errors import InputError
from senselens.lens import Lens
from senselens.progress import notice
from senselens.record import Record
from senselens.scales.scale import Scale
from senselens.studies.design import Design
from senselens.studies.grouped import TERM, TEXT, Notes
from senselens.studies.results import Contrast, Regression, SenseChange
from senselens.tables import Table, open_table, our_column, write_table
from senselens.text.terms import SearchTerm
from senselens.text.uses import Use
from senselens.views.chart import ENDINGS, Chart
from senselens.views.charts import chart
from senselens.views.charts.intervals import coefficients
from senselens.views.charts.parts import remarked
from senselens.views.charts.scored import uses_at
from senselens.views.charts.uses import uses_chart
from senselens.views.report import report
from senselens.web import commands
from senselens.web.bodies import Order
from senselens.web.explorer import Explorer
from senselens.web.notices import gathered
from senselens.web.uploads import (
    MAX_ROWS,
    MAX_UNPACKED_BYTES,
    TOO_LARGE,
    Upload,
    usual_text_column,
)

_TABLE_ENDINGS = (".csv", ".xlsx", ".parquet", ".csv.json")
_LISTED_ROWS = 500
_FORMULA_SIGN = re.compile(r"[+*:()~,]")


@dataclass(frozen=True)
class Listing:
    """The first rows of a table."""

    rows: list[dict[str, Any]]
    total: int


@dataclass(frozen=True, kw_only=True)
class Outcome:
    record: Record
    uses: int
    charts: dict[str, Chart]
    command: str
    study: Contrast | Regression | SenseChange | None = None
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    """The study's, by the names of their files."""
    scored: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Empty for a study of senses."""
    text_column: str | None = None
    notices: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    """The uses of each term."""

    @property
    def listings(self) -> dict[str, Listing]:
        return {
            name: Listing(shown.with_columns(_finite(cs.float())).to_dicts(), frame.height)
            for name, frame in self.tables.items()
            for shown in [frame.head(_LISTED_ROWS)]
        }

    @property
    def files(self) -> list[str]:
        tables = [*["scores"] * bool(self.scored.width), *self.tables]
        return [
            *(name + ending for name in tables for ending in _TABLE_ENDINGS),
            *(name + ending for name in self.charts for ending in ENDINGS),
            *["report.html", "method.txt"] * bool(self.study),
        ]

    def file(self, name: str) -> bytes:
        """The content of one of `files`."""
        stem, ending = name.split(".", 1)
        record = self.study.record if self.study and stem != "scores" else self.record
        if stem == "report":
            return report(self.study).encode()
        if stem == "method":
            return f"{record['description']}\n".encode()
        if f".{ending}" in ENDINGS:
            return self.charts[stem].render(f".{ending}")
        return table_file(name, self.tables.get(stem, self.scored), record)

    def use(self, row: int) -> Use:
        table = open_table(self.scored[row])
        return next(uses_at(table, np.array([0]), text_column(table, self.text_column)))


def work_out(explorer: Explorer, upload: Upload, order: Order) -> Outcome:
    lens, scales, order = explorer.lens, explorer.scales(order.scales), _settled(order, upload)
    finding = corpus.Finding(terms=list(order.terms) or None, text_column=order.text_column)
    counts = _count_uses(lens, upload.table, order, finding)
    run = _study_senses if order.study == "senses" else _study_scales
    with gathered() as notices:
        outcome = run(lens, upload, scales, order, finding)
    return replace(outcome, counts=counts, notices=notices)


def table_file(name: str, frame: pl.DataFrame, record: Record | None = None) -> bytes:
    """A table as the commands write it, or the record that they leave beside it."""
    with tempfile.TemporaryDirectory() as folder:
        write_table(frame, Path(folder, name.removesuffix(".json")), record=record)
        return Path(folder, name).read_bytes()


def _settled(order: Order, upload: Upload) -> Order:
    """With the columns under their own names, and no text column that goes without saying."""
    table = upload.table

    def own(name: str | None, *others: str) -> str | None:
        return name and (table.find(name) or (name if name in others else table.require(name)))

    text, found = own(order.text_column), [TERM] * bool(order.terms)
    if text and upload.column(text).kind != "text":
        raise InputError(
            f"{text!r} holds {upload.column(text).kind}s; choose another `text_column`."
        )
    if order.study == "senses" and (order.by is None or order.whole_text):
        raise InputError("Senses are of words in groups or periods; choose `terms` and `by`.")
    names = {
        "text_column": None if text == usual_text_column(table) else text,
        "by": own(order.by, *found),
        "unit": own(order.unit, TEXT, *found),
        "trend": own(order.trend),
        "covariates": tuple(map(own, order.covariates)),
        "reference": order.by and order.reference,
    }
    return order.model_copy(update=names)


def _count_uses(lens: Lens, table: Table, order: Order, finding: corpus.Finding) -> dict[str, int]:
    """The uses of each term. Too many are refused before the model has taken its time."""
    task, finding = adapt_to_table(table, _task(order), finding)
    with gathered():  # the run itself will say the same
        found = corpus.table_uses(
            table, lens.dictionary, finding, lemmas=False, whole_text=not task.has_targets
        )
    lengths = [len(use.text) for use in found.uses if use]
    if len(lengths) > MAX_ROWS or sum(lengths) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"With {len(lengths):,} uses, each in a row with its text, this {TOO_LARGE}"
        )
    counts = dict(found.frame.filter(status=corpus.OK).group_by(TERM).len().rows())
    names = map(SearchTerm.name_of, read_terms(finding.terms or ()))
    return {name: counts.get(name, 0) for name in names}


def _task(order: Order) -> corpus.ScoreTask:
    return corpus.ScoreTask(whole_text="mean" if order.whole_text else None)


def _study_scales(
    lens: Lens, upload: Upload, scales: list[Scale], order: Order, finding: corpus.Finding
) -> Outcome:
    """The model reads the table once, and the study takes its scores."""
    table, text, formula = upload.table, order.text_column, _formula(order, upload)
    reading = order.reading or _usual_reading(lens, table, order, finding)
    scored = lens.score(
        table, scales, finding=finding, reading=reading, whole_text=order.whole_text
    )
    record = score_runs(scored)[0]
    if not (uses := scored[record["columns"][scales[0].name]].count()):
        raise InputError(f"No row of {table.name} has a result; check `terms`.")
    order = order.model_copy(update={"reading": reading})
    study = _study(lens, scored, scales, order, formula, record)
    compared = study if isinstance(study, Contrast) else None
    charts = {
        "uses": uses_chart(
            scored, scales, by=order.by, method=lens.method, text_column=text, contrast=compared
        )
    }
    if reading == "framing":
        charts["uses"] = remarked(charts["uses"], "The scores are of what the texts say of a word.")
    if (
        order.terms
        and (words := scored[our_column(scored.columns, TERM) or TERM].drop_nulls().n_unique()) > 1
    ):
        charts["uses"] = remarked(charts["uses"], f"The uses of {words} words are drawn together.")
    tables = {}
    if isinstance(study, Contrast):
        charts["contrast"], tables["contrast"] = chart(study), study.table
        tables |= {} if study.terms is None else {"words": study.terms}
    elif study:
        charts |= {} if study.trend is None else {"trend": chart(study)}
        charts["regress"], tables["regress"] = coefficients(study), study.table
    name = study.record["command"] if study else None
    return Outcome(
        record=record,
        uses=uses,
        charts=charts,
        command=commands.for_order(lens, table.name, upload.sheet, order, name, formula),
        study=study,
        tables=tables,
        scored=scored,
        text_column=text,
    )


def _usual_reading(lens: Lens, table: Table, order: Order, finding: corpus.Finding) -> str:
    """The one that `contrast` and `regress` would take for this table."""
    task = adapt_to_table(table, _task(order), finding)[0]
    if not order.predictors or not task.has_targets:
        return "word"
    design = Design(by=order.predictors[0], finding=finding, task=_task(order))
    with gathered():
        return design.task_for(design.group(table, lens.dictionary, Notes()), lens.method).reading


def _formula(order: Order, upload: Upload) -> str | None:
    """Each group has its own slope. Without a trend or covariates there is no regression."""
    if not (order.trend or order.covariates):
        return None
    terms = {name: f"`{name}`" if _FORMULA_SIGN.search(name) else name for name in order.predictors}
    if order.by and upload.table.find(order.by) and upload.column(order.by).kind != "text":
        terms[order.by] = f"C({terms[order.by]})"
    main = [terms.pop(name) for name in (order.by, order.trend) if name in terms]
    return " + ".join(filter(None, [" * ".join(main), *terms.values()]))


def _study(
    lens: Lens,
    scored: pl.DataFrame,
    scales: list[Scale],
    order: Order,
    formula: str | None,
    run: Record,
) -> Contrast | Regression | None:
    """Uses that cannot be studied as asked still have their scores and their chart."""
    if not order.predictors:
        return None
    shared: dict[str, Any] = {"scales": scales, "unit": order.unit, "reading": order.reading}
    found: Contrast | Regression
    try:
        with gathered():  # those that bear on the result are in its record
            if formula:
                reference = {order.predictors[0]: order.reference} if order.reference else None
                found = lens.regress(scored, on=formula, reference=reference, **shared)
            else:
                by = order.predictors[0]
                found = lens.contrast(scored, by=by, reference=order.reference, **shared)
    except InputError as error:
        lack = "No regression was fitted" if formula else "The groups were not compared"
        notice(f"{lack}. {error}")
        return None
    for note in found.record["notes"]:
        notice(note)
    return replace(found, record=found.record | {"input": run["input"], "finding": run["finding"]})


def _study_senses(
    lens: Lens, upload: Upload, scales: list[Scale], order: Order, finding: corpus.Finding
) -> Outcome:
    found = lens.senses(
        upload.table,
        by=str(order.by),
        scales=scales,
        reference=order.reference,
        unit=order.unit,
        finding=finding,
        inventory=[each.model_dump() for each in order.inventory] or None,
    )
    return Outcome(
        record=found.record,
        uses=found.uses.height,
        charts={"senses": chart(found)},
        command=commands.for_order(lens, upload.table.name, upload.sheet, order, "senses", None),
        study=found,
        tables={"senses": found.table, "shares": found.shares, "inventory": found.inventory},
    )


def _finite(numbers: pl.Expr) -> pl.Expr:
    """JSON has neither NaN nor infinity."""
    return pl.when(numbers.is_finite()).then(numbers)
