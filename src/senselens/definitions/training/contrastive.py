"""Train the towers: a use's own concept against its word's other senses, and against all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
import xxhash
from torch.nn import functional as F

from senselens.definitions.headwords import Headwords, Readout
from senselens.definitions.matchers.standardise import state_moments
from senselens.definitions.matchers.towers import Towers, UseTower
from senselens.definitions.splits import Split, word_of
from senselens.definitions.templates import Concept, all_concepts
from senselens.definitions.training.concept_features import (
    BROADER,
    RELATED,
    concept_features,
    headword_anchors,
    neighbour_means,
    template_anchors,
)
from senselens.encoder import Encoder, resumable_vectors
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.tagged import Tagged
from senselens.progress import notice
from senselens.training_loop import TrainingConfig, fit

EPOCHS = 4
LARGE_TRAINING_SET = 20_000
"""From this many uses on, reading every definition with the model itself adds little."""

_RATE = 2.5e-3
_WARM_UP = 0.05
_WEIGHT_DECAY = 0.05
_OPEN_SHARE = 0.35
_RANDOM_NEGATIVES = 256
_KEYS_AT_ONCE = 4096
_NEVER = -1e4
_RIVALS = 80
_USES_PER_SENSE = 20
_USES_TOGETHER = 4
_BATCH = 512
_USE_WEIGHT = 2.0
_HALFWAY_USES = 4


@dataclass(frozen=True)
class ContrastiveSet:
    """The training uses as arrays, from which each epoch samples its batches."""

    concepts: np.ndarray
    """Each use's own concepts, then its word's others, padded with -1: (uses, `_RIVALS`)."""
    right: np.ndarray
    """How many of the leading concepts are correct for each use."""
    words: np.ndarray
    probabilities: np.ndarray
    """Sampling probability per epoch, which keeps frequent words from dominating."""

    @classmethod
    def of(cls, dictionary: Dictionary, uses: Sequence[Tagged]) -> "ContrastiveSet":
        concepts = np.full((len(uses), _RIVALS), -1, np.int32)
        for row, tagged in zip(concepts, uses, strict=True):
            use = tagged.use
            # The negatives include every part of speech, since users seldom give one.
            senses = (
                *tagged.senses,
                *dictionary.candidates(use.target, lemma=use.lemma, pos=use.pos),
                *dictionary.candidates(use.target),
            )
            found = list(dict.fromkeys(sense.concept for sense in senses))[:_RIVALS]
            row[: len(found)] = found
        right = np.array([len({sense.concept for sense in tagged.senses}) for tagged in uses])
        senses_of = _numbered([tagged.senses[0].key for tagged in uses])
        probabilities = np.minimum(1, _USES_PER_SENSE / np.bincount(senses_of)[senses_of])
        return cls(concepts, right, _numbered(list(map(word_of, uses))), probabilities)

    def batches(self, random: np.random.Generator) -> list[np.ndarray]:
        """A few uses of a word stay together, so that its keys are made once for them."""
        rows = random.permutation(
            np.flatnonzero(random.random(len(self.words)) < self.probabilities)
        )
        rows = rows[np.argsort(self.words[rows], kind="stable")]
        places = random.permutation(len(rows))[np.arange(len(rows)) // _USES_TOGETHER]
        return np.array_split(rows[np.argsort(places)], max(1, len(rows) // _BATCH))


def _numbered(names: list[str]) -> np.ndarray:
    return np.unique(np.array(names, object), return_inverse=True)[1]


class TrainedTowers(NamedTuple):
    tower: UseTower
    keys: np.ndarray
    """Refined with the uses of `Split.train` only, so that calibration is fair."""
    final_keys: np.ndarray
    """Refined with those of `Split.dev` as well. These are saved."""
    readout: Readout | None


def train_towers(
    encoder: Encoder,
    dictionary: Dictionary,
    split: Split,
    *,
    layers: Sequence[int],
    gloss_model: str,
    epochs: int,
    seed: int,
) -> TrainedTowers:
    gloss = Encoder(gloss_model, device=str(encoder.device), precision=encoder.float_precision)
    reference, concepts = state_moments(encoder, dictionary, layers), all_concepts(dictionary)
    plenty = len(split.train) >= LARGE_TRAINING_SET
    anchors = (
        headword_anchors(encoder, concepts)
        if plenty
        else template_anchors(encoder, concepts, layers, reference.templates)
    )
    features = concept_features(dictionary, concepts, anchors, gloss)
    uses = [tagged.use for tagged in split.uses]
    states = resumable_vectors(encoder, uses, layers, label="Embedding uses")
    readable = np.isfinite(states[:, :, 0]).all(axis=1)
    train, dev = split.train[readable[split.train]], split.dev[readable[split.dev]]
    if not readable.all():
        notice(f"The model cannot read the targets of {(~readable).sum():,} uses; they are unused.")

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)  # This leaves the GPUs' seeds alone.
        towers = Towers(reference.uses, gloss.width, features.shape[1]).to(encoder.device)
    if len(train):
        training_set = ContrastiveSet.of(dictionary, split.part(train))
        config = TrainingConfig(
            epochs=epochs,
            batches=training_set.batches,
            loss=partial(_loss, encoder, towers, training_set, features, states, train),
            rate=lambda share, _: _RATE * min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP)),
            weight_decay=_WEIGHT_DECAY,
            seed=seed,
        )
        data = xxhash.xxh3_128()
        for array in (features.numpy(), states, train, training_set.concepts):
            data.update(array.data)
        fit(towers, config, {"towers": repr(towers), "data": data.hexdigest()})
    else:
        notice("There are no examples or tagged uses to learn from, so the matcher only indexes.")

    keys = _all_keys(towers, features, encoder.device)
    tower = UseTower(towers.uses, layers)
    queries = torch.from_numpy(tower(uses, states))
    owners = torch.tensor([tagged.senses[0].concept for tagged in split.uses], dtype=torch.long)
    first, final = (
        refined_keys(dictionary, concepts, keys, queries[rows], owners[rows])
        for rows in (train, np.concatenate([train, dev]))
    )
    return TrainedTowers(
        tower, first, final, _readout(encoder, split, states, train) if plenty else None
    )


@torch.no_grad()
def _all_keys(towers: Towers, features: torch.Tensor, device: torch.device) -> torch.Tensor:
    blocks = features.split(_KEYS_AT_ONCE)
    return torch.cat([towers.eval().keys(block.to(device).float()).cpu() for block in blocks])


def _readout(encoder: Encoder, split: Split, states: np.ndarray, rows: np.ndarray) -> Readout:
    """Fit the lemma readout on one use of each word form."""
    chosen = list({split.uses[row].use.target.lower(): row for row in rows.tolist()}.values())
    lemmas = Headwords(encoder)([split.uses[row].senses[0].lemma for row in chosen])
    return Readout.fit(states[chosen], lemmas)


def _loss(
    encoder: Encoder,
    towers: Towers,
    training_set: ContrastiveSet,
    features: torch.Tensor,
    states: np.ndarray,
    rows: np.ndarray,
    batch: np.ndarray,
) -> torch.Tensor:
    """`rows` maps the training set's positions to rows of `states`."""
    device, autocast = encoder.device, encoder.float_precision == "bf16"
    dtype = torch.bfloat16 if autocast else torch.float32
    listed = torch.from_numpy(training_set.concepts[batch]).long()
    # Most concepts belong to no word in the uses, and would never be met otherwise.
    negatives = torch.randint(len(features), (_RANDOM_NEGATIVES,))
    concepts = torch.cat([listed[listed >= 0], negatives]).unique()
    places = torch.searchsorted(concepts, listed).to(device)
    with torch.autocast(device.type, torch.bfloat16, enabled=autocast):
        queries = towers.uses(torch.from_numpy(states[rows[batch]]).to(device))
        cosines = (queries @ towers.keys(features[concepts].to(device, dtype)).T).float()
    own_sharpness, open_sharpness = towers.log_sharpness.exp()
    own = (own_sharpness * cosines.gather(1, places)).masked_fill(listed.to(device) < 0, _NEVER)
    wrong = torch.from_numpy(np.arange(own.shape[1]) >= training_set.right[batch, None]).to(device)
    among_own = (own.logsumexp(1) - own.masked_fill(wrong, _NEVER).logsumexp(1)).mean()
    return torch.lerp(
        among_own, F.cross_entropy(open_sharpness * cosines, places[:, 0]), _OPEN_SHARE
    )


def refined_keys(
    dictionary: Dictionary,
    concepts: Sequence[Concept],
    keys: torch.Tensor,
    queries: torch.Tensor,
    owners: torch.Tensor,
) -> np.ndarray:
    """Move each key toward its uses' queries, then toward its neighbours if it has few uses.

    `owners` is each query's concept.
    """
    counts = torch.bincount(owners, minlength=len(keys))[:, None]
    sums = torch.zeros_like(keys).index_add_(0, owners, queries)
    moved = F.normalize(keys + _USE_WEIGHT * sums / (counts + _HALFWAY_USES), dim=1)
    # The noun "wave" should take meaning from the verb, but not its part of speech.
    pos = torch.from_numpy(np.unique([c[0].pos for c in concepts], return_inverse=True)[1])
    typical = torch.stack([moved[pos == part].mean(dim=0) for part in pos.unique()])[pos]
    shared = neighbour_means(dictionary, BROADER + RELATED, moved - typical) + typical
    return F.normalize(moved + shared / (counts + 1) ** 0.25, dim=1).numpy()
