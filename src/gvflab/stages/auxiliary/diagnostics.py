"""Measure one condition's encoders, beside the score that each gave on the main task."""

import numpy as np
import pyarrow as pa

from gvflab.analysis import diagnostics
from gvflab.auxiliary.freezing import Probe, probe_features
from gvflab.environments.exact import optimal_action_values
from gvflab.environments.tabulated import Tabulated
from gvflab.specs.auxiliary import DiagnosticsSpec, EncoderSpec, ProbeSpec
from gvflab.stages.auxiliary.agents import frozen_encoder
from gvflab.stages.components import World
from gvflab.stages.contract import Input, Inputs, Product
from gvflab.streams import stream

COLUMNS = [("encoder", pa.int32()), *((name, pa.float64()) for name in diagnostics.MEASURES)]


def build(spec: DiagnosticsSpec, inputs: Inputs) -> Product:
    probe = spec.probe or inputs["encoder"][0].spec(EncoderSpec).encoder.probe
    limits = [spec.step_limit, probe.step_limit]
    world = World(spec.environment, limits, inputs.get("grid", ()))
    rows = [_measure(world, encoder, spec, probe) for encoder in inputs["encoder"]]
    scores = [run.facts["score"] for run in inputs["run"]]
    table = pa.Table.from_pylist(rows, pa.schema(COLUMNS)).append_column("score", [scores])
    return Product({"rows.parquet": table})


def _measure(
    world: World, encoder: Input, spec: DiagnosticsSpec, probe: ProbeSpec
) -> dict[str, float | None]:
    made = encoder.spec(EncoderSpec)
    environment = world.environment
    encode = frozen_encoder(made.encoder, encoder.read, environment.shape).encode
    row: dict[str, float | None] = {"encoder": made.identity.block}
    row |= {name: encoder.facts.get(name) for name in ("gvf_fit", "gvf_fit_without_offsets")}
    rng = stream("probe", spec.identity.environment)
    states = Probe(probe.size, world.steps(probe.step_limit))
    features, successors = probe_features(environment, encode, states, rng)
    if not np.isfinite([features, successors]).all():
        return row  # Pre-training diverged, so there is nothing to measure.
    row |= diagnostics.of_features(features, successors, rng)

    if isinstance(environment, Tabulated):
        going = ~environment.table.terminal
        values = optimal_action_values(environment.table, spec.discount).max(axis=1)
        every = np.array([encode(frame).copy() for frame in environment.frames[going]])
        row["value_fit"] = diagnostics.value_fit(every, values[going])
        row["aliased_states"] = diagnostics.aliased_states(every)
    if made.encoder.pretraining:
        visits = encoder.read("visits.safetensors")["visits"]
        if visits.size:
            row |= diagnostics.of_visits(visits)
    return row
