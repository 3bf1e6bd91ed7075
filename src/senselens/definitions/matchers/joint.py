"""The default matcher for English: trained and untrained evidence in one log-linear model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from senselens import store
from senselens.arrays import softmax
from senselens.definitions.candidates import PRIOR_FEATURES, CandidateGroup, candidate_groups
from senselens.definitions.matchers import GROUPS_AT_ONCE, GroupScores, adapter
from senselens.definitions.matchers.index import Index
from senselens.definitions.matchers.keys import KeyPair, SenseKeys, ShippedKeys
from senselens.definitions.matchers.projection import DefaultProjection, Projection
from senselens.definitions.matchers.towers import UseTower
from senselens.definitions.matchers.trained import KIND, TrainedMatcher, restore_matcher
from senselens.definitions.matchers.weights import (
    ADAPTER_SHIFTS,
    SENSE_WEIGHTS,
    UNLISTED_SHARE,
    UNLISTED_WEIGHTS,
)
from senselens.encoder import Encoder
from senselens.lexicon.dictionary import WORDNET_ID, Dictionary
from senselens.lexicon.languages import ENGLISH
from senselens.lexicon.senses import SUPPLEMENT_SOURCE, Sense
from senselens.text.function_words import FUNCTION_WORDS
from senselens.text.targets import TOKEN, fold
from senselens.text.uses import Use

GLOSS_KIND = "gloss-keys"
POOR_FIT = 0.5
"""From this probability of an unlisted sense on, a use is flagged."""

Features = dict[str, np.ndarray]


@dataclass(frozen=True)
class GroupEvidence:
    """All that is known about one group's candidates. Cosines are (rows, senses)."""

    group: CandidateGroup
    in_wordnet: Sequence[Sense | None]
    """Each candidate as WordNet has it, or `None` if its keys were made."""
    synonyms: np.ndarray
    """How many words each candidate's concept has in WordNet, or else 1."""
    trained: np.ndarray
    gloss: np.ndarray
    centrality: np.ndarray
    """The mean cosine of each trained key with those of the word's own senses: (senses,)."""
    rivals: np.ndarray | None
    """The cosines of the WordNet senses that this dictionary lacks for the word, if any."""

    @classmethod
    def of(
        cls,
        group: CandidateGroup,
        in_wordnet: Sequence[Sense | None],
        synonyms: np.ndarray,
        queries: KeyPair,
        keys: KeyPair,
        rivals: np.ndarray,
    ) -> "GroupEvidence":
        trained, gloss = queries.trained @ keys.trained.T, queries.gloss @ keys.gloss.T
        own = slice(group.own or None)
        # A phrase's template would have to be read for most texts, so it gets a neutral value.
        gloss[:, group.own :] = gloss[:, own].mean(axis=1, keepdims=True)
        centrality = keys.trained @ keys.trained[own].mean(axis=0)
        of_rivals = queries.trained @ rivals.T if len(rivals) else None
        return cls(group, in_wordnet, synonyms, trained, gloss, centrality, of_rivals)


