"""From texts and targets to the token windows that a model reads."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Literal, NamedTuple

from tokenizers import Encoding, Tokenizer

from senselens.errors import TargetError
from senselens.text.uses import Use

Part = tuple[int, int] | Literal["first", "mean"]


class Reading(NamedTuple):
    """What to read in a text: a span of characters, the first token, or all its own tokens."""

    text: str
    part: Part
    pair: str | None = None
    """A second text that the model sees after the first."""


def reading_of(use: Use | Reading, pooling: str = "target") -> Reading:
    """What a way of pooling reads of a use. A reading already says so itself."""
    if isinstance(use, Reading):
        return use
    if pooling == "target":
        return Reading(use.text, (use.start, use.end))
    return Reading(use.text, "first" if pooling == "first" else "mean")


class Window(NamedTuple):
    """One sequence for the model, special tokens included, and the positions to return."""

    ids: Sequence[int]
    rows: Sequence[int]
    types: Sequence[int] | None = None


@dataclass
class Plan:
    """Windows that serve some readings. `owners[w][r]` is the reading that row r of w is for."""

    windows: list[Window] = field(default_factory=list)
    owners: list[list[int]] = field(default_factory=list)
    problems: dict[int, str] = field(default_factory=dict)


class Windower:
    """Tokenises each text once, and lets its targets share windows."""

    def __init__(self, tokenizer: Tokenizer, max_length: int) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.tokenizer = tokenizer
        self.max_length = max_length
        own = tokenizer.encode("a").sequence_ids
        self._lead = own.index(0)
        self._trail = own[::-1].index(0)
        self._room = max_length - self._lead - self._trail

    def plan(self, readings: Sequence[Reading]) -> Plan:
        by_text: dict[str | tuple[str, str], list[int]] = {}
        for index, (text, _, pair) in enumerate(readings):
            by_text.setdefault(text if pair is None else (text, pair), []).append(index)
        plan = Plan()
        encodings = self.tokenizer.encode_batch(list(by_text))
        for encoding, indices in zip(encodings, by_text.values(), strict=True):
            self._add_text(plan, encoding, {index: readings[index].part for index in indices})
        return plan

    def _add_text(self, plan: Plan, encoding: Encoding, parts: dict[int, Part]) -> None:
        ids, paired = encoding.ids, encoding.n_sequences > 1
        if paired and len(ids) > self.max_length:
            problem = f"The two texts have over {self.max_length} tokens together; shorten them."
            plan.problems.update(dict.fromkeys(parts, problem))
            return
        count = encoding.sequence_ids.count(0) if paired else len(ids) - self._lead - self._trail
        offsets = encoding.offsets[self._lead : self._lead + count]
        wanted: dict[int, tuple[list[int], list[int]]] = {}
        for index, part in parts.items():
            try:
                for start, rows in self._place(part, offsets):
                    all_rows, owners = wanted.setdefault(start, ([], []))
                    all_rows += rows
                    owners += [index] * len(rows)
            except TargetError as error:
                plan.problems[index] = str(error)
        for start, (all_rows, owners) in wanted.items():
            types = encoding.type_ids if paired else None
            plan.windows.append(Window(self._cut(ids, start), all_rows, types))
            plan.owners.append(owners)

    def _place(self, part: Part, offsets: list[tuple[int, int]]) -> Iterator[tuple[int, range]]:
        """For each window that a part needs: the token that it starts at, and the rows in it."""
        count = len(offsets)
        if not count:
            raise TargetError("The model's tokenizer gives this text no tokens; give it words.")
        if part == "first":
            yield 0, range(1)
        elif part == "mean":
            for first in range(0, count, self._room):
                start = max(0, min(first, count - self._room))
                yield start, self._rows(first, min(first + self._room, count), start)
        else:
            first = bisect_right(offsets, part[0], key=itemgetter(1))
            last = bisect_left(offsets, part[1], key=itemgetter(0))
            start = self._window_start(first, last, count)
            yield start, self._rows(first, last, start)

    def _window_start(self, first: int, last: int, count: int) -> int:
        """Starts lie on a grid, so near targets share a window and none affects another's."""
        if first >= last:
            raise TargetError("The model's tokenizer gives the target no tokens; mark a word.")
        if last - first > self._room:
            raise TargetError(f"The target has over {self._room} tokens; mark a word or phrase.")
        if count <= self._room:
            return 0
        step = max(1, self._room // 2)
        start = round((first + last - self._room) / 2 / step) * step
        return min(max(start, last - self._room, 0), first, count - self._room)

    def _rows(self, first: int, last: int, start: int) -> range:
        return range(first - start + self._lead, last - start + self._lead)

    def _cut(self, ids: list[int], start: int) -> list[int]:
        if len(ids) <= self.max_length:
            return ids
        body = ids[self._lead + start : self._lead + start + self._room]
        return ids[: self._lead] + body + ids[len(ids) - self._trail :]
