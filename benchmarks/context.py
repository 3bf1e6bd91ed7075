"""What `context_sentences` saves and costs, on all-words items in their whole documents."""

import random
import time
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import typer

from senselens import Lens
from senselens.definitions.evaluation import accuracy
from senselens.encoder import read_vectors
from senselens.lexicon.tagged import Tagged, read_tagged


def in_documents(items: list[Tagged]) -> list[Tagged]:
    """Each item with all its document's tagged sentences as its text."""
    placed = []
    for _, document in groupby(items, lambda item: item.id.rsplit(".", 2)[0]):
        text, found = "", []
        for sentence, same in groupby(document, lambda item: item.use.text):
            found += [(item, len(text)) for item in same]
            text += sentence + " "
        for item, at in found:
            use = replace(item.use, text=text, start=item.use.start + at, end=item.use.end + at)
            placed.append(replace(item, use=use))
    return placed


def main(data: Path, items: int = 1500, precision: str = "auto") -> None:
    lens = Lens(precision=precision)
    everything = in_documents(read_tagged(data / "wsd_raganato" / "ALL", lens.dictionary))
    tagged = random.Random(0).sample(everything, items)
    uses = [item.use for item in tagged]
    whole = None
    for around in (None, 2, 1, 0):
        lens = Lens(precision=precision, context_sentences=around)
        layers = sorted({*lens.layers, *lens.definer.layers})
        states = read_vectors(lens.encoder, uses, layers).vectors
        rankings = lens.definer.rank(uses, states[:, np.isin(layers, lens.definer.layers)], top=1)
        f1 = 100 * accuracy(rankings, tagged).right
        scores = lens.space().scores(states[:, np.isin(layers, lens.layers)].mean(axis=1))
        whole = scores if whole is None else whole
        started = time.process_time()
        for use in uses[:40]:  # one by one, since targets of one document share their windows
            read_vectors(lens.encoder, [use], lens.layers)
        took = (time.process_time() - started) / 40
        change = np.sqrt(np.mean((scores - whole) ** 2))
        print(f"{around}: F1 {f1:.1f}, scores' RMS change {change:.2f}, {1000 * took:.0f} core-ms")


if __name__ == "__main__":
    typer.run(main)
