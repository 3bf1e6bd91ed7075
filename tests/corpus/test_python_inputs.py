"""Tables and terms as Python users hand them over."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import senselens
from senselens import Use
from senselens.errors import InputError

SCALE = "bad.a.01:good.a.01"
USE = Use("a [sic] wave", 8, 12)


@pytest.mark.parametrize(
    "terms",
    [
        pd.Series(["wave", None]),
        pd.array(["wave", None], "string"),
        pl.Series(["wave", None]),
        ["wave", np.nan],
        pd.DataFrame({"term": ["wave"]}),
        iter(["wave"]),
    ],
)
def test_any_collection_serves_as_terms(tiny_lens, terms):
    assert tiny_lens.score(["none nan wave"], SCALE, terms=terms)["term"].to_list() == ["wave"]


def test_a_chunked_reader_is_one_table(tiny_lens):
    chunks = pd.read_csv(io.StringIO("text,n\na [wave],1\na [bank],\na [day],3\n"), chunksize=2)
    assert tiny_lens.score(chunks, SCALE)["target"].to_list() == ["wave", "bank", "day"]


@pytest.mark.parametrize("table", [[USE], [{"text": USE, "n": 1}], pd.DataFrame({"text": [USE]})])
def test_a_use_stands_for_a_text(tiny_lens, table):
    expected = tiny_lens.space(SCALE).scores(tiny_lens.embed([USE])).item()
    assert list(tiny_lens.score(table, SCALE)[SCALE]) == [pytest.approx(expected, abs=1e-4)]


@pytest.mark.parametrize("name", ["^x$", "*"])
def test_a_column_may_be_named_like_a_pattern(tiny_lens, tmp_path, name):
    texts = [f"=a [wave] {number}" for number in range(10)]
    table = pl.DataFrame({"text": texts, name: ["a", "b"] * 5, "^.*$": list("vwxyz") * 2})
    direct = tiny_lens.contrast(table, by=name, scales=SCALE, mask=True).table["difference"]
    tiny_lens.score(table, SCALE, mask=True, out=tmp_path / "s.csv")
    for scored in (tmp_path / "s.csv", tiny_lens.score(table, SCALE, mask=True)):
        found = tiny_lens.contrast(scored, by=name, unit="^.*$").table["difference"]
        assert found.to_list() == pytest.approx(direct.to_list(), abs=1e-4)
    words = pl.DataFrame({"word": list("abcdefghij"), name: ["a", "b"] * 5})
    assert tiny_lens.contrast(words, by=name, scales=SCALE).table["n_group"][0] == 5


def test_the_output_cannot_replace_the_terms(tiny_lens, tmp_path):
    (terms := tmp_path / "terms.csv").write_text("wave\n")
    with pytest.raises(InputError, match="is the input too"):
        tiny_lens.score(["a wave"], SCALE, terms=terms, out=terms)


def test_explanations_as_a_frame(tiny_lens):
    frame = tiny_lens.explain_all(["a [wave] hit a [beach]"], scales=[SCALE], frame=True)
    first, second = tiny_lens.explain_all(["a [wave] hit a [beach]"], scales=[SCALE])
    assert frame.select("use", "target", "sense", "score").rows() == [
        (number, each.target, each.definitions[0].sense, each.scales[0].score)
        for number, each in enumerate([first, second])
    ]


def test_dir_lists_the_surface():
    assert {"Lens", "Use", "studies"} <= set(dir(senselens))
    assert all(hasattr(senselens, name) for name in dir(senselens))
    assert "lazy" not in dir(senselens)
