"""`senselens define`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from senselens.cli.explain import Open
from senselens.cli.finding import By, Input, with_finding_options
from senselens.cli.options import Output, with_lens_options
from senselens.cli.score import ClusterAddress
from senselens.settings import Settings

if TYPE_CHECKING:
    from senselens.corpus import Finding


@with_lens_options
@with_finding_options()
def define(
    settings: Settings,
    finding: "Finding",
    file: Input,
    output: Output = None,
    top: Annotated[int, typer.Option("--top", metavar="K", help="Give K definitions a row.")] = 1,
    open: Open = False,
    cluster: ClusterAddress = None,
    by: By = None,
) -> None:
    """Give every row of a table its definition. An interrupted run goes on where it stopped."""
    from senselens.lens import Lens

    finding = replace(finding, by=by or ())
    Lens.from_settings(settings).define(
        file, finding=finding, top=top, open=open, out=output or "-", cluster=cluster
    )
