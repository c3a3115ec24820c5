"""A job's time and memory, from what it plays and from what its environment's trial measured.

Schedulers get upper bounds. `gvflab why` gets the likely time, until similar jobs have run.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from itertools import pairwise
from math import ceil, prod, sqrt

from gvflab.environments.environment import UNREGISTERED_LIMIT
from gvflab.plan.workload import TORCH, Network, Play, plays, size
from gvflab.specs import auxiliary, predecessor
from gvflab.specs.base import JobSpec, components
from gvflab.store.manifest import Manifest
from gvflab.store.recipe import Recipe

TRAINING_STAGES = ("teacher", "pretrain_tuning", "encoder", "tuning", "run")
PLAYING_STAGES = (*TRAINING_STAGES, "diagnostics")

# Seconds, from the figures of docs/performance.md, for a core that is half as slow again.
COMPILED_STEP = 2e-5
TORCH_STEP = 1.5e-4
TORCH_UPDATE = 2e-3
ACTING_PRODUCT = 1e-10
LEARNING_PRODUCT = 8e-11
"""One multiplication of a forward pass, with those of the target's and of the backward pass."""
CONVOLUTION_SHARE = 0.4
"""Of a convolution's multiplications, those that are left when zeros and repeats are skipped."""
OTHER_JOB = 10
"""The most for a job that plays no environment, or beside the episodes of the CartPole stages."""

LEARNED_SHARE = 0.35
"""If random play runs to the step limit, the share of it that a learner's mean episode takes."""
MOST_GROWTH = 5
"""If random play soon ends, how many times as long a learner's mean episode is at most."""
SLOWEST_NODE = 3
"""How many times as slow a cluster's node may be."""
START_UP_MINUTES = 3
LONGEST_PACKED_MINUTES = 30
WORKING_FRAMES = 2000
"""The frames that a job holds beside replay: the layers of a batch, and a probe's episode."""


@dataclass(frozen=True)
class Measured:
    """What a trial says of an environment. The defaults are for one that has had none."""

    shape: tuple[int, ...] = (6,)
    actions: int = 3
    signals: int = 25
    convolution_products: int = 150_000
    convolved_values: int = 300
    step_limit: int = UNREGISTERED_LIMIT
    episode_steps: float = UNREGISTERED_LIMIT
    """The mean length of an episode of random play."""
    learned_episode_steps: float | None = None
    """The mean length of a learner's episode. No trial can tell it."""
    step_seconds: float = 0.0
    reset_seconds: float = 0.0
    construction_seconds: float = 0.0
    peak_memory_mb: int = 0

    @classmethod
    def by(cls, trial: Manifest) -> Measured:
        found = {**trial["facts"], **trial["provenance"]}
        return cls(**{each.name: found[each.name] for each in fields(cls) if each.name in found})


TYPICAL = Measured()
_CLASSIC = Measured(signals=2, learned_episode_steps=150)
_GRID = Measured(convolution_products=0, convolved_values=100, learned_episode_steps=20)
BUILT_IN = {"mountain_car": _CLASSIC, "acrobot": _CLASSIC, "empty": _GRID, "door_key": _GRID}
"""For likely times, since these have no trial. A grid's few distinct patches cost little."""
UNTRIED = Measured(step_seconds=1e-3)
"""For an upper bound, while a user's environment is still to be tried."""


def on_torch(code: Mapping[str, str]) -> bool:
    return TORCH in code


def environments_tried(spec: JobSpec) -> list[str]:
    """The names of the environments that a trial's measurements stand for."""
    assert isinstance(spec, auxiliary.TrialSpec)
    return [each.name for each in (spec.environment, spec.source) if each]


def likely_seconds(played: Iterable[Play], measured: Measured) -> float:
    seconds = measured.construction_seconds
    for play in played:
        length = _likely_episode_steps(play, measured)
        seconds += sqrt(play.attempts) * _seconds(play, length, measured)
    return seconds


def longest_seconds(recipe: Recipe, trial: Manifest | None = None) -> float:
    """The time if every episode ran to its step limit. `trial` is that of its environment."""
    spec = recipe.spec
    if isinstance(spec, predecessor.CartPoleSpec | predecessor.CartPoleTuningSpec):
        return OTHER_JOB + size(spec) * (0.1 if spec.problem.other else 4e-3)
    if recipe.stage not in PLAYING_STAGES:
        return OTHER_JOB
    assumed = UNTRIED if recipe.runs_own_code else TYPICAL
    measured = Measured.by(trial) if trial else assumed
    seconds = measured.construction_seconds
    for play in plays(recipe):
        length = _likely_episode_steps(play, measured) if play.steps else _limit(play, measured)
        seconds += play.attempts * _seconds(play, length, measured)
    return seconds


