"""What would improve a user's list: words to add, and senses that do not fit their pole."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.scales.builder import SpaceBuilder
from senselens.scales.composites import is_built_in
from senselens.scales.scale import Pole, Scale, Term
from senselens.text.targets import fold

ADD, REPLACE = "add", "replace"
MAX_WORDS = 60
"""A longer pole gets no advice: it needs no more words, and one sense hardly moves it."""

_SUGGESTIONS = 8
_CANDIDATES = 40
_PIECES = 2
_RIVAL_SENSES = 8
_MIN_CONTEXT_WORDS = 2
# A rival sense must be this much more like the pole's other words, as a whitened cosine.
_CLEARLY_BETTER = 0.075
# Among rival senses, each step down the dictionary's order costs this much.
_RARER_SENSE = 0.015


class Advice(NamedTuple):
    scale: str
    pole: str
    action: str
    word: str
    sense: str
    definition: str


def advise(builder: SpaceBuilder, scale: Scale) -> list[Advice]:
    """Advice on both poles. The scales that come with senselens get none."""
    if scale.core or is_built_in(scale) or len(scale.terms) == 2:
        return []
    found = []
    for side, pole in scale.poles.items():
        if len(pole.terms) <= MAX_WORDS:
            misfits = list(_better_senses(builder, pole))
            # Words that resemble a misread pole would only make it worse.
            action, senses = (
                (REPLACE, misfits) if misfits else (ADD, _additions(builder, scale, side))
            )
            found += [
                Advice(scale.name, side, action, s.lemma, s.name, s.definition) for s in senses
            ]
    return found


def _better_senses(builder: SpaceBuilder, pole: Pole) -> Iterator[Sense]:
    """For each term, a sense of another kind that is clearly more like the pole's other words.

    Those are read as bare words, since their own senses may be wrong in the same way.
    """
    dictionary = builder.catalogue.dictionary
    words = list(dict.fromkeys(fold(term.word) for term in pole.terms))
    senses = [term.sense for term in pole.terms if term.sense and term.is_plain_sense]
    if len(words) <= _MIN_CONTEXT_WORDS or not senses:
        return
    rivals = {
        sense: [
            other
            for other in dictionary.senses(sense.lemma, sense.pos)[:_RIVAL_SENSES]
            if dictionary.category(other.concept) != dictionary.category(sense.concept)
        ]
        for sense in senses
    }
    compared = [each for sense, others in rivals.items() if others for each in (sense, *others)]
    if not compared:
        return
    bare = builder.terms.of_terms([Term(word) for word in words])
    # A definition is read after its own word and after a pronoun, which fail in different ways.
    glosses = [Term(word, definition=s.definition) for s in compared for word in (s.lemma, "it")]
    whitened = builder.reference.whiten(builder.terms.of_terms(glosses))
    vectors = dict(zip(compared, (whitened[::2] + whitened[1::2]) / 2, strict=True))
    best = {}
    for sense, others in rivals.items():
        rest = builder.reference.whiten(bare.sum(axis=0) - bare[words.index(fold(sense.lemma))])
        if others:
            gains = [(vectors[other] - vectors[sense]) @ rest for other in others]
            row = int(np.argmax(gains - _RARER_SENSE * np.array([o.number for o in others])))
            best[sense] = others[row], gains[row]
    # Where one sense is clearly of the wrong kind, any gain is enough for others of that kind.
    kinds = {dictionary.category(s.concept) for s, (_, g) in best.items() if g > _CLEARLY_BETTER}
    for sense, (other, gain) in best.items():
        if gain > 0 and dictionary.category(sense.concept) in kinds:
            yield other


def _additions(builder: SpaceBuilder, scale: Scale, side: str) -> list[Sense]:
    """The dictionary's neighbours of a pole that the model finds most like it, and on its side."""
    taken = {fold(term.word) for term in scale.terms}
    near = _neighbours(builder.catalogue.dictionary, scale.poles[side].senses, taken)
    # A word that the model splits into many pieces is obscure, and is read by its spelling.
    encode = builder.embedder.encoder.windower.tokenizer.encode
    short = (s for s in near if len(encode(f" {s.lemma}", add_special_tokens=False)) <= _PIECES)
    candidates = list(islice(short, _CANDIDATES))
    if not candidates:
        return []
    vectors = builder.terms.of_terms([Term.of(sense) for sense in candidates])
    whiten, poles = builder.reference.whiten, builder.members(scale).poles
    own, opposite = whiten(poles if side == "low" else poles[::-1]) @ whiten(vectors).T
    best = np.argsort(opposite - 2 * own, kind="stable")
    return [candidates[row] for row in best if own[row] > max(opposite[row], 0)][:_SUGGESTIONS]


def _neighbours(dictionary: Dictionary, senses: Sequence[Sense], taken: set[str]) -> list[Sense]:
    """One sense a word, preferring those near many of `senses`, and then everyday ones."""
    votes: Counter[Sense] = Counter()
    for sense in senses:
        heads = dictionary.related(sense, "similar", "also", "hypernym")
        leaders = {head.concept: head for head in heads}.values()
        near = {*dictionary.members(sense.concept), *heads, *dictionary.related(sense, "hyponym")}
        near.update(s for head in leaders for s in dictionary.related(head, "similar", "hyponym"))
        votes.update(near)
    usable = (s for s in votes if s.lemma.isalpha() and fold(s.lemma) not in taken)
    ranked = sorted(
        usable, key=lambda s: (-votes[s] - 2 * (s.count > 0), s.number, -s.count, s.key)
    )
    by_word: dict[str, Sense] = {}
    for sense in ranked:
        by_word.setdefault(sense.lemma, sense)
    return list(by_word.values())
