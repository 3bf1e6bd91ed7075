"""`senselens serve`."""

from typing import Annotated

import typer

from senselens.cli.options import with_lens_options
from senselens.settings import Settings


@with_lens_options
def serve(
    settings: Settings,
    port: Annotated[
        int, typer.Option("--port", metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8765,
    host: Annotated[
        str, typer.Option("--host", metavar="ADDRESS", help="The address to listen on.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            "--allow-host", metavar="NAME", help="A name that browsers reach it by. Repeatable."
        ),
    ] = None,
) -> None:
    """Start the explorer, for a browser on this machine."""
    from senselens.web import server

    server.serve(settings, host=host, port=port, allowed_hosts=allow_host or ())
