import pytest

from senselens.lexicon.dictionary import open_dictionary
from senselens.lexicon.examples import concept_examples, example_uses


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("walk.v.01", "She [walks] with a slight limp"),
        ("correct.a.01", "the [right] answer"),
        ("tongued.a.01", "[toungued] lightning"),
    ],
)
def test_targets_are_found_through_inflections_synonyms_and_misspellings(wordnet, name, marked):
    assert marked in [use.marked for use in example_uses(wordnet, wordnet.sense(name))]


def test_an_example_of_the_opposite_sense_is_left_out(wordnet):
    undock = wordnet.sense("undock.v.01")
    assert undock.examples == ("We docked at noon",)
    assert example_uses(wordnet, undock) == []


def test_each_example_comes_once_unchanged_with_the_word_that_it_shows(wordnet):
    correct = wordnet.sense("correct.a.01")
    found = concept_examples(wordnet, correct.concept)
    assert tuple(use.text for _, use in found) == correct.examples
    assert [sense.lemma for sense, _ in found] == [use.target for _, use in found]


def test_a_similar_word_is_no_misspelling(tmp_path, own_cache):
    path = tmp_path / "glossary.csv"
    path.write_text("word,definition,example\nhouse,a home,the horse ran\nhorse,an animal,\n")
    glossary = open_dictionary(path)
    assert concept_examples(glossary, 0) == []
