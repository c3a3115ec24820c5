"""One HTML file that opens offline, with its charts, tables and lineage inside."""

from collections.abc import Mapping
from functools import cache
from itertools import groupby
from typing import Any

import jinja2
import polars as pl
import vl_convert

from gvflab.analysis import manifest_summary
from gvflab.analysis.results import Results
from gvflab.figures.address_space import require_address_space
from gvflab.figures.section import Section

AXIS = {"gridColor": "#eee", "titleFontWeight": "normal"}
GLYPHS = {
    "circle": "●",
    "square": "■",
    "triangle-up": "▲",
    "diamond": "◆",
    "cross": "✚",
    "triangle-down": "▼",
    "triangle-left": "◀",
    "triangle-right": "▶",
}


def render(
    name: str, parts: list[Section], results: Results, command: str, banner: str = ""
) -> str:
    """`banner` says whose results these are, if they are not the reader's own."""
    parts = parts or [Section(name, "These results hold nothing for it.")]
    look = results.config.get("figure", {})
    drawn = [part for part in parts if part.panels]
    curves = {name: keys for part in drawn for name, keys in part.curves.items()}
    behind = results.ancestors(key for keys in curves.values() for key in keys)
    payload = {
        "name": name,
        "command": command,
        "config": results.config,
        "banner": banner,
        "nodes": {key: manifest_summary.node(manifest) for key, manifest in behind.items()},
        "charts": [_figure(part, look) for part in drawn],
        "curves": [part.curves for part in drawn],
        "warnings": {
            name: manifest_summary.mixtures(results.ancestors(keys).values())
            for name, keys in curves.items()
        },
    }
    return _template().render(
        title=_title(name, parts, results.config),
        is_report=name == "report",
        banner=banner,
        sections=parts,
        width=look.get("width"),
        command=command,
        payload=payload,
        glyphs=GLYPHS,
        style=_companion("css"),
        libraries=_libraries(),
        script=_companion("js"),
    )


def _title(name: str, parts: list[Section], config: Mapping[str, Any]) -> str:
    if name == "report":
        return str(config.get("report", {}).get("title") or "gvflab report")
    return parts[0].title or name


def _figure(section: Section, look: Mapping[str, Any]) -> dict[str, Any]:
    """A page draws each panel by itself, and print sets them in one chart."""
    params: dict[str, Any] = {
        "chosen": [],
        "zoom": None,
        "ticks": None,
        "view": next(iter(section.views), None),
    }
    if section.slider:
        params[section.slider.name] = section.slider.value
    panels = [
        vars(panel) | {"chart": panel.chart.to_dict(validate=False, context={"top_level": False})}
        for panel in section.panels
    ]
    return {
        **{
            name: getattr(section, name)
            for name in ("title", "subtitle", "columns", "height", "datasets", "facts")
        },
        "fixed_height": bool(look.get("height")),
        "panels": panels,
        "params": [{"name": name, "value": value} for name, value in params.items()],
        "axis": AXIS,
        "legend": [key._asdict() for key in section.legend],
        "views": {name: view._asdict() for name, view in section.views.items()},
        "slider": section.slider and section.slider._asdict(),
    }


@cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters.update(cell=_cell, informative=_informative, in_rows=_in_rows)
    return templates.from_string(_companion("html"))


@cache
def _libraries() -> str:
    require_address_space()
    return vl_convert.javascript_bundle()  # type: ignore[call-arg]  # Its stub is wrong.


def _companion(suffix: str) -> str:
    """Read through the module's loader, which in a job serves the bytes that the key covers."""
    loader: Any = __spec__.loader
    return str(loader.get_data(__file__.removesuffix("py") + suffix).decode())


def _in_rows(section: Section) -> list[tuple[str, list[Any]]]:
    return [(heading, list(some)) for heading, some in groupby(section.panels, lambda p: p.group)]


def _informative(table: pl.DataFrame) -> pl.DataFrame:
    return table.select(column.name for column in table if column.null_count() < len(table))


def _cell(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "", True: "yes", False: "no"}[value]
    if isinstance(value, float):
        if 100 <= abs(value) < 1e9:
            return f"{value:,.0f}"
        return "0" if abs(value) <= 1e-200 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
