"""What the two tuning stages share: a race between step sizes, on seeds that are never reported."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from gvflab.auxiliary.control import Episode, Task
from gvflab.auxiliary.freezing import Frozen
from gvflab.auxiliary.tuning import Learn, race, winner
from gvflab.environments.environment import Environment
from gvflab.stages.contract import Settings
from gvflab.stages.main_task import Block


def in_block(settings: Settings, block: int) -> Settings:
    return {**settings, "identity": {**settings["identity"], "block": block}}


def choose(
    settings: Settings, plain: Environment, encoder: Callable[[float, int], Frozen | None]
) -> dict[str, Any]:
    """The facts of the choice. `encoder` gives a block's encoder under a candidate.

    The main task is learned with the candidate, unless the settings fix its `step_size`.
    """
    task, sizes, updates = Task(**settings["task"]), settings["step_sizes"], []

    def learn(block: Block, seed: int, step_size: float, most_steps: float) -> Sequence[Episode]:
        run = block.learn(seed, step_size, most_steps)
        updates.append(run.learner.updates)
        return run.episodes

    def runs_of(candidate: float) -> Iterator[Learn]:
        for index, seeds in enumerate(settings["blocks"]):
            block = Block(in_block(settings, index), plain, encoder(candidate, index))
            for seed in seeds:
                yield partial(learn, block, seed, settings.get("step_size", candidate))

    trials = race(sizes, runs_of, sum(map(len, settings["blocks"])), task)
    best = winner(trials, task)
    return {
        "step_size": best.step_size,
        "score": best.score,
        "at_edge": best.step_size in (sizes[0], sizes[-1]),
        "sweep": list(map(asdict, trials)),
        "updates": sum(updates),
    }
