"""Time and peak memory of whole commands, each with an empty senselens cache."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer

from senselens.settings import DEFAULT_MODEL

SENSELENS = str(Path(sys.executable).with_name("senselens"))
LOAD = f"""
from transformers import AutoModel, AutoTokenizer
AutoTokenizer.from_pretrained({DEFAULT_MODEL!r}, local_files_only=True)
AutoModel.from_pretrained({DEFAULT_MODEL!r}, local_files_only=True)
"""
COMMANDS = {
    "load with transformers": [sys.executable, "-c", LOAD],
    "explain": [SENSELENS, "explain", "A huge [wave] hit the beach."],
    "compare": [SENSELENS, "compare", "A huge [wave] hit.", "She gave a friendly [wave]."],
    "--help": [SENSELENS, "--help"],
}


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak resident gigabytes as Linux counts them."""
    with tempfile.TemporaryDirectory() as cache:
        started = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, env=os.environ | {"SENSELENS_CACHE": cache}, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{command} failed")
        return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def main(rounds: int = 5, precision: str = "auto") -> None:
    commands = {
        name: command + ["--precision", precision] * (name in ("explain", "compare"))
        for name, command in COMMANDS.items()
    }
    runs = [{name: measure(command) for name, command in commands.items()} for _ in range(rounds)]
    times = {name: statistics.median(run[name][0] for run in runs) for name in COMMANDS}
    for name, took in times.items():
        ratio = took / times["load with transformers"]
        print(f"{name:24}{took:6.2f} s {ratio:6.2f}× {max(run[name][1] for run in runs):6.2f} GB")


if __name__ == "__main__":
    typer.run(main)
