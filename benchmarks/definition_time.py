"""The CPU time that definitions add to embedding, in bulk."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import typer

from benchmarks.data import natural_uses
from senselens import Lens
from senselens.encoder import read_vectors
from senselens.settings import DEFAULT_MODEL


def seconds(job: Callable[[], object]) -> float:
    started = time.process_time()
    job()
    return time.process_time() - started


def main(data: Path, sentences: int = 2000, model: str = DEFAULT_MODEL) -> None:
    uses = [replace(use, lemma=None, pos=None) for use in natural_uses(data, sentences)]
    lens = Lens(model)
    lens.embed(uses[:32])
    embedding = seconds(lambda: lens.embed(uses))
    print(f"Embedding {sentences:,} sentences: {embedding:.2f} s")
    print(f"Loading the matcher: {seconds(lambda: lens.definer):.2f} s")
    states = read_vectors(lens.encoder, uses, lens.definer.layers).vectors
    for name in ("cold", "with look-ups and keys cached"):
        ranking = seconds(lambda: lens.definer.rank(uses, states, top=1))
        print(f"Definitions, {name}: {ranking:.2f} s, {ranking / embedding:.1%} more")


if __name__ == "__main__":
    typer.run(main)
