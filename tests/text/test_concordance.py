import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens.errors import InputError
from senselens.lexicon.dictionary import open_dictionary
from senselens.text.concordance import Concordance, tokens_of
from senselens.text.targets import occurrences

DICTIONARY = open_dictionary()
TERMS = [
    "wave",
    "goose",
    "keep track",
    "win",
    "café",
    "well-known",
    "#tag",
    "U.S.",
    "银行",
    "wave on",
    "keep on track",
    "x x",
]
PIECES = [
    *("wave", "Waves", "WAVING", "geese", "kept", "keep", "track", "tracks", "won", "won't", "on"),
    *("Cafe\u0301", "CAFÉ", "well", "known", "#", "tag", "U", "S", "银", "行", "\uff57ave", "x"),
    *(" ", " ", " ", "-", "_", ".", ",", "\n", "’", "“", "\u00a0", "\u00ad", "🌊", "—", "\x00"),
]


def found(terms, texts):
    forms = DICTIONARY.forms_among(tokens_of(terms or ()))
    hits = Concordance(terms, forms).find(texts).rows()
    return [(row, texts[row][start:end], term) for row, start, end, term in hits]


pieces = st.sampled_from(PIECES) | st.sampled_from(
    ["wave ", "kept ", "on ", "track ", "x ", "U.S."]
)


@given(st.lists(st.lists(pieces, min_size=8, max_size=40).map("".join), max_size=8))
def test_it_finds_what_occurrences_finds_term_by_term(texts):
    wanted = sorted(
        (row, *span, term)
        for row, text in enumerate(texts)
        for term in TERMS
        for span in occurrences(text, term, DICTIONARY.forms)
    )
    assert Concordance(TERMS, DICTIONARY.forms).find(texts).rows() == wanted


def test_inflections_and_phrases():
    texts = ["🌊 Geese waved.", "He kept  track; I won't keep", "track of a microwave"]
    assert found(TERMS, texts) == [
        (0, "Geese", "goose"),
        (0, "waved", "wave"),
        (1, "kept  track", "keep track"),
    ]


def test_a_span_goes_to_one_term_and_the_exact_one_first():
    assert found(["see", "saw", "Saw"], ["I saw it, sawing"]) == [
        (0, "saw", "saw"),
        (0, "sawing", "saw"),
    ]


def test_long_words_that_begin_alike_are_told_apart_on_every_reading(monkeypatch):
    monkeypatch.setattr("senselens.text.chunks._SLOT_BITS", 3)
    monkeypatch.setattr("senselens.text.concordance._MEMO_SIZE", 20)
    words = ["zq" * size for size in range(1, 13)]
    concordance = Concordance(words[::2], DICTIONARY.forms)
    for others in ("", "", " ".join(map(str, range(30))), ""):
        assert concordance.find([" ".join(words), others])["term"].to_list() == words[::2]


def test_content_words():
    assert found(None, ["The dog's 3 Puppies didn't bark."]) == [
        (0, "dog", "dog"),
        (0, "Puppies", "puppies"),
        (0, "bark", "bark"),
    ]


@pytest.mark.parametrize("terms", [[], ["wave", " - "]])
def test_terms_without_words_are_refused(terms):
    with pytest.raises(InputError):
        Concordance(terms, DICTIONARY.forms)
