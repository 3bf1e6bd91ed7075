"""The built-in scales with many senses a pole. Their lists and ratings are model-labelled."""

from dataclasses import replace
from functools import cache

from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.lexicon.examples import example_uses
from senselens.scales.scale import Pole, Scale
from senselens.store import PACKAGE_DATA

COMPOSITES = (
    "valence",
    "arousal",
    "dominance",
    "concreteness",
    "size",
    "gender",
    "warmth",
    "competence",
    "evaluation",
    "potency",
    "activity",
)


def composite(name: str, dictionary: Dictionary) -> Scale:
    """Under another dictionary, each term brings WordNet's examples and definition along."""
    scale = _from_wordnet(name)
    if dictionary.identity == _wordnet().identity:
        return scale
    return Scale(name, _self_contained(scale.low), _self_contained(scale.high))


def is_built_in(scale: Scale) -> bool:
    """Whether this is the shipped list, and not a user's own under its name."""
    name = scale.name.lower()
    return name in COMPOSITES and scale.terms == _from_wordnet(name).terms


_wordnet = cache(open_dictionary)


@cache
def _from_wordnet(name: str) -> Scale:
    from senselens.scales.files.read import (
        read_scales,  # with Polars, which `explain` can do without
    )

    (scale,) = read_scales(PACKAGE_DATA / "composites" / f"{name}.csv", _wordnet())
    return scale


def _self_contained(pole: Pole) -> Pole:
    terms = (
        replace(term, sense=None, examples=tuple(example_uses(_wordnet(), term.sense)))
        for term in pole.terms
        if term.sense
    )
    return replace(pole, terms=tuple(terms))
