"""No output replaces an input, and no option is silently dropped."""

from pathlib import Path

import pytest

CONTRAST = ["contrast", "uses.csv", "--by", "party"]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("x.csv", ["score", "uses.csv", "--scales", "x.csv", "-o", "x.csv"]),
        ("x.csv", ["score", "uses.csv", "--terms", "x.csv", "-o", "./x.csv"]),
        ("x.csv", ["define", "uses.csv", "--dictionary", "x.csv", "-o", "x.csv"]),
        ("x.csv.json", ["score", "uses.csv", "--scales", "x.csv.json", "-o", "x.csv"]),
        ("x.means.csv", [*CONTRAST, "--control", "x.means.csv", "-o", "x.csv"]),
        ("x.csv", [*CONTRAST, "--template", "{w}", "--slot", "w=x.csv", "-o", "x.csv"]),
        ("x.html", [*CONTRAST, "--terms", "x.html", "--report", "x.html"]),
        ("x.shares.csv", ["senses", "x.shares.csv", "--by", "party", "-o", "x.csv"]),
        ("x.safetensors", ["train", "--matcher", "x.safetensors", "-o", "x.safetensors"]),
    ],
)
def test_no_output_replaces_an_input(run, tmp_path, monkeypatch, name, arguments):
    monkeypatch.chdir(tmp_path)
    Path("uses.csv").write_text("text,party\na [wave],x\n")
    Path(name).write_text("wave\n")
    ran = run(*arguments)
    assert (ran.code, "is the input too" in ran.err) == (2, True)
    assert Path(name).read_text() == "wave\n"


def test_two_outputs_do_not_share_a_file(run):
    assert "Two outputs" in run(*CONTRAST, "--plot", "x.html", "--report", "x.html").err


def test_a_repeated_by_is_refused(run):
    assert "--by is given 2 times" in run(*CONTRAST, "--by=year").err


def test_errors_name_flags_here_and_arguments_in_python(run, tiny_lens):
    assert "--word, --word-column, --terms" in run("score", "x", "-w", "a", "--terms", "b").err
    with pytest.raises(ValueError, match="`word`, `word_column`, `terms`"):
        tiny_lens.score(["a"], word="a", terms=["b"])
