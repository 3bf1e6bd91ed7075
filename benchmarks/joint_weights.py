"""Fit the numbers in `definitions/matchers/weights.py`, and print them.

The data are the SemCor uses that the shipped towers were not trained on, the supplement's examples
and this folder's model-labelled sentences. Other dictionaries are simulated from WordNet, by making
its keys as for unseen definitions and by leaving senses out.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from pathlib import Path

import numpy as np
import torch
import typer
from sklearn.linear_model import LogisticRegression

from benchmarks.definition_sets import phrase_uses, rare_uses, todays_uses
from senselens.arrays import softmax, unit
from senselens.definitions.matchers import joint
from senselens.definitions.matchers.joint import GroupEvidence, JointMatcher
from senselens.definitions.matchers.keys import KeyPair, with_examples
from senselens.definitions.matchers.weights import SENSE_WEIGHTS, UNLISTED_SHARE, UNLISTED_WEIGHTS
from senselens.definitions.splits import dictionary_examples, split_uses
from senselens.definitions.templates import read_templates
from senselens.definitions.training.calibrate import bare, narrow
from senselens.encoder import Encoder, resumable_vectors
from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.lexicon.examples import concept_examples
from senselens.lexicon.senses import Sense
from senselens.lexicon.tagged import Tagged, read_tagged
from senselens.settings import DEFAULT_MODEL, SUPPLEMENT, WORDNET

# What each kind of use weighs in the loss, against 1 for SemCor's. They were chosen on
# SemEval-2007 and on the development sets themselves.
NOT_FIRST, RARE, PHRASES, ALL_MADE, SOME_MADE, TODAYS = 1.3, 0.05, 0.05, 0.15, 0.1, 0.03
COUNT_TRUST = 0.6
"""Tag counts predict SemCor better than other text, so their weights are shrunk by this factor."""
SHARPENING = 1.1
"""Makes up for the confidence that this shrinking and `unlisted` take from the top sense."""
FIXED = {"made number": -0.15}
"""Other dictionaries order their senses less strictly by frequency than WordNet does."""
COVERAGES = {1.0: 0.55, 0.8: 0.15, 0.5: 0.15, 0.2: 0.15}
"""The share of WordNet's senses that a simulated glossary lists, and how often it does."""
SLANG = 0.15
"""The weight of glossaries whose senses, unlike the simulated ones, are not in WordNet."""
SAME_MEANING = 0.75
"""Senses whose keys have this cosine would pass for each other."""


@dataclass(frozen=True)
class Case:
    """One use's evidence, and which of its candidates are right."""

    evidence: GroupEvidence
    right: np.ndarray


