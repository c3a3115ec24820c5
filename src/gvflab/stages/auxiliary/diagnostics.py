"""Measure one condition's encoders, beside the score that each gave on the main task."""

import numpy as np
import pyarrow as pa

from gvflab.analysis import diagnostics
from gvflab.auxiliary.freezing import Probe, probe_features
from gvflab.environments.environment import Environment
from gvflab.environments.exact import optimal_action_values
from gvflab.environments.tabulated import Tabulated
from gvflab.stages.auxiliary.frozen import frozen
from gvflab.stages.components import world
from gvflab.stages.contract import Input, Inputs, Product, Settings
from gvflab.streams import stream

COLUMNS = [("encoder", pa.int32()), *((name, pa.float64()) for name in diagnostics.MEASURES)]


def build(settings: Settings, inputs: Inputs) -> Product:
    probe = inputs["encoder"][0].settings["probe"]
    settings, environment = world({**settings, "probe": probe}, inputs)
    rows = [_measure(environment, encoder, settings) for encoder in inputs["encoder"]]
    scores = [run.facts["score"] for run in inputs["run"]]
    table = pa.Table.from_pylist(rows, pa.schema(COLUMNS)).append_column("score", [scores])
    return Product({"rows.parquet": table})


def _measure(environment: Environment, encoder: Input, settings: Settings) -> dict[str, float]:
    identity = encoder.settings["identity"]
    encode = frozen(encoder.settings, encoder.read, environment.shape).encode
    row = {"encoder": identity["block"], "gvf_fit": encoder.facts.get("gvf_fit")}
    probe, rng = Probe(**settings["probe"]), stream("probe", identity["environment"])
    features, successors = probe_features(environment, encode, probe, rng)
    if not np.isfinite([features, successors]).all():
        return row  # Pre-training diverged, so there is nothing to measure.
    row |= diagnostics.of_features(features, successors, rng)

    visits = encoder.read("visits.safetensors")["visits"] if "cumulant" in identity else np.zeros(0)
    if isinstance(environment, Tabulated):
        going = ~environment.table.terminal
        values = optimal_action_values(environment.table, settings["task"]["discount"]).max(axis=1)
        every = np.array([encode(frame).copy() for frame in environment.frames[going]])
        row["value_fit"] = diagnostics.value_fit(every, values[going])
        row["aliased_states"] = diagnostics.aliased_states(every)
    return row | (diagnostics.of_visits(visits) if visits.size else {})
