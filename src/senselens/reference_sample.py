"""The fixed sample of uses by which scores and matchers are standardised, whatever the input."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from senselens.encoder import Encoder
from senselens.errors import InputError
from senselens.lexicon import languages
from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.lexicon.examples import concept_examples
from senselens.lexicon.senses import Sense
from senselens.text.targets import TOKEN
from senselens.text.uses import Use

EXAMPLES = 6000
EXAMPLES_PER_TEMPLATE = 6
MIN_EXAMPLES = 500
SENTENCES = 2000
SENTENCE_WORDS = 6
WORDS = 2000
MIN_WORDS = 30
LINE_WORDS = 8


def reference_sample(
    encoder: Encoder,
    dictionary: Dictionary,
    pooling: str = "target",
    *,
    examples: int | None = None,
) -> tuple[list[Use], list[Use]]:
    """Uses, and `word : definition` templates.

    The uses are the dictionary's examples or, where it has too few, random lines of words.
    Fewer `examples` give the start of the same sample.
    """
    shown = sample_examples(encoder, dictionary, pooling)
    if pooling == "target":
        drawn = list(islice(shown, examples or EXAMPLES))
    else:  # most examples are fragments, and a whole text is not
        long = ((sense, use) for sense, use in shown if len(use.text.split()) >= SENTENCE_WORDS)
        drawn = list(islice(long, SENTENCES))
    if len(drawn) >= MIN_EXAMPLES:
        senses = [sense for sense, _ in drawn[: len(drawn) // EXAMPLES_PER_TEMPLATE]]
        return [use for _, use in drawn], _templates(encoder, senses)
    if dictionary.language == languages.ENGLISH:
        return reference_sample(encoder, open_dictionary(), pooling, examples=examples)
    return _word_lines(encoder, dictionary, pooling)


def sees_context(encoder: Encoder, use: Use, pooling: str) -> bool:
    """In the plain reading of a left-to-right model, a text's first word has seen nothing."""
    return use.start > 0 or pooling != "target" or not encoder.sees_only_left


def template_use(encoder: Encoder, word: str, definition: str) -> Use:
    """A word beside its definition, placed so that the model sees both."""
    if encoder.sees_only_left:
        return Use(f"{definition} : {word}", len(definition) + 3, len(definition + word) + 3)
    return Use(f"{word} : {definition}", 0, len(word))


def _shuffled(count: int) -> np.ndarray:
    # RandomState's stream is frozen across NumPy's releases, so the sample never changes.
    return np.random.RandomState(0).permutation(count)


def sample_examples(
    encoder: Encoder, dictionary: Dictionary, pooling: str = "target"
) -> Iterator[tuple[Sense, Use]]:
    """One example each of randomly chosen concepts."""
    for concept in _shuffled(dictionary.size):
        usable = (
            e for e in concept_examples(dictionary, concept) if sees_context(encoder, e[1], pooling)
        )
        yield from islice(usable, 1)


def _templates(encoder: Encoder, senses: Sequence[Sense]) -> list[Use]:
    return [template_use(encoder, sense.lemma, sense.definition) for sense in senses]


def _word_lines(
    encoder: Encoder, dictionary: Dictionary, pooling: str
) -> tuple[list[Use], list[Use]]:
    concepts = _shuffled(dictionary.size)[: WORDS // 2]
    senses = [sense for concept in concepts for sense in dictionary.members(concept)[:1]]
    words = _common_words(encoder, _vocabulary(dictionary.language, senses))
    if len(words) < MIN_WORDS:
        raise InputError(
            f"Scores need a sample of at least {MIN_WORDS} words in '{dictionary.language}'; "
            "give a larger `dictionary`."
        )
    lines = [words[first : first + LINE_WORDS] for first in range(0, len(words), LINE_WORDS)]
    uses = [
        use for line in lines for use in _every_word(line) if sees_context(encoder, use, pooling)
    ]
    defined = [sense for sense in senses if sense.definition]
    if len(defined) >= MIN_WORDS:
        return uses, _templates(encoder, defined)
    return uses, [template_use(encoder, word, " ".join(rest)) for word, *rest in lines]


def _vocabulary(language: str, senses: Sequence[Sense]) -> list[str]:
    if languages.has_forms(language):
        return languages.word_forms(language)
    texts = (text for sense in senses for text in (sense.lemma, sense.definition, *sense.examples))
    return sorted({word for text in texts for word in TOKEN.findall(text) if word.isalpha()})


def _common_words(encoder: Encoder, vocabulary: Sequence[str]) -> list[str]:
    """Word lists hold mostly rare forms. Those that the model splits least are the common ones."""
    drawn = [vocabulary[index] for index in _shuffled(len(vocabulary))[: 50 * WORDS]]
    encoded = encoder.windower.tokenizer.encode_batch(drawn, add_special_tokens=False)
    pieces = [len(each.ids) + (len(word) < 3) for word, each in zip(drawn, encoded, strict=True)]
    return [drawn[index] for index in np.sort(np.argsort(pieces, kind="stable")[:WORDS])]


def _every_word(words: Sequence[str]) -> Iterator[Use]:
    text, start = " ".join(words) + ".", 0
    for word in words:
        yield Use(text, start, start + len(word))
        start += len(word) + 1
