"""What a trained agent does and believes: one episode, and its values and GVFs over the states."""

import sys
from collections.abc import Callable
from itertools import islice, product
from typing import Any

import numpy as np
import torch

from gvflab.analysis.diagnostics import agent_cells
from gvflab.arrays import Array, Observation
from gvflab.auxiliary.auxiliary_learner import AuxiliaryLearner
from gvflab.auxiliary.fit import exact_values
from gvflab.auxiliary.policies.policy import Context, EpsilonGreedy
from gvflab.auxiliary.visits import BINS, bins_of
from gvflab.curve_id import CurveId
from gvflab.environments.environment import Environment, play
from gvflab.environments.exact import optimal_action_values
from gvflab.environments.pictures import camera
from gvflab.environments.tabulated import Tabulated
from gvflab.figures.agent_page import Beliefs, Rollout
from gvflab.learners.learner import GvfSpec
from gvflab.results import models
from gvflab.results.record import Record
from gvflab.stages.auxiliary import agents, asking
from gvflab.stages.components import world
from gvflab.stages.contract import cleanups
from gvflab.store.artifacts import Artifact
from gvflab.streams import seeded_globals, stream

MOST_FRAMES, SAMPLED_STATES = 1000, 5000
Function = Callable[[Array], Array]


def showing(record: Record, curve: CurveId, seed: int) -> Rollout:
    run = models.run(record, curve, seed)
    inputs = record.store.inputs(run.manifest)
    learned = inputs["encoder"][0] if "encoder" in inputs else run
    sys.path.append("")  # As in a job, the user's code may load more from the study's folder.
    for artifact in run, learned:
        models.admit(artifact, *artifact.manifest["user_files"])
    agent, rng = models.agent(record, curve, seed), stream("watch", curve.name, seed)
    values, gvfs = _of_arrays(agent), _of_arrays(agent.gvfs) if agent.has_gvfs else None
    with seeded_globals(rng), cleanups:
        settings, environment = world(run.settings, inputs)
        limit, take, pictures = settings["task"]["step_limit"], camera(environment), []
        context = Context(environment, rng, settings["epsilon"])
        policy = EpsilonGreedy(context, lambda seen: values(environment.array(seen)[None]).T)

        def act(observation: Observation) -> int:
            pictures.append(take(observation) if take else None)
            return policy.act(observation)

        path = list(play(environment, act, min(limit, MOST_FRAMES), rng))
        act(path[-1][3])
        seen = np.array([environment.array(s) for s in (*(step[0] for step in path), path[-1][3])])
        states, cells = _states(environment, policy, limit, rng)
        exact = _exact(environment, learned, settings["task"]["discount"], gvfs is not None)

    def beliefs(function: Function, exact: Array | None) -> Beliefs:
        return Beliefs(function(seen), function(states) if len(states) else None, exact)

    asked = learned.settings.get("joint") or learned.settings.get("pretraining", {})
    return Rollout(
        curve,
        seed,
        run.key,
        [(step[1], step[2]) for step in path],
        path[-1][4],
        [each for each in pictures if each is not None],
        cells,
        range(1, cells.max() + 1) if isinstance(environment, Tabulated) else range(BINS),
        beliefs(values, exact[0]),
        gvfs and beliefs(lambda x: gvfs(x).mean(axis=1).reshape(len(x), -1), exact[1]),
        asked.get("discounts", []),
    )


def _of_arrays(module: Callable[[torch.Tensor], torch.Tensor]) -> Function:
    return lambda observations: module(torch.tensor(observations)).detach().numpy()


def _states(
    environment: Environment, policy: EpsilonGreedy, limit: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Observations to draw a map from, and the cell of each. Other images have no cells."""
    if isinstance(environment, Tabulated):
        frames = environment.frames[~environment.table.terminal]
        return frames, agent_cells(frames)
    if environment.shape == (2,):
        cells = np.array(list(product(range(BINS), repeat=2)))
        return ((cells + 0.5) * 2 / BINS - 1).astype(np.float32), cells
    if len(environment.shape) == 3:
        return np.zeros(0), np.zeros((0, 2), int)
    steps = (
        step for _ in range(SAMPLED_STATES) for step in play(environment, policy.act, limit, rng)
    )
    states = np.array([step[0] for step in islice(steps, SAMPLED_STATES)])
    return states, bins_of(states).T


def _exact(environment: Environment, learned: Artifact, discount: float, gvfs: bool) -> list[Any]:
    """The optimal action values, and the GVFs' mean over actions, in the non-terminal states."""
    if not isinstance(environment, Tabulated):
        return [None, None]
    table, settings = environment.table, learned.settings
    optimal = optimal_action_values(table, discount)[~table.terminal]
    if not gvfs or "source" in settings:
        return [optimal, None]
    taken = opened = np.ones_like(table.successor)
    if "visits.safetensors" in learned.names:
        taken, opened = map(learned.read("visits.safetensors").get, ("taken", "opened"))
    asked = asking.auxiliary(settings, {}, 0, environment)
    control = GvfSpec((discount,), actions=environment.actions) if "joint" in settings else None
    lessons = AuxiliaryLearner(
        asked, environment, agents.agent(settings, environment, 0), stream(), 1, control
    )
    exact = exact_values(lessons, table, taken, opened)[0][~table.terminal]
    return [optimal, exact.mean(axis=1) if exact.ndim == 3 else exact]
