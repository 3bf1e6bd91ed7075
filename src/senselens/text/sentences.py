"""The sentence that a target stands in."""

import re

import sentencex

from senselens.text.uses import Use

_REACH = 500


def in_its_sentence(text: str, start: int, end: int, language: str, *, around: int = 0) -> Use:
    """`text[start:end]` in its own sentence and so many `around` it on either side.

    At most 500 characters are kept on either side, and as many again for each sentence more.
    """
    reach = _REACH * (1 + around)
    offset = max(0, start - reach)
    near, last = text[offset : end + reach], 0
    starts = [0]
    ends: list[int] = []
    for sentence in sentencex.segment(language, near):
        last = near.find(sentence, last) + len(sentence)
        if last <= start - offset:
            starts += [last] if sentence.strip() else []
            starts[-1] = last
        elif last >= end - offset and (sentence.strip() or not ends):
            ends.append(last)
    first = starts[max(0, len(starts) - 1 - around)]
    last = ends[: around + 1][-1] if ends else end - offset
    kept = re.sub(r"\s", " ", near[first:last]).rstrip()
    return Use(kept, start - offset - first, end - offset - first)
