"""From `LOW:HIGH` to a scale, and the scales that a dictionary's antonyms give."""

import re
from itertools import product

from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.scales.scale import Scale
from senselens.text.targets import quote

_SENSE_KEY = r"[^:%]+%\d:\d\d:\d\d:[^:]*:\d*"
_PAIR = re.compile(rf"({_SENSE_KEY}|[^:]+):({_SENSE_KEY}|[^:]+)")
_NAMES_A_SENSE = re.compile(r"%\d|\.[a-z]\.\d+$", re.IGNORECASE)


def antonym_scales(dictionary: Dictionary) -> list[Scale]:
    """A scale for each pair of antonyms. The one listed first, as good before bad, is high."""
    return [Scale.between(low, high) for high, low in dictionary.antonym_pairs()]


def has_examples(scale: Scale) -> bool:
    """Whether both poles have example sentences, as SensePOLAR's scales must."""
    return all(sense.examples for sense in scale.low.senses + scale.high.senses)


def pair_scale(dictionary: Dictionary, name: str) -> Scale:
    """The scale that `bad.a.01:good.a.01` or `bad:good` stands for, under that name."""
    if not (sides := _PAIR.fullmatch(name.strip())):
        raise InputError(
            f"There is no scale {quote(name)}; write LOW:HIGH, as in bad:good, "
            "or find one with senselens scales search."
        )
    return Scale.between(*opposite_senses(dictionary, sides[1], sides[2]), name)


def opposite_senses(dictionary: Dictionary, low: str, high: str) -> tuple[Sense, Sense]:
    """Antonymous adjectives, else any antonyms, else the commonest senses of one word class.

    Either side is a word or names a sense. Swapping the sides swaps the result.
    """
    lows, highs = _senses(dictionary, low), _senses(dictionary, high)
    opposites = {
        sense: {other.concept for other in dictionary.related(sense, "antonym")}
        for sense in lows + highs
    }

    def preference(pair: tuple[Sense, Sense]) -> tuple[object, ...]:
        a, b = pair
        opposed = b.concept in opposites[a] or a.concept in opposites[b]
        return (
            not (opposed and a.pos == "a"),
            not opposed,
            a.pos != b.pos,
            a.number + b.number,
            -a.count - b.count,
            sorted([a.key, b.key]),
        )

    pairs = [(a, b) for a, b in product(lows, highs) if a.concept != b.concept]
    if not pairs or lows == highs:
        raise InputError(f"{quote(low)} and {quote(high)} mean the same; name two opposites.")
    return min(pairs, key=preference)


def _senses(dictionary: Dictionary, side: str) -> tuple[Sense, ...]:
    side = side.strip()
    if _NAMES_A_SENSE.search(side):
        return (dictionary.sense(side),)
    if senses := dictionary.senses(side) or dictionary.candidates(side):
        return senses
    raise InputError(
        f"The dictionary lacks {quote(side)}; check its spelling, "
        "or give it examples in a file of scales."
    )
