import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from senselens import Lens
from senselens.downstream import ScaleFeatures, features
from senselens.encoder import VectorCache
from senselens.errors import InputError

NAMES = ["bad.a.01:good.a.01", "cold.a.01:hot.a.01"]


@pytest.fixture
def scorer(tiny_model):
    return ScaleFeatures(NAMES, model=tiny_model(), precision="fp32")


def test_a_grid_search_embeds_each_text_once(scorer, texts, texts_read):
    fresh = [f"{text} {number}" for number, text in enumerate(texts[:30])]
    grid = {"logisticregression__C": [0.1, 1], "scalefeatures__scales": [NAMES, NAMES[:1]]}
    search = GridSearchCV(make_pipeline(scorer, LogisticRegression()), grid, cv=3)
    search.fit(fresh, [0, 1] * 15).predict(fresh)
    assert sorted(r.text for r in texts_read if r.text in fresh) == sorted(fresh)


def test_features_are_the_scores_of_the_lens(scorer):
    texts = ["a big wave", "the waves hit the beach"]
    lens = Lens(scorer.model, precision="fp32")
    expected = lens.space(NAMES).scores(lens.embed(texts, "wave"))
    np.testing.assert_allclose(
        scorer.set_params(word="wave").fit_transform(texts), expected, atol=1e-4
    )


@pytest.mark.parametrize("change", [{"layers": np.array([3])}, {"pooling": "first"}])
def test_other_settings_do_not_get_remembered_vectors(scorer, change):
    before = scorer.fit_transform(["a big wave"])
    assert not np.allclose(before, scorer.set_params(**change).fit_transform(["a big wave"]))


def test_pandas_output_has_the_scales_names_and_the_index(scorer):
    texts = pd.DataFrame({"text": ["good", "", "bad"]}, index=[7, 8, 9])
    frame = scorer.set_output(transform="pandas").fit_transform(texts)
    assert frame.columns.tolist() == NAMES
    assert frame.loc[8].tolist() == [0, 0]
    assert frame.loc[7].all()


def test_a_fitted_transformer_goes_to_another_process(scorer):
    expected = scorer.fit_transform(["a good day"])
    sent = pickle.loads(pickle.dumps(scorer))
    np.testing.assert_array_equal(sent.transform(["a good day"]), expected)


def test_memory_is_bounded_and_loses_no_row(scorer, texts, monkeypatch):
    monkeypatch.setattr(features, "_cache", VectorCache(10 * 32 * 4))
    assert scorer.fit_transform(texts[:50]).all(axis=1).sum() == 50
    assert len(features._cache._arrays) == 10


def test_bad_use_is_named(scorer):
    with pytest.raises(NotFittedError):
        scorer.transform(["good"])
    with pytest.raises(InputError, match="Item 1"):
        scorer.fit_transform(pd.Series(["good", None]))
    with pytest.raises(InputError, match="one column"):
        scorer.transform([("good", "bad")])


def test_many_features_keep_distances_and_their_direction(tiny_model, tiny_lens, scales, texts):
    marked = [f"[{text}]" for text in texts[:40]]
    scorer = ScaleFeatures(scales, model=tiny_model(), precision="fp32", pooling="target")
    plain = clone(scorer).set_params(orthogonal=False).fit(marked).space_.weights
    orthogonal = scorer.fit_transform(marked)
    ratios = pdist(orthogonal) / pdist(tiny_lens.embed(marked))
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-3)
    assert ((plain * scorer.space_.weights).sum(axis=1) > 0).all()
