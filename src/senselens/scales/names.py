"""From `LOW:HIGH` to a scale, and the scales that a dictionary's antonyms give."""

import re

from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.scales.choice import Candidates, choose_senses, names_a_sense, word_senses
from senselens.scales.scale import Scale
from senselens.text.targets import fold, quote

# Princeton's keys and a glossary's hold colons of their own.
_SENSE_KEY = r"[^:%]+%(?:\d:\d\d:\d\d:[^:]*:\d*|[nvarx]:[0-9a-f]{8})"
_PAIR = re.compile(rf"({_SENSE_KEY}|[^:]+):({_SENSE_KEY}|[^:]+)")


def antonym_scales(dictionary: Dictionary) -> list[Scale]:
    """A scale for each pair of antonyms. The one listed first, as good before bad, is high."""
    return [Scale.between(low, high) for high, low in dictionary.antonym_pairs()]


def has_examples(scale: Scale) -> bool:
    """Whether both poles have example sentences, as SensePOLAR's scales must."""
    return all(sense.examples for sense in scale.low.senses + scale.high.senses)


def sides_of(name: str) -> tuple[str, str] | None:
    """The two sides of `LOW:HIGH`, if the name has that form."""
    sides = _PAIR.fullmatch(name.strip())
    return (sides[1].strip(), sides[2].strip()) if sides else None


def pair_scale(dictionary: Dictionary, low: str, high: str, name: str) -> Scale:
    """The scale between two sides, each a word or the name or key of a sense."""
    lows, highs = _senses(dictionary, low), _senses(dictionary, high)
    first, second = choose_senses(dictionary, [lows], [highs])
    if first.concept == second.concept or fold(low) == fold(high):
        raise InputError(f"{quote(low)} and {quote(high)} mean the same; name two opposites.")
    return Scale.between(first, second, name)


def has_side(dictionary: Dictionary, side: str) -> bool:
    try:
        return bool(_senses(dictionary, side))
    except InputError:
        return False


def _senses(dictionary: Dictionary, side: str) -> Candidates:
    if names_a_sense(side):
        return [dictionary.sense(side)]
    if senses := word_senses(dictionary, side):
        return senses
    if keyed := dictionary.keyed(side):  # another wordnet's keys may have any form
        return [keyed]
    raise InputError(
        f"The dictionary lacks {quote(side)}; check its spelling, "
        "or give it examples in a file of scales."
    )
