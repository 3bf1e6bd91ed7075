"""Whole-dictionary retrieval and WiC, from a matcher that saw neither's test material."""

from pathlib import Path

import numpy as np
import typer

from benchmarks import wic
from senselens import Lens
from senselens.definitions import Definer
from senselens.definitions.evaluation import accuracy, precision
from senselens.definitions.splits import Split, dictionary_examples, split_uses
from senselens.definitions.training import Method, train_on
from senselens.definitions.training.calibrate import bare
from senselens.encoder import resumable_vectors
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.tagged import read_tagged

UNSEEN_WORDS = 1000


def held_out_split(data: Path, dictionary: Dictionary) -> Split:
    uses = read_tagged(data / "semcor", dictionary) + dictionary_examples(dictionary)
    return split_uses(uses, dictionary, unseen_words=UNSEEN_WORDS, without=wic.sentences(data))


def main(data: Path, matcher: Path) -> None:
    """MATCHER is where the matcher is, or where it is to be saved after training."""
    lens = Lens(dictionary="wordnet")
    encoder, dictionary = lens.encoder, lens.dictionary
    split = held_out_split(data, dictionary)
    if not matcher.exists():
        train_on(encoder, dictionary, split, Method()).matcher.save(matcher, encoder, dictionary)
    definer = Definer(encoder, dictionary, layers=lens.layers, matcher=matcher)
    readings = [tagged.use for tagged in split.uses]
    states = resumable_vectors(encoder, readings, definer.layers, label="Embedding uses")
    for name, rows in {"seen": split.seen, "unseen": split.unseen}.items():
        tagged = split.part(rows)
        rankings = definer.rank(
            [bare(item).use for item in tagged], states[rows], top=10, open=True
        )
        retrieved = np.array([[d.concept for d in ranking.definitions] for ranking in rankings])
        figures = (f"P@{k} {100 * precision(retrieved, tagged, k):.1f}" for k in (1, 5, 10))
        print(f"{name:8}{len(rows):7,} uses  ", "  ".join(figures))
        print(f"{'':8}calibration error {accuracy(rankings, tagged).calibration_error:.3f}")
    for name, share in wic.accuracies(data, encoder, definer).items():
        print(f"WiC {name}: {100 * share:.1f}")


if __name__ == "__main__":
    typer.run(main)
