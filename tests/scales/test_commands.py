import subprocess
import sys

import polars as pl
import pytest

from senselens.scales.files.export import long_form
from senselens.scales.files.read import read_scales
from senselens.scales.search import search_by_meaning
from senselens.scales.select import select

PAIRS = ["wet.a.01:dry.a.01", "dry.a.01:damp.a.01", "poor:rich", "slow:fast", "sad:happy"]
FAR = ["vertical:horizontal", "guilty:innocent", "acidic:alkaline", "major:minor", "odd:even"]


def test_search_and_export_load_no_model():
    script = (
        "import sys; from senselens.cli.app import app\n"
        "for words in (['search', 'wet'], ['export', 'warmth']):\n"
        "    app(['scales', *words], standalone_mode=False)\n"
        "assert 'torch' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert b"wet.a.01" in done.stdout
    assert b"warmth,high,warm,warm%3:00:02::" in done.stdout


def test_search_by_meaning_needs_no_shared_word(lens):
    assert "poor" in search_by_meaning(lens, "billionaire", top=15)["low"]


def test_merging_joins_like_scales_the_right_way_round(lens):
    merged, *others = select(lens, PAIRS, merge=0.5)
    assert [term.word for term in merged.terms] == ["wet", "damp", "dry"]
    assert len(others) == 3
    assert read_scales(long_form([merged]), lens.dictionary) == [merged]


def test_a_corpus_drops_unused_scales_and_ranks_the_rest_by_variance(lens):
    corpus = ["The poor beggar met a rich banker.", "Wealthy towns and penniless villages."]
    assert len(select(lens, PAIRS + FAR, corpus=["A [rich] one."])) == 5
    assert [s.name for s in select(lens, PAIRS + FAR, corpus=corpus, variance=1)] == ["poor:rich"]


def test_orthogonality_keeps_one_of_two_like_scales(lens):
    assert len({scale.name for scale in select(lens, PAIRS, orthogonality=4)} & {*PAIRS[:2]}) == 1


def test_the_commands_feed_each_other(run, tiny_model, write, tmp_path):
    def scales(*arguments):
        ran = run("scales", *arguments, "--model", tiny_model())
        assert ran.code == 0, ran.err
        return ran.out

    words = ["ant", "bee", "cat", "dog", "elk", "fox", "gnu", "hen", "jay", "owl", "pig", "rat"]
    ratings = write("word;mass\n" + "".join(f"{w};{n},5\n" for n, w in enumerate(words)))
    fitted, built, table = (tmp_path / name for name in ("f.csv", "b.safetensors", "t.csv"))
    assert "n = 12" in scales("fit", ratings, "--from", "none", "-o", fitted)
    scales("export", "mass", "wet.a.01:dry.a.01", "--scales", fitted, "-o", built)
    shown = scales("check", "--scales", built, "--ratings", ratings, "--column", "mass")
    assert "Not assessable" in shown
    assert "split-half" in shown
    scales("select", "--scales", built, "--variance", 1, "-o", table)
    assert pl.read_csv(table)["scale"].n_unique() == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["export", "valance"], "write valence"),
        (["export", "--scales", "missing.json"], "missing.json"),
        (["export", "--scales", "missing.safetensors"], "no file"),
        (["export", "--corpus", "texts.txt"], "--scales"),
        (["export", "-o", "out.doc"], "format"),
        (["check", "--column", "x"], "--ratings"),
        (["survey", "uses.csv"], "-o FOLDER"),
    ],
)
def test_bad_input_ends_in_one_sentence(run, arguments, cause):
    ran = run("scales", *arguments)
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    assert cause in ran.err


@pytest.mark.parametrize("option", ["--scales", "--dictionary"])
@pytest.mark.parametrize("name", ["mine.csv", "mine.safetensors"])
def test_an_export_never_overwrites_its_input(run, write, option, name):
    path = write("wet,dry\n", name)
    assert "is the input too" in run("scales", "export", option, path, "-o", path).err
    assert path.read_text() == "wet,dry\n"
