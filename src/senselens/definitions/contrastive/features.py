"""What the concept tower reads: a concept's template by two models, and its neighbours'."""

from collections.abc import Sequence

import numpy as np
import torch

from senselens.definitions.reference import standardise
from senselens.definitions.templates import (
    Concept,
    all_concepts,
    definition_reading,
    member_readings,
    template,
)
from senselens.definitions.vectors import cached_vectors
from senselens.encoder import Encoder, Reading
from senselens.lexicon.dictionary import Dictionary

BROADER = ("hypernym", "instance_hypernym", "similar")
RELATED = (
    *("hyponym", "instance_hyponym", "derivation", "pertainym", "participle", "attribute"),
    *("also", "verb_group", "entails", "causes", "domain_topic", "domain_region", "exemplifies"),
    *("has_domain_topic", "has_domain_region", "is_exemplified_by"),
    *("holo_member", "holo_part", "holo_substance", "mero_member", "mero_part", "mero_substance"),
)

_AXES = 128
_ROWS_AT_ONCE = 8192
_CATEGORY_WEIGHT = 4.0


def concept_features(
    encoder: Encoder,
    gloss: Encoder,
    dictionary: Dictionary,
    layers: Sequence[int],
    usual: np.ndarray,
) -> torch.Tensor:
    """(concepts, features), beginning with the template by `encoder` and then by `gloss`."""
    concepts = all_concepts(dictionary)
    members, definitions = _read_templates(encoder, concepts, layers, usual)
    texts = [Reading(template(concept), "mean") for concept in concepts]
    sentences = cached_vectors(gloss, texts, [gloss.depth], label="Embedding definitions")
    glosses = _standard(torch.from_numpy(sentences[:, 0]).float().nan_to_num())
    brief = torch.cat([_reduced(glosses, _AXES), _reduced(members, _AXES)], dim=1)
    categories = [f"{dictionary.category(c[0].concept)} {c[0].pos}" for c in concepts]
    kinds = torch.from_numpy(np.unique(categories, return_inverse=True)[1])
    parts = (
        members,
        glosses,
        _reduced(definitions, 2 * _AXES),
        neighbour_means(dictionary, BROADER, brief),
        neighbour_means(dictionary, RELATED, brief),
        _CATEGORY_WEIGHT * torch.nn.functional.one_hot(kinds.clamp(max=_AXES)),
    )
    return torch.cat([part.half() for part in parts], dim=1)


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


def _read_templates(
    encoder: Encoder, concepts: Sequence[Concept], layers: Sequence[int], usual: np.ndarray
) -> tuple[torch.Tensor, torch.Tensor]:
    """The mean vector of each concept's members, and of its definition: (concepts, width)."""
    readings, owners = [], []
    for number, concept in enumerate(concepts):
        readings += member_readings(concept, causal=encoder.causal)
        readings.append(definition_reading(concept, causal=encoder.causal))
        owners += [2 * number] * len(concept) + [2 * number + 1]
    states = cached_vectors(encoder, readings, layers, label="Embedding the dictionary")
    rows, sums = torch.tensor(owners), torch.zeros(2 * len(concepts), encoder.width)
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        some = slice(first, first + _ROWS_AT_ONCE)
        vectors = torch.from_numpy(standardise(states[some], usual).mean(axis=1))
        sums.index_add_(0, rows[some], vectors.nan_to_num())
    means = sums.div_(torch.bincount(rows)[:, None])
    return means[::2], means[1::2]


def _standard(vectors: torch.Tensor) -> torch.Tensor:
    return (vectors - vectors.mean(dim=0)) / vectors.std(dim=0, correction=0).clamp(min=1e-6)


def _reduced(vectors: torch.Tensor, axes: int) -> torch.Tensor:
    """The first principal components, at unit variance on average."""
    vectors = _standard(vectors)
    reduced = vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -axes:]
    return reduced / reduced.std(correction=0).clamp(min=1e-6)
