from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens.arrays import unit
from senselens.errors import InputError
from senselens.scales import answers, select
from senselens.scales.directions import TermArrays, redrawn, ridge
from senselens.scales.folds import deal, word_groups
from senselens.scales.scale import Term

seeds = st.integers(0, 1000)


def planted(seed, count=60, width=12):
    rng = np.random.default_rng(seed)
    offsets, axis = rng.normal(size=(count, width)), unit(rng.normal(size=width))
    ratings = offsets @ axis
    return TermArrays(offsets, ratings > 0, ratings, np.ones(count, int)), axis


@given(seeds, st.booleans(), st.booleans())
def test_swapping_the_poles_flips_the_direction(seed, rated, staged):
    members, _ = planted(seed)
    stages = 1 + staged * (np.arange(60) % 2)
    members = replace(
        members, stages=stages, ratings=np.where(rated | (stages > 1), members.ratings, np.nan)
    )
    swapped = replace(members, high=~members.high)
    np.testing.assert_allclose(swapped.direction(), -members.direction(), atol=1e-9)


@given(seeds)
def test_ratings_recover_a_planted_direction_in_any_unit(seed):
    members, axis = planted(seed, 400)
    assert unit(members.direction()) @ axis > 0.99
    rescaled = replace(members, ratings=50 - 7 * members.ratings)
    np.testing.assert_allclose(unit(rescaled.direction()), unit(members.direction()), atol=1e-6)


@given(seeds)
def test_a_right_seed_needs_no_correction(seed):
    members, axis = planted(seed, 10, 40)
    np.testing.assert_allclose(ridge(members.offsets, members.ratings, -3 * axis), axis, atol=1e-6)


@given(seeds)
def test_the_two_ridge_systems_agree(seed):
    members, _ = planted(seed, 20, 12)
    wide = np.pad(members.offsets, [(0, 0), (0, 30)])
    narrow = ridge(members.offsets, members.ratings, np.zeros(12))
    np.testing.assert_allclose(ridge(wide, members.ratings, np.zeros(42))[:12], narrow, atol=1e-9)


def test_longer_lists_vary_less_when_drawn_again():
    spreads = [
        unit(redrawn(planted(0, count)[0], 50, np.random.default_rng(0))).var(axis=0).sum()
        for count in (20, 320)
    ]
    assert 0 < spreads[1] < spreads[0] / 4


def test_forms_and_synonyms_of_a_word_stay_in_one_fold(wordnet):
    named = [Term.of(wordnet.sense(name)) for name in ("big.a.01", "large.a.01", "large.a.02")]
    groups = word_groups([*named, Term("Geese"), Term("goose"), Term("hen")], wordnet)
    assert groups.tolist() == [0, 0, 0, 1, 1, 2]
    folds = deal(groups, np.zeros(6, bool), 3, np.random.default_rng(0))
    assert len(set(zip(groups, folds, strict=True))) == len(set(folds)) == 3


def test_selection_by_variance_and_by_orthogonality():
    assert select.by_variance(np.array([[0, 0, 0], [1, 5, -3]]), 2) == [1, 2]
    axes = np.array([[1, 0, 0], [-9, 1, 0], [1, 1, 0], [0, 0, 2], [0, 1, 0.1]])
    assert select.by_orthogonality(axes, 3) == [0, 3, 4]
    with pytest.raises(InputError, match="keep 1 to 5"):
        select.by_orthogonality(axes, 6)


def test_scales_merge_only_when_both_poles_are_alike():
    a, b, c = np.eye(3)
    poles = np.array([[a, b], [b + 0.1, a], [a, c]])
    assert select.similar_groups(poles, 0.9) == [[(0, False), (1, True)], [(2, False)]]


def test_chance_is_the_papers_random_row():
    chances = [answers.top_chosen_by_chance(k) for k in range(1, 6)]
    assert chances == pytest.approx([0.5, 0.222, 0.083, 0.024, 0.004], abs=1e-3)
    assert [answers.top_chosen(np.ones(10), k) for k in range(1, 6)] == pytest.approx(chances)


def test_ties_count_as_they_would_over_all_ways_to_break_them():
    votes = np.array([3, 2, 2, 0, 2, 3, 2, 1, 0, 0])
    fifths = [set(order[:3]) | {0, 5} for order in permutations([1, 2, 4, 6])]
    for k in range(1, 6):
        assert answers.top_chosen(votes, k) == np.mean([set(range(k)) <= five for five in fifths])


def test_kappa_of_a_table_worked_by_hand():
    alike, kappa, count = answers.agreement(["AAA", "AAB", "BBB", "A"])
    assert (alike, kappa, count) == pytest.approx((7 / 9, 0.55, 3))
