"""Charts in a web page that asks the network for nothing."""

import json
import subprocess
import sys
import warnings
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any
from uuid import uuid4

import altair as alt
from platformdirs import user_cache_path

from ..errors import CostructureWarning
from ..files import replace_file

# Vega's own tooltip reads a field named "image" as an address. This one shows text alone.
_EMBED = """
const embed = window.vegaEmbed;
const formatTooltip = (value, text) => typeof value !== "object" ? text(value) :
  "<table>" + Object.entries(value).map(([key, cell]) =>
    `<tr><td class="key">${text(key)}</td><td class="value">${text(cell)}</td></tr>`
  ).join("") + "</table>";
globalThis.costructureEmbed = (target, spec) => {
  const element = typeof target === "string" ? document.querySelector(target) : target;
  element.costructureRelease?.();
  return embed(element, typeof spec === "string" ? JSON.parse(spec) : spec, {
    mode: "vega-lite",
    renderer: "svg",
    actions: {export: true, source: false, compiled: false, editor: false},
    downloadFileName: "figure",
    scaleFactor: {png: 3},
    tooltip: {formatTooltip},
  }).then(result => {
    element.costructureRelease = result.finalize;
    return result;
  });
};
"""
_MAKE_BUNDLE = (
    "import sys, vl_convert; "
    "sys.stdout.buffer.write(vl_convert.javascript_bundle(vl_version=sys.argv[1]).encode())"
)
_FAILED = (
    "The figures are left out: vl-convert could not prepare their script. If address space is "
    "limited (ulimit -v), run costructure demo once without that limit."
)
_NO_FIGURES = f"""
globalThis.costructureEmbed = async target => {{
  const element = typeof target === "string" ? document.querySelector(target) : target;
  element.textContent = {json.dumps(_FAILED)};
}};
"""
_NOT_IN_A_SCRIPT = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&\u2028\u2029"}


@cache
def script() -> str:
    """JavaScript that defines `costructureEmbed(element, spec)`, which draws and gives a promise.

    The bundle's short top-level names would clash with a page's own, so a function encloses it.
    """
    body = f"{bundle}\n{_EMBED}" if (bundle := _vega_bundle()) else _NO_FIGURES
    return f"(function () {{\nif (globalThis.costructureEmbed) return;\n{body}}})();"


def _vega_bundle() -> str:
    """Making it takes seconds, so it is kept on disk.

    Another process makes it: under a limit on address space, its JavaScript engine aborts.
    """
    grammar = alt.SCHEMA_VERSION.rsplit(".", 1)[0]
    kept = user_cache_path("costructure") / f"vega-{grammar}-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    made = subprocess.run([sys.executable, "-Pc", _MAKE_BUNDLE, grammar], capture_output=True)
    if made.returncode:
        warnings.warn(_FAILED, CostructureWarning, stacklevel=3)
        return ""
    with suppress(OSError):
        replace_file(kept, made.stdout)
    return made.stdout.decode()


def spec_json(chart: Any) -> str:
    """A chart as JSON that is safe within a script element. The schema is not checked."""
    spec = chart.to_dict(validate=False)
    return json.dumps(spec, separators=(",", ":"), ensure_ascii=False).translate(_NOT_IN_A_SCRIPT)


def fragment(chart: Any) -> str:
    """HTML that draws one chart and relies on nothing else in the page."""
    name = f"figure-{uuid4().hex}"
    draw = f'costructureEmbed("#{name}", {spec_json(chart)});'
    return f'<div id="{name}"></div>\n<script>{script()}\n{draw}</script>'


def page(chart: Any) -> str:
    head = '<head><meta charset="utf-8"><title>Figure</title></head>'
    return f"<!DOCTYPE html>\n<html>{head}<body>\n{fragment(chart)}\n</body></html>\n"
