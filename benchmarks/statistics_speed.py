"""The time of `contrast` on a scored table, against the time to embed 2,000 sentences.

python -m benchmarks.statistics_speed DATA [--uses 100000] [--sentences 2000]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.data import natural_uses, seconds
from senselens import Lens

SCALES = [f"scale{n}" for n in range(50)]


def scored_table(uses: int) -> pl.DataFrame:
    """Made-up scores in the form that `score` writes, with columns for several designs."""
    rng = np.random.default_rng(0)
    rows = pl.int_range(uses)
    table = pl.select(
        text=pl.format("This is the [word] of use number {}.", rows),
        party=rows % 2,
        decade=rows % 10,
        pair=rows // 2,
        author=rows % 2000,
        target=pl.lit("word"),
        status=pl.lit("ok"),
    )
    scores = rng.normal(size=(len(SCALES), uses)).astype(np.float32)
    return table.with_columns(**dict(zip(SCALES, scores, strict=True)))


def command_seconds(table: pl.DataFrame) -> float:
    with tempfile.TemporaryDirectory() as folder:
        table.write_csv(source := Path(folder, "scored.csv"))
        command = [sys.executable, "-m", "senselens", "contrast", source, "--by", "party"]
        command += ["-o", Path(folder, "out.csv"), *(f"--scale={name}" for name in SCALES)]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--uses", type=int, default=100_000)
    parser.add_argument("--sentences", type=int, default=2000)
    options = parser.parse_args()
    lens, sentences = Lens(), natural_uses(options.data, options.sentences)
    table = scored_table(options.uses)

    def contrast_seconds(by: str, unit: str | None = None) -> float:
        return seconds(lambda: lens.contrast(table, by=by, unit=unit, scales=SCALES))

    lens.embed(sentences[:50])
    embedding = seconds(lambda: lens.embed(sentences))
    timings = {
        f"Embedding {len(sentences):,} sentences": embedding,
        "Two groups": contrast_seconds("party"),
        "Two groups, paired": contrast_seconds("party", "pair"),
        "Two groups, 2,000 authors": contrast_seconds("party", "author"),
        "Ten groups": contrast_seconds("decade"),
        "Two groups, the whole command from CSV": command_seconds(table),
    }
    print(f"| {options.uses:,} uses, {len(SCALES)} scales | Seconds | Against embedding |")
    print("|---|---|---|")
    for name, taken in timings.items():
        print(f"| {name} | {taken:.1f} | {taken / embedding:.2f} |")


if __name__ == "__main__":
    main()
