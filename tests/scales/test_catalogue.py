import pytest

from senselens.errors import InputError
from senselens.scales.catalogue import Catalogue
from senselens.scales.composites import COMPOSITES
from senselens.scales.search import search
from senselens.settings import Settings


@pytest.fixture(scope="module")
def catalogue(wordnet):
    return Catalogue(wordnet, Settings())


def test_the_default_is_the_users_own_or_else_the_built_in_scales(catalogue, wordnet):
    assert [scale.name for scale in catalogue.named()] == list(COMPOSITES)
    own = Catalogue(wordnet, Settings(scales=[("wet", "dry")]))
    assert [scale.name for scale in own.named()] == ["wet:dry"]
    asked = own.named(["Valence", "DRY:wet"])
    assert [(s.name, s.high.label) for s in asked] == [("Valence", "pleasant"), ("DRY:wet", "wet")]


def test_built_in_poles_have_many_senses_and_share_none(catalogue):
    for scale in catalogue.composites:
        low, high = ({sense.key for sense in pole.senses} for pole in scale.poles.values())
        assert min(len(low), len(high)) >= 40
        assert not low & high


def test_plain_words_are_told_once_and_named_senses_never(wordnet, caplog):
    catalogue = Catalogue(wordnet, Settings())
    by_name, by_key = catalogue.named(["bad.a.01:good.a.01", "bad%3:00:00:::good%3:00:01::"])
    assert not caplog.messages
    assert by_name.terms == by_key.terms
    (plain,) = catalogue.named(["married:unmarried", "married:unmarried"])
    assert plain.borrows and not by_name.borrows
    (message,) = caplog.messages
    assert "married.a.01 (joined in matrimony)" in message


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("valance", "write valence"),
        ("a:b:c", "LOW:HIGH"),
        ("good:good", "same"),
        ("zzq:a", "lacks"),
    ],
)
def test_a_bad_name_gets_its_fix(catalogue, name, cause):
    with pytest.raises(InputError, match=cause):
        catalogue.named([name])


@pytest.mark.parametrize(
    ("query", "first", "match"),
    [
        ("valence", "valence", "name"),
        ("Wetter", "wet", "word"),
        ("temperature", "hot", "related word"),
    ],
)
def test_search_puts_the_closest_match_first(catalogue, query, first, match):
    found = search(catalogue, query, top=3).row(0, named=True)
    assert first in found["scale"]
    assert found["match"] == match


def test_a_related_pair_comes_before_the_lists_that_hold_the_word(catalogue):
    found = search(catalogue, "danger", top=30)
    assert found["low"].to_list().index("dangerous") < found["scale"].to_list().index("valence")


def test_search_may_find_nothing_and_needs_a_word(catalogue):
    assert search(catalogue, "zzxqy").is_empty()
    with pytest.raises(InputError, match="give a word"):
        search(catalogue, " ?")


def test_search_puts_names_and_meanings_above_mentions_in_lists(catalogue):
    found = search(catalogue, "threat")
    assert found["scale"][0] == "threat"
    assert "safe:dangerous" in found["scale"][:5]
    assert found.filter(scale="safe:dangerous")["held_out"][0] > 0.6
