import json

import polars as pl
import pytest

from senselens.errors import InputError
from senselens.lexicon.dictionary import open_dictionary
from senselens.scales.catalogue import Catalogue
from senselens.scales.files.export import long_form, pole_record
from senselens.scales.files.ratings import read_items
from senselens.scales.files.read import read_scales
from senselens.settings import Settings
from senselens.tables import write_table

PAIRS = """antonym_1,antonym_2,example_antonym_1,example_antonym_2,def1,def2
Soft ,Hard,"The bed is soft. Prof. Ng has softer pillows.",The bread went hard.,yielding,firm
soft,loud,He spoke in a soft voice.,A loud bang woke us.,,
sink,float,"1. The boat sank.
2) It is sinking fast.",- Corks float.,,
wet,dry,The towel dripped.,Put on dry socks.,,
"""


def marked(pole):
    return [use.marked for term in pole.terms for use in term.examples]


def senses(scale):
    return [term.sense.name for term in scale.terms]


def test_a_pair_sheet_splits_sentences_and_keeps_poles_apart(read):
    scales = read(PAIRS)
    assert list(scales) == ["soft:hard", "soft:loud", "sink:float", "wet:dry"]
    assert marked(scales["soft:hard"].low) == [
        "The bed is [soft].",
        "Prof. Ng has [softer] pillows.",
    ]
    assert marked(scales["soft:loud"].low) == ["He spoke in a [soft] voice."]
    assert marked(scales["sink:float"].low) == ["The boat [sank].", "It is [sinking] fast."]
    assert marked(scales["sink:float"].high) == ["Corks [float]."]
    assert scales["soft:hard"].high.definition == "firm"


def test_an_example_without_its_word_is_reported_and_the_dictionary_stands_in(read, caplog):
    low = read(PAIRS)["wet:dry"].low
    assert (low.senses[0].name, marked(low)) == ("wet.a.01", [])
    assert "row 5 (pair 4): The example 'The towel dripped.' lacks 'wet'" in caplog.text


def test_a_seed_list_names_senses_by_number(read):
    scales = read(
        "Dictionary,term,PoS,sense,Dir\nNerve,brave,ADJECTIVE,1,high\nNerve,nerve,NOUN,2.0,High\n"
        "nerve,timid,ADJECTIVE,2,low\n"
    )
    assert senses(scales["Nerve"]) == ["timid.a.02", "brave.a.01", "nerve.n.02"]


def test_bare_pairs_take_antonyms_and_say_so(read, caplog):
    scales = read("light\theavy\nlight\tdark\nquiet\tloud\n", "pairs.tsv")
    assert senses(scales["light:heavy"]) == ["light.a.01", "heavy.a.01"]
    assert senses(scales["light:dark"]) == ["light.a.02", "dark.a.02"]
    assert "noise" in scales["quiet:loud"].low.definition
    assert "heavy.a.01 (of comparatively great physical weight" in caplog.text


def test_the_other_words_of_a_scale_choose_a_sense_whichever_pole_is_high(wordnet):
    poor, rich = ["poor", "broke", "needy"], ["rich", "wealthy", "loaded"]
    (one,), (other,) = (read_scales({"a": p}, wordnet) for p in ((poor, rich), (rich, poor)))
    assert "money" in one.low.terms[0].definition
    assert "money" in one.high.terms[2].definition
    assert (one.low, one.high) == (other.high, other.low)


def test_a_definition_chooses_the_sense(read):
    scale = read("pole,word,definition\nlow,cold,without emotion\nhigh,kind,\n")["scales"]
    assert scale.low.senses[0].name == "cold.a.02"


