"""The application: guards, routes and the page's files."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from senselens.errors import SenselensError
from senselens.lens import Lens
from senselens.scales.catalogue import ALL, CORE
from senselens.scales.composites import BUILT_IN, SPELLINGS
from senselens.scales.core.table import core_rows
from senselens.version import __version__
from senselens.views import page
from senselens.views.chart import Spec
from senselens.views.theme import COLOURS, DARK
from senselens.web.bodies import (
    MAX_BODY_BYTES,
    MAX_COLOURED,
    MAX_NAME,
    MAX_SCALES,
    MAX_TERMS,
    MAX_TEXT,
    MAX_WORDS,
)
from senselens.web.explorer import Explorer
from senselens.web.guards import Guards
from senselens.web.jobs import Jobs
from senselens.web.notices import with_controls
from senselens.web.routes import scales, tables, words
from senselens.web.routes.answers import Problem, as_json
from senselens.web.shelf import Shelf
from senselens.web.uploads import MAX_BYTES, Upload

_STATIC = Path(__file__).parent / "static"
_SWEEP_SECONDS = 60


@dataclass(frozen=True)
class About:
    version: str
    model: str
    depth: int
    layers: list[int]
    """Those whose mean the scales read."""
    scales: list[str]
    """The names of the scales to offer first."""
    own_scales: list[str]
    """Those of the file that the server was started with."""
    themes: list[str]
    """Of the core scales."""
    has_framing: bool
    taken_names: tuple[str, ...] = (*BUILT_IN, *SPELLINGS, ALL, CORE)
    max_scales: int = MAX_SCALES
    max_uses: int = COLOURS
    max_upload_bytes: int = MAX_BYTES
    max_text: int = MAX_TEXT
    max_name: int = MAX_NAME
    max_words: int = MAX_WORDS
    max_terms: int = MAX_TERMS
    max_coloured: int = MAX_COLOURED
    dark_theme: Spec = field(default_factory=lambda: DARK)
    """The charts' Vega-Lite configuration for a dark page."""


def create_app(lens: Lens, *, hosts: Collection[str] = ()) -> FastAPI:
    """The explorer as an ASGI application. It answers to loopback's names and to `hosts`."""
    explorer = Explorer(lens)
    uploads, jobs = Shelf[Upload]("table"), Jobs(explorer)
    app = FastAPI(
        title="senselens",
        version=__version__,
        summary="What a language model makes of a word in its context.",
        docs_url=None,  # both pages load scripts from other hosts
        redoc_url=None,
        max_body_size=MAX_BODY_BYTES,
        responses={"4XX": {"model": Problem, "description": "A request that cannot be served"}},
        exception_handlers={
            SenselensError: _refuse,
            RequestValidationError: _refuse_body,
            ClientDisconnect: _refuse,
        },
        lifespan=lambda _: _tidied([uploads, jobs.shelf]),
    )
    app.add_middleware(Guards, hosts=hosts)
    for router in (
        words.routes(explorer),
        scales.routes(explorer),
        tables.upload_routes(uploads),
        tables.job_routes(uploads, jobs),
    ):
        app.include_router(router, prefix="/api")

    @app.get("/api/about")
    def about() -> About:
        """The model that is served, and the limits."""
        offered = lens.catalogue.own or lens.catalogue.named()
        names = [scale.name for scale in offered[:MAX_SCALES]]
        model = lens.encoder.name, lens.encoder.depth, list(lens.layers)
        own = [scale.name for scale in lens.catalogue.own]
        themes = dict.fromkeys(row["theme"] for row in core_rows().values())
        shown = list(themes) if lens.catalogue.has_core else []
        return About(__version__, *model, names, own, shown, lens.method != "basis")

    @app.get("/vega.js", include_in_schema=False)
    def vega() -> Response:
        return Response(page.vega(), media_type="text/javascript")

    mimetypes.add_type("text/javascript", ".js")  # Windows may know them as plain text
    app.mount("/assets", StaticFiles(directory=page.ASSETS))
    app.mount("/", StaticFiles(directory=_STATIC, html=True))
    return app


@asynccontextmanager
async def _tidied(shelves: Sequence[Shelf[Any]]) -> AsyncIterator[None]:
    """Drop what has expired even while no request comes, and stop the jobs at the end."""

    async def sweep() -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            for shelf in shelves:
                shelf.sweep()

    sweeper = asyncio.create_task(sweep())
    try:
        yield
    finally:
        sweeper.cancel()
        for shelf in shelves:
            shelf.clear()


async def _refuse(_: Request, error: Exception) -> Response:
    return as_json(Problem(with_controls(str(error))), 422)


async def _refuse_body(_: Request, error: RequestValidationError) -> Response:
    """One sentence, which unlike FastAPI's own answer does not send the input back."""
    if isinstance(error.body, bytes):
        return as_json(Problem("Send JSON, with the header Content-Type: application/json."), 422)
    first = error.errors()[-1]
    place = ".".join(str(part)[:40] for part in first["loc"])
    return as_json(Problem(f"In {place}: {first['msg']}; /openapi.json describes the API."), 422)
