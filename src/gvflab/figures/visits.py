"""Where pre-training went."""

import altair as alt
import numpy as np
import polars as pl

from gvflab.analysis.results import Results
from gvflab.environments.built_in import ENVIRONMENTS, OTHER
from gvflab.figures import context, maps
from gvflab.figures.section import Panel, Section
from gvflab.figures.style import Style
from gvflab.specs.auxiliary import EncoderSpec
from gvflab.specs.stages import spec_of
from gvflab.store.manifest import Manifest


def visits(results: Results) -> Section | None:
    if "visits" not in results.tables or (table := results.table("visits")).is_empty():
        return None
    section = Section(
        "Where pre-training went",
        "Each place's share of pre-training's visits, over all encoders: the agent's cell on a "
        "grid, and otherwise a bin of the observation's first two values. White was never visited, "
        "grey is wall, and the goal is outlined in red. On Door & Key the middle column is wall "
        "too, but for a door whose row varies.",
        context.warnings(results, table["artifacts"].explode().unique(maintain_order=True)),
        columns=6,
        height=115,
    )
    style = Style(results.config)
    shade = alt.Scale(type="log", scheme="viridis", domain=[1e-5, 1], clamp=True)
    section.panels.append(
        maps.key_of(section, "Share of visits", 10.0 ** np.arange(-5, 1), shade, ".0e")
    )
    panels = []
    for identity, rows in results.by_curve("visits").items():
        section.curves[identity.name] = keys = rows["artifacts"][0].to_list()
        place = _pretrained_in(results.manifests[keys[0]])
        facts = ENVIRONMENTS.get(place, OTHER)
        cells = maps.cells_of(facts, rows["x"].to_numpy(), rows["y"].to_numpy())
        share = rows.select(
            pl.when(pl.col("visits") > 0)
            .then(pl.col("visits") / pl.sum("visits"))
            .round_sig_figs(3)
        )
        data = section.dataset(
            [{"curve": identity.name, "shares": share.to_series().to_list()} | cells]
        )
        chart = maps.map_of(data, facts, cells, "datum.shares", shade).properties(
            usermeta={"also": {"value": "share"}}
        )
        family = "named conditions" if identity.named else style.name(str(identity.cumulant))
        panels.append(
            Panel(
                style.condition(identity),
                chart,
                data,
                group=f"{style.name(identity.environment)}, {family}",
            )
        )
    groups = list(dict.fromkeys(panel.group for panel in panels))
    section.panels += sorted(panels, key=lambda panel: groups.index(panel.group))
    return section


def _pretrained_in(encoder: Manifest) -> str:
    spec = spec_of(encoder)
    assert isinstance(spec, EncoderSpec)
    return spec.environment.name
