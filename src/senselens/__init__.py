"""What a language model makes of a word in its context: scales and definitions."""

from typing import TYPE_CHECKING

from senselens.errors import SenselensError
from senselens.lazy import on_first_use
from senselens.version import __version__

if TYPE_CHECKING:
    from senselens import downstream, stats, studies
    from senselens.corpus import Finding
    from senselens.lens import Lens
    from senselens.scales.scale import Scale
    from senselens.text.uses import Use
    from senselens.views.charts import chart
    from senselens.views.charts.uses import uses_chart
    from senselens.views.output import save_report

__all__ = [
    "Finding",
    "Lens",
    "Scale",
    "SenselensError",
    "Use",
    "__version__",
    "chart",
    "downstream",
    "save_report",
    "stats",
    "studies",
    "uses_chart",
]

__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "Finding": "corpus",
        "Lens": "lens",
        "Scale": "scales.scale",
        "Use": "text.uses",
        "chart": "views.charts",
        "downstream": None,
        "save_report": "views.output",
        "stats": None,
        "studies": None,
        "uses_chart": "views.charts.uses",
    },
)
