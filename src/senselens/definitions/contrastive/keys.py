"""From the concept tower's output to the keys that are kept."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional as F

from senselens.definitions.contrastive.features import BROADER, RELATED, neighbour_means
from senselens.definitions.templates import Concept
from senselens.lexicon.dictionary import Dictionary

_USE_WEIGHT = 2.0
_HALFWAY_USES = 4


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
