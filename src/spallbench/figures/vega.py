"""Vega-Lite's style and renderer, which draws a chart into a file without a browser."""

import re
from typing import Any

Spec = dict[str, Any]

_INK, _FAINT = "#1f2933", "#52606d"
STYLE = {
    "font": "Helvetica Neue, Arial, Liberation Sans, sans-serif",
    "title": {
        "anchor": "start",
        "fontSize": 15,
        "color": _INK,
        "subtitleColor": _FAINT,
        "offset": 12,
    },
    "axis": {
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelColor": _FAINT,
        "gridColor": "#e9edf1",
        "labelLimit": 220,
    },
    "axisX": {"labelAngle": 0, "labelOverlap": "greedy"},
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "labelColor": _INK},
    "legend": {"labelFontSize": 11, "labelLimit": 420, "titleFontWeight": "normal"},
    "point": {"filled": True, "size": 55, "opacity": 1},
    "scale": {"continuousPadding": 10},
    "view": {"stroke": "#d5dbe1"},
}
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def printable(value: Any) -> Any:
    """A text or a specification without the characters that XML lacks.

    The renderer would abort the whole process on one.
    """
    if isinstance(value, dict):
        return {key: printable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [printable(item) for item in value]
    return _NOT_XML.sub(" ", value) if isinstance(value, str) else value


def render(spec: Spec, *formats: str) -> dict[str, bytes]:
    """A chart's files by their format, which is `png` or `pdf`."""
    import vl_convert

    svg = vl_convert.vegalite_to_svg(printable(spec) | {"config": STYLE}, allowed_base_urls=[])
    return {
        kind: vl_convert.svg_to_png(svg, scale=2) if kind == "png" else vl_convert.svg_to_pdf(svg)
        for kind in formats
    }
