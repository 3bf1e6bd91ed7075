import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens.text.cleaning import clean, cleaned_use
from senselens.text.uses import Use


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("A \u017fel\ufb01\u017fh \U0001d41aim", "A selfish aim"),
        ("con-\nflict, con- flict, CON-\r\n  FLICT", "conflict, conflict, CONFLICT"),
        ("con\u00adflict, con\u00ad\nflict, con\u00ac\nflict", "conflict, conflict, conflict"),
        ("well-\nknown Baden-\nBaden Eisen-\nbahn", "well-known Baden-Baden Eisenbahn"),
        ("Tea &amp; cake &amp;#39;n&#x27; &quot;jam&quot;&nbsp;too", "Tea & cake 'n' \"jam\" too"),
        ("<p>A <b>dull</b> film.<br /><br />Avoid. <BR> Do</p>", "A dull film. Avoid.  Do"),
        ("<a href='/x' class=y>Go</a><!-- no --><script>x = 1</script>&lt;br&gt;on", "Go on"),
    ],
)
def test_print_and_markup_are_undone(written, read):
    assert clean(written).text == read


@pytest.mark.parametrize(
    "text",
    [
        "pre- and post-war, land- or sea-based, bad- really bad",
        "If a <b and c> d, then <mask> or <s> <3",
        "R&D; AT&T &copy x\u00b2 \u00bd",
        "Items:\n- one\n- two",
    ],
)
def test_ordinary_text_stays(text):
    assert clean(text).text == text


def test_a_target_inside_a_tag_is_read_as_written():
    use = Use("a <br> tag", 3, 5)
    assert cleaned_use(use) == use


noise = st.lists(st.sampled_from(["<b>", "<br>", "&amp;", "\ufb01", " ", "x", "con-\nflict", "."]))


@given(noise.map("".join), noise.map("".join))
def test_a_target_keeps_its_place_both_ways(before, after):
    text = f"{before} \ufb02ow\u00ader {after}"
    span = len(before) + 1, len(before) + 7
    use = cleaned_use(Use(text, *span))
    assert use.target == "flower"
    assert clean(text).to_written(use.start, use.end) == span


@pytest.mark.parametrize("piece", ["&lt;a b=", "&lt;!--", "<script>", "<!--", "<a b=c "])
def test_unclosed_markup_is_text_however_much_there_is(piece):
    assert not clean(piece.replace("&lt;", "<") * 50_000).written
    assert clean(piece * 20_000).text == piece.replace("&lt;", "<") * 20_000
