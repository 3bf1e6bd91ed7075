"""Score the questionnaires that participants returned."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import comb
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from senselens import stats
from senselens.errors import InputError
from senselens.lexicon.cells import optional_cells
from senselens.progress import notice
from senselens.scales.files.problems import Problems
from senselens.tables import Rows, TableLike, read_table
from senselens.tables.folder import table_files
from senselens.text.targets import quote

_YES = {"x", "1", "1.0", "y", "yes", "true", "✓", "✔"}
_NO = {"", "0", "0.0", "n", "no", "false", "-"}
_RATINGS = {f"{n}{ending}": n for n in range(1, 8) for ending in ("", ".0")}
_SCHEMA = {
    "measure": pl.String,
    **dict.fromkeys(("value", "low", "high", "chance"), pl.Float64),
    "n": pl.Int64,
}

_Measure = tuple[str, float, float | None, float | None, float | None, int]
_Question = tuple[str, str]
"""An item and an option. The question about senses has no option."""

KEY_FILE = "key.csv"
OPTIONS = 10
CHOSEN = 5
NEUTRAL = 4


class _Key(NamedTuple):
    rank: float
    score: float
    answer: str


class _Answer(NamedTuple):
    chosen: bool
    rating: int | None
    sense: str


_Answers = dict[_Question, list[_Answer]]


def score_answers(key: TableLike, answers: Sequence[TableLike]) -> pl.DataFrame:
    """A row per measure, from a survey's folder or key and the filled-in sheets of both kinds.

    A sheet is one participant's, unless it has a `participant` column, and a folder stands for the
    sheets in it. `n` counts items.
    """
    keys, given = _read_key(key), defaultdict[_Question, list[_Answer]](list)
    for source in answers:
        for sheet in table_files(Path(source).expanduser()) if _is_folder(source) else [source]:
            for question, answer in _read_sheet(sheet, keys):
                given[question].append(answer)
    if not given:
        raise InputError("The sheets hold no answers; give the copies that participants filled in.")
    rows = [*_choices(keys, given), *_ratings(keys, given), *_senses(keys, given)]
    return pl.DataFrame(rows, _SCHEMA, orient="row").fill_nan(None)


def _questions(rows: Rows) -> list[_Question]:
    columns = rows.cells(rows.require("item")), optional_cells(rows, "option")
    return [(a.removesuffix(".0"), b.removesuffix(".0")) for a, b in zip(*columns, strict=True)]


def _is_folder(table: TableLike) -> bool:
    return isinstance(table, str | os.PathLike) and Path(table).expanduser().is_dir()


def _read_key(key: TableLike) -> dict[_Question, _Key]:
    if _is_folder(key):
        key = Path(key) / KEY_FILE
    rows = read_table(key, expect=["item"])
    ranks, scores = (rows.floats(rows.require(column)) for column in ("rank", "score"))
    keys = map(_Key, ranks, scores, rows.cells(rows.require("answer")))
    return dict(zip(_questions(rows), keys, strict=True))


def _read_sheet(sheet: TableLike, keys: dict[_Question, _Key]) -> list[tuple[_Question, _Answer]]:
    rows = read_table(sheet, expect=["item"])
    rows.require("chosen", "answer")
    if rows.find("rank") and rows.find("sense_key"):  # it would pass for a flawless participant
        raise InputError(f"{rows.name} is a survey's key; give only the participants' sheets.")
    problems = Problems(f"In {rows.name}")
    cells = (optional_cells(rows, name) for name in ("participant", "chosen", "rating", "answer"))
    items = defaultdict[tuple[str, str, bool], dict[_Question, _Answer]](dict)
    for number, question, who, *filled in zip(rows.numbers, _questions(rows), *cells, strict=True):
        with problems.at(f"row {number}"):
            if question not in keys:
                raise InputError("The key has no such item and option; give this survey's key.")
            if question in (item := items[who, question[0], bool(question[1])]):
                raise InputError("It is answered twice; add a participant column.")
            item[question] = _answer(*filled)
    problems.report()
    complete = [item for item in items.values() if _is_complete(item)]
    if left_out := len(items) - len(complete):
        notice(f"Left out {left_out:,} items of {rows.name} without an answer or five choices.")
    return [answered for item in complete for answered in item.items()]


def _answer(chosen: str, rating: str, sense: str) -> _Answer:
    if chosen.lower() not in _YES | _NO:
        raise InputError(f"The choice {quote(chosen)} is unclear; write x, or nothing.")
    if rating and rating not in _RATINGS:
        raise InputError(f"The rating {quote(rating)} is not allowed; write 1 to 7.")
    if sense.upper() not in ("", "A", "B"):
        raise InputError(f"The answer {quote(sense)} is unclear; write A or B.")
    return _Answer(chosen.lower() in _YES, _RATINGS.get(rating), sense.upper())


def _is_complete(item: dict[_Question, _Answer]) -> bool:
    if not any(option for _, option in item):
        return all(answer.sense for answer in item.values())
    chosen = sum(answer.chosen for answer in item.values())
    return (len(item), chosen) == (OPTIONS, CHOSEN)


def _choices(keys: dict[_Question, _Key], given: _Answers) -> Iterator[_Measure]:
    """The paper's table 4, and how far participants choose alike."""
    asked = sorted(
        (q for q in given if q[1]), key=lambda q: (q[0], np.nan_to_num(keys[q].rank, nan=99))
    )
    if not asked:
        return
    choices = [[answer.chosen for answer in given[question]] for question in asked]
    votes = np.reshape([sum(chosen) for chosen in choices], (-1, OPTIONS))
    for k in range(1, CHOSEN + 1):
        shares = [top_chosen(item, k) for item in votes]
        yield _share(f"top {k} chosen", shares, top_chosen_by_chance(k))
    alike, kappa, count = agreement(choices)
    yield "choices: agreement", alike, None, None, 0.5, count // OPTIONS
    yield "choices: kappa", kappa, None, None, 0.0, count // OPTIONS