class JointMatcher:
    """Serves any English dictionary, by making keys for the senses that WordNet lacks."""

    def __init__(
        self,
        keys: SenseKeys,
        projection: Projection,
        trained: TrainedMatcher,
        weights: dict[str, float],
    ) -> None:
        self._weights = weights
        self.layers = projection.layers
        self.calibration, self.readout = trained.calibration, trained.readout
        self.projection, self.sense_keys = projection, keys

    def queries(self, uses: Sequence[Use], states: np.ndarray) -> np.ndarray:
        return self.projection.trained_queries(uses, states)

    def keys(self, senses: Sequence[Sense]) -> np.ndarray:
        return self.sense_keys.keys(senses, np.zeros(len(senses), bool)).trained

    def index(self, *, build: bool) -> Index | None:
        return self.sense_keys.index(build=build)

    def scores(
        self, dictionary: Dictionary, uses: Sequence[Use], states: np.ndarray, queries: np.ndarray
    ) -> Iterator[GroupScores]:
        both = KeyPair(queries, self.projection.gloss_queries(states))
        for evidence in self.evidence(dictionary, uses, both):
            listed = softmax(weighted(sense_features(evidence), self._weights))
            odds = np.exp(weighted(unlisted_features(evidence, listed), UNLISTED_WEIGHTS))
            # A lone word fits every key poorly, which says nothing about the dictionary.
            alone = [uses[row].text.strip() == uses[row].target for row in evidence.group.rows]
            unlisted = np.minimum(odds / (1 + odds), np.where(alone, UNLISTED_SHARE, 1))
            probabilities = listed * (1 - unlisted[:, None])
            yield GroupScores(evidence.group, probabilities, unlisted >= POOR_FIT, unlisted)

    def evidence(
        self, dictionary: Dictionary, uses: Sequence[Use], queries: KeyPair
    ) -> Iterator[GroupEvidence]:
        groups = candidate_groups(dictionary, uses, modifiers=True)
        sizes = self.sense_keys.shipped.sizes
        for first in range(0, len(groups), GROUPS_AT_ONCE):
            some = groups[first : first + GROUPS_AT_ONCE]
            # A word's only sense needs no gloss key, which spares reading most rare words.
            needed = [at < g.own > 1 for g in some for at in range(len(g.senses))]
            keys = self.sense_keys.keys([s for g in some for s in g.senses], np.array(needed))
            end = 0
            for group in some:
                start, end = end, end + len(group.senses)
                known = [self.sense_keys.in_wordnet(sense) for sense in group.senses]
                yield GroupEvidence.of(
                    group,
                    known,
                    np.array([sizes[sense.concept] if sense else 1 for sense in known], int),
                    KeyPair(queries.trained[group.rows], queries.gloss[group.rows]),
                    KeyPair(keys.trained[start:end], keys.gloss[start:end]),
                    self._rivals(dictionary, uses[group.rows[0]], known),
                )

    def _rivals(
        self, dictionary: Dictionary, use: Use, known: Sequence[Sense | None]
    ) -> np.ndarray:
        """The trained keys of the word's WordNet senses that are not among the candidates."""
        wordnet = self.sense_keys.wordnet
        if dictionary.base is wordnet:
            return np.empty(0)
        senses = wordnet.candidates(use.target, lemma=use.lemma, pos=use.pos)
        lacking = {s.concept for s in senses} - {s.concept for s in known if s}
        return self.sense_keys.shipped.trained.keys(np.array(sorted(lacking), int))


def sense_features(evidence: GroupEvidence) -> Features:
    """The features that `SENSE_WEIGHTS` describes. Each broadcasts to (rows, senses)."""
    group, trained, gloss = evidence.group, evidence.trained, evidence.gloss
    made, count = _made_and_count(evidence)
    priors = dict(zip(PRIOR_FEATURES, group.prior_features.T, strict=True))
    number = np.log([sense.number if sense else 1 for sense in evidence.in_wordnet])
    features = {
        "trained": trained * ~made,
        "gloss": gloss * ~made,
        "trained by count": trained * count,
        "gloss by count": gloss * count,
        "centrality": evidence.centrality,
        "synonyms": np.log(evidence.synonyms),
        "count": count,
        "untagged": ~made & (count == 0),
        "number": number,
        "first": (count > 0) & (number == 0),
        "capital": priors["capital"],
    }
    if made.any():
        features |= {
            "made": made,
            "made trained": trained * made,
            "all made trained": trained * made.all(),
            "made gloss": gloss * made,
            "made centrality": evidence.centrality * made,
            "made number": np.log(_numbers_within_source(group.senses)) * made,
            "made with examples": made & [bool(sense.examples) for sense in group.senses],
            "supplement": np.array([sense.source == SUPPLEMENT_SOURCE for sense in group.senses]),
        }
    if (phrase := priors["phrase"] > 0).any():
        modifier = np.array([sense.key in group.modified for sense in group.senses])
        idiom = phrase & [_is_idiom(sense) for sense in group.senses]
        features |= {"phrase": phrase, "phrase length": priors["phrase"]}
        for name, kind in {"idiom": idiom, "modifier": modifier}.items():
            if kind.any():
                lead = trained.max(axis=1, keepdims=True) - trained[:, kind].max(1, keepdims=True)
                features[name] = kind
                features[f"{name} handicap"] = kind * lead
                features[f"{name} likeness"] = kind * evidence.centrality[kind].max()
                features[f"{name} literal"] = kind * _is_literal(group, kind)
    return features


