import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from senselens.errors import InputError
from senselens.lexicon.dictionary import open_dictionary
from senselens.store import PACKAGE_DATA


def names(senses):
    return [sense.name for sense in senses]


@pytest.fixture(scope="module")
def sample(wordnet):
    senses = wordnet.all_senses()
    assert len(senses) == 206_941
    assert {sense.concept for sense in senses} == set(range(117_659))
    return random.Random(0).sample(senses, 1500)


def test_a_sense_has_wordnets_own_key_number_and_count(wordnet):
    bank = wordnet.sense("bank.n.01")
    assert (bank.key, bank.lemma, bank.pos, bank.count) == ("bank%1:17:01::", "bank", "n", 25)
    assert bank.definition == "sloping land (especially the slope beside a body of water)"
    assert bank.examples[0] == "they pulled the canoe up on the bank"
    assert wordnet.category(bank.concept) == "noun.object"


def test_satellites_are_numbered_among_all_the_words_adjective_senses(wordnet):
    assert wordnet.sense("Good.s.02") == wordnet.sense("good%5:00:00:ample:00")
    assert wordnet.sense("good.s.2").name == "good.a.02"


def test_every_route_to_a_sense_agrees(wordnet, sample):
    for sense in sample:
        assert wordnet.sense(sense.name) == wordnet.sense(sense.key) == sense
        assert sense in wordnet.members(sense.concept)
        assert sense in wordnet.candidates(sense.lemma.upper())
        assert wordnet.senses(sense.lemma, sense.pos)[sense.number - 1] == sense


def test_threads_get_the_same_answers(wordnet, sample):
    lemmas, fresh = [sense.lemma for sense in sample], open_dictionary()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fresh.candidates, lemmas)) == list(map(wordnet.candidates, lemmas))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bank.n.11", "bank.n.01 to bank.n.10, bank.v.01 to bank.v.08"),
        ("bank.a.01", "bank.n.01 to bank.n.10"),
        ("florp.n.01", "lacks 'florp'"),
        ("bank", "such as bank.n.01"),
        ("\ud800", "such as bank.n.01"),
    ],
)
def test_a_wrong_name_says_what_is_valid(wordnet, name, message):
    with pytest.raises(InputError, match=message):
        wordnet.sense(name)


def test_links_between_senses_stay_with_their_word(wordnet):
    assert names(wordnet.related(wordnet.sense("large.a.01"), "antonym")) == ["small.a.01"]
    assert names(wordnet.related(wordnet.sense("big.a.01"), "antonym")) == ["little.a.01"]


def test_links_between_concepts_give_every_member(wordnet):
    puppy, dog = wordnet.sense("puppy.n.01"), wordnet.sense("dog.n.01")
    assert set(wordnet.members(dog.concept)) < set(wordnet.related(puppy, "hypernym"))
    assert puppy in wordnet.related(dog)
    assert (dog.concept, puppy.concept) in wordnet.concept_links("hyponym")


def test_each_two_opposite_concepts_give_one_pair(wordnet):
    pairs = wordnet.antonym_pairs()
    assert len(pairs) == len({frozenset((a.concept, b.concept)) for a, b in pairs}) == 3802
    assert ["good.a.01", "bad.a.01"] in map(names, pairs)


def test_a_definition_keeps_its_own_quotations(wordnet):
    assert wordnet.sense("footstep.n.01").definition == "the sound of a step of someone walking"
    assert wordnet.sense("stride.n.03").definition.endswith('phrase "make strides")')


@pytest.mark.parametrize(
    ("form", "readings"),
    [
        ("leaves", {("leaf", "n"), ("leave", "n"), ("leave", "v")}),
        ("saw", {("saw", "n"), ("saw", "v"), ("see", "v")}),
        ("colder", {("cold", "a")}),
        ("Kept  track", {("keep track", "v")}),
        ("attorneys general", {("attorney general", "n")}),
        ("well\u2011known", {("well-known", "a")}),
        ("rain-bow", {("rainbow", "n")}),
        ("goose\u2019s", {("goose", "n"), ("goose", "v")}),
        ("was", {("be", "v")}),
        ("does", {("do", "v")}),
        ("his", set()),
        ("florped", set()),
        ("-", set()),
    ],
)
def test_candidates_are_what_the_form_allows(wordnet, form, readings):
    assert {(sense.lemma.lower(), sense.pos) for sense in wordnet.candidates(form)} == readings


def test_lemma_and_pos_narrow_the_candidates(wordnet):
    assert wordnet.candidates("saw", lemma="see", pos="v") == wordnet.senses("see", "v")
    assert wordnet.candidates("saw", pos="n") == wordnet.senses("saw", "n")
    assert wordnet.candidates("geese", lemma="geese") == wordnet.senses("goose", "n")


def test_princetons_notice_travels_with_wordnet():
    assert "Princeton University" in (PACKAGE_DATA / "wordnet-LICENSE.txt").read_text()
