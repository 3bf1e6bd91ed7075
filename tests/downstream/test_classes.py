import numpy as np
import pandas as pd
import polars as pl
import pytest

from senselens import Lens, stats
from senselens.downstream import separation
from senselens.downstream.examples import read_examples
from senselens.errors import InputError


@pytest.fixture
def table(texts):
    return pl.DataFrame({"Sentence": list(dict.fromkeys(texts))[:90], "kind": ["b", "a", "a"] * 30})


def test_basis_differences_and_intervals_are_welchs(tuned, table):
    model = tuned()
    found = separation(model, table, label="kind", method="basis").table
    assert found.height == 60
    assert found["difference"].abs().is_sorted(descending=True)
    top = found.row(0, named=True)
    assert (top["group"], top["reference"], top["n_group"], top["n_reference"]) == (
        "b",
        "a",
        30,
        60,
    )
    scores = model.basis.scores(model.read(table["Sentence"]).vectors)
    values, is_b = (
        scores[:, model.basis.names.index(top["scale"])],
        table["kind"].eq("b").to_numpy(),
    )
    samples = stats.samples(values, is_b)
    interval = stats.differences([(samples[True], samples[False])], resamples=0).interval()
    low, high = interval.low.item(), interval.high.item()
    assert (top["ci_low"], top["ci_high"]) == pytest.approx((low, high), rel=0.02)


def test_the_scale_that_points_between_the_classes_comes_first(tuned, table):
    found = separation(tuned(), table, label="kind").table
    ratios = (found["difference"] / found["alignment"]).to_numpy()
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-3)


def test_another_reference_flips_the_sign(tuned, table):
    one, other = (separation(tuned(), table, label="kind", reference=r).table for r in "AB")
    np.testing.assert_allclose(one["difference"], -other["difference"], atol=1e-9)


def test_more_classes_are_each_set_against_the_others(tuned, table):
    table = table.with_columns(kind=pl.Series(["x", "y", "z"] * 30))
    found = separation(tuned(), table, label="kind", scales=["bank-river"]).table
    assert sorted(found["group"]) == ["x", "y", "z"]
    assert found["difference"].sum() == pytest.approx(0, abs=1e-6)


def test_a_regressor_is_split_at_its_median_and_pandas_comes_back(tuned, table):
    found = separation(tuned("bert", 1), pd.DataFrame(table.to_dict(as_series=False))).table
    assert found.loc[0, ["group", "n_group", "n_reference"]].tolist() == ["high", 45, 45]


def test_repeated_texts_count_once_and_too_few_get_no_interval(tuned, table, caplog):
    found = separation(tuned(), pl.concat([table.head(6)] * 10), label="kind").table
    assert found["n_group"][0] == 2
    assert found["ci_low"].null_count() == 60
    assert "fewer than 5" in caplog.text


def test_one_class_or_a_question_answerer_is_refused(tuned, table):
    with pytest.raises(InputError, match="1 class;"):
        separation(tuned(), table.filter(kind="a"), label="kind")
    with pytest.raises(InputError, match="no classes"):
        separation(tuned("bert", "span"), table)


def test_pairs_are_found_and_incomplete_rows_are_reported(tmp_path, caplog):
    path = tmp_path / "pairs.csv"
    path.write_text("Sentence 1;Sentence 2;Label\na;b;Yes\nc;;no\nd;e;\nf;g;yes. \n")
    examples = read_examples(path, label="label")
    assert examples.texts == [("a", "b"), ("f", "g")]
    assert examples.classes() == ["Yes", "Yes"]
    assert "2 of 4 rows" in caplog.text
    assert "row 3" in caplog.text


def test_a_scale_has_the_direction_that_a_lens_gives_it(loaded, tuned):
    model, tokenizer = loaded()
    lens = Lens(model, tokenizer=tokenizer, layers=-1, precision="fp32")
    names = ["warmth", "bad.a.01:good.a.01"]
    expected = lens.space(names, pooling="first").weights
    np.testing.assert_allclose(tuned().space(names).weights, expected, atol=1e-4)
