import json

import polars as pl
import pytest

SCALES = "-s", "bad.a.01:good.a.01", "-s", "cold.a.01:hot.a.01"


@pytest.fixture
def file(tmp_path, texts):
    path = tmp_path / "texts.csv"
    pl.DataFrame({"text": texts[:40], "label": [0, 1] * 20}).write_csv(path)
    return path


@pytest.fixture
def own(tmp_path):
    path = tmp_path / "scales.csv"
    path.write_text("low,high\nbad.a.01,good.a.01\ncold.a.01,hot.a.01\nsmall.a.01,large.a.01\n")
    return "--scales", path


def test_classes_go_to_a_table_a_chart_and_a_report(run, folder, file, tmp_path):
    out, plot, report = (tmp_path / name for name in ("out.csv", "plot.svg", "report.html"))
    outputs = "-o", out, "--plot", plot, "--report", report
    assert run("classifier", folder, file, "--label", "label", *SCALES, *outputs).code == 0
    table = pl.read_csv(out)
    assert sorted(table["scale"]) == list(SCALES[1::2])
    assert (table["ci_low"] < table["difference"]).all()
    assert "good" in plot.read_text()
    assert "last layer" in report.read_text()


def test_a_person_sees_the_largest_differences(run, folder, file, monkeypatch):
    monkeypatch.setattr("senselens.cli.outputs.is_watched", lambda: True)
    ran = run("classifier", folder, file, "--label", "label", *SCALES, "--top", 1)
    assert "“1” (20 texts) compared with “0” (20)" in ran.out
    assert ("good" in ran.out) != ("hot" in ran.out)


def test_one_decision_reads_as_a_sum(run, folder, own, tmp_path):
    command = "classifier", folder, "--text", "a good day", *own
    found = json.loads(run(*command, "--json", "-o", tmp_path / "all.csv").out)
    change = found["logit"] - found["reference_logit"]
    assert sum(s["contribution"] for s in found["scales"]) + found["rest"] == pytest.approx(change)
    assert pl.read_csv(tmp_path / "all.csv")["contribution"].sum() == pytest.approx(change)
    shown = run(*command, "--plot", tmp_path / "plot.svg").out
    assert f"Why {found['label']}" in shown
    assert f"{found['rest']:.3f}" in shown


def test_bad_input_exits_with_one_sentence(run, folder, file, tiny_model):
    for arguments, message in [
        ((folder,), "Give a FILE"),
        ((folder, "--text", "good", "--pair", " "), "A text is empty"),
        ((folder, file, "--label", "kind"), "no column 'kind'"),
        ((folder, file, "-o", file), "is the input too"),
        ((tiny_model(), file), "has no head"),
    ]:
        ran = run("classifier", *arguments)
        assert ran.code == 2
        assert message in ran.err
