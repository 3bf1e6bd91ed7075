"""What a term asks for: a word or phrase in any inflection, a stem, or one exact form."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from senselens.errors import InputError
from senselens.text.targets import folded_tokens, quote

STEM = "*"
EXACT = "="
MAX_TERM_TOKENS = 100

_STEM_SIGN = re.compile(r"(?<=\w)\*(?![\w*])")
_WITH_PARENTHESES = re.compile(r"([^()]*\w[.)]?) \((\w[^()]*)\)")


@dataclass(frozen=True, slots=True)
class SearchTerm:
    """`kill*` takes every word that starts so, and `=bear` takes neither "bears" nor "born"."""

    name: str
    """What the term is called in results."""
    spelling: str
    """What is searched for, with the capitals that a use must have."""
    keys: tuple[str, ...]
    """Each token, folded. A stem ends in `*`, and an exact token starts with `=`."""

    @classmethod
    def parse(cls, written: str) -> "SearchTerm":
        if (name := cls.name_of(written)) != written:
            spelling, keys = name, [EXACT + token for token in folded_tokens(name)]
        else:
            *stemmed, rest = _STEM_SIGN.split(written)
            spelling, keys = "".join([*stemmed, rest]), []
            for part in stemmed:
                tokens = folded_tokens(part)
                keys += [*tokens[:-1], *(token + STEM for token in tokens[-1:])]
            keys += folded_tokens(rest)
        if not 0 < len(keys) <= MAX_TERM_TOKENS:
            raise InputError(
                f"The term {quote(written)} has {len(keys)} words; "
                f"give terms of 1 to {MAX_TERM_TOKENS}."
            )
        return cls(name, spelling, tuple(keys))

    @property
    def has_capitals(self) -> bool:
        return self.spelling != self.spelling.lower()

    @staticmethod
    def name_of(written: str) -> str:
        return written[1:] if written.startswith(EXACT) and written[1:2].isalnum() else written


def is_stem(key: str) -> bool:
    return key.endswith(STEM) and key[:-1] not in ("", EXACT)


def parse_terms(terms: Iterable[str | SearchTerm]) -> list[SearchTerm]:
    return [term if isinstance(term, SearchTerm) else SearchTerm.parse(term) for term in terms]


def written_forms(entry: str) -> list[str]:
    """The forms that a glossary's entry stands for.

    "Ring Buffer (RB)" has two. In "bank (finance)", the parentheses only tell senses apart.
    """
    if not (parts := _WITH_PARENTHESES.fullmatch(entry)):
        return [entry]
    return list(parts.groups()) if any(map(is_acronym, parts.groups())) else [parts[1]]


def is_acronym(word: str) -> bool:
    return " " not in word and sum(map(str.isupper, word)) > 1
