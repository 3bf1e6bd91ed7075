import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens.errors import TargetError
from senselens.lexicon.dictionary import open_dictionary
from senselens.text.targets import MAX_TEXT_LENGTH, find_uses, locate, marked_uses, occurrences
from senselens.text.uses import Use

forms = open_dictionary().forms


@pytest.mark.parametrize(
    ("marked", "word"),
    [
        ("Yes, (really) the [mole] dug", "mole"),
        ("A half-baked [plan], he said", "plan"),
        ("A [half-baked] plan", "half baked"),
        ("An [ice cream] van", "ice-cream"),
        ("[MICE] ate it", "mouse"),
        ("The start of [art]", "art"),
        ("He ran the mills and the [mill]", "mill"),
        ("She [gave  up] twice", "give up"),
        ("They [blorfed] it", "blorf"),
        ("The [dog]'s bowl", "dog"),
        ("I [don’t] know", "don't"),
        ("We won't lose, we [won]", "win"),
        ("A [nai\u0308ve] plan", "na\u00efve"),
        ("A [na\u00efve] plan", "nai\u0308ve"),
        ("İİ 👩‍🔬 the [lab]", "lab"),
        ("A [co\u00adoperative] shop", "cooperative"),
        ("今日は[学校]へ行く", "学校"),
        ("I use [C++] daily", "c++"),
    ],
)
def test_a_word_is_found_as_people_write_it(marked, word):
    (expected,) = marked_uses(marked)
    assert locate(expected.text, forms, word=word) == expected


@pytest.mark.parametrize(
    ("text", "target", "cause"),
    [
        ("The molehill", {"word": "mole"}, "is not in"),
        ("The corner", {"word": "corn"}, "is not in"),
        ("A mole", {"word": " "}, "is no word"),
        ("A mole", {}, "has no target"),
        ("A [mole] and a [vole]", {}, "2 targets"),
        ("A [ ] mole", {}, "blank"),
        ("A \u200d mole", {"span": (2, 3)}, "blank"),
        ("A mole", {"span": (2, 7)}, "no span"),
        ("A mole", {"span": (-4, -1)}, "no span"),
        ("A mole", {"span": (2.5, 6)}, "whole numbers"),
        ("A mole", {"span": (0, 6), "word": "mole"}, "hold 'A mole'"),
        (" \n", {"word": "mole"}, "empty"),
        (None, {}, "must be a string"),
        ("A \udc80 [mole]", {}, "Unicode"),
    ],
)
def test_a_target_is_never_guessed(text, target, cause):
    with pytest.raises(TargetError, match=cause):
        locate(text, forms, **target)


def test_an_oversized_text_is_refused():
    with pytest.raises(TargetError, match="split it"):
        locate("a" * (MAX_TEXT_LENGTH + 1), forms, word="a")


def test_offsets_win_over_the_word_and_the_word_over_brackets():
    text = "[a] mole and moles"
    assert locate(text, forms, word="mole") == Use(text, 4, 8)
    assert locate(text, forms, word="mole", span=(13, 18)) == Use(text, 13, 18)


def test_repeated_words_give_one_notice(caplog):
    uses = find_uses(["mole, mole"] * 3, forms, word="mole")
    assert [use.start for use in uses] == [0, 0, 0]
    (message,) = caplog.messages
    assert "2 times" in message and "2 more texts" in message


def test_words_and_spans_may_differ_by_text():
    texts = ["a mole", "the vole"]
    by_word = find_uses(texts, forms, word=["mole", "vole"])
    assert by_word == find_uses(texts, forms, span=[(2, 6), (4, 8)])
    with pytest.raises(TargetError, match="one for each"):
        find_uses(texts, forms, word=["mole"])


def test_another_script_changes_nothing_elsewhere():
    for code in [*range(0x300), *range(0x2000, 0x2070)]:
        text = f"a{chr(code)}b a {chr(code)} b"
        for word in ("a", "a b"):
            assert occurrences(text, word, forms) == occurrences(text + " ж", word, forms)


around = st.text(st.characters(exclude_characters="[]", exclude_categories=["Cs"]), max_size=12)


@given(st.lists(st.tuples(around, st.text("abcé", min_size=1, max_size=5)), min_size=1, max_size=4))
def test_brackets_give_offsets_into_the_text_without_them(parts):
    uses = marked_uses("".join(f"{before}[{word}]" for before, word in parts))
    assert [use.target for use in uses] == [word for _, word in parts]
    assert {use.text for use in uses} == {"".join(before + word for before, word in parts)}


@given(around, around, st.sampled_from(["NFC", "NFD"]))
def test_nothing_around_a_word_shifts_it(before, after, form):
    word = unicodedata.normalize(form, "Fiancée")
    use = locate(f"{before} {word} {after}", forms, word="fiancée")
    assert (use.start, use.target) == (len(before) + 1, word)


@pytest.mark.parametrize(
    "note",
    [
        *("[Applause]", "[LAUGHTER]", "[Cheers and applause]", "[Door slams]", "[inaudible 00:12]"),
        *(
            "[sic]",
            "[1]",
            "[12, 14]",
            "[...]",
            "[citation needed]",
            "[T]he",
            "[it](https://a.example)",
        ),
    ],
)
def test_the_brackets_of_transcripts_and_articles_mark_no_target(note):
    with pytest.raises(TargetError, match="seem to hold a note"):
        locate(f"We won. {note}", forms)
    assert locate(f"We [won]. {note}", forms) == Use(f"We won. {note}", 3, 6)


@pytest.mark.parametrize("text", ["The [music] played", "[Laughter] heals", "In [1984]", "[music]"])
def test_the_same_words_may_be_targets_within_a_sentence(text):
    assert locate(text, forms).marked == text
