"""From a dictionary and tagged text to a calibrated matcher, with its held-out accuracy."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from senselens.definitions import mapper
from senselens.definitions.calibration import Calibration
from senselens.definitions.evaluation import Accuracy, accuracy
from senselens.definitions.matchers import cosine_scores
from senselens.definitions.matchers.index import Index
from senselens.definitions.matchers.trained import QueryModel, TrainedMatcher
from senselens.definitions.ranking import rank_listed
from senselens.definitions.splits import EXAMPLE_ID, Split, dictionary_examples, split_uses
from senselens.definitions.training.calibrate import TaggedQueries, bare, calibrate, narrow
from senselens.definitions.training.contrastive import EPOCHS, LARGE_TRAINING_SET, train_towers
from senselens.encoder import Encoder, resumable_vectors
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.languages import ENGLISH
from senselens.lexicon.senses import SUPPLEMENT_SOURCE
from senselens.lexicon.tagged import Tagged, read_tagged
from senselens.settings import WORDNET, FilePath, Layers


@dataclass(frozen=True, kw_only=True)
class Method:
    """How to train. `None` leaves the choice to senselens."""

    layers: Layers | None = None
    gloss_model: str | None = None
    """The sentence-transformers model that embeds definitions."""
    epochs: int | None = None
    seed: int = 0
    mapper: str | None = None
    """One of `mapper.INPUTS`, for Chang and Chen's mapper in place of the contrastive matcher."""
    context_only: bool = False
    word_vectors: FilePath | None = None

    def __post_init__(self) -> None:
        if self.epochs is not None and self.epochs < 1:
            raise InputError(f"Cannot train for {self.epochs} epochs; give a number from 1.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed is {self.seed}; give a number from 0 to {2**32 - 1}.")
        if self.mapper is None and (self.context_only or self.word_vectors):
            raise InputError(
                "`context_only` and `word_vectors` belong to the mapper; add `mapper`."
            )


@dataclass(frozen=True)
class TrainingResult:
    matcher: TrainedMatcher
    uses: int
    """The number of training uses."""
    held_out: dict[str, Accuracy]
    """Empty if there were too few uses to hold any out."""


def train(
    encoder: Encoder,
    dictionary: Dictionary,
    output: FilePath,
    *,
    tagged: Sequence[FilePath] = (),
    method: Method | None = None,
) -> TrainingResult:
    """Train on the dictionary's examples and any sense-tagged text, and save the matcher."""
    if not dictionary.size:
        raise InputError("There is no dictionary for this language; name one with `dictionary`.")
    if [part.source for part in dictionary.parts] == [WORDNET, SUPPLEMENT_SOURCE]:
        dictionary = dictionary.base  # or the next edit of the supplement would void the matcher
    _check_writable(output := Path(output).expanduser())
    uses = [use for path in tagged for use in read_tagged(path, dictionary)]
    method = method or Method()
    split = split_uses(uses + dictionary_examples(dictionary), dictionary, seed=method.seed)
    trained = train_on(encoder, dictionary, split, method)
    trained.matcher.save(output, encoder, dictionary)
    return trained


def train_on(
    encoder: Encoder, dictionary: Dictionary, split: Split, method: Method
) -> TrainingResult:
    """Learn from `split.train` and calibrate on `split.dev`. Its test parts are left alone."""
    model: QueryModel
    gloss_model = method.gloss_model or _gloss_model(dictionary, method)
    if method.mapper is None:
        model, keys, final_keys, readout = train_towers(
            encoder,
            dictionary,
            split,
            layers=encoder.layers(method.layers),
            gloss_model=gloss_model,
            epochs=method.epochs or EPOCHS,
            seed=method.seed,
        )
    else:
        model, keys = mapper.train_mapper(
            encoder,
            dictionary,
            split,
            inputs=method.mapper,
            context_only=method.context_only,
            layers=method.layers,
            word_vectors=method.word_vectors,
            gloss_model=gloss_model,
            epochs=method.epochs or mapper.training.EPOCHS,
            seed=method.seed,
        )
        final_keys, readout = keys, None
    dev = _tagged_queries(encoder, model, split.part(split.dev))
    # Running text has taught the matcher how common each sense is, which examples cannot.
    running = sum(tagged.id != EXAMPLE_ID for tagged in split.uses) >= LARGE_TRAINING_SET
    start = Calibration(clue_weights=(0.05, -0.45, -2.0, 1.0)) if running else Calibration()
    # Most people who mean a phrase mark all of it, so only some phrases are narrowed.
    narrowed = _tagged_queries(encoder, model, narrow(dev.uses)[::3])
    matcher = calibrate(
        TrainedMatcher(model, Index.of(keys), start, readout), dictionary, dev, narrowed
    )
    held_out = _held_out(matcher, dictionary, dev)
    return TrainingResult(
        replace(matcher, concepts=Index.of(final_keys)), len(split.train), held_out
    )


def _gloss_model(dictionary: Dictionary, method: Method) -> str:
    if dictionary.language != ENGLISH:
        return "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    return (
        mapper.training.GLOSS_MODEL if method.mapper else "sentence-transformers/all-MiniLM-L12-v2"
    )


def _check_writable(path: Path) -> None:
    """Now, and not after an hour of training."""
    if path.is_dir() or not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}; name a file in a folder that you can write to.")


def _tagged_queries(encoder: Encoder, model: QueryModel, tagged: Sequence[Tagged]) -> TaggedQueries:
    uses = [item.use for item in tagged]
    states = resumable_vectors(encoder, uses, model.layers, label="Embedding uses")
    queries = model(uses, states.astype(np.float32))
    readable = np.flatnonzero(np.isfinite(queries).all(axis=1))
    return TaggedQueries([tagged[row] for row in readable.tolist()], queries[readable])


def _held_out(
    matcher: TrainedMatcher, dictionary: Dictionary, dev: TaggedQueries
) -> dict[str, Accuracy]:
    ways = {"lemma and part of speech given": dev.uses, "bare target": list(map(bare, dev.uses))}
    found = {}
    for name, uses in ways.items():
        if uses:
            scores = cosine_scores(matcher, dictionary, [item.use for item in uses], dev.queries)
            found[name] = accuracy(rank_listed(scores, len(uses), 1), uses)
    return found
