import json
import subprocess
import sys

import pytest

WAVE = "A huge [wave] hit the beach."


def test_json_has_a_line_for_each_text(run):
    ran = run("explain", WAVE, "The [geese] flew south", "--json", "--top", 2)
    first, second = map(json.loads, ran.out.splitlines())
    assert (ran.code, ran.err) == (0, "")
    assert (second["text"], second["start"], second["end"]) == ("The geese flew south", 4, 9)
    assert {"sense", "sense_key", "definition", "probability"} <= set(first["definitions"][0])
    assert {"scale", "low", "high", "score", "relevance"} <= set(first["scales"][1])


def test_the_terminal_view_fits_and_keeps_text_as_text(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    ran = run("explain", "[bold]A \x1b[2J huge wave hit the beach.", "--word", "wave")
    assert "[bold]A  [2J huge [wave] hit" in ran.out and "\x1b" not in ran.out
    assert max(map(len, ran.out.splitlines())) <= 80
    assert ran.out.count("│") == 5


def test_compare_shows_both_uses(run):
    ran = run("compare", "a river bank", "the bank lent money", "--word", "bank")
    assert "A a river [bank]" in ran.out and "B the [bank] lent money" in ran.out
    assert "Different senses" in ran.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["The river", "--word", "bank"], "is not in"),
        (["The river"], "brackets"),
        ([WAVE, "--layers", "9"], "choose from 0"),
        ([WAVE, "--scale", "valense"], "valence"),
        ([WAVE, "--plot", "chart.doc"], ".svg"),
    ],
)
def test_bad_input_is_one_sentence(run, tiny_model, arguments, cause):
    ran = run("explain", *arguments, "--model", tiny_model())
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        (["--help"], {"numpy", "polars", "torch"}),
        (["explain", WAVE], {"polars", "scipy", "sklearn", "transformers"}),
    ],
)
def test_start_up_imports_only_what_it_needs(lens, arguments, unneeded):
    command = [sys.executable, "-X", "importtime", "-m", "senselens", *arguments]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported and not imported & unneeded