def resources(recipe: Recipe, trial: Manifest | None = None) -> dict[str, int]:
    """Upper bounds in Snakemake's units, with room for a slow node and for compiling."""
    memory = 2000 if on_torch(recipe.code) or recipe.stage == "trial" else 1000
    if trial and recipe.stage in PLAYING_STAGES:
        measured = Measured.by(trial)
        frames = 2 * (_replay_capacity(recipe.spec) + measured.step_limit) + WORKING_FRAMES
        memory += measured.peak_memory_mb + frames * 4 * prod(measured.shape) // 10**6
    minutes = START_UP_MINUTES + ceil(SLOWEST_NODE * longest_seconds(recipe, trial) / 60)
    return {"mem_mb": memory, "runtime": minutes, "gpu": int(_uses_gpu(recipe))}


def may_be_packed(needed: Mapping[str, int]) -> bool:
    """Whether a job with these `resources` may share a submission to a cluster.

    A submission asks for the sum of its jobs' run times, and for whatever any of them needs.
    """
    return needed["runtime"] <= LONGEST_PACKED_MINUTES and not needed["gpu"]


def _uses_gpu(recipe: Recipe) -> bool:
    """A job that plays an environment also runs the encoders that it reads."""
    specs = [recipe.spec]
    if isinstance(recipe.spec, auxiliary.ExperimentSpec):
        specs += [encoder.spec for encoder in recipe.inputs.get("encoder", ())[:1]]
    backends = (each for spec in specs for each in components(spec) if each.module == TORCH)
    return any(backend.options["device"] == "cuda" for backend in backends)


def _limit(play: Play, measured: Measured) -> int:
    return measured.step_limit if play.step_limit == "registered" else play.step_limit


def _likely_episode_steps(play: Play, measured: Measured) -> float:
    """A learner shortens the episodes that random play cannot end, and lengthens the others."""
    limit = _limit(play, measured)
    if play.on_task and measured.learned_episode_steps:
        return min(measured.learned_episode_steps, limit)
    if measured.episode_steps >= measured.step_limit / 2:
        at_random = limit * measured.episode_steps / measured.step_limit
        return LEARNED_SHARE * at_random if play.on_task else at_random
    at_random = min(measured.episode_steps, limit)
    return min(MOST_GROWTH * at_random, sqrt(at_random * limit)) if play.on_task else at_random


def _seconds(play: Play, episode_steps: float, measured: Measured) -> float:
    network = play.network
    steps = play.steps or (play.episodes or 0) * episode_steps
    encoder, heads = _products(network, measured)
    step = TORCH_STEP if network.on_torch else COMPILED_STEP
    step += measured.step_seconds + measured.reset_seconds / episode_steps
    step += ACTING_PRODUCT * (encoder + heads)
    seconds = steps * step
    if learning := play.learning:
        updates = max(steps - (learning.warm_up or 0), 0) / learning.update_period
        learned = heads if network.frozen else encoder + heads
        update = LEARNING_PRODUCT * learning.batch_size * learned
        if network.on_torch:
            update += TORCH_UPDATE
        seconds += updates * update
    return play.runs * seconds


def _products(network: Network, measured: Measured) -> tuple[float, float]:
    """The multiplications of a forward pass: those of the encoder, and those of its heads."""
    encoder = 0.0
    values = prod(measured.shape)
    if network.convolutions:
        encoder = CONVOLUTION_SHARE * measured.convolution_products
        values = measured.convolved_values
    widths = (values, *network.dense)
    encoder += sum(a * b for a, b in pairwise(widths))
    gvfs = network.gvfs_per_signal * measured.signals
    if network.gvfs_per_action:
        gvfs *= measured.actions
    heads = sum(a * b for a, b in pairwise((widths[-1], *network.head, measured.actions + gvfs)))
    return encoder, heads


def _replay_capacity(spec: JobSpec) -> int:
    """The transitions whose observations a job keeps. Frozen features are too few to count."""
    match spec:
        case auxiliary.EncoderSpec() | auxiliary.PretrainTuningSpec() if spec.encoder.pretraining:
            return spec.encoder.pretraining.learning.replay_capacity
        case auxiliary.RunSpec() | auxiliary.TuningSpec() | auxiliary.TeacherSpec():
            if not isinstance(spec.agent.transfer, auxiliary.Frozen):
                return spec.agent.learning.replay_capacity
    return 0
