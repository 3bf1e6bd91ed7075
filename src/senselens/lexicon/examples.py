"""Uses made from a dictionary's own examples and definitions."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.text.targets import TOKEN, Span, fold, occurrences
from senselens.text.uses import Use

# "toungued" scores 0.93 against "tongued"; one wrong letter in five scores 0.8.
MIN_SIMILARITY = 0.8


def example_uses(dictionary: Dictionary, sense: Sense) -> list[Use]:
    """The sense's examples as written, with the word as target, or else a synonym.

    An example that shows neither, such as one filed under the opposite sense, is left out.
    """
    found = (
        _as_spelled(dictionary, example, [sense]) or _any_member(dictionary, example, sense.concept)
        for example in sense.examples
    )
    return [use for _, use in filter(None, found)]


def concept_examples(dictionary: Dictionary, concept: int) -> list[tuple[Sense, Use]]:
    """Each usable example of a concept once, with the member sense that it shows."""
    examples = [example for sense in dictionary.members(concept)[:1] for example in sense.examples]
    return list(filter(None, (_any_member(dictionary, example, concept) for example in examples)))


def _use(text: str, span: Span, sense: Sense) -> Use:
    return Use(text, *span, sense.lemma, sense.pos or None)


def _any_member(dictionary: Dictionary, example: str, concept: int) -> tuple[Sense, Use] | None:
    members = dictionary.members(concept)
    return _as_spelled(dictionary, example, members) or _misspelled(dictionary, example, members)


def _as_spelled(
    dictionary: Dictionary, example: str, senses: Sequence[Sense]
) -> tuple[Sense, Use] | None:
    # Longer phrases go first, so that "gave up" shows "give up" and not "give".
    for sense in sorted(senses, key=lambda sense: -len(TOKEN.findall(sense.lemma))):
        for span in _spans(dictionary, example, sense):
            if not _inside_opposite(dictionary, example, span, sense):
                return sense, _use(example, span, sense)
    return None


def _spans(dictionary: Dictionary, example: str, sense: Sense) -> list[Span]:
    return occurrences(example, sense.lemma, dictionary.forms) if TOKEN.search(sense.lemma) else []


def _inside_opposite(dictionary: Dictionary, example: str, span: Span, sense: Sense) -> bool:
    """Whether the span is only part of an antonym, as "resident" is of "non-resident"."""
    return any(
        start <= span[0] and span[1] <= end and (start, end) != span
        for opposite in dictionary.related(sense, "antonym")
        for start, end in _spans(dictionary, example, opposite)
    )


def _misspelled(
    dictionary: Dictionary, example: str, senses: Sequence[Sense]
) -> tuple[Sense, Use] | None:
    """The closest spelling that is no other word: "docked" is no misspelling of "undock"."""
    best, found = MIN_SIMILARITY, None
    for sense in senses:
        words = [fold(word) for word in TOKEN.findall(sense.lemma)]
        wanted = "".join(words)
        for (start, end), spellings in _runs(dictionary, example, len(words)):
            similarity = max(_similarity(written, wanted) for written in spellings)
            if similarity > best and (
                similarity == 1 or _has_unknown_word(dictionary, example[start:end])
            ):
                best, found = similarity, (sense, _use(example, (start, end), sense))
    return found


def _runs(dictionary: Dictionary, example: str, size: int) -> Iterator[tuple[Span, list[str]]]:
    """Each run of about `size` words, joined without spaces, once per lemma of its last word."""
    tokens = list(TOKEN.finditer(example))
    for length in range(max(size - 1, 1), size + 2):
        for first in range(len(tokens) - length + 1):
            *head, last = run = tokens[first : first + length]
            joined = "".join(fold(token[0]) for token in head)
            spellings = [joined + lemma for lemma in dictionary.forms(fold(last[0]))]
            yield (run[0].start(), last.end()), spellings


def _similarity(written: str, wanted: str) -> float:
    """Spelling similarity. It is zero for an added affix, so "able" does not match "unable"."""
    if written[:1] != wanted[:1] or abs(len(written) - len(wanted)) > 1:
        return 0.0
    return SequenceMatcher(None, written, wanted).ratio()


def _has_unknown_word(dictionary: Dictionary, phrase: str) -> bool:
    """Whether a word is unknown. Short ones do not count, since WordNet lacks "the" and "of"."""
    return any(len(word) > 4 and not dictionary.candidates(word) for word in TOKEN.findall(phrase))
