"""A use: a text with a target."""

from dataclasses import dataclass

from senselens.errors import InputError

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


def parse_pos(tag: str) -> str:
    """Turn a WordNet, Universal or Penn tag into n, v, a or r."""
    try:
        return _POS_BY_TAG[tag.strip().rstrip(".").lower()]
    except KeyError:
        raise InputError(
            f"{tag!r} is no part of speech; use n, v, a, r or NOUN, VERB, ADJ, ADV."
        ) from None
