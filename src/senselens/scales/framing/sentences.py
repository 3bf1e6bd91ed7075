"""The model-labelled sentences in `data/framing`, each with what it says of its target."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import cycle

import numpy as np
import xxhash

from senselens.store import PACKAGE_DATA
from senselens.text.uses import Use

FOLDER = PACKAGE_DATA / "framing"

# For each relation of a frame: how much of its word is said of the target, and how many frames an
# adjective is put in. "Not cruel" leans toward kind, but says less than "kind" does.
_RELATIONS = {"said": (1.0, 3.0), "denied": (-0.4, 0.7), "bystander": (0.0, 0.6)}

# For each column of grades: what one point counts for, and the adjectives at its two ends.
_GRADES = {
    "valence": (0.25, "bad terrible awful disgraceful", "good wonderful excellent admirable"),
    "warmth": (0.17, "cruel hostile heartless rude", "kind friendly warm caring"),
    "competence": (0.17, "incompetent inept stupid useless", "competent skilled capable effective"),
    "threat": (0.17, "safe harmless peaceful gentle", "dangerous threatening violent menacing"),
    "dominance": (
        0.17,
        "powerless weak helpless submissive",
        "powerful strong dominant influential",
    ),
    "honesty": (0.17, "dishonest corrupt deceitful immoral", "honest truthful trustworthy moral"),
}


@dataclass(frozen=True)
class Example:
    """`said` has the adjectives that the sentence says of its target, each with a weight."""

    use: Use
    said: Mapping[str, float]


@cache
def checksum() -> str:
    """Changes with the tables, so that no map outlives the sentences that it was fitted to."""
    tables = (path.read_text("utf-8") for path in sorted(FOLDER.glob("*.csv")))
    return xxhash.xxh3_64_hexdigest("".join(tables).encode())


def synonyms() -> list[list[str]]:
    """The adjectives, in groups that each stand for one pole."""
    return [row["synonyms"].split() for row in _rows("adjectives")]


def graded() -> list[Example]:
    """Sentences like those of news, reviews and social media. They are the reference sample."""
    examples = []
    for row in _rows("graded"):
        said: dict[str, float] = {}
        for column, (point, low, high) in _GRADES.items():
            for sign, words in ((-1, low.split()), (1, high.split())):
                if grade := int(row[column]):
                    said |= dict.fromkeys(words, sign * grade * point / len(words))
        examples.append(Example(_use(row["text"]), said))
    return examples


def implied() -> list[Example]:
    """Sentences that show a quality without naming it."""
    return [Example(_use(row["text"]), {row["word"]: 1.0}) for row in _rows("implied")]


def filled_frames() -> Iterator[Example]:
    """Frames with adjectives in their slots: `word`, a synonym as `same`, and any as `other`."""
    # RandomState's stream is frozen across NumPy's releases, so the sentences never change.
    rng = np.random.RandomState(0)
    words, rows = [(word, group) for group in synonyms() for word in group], _rows("frames")
    for relation, (weight, per_word) in _RELATIONS.items():
        frames = [row["text"] for row in rows if row["relation"] == relation]
        for frame, place in zip(cycle(frames), rng.permutation(int(per_word * len(words)))):
            word, group = words[place % len(words)]
            same = rng.choice([each for each in group if each != word] or group)
            text = frame.format(word=word, same=same, other=words[rng.randint(len(words))][0])
            yield Example(_use(re.sub(r"\b([Aa]) (?=[aeiou])", r"\1n ", text)), {word: weight})


def _rows(table: str) -> list[dict[str, str]]:
    with (FOLDER / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _use(marked: str) -> Use:
    before, target, after = re.split(r"[\[\]]", marked)
    return Use(before + target + after, len(before), len(before + target))
