"""How often a use's own scale, or its near-synonym's, is among the top five.

Settings were chosen on the scales of even-numbered concepts; "odd" columns hold the others.
"""

from collections import defaultdict
from dataclasses import dataclass

from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.tagged import Tagged
from senselens.scales.scale import Scale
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
