"""From texts and targets to the token windows that a model reads."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Literal, NamedTuple

from tokenizers import Encoding, Tokenizer

from senselens.errors import TargetError
from senselens.text.cleaning import clean, cleaned_use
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


def _cleaned(reading: Reading) -> Reading:
    """Every text reaches the model without the traces of print and markup."""
    text, part, pair = reading
    pair = pair and clean(pair).text
    if isinstance(part, str):
        return Reading(clean(text).text, part, pair)
    if not clean(text).written:
        return Reading(text, part, pair)
    use = cleaned_use(Use(text, *part))
    return Reading(use.text, (use.start, use.end), pair)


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
    """Tokenises each text once, and lets its targets share windows.

    For a left-to-right model, `repeat` puts the text into each window twice and reads the second
    copy. Without that, a window that would be read at its very first token gets `start_token`.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        max_length: int,
        *,
        repeat: bool = False,
        start_token: int | None = None,
    ) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.tokenizer = tokenizer
        self.max_length = max_length
        own = tokenizer.encode("a").sequence_ids
        self._lead = own.index(0)
        self._trail = own[::-1].index(0)
        self._unknown = {tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}
        self._repeat = repeat
        self._start = [] if repeat or self._lead or start_token is None else [start_token]
        self._room = max_length - self._lead - self._trail - len(self._start)
        if repeat:
            self._room //= 2

    def plan(self, readings: Sequence[Reading]) -> Plan:
        by_text: dict[str | tuple[str, str], list[int]] = {}
        readings = list(map(_cleaned, readings))
        for index, (text, _, pair) in enumerate(readings):
            # After a space, the first word has the tokens that it has inside a sentence.
            spaced = f" {text}" if self._repeat and text.strip() else text
            by_text.setdefault(spaced if pair is None else (spaced, pair), []).append(index)
        plan = Plan()
        encodings = self.tokenizer.encode_batch(list(by_text))
        for encoding, indices in zip(encodings, by_text.values(), strict=True):
            self._add_text(plan, encoding, {index: readings[index].part for index in indices})
        return plan

    def _add_text(self, plan: Plan, encoding: Encoding, parts: dict[int, Part]) -> None:
        ids, paired = encoding.ids, encoding.n_sequences > 1
        limit = self._lead + self._room + self._trail
        if paired and len(ids) > limit:
            problem = f"The two texts have over {limit} tokens together; shorten them."
            plan.problems.update(dict.fromkeys(parts, problem))
            return
        count = encoding.sequence_ids.count(0) if paired else len(ids) - self._lead - self._trail
        offsets = encoding.offsets[self._lead : self._lead + count]
        wanted: dict[tuple[int, bool], tuple[list[int], list[int]]] = {}
        has_unknown = not self._unknown.isdisjoint(ids)
        for index, part in parts.items():
            try:
                if has_unknown:
                    self._check_known(part, ids[self._lead : self._lead + count], offsets)
                for start, rows in self._place(part, offsets):
                    needs_start = bool(self._start) and rows[0] == 0
                    all_rows, owners = wanted.setdefault((start, needs_start), ([], []))
                    all_rows += rows
                    owners += [index] * len(rows)
            except TargetError as error:
                plan.problems[index] = str(error)
        for (start, needs_start), (all_rows, owners) in wanted.items():
            window = Window(self._cut(ids, start), all_rows, encoding.type_ids if paired else None)
            if self._repeat:
                window = _after(window.ids[: len(window.ids) - self._trail], window, self._lead)
            plan.windows.append(_after(self._start, window) if needs_start else window)
            plan.owners.append(owners)

    def _check_known(self, part: Part, ids: list[int], offsets: list[tuple[int, int]]) -> None:
        """The vector of an unknown token says nothing about the characters that it replaces."""
        if not isinstance(part, str):
            ids = ids[slice(*self._tokens_of(part, offsets))]
        if ids and 2 * sum(token in self._unknown for token in ids) >= len(ids):
            raise TargetError(
                f"The model does not know the {'text' if isinstance(part, str) else 'target'}'s "
                "characters; choose a `model` that does."
            )

    def _tokens_of(self, span: tuple[int, int], offsets: list[tuple[int, int]]) -> tuple[int, int]:
        """The first token that a span of characters touches, and the one after the last."""
        start, end = (place + self._repeat for place in span)  # a repeated text starts with a space
        first = bisect_right(offsets, start, key=itemgetter(1))
        return first, bisect_left(offsets, end, key=itemgetter(0))

    def _place(self, part: Part, offsets: list[tuple[int, int]]) -> Iterator[tuple[int, range]]:
        """For each window that a part needs: the token that it starts at, and the rows in it."""
        count = len(offsets)
        if not count:
            raise TargetError("The model's tokenizer gives this text no tokens; give it words.")
        if part == "first":
            yield 0, self._rows(0, 1, 0) if self._repeat else range(1)
        elif part == "mean":
            for first in range(0, count, self._room):
                start = max(0, min(first, count - self._room))
                yield start, self._rows(first, min(first + self._room, count), start)
        else:
            first, last = self._tokens_of(part, offsets)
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
        if len(ids) <= self._lead + self._room + self._trail:
            return ids
        body = ids[self._lead + start : self._lead + start + self._room]
        return ids[: self._lead] + body + ids[len(ids) - self._trail :]


def _after(ids: Sequence[int], window: Window, skipped: int = 0) -> Window:
    """The window, less its first `skipped` tokens, after other tokens."""
    rows = [row + len(ids) - skipped for row in window.rows]
    return Window([*ids, *window.ids[skipped:]], rows)


def _tokens_of(span: tuple[int, int], offsets: list[tuple[int, int]]) -> tuple[int, int]:
    """The first token that a span of characters touches, and the one after the last."""
    first = bisect_right(offsets, span[0], key=itemgetter(1))
    return first, bisect_left(offsets, span[1], key=itemgetter(0))
