"""How a result shows itself in Jupyter."""

from importlib.util import find_spec

from senselens.views.charts import chart


def mimebundle(result: object) -> dict[str, str]:
    """SVG, which needs no script or network. Without the extra, the notebook shows the `repr`."""
    return {"image/svg+xml": chart(result).svg()} if find_spec("vl_convert") else {}
