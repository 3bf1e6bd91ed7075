"""A lens whose core was fitted without some words, so that they can test it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from senselens import Lens, store
from senselens.scales import builder, composites
from senselens.scales.core import fitted, labels, table

_read_labels = labels.read_labels


def lens_without(words: Iterable[str]) -> Lens:
    """Every sense of the words leaves the labels, and the built-in lists that the core draws on.

    The change holds for every core that this process fits from then on.
    """
    gone = {lemma for word in words for lemma in table.wordnet().forms(word.lower())}
    whole = _read_labels()
    kept = whole.take(np.flatnonzero([sense.lemma.lower() not in gone for sense in whole.senses]))

    def shortened(name, dictionary):
        scale = composites.composite(name, dictionary)
        poles = {
            side: replace(pole, terms=tuple(t for t in pole.terms if t.word.lower() not in gone))
            for side, pole in scale.poles.items()
        }
        return replace(scale, **poles)

    labels.read_labels, builder.composite = lambda: kept, shortened
    fitted.core_digest = lambda: store.digest([table.core_digest(), sorted(gone)])
    fitted._sense_aptness.cache_clear()
    print(f"Without {len(whole.senses) - len(kept.senses):,} of {len(whole.senses):,} senses")
    return Lens()
