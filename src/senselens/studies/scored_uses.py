"""Scored uses, and the tables that compare their groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from senselens import stats
from senselens.studies.comparisons import GroupPair, difference_table
from senselens.studies.grouped import GroupedUses, excerpt
from senselens.text.targets import unmarked

EXAMPLES = 3
_CANDIDATES = 200
_EXAMPLE_SCHEMA = {
    **dict.fromkeys(("scale", "group", "reference", "side", "text"), pl.String),
    "score": pl.Float64,
}


@dataclass(frozen=True)
class ScoredUses:
    """`scores` is (uses, scales), for the uses of `grouped`, which all take part."""

    grouped: GroupedUses
    scales: Sequence[str]
    scores: np.ndarray
    vectors: np.ndarray | None = None
    """(uses, width), where a study asked for them."""

    def take(self, chosen: pl.Series | np.ndarray) -> "ScoredUses":
        """The uses that a Boolean series chooses, or those at some positions."""
        rows = np.flatnonzero(chosen.to_numpy()) if isinstance(chosen, pl.Series) else chosen
        vectors = None if self.vectors is None else self.vectors[rows]
        return ScoredUses(self.grouped.take(rows), self.scales, self.scores[rows], vectors)

    def without_control(self) -> "ScoredUses":
        return self.take(~self.grouped.frame["control"])

    def as_read(self) -> "ScoredUses":
        """With the uses as the model reads them: a stored table keeps a target's brackets."""
        return replace(
            self, grouped=replace(self.grouped, uses=list(map(unmarked, self.grouped.uses)))
        )

    @cached_property
    def samples(self) -> dict[str, stats.Sample]:
        """The groups of the words under study."""
        return {
            group: self._sample(rows)
            for (group, control), rows in self._rows.items()
            if group is not None and not control
        }

    def sample(self, group: str | None, *, control: bool = False) -> stats.Sample:
        """Empty if there are no such uses."""
        if group in self.samples and not control:
            return self.samples[group]
        return self._sample(self.rows(group, control=control))

    def rows(self, group: str | None, *, control: bool = False) -> np.ndarray:
        return self._rows.get((group, control), np.empty(0, int))

    def control_differences(
        self, pairs: Sequence[GroupPair], *, resamples: int, seed: int
    ) -> pl.DataFrame:
        """Among the control words, or, if they belong to no group, from the reference."""
        stand_in = self.sample(None, control=True)
        samples = [
            (stand_in, self.sample(reference))
            if len(stand_in)
            else (self.sample(group, control=True), self.sample(reference, control=True))
            for group, reference in pairs
        ]
        return difference_table(self.scales, pairs, samples, resamples=resamples, seed=seed)

    def sample_of(self, values: np.ndarray, group: str) -> stats.Sample:
        """A group's units, on any `values` (uses, columns)."""
        rows = self.rows(group)
        return stats.sample(values[rows], self.units[rows])

    def examples(self, pairs: Sequence[GroupPair]) -> pl.DataFrame:
        """On each side, the uses that lie furthest from the other side, and from distinct units."""
        found = [
            (scale, *pair, side, text, float(self.scores[row, column]))
            for pair in pairs
            for side, other in (pair, pair[::-1])
            for column, (scale, rows) in enumerate(
                zip(self.scales, self._telling(side, other), strict=True)
            )
            for row in rows
            if (text := excerpt(self.grouped.uses[row]))
        ]
        return pl.DataFrame(found, _EXAMPLE_SCHEMA, orient="row")

    def _telling(self, side: str, other: str) -> list[list[int]]:
        """Rows for each scale. A unit that is on both sides is measured against itself."""
        rows, own, across = self.rows(side), self.samples[side], self.samples[other]
        units, centre = self.units[rows], across.mean
        places = np.searchsorted(across.units, units).clip(max=len(across) - 1)
        paired = across.units[places] == units
        signs = np.where(own.mean >= centre, 1, -1)
        found = []
        for column, sign in enumerate(signs):
            baseline = np.where(paired, across.values[places, column], centre[column])
            lag = sign * (baseline - self.scores[rows, column])
            best = np.argpartition(lag, min(_CANDIDATES, len(lag)) - 1)[:_CANDIDATES]
            best = best[np.argsort(lag[best], kind="stable")]
            firsts = np.sort(np.unique(units[best], return_index=True)[1])
            found.append(rows[best[firsts[:EXAMPLES]]].tolist())
        return found

    def _sample(self, rows: np.ndarray) -> stats.Sample:
        return stats.sample(self.scores[rows], self.units[rows])

    @cached_property
    def units(self) -> np.ndarray:
        """Numbered in sorted order, so that results do not depend on the order of rows."""
        return self.grouped.frame["unit"].rank("dense").to_numpy()

    @cached_property
    def _rows(self) -> dict[tuple[str | None, bool], np.ndarray]:
        parts = self.grouped.frame.with_row_index().group_by("group", "control").agg("index")
        return {(group, control): np.array(rows) for group, control, rows in parts.iter_rows()}
