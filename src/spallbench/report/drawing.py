"""A report's charts as files, and the script that draws them in its page, offline."""

from importlib.metadata import version

import vl_convert

from spallbench.datasets.cache import Cache
from spallbench.figures.vega import Spec, render
from spallbench.storage import replace_bytes


def picture_files(name: str, spec: Spec) -> dict[str, bytes]:
    """A chart as a PNG and a PDF file, by their names."""
    return {f"{name}.{kind}": file for kind, file in render(spec, "png", "pdf").items()}


def chart_script() -> str:
    """The script that defines `vegaEmbed`. Bundling takes seconds, so it is cached."""
    file = Cache().root / f"vega-{version('vl-convert-python')}.js"
    if not file.exists():
        replace_bytes(file, vl_convert.javascript_bundle().encode())  # type: ignore[call-arg]
    return file.read_text(encoding="utf-8")
