"""The `senselens` command."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from senselens.cli import scales
from senselens.cli.classifier import classifier
from senselens.cli.compare import compare
from senselens.cli.contrast import contrast
from senselens.cli.define import define
from senselens.cli.explain import explain
from senselens.cli.flags import notices_with_flags, refuse_repeats, with_flags
from senselens.cli.models import models
from senselens.cli.probe import probe
from senselens.cli.regress import regress
from senselens.cli.score import score
from senselens.cli.senses import senses
from senselens.cli.serve import serve
from senselens.cli.train import train
from senselens.errors import SenselensError
from senselens.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (
    explain,
    compare,
    score,
    define,
    contrast,
    regress,
    senses,
    probe,
    models,
    classifier,
    train,
    serve,
):
    app.command()(command)
app.add_typer(scales.app, name="scales")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"senselens {__version__}")
        raise typer.Exit


@app.callback()
def _senselens(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """What a language model makes of a word in its context.

    Try: senselens explain "A huge \\[wave] hit the beach."
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Bad input ends in one sentence and exit status 2."""
    gc.set_threshold(50_000)  # start-up makes many objects that all stay, and collects in vain
    atexit.register(gc.freeze)  # the collections at exit would take a fifth of a short command
    # On a busy machine, PyTorch's threads would spin while the one they wait for has no core.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    try:
        refuse_repeats(list(sys.argv[1:] if arguments is None else arguments))
        with notices_with_flags(app):
            # On Windows, Typer would expand %X%, $X and * in the users' texts and terms.
            app(arguments, prog_name="senselens", windows_expand_args=False)
    except SenselensError as error:
        print(f"Error: {with_flags(app, str(error))}", file=sys.stderr)
        sys.exit(2)
