"""A regression's formula, from its text to a design matrix.

The grammar is a subset of R's: names, `+`, `:`, `*`, parentheses, `C(name)` and `log(name)`.
Formulaic, which codes the terms, can evaluate Python in a formula. So it is given only placeholders
such as `v0:v1`, and never sees a name or a label that a user wrote.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from senselens.errors import InputError

MAX_COEFFICIENTS = 300
MAX_CELLS = 100_000_000
_MAX_LENGTH = 2000
_MAX_PARENTHESES = 50
_MAX_ORDER = 4

_TOKEN = re.compile(r"\s*(`[^`]+`|[+*:()`~,]|[^+*:()`~,]+)")
_CODED_FACTOR = re.compile(r"v(\d+)(?:\[(T\.)?(\d+)\])?")
_FUNCTIONS: dict[str, Literal["C", "log"]] = {"C": "C", "factor": "C", "log": "log"}
_GRAMMAR = (
    "join only the predictors' names with +, : or *, as in 'party + year', and put backticks "
    "around a name that holds such signs"
)


class Variable(NamedTuple):
    """A column, which `C` makes categorical and `log` takes the natural logarithm of."""

    column: str
    function: Literal["C", "log"] | None = None

    def __str__(self) -> str:
        return f"log({self.column})" if self.function == "log" else self.column


Term = tuple[Variable, ...]
"""One variable, or several that interact."""


def parse_formula(text: str) -> list[Term]:
    """The distinct terms, main effects first. The intercept is implied."""
    if len(text) > _MAX_LENGTH or text.count("(") > _MAX_PARENTHESES:
        raise InputError(
            f"The formula has over {_MAX_LENGTH:,} characters or {_MAX_PARENTHESES} parentheses; "
            "shorten it."
        )
    parser = _Parser(text)
    terms = parser.sum()
    parser.expect("")
    return sorted(terms, key=len)


def variables_of(terms: Iterable[Term]) -> list[Variable]:
    return list(dict.fromkeys(variable for term in terms for variable in term))


class _Parser:
    """Recursive descent, in which `:` binds more tightly than `*`, and `*` than `+`."""

    def __init__(self, text: str) -> None:
        self._text = text
        tokens = [token.strip() for token in _TOKEN.findall(text.strip().removeprefix("~"))]
        self._tokens = ["", *filter(None, reversed(tokens))]

    def sum(self) -> list[Term]:
        terms = self._crossing()
        while self._accept("+"):
            terms = _distinct(terms + self._crossing())
        return terms

    def expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected()

    def _crossing(self) -> list[Term]:
        terms = self._interaction()
        while self._accept("*"):
            others = self._interaction()
            terms = _distinct(terms + others + [a + b for a in terms for b in others])
        return terms

    def _interaction(self) -> list[Term]:
        terms = self._atom()
        while self._accept(":"):
            others = self._atom()
            terms = _distinct(a + b for a in terms for b in others)
        return terms

    def _atom(self) -> list[Term]:
        if self._accept("("):
            terms = self.sum()
            self.expect(")")
            return terms
        name = self._name()
        if name in _FUNCTIONS and self._accept("("):
            variable = Variable(self._name(), _FUNCTIONS[name])
            self.expect(")")
            return [(variable,)]
        return [(Variable(name),)]

    def _name(self) -> str:
        if self._tokens[-1] in ("", *"+*:()`~,"):
            raise self._unexpected()
        return self._tokens.pop().strip("`")

    def _accept(self, token: str) -> bool:
        if found := self._tokens[-1] == token:
            self._tokens.pop()
        return found

    def _unexpected(self) -> InputError:
        token = self._tokens[-1]
        problem = f"has an unexpected {token[:40]!r}" if token else "ends too early"
        return InputError(f"The formula {self._text[:80]!r} {problem}; {_GRAMMAR}.")


def _distinct(terms: Iterable[Term]) -> list[Term]:
    found: dict[frozenset[Variable], Term] = {}
    for term in terms:
        found.setdefault(key := frozenset(term), tuple(dict.fromkeys(term)))
        if len(found) > MAX_COEFFICIENTS or len(key) > _MAX_ORDER:
            raise InputError(
                f"The formula has over {MAX_COEFFICIENTS} terms, or an interaction of over "
                f"{_MAX_ORDER} columns; use fewer interactions."
            )
    return list(found.values())


class Factor(NamedTuple):
    """One variable's part in a column of the design: a number, or the indicator of a level."""

    variable: Variable
    level: str | None = None
    reference: str | None = None
    """What the level is compared with. Without one, the column applies within that level."""

    def __str__(self) -> str:
        return str(self.variable) if self.level is None else f"{self.variable}[{self.level}]"


