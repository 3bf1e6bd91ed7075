"""How often a use's own antonym pair, or its near-synonym's, is among the five most relevant.

Settings were chosen on SemCor's uses of even-numbered concepts. "Held out" is the others.
"""

import copy
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import typer

from senselens import Lens
from senselens.encoder import read_vectors
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.tagged import Tagged, read_tagged
from senselens.scales.builder import SpaceBuilder
from senselens.scales.catalogue import Catalogue
from senselens.scales.pairs import has_examples
from senselens.scales.scale import Scale
from senselens.scales.space import Space
from senselens.text.uses import Use

USES_PER_SENSE = 3


@dataclass(frozen=True)
class Item:
    use: Use
    right: set[tuple[str, int]]
    """The scales that count as a hit, each with its side: 0 for low, 1 for high."""
    development: bool


def held_out(dictionary: Dictionary, scales: list[Scale]) -> dict[int, int]:
    """Every other satellite adjective, with the concept that heads its cluster."""
    poles = {s.concept for scale in scales for s in scale.low.senses + scale.high.senses}
    links = dictionary.concept_links("similar")
    return {other: head for head, other in links if other not in poles and other % 2}


def items(tagged: list[Tagged], scales: list[Scale], heads: dict[int, int] | None) -> list[Item]:
    """The first uses of each pole's sense or, given `heads`, of each held-out satellite."""
    sides = defaultdict(set)
    for scale in scales:
        for side, pole in enumerate((scale.low, scale.high)):
            (sense,) = pole.senses
            sides[sense.concept if heads else sense.key].add((scale.name, side))
    found = defaultdict(list)
    for item in tagged:
        sense = item.senses[0]
        concept = heads.get(sense.concept) if heads else sense.concept
        uses = found[sense.concept if heads else sense.key]
        if (right := sides.get(concept if heads else sense.key)) and len(uses) < USES_PER_SENSE:
            uses.append(Item(item.use, right, concept % 2 == 0))
    return [item for uses in found.values() for item in uses]


def without(dictionary: Dictionary, concepts: dict[int, int]) -> Dictionary:
    """The dictionary with no links to these concepts, so that no pole is widened by them."""
    pruned = copy.copy(dictionary)
    pruned.identity += " without every other satellite"
    pruned.concept_links = lambda *relations: [
        link for link in dictionary.concept_links(*relations) if link[1] not in concepts
    ]
    return pruned


def top_five(space: Space, ranks: np.ndarray, is_high: np.ndarray) -> list[set[tuple[str, int]]]:
    names = space.names
    return [
        {(names[row], int(sides[row])) for row in np.argsort(-values)[:5]}
        for values, sides in zip(ranks, is_high, strict=True)
    ]


def report(
    title: str, lens: Lens, whole: Space, paper: Lens, tagged: list[Tagged], heads: dict | None
) -> None:
    cases = items(tagged, list(whole.scales), heads)
    layers = sorted({*lens.layers, *paper.layers})
    states = read_vectors(lens.encoder, [case.use for case in cases], layers, label=title).vectors

    def at(wanted):
        return states[:, [layers.index(layer) for layer in wanted]]

    with_examples = [row for row, scale in enumerate(whole.scales) if has_examples(scale)]
    for space in (whole.subset(with_examples), whole):
        likeness = space.likeness(at(lens.layers).mean(axis=1))
        methods = {"relevance": top_five(space, likeness.max(axis=-1), likeness.argmax(axis=-1))}
        if space is not whole:
            scores = paper.space().scores(at(paper.layers)[:, 0])
            methods["paper"] = top_five(paper.space(), np.abs(scores), scores > 0)
        names = set(space.names)
        counted = np.array([any(name in names for name, _ in case.right) for case in cases])
        unseen = counted & ~np.array([case.development for case in cases])
        for method, tops in methods.items():
            hits = np.array([bool(top & case.right) for top, case in zip(tops, cases, strict=True)])
            print(
                f"{title:24}{len(names):5} pairs {counted.sum():5} uses  {method:10}"
                f"{hits[counted].mean():7.1%}   held out {hits[unseen].mean():.1%}",
                flush=True,
            )


def main(data: Path, own: bool = True, near_synonym: bool = True) -> None:
    lens, paper = Lens(), Lens(method="basis")
    corpora = {
        "SemCor": read_tagged(data / "semcor", lens.dictionary),
        "all-words": read_tagged(data / "wsd_raganato" / "ALL", lens.dictionary),
    }
    if own:
        for name, tagged in corpora.items():
            report(f"own, {name}", lens, lens.builder().whole, paper, tagged, None)
    if near_synonym:
        heads = held_out(lens.dictionary, lens.catalogue.pairs)
        catalogue = Catalogue(without(lens.dictionary, heads), lens.settings)
        whole = SpaceBuilder(lens.builder().embedder, catalogue, "projection").whole
        for name, tagged in corpora.items():
            report(f"near-synonym, {name}", lens, whole, paper, tagged, heads)


if __name__ == "__main__":
    typer.run(main)
