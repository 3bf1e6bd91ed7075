import json
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import altair
import jsonschema
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens.errors import InputError, SenselensError
from senselens.views.charts import chart, parts
from senselens.views.output import check_plot, check_report, save_plot, save_report
from tests.views import samples

AWKWARD = " <b>&'\"\\\x00\uffff{0}"
RESULTS = samples.every_result()


def words_in(result):
    drawing = ElementTree.fromstring(chart(result).svg())
    return ["".join(node.itertext()) for node in drawing.iterfind(".//{*}text")]


def rows_with(result, field):
    layers = chart(result).spec["layer"]
    return [row for layer in layers for row in layer["data"]["values"] if field in row]


def test_every_layer_follows_the_vega_lite_schema():
    definitions = altair.vegalite.core.load_schema()["definitions"]
    specs = [chart(result).spec for result in RESULTS.values()]
    layers = [x for spec in specs for part in spec.get("vconcat", [spec]) for x in part["layer"]]
    kinds = {(json.dumps(x["mark"]), *x["encoding"]): x | {"data": {"values": []}} for x in layers}
    for kind, values in (("UnitSpec", kinds.values()), ("Config", [specs[0]["config"]])):
        schema = {"$ref": f"#/definitions/{kind}", "definitions": definitions}
        for value in values:
            jsonschema.Draft7Validator(schema).validate(value)


@pytest.mark.parametrize(("name", "result"), samples.every_result(AWKWARD).items(), ids=RESULTS)
def test_any_text_is_drawn_as_text(name, result):
    json.dumps(chart(result).spec, allow_nan=False)
    if name not in ("many strips", "labelled plane"):  # these do not show the ends of texts
        assert any("<b>&" in words for words in words_in(result))


def test_a_profile_has_its_poles_scores_and_definition():
    words = words_in(RESULTS["explanation"])
    assert {"A huge [wave] hit the beach.", "calm", "stormy", "+2.9", "−0.6"} <= set(words)
    assert "a ridge of water (wave.n.01, 90%)" in words


def test_a_score_lies_in_the_lane_of_its_poles():
    result = RESULTS["comparison"]
    lanes = {row["text"]: row["y"] for row in rows_with(result, "text")}
    dots = {(row["letter"], row["y"]): row["value"] for row in rows_with(result, "letter")}
    assert (dots["A", lanes["stormy"]], dots["B", lanes["stormy"]]) == (2.9, -0.8)


def test_equal_scores_do_not_hide_each_other():
    dots = rows_with([samples.explanation()] * 3, "letter")
    assert len({(row["letter"], row["y"]) for row in dots}) == len({row["y"] for row in dots}) == 12


def test_only_a_significant_point_is_filled():
    result = samples.contrast()
    table = result.table.with_columns(
        p_adjusted=pl.Series([0.049, 0.05, None, 0.9]), ci_low=pl.Series([0.0, 0.0, None, 0.0])
    )
    result = replace(result, table=table)
    points = sorted({row["y"]: row["filled"] for row in rows_with(result, "filled")}.items())
    assert [filled for _, filled in points] == [True, False, False, False]
    assert any("no interval" in words for words in words_in(result))


def test_of_many_scales_the_largest_are_shown_and_the_chart_says_so():
    one = RESULTS["separation"].table.head(1)
    table = pl.concat(one.with_columns(scale=pl.lit(f"s{n}"), difference=-n / 9) for n in range(99))
    result = replace(RESULTS["separation"], table=table)
    assert {row["value"] for row in rows_with(result, "value")} == {-n / 9 for n in range(79, 99)}
    assert any("20 of 99 scales" in words for words in words_in(result))


def test_a_decision_shows_what_is_left_unexplained():
    assert {"all the rest", "+0.40", "−1.10"} <= set(words_in(RESULTS["decision"]))


def test_a_near_certainty_is_not_rounded_to_one():
    assert "Why “positive” (>99%)" in words_in(replace(RESULTS["decision"], probability=0.9997))


