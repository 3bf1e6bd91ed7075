"""Bring the shapes in which people keep scales to one: an entry for each word of each pole."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from senselens.errors import InputError
from senselens.scales.problems import Problems
from senselens.tables import Rows, read_table
from senselens.tables.source import Source
from senselens.text.targets import fold, quote

MAX_ENTRIES = 200_000

SCALE = ("scale", "dictionary", "dimension", "construct", "axis", "name", "category")
POLE = ("pole", "dir", "direction", "polarity", "side")
WORD = ("word", "words", "term", "lemma", "seed")
SENSE = ("sense key", "sense", "sense number", "synset")
POS = ("pos", "part of speech")
_DETAILS = {
    "sense": SENSE,
    "pos": POS,
    "examples": ("example", "examples", "sentence", "sentences", "context"),
    "definition": ("definition", "def", "gloss"),
}
_SIDES = {
    "low": ("low", "low pole", "antonym 1", "word 1", "pole 1", "term 1"),
    "high": ("high", "high pole", "antonym 2", "word 2", "pole 2", "term 2"),
}
_POLES = {
    **dict.fromkeys(("low", "lo", "negative", "neg", "-", "−", "-1", "-1.0"), "low"),
    **dict.fromkeys(("high", "hi", "positive", "pos", "+", "+1", "1", "1.0"), "high"),
}
_LIST = re.compile(r"[,;\n]")


class Entry(NamedTuple):
    """One word of one pole, as the user wrote it."""

    place: str
    scale: str
    pole: str
    word: str
    sense: str = ""
    pos: str = ""
    examples: str = ""
    definition: str = ""
    rating: str = ""
    stage: str = ""


def read_entries(source: Any) -> tuple[list[Entry], Problems]:
    """From a table in the long form, a pair sheet, bare pairs, or a mapping from name to poles."""
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    if path and path.suffix.lower() == ".json":
        source = _load_json(path)
    rows = read_table(_as_table(source), expect=WORD + _SIDES["low"], headerless=True)
    problems = Problems(f"In {path}" if path else "In the scales")
    if not 0 < rows.frame.height <= MAX_ENTRIES:
        raise InputError(
            f"{problems.source} there are {rows.frame.height:,} rows; give 1 to {MAX_ENTRIES:,}."
        )
    if rows.find(*WORD) or rows.find(*POLE):
        return list(_long_form(rows, path.stem if path else "scale", problems)), problems
    return list(_pairs(rows, problems)), problems


def _long_form(rows: Rows, unnamed: str, problems: Problems) -> Iterator[Entry]:
    named = rows.find(*SCALE)
    details = [rows.find(*names) for names in (*_DETAILS.values(), ("rating",), ("stage",))]
    columns = [named, rows.require(*POLE), rows.find(*WORD) or details[0] or rows.require(*WORD)]
    cells = map(rows.cells, columns + details)
    for number, scale, pole, *rest in zip(rows.numbers, *cells, strict=True):
        place = f"row {number}"
        if named and not scale:
            problems.fault(place, "It names no scale; write the name in every row.")
        elif pole.lower() not in _POLES:
            problems.fault(place, f"The pole is {quote(pole)}; write low or high.")
        else:
            yield Entry(place, scale or unnamed, _POLES[pole.lower()], *rest)


def _pairs(rows: Rows, problems: Problems) -> Iterator[Entry]:
    """A scale a row. A cell may list several words."""
    low, high = (_side(rows, pole, number) for number, pole in enumerate(_SIDES, 1))
    names, taken = rows.cells(rows.find("scale", "name")), Counter[str]()
    for count, (number, name, *sides) in enumerate(
        zip(rows.numbers, names, low, high, strict=True)
    ):
        place = f"row {number}" if number == count + 1 else f"row {number} (pair {count + 1})"
        words = [[word.strip() for word in _LIST.split(side[0]) if word.strip()] for side in sides]
        if not all(words):
            problems.fault(place, "A pair needs two words; give one in each column.")
            continue
        if not name:
            name = fold(f"{words[0][0]}:{words[1][0]}")
            taken[name] += 1
            name += f"_{taken[name]}" if taken[name] > 1 else ""
        for pole, its_words, side in zip(_SIDES, words, sides, strict=True):
            yield from (Entry(place, name, pole, word, *side[1:]) for word in its_words)


def _side(rows: Rows, pole: str, number: int) -> Iterator[tuple[str, ...]]:
    """Each row's word, sense, part of speech, examples and definition on one side."""
    if rows.has_header:
        word = rows.require(*_SIDES[pole])
    elif rows.frame.width == 2:
        word = rows.frame.columns[number - 1]
    else:
        raise InputError(
            f"{rows.name} is no file of scales; give it the header scale,pole,word, "
            "or two columns of opposite words."
        )
    marks = (word, pole, str(number))
    details = (
        rows.find(*(f"{a} {b}" for n in names for m in marks for a, b in ((n, m), (m, n))))
        or (rows.find(*names) if names is POS else None)
        for names in _DETAILS.values()
    )
    return zip(*map(rows.cells, (word, *details)), strict=True)


def _load_json(path: Path) -> Any:
    """What the file holds. JSON Lines under this ending is left to the table reader."""
    with Source(path).text() as file:
        try:
            value = json.load(file)
        except (json.JSONDecodeError, RecursionError) as error:
            if getattr(error, "msg", "") == "Extra data":
                return path
            raise InputError(f"{path} is not valid JSON ({error}); correct it.") from error
    return value if isinstance(value, list | dict) else []


def _as_table(source: Any) -> Any:
    """Mappings, and lists of pairs or of records, become rows. All else is a table already."""
    if isinstance(source, Mapping):
        return [row for name, poles in source.items() for row in _rows_of(str(name), poles)]
    if isinstance(source, list | tuple):
        return [_record(item) for item in source]
    return source


def _rows_of(name: str, poles: Any) -> Iterator[dict[str, Any]]:
    for pole, members in _record(poles, joined=False).items():
        for member in members if isinstance(members, list | tuple | set) else [members]:
            details = _record(member) if isinstance(member, Mapping) else {"word": member}
            yield {"scale": name, "pole": str(pole), **details}


def _record(item: Any, *, joined: bool = True) -> dict[str, Any]:
    """A mapping as it is, or a pair as `low` and `high`. With `joined`, lists become lines."""
    pair = item.split(":") if isinstance(item, str) else item
    if isinstance(pair, list | tuple) and len(pair) == 2:
        item = dict(zip(_SIDES, pair, strict=True))
    if not isinstance(item, Mapping):
        raise InputError(
            f"{quote(item)} is no scale; give a low and a high pole, "
            "as in {'low': ['cold'], 'high': ['hot']}."
        )
    return {
        key: "\n".join(map(str, value)) if joined and isinstance(value, list | tuple) else value
        for key, value in item.items()
    }
