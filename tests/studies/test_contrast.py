import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from senselens import Finding, Lens, stats, studies
from senselens.errors import InputError, SenselensError
from senselens.pipeline import Pipeline
from senselens.settings import Settings

COLUMNS = ["scale", "group", "reference", "difference", "ci_low", "ci_high", "p", "p_adjusted"]
COLUMNS += ["n_group", "n_reference", "effect_size", "reading"]
SCALES = ["bad.a.01:good.a.01", "cold.a.01:hot.a.01"]
NO_MODEL = Pipeline(Settings(device="no such device"))
WORDS = ["river", "money", "wave", "beach", "day", "work", "man", "woman"]


def scored(groups, **columns):
    """A table as `score` writes it, with a planted effect of 1 a group on valence."""
    rng = np.random.default_rng(0)
    rank = np.unique(groups, return_inverse=True)[1]
    return pl.DataFrame(
        {
            "text": [f"[Word] number {row}" for row in range(len(groups))],
            "party": groups,
            **columns,
            "target": "Word",
            "start": 1,
            "end": 5,
            "status": "ok",
            "valence": rank + rng.normal(0, 0.5, len(groups)),
            "size": rng.normal(size=len(groups)),
        }
    )


@pytest.fixture(scope="module")
def uses():
    texts = [f"the {mood} [bank] by the {word}" for mood in ("good", "sad") for word in WORDS]
    return pl.DataFrame({"text": texts, "party": ["left"] * 8 + ["right"] * 8})


def test_the_table_follows_the_contract_and_needs_no_model(run, tmp_path):
    table = scored(["c", "b", "a"] * 20)
    table.write_csv(source := tmp_path / "scored.csv")
    ran = run("contrast", source, "--by", "Party", "-o", tmp_path / "out.csv", "--device", "none")
    assert (ran.code, ran.out) == (0, "")
    found = pl.read_csv(tmp_path / "out.csv")
    assert found.columns == COLUMNS
    assert found.select("scale", "group", "reference").rows() == [
        (scale, group, "a") for scale in ("valence", "size") for group in "bc"
    ]
    a, c = (table.filter(party=party)["valence"] for party in "ac")
    samples = stats.samples(pl.concat([a, c]), [0] * 20 + [1] * 20)
    interval = stats.differences([(samples[1], samples[0])], resamples=0).interval()
    expected = interval.low.item(), interval.high.item()
    assert found.row(1)[3:10] == pytest.approx(
        (c.mean() - a.mean(), *expected, 1 / 2001, 1 / 2001, 20, 20)
    )
    record = json.loads((tmp_path / "out.csv.json").read_text())
    assert "a model's associations" in record["caveat"]
    examples = pl.read_csv(tmp_path / "out.examples.csv").filter(scale="valence", side="c")
    assert examples["text"].to_list() == list(
        table.filter(party="c").sort("valence", descending=True)["text"][:3]
    )


def test_reference_all_pairs_and_numeric_order():
    table = scored([9.0, 10.0, 11.0] * 10)

    def pairs(**options):
        found = studies.contrast(NO_MODEL, table, by="party", scales="size", **options)
        return found.table.select("group", "reference").rows()

    assert pairs() == [("10", "9"), ("11", "9")]
    assert pairs(reference=10.0, all_pairs=True) == [("9", "10"), ("11", "10"), ("11", "9")]
    with pytest.raises(InputError, match="no group '12'; choose from '9', '10', '11'"):
        pairs(reference=12)


@pytest.mark.parametrize(
    ("cells", "pairs"),
    [
        (["left", "right", "NA"], [("right", "left")]),
        (["9.0", "10.0", "10", "nan", "#N/A"], [("10", "9")]),
        (["far left", "FAR  LEFT", "far left", "right"], [("right", "far left")]),
        (["EU", "NA", "n/a"], [("NA", "EU")]),
        (["a", "caf\u00e9", "cafe\u0301 "], [("caf\u00e9", "a")]),
    ],
)
def test_labels_as_other_programs_save_them(tmp_path, cells, pairs):
    scored(cells * 6).write_csv(path := tmp_path / "scored.csv")
    found = studies.contrast(NO_MODEL, path, by="party", scales="size")
    assert found.table.select("group", "reference").rows() == pairs


