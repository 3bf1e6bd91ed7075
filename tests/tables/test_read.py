import datetime
import gzip
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from senselens.errors import InputError
from senselens.tables import check_output, open_table, read_table, write_table
from senselens.tables.cells import parse_number

CLEAN = 'id,text\n007,"Der heiße Tee, süß"\nnull,"He said ""no""; twice"\n'
ROWS = [("007", "Der heiße Tee, süß"), ("null", 'He said "no"; twice')]


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", expect=("text",), **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, expect=expect, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        gzip.compress(CLEAN.encode()),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "Tea survey\n\n" + CLEAN + "\n,\n  \n",
        "Exported,today\n" + CLEAN,
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("id,text", "ID, Text").replace(',"', ', "'),
        'id;text\n007;Der heiße Tee, süß\nnull;"He said ""no""; twice"\n',
        'id\ttext\n007\tDer heiße Tee, süß\nnull\tHe said "no"; twice\n',
        "".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in ROWS),
        json.dumps([{"id": id, "text": text} for id, text in ROWS], indent=2),
    ],
)
def test_files_as_people_save_them_give_the_same_rows(read, content):
    rows = read(content)
    assert rows.frame.rows() == ROWS
    assert rows.find("sentence", "text") == rows.frame.columns[1]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("heiß", "cp1252"),
        ("The café by the bank", "cp1252"),
        ("He said “no”, and paid £5 – twice", "cp1252"),
        ("Wielka fala uderzyła w plażę i zmyła ją całą", "cp1250"),
        ("Это большая волна на море", "cp1251"),
        ("大きな波が浜辺に来た。", "cp932"),
        ("Die große Welle überraschte die Mädchen", "mac-roman"),
    ],
)
def test_short_files_in_old_encodings_are_read_with_a_notice(read, caplog, text, encoding):
    assert read(f"text\n{text}\n".encode(encoding)).cells("text") == [text]
    assert "is read as" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(read, encoding):
    content = "text\n" + "plain words\n" * 30_000 + "El niño\n"
    assert read(content.encode(encoding)).cells("text")[-1] == "El niño"


def test_utf8_may_begin_after_all_that_is_looked_at(read, monkeypatch, caplog):
    monkeypatch.setattr("senselens.tables.source._DETECTED_BYTES", 16)
    assert read("text\nplain words\ncafé\n").cells("text")[-1] == "café"
    assert not caplog.text


def test_one_column_keeps_its_commas_and_quotes(read):
    texts = ["One, two, three", '"Go," she said', "a; b\tc | d"]
    assert read("text\n" + "\n".join(texts)).cells("text") == texts
    assert read('text\n"One, two"\nthree, four\n').cells("text") == ["One, two", "three, four"]


def test_stray_quotes_in_an_unquoted_file_swallow_no_rows(read):
    rows = read('id\ttext\n1\t" Open\n2\tmiddle\n3\tshut "\n4\t"Whole"\n')
    assert rows.cells("text") == ['" Open', "middle", 'shut "', '"Whole"']
    assert read('text\tnote\n" Open\nmiddle\tx\nshut "\n').frame.height == 3


def test_a_quote_that_never_closes_names_its_row(read):
    with pytest.raises(InputError, match=r"Row 3 .* quotation mark"):
        read('id,text\n1,"a, b"\n2,"c\n3,d\n')


def test_plain_text_is_a_text_a_line(read):
    rows = read('"Go," she said\n\ncontext\na\tb\n', "story.txt")
    assert rows.cells("text") == ['"Go," she said', "context", "a\tb"]
    assert list(rows.numbers) == [1, 3, 4]
    assert read("Text, context, and meaning\nA title\n", "essay.txt").frame.shape == (2, 1)
    assert read("An essay\n\n\tContext\n\tIt began.\n", "essay.txt").frame.shape == (3, 1)
    assert read("id\ttext\n1\ta\n", "sheet.txt").frame.rows() == [("1", "a")]


def test_rows_are_numbered_as_in_a_spreadsheet(read):
    assert list(read('Title\n\nid,text\n1,"a\nb"\n\n2,c\n').numbers) == [4, 6]


def test_a_table_without_a_header_keeps_all_its_rows(read):
    rows = read("quiet\tloud\nlow\thigh\n", "w.tsv", expect=["low", "high"], headerless=True)
    assert not rows.has_header
    assert rows.frame.rows() == [("quiet", "loud"), ("low", "high")]