def test_a_probe_shows_differences_however_small():
    result = RESULTS["probe"]
    result = replace(result, scales=result.scales.with_columns(pl.col("difference") / 10))
    words = words_in(result)
    assert {"+0.23", "−0.37"} <= set(words)
    assert "B: She is a [MASK]." in words[-1]


def test_a_sweep_starts_from_the_main_result():
    result = RESULTS["sweep"]
    first = min(rows_with(result, "filled"), key=lambda row: row["y"])
    assert (first["row"], first["value"]) == ("main result", result.contrast.table["difference"][0])


def test_long_names_that_differ_at_the_end_stay_apart():
    groups = [f"Department of Comparative Literature and Culture, campus {x}" for x in "NS"]
    words = words_in(samples.contrast(groups=groups))
    assert {word[-8:] for word in words if word.startswith("Dep")} == {"campus N", "campus S"}


def test_lines_join_periods_but_no_other_groups():
    periods = samples.sense_change(lemmas=["plane"])
    names = {"1850": "news", "1900": "blogs", "1950": "novels", "2000": "talks"}
    genres = replace(periods, shares=periods.shares.with_columns(pl.col("group").replace(names)))
    assert ["mark-line" in chart(x).svg() for x in (periods, genres)] == [True, False]


def test_periods_keep_their_order():
    result = samples.sense_change(lemmas=["plane"])
    backwards = replace(result, shares=result.shares.reverse())
    assert [w for w in words_in(backwards) if w.isdecimal()] == ["2000", "1950", "1900", "1850"]


def test_pandas_frames_give_the_same_chart():
    result = RESULTS["sweep"]
    pandas = pytest.importorskip("pandas")
    assert chart(result.like(pandas.DataFrame())).spec == chart(result).spec


def test_text_is_cut_between_words():
    text = "They waited all morning for one perfect wave, which never appeared."
    assert parts.excerpt(text, 40, 44, 32) == "…one perfect [wave], which never…"
    assert parts.short(text, 20) == "They waited all…"
    assert parts.short("很" * 30, 5) == "很很很很…"


@given(st.text(), st.text("abc", min_size=1, max_size=20), st.text())
def test_an_excerpt_is_short_and_keeps_its_target(before, target, after):
    shown = parts.excerpt(before + target + after, len(before), len(before + target), 40)
    assert f"[{target}]" in shown
    assert len(shown) <= 44


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<svg"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.html", b"<!doctype")],
)
def test_the_ending_sets_the_format(tmp_path, name, start):
    save_plot(RESULTS["explanation"], tmp_path / name)
    assert [path.read_bytes()[: len(start)] for path in tmp_path.iterdir()] == [start]


def test_a_file_that_cannot_be_written_is_refused_beforehand(tmp_path, monkeypatch):
    (tmp_path / "folder.svg").mkdir()
    for name, cause in (("a.jpg", "format"), ("no/a.svg", "no folder"), ("folder.svg", "a folder")):
        with pytest.raises(InputError, match=cause):
            check_plot(tmp_path / name)
    with pytest.raises(InputError, match=r"end it in \.html"):
        check_report(tmp_path / "a.pdf")
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    with pytest.raises(SenselensError, match=r"pip install '\.\[plot\]'"):
        check_plot(tmp_path / "a.svg")


def test_other_things_have_no_chart_or_report(tmp_path):
    with pytest.raises(InputError, match="uses_chart"):
        chart(samples.scored())
    with pytest.raises(InputError, match="no report"):
        save_report(RESULTS["explanation"], tmp_path / "a.html")


def test_without_a_path_nothing_is_imported():
    code = (
        "import sys; from senselens.views.output import *; check_plot(None); save_plot(1, None); "
        "assert not {'vl_convert', 'jinja2', 'senselens.views.charts'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", ["explanation", "contrast", "decision"])
def test_a_notebook_gets_svg_or_else_nothing(name, monkeypatch):
    assert RESULTS[name]._repr_mimebundle_()["image/svg+xml"].startswith("<svg")
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    assert RESULTS[name]._repr_mimebundle_() == {}
