import random
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from senselens import store
from senselens.errors import InputError
from senselens.lexicon.database import read_only_uri
from senselens.lexicon.dictionary import lens_dictionary, open_dictionary
from senselens.scales.catalogue import Catalogue
from senselens.settings import Settings

pytestmark = pytest.mark.usefixtures("own_cache")


@pytest.fixture
def glossary(tmp_path):
    def write(*rows, name="terms.csv"):
        path = tmp_path / name
        path.write_text("\n".join(["word,pos,definition", *rows]), "utf-8")
        return path

    return write


@pytest.fixture
def terms(glossary):
    return glossary("bank,n,a row of memory chips", "florp,v,to wobble", "pop up,n,a brief shop")


def test_a_glossary_extends_wordnet_in_either_order(wordnet, terms):
    joined = open_dictionary([terms, "wordnet"])
    assert joined.identity == open_dictionary(["wordnet", terms, str(terms)]).identity
    assert [(part.source, len(part.concepts)) for part in joined.parts] == [
        ("wordnet", wordnet.size),
        ("terms.csv", 3),
    ]
    *old, added = joined.senses("bank", "n")
    assert tuple(old) == wordnet.senses("bank", "n")
    assert (added.name, added.concept, added.source) == ("bank.n.11", wordnet.size, "terms.csv")
    assert joined.sense(added.name) == joined.sense(added.key) == added
    assert joined.members(added.concept) == (added,)
    assert joined.related(added) == ()
    assert [sense.name for sense in joined.candidates("florped")] == ["florp.v.01"]
    assert joined.base.identity == wordnet.identity


def test_nothing_of_wordnets_moves(wordnet, terms):
    joined = open_dictionary([terms, "wordnet"])
    for concept in random.Random(0).sample(range(wordnet.size), 200):
        assert joined.members(concept) == wordnet.members(concept)
        sense = wordnet.members(concept)[0]
        assert joined.sense(sense.name) == joined.sense(sense.key) == sense
        assert joined.related(sense) == wordnet.related(sense)
    # WordNet writes "pop-up", and the glossary's spelling must not take over its name.
    assert joined.sense("pop_up.n.01") == wordnet.sense("pop_up.n.01")


def test_one_glossary_alone_replaces_wordnet(terms):
    alone = open_dictionary(terms)
    assert [sense.name for sense in alone.senses("bank")] == ["bank.n.01"]
    assert alone.base is alone


def test_a_sense_that_two_parts_share_is_listed_once(glossary, terms):
    more = glossary("bank,n,a row of memory chips", "bank,n,a tilt", name="more.csv")
    senses = open_dictionary([terms, more]).senses("bank")
    assert [(sense.definition, sense.source) for sense in senses] == [
        ("a row of memory chips", "terms.csv"),
        ("a tilt", "more.csv"),
    ]


def test_scales_come_from_wordnet_alone(wordnet, terms):
    catalogue = Catalogue(open_dictionary([terms, "wordnet"]), Settings())
    assert catalogue.dictionary.identity == wordnet.identity


def test_a_matcher_stored_for_wordnet_brings_wordnet(wordnet, tmp_path):
    path = tmp_path / "matcher.safetensors"
    store.save(path, "matcher", {"dictionary": "wordnet-3.0"}, store.Stored({}))
    assert lens_dictionary(Settings(matcher=path)).identity == wordnet.identity


def test_parts_must_be_named_and_of_one_language(terms):
    with pytest.raises(InputError, match="at least one"):
        open_dictionary([])
    with pytest.raises(InputError, match="is English"):
        open_dictionary(["wordnet", terms], language="de")


@pytest.mark.parametrize(
    ("form", "lemma"),
    [("résumé", "resume"), ("Fiancées", "fiancee"), ("sautéed", "saute"), ("cafe\u0301s", "cafe")],
)
def test_accents_are_ignored_in_english(wordnet, form, lemma):
    assert lemma in {sense.lemma for sense in wordnet.candidates(form)}


def test_an_accented_word_is_a_form_of_its_plain_spelling_only(wordnet):
    assert "fiancee" in wordnet.forms_among({"fiancee"})("fiancées")
    assert "rise" not in wordnet.forms("rosé")
    assert "résumé" not in wordnet.forms("resume")


def test_accents_tell_words_apart_in_other_languages(glossary):
    german = open_dictionary(
        glossary("schon,r,bereits", "schön,a,hübsch", "Café,n,Lokal"), language="de"
    )
    assert [sense.lemma for sense in german.candidates("schon")] == ["schon"]
    assert [sense.lemma for sense in german.candidates("schön")] == ["schön"]
    assert [sense.lemma for sense in german.candidates("Cafe")] == ["Café"]


def test_a_network_share_is_no_host_to_sqlite():
    share = PureWindowsPath(r"\\server\share\my words.sqlite")
    assert read_only_uri(share) == "file:////server/share/my%20words.sqlite?immutable=1"
    assert read_only_uri(PurePosixPath("/a?b")) == "file:///a%3Fb?immutable=1"


def test_settings_protect_and_carry_every_part(terms, monkeypatch):
    monkeypatch.chdir(terms.parent)
    (terms.parent / "wordnet").mkdir()
    settings = Settings(dictionary=["wordnet", terms.name])
    assert settings.inputs == [terms]
    assert settings.portable().dictionary == ("wordnet", str(terms))