def unlisted_features(evidence: GroupEvidence, probabilities: np.ndarray) -> Features:
    """The features that `UNLISTED_WEIGHTS` describes. Each broadcasts to (rows,)."""
    made, count = _made_and_count(evidence)
    fits = probabilities * evidence.trained
    features = {
        "bias": np.ones(1),
        "fit": fits @ ~made,
        "made fit": fits @ made,
        "made": probabilities @ made,
        "count": probabilities @ count,
        "phrase": probabilities[:, evidence.group.own :].sum(axis=1),
        "senses": np.log([len(made)]),
    }
    if evidence.rivals is not None:
        lead = np.maximum(evidence.rivals.max(axis=1) - fits.sum(axis=1), 0)
        features |= {"rivals": np.ones(1), "rival's lead": lead}
        if len(made) == 1 < evidence.rivals.shape[1]:
            features |= {"lone sense": np.ones(1), "lone sense's deficit": lead}
    return features


def weighted(features: Features, weights: dict[str, float]) -> np.ndarray:
    return np.asarray(sum(weights[name] * values for name, values in features.items()), np.float64)


def joint_matcher(
    encoder: Encoder, dictionary: Dictionary, layers: Sequence[int]
) -> JointMatcher | None:
    """The matcher for this model and dictionary, if the shipped keys can serve them."""
    if dictionary.language != ENGLISH or encoder.width < adapter.MIN_WIDTH:
        return None
    source = {"dictionary": WORDNET_ID}
    trained = restore_matcher(store.load(store.shipped_path(KIND), KIND, source), encoder)
    own = store.shipped(GLOSS_KIND, source | {"model": encoder.fingerprint})
    arrays = (own or store.load(store.shipped_path(GLOSS_KIND), GLOSS_KIND, source)).arrays
    gloss = Index.named("gloss", arrays)
    shipped = ShippedKeys(trained.concepts, gloss, arrays.pop("concepts"), arrays.pop("sizes"))
    projection: Projection
    if own and isinstance(trained.model, UseTower):
        arrays = {name: array.astype(np.float32) for name, array in arrays.items()}
        projection, weights = DefaultProjection(trained.model, **arrays), SENSE_WEIGHTS
    else:
        projection = adapter.load_adapter(encoder, layers, shipped)
        trained = replace(trained, readout=None)
        weights = {name: w + ADAPTER_SHIFTS.get(name, 0) for name, w in SENSE_WEIGHTS.items()}
    keys = SenseKeys(encoder, dictionary, projection, shipped)
    return JointMatcher(keys, projection, trained, weights)


def _made_and_count(evidence: GroupEvidence) -> tuple[np.ndarray, np.ndarray]:
    """For each sense, whether its keys were made, and the logarithm of its SemCor count plus 1."""
    made = np.array([sense is None for sense in evidence.in_wordnet])
    return made, np.log1p([sense.count if sense else 0 for sense in evidence.in_wordnet])


def _numbers_within_source(senses: Sequence[Sense]) -> list[int]:
    """Sense numbers that start again in each dictionary, so that an added sense is not buried."""
    seen, numbers = Counter[tuple[str, str, str]](), []
    for sense in senses:
        seen[entry := (sense.source, sense.lemma, sense.pos)] += 1
        numbers.append(seen[entry])
    return numbers


def _is_literal(group: CandidateGroup, chosen: np.ndarray) -> bool:
    """Whether all the chosen phrase senses use the target word in their definitions."""
    words = {fold(sense.lemma) for sense in group.senses[: group.own]}
    definitions = (fold(group.senses[at].definition) for at in np.flatnonzero(chosen))
    return all(not words.isdisjoint(TOKEN.findall(definition)) for definition in definitions)


def _is_idiom(sense: Sense) -> bool:
    """A long verb phrase with a content word, such as "kick the bucket", is seldom chance."""
    _, *rest = sense.lemma.split()
    return sense.pos == "v" and len(rest) > 1 and not FUNCTION_WORDS.issuperset(rest)
