"""`Lens.embed` against what users can get elsewhere, in one run."""

import statistics
from functools import partial
from pathlib import Path

import torch
import typer

from benchmarks import baselines
from benchmarks.data import natural_uses, seconds
from senselens import Lens
from senselens.settings import DEFAULT_MODEL


def main(
    data: Path,
    sentences: int = 2000,
    rounds: int = 3,
    model: str = DEFAULT_MODEL,
    precision: str = "auto",
    device: str = "cpu",
    slow: bool = typer.Option(False, help="Add minicons and the one-at-a-time loop, on a tenth."),
) -> None:
    uses = natural_uses(data, sentences)
    lens = Lens(model, precision=precision, device=device)
    options = {"model": model, "device": device}
    tuned = baselines.tuned_transformers(lens.layers, precision=lens.encoder.precision, **options)

    def ours(uses):
        return lens.embed([use.text for use in uses], span=[(use.start, use.end) for use in uses])

    jobs = {"senselens": (ours, uses), "tuned transformers": (tuned, uses)}
    if slow:
        tenth = uses[: sentences // 10]
        jobs["minicons"] = baselines.minicons(lens.layers, device=device), tenth
        jobs["one at a time"] = baselines.one_at_a_time(lens.layers, device=device), tenth
    rates: dict[str, list[float]] = {name: [] for name in jobs}
    for embed, part in jobs.values():
        embed(part[:32])
    for _ in range(rounds):
        for name, (embed, part) in jobs.items():
            rates[name].append(len(part) / seconds(partial(embed, part)))

    print(f"{model}, {lens.encoder.precision}, {device}, median of {rounds} rounds")
    medians = {name: statistics.median(values) for name, values in rates.items()}
    for name, rate in medians.items():
        print(f"{name:20}{rate:8.1f} sentences/s   senselens {medians['senselens'] / rate:.2f}×")
    exact = baselines.tuned_transformers(lens.layers, precision="fp32", **options)(uses)
    cosines = torch.cosine_similarity(torch.tensor(ours(uses)), torch.tensor(exact))
    print(f"Lowest cosine to transformers in fp32: {cosines.min():.6f}")


if __name__ == "__main__":
    typer.run(main)
