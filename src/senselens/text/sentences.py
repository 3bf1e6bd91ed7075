"""The sentence that a target stands in."""

import re

import sentencex

from senselens.text.uses import Use

_REACH = 500


def in_its_sentence(text: str, start: int, end: int, language: str) -> Use:
    """`text[start:end]` in its own sentence, with at most 500 characters on either side."""
    offset = max(0, start - _REACH)
    near, first, last = text[offset : end + _REACH], 0, 0
    for sentence in sentencex.segment(language, near):
        last = near.find(sentence, last) + len(sentence)
        if last <= start - offset:
            first = last
        elif last >= end - offset:
            break
    sentence = re.sub(r"\s", " ", near[first : max(last, end - offset)]).rstrip()
    return Use(sentence, start - offset - first, end - offset - first)
