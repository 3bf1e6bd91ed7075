"""Rebuild the arrays that go with the shipped matcher.

`python -m senselens.definitions.training.shipped` builds both files, and with the argument
`supplement` only the supplement's keys.
"""

import sys
from collections import defaultdict

import numpy as np

from senselens import store
from senselens.definitions.matchers.index import CONCEPTS_AT_ONCE, Index
from senselens.definitions.matchers.joint import GLOSS_KIND, joint_matcher
from senselens.definitions.matchers.keys import SUPPLEMENT_KIND, make_keys
from senselens.definitions.matchers.projection import gloss_inputs, key_inputs
from senselens.definitions.matchers.towers import LENGTH
from senselens.definitions.matchers.trained import KIND, load_matcher
from senselens.definitions.templates import read_templates
from senselens.encoder import Encoder
from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.lexicon.senses import Sense
from senselens.settings import DEFAULT_MODEL, SUPPLEMENT

COMMON_CONCEPTS = 33_000
RIDGE = 3000.0

# BERT's vocabulary lists whole words by falling frequency, after some 2,000 special entries.
_FIRST_WORD, _ZIPF_OFFSET, _ZIPF_TOKENS = 1996, 1900, 20_000


def common_concepts(encoder: Encoder, wordnet: Dictionary) -> np.ndarray:
    """The concepts that most often compete, by tag counts and by Zipf's law on the vocabulary."""
    vocabulary = encoder.windower.tokenizer.get_vocab()
    by_word: dict[str, list[Sense]] = defaultdict(list)
    for sense in wordnet.all_senses():
        by_word[sense.lemma.lower()].append(sense)
    demand = np.zeros(wordnet.size)
    for word, senses in by_word.items():
        rank = vocabulary.get(word, 0)
        estimate = _ZIPF_TOKENS / (rank - _ZIPF_OFFSET) if rank >= _FIRST_WORD else 0
        frequency = sum(sense.count for sense in senses) + estimate
        for sense in senses:  # a word's only sense competes only with phrases and other forms
            demand[sense.concept] += frequency * (1 if len(senses) > 1 else 0.25)
    return np.sort(np.argsort(-demand, kind="stable")[:COMMON_CONCEPTS])


def build_gloss_keys(encoder: Encoder) -> None:
    """The gloss keys of common concepts, and the arrays of `DefaultProjection`."""
    wordnet = open_dictionary()
    matcher = load_matcher(store.shipped_path(KIND), encoder, wordnet)
    concepts = common_concepts(encoder, wordnet)
    blocks = np.array_split(concepts, len(concepts) // CONCEPTS_AT_ONCE)
    templates = np.concatenate(
        [read_templates(encoder, list(map(wordnet.members, b)), matcher.layers) for b in blocks]
    )
    moments = np.stack([templates.mean(axis=0), templates.std(axis=0)])
    glosses = gloss_inputs(templates, moments)
    axes = np.linalg.eigh(glosses.T @ glosses).eigenvectors[:, -LENGTH:].astype(np.float16)
    inputs, keys = key_inputs(templates, moments), matcher.concepts.keys(concepts)
    gram = inputs.T @ inputs + RIDGE * np.eye(inputs.shape[1], dtype=np.float32)
    arrays: dict[str, np.ndarray] = Index.of(glosses @ axes).arrays("gloss") | {
        "concepts": concepts.astype(np.int32),
        "sizes": np.bincount([sense.concept for sense in wordnet.all_senses()]).astype(np.uint8),
        "template_moments": moments,
        "gloss_axes": axes,
        "key_weights": np.linalg.solve(gram, inputs.T @ keys).astype(np.float16),
        "key_mean": keys.mean(axis=0),
    }
    source = {"model": encoder.fingerprint, "dictionary": wordnet.identity}
    store.save(store.shipped_path(GLOSS_KIND), GLOSS_KIND, source, store.Stored(arrays))


def build_supplement_keys(encoder: Encoder) -> None:
    supplement = open_dictionary(SUPPLEMENT)
    matcher = joint_matcher(encoder, supplement, encoder.layers())
    assert matcher is not None
    keys = make_keys(encoder, supplement, matcher.projection, range(supplement.size))
    arrays = Index.of(keys[:, 0]).arrays("trained") | Index.of(keys[:, 1]).arrays("gloss")
    source = {"dictionary": supplement.identity}
    store.save(store.shipped_path(SUPPLEMENT_KIND), SUPPLEMENT_KIND, source, store.Stored(arrays))


if __name__ == "__main__":
    default_encoder = Encoder(DEFAULT_MODEL, precision="bf16")
    if sys.argv[1:] != [SUPPLEMENT]:
        build_gloss_keys(default_encoder)
    build_supplement_keys(default_encoder)
