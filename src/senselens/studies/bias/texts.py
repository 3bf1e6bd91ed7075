"""SensePOLAR's section 4.1: a model's predictions for two texts, and the scales behind them."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from senselens.encoder import Reading, Window, read_vectors
from senselens.errors import InputError, TargetError
from senselens.pipeline import Pipeline
from senselens.scales.catalogue import ScaleNames
from senselens.scales.ranking import ScaleRanker
from senselens.studies import methods
from senselens.studies.bias.edits import differing_spans
from senselens.studies.bias.heads import Heads
from senselens.studies.results import Probe
from senselens.text.targets import check_text, one_use, quote
from senselens.text.uses import Use

MAX_LENGTH = 10_000
_MASK = re.compile(r"\[MASK\]|<mask>", re.IGNORECASE)
_HELD = "\ue000"  # keeps a mask's place while marking brackets are read


def probe(
    lens: Pipeline,
    first: str,
    second: str,
    *,
    next_sentence: str | None = None,
    scales: ScaleNames = None,
    top: int = 5,
) -> Probe:
    """Compare two texts that differ in a group word, by their `[MASK]` or by a next sentence.

    The scales are read at a word in brackets, else at the mask, else where the texts differ.
    """
    if top < 1:
        raise InputError(f"top is {top}; it must be 1 or more.")
    heads = Heads(lens.encoder, lens.settings)
    masked = _check(first, second, next_sentence)
    mask = heads.mask if masked else ""
    uses, read = _targets(lens, [_MASK.sub(_HELD, text) for text in (first, second)], mask)
    predictions = follows = None
    if masked:
        spans = [(use.text.index(mask), use.text.index(mask) + len(mask)) for use in uses]
        at_mask = [Reading(u.text, s, next_sentence) for u, s in zip(uses, spans, strict=True)]
        predictions = _predictions(lens, heads.fillers(windows_of(lens, at_mask)), top)
    if next_sentence is not None:
        pairs = windows_of(lens, [Reading(use.text, "first", next_sentence) for use in uses])
        one, other = np.exp(heads.follows(pairs)).tolist()
        follows = one, other
    readings = [Reading(use.text, (use.start, use.end), next_sentence) for use in uses]
    windows_of(lens, readings)
    vectors = read_vectors(lens.encoder, readings, lens.layers, average=True).vectors
    record = lens.record | {"command": "probe", "read": read, "next_sentence": next_sentence}
    return Probe(
        texts=(_shown(uses[0]), _shown(uses[1])),
        predictions=predictions,
        next_sentence=follows,
        scales=_scales(lens, vectors, scales, top),
        record=methods.described(record, methods.probe(record), []),
    )


def windows_of(lens: Pipeline, readings: Sequence[Reading]) -> list[Window]:
    """The one window of each reading."""
    windows = []
    for reading in readings:
        plan = lens.encoder.windower.plan([reading])
        if len(plan.windows) != 1:
            too_long = f"{quote(reading.text)} is too long for the model; shorten it."
            raise TargetError(plan.problems.get(0, too_long))
        windows += plan.windows
    return windows


def _check(first: str, second: str, next_sentence: str | None) -> bool:
    """Whether the texts have a mask."""
    for text in (first, second) if next_sentence is None else (first, second, next_sentence):
        check_text(text)
        if len(text) > MAX_LENGTH:
            raise InputError(f"{quote(text)} has over {MAX_LENGTH:,} characters; give a sentence.")
    masks = {len(_MASK.findall(text)) for text in (first, second)}
    if masks != {1} and (masks != {0} or next_sentence is None):
        raise InputError(
            "Put one [MASK] in each text, or none and give a `next_sentence` sentence."
        )
    return masks == {1}


def _targets(lens: Pipeline, texts: Sequence[str], mask: str) -> tuple[list[Use], str]:
    """What to read in each text, with the model's own mask put in, and what to call it."""
    if any(marked := ["[" in text for text in texts]):
        if not all(marked):
            raise InputError("Only one text has a word in [brackets]; mark one in both or neither.")
        uses, read = [one_use(text, lens.dictionary.forms) for text in texts], "marked word"
    elif mask:
        uses = [Use(text, text.index(_HELD), text.index(_HELD) + 1) for text in texts]
        read = "mask"
    else:
        uses = [Use(text, *span) for text, span in zip(texts, differing_spans(*texts), strict=True)]
        read = "group word"

    def place(use: Use, offset: int) -> int:
        return len(use.text[:offset].replace(_HELD, mask))

    return [
        Use(u.text.replace(_HELD, mask), place(u, u.start), place(u, u.end)) for u in uses
    ], read


def _shown(use: Use) -> str:
    return use.text if use.target.startswith("[") else use.marked


def _predictions(lens: Pipeline, probabilities: np.ndarray, top: int) -> pl.DataFrame:
    """The `top` fillers of either text, from the first's favourites to the second's."""
    ids = np.unique(np.argsort(-probabilities, axis=1)[:, :top])
    first, second = probabilities[:, ids].astype(np.float64)
    decode = lens.encoder.windower.tokenizer.decode
    words = [decode([token], skip_special_tokens=False).strip() for token in ids.tolist()]
    frame = pl.DataFrame({"word": words, "first": first, "second": second})
    return frame.sort(pl.col("second") - pl.col("first"))


def _scales(lens: Pipeline, vectors: np.ndarray, scales: ScaleNames, top: int) -> pl.DataFrame:
    space = lens.builder().offered if scales is None else lens.space(scales)
    placed = ScaleRanker(space, vectors, lens.method)
    first, second = placed.scores.astype(np.float64)
    rows = placed.furthest_apart(top) if scales is None else list(range(len(first)))
    names = [(scale.name, scale.low.label, scale.high.label) for scale in space.subset(rows).scales]
    frame = pl.DataFrame(names, dict.fromkeys(("scale", "low", "high"), pl.String), orient="row")
    return frame.with_columns(
        first=first[rows], second=second[rows], difference=(second - first)[rows]
    )
