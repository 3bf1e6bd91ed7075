"""Which uses of a table to read."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from senselens.corpus.terms import read_terms as read_terms
from senselens.errors import InputError
from senselens.settings import FilePath
from senselens.store import digest


@dataclass(frozen=True, kw_only=True)
class Finding:
    """By default each row has one target, given by offsets, a `word` column or brackets."""

    word: str | None = None
    """The word to take in every row."""
    terms: FilePath | Iterable[str] | None = None
    """Take every use of these words and phrases: a list, a file, or one string with commas.

    Capitals count, `kill*` is a stem, and `=bear` takes no other form.
    """
    content_words: bool = False
    """Take every word but the function words."""
    drop_unmatched: bool = False
    """Leave out the texts in which no term or content word was found."""
    sample: int | None = None
    """Take at most this many uses of each term in each group."""
    by: str | Sequence[str] = ()
    """The columns that make the groups of a sample."""
    seed: int = 0
    notes: bool = False
    """Add the column `note`, with the doubts about a row that a run otherwise only counts."""
    text_column: str | None = None
    word_column: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.terms, str | os.PathLike | None):  # a Series, a set or a generator
            object.__setattr__(self, "terms", read_terms(self.terms))
        if not isinstance(self.word, str | None):
            raise InputError("`word` is one word for all rows; for several, use `terms`.")
        ways = (self.word, self.word_column, self.terms, self.content_words or None)
        if sum(way is not None for way in ways) > 1:
            raise InputError("Give only one of `word`, `word_column`, `terms` and `content_words`.")
        if self.word is not None and not self.word.strip():
            raise InputError("The word is blank; name a word, or leave `word` out.")
        if self.sample is not None and self.sample < 1:
            raise InputError(f"A sample of {self.sample} holds nothing; ask for 1 or more.")
        if self.by and self.sample is None:
            raise InputError("`by` makes the groups of a sample; give `sample` too.")

    @classmethod
    def of(
        cls, finding: "Finding | None", *, word: str | None, terms: FilePath | Iterable[str] | None
    ) -> "Finding":
        """`finding`, or the default, with the word or the terms that are given."""
        finding = finding or cls()
        return replace(
            finding,
            word=finding.word if word is None else word,
            terms=finding.terms if terms is None else terms,
        )

    @property
    def searches(self) -> bool:
        """Whether uses are looked for in running text, so that a row may have many."""
        return self.terms is not None or self.content_words

    @property
    def record(self) -> dict[str, Any]:
        """A long list of terms is recorded by its start and its checksum."""
        terms = None if self.terms is None else read_terms(self.terms)
        listed = terms and {"count": len(terms), "first": terms[:100], "checksum": digest(terms)}
        return vars(self) | {"terms": listed, "by": self.groups}

    @property
    def groups(self) -> list[str]:
        return [self.by] if isinstance(self.by, str) else list(self.by)
