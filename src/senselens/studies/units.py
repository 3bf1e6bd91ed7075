"""What counts once in a study: the text, unless a column such as the writer clusters the scores."""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import special

from senselens import stats
from senselens.corpus.scored import TARGET_COLUMNS, unprefixed
from senselens.studies.grouped import TERM, GroupedUses, Notes
from senselens.studies.scored_uses import ScoredUses

# Where groups are made of whole clusters, overlooking one costs false findings, so weak evidence
# is enough. A column that cuts across the groups must show clearly that it matters.
_P_NESTED, _P_CROSSED = 0.1, 0.001
_NESTED_SHARE = 0.8
_ENOUGH_LEVELS = 10
_GROUPS_TESTED = 5
_NO_UNITS = (*TARGET_COLUMNS, "status", "note", "pos", "sense", "sense_key", "definition")
_WORDS = (TERM, "word", "lemma")
_SOURCES = re.compile(
    r"author|writer|speaker|user|participant|respondent|account|post|article|doc|file|thread", re.I
)


@dataclass(frozen=True)
class _Clustering:
    """How far a column's values cluster the texts' influence on the estimate."""

    column: str
    design_effect: float
    """The factor by which counting texts would understate the variance."""
    p: float
    is_nested: bool
    is_testable: bool


class Influence(NamedTuple):
    """What each use adds to some estimates, and the groups that those estimates compare."""

    groups: np.ndarray
    """(uses,)"""
    values: np.ndarray
    """(uses, estimates)"""


def with_units(scored: ScoredUses, unit: str | None, notes: Notes) -> ScoredUses:
    """The uses with their final units, and each copy of a text counted once.

    `unit` is the user's choice.
    """
    if scored.grouped.columns is None:
        return scored
    if unit is None:
        scored = with_clusters(scored, notes, None, [scored.grouped.by])
    if not len(copies := scored.grouped.copies()):
        return scored
    notes.add(f"{len(copies):,} uses are in copies of other texts, which count once.")
    return scored.take(np.delete(np.arange(len(scored.scores)), copies))


def with_clusters(
    scored: ScoredUses,
    notes: Notes,
    influences: Iterable[Influence] | None,
    passed_over: Sequence[str],
) -> ScoredUses:
    """With a column as the unit, if one that is not `passed_over` clusters any of `influences`.

    Without those, the differences between the groups are what matters.
    """
    grouped = scored.grouped
    if not (column := _clustering_column(scored, influences, passed_over, notes)):
        return scored
    # A text without a label stands alone, so that no row is lost to a choice of ours.
    labels = pl.coalesce("=" + pl.lit(grouped.column(column)), "text")
    notes.add(
        f"Texts with the same {column} score alike, so each {column} counts once; "
        "`unit='text'` counts texts."
    )
    frame = grouped.frame.with_columns(unit=labels)
    return replace(scored, grouped=replace(grouped, frame=frame, unit=column))


def _clustering_column(
    scored: ScoredUses,
    influences: Iterable[Influence] | None,
    passed_over: Sequence[str],
    notes: Notes,
) -> str | None:
    grouped, own = scored.grouped, ~scored.grouped.frame["control"].to_numpy()
    if not (columns := _candidates(scored, passed_over)):
        return None
    # One row for each text and group, which is what would otherwise be counted.
    frame = grouped.frame.with_row_index().filter(own)
    texts = frame.select(pl.struct("text", "group").rank("dense")).to_series().to_numpy()
    firsts = frame["index"].to_numpy()[np.unique(texts, return_index=True)[1]]

    def levels_of(name: str) -> pl.Series:
        labels = grouped.column(name).gather(firsts)
        distinct = labels.drop_nulls().unique().sort()  # Ranking would sort every row.
        return labels.replace_strict(distinct, distinct.rank("dense"), default=None)

    levels = {name: levels_of(name) for name in columns}

    def clusterings(groups: pl.Series, values: np.ndarray) -> Iterator[_Clustering | None]:
        places = groups.gather(firsts).rank("dense").to_numpy().astype(int) - 1
        values = (
            values[firsts] if len(firsts) == len(texts) else stats.sample(values[own], texts).values
        )
        if influences is None:
            values = _influence_on_differences(values, places)
        test = partial(_clustering, groups=places, influence=values, two_groups=influences is None)
        return pool.map(test, levels, levels.values())

    with ThreadPoolExecutor() as pool:
        if influences is None:
            found = list(clusterings(grouped.frame["group"], scored.scores))
        else:
            found = [one for at, values in influences for one in clusterings(pl.Series(at), values)]
    return _strongest(filter(None, found), notes)


