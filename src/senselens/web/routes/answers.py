"""The kinds of answer that routes give."""

import json
import mimetypes
from dataclasses import dataclass

from fastapi import Response


@dataclass(frozen=True)
class Problem:
    detail: str
    """One sentence with the cause and the fix."""


def as_json(value: object, status: int = 200) -> Response:
    """Dataclasses as the commands print them. FastAPI's own encoder takes milliseconds."""
    content = json.dumps(value, default=_fields, allow_nan=False, separators=(",", ":"))
    return Response(content, status, media_type="application/json")


def as_file(name: str, content: bytes) -> Response:
    """A download. `name` is one of ours, never a user's."""
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=kind, headers=headers)


def _fields(value: object) -> dict[str, object]:
    return {name: getattr(value, name) for name in value.__dataclass_fields__}  # type: ignore[attr-defined]
