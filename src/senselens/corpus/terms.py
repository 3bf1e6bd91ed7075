"""Lists of terms: where they come from, and what a run found of them."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median

import polars as pl

from senselens.errors import InputError
from senselens.progress import notice
from senselens.settings import FilePath
from senselens.tables import Rows, TableLike, is_frame, read_table
from senselens.tables.folder import TABLE_SUFFIXES
from senselens.tables.frames import is_missing
from senselens.tables.source import table_suffix
from senselens.tables.word_sets import CATEGORY, GROUP
from senselens.text.cleaning import clean
from senselens.text.terms import SearchTerm, written_forms

TERM_COLUMNS = ("term", "terms", "word", "words", "lemma", "phrase", "headword")
CATEGORY_SEPARATOR = "; "

_DEFINITION_COLUMNS = ("definition", "gloss", "meaning", "description")
_SHOWN_TERMS, _SHOWN_FORMS = 25, 8

Forms = dict[str, dict[str, int]]
"""By term, how often each of its forms was found."""


class TermList(list[str]):
    """Terms as they are written, each once, with their categories if their source has any."""

    def __init__(self, entries: Iterable[tuple[str, str]] = ()) -> None:
        self.entries = list(dict.fromkeys(entries))
        """Each term with each of its categories, or with an empty one."""
        super().__init__(dict.fromkeys(term for term, _ in self.entries))

    def categories(self) -> dict[str, str]:
        """The categories of each term that has any, as one cell, by the term's name in results."""
        found: dict[str, list[str]] = {}
        for term, category in self.entries:
            if category:
                found.setdefault(SearchTerm.name_of(term), []).append(category)
        return {name: CATEGORY_SEPARATOR.join(own) for name, own in found.items()}


def read_terms(terms: FilePath | Iterable[str] | Mapping[str, Iterable[str]]) -> TermList:
    """From a list, a file or frame, a mapping from categories to lists, or a string with commas."""
    if isinstance(terms, TermList):
        return terms
    if isinstance(terms, os.PathLike | Mapping) or is_frame(terms) or names_file(terms):
        entries = _entries_in_table(terms)
    elif isinstance(terms, Iterable):
        given = terms.split(",") if isinstance(terms, str) else terms
        entries = [(str(each).strip(), "") for each in given if not is_missing(each)]
    else:
        raise InputError(f"{terms!r} is no list of terms; give words, or a file of them.")
    entries = _without_uniform_capitals([entry for entry in entries if entry[0]])
    return TermList((form, category) for term, category in entries for form in _forms(term))


def gather_terms(arguments: Sequence[FilePath] | None) -> TermList | None:
    """The terms of an option that may be given many times."""
    if not arguments:
        return None
    return TermList(entry for each in arguments for entry in read_terms(each).entries)


def names_file(terms: object) -> bool:
    endings = (*TABLE_SUFFIXES, ".dic", ".json")
    is_path = isinstance(terms, str) and "\0" not in terms
    return is_path and (table_suffix(Path(str(terms))) in endings or os.path.isfile(str(terms)))  # noqa: PTH113


def count_forms(uses: pl.DataFrame, counts: dict[str, Counter[str]]) -> None:
    """Add the `target` of each use to the counts of its `term`."""
    found = uses.select("term", "target").drop_nulls().group_by(pl.all(), maintain_order=True)
    for name, target, count in found.len().iter_rows():
        form = " ".join(clean(target).text.split())
        counts.setdefault(name, Counter())[form.lower() if name.islower() else form] += count


def report_forms(terms: Sequence[str], forms: Mapping[str, Mapping[str, int]]) -> None:
    """List what each term matched, so that "born" for "bear" is seen, and the terms never found."""
    names = list(dict.fromkeys(map(SearchTerm.name_of, terms)))
    # In a long list, terms with the most uses of other forms are the likeliest to be wrong.
    found = sorted(forms, key=lambda name: forms[name].get(name, 0) - sum(forms[name].values()))
    lines = [
        f"{name}: " + _few([f"{form} ({n:,})" for form, n in forms[name].items()], _SHOWN_FORMS)
        for name in found[:_SHOWN_TERMS]
    ]
    if more := len(found[_SHOWN_TERMS:]):
        lines.append(f"and those of {more:,} more terms.")
    if lines:
        notice("\n  ".join(["Forms found (=word takes one form only):", *lines]))
    if unseen := [name for name in names if name not in forms]:
        notice(f"No use was found of {_few(list(map(repr, unseen)), _SHOWN_TERMS)}.")
    if cased := [repr(name) for name in names if name != name.lower()]:
        notice(f"Capitals count in {_few(cased, 3)}; a term in lower case is found in any case.")


def _few(items: list[str], most: int) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if items[most:] else "")


def _entries_in_table(table: TableLike) -> list[tuple[str, str]]:
    rows = read_table(table, expect=TERM_COLUMNS, headerless=True)
    if not rows.has_header:
        if rows.frame.width > 1 and rows.frame.height > 1:
            raise InputError(
                f"{rows.name} has several columns; put the header 'term' above the terms."
            )
        return [(term, "") for column in rows.frame.columns for term in rows.cells(column)]
    terms = rows.cells(_term_column(rows))
    if rows.find(*_DEFINITION_COLUMNS):
        terms = list(map(_without_title_case, terms))
    return list(zip(terms, rows.cells(rows.find(CATEGORY, GROUP)), strict=True))


def _term_column(rows: Rows) -> str:
    """A JSON array of strings opens as one column of texts."""
    return "text" if rows.frame.columns == ["text"] else rows.require(*TERM_COLUMNS)


def _forms(term: str) -> list[str]:
    forms = written_forms(term)
    return forms if len(forms) == 1 else list(map(_without_title_case, forms))


def _without_title_case(term: str) -> str:
    """A glossary capitalises "Ring Buffer" as a heading, and does not mean it as a name."""
    return " ".join(word.lower() if word.istitle() else word for word in term.split(" "))


def _without_uniform_capitals(entries: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Some published lists are printed wholly in capitals. Lists of acronyms have short words."""
    terms = [term for term, _ in entries]
    if len(terms) < 10 or any(term != term.upper() for term in terms):
        return entries
    if median(map(len, terms)) <= 5 or not any(map(str.isupper, terms)):
        return entries
    notice("The terms are all in capitals, so they are found in any letter case.")
    return [(term.lower(), category) for term, category in entries]
