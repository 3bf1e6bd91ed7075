"""Every scale that can be asked for by name."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, Any

from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.lexicon.languages import ENGLISH
from senselens.progress import notice
from senselens.scales.composites import BUILT_IN, COMPOSITES, SPELLINGS, composite, is_built_in
from senselens.scales.core.table import core_rows, core_scale, find_core_scale
from senselens.scales.files.problems import listing, sense_line
from senselens.scales.files.saved import saved_path, saved_scales
from senselens.scales.pairs import (
    antonym_scales,
    has_examples,
    has_side,
    names_a_sense,
    pair_scale,
    sides_of,
)
from senselens.scales.scale import Scale
from senselens.settings import Settings
from senselens.text.function_words import PRONOUNS
from senselens.text.targets import fold, quote

if TYPE_CHECKING:
    from senselens.tables import TableLike

ALL = "all"
CORE = "core"

ScaleNames = str | Scale | Sequence[str | Scale] | None


class Catalogue:
    """The user's own scales, the built-in ones, the core, and any two senses of the dictionary."""

    def __init__(
        self, dictionary: Dictionary, settings: Settings, *, corpus: "TableLike | None" = None
    ) -> None:
        # An English glossary has definitions but no antonyms, so WordNet still gives the scales.
        is_english = dictionary.language == ENGLISH
        is_glossary = is_english and not dictionary.base.has_antonyms
        self.dictionary = open_dictionary() if is_glossary else dictionary.base
        self._glossary = dictionary.glossaries() if is_english else None
        self._is_basis = settings.method == "basis"
        self._told: set[str] = set()
        self.saved = saved_path(settings.scales)
        """The file of a saved space, if the user's own scales came from one."""
        self.own = self._read(settings.scales, corpus)
        self._own_by_name = {fold(scale.name): scale for scale in self.own}

    @cached_property
    def pairs(self) -> list[Scale]:
        """The dictionary's antonym pairs."""
        return antonym_scales(self.dictionary)

    @cached_property
    def composites(self) -> list[Scale]:
        return [composite(name, self.dictionary) for name in COMPOSITES]

    @cached_property
    def built_in(self) -> list[Scale]:
        """The composites, and the constructs that are scored only when they are named."""
        return [composite(name, self.dictionary) for name in BUILT_IN]

    @cached_property
    def core(self) -> list[Scale]:
        """The everyday scales that are fitted to labelled senses."""
        return [core_scale(name, self.dictionary) for name in core_rows()]

    @property
    def has_core(self) -> bool:
        """The core is English, and is no part of SensePOLAR's basis."""
        return self.dictionary.language == ENGLISH and not self._is_basis

    @property
    def offers_core(self) -> bool:
        """Whether scales are chosen from the core, and not from `all()`."""
        return self.has_core and not self.own

    def all(self) -> list[Scale]:
        """The user's own scales or else the antonym pairs. A basis is made of these."""
        scales = self.own or [s for s in self.pairs if not self._is_basis or has_examples(s)]
        if not scales:
            lack = "antonyms with examples" if self.pairs else "antonyms"
            raise InputError(
                f"There are no {lack} in '{self.dictionary.language}' to make scales from; "
                "give your own with `Lens(scales=...)`, or a wordnet with `dictionary`."
            )
        return scales

    def named(self, names: ScaleNames = None) -> list[Scale]:
        """The scales, each under the name by which it was asked for. `all` and `core` name many.

        Without names: the user's own scales, or else the built-in ones.
        """
        if names is None:
            return self.all() if self.own or self._is_basis else self.named(COMPOSITES)
        asked = [names] if isinstance(names, str | Scale) else list(names)
        if not asked:
            raise InputError("The list of scales is empty; name one, or leave the list out.")
        return _distinct([scale for name in asked for scale in self._named(name)])

    def for_projection(self) -> "Catalogue":
        """The same scales, named as they are outside a basis."""
        other = copy(self)
        other._is_basis = False
        return other

    def origin(self, scale: Scale) -> str:
        """Where a scale comes from, in words for a method paragraph."""
        if scale.core:
            return "a core scale, fitted to model-labelled senses"
        if is_built_in(scale):
            return "a built-in list of model-labelled senses"
        if fold(scale.name) in self._own_by_name or len(scale.lone_senses) < 2:
            return "the user's own words"
        return "a pair of dictionary senses" + ", steadied by the core scales" * scale.borrows

    def _read(self, source: Any, corpus: "TableLike | None") -> list[Scale]:
        if corpus is not None and (source is None or self.saved):
            raise InputError(
                "A corpus gives examples to a table of your own; add `Lens(scales=...)`."
            )
        if source is None:
            return []
        if self.saved:
            return saved_scales(self.saved, self.dictionary)
        items = source if isinstance(source, list | tuple) else [source]
        if items and all(isinstance(item, Scale) for item in items):
            return _distinct(items)
        from senselens.scales.files.read import (
            read_scales,  # with Polars, which `explain` can do without
        )

        return read_scales(source, self.dictionary, corpus=corpus, glossary=self._glossary)

    def _named(self, name: str | Scale) -> list[Scale]:
        if isinstance(name, Scale):
            return [name]
        if not isinstance(name, str):
            raise InputError(f"{quote(name)} names no scale; give a name such as 'valence'.")
        key = fold(name.strip())
        if key in self._own_by_name:
            return [replace(self._own_by_name[key], name=name)]
        if key == ALL:
            return self.all()
        if (key := SPELLINGS.get(key, key)) in (*BUILT_IN, CORE):
            if self.dictionary.language != ENGLISH:
                self._tell("The built-in scales are English words, so the model must know English.")
            if key == CORE and self._is_basis:
                raise InputError("The core is no part of a basis; use `method='projection'`.")
            return (
                self.core if key == CORE else [replace(composite(key, self.dictionary), name=name)]
            )
        if sides := sides_of(name):
            return [self._pair(*sides, name)]
        close = [core for core in core_rows() if self.has_core and key in core.split(":")]
        close += get_close_matches(key[:100], [*self._own_by_name, *BUILT_IN], 1)
        advice = close[0] if close else "LOW:HIGH, as in bad:good"
        raise InputError(
            f"There is no scale {quote(name)}; write {advice}, "
            "or find one with senselens scales search."
        )

    def _pair(self, low: str, high: str, name: str) -> Scale:
        if own := self._own_by_name.get(fold(f"{high}:{low}")):
            return replace(own, name=name, low=own.high, high=own.low)
        if self._glossary and any(has_side(self._glossary, side) for side in (low, high)):
            return self._read({name: (low, high)}, None)[0]
        if any(fold(side) in PRONOUNS for side in (low, high)):
            return self._read({name: (low, high)}, None)[0]
        if self.has_core and (core := find_core_scale(low, high, self.dictionary)):
            if fold(f"{low}:{high}") != (own_words := f"{core.low.label}:{core.high.label}"):
                self._tell(f"{name} is read as the core scale {own_words}.")
            return replace(core, name=name)
        scale = pair_scale(self.dictionary, low, high, name)
        if self.has_core and not (names_a_sense(low) or names_a_sense(high)):
            scale = replace(scale, borrows=True)
        if not (names_a_sense(low) and names_a_sense(high)):
            lines = [sense_line(name, side, pole.senses[0]) for side, pole in scale.poles.items()]
            self._tell(listing("Senses taken:", lines))
        return scale

    def _tell(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            notice(message)


def _distinct(scales: Sequence[Scale]) -> list[Scale]:
    """Each scale once. A name is a column, so two scales cannot share one."""
    by_name: dict[str, Scale] = {}
    for scale in scales:
        if by_name.setdefault(scale.name, scale) != scale:
            raise InputError(f"Two different scales are called {quote(scale.name)}; rename one.")
    return list(by_name.values())
