import subprocess
import sys

import pytest

from senselens.lexicon import supplement
from senselens.lexicon.dictionary import open_dictionary
from senselens.lexicon.examples import concept_examples
from senselens.lexicon.glossary import entry_contents


@pytest.fixture(scope="module")
def joined():
    return open_dictionary(["wordnet", "supplement"])


@pytest.fixture(scope="module")
def concepts(joined):
    return [joined.members(concept) for concept in joined.parts[1].concepts]


def test_the_compiled_file_is_made_from_todays_tables(joined):
    contents = entry_contents(supplement.entries(), "en")
    assert joined.parts[1].identity == supplement.identity(contents)


def test_an_old_word_gets_a_further_sense_that_is_marked(joined, wordnet):
    chirp, message = joined.senses("tweet", "n")
    assert chirp == wordnet.sense("tweet.n.01")
    assert (message.name, message.source) == ("tweet.n.02", "model-labelled supplement")
    assert joined.category(message.concept) == "social-media"


def test_a_word_inflects_under_the_part_of_speech_that_the_supplement_adds(joined):
    assert {sense.pos for sense in joined.candidates("downloads")} == {"n", "v"}


def test_each_sense_has_three_examples_that_lead_back_to_it(joined, concepts):
    for first, *_ in concepts:
        uses = [use for _, use in concept_examples(joined, first.concept)]
        assert first.pos in ("n", "v", "a", "r")
        assert len(uses) == len(first.examples) == 3, first.name
        for use in uses:
            assert first.concept in {s.concept for s in joined.candidates(use.target)}, use.text


def test_no_definition_repeats_one_of_the_words_others(joined, concepts):
    def words(sense):
        return {word for word in sense.definition.lower().split() if len(word) > 3}

    for sense in (sense for members in concepts for sense in members):
        for other in joined.senses(sense.lemma, sense.pos):
            shared = len(words(sense) & words(other))
            assert other.concept == sense.concept or shared < 0.6 * len(words(sense)), sense.name


def test_opening_it_needs_no_table_reader():
    code = (
        "import sys; from senselens.lexicon.dictionary import open_dictionary;"
        "assert open_dictionary(['wordnet', 'supplement']).candidates('apps');"
        "assert 'polars' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
