import pytest

from senselens.errors import InputError
from senselens.lexicon import files
from senselens.lexicon.dictionary import open_dictionary
from senselens.lexicon.examples import example_uses

GLOSSARY = """word,definition,example,pos
yeet,to throw hard,She [yeeted] the ball,verb
chuck,to throw hard,,v
yeet,to throw hard,Yeet it!,v
yeet,a cry of joy,,interjection
touch grass,to go outside,,
"""


@pytest.fixture
def glossary(tmp_path, own_cache):
    def opened(content=GLOSSARY, encoding="utf-8", language=None):
        (tmp_path / "glossary.csv").write_text(content, encoding)
        return open_dictionary(tmp_path / "glossary.csv", language=language)

    return opened


def test_rows_with_one_definition_are_one_concept(glossary):
    slang = glossary()
    throw = slang.sense("yeet.v.01")
    assert slang.size == 3
    assert [sense.lemma for sense in slang.members(throw.concept)] == ["yeet", "chuck"]
    assert [use.marked for use in example_uses(slang, throw)] == [
        "She [yeeted] the ball",
        "[Yeet] it!",
    ]


def test_definitions_match_in_any_case_and_each_line_is_an_example(glossary):
    slang = glossary('word,definition,example\nsus,Odd,"He is sus.\r\nSo sus!"\nsus,odd,Not sus.\n')
    (sense,) = slang.all_senses()
    assert (slang.size, sense.definition) == (1, "Odd")
    assert sense.examples == ("He is sus.", "So sus!", "Not sus.")


def test_entries_without_a_part_of_speech_fit_any(glossary, caplog):
    slang = glossary()
    assert [sense.name for sense in slang.candidates("Yeeting")] == ["yeet.v.01", "yeet.x.01"]
    assert slang.candidates("touched grass", pos="v") == (slang.sense("touch_grass.x.01"),)
    assert "'interjection'" in caplog.text


def test_the_identity_follows_the_entries_and_not_the_files_form(glossary):
    identity = glossary().identity
    resaved = "My slang\n\n" + GLOSSARY.replace(",", ";").replace("word;", " Word ;") + ";;;\n"
    assert glossary(resaved, "utf-16").identity == identity
    assert glossary(GLOSSARY.replace("joy", "glee")).identity != identity


def test_keys_survive_sorting_the_rows(glossary):
    header, *rows = GLOSSARY.splitlines()
    before, after = glossary(), glossary("\n".join([header, *reversed(rows)]))
    for sense in before.all_senses():
        assert after.sense(sense.key).definition == sense.definition


def test_a_glossary_takes_the_forms_of_its_language(glossary):
    german = glossary("word,definition\nHaus,ein Gebäude\n", language="de")
    assert [sense.lemma for sense in german.candidates("Häusern")] == ["Haus"]


def test_a_damaged_cache_is_built_again(glossary, own_cache):
    senses = glossary().all_senses()
    (cached,) = own_cache.glob("*.safetensors")
    cached.write_bytes(cached.read_bytes().replace(b"throw", b"crash"))
    assert glossary().all_senses() == senses


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,definition\na,b\n\nc,\n,d\n", "row 5 has no word"),
        ("word,text\na,b\n", "no column 'definition'"),
        ("word,definition\n", "no entries"),
    ],
)
def test_faults_are_named(glossary, content, message):
    with pytest.raises(InputError, match=message):
        glossary(content)


def test_missing_and_huge_files_are_refused(glossary, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no file"):
        open_dictionary(tmp_path / "absent.csv")
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="give a part"):
        glossary()


def test_an_acronym_is_a_second_form_and_undefined_terms_are_left_out(glossary, caplog):
    terms = glossary("term,definition\nRing Buffer (RB),a queue\nreplica,\nlog (file),a record\n")
    assert [sense.lemma for sense in terms.all_senses()] == ["Ring Buffer", "RB", "log"]
    assert terms.senses("ring buffer")[0].concept == terms.senses("RB")[0].concept
    assert "no definition of 'replica'" in caplog.text
