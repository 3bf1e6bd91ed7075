"""Stored scores are used as they are, read again as their record says, or refused."""

import json
import pickle
import tracemalloc

import pandas as pd
import polars as pl
import pytest

from senselens import Lens
from senselens.errors import InputError
from senselens.settings import DEFAULT_MODEL, Settings

GOOD, HOT = "bad.a.01:good.a.01", "cold.a.01:hot.a.01"
WORDS = ["river", "money", "wave", "beach", "day", "work", "man", "woman"]
USES = pl.DataFrame(
    {
        "text": [f"the {mood} bank by the {word}" for mood in ("good", "sad") for word in WORDS],
        "party": ["left"] * 8 + ["right"] * 8,
    }
)
MASKED = {"word": "bank", "mask": True}


def unloaded(**settings):
    return Lens.from_settings(Settings(**settings))


def differences(lens, table, **options):
    found = lens.contrast(table, by="party", resamples=0, **options).as_polars()
    return pytest.approx(found.table["difference"].to_list(), abs=1e-4)


@pytest.fixture(scope="module")
def masked(tiny_lens):
    """The differences on both scales."""
    found = differences(tiny_lens, USES, scales=[GOOD, HOT], **MASKED).expected
    assert found != differences(tiny_lens, USES, scales=[GOOD, HOT], word="bank", reading="word")
    return found


@pytest.fixture
def path(tiny_lens, tmp_path):
    tiny_lens.score(USES, GOOD, out=tmp_path / "s.csv", **MASKED)
    return tmp_path / "s.csv"


@pytest.mark.parametrize("options", [{}, {"word": "bank"}, {"scales": GOOD, "mask": True}])
def test_scores_survive_define(tiny_lens, path, masked, options):
    tiny_lens.define(path, out=(defined := path.with_name("d.parquet")))
    assert masked[:1] == differences(unloaded(device="none"), defined, **options)
    assert masked == differences(unloaded(), defined, scales=[GOOD, HOT])


@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame])
def test_a_frame_keeps_its_record_through_other_work(tiny_lens, masked, kind):
    frame = tiny_lens.define(tiny_lens.score(kind(USES.to_dict(as_series=False)), GOOD, **MASKED))
    assert masked[:1] == differences(tiny_lens, frame[::-1])
    assert masked == differences(tiny_lens, frame[::-1], scales=[GOOD, HOT])
    assert "[MASK]" in tiny_lens.contrast(frame[1:], by="party").record["description"]


def test_without_a_record_scores_are_never_made_again_unasked(tiny_lens, path, masked):
    path.with_name("s.csv.json").unlink()
    assert masked[:1] == differences(tiny_lens, path, word="bank")
    for options in ({"scales": [GOOD, HOT]}, {"resample_poles": True}, {"word": "river"}):
        with pytest.raises(InputError, match="no record says how"):
            tiny_lens.contrast(path, by="party", **options)
    assert masked == differences(tiny_lens, path, scales=[GOOD, HOT], mask=True, rescore=True)


def test_a_stale_record_is_not_believed(tiny_lens, path):
    tiny_lens.score(USES, GOOD, word="bank").write_csv(path)
    found = tiny_lens.contrast(path, by="party")
    assert "model" not in found.record and "[MASK]" not in found.record["description"]


def test_a_record_of_the_first_release_still_serves(path, masked):
    beside = path.with_name("s.csv.json")
    record = json.loads(beside.read_text())
    beside.write_text(
        json.dumps({k: v for k, v in record.items() if k not in ("columns", "reading")})
    )
    assert masked == differences(unloaded(), path, scales=[GOOD, HOT])


@pytest.mark.parametrize("dictionary", ["wordnet-3.0", "wordnet-3.0+supplement-older"])
def test_a_record_serves_whatever_was_joined_to_wordnet(path, masked, dictionary):
    beside = path.with_name("s.csv.json")
    beside.write_text(json.dumps(json.loads(beside.read_text()) | {"dictionary": dictionary}))
    assert masked == differences(unloaded(), path, scales=[GOOD, HOT])


def test_a_named_model_counts_also_when_it_is_the_default(path):
    with pytest.raises(InputError, match="was scored with the model"):
        unloaded(model=DEFAULT_MODEL).contrast(path, by="party")
    again = unloaded(model=DEFAULT_MODEL).contrast(path, by="party", rescore=True)
    assert again.record["model"] == DEFAULT_MODEL


def test_columns_are_not_taken_for_scores_by_their_decimals(tiny_lens, path):
    frame = pl.read_csv(path).rename({GOOD: "risk"}).with_columns(likes=0.37)
    with pytest.raises(InputError, match="name them with `scales`, from 'risk', 'likes'"):
        tiny_lens.contrast(frame, by="party")
    assert tiny_lens.contrast(frame, by="party", scales="risk").record["scales"] == ["risk"]


def test_scores_keep_their_own_targets_beside_a_later_runs(tiny_lens, path):
    tiny_lens.score(path, HOT, terms=["the"], out=(both := path.with_name("both.csv")))
    assert tiny_lens.contrast(both, by="party", scales=GOOD).record["words"] == ["bank"]
    with pytest.raises(InputError, match="runs on different targets"):
        tiny_lens.contrast(both, by="party", scales=[GOOD, HOT])


def test_searching_a_searched_table_finds_each_use_once(tiny_lens):
    scored = tiny_lens.score(USES, GOOD, terms=["the"])
    assert tiny_lens.contrast(scored, by="party", scales=HOT, terms=["the"]).record["uses"] == 32


@pytest.mark.parametrize("name", ["term", "category"])
def test_a_users_own_term_or_category_is_an_ordinary_column(tiny_lens, name):
    table, options = USES.rename({"party": name}), {"scales": GOOD, "terms": ["bank", "by"]}
    for given in (table, tiny_lens.score(table, **options)):
        found = tiny_lens.contrast(given, by=name, reading="word", **options)
        assert (found.table["group"][0], found.record["mix_held_fixed"]) == ("right", True)


def test_the_first_token_is_not_the_mean(tiny_lens):
    scored = tiny_lens.score(USES, GOOD, whole_text="first")
    first = differences(tiny_lens, USES, scales=GOOD, whole_text="first")
    assert differences(tiny_lens, scored).expected == first
    assert differences(tiny_lens, USES, scales=GOOD, whole_text=True).expected != first


def test_a_long_document_is_held_once_for_all_its_uses():
    texts = pl.Series([f"{number} " + "a wave " * 20_000 for number in range(10)])
    rows = pl.int_range(5000, eager=True).shuffle(seed=0)
    table = pl.DataFrame({"text": texts.gather(rows % 10), "party": rows % 2}).with_columns(
        target=pl.lit("wave"), start=4, end=8, status=pl.lit("ok"), valence=rows / 5000
    )
    tracemalloc.start()
    found = unloaded().contrast(table, by="party")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.table["n_group"][0] == 5
    assert peak < 100e6  # a copy for each use would take 700 MB


def test_a_lens_and_its_results_can_be_pickled(tiny_lens, masked):
    lens, found = pickle.loads(
        pickle.dumps((tiny_lens, tiny_lens.contrast(USES, by="party", scales=GOOD, **MASKED)))
    )
    assert masked[:1] == differences(lens, USES, scales=GOOD, **MASKED)
    assert found.table["difference"][0] == pytest.approx(masked[0], abs=1e-4)
