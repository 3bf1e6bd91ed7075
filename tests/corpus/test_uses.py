import pickle

import pandas as pd
import pytest

from senselens.corpus import Finding, gather_terms, table_uses
from senselens.errors import InputError
from senselens.lexicon.dictionary import open_dictionary
from senselens.text.uses import Use

DICTIONARY = open_dictionary()


def uses_of(table, **finding):
    return table_uses(table, DICTIONARY, Finding(**finding))


@pytest.mark.parametrize(
    ("row", "marked", "start"),
    [
        ({"Text": "A [wave] hit"}, "A [wave] hit", 3),
        ({"context": "He [sic] waved", "WORD": " wave "}, "He [sic] [waved]", 9),
        ({"sentence": "bank by bank", "word": "bank", "start": 8, "end": 12}, "bank by [bank]", 8),
        ({"text": "[1] bank", "start": "4.0", "end": "8.0"}, "[1] [bank]", 4),
        ({"text": "A [wave] hit", "start": 3, "end": 7}, "A [wave] hit", 3),
        ({"text": "🌊 geese", "target": "goose"}, "🌊 [geese]", 2),
        ({"text": "A [wave] hit", "target": "hit"}, "A [wave] hit", 3),
        ({"text": "cut \ud83d [wave]"}, "cut \ufffd [wave]", 7),
        (
            {"text": "A bank", "word": "bank", "start": "NA", "end": "NA", "pos": "NA"},
            "A [bank]",
            2,
        ),
        ({"text": "A bank", "start": 0, "senselens_start": 2, "end": 6}, "A [bank]", 2),
    ],
    ids=range(10),
)
def test_offsets_win_over_the_word_and_the_word_over_brackets(row, marked, start):
    found = uses_of([row])
    assert (found.uses[0].marked, found.frame["start"][0]) == (marked, start)


@pytest.mark.parametrize(
    ("row", "status"),
    [
        ({"text": " "}, "empty text"),
        ({"text": ["A", "wave"]}, "text is no string"),
        ({"text": "A wave", "target": "1"}, "no target"),
        ({"text": "[A] [wave]"}, "several targets in brackets"),
        ({"text": "The [embankment]", "word": "bank"}, "word not found"),
        ({"text": "A wave", "start": 2, "end": 40}, "offsets outside the text"),
        ({"text": "A wave", "start": 2, "end": None}, "offsets are not two whole numbers"),
        ({"text": "A wave", "start": 1.5, "end": 6}, "offsets are not two whole numbers"),
        ({"text": "A wave", "word": "a", "start": 2, "end": 6}, "offsets contradict the word"),
        ({"text": "A wave", "start": 1, "end": 2}, "blank target"),
        ({"text": "A huge wave", "start": 3, "end": 9}, "offsets cut a word"),
        ({"text": "A huge wave", "start": 8, "end": 11}, "offsets seem to count from 1"),
        ({"text": "Then a [wave]", "start": 0, "end": 4}, "offsets contradict the brackets"),
        (
            {"text": "A big wave", "target": "wave", "start": 2, "end": 5},
            "offsets contradict the target",
        ),
        ({"text": "Thank you. [Applause]"}, "brackets hold a note and no target"),
        ({"text": "A [wave]", "pos": "DET"}, "unknown part of speech"),
        (
            {"text": "'=a wave", "target": "wave", "start": 3, "end": 7},
            "offsets do not count the text's leading apostrophe",
        ),
    ],
)
def test_a_row_without_a_target_says_why(row, status):
    found = uses_of([row])
    assert (found.uses, found.frame["status"].to_list()) == ([None], [status])


def test_dwug_files_as_they_are(tmp_path):
    (tmp_path / "uses.csv").write_text(
        "lemma\tpos\tcontext\tindexes_target_token\n"
        'lane_nn\tnn2@_vvz\t" Down the lanes\t11:16\n'
        'tip_vb\tvvd\tHe tipped it "\t3:9\n'
    )
    assert uses_of(tmp_path / "uses.csv").uses == [
        Use('" Down the lanes', 11, 16, "lane", "n"),
        Use('He tipped it "', 3, 9, "tip", "v"),
    ]


@pytest.mark.parametrize("content", ["wave\nkeep track\n", "n,Term\n1,wave\n2,keep track\n", None])
def test_terms_give_a_row_for_each_use(tmp_path, content):
    terms = "wave, keep track"
    if content:
        (terms := tmp_path / "terms.txt").write_text(content)
    found = uses_of(["Waves on waves", "Nothing", "", "I kept track"], terms=terms)
    assert found.frame.select("row", "term", "target", "status").rows() == [
        (0, "wave", "Waves", "ok"),
        (0, "wave", "waves", "ok"),
        (1, None, None, "no term in the text"),
        (2, None, None, "empty text"),
        (3, "keep track", "kept track", "ok"),
    ]


def test_a_term_in_brackets_is_read_as_if_they_had_marked_it():
    assert uses_of(["A [wave]"], terms="wave").uses == uses_of(["A [wave]"]).uses
    assert uses_of(["A [wave]"], word="wave").uses == uses_of(["A [wave]"]).uses
    assert uses_of(["Wave on [wave]"], word="wave").uses == [Use("Wave on wave", 8, 12)]


