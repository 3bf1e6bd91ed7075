"""The one HTML writer. Its pages are single files that load nothing and run only our script."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from senselens import store
from senselens.errors import require
from senselens.views.chart import Spec
from senselens.views.theme import DARK

ASSETS = Path(__file__).parent / "assets"
"""What reports share with the explorer."""

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_START = 'drawAll(JSON.parse(document.getElementById("charts").textContent));'


def page(
    template: str, title: str, charts: Sequence[Spec], content: Mapping[str, Any] | None = None
) -> str:
    """Fill a template. Its `figure` elements get the charts, in order."""
    scripts = [vega(), _asset("draw.js") + _START]
    style = _asset("base.css") + _asset("page.css")
    policy = (
        f"default-src 'none'; script-src {' '.join(map(_hash, scripts))}; style-src {_hash(style)}"
    )
    shared = {"scripts": scripts, "style": style, "policy": policy, "dark": DARK}
    return _TEMPLATES.get_template(template).render(
        content or {}, title=title, charts=charts, **shared
    )


@cache
def vega() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script. Bundling takes two seconds, so it is kept."""
    converter = require("vl_convert", "plot")

    def bundle() -> store.Stored:
        return store.Stored({"script": np.frombuffer(converter.javascript_bundle().encode(), "u1")})

    stored = store.cached("vega", {"vl-convert": version("vl-convert-python")}, bundle)
    return stored.arrays["script"].tobytes().decode()


def _asset(name: str) -> str:
    return (ASSETS / name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
