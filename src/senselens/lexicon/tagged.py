"""Read sense-tagged text: SemCor as NLTK ships it, and the all-words XML with its key file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from senselens.errors import InputError, first_line
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.progress import notice
from senselens.settings import FilePath
from senselens.text.targets import Span
from senselens.text.uses import Use

_ADJECTIVE_POSITION = re.compile(r"\((a|p|ip)\)")  # in SemCor's keys, but not in WordNet 3.0's
_SIGNS = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")"}
_OPENS = re.compile(r"``?|[(\[$/]|-LRB-")
_CLOSES = re.compile(r"''?|[.,;:!?%)\]/]+|-RRB-|n't|'(s|re|ve|d|ll|m)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Tagged:
    """A use with the senses that it was given; any one of them is right."""

    use: Use
    senses: tuple[Sense, ...]
    id: str
    """The instance's id in all-words XML; `file.sentence.word` in SemCor."""


class _Word(NamedTuple):
    text: str
    keys: Sequence[str]
    id: str


def read_tagged(path: FilePath, dictionary: Dictionary) -> list[Tagged]:
    """The tagged uses in an XML file, or in all those under a folder, in their order.

    SemCor's proper names are left out: their tag is "person" or "group", not their own sense.
    """
    path = Path(path).expanduser()
    tagged, lacking = [], 0
    for file in sorted(path.rglob("*.xml")) if path.is_dir() else [path]:
        for words in _sentences(file):
            text, spans = _join([word.text for word in words])
            for word, span in zip(words, spans, strict=True):
                if senses := tuple(filter(None, map(dictionary.keyed, word.keys))):
                    use = Use(text, *span, senses[0].lemma, senses[0].pos or None)
                    tagged.append(Tagged(use, senses, word.id))
                elif word.keys:
                    lacking += 1
    if not tagged:
        raise InputError(
            f"{path} has no tags with this dictionary's sense keys; "
            "give SemCor's folder or all-words XML that was tagged with this dictionary."
        )
    if lacking:
        notice(f"{lacking:,} tags in {path} name senses that the dictionary lacks and are unused.")
    return tagged


def _sentences(file: Path) -> Iterator[list[_Word]]:
    try:
        root = ElementTree.parse(file).getroot()
    except OSError as error:
        raise InputError(f"Cannot read {file} ({error.strerror}); check the path.") from error
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"{file} is not well-formed XML ({first_line(error)}); "
            "give SemCor as NLTK ships it, or all-words XML."
        ) from error
    if root.tag == "corpus":
        gold = _gold_keys(file)
        for sentence in root.iter("sentence"):
            ids = ((word.text, word.get("id", "")) for word in _written(sentence))
            yield [_Word(str(text), gold.get(id_, ()), id_) for text, id_ in ids]
    for sentence in root.iter("s"):
        prefix = f"{file.stem}.{sentence.get('snum')}"
        yield [
            _Word(str(word.text), _semcor_keys(word), f"{prefix}.{place}")
            for place, word in enumerate(_written(sentence))
        ]


def _written(sentence: ElementTree.Element) -> list[ElementTree.Element]:
    return [word for word in sentence if word.text and word.text.replace("_", " ").strip()]


def _semcor_keys(word: ElementTree.Element) -> list[str]:
    if "lexsn" not in word.attrib or ("pn" in word.attrib and "rdf" in word.attrib):
        return []
    rests = _ADJECTIVE_POSITION.sub("", word.attrib["lexsn"]).split(";")
    return [f"{word.get('lemma')}%{rest}" for rest in rests]


def _gold_keys(file: Path) -> dict[str, list[str]]:
    key_file = file.with_name(file.stem.removesuffix(".data") + ".gold.key.txt")
    try:
        lines = key_file.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {key_file}, which holds the senses of {file.name}; "
            "put it beside that file, as UTF-8 text."
        ) from error
    return {fields[0]: fields[1:] for fields in map(str.split, lines) if fields}


def _join(words: list[str]) -> tuple[str, list[Span]]:
    """Detokenise a sentence, since models are trained on ordinary text. Gives each word's span."""
    text, spans, glued = "", [], True
    for word in words if "''" in words else _turn_quotes(words):
        starts = []
        for token in word.replace("_", " ").split():
            text += "" if glued or _CLOSES.fullmatch(token) else " "
            starts.append(len(text))
            text += _SIGNS.get(token, token)
            glued = bool(_OPENS.fullmatch(token))
        spans.append((starts[0], len(text)))
    return text, spans


def _turn_quotes(words: list[str]) -> Iterator[str]:
    """Tell opening from closing quotation marks, where one sign is written for both."""
    quoting = False
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word in ("``", '"'):
            closes = quoting or not after or (before in tuple(",.!?") and after.islower())
            word, quoting = "''" if closes else "``", not closes
        yield word
