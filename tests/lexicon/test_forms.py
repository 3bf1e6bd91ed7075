import pytest

from senselens.errors import InputError
from senselens.lexicon.dictionary import open_dictionary


def pairs(text):
    return [pair.split(">") for pair in text.split()]


@pytest.mark.parametrize(
    ("form", "lemma"),
    pairs(
        "geese>goose kept>keep colder>cold happiest>happy boxes>box cities>city hoped>hope "
        "hopped>hop dying>die dyeing>dye firemen>fireman axes>axe is>be does>do being>be "
        "florped>florp florps>florp yeeting>yeet vlogged>vlog vibing>vibe texted>text"
    ),
)
def test_inflections_are_undone(wordnet, form, lemma):
    assert lemma in wordnet.forms(form)


@pytest.mark.parametrize(
    ("form", "other"),
    pairs(
        "bed>be news>new corner>corn was>wa his>hi boss>bos number>numb hoped>hop rated>rat "
        "caring>car plates>plat uses>us as>a its>it during>dure nothing>noth offer>off "
        "teacher>teach texter>text seed>see dying>dye"
    ),
)
def test_look_alikes_are_no_inflections(wordnet, form, other):
    assert other not in wordnet.forms(form)


def test_forms_among_some_lemmas_agree_with_all_forms_on_those(wordnet):
    lemmas = {"goose", "be", "hop", "vlog", "corn", "fireman", "city", "cold"}
    quick = wordnet.forms_among(lemmas)
    text = "geese was 's hopped hoped vlogging corner corn firemen cities coldest banks"
    for form in text.split():
        assert lemmas.intersection(quick(form)) == lemmas & wordnet.forms(form)


def test_another_language_has_its_forms_and_no_english_senses():
    german = open_dictionary(language="DE-at")
    for form, lemma in pairs("kalter>kalt eisige>eisig heiße>heiß warmen>warm häuser>haus"):
        assert lemma in german.forms(form)
    assert (german.language, german.size) == ("de", 0)
    assert not german.candidates("bank")
    assert not german.antonym_pairs()


def test_an_unknown_language_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'german'.* de, "):
        open_dictionary(language="german")
