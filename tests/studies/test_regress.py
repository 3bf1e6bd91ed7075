import datetime
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from polars.testing import assert_frame_equal

from senselens import studies
from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.settings import Settings
from senselens.views.charts import chart

NO_MODEL = Pipeline(Settings(device="no such device"))
SCALES = ["bad.a.01:good.a.01", "cold.a.01:hot.a.01"]
COLUMNS = ["scale", "predictor", "estimate", "ci_low", "ci_high", "p", "p_adjusted"]


def scored(rows=120, seed=0, **columns):
    """A table as `score` writes it. Valence is 0.5 higher on the right, and falls 0.02 a year."""
    rng = np.random.default_rng(seed)
    party, year = rng.choice(["left", "right"], rows), rng.integers(1950, 2015, rows)
    table = {"text": [f"Word number {row}" for row in range(rows)], "party": party, "year": year}
    table |= {"target": "Word", "start": 0, "end": 4} | columns | {"status": "ok"}
    valence = 0.5 * (party == "right") - 0.02 * (year - 1980) + rng.normal(0, 0.3, rows)
    return pl.DataFrame(table | {"valence": valence, "size": rng.normal(size=rows)})


def regress(table, on, **options):
    return studies.regress(NO_MODEL, table, on=on, **options)


def valence(result, column="estimate"):
    return dict(result.table.filter(scale="valence").select("predictor", column).rows())


def to_pandas(table):
    return pd.DataFrame(table.to_dict(as_series=False))


def said(result):
    return " ".join(result.record["notes"])


def test_the_command_writes_the_table_and_needs_no_model(run, tmp_path):
    scored().write_csv(source := tmp_path / "scored.csv")
    arguments = ["-o", tmp_path / "out.csv", "--report", tmp_path / "out.html", "--device", "none"]
    ran = run("regress", source, "--on", "party + year", *arguments)
    assert (ran.code, ran.out) == (0, "")
    found = pl.read_csv(tmp_path / "out.csv")
    assert found.columns[:7] == COLUMNS
    assert found.select("scale", "predictor").rows() == [
        (scale, name) for scale in ("valence", "size") for name in ("party[right]", "year")
    ]
    assert (found["p_adjusted"] < 0.05).to_list() == [True, True, False, False]
    record = json.loads((tmp_path / "out.csv.json").read_text())
    assert "party + year" in record["description"]
    assert record["details"] == ["out.trend.csv", "out.means.csv"]
    assert "Scores by year" in (tmp_path / "out.html").read_text()


def test_coefficients_and_errors_agree_with_statsmodels():
    table = scored(age=np.arange(120) % 47 + 20, region=["n", "s", "w"] * 40)
    result = regress(table, "party * year + region + log(age)", unit="text")
    frame = to_pandas(table)
    formula = "valence ~ party * center(year) + region + np.log(age)"
    expected = smf.ols(formula, frame).fit(cov_type="HC2")
    names = {
        "party[right]": "party[T.right]",
        "region[w]": "region[T.w]",
        "year": "center(year)",
        "log(age)": "np.log(age)",
        "party[right]:year": "party[T.right]:center(year)",
    }
    for ours, theirs in names.items():
        assert valence(result)[ours] == pytest.approx(expected.params[theirs])
        assert valence(result, "standard_error")[ours] == pytest.approx(expected.bse[theirs])
    effect = expected.params["center(year)"] * frame["year"].std() / frame["valence"].std()
    assert valence(result, "effect_size")["year"] == pytest.approx(effect)
    assert f"{frame['year'].mean():.6g}" in said(result)


def test_the_band_is_the_interval_of_the_prediction():
    table = scored()
    result = regress(table, "party * year", unit="text")
    line = result.trend.filter(scale="valence", group="right")
    fit = smf.ols("valence ~ party * year", to_pandas(table)).fit(cov_type="HC2")
    expected = fit.get_prediction(pd.DataFrame({"party": "right", "year": line["at"].to_list()}))
    np.testing.assert_allclose(line["fitted"], expected.predicted_mean)
    np.testing.assert_allclose(line["ci_high"] - line["fitted"], 2 * expected.se_mean, rtol=0.07)
    means = result.means.filter(scale="valence", group="right")
    mean = table.filter(party="right")["valence"].mean()
    assert np.average(means["mean"], weights=means["uses"]) == pytest.approx(mean)


def test_a_mere_covariate_makes_no_trend():
    result = regress(scored(age=np.arange(120) % 47), "party + age")
    assert result.trend is None
    assert "party[right]" in chart(result).svg()


