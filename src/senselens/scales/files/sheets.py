"""Read every supported layout of a scale sheet into one entry for each word of each pole."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from senselens.errors import InputError
from senselens.lexicon.cells import as_lines, optional_cells
from senselens.progress import notice
from senselens.scales.files.problems import Problems
from senselens.settings import FilePath
from senselens.tables import Rows, read_table
from senselens.tables.source import Source
from senselens.tables.word_sets import GROUP
from senselens.text.targets import fold, quote

MAX_ENTRIES = 200_000

_NAME = ("scale", "dictionary", "dimension", "construct", "axis", "name")
SCALE = (*_NAME, "category", "foundation")
POLE = ("pole", "dir", "direction", "polarity", "side")
_POLE_OR_RATING = ("sentiment", "valence")
WORD = ("word", "words", "term", "lemma", "seed")
SENSE = ("sense key", "sense", "sense number", "synset")
POS = ("pos", "part of speech")
_DETAILS = {
    "sense": SENSE,
    "pos": POS,
    "examples": ("example", "examples", "sentence", "sentences", "context", "text"),
    "definition": ("definition", "def", "gloss"),
}
_SIDES = {
    "low": ("low", "low pole", "antonym 1", "word 1", "pole 1", "term 1", "negative", "word"),
    "high": ("high", "high pole", "antonym 2", "word 2", "pole 2", "term 2", "positive", "antonym"),
}
# "negative" marks no header, since it may as well open a list of bare pairs.
_HEADER = {"scale", "dimension", "construct", *WORD, *_SIDES["low"]} - {"negative"}
_POLES = {
    **dict.fromkeys(("low", "lo", "vice", "negative", "neg", "-", "−", "-1", "-1.0"), "low"),
    **dict.fromkeys(("high", "hi", "virtue", "positive", "pos", "+", "+1", "1", "1.0"), "high"),
}
_CATEGORY_WITH_POLE = re.compile(r"(?i)(.+?)[\s._:-]*(virtue|vice|negative|positive|low|high)")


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
    by_position: bool = False
    """Whether only the order of the sheet's columns or lists makes this pole low or high."""


