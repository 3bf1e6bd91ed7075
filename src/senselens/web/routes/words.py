"""Routes that read words in their texts."""

from typing import Literal

from fastapi import APIRouter, Response

from senselens.errors import InputError
from senselens.results import Comparison, Explanation
from senselens.views.chart import Chart
from senselens.web.bodies import Colours, Compare, Explain, View
from senselens.web.explorer import Coloured, Explorer
from senselens.web.routes.answers import as_file, as_json
from senselens.web.scene import Scene, scene


def routes(explorer: Explorer) -> APIRouter:
    router = APIRouter(tags=["words"])

    @router.post("/explain", response_model=Explanation)
    def explain(body: Explain) -> Response:
        """A target's definitions and scales, as `senselens explain --json` prints them."""
        return as_json(explorer.explain([explorer.locate(body)], body)[0])

    @router.post("/compare", response_model=Comparison)
    def compare(body: Compare) -> Response:
        """How two uses differ, as `senselens compare --json` prints it."""
        uses = [explorer.locate(body.first), explorer.locate(body.second)]
        return as_json(explorer.compare(uses, body))

    @router.post("/view", response_model=Scene)
    def view(body: View) -> Response:
        """One use or several, with their charts and the command that gives the same."""
        return as_json(scene(explorer, body))

    @router.post("/colours", response_model=Coloured)
    def colours(body: Colours) -> Response:
        """The scores of many words of one text on one scale."""
        return as_json(explorer.colours(body))

    @router.post("/view/{chart}.{ending}", response_class=Response)
    def figure(
        chart: Literal["scales", "layers"], ending: Literal["svg", "png", "pdf", "html"], body: View
    ) -> Response:
        """One of a view's charts, as a file."""
        charts = scene(explorer, body).charts
        if chart not in charts:
            raise InputError("Only a view of one layer has the chart of layers; give a layer.")
        return as_file(f"{chart}.{ending}", Chart(charts[chart]).render(f".{ending}"))

    return router
