"""Fit a matcher's calibration to uses that it was not trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from senselens.definitions.calibration import Calibration, pair_features
from senselens.definitions.candidates import PRIOR_FEATURES
from senselens.definitions.matchers import Matcher, cosine_scores, similarities
from senselens.definitions.matchers.trained import TrainedMatcher
from senselens.definitions.ranking import rank_listed
from senselens.definitions.splits import EXAMPLE_ID, word_of
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.tagged import Tagged

MIN_CASES = 100
"""With fewer, the default calibration is the better guess."""

_POOR_SHARE = 0.02
_OPEN_USES = 500
_PENALTY = 0.05  # an L2 penalty toward the defaults keeps unconstrained weights finite
_NEVER = -1e4
# Fitted freely, agreement of definitions would outweigh the cosine, since held-out text has
# mostly common senses. This ratio is the one that suits WiC's development set.
_TIES = np.array([[1, 0], [0, 1], [0, 0.6]])


@dataclass(frozen=True)
class TaggedQueries:
    """Tagged uses and their queries: (uses, length)."""

    uses: Sequence[Tagged]
    queries: np.ndarray


def calibrate(
    matcher: TrainedMatcher, dictionary: Dictionary, cases: TaggedQueries, narrowed: TaggedQueries
) -> TrainedMatcher:
    """`narrowed` are the phrases among the cases, each with one of its words as the target."""
    if len(cases.uses) < MIN_CASES:
        return matcher
    every_way = TaggedQueries(
        [*cases.uses, *map(bare, cases.uses), *narrowed.uses],
        np.concatenate([cases.queries, cases.queries, narrowed.queries]),
    )
    calibration = replace(
        _own_senses(matcher, dictionary, every_way),
        open_sharpness=_open_sharpness(matcher, cases),
    )
    matcher = replace(matcher, calibration=calibration)
    same_weights = _same_weights(matcher, dictionary, cases)
    return replace(matcher, calibration=replace(calibration, same_weights=same_weights))


def bare(tagged: Tagged) -> Tagged:
    """The use as people give it, with no lemma or part of speech."""
    return replace(tagged, use=replace(tagged.use, lemma=None, pos=None))


def narrow(uses: Sequence[Tagged]) -> list[Tagged]:
    """The uses of phrases, with a verb's first word or else the last as the bare target."""
    found = []
    for tagged in map(bare, uses):
        use, words = tagged.use, tagged.use.target.split(" ")
        if len(words) > 1:
            start = use.start if tagged.senses[0].pos == "v" else use.end - len(words[-1])
            end = use.start + len(words[0]) if start == use.start else use.end
            found.append(replace(tagged, use=replace(use, start=start, end=end)))
    return found


def _own_senses(matcher: Matcher, dictionary: Dictionary, cases: TaggedQueries) -> Calibration:
    features, right, fits = [], [], []
    uses = [tagged.use for tagged in cases.uses]
    for group, cosines in similarities(matcher, dictionary, uses, cases.queries):
        for row, own in zip(group.rows, cosines, strict=True):
            wanted = {sense.concept for sense in cases.uses[row].senses}
            if any(found := [sense.concept in wanted for sense in group.senses]):
                features.append(torch.from_numpy(np.column_stack([own, group.prior_features])))
                right.append(torch.tensor(found))
                fits.append(own.max())
    start = matcher.calibration
    if fits:
        start = replace(start, poor_fit=float(np.quantile(fits, _POOR_SHARE)))
    # A held-out example is often its sense's only one, so it is far harder than real text.
    if not fits or all(tagged.id == EXAMPLE_ID for tagged in cases.uses):
        return start
    real = pad_sequence([torch.ones_like(row) for row in right], batch_first=True)
    table, gold = pad_sequence(features, batch_first=True), pad_sequence(right, batch_first=True)

    # WordNet's counts and sense numbers come from SemCor, so fitting their weights would leak.
    origin = torch.tensor([start.sharpness, *start.clue_weights])
    fixed = torch.tensor([False, *(clue in ("count", "number") for clue in PRIOR_FEATURES)])

    def loss(weights: torch.Tensor) -> torch.Tensor:
        logits = (table @ origin.where(fixed, weights)).masked_fill(~real, _NEVER)
        return (logits.logsumexp(1) - logits.masked_fill(~gold, _NEVER).logsumexp(1)).sum()

    sharpness, *weights = _minimise(loss, origin.tolist())
    return replace(start, sharpness=sharpness, clue_weights=weights)


def _open_sharpness(matcher: TrainedMatcher, cases: TaggedQueries) -> float:
    rows = np.random.default_rng(0).permutation(len(cases.uses))[:_OPEN_USES]
    cosines = matcher.concepts.similarities(cases.queries[rows])
    gold = torch.tensor([cases.uses[row].senses[0].concept for row in rows])

    def loss(weights: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(cosines * weights, gold, reduction="sum")

    return _minimise(loss, [matcher.calibration.open_sharpness])[0]


def _same_weights(
    matcher: Matcher, dictionary: Dictionary, cases: TaggedQueries
) -> Sequence[float]:
    """Logistic regression on pairs of uses of one word, with the two classes balanced."""
    shuffled = np.random.default_rng(0).permutation(len(cases.uses)).tolist()
    order = sorted(shuffled, key=lambda row: word_of(cases.uses[row]))
    uses = [bare(cases.uses[row]) for row in order]
    queries = cases.queries[order]
    scores = cosine_scores(matcher, dictionary, [tagged.use for tagged in uses], queries)
    rankings = rank_listed(scores, len(uses), None)
    features = pair_features((queries[1:] * queries[:-1]).sum(axis=1), rankings[1:], rankings[:-1])
    paired = np.array([word_of(a) == word_of(b) for a, b in pairwise(uses)], bool)
    same = np.array([not set(a.senses).isdisjoint(b.senses) for a, b in pairwise(uses)], bool)
    tied = torch.from_numpy(features @ _TIES).float()
    sides = [tied[paired & side] for side in (same, ~same)]
    if not (size := min(map(len, sides))):
        return matcher.calibration.same_weights

    def loss(weights: torch.Tensor) -> torch.Tensor:
        softplus = torch.nn.functional.softplus
        return size * (softplus(-sides[0] @ weights).mean() + softplus(sides[1] @ weights).mean())

    return (_TIES @ _minimise(loss, matcher.calibration.same_weights[:2])).tolist()


def _minimise(loss: Callable[[torch.Tensor], torch.Tensor], start: Sequence[float]) -> list[float]:
    origin = torch.tensor(start, dtype=torch.float32)
    weights = origin.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([weights], max_iter=60, line_search_fn="strong_wolfe")

    def step() -> torch.Tensor:
        optimiser.zero_grad()
        total = loss(weights) + _PENALTY * (weights - origin).square().sum()
        total.backward()
        return total

    optimiser.step(step)
    return weights.tolist()
