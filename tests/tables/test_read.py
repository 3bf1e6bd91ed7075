import csv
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
from senselens.paths import TableFile
from senselens.settings import Settings
from senselens.tables import check_not_input, check_output, open_table, read_table, write_table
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
    "text",
    ["heiß", "café", "He said “no”, and paid £5 – twice", "Seán Ó Súilleabháin", "andò là", "à è"],
)
def test_short_western_files_are_read_with_a_notice(read, caplog, text):
    assert read(f"text\n{text}".encode("cp1252")).cells("text") == [text]
    assert "is read as cp1252" in caplog.text and "`encoding`" in caplog.text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("łódź", "cp1250"), ("волна", "cp1251"), ("波が来た", "cp932"), ("große", "mac-roman")],
)
def test_the_option_settles_any_other_encoding(tmp_path, caplog, text, encoding):
    path = tmp_path / "t.csv"
    path.write_bytes(f"text\n{text}\n".encode(encoding))
    assert read_table(TableFile(str(path), encoding)).cells("text") == [text]
    assert read_table(TableFile(str(tmp_path), encoding)).cells("text") == [text]
    for written in (encoding, "utf-8", "utf-16"):
        path.write_bytes(f"text\n{text}\n".encode(written))
        assert read_table(TableFile(str(path), encoding, is_main=False)).cells("text") == [text]
    assert not caplog.text


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(InputError, match="no encoding"):
        Settings(encoding=name)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_the_first_accent_may_come_late(read, monkeypatch, encoding):
    monkeypatch.setattr("senselens.tables.source._SAMPLE_BYTES", 2048)
    content = "text\n" + "plain words\n" * 3000 + "El niño\n"
    assert read(content.encode(encoding)).cells("text")[-1] == "El niño"


def test_long_cells_leave_the_csv_modules_limit_alone(read):
    before = csv.field_size_limit()
    assert read("text\n" + "a" * (before + 1)).cells("text") == ["a" * (before + 1)]
    assert csv.field_size_limit() == before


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
        # From Python 3.13, the line is that of the comma and not that of the bracket.
        ("t.json", b'[\n{"text": "a"},\n{"text": "b"},\n]', "not JSON .*line [34]"),
        ("t.csv", "text\né\n".encode() * 140_000 + b"\xff\n", "not utf-8 .*`encoding`"),
        ("t.dic", b"3\nhello/S\n", "no LIWC"),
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
    rows = [{"^x$": "=a", "*": 1.5, "x": "b", "^.*$": [1]}, {"^x$": "c", "*": 2.5, "^.*$": "d"}]
    path = tmp_path / f"t.{ending}"
    for table in (rows, pd.DataFrame(rows)):
        check_output(path, open_table(table))
        write_table(read_table(table).frame, path)
        for back in (read_table(path), read_table(tmp_path)):
            assert back.frame.columns[:4] == list(rows[0])
            assert back.cells("^x$") + back.cells("^.*$") == ["=a", "c", "[1]", "d"]
            assert back.floats("*").tolist() == [1.5, 2.5]


SPEECHES = [["Speaker", "Party", "Speech"], ["A", "Left", "We agree."], ["B", "Right", "No, sir."]]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, cells in enumerate(rows):
                sheet.write_row(number, 0, cells)
    return path


@pytest.mark.parametrize("title", [[["Debates"]], [["Debates, 2019"], [], ["From", "Hansard"], []]])
def test_a_title_is_left_out_whatever_the_columns_are_called(tmp_path, title):
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows(title + SPEECHES)
    for path in (tmp_path / "t.csv", workbook(tmp_path / "t.xlsx", Data=title + SPEECHES)):
        frame = read_table(path, expect=["text"]).frame
        assert [frame.columns, *map(list, frame.rows())] == SPEECHES


def test_a_header_over_texts_with_commas_is_no_title(read):
    texts = ["Yes, we can", "No, we cannot", "Well, maybe"]
    assert read("Speech\n" + "\n".join(texts)).cells("Speech") == texts


def test_the_data_may_follow_a_codebook_and_a_sheet_may_be_named(tmp_path):
    codebook = [["Variable", "Meaning"], ["Speech", "What was said"], ["Party", "Its party"]]
    path = workbook(tmp_path / "t.xlsx", Codebook=codebook, Data=SPEECHES)
    for expect in (["text"], ["Speech"]):
        assert read_table(path, expect=expect).frame.columns == SPEECHES[0]
    for sheet in ("codebook", "1"):
        assert read_table(TableFile(str(path), sheet=sheet)).frame.columns == codebook[0]
    with pytest.raises(InputError, match="no sheet 'Notes'; choose from 'Codebook', 'Data'"):
        read_table(TableFile(str(path), sheet="Notes"))


