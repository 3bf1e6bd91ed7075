import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from senselens.errors import InputError
from senselens.stats.formula import DesignMatrix, Variable, parse_formula

PARTY, YEAR = Variable("party"), Variable("year")


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("party + year", "party|year"),
        ("~ a*b + a + b:a", "a|b|a:b"),
        ("(a + b):c + d", "d|a:c|b:c"),
        ("a * b:c", "a|b:c|a:b:c"),
        ("birth year + `size (m:n)` + well-being", "birth year|size (m:n)|well-being"),
        ("log(age) + C + log", "log(age)|C|log"),
    ],
)
def test_terms(text, terms):
    assert "|".join(":".join(map(str, term)) for term in parse_formula(text)) == terms


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a +",
        "(a",
        "a)",
        "y ~ a",
        "a, b",
        "a ** 2",
        "`a",
        "I(a)",
        "print('x')",
        "C(a + b)",
        "(" * 900 + "a",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="formula"):
        parse_formula(text)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text("ab C+*:()`~", max_size=14))
def test_any_text_parses_or_is_refused(text):
    try:
        terms = parse_formula(text)
    except InputError:
        return
    assert terms
    assert all(variable.column in text for term in terms for variable in term)


def build(text, levels=("left", "v1[T.0]", "{1/0}")):
    data = {PARTY: np.arange(6) % len(levels), YEAR: np.arange(6.0)}
    return DesignMatrix.build(parse_formula(text), data, {PARTY: levels})


def test_levels_are_compared_with_the_first_and_stay_text():
    design = build("party * year")
    assert design.names[:4] == ["intercept", "party[v1[T.0]]", "party[{1/0}]", "year"]
    assert design.columns[1][0].reference == "left"
    np.testing.assert_array_equal(design.values[5], [1, 0, 1, 5, 0, 5])


def test_an_interaction_without_its_main_effect_gives_a_slope_for_each_level():
    design = build("party + party:year", ["a", "b"])
    assert design.names[2:] == ["party[a]:year", "party[b]:year"]
    assert design.columns[2][0].reference is None


def test_oversized_designs_are_refused_before_they_are_built():
    with pytest.raises(InputError, match="'party' has 200 levels"):
        build("party * year", [str(n) for n in range(200)])
    with pytest.raises(InputError, match="fewer interactions"):
        parse_formula("*".join("abcdefghijklmnopqrstuvwxyz"))
