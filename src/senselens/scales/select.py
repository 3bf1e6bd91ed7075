"""Narrow many scales down to those that a study needs (SensePOLAR's appendix A.1.1)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from senselens.arrays import unit
from senselens.errors import InputError
from senselens.progress import progress
from senselens.scales.builder import SpaceBuilder
from senselens.scales.catalogue import ScaleNames
from senselens.scales.core.labels import as_rated_list
from senselens.scales.files.examples import TEXT
from senselens.scales.files.sheets import WORD
from senselens.scales.scale import Pole, Scale, Term
from senselens.scales.source import SpaceSource
from senselens.scales.space import Space
from senselens.scales.words import word_vectors
from senselens.tables import Table, TableLike, open_table
from senselens.text.search import TermSearch
from senselens.text.uses import Use

USED_AMONG = 5
"""A word uses the scales that are among this many most relevant to it."""

_BLOCK = 2048


@dataclass(frozen=True)
class _Usage:
    """Per scale, how many of a corpus's words use it, and the variance of their scores."""

    uses: np.ndarray
    variances: np.ndarray


def select(
    lens: SpaceSource,
    scales: ScaleNames = "all",
    *,
    merge: float | None = None,
    corpus: TableLike | None = None,
    min_uses: int = 1,
    variance: int | None = None,
    orthogonality: int | None = None,
) -> list[Scale]:
    """The scales that are left after each step that is asked for, in this order.

    `merge` joins scales whose poles have that cosine. `corpus` drops those that fewer than
    `min_uses` of its words use. `variance` and `orthogonality` each keep that many.
    """
    if merge is corpus is variance is orthogonality is None:
        raise InputError("Say how to select: `merge`, `corpus`, `variance` or `orthogonality`.")
    table = None if corpus is None else open_table(corpus, expect=(*TEXT, *WORD))
    builder, space = lens.builder(), lens.space(scales)
    if merge is not None:
        groups = similar_groups(_comparable_poles(space), merge)
        space = builder.build([_merged(space, group) for group in groups])
    usage = _by_reference(builder, space) if table is None else _by_corpus(builder, space, table)
    kept = np.flatnonzero(usage.uses >= min_uses)
    if not len(kept):
        raise InputError(f"No scale has {min_uses:,} uses in the corpus; lower `min_uses`.")
    if variance is not None:
        kept = kept[largest_variances(usage.variances[kept], variance)]
    if orthogonality is not None:
        first = int(usage.variances[kept].argmax())
        axes = np.diff(_comparable_poles(space)[kept], axis=1)[:, 0]
        kept = kept[by_orthogonality(axes, orthogonality, first=first)]
    return [space.scales[row] for row in kept]


def _comparable_poles(space: Space) -> np.ndarray:
    """Core scales are compared by direction, since their poles average many of the same senses."""
    is_core = np.array([bool(scale.core) for scale in space.scales])[:, None, None]
    return np.where(is_core, np.stack([-space.weights, space.weights], axis=1), space.poles)


def _merged(space: Space, group: list[tuple[int, bool]]) -> Scale:
    """The group's first scale, with the terms that the others add and that it does not hold."""
    first = space.scales[group[0][0]]
    if len(group) == 1:
        return first
    first = as_rated_list(first)
    low, high = list(first.low.terms), list(first.high.terms)
    for row, turned in group[1:]:
        sides = (high, low) if turned else (low, high)
        for terms, pole in zip(sides, as_rated_list(space.scales[row]).poles.values(), strict=True):
            held = {_meaning(term) for term in low + high}
            terms += [term for term in pole.terms if _meaning(term) not in held]
    return Scale(first.name, Pole(first.low.label, tuple(low)), Pole(first.high.label, tuple(high)))


def _meaning(term: Term) -> object:
    return term.sense.concept if term.sense and term.is_plain_sense else term


def _by_reference(builder: SpaceBuilder, space: Space) -> _Usage:
    """Scores all have a variance of 1 in the reference sample, so there the unit axes count."""
    axes = space.weights if builder.method == "basis" else unit(space.weights)
    return _Usage(np.full(len(axes), np.inf), builder.reference.spread(axes) ** 2)


def _by_corpus(builder: SpaceBuilder, space: Space, table: Table) -> _Usage:
    size = len(space.scales)
    uses, sums, squares, count = np.zeros(size), np.zeros(size), np.zeros(size), 0
    for vectors in _vectors(builder, table):
        readable = vectors[~np.isnan(vectors[:, 0])]
        relevant = np.argpartition(-space.relevance(readable), min(USED_AMONG, size) - 1)
        uses += np.bincount(relevant[:, :USED_AMONG].ravel(), minlength=size)
        scores = space.scores(readable).astype(np.float64)
        sums += scores.sum(axis=0)
        squares += np.square(scores).sum(axis=0)
        count += len(scores)
    if not count:
        raise InputError(f"{table.name} holds no word that the model can read; check the file.")
    return _Usage(uses, squares / count - (sums / count) ** 2)


def _vectors(builder: SpaceBuilder, table: Table) -> Iterator[np.ndarray]:
    """In blocks, the vectors of the texts' content words, or of the words of a list."""
    column = table.require(*TEXT, *WORD)
    search = TermSearch(None, builder.catalogue.dictionary.forms)
    with progress("Reading the corpus", table.height) as advance:
        for rows in table.batches():
            texts = [text for text in rows.cells(column) if text]
            if table.find(*TEXT):
                spans = search.find(texts).select("row", "start", "end").iter_rows()
                while block := [Use(texts[row], *span) for row, *span in islice(spans, _BLOCK)]:
                    yield builder.embedder(block)
            else:
                yield word_vectors(builder, texts)
            advance(rows.frame.height)


def by_variance(scores: np.ndarray, count: int) -> list[int]:
    """The columns of (uses, scales) that vary most."""
    return largest_variances(np.nanvar(scores, axis=0), count)


def largest_variances(variances: np.ndarray, count: int) -> list[int]:
    check_count(count, len(variances))
    return np.argsort(-variances, kind="stable")[:count].tolist()


def by_orthogonality(axes: np.ndarray, count: int, *, first: int = 0) -> list[int]:
    """Rows of (scales, width): `first`, then always the one least aligned with those chosen."""
    check_count(count, len(axes))
    directions = unit(axes)
    chosen, alignment = [first], np.zeros(len(axes))
    while len(chosen) < count:
        alignment += np.abs(directions @ directions[chosen[-1]])
        alignment[chosen[-1]] = np.inf
        chosen.append(int(alignment.argmin()))
    return chosen


def similar_groups(poles: np.ndarray, likeness: float) -> list[list[tuple[int, bool]]]:
    """Group (scales, 2, width) whose two poles both have this cosine to the group's first.

    A member is its row, and whether it points the other way.
    """
    if not 0 < likeness <= 1:
        raise InputError(
            f"A likeness of {likeness} merges nothing; give a cosine above 0, up to 1."
        )
    low, high = unit(poles).transpose(1, 0, 2)
    free, groups = np.ones(len(poles), bool), []
    for row in range(len(poles)):
        if free[row]:
            along = np.minimum(low @ low[row], high @ high[row])
            against = np.minimum(high @ low[row], low @ high[row])
            free[row] = False
            others = np.flatnonzero(free & (np.maximum(along, against) >= likeness)).tolist()
            free[others] = False
            groups.append([(row, False), *((o, bool(against[o] > along[o])) for o in others)])
    return groups


def check_count(count: int, available: int) -> None:
    if not 1 <= count <= available:
        raise InputError(f"Cannot keep {count} of {available:,} scales; keep 1 to {available:,}.")
