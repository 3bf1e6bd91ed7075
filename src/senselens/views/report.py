"""A study as one page: its chart and tables, its method, and how it was made."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import polars as pl
import polars.selectors as cs

from senselens.downstream.results import Decision, Separation
from senselens.errors import InputError
from senselens.studies.results import (
    CAVEAT,
    BiasProbe,
    Contrast,
    Regression,
    SenseChange,
    Study,
    Sweep,
)
from senselens.tables.frames import to_polars
from senselens.version import __version__
from senselens.views.chart import Chart
from senselens.views.charts import chart
from senselens.views.charts.intervals import coefficients
from senselens.views.charts.lines import word_shares, words_with_shares
from senselens.views.charts.parts import short
from senselens.views.page import page
from senselens.views.terminal import cell

MAX_ROWS = 200
MAX_WORDS = 20
_ROWS_IN_SIGHT = 15
_LABELS = 4
_PROSE = ("description", "caveat", "notes")
_P_VALUES = ("p", "p_adjusted", "control_p", "word_p")
_CHANGE = "The words that changed most come first."
_TELLING = "The uses that pull each difference furthest."


@dataclass(frozen=True)
class Section:
    heading: str
    remark: str = ""
    chart: Chart | None = None
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """By caption. An empty table is left out."""


def report(result: Any) -> str:
    """The HTML of a result's report."""
    title, sections = _contents(result.as_polars() if isinstance(result, Study) else result)
    record = result.record
    content = {
        "sections": [
            vars(s) | {"tables": [_table(*t) for t in s.tables.items() if t[1].height]}
            for s in sections
        ],
        "method": record.get("description", ""),
        "caveat": record.get("caveat", CAVEAT),
        "notes": record.get("notes", []),
        "facts": list(_facts({"version": __version__} | record)),
        "record": json.dumps(record, indent=2, default=str, ensure_ascii=False),
    }
    return page("report.html", title, [s.chart.spec for s in sections if s.chart], content)


def _contents(result: object) -> tuple[str, list[Section]]:
    match result:
        case Contrast():
            return "How groups differ on scales", _contrast(result)
        case Sweep():
            tables = {"Agreement": result.agreement, "Every variant": result.table}
            robustness = Section("Robustness", chart=chart(result), tables=tables)
            return "How groups differ on scales", [*_contrast(result.contrast), robustness]
        case Regression():
            return "How scores depend on predictors", _regression(result)
        case SenseChange():
            return "How senses differ between groups", _sense_change(result)
        case BiasProbe():
            tables = {"Shares": result.summary, "Scales": result.scales}
            return "A bias probe", [Section("Preferences", chart=chart(result), tables=tables)]
        case Separation():
            section = Section(
                "Differences", chart=chart(result), tables={"Scales": to_polars(result.table)}
            )
            return "The scales that separate a classifier's classes", [section]
        case Decision():
            section = Section(
                "Contributions", chart=chart(result), tables={"Scales": result.scales}
            )
            return "A classifier's decision, on scales", [section]
    raise InputError(f"A {type(result).__name__} has no report; give the result of a study.")


def _contrast(result: Contrast) -> list[Section]:
    beside = {
        "the word itself": cs.starts_with("word_"),
        "the control words": cs.contains("control"),
    }
    tables = {"Group minus reference": result.table.drop(*beside.values())}
    for name, columns in beside.items():
        if result.table.select(columns).width:
            tables[f"The same for {name}"] = result.table.select(
                "scale", "group", "reference", columns
            )
    tables["Means"] = result.means
    if result.terms is not None:
        tables["Each word alone"] = result.terms
    return [
        Section("Differences", chart=chart(result), tables=tables),
        Section("Telling uses", _TELLING, tables={"Uses": result.examples}),
    ]


def _regression(result: Regression) -> list[Section]:
    beside = cs.starts_with("word_")
    tables = {"Coefficients": result.table.drop(beside, "reading", "reference")}
    if result.table.select(beside).width:
        tables["The same for the word itself"] = result.table.select("scale", "predictor", beside)
    sections = [Section("Coefficients", chart=coefficients(result), tables=tables)]
    if result.trend is not None:
        sections.append(Section("Trend", chart=chart(result)))
    if result.overall is not None:
        tables = {"Whether the vectors differ at all": result.overall}
        if result.nearest is not None:
            words = result.nearest.group_by("predictor", "group", "kind", maintain_order=True)
            tables["Words near each group"] = words.agg(text=pl.col("word").str.join(", "))
        sections.append(Section("Beyond the scales", tables=tables))
    return sections


def _sense_change(result: SenseChange) -> list[Section]:
    lemmas = words_with_shares(result)
    details = {
        "Shares": result.shares.drop("sense_key"),
        "Typical uses": result.examples,
        "Clusters in each sense": result.inventory,
        "Scales that moved": result.scales,
        "Uses that fit no listed sense": result.unlisted,
    }
    more = f" The first {MAX_WORDS} have a section each." * (len(lemmas) > MAX_WORDS)
    return [Section("Change", _CHANGE + more, tables={"Words": result.table})] + [
        Section(
            f"“{lemma}”",
            chart=word_shares(result, lemma),
            tables={
                caption: frame.filter(pl.col("lemma") == lemma).drop("lemma")
                for caption, frame in details.items()
            },
        )
        for lemma in lemmas[:MAX_WORDS]
    ]


def _table(caption: str, frame: pl.DataFrame) -> dict[str, Any]:
    shown = frame.head(MAX_ROWS)
    if shown.height < frame.height:
        caption += f" (the first {MAX_ROWS} of {frame.height:,} rows)"
    elif frame.height > _ROWS_IN_SIGHT:
        caption += f" ({frame.height} rows)"
    return {
        "caption": caption,
        "columns": [(name.replace("_", " "), _kind(name, x)) for name, x in shown.schema.items()],
        "rows": list(_rows(shown)),
    }


def _rows(frame: pl.DataFrame) -> Iterator[list[str]]:
    """Leading labels that repeat the row above are left blank, so that groups of rows show."""
    above: tuple[object, ...] = ()
    for row in frame.iter_rows():
        pairs = zip(row[:_LABELS], above, strict=False)
        same = len(list(takewhile(lambda two: isinstance(two[0], str) and two[0] == two[1], pairs)))
        yield [""] * same + list(map(_cell, frame.columns[same:], row[same:]))
        above = row


def _cell(column: str, value: object) -> str:
    if not isinstance(value, float):
        return short(cell(value), 600)
    return "< 0.001" if column in _P_VALUES and value < 0.001 else cell(value).replace("-", "−")


def _kind(name: str, dtype: pl.DataType) -> str:
    return (
        "number"
        if dtype.is_numeric()
        else "prose"
        if name in ("text", "definition", "example")
        else ""
    )


def _facts(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """The record's short entries that say something, by name."""
    for name, value in record.items():
        if value is False or value in (None, [], ()) or (not prefix and name in _PROSE):
            continue
        if not isinstance(value, Mapping):
            items = value if isinstance(value, list | tuple) else [value]
            yield (prefix + name).replace("_", " "), short(", ".join(map(cell, items)), 300)
        elif not prefix and name != "poles":
            yield from _facts(value, f"{name}: ")
