"""Routes that take a table and score it."""

from dataclasses import dataclass, field
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from senselens.text.uses import Use
from senselens.views.chart import Spec
from senselens.web.bodies import Name, Order
from senselens.web.jobs import Job, Jobs
from senselens.web.outcome import Listing, Outcome
from senselens.web.routes.answers import as_file, as_json
from senselens.web.shelf import Shelf
from senselens.web.uploads import MAX_BYTES, Description, Upload, read_upload

_FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


@dataclass(frozen=True)
class Created:
    id: str


@dataclass(frozen=True)
class Status:
    """`done` and `total` count the steps of the `stage`. The later fields come at the end."""

    state: Literal["waiting", "running", "done", "failed"]
    done: int
    total: int
    error: str | None = None
    stage: str = ""
    charts: dict[str, Spec] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    caveat: str = ""
    command: str = ""
    method: str = ""
    """The method, as a paragraph for a paper."""
    reading: str = ""
    unit: str = ""
    """What counts once in the study."""
    counts: dict[str, int] = field(default_factory=dict)
    """The uses of each word that was asked for."""
    tables: dict[str, Listing] = field(default_factory=dict)


def upload_routes(uploads: Shelf[Upload]) -> APIRouter:
    router = APIRouter(tags=["tables"], prefix="/tables")

    @router.post("", status_code=201, max_body_size=MAX_BYTES, openapi_extra=_FILE_BODY)
    async def upload(
        request: Request, name: Name = "table.csv", sheet: Name | None = None
    ) -> Created:
        """Send a table's file as the body. `name` only labels it and hints at its format."""
        read = await run_in_threadpool(read_upload, name, await request.body(), sheet)
        return Created(uploads.put(read))

    @router.get("/{id}", response_model=Description)
    def describe(id: str) -> Response:
        """A table's columns and first rows."""
        return as_json(uploads.get(id).description)

    @router.delete("/{id}", status_code=204)
    def forget(id: str) -> None:
        uploads.discard(id)

    return router


def job_routes(uploads: Shelf[Upload], jobs: Jobs) -> APIRouter:
    router = APIRouter(tags=["tables"], prefix="/jobs")

    @router.post("", status_code=202)
    def start(order: Order) -> Created:
        """Score an uploaded table in the background, and study its groups, trend or senses."""
        return Created(jobs.start(uploads.get(order.table), order))

    @router.get("/{id}", response_model=Status)
    def status(id: str) -> Response:
        return as_json(_status(jobs.shelf.get(id)))

    @router.delete("/{id}", status_code=204)
    def stop(id: str) -> None:
        """Stop a job, and forget its result."""
        jobs.shelf.discard(id)

    @router.get("/{id}/uses/{row}", response_model=Use)
    def use(id: str, row: int) -> Response:
        """The text and target of a row of the scored table, counted from 0."""
        outcome = _outcome(jobs.shelf.get(id))
        if not 0 <= row < outcome.scored.height:
            raise HTTPException(404, f"The scored table has {outcome.scored.height} rows.")
        return as_json(outcome.use(row))

    @router.get("/{id}/files/{name}", response_class=Response)
    def download(id: str, name: str) -> Response:
        """One of the `files` that the job's status lists."""
        outcome = _outcome(jobs.shelf.get(id))
        if name not in outcome.files:
            raise HTTPException(404, f"The files are {', '.join(outcome.files)}.")
        return as_file(name, outcome.file(name))

    return router


def _outcome(job: Job) -> Outcome:
    if job.outcome is None:
        raise HTTPException(409, job.error or "The job is not done yet; wait for it.")
    return job.outcome


def _status(job: Job) -> Status:
    if job.error:
        return Status("failed", job.done, job.total, job.error)
    if (outcome := job.outcome) is None:
        return Status("running" if job.started else "waiting", job.done, job.total, stage=job.stage)
    record = outcome.study.record if outcome.study else outcome.record
    return Status(
        "done",
        outcome.uses,
        outcome.uses,
        charts={name: chart.spec for name, chart in outcome.charts.items()},
        files=outcome.files,
        notices=outcome.notices,
        caveat=record.get("caveat", ""),
        command=outcome.command,
        method=record.get("description", ""),
        reading=record.get("reading", ""),
        unit=record.get("unit", ""),
        counts=outcome.counts,
        tables=outcome.listings,
    )
