import gc
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from senselens import Lens
from senselens.corpus import Finding
from senselens.errors import InputError
from senselens.scales.scale import Scale
from senselens.scales.words import word_vectors
from senselens.tables import read_table

SCALE = "bad:good"
TEXTS = ["A huge [wave] hit the beach.", "No target", "=She sat by the [bank]."]
MARKED = [TEXTS[0], TEXTS[2]]


def expected(lens, texts):
    return lens.space(SCALE).scores(lens.embed(texts))[:, 0]


def test_every_row_keeps_its_place(tiny_lens, caplog):
    frame = tiny_lens.score(TEXTS, scales=[SCALE], vectors=True)
    assert frame.columns == ["text", "target", "start", "end", "status", SCALE, "vector"]
    assert frame.drop(SCALE, "vector").rows() == [
        (TEXTS[0], "wave", 8, 12, "ok"),
        (TEXTS[1], None, None, None, "no target"),
        (TEXTS[2], "bank", 17, 21, "ok"),
    ]
    assert frame[SCALE][1] is None
    np.testing.assert_allclose(frame[SCALE][[0, 2]], expected(tiny_lens, MARKED), atol=1e-4)
    np.testing.assert_allclose(
        frame["vector"][[0, 2]].to_numpy(), tiny_lens.embed(MARKED), atol=1e-5
    )
    assert "1 no target" in caplog.text


def test_a_pandas_frame_keeps_its_index_and_types(tiny_lens):
    given = pd.DataFrame(
        {"text": TEXTS, "Status": pd.Categorical([*"aba"]), 3: [{1}, None, 2], SCALE: 1},
        index=pd.Index(["x", "x", "z"], name="key"),
    )
    frame = tiny_lens.score(given, SCALE)
    pd.testing.assert_frame_equal(frame.iloc[:, :4], given)
    assert list(frame["senselens_status"]) == ["ok", "no target", "ok"]
    assert list(frame["senselens_" + SCALE].isna()) == [False, True, False]


def test_offsets_are_added_unless_they_gave_every_target(tiny_lens):
    given = pl.DataFrame({"text": ["a wave", "a [bank]"], "start": [2, None], "end": [6, None]})
    assert tiny_lens.score(given[:1], SCALE).columns[3:] == ["target", "status", SCALE]
    assert tiny_lens.score(given, SCALE)["senselens_start"].to_list() == [2, 3]


def test_neighbours_and_shards_do_not_change_a_score(tiny_lens, corpus_file, small_shards):
    frame = tiny_lens.score(corpus_file(200), SCALE).drop_nulls()
    alone = [expected(tiny_lens, [text])[0] for text in frame["text"][::20]]
    np.testing.assert_allclose(frame[SCALE][::20], alone, atol=1e-4)


@pytest.mark.parametrize(
    ("option", "word"), [({"mask": True}, "[MASK]"), ({"replace": "it"}, "it")]
)
def test_the_target_can_be_hidden_from_the_model(tiny_lens, option, word):
    frame = tiny_lens.score(["a [wave] hit", "a [river bank] hit"], SCALE, vectors=True, **option)
    assert frame["target"].to_list() == ["wave", "river bank"]
    hidden = tiny_lens.embed([f"a {word} hit"] * 2, span=(2, 2 + len(word)))
    np.testing.assert_allclose(frame["vector"].to_numpy(), hidden, atol=1e-5)


def test_whole_texts_need_no_target(tiny_lens):
    frame = tiny_lens.score(["a good day", ""], SCALE, whole_text=True, vectors=True)
    assert frame.columns == ["text", "status", SCALE, "vector"]
    whole = tiny_lens.embed(["[a good day]"])[0]
    np.testing.assert_allclose(frame["vector"][0], whole, atol=1e-5)


def test_top_and_all_scales_of_ones_own(tiny_model, tiny_lens):
    pairs = {"row": ("bad.a.01", "good.a.01"), "status": ("cold.a.01", "hot.a.01")}
    own = [Scale.between(*map(tiny_lens.dictionary.sense, pairs[name]), name) for name in pairs]
    frame = Lens(tiny_model(), scales=own, precision="fp32").score(
        MARKED, "row", all_scales=True, top=1
    )
    assert frame.columns[4:] == ["status", "row", "senselens_status", "top_1", "top_1_score"]
    for row in frame.drop("status").rename({"senselens_status": "status"}).to_dicts():
        assert row["top_1_score"] == pytest.approx(row[row["top_1"]], abs=1e-4)


def test_top_scales_are_those_that_explain_shows(lens):
    row = lens.score(TEXTS, "valence", top=2).row(0, named=True)
    assert [row["top_1"], row["top_2"]] == [s.scale for s in lens.explain(TEXTS[0], top=2).scales]
    assert lens.score(TEXTS, "valence", top=1, mask=True)["top_1"].null_count() == 1


