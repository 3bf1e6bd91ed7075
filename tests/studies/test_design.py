"""What counts once in a contrast, and what is held fixed."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens import Lens
from senselens.errors import InputError
from senselens.settings import Settings
from senselens.studies.duplicates import text_numbers

LENS = Lens.from_settings(Settings(device="no such device"))
TWEET = "The wolves came down to the village again last night"


def scored(valence, party, target="wolf", **columns):
    frame = pl.DataFrame({"party": party, **columns, "target": target, "valence": valence})
    return frame.select(
        pl.format("{} number {}", "target", pl.int_range(pl.len())).alias("text"),
        pl.exclude("valence"),
        start=0,
        end=pl.col("target").str.len_chars(),
        status=pl.lit("ok"),
        valence="valence",
    )


def contrast(table, **options):
    return LENS.contrast(table, by="party", resamples=200, **options)


def by_writers(rng, writers=30, spread=1.0, name="handle"):
    writer = np.repeat(np.arange(writers), 8)
    valence = spread * rng.normal(size=writers)[writer] + rng.normal(size=len(writer))
    return scored(valence, writer % 2, **{name: writer}, weekday=rng.integers(7, size=len(writer)))


def test_a_column_that_clusters_the_scores_is_the_unit():
    table = by_writers(np.random.default_rng(0))
    found = contrast(table)
    assert (found.record["unit"], found.table["n_group"][0]) == ("handle", 15)
    assert "each handle counts once" in found.record["notes"][0]
    assert found.table["ci_low"][0] == pytest.approx(
        contrast(table, unit="handle").table["ci_low"][0]
    )
    assert contrast(table, unit="text").table["n_group"][0] == 120


def test_a_column_that_only_repeats_is_not():
    table = by_writers(np.random.default_rng(0), spread=0).with_columns(pl.col("handle").shuffle(0))
    assert contrast(table).record["unit"] == "text"


def test_a_text_without_a_writer_still_takes_part():
    table = by_writers(np.random.default_rng(0))
    table[0, "handle"] = None
    assert contrast(table).record["units"] == {"0": 16, "1": 15}


def test_four_writers_are_too_few_but_four_topics_only_limit_the_claim():
    with pytest.raises(InputError, match="counting by writer"):
        contrast(by_writers(np.random.default_rng(1), 4, spread=9, name="writer"))
    found = contrast(by_writers(np.random.default_rng(1), 4, spread=9, name="topic"))
    assert "only of these values of topic" in found.record["notes"][0]


@pytest.mark.parametrize(
    "copy",
    [
        f"RT @ann_1: {TWEET}",
        f"so true RT @bo: {TWEET.upper()}! https://t.example/x1 #wolves",
        f"> {TWEET.replace('wolves', '[wolves]')} via @news",
        "RT @cy: The wolves came down to the village again la…",
        f"{TWEET}. Unbelievable",
    ],
)
def test_reposts_are_copies(copy):
    other = TWEET.replace("village", "river")
    first, second, third = text_numbers([TWEET, copy, other])
    assert first == second != third


@given(st.lists(st.text("ab 1!", max_size=50), min_size=1, max_size=8))
def test_copies_do_not_depend_on_the_order_of_texts(texts):
    assert text_numbers(texts).tolist() == text_numbers(texts[::-1]).tolist()[::-1]


def test_a_copy_counts_once_also_under_other_writers():
    table = by_writers(np.random.default_rng(0))
    copies = table[[0] * 10].with_columns(pl.col("text") + "!", handle=pl.int_range(900, 910))
    assert contrast(pl.concat([table, copies]), unit="handle").table["n_group"][0] == 15


def test_the_reference_is_the_first_group_that_can_be_tested():
    found = contrast(scored(np.arange(21.0), ["a"] + ["b", "c"] * 10)).table
    assert found.select("group", "reference", pl.col("p").is_null()).rows() == [
        ("a", "b", True),
        ("c", "b", False),
    ]


def mixed(rng, effect=0.0):
    """One party mostly says the pleasant word, and the other mostly the unpleasant one."""
    party = np.repeat([0, 1], 60)
    is_guest = rng.random(120) < np.where(party, 0.85, 0.15)
    valence = 3 * is_guest + effect * party + rng.normal(size=120)
    return scored(valence, party, np.where(is_guest, "guests", "invader")), is_guest


def test_the_mix_of_words_is_held_fixed():
    table, is_guest = mixed(np.random.default_rng(0), effect=0.5)
    found = contrast(table)
    design = np.column_stack([table["party"], is_guest, np.ones(120)])
    expected = np.linalg.lstsq(design, table["valence"].to_numpy())[0][0]
    assert found.table["difference"][0] == pytest.approx(expected)
    assert found.means["mean"].diff()[1] == pytest.approx(expected)
    alone = contrast(table.filter(is_guest)).table["difference"][0]
    assert found.terms.filter(term="guest")["difference"].item() == pytest.approx(alone)


def test_intervals_allow_for_holding_the_mix_fixed():
    tables = [contrast(mixed(np.random.default_rng(seed))[0]).table for seed in range(60)]
    found = pl.concat(tables)
    assert (found["ci_low"] * found["ci_high"] > 0).sum() <= 6
    assert (found["p"] < 0.05).sum() <= 6


def test_a_word_is_taken_wherever_it_occurs(tiny_lens):
    table = pl.DataFrame({"text": [f"banks by a bank {n}" for n in range(10)], "party": [0, 1] * 5})
    found = tiny_lens.contrast(
        table, by="party", word="bank", reading="word", scales="bad.a.01:good.a.01"
    )
    assert (found.record["uses"], found.record["words"]) == (20, ["bank"])
