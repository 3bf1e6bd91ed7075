"""A built space as a file: its scales, their terms' vectors, and the reference sample."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from senselens import store
from senselens.lexicon.dictionary import Dictionary
from senselens.scales.scale import Pole, Scale, Term
from senselens.text.uses import Use

KIND = "space"
SUFFIX = ".safetensors"


def saved_path(source: object) -> Path | None:
    """The path, if it has the ending of a saved space."""
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == SUFFIX:
        return Path(source).expanduser()
    return None


def save_space(
    path: Path,
    source: store.Source,
    scales: Sequence[Scale],
    offsets: Mapping[str, np.ndarray],
    shared: store.Stored,
) -> None:
    """`shared` holds the reference sample and, if a scale needs them, the core's directions."""
    described = [
        {"name": scale.name, "borrows": scale.borrows}
        | {side: _described(pole) for side, pole in scale.poles.items()}
        for scale in scales
    ]
    arrays = shared.arrays | {"offsets": np.array(list(offsets.values()), np.float32)}
    info = shared.info | {"scales": described, "terms": list(offsets)}
    store.save(path, KIND, source, store.Stored(arrays, info))


def saved_scales(path: Path, dictionary: Dictionary) -> list[Scale]:
    """The scales alone, which need no model."""
    info = store.load(path, KIND, {"dictionary": dictionary.identity}).info
    return [
        Scale(
            scale["name"],
            _pole(scale["low"], dictionary),
            _pole(scale["high"], dictionary),
            borrows=scale.get("borrows", False),
        )
        for scale in info["scales"]
    ]


def _described(pole: Pole) -> dict[str, Any]:
    terms = [
        {
            "word": term.word,
            "sense_key": term.sense and term.sense.key,
            "examples": [astuple(use) for use in term.examples],
            "definition": term.definition,
            "rating": term.rating,
            "stage": term.stage,
        }
        for term in pole.terms
    ]
    return {"label": pole.label, "terms": terms, "core": pole.core, "synonyms": pole.synonyms}


def _pole(described: dict[str, Any], dictionary: Dictionary) -> Pole:
    terms = (
        Term(
            term["word"],
            term["sense_key"] and dictionary.sense(term["sense_key"]),
            tuple(Use(*use) for use in term["examples"]),
            term["definition"],
            term["rating"],
            term["stage"],
        )
        for term in described["terms"]
    )
    core, synonyms = described.get("core", ""), tuple(described.get("synonyms", ()))
    return Pole(described["label"], tuple(terms), core, synonyms)