def test_a_stray_cell_in_the_far_corner_is_one_more_row(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "a wave"])
        sheet.write("XFD100000", 7)
    rows = read_table(tmp_path / "t.xlsx", expect=["text"])
    assert rows.frame.rows() == [("a wave", None), (None, 7)]
    assert list(rows.numbers) == [2, 100_000]


def test_xlsx_cells_are_measured_in_utf16_units(tmp_path):
    path, fits = tmp_path / "t.xlsx", "🌊" * 16_383
    write_table(pl.DataFrame({"text": [fits]}), path)
    assert read_table(path).cells("text") == [fits]
    with pytest.raises(InputError, match="cannot hold"):
        check_output(path, open_table([fits + "🌊"]))
    with pytest.raises(InputError, match="cannot hold"):
        write_table(pl.DataFrame({"text": [fits + "🌊"]}), path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "t.csv",
            '"","docname","from","to","pre","keyword","post"\n1,a,4,4,A huge,wave,", he said"',
        ),
        ("t.txt", "File\tLeft Context\tHit\tRight Context\na.txt\tA huge \twave\t, he said\n"),
        ("t.txt", "a.txt\tA huge\twave\t, he said\n"),
        (
            "t.csv",
            'corpus,bnc\nsubcorpus,-\nsize,1\nquery,"[lemma=""wave""]"\n\n'
            'Reference,Left,KWIC,Right\nx,</s><s> A huge,wave,", he said </s>"\n',
        ),
    ],
)
def test_a_concordance_is_joined_around_its_keyword(read, name, content):
    joined = read(content, name).frame.select("text", "start", "end")
    assert joined.rows() == [("A huge wave, he said", 7, 11)]


def test_named_lists_of_words_are_groups(read):
    sets = {"birds": ["wren", "lark"], "pests": ["rat"]}
    wanted = [("birds", "wren"), ("birds", "lark"), ("pests", "rat")]
    assert read_table(sets).frame.rows() == wanted
    for indent in (None, 1):
        assert read(json.dumps(sets, indent=indent), "t.json").frame.rows() == wanted
    assert read_table({"text": ["a"], "n": [1]}).frame.rows() == [("a", 1)]


def test_a_liwc_dictionary_gives_a_row_for_each_word_and_category(read, caplog):
    content = "%\n01\tHarm\n2  care (Caring)\n%\nkill*\t01\nlook after 1 2\n\nlike\t(2)1/2\n"
    assert read(content, "moral.dic").frame.rows() == [
        ("Harm", "kill*"),
        ("Harm", "look after"),
        ("care", "look after"),
    ]
    assert "line 8" in caplog.text


def test_a_list_has_comments_and_no_header_further_down(read):
    content = ";;;;\n; Cite us, please\n# A list\nbank\n#tag\n\nword\nwave\n"
    rows = read(content, "list.txt", expect=["word"], headerless=True)
    assert rows.cells("column_1") == ["bank", "#tag", "word", "wave"]


def test_a_linked_folder_is_read_once(tmp_path):
    for folder in ("corpus", "elsewhere"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "t.csv").write_text(f"text\n{folder}\n")
    (tmp_path / "corpus" / "linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "corpus" / "loop").symlink_to(tmp_path / "corpus")
    rows = read_table(tmp_path / "corpus").frame.rows()
    assert rows == [("elsewhere", "linked/t.csv"), ("corpus", "t.csv")]
    with pytest.raises(InputError, match="the input too"):
        check_not_input([tmp_path / "corpus"], [tmp_path / "corpus" / "linked" / "t.csv"])


@pytest.mark.parametrize("odd", ["plain", 'a ""quote""\nand a line', "a\x1fb", ""])
def test_a_regular_file_reads_as_it_does_with_a_blank_line(tmp_path, monkeypatch, odd):
    monkeypatch.setattr("senselens.tables.table.BATCH_ROWS", 2)
    lines = f'text,^x$\none,1\n"{odd}",2\n5" nail,\n'
    found = []
    for name, content in {"regular.csv": lines, "blank.csv": lines + "\n,\nlast,4\n"}.items():
        (tmp_path / name).write_text(content)
        batches = list(open_table(tmp_path / name).batches())
        rows = [zip(batch.numbers, batch.frame.rows(), strict=True) for batch in batches]
        found.append([row for batch in rows for row in batch])
    assert found[0] == found[1][:3]
    assert found[0][2] == (4, ('5" nail', None))
