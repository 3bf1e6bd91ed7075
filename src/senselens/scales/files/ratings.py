"""Tables of words or uses, as people rated them or are to judge them."""

import re
from dataclasses import dataclass, replace

import numpy as np

from senselens.errors import InputError
from senselens.lexicon.cells import optional_cells
from senselens.lexicon.dictionary import Dictionary
from senselens.progress import notice
from senselens.scales.files.examples import TEXT
from senselens.scales.files.problems import Problems
from senselens.scales.files.read import named_sense
from senselens.scales.files.sheets import MAX_ENTRIES, POS, SENSE, WORD, Entry
from senselens.scales.scale import Term
from senselens.tables import Rows, TableLike, read_table
from senselens.tables.cells import parse_offsets
from senselens.text.targets import TOKEN, locate, quote
from senselens.text.uses import Use, parse_pos

RATING = ("rating", "score", "value", "mean")

_SUMMARY = re.compile(
    r"(?i)(grand |sub-? ?|overall )?(totals?|sum|mean|average|avg|overall|all|count|n)[:.]?"
)
_WITH_HINT = re.compile(r"(.+?)\s*\((.+)\)")


@dataclass(frozen=True)
class RatedItems:
    """A term for each row: a bare word, a sense, or a word with its one use."""

    rows: Rows
    terms: list[Term]

    def column_for(self, name: str) -> str | None:
        """The column called `name`, or the mean among columns such as `Valence.M`."""
        return self.rows.find(name, f"{name}.M", f"{name} mean", f"{name}.Mean.Sum")

    def only_column(self) -> str:
        """The column of ratings, where the table has just one."""
        taken = {self.rows.find(*names) for names in (WORD, TEXT, POS, SENSE, ["start"], ["end"])}
        others = [column for column in self.rows.frame.columns if column not in taken]
        if column := self.rows.find(*RATING) or (others[0] if len(others) == 1 else None):
            return column
        raise InputError(
            f"Cannot tell which column of {self.rows.name} holds the ratings; "
            "call it rating, or name it with `column`."
        )

    def rated(self, column: str) -> tuple[list[Term], np.ndarray]:
        """The terms that have a rating in the column, each once, and their mean ratings.

        Several people's rows for one word are not several words, and would narrow every interval.
        """
        ratings = self.rows.floats(self.column_for(column) or self.rows.require(column))
        if empty := int(np.isnan(ratings).sum()):
            notice(f"Left out {empty:,} rows of {self.rows.name} with no {quote(column)}.")
        self._check_for_totals(ratings)
        given: dict[Term, list[float]] = {}
        for row in np.flatnonzero(~np.isnan(ratings)):
            given.setdefault(self.terms[row], []).append(ratings[row])
        return list(given), np.array([np.mean(each) for each in given.values()])

    def _check_for_totals(self, ratings: np.ndarray) -> None:
        """Refuse a row that sums up the others. "total" and "average" may also be rated words."""
        named = [at for at, term in enumerate(self.terms) if _SUMMARY.fullmatch(term.word)]
        rated = np.flatnonzero(~np.isnan(ratings))
        others = ratings[np.setdiff1d(rated, named)]
        if len(others) < 3:
            return
        spread, last = np.ptp(others), np.setdiff1d(rated, named)[-1]
        for at in np.intersect1d(named, rated):
            is_outside = not others.min() - spread / 2 <= ratings[at] <= others.max() + spread / 2
            is_mean = at > last and abs(ratings[at] - others.mean()) <= max(0.051, spread / 200)
            if is_outside or is_mean:
                raise self._summary_row(at)
        rest = ratings[rated[:-1]]
        if np.isclose(ratings[rated[-1]], rest.sum()) and rest.sum() > rest.max() + np.ptp(rest):
            raise self._summary_row(rated[-1])

    def _summary_row(self, at: int) -> InputError:
        return InputError(
            f"Row {self.rows.numbers[at]} of {self.rows.name} ({quote(self.terms[at].word)}) "
            "sums up the other rows, and is no rating; delete it."
        )


def read_items(table: TableLike, dictionary: Dictionary) -> RatedItems:
    """From a `word` column, or a `text` column with targets. `sense` and `pos` are optional."""
    rows = read_table(table, expect=(*WORD, *TEXT))
    if not 0 < rows.frame.height <= MAX_ENTRIES:
        raise InputError(f"{rows.name} has {rows.frame.height:,} rows; give 1 to {MAX_ENTRIES:,}.")
    rows = _with_row_names(rows)
    rows.require(*WORD, *TEXT)
    words = rows.cells(rows.find(*WORD))
    details = (optional_cells(rows, *names) for names in (SENSE, POS, ["start"], ["end"]))
    text = rows.find(*TEXT) and rows.text_column()
    # Offsets count a text's leading spaces, which `cells` trims.
    texts = rows.frame[text].cast(str).fill_null("") if text else rows.cells(None)
    problems, terms = Problems(f"In {rows.name}"), []
    for number, *cells in zip(rows.numbers, texts, words, *details, strict=True):
        with problems.at(f"row {number}"):
            terms.append(_term(dictionary, *cells))
    problems.report()
    return RatedItems(rows, terms)


def _with_row_names(rows: Rows) -> Rows:
    """R and pandas write the words of an index under no name."""
    first = rows.frame.columns[0]
    is_unnamed = first.strip() in ("", "Unnamed: 0", "...1", "X") and not rows.find(*WORD, *TEXT)
    if is_unnamed and not all(map(str.isdecimal, rows.cells(first))):
        return replace(rows, frame=rows.frame.rename({first: WORD[0]}))
    return rows


def _term(
    dictionary: Dictionary, text: str, word: str, sense: str, pos: str, start: str, end: str
) -> Term:
    uses: tuple[Use, ...] = ()
    if text.strip():
        use = locate(text, dictionary.forms, word=word or None, span=parse_offsets(start, end))
        word, uses = word or use.target, (use,)
    if not TOKEN.search(word):
        raise InputError("It has no word; give one, or delete the row.")
    entry = Entry("", "", "", word, sense)
    if named := named_sense(entry, parse_pos(pos) if pos and sense else None, dictionary):
        return Term(named.lemma, named, uses, named.definition)
    if not uses and (hinted := _WITH_HINT.fullmatch(word)):  # "bank (river)"
        return Term(hinted[1], definition=hinted[2])
    return Term(word, examples=uses)
