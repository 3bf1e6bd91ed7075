"""Write SensePOLAR's two questionnaires (section 3.2) for a user's words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl

from senselens.errors import InputError, StoreError
from senselens.lexicon.senses import Sense
from senselens.progress import notice
from senselens.record import Record
from senselens.scales.answers import CHOSEN, KEY_FILE, OPTIONS
from senselens.scales.files.ratings import read_items
from senselens.scales.ranking import ScaleRanker
from senselens.scales.scale import Term
from senselens.scales.search import describe
from senselens.scales.source import SpaceSource
from senselens.scales.space import Space
from senselens.settings import FilePath
from senselens.tables import TableLike, write_table
from senselens.text.uses import Use

MAX_ITEMS = 5000

_INSTRUCTIONS = """\
scales.csv
Each item shows a word, in [brackets], and ten pairs of opposites. Under "chosen", put an x
beside the five pairs that describe the word best. Under "rating", place the word on each of the
ten: 1 is the low end, 7 the high end, and 4 is neutral.

senses.csv
Each item shows a word and where one use of it stands between ten pairs of opposites. A positive
number is toward the second of a pair. Under "answer", write A or B for the meaning that was used.
"""
_SENSES = ("item", "word", "scores", "A", "B")
_KEY = pl.Schema(
    {
        **{"item": pl.Int64(), "option": pl.Int64(), "scale": pl.String(), "rank": pl.Int64()},
        **{"score": pl.Float64(), "answer": pl.String(), "sense_key": pl.String()},
    }
)


class _Explanation(Protocol):
    @property
    def definitions(self) -> Sequence[Any]: ...
    @property
    def scales(self) -> Sequence[Any]: ...
    @property
    def open(self) -> bool: ...


class ExplanationSource(SpaceSource, Protocol):
    """A `Lens`, as far as a survey needs one."""

    def explain_all(self, texts: list[Use], *, top: int) -> Sequence[_Explanation]: ...
    def embed(self, texts: list[Use]) -> np.ndarray: ...


@dataclass(frozen=True)
class Survey:
    scales: pl.DataFrame
    """Which five of ten scales fit a use, and where it lies on each."""
    senses: pl.DataFrame
    """Which of two senses a use had, judged from its scores alone."""
    key: pl.DataFrame
    """What participants must not see. `rank` is null for a scale that was drawn at random."""
    record: Record

    def write(self, folder: FilePath) -> None:
        """Into a new or empty folder, so that no key to a survey under way is lost."""
        folder = check_folder(folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "instructions.txt").write_text(_INSTRUCTIONS, encoding="utf-8")
        except OSError as error:
            raise StoreError(f"Cannot write in {folder} ({error.strerror}); check it.") from error
        write_table(self.key, folder / KEY_FILE, record=self.record)
        write_table(self.scales, folder / "scales.csv")
        write_table(self.senses, folder / "senses.csv")


def check_folder(folder: FilePath) -> Path:
    path = Path(folder).expanduser()
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} exists and is no empty folder; name a new one.")
    return path


def survey(lens: ExplanationSource, uses: TableLike, *, seed: int = 0) -> Survey:
    """Questionnaires for a table of uses. A `sense` column gives the second one its answers."""
    terms = read_items(uses, lens.dictionary).terms
    if len(terms) > MAX_ITEMS:
        raise InputError(f"A survey has at most {MAX_ITEMS:,} items; give fewer rows.")
    if not all(term.examples for term in terms):
        raise InputError("A survey shows each word in use; give every row a text that holds it.")
    space = lens.builder().with_pairs(lens.builder().offered)
    if len(space.scales) < OPTIONS:
        raise InputError(f"A survey offers {OPTIONS} scales a word; give at least that many.")
    rng, targets = np.random.default_rng(seed), [term.examples[0] for term in terms]
    explained, vectors = lens.explain_all(targets, top=OPTIONS), lens.embed(targets)
    sheets, questions, key = [], [], list[dict[str, Any]]()
    for item, (term, shown, vector) in enumerate(zip(terms, explained, vectors, strict=True), 1):
        rows, scores = _ten_scales(space, shown, vector, lens.method), space.scores(vector)
        sheet, answers = _scale_question(space, rows[:CHOSEN], scores, rng)
        sheets.append(sheet.select(pl.all(), item=item, text=pl.lit(term.examples[0].marked)))
        key += [{"item": item, **answer} for answer in answers]
        if senses := _two_senses(lens, term, shown):
            right = int(rng.integers(2))
            definitions = [sense.definition for sense in senses][:: -1 if right else 1]
            questions.append((item, senses[0].lemma, _profile(space, rows, scores), *definitions))
            key.append({"item": item, "answer": "AB"[right], "sense_key": senses[0].key})
    _tell_gaps(terms, len(questions))
    blank = pl.lit(None, pl.String)
    return Survey(
        pl.concat(sheets).select(
            "item", "text", pl.exclude("item", "text"), chosen=blank, rating=blank
        ),
        pl.DataFrame(questions, _SENSES, orient="row")
        .sample(fraction=1, shuffle=True, seed=seed)
        .with_columns(answer=blank),
        pl.DataFrame(key, _KEY),
        lens.record | {"command": "scales survey", "seed": seed},
    )


def _ten_scales(space: Space, shown: _Explanation, vector: np.ndarray, method: str) -> list[int]:
    """The scales that `explain` shows, filled up with the next best to a fixed number."""
    names = space.names
    ranker = ScaleRanker(space, vector[None], method, min_probability=0)
    rows = [names.index(score.scale) for score in shown.scales] + ranker.telling(0, 2 * OPTIONS)
    return list(dict.fromkeys(rows))[:OPTIONS]


def _scale_question(
    space: Space, top: list[int], scores: np.ndarray, rng: np.random.Generator
) -> tuple[pl.DataFrame, Iterator[dict[str, Any]]]:
    """The model's five scales and five from the half with the smallest scores, shuffled."""
    names, pool = space.names, scores[: len(space.core_rows)] if space.selective else scores
    others = [row for row in np.argsort(np.abs(pool), kind="stable") if row not in top]
    drawn = rng.choice(others[: len(pool) // 2], OPTIONS - CHOSEN, replace=False)
    rows = rng.permutation([*top, *drawn]).tolist()
    sheet = describe(space.scales[row] for row in rows).drop("scale")
    answers = (
        {"option": option, "scale": names[row], "score": float(scores[row])}
        | {"rank": top.index(row) + 1 if row in top else None}
        for option, row in enumerate(rows, 1)
    )
    return sheet.with_row_index("option", 1), answers


def _two_senses(lens: ExplanationSource, term: Term, shown: _Explanation) -> Sequence[Sense]:
    """The use's sense, and the word's commonest other one. Empty where it has no two."""
    listed = shown.definitions and not shown.open
    sense = term.sense or (listed and lens.dictionary.keyed(shown.definitions[0].sense_key))
    if not sense:
        return []
    others = [s for s in lens.dictionary.senses(sense.lemma) if s.definition != sense.definition]
    return [sense, max(others, key=lambda other: other.count)] if others else []


def _profile(space: Space, rows: list[int], scores: np.ndarray) -> str:
    scales = ((space.scales[row], scores[row]) for row in rows)
    return "\n".join(f"{s.low.label} – {s.high.label}: {score:+.2f}" for s, score in scales)


def _tell_gaps(terms: Sequence[Term], asked: int) -> None:
    if not all(term.sense for term in terms):
        notice(
            "Where a row gives no sense, the model's own reading is the right answer; "
            f"confirm these in {KEY_FILE}."
        )
    if asked < len(terms):
        notice(f"{len(terms) - asked:,} words lack two senses, so they are not in senses.csv.")
