"""The main task for one block of seeds, shared by the tuning and the reported runs."""

from functools import cache
from math import inf

from gvflab.auxiliary.control import Run, Task, by_chance, padded, q_learning
from gvflab.auxiliary.freezing import Encoded, Frozen
from gvflab.environments.environment import Environment
from gvflab.stages import parts
from gvflab.stages.contract import Inputs, Settings
from gvflab.stages.frozen import frozen
from gvflab.streams import stream


class Block:
    def __init__(self, settings: Settings, plain: Environment, encoder: Frozen | None) -> None:
        self.settings, self.task = settings, Task(**settings["task"])
        self.environment, self.resting = plain, None
        if encoder:
            self.environment = Encoded(plain, encoder, settings["feature_norm"])
            self.resting = self.environment.resting
        rng = stream("chance", settings["identity"]["environment"])
        self.chance = cache(lambda: by_chance(plain, self.task, rng))

    def learn(self, seed: int, step_size: float, most_steps: float = inf) -> Run:
        """If it diverges, its remaining episodes count as failures."""
        agent = parts.agent(self.settings, self.environment, step_size, self.resting)
        rng = stream("run", self.settings["identity"], seed)
        run = q_learning(
            self.environment, agent, self.task, rng, lambda r: r.learner.replay.added > most_steps
        )
        run.episodes = padded(run, self.task, self.chance)
        return run


def encoder_of(inputs: Inputs, index: int, plain: Environment) -> Frozen | None:
    """None if the condition learns end to end."""
    if "encoder" not in inputs:
        return None
    encoder = inputs["encoder"][index]
    return frozen(encoder.settings, encoder.read, plain.shape)
