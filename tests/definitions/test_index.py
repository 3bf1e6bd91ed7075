import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens.arrays import softmax, unit
from senselens.definitions.matchers.index import Index


@given(st.integers(1, 1500), st.integers(31, 70), st.integers(0, 99))
def test_keys_survive_four_bits(count, length, seed):
    keys = unit(np.random.default_rng(seed).normal(0.3, size=(count, length)))
    restored = Index.of(keys).keys(slice(None))
    assert (keys * restored).sum(axis=1).mean() > 0.99


def test_search_is_a_softmax_over_every_key():
    random = np.random.default_rng(0)
    index, queries = Index.of(random.normal(size=(2500, 32))), unit(random.normal(size=(300, 32)))
    expected = softmax(10 * queries @ index.keys(slice(None)).T)
    hits = index.search(queries, 3, sharpness=10)
    assert hits.probabilities == pytest.approx(-np.sort(-expected)[:, :3], rel=1e-3)
    assert hits.probabilities == pytest.approx(
        np.take_along_axis(expected, hits.concepts, 1), rel=1e-3
    )


def test_a_bonus_counts_for_its_own_query_only():
    index = Index.of(np.eye(4))
    hits = index.search(np.eye(4, dtype=np.float32)[:2], 1, bonuses=[{}, {3: 5.0}])
    assert hits.concepts.tolist() == [[0], [3]]
