import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens.errors import InputError
from senselens.lexicon.dictionary import open_dictionary
from senselens.text.search import TermSearch, tokens_of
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
    "u.s.",
    "银行",
    "wave on",
    "keep on track",
    "x x",
]
PIECES = [
    *("wave", "Waves", "WAVING", "geese", "kept", "keep", "track", "tracks", "won", "won't", "on"),
    *("Cafe\u0301", "CAFÉ", "well", "known", "#", "tag", "U", "S", "银", "行", "\uff57ave", "x"),
    *(" ", " ", " ", "-", "_", ".", ",", "\n", "’", "“", "\u00a0", "\u00ad", "🌊", "—", "\x00"),
    *("<b>", "<br />", "&amp;", "&nbsp;", "-\n", "@", "www.", "wa", "ve", "\u017f"),
]


def found(terms, texts):
    forms = DICTIONARY.forms_among(tokens_of(terms or ()))
    hits = TermSearch(terms, forms).find(texts).rows()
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
    assert TermSearch(TERMS, DICTIONARY.forms).find(texts).rows() == wanted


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
    monkeypatch.setattr("senselens.text.search._MAX_VOCABULARY", 20)
    words = ["zq" * size for size in range(1, 13)]
    search = TermSearch(words[::2], DICTIONARY.forms)
    for others in ("", "", " ".join(map(str, range(30))), ""):
        assert search.find([" ".join(words), others])["term"].to_list() == words[::2]


def test_content_words():
    assert found(None, ["The dog's 3 Puppies didn't bark."]) == [
        (0, "dog", "dog"),
        (0, "Puppies", "puppies"),
        (0, "bark", "bark"),
    ]


@pytest.mark.parametrize("terms", [[], ["wave", " - "]])
def test_terms_without_words_are_refused(terms):
    with pytest.raises(InputError):
        TermSearch(terms, DICTIONARY.forms)


def test_capitals_count_where_a_term_has_them():
    texts = ["They told us the US used NGOs.", "Who said the WHO ate an apple? Apple's APPLE"]
    hits = found(["US", "WHO", "NGO", "apple", "Apple"], texts)
    assert [hit[1:] for hit in hits] == [
        *(("US", "US"), ("NGOs", "NGO"), ("WHO", "WHO")),
        *(("apple", "apple"), ("Apple", "Apple"), ("APPLE", "Apple")),
    ]


def test_a_word_goes_to_its_own_term_and_else_to_its_longest_stem():
    text = "The killer killed skill, kills a killjoy, and kept tracking f*ck"
    hits = found(["kil*", "kill*", "killer", "keep track*", "f*ck"], [text])
    assert [hit[1:] for hit in hits] == [
        *(("killer", "killer"), ("killed", "kill*"), ("kills", "kill*"), ("killjoy", "kill*")),
        *(("kept tracking", "keep track*"), ("f*ck", "f*ck")),
    ]


def test_an_exact_term_takes_no_other_form():
    assert found(["=bear", "=U.S."], ["Born to bear bears in the U.S."]) == [
        (0, "bear", "bear"),
        (0, "U.S.", "U.S."),
    ]


def test_urls_and_markup_are_not_words():
    texts = [
        "@example Tea &amp; cake --&gt; lovely http://t.example/aB3dE9xQ",
        'A dull <a href="/wave">film</a>.<br /><br />Avoid me@mail.example www.film.example/tea',
    ]
    words = [term for *_, term in found(None, texts)]
    assert words == ["tea", "cake", "lovely", "dull", "film", "avoid"]
    assert found(["@example", "example"], texts) == [(0, "@example", "@example")]


def test_terms_are_found_in_printed_text_at_their_offsets_as_written():
    forms = ["con\ufb02ict", "con\u00adflict", "con-\nflict", "con- flicts", "&#99;onflict"]
    texts = [f"A \ufb01ne <i>{form}</i>." for form in forms]
    assert [target for _, target, _ in found(["conflict", "con"], texts)] == forms