class _Sheet:
    """Rows that remember which of their columns were asked for."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.unread = [name for name in rows.frame.columns if name and any(rows.cells(name))]

    def cells(self, *names: str, required: bool = False) -> list[str]:
        column = self.rows.require(*names) if required else self.rows.find(*names)
        self.unread = [name for name in self.unread if name != column]
        return self.rows.cells(column) if required else optional_cells(self.rows, *names)


def read_entries(source: Any) -> tuple[list[Entry], Problems]:
    """From a table in the long form, a pair sheet, bare pairs, or a mapping from name to poles."""
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    if path and path.suffix.lower() == ".json":
        source = _load_json(source)
    rows = _with_poles(read_table(_as_table(source), expect=_HEADER, headerless=True))
    sheet, problems = _Sheet(rows), Problems(f"In {path}" if path else "In the scales")
    if not 0 < rows.frame.height <= MAX_ENTRIES:
        raise InputError(
            f"{problems.source} there are {rows.frame.height:,} rows; give 1 to {MAX_ENTRIES:,}."
        )
    if rows.find(*POLE) or (rows.find(*WORD) and not rows.find(*_SIDES["high"])):
        entries = list(_long_form(sheet, path.stem if path else "scale", problems))
    else:
        entries = list(_pairs(sheet, problems))
    if sheet.unread:
        notice(f"{problems.source}, these columns are not read: {quote(sheet.unread)[1:-1]}.")
    return entries, problems


def _with_poles(rows: Rows) -> Rows:
    """A list of words by category, with the columns `scale` and `pole` that it implies.

    The pole may be a `sentiment` or end the category's name, as in `care.virtue` and `HarmVice`.
    Exactly two other categories are the poles of one scale, with the first as the low one.
    """
    if rows.find(*POLE) or not rows.find(*WORD) or rows.find(*_SIDES["high"]):
        return rows
    if column := rows.find(*_POLE_OR_RATING):
        return replace(rows, frame=rows.frame.rename({column: "pole"}))
    if not (column := rows.find(*SCALE, GROUP)):
        return rows
    cells = rows.cells(column)
    names = list(dict.fromkeys(cells))
    split = {
        name: parts.groups() for name in names if (parts := _CATEGORY_WITH_POLE.fullmatch(name))
    }
    sides = Counter(scale.casefold() for scale, _ in split.values())
    split = {name: parts for name, parts in split.items() if sides[parts[0].casefold()] > 1}
    if not split and len(names) == 2:
        names.sort(key=lambda name: _POLES.get(name.lower()) != "low")
        split = {name: (":".join(names), pole) for name, pole in zip(names, _SIDES, strict=True)}
    if not split:
        return rows
    if others := [name for name in names if name not in split]:
        notice(f"In {rows.name}, these categories are no pole of a scale: {quote(others)[1:-1]}.")
    kept = [at for at, cell in enumerate(cells) if cell in split]
    added = pl.DataFrame([split[cells[at]] for at in kept], ["scale", "pole"], orient="row")
    frame = rows.frame[kept].drop(column).hstack(added)
    return replace(rows, frame=frame, numbers=[rows.numbers[at] for at in kept])


def _long_form(sheet: _Sheet, unnamed: str, problems: Problems) -> Iterator[Entry]:
    rows = sheet.rows
    sides = sheet.cells(*POLE, required=True)
    words = sheet.cells(*(WORD if rows.find(*WORD) else (*WORD, *SENSE)), required=True)
    details = [sheet.cells(*names) for names in (*_DETAILS.values(), ("rating",), ("stage",))]
    if rows.find(*SCALE):
        scales = sheet.cells(*SCALE, required=True)
    else:
        _check_one_scale(sheet, [_POLES.get(side.lower()) for side in sides])
        scales = [unnamed] * len(sides)
    for number, scale, side, *rest in zip(
        rows.numbers, scales, sides, words, *details, strict=True
    ):
        place, pole = f"row {number}", _POLES.get(side.lower())
        if not scale:
            problems.fault(place, "It names no scale; write the name in every row.")
        elif not pole:
            problems.fault(place, f"The pole is {quote(side)}; write low or high.")
        else:
            entry = Entry._make([place, scale, pole, *rest, False])
            is_one = entry.sense or entry.examples or entry.definition or entry.rating
            listed = [] if is_one else _listed(entry.word)
            yield from (entry._replace(word=word) for word in listed or [entry.word])


def _check_one_scale(sheet: _Sheet, poles: list[str | None]) -> None:
    """Several scales under a heading that is not known must not pass for one."""
    for column in sheet.unread:
        filled = set(zip(sheet.rows.cells(column), poles, strict=True))
        if sum(pole == "low" and (name, "high") in filled for name, pole in filled if name) > 1:
            raise InputError(
                f"{sheet.rows.name} has no column 'scale', and {quote(column)} may be meant as "
                "one; rename it, or add a column that names the scale."
            )


def _pairs(sheet: _Sheet, problems: Problems) -> Iterator[Entry]:
    """A scale a row. A cell may list several words, and rows that share a name are one scale."""
    low, high = (_side(sheet, pole, number) for number, pole in enumerate(_SIDES, 1))
    names, taken = sheet.cells(*_NAME), Counter[str]()
    by_position = not sheet.rows.find("low", "low pole", "negative")
    for count, (number, name, *sides) in enumerate(
        zip(sheet.rows.numbers, names, low, high, strict=True), 1
    ):
        place = f"row {number}" if number == count else f"row {number} (pair {count})"
        words = [_listed(side[0]) for side in sides]
        if not all(words):
            problems.fault(place, "A pair needs two words; give one in each column.")
            continue
        if not name:
            name = fold(f"{words[0][0]}:{words[1][0]}")
            taken[name] += 1
            name += f"_{taken[name]}" if taken[name] > 1 else ""
        for pole, its_words, side in zip(_SIDES, words, sides, strict=True):
            for word in its_words:
                yield Entry._make([place, name, pole, word, *side[1:], "", "", by_position])


def _side(sheet: _Sheet, pole: str, number: int) -> Iterator[tuple[str, ...]]:
    """Each row's word, sense, part of speech, examples and definition on one side."""
    rows = sheet.rows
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
        [f"{a} {b}" for n in names for m in marks for a, b in ((n, m), (m, n))]
        + list(POS if names is POS else ())
        for names in _DETAILS.values()
    )
    cells = (sheet.cells(*names) for names in details)
    return zip(sheet.cells(word, required=True), *cells, strict=True)


def _listed(cell: str) -> list[str]:
    return [word.strip() for word in re.split(r"[,;\n]", as_lines(cell)) if word.strip()]


def _load_json(path: FilePath) -> Any:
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
    if isinstance(source, Mapping) and source.keys() >= _SIDES.keys():  # one scale's poles
        return [_record(source)]
    if isinstance(source, Mapping) and _are_word_lists(source):
        return source
    if isinstance(source, Mapping):
        return [row for name, poles in source.items() for row in _rows_of(str(name), poles)]
    if isinstance(source, list | tuple):
        return [_record(item) for item in source]
    return source


def _are_word_lists(source: Mapping[Any, Any]) -> bool:
    """Whether each name has a list of words. Lists of two are pairs, unless the names are poles."""
    lists = list(source.values())
    if not all(_is_several(each) and all(isinstance(w, str) for w in each) for each in lists):
        return False
    names = map(str, source)
    are_poles = all(n.lower() in _POLES or _CATEGORY_WITH_POLE.fullmatch(n) for n in names)
    return len(lists) > 1 and (are_poles or any(len(each) != 2 for each in lists))


def _rows_of(name: str, poles: Any) -> Iterator[dict[str, Any]]:
    for pole, members in _record(poles, joined=False).items():
        for member in _members(members):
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
        key: "\n".join(map(str, _members(value))) if joined and _is_several(value) else value
        for key, value in item.items()
    }


def _is_several(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | Mapping)


def _members(value: Any) -> list[Any]:
    """A set is sorted, since its own order changes from run to run."""
    if isinstance(value, Set):
        return sorted(value, key=str)
    return list(value) if _is_several(value) else [value]