def test_all_faults_are_told_at_once_by_row(read):
    with pytest.raises(InputError) as error:
        read(
            "scale,pole,word,sense,pos,rating\na,low,shy,77,a,\na,up,bold,,,\na,high,bravery,,v,\n"
            "a,high,light,1,,\na,high,bold,shy.a.01,,\n,low,meek,,,\nb,low,bad,,,\n"
            "a,high,brave,,,much\na,low,,,,\nc,low,big,1,a,\nc,high,large,1,a,\n"
        )
    lines = {line.split(":")[0].strip(): line for line in str(error.value).splitlines()[1:]}
    causes = {2: "shy.a.77", 3: "'up'", 4: "check its pos", 5: "ambiguous", 6: "not of 'bold'"}
    causes |= {7: "no scale", 8: "no high pole", 9: "no number", 10: "no word", 12: "mean the same"}
    assert list(lines) == [f"row {row}" for row in causes]
    assert all(cause in lines[f"row {row}"] for row, cause in causes.items())


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("scale,pole,word\n", "a.csv", "0 rows"),
        ("a,b,c\nd,e,f\n", "a.csv", "no file of scales"),
        ("scale,word\na,good\n", "a.csv", "no column 'pole'"),
        ("trait,pole,word\na,-,bad\na,+,good\nb,-,wet\nb,+,dry\n", "a.csv", "'trait' may be meant"),
        ("bad,good\nwet,\n", "a.csv", "row 2"),
        ('{"a": ', "a.json", "not valid JSON"),
        ('{"a": 3}', "a.json", "no scale"),
        ('{"a": {"low": [], "high": []}}', "a.json", "0 rows"),
    ],
)
def test_a_file_that_holds_no_scales_is_refused(read, content, name, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


def test_every_shape_gives_the_same_scale(read, wordnet, tmp_path):
    poles = {"low": ["tiny", "small"], "high": ["huge"]}
    rows = [{"scale": "s", "pole": pole, "word": word} for pole in poles for word in poles[pole]]
    write_table(pl.DataFrame(rows), tmp_path / "s.xlsx")
    expected = read("scale,pole,word\ns,low,tiny\ns,low,small\ns,high,huge\n")
    assert read("My scales\n\nWORD;Scale;Pole\ntiny;s;-1\nsmall;s;-1\n\nhuge;s;1\n") == expected
    assert read('name,low,high\ns,"tiny, small",huge\n') == expected
    assert read(json.dumps({"s": poles}, indent=2), "s.json") == expected
    assert read(json.dumps(rows), "s.json") == expected
    assert read(json.dumps([{"name": "s", **poles}]), "s.json") == expected
    assert read("\n".join(map(json.dumps, rows)), "s.json") == expected
    assert read('scale,pole,words\ns,low,"tiny; small"\ns,high,huge\n') == expected
    assert read("Dimension,positive,negative\ns,huge,tiny\ns,huge,small\n") == expected
    assert read(json.dumps({"name": "s", **poles}), "s.json") == expected
    assert read("name,low,high\ns,\"['tiny', 'small']\",['huge']\n") == expected
    from_r = "".join(f'"{n}","s","{r["pole"]}","{r["word"]}",NA,NA\n' for n, r in enumerate(rows))
    assert read('"","scale","pole","word","sense","definition"\n' + from_r) == expected
    for source in ({"s": poles}, rows, pl.DataFrame(rows), tmp_path / "s.xlsx"):
        assert read_scales(source, wordnet) == [expected["s"]]


def test_a_list_in_a_cell_gives_examples_and_unknown_columns_are_named(read, caplog):
    rows = [
        {"pole": "low", "word": "wet", "examples": ["A wet day.", "So wet."], "usage": "Wet it."},
        {"pole": "high", "word": "dry", "examples": []},
    ]
    scale = read("\n".join(map(json.dumps, rows)), "s.jsonl")["s"]
    assert marked(scale.low) == ["A [wet] day.", "So [wet]."]
    assert "not read: 'usage'." in caplog.text
    assert "lacks" not in caplog.text


def test_only_a_built_in_list_is_cut_short_in_a_record(wordnet):
    (built_in,) = Catalogue(wordnet, Settings()).named(["warmth"])
    (edited,) = read_scales(long_form([built_in]).head(-1), wordnet)
    assert pole_record([built_in])["warmth"]["high"][-1].endswith("more")
    assert len(pole_record([edited])["warmth"]["high"]) == len(edited.high.terms)


def test_an_export_reads_back_as_the_same_scales(read, wordnet, tmp_path):
    catalogue = Catalogue(wordnet, Settings())
    scales = [*read(PAIRS).values(), *catalogue.named(["potency", "threat"]), *catalogue.pairs]
    write_table(long_form(scales), tmp_path / "out.csv")
    assert read_scales(tmp_path / "out.csv", wordnet) == scales


def test_a_corpus_gives_the_missing_examples(read, caplog):
    corpus = ["It rained. The calmer sea lay flat. We left.", "Calm down.", "Calm down."]
    scale = read("calm\trough\n", "s.tsv", corpus=corpus)["calm:rough"]
    assert marked(scale.low) == ["The [calmer] sea lay flat.", "[Calm] down."]
    assert scale.high.senses
    assert "The corpus lacks 'rough'" in caplog.text


def test_german_forms_are_found_and_brackets_mark_the_rest(read):
    scale = read(
        "scale;pole;word;example\nGröße;low;klein;Ein kleines Boot.\n"
        "Größe;high;groß;Im großen Saal.\nGröße;high;riesig;Das ist [riiiesig].\n",
        dictionary=open_dictionary(language="de"),
    )["Größe"]
    assert [term.examples[0].target for term in scale.terms] == ["kleines", "großen", "riiiesig"]


def test_a_glossary_comes_before_wordnet(write):
    glossary = write("word,definition,example\nsalty,annoyed,He is salty today.\n", "slang.csv")
    catalogue = Catalogue(open_dictionary(glossary), Settings(dictionary=glossary))
    (scale,) = catalogue.named(["salty:calm"])
    assert (scale.low.definition, marked(scale.low)) == ("annoyed", ["He is [salty] today."])
    assert scale.high.senses[0].lemma == "calm"
    (by_key,) = catalogue.named([f"{open_dictionary(glossary).sense('salty.x.01').key}:calm"])
    assert by_key.terms == scale.terms


def words(pole):
    return [term.word for term in pole.terms]


def test_pronouns_and_unlisted_words_are_read_in_neutral_sentences(read, caplog):
    scales = read("man,woman\nhe,she\nlavish,unmoneyful\n")
    assert [term.is_bare for term in scales["he:she"].terms] == [True, True]
    assert [term.is_bare for term in scales["lavish:unmoneyful"].terms] == [False, True]
    assert "lacks 'unmoneyful', so it is read in neutral sentences" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.csv", "word,category,sentiment\nsafe,care,virtue\nabuse,care,vice\n"),
        ("s.csv", "scale,pole,word\ncare,low,abus*\ncare,high,safe*\n"),
        ("s.csv", "scale,pole,word\ncare,low,abuse#n#1\ncare,high,safe_2\n"),
        ("s.dic", "%\n1\tcareVirtue\n2\tcareVice\n3\tGeneral\n%\nsafe*\t1\nabus*\t2\nethic*\t3\n"),
        ("s.json", '{"care.virtue": ["safe"], "care.vice": ["abuse"]}'),
    ],
)
def test_published_lists_load_as_they_are(read, name, content):
    (scale,) = read(content, name).values()
    assert (scale.name, words(scale.low), words(scale.high)) == ("care", ["abuse"], ["safe"])


