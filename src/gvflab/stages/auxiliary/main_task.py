"""The main task for one block of seeds, shared by the tuning and the reported runs."""

from dataclasses import replace
from functools import cache
from math import inf

import numpy as np

from gvflab.arrays import Weights
from gvflab.auxiliary.auxiliary_learner import AuxiliaryTask
from gvflab.auxiliary.control import Run, Task, by_chance, padded, q_learning
from gvflab.auxiliary.freezing import Encoded, Frozen
from gvflab.environments.environment import Environment
from gvflab.stages.auxiliary import agents, asking
from gvflab.stages.auxiliary.frozen import frozen
from gvflab.stages.contract import Inputs, Settings
from gvflab.streams import stream


class Block:
    def __init__(
        self,
        settings: Settings,
        plain: Environment,
        encoder: Frozen | None,
        joint: AuxiliaryTask | None = None,
    ) -> None:
        self.settings, self.task, self.joint = settings, Task(**settings["task"]), joint
        self.environment, self.resting, self.start = plain, None, Weights()
        if encoder and settings["network"].get("centred"):  # It is fine-tuned.
            shift, scale = encoder.centring.shift_and_scale(settings["feature_norm"])
            self.start = encoder.weights | {"shift": shift, "scale": np.array(scale, np.float32)}
        elif encoder:
            self.environment = Encoded(plain, encoder, settings["feature_norm"])
            self.resting = self.environment.resting
        rng = stream("chance", settings["identity"]["environment"])
        self.chance = cache(lambda: by_chance(plain, self.task, rng))

    @classmethod
    def of(cls, settings: Settings, inputs: Inputs, index: int, plain: Environment) -> "Block":
        """With this one of the inputs' encoders or teachers, as far as it has any."""
        given = inputs["encoder"][index] if "encoder" in inputs else None
        encoder = frozen(given.settings, given.read, plain.shape) if given else None
        joint = asking.auxiliary(settings, inputs, index, plain) if "joint" in settings else None
        return cls(settings, plain, encoder, joint)

    def learn(self, seed: int, step_size: float, most_steps: float = inf) -> Run:
        """If it diverges, its remaining episodes count as failures."""
        agent = agents.agent(self.settings, self.environment, step_size, self.resting)
        run = q_learning(
            self.environment,
            replace(agent, start=self.start),
            self.task,
            stream("run", self.settings["identity"], seed),
            lambda run: run.learner.replay.added > most_steps,
            self.joint,
        )
        run.episodes = padded(run, self.task, self.chance)
        return run
