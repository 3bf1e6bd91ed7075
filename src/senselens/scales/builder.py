"""Build the space that a request needs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from senselens import store
from senselens.arrays import unit
from senselens.encoder import VectorCache
from senselens.errors import InputError
from senselens.progress import notice
from senselens.scales.catalogue import Catalogue
from senselens.scales.composites import SPELLINGS, composite, is_built_in
from senselens.scales.core.fitted import FittedCore
from senselens.scales.core.table import WEAK_AGREEMENT
from senselens.scales.directions import TermArrays, between, borrowed, redrawn
from senselens.scales.embedder import Embedder
from senselens.scales.files import saved
from senselens.scales.reference import ReferenceStatistics, load_reference
from senselens.scales.scale import Scale
from senselens.scales.space import Space, basis_weights
from senselens.scales.terms import TermVectors, head_starts
from senselens.settings import FilePath
from senselens.threads import numpy_on_one_core

_KEPT_FITS = 1024
_NAMED = 5


class _Direction(NamedTuple):
    scale: Scale
    poles: np.ndarray
    direction: np.ndarray | None
    """None for a plain pair, and in a basis."""


class SpaceBuilder:
    """A text's mean is scored on the axes of targets, against a reference sample of texts."""

    def __init__(
        self, embedder: Embedder, catalogue: Catalogue, method: str, *, use_saved: bool = True
    ) -> None:
        """Without `use_saved`, a saved space gives only its scales, which are embedded again."""
        self.embedder = embedder
        self.catalogue = catalogue
        self.method = method
        self._fits: dict[tuple[int, int], _Direction] = {}
        self._agreement: dict[str, float] = {}
        self._told: set[str] = set()
        self._by_layer: dict[tuple[int, ...], tuple[VectorCache, list[SpaceBuilder]]] = {}
        for_terms = replace(embedder, pooling="target") if embedder.pooling == "mean" else embedder
        self.terms = TermVectors(for_terms, catalogue.dictionary, method)
        self.core = FittedCore(for_terms, self._list_directions)
        use_saved &= for_terms.pooling == "target" and not embedder.together
        if catalogue.saved and use_saved:
            stored = store.load(catalogue.saved, saved.KIND, self.source)
            self.terms.adopt(stored)
            if "core" in stored.info:
                self.core.adopt(stored.info["core"], stored.arrays["core"])

    @property
    def source(self) -> dict[str, Any]:
        return self.terms.source

    @cached_property
    def reference(self) -> ReferenceStatistics:
        if self.embedder.pooling != "mean":
            return self.terms.reference
        return load_reference(self.embedder, self.catalogue.dictionary)

    @cached_property
    def whole(self) -> Space:
        """The space of all the catalogue's scales."""
        return self.build(self.catalogue.all())

    @cached_property
    def offered(self) -> Space:
        """What `explain` chooses from. It is empty for a dictionary that has only definitions.

        Embedding every antonym pair takes minutes, so unless they are shipped, the core stands
        alone and `with_pairs` adds those that a use needs.
        """
        if self.catalogue.offers_core:
            pairs = self.catalogue.pairs if self.terms.is_ready(self.catalogue.pairs) else []
            return replace(self.build(self.catalogue.core + pairs), selective=True)
        if self.catalogue.own or self.catalogue.pairs or not self.catalogue.dictionary.size:
            return self.whole
        notice("This dictionary has no antonyms, so no scales are shown; see `Lens(scales=...)`.")
        return Space.empty(self.embedder.encoder.width)

    def with_pairs(self, space: Space, concepts: Iterable[int] | None = None) -> Space:
        """An offered space with the antonym pairs that have these concepts as poles, or all."""
        if not space.selective or len(space.scales) > len(self.catalogue.core):
            return space
        pairs = self.catalogue.pairs
        if concepts is not None:
            wanted = set(concepts)
            pairs = [pair for pair in pairs if not wanted.isdisjoint(pair.lone_senses)]
        return space.extended(self.build(pairs)) if pairs else space

    def space(self, scales: Sequence[Scale]) -> Space:
        """Basis coordinates depend on every axis, so there the scales only pick columns."""
        space = self.whole.columns(scales) if self.method == "basis" else self.build(scales)
        if not self.embedder.together:
            self._tell_weak([s.name for s in scales if self.is_weak(s)])
        return space

    def agreement(self, scale: Scale) -> float | None:
        """For a core or built-in scale, this model's agreement on words left out of the fit."""
        if self.method == "basis" or self.catalogue.saved:
            return None
        if scale.core:
            return self.core.agreement[scale.core[0]]
        if not is_built_in(scale):
            return None
        if scale.name not in self._agreement:
            self._agreement[scale.name] = self._list_agreement(scale)
        return self._agreement[scale.name]

    def is_weak(self, scale: Scale) -> bool:
        agreement = self.agreement(scale)
        return agreement is not None and agreement < WEAK_AGREEMENT

    def measure_agreement(self, scale: Scale) -> float:
        from senselens.scales.folds import list_agreement  # only a fit needs SciPy

        terms = self.terms
        return list_agreement(scale, self.members(scale), terms.dictionary, terms.reference)

    def _list_agreement(self, scale: Scale) -> float:
        name = SPELLINGS.get(scale.name.lower(), scale.name.lower())
        if shipped := self._shipped_agreement.get(name):
            return shipped

        def measure() -> store.Stored:
            return store.Stored({}, {"agreement": self.measure_agreement(scale)})

        source = self.source | {"terms": store.digest(list(self.terms.wanted([scale])))}
        return self.embedder.encoder.cached("agreement", source, measure).info["agreement"]

    @cached_property
    def _shipped_agreement(self) -> dict[str, float]:
        shipped = store.shipped("composites", self.source)
        return shipped.info["agreement"] if shipped else {}

    def _tell_weak(self, names: list[str]) -> None:
        if new := [name for name in names if name not in self._told]:
            self._told.update(new)
            more = f" and {len(new) - _NAMED} more" * (len(new) > _NAMED)
            notice(
                f"{self.embedder.encoder.name} reads {', '.join(new[:_NAMED])}{more} only weakly: "
                f"on words left out, its scores agree with the labels at under {WEAK_AGREEMENT}."
            )

    def build(self, scales: Sequence[Scale]) -> Space:
        """A space of these scales alone. Every caller gets a scale's direction from here."""
        fits = self._fitted(scales)
        poles = np.array([fit.poles for fit in fits], np.float32)
        if self.method == "basis":
            weights = basis_weights(poles[:, 1] - poles[:, 0])
        else:
            axes, reference = between(poles), self.reference
            for row, fit in enumerate(fits):
                if fit.direction is not None:
                    axes[row] = fit.direction
                if fit.scale.borrows:
                    axes[row] = borrowed(axes[row], self._core_axes, self.terms.reference)
            with numpy_on_one_core():
                weights = reference.standardise(axes)
        starts = head_starts(self.catalogue.dictionary, scales)
        space = Space(tuple(scales), poles, weights, self.reference, starts)
        if self.method == "basis" or not (self.core.has_aptness and any(s.core for s in scales)):
            return space
        return replace(space, core=self.core, shift=self.terms.reference.mean - self.reference.mean)

    def members(self, scale: Scale) -> TermArrays:
        return TermArrays.of(scale, self.terms.of_scales([scale])[0])

    def resampled(self, scale: Scale, count: int, rng: np.random.Generator) -> np.ndarray | None:
        """The scale's weights with its poles' terms drawn again: (count, width).

        None for a plain pair and a core scale, which list no terms, and for basis coordinates.
        """
        if len(scale.terms) == 2 or self.method == "basis":
            return None
        return self.reference.standardise(redrawn(self.members(scale), count, rng))

    def at_layers(self, scales: Sequence[Scale], layers: Sequence[int]) -> list[Space]:
        """The scales' space at each layer alone. The model reads what they need once."""
        with self.by_layer(layers) as builders:
            return [builder.space(scales) for builder in builders]

    @contextmanager
    def by_layer(self, layers: Sequence[int]) -> Iterator[list["SpaceBuilder"]]:
        """A builder for each layer alone. Within the block they share their passes of the model."""
        if (key := tuple(layers)) not in self._by_layer:
            cache = VectorCache()
            embedders = [
                replace(self.embedder, layers=(layer,), together=key, cache=cache) for layer in key
            ]
            builders = [SpaceBuilder(each, self.catalogue, self.method) for each in embedders]
            self._by_layer[key] = cache, builders
        cache, builders = self._by_layer[key]
        try:
            yield builders
        finally:
            cache.clear()

    def save(self, scales: Sequence[Scale], path: FilePath) -> None:
        """Write a space that ``Lens(scales=...)`` reads, with this model and these layers only."""
        if not (file := saved.saved_path(path)):
            raise InputError(f"A saved space's name must end in {saved.SUFFIX}; rename {path}.")
        offsets = self.terms.find(self.terms.wanted(scales))
        shared = self.terms.reference.stored()
        if any(scale.core or scale.borrows for scale in scales):
            arrays = shared.arrays | {"core": self.core.directions}
            shared = store.Stored(arrays, {"core": self.core.names})
        saved.save_space(file, self.source, scales, offsets, shared)

    @cached_property
    def _core_axes(self) -> np.ndarray:
        return self.terms.reference.standardise(self.core.directions)

    def _list_directions(self, names: Sequence[str]) -> np.ndarray:
        lists = [composite(name, self.catalogue.dictionary) for name in names]
        return np.array([fit.direction for fit in self._fitted(lists)])

    def _of_core(self, scale: Scale) -> _Direction | None:
        if not scale.core or self.method == "basis":
            return None
        name, sign = scale.core
        row = self.core.names.index(name)
        direction = unit(self.core.directions[row])
        if self.core.has_aptness:
            poles = self.core.poles[row] - self.terms.reference.mean
        else:  # only the directions are at hand, so the poles lie opposite on them
            poles = np.stack([-direction, direction])
        return _Direction(scale, poles[::sign], sign * direction)

    def _fitted(self, scales: Sequence[Scale]) -> list[_Direction]:
        known = [(s, self._of_core(s) or self._fits.get(_identity(s))) for s in scales]
        offsets = iter(self.terms.of_scales([scale for scale, fit in known if not fit]))
        return [
            fit._replace(scale=scale) if fit else self._fit(scale, next(offsets))
            for scale, fit in known
        ]

    def _fit(self, scale: Scale, offsets: np.ndarray) -> _Direction:
        """A list's fit is kept, since it takes longer than the model needs for a sentence."""
        if len(offsets) == 2:
            return _Direction(scale, offsets, None)
        if len(self._fits) >= _KEPT_FITS:
            self._fits.clear()
        members = TermArrays.of(scale, offsets)
        with numpy_on_one_core():
            direction = None if self.method == "basis" else members.direction()
        fit = self._fits[_identity(scale)] = _Direction(scale, members.poles, direction)
        return fit


def _identity(scale: Scale) -> tuple[int, int]:
    """A cache key that avoids hashing a thousand terms. The cache keeps both poles alive."""
    return id(scale.low), id(scale.high)
