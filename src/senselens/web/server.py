"""Run the explorer until it is interrupted."""

import socket
import sys
from collections.abc import Collection
from contextlib import suppress

from senselens.errors import InputError, require
from senselens.progress import notice
from senselens.settings import Settings

_EXAMPLE = "A huge [wave] hit the beach."


def serve(settings: Settings, *, host: str, port: int, allowed_hosts: Collection[str] = ()) -> None:
    """A missing extra or a port in use is refused before the model loads. Port 0 takes any."""
    for module in ("fastapi", "cachetools", "vl_convert"):
        require(module, "web")
    uvicorn = require("uvicorn", "web")
    with _bound(host, port) as listener:
        from threadpoolctl import threadpool_limits

        from senselens.lens import Lens
        from senselens.views.page import vega
        from senselens.web.app import create_app
        from senselens.web.guards import LOOPBACK

        lens = Lens.from_settings(settings)
        # NumPy's idle threads would spin on the cores that the model needs for the next click.
        threadpool_limits(1, user_api="blas")
        lens.explain(_EXAMPLE)  # builds what the first click would wait for
        vega()
        app = create_app(lens, hosts=[host, *allowed_hosts])
        if host not in LOOPBACK:
            notice("Anyone who can reach this address can use the explorer: it has no login.")
        listener.listen()
        address = f"[{host}]" if ":" in host else host
        print(f"The explorer is at http://{address}:{listener.getsockname()[1]}/", flush=True)
        print("Press Ctrl-C to stop it.", file=sys.stderr)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=5)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _bound(host: str, port: int) -> socket.socket:
    # asyncio turns off Nagle's delay of 40 ms only for sockets that name their protocol.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error.strerror}); choose another --port."
        ) from error
    return listener
