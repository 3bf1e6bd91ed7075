import csv
import json
import zipfile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens.errors import InputError
from senselens.tables import check_output, open_table, read_table, record_path, write_table

FORMATS = ["csv", "tsv", "jsonl", "parquet", "xlsx", "csv.gz"]
PIECES = [*"=+-@'\",;\t\n\r a1é😀\x01", "_x000D_", "<r>", "</r>", "null", "007"]
cells = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)


@pytest.mark.parametrize("ending", FORMATS)
@given(rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=5))
def test_any_cells_come_back_as_they_went_in(tmp_path_factory, ending, rows):
    path = tmp_path_factory.getbasetemp() / f"round.{ending}"
    frame = pl.DataFrame(rows, ["text", "=x"], orient="row").with_columns(id=pl.lit("1"))
    write_table(frame.iter_slices(2), path, record={})
    assert read_table(path, expect=["text"]).frame.to_dicts() == frame.to_dicts()


def test_formulas_get_an_apostrophe_and_numbers_do_not(tmp_path):
    texts = ["=1+1", "@me", "-dash", "+x", "-1.5", "+2e3", "'=own", "a=b"]
    write_table(pl.DataFrame({"-name": texts, "n": -1}), tmp_path / "t.csv")
    header, *rows = csv.reader((tmp_path / "t.csv").read_text().splitlines())
    assert header == ["'-name", "n"]
    assert [row[0] for row in rows] == ["'=1+1", "'@me", "'-dash", "'+x", *texts[4:]]


def test_apostrophes_stay_unless_the_record_is_about_this_file(tmp_path):
    path = tmp_path / "t.csv"
    write_table(pl.DataFrame({"text": ["=a"]}), path)
    assert read_table(path).cells("text") == ["=a"]
    path.write_text("text\n'=b\n")
    assert read_table(path).cells("text") == ["'=b"]
    record_path(path).unlink()
    assert read_table(path).cells("text") == ["'=b"]


def test_a_workbook_holds_no_formula_or_link(tmp_path):
    texts = ["=1+1", "{=A1}", "https://example.org", "<r></r></is><f>1</f><is><r></r>"]
    write_table(pl.DataFrame({"text": texts}), tmp_path / "t.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"hyperlink" not in sheet


def test_json_lines_are_exact(tmp_path):
    objects = [
        {"id": 1, "meta": {"a": [1, None]}, "big": 2**70, "text": "cut \ud83d", "x": 0.1},
        {"id": "1", "meta": None, "big": 1, "text": "=a", "x": 1e-7},
    ]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(each) + "\n" for each in objects))
    frames = (rows.frame for rows in open_table(tmp_path / "in.jsonl").batches())
    write_table(frames, tmp_path / "out.jsonl")
    assert [json.loads(line) for line in (tmp_path / "out.jsonl").open()] == objects


@pytest.mark.parametrize("ending", FORMATS)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, ending):
    def frames():
        yield pl.DataFrame({"a": [1]})
        raise InputError("Broken.")

    path = tmp_path / f"t.{ending}"
    path.write_text("old")
    with pytest.raises(InputError, match="Broken"):
        write_table(frames(), path, record={})
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_the_record_stands_beside_the_table(tmp_path):
    write_table(pl.DataFrame({"a": [1]}), tmp_path / "t.parquet", record={"layers": [7]})
    record = json.loads((tmp_path / "t.parquet.json").read_text())
    assert record["layers"] == [7]
    assert record["version"]


def test_outputs_that_cannot_work_are_refused_early(tmp_path):
    with pytest.raises(InputError, match="format"):
        check_output(tmp_path / "t.doc")
    with pytest.raises(InputError, match="no folder"):
        check_output(tmp_path / "none" / "t.csv")
    with pytest.raises(InputError, match=r"Row 2 .* xlsx cannot hold"):
        check_output(tmp_path / "t.xlsx", open_table(["a", "b" * 40_000]))
