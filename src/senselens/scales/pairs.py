"""Scales between two senses: from antonyms, from `LOW:HIGH`, and which sense a word stands for."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product

from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.scales.scale import Scale
from senselens.text.function_words import PRONOUNS
from senselens.text.targets import fold, quote
from senselens.text.terms import is_acronym

# Princeton's keys and a glossary's hold colons of their own.
_SENSE_KEY = r"[^:%]+%(?:\d:\d\d:\d\d:[^:]*:\d*|[nvarx]:[0-9a-f]{8})"
_PAIR = re.compile(rf"({_SENSE_KEY}|[^:]+):({_SENSE_KEY}|[^:]+)")

Candidates = Sequence[Sense]

_NAMES_A_SENSE = re.compile(r"%[\dnvarx]|\.[a-z]\.\d+$", re.IGNORECASE)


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


def names_a_sense(text: str) -> bool:
    """Whether this is a sense's name or key, and no plain word."""
    return bool(_NAMES_A_SENSE.search(text))


def word_senses(dictionary: Dictionary, word: str, pos: str | None = None) -> Candidates:
    """A pronoun has none, unless `pos` says that it is something else: "he" is not helium."""
    if _is_pronoun(word) and not pos:
        return ()
    return dictionary.senses(word, pos) or dictionary.candidates(word, pos=pos)


def _is_pronoun(word: str) -> bool:
    return fold(word) in PRONOUNS and not is_acronym(word)


def choose_senses(
    dictionary: Dictionary, lows: Sequence[Candidates], highs: Sequence[Candidates]
) -> list[Sense]:
    """A sense for each word, the low pole's first. Swapping the poles changes no choice."""
    if len(lows) == len(highs) == 1:
        return list(_opposites(dictionary, lows[0], highs[0]))
    return _fitting(dictionary, lows, highs) + _fitting(dictionary, highs, lows)


def _opposites(dictionary: Dictionary, lows: Candidates, highs: Candidates) -> tuple[Sense, Sense]:
    """Antonymous adjectives, else any antonyms, else the commonest senses of one word class."""
    direct = {sense: _linked(dictionary, sense, "antonym") for sense in (*lows, *highs)}
    indirect = {sense: _opposed(dictionary, sense) for sense in direct}

    def preference(pair: tuple[Sense, Sense]) -> tuple[object, ...]:
        a, b = pair
        opposed = b.concept in direct[a] or a.concept in direct[b]
        return (
            a.concept == b.concept,
            not (opposed and a.pos == "a"),
            not opposed,
            not (b.concept in indirect[a] or a.concept in indirect[b]),
            a.pos != b.pos,
            a.number + b.number,
            -a.count - b.count,
            sorted([a.key, b.key]),
        )

    return min(product(lows, highs), key=preference)


def _fitting(
    dictionary: Dictionary, pole: Sequence[Candidates], opposite: Sequence[Candidates]
) -> list[Sense]:
    """The sense that is linked to most other words, like those of its pole or against the rest."""
    like = [set().union(*(_akin(dictionary, sense) for sense in word)) for word in pole]
    against = (set().union(*(_opposed(dictionary, sense) for sense in word)) for word in opposite)
    votes = Counter(concept for concepts in (*like, *against) for concept in concepts)

    def preference(sense: Sense) -> tuple[int, ...]:
        support = max(votes[concept] for concept in _akin(dictionary, sense))
        return support, sense.count, -sense.number, sense.pos == "a"

    chosen = [max(word, key=preference) for word in pole]
    return _of_the_usual_kind(dictionary, pole, chosen)


def _of_the_usual_kind(
    dictionary: Dictionary, pole: Sequence[Candidates], chosen: Sequence[Sense]
) -> list[Sense]:
    """If most words are first of all nouns of one kind, such as animals, take them as that kind.

    Insect, worm and louse are linked only as names for a person, which would otherwise win.
    """
    kinds = Counter(dictionary.category(w[0].concept) for w in pole if w[0].pos == "n")
    kind, count = max(kinds.items(), key=lambda item: item[1], default=("", 0))
    if not kind or count < max(3, len(pole) / 2):
        return list(chosen)
    return [
        next((s for s in (sense, *word) if dictionary.category(s.concept) == kind), sense)
        if sense.pos == "n"
        else sense
        for word, sense in zip(pole, chosen, strict=True)
    ]


def _akin(dictionary: Dictionary, sense: Sense) -> set[int]:
    return {sense.concept} | _linked(dictionary, sense, "similar", "also")


def _opposed(dictionary: Dictionary, sense: Sense) -> set[int]:
    """An adjective with no antonym of its own has that of the adjective that it is similar to."""
    antonyms = dictionary.related(sense, "antonym") or [
        antonym
        for head in dictionary.related(sense, "similar")
        for antonym in dictionary.related(head, "antonym")
    ]
    return set().union(*(_akin(dictionary, antonym) for antonym in antonyms))


def _linked(dictionary: Dictionary, sense: Sense, *relations: str) -> set[int]:
    return {other.concept for other in dictionary.related(sense, *relations)}