@pytest.mark.parametrize(
    "form",
    [None, "%Y-%m-%d", "%Y-%m-%dT00:00:00Z", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y"],
)
def test_dates_have_a_slope_per_year(form):
    table = scored().with_columns(day=pl.date("year", 3, 25))
    dated = table.with_columns(pl.col("day").dt.strftime(form)) if form else table
    result = regress(dated, "day", unit="text")
    expected = valence(regress(table, "year", unit="text"))["year"]
    assert valence(result)["day"] == pytest.approx(expected, rel=1e-3)
    assert result.record["trend"]["is_date"]


def test_times_within_a_day_are_told_apart():
    start = datetime.datetime(2020, 5, 1)
    table = scored(time=[start + datetime.timedelta(minutes=11 * n) for n in range(120)])
    table = table.with_columns(valence=pl.col("size") / 100 + pl.int_range(120) * 11 / 1440)
    result = regress(table, "time", unit="text")
    assert valence(result)["time"] == pytest.approx(366, rel=0.05)
    assert "PM" in chart(result).svg()


@pytest.mark.parametrize("reference", ["Right", ["party=right"], {"party": "right"}])
def test_a_reference_can_be_named(reference):
    usual, turned = regress(scored(), "party"), regress(scored(), "party", reference=reference)
    assert valence(turned)["party[left]"] == pytest.approx(-valence(usual)["party[right]"])
    assert turned.table["reference"][0] == "right"


def test_a_small_group_is_no_reference_and_blocks_nothing():
    result = regress(scored(region=["a"] + ["b", "c"] * 59 + ["b"]), "region + year")
    p = valence(result, "p")
    assert p["region[a]"] is None
    assert p["region[c]"] > 0
    assert "rests on a single" in said(result)


def test_missing_values_are_counted():
    age = ["NA", "", None, *map(str, range(117))]
    table = scored(age=age).with_columns(party=pl.when(pl.int_range(120) < 118).then("party"))
    result = regress(table, "party + age")
    assert result.record["uses"] == 115
    assert "2 no party" in said(result)
    assert "3 no age" in said(result)


def by_author(seed, authors=12):
    rng = np.random.default_rng(seed)
    author = np.repeat(np.arange(authors), rng.integers(5, 40, authors))
    table = scored(len(author), seed, author=author, shelf=rng.integers(15, size=len(author)))
    leaning = rng.normal(size=authors)[author] + rng.normal(size=len(author))
    return table.with_columns(party=pl.Series(author < 4), valence=leaning)


def test_the_clusters_are_found_whatever_the_order_of_predictors_or_rows():
    table = by_author(0)
    result = regress(table, "party + year")
    assert result.record["unit"] == "author"
    assert_frame_equal(result.table, regress(table, "party + year", unit="author").table)
    other = regress(table.reverse(), "year + party")
    assert valence(other, "p") == pytest.approx(valence(result, "p"))
    assert valence(regress(table, "party", unit="text"), "df")["party[true]"] > 50


def test_copies_of_a_text_count_once():
    table = scored()
    copies = table[[0] * 200].with_columns(
        text=pl.format("{} via @fan{}", "text", pl.int_range(200))
    )
    result = regress(pl.concat([copies, table[[1] * 50], table]), "party + year", unit="text")
    assert_frame_equal(result.table, regress(table, "party + year", unit="text").table)
    assert "250 uses are in copies" in said(result)
    reprinted = regress(
        pl.concat([table, table.with_columns(pl.col("year") + 9)]), "year", unit="text"
    )
    assert (reprinted.record["uses"], reprinted.record["units"]) == (240, {"all": 120})


def test_the_mix_of_words_is_held_fixed():
    table = scored(400)
    is_wolf = (pl.col("party") == "right") ^ (pl.int_range(400) % 5 == 0)
    term = pl.when(is_wolf).then(pl.lit("wolf")).otherwise(pl.lit("bear"))
    table = table.insert_column(table.columns.index("target"), term.alias("term")).with_columns(
        valence=pl.col("size") / 10 + 3 * is_wolf, legs=is_wolf.cast(int)
    )
    result = regress(table, "party")
    assert valence(result) == pytest.approx({"party[right]": 0}, abs=0.05)
    assert result.record["mix_held_fixed"]
    assert valence(regress(table, "party * term"))["term[wolf]"] == pytest.approx(3, abs=0.1)
    assert "cannot be held fixed" in said(regress(table, "party + legs"))


@pytest.mark.parametrize(
    ("on", "options", "message"),
    [
        ("party + nothing", {}, "no column.*nothing"),
        ("party + one", {}, "'one' is '1' in every use"),
        ("year + later", {}, "'later' is collinear with 'year'"),
        ("party + gaps", {}, "No use has every predictor"),
        ("stray", {}, "numbers, but also 'unknown'"),
        ("vague", {}, "day or the month first"),
        ("money", {}, "no number or date"),
        ("log(size)", {}, "above 0"),
        ("party", {"unit": "party"}, "there are 2 units"),
        ("C(year)", {"unit": "year"}, "rests on a single year"),
        ("party + year", {"reference": "year=1990"}, r"C\(year\)"),
        ("party", {"reference": "centre"}, "no group 'centre'"),
        ("__import__('os').getcwd()", {}, "formula"),
        (["party"], {}, "one formula"),
    ],
)
def test_bad_input(on, options, message):
    table = scored().with_columns(
        one=1,
        later=pl.col("year") + 3,
        gaps=pl.lit(None, pl.String),
        stray=pl.col("year").cast(str).shift(fill_value="unknown"),
        vague=pl.format("01/02/{}", "year"),
        money=pl.format("${}", "year"),
    )
    with pytest.raises(InputError, match=message):
        regress(table, on, scales=["valence"], **options)


def test_any_column_name_serves_and_pandas_comes_back():
    frame = to_pandas(scored())
    frame = frame.rename(columns={"party": "^x$", "year": "birth year (est.)"})
    result = pickle.loads(pickle.dumps(regress(frame, "^x$ + `birth year (est.)`")))
    assert list(result.table["predictor"][:2]) == ["^x$[right]", "birth year (est.)"]
    assert isinstance(result.trend, pd.DataFrame)


@pytest.fixture(scope="module")
def uses():
    words = ["river", "money", "wave", "beach", "day", "work", "man", "woman"]
    texts = [f"the {mood} [bank] by the {word}" for mood in ("good", "sad") for word in words]
    return pl.DataFrame({"text": texts, "party": ["left"] * 8 + ["right"] * 8, "year": range(16)})


def test_a_faulty_design_is_refused_before_the_model_runs(tiny_lens, uses, texts_read):
    with pytest.raises(InputError, match="collinear"):
        tiny_lens.regress(uses.with_columns(twice=2 * pl.col("year")), on="year + twice")
    assert not texts_read


@pytest.mark.parametrize("ending", [".csv", ".parquet", ".jsonl"])
def test_stored_scores_and_vectors_give_the_same_results(tiny_lens, uses, tmp_path, ending):
    direct = tiny_lens.regress(uses, on="party", scales=SCALES, reading="word")
    tiny_lens.score(uses, scales=SCALES, vectors=True, out=(path := tmp_path / f"scored{ending}"))
    stored = regress(path, "party")
    assert_frame_equal(stored.table, direct.table, rel_tol=1e-2, abs_tol=1e-3)
    assert_frame_equal(stored.overall, direct.overall, rel_tol=1e-2, abs_tol=1e-3)
    assert stored.nearest is None
    assert set(direct.nearest["group"]) == {"left", "right"}
    assert regress(tiny_lens.score(uses, scales=SCALES), "party").overall is None


def test_the_real_model_finds_the_trend_and_the_words_behind_it(lens):
    result = lens.regress(
        "examples/plastic.csv", on="year + source", word="plastic", scales="valence"
    )
    year = result.table.row(0, named=True)
    assert year["reading"] == "framing"
    assert year["ci_high"] < year["word_estimate"] < 0
    assert year["p_adjusted"] < 0.01
    assert result.overall["p_adjusted"][0] < 0.05
    late = result.nearest.filter(group="2021", kind="distinctive")["word"]
    assert {"pollution", "toxic", "contaminated", "poisoning"} & set(late)


def test_the_terminal_shows_small_slopes(run, tmp_path, monkeypatch):
    monkeypatch.setattr("senselens.cli.outputs.is_watched", lambda: True)
    table = scored(region=["n", "s"] * 60).with_columns(year=1000 * pl.col("year"))
    table.write_csv(source := tmp_path / "scored.csv")
    references = ["--reference", "right", "--reference", "region=s"]
    ran = run("regress", source, "--on", "party + region + year", *references)
    assert "party[left] against right" in ran.out
    assert "region[n] against s" in ran.out
    assert "-0.0000" in ran.out and "-0.000 " not in ran.out
