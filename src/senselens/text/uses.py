"""A use: a text with a target."""

from dataclasses import dataclass

from senselens.errors import InputError

Span = tuple[int, int]

_PARTS_OF_SPEECH = {
    "n": ("noun", "nn", "nns", "nnp", "nnps", "propn"),
    "v": ("verb", "vb", "vbd", "vbg", "vbn", "vbp", "vbz", "aux"),
    "a": ("s", "adj", "adjective", "jj", "jjr", "jjs"),
    "r": ("adv", "adverb", "rb", "rbr", "rbs"),
}
_POS_BY_TAG = {tag: pos for pos, tags in _PARTS_OF_SPEECH.items() for tag in (pos, *tags)}


@dataclass(frozen=True, slots=True)
class Use:
    """`text[start:end]` is the target. `lemma` and `pos` narrow its senses where they are known."""

    text: str
    start: int
    end: int
    lemma: str | None = None
    pos: str | None = None

    @property
    def target(self) -> str:
        return self.text[self.start : self.end]

    @property
    def marked(self) -> str:
        """The text with brackets around the target."""
        return f"{self.text[: self.start]}[{self.target}]{self.text[self.end :]}"

    def shortened(self, context: int) -> "Use":
        """The use with about `context` characters around its target, and … where text was cut."""
        first = max(0, min(self.start - context // 2, len(self.text) - len(self.target) - context))
        last = self.end + context - (self.start - first)
        before = "…" * (first > 0) + self.text[first : self.start]
        text = before + self.text[self.start : last] + "…" * (last < len(self.text))
        return Use(text, len(before), len(before) + len(self.target))

    def unbracketed(self) -> "Use":
        """The use without the brackets that a table's cell may have around the target."""
        before, after = self.text[: self.start], self.text[self.end :]
        if not (before.endswith("[") and after.startswith("]")):
            return self
        return Use(before[:-1] + self.target + after[1:], self.start - 1, self.end - 1)


def parse_pos(tag: str) -> str:
    """Turn a WordNet, Universal or Penn tag into n, v, a or r."""
    try:
        return _POS_BY_TAG[tag.strip().rstrip(".").lower()]
    except KeyError:
        raise InputError(
            f"{tag!r} is no part of speech; use n, v, a, r or NOUN, VERB, ADJ, ADV."
        ) from None
