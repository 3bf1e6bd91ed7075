import gzip

import pytest

from senselens.errors import InputError
from senselens.lexicon.dictionary import open_dictionary

LMF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.1.dtd">
<LexicalResource xmlns:dc="https://globalwordnet.github.io/schemas/dc/">
<Lexicon id="de" label="" language="de" email="" license="" version="1">
  <LexicalEntry id="w1"><Lemma writtenForm="kalt" partOfSpeech="a"/>
    <Sense id="kalt-1" synset="cold"><SenseRelation relType="antonym" target="warm-1"/>
      <Example>ein kalter Tag</Example><Count>3</Count></Sense>
    <Sense id="kalt-2" synset="aloof" dc:identifier="kalt%3:00:02::"/></LexicalEntry>
  <LexicalEntry id="w2"><Lemma writtenForm="warm" partOfSpeech="s"/>
    <Sense id="warm-1" synset="warm"/><Sense id="warm-2" synset="kind"/>
    <Sense id="warm-3" synset="elsewhere"/></LexicalEntry>
  <Synset id="cold" ili=""><Definition language="en">of low temperature</Definition>
    <Definition>von niedriger Temperatur</Definition></Synset>
  <Synset id="warm" ili=""><Definition>von hoher Temperatur</Definition></Synset>
  <Synset id="aloof" ili=""><Definition>ohne Gefühl</Definition>
    <SynsetRelation relType="antonym" target="kind"/></Synset>
  <Synset id="kind" ili=""/>
  <Synset id="wordless" ili=""/>
</Lexicon>
<Lexicon id="mi" label="" language="mi" email="" license="" version="1">
  <LexicalEntry id="w3"><Lemma writtenForm="makariri" partOfSpeech="a"/>
    <Form writtenForm="makaririhia"/><Sense id="makariri-1" synset="cold"/></LexicalEntry>
</Lexicon>
</LexicalResource>"""


@pytest.fixture
def path(tmp_path, own_cache):
    (tmp_path / "net.xml").write_text(LMF, "utf-8")
    return tmp_path / "net.xml"


def test_senses_have_the_files_order_definitions_examples_and_counts(path):
    german = open_dictionary(path)
    cold, aloof = german.candidates("kalter")
    assert (german.language, german.size) == ("de", 4)
    assert (cold.name, cold.key, cold.count) == ("kalt.a.01", "kalt-1", 3)
    assert (cold.definition, cold.examples) == ("von niedriger Temperatur", ("ein kalter Tag",))
    assert (aloof.name, aloof.key) == ("kalt.a.02", "kalt%3:00:02::")


def test_antonyms_of_senses_and_of_synsets_hold_both_ways(path):
    german = open_dictionary(path)
    pairs = [(a.name, b.name) for a, b in german.antonym_pairs()]
    assert pairs == [("kalt.a.01", "warm.a.01"), ("kalt.a.02", "warm.a.02")]
    assert german.related(german.sense("warm-1"), "antonym") == (german.sense("kalt-1"),)


def test_what_the_file_lacks_is_said_on_every_use(path, caplog):
    open_dictionary(path)
    caplog.clear()
    assert open_dictionary(path).sense("warm.a.02").definition == "warm"
    for note in ("`language` picks another", "another file (1)", "without a definition (1)"):
        assert note in caplog.text


def test_a_language_without_rules_has_the_files_own_forms(path):
    maori = open_dictionary(path, language="mi")
    assert maori.candidates("Makariri") == maori.candidates("makaririhia") == maori.all_senses()
    assert not maori.candidates("kalt")
    with pytest.raises(InputError, match="choose from de, mi"):
        open_dictionary(path, language="fr")


def test_a_compressed_file_is_the_same_dictionary(path):
    packed = path.with_suffix(".xml.gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    assert open_dictionary(packed).identity == open_dictionary(path).identity


@pytest.mark.parametrize("content", ["", "<html/>", LMF[:600], LMF.replace(' synset="warm"', "")])
def test_a_broken_file_is_refused(path, content):
    path.write_text(content, "utf-8")
    with pytest.raises(InputError, match="not valid WN-LMF"):
        open_dictionary(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("escaped", ["four-o-ap-clock", "four--o-apos-clock"])
def test_a_byte_order_mark_and_each_editions_escapes(tmp_path, encoding, escaped):
    path = tmp_path / "oewn.xml"
    path.write_text(
        f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.1.dtd">
<LexicalResource><Lexicon id="oewn" label="x" language="en" email="x" license="x" version="1">
<LexicalEntry id="e"><Lemma writtenForm="four-o'clock" partOfSpeech="n"/>
<Sense id="oewn-{escaped}__1.20.00.." synset="s"/></LexicalEntry>
<Synset id="s" ili="" partOfSpeech="n"><Definition>a plant</Definition></Synset>
</Lexicon></LexicalResource>""",
        encoding,
    )
    assert [sense.key for sense in open_dictionary(path).all_senses()] == ["four-o'clock%1:20:00::"]


def test_a_lexicon_is_read_from_wns_own_store(tmp_path, monkeypatch, own_cache):
    wn = pytest.importorskip("wn")
    # Reading the public setting, as restoring it would need, creates a folder in the user's home.
    monkeypatch.setattr(wn.config, "_data_directory", tmp_path)
    monkeypatch.setattr(wn.config, "_dbpath", tmp_path / "wn.db")
    with pytest.raises(InputError, match="wn has nothing installed"):
        open_dictionary("de:1")
    path = tmp_path / "whole.xml"
    whole = LMF[: LMF.index('<Lexicon id="mi"')].replace("elsewhere", "wordless")
    whole += "</LexicalResource>"
    path.write_text(whole.replace('ili=""', 'ili="" partOfSpeech="a"'), "utf-8")
    wn.add(path, progress_handler=None)
    stored, read = open_dictionary("de:1"), open_dictionary(path)
    assert [(s.name, s.key, s.definition) for s in stored.all_senses()] == [
        (s.name, s.key, s.definition) for s in read.all_senses()
    ]
    assert len(stored.antonym_pairs()) == 2
    with pytest.raises(InputError, match="wn has de:1 installed"):
        open_dictionary("oewn:2024")
