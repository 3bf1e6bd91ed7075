"""The list of core scales, from `data/core/scales.csv`. It needs neither a model nor Polars."""

import csv
from dataclasses import replace
from functools import cache

import xxhash

from senselens import store
from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.scales.scale import NEGATION, Pole, Scale, Term
from senselens.text.targets import fold

FOLDER = store.PACKAGE_DATA / "core"
WEAK_AGREEMENT = 0.5
"""A scale that agrees less than this with words left out is marked as weak."""

wordnet = cache(open_dictionary)
"""The core is tied to the built-in WordNet, whatever dictionary gives the definitions."""


@cache
def core_rows() -> dict[str, dict[str, str]]:
    """The table's rows by scale name, in its order."""
    with (FOLDER / "scales.csv").open(encoding="utf-8", newline="") as file:
        return {f"{row['low']}:{row['high']}": row for row in csv.DictReader(file)}


@cache
def core_digest() -> str:
    """Changes when any table of the core does, and so names what arrays were fitted to."""
    tables = (path.read_bytes().replace(b"\r", b"") for path in sorted(FOLDER.glob("*.csv")))
    return xxhash.xxh3_128_hexdigest(b"".join(tables))


@cache
def default_agreement() -> dict[str, float]:
    """By core or built-in scale, the default model's agreement on words left out of the fit."""
    shipped = (store.shipped(kind, {}) for kind in ("core", "composites"))
    return {name: x for each in shipped if each for name, x in each.info["agreement"].items()}


def core_scale(name: str, dictionary: Dictionary) -> Scale:
    """Under another dictionary the poles keep WordNet's definitions, but not its senses."""
    scale = _from_wordnet(name)
    if dictionary.identity == wordnet().identity:
        return scale
    low, high = (
        replace(pole, terms=(replace(pole.terms[0], sense=None),)) for pole in scale.poles.values()
    )
    return Scale(name, low, high)


def find_core_scale(low: str, high: str, dictionary: Dictionary) -> Scale | None:
    """The core scale with these pole words or their synonyms, turned to run from low to high."""
    sides = _plain(low), _plain(high)
    found = [
        (sum(word != row[pole] for word, pole in zip(sides, poles, strict=True)), name, poles)
        for name, row in core_rows().items()
        for poles in (("low", "high"), ("high", "low"))
        if all(word in _words(row, pole) for word, pole in zip(sides, poles, strict=True))
    ]
    if not found:
        return None
    _, name, poles = min(found, key=lambda match: match[0])
    scale = core_scale(name, dictionary)
    return Scale(name, *(scale.poles[pole] for pole in poles))


def _plain(word: str) -> str:
    """`Not_red`, `not-red` and `non-red` are all `not red`."""
    word = " ".join(fold(word).replace("_", " ").split())
    return NEGATION + word[4:] if word.startswith(("not-", "non-")) else word


def _words(row: dict[str, str], pole: str) -> list[str]:
    words = [row[pole], *row[f"{pole}_synonyms"].split()]
    if pole == "low":
        words += [NEGATION + word for word in _words(row, "high")]
    return words


@cache
def _from_wordnet(name: str) -> Scale:
    row, poles = core_rows()[name], []
    for side in ("low", "high"):
        label, sense = row[side], row[f"{side}_sense"]
        term = Term.of(wordnet().sense(sense)) if sense else Term(label, definition=label)
        poles.append(Pole(label, (term,), name, tuple(row[f"{side}_synonyms"].split())))
    return Scale(name, *poles)
