"""A use's framing vector: the states around its target, with the target itself hidden."""

import re
from collections.abc import Sequence

import numpy as np

from senselens.encoder import Encoder, Pooled, Reading, read_vectors
from senselens.lexicon.languages import ENGLISH
from senselens.text.sentences import in_its_sentence
from senselens.text.uses import Use

STAND_IN = "Smith"
"""What takes the target's place, so that the word's own connotations play no part.

A plain name tells two parties apart better than a mask token does, and every model can read it.
"""
CONTEXT_WORDS = 30
"""The most words that the model sees on either side of the target."""

# The vector is a weighted sum of the mean states of five spans, given as words before and after
# the target. The near spans tell a sentence's parties apart, and the wide one carries its tone.
# They were chosen on the development third of benchmarks/framing.py.
SPANS = ((0, 0), (0, 2), (2, 2), (0, 5), (CONTEXT_WORDS, CONTEXT_WORDS))
WEIGHTS = (0.1, 0.25, 0.2, 0.2, 0.25)

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")
_BLOCK = 2048


def framing_vectors(
    encoder: Encoder,
    uses: Sequence[Use],
    layers: Sequence[int],
    *,
    average: bool = False,
    strict: bool = False,
) -> Pooled:
    """Vectors of shape (uses, layers, width), or (uses, width) with `average`.

    A use's spans lie in one short text, so the model makes one pass for it. With `strict`, a
    use that cannot be read is an error.
    """
    shape = (encoder.width,) if average else (len(layers), encoder.width)
    vectors = np.empty((len(uses), *shape), np.float32)
    problems: dict[int, str] = {}
    for first in range(0, len(uses), _BLOCK):
        block = uses[first : first + _BLOCK]
        readings = [reading for use in block for reading in spans_of(use)]
        read = read_vectors(encoder, readings, layers, average=average, strict=strict)
        spans = read.vectors.reshape(len(block), len(SPANS), *shape)
        vectors[first : first + _BLOCK] = np.tensordot(WEIGHTS, spans, (0, 1))
        problems |= {first + at // len(SPANS): why for at, why in read.problems.items()}
    return Pooled(vectors, problems)


def spans_of(use: Use) -> list[Reading]:
    """The target's sentence with `STAND_IN` in its place, once for each of `SPANS`."""
    # English rules also know the full stops of other scripts.
    own = in_its_sentence(use.text, use.start, use.end, ENGLISH)
    before, after = (
        re.sub(" +", " ", part) for part in (own.text[: own.start], own.text[own.end :])
    )
    before = before.lstrip()
    # Distances from the target to the far edge of each word, nearest first.
    left = [0, *(len(before) - word.start() for word in reversed(list(_WORD.finditer(before))))]
    right = [0, *(word.end() for word in _WORD.finditer(after))]
    if len(left) > CONTEXT_WORDS + 1:
        before = before[-left[CONTEXT_WORDS] :]
    if len(right) > CONTEXT_WORDS + 1:
        after = after[: right[CONTEXT_WORDS]]
    text, start = before + STAND_IN + after, len(before)
    end = start + len(STAND_IN)
    near = [(start - left[: a + 1][-1], end + right[: b + 1][-1]) for a, b in SPANS[:-1]]
    return [*(Reading(text, span) for span in near), Reading(text, "mean")]
