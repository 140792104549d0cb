"""Vega-Lite, which draws the same charts into files and, in the page, offline."""

import re
from importlib.metadata import version

import vl_convert

from spallbench.datasets.cache import Cache
from spallbench.report.charts import Spec
from spallbench.storage import replace_bytes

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


def picture_files(name: str, spec: Spec) -> dict[str, bytes]:
    svg = vl_convert.vegalite_to_svg(spec | {"config": STYLE}, allowed_base_urls=[])
    svg = re.sub(r"[\x00-\x08\x0b-\x1f]", " ", svg)  # XML has no such characters
    return {
        f"{name}.png": vl_convert.svg_to_png(svg, scale=2),
        f"{name}.pdf": vl_convert.svg_to_pdf(svg),
    }


def chart_script() -> str:
    """Defines `vegaEmbed`. Bundling takes seconds, so it is cached."""
    file = Cache().root / f"vega-{version('vl-convert-python')}.js"
    if not file.exists():
        replace_bytes(file, vl_convert.javascript_bundle().encode())  # type: ignore[call-arg]
    return file.read_text(encoding="utf-8")
