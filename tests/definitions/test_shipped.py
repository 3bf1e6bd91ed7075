"""The shipped matcher on the real default model."""

import subprocess
import sys

import pytest

from senselens.definitions import Ranking


@pytest.fixture(scope="module")
def read(reader, lens):
    return reader(lens.encoder, lens.dictionary)


def test_the_default_model_gets_the_shipped_matcher(read):
    assert read.definer.trained


@pytest.mark.parametrize(
    ("text", "sense"),
    [
        ("She sat on the [bank] and watched the river.", "bank.n.01"),
        ("The [bank] raised its interest rates.", "bank.n.02"),
        ("The cat caught a [mouse] behind the barn.", "mouse.n.01"),
        ("Click the left button of your [mouse].", "mouse.n.04"),
        ("She baked [bread] every Saturday.", "bread.n.01"),
        ("It was a [cold] reply.", "cold.a.02"),
    ],
)
def test_everyday_senses(read, text, sense):
    ranking = read.rank(text)
    assert (ranking.definitions[0].sense, ranking.open, ranking.poor_fit) == (sense, False, False)


@pytest.mark.parametrize(
    ("text", "lemma"),
    [
        ("She [gave] up smoking.", "give up"),
        ("The old dog [kicked] the bucket last night.", "kick the bucket"),
        ("I ate a [hot] dog.", "hot dog"),
        ("She closed her [bank] account.", "bank"),
        ("They [ran] up the stairs.", "run"),
    ],
)
def test_a_phrase_around_the_target_wins_where_it_is_meant(read, text, lemma):
    assert read.best(text).lemma == lemma


@pytest.mark.parametrize(
    ("text", "lemmas"),
    [
        ("I [recieved] your letter.", {"receive"}),
        ("The [goverment] raised taxes.", {"government"}),
        ("[Goverment] is slow.", {"government"}),
    ],
)
def test_unlisted_words_are_retrieved_and_marked(read, text, lemmas):
    ranking = read.rank(text)
    assert ranking.open
    assert ranking.definitions[0].lemma in lemmas


def test_a_function_word_is_retrieved_only_on_request(read):
    assert not read.rank("I like [the] cake.").definitions
    assert read.rank("I like [the] cake.", open=True).definitions


def test_an_inflected_phrase_is_not_its_own_synonym(read):
    (synonyms,) = read.synonyms(*read.read("She finally [gave up] smoking."))
    assert synonyms
    assert "give up" not in synonyms


def test_open_retrieval_finds_the_sense_and_goes_beyond_the_word(read):
    text = "The [puppy] fell asleep in my lap."
    few, many = (read.rank(text, top=top, open=True).definitions for top in (3, 50))
    assert few[0].sense == "puppy.n.01"
    assert [d.sense for d in few] == [d.sense for d in many[:3]]
    assert few[0].probability == pytest.approx(many[0].probability)
    assert {"puppy", "dog"} < {d.lemma for d in many}
    assert sum(d.probability for d in many) <= 1


@pytest.mark.parametrize("text", ["[Jamal] is a nurse.", "We met [Latoya] there."])
def test_a_name_gets_no_definition_or_synonym_unless_asked(read, text):
    assert read.rank(text) == Ranking(unlisted=1.0)
    assert read.synonyms(*read.read(text)) == [()]
    assert read.rank(text, open=True).definitions


def test_synonyms_fit_the_sense_and_hold_no_opposite(read):
    reply, answer = read.synonyms(*read.read("It was a [cold] reply.", "You are [right]."))
    assert "frosty" in reply
    assert answer[0] == "correct"
    assert {"right", "wrong"}.isdisjoint(answer)


def test_same_sense_or_not(read):
    money = "The [bank] raised its interest rates."
    assert read.same(money, "I owe the [bank] money.") > 0.5
    assert read.same(money, "She sat on the [bank] of the river.") < 0.5


def test_definitions_import_no_slow_library():
    code = "import sys, senselens.definitions.definer; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert {b"transformers", b"sklearn", b"scipy"}.isdisjoint(modules.split())
