import numpy as np
import polars as pl
import pytest

from senselens import Lens
from senselens.errors import InputError
from senselens.scales.check import check
from senselens.scales.files.export import long_form
from senselens.scales.files.ratings import read_items
from senselens.scales.files.read import read_scales
from senselens.scales.fit import fit
from senselens.scales.words import word_vectors

SMALL = ["gnat", "tadpole", "acorn", "thumbtack", "lentil", "sequin", "microbe", "minnow"]
LARGE = ["metropolis", "warehouse", "warship", "plateau", "mammoth", "pyramid", "tsunami", "barge"]
RATINGS = pl.DataFrame({"word": SMALL + LARGE, "bulk": [1, 2] * 4 + [8, 9] * 4})


def test_a_real_contrast_holds_and_a_shuffled_one_does_not(lens):
    mixed = SMALL[:4] + LARGE[:4], SMALL[4:] + LARGE[4:]
    scales = read_scales({"real": (SMALL, LARGE), "mixed": mixed}, lens.dictionary)
    result = check(lens, scales)
    real, shuffled = result.table.rows(named=True)
    assert 0.5 < real["accuracy_low"] < real["accuracy"]
    assert shuffled["verdict"].startswith("Doubtful")
    assert real["split_half"] > shuffled["split_half"] + 0.3
    assert result.evidence.height == 32
    assert result.duplicates.filter(scale="real")["other"][0] in ("size", "small:large")


@pytest.mark.parametrize(
    "poles",
    [
        ("small", "large"),
        (["small", "tiny", "slim", "short"], ["large", "huge", "wide"]),
        (["small", "tiny", "slim", "short"], [f"large.a.0{number}" for number in range(1, 6)]),
    ],
)
def test_too_few_words_are_not_assessable(tiny_lens, poles):
    (row,) = check(tiny_lens, read_scales({"s": poles}, tiny_lens.dictionary)).table.rows(
        named=True
    )
    assert row["verdict"].startswith("Not assessable")
    assert row["accuracy"] is row["split_half"] is None


def test_ratings_are_matched_by_name_and_leave_out_the_poles_words(lens):
    extra = pl.DataFrame({"word": ["Ants", "pebble", "canoe"], "bulk": [9, 9, None]})
    ratings = pl.concat([RATINGS, extra]).rename({"bulk": "Size.M"}).with_columns(other=1)
    size, warmth = check(lens, ["size", "warmth"], ratings=ratings).table.rows(named=True)
    assert size["rated"] == 16
    assert 0.2 < size["agreement_low"] < size["agreement"] < size["agreement_high"]
    assert warmth["agreement"] is None


def test_rated_rows_may_be_uses_senses_or_hints(wordnet):
    rows = [
        {"text": "A [big] dog."},
        {"text": " A big dog.", "start": 7, "end": 10},
        {"word": "bank", "sense": "2", "pos": "n"},
        {"word": "bank (river)"},
    ]
    marked, placed, numbered, hinted = read_items(rows, wordnet).terms
    assert (marked.word, placed.word) == ("big", "dog")
    assert (numbered.sense.name, hinted.definition) == ("bank.n.02", "river")


def test_a_fit_starts_from_the_built_in_scale_that_agrees_in_either_direction(lens):
    for sign in (1, -1):
        fitted = fit(lens, RATINGS.with_columns(pl.col("bulk") * sign))
        assert (fitted.scale.name, fitted.start) == ("bulk", "size")
        assert fitted.agreement.value > 0.6
        vectors = word_vectors(lens.builder(), ["crumb", "continent"])
        crumb, continent = sign * lens.space(fitted.scale).scores(vectors)[:, 0]
        assert crumb < 0 < continent


def test_cross_validation_gives_noise_no_credit_even_when_words_repeat(tiny_lens):
    words = [term.word for term in tiny_lens.catalogue.named(["size"])[0].terms[::12]]
    noise = pl.DataFrame(
        {"word": words, "rating": np.random.default_rng(0).normal(size=len(words))}
    )
    uses = (noise.with_columns(text=pl.col("word") + end) for end in ".,;:!")
    assert fit(tiny_lens, pl.concat(uses), start=None).agreement.value < 0.2


def test_several_peoples_ratings_of_a_word_count_as_their_mean(tiny_lens):
    raters = pl.concat(RATINGS.with_columns(pl.col("bulk") + lean) for lean in (-1, 0, 1))
    each, mean = (fit(tiny_lens, table, start=None) for table in (raters, RATINGS))
    assert (each.scale, each.agreement) == (mean.scale, mean.agreement)


def test_a_fitted_scale_reads_back_with_the_same_scores(tiny_model, tiny_lens):
    fitted = fit(tiny_lens, RATINGS, start="small:large")
    again = Lens(tiny_model(), scales=long_form([fitted.scale]), precision="fp32")
    assert again.catalogue.own == [fitted.scale]
    np.testing.assert_allclose(
        again.space().weights, tiny_lens.space(fitted.scale).weights, atol=1e-4
    )


@pytest.mark.parametrize(
    ("ratings", "cause"),
    [
        (RATINGS.head(9), "10 different words"),
        (RATINGS.with_columns(bulk=3), "ratings that differ"),
        (RATINGS.with_columns(other=3), "`column`"),
        (RATINGS.with_columns(bulk=pl.lit("big")), "write a number"),
    ],
)
def test_ratings_that_cannot_be_fitted_are_refused(tiny_lens, ratings, cause):
    with pytest.raises(InputError, match=cause):
        fit(tiny_lens, ratings, start=None)


VERMIN = ["insect", "worm", "louse", "leech", "vermin"]
PEOPLE = ["citizen", "neighbor", "colleague", "visitor", "adult"]


def test_words_for_animals_are_taken_as_animals_and_more_are_suggested(lens):
    (scale,) = read_scales({"s": (PEOPLE, VERMIN)}, lens.dictionary)
    assert {lens.dictionary.category(s.concept) for s in scale.high.senses} <= {
        "noun.animal",
        "noun.group",
    }
    added = check(lens, [scale]).advice.filter(pole="high", action="add")
    assert added.height >= 3
    assert not set(added["word"]) & set(VERMIN)


def test_a_sense_that_does_not_fit_its_pole_is_flagged(lens):
    as_people = ["insect.n.02", "worm.n.02", "louse.n.02", "leech.n.02", "vermin.n.01"]
    report = check(lens, read_scales({"s": (PEOPLE, as_people)}, lens.dictionary))
    replaced = report.advice.filter(action="replace")
    assert {"insect.n.01", "worm.n.01"} <= set(replaced["sense"])
    assert set(replaced["pole"]) == {"high"}
    assert report.table["verdict"][0].startswith("Doubtful")


def test_a_core_scale_is_checked_by_its_agreement_on_words_left_out(lens):
    report = check(lens, "fast:slow")
    assert report.table["held_out"][0] > 0.5
    assert "cheetah" in report.evidence.filter(pole="low")["word"]
