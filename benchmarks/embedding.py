"""`Lens.embed` against what users can get elsewhere, in one run, with each one's error."""

import statistics
from functools import partial
from pathlib import Path

import numpy as np
import typer

from benchmarks import baselines
from benchmarks.data import natural_uses, seconds
from benchmarks.runtimes import RUNTIMES
from senselens import Lens
from senselens.settings import DEFAULT_MODEL


def main(
    data: Path,
    sentences: int = 2000,
    rounds: int = 3,
    model: str = DEFAULT_MODEL,
    layers: str | None = None,
    precision: str = "auto",
    device: str = "cpu",
    decoder_reading: str = typer.Option("plain", help="The baseline reads each text once."),
    checked: int = typer.Option(500, help="Sentences whose errors against fp32 are measured."),
    runtimes: bool = typer.Option(False, help="Add OpenVINO and ONNX Runtime, for BERT's kind."),
    slow: bool = typer.Option(False, help="Add minicons and the one-at-a-time loop, on a tenth."),
) -> None:
    uses = natural_uses(data, sentences)
    settings = {"layers": layers, "device": device, "decoder_reading": decoder_reading}
    lens = Lens(model, precision=precision, **settings)
    own, floats = lens.encoder.precision, lens.encoder.float_precision
    tuned = partial(baselines.tuned_transformers, lens.layers, model=model, device=device)

    jobs = {f"senselens {own}": (lens.embed, uses)}
    if floats != own:
        jobs[f"senselens {floats}"] = (
            Lens(model, precision=floats, **settings).embed,
            uses,
        )
    jobs[f"tuned transformers {floats}"] = tuned(precision=floats), uses
    if runtimes:
        jobs |= {name: (make(lens.layers, model=model), uses) for name, make in RUNTIMES.items()}
    if slow:
        tenth = uses[: sentences // 10]
        jobs["minicons"] = baselines.minicons(lens.layers, device=device), tenth
        jobs["one at a time"] = baselines.one_at_a_time(lens.layers, device=device), tenth
    rates: dict[str, list[float]] = {name: [] for name in jobs}
    vectors = {name: embed(part[: checked or 64]) for name, (embed, part) in jobs.items()}
    for _ in range(rounds):
        for name, (embed, part) in jobs.items():
            rates[name].append(len(part) / seconds(partial(embed, part)))

    print(f"{model}, layers {lens.layers}, {device}, median of {rounds} rounds")
    medians = {name: statistics.median(values) for name, values in rates.items()}
    for name, rate in medians.items():
        print(f"{name:26}{rate:8.1f} sentences/s   {medians[f'senselens {own}'] / rate:.2f}×")
    if checked:
        _print_errors(lens, vectors, tuned(precision="fp32")(uses[:checked]))


def _print_errors(lens: Lens, vectors: dict[str, np.ndarray], exact: np.ndarray) -> None:
    print("Against transformers in fp32: scores' RMS and largest error, and the lowest cosine")
    space = lens.space()
    for name, found in vectors.items():
        wanted = exact[: len(found)]
        errors = np.abs(space.scores(found) - space.scores(wanted))
        sizes = np.linalg.norm(found, axis=1) * np.linalg.norm(wanted, axis=1)
        lowest = (np.vecdot(found, wanted) / sizes).min()
        print(f"{name:26}{np.sqrt(np.mean(errors**2)):8.4f}{errors.max():8.3f}{lowest:10.5f}")


if __name__ == "__main__":
    typer.run(main)