def test_missing_units_are_not_one_unit():
    table = scored(["a", "b"] * 10, author=["NA"] * 4 + list(map(str, range(16))))
    found = studies.contrast(NO_MODEL, table, by="party", unit="author")
    assert (found.table["n_group"][0], found.record["paired_units"]) == (8, 0)
    assert "4 no author" in found.record["notes"][-1]


def test_a_users_start_and_end_beside_whole_texts_mark_no_target():
    table = scored(["a", "b"] * 10).drop("target").with_columns(start=7, end=10)
    found = studies.contrast(NO_MODEL, table, by="party", scales="size")
    assert set(found.examples["text"]) <= set(table["text"])


def test_units_are_texts_unless_named_and_row_order_does_not_matter():
    table = scored(["a", "b"] * 30, author=[row % 12 for row in range(60)])
    once = studies.contrast(NO_MODEL, table, by="party").table
    moved = table.with_columns(pl.col("text").str.replace(" number", "  NUMBER") + "!")
    twice = pl.concat([table, moved]).sample(fraction=1, shuffle=True, seed=0)
    assert_frame_equal(studies.contrast(NO_MODEL, twice, by="party").table, once)
    assert once["n_group"][0] == 30
    assert studies.contrast(NO_MODEL, table, by="party", unit="author").table["n_group"][0] == 6


