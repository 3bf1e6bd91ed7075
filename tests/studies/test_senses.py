from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.spatial import distance

from senselens import Lens, studies
from senselens.arrays import unit
from senselens.errors import InputError
from senselens.studies.meaning_change.distance import change
from senselens.studies.meaning_change.inventory import vector_clusters

SCALE = "bad.a.01:good.a.01"
PERIODS = Path(__file__).parents[2] / "examples" / "periods.csv"
WORDS = ["river", "money", "beach", "day", "work", "man", "woman", "sad"]


def uses(word, period, pattern="the [{}] by the {}", count=8):
    return [{"period": period, "text": pattern.format(word, other)} for other in WORDS[:count]]


@pytest.fixture(scope="module")
def study(tiny_lens):
    def study(table, lens=tiny_lens, **options):
        return studies.senses(lens, table, by="period", scales=SCALE, resamples=199, **options)

    return study


def test_every_word_has_a_row_and_forms_of_one_word_share_it(study):
    moved = "{1} and {1} is not for you to [{0}]"
    found = study(
        [
            *(uses("wave", 1) + uses("wave", 2)),
            *(uses("bank", 1) + uses("Banks", 2, moved)),
            *(uses("work", 1) + uses("work", 2, moved, 2)),
            *uses("day", 1),
        ]
    )
    assert found.table["lemma"].to_list() == ["bank", "wave", "work", "day"]
    bank, wave, work, day = found.table.rows(named=True)
    assert bank["ci_low"] < bank["change"] < bank["ci_high"]
    assert bank["change"] > wave["change"]
    assert bank["p_adjusted"] < 0.05 < wave["p"]
    assert (work["p"], work["n_group"]) == (None, 2)
    assert "too few units" in work["status"]
    assert (day["change"], day["status"]) == (None, "no two groups to compare")


def test_a_word_column_may_hold_any_form(study):
    names = ["banks", "Bank", "mice", "ground", "grind", "Gates", "COVID"]
    rows = [
        {"word": name, "period": period, "text": f"the {name} by the {other}"}
        for name in names
        for period, other in enumerate(WORDS[:2])
    ]
    found = study(rows)
    assert set(found.table["lemma"]) == {"bank", "mouse", "ground", "grind", "Gates", "COVID"}
    assert study(rows[:2], word="banks").table["lemma"].to_list() == ["bank"]


def test_terms_set_aside_the_tables_own_words(study, caplog):
    table = pl.DataFrame(uses("bank", 1) + uses("bank", 2) + uses("wave", 2))
    found = study(table.with_columns(word=pl.lit("the")), terms=["bank", "zebra"])
    assert found.table["lemma"].to_list() == ["bank"]
    assert "No use was found of 'zebra'" in caplog.text


def test_clusters_are_the_definitions_that_define_gives(study, tiny_lens):
    table = pl.DataFrame(uses("bank", 1) + uses("bank", 2, "{1} [{0}]")).with_columns(
        pos=pl.lit("n")
    )
    found = study(table)
    assert found.uses["cluster"].to_list() == tiny_lens.define(table)["sense"].to_list()
    counts = found.shares.filter(pl.col("share") > 0).select("group", "sense", 8 * pl.col("share"))
    assert set(counts.rows()) == set(found.uses.group_by("group", "sense").len().rows())


def test_senses_are_merged_split_and_renamed_without_the_model(study, lens, texts_read, tmp_path):
    first = study(PERIODS, lens)
    texts_read.clear()
    is_mouse = pl.col("lemma") == "mouse"
    names = pl.when(is_mouse).then(pl.lit("any mouse")).otherwise("cluster")
    first.inventory.with_columns(sense=names).write_csv(
        path := tmp_path / "mine.csv", separator=";"
    )
    again = study(PERIODS, lens, inventory=path)
    assert not texts_read
    assert again.shares.filter(is_mouse).select("sense", "share").rows() == [("any mouse", 1)] * 2
    assert again.table.filter(is_mouse)["change"][0] < first.table.filter(is_mouse)["change"][0]
    assert again.uses.filter(~is_mouse).select(pl.col("sense") == pl.col("cluster"))["sense"].all()
    with pytest.raises(InputError, match="Row 1 of"):
        study(PERIODS, lens, inventory=first.inventory.with_columns(sense=None))


def test_a_word_that_only_drifts_with_its_corpus_has_not_changed(study):
    others = "bank river money wave beach man woman work day small happy cold warm good"
    texts = {1: f"{others} and {{}} [sad]", 2: f"{{}} it was not for you to {others} [sad]"}
    rows = [{"period": n, "text": text.format(w)} for n, text in texts.items() for w in range(20)]
    found = study(rows)
    row = found.table.row(0, named=True)
    assert len(found.record["control"]) >= 10
    assert row["p_adjusted"] < 0.05 and row["change"] < row["threshold"] and not row["changed"]