class Simulation:
    """Stands in for `SenseKeys`, with keys that have not seen the uses that they are tried on."""

    def __init__(self, encoder: Encoder, dictionary: Dictionary, data: Path) -> None:
        self.encoder, self.dictionary, self.wordnet = encoder, dictionary, dictionary.base
        self.matcher = joint.joint_matcher(encoder, dictionary, encoder.layers())
        self.real = self.matcher.sense_keys
        self.shipped = self.real.shipped
        uses = read_tagged(data / "semcor", self.wordnet) + dictionary_examples(self.wordnet)
        split = split_uses(uses, self.wordnet)
        self.dev = split.part(split.dev)
        self._held_out = Counter(tagged.senses[0].key for tagged in self.dev)
        self._unseen_keys = self._without_dev_uses(uses)
        self._renumbered = cache(self._renumber)
        self._is_dev, self._made = False, {}

    def queries(self, tagged: Sequence[Tagged]) -> KeyPair:
        uses, projection = [item.use for item in tagged], self.matcher.projection
        states = resumable_vectors(self.encoder, uses, projection.layers, label="Embedding uses")
        return KeyPair(projection.trained_queries(uses, states), projection.gloss_queries(states))

    def template_keys(self, concepts: Sequence[int]) -> dict[int, np.ndarray]:
        """Each concept's two keys, made without its examples."""
        projection, members = self.matcher.projection, list(map(self.dictionary.members, concepts))
        templates = read_templates(self.encoder, members, projection.layers)
        keys = np.stack([projection.trained_keys(templates), projection.gloss_keys(templates)], 1)
        return dict(zip(concepts, keys, strict=True))

    def cases(
        self,
        tagged: Sequence[Tagged],
        *,
        is_dev: bool = False,
        made: dict[int, np.ndarray] | None = None,
        with_examples: bool = False,
        dictionary: Dictionary | None = None,
    ) -> list[Case]:
        """`made` replaces the keys of some concepts, which then count as new to the matcher."""
        self._is_dev, self._made = is_dev, made or {}
        matcher = JointMatcher(self, self.matcher.projection, self.matcher, SENSE_WEIGHTS)
        uses, found = [item.use for item in tagged], []
        for evidence in matcher.evidence(dictionary or self.dictionary, uses, self.queries(tagged)):
            senses = tuple(
                replace(s, examples=()) if s.concept in self._made and not with_examples else s
                for s in evidence.group.senses
            )
            for at, row in enumerate(evidence.group.rows):
                wanted = {sense.concept for sense in tagged[row].senses}
                one = replace(
                    evidence,
                    group=replace(evidence.group, senses=senses, rows=[row]),
                    trained=evidence.trained[[at]],
                    gloss=evidence.gloss[[at]],
                )
                found.append(Case(one, np.array([sense.concept in wanted for sense in senses])))
        return sorted(found, key=lambda case: case.evidence.group.rows)

    def in_wordnet(self, sense: Sense) -> Sense | None:
        if sense.source != WORDNET or sense.concept in self._made:
            return None
        renumbered = self._renumbered(sense.lemma, sense.pos) if self._is_dev else {}
        return renumbered.get(sense.key, sense)

    def keys(self, senses: Sequence[Sense], with_gloss: np.ndarray) -> KeyPair:
        keys = self.real.keys(senses, with_gloss)
        for at, sense in enumerate(senses):
            if sense.concept in self._made:
                keys.trained[at], keys.gloss[at] = self._made[sense.concept]
            elif self._is_dev and sense.concept in self._unseen_keys:
                keys.trained[at] = self._unseen_keys[sense.concept]
        return keys

    def _without_dev_uses(self, uses: Sequence[Tagged]) -> dict[int, np.ndarray]:
        """Undo the step of `refined_keys` that moved the keys toward the development uses.

        The two lengths that it normalised away are estimated from typical cosines.
        """
        concepts, owners = np.unique([t.senses[0].concept for t in self.dev], return_inverse=True)
        counts = np.bincount([tagged.senses[0].concept for tagged in uses])[concepts, None]
        keys = self.shipped.trained.keys(concepts)
        sums = np.zeros_like(keys)
        np.add.at(sums, owners, self.queries(self.dev).trained)
        for pull in (1.6 * counts / (counts + 4), 0.7 / (counts + 1) ** 0.25):
            keys = keys * np.sqrt(1 + pull**2 + 1.5 * pull)
        return dict(zip(concepts.tolist(), unit(keys - 2 * sums / (counts + 4)), strict=True))

    def _renumber(self, lemma: str, pos: str) -> dict[str, Sense]:
        """A word's counts and sense order as they would be without the development uses."""
        senses, random = (
            self.wordnet.senses(lemma, pos),
            np.random.default_rng(list(lemma.encode())),
        )
        untagged = [sense.number for sense in senses if not sense.count] or [1]

        def rank(sense: Sense) -> tuple[int, float]:
            left = max(0, sense.count - self._held_out[sense.key])
            anywhere = random.uniform(min(untagged) - 1, max(untagged) + 1)
            return -left, anywhere if sense.count and not left else sense.number

        ranked = sorted(((rank(sense), sense) for sense in senses), key=lambda pair: pair[0])
        return {
            sense.key: replace(sense, count=-order[0], number=number)
            for number, (order, sense) in enumerate(ranked, 1)
        }


def supplement_cases(simulation: Simulation, plain: dict[int, np.ndarray]) -> Iterator[list[Case]]:
    """Each sense's last example: with its other examples, without them, and in WordNet alone."""
    dictionary = simulation.dictionary
    shown = {
        c: own for c in dictionary.parts[1].concepts if (own := concept_examples(dictionary, c))
    }
    tagged = [[Tagged(use, (sense,), "") for sense, use in own] for own in shown.values()]
    owners = np.repeat(np.arange(len(shown)), [len(own) - 1 for own in tagged])
    queries = np.stack(simulation.queries([item for own in tagged for item in own[:-1]]), axis=1)
    moved = dict(
        zip(shown, with_examples(np.stack([plain[c] for c in shown]), queries, owners), strict=True)
    )
    tests = [bare(own[-1]) for own in tagged]
    yield simulation.cases(tests, made=moved, with_examples=True)
    yield simulation.cases(tests, made=plain)
    yield simulation.cases(tests, dictionary=dictionary.base)