def test_two_named_lists_are_one_scale(wordnet):
    (scale,) = read_scales({"dirty": ["mud", "dust", "soot"], "clean": ["soap"]}, wordnet)
    assert (scale.name, words(scale.high)) == ("dirty:clean", ["soap"])


@pytest.mark.parametrize(
    "cell",
    [
        "[ 'It\\'s neat.', 'So neat.']",
        "['It's neat.', 'So neat.']",
        "['It's neat.' 'So neat.']",
        """c("It's neat.", "So neat.")""",
    ],
)
def test_a_list_literal_is_a_list_of_examples(wordnet, cell):
    poles = {"low": ["messy"], "high": [{"word": "neat_1", "examples": cell}]}
    (scale,) = read_scales({"order": poles}, wordnet)
    assert marked(scale.high) == ["It's [neat].", "So [neat]."]


@pytest.mark.parametrize(
    ("name", "high", "low"),
    [("Courage", "brave", "cowardly"), ("Warmth", "warm", "cold"), ("Fear", "fearful", "fearless")],
)
def test_a_named_scale_rises_towards_its_name(read, caplog, name, high, low):
    for pair in (f"{high};{low}", f"{low};{high}"):
        assert words(read(f"Dictionary;Term1;Term2\n{name};{pair}\n")[name].high) == [high]
    assert f"{name} runs from {low} (low) to {high} (high)" in caplog.text
    assert words(read(f"scale;low;high\n{name};{high};{low}\n")[name].high) == [low]
    assert "check that the poles are right" in caplog.text


RATED = ",size_mean\nant,1\naverage,4\ncat,3\nhorse,7\nwhale,9\n"


def test_row_names_are_the_rated_words(tmp_path, wordnet):
    (tmp_path / "r.csv").write_text(RATED)
    terms, ratings = read_items(tmp_path / "r.csv", wordnet).rated("size")
    assert (terms[1].word, ratings.tolist()) == ("average", [1, 4, 3, 7, 9])


@pytest.mark.parametrize("row", ["Total,24", "Mean,5", "Summe,24"])
def test_a_row_of_totals_is_no_rating(tmp_path, wordnet, row):
    (tmp_path / "r.csv").write_text(RATED + row)
    with pytest.raises(InputError, match=r"Row 7 .* sums up"):
        read_items(tmp_path / "r.csv", wordnet).rated("size")
