"""Train a mapper as the paper does."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import torch
import xxhash

from senselens.definitions.evaluation import precision
from senselens.definitions.mapper.features import INPUTS, Contexts, read_contexts, sentence_vectors
from senselens.definitions.mapper.mapper import Mapper, MapperConfig
from senselens.definitions.mapper.network import Network, NetworkShape
from senselens.definitions.mapper.words import read_word_vectors
from senselens.definitions.splits import Split, word_of
from senselens.definitions.templates import all_concepts
from senselens.encoder import Encoder, resumable_vectors
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.settings import FilePath, Layers, check_choice
from senselens.training_loop import TrainingConfig, fit

GLOSS_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
EPOCHS = 100
RATE = 5e-4
BATCH = 256
PLATEAU = 5
VALIDATION_USES = 2000
VOCABULARY = 10_000

_BATCH_NORM_USES = 4096
_QUERIES_AT_ONCE = 512


def train_mapper(
    encoder: Encoder,
    dictionary: Dictionary,
    split: Split,
    *,
    inputs: str = "pieces",
    context_only: bool = False,
    layers: Layers | None = None,
    states: np.ndarray | None = None,
    word_vectors: FilePath | None = None,
    gloss_model: str = GLOSS_MODEL,
    epochs: int = EPOCHS,
    seed: int = 0,
) -> tuple[Mapper, np.ndarray]:
    """The mapper, and the embeddings of all definitions: (concepts, length).

    `states` are precomputed layers, such as ELMo's, of shape (`split.uses`, layers, width).
    """
    _check(split, inputs, context_only, states)
    table = read_word_vectors(Path(word_vectors), dictionary.spellings) if word_vectors else None
    read = _layers(encoder, inputs, layers) if states is None else (0,)
    gloss = Encoder(gloss_model, device=str(encoder.device), precision=encoder.float_precision)
    definitions = [members[0].definition for members in all_concepts(dictionary)]
    embed = partial(resumable_vectors, label="Embedding definitions")
    keys = np.nan_to_num(sentence_vectors(gloss, definitions, embed))

    dev = np.random.default_rng(seed).permutation(split.dev)[:VALIDATION_USES]
    rows = np.concatenate([split.train, np.sort(dev)])
    if states is None:
        uses = [tagged.use for tagged in split.part(rows)]
        embed = partial(resumable_vectors, label="Embedding uses")
        contexts = read_contexts(
            inputs, gloss if inputs == "sentence" else encoder, uses, read, embed
        )
    else:
        contexts = Contexts.of(states).take(rows)

    word_width = (table.vectors if table else encoder.word_vectors).shape[1]
    shape = NetworkShape(
        inputs=inputs,
        layers=contexts.vectors.shape[1],
        width=contexts.vectors.shape[2],
        word_width=0 if context_only else word_width,
        length=keys.shape[1],
    )
    common = Counter(map(word_of, split.part(split.train))).most_common(VOCABULARY)
    config = MapperConfig(
        layers=read,
        precomputed=states is not None,
        gloss_model=gloss_model,
        gloss_fingerprint=gloss.fingerprint,
        vocabulary=tuple(word for word, _ in common),
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)  # This leaves the GPUs' seeds alone.
        mapper = Mapper(Network(shape).to(encoder.device), config, encoder, table)
    readable, training = contexts.readable(), np.arange(len(rows)) < len(split.train)
    parts = np.flatnonzero(readable & training), np.flatnonzero(readable & ~training)
    _fit(mapper, Split(split.part(rows), *parts, rows[:0], rows[:0]), contexts, keys, epochs, seed)
    return mapper, keys


def nearest(queries: np.ndarray, keys: np.ndarray, top: int) -> np.ndarray:
    """The rows of the nearest keys, best first, without the index's rounding: (queries, top)."""
    blocks, columns = torch.tensor(queries).split(_QUERIES_AT_ONCE), torch.from_numpy(keys).T
    return torch.cat([(b @ columns).topk(min(top, len(keys))).indices for b in blocks]).numpy()


def plateau_rate(scores: Sequence[float]) -> float:
    """The rate is halved whenever `PLATEAU` epochs in a row bring no better score."""
    rate, best, waited = RATE, -np.inf, 0
    for score in scores:
        best, waited = (score, 0) if score > best else (best, waited + 1)
        if waited == PLATEAU:
            rate, waited = rate / 2, 0
    return rate


def _fit(
    mapper: Mapper, split: Split, contexts: Contexts, keys: np.ndarray, epochs: int, seed: int
) -> None:
    if len(split.train) < 2:
        raise InputError("The mapper needs at least two uses; add examples or tagged text.")
    network, device = mapper.network, mapper.encoder.device
    words = mapper.static([tagged.use.target for tagged in split.uses])
    concepts = np.array([tagged.senses[0].concept for tagged in split.uses])
    autocast = partial(
        torch.autocast, device.type, torch.bfloat16, mapper.encoder.float_precision == "bf16"
    )
    dev, batches = split.part(split.dev), -(-len(split.train) // BATCH)
    sample = np.random.default_rng(seed).permutation(split.train)[:_BATCH_NORM_USES]

    def loss(rows: np.ndarray) -> torch.Tensor:
        with autocast():
            mapped = network(words[rows], contexts.take(rows))
        return (mapped - torch.from_numpy(keys[concepts[rows]]).to(device)).square().sum()

    def score() -> float:
        network.update_batch_norms(words[sample], contexts.take(sample))
        if not dev:
            return 0.0
        queries = mapper.predict([tagged.use for tagged in dev], contexts.take(split.dev))
        return precision(nearest(queries, keys, 5), dev, 5)

    config = TrainingConfig(
        epochs=epochs,
        batches=lambda random: np.array_split(random.permutation(split.train), batches),
        loss=loss,
        rate=lambda _, scores: plateau_rate(scores) if dev else RATE,
        score=score,
        seed=seed,
    )
    network.start_at(keys[concepts[split.train]])
    data = xxhash.xxh3_128()
    for array in (words, concepts, keys, contexts.vectors, contexts.rows, split.train):
        data.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    fit(network, config, {"mapper": asdict(network.shape), "data": data.hexdigest()})


def _layers(encoder: Encoder, inputs: str, choice: Layers | None) -> tuple[int, ...]:
    if inputs in ("word", "sentence"):
        return (0,)  # only shows whether the target can be read
    if inputs == "pieces" and choice is None:
        choice = range(max(encoder.depth - 3, 1), encoder.depth + 1)
    return encoder.layers(choice)


def _check(split: Split, inputs: str, context_only: bool, states: np.ndarray | None) -> None:
    check_choice("mapper input", inputs, INPUTS)
    if context_only and inputs == "word":
        raise InputError("The input 'word' has no context; choose pieces, layers or sentence.")
    if states is None:
        return
    if inputs != "layers":
        raise InputError("Precomputed arrays are weighted layers; choose the input 'layers'.")
    if states.ndim != 3 or len(states) != len(split.uses) or not states.size:
        raise InputError(
            f"The precomputed arrays have the shape {states.shape}; "
            f"they need ({len(split.uses)}, layers, width), a row for each use."
        )
