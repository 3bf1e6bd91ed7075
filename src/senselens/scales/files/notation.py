"""The conventions of published word lists: stems, suffixes, and pairs in either order."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from os.path import commonprefix

from senselens.lexicon.dictionary import Dictionary
from senselens.scales.files.problems import Problems
from senselens.scales.files.sheets import Entry
from senselens.text.targets import fold, quote
from senselens.text.terms import STEM

_SUFFIXED = re.compile(r"(?i)(.*\w)(?<![_#][nvar])(?:[_#](n|v|a|r|noun|verb|adj|adv))?[_#](\d\d?)")
_TAGGED = re.compile(r"(?i)(.*\w)[_#](n|v|a|r|noun|verb|adj|adv)()")
_OPPOSITE = {"low": "high", "high": "low"}


def plain_words(entries: list[Entry], dictionary: Dictionary, problems: Problems) -> list[Entry]:
    """The entries with a word for each stem (`abus*`), and without suffixes (`dull_1`, `cold#a#2`).

    A number after a part of speech names a sense. A number alone only tells a list's rows apart.
    """
    completed = stem_words([entry.word for entry in entries], dictionary)
    plain = []
    for entry in entries:
        parts = _SUFFIXED.fullmatch(entry.word[:200]) or _TAGGED.fullmatch(entry.word[:200])
        if parts and not dictionary.senses(entry.word):
            word, pos, number = parts.groups("")
            sense = entry.sense or (pos and number)
            entry = entry._replace(word=word, pos=entry.pos or pos, sense=sense)
        elif word := completed.get(entry.word, ""):
            if word != fold(entry.word.rstrip(STEM)):
                problems.note(entry.place, f"The stem {quote(entry.word)} is read as {word!r}.")
            entry = entry._replace(word=word)
        plain.append(entry)
    return plain


def stem_words(words: Iterable[str], dictionary: Dictionary) -> dict[str, str]:
    """For each stem among the words, a word that a model can read in its place."""
    stems = {word: fold(word.rstrip(STEM)) for word in words if word.endswith(STEM)}
    spellings = sorted(dictionary.spellings) if stems else []
    return {word: _completed(stem, spellings, dictionary) for word, stem in stems.items() if stem}


def _completed(stem: str, spellings: Sequence[str], dictionary: Dictionary) -> str:
    """The stem if it is a word, or else the commonest word that starts with it.

    All of a stem's words would not do for a pole: `harm*` covers "harmless" and "harmonica".
    """
    if any(sense.lemma.islower() for sense in dictionary.senses(stem)):
        return stem
    starting = spellings[bisect_left(spellings, stem) : bisect_left(spellings, stem + "\uffff")]
    words = [word for word in starting if " " not in word[len(stem) :]]

    def commonness(word: str) -> tuple[int, int]:
        return sum(sense.count for sense in dictionary.senses(word)), -len(word)

    return max(words, key=commonness, default=stem)


def oriented(entries: list[Entry], dictionary: Dictionary, problems: Problems) -> list[Entry]:
    """The entries with each named scale's own quality at its high pole: `Courage` is brave.

    A sheet that calls its poles low and high is left as it is, with a note where they seem swapped.
    """
    by_scale: dict[str, list[Entry]] = {}
    for entry in entries:
        if ":" not in entry.scale:
            by_scale.setdefault(fold(entry.scale), []).append(entry)
    swapped = set()
    for name, own in by_scale.items():
        family = _family(name, dictionary)
        akin = [entry for entry in own if _is_akin(fold(entry.word), name, family)]
        low = [entry for entry in akin if entry.pole == "low"]
        if len(low) > 2 * (len(akin) - len(low)):
            first = low[0]
            fact = f"{quote(first.word)} belongs to the name {quote(first.scale)}"
            if first.by_position:
                swapped.add(name)
                problems.note(first.place, f"{fact}, so its column is the high pole.")
            else:
                problems.note(first.place, f"{fact}, but is low; check that the poles are right.")
    return [
        entry._replace(pole=_OPPOSITE[entry.pole]) if fold(entry.scale) in swapped else entry
        for entry in entries
    ]


def _family(name: str, dictionary: Dictionary) -> set[str]:
    """The name's synonyms, the words derived from them, and the adjectives similar to those."""
    senses = dictionary.candidates(name)[:3]
    synonyms = [each for sense in senses for each in dictionary.members(sense.concept)]
    derived = [each for sense in synonyms for each in dictionary.related(sense, "derivation")]
    near = [each for sense in (*senses, *derived) for each in dictionary.related(sense, "similar")]
    alike = [each for sense in derived for each in dictionary.members(sense.concept)]
    return {fold(sense.lemma) for sense in (*synonyms, *derived, *near, *alike)}


def _is_akin(word: str, name: str, family: set[str]) -> bool:
    """Also by spelling, as "warm" and "Warmth" are, but not "fearless" and "Fear"."""
    shared = len(commonprefix([word, name]))  # noqa: RUF071
    is_spelled_alike = shared >= max(4, min(len(word), len(name)) - 2)
    return word in family or (is_spelled_alike and ("less" in word) == ("less" in name))
