"""Set words into templates with slots, such as `[{who}] works at {firm}`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from senselens.errors import InputError
from senselens.text.targets import marked_uses, quote
from senselens.text.uses import Use

_SLOT = re.compile(r"\{([^{}]*)\}")
_ARTICLE = re.compile(r"\b([Aa])\(n\) ")
# Spelling is a fair guide to the first sound, but for these.
_VOWEL_SOUND = re.compile(
    r"(?i)hour|honest|hono|heir|un[aeo]|unim|unin|(?!eu|ewe|once|one\b|u[^aeiou][aeiou])[aeiou]"
)


@dataclass(frozen=True)
class Template:
    """The text before, in and after the target. `{name}` is a slot, and `a(n)` fits its word."""

    parts: tuple[str, str, str]

    @classmethod
    def parse(cls, text: str) -> "Template":
        """The target stands in brackets, which a template with one slot may leave out."""
        slots = _SLOT.findall(text)
        if not slots:
            raise InputError(f"The template {quote(text)} has no slot; write one as {{word}}.")
        marked = _SLOT.sub(r"[\g<0>]", text) if len(slots) == 1 and "[" not in text else text
        if marked.count("[") != 1:
            raise InputError(
                f"The template {quote(text)} needs one target; put the part to read in [brackets]."
            )
        use = marked_uses(marked)[0]
        return cls((use.text[: use.start], use.target, use.text[use.end :]))

    @property
    def slots(self) -> list[str]:
        return list(dict.fromkeys(slot.strip() for slot in _SLOT.findall("".join(self.parts))))

    @property
    def varies_context(self) -> bool:
        """Whether a slot stands outside the target."""
        return any(map(_SLOT.search, self.parts[::2]))

    def fill(self, words: Mapping[str, str]) -> Use:
        """The use with these words in the slots. Brackets and braces in them are plain text."""
        parts = [_SLOT.sub(lambda slot: words[slot[1].strip()], part) for part in self.parts]
        before, target, after = (
            _fit_articles(part, "".join(parts[place + 1 :])) for place, part in enumerate(parts)
        )
        return Use(before + target + after, len(before), len(before) + len(target))


def _fit_articles(part: str, rest: str) -> str:
    return _ARTICLE.sub(
        lambda found: found[1] + ("n " if _VOWEL_SOUND.match(part + rest, found.end()) else " "),
        part,
    )
