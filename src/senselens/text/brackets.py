"""Tell brackets that mark a target from those of transcripts and articles, such as [sic]."""

import re
from collections.abc import Iterator

_BRACKETED = re.compile(r"\[([^\[\]]*)\]")
_ALWAYS_A_NOTE = re.compile(
    r"(?i)sic!?|(\. ?){3}|\u2026|\^?\d{1,3}(\s*[,\u2013-]\s*\d{1,3})*|\d+(:\d\d)+([.,]\d+)?"
    r"|(citation|clarification) needed|(inaudible|unintelligible|indistinct|crosstalk) [\d:]+"
    r"|emphasis (added|mine|in original)|(note|nb) \d+"
)
_STAGE_DIRECTION = re.compile(
    r"(?i)(\w+ ){0,2}(applause|laughter|laughs|laughing|cheers|cheering|boos|booing|music|sighs"
    r"|pause|silence|inaudible|unintelligible|indistinct|crosstalk|interruption|deleted|removed"
    r"|redacted|edit)\.?"
)
_PLACEHOLDERS = ("deleted", "removed", "inaudible")
_SENTENCE_END = tuple('.!?"\u201d]\n')
_REACH = 20


def target_marks(text: str) -> Iterator[re.Match[str]]:
    """The pairs of brackets that are not a transcriber's or an editor's."""
    return (mark for mark in _BRACKETED.finditer(text) if not _is_note(mark))


def has_brackets(text: str) -> bool:
    return _BRACKETED.search(text) is not None


def may_be_a_note(target: str) -> bool:
    """Whether a marked target, as in "and then [laughter] we left", could be a stage direction."""
    return _STAGE_DIRECTION.fullmatch(target) is not None


def _is_note(mark: re.Match[str]) -> bool:
    """A word such as "music" is a note only where it is no part of the sentence around it."""
    inside, text = mark[1].strip(), mark.string
    before = text[max(0, mark.start() - _REACH) : mark.start()].rstrip(" ")
    after = text[mark.end() : mark.end() + _REACH]
    opens_quotation = inside.isupper() or before.endswith((' "', "\u201c"))
    is_changed_capital = len(inside) == 1 and opens_quotation and after[:1].islower()  # [T]he
    is_link = after.startswith(("(http", "(www"))
    if is_changed_capital or is_link or _ALWAYS_A_NOTE.fullmatch(inside):
        return True
    opens_sentence = not before or before.endswith(_SENTENCE_END)
    following = after.lstrip()[:1]
    stands_alone = opens_sentence and (not following or following.isupper() or following == "[")
    is_capitalised = inside[:1].isupper()
    if may_be_a_note(inside):
        is_bare_word = (
            len(text) == len(mark[0]) and inside.islower() and inside not in _PLACEHOLDERS
        )
        return (
            (stands_alone and not is_bare_word)
            or inside.isupper()
            or (is_capitalised and not opens_sentence)
        )
    return stands_alone and bool(before) and is_capitalised and " " in inside