def _ratings(keys: dict[_Question, _Key], given: _Answers) -> Iterator[_Measure]:
    """How far from neutral people rate, and whether they lean to the model's pole."""
    top, drawn, sides = (defaultdict[str, list[float]](list) for _ in range(3))
    for question, answers in given.items():
        key, item = keys[question], question[0]
        for lean in (answer.rating - NEUTRAL for answer in answers if answer.rating):
            (drawn if np.isnan(key.rank) else top)[item].append(abs(lean))
            if lean and not np.isnan(key.rank):
                sides[item].append(lean * key.score > 0)
    for name, leans in (("top scales", top), ("random scales", drawn)):
        if leans:
            mean = stats.mean(np.array([np.mean(each) for each in leans.values()]))
            ends = float(mean.value), float(mean.low), float(mean.high)
            yield f"distance from neutral: {name}", *ends, None, len(leans)
    if sides:
        yield _share("rated toward the model's pole", [np.mean(s) for s in sides.values()], 0.5)


def _senses(keys: dict[_Question, _Key], given: _Answers) -> Iterator[_Measure]:
    answers = {q: [answer.sense for answer in given[q]] for q in given if not q[1]}
    if answers:
        right = [senses.count(keys[q].answer) / len(senses) for q, senses in answers.items()]
        yield _share("sense accuracy", right, 0.5)
        alike, kappa, count = agreement(list(answers.values()))
        yield "senses: agreement", alike, None, None, 0.5, count
        yield "senses: kappa", kappa, None, None, 0.0, count


def _share(name: str, shares: Sequence[Any], chance: float) -> _Measure:
    share = stats.share(np.array(shares))
    return name, float(share.value), float(share.low), float(share.high), chance, len(shares)


def top_chosen(votes: np.ndarray, k: int) -> float:
    """The chance that the model's first `k` scales are all among the five with most votes.

    `votes` is (options,), in the model's order. Ties for fifth place are broken at random.
    """
    cutoff = np.sort(votes)[-CHOSEN]
    if (votes[:k] < cutoff).any():
        return 0.0
    places, tied = CHOSEN - int((votes > cutoff).sum()), int((votes == cutoff).sum())
    needed = int((votes[:k] == cutoff).sum())
    return comb(places, needed) / comb(tied, needed)


def top_chosen_by_chance(k: int) -> float:
    return comb(CHOSEN, k) / comb(OPTIONS, k)


def agreement(answers: Sequence[Sequence[object]]) -> tuple[float, float, int]:
    """The share of pairs of participants who answer alike, Fleiss's kappa, and the questions used.

    Each entry holds the answers to one question. Those with a single answer are left out.
    """
    shared = [list(given) for given in answers if len(given) > 1]
    if not shared:
        return np.nan, np.nan, 0
    kinds = list({answer for given in shared for answer in given})
    counts = np.array([[given.count(kind) for kind in kinds] for given in shared])
    sizes = counts.sum(axis=1)
    observed = float(((counts * (counts - 1)).sum(axis=1) / (sizes * (sizes - 1))).mean())
    expected = float(((counts.sum(axis=0) / sizes.sum()) ** 2).sum())
    kappa = (observed - expected) / (1 - expected) if expected < 1 else np.nan
    return observed, kappa, len(shared)
