"""Try an environment for a few steps, so that what cannot work stops the build before training."""

from itertools import islice
from math import prod

import numpy as np

from gvflab.auxiliary.cumulants.observation import NextObservation
from gvflab.environments.environment import Environment, play
from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture
from gvflab.learners.replay import check_size
from gvflab.stages.components import source_of, world
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.streams import stream

STEPS = 500
FAINT = 1e-5
"""Scaled values that differ by less are all one to a network."""


def build(settings: Settings, inputs: Inputs) -> Product:
    name = settings["identity"]["environment"]
    try:
        settings, environment = world(settings, inputs)
        _play(environment, settings["task"]["step_limit"])
        _check_fit(environment, settings)
        if (source := source_of(settings, inputs, environment)) is not environment:
            _play(source, settings["task"]["step_limit"])
        if source.shape != environment.shape:
            raise UserError(
                f"tasks.{name}.pretrain_on: {settings['source_name']} has observations of shape "
                f"{source.shape} there, and {name} of shape {environment.shape}. One encoder "
                "cannot read both."
            )
    except Exception as error:
        cause = error if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        named = f"{cause}" if name in str(cause) else f"{name} cannot be trained on. {cause}"
        raise UserError(named) from error
    facts = {"shape": list(environment.shape), "actions": environment.actions, "steps": STEPS}
    return Product({}, facts | {"step_limit": settings["task"]["step_limit"]})


def _play(environment: Environment, step_limit: int) -> None:
    rng, view = stream("trial"), getattr(getattr(environment, "inner", None), "view", None)
    episodes = (
        play(environment, lambda _: int(rng.integers(environment.actions)), step_limit, rng)
        for _ in range(STEPS)
    )
    firsts, reach = None, np.zeros(2)
    for *_, seen, _ in islice((step for episode in episodes for step in episode), STEPS):
        both = np.array([seen, view.raw if view else seen])
        firsts = both if firsts is None else firsts
        reach = np.maximum(reach, np.abs(both - firsts).reshape(2, -1).max(axis=1))
    if reach[0] < FAINT < reach[1]:
        raise UserError(
            "Its space's bounds are so wide that, scaled by them, its observations all look alike. "
            "Give the task `bounds` of its own."
        )


def _check_fit(environment: Environment, settings: Settings) -> None:
    Architecture(environment.shape, tuple(settings["convolutions"])).layers()
    NextObservation(environment, **settings["cells"])
    most_steps = settings["task"]["episodes"] * settings["task"]["step_limit"]
    check_size(min(settings["replay_capacity"], most_steps), 2 * prod(environment.shape))