@dataclass(frozen=True)
class DesignMatrix:
    """`values` is (n, columns). The first column is the intercept, which has no factors."""

    values: np.ndarray
    columns: list[tuple[Factor, ...]]

    @classmethod
    def build(
        cls,
        terms: Sequence[Term],
        data: Mapping[Variable, np.ndarray],
        levels: Mapping[Variable, Sequence[str]],
    ) -> "DesignMatrix":
        """`data` holds numbers, or places in the variable's `levels`. Level 0 is the reference."""
        from formulaic import model_matrix  # Imported here because it loads pandas.

        variables = variables_of(terms)
        _check_size(terms, levels, len(data[variables[0]]))
        all_levels = {variable: levels.get(variable) for variable in variables}
        formula = " + ".join(":".join(f"v{variables.index(v)}" for v in term) for term in terms)
        matrix = model_matrix(
            formula, _frame(data, all_levels), context={}, output="numpy", na_action="ignore"
        )

        def factor(coded: re.Match[str]) -> Factor:
            variable = variables[int(coded[1])]
            if coded[3] is None:
                return Factor(variable)
            labels = levels[variable]
            return Factor(variable, labels[int(coded[3])], labels[0] if coded[2] else None)

        names = matrix.model_spec.column_names
        columns = [tuple(map(factor, _CODED_FACTOR.finditer(name))) for name in names]
        return cls(np.asarray(matrix), columns)

    @property
    def names(self) -> list[str]:
        """Such as `year`, `party[left]` and `party[left]:year`."""
        return [":".join(map(str, column)) or "intercept" for column in self.columns]


def _frame(
    data: Mapping[Variable, np.ndarray], levels: Mapping[Variable, Sequence[str] | None]
) -> Any:
    import pandas as pd

    return pd.DataFrame(
        {
            f"v{place}": np.asarray(data[variable], dtype=np.float64)
            if labels is None
            else pd.Categorical.from_codes(data[variable], range(len(labels)))
            for place, (variable, labels) in enumerate(levels.items())
        }
    )


def _check_size(terms: Sequence[Term], levels: Mapping[Variable, Sequence[str]], rows: int) -> None:
    """Counts before anything is built. Each term brings along the contrasts that it contains."""
    contrasts: set[frozenset[Variable]] = set()
    for term in terms:
        parts = [frozenset(variable for variable in term if variable not in levels)]
        for variable in filter(levels.__contains__, term):
            parts += [part | {variable} for part in parts]
        contrasts.update(filter(None, parts))
    count = sum(math.prod(len(levels[v]) - 1 for v in part if v in levels) for part in contrasts)
    limit = min(MAX_COEFFICIENTS, MAX_CELLS // rows)
    if count > limit:
        widest = max(levels, key=lambda variable: len(levels[variable]), default=None)
        cause = f" ({widest.column!r} has {len(levels[widest]):,} levels)" if widest else ""
        raise InputError(
            f"The formula makes {count:,} coefficients{cause}, over the limit of {limit:,} for "
            f"{rows:,} uses; use fewer or coarser predictors."
        )
