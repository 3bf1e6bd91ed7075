import polars as pl
import pytest

from senselens.errors import InputError
from senselens.scales.answers import score_answers
from senselens.scales.survey import survey

USES = [
    {"text": "A huge [wave] hit the beach.", "sense": "wave.n.01"},
    {"text": "She gave us a [cold] stare.", "sense": "cold.a.02"},
    {"text": "The [aardvark] dug a hole.", "sense": None},
]


@pytest.fixture(scope="module")
def made(lens):
    return survey(lens, USES)


def scale_answers(made, *, chooses):
    """Made-up answers that rate the model's scales at its pole, and the others as neutral."""
    top = pl.col("rank").is_not_null()
    return made.key.drop_nulls("option").select(
        "item",
        "option",
        chosen=pl.when(chooses).then(pl.lit("x")),
        rating=pl.when(top).then(4 + 3 * pl.col("score").sign()).otherwise(4),
    )


def measures(made, *sheets):
    return dict(score_answers(made.key, sheets).select("measure", "value").rows())


def test_the_first_sheet_hides_the_models_five_among_five_weak_ones(made, lens):
    key = made.key.filter(item=1).drop_nulls("option")
    top = key.drop_nulls("rank").sort("rank")
    assert top["scale"].to_list() == [each.scale for each in lens.explain(USES[0]["text"]).scales]
    assert key["scale"].n_unique() == 10
    assert key.filter(pl.col("rank").is_null())["score"].abs().max() < top["score"].abs().min()
    assert not {"score", "rank"} & set(made.scales.columns)
    assert made.key["rank"].head(5).to_list() != [1, 2, 3, 4, 5]


def test_the_second_sheets_key_points_at_the_sense_that_was_used(made, lens):
    questions = made.senses.drop("answer").join(made.key.drop_nulls("answer"), "item")
    assert sorted(questions["word"]) == ["cold", "wave"]
    for row in questions.rows(named=True):
        assert (
            row[row["answer"]] == lens.dictionary.sense(USES[row["item"] - 1]["sense"]).definition
        )
        assert row["A"] != row["B"]


def test_participants_who_agree_with_the_model(made):
    sheet = scale_answers(made, chooses=pl.col("rank").is_not_null())
    found = measures(made, sheet, sheet)
    assert found["top 5 chosen"] == found["choices: kappa"] == 1
    assert found["rated toward the model's pole"] == 1
    assert found["distance from neutral: top scales"] == 3
    assert found["distance from neutral: random scales"] == 0


def test_the_majority_decides_and_top_k_is_a_joint_probability(made):
    drawn = pl.col("rank").is_null()
    first_drawn = drawn & (drawn.cum_sum().over("item") == 1)
    but_third = scale_answers(made, chooses=(pl.col("rank") != 3) | first_drawn)
    found = measures(made, but_third, but_third, scale_answers(made, chooses=drawn))
    assert [found[f"top {k} chosen"] for k in range(1, 6)] == [1, 1, 0, 0, 0]


def test_sense_accuracy_and_agreement_from_one_sheet_of_several_participants(made):
    right = made.key.drop_nulls("answer").select("item", pl.col("answer").str.to_lowercase())
    wrong = right.with_columns(pl.col("answer").replace({"a": "b", "b": "a"}))
    sheet = pl.concat(s.with_columns(participant=n) for n, s in enumerate([right, right, wrong]))
    found = measures(made, sheet)
    assert (found["sense accuracy"], found["senses: agreement"]) == pytest.approx((2 / 3, 1 / 3))


def test_unclear_answers_are_refused_and_incomplete_items_left_out(made, caplog):
    sheet = scale_answers(made, chooses=pl.col("rank").is_not_null())
    assert score_answers(made.key, [sheet.head(25)])["n"][0] == 2
    assert "Left out 1 items" in caplog.text
    for bad, cause in [
        (sheet.with_columns(rating=8), "1 to 7"),
        (sheet.with_columns(item=9), "no such item"),
        (pl.concat([sheet, sheet]), "participant column"),
        (made.scales, "no answers"),
        (made.key, "survey's key"),
    ]:
        with pytest.raises(InputError, match=cause):
            score_answers(made.key, [bad])


def test_a_written_survey_is_scored_from_its_folder_and_never_overwritten(made, run, tmp_path):
    made.write(tmp_path / "survey")
    (returned := tmp_path / "returned").mkdir()
    for name in ("one.csv", "two.csv"):
        scale_answers(made, chooses=pl.col("rank").is_null()).write_csv(returned / name)
    ran = run("scales", "survey", tmp_path / "survey", returned, "-o", "-")
    assert "top 1 chosen,0.0," in ran.out
    assert "choices: agreement,1.0," in ran.out
    with pytest.raises(InputError, match="no empty folder"):
        made.write(tmp_path / "survey")
