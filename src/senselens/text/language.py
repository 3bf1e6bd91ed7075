"""Notice texts that are not English before an English model and dictionary read them."""

import re
from collections.abc import Iterable
from itertools import islice

from senselens.progress import notice
from senselens.text.cleaning import is_english_word

_WORD = re.compile(r"(?<![\w@#/.])[^\W\d_]{2,}")
_TELLTALES = frozenset("the and that with this you they from have were which his she".split())  # noqa: SIM905
_FOREIGN = frozenset(
    "der die das den ist im la le les des du et est el los las que con il di de het een van op "  # noqa: SIM905
    "en um com na se".split()
)
"""Function words of other languages that the list of English words happens to hold."""
_SAMPLE = 2000
_FEWEST_WORDS = 5


def check_english(texts: Iterable[str]) -> None:
    if is_foreign(texts):
        notice(
            "The texts do not seem to be English, so the results may mean nothing; "
            "name their `language`, and a `model` that knows it."
        )


def is_foreign(texts: Iterable[str]) -> bool:
    """Whether the first texts have few English function words, and many unknown words."""
    found = (word for text in texts for word in _WORD.findall(text[:1000]))
    words = list(islice(found, _SAMPLE))
    if 25 * sum(word.lower() in _TELLTALES for word in words) >= len(words):
        return False
    # Names are unknown in any language. A script without spaces makes few, long words.
    words = [word for word in words if not word[0].isupper()]
    weight = sum(1 if word.islower() else len(word) for word in words)
    known = sum(word not in _FOREIGN and is_english_word(word) for word in words)
    return weight >= _FEWEST_WORDS and known < 0.65 * weight