def test_a_sample_is_seeded_per_group_and_ignores_the_shards(monkeypatch):
    table = pd.DataFrame({"text": "a wave and a bank", "year": [1] * 197 + [2] * 3})

    def sample(seed):
        return uses_of(table, terms=["wave", "bank"], sample=5, by="Year", seed=seed).frame

    first = sample(0)
    assert first["row"].is_sorted()
    assert [(first["row"] < 197).sum(), (first["row"] >= 197).sum()] == [10, 6]
    assert not first.equals(sample(1))
    monkeypatch.setattr("senselens.corpus.uses._SPARSE_SHARD_BYTES", 1000)
    assert first.equals(sample(0))


def test_a_sample_of_rows_takes_only_rows_with_a_target():
    assert uses_of(["[a]", "b", "[c]"], sample=5).frame["target"].to_list() == ["a", "c"]


@pytest.mark.parametrize(
    "finding",
    [
        {"word": " "},
        {"word": "a", "terms": ["a"]},
        {"sample": 0},
        {"by": "text"},
        {"terms": "missing.txt"},
    ],
)
def test_options_that_cannot_work_are_refused(finding):
    with pytest.raises(InputError):
        uses_of(["a"], **finding)


def targets(table, **finding):
    return uses_of(table, **finding).frame["target"].to_list()


@pytest.mark.parametrize("times", [(0, 4, 9), (0, 2400, 5000), ("0:00", "0:04", "0:09")])
def test_times_are_not_offsets(caplog, times):
    texts = ["Then a [wave] hit.", "She gave a [wave]."]
    table = {"start": times[:2], "end": times[1:], "text": texts}
    assert targets(table) == targets(table, word="wave") == ["wave", "wave"]
    assert "'start' and 'end'" in caplog.text
    unmarked = table | {"text": ["Then a wave hit.", "She gave a wave."]}
    assert targets(unmarked) == [None, None]


def test_offsets_from_r_name_the_cause():
    table = {"text": ["A huge wave hit.", "One wave."], "start": [8, 5], "end": [11, 8]}
    with pytest.raises(InputError, match="count from 1"):
        uses_of(table)


def test_the_model_gets_the_cleaned_text_and_the_output_the_cell_as_written():
    found = uses_of(["<p>The con-\n\ufb02ict &amp; us"], terms="conflict")
    assert found.uses == [Use("The conflict & us", 4, 12)]
    assert found.frame.select("target", "start", "end").rows() == [("con-\n\ufb02ict", 7, 16)]


def test_the_capitals_of_one_word_for_all_rows_count():
    found = uses_of(["Tell us of the US", "Tell us"], word="US").frame
    assert found.select("start", "status").rows() == [
        (15, "ok"),
        (None, "word found only without its capitals"),
    ]
    assert targets([{"text": "A bank", "word": "BANK"}]) == ["bank"]


def test_of_two_columns_the_one_with_sentences_is_the_text():
    row = {"context": "news", "sentence": "A huge wave hit."}
    assert targets([row], word="wave") == ["wave"]
    with pytest.raises(InputError, match=r"'context' and 'sentence' .*`text_column`"):
        uses_of([row | {"context": "The storm had grown all night."}], word="wave")


@pytest.mark.parametrize(
    ("texts", "is_foreign"),
    [
        (["Die Maus fraß den Käse.", "Eine Maus lief durch die Küche."], True),
        (["Il lupo è in città, e non ha paura di niente."], True),
        (["医生说这种疾病很难治。"], True),
        (
            ["Wolves killed nine ewes near Oberammergau.", "omg lol dis mouse iz cute, love it"],
            False,
        ),
        (["Maus"], False),
    ],
)
def test_texts_in_another_language_get_a_message(caplog, texts, is_foreign):
    uses_of(texts, content_words=True)
    assert ("`language`, and a `model`" in caplog.text) == is_foreign


def test_terms_come_with_their_categories(tmp_path):
    (tmp_path / "m.dic").write_text("%\n1\tharm\n2\tfear\n%\nkill*\t1\t2\nflee\t2\n")
    terms = gather_terms([str(tmp_path / "m.dic"), "=plan"])
    assert terms == ["kill*", "flee", "=plan"]
    assert pickle.loads(pickle.dumps(terms)).categories() == {"kill*": "harm; fear", "flee": "fear"}
    assert Finding(terms={"a": ["x", "y"], "b": ["x"]}).terms.categories() == {
        "x": "a; b",
        "y": "a",
    }


def test_the_capitals_of_headings_and_of_whole_lists_do_not_count(tmp_path):
    (tmp_path / "g.csv").write_text("term,definition\nRing Buffer (RB),a queue\nShard,a slice\n")
    assert gather_terms([tmp_path / "g.csv"]) == ["ring buffer", "RB", "shard"]
    listed = [f"ABANDON{letter}" for letter in "ABCDEFGHIJ"]
    assert Finding(terms=listed).terms == list(map(str.lower, listed))
    assert Finding(terms=[term[-3:] for term in listed]).terms[0] == "ONA"


def test_rare_brackets_beside_offsets_are_an_editors():
    edited = {"text": "A wave hit [the mayor].", "start": 2, "end": 6}
    found = uses_of([edited | {"text": "A wave hit him."}] * 15 + [edited])
    assert found.uses[-1] == Use(edited["text"], 2, 6)
