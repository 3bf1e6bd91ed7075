"""How all charts look. Marks name a style, so that another theme recolours them."""

from senselens.views.chart import Spec

# Okabe and Ito's colours, which stay apart for colour-blind readers. Shapes repeat what they say.
_ON_WHITE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#30343b", "#999999"]
_ON_BLACK = ["#56b4e9", "#f0883e", "#2fc49b", "#e394bf", "#f0e442", "#5b8def", "#e8eaed", "#999999"]
# Vega's own diamond and square look smaller and larger than its circle.
_SHAPES = ["circle", "M0-1.25 1.25 0 0 1.25-1.25 0Z", "M-.85-.85H.85V.85H-.85Z", "triangle-up"]
_SHAPES += ["cross", "triangle-down", "triangle-right", "triangle-left"]

COLOURS = len(_ON_WHITE)


def _theme(shades: list[str], colours: list[str]) -> Spec:
    paper, wash, faint, muted, ink = shades
    return {
        "background": paper,
        "padding": 14,
        "font": "Helvetica, Arial, 'Liberation Sans', sans-serif",
        "view": {"stroke": None},
        "range": {"category": colours, "symbol": _SHAPES},
        "mark": {"color": colours[0]},
        "text": {"color": ink, "fontSize": 13},
        "point": {"filled": True, "size": 70, "opacity": 1},
        "title": {
            "anchor": "start",
            "color": ink,
            "fontSize": 15,
            "lineHeight": 19,
            "offset": 16,
            "subtitleColor": muted,
            "subtitleFontSize": 12,
            "subtitleLineHeight": 16,
            "subtitlePadding": 6,
        },
        "axis": {
            "domainColor": muted,
            "tickColor": muted,
            "tickSize": 4,
            "grid": False,
            "gridColor": faint,
            "labelColor": muted,
            "labelFontSize": 11,
            "labelFlush": False,
            "labelLimit": 300,
            "labelPadding": 4,
            "titleColor": muted,
            "titleFontSize": 12,
            "titleFontWeight": "normal",
            "titlePadding": 9,
        },
        "legend": {
            "labelColor": ink,
            "labelFontSize": 12,
            "labelLimit": 520,
            "rowPadding": 5,
            "symbolOpacity": 1,
        },
        "style": {
            "ink": {"color": ink},
            "muted": {"color": muted},
            "faint": {"color": faint},
            "paper": {"color": paper},
            "wash": {"color": wash},
            "outlined": {"stroke": ink},
        },
    }


LIGHT = _theme(["#ffffff", "#f1f2f4", "#e2e4e8", "#5f6670", "#1c1f24"], _ON_WHITE)
DARK = _theme(["#1a1d22", "#262a31", "#363b44", "#a0a7b1", "#e8eaed"], _ON_BLACK)