def test_a_table_of_words_is_read_as_a_word_list(tiny_lens, caplog):
    frame = tiny_lens.score(pl.DataFrame({"Word": ["wave ", None, "bank"], "n": "x"}), SCALE)
    vectors = word_vectors(tiny_lens.builder(), ["wave", "bank"])
    assert frame.columns == ["Word", "n", "status", SCALE]
    np.testing.assert_allclose(
        frame[SCALE].drop_nulls(), tiny_lens.space(SCALE).scores(vectors)[:, 0], atol=1e-4
    )
    assert "neutral sentences" in caplog.text
    with pytest.raises(InputError, match="no column 'text'"):
        tiny_lens.score(pl.DataFrame({"body": ["A huge wave hit"], "word": ["wave"]}), SCALE)


def test_unmatched_texts_can_be_left_out(tiny_lens):
    finding = Finding(drop_unmatched=True)
    frame = tiny_lens.score(["Waves on waves", "Nothing"], SCALE, terms=["wave"], finding=finding)
    assert frame["start"].to_list() == [0, 9]


def test_a_target_that_the_model_cannot_read_has_no_score(tiny_lens):
    frame = tiny_lens.score(["[" + "wave " * 200 + "]", "a [wave]"], SCALE)
    assert "tokens" in frame["status"][0]
    assert frame[SCALE].is_null().to_list() == [True, False]


def test_no_result_is_an_error_but_no_rows_are_not(tiny_lens):
    with pytest.raises(InputError, match="2 no target"):
        tiny_lens.score(["a", "b"], SCALE)
    assert tiny_lens.score([], SCALE).shape == (0, 6)


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_our_output_reads_back_to_the_same_scores(run, tiny_options, tmp_path, ending):
    given, once, twice = tmp_path / "in.csv", tmp_path / f"1.{ending}", tmp_path / "2.parquet"
    pl.DataFrame({"id": ["007", "null", "1e3"], "text": TEXTS}).write_csv(given)
    assert run("score", given, "-s", SCALE, "-o", once, *tiny_options).code == 0
    assert run("score", once, "-s", SCALE, "-o", twice, *tiny_options).code == 0
    rows = read_table(twice)
    assert (rows.cells("id"), rows.cells("text")) == (["007", "null", "1e3"], TEXTS)
    assert rows.cells("senselens_target") == ["wave", "", "bank"]
    np.testing.assert_allclose(rows.floats(SCALE), rows.floats("senselens_" + SCALE), atol=1e-4)
    record = json.loads((tmp_path / f"1.{ending}.json").read_text())
    assert {"revision", "layers", "precision", "version"} <= record.keys()
    assert (record["scales"], record["statuses"]) == ([SCALE], {"ok": 2, "no target": 1})


def test_a_run_without_results_fails_and_leaves_nothing(run, tiny_options, tmp_path):
    (given := tmp_path / "in.txt").write_text("No target\n")
    ran = run("score", given, "-s", SCALE, "-o", tmp_path / "out.csv", *tiny_options)
    assert (ran.code, "[brackets]" in ran.err) == (2, True)
    assert list(tmp_path.iterdir()) == [given]


def test_the_input_is_never_overwritten(run, corpus_file):
    path = corpus_file(3)
    assert "is the input too" in run("score", path, "-o", path).err
    assert "is the input too" in run("score", path.parent, "-o", path).err


def test_an_output_in_the_input_folder_can_be_written_again(tiny_lens, corpus_file):
    folder = corpus_file(3).parent
    assert [tiny_lens.score(folder, SCALE, out=folder / "out.csv").ok for _ in "12"] == [2, 2]


def test_a_sample_goes_to_standard_output(run, tiny_options, corpus_file, small_shards):
    options = ["--terms", "wave,bank", "--sample", 2, "-s", SCALE]
    ran = run("score", corpus_file(200), *options, *tiny_options)
    terms = pl.read_csv(ran.out.encode())["term"]
    assert sorted(terms) == ["bank", "bank", "wave", "wave"]


def test_the_real_model_scores_and_defines(lens):
    texts = ["It was a [wonderful] day.", "It was a [horrible] day."]
    better, worse = lens.score(texts)["valence"]
    assert better > worse + 1
    table = pl.DataFrame({"text": ["She paid the cheque into her [bank]."], "pos": ["NOUN"]})
    row = lens.define(table, top=2).row(0, named=True)
    assert "financial" in row["definition"]
    assert lens.dictionary.keyed(row["sense_key"]).name == row["sense"]
    assert row["probability"] >= row["probability_2"] > 0


def test_another_words_definition_is_always_marked(lens):
    assert "note" not in lens.define(["A [wave] hit."]).columns
    assert "another word's" in lens.define(["We [florped] it."])["note"][0]


