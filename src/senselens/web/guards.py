"""Keep other sites' pages out, and confine our own page."""

from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("localhost", "127.0.0.1", "::1")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guards:
    """`hosts` are the names that are served besides loopback's."""

    def __init__(self, app: ASGIApp, *, hosts: Collection[str]) -> None:
        self._app = app
        self._hosts = {host.lower() for host in hosts} - set(LOOPBACK)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        objection = scope["type"] == "http" and self._objection(Headers(scope=scope), scope["path"])
        answer = JSONResponse({"detail": objection}, 403) if objection else self._app
        await answer(scope, receive, confined)

    def _objection(self, headers: Headers, path: str) -> str | None:
        """A foreign `Host` is what a page sends that has pointed its own name at this machine."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if _name(host) not in (*LOOPBACK, *self._hosts):
            return "This host name is not served; add it with --allow-host."
        sender = host if origin is None else origin.lower().partition("://")[2]
        is_ours = sender == host or _name(sender) in self._hosts
        is_embedded = path != "/" and headers.get("sec-fetch-site") in ("cross-site", "same-site")
        return None if is_ours and not is_embedded else "Other sites may not use this server."


def _name(authority: str) -> str:
    """Without the port, which a tunnel may change."""
    name, _, port = authority.rpartition(":")
    return (name if port.isdecimal() else authority).removeprefix("[").removesuffix("]")
