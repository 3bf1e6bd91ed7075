import numpy as np
import pytest
from scipy import stats as scipy_stats

from senselens.stats.permutation import subsets


@pytest.mark.parametrize("many", [0, 100])
def test_every_subset_is_as_likely(monkeypatch, many):
    monkeypatch.setattr("senselens.stats.permutation._MANY_UNITS", many)
    rows = subsets(np.random.default_rng(0), 3000, 6, 2)
    _, counts = np.unique(rows, axis=0, return_counts=True)
    assert len(counts) == 15
    assert scipy_stats.chisquare(counts).pvalue > 0.01


@pytest.mark.parametrize("size", [0, 1, 2500, 4999, 5000])
def test_large_subsets_have_their_size(size):
    assert (subsets(np.random.default_rng(0), 20, 5000, size).sum(axis=1) == size).all()
