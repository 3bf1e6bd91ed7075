"""Install senselens as a user would, outside the checkout, and run every example in the docs.

A page's `sh` blocks run in order, and its `python` blocks as one program, in a scratch folder with
a copy of `examples/`. Blocks marked `console` need outside data or a long time, and are not run.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

ROOT = Path(__file__).parent.parent.resolve()
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def install(folder: Path, requirement: str) -> Path:
    """A new environment with the requirement in it. Returns its folder of commands."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [folder / "bin" / "pip", "install", "--quiet", "-c", ROOT / "constraints.txt"]
    subprocess.run([*pip, requirement], check=True)
    return folder / "bin"


def passes(page: Path, commands: Path, scratch: Path) -> bool:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    shutil.copytree(ROOT / "examples", folder / "examples")
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    environment = os.environ | {
        "PATH": f"{commands}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": "",
        "SENSELENS_CACHE": str(scratch / "cache"),
    }
    started = time.perf_counter()
    for language, runner in (("sh", ["bash", "-ec"]), ("python", [commands / "python", "-c"])):
        program = "\n".join(code for kind, code in blocks if kind == language)
        ran = subprocess.run(
            [*runner, program], cwd=folder, env=environment, capture_output=True, text=True
        )
        if ran.returncode:
            print(f"FAILED {page.name}, {language}:\n{ran.stderr[-2000:]}", flush=True)
            return False
    print(f"ok     {page.name} ({time.perf_counter() - started:.0f} s)", flush=True)
    return True


def main(
    pages: Annotated[list[Path] | None, typer.Argument(help="Default: all of them.")] = None,
    here: Annotated[bool, typer.Option(help="Use this environment and install nothing.")] = False,
) -> None:
    pages = pages or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    with tempfile.TemporaryDirectory() as name:
        scratch, commands, results = Path(name), Path(sys.executable).parent, []
        if not here:
            bare = install(scratch / "from-git", f"git+{ROOT.as_uri()}")
            results.append(passes(ROOT / "docs" / "explain.md", bare, scratch))
            subprocess.run([bare / "pip", "wheel", "-q", "--no-deps", "-w", name, ROOT], check=True)
            commands = install(scratch / "from-wheel", f"{next(scratch.glob('*.whl'))}[all]")
        results += [passes(page, commands, scratch) for page in pages]
    raise typer.Exit(not all(results))


if __name__ == "__main__":
    typer.run(main)
