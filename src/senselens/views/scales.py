"""Found, checked and fitted scales as text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import polars as pl
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from senselens.scales.core.table import WEAK_AGREEMENT
from senselens.views.terminal import indented, plain, show_rendered

if TYPE_CHECKING:
    from senselens.scales.check import CheckReport
    from senselens.scales.fit import FittedScale

_WORDS_SHOWN = 8


def show_found(found: pl.DataFrame) -> None:
    for row in found.iter_rows(named=True):
        why = row.get("match") or f"relevance {row['relevance']:.2f}"
        if (agreement := row["held_out"]) is not None:
            why += f" · agreement {agreement:.2f}" + ", weak" * (agreement < WEAK_AGREEMENT)
        sides = ((row[side], row[f"{side}_definition"]) for side in ("low", "high"))
        lines = [(word, definition) for word, definition in sides if word != definition]
        show_rendered(_block(row["scale"], why, lines))


def show_check(check: "CheckReport") -> None:
    evidence = check.evidence.partition_by("scale", as_dict=True)
    for row in check.table.iter_rows(named=True):
        duplicates = check.duplicates.filter(scale=row["scale"]).select("other", "correlation")
        nearest = ", ".join(f"{name} ({value:+.2f})" for name, value in duplicates.iter_rows())
        lines = [*_findings(row, evidence[row["scale"],]), ("nearest", nearest or "none")]
        lines += _advice(check.advice.filter(scale=row["scale"]))
        show_rendered(
            Group(_block(row["scale"], "", [*lines, ("verdict", row["verdict"])]), Text())
        )


def show_fit(fit: "FittedScale") -> None:
    lines = [
        *((side, pole.definition) for side, pole in fit.scale.poles.items()),
        ("start", fit.start or "none"),
        ("agreement", f"{fit.agreement}, Spearman, on words left out"),
    ]
    show_rendered(_block(fit.scale.name, "", lines))


def _findings(row: dict[str, Any], evidence: pl.DataFrame) -> Iterator[tuple[str, str]]:
    for side in ("low", "high"):
        terms = evidence.filter(pole=side)
        counts = f"words: {row[f'{side}_words']:,}, examples: {row[f'{side}_examples']:,}"
        meaning = (
            f" ({terms['definition'][0]})" if terms.height == 1 and terms["definition"][0] else ""
        )
        yield side, f"{_some(terms)}{meaning} · {counts}"
    if row["accuracy"] is not None:
        yield "left out", f"{_interval(row, 'accuracy', '.0%')} of words find their pole"
        yield "split-half", f"{row['split_half']:.2f}"
    if row["held_out"] is not None:
        yield "agreement", f"{row['held_out']:.2f}, Spearman, on words left out"
    if (misplaced := evidence.filter(pl.col("margin") < 0).sort("margin")).height:
        yield "misplaced", _some(misplaced)
    if row.get("rated") is not None:
        known = row["agreement_low"] is not None
        value = _interval(row, "agreement", ".2f") if known else "not assessable"
        yield "ratings", f"{value}, Spearman, over {row['rated']:,} items outside the poles"


def _advice(advice: pl.DataFrame) -> Iterator[tuple[str, str]]:
    for row in advice.filter(action="replace").iter_rows(named=True):
        yield "other sense", f"for {row['word']}, try {row['sense']} ({row['definition']})"
    for side in ("low", "high"):
        if (words := advice.filter(action="add", pole=side)).height:
            yield f"add to {side}", _some(words)


def _interval(row: dict[str, Any], name: str, form: str) -> str:
    return f"{row[name]:{form}} ({row[f'{name}_low']:{form}} to {row[f'{name}_high']:{form}})"


def _some(terms: pl.DataFrame) -> str:
    words = terms["word"].unique(maintain_order=True)
    return ", ".join(words[:_WORDS_SHOWN]) + (", …" if len(words) > _WORDS_SHOWN else "")


def _block(title: str, remark: str, lines: list[tuple[str, str]]) -> RenderableType:
    table = Table.grid(Column(overflow="fold"), Column(overflow="fold"), padding=(0, 2))
    for label, text in lines:
        table.add_row(plain(label, "dim"), plain(text))
    heading = Text.assemble(plain(title, "bold"), (f" · {remark}" if remark else "", "dim"))
    return Group(heading, indented(table))