def test_a_unit_in_both_groups_is_paired():
    table = scored(["a", "b"] * 10, author=np.arange(20) // 2)
    table = table.with_columns(pl.col("valence") + 100 * pl.col("author"))
    found = studies.contrast(NO_MODEL, table, by="party", unit="author")
    expected = stats.mean(table["valence"].cast(float).diff().to_numpy()[1::2])
    assert found.table.row(0)[4:6] == pytest.approx((expected.low, expected.high))
    assert found.record["paired_units"] == 10


def test_too_few_units_get_a_message_and_no_p_value(run, tmp_path):
    found = studies.contrast(NO_MODEL, scored(["a", "b"] * 10 + ["c"] * 2), by="party")
    assert (
        found.table.filter(group="c").select("p", "p_adjusted", "ci_low").rows()
        == [(None, None, None)] * 2
    )
    assert "'c' has 2" in found.record["notes"][-1]
    scored(["a"] * 10 + ["b"] * 2).write_csv(source := tmp_path / "few.csv")
    ran = run("contrast", source, "--by", "party", "-o", tmp_path / "out.csv")
    assert ran.code == 2
    assert "too few units ('b' has 2" in ran.err
    assert list(tmp_path.iterdir()) == [source]


def test_rows_without_a_result_or_a_group_are_counted():
    table = scored(["a", "b"] * 10)
    table[0, "status"], table[1, "party"], table[2, "size"] = "word not found", " ", None
    found = studies.contrast(NO_MODEL, table, by="party")
    assert found.table.row(0)[8:10] == (9, 8)
    assert "1 word not found; 1 no party; 1 no score" in found.record["notes"][-1]


def test_a_spoilt_score_is_named_and_a_joined_count_is_no_scale():
    table = scored(["a", "b"] * 10).cast(pl.String).with_columns(year=pl.lit("1990.0"))
    assert studies.contrast(NO_MODEL, table, by="party").record["scales"] == ["valence", "size"]
    table[3, "valence"] = "#VALUE!"
    with pytest.raises(InputError, match="'#VALUE!' under 'valence'"):
        studies.contrast(NO_MODEL, table, by="party")


def test_pandas_comes_back_as_pandas():
    table = pd.DataFrame(scored(["a", "b"] * 10).to_dict(as_series=False))
    found = studies.contrast(NO_MODEL, table, by="party")
    assert isinstance(found.table, pd.DataFrame)
    assert found.as_polars().table.columns == COLUMNS


def test_scoring_first_gives_the_same_result(tiny_lens, uses, tmp_path):
    direct = studies.contrast(tiny_lens, uses, by="party", scales=SCALES, reading="word")
    own = uses.with_columns(pl.lit(7.5).alias(SCALES[0]), status=pl.lit("draft"))
    assert_frame_equal(
        studies.contrast(tiny_lens, own, by="party", scales=SCALES, reading="word").table,
        direct.table,
    )
    tiny_lens.score(own, SCALES, out=(path := tmp_path / "scored.csv"))
    again = studies.contrast(NO_MODEL, path, by="party")
    assert_frame_equal(again.table, direct.table, abs_tol=1e-5)
    assert again.examples["text"].to_list() == direct.examples["text"].to_list()
    assert again.record["weights"] == direct.record["weights"]
    with pytest.raises(InputError, match="was scored with the layers"):
        studies.contrast(
            Pipeline(Settings(model=tiny_lens.settings.model, layers=0)), path, by="party"
        )
    with pytest.raises(InputError, match="other poles"):
        own = {SCALES[0]: {"low": ["sad"], "high": ["happy"]}}
        studies.contrast(Pipeline(Settings(scales=own)), path, by="party")


@pytest.mark.parametrize(
    ("reading", "said"),
    [
        ({"mask": True}, "[MASK] in"),
        ({"replace": "day"}, "day in"),
        ({"whole_text": True}, "whole"),
    ],
)
def test_a_scored_table_is_read_again_as_it_was_scored(tiny_model, uses, tmp_path, reading, said):
    lens = Lens(tiny_model(), layers=1, precision="fp32")
    options = {"finding": Finding(text_column="body"), "out": (path := tmp_path / "scored.csv")}
    lens.score(uses.rename({"text": "body"}), SCALES, **options, **reading)
    stored = studies.contrast(NO_MODEL, path, by="party")
    again = studies.contrast(Pipeline(Settings(precision="fp32")), path, by="party", rescore=True)
    assert_frame_equal(again.table, stored.table, abs_tol=1e-5)
    assert said in stored.record["description"]
    other = studies.contrast(Pipeline(Settings(layers=2)), path, by="party", rescore=True)
    assert (other.record["model"], other.record["layers"]) == (tiny_model(), [2])


def test_shared_words_are_read_by_their_framing_with_the_word_beside_it(tiny_lens, uses):
    def contrast(table, **options):
        return tiny_lens.contrast(table, by="party", scales=SCALES, **options)

    found, word = contrast(uses), contrast(uses, reading="word").table
    assert found.table["reading"][0] == found.record["reading"] == "framing"
    assert list(found.table["word_difference"]) == pytest.approx(list(word["difference"]))
    stored = contrast(tiny_lens.score(uses, SCALES, reading="framing")).table
    assert list(stored["difference"]) == pytest.approx(list(found.table["difference"]), abs=1e-4)
    as_words = tiny_lens.score(uses, SCALES)
    assert "add `reading='framing'`" in contrast(as_words).record["notes"][0]
    assert_frame_equal(contrast(as_words, reading="framing").table, found.table, abs_tol=1e-4)
    swept = studies.sweep(found, layers=[2]).table.filter(varied="reading")
    assert list(swept["difference"]) == pytest.approx(list(word["difference"]), abs=1e-5)


def test_groups_of_different_words_keep_the_word_reading(tiny_lens, uses):
    other = pl.col("text").str.replace("bank", "wave")
    table = uses.with_columns(text=pl.when(party="left").then(other).otherwise("text"))
    assert tiny_lens.contrast(table, by="party", scales=SCALES).record["reading"] == "word"


def test_the_real_model_reads_what_is_said_and_ranks_words_and_scales(lens):
    said = {
        "a": "The {} was praised as kind on day {}.",
        "b": "The {} was hated as cruel on day {}.",
    }
    rows = [
        {"party": p, "text": text.format("mayor", n)} for p, text in said.items() for n in range(6)
    ]
    rows += [
        {"party": p, "text": f"The bus leaves from stop {p}{n}."} for p in said for n in range(6)
    ]
    words = lens.contrast(rows, by="party", scales="valence", finding=Finding(content_words=True))
    by_word = dict(words.terms.select("term", "difference").rows())
    assert by_word["mayor"] < -1 < -abs(by_word["bus"])
    found = lens.contrast(rows[:12], by="party", word="mayor", search=True, resamples=99).table
    assert found.height > 100 and found["difference"].abs().is_sorted(descending=True)
    leaders = found.filter(pl.col("like").is_null())["scale"]
    assert len(leaders) < 100 and set(found["like"].drop_nulls()) <= set(leaders)


def test_rounded_scores_are_still_scores():
    table = scored(["a", "b"] * 10).with_columns(pl.col("valence").round())
    assert studies.contrast(NO_MODEL, table, by="party").record["scales"] == ["valence", "size"]


def test_scored_uses_of_one_text_are_one_unit_under_any_header(tiny_lens, uses, tmp_path):
    finding = Finding(text_column="body")
    options = {"scales": SCALES, "terms": ["the"], "finding": finding}
    frame = tiny_lens.score(uses.rename({"text": "body"}), **options)
    tiny_lens.score(uses.rename({"text": "body"}), out=(path := tmp_path / "s.csv"), **options)
    bare = frame.with_columns(pl.col(SCALES).round(2))  # no longer known by its record
    for table, named in ((path, None), (frame, None), (bare, finding)):
        found = studies.contrast(NO_MODEL, table, by="party", finding=named)
        assert (found.record["uses"], found.table["n_group"][0]) == (32, 8)
    assert "each row is a unit" in studies.contrast(NO_MODEL, bare, by="party").record["notes"][0]


def test_a_users_own_status_and_numbers_are_no_scores(uses):
    own = uses.with_columns(status=pl.lit("ok"), likes=0.5)
    with pytest.raises(SenselensError, match="device"):
        studies.contrast(NO_MODEL, own, by="party")


def test_control_words_get_the_same_comparison(tiny_lens, uses):
    options = {"by": "party", "scales": SCALES, "reading": "word"}
    found = studies.contrast(tiny_lens, uses, control=WORDS, **options).table
    assert_frame_equal(
        found.select(COLUMNS), studies.contrast(tiny_lens, uses, **options).table, abs_tol=1e-5
    )
    bare = uses.with_columns(pl.col("text").str.replace_all(r"[\[\]]", ""))
    alone = studies.contrast(tiny_lens, bare, terms=WORDS, **options).table
    assert list(found["control_difference"]) == pytest.approx(list(alone["difference"]), abs=1e-5)


def test_an_effect_that_controls_share_is_pointed_out():
    table = scored(["a", "b"] * 40)
    table[list(range(40)), "target"] = "years"
    table = table.with_columns(
        text=pl.format("[{}] {}", "target", pl.int_range(80)),
        end=pl.col("target").str.len_chars() + 1,
    )
    found = studies.contrast(NO_MODEL, table, by="party", control=["year"])
    assert found.table.row(0, named=True)["n_control"] == found.table["n_group"][0] == 20
    assert "effect on 'valence', so it may not be particular" in found.record["notes"][-1]


def test_resampled_poles_widen_only_the_interval(tiny_lens, uses):
    from senselens.scales.files.read import read_scales

    own = {"mood": {"low": ["bad", "sad", "cold"], "high": ["good", "happy", "warm"]}}
    options = {"by": "party", "scales": [*read_scales(own, tiny_lens.dictionary), SCALES[0]]}
    plain = studies.contrast(tiny_lens, uses, **options).table
    wide = studies.contrast(tiny_lens, uses, resample_poles=True, **options).table
    assert_frame_equal(wide.drop("ci_low", "ci_high"), plain.drop("ci_low", "ci_high"))
    assert wide["ci_high"][0] > plain["ci_high"][0]
    assert wide["ci_high"][1] == plain["ci_high"][1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--by", "year"], "has no column 'year'"),
        (["--by", "target"], "only the group 'Word'"),
        (["--by", "party", "--unit", "author"], "has no column 'author'"),
        (["--by", "party", "--resamples", "-1"], "resamples"),
        (["--by", "party", "--slot", "who"], "--slot who=he,she"),
        (["--by", "party", "--control", "year"], "add --rescore"),
        (["--by", "party", "-o", "out.csv"], "is the input too"),
    ],
)
def test_bad_input(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    scored(["a", "b"] * 10).write_csv("out.means.csv")
    ran = run("contrast", "out.means.csv", *arguments)
    assert ran.code == 2
    assert message in ran.err


def test_results_written_into_the_input_folder_are_not_read_back(run, tmp_path):
    scored(["a", "b"] * 10).write_csv(tmp_path / "scored.csv")
    tables = []
    for _ in range(2):
        assert run("contrast", tmp_path, "--by", "party", "-o", tmp_path / "out.csv").code == 0
        tables.append((tmp_path / "out.csv").read_text())
    assert tables[0] == tables[1]
