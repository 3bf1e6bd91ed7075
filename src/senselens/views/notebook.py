"""How a result shows itself in Jupyter."""

from senselens.errors import SenselensError
from senselens.views.charts import chart


def mimebundle(result: object) -> dict[str, str]:
    """SVG, which needs no script or network. Without the extra or a chart, the `repr` shows."""
    try:
        return {"image/svg+xml": chart(result).svg()}
    except SenselensError:
        return {}
