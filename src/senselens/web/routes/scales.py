"""Routes that find scales, and make and check new ones."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.scales.core.labels import as_rated_list
from senselens.scales.core.table import core_rows
from senselens.scales.files.export import long_form
from senselens.scales.pairs import names_a_sense, word_senses
from senselens.scales.search import search, search_by_meaning
from senselens.web import commands
from senselens.web.bodies import MAX_SCALES, MAX_WORDS, Check, Export, Words
from senselens.web.explorer import Explorer
from senselens.web.notices import gathered
from senselens.web.outcome import table_file
from senselens.web.routes.answers import as_file, as_json
from senselens.web.scale_facts import ScaleFacts, facts_of


@dataclass(frozen=True)
class Found:
    scales: list[ScaleFacts]
    by_meaning: bool
    """No scale has the word, so the model chose."""
    command: str


@dataclass(frozen=True)
class Checked:
    """The rows of the tables of `senselens scales check`."""

    summary: dict[str, Any]
    evidence: list[dict[str, Any]]
    """With each `sense`'s name, the word as it was `typed`, and the `senses` that it could have.
    Of a long list, the words with the smallest margins."""
    duplicates: list[dict[str, Any]]
    advice: list[dict[str, Any]]
    command: str


def routes(explorer: Explorer) -> APIRouter:
    router = APIRouter(tags=["scales"], prefix="/scales")
    lens, dictionary = explorer.lens, explorer.lens.catalogue.dictionary

    @router.get("", response_model=Found)
    def find(query: Annotated[str, Query(max_length=200)] = "", theme: str = "") -> Response:
        """Scales by a word or its meaning, a theme of the core, or else the usual ones."""
        by_meaning, command = False, ""
        if query.strip():
            found = search(lens.catalogue, query)
            if by_meaning := found.is_empty():
                found = search_by_meaning(lens, query)
            command = commands.for_search(lens, query, by_meaning)
            names = found["scale"].to_list()
        elif theme:
            names = [name for name, row in core_rows().items() if row["theme"] == theme]
        else:
            names = [scale.name for scale in lens.catalogue.named()[:MAX_SCALES]]
        return as_json(Found(facts_of(lens, explorer.scales(tuple(names))), by_meaning, command))

    @router.post("/check", response_model=Checked)
    def check_one(body: Check) -> Response:
        """How well one scale holds together."""
        if len(scales := explorer.scales((body.scale,))) > 1:
            raise InputError(f"{body.scale} names several scales; check one at a time.")
        with gathered():  # the answer says the same
            found = lens.check_scales(scales)
        evidence = found.evidence.fill_nan(None).sort("margin", maintain_order=True)
        terms = as_rated_list(scales[0]).terms
        names = {term.sense.key: term.sense.name for term in terms if term.sense}
        rows = evidence.head(2 * MAX_WORDS).to_dicts()
        checked = Checked(
            found.table.fill_nan(None).row(0, named=True),
            [_with_senses(dictionary, row, names.get(row["sense_key"]), body) for row in rows],
            found.duplicates.drop_nans().to_dicts(),
            found.advice.to_dicts(),
            commands.for_check(lens, (body.scale,)),
        )
        return as_json(checked)

    @router.post("/export", response_class=Response)
    def export(body: Export) -> Response:
        """The scales as a file that `--scales` reads."""
        name = f"scales.{body.format}"
        return as_file(name, table_file(name, long_form(explorer.scales(body.scales))))

    return router


def _with_senses(
    dictionary: Dictionary, row: dict[str, Any], name: str | None, asked: Check
) -> dict[str, Any]:
    """A term has its sense's lemma, which may not be the form that was typed."""
    words = getattr(asked.scale, row["pole"]) if isinstance(asked.scale, Words) else ()
    typed = name if name in words else None
    for word in () if typed else (word for word in words if not names_a_sense(word)):
        if any(sense.name == name for sense in word_senses(dictionary, word, None)):
            typed = word
    senses = word_senses(dictionary, typed if typed and typed != name else row["word"], None)
    choices = {sense.name: sense.definition for sense in senses}
    choices |= {name: row["definition"]} if name else {}
    return row | {"sense": name, "typed": typed, "senses": list(choices.items())}
