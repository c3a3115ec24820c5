"""What the two tuning stages share: a race between step sizes, on seeds that are never reported."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from gvflab.auxiliary.control import Episode, Task
from gvflab.auxiliary.tuning import Learn, race, winner
from gvflab.stages.auxiliary.main_task import Block
from gvflab.stages.contract import Settings


def choose(settings: Settings, block_of: Callable[[Settings, int, float], Block]) -> dict[str, Any]:
    """The facts of the choice. `block_of` takes a block's settings, its index and the candidate.

    The main task is learned with the candidate, unless the settings fix its `step_size`.
    """
    task, sizes, updates = Task(**settings["task"]), settings["step_sizes"], []

    def learn(block: Block, seed: int, step_size: float, most_steps: float) -> Sequence[Episode]:
        run = block.learn(seed, step_size, most_steps)
        updates.append(run.learner.updates)
        return run.episodes

    def runs_of(candidate: float) -> Iterator[Learn]:
        for index, seeds in enumerate(settings["blocks"]):
            own = {**settings, "identity": {**settings["identity"], "block": index}}
            block = block_of(own, index, candidate)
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
