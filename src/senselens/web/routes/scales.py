"""Routes that find scales, and make and check new ones."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from senselens.errors import InputError
from senselens.results import OnScale
from senselens.scales.check import check
from senselens.scales.core.labels import as_rated_list
from senselens.scales.files.export import long_form
from senselens.scales.search import describe, search, search_by_meaning
from senselens.web import commands
from senselens.web.bodies import MAX_SCALES, MAX_WORDS, Check, Chosen
from senselens.web.explorer import Explorer
from senselens.web.outcome import table_file
from senselens.web.routes.answers import as_file, as_json


@dataclass(frozen=True)
class Found:
    scales: list[OnScale]
    by_meaning: bool
    """No scale has the word, so the model chose."""
    command: str


@dataclass(frozen=True)
class Checked:
    """The rows of the tables of `senselens scales check`."""

    summary: dict[str, Any]
    evidence: list[dict[str, Any]]
    """With each `sense`'s name. Of a long list, the words with the smallest margins."""
    duplicates: list[dict[str, Any]]
    advice: list[dict[str, Any]]
    command: str


def routes(explorer: Explorer) -> APIRouter:
    router = APIRouter(tags=["scales"], prefix="/scales")
    lens = explorer.lens

    @router.get("", response_model=Found)
    def find(query: Annotated[str, Query(max_length=200)] = "") -> Response:
        """Scales by a word, or else by meaning. Without a query, the built-in ones or your own."""
        by_meaning, command = False, ""
        if query.strip():
            found = search(lens.catalogue, query)
            if by_meaning := found.is_empty():
                found = search_by_meaning(lens, query)
            command = commands.for_search(lens, query, by_meaning)
        else:
            found = describe(lens.catalogue.named()[:MAX_SCALES])
        scales = [OnScale(*row[:5]) for row in found.iter_rows()]
        return as_json(Found(scales, by_meaning, command))

    @router.post("/check", response_model=Checked)
    def check_one(body: Check) -> Response:
        """How well one scale holds together."""
        if len(scales := explorer.scales((body.scale,))) > 1:
            raise InputError(f"{body.scale} names several scales; check one at a time.")
        found = check(lens, scales)
        evidence = found.evidence.fill_nan(None).sort("margin", maintain_order=True)
        terms = as_rated_list(scales[0]).terms
        names = {term.sense.key: term.sense.name for term in terms if term.sense}
        rows = evidence.head(2 * MAX_WORDS).to_dicts()
        checked = Checked(
            found.table.fill_nan(None).row(0, named=True),
            [row | {"sense": names.get(row["sense_key"])} for row in rows],
            found.duplicates.drop_nans().to_dicts(),
            found.advice.to_dicts(),
            commands.for_check(lens, (body.scale,)),
        )
        return as_json(checked)

    @router.post("/export", response_class=Response)
    def export(body: Chosen) -> Response:
        """The scales as a file that `--scales` reads."""
        name = commands.SCALES_FILE
        return as_file(name, table_file(name, long_form(explorer.scales(body.scales))))

    return router
