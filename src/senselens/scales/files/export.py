"""Scales in the long form, which `read_scales` reads back."""

from collections.abc import Iterable

import polars as pl

from senselens.scales.composites import is_built_in
from senselens.scales.core.labels import as_rated_list
from senselens.scales.scale import Pole, Scale

_RECORDED = 20
_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("scale", "pole", "word", "sense", "definition", "example"), pl.String()),
        "rating": pl.Float64(),
        "stage": pl.Int64(),
    }
)


def long_form(scales: Iterable[Scale]) -> pl.DataFrame:
    """A row for each term, with its sense key. Examples stand one a line, in [brackets].

    A core scale is written as the senses that are graded on it.
    """
    rows = [
        (
            scale.name,
            side,
            term.word,
            term.sense and term.sense.key,
            term.definition or None,
            "\n".join(" ".join(use.marked.splitlines()) for use in term.examples) or None,
            term.rating,
            term.stage,
        )
        for scale in map(as_rated_list, scales)
        for side, pole in scale.poles.items()
        for term in pole.terms
    ]
    frame = pl.DataFrame(rows, _SCHEMA, orient="row")
    unused = {"rating": not frame["rating"].count(), "stage": (frame["stage"] == 1).all()}
    return frame.drop(column for column, is_unused in unused.items() if is_unused)


def pole_record(scales: Iterable[Scale]) -> dict[str, dict[str, list[str]]]:
    """For a run's record: each pole's sense keys, or words where a term has no sense.

    A built-in scale's long list is cut short, since the package's version names it.
    """
    return {
        scale.name: {side: _keys(pole, scale) for side, pole in scale.poles.items()}
        for scale in scales
    }


def _keys(pole: Pole, scale: Scale) -> list[str]:
    keys = [term.sense.key if term.sense else term.word for term in pole.terms]
    if scale.core or scale.borrows:
        keys.append("with the core's labelled senses")
    elif len(keys) > _RECORDED and is_built_in(scale):
        keys[_RECORDED:] = [f"and {len(keys) - _RECORDED} more"]
    return keys
