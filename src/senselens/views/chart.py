"""A chart: one Vega-Lite specification, for files, notebooks, reports and the explorer."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from senselens.errors import InputError, require
from senselens.settings import FilePath
from senselens.store import atomic

ENDINGS = (".svg", ".png", ".pdf", ".html")
_PNG_PIXELS_PER_INCH = 300

Spec = dict[str, Any]


@dataclass(frozen=True, repr=False)
class Chart:
    """`spec` holds its own data. `altair.Chart.from_dict(chart.spec)` opens it for editing."""

    spec: Spec

    def svg(self) -> str:
        return require("vl_convert", "plot").vegalite_to_svg(self.spec, allowed_base_urls=[])

    def save(self, path: FilePath) -> None:
        """Write an .svg, .png, .pdf or .html file."""
        path = checked(path, ENDINGS)
        content = self.render(path.suffix.lower())
        with atomic(path) as draft:
            draft.write_bytes(content)

    def render(self, ending: str) -> bytes:
        """The content of a file with one of `ENDINGS`."""
        converter = require("vl_convert", "plot")
        if ending == ".html":
            from senselens.views.page import page  # Jinja belongs to the extra

            return page("chart.html", self.spec["description"], [self.spec]).encode()
        if ending == ".png":
            return converter.svg_to_png(self.svg(), ppi=_PNG_PIXELS_PER_INCH)
        return converter.svg_to_pdf(self.svg()) if ending == ".pdf" else self.svg().encode()

    def __repr__(self) -> str:
        return f"<Chart: {self.spec['description']}>"

    def _repr_svg_(self) -> str:
        return self.svg()


def checked(path: FilePath, endings: Sequence[str]) -> Path:
    """The path, provided that a drawing can be written there."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in endings:
        raise InputError(f"Cannot tell the format of {path}; end it in {' or '.join(endings)}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}; create it, or write elsewhere.")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write.")
    require("vl_convert", "plot")
    return path
