"""What each precision changes against fp32: scores, definitions, and the accuracy of both."""

import random
from pathlib import Path

import numpy as np
import typer

from benchmarks import ratings
from senselens import Lens
from senselens.definitions.evaluation import accuracy
from senselens.encoder import read_vectors
from senselens.lexicon.tagged import read_tagged


def main(data: Path, sentences: int = 1200, words: int = 1000) -> None:
    """All-words items of so many sentences, and so many Glasgow words in a SemCor sentence each."""
    lens = Lens()
    tagged = read_tagged(data / "wsd_raganato" / "ALL", lens.dictionary)
    texts = sorted({item.use.text for item in tagged})
    chosen = set(random.Random(0).sample(texts, min(sentences, len(texts))))
    tagged = [item for item in tagged if item.use.text in chosen]
    uses = [item.use for item in tagged]
    rated = ratings.glasgow(data, lens)["test"]
    rated_uses = dict(list(ratings.semcor_uses(data, lens, list(rated), 1).items())[:words])
    print(f"{len(uses):,} items in {len(chosen):,} sentences; {len(rated_uses):,} rated words")
    exact = None
    for precision in ("fp32", "int8", "bf16"):
        lens = Lens(precision=precision)
        layers = sorted({*lens.layers, *lens.definer.layers})
        states = read_vectors(lens.encoder, uses, layers).vectors
        scores = lens.space().scores(states[:, np.isin(layers, lens.layers)].mean(axis=1))
        rankings = lens.definer.rank(uses, states[:, np.isin(layers, lens.definer.layers)], top=1)
        tops = np.array([ranking.definitions[0].concept for ranking in rankings])
        exact = exact or (scores, tops)
        errors, vectors = np.abs(scores - exact[0]), ratings.in_context(lens, rated_uses)
        print(
            f"{precision}: scores' RMS error {np.sqrt(np.mean(errors**2)):.4f}, largest "
            f"{errors.max():.3f} of {errors.size:,}; top definitions changed "
            f"{np.mean(tops != exact[1]):.2%}; F1 {100 * accuracy(rankings, tagged).right:.2f}"
        )
        found = ratings.built_in(lens, ratings.DIMENSIONS, vectors, rated)
        print("  Spearman " + " ".join(f"{each.value:.4f}" for each in found))


if __name__ == "__main__":
    typer.run(main)
