"""The reported runs of one block of seeds."""

from typing import Any

import numpy as np
import pyarrow as pa

from gvflab.stages.auxiliary import agents
from gvflab.stages.auxiliary.main_task import Block
from gvflab.stages.components import world
from gvflab.stages.contract import Inputs, Product, Settings


def build(settings: Settings, inputs: Inputs) -> Product:
    (settings, plain), seeds = world(settings, inputs), settings["seeds"]
    block = Block.of(settings, inputs, 0, plain)
    step_size, updates = agents.step_size(settings, inputs), 0
    episodes, diverged, histories, length = [], [], [], block.task.episodes
    files: dict[str, Any] = {}
    for seed in seeds:  # One learner, with its replay buffer, is in memory at a time.
        run = block.learn(seed, step_size)
        episodes += run.episodes
        diverged.append(run.diverged)
        history = run.history.columns()
        histories.append(
            pa.table({"seed": np.full(len(history["step"]), seed, np.int32)} | history)
        )
        files[f"seed{seed}.safetensors"] = run.learner.weights()
        updates += run.learner.updates
        del run
    table = {
        "seed": np.repeat(np.int32(seeds), length),
        "episode": np.tile(np.arange(1, length + 1, dtype=np.int32), len(seeds)),
        "steps": np.array([episode.steps for episode in episodes], np.int32),
        "return": np.array([episode.total_reward for episode in episodes]),
        "diverged": np.repeat(diverged, length),
    }
    files |= {"episodes.parquet": pa.table(table), "training.parquet": pa.concat_tables(histories)}
    facts = {
        "step_size": step_size,
        "updates": updates,
        "score": block.task.score(episodes),
        "chance": block.task.score(block.chance()) if block.task.metric == "return" else None,
        "step_limit": block.task.step_limit,
        "shape": list(plain.shape),
    }
    return Product(files, facts)