def _strongest(found: Iterable[_Clustering], notes: Notes) -> str | None:
    """The column with the largest design effect, of those that clearly cluster and can be units."""
    noted = set()
    for each in sorted(found, key=lambda each: -each.design_effect):
        if each.is_testable and each.p < (_P_NESTED if each.is_nested else _P_CROSSED):
            return each.column
        if each.is_nested and each.p < _P_CROSSED and unprefixed(each.column).lower() not in _WORDS:
            if _SOURCES.search(each.column):
                return each.column
            if each.column in noted:
                continue
            noted.add(each.column)
            notes.add(
                f"The scores also differ by {each.column}, which has too few values to be the "
                f"unit, so the result speaks only of these values of {each.column}."
            )
    return None


def _candidates(scored: ScoredUses, excluded: Sequence[str]) -> list[str]:
    grouped: GroupedUses = scored.grouped
    if grouped.columns is None:
        return []
    named = set(map(grouped.columns.find, excluded))
    passed_over = {
        *_NO_UNITS,
        *map(str.lower, scored.scales),
        *(_WORDS if grouped.shares_words else ()),
    }
    return [
        series.name
        for series in grouped.columns.frame
        if series.name not in named
        and unprefixed(series.name).lower() not in passed_over
        and not series.name.startswith("top_")
        and series.alias("").drop_nulls().is_duplicated().any()
    ]


def _influence_on_differences(scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each text's residual times its centred membership of the largest groups."""
    residuals = scores - stats.sample(scores, groups).values[groups]
    largest = np.argsort(-np.bincount(groups), kind="stable")[:-1][:_GROUPS_TESTED]
    members = groups[:, None] == largest
    return ((members - members.mean(axis=0))[:, :, None] * residuals[:, None]).reshape(
        len(scores), -1
    )


def _clustering(
    column: str, labels: pl.Series, groups: np.ndarray, influence: np.ndarray, *, two_groups: bool
) -> _Clustering | None:
    """A one-way analysis of variance of the influence (texts, columns) by labels from 1 upwards.

    `two_groups` says that the study can test nothing unless two groups have enough units.
    """
    known = labels.is_not_null().to_numpy()
    if 2 * known.sum() < len(known) or not influence.size:
        return None
    levels = labels.drop_nulls().to_numpy().astype(int) - 1
    if not known.all():
        groups, influence = groups[known], influence[known]
    sizes = np.bincount(levels)
    cells = pl.Series(levels * (groups.max() + 1) + groups).unique().to_numpy()
    cell_levels, cell_groups = np.divmod(cells, groups.max() + 1)
    repeated = sizes * (sizes > 1)
    is_nested = repeated @ (np.bincount(cell_levels) == 1) >= _NESTED_SHARE * repeated.sum()
    between_df = len(sizes) - (len(np.unique(cell_groups)) if is_nested else 1)
    within_df = len(levels) - len(sizes)
    if between_df < 1 or within_df < 1:
        return None
    means = stats.sample(influence, levels).values
    between = sizes @ (means - sizes @ means / len(levels)) ** 2 / between_df
    within = (np.einsum("ij,ij->j", influence, influence) - sizes @ means**2) / within_df
    ratio = (between / np.maximum(within, 1e-9 * between + 1e-30)).max()
    correlation = (ratio - 1) / (ratio - 1 + sizes.mean())
    fills_two_groups = (np.bincount(cell_groups) >= stats.MIN_UNITS).sum() >= 2
    is_testable = len(sizes) >= _ENOUGH_LEVELS and (
        fills_two_groups or not two_groups or not is_nested or groups.max() >= _GROUPS_TESTED
    )
    return _Clustering(
        column,
        design_effect=1 + (sizes @ sizes / sizes.sum() - 1) * correlation,
        p=special.fdtrc(between_df, within_df, ratio) * influence.shape[1] ** 0.5,
        is_nested=bool(is_nested),
        is_testable=bool(is_testable),
    )