@pytest.mark.parametrize(
    ("times", "periods", "point"),
    [
        (range(1950, 2010), ["1940–1959", "1960–1979", "1980–1999", "2000–2019"], "1980–1999"),
        (
            [f"2020-{month:02}-{day}" for month in range(1, 13) for day in range(11, 16)],
            ["2020 Q1", "2020 Q2", "2020 Q3", "2020 Q4"],
            "2020 Q3",
        ),
    ],
)
def test_years_and_dates_give_a_timeline(study, lens, times, periods, point):
    early, late = "A [mouse] ate the cheese on day {}.", "Click the [mouse] button {} times."
    rows = [
        {"period": t, "text": (early if n < 30 else late).format(n)} for n, t in enumerate(times)
    ]
    found = study(rows, lens)
    assert found.shares["group"].unique(maintain_order=True).to_list() == periods
    assert found.table.select("changed", "change_point").row(0) == (True, point)


def test_dates_are_ordered_by_time_and_undated_rows_are_counted(study):
    found = study(uses("bank", "15.06.2019") + uses("bank", "01.03.2021"))
    assert found.table["reference"][0] == "15.06.2019"
    rows = [
        {"period": n, "text": f"the [bank] {n}"} for n in [*map(str, range(1950, 1980)), "n.d."]
    ]
    found = study(rows)
    assert found.table["reference"][0] == "1950–1959"
    assert any("1 no date under period" in note for note in found.record["notes"])


def test_of_many_periods_the_furthest_from_the_reference_stands(study):
    table = uses("bank", 9, count=2) + uses("bank", 10) + uses("bank", 12)
    found = study([*table, *uses("bank", 11, "{1} and {1} is not for you to [{0}]")])
    assert found.table.select("group", "reference").rows() == [("11", "10")]
    assert found.pairs["group"].to_list() == ["9", "11", "12"]
    assert study(table, reference=12).table["reference"][0] == "12"
    assert study(table, sample=6).pairs["n_group"].to_list() == [2, 6]


def test_dwug_lemmas_come_back_as_written(run, tiny_lens, tmp_path):
    lines = [f'bank_nn\tnn1\t{n % 2 + 1}\t"a bank {word}\t3:7' for n, word in enumerate(WORDS)]
    header = "lemma\tpos\tgrouping\tcontext\tindexes_target_token"
    (source := tmp_path / "uses.csv").write_text("\n".join([header, *lines]))
    options = "--by", "grouping", "--model", tiny_lens.settings.model, "--scale", SCALE
    assert run("senses", source, *options, "-o", tmp_path / "out.tsv").code == 0
    found = pl.read_csv(tmp_path / "out.tsv", separator="\t")
    assert found.columns[:2] == ["lemma", "change"]
    assert found["lemma"].to_list() == ["bank_nn"]
    shares = pl.read_csv(tmp_path / "out.shares.tsv", separator="\t")
    assert all(sense.startswith(("bank.n.", "unlisted")) for sense in shares["sense"])


def test_a_word_that_the_dictionary_lacks_is_clustered_and_labelled(study, tiny_model):
    lens = Lens(tiny_model(), dictionary=PERIODS.with_name("glossary.csv"), precision="fp32")
    found = study(uses("beach", 1) + uses("beach", 2, "{1} [{0}]"), lens)
    assert found.shares["sense"].str.starts_with("unlisted").all()
    assert found.unlisted.height == 16
    assert found.unlisted["definition"].null_count() == 0


@pytest.mark.parametrize("sizes", [[1], [40], [30, 10], [2000, 300, 100]])
def test_planted_clusters_are_recovered(sizes):
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    vectors = unit(rng.normal(size=(len(sizes), 64))[truth] + rng.normal(size=(len(truth), 64)))
    assert [len(rows) for rows in vector_clusters(vectors, 0)] == sizes


def test_change_is_its_two_distances():
    rng = np.random.default_rng(0)
    one, other = unit(rng.normal(size=(2, 9, 4)))
    shares = [0.5, 0.5, 0.0], [0.1, 0.2, 0.7]
    found = change(np.r_[one.mean(0), shares[0]], np.r_[other.mean(0), shares[1]], length=4)
    expected = distance.cdist(one, other, "cosine").mean(), distance.jensenshannon(*shares, base=2)
    assert found == pytest.approx(np.mean(expected), abs=1e-6)


def test_groups_that_share_no_word(study):
    with pytest.raises(InputError, match="to compare words, use contrast"):
        study(uses("bank", 1) + uses("wave", 2))


def test_the_real_model_tells_changed_words_from_a_stable_one(study, lens):
    found = study(PERIODS, lens)
    rows = {row["lemma"]: row for row in found.table.rows(named=True)}
    assert rows["mouse"]["gained"] == "mouse.n.04"
    assert [rows[word]["changed"] for word in ("mouse", "tweet", "bread")] == [True, True, False]
    assert found.table["lemma"][-1] == "bread"


def test_texts_in_another_language_get_no_change_score(tiny_lens):
    table = uses("Maus", 1, "eine [{}] läuft durch {}") + uses("Maus", 2, "die [{}] fraß nicht {}")
    with pytest.raises(InputError, match="`language`, `model`"):
        tiny_lens.senses(table, by="period")
