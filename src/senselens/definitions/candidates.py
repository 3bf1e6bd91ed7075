"""The senses that a use may have: its word's, those of a phrase around it, or a misspelt word's."""

import math
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from senselens.lexicon.database import spelling
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.text.targets import fold
from senselens.text.uses import Use

PRIOR_FEATURES = ("count", "number", "capital", "phrase")

_PHRASE_WORDS = 4
_NEAR = 80  # characters on each side, which hold any three words
_WORD = r"[^\W_]+(?:'[^\W_]+)?"
_RUN = re.compile(rf"(?:[ -]{_WORD}){{0,{_PHRASE_WORDS - 1}}}(?!\w)")
_TYPO_LENGTHS = range(4, 31)
_LONG_WORD = 7
_CAPITALISED_NOUNS = ("de", "lb")
_SENTENCE_START = re.compile(r"(^|\n|(?<!\b[A-Z][a-z])(?<!\bMrs)[.!?:])\W*$")
_ORDINARY_SUFFIX = re.compile(r"\w{5}(ings?|ed|ness|isms?|tions?|ments?|able|ful|less)$")


@dataclass(frozen=True)
class CandidateGroup:
    """Uses that have the same candidate senses."""

    rows: list[int]
    senses: tuple[Sense, ...]
    """The target's own senses, then those of the phrases around it."""
    own: int
    """How many of `senses` are the target's own."""
    modified: frozenset[str]
    """The keys of the noun phrases in which the target is not the last word."""
    prior_features: np.ndarray
    """Evidence that does not come from the vector: (senses, `PRIOR_FEATURES`)."""


def candidate_groups(
    dictionary: Dictionary, uses: Sequence[Use], *, modifiers: bool = False
) -> list[CandidateGroup]:
    """Group the uses by their listed senses. Those that have none are left out.

    With `modifiers`, a noun phrase also competes for its first words, as "hot dog" does for "hot".
    """
    groups: dict[tuple[str, str | None, str | None, tuple[tuple[str, bool], ...]], list[int]] = {}
    for row, use in enumerate(uses):
        phrases = () if use.lemma else tuple(_phrases(dictionary, use, modifiers))
        groups.setdefault((use.target, use.lemma, use.pos, phrases), []).append(row)
    found = []
    for (target, lemma, pos, phrases), rows in groups.items():
        own = dictionary.candidates(target, lemma=lemma, pos=pos)
        around = (sense for key, _ in phrases if (sense := dictionary.keyed(key)))
        if senses := own + _others(around, own):
            priors = [_prior_features(target, s, at >= len(own)) for at, s in enumerate(senses)]
            modified = frozenset(key for key, is_modifier in phrases if is_modifier)
            found.append(CandidateGroup(rows, senses, len(own), modified, np.array(priors, "f4")))
    return found


def looks_like_name(dictionary: Dictionary, use: Use) -> bool:
    """Whether a target that the dictionary lacks is probably a proper name.

    At the start of a sentence a capital proves nothing, so there a word is not taken for a name
    if it has an ordinary suffix or is one edit away from a long, common word.
    """
    if not use.target[:1].isupper() or dictionary.language in _CAPITALISED_NOUNS:
        return False
    before = use.text[max(0, use.start - _NEAR) : use.start]
    if not (_SENTENCE_START.search(before) or before.isupper()):
        return True
    typos = (s for s in misspelt_senses(dictionary, use) if len(s.lemma) >= _LONG_WORD and s.count)
    return not (_ORDINARY_SUFFIX.search(fold(use.target)) or any(typos))


def misspelt_senses(dictionary: Dictionary, use: Use) -> list[Sense]:
    """The senses of words that are one edit away from the target."""
    if len(use.target) not in _TYPO_LENGTHS:
        return []
    edits = {edit for stem in dictionary.forms(fold(use.target)) for edit in _edits(stem)}
    words = sorted(edits & dictionary.spellings)
    return [sense for word in words for sense in dictionary.senses(word, use.pos)]


def _prior_features(target: str, sense: Sense, in_phrase: bool) -> tuple[float, ...]:
    lacks_capital = target.islower() and not sense.lemma.islower()
    phrase_words = spelling(sense.lemma).count(" ") if in_phrase else 0
    return math.log1p(sense.count), math.log(sense.number), lacks_capital, phrase_words


def _others(senses: Iterable[Sense], own: Sequence[Sense]) -> tuple[Sense, ...]:
    """One sense for each concept that the word does not have by itself."""
    known = {sense.concept for sense in own}
    return tuple({sense.concept: sense for sense in senses if sense.concept not in known}.values())


def _phrases(dictionary: Dictionary, use: Use, modifiers: bool) -> Iterator[tuple[str, bool]]:
    """The keys of listed phrases around the target, and whether it only modifies their head."""
    before = [word[::-1] for word in _words(use.text[max(0, use.start - _NEAR) : use.start][::-1])]
    after = _words(use.text[use.end : use.end + _NEAR])
    words = [*reversed(before), spelling(use.target), *after]
    for first in range(len(before) + 1):
        for last in range(max(first + 1, len(before)), min(first + _PHRASE_WORDS, len(words))):
            for sense in _phrase_senses(dictionary, words[first : last + 1], use.pos):
                is_modifier = sense.pos == "n" and last != len(before)
                if modifiers or not is_modifier:
                    yield sense.key, is_modifier


def _words(text: str) -> list[str]:
    """The first few words, up to any punctuation."""
    run = _RUN.match(text.replace("\u2019", "'"))
    return [fold(word) for word in re.findall(_WORD, run[0])] if run else []


def _phrase_senses(dictionary: Dictionary, words: list[str], pos: str | None) -> tuple[Sense, ...]:
    """A set look-up first, since nearly every run of words is no phrase."""
    head, tail = " ".join(words[:-1]), " ".join(words[1:])
    spellings = [f"{lemma} {tail}" for lemma in dictionary.forms(words[0])]
    spellings += [f"{head} {lemma}" for lemma in dictionary.forms(words[-1])]
    if dictionary.spellings.isdisjoint(spellings):
        return ()
    return dictionary.candidates(" ".join(words), pos=pos)


def _edits(word: str) -> Iterator[str]:
    letters = {*string.ascii_lowercase, *word}
    for cut in range(1, len(word) + 1):  # the first letter is seldom the wrong one
        head, tail = word[:cut], word[cut:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in letters:
            yield head + letter + tail
            yield head + letter + tail[1:]
