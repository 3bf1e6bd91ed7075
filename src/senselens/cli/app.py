"""The `senselens` command."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from senselens import __version__
from senselens.errors import SenselensError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

for name in [
    "explain",
    "compare",
    "score",
    "define",
    "contrast",
    "senses",
    "probe",
    "classifier",
    "train",
    "serve",
    "scales",
]:
    if find_spec(f"senselens.cli.{name}"):
        module = import_module(f"senselens.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(getattr(module, name))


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
    try:
        app(arguments, prog_name="senselens")
    except SenselensError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
