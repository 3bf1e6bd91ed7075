"""What the concept tower reads: a concept's words, its definition, and its neighbours'."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional as F

from senselens.definitions.headwords import Headwords
from senselens.definitions.matchers.standardise import standardise
from senselens.definitions.templates import (
    Concept,
    member_readings,
    template,
)
from senselens.encoder import Encoder, Reading, resumable_vectors
from senselens.lexicon.dictionary import Dictionary

BROADER = ("hypernym", "instance_hypernym", "similar")
RELATED = (
    *("hyponym", "instance_hyponym", "derivation", "pertainym", "participle", "attribute"),
    *("also", "verb_group", "entails", "causes", "domain_topic", "domain_region", "exemplifies"),
    *("has_domain_topic", "has_domain_region", "is_exemplified_by"),
    *("holo_member", "holo_part", "holo_substance", "mero_member", "mero_part", "mero_substance"),
)

_AXES = 192
_CATEGORIES = 64
_ROWS_AT_ONCE = 8192
_CATEGORY_WEIGHT = 4.0


def concept_features(
    dictionary: Dictionary, concepts: Sequence[Concept], anchors: torch.Tensor, gloss: Encoder
) -> torch.Tensor:
    """(concepts, features), beginning with the anchors and then the template by `gloss`."""
    texts = [Reading(template(concept), "mean") for concept in concepts]
    sentences = resumable_vectors(gloss, texts, [gloss.depth], label="Embedding definitions")
    glosses = _standard(torch.from_numpy(sentences[:, 0]).float().nan_to_num())
    brief = _reduced(glosses)
    categories = [dictionary.category(c[0].concept) or c[0].pos for c in concepts]
    kinds = torch.from_numpy(np.unique(categories, return_inverse=True)[1])
    parts = (
        anchors,
        glosses,
        neighbour_means(dictionary, BROADER, brief),
        neighbour_means(dictionary, RELATED, brief),
        _CATEGORY_WEIGHT * F.one_hot(kinds % _CATEGORIES, _CATEGORIES),
    )
    return torch.cat([part.half() for part in parts], dim=1)


def headword_anchors(encoder: Encoder, concepts: Sequence[Concept]) -> torch.Tensor:
    """Each concept's words without context, which cost no pass of the model: (concepts, width)."""
    words = Headwords(encoder)([sense.lemma for concept in concepts for sense in concept])
    anchors = F.normalize(_member_means(words, concepts), dim=1) * encoder.width**0.5
    return F.pad(anchors, (0, encoder.width - anchors.shape[1]))  # ALBERT's are narrower


def template_anchors(
    encoder: Encoder, concepts: Sequence[Concept], layers: Sequence[int], moments: np.ndarray
) -> torch.Tensor:
    """Each concept's words in its template, which match uses untrained: (concepts, width)."""
    readings = [
        r for concept in concepts for r in member_readings(concept, causal=encoder.sees_only_left)
    ]
    states = resumable_vectors(encoder, readings, layers, label="Embedding the dictionary")
    blocks = np.array_split(states, len(states) // _ROWS_AT_ONCE + 1)
    vectors = torch.cat([torch.from_numpy(standardise(b, moments).mean(axis=1)) for b in blocks])
    return _member_means(vectors.nan_to_num_(), concepts)


def neighbour_means(
    dictionary: Dictionary, relations: Sequence[str], vectors: torch.Tensor
) -> torch.Tensor:
    """For each concept, the mean over those that it is linked to; zero if there are none."""
    links = torch.tensor(dictionary.concept_links(*relations), dtype=torch.long).reshape(-1, 2)
    links = links[links[:, 0] != links[:, 1]]
    sums = torch.zeros_like(vectors)
    for part in links.split(_ROWS_AT_ONCE):
        sums.index_add_(0, part[:, 0], vectors[part[:, 1]])
    return sums / torch.bincount(links[:, 0], minlength=len(vectors)).clamp(min=1)[:, None]


def _member_means(vectors: torch.Tensor, concepts: Sequence[Concept]) -> torch.Tensor:
    starts = torch.tensor([0, *map(len, concepts[:-1])]).cumsum(0)
    return F.embedding_bag(torch.arange(len(vectors)), vectors, starts)


def _standard(vectors: torch.Tensor) -> torch.Tensor:
    """Some dimensions of a sentence model hardly vary, and are not to be blown up."""
    spread = vectors.std(dim=0, correction=0)
    return (vectors - vectors.mean(dim=0)) / spread.clamp(min=0.1 * float(spread.mean()) + 1e-9)


def _reduced(vectors: torch.Tensor) -> torch.Tensor:
    """The first principal components of centred vectors, at unit variance on average."""
    reduced = vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -_AXES:]
    return reduced / reduced.std(correction=0).clamp(min=1e-6)
