"""One HTML file that opens offline, with its charts, tables and lineage inside."""

from typing import Any

import altair as alt
import jinja2
import polars as pl
import vl_convert

from gvflab.analysis import lineage
from gvflab.analysis.results import Results
from gvflab.figures.section import Section
from gvflab.figures.style import wrapped


def content(parts: list[Section], results: Results, banner: str = "") -> dict[str, Any]:
    curves = {name: keys for part in parts for name, keys in part.curves.items()}
    return {
        "charts": [_specification(part, banner) for part in parts if part.chart is not None],
        "curves": [part.curves for part in parts if part.chart is not None],
        "warnings": {
            name: lineage.mixtures(results.ancestors(keys).values())
            for name, keys in curves.items()
        },
    }


def render(
    name: str, parts: list[Section], results: Results, command: str, banner: str = ""
) -> str:
    """`banner` says whose results these are, if they are not the reader's own."""
    parts = parts or [Section(name, "These results hold nothing for it.")]
    keys = [key for part in parts for some in part.curves.values() for key in some]
    nodes = {key: lineage.node(manifest) for key, manifest in results.ancestors(keys).items()}
    about = {"name": name, "command": command, "config": results.config, "nodes": nodes}
    templates = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters.update(cell=_cell, informative=_informative)
    return templates.from_string(_companion("html")).render(
        title="gvflab report" if name == "report" else parts[0].title,
        is_report=name == "report",
        banner=banner,
        sections=parts,
        command=command,
        payload=about | content(parts, results, banner),
        style=_companion("css"),
        libraries=vl_convert.javascript_bundle(),  # type: ignore[call-arg]  # Its stub is wrong.
        script=_companion("js"),
    )


def _specification(section: Section, banner: str) -> dict[str, Any]:
    subtitle = wrapped([banner, *section.subtitle], 150)
    title = alt.TitleParams(
        section.title, subtitle=subtitle, anchor="start", fontSize=17, offset=14
    )
    chart = (
        section.chart.properties(title=title)
        .configure_legend(
            orient="top",
            labelFontSize=12,
            labelLimit=300,
            symbolStrokeWidth=3,
            symbolOpacity=1,
            columns=6,
        )
        .configure_axis(gridColor="#eee", titleFontWeight="normal")
    )
    return dict(chart.to_dict(validate=False)) | {"datasets": section.datasets}


def _companion(suffix: str) -> str:
    """Read through the module's loader, which in a job serves the bytes that the key covers."""
    loader: Any = __spec__.loader
    return str(loader.get_data(__file__.removesuffix("py") + suffix).decode())


def _informative(table: pl.DataFrame) -> pl.DataFrame:
    return table.select(column.name for column in table if column.null_count() < len(table))


def _cell(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "", True: "yes", False: "no"}[value]
    if isinstance(value, float):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
