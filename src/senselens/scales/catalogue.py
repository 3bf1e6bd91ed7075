"""Every scale that can be asked for by name."""

from collections.abc import Sequence
from functools import cached_property

from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.scales.names import antonym_scales, has_examples, pair_scale
from senselens.scales.scale import Scale
from senselens.settings import Settings


class Catalogue:
    """The user's own scales, the built-in ones, and any two senses of the dictionary."""

    def __init__(self, dictionary: Dictionary, settings: Settings) -> None:
        # An English glossary has definitions but no antonyms, so WordNet still gives the scales.
        lacks_scales = dictionary.language == "en" and not dictionary.concept_links("antonym")
        self.dictionary = open_dictionary() if settings.dictionary and lacks_scales else dictionary
        self.own: list[Scale] = list(settings.scales or ())

    @cached_property
    def pairs(self) -> list[Scale]:
        """The dictionary's antonym pairs."""
        return antonym_scales(self.dictionary)

    def all(self, method: str) -> list[Scale]:
        """What `explain` chooses from, and what a basis is made of."""
        scales = self.own or [s for s in self.pairs if method != "basis" or has_examples(s)]
        if not scales:
            raise InputError("This dictionary has no antonyms; give your own scales with --scales.")
        return scales

    def default(self, method: str) -> list[Scale]:
        """What a table is scored on when no scale is named."""
        return self.all(method)

    def named(self, names: Sequence[str | Scale]) -> list[Scale]:
        own = {scale.name: scale for scale in self.own}
        return [
            name if isinstance(name, Scale) else own.get(name) or pair_scale(self.dictionary, name)
            for name in dict.fromkeys(names)
        ]
