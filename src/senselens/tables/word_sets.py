"""Named sets of words as a table: a mapping from names to lists, or a LIWC-style dictionary."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from senselens.errors import InputError
from senselens.progress import notice
from senselens.tables.frames import open_memory
from senselens.tables.source import Source
from senselens.tables.table import Table, find_column

GROUP, CATEGORY, WORD = "group", "category", "word"

_CATEGORY = re.compile(r"(\d+)\s+([^\s(].*?)(?:\s+\(.*\))?")
_ENTRY = re.compile(r"(.+?)((?:\s+\d+)+)")
_COLUMN_NAMES = ("text", "sentence", "word", "term")


def open_mapping(mapping: Mapping[Any, Any], name: str = "The table") -> Table:
    """A row for each word of each list, with the list's name in `group`.

    Lists of one length are columns instead if one of them is called `text` or `word`.
    """
    lists = {str(key): value for key, value in mapping.items()}
    if not lists or not all(map(_is_list, lists.values())):
        raise InputError(f"{name} is no table; give a list of words under each name.")
    if find_column(lists, *_COLUMN_NAMES) and len(set(map(len, lists.values()))) == 1:
        rows = zip(*lists.values(), strict=True)
        return open_memory([dict(zip(lists, row, strict=True)) for row in rows], name)
    ordered = {key: sorted(each) if isinstance(each, set) else each for key, each in lists.items()}
    return open_memory([{GROUP: key, WORD: word} for key in lists for word in ordered[key]], name)


def open_liwc(source: Source) -> Table:
    """A row for each word in each of its categories. Two lines of `%` enclose the categories."""
    names: dict[int, str] = {}
    rows, unread = [], []
    part = 0
    with source.text() as file:
        for number, line in enumerate(map(str.strip, file), 1):
            if line.startswith("%") and part < 2:
                part += 1
            elif not line or not part:
                continue
            elif part == 1 and (category := _CATEGORY.fullmatch(line)):
                names[int(category[1])] = category[2]
            elif (entry := _entry(line)) and names.keys() >= set(entry[1]):
                rows += [(names[code], entry[0]) for code in entry[1]]
            else:
                unread.append(number)
    if not rows:
        raise InputError(
            f"{source.name} is no LIWC dictionary; list its numbered categories between two "
            "lines of %, and then each word with its numbers."
        )
    if unread:
        notice(
            f"Left out {len(unread):,} lines of {source.name} that have a condition or no listed "
            f"category, such as line {unread[0]}."
        )
    return open_memory(pl.DataFrame(rows, [CATEGORY, WORD], orient="row"), source.name)


def _entry(line: str) -> tuple[str, list[int]] | None:
    """A word and its categories. Where a tab follows the word, it may itself end in a number."""
    word, _, codes = line.partition("\t")
    if not codes and (spaced := _ENTRY.fullmatch(line[:1000])):
        word, codes = spaced.groups()
    if not codes or not all(map(str.isdecimal, codes.split())) or word.startswith("("):
        return None
    return word.strip(), list(dict.fromkeys(map(int, codes.split())))


def _is_list(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)
