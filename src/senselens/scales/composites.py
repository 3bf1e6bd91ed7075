"""The built-in scales with many senses a pole. Their lists and ratings are model-labelled."""

import csv
from dataclasses import replace
from functools import cache

from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.examples import example_uses
from senselens.scales.core.table import wordnet
from senselens.scales.scale import Pole, Scale, Term
from senselens.store import PACKAGE_DATA
from senselens.text.targets import marked_uses

COMPOSITES = (
    "valence",
    "arousal",
    "dominance",
    "concreteness",
    "size",
    "gender",
    "warmth",
    "competence",
    "evaluation",
    "potency",
    "activity",
)
"""What is scored when no scale is named."""
CONSTRUCTS = (
    *("threat", "dehumanisation", "agency", "formality"),
    *("care", "fairness", "loyalty", "authority", "purity"),
)
BUILT_IN = COMPOSITES + CONSTRUCTS
SPELLINGS = {"dehumanization": "dehumanisation", "sanctity": "purity"}


def composite(name: str, dictionary: Dictionary) -> Scale:
    """Under another dictionary, each term brings WordNet's examples and definition along."""
    scale = _from_wordnet(name)
    if dictionary.identity == wordnet().identity:
        return scale
    return Scale(name, _self_contained(scale.low), _self_contained(scale.high))


def is_built_in(scale: Scale) -> bool:
    """Whether this is the shipped list, and not a user's own under its name."""
    name = SPELLINGS.get(scale.name.lower(), scale.name.lower())
    return name in BUILT_IN and scale.terms == _from_wordnet(name).terms


@cache
def _from_wordnet(name: str) -> Scale:
    """The lists name every sense by its key, so they need none of the reader of users' sheets."""
    terms: dict[str, list[Term]] = {"low": [], "high": []}
    with (PACKAGE_DATA / "composites" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            sense, rating = wordnet().sense(row["sense"]), row.get("rating")
            examples = tuple(marked_uses(row["example"])) if row.get("example") else ()
            term = Term(sense.lemma, sense, examples, sense.definition)
            terms[row["pole"]].append(replace(term, rating=float(rating)) if rating else term)
    return Scale(name, *(Pole(own[0].word, tuple(own)) for own in terms.values()))


def _self_contained(pole: Pole) -> Pole:
    terms = (
        replace(term, sense=None, examples=term.examples or tuple(example_uses(wordnet(), sense)))
        for term in pole.terms
        if (sense := term.sense)
    )
    return replace(pole, terms=tuple(terms))
