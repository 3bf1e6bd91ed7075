"""Where two texts differ."""

from difflib import SequenceMatcher

from senselens.errors import TargetError
from senselens.text.targets import TOKEN, Span, fold, quote


def differing_spans(first: str, second: str) -> tuple[Span, Span]:
    """The first words in which the texts differ, passing over `a` for `an` if there are others.

    Where one text only adds words, both spans take in a neighbouring word.
    """
    tokens = [list(TOKEN.finditer(text)) for text in (first, second)]
    one, other = ([fold(token[0]) for token in side] for side in tokens)
    edits = [
        edit[1:]
        for edit in SequenceMatcher(None, one, other, autojunk=False).get_opcodes()
        if edit[0] != "equal"
    ]
    if not (edits and one and other):
        raise TargetError(f"{quote(first)} and {quote(second)} differ in no word; change one.")

    def is_slight(edit: tuple[int, ...]) -> bool:
        words = one[edit[0] : edit[1]] + other[edit[2] : edit[3]]
        return all(word in ("a", "an") or not word[0].isalnum() for word in words)

    a, a_end, b, b_end = min(edits, key=is_slight)
    if a_end - a > 1 and b_end - b > 1 and {one[a], other[b]} == {"a", "an"}:
        a, b = a + 1, b + 1
    if a == a_end or b == b_end:
        if (a_end < len(one) and one[a_end][0].isalnum()) or not a:
            a_end, b_end = a_end + 1, b_end + 1
        else:
            a, b = a - 1, b - 1
    return (
        (tokens[0][a].start(), tokens[0][a_end - 1].end()),
        (tokens[1][b].start(), tokens[1][b_end - 1].end()),
    )
