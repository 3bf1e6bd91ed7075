"""How well other models are read, and what their first use costs.

python -m benchmarks.models COMMAND DATA MODEL...
"""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from sklearn.metrics import roc_auc_score

from benchmarks.data import natural_uses
from benchmarks.ratings import DIMENSIONS, agreement, glasgow, outside, show, without_context
from benchmarks.wic import read_wic
from senselens import Lens, reference_sample, store
from senselens.arrays import unit
from senselens.definitions.evaluation import accuracy
from senselens.encoder import read_vectors
from senselens.lexicon.tagged import read_tagged

app = typer.Typer(add_completion=False)
Every = Annotated[int, typer.Option(help="Take only every so many items, to save time.")]
SENTENCES = 2000


@app.command()
def ratings(
    data: Path, models: list[str], every: Every = 1, examples: int = 0, half: str = "test"
) -> None:
    """The built-in scales against the Glasgow Norms, on bare words outside their lists.

    --examples makes the reference sample smaller, which hardly bears on a correlation.
    """
    print(f"{'Spearman':<48}", *(name[:5].ljust(5) for name in DIMENSIONS), "mean")
    cache = store.cache_dir()
    reference_sample.EXAMPLES = examples or reference_sample.EXAMPLES
    for model in models:
        os.environ["SENSELENS_CACHE"] = str(cache)
        lens = Lens(model)
        if examples:  # a smaller sample must not pass for the real one later
            os.environ["SENSELENS_CACHE"] = str(cache / f"examples-{examples}")
        rated, scales = glasgow(data, lens)[half], lens.catalogue.named(DIMENSIONS)
        vectors = without_context(lens, [term for term in rated if term.is_bare][::every])
        space = lens.builder().build(scales)
        found = [
            agreement(weights, outside(vectors, [scale]), rated, dimension)
            for dimension, (scale, weights) in enumerate(zip(scales, space.weights, strict=True))
        ]
        show(f"{model.split('/')[-1]} {lens.layers}", found)


@app.command()
def wic(data: Path, models: list[str], part: str = "dev", reading: str | None = None) -> None:
    """The area under the curve of the cosine of two uses, as they are and standardised."""
    pairs = read_wic(data, part)
    for model in models:
        lens = Lens(model, decoder_reading=reading)
        vectors = lens.embed(pairs.first + pairs.second)
        standardised = (vectors - vectors.mean(axis=0)) / vectors.std(axis=0)
        areas = (
            roc_auc_score(pairs.same, np.prod(np.split(unit(each), 2), axis=0).sum(axis=1))
            for each in (vectors, standardised)
        )
        print(model, lens.layers, "{:.3f}, standardised {:.3f}".format(*areas), flush=True)


@app.command()
def senses(data: Path, models: list[str], count: int = 7253) -> None:
    """F1 on the all-words set, or on a random sample of it, with no training."""
    for model in models:
        lens = Lens(model)
        given = read_tagged(data / "wsd_raganato" / "ALL", lens.dictionary)
        given = random.Random(0).sample(given, count)
        uses = [tagged.use for tagged in given]
        states = read_vectors(lens.encoder, uses, lens.definer.layers, label="Reading").vectors
        right = accuracy(lens.definer.rank(uses, states, top=1), given).right
        print(f"{model} F1 {100 * right:.1f} on {count:,} items", flush=True)


@app.command()
def first_use(data: Path, model: str, every: Every = 1, cache: Path | None = None) -> None:
    """A whole first `explain` with an empty cache, against embedding 2,000 sentences."""
    command = [sys.executable, "-m", "senselens", "explain", "A huge [wave] hit the beach."]
    with tempfile.TemporaryDirectory() as empty:
        os.environ["SENSELENS_CACHE"] = str(cache or empty)
        started = time.perf_counter()
        subprocess.run([*command, "--model", model], check=True)
        first = time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        lens, uses = Lens(model), natural_uses(data, SENTENCES // every)
        lens.embed(uses[:50])  # the first batches compile kernels
        clocks = time.perf_counter(), time.process_time()
        lens.embed(uses)
        embedding = time.perf_counter() - clocks[0], time.process_time() - clocks[1]
    for clock, one, other in zip(("wall", "processor"), first, embedding, strict=True):
        print(f"{clock}: {one:.0f} s against {other * every:.1f} s, {one / other / every:.1f}×")


if __name__ == "__main__":
    app()
