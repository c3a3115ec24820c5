"""What the two tuning stages share: a search among step sizes, on seeds that are never reported."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from gvflab.arrays import Array
from gvflab.auxiliary.control import Task
from gvflab.auxiliary.tuning import LearnCurve, score_step_sizes, winner
from gvflab.specs.auxiliary import SeedBlock
from gvflab.stages.auxiliary.main_task import Block

MakeBlock = Callable[[int, float], Block]
"""From a position among the blocks, and the candidate step size."""


def search(
    task: Task,
    step_sizes: Sequence[float],
    blocks: Sequence[SeedBlock],
    make_block: MakeBlock,
    main_task_step_size: float | None = None,
) -> dict[str, Any]:
    """The facts of the choice. The main task takes the candidate, unless it has a step size."""
    updates = []

    def learn(block: Block, seed: int, step_size: float, most_steps: float) -> Array:
        outcome = block.learn(seed, step_size, most_steps)
        updates.append(outcome.updates)
        return outcome.curve

    def runs_of(candidate: float) -> Iterator[LearnCurve]:
        for position, seed_block in enumerate(blocks):
            block = make_block(position, candidate)
            for seed in seed_block.seeds:
                yield partial(learn, block, seed, main_task_step_size or candidate)

    runs = sum(len(block.seeds) for block in blocks)
    candidates = score_step_sizes(step_sizes, runs_of, runs, task)
    best = winner(candidates, task)
    return {
        "step_size": best.step_size,
        "score": best.score,
        "at_edge": best.step_size in (step_sizes[0], step_sizes[-1]),
        "sweep": [asdict(candidate) for candidate in candidates],
        "updates": sum(updates),
    }
