"""Rows lost, doubled or changed when `score` is killed at random moments and run again."""

import random
import subprocess
import tempfile
import time
from pathlib import Path

import polars as pl
import typer

from benchmarks.corpus.inputs import SENSELENS, short_uses, small_model, write_uses
from senselens.corpus.checkpoint import checkpoint_folder


def wait_for_start(process: subprocess.Popen, out: Path) -> None:
    """Kills during the imports would prove nothing, so the clock starts with the work."""
    marker = checkpoint_folder(out) / "lock"
    marker.unlink(missing_ok=True)
    while process.poll() is None and not marker.exists():
        time.sleep(0.002)


def main(data: Path, rows: int = 20_000, kills: int = 20, seed: int = 0) -> None:
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table, out = write_uses(short_uses(data, rows), folder / "uses.csv"), folder / "scores.csv"
        model = small_model(folder / "model")
        command = [*SENSELENS, "score", table, "--model", model, "-s", "bad:good", "-o", out]

        def run(kill_after: float | None) -> float | None:
            """The seconds that the work took, or None if it was killed."""
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
            wait_for_start(process, out)
            started = time.perf_counter()
            while process.poll() is None and not out.exists():
                if kill_after is not None and time.perf_counter() - started > kill_after:
                    process.kill()
                    process.wait()
                    return None
                time.sleep(0.002)
            took = time.perf_counter() - started
            if process.wait():
                raise SystemExit("The command failed.")
            return took

        whole_run = run(None) or 0
        wanted = pl.read_csv(out, infer_schema=False)
        out.unlink()
        killed = tables = lost = doubled = changed = 0
        while killed < kills or checkpoint_folder(out).exists():
            killed += run(rng.uniform(0, whole_run / 3) if killed < kills else None) is None
            if out.exists():
                got = pl.read_csv(out, infer_schema=False)
                tables += 1
                lost += (~wanted["id"].is_in(got["id"].implode())).sum()
                doubled += got.height - got["id"].n_unique()
                changed += not got.equals(wanted)
                out.unlink()
    print(
        f"{killed} kills over {tables} tables of {rows:,} rows: {lost} rows lost, "
        f"{doubled} doubled, {changed} tables differ from the uninterrupted run's"
    )


if __name__ == "__main__":
    typer.run(main)
