"""The fixed sample against which scores are measured. It never depends on the input."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from senselens.errors import InputError
from senselens.lexicon import languages
from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.lexicon.examples import concept_examples
from senselens.lexicon.senses import Sense
from senselens.scales.embedder import Embedder
from senselens.text.targets import TOKEN
from senselens.text.uses import Use

EXAMPLES = 6000
EXAMPLES_A_TEMPLATE = 6
MIN_EXAMPLES = 500
SENTENCES = 2000
SENTENCE_WORDS = 6
WORDS = 2000
MIN_WORDS = 30
LINE_WORDS = 8


def reference_sample(embedder: Embedder, dictionary: Dictionary) -> tuple[list[Use], list[Use]]:
    """Uses, and `word : definition` templates.

    The uses are the dictionary's examples or, where it has too few, random lines of words.
    """
    shown = _examples(embedder, dictionary)
    if embedder.pooling == "target":
        examples = list(islice(shown, EXAMPLES))
    else:  # most examples are fragments, and a whole text is not
        long = ((sense, use) for sense, use in shown if len(use.text.split()) >= SENTENCE_WORDS)
        examples = list(islice(long, SENTENCES))
    if len(examples) >= MIN_EXAMPLES:
        senses = [sense for sense, _ in examples[: len(examples) // EXAMPLES_A_TEMPLATE]]
        return [use for _, use in examples], _templates(embedder, senses)
    if dictionary.language == languages.ENGLISH:
        return reference_sample(embedder, open_dictionary())
    return _word_lines(embedder, dictionary)


def _shuffled(count: int) -> np.ndarray:
    # RandomState's stream is frozen across NumPy's releases, so the sample never changes.
    return np.random.RandomState(0).permutation(count)


def _examples(embedder: Embedder, dictionary: Dictionary) -> Iterator[tuple[Sense, Use]]:
    """One example each of randomly chosen concepts."""
    for concept in _shuffled(dictionary.size):
        usable = (e for e in concept_examples(dictionary, concept) if embedder.sees_context(e[1]))
        yield from islice(usable, 1)


def _templates(embedder: Embedder, senses: Sequence[Sense]) -> list[Use]:
    return [embedder.template(sense.lemma, sense.definition) for sense in senses]


def _word_lines(embedder: Embedder, dictionary: Dictionary) -> tuple[list[Use], list[Use]]:
    concepts = _shuffled(dictionary.size)[: WORDS // 2]
    senses = [sense for concept in concepts for sense in dictionary.members(concept)[:1]]
    words = _common_words(embedder, _vocabulary(dictionary.language, senses))
    if len(words) < MIN_WORDS:
        raise InputError(
            f"Scores need a sample of at least {MIN_WORDS} words in '{dictionary.language}'; "
            "give a larger `dictionary`."
        )
    lines = [words[first : first + LINE_WORDS] for first in range(0, len(words), LINE_WORDS)]
    uses = [use for line in lines for use in _every_word(line) if embedder.sees_context(use)]
    defined = [sense for sense in senses if sense.definition]
    if len(defined) >= MIN_WORDS:
        return uses, _templates(embedder, defined)
    return uses, [embedder.template(word, " ".join(rest)) for word, *rest in lines]


def _vocabulary(language: str, senses: Sequence[Sense]) -> list[str]:
    if languages.has_forms(language):
        return languages.word_forms(language)
    texts = (text for sense in senses for text in (sense.lemma, sense.definition, *sense.examples))
    return sorted({word for text in texts for word in TOKEN.findall(text) if word.isalpha()})


def _common_words(embedder: Embedder, vocabulary: Sequence[str]) -> list[str]:
    """Word lists hold mostly rare forms. Those that the model splits least are the common ones."""
    drawn = [vocabulary[index] for index in _shuffled(len(vocabulary))[: 50 * WORDS]]
    encoded = embedder.encoder.windower.tokenizer.encode_batch(drawn, add_special_tokens=False)
    pieces = [len(each.ids) + (len(word) < 3) for word, each in zip(drawn, encoded, strict=True)]
    return [drawn[index] for index in np.sort(np.argsort(pieces, kind="stable")[:WORDS])]


def _every_word(words: Sequence[str]) -> Iterator[Use]:
    text, start = " ".join(words) + ".", 0
    for word in words:
        yield Use(text, start, start + len(word))
        start += len(word) + 1
