"""Peak memory of `score`: at ten times the rows with a small model, and with the default model."""

import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
import typer

from benchmarks.corpus.inputs import short_uses, small_model, write_uses

# The peak that wait4 reports includes this process's own, so the command reports its peak itself.
MEASURED = """
import atexit, pathlib, re
from senselens.cli.app import main
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
main()
"""


def peak_gigabytes(table: Path, *options: object) -> float:
    out = table.with_stem("scores")
    command = [sys.executable, "-c", MEASURED, "score", table, "-o", out, *options]
    ran = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True)
    return int(ran.stdout) * 1024 / 1e9


def main(
    data: Path,
    rows: int = 50_000,
    default_rows: int = typer.Option(2000, help="Rows for the default model; 0 leaves it out."),
    formats: str = "csv,parquet",
) -> None:
    uses = short_uses(data, max(10 * rows, default_rows))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options = "--model", small_model(folder / "model"), "--scale", "bad:good"
        peak_gigabytes(write_uses(uses[:10], folder / "uses.csv"), *options)  # fills the cache
        for ending in formats.split(","):
            peaks = []
            for count in (rows, 10 * rows):
                table = write_uses(uses[:count], folder / "uses.csv")
                if ending == "parquet":
                    pl.read_csv(table).write_parquet(table := table.with_suffix(".parquet"))
                peaks.append(peak_gigabytes(table, *options))
            print(
                f"{ending}: {peaks[0]:.3f} GB at {rows:,} rows, {peaks[1]:.3f} GB at ten times "
                f"as many: {peaks[1] / peaks[0] - 1:+.1%}"
            )
        if default_rows:
            peak = peak_gigabytes(write_uses(uses[:default_rows], folder / "uses.csv"))
            print(f"default model: {peak:.2f} GB at {default_rows:,} rows")


if __name__ == "__main__":
    typer.run(main)
