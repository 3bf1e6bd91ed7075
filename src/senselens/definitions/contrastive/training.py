"""Train the towers: a use's own concept against its word's other senses, and against all."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
import xxhash
from torch.nn import functional as F

from senselens.definitions.contrastive.features import (
    concept_features,
    headword_anchors,
    template_anchors,
)
from senselens.definitions.contrastive.keys import refined_keys
from senselens.definitions.contrastive.lessons import Lessons
from senselens.definitions.contrastive.towers import Towers, UseTower
from senselens.definitions.fitting import Course, fit
from senselens.definitions.headwords import Headwords, Readout
from senselens.definitions.reference import load_reference
from senselens.definitions.splits import Split
from senselens.definitions.templates import all_concepts
from senselens.encoder import Encoder, resumable_vectors
from senselens.lexicon.dictionary import Dictionary
from senselens.progress import notice

EPOCHS = 4
PLENTY = 20_000
"""From this many uses on, reading every definition with the model itself adds little."""

_RATE = 2.5e-3
_WARM_UP = 0.05
_WEIGHT_DECAY = 0.05
_OPEN_SHARE = 0.35
_STRANGERS = 256
_KEYS_AT_ONCE = 4096
_NEVER = -1e4


class Learnt(NamedTuple):
    tower: UseTower
    keys: np.ndarray
    """They know the uses of `Split.train`."""
    final_keys: np.ndarray
    """They know those of `Split.dev` as well."""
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
) -> Learnt:
    gloss = Encoder(gloss_model, device=str(encoder.device), precision=encoder.precision)
    reference, concepts = load_reference(encoder, dictionary, layers), all_concepts(dictionary)
    plenty = len(split.train) >= PLENTY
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
        torch.manual_seed(seed)
        towers = Towers(reference.uses, gloss.width, features.shape[1]).to(encoder.device)
    if len(train):
        lessons = Lessons.of(dictionary, split.part(train))
        course = Course(
            epochs=epochs,
            batches=lessons.batches,
            loss=partial(_loss, encoder, towers, lessons, features, states, train),
            rate=lambda share, _: _RATE * min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP)),
            weight_decay=_WEIGHT_DECAY,
            seed=seed,
        )
        data = xxhash.xxh3_128()
        for array in (features.numpy(), states, train, lessons.concepts):
            data.update(array.data)
        fit(towers, course, {"towers": repr(towers), "data": data.hexdigest()})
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
    return Learnt(tower, first, final, _readout(encoder, split, states, train) if plenty else None)


@torch.no_grad()
def _all_keys(towers: Towers, features: torch.Tensor, device: torch.device) -> torch.Tensor:
    blocks = features.split(_KEYS_AT_ONCE)
    return torch.cat([towers.eval().keys(block.to(device).float()).cpu() for block in blocks])


def _readout(encoder: Encoder, split: Split, states: np.ndarray, rows: np.ndarray) -> Readout:
    """From one use of each word form."""
    chosen = list({split.uses[row].use.target.lower(): row for row in rows.tolist()}.values())
    lemmas = Headwords(encoder)([split.uses[row].senses[0].lemma for row in chosen])
    return Readout.fit(states[chosen], lemmas)


def _loss(
    encoder: Encoder,
    towers: Towers,
    lessons: Lessons,
    features: torch.Tensor,
    states: np.ndarray,
    rows: np.ndarray,
    batch: np.ndarray,
) -> torch.Tensor:
    """`rows` are the lessons' places in `states`."""
    device, halved = encoder.device, encoder.precision == "bf16"
    dtype = torch.bfloat16 if halved else torch.float32
    listed = torch.from_numpy(lessons.concepts[batch]).long()
    # Most concepts belong to no word in the uses, and would never be met otherwise.
    strangers = torch.randint(len(features), (_STRANGERS,))
    concepts = torch.cat([listed[listed >= 0], strangers]).unique()
    places = torch.searchsorted(concepts, listed).to(device)
    with torch.autocast(device.type, torch.bfloat16, enabled=halved):
        queries = towers.uses(torch.from_numpy(states[rows[batch]]).to(device))
        cosines = (queries @ towers.keys(features[concepts].to(device, dtype)).T).float()
    own_sharpness, open_sharpness = towers.log_sharpness.exp()
    own = (own_sharpness * cosines.gather(1, places)).masked_fill(listed.to(device) < 0, _NEVER)
    wrong = torch.from_numpy(np.arange(own.shape[1]) >= lessons.right[batch, None]).to(device)
    among_own = (own.logsumexp(1) - own.masked_fill(wrong, _NEVER).logsumexp(1)).mean()
    return torch.lerp(
        among_own, F.cross_entropy(open_sharpness * cosines, places[:, 0]), _OPEN_SHARE
    )