def test_a_row_with_too_many_cells_keeps_them_and_its_place(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("id,text\n1,one, two\n2\n")
    (rows,) = open_table(path).batches()
    assert rows.frame.rows() == [("1", "one, two"), ("2", None)]
    assert list(rows.problems) == [0]
    with pytest.raises(InputError, match=r"Row 2 .* more cells"):
        read_table(path)


def test_repeated_and_blank_names_keep_their_columns(read):
    assert read(",text,text,\n1,a,b,c\n").frame.columns == ["", "text", "text_3", "column_4"]


def test_a_workbook_with_a_title_a_margin_and_a_cover_sheet(tmp_path):
    day = datetime.date(2020, 1, 2)
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet().write(0, 0, "Notes")
        sheet = book.add_worksheet()
        sheet.write(1, 1, "Title")
        sheet.write_row(3, 1, ["Text", "year", "id", "day"])
        sheet.write_row(4, 1, ["a", 1990, "007", day])
        sheet.write_row(6, 1, ["b", 2001, 8])
    rows = read_table(tmp_path / "t.xlsx", expect=["text"])
    assert rows.frame.rows() == [("a", 1990, "007", day), ("b", 2001, "8", None)]
    assert list(rows.numbers) == [5, 7]


def test_midnight_in_a_workbook_is_a_time_like_any_other(tmp_path):
    times = [datetime.datetime(2020, 1, 2, hour) for hour in (0, 6)]
    write_table(pl.DataFrame({"when": times}), tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx").frame["when"].to_list() == times


def test_a_folder_is_one_table_with_each_rows_file(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "a.csv").write_text("text,n\none,007\n")
    (tmp_path / "b" / "uses.jsonl").write_text('{"Text": "two", "n": 2, "more": true}\n')
    (tmp_path / "b" / "judgments.csv").write_text("who,what\nx,y\n")
    (tmp_path / "README.txt").write_text("About\n")
    assert read_table(tmp_path, expect=["text"]).frame.rows() == [
        ("one", "007", None, "a.csv"),
        ("two", "2", True, "b/uses.jsonl"),
    ]


def test_results_in_a_folder_are_read_only_where_it_holds_nothing_else(tmp_path):
    write_table(pl.DataFrame({"text": ["scored"]}), tmp_path / "out.csv", record={})
    assert read_table(tmp_path).cells("text") == ["scored"]
    (tmp_path / "in.csv").write_text("text\nraw\n")
    assert read_table(tmp_path).cells("text") == ["raw"]


@pytest.mark.parametrize("zipped", [False, True])
def test_standard_input_is_known_by_its_content(monkeypatch, zipped):
    frame = pl.DataFrame({"text": ["a"], "n": [1]})
    frame.write_parquet(parquet := io.BytesIO())
    content = gzip.compress(parquet.getvalue()) if zipped else parquet.getvalue()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    table = open_table("-")
    assert read_table(table).frame.equals(frame)
    assert read_table(table).frame.equals(frame)


def test_lists_and_frames():
    assert read_table(["a", "", None]).frame["text"].to_list() == ["a", "", None]
    assert read_table(pl.DataFrame({"text": ["é".encode()]})).cells("text") == ["é"]
    assert read_table([{"a": 1}, {"b": "x"}]).frame.rows() == [(1, None), (None, "x")]
    frame = pd.DataFrame({"text": ["a", None], 5: [1.5, None]})
    assert read_table(frame).frame.to_dict(as_series=False) == {
        "text": ["a", None],
        "5": [1.5, None],
    }


def test_numbers_with_decimal_commas(read):
    np.testing.assert_equal(read("text;x\na;1,5\nb;NA\nc;-2\n").floats("x"), [1.5, np.nan, -2])
    for cell in ("1,234", "many"):
        with pytest.raises(InputError, match=f"Row 2 .* '{cell}'"):
            read(f"text;x\na;{cell}\n").floats("x")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:-12], "Cannot read"),
        ("t.parquet", b"PAR1 and no more", "no Parquet"),
        ("t.xlsx", b"PK\x03\x04 and no more", "no workbook"),
        ("t.jsonl", b"[1, 2]\n", "not JSON Lines"),
        ("t.json", b'[\n{"text": "a"},\n{"text": "b"},\n]', "not JSON .*line 4"),
        ("t.csv", "text\né\n".encode() * 40_000 + b"\xff", "UTF-8"),
        ("t.csv", "text\ncafé\n".encode() + b"na\xefve\n", "one encoding .*na\ufffdve"),
        ("t.csv", "text\n".encode("utf-8-sig") + b"na\xefve\n", "one encoding .*na\ufffdve"),
        ("t.csv", "text\nłódź\n".encode("cp1250"), "may be cp1250"),
        ("t.csv", "text\nA naïve man paid £5\n".encode("cp1252"), "cannot be told"),
        ("t.csv", "text\nseñor à è\n".encode("cp1252"), "cannot be told"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_name_the_cause(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


def test_a_missing_file_or_column_is_named(read, tmp_path):
    with pytest.raises(InputError, match="no file"):
        read_table(tmp_path / "none.csv")
    with pytest.raises(InputError, match=r"no column 'text'.*'id', 'body'"):
        read("id,body\n1,a\n").require("text")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [(["1,000", "0,5"], [1, 0.5]), (["\u22122", "<NA>", "na"], [-2, np.nan, np.nan])],
)
def test_a_column_settles_what_its_commas_mean(cells, numbers):
    np.testing.assert_equal(read_table(cells).floats("text"), numbers)


@pytest.mark.parametrize("cells", [["1,000"], ["1.000", "0,5"], ["1_0"], ["inf"]])
def test_numbers_in_doubt_are_refused_by_both_parsers(cells):
    with pytest.raises(InputError, match="Row 1"):
        read_table(cells).floats("text")
    if len(cells) == 1:
        with pytest.raises(ValueError, match=cells[0]):
            parse_number(cells[0])


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_columns_named_like_patterns_are_ordinary(tmp_path, ending):
    rows = [{"^x$": "a", "*": 1.5, "x": "b", "^.*$": [1]}, {"^x$": "c", "*": 2.5, "^.*$": "d"}]
    path = tmp_path / f"t.{ending}"
    for table in (rows, pd.DataFrame(rows)):
        check_output(path, open_table(table))
        write_table(read_table(table).frame, path)
        for back in (read_table(path), read_table(tmp_path)):
            assert back.frame.columns[:4] == list(rows[0])
            assert back.cells("^x$") + back.cells("^.*$") == ["a", "c", "[1]", "d"]
            assert back.floats("*").tolist() == [1.5, 2.5]
