"""Install the lowest versions that pyproject.toml allows, and run the tests against them.

Every `>=` becomes `==`, so minimums that exclude one another fail here as well. Other packages,
the test tools among them, come at whatever version fits.
"""

import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer

ROOT = Path(__file__).parent.parent.resolve()
EXTRAS = ("plot", "web", "cluster", "lmf")


def lowest(kept: Collection[str] = ()) -> list[str]:
    """The constraints for pip. A `kept` package has its version in constraints.txt."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    declared = project["dependencies"] + [line for name in EXTRAS for line in extras[name]]
    minimums = {
        name.partition("[")[0]: version
        for name, _, version in (line.partition(">=") for line in declared)
        if version
    }
    usual = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [f"{name}=={version}" for name, version in minimums.items() if name not in kept]
    return pins + [line for line in usual if line.partition("==")[0] in kept]


def main(
    tests: Annotated[list[str] | None, typer.Argument(help="Default: all of them.")] = None,
    keep: Annotated[list[str] | None, typer.Option(help="A package not to lower.")] = None,
    python: Annotated[str, typer.Option(help="The interpreter to test with.")] = sys.executable,
) -> None:
    with tempfile.TemporaryDirectory() as name:
        constraints, environment = Path(name, "minimums.txt"), Path(name, "environment")
        constraints.write_text("\n".join(lowest(keep or ())), encoding="utf-8")
        inside = environment / "bin" / "python"
        install = "install", "--quiet", "--no-compile", "--constraint", constraints
        for command in (
            [python, "-m", "venv", environment],
            [inside, "-m", "pip", *install, f"{ROOT}[dev]"],
            [inside, "-m", "pytest", "-q", *(tests or ())],
        ):
            if code := subprocess.run(command, cwd=ROOT).returncode:
                raise typer.Exit(code)


if __name__ == "__main__":
    typer.run(main)
