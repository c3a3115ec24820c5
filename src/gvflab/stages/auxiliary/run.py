"""The reported runs of one block of seeds."""

from statistics import fmean
from typing import Any

import numpy as np
import pyarrow as pa

from gvflab.auxiliary.outcome import Table
from gvflab.specs.auxiliary import RunSpec
from gvflab.stages.auxiliary import agents
from gvflab.stages.auxiliary.main_task import Block, encoder_at, task_of
from gvflab.stages.components import World
from gvflab.stages.contract import Inputs, Product


def build(spec: RunSpec, inputs: Inputs) -> Product:
    world = World(spec.environment, [spec.task.step_limit], inputs.get("grid", ()))
    task = task_of(spec.task, world)
    encoder = encoder_at(0, spec, world, inputs)
    teacher = agents.input_at(inputs, "teacher", 0)
    block = Block(spec.identity, spec.agent, task, world, encoder, teacher)
    step_size = agents.step_size_of(spec.step_size, inputs)
    outcomes = {seed: block.learn(seed, step_size) for seed in spec.seeds}

    episodes = []
    evaluations = []
    histories = []
    files: dict[str, Any] = {}
    for seed, outcome in outcomes.items():
        columns = dict(outcome.episodes)
        if not task.steps:
            del columns["step"]  # It is the running sum of `steps`.
        episodes.append(_rows(seed, columns, outcome.diverged))
        if outcome.evaluations:
            evaluations.append(_rows(seed, outcome.evaluations, outcome.diverged))
        histories.append(_rows(seed, outcome.history))
        files[f"seed{seed}.safetensors"] = outcome.weights
    files["episodes.parquet"] = pa.concat_tables(episodes).combine_chunks()
    files["training.parquet"] = pa.concat_tables(histories)
    if evaluations:
        files["evaluation.parquet"] = pa.concat_tables(evaluations)
    if encoder and spec.agent.probe:
        files["centring.safetensors"] = vars(encoder.centring)
    facts = {
        "step_size": step_size,
        "updates": sum(outcome.updates for outcome in outcomes.values()),
        "score": fmean(np.concatenate([outcome.curve for outcome in outcomes.values()])),
        "chance": task.score(block.chance()) if task.metric == "return" else None,
        "step_limit": task.step_limit,
        "shape": list(world.environment.shape),
    }
    return Product(files, facts)


def _rows(seed: int, columns: Table, diverged: bool | None = None) -> pa.Table:
    count = len(columns["episode"])
    rows = {"seed": np.full(count, seed, np.int32), **columns}
    if diverged is not None:
        rows["diverged"] = np.full(count, diverged)
    return pa.table(rows)
