"""The labelled uses on which definitions are developed and tested."""

import csv
import zlib
from dataclasses import replace
from pathlib import Path

from senselens.definitions.candidates import candidate_groups
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.tagged import Tagged
from senselens.settings import WORDNET
from senselens.text.targets import locate, occurrences
from senselens.text.uses import Use


def rare_uses(wordnet: Dictionary) -> list[Tagged]:
    """Model-labelled sentences for senses that are not a word's first and that SemCor lacks."""
    found = []
    for row in _rows("rare_senses.tsv"):
        sense = wordnet.sense(row["sense"])
        use = replace(locate(row["text"], wordnet.forms), lemma=sense.lemma, pos=sense.pos)
        found.append(Tagged(use, (sense,), sense.name))
    return found


def phrase_uses(wordnet: Dictionary) -> list[Tagged]:
    """Model-labelled uses inside a listed phrase. Any sense of what is meant counts as right."""
    found = []
    for row in _rows("phrases.tsv"):
        use = locate(row["text"], wordnet.forms)
        for group in candidate_groups(wordnet, [use], modifiers=True):
            own, phrases = group.senses[: group.own], group.senses[group.own :]
            if own and phrases:
                found.append(Tagged(use, own if row["meant"] == "word" else phrases, row["meant"]))
    return found


def todays_uses(dictionary: Dictionary) -> list[Tagged]:
    """Model-labelled uses of words that have senses both in WordNet and in the supplement.

    Any sense from the right one of the two counts as right.
    """
    found = []
    for row in _rows("todays_senses.tsv"):
        use = locate(row["text"], dictionary.forms)
        senses = dictionary.candidates(use.target)
        right = tuple(s for s in senses if (s.source == WORDNET) == (row["meant"] == "older"))
        if 0 < len(right) < len(senses):
            found.append(Tagged(use, right, row["meant"]))
    return found


def oxford_uses(data: Path, oxford: Dictionary, half: str) -> list[Tagged]:
    """The `dev` or the `test` half, which share no word. The target is the word's first match."""
    found = []
    with (data / "dictionaries" / "oxford_uses.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            word, gold = row["word"], " ".join(row["gold"].split())
            if ("dev", "test")[zlib.crc32(word.encode()) % 2] == half:
                spans = occurrences(row["text"], word, oxford.forms)
                right = tuple(sense for sense in oxford.senses(word) if sense.definition == gold)
                if spans and right:
                    found.append(Tagged(Use(row["text"], *spans[0]), right, word))
    return found


def _rows(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