def test_define_keeps_to_the_lemma_and_part_of_speech(run, tiny_options, tmp_path):
    (given := tmp_path / "in.csv").write_text(
        "text,word,lemma,pos\nI saw a saw,saw,see,VERB\nWe florped it,florped,,\n"
    )
    ran = run("define", given, "--notes", *tiny_options)
    first, second = pl.read_csv(ran.out.encode()).to_dicts()
    added = ["sense", "sense_key", "definition", "probability", "sense_source", "unlisted"]
    assert list(first)[-6:] == added
    assert first["sense"].startswith("see.v.")
    assert "more than once" in first["note"]
    assert (second["status"], second["sense"]) == ("word not in the dictionary", None)


def test_printed_text_scores_as_its_plain_twin(tiny_lens):
    twins = ["A big [flood] hit.", "A big [\ufb02ood] hit.", "<p>A big&nbsp;[flo-\nod] hit.</p>"]
    for options in ({}, {"mask": True}, {"whole_text": True}):
        scores = tiny_lens.score(twins, scales=SCALE, **options)[SCALE]
        np.testing.assert_allclose(scores, scores[0], atol=1e-4)
    vectors = tiny_lens.embed(twins)
    np.testing.assert_allclose(vectors, vectors[[0, 0, 0]], atol=1e-5)


def test_a_target_of_unknown_characters_has_a_status(tiny_lens):
    frame = tiny_lens.score(["A [🌊] hit", "A [疾病] hit", "🌊 A [wave]"], scales=SCALE)
    assert ["does not know" in status for status in frame["status"]] == [True, True, False]
    assert frame[SCALE].null_count() == 2


def test_a_run_lists_its_terms_forms_and_categories(tiny_lens, caplog, tmp_path):
    terms = {"birth": ["bear", "US"], "harm": ["kill*", "bear"]}
    texts = ["She was born to bear us.", "Born killers"]
    summary = tiny_lens.score(texts, scales=SCALE, terms=terms, out=tmp_path / "o.csv")
    assert summary.forms == {"bear": {"born": 2, "bear": 1}, "kill*": {"killers": 1}}
    assert "bear: born (2), bear (1)" in caplog.text and "No use was found of 'US'" in caplog.text
    assert read_table(tmp_path / "o.csv").cells("category") == ["birth; harm"] * 3 + ["harm"]


def test_the_comments_of_a_word_list_are_not_scored(tiny_lens, tmp_path):
    (tmp_path / "list.txt").write_text(";;;;\n; Gloomy words\n\nsad\nbad\n")
    scored = tiny_lens.score(tmp_path / "list.txt", scales=SCALE, word_list=True)
    assert scored["text"].to_list() == ["sad", "bad"]


def test_a_run_leaves_frozen_what_the_caller_froze(tiny_lens):
    gc.freeze()
    try:
        tiny_lens.score(MARKED, scales=SCALE)
        assert gc.get_freeze_count()
    finally:
        gc.unfreeze()


def test_a_stem_in_a_word_list_is_read_as_a_word(tiny_lens):
    scores = tiny_lens.score({"a": ["abus*", "abuse"]}, scales=SCALE)[SCALE]
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)


def test_categories_serve_as_groups_and_may_share_terms(tiny_lens):
    texts = [f"{'a ' * n}good day and bad work" for n in range(6)]
    terms = {"one": ["good", "day"], "two": ["day", "bad"]}
    scored = tiny_lens.score(texts, scales=SCALE, terms=terms)
    mean = dict(scored.group_by("term").agg(pl.mean(SCALE)).rows())
    found = tiny_lens.contrast(texts, by="category", terms=terms, scales=SCALE, reading="word")
    assert found.table["difference"][0] == pytest.approx((mean["bad"] - mean["good"]) / 2, abs=1e-4)


def test_a_text_edited_after_scoring_takes_no_part(tiny_lens):
    rows = [{"by": "ab"[n % 2], "text": f"{'a ' * n}[wave]"} for n in range(12)]
    scored = tiny_lens.score(rows, scales=SCALE)
    edited = scored.with_columns(scored["text"].scatter(0, "A big [wave]"))
    found = tiny_lens.contrast(edited, by="by")
    assert found.table.select("n_reference", "n_group").row(0) == (5, 6)


def test_encoding_and_sheet_reach_every_file_of_a_command(run, tiny_model, tmp_path):
    texts, terms, glossary = (tmp_path / name for name in ("t.csv", "terms.txt", "g.csv"))
    texts.write_text("text\nA big łódź came.\n", "cp1250")
    terms.write_text("łódź\n", "cp1250")
    glossary.write_text("word,definition\nłódź,a boat from Łódź\n", "cp1250")
    options = {"model": tiny_model("roberta"), "dictionary": glossary, "encoding": "cp1250"}
    assert Lens(**options).define(texts, terms=terms)["definition"][0] == "a boat from Łódź"
    flags = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    assert "a boat from Łódź" in run("define", str(texts), "--terms", str(terms), *flags).out

    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name in ("wave", "bank"):
            book.add_worksheet(name).write_column(0, 0, ["text", f"A [{name}]"])
    lens = Lens(tiny_model("bert"), sheet="bank")
    assert lens.score(tmp_path / "t.xlsx", SCALE)["target"].to_list() == ["bank"]
