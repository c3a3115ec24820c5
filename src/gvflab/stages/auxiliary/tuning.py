"""Choose a condition's main-task step size, on seeds that are never reported."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

from msgspec.structs import replace

from gvflab.arrays import Array
from gvflab.auxiliary.tuning import LearnCurve, score_step_sizes, winner
from gvflab.specs.auxiliary import TuningSpec
from gvflab.stages.auxiliary import agents
from gvflab.stages.auxiliary.main_task import Block, encoder_at, task_of
from gvflab.stages.components import World
from gvflab.stages.contract import Inputs, Product


def build(spec: TuningSpec, inputs: Inputs) -> Product:
    world = World(spec.environment, [spec.task.step_limit], inputs.get("grid", ()))
    task = task_of(spec.task, world)
    encoders = [encoder_at(position, spec, world, inputs) for position in range(len(spec.blocks))]
    updates = []

    def learn(block: Block, seed: int, step_size: float, most_steps: float) -> Array:
        outcome = block.learn(seed, step_size, most_steps)
        updates.append(outcome.updates)
        return outcome.curve

    def runs_of(step_size: float) -> Iterator[LearnCurve]:
        for position, seed_block in enumerate(spec.blocks):
            identity = replace(spec.identity, block=seed_block.index)
            teacher = agents.input_at(inputs, "teacher", position)
            block = Block(identity, spec.agent, task, world, encoders[position], teacher)
            for seed in seed_block.seeds:
                yield partial(learn, block, seed, step_size)

    runs = sum(len(block.seeds) for block in spec.blocks)
    candidates = score_step_sizes(spec.step_sizes, runs_of, runs, task)
    best = winner(candidates, task)
    facts = {
        "step_size": best.step_size,
        "score": best.score,
        "at_edge": best.step_size in (spec.step_sizes[0], spec.step_sizes[-1]),
        "sweep": [asdict(candidate) for candidate in candidates],
        "updates": sum(updates),
    }
    return Product({}, facts)
