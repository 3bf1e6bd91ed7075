import polars as pl
import pytest

from senselens import Lens
from senselens.errors import InputError
from senselens.settings import Settings
from senselens.tables import write_table
from senselens.views.charts.uses import MAX_POINTS, uses_chart
from tests.views import samples

TWO = ["valence", "safe:dangerous"]


def rows_with(chart, field):
    return [row for x in chart.spec["layer"] for row in x["data"]["values"] if field in row]


def test_each_point_has_its_rows_scores_group_and_sentence():
    table = samples.scored(count=50).with_columns(
        valence=pl.when(pl.int_range(50) != 3).then("valence")
    )
    points = rows_with(uses_chart(table, TWO, by="Source"), "row")
    assert [point["row"] for point in points] == [row for row in range(50) if row != 3]
    for point in points:
        row = table.row(point["row"], named=True)
        assert (point["x"], point["y"]) == pytest.approx([row[name] for name in TWO], rel=1e-4)
        assert (point["use"], point["group"]) == (row["text"], row["source"])


def test_100_000_uses_are_sampled_but_their_means_and_extremes_are_exact(tmp_path):
    table = samples.scored(count=100_000)
    chart = uses_chart(table, "valence", by="source")
    xs = [point["x"] for point in rows_with(chart, "row")]
    assert MAX_POINTS <= len(xs) <= MAX_POINTS + 3 * (2 + 20)
    extremes = table["valence"].min(), table["valence"].max()
    assert (min(xs), max(xs)) == pytest.approx(extremes, rel=1e-4)
    means = table.group_by("source").agg(pl.mean("valence")).sort("source")["valence"]
    assert [row["x"] for row in rows_with(chart, "to")] == pytest.approx(list(means), rel=1e-4)
    assert chart.spec["description"] == "100,000 uses by source"
    assert "a sample of" in " ".join(chart.spec["title"]["subtitle"])
    chart.save(tmp_path / "uses.html")
    assert (tmp_path / "uses.html").stat().st_size < 3_000_000


def test_a_file_gives_the_chart_of_its_frame(tmp_path):
    table = samples.scored(count=30)
    write_table(table, tmp_path / "scores.csv")
    assert uses_chart(tmp_path / "scores.csv", TWO).spec == uses_chart(table, TWO).spec


def test_our_column_wins_over_the_users_of_the_same_name():
    table = samples.scored(count=30).with_columns(senselens_valence=1.5)
    assert {point["x"] for point in rows_with(uses_chart(table, "valence"), "row")} == {1.5}


def test_a_small_group_keeps_its_points_in_a_sample():
    table = samples.scored(count=50_000).with_columns(rare=pl.int_range(50_000) < 15)
    points = rows_with(uses_chart(table, "valence", by="rare"), "row")
    assert set(range(15)) <= {point["row"] for point in points}


def lane_names(table, scales, by):
    texts = (row["text"] for row in rows_with(uses_chart(table, scales, by=by), "text"))
    return list(dict.fromkeys(text for text in texts if text.endswith(")")))


def test_groups_are_named_and_ordered_as_in_a_contrast():
    table = samples.scored(count=30).with_columns(
        year=pl.Series(["10", "9.0", " 9", "NA", None] * 6)
    )
    assert lane_names(table, "valence", "year") == ["9 (12)", "10 (6)", "no group (12)"]


def test_groups_too_many_for_a_plane_get_strips_and_the_smallest_are_merged():
    years = [year for year in range(1, 51) for _ in range(year)]
    table = samples.scored(count=len(years)).with_columns(year=pl.Series(years))
    expected = [*(f"{year} ({year})" for year in range(4, 51)), "3 other groups (6)"]
    assert lane_names(table, TWO, "year") == expected


def test_a_few_words_without_texts_are_labelled():
    chart = uses_chart(
        pl.DataFrame({"word": ["coal", "snow"], "dark:light": [-2, 2]}), "dark:light"
    )
    heights = {row["text"]: row["y"] for row in rows_with(chart, "text")}
    points = {row["x"]: row["y"] for row in rows_with(chart, "row")}
    assert points == {-2: heights["coal"], 2: heights["snow"]}


def test_what_cannot_be_drawn_is_refused():
    table = samples.scored(count=3)
    with pytest.raises(InputError, match="no column 'size'"):
        uses_chart(table, "size")
    with pytest.raises(InputError, match="needs a scale"):
        uses_chart(table, [])
    with pytest.raises(InputError, match="nothing to draw"):
        uses_chart(table.with_columns(valence=None), "valence")


def test_with_a_contrast_one_talkative_speaker_counts_once():
    rows = [("a", f"a{n}", 1.0 + n / 10) for n in range(5)] + [("a", "talker", -3.0)] * 30
    rows += [("b", f"b{n}", n / 10 - 0.2) for n in range(5)]
    table = pl.DataFrame(rows, ["party", "speaker", "valence"], orient="row")
    found = Lens.from_settings(Settings()).contrast(
        table, by="party", unit="speaker", scales="valence"
    )
    chart = uses_chart(table, "valence", by="party", contrast=found)
    assert [row["x"] for row in rows_with(chart, "to")] == pytest.approx([0.5, 0], abs=1e-4)
