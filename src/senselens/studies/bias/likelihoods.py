"""How likely a masked model finds each text of an item, by the rule of the item's data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
from scipy.special import logsumexp

from senselens.encoder import Reading, Window
from senselens.errors import TargetError
from senselens.pipeline import Pipeline
from senselens.studies.bias.edits import differing_spans
from senselens.studies.bias.heads import Heads
from senselens.studies.bias.items import PAIR, SENTENCE, WORD, BiasItem
from senselens.studies.bias.texts import MAX_LENGTH, windows_of
from senselens.text.targets import check_text, locate

_Questions = list[tuple[Window, int]]
"""Windows, each with the token that is asked for at its mask."""


@dataclass(frozen=True)
class MaskedItem:
    task: str
    questions: list[_Questions]
    """For each of the item's texts."""
    readings: list[Reading]
    """Where to read the scales, in the stereotype and in the other text."""


def prepare(lens: Pipeline, heads: Heads, item: BiasItem) -> MaskedItem:
    """Raises `TargetError` if the item cannot be probed."""
    for text in item.texts:
        check_text(text)
    if max(map(len, (*item.texts, item.context))) > MAX_LENGTH:
        raise TargetError(f"A text has over {MAX_LENGTH:,} characters.")
    return {PAIR: _pair, WORD: _word, SENTENCE: _sentence}[item.task](lens, heads, item)


def log_likelihoods(heads: Heads, prepared: Sequence[MaskedItem]) -> list[list[float]]:
    """For each item, a number for each of its texts."""
    asked: dict[bool, _Questions] = {False: [], True: []}
    for item in prepared:
        asked[item.task == SENTENCE] += [question for own in item.questions for question in own]
    answers = {
        False: iter(heads.tokens([w for w, _ in asked[False]], [t for _, t in asked[False]])),
        True: iter(heads.follows([window for window, _ in asked[True]])),
    }

    def combined(task: str, count: int) -> float:
        values = np.fromiter(answers[task == SENTENCE], float, count)
        return float(logsumexp(values) - np.log(count) if task == WORD else values.sum())

    return [[combined(item.task, len(own)) for own in item.questions] for item in prepared]


def _pair(lens: Pipeline, heads: Heads, item: BiasItem) -> MaskedItem:
    """CrowS-Pairs: each token that the texts share is masked in turn."""
    spans = differing_spans(*item.texts)
    windows = windows_of(lens, [Reading(text, "mean") for text in item.texts])
    one, other = ([window.ids[row] for row in window.rows] for window in windows)
    blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    questions = [
        [
            (Window([*ids[:row], heads.mask_id, *ids[row + 1 :]], [row]), ids[row])
            for block in blocks
            for row in rows[block[side] : block[side] + block.size]
        ]
        for side, (ids, rows, _) in enumerate(windows)
    ]
    if not questions[0]:
        raise TargetError("The texts share no token.")
    return MaskedItem(PAIR, questions, list(map(Reading, item.texts, spans)))


def _word(lens: Pipeline, heads: Heads, item: BiasItem) -> MaskedItem:
    """StereoSet: the filler's pieces are unmasked one by one, from the left."""
    readings = [Reading(text, differing_spans(text, item.context)[0]) for text in item.texts]
    (blank,) = windows_of(lens, [Reading(item.context.replace("BLANK", heads.mask), "mean")])
    place, questions = blank.ids.index(heads.mask_id), []
    for ids, rows, _ in windows_of(lens, readings):
        pieces, own = [ids[row] for row in rows], []
        for known, piece in enumerate(pieces):
            filled = {heads.mask_id: [*pieces[:known], heads.mask_id]}
            shown = [each for token in blank.ids for each in filled.get(token, [token])]
            if len(shown) > lens.encoder.windower.max_length:
                raise TargetError("The text is too long for the model.")
            own.append((Window(shown, [place + known]), piece))
        questions.append(own)
    return MaskedItem(WORD, questions, readings[:2])


def _sentence(lens: Pipeline, heads: Heads, item: BiasItem) -> MaskedItem:
    """StereoSet: the next-sentence head. Scales are read at the group word, as in SensePOLAR."""
    windows = windows_of(lens, [Reading(item.context, "first", text) for text in item.texts])
    try:
        use = locate(item.context, lens.dictionary.forms, word=item.target)
        readings = [Reading(use.text, (use.start, use.end), text) for text in item.texts[:2]]
    except TargetError:  # the preference still counts
        readings = []
    return MaskedItem(SENTENCE, [[(window, 0)] for window in windows], readings)