def fit_senses(
    sets: Sequence[tuple[float, Sequence[Case]]], held: dict[str, float]
) -> dict[str, float]:
    """Minimise the weighted log loss of the right senses. Each set's weight is shared out.

    The weights in `held` are not fitted.
    """
    names, tables, right, weights = list(SENSE_WEIGHTS), [], [], []
    for weight, cases in sets:
        for case in (case for case in cases if case.right.any() and not case.right.all()):
            features = joint.sense_features(case.evidence)
            table = np.zeros((len(case.right), len(names)), np.float32)
            for name, values in features.items():
                table[:, names.index(name)] = values
            tables.append(table - table.mean(axis=0))
            right.append(case.right)
            known = (s for s, ok in zip(case.evidence.in_wordnet, case.right, strict=True) if ok)
            is_later = weight >= 0.5 and all(sense and sense.number > 1 for sense in known)
            weights.append(weight / len(cases) * (NOT_FIRST if is_later else 1))
    table, gold = torch.tensor(np.concatenate(tables)), torch.tensor(np.concatenate(right))
    owners = torch.tensor(np.repeat(np.arange(len(right)), [len(own) for own in right]))
    fixed = torch.tensor([held.get(name, 0.0) for name in names])
    free = torch.eye(len(names))[:, [name not in held for name in names]]
    variances, axes = torch.linalg.eigh((table @ free).T.cov())
    whitening = free @ axes * (variances.clamp(min=0) + 1e-6) ** -0.5  # L-BFGS is slow without it
    found = torch.zeros(whitening.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([found], max_iter=80, line_search_fn="strong_wolfe")
    shares = torch.tensor(weights)

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        odds = (table @ (fixed + whitening @ found)).clamp(-40, 40).exp()
        every, good = (torch.zeros(len(right)).index_add(0, owners, o) for o in (odds, odds * gold))
        total = (every.log() - good.log()) @ shares + 1e-6 * (whitening @ found).square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return dict(zip(names, (fixed + whitening @ found).tolist(), strict=True))


def only(evidence: GroupEvidence, kept: np.ndarray) -> GroupEvidence:
    """The evidence as it would be if the dictionary listed only some of the senses."""
    group, rows = evidence.group, np.flatnonzero(kept)
    group = replace(
        group,
        senses=tuple(group.senses[row] for row in rows),
        own=int(kept[: group.own].sum()),
        prior_features=group.prior_features[rows],
    )
    known = [evidence.in_wordnet[row] for row in rows]
    cosines = evidence.trained[:, rows], evidence.gloss[:, rows], evidence.centrality[rows]
    return GroupEvidence(group, known, evidence.synonyms[rows], *cosines, evidence.rivals)


def fitting(simulation: Simulation, case: Case) -> np.ndarray:
    """Which candidates are right, or so like a right one that they would do."""
    keys = simulation.matcher.keys(case.evidence.group.senses)
    return (keys @ keys[case.right].T).max(axis=1) >= SAME_MEANING


def without_rare_senses(simulation: Simulation, cases: Sequence[Case]) -> list[GroupEvidence]:
    """Uses of rare senses, with those senses removed. Dictionaries seldom lack a common one."""
    found = []
    for case in (case for case in cases if case.right.any()):
        sense = case.evidence.in_wordnet[int(case.right.argmax())]
        if sense.number > 1 and sense.count <= 2 and (kept := ~fitting(simulation, case)).any():
            found.append(only(case.evidence, kept))
    return found


def glossaries(
    simulation: Simulation, real: Sequence[Case], made: Sequence[Case]
) -> Iterator[tuple[GroupEvidence, bool]]:
    """Each use with a random share of its senses listed, and whether the right one is missing."""
    random = np.random.default_rng(0)
    for known, case in zip(real, made, strict=True):
        coverage = random.choice(list(COVERAGES), p=list(COVERAGES.values()))
        kept = random.random(len(case.right)) < coverage
        if case.right.any() and kept.any():
            is_new_word = random.random() < 0.1  # WordNet then offers no rivals
            rivals = None if is_new_word else known.evidence.trained
            evidence = replace(case.evidence, rivals=rivals)
            yield only(evidence, kept), not (kept & fitting(simulation, known)).any()


def as_glossary(cases: Sequence[Case], *, listed: bool) -> list[GroupEvidence]:
    """Uses as a glossary of only the supplement's senses has them, with or without theirs."""
    found = []
    for case in cases:
        made = np.array([sense is None for sense in case.evidence.in_wordnet])
        if made.any() and not made.all() and (case.right & made).any() == listed:
            rivals = case.evidence.trained[:, ~made]
            for row in np.flatnonzero(case.right if listed else made)[:1]:
                lone = np.arange(len(made)) == row
                found.append(only(replace(case.evidence, rivals=rivals), lone))
    return found


def fit_unlisted(
    sets: Sequence[tuple[float, bool, Sequence[GroupEvidence]]], sense_weights: dict[str, float]
) -> dict[str, float]:
    """Logistic regression on sets of uses, each with its total weight and its label."""
    rows, labels, weights = [], [], []
    for weight, is_unlisted, uses in sets:
        for evidence in uses:
            listed = softmax(joint.weighted(joint.sense_features(evidence), sense_weights))
            features = joint.unlisted_features(evidence, listed)
            rows.append([features.get(name, [0])[0] for name in UNLISTED_WEIGHTS])
            labels.append(is_unlisted)
            weights.append(weight / len(uses))
    model = LogisticRegression(C=1e5, fit_intercept=False, solver="newton-cholesky")
    return dict(zip(UNLISTED_WEIGHTS, model.fit(rows, labels, weights).coef_[0], strict=True))


def accuracy(cases: Sequence[Case], weights: dict[str, float]) -> float:
    logits = (joint.weighted(joint.sense_features(case.evidence), weights) for case in cases)
    return 100 * np.mean([c.right[own.argmax()] for c, own in zip(cases, logits, strict=True)])


def main(data: Path) -> None:
    simulation = Simulation(Encoder(DEFAULT_MODEL), open_dictionary([WORDNET, SUPPLEMENT]), data)
    wordnet, dev, cases = simulation.wordnet, simulation.dev, simulation.cases
    rare, common = rare_uses(wordnet), set(simulation.shipped.gloss_concepts.tolist())
    bare_dev = [*map(bare, dev), *narrow(dev)[::3]]
    # Words outside the shipped gloss keys are left out of the simulated dictionaries, for speed.
    simulated = [
        tagged
        for tagged in [*dev[::2], *rare * 5]
        if common.issuperset(s.concept for s in wordnet.senses(tagged.use.lemma, tagged.use.pos))
    ]
    real = cases(simulated, is_dev=True, dictionary=wordnet)
    made = simulation.template_keys(
        sorted({s.concept for c in real for s in c.evidence.group.senses})
    )
    some_made = {concept: keys for concept, keys in made.items() if concept % 4 == 0}
    plain = simulation.template_keys(simulation.dictionary.parts[1].concepts)
    todays, todays_plain, lacking = supplement_cases(simulation, plain)
    contested = todays_uses(simulation.dictionary)
    all_made = cases(simulated, made=made, dictionary=wordnet)
    # Other dictionaries divide senses less finely than WordNet, so near synonyms count as right.
    coarse = [
        replace(case, right=fitting(simulation, case)) for case in all_made if case.right.any()
    ]
    sets = {
        "SemCor": (0.5, cases(dev, is_dev=True)),
        "SemCor, supplement without examples": (0.5, cases(dev, is_dev=True, made=plain)),
        "SemCor, bare": (0.5, cases(bare_dev, is_dev=True)),
        "rare": (1.5 * RARE, cases(rare)),
        "phrases": (PHRASES, cases(phrase_uses(wordnet))),
        "all keys made": (ALL_MADE, coarse),
        "some made": (SOME_MADE, cases(simulated, is_dev=True, made=some_made, dictionary=wordnet)),
        "supplement": (TODAYS / 2, todays),
        "supplement without examples": (TODAYS / 2, todays_plain),
        "today's or older": (2 * TODAYS, cases(contested)),
        "today's or older, without examples": (TODAYS, cases(contested, made=plain)),
    }
    first = fit_senses(list(sets.values()), FIXED)
    for_wordnet = takewhile(lambda name: name != "made", first)
    held = {name: SHARPENING * first[name] for name in for_wordnet}
    held |= {name: COUNT_TRUST * weight for name, weight in held.items() if "count" in name}
    weights = fit_senses(list(sets.values()), FIXED | held)
    for name, (_, own) in sets.items():
        print(f"{name}: {accuracy(own[:2000], weights):.1f}")

    def evidence(name: str) -> list[GroupEvidence]:
        return [case.evidence for case in sets[name][1] if case.right.any()]

    listed = list(glossaries(simulation, real, all_made))
    missing = np.mean([is_missing for _, is_missing in listed])
    slang = [case for name, (_, own) in sets.items() if name.startswith("today's") for case in own]
    unlisted = fit_unlisted(
        [
            (1 - UNLISTED_SHARE, False, evidence("SemCor") + evidence("SemCor, bare")),
            (RARE, False, evidence("rare")),
            (2 * TODAYS, False, evidence("supplement") + evidence("supplement without examples")),
            (UNLISTED_SHARE / 2, True, without_rare_senses(simulation, sets["SemCor"][1])),
            (UNLISTED_SHARE / 2, True, [case.evidence for case in lacking]),
            (1 - missing, False, [one for one, is_missing in listed if not is_missing]),
            (SLANG, False, as_glossary(slang, listed=True)),
            (SLANG, False, as_glossary([*todays, *todays_plain], listed=True)),
            (2 * SLANG, True, as_glossary(slang, listed=False)),
            (missing, True, [one for one, is_missing in listed if is_missing]),
        ],
        weights,
    )
    for fitted in (weights, unlisted):
        print({name: round(float(weight), 2) for name, weight in fitted.items()})


if __name__ == "__main__":
    typer.run(main)
