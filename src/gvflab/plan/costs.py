"""Rough needs of a job, for schedulers, and for `gvflab why` until there are measurements."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, prod

from gvflab.environments.environment import UNREGISTERED_LIMIT
from gvflab.specs import auxiliary, predecessor
from gvflab.specs.base import JobSpec
from gvflab.specs.environments import StepLimit
from gvflab.specs.evaluation import Evaluation
from gvflab.store.manifest import Manifest
from gvflab.store.recipe import Recipe

SECONDS_PER_STEP = {"compiled": 8e-5, "torch": 2e-3}
TRAINING_STAGES = ("teacher", "pretrain_tuning", "encoder", "tuning", "run")
PLAYING_STAGES = (*TRAINING_STAGES, "diagnostics")
SECONDS_PER_VALUE = 2e-7
"""What learning adds to a step, for each value of an observation."""
ACTING_SHARE = 0.25
"""What a step without learning costs, as a share of one with it."""
WORKING_FRAMES = 2000
"""The frames that a job holds beside replay: the layers of a batch, and a probe's episode."""
OTHER_SECONDS = 10
"""For a job that plays no environment, or beside the episodes of the CartPole stages."""


@dataclass(frozen=True)
class Workload:
    """How much a job plays in its main loop. A job with no such loop counts as one episode."""

    runs: int = 1
    episodes: int | None = 1
    """Of each run, unless it has a budget of `steps`."""
    steps: int | None = None
    step_limit: StepLimit = 0
    evaluation: Evaluation | None = None

    @property
    def size(self) -> int:
        """The episodes or the steps of all runs together, which the job's time grows with."""
        return self.runs * (self.steps or self.episodes or 1)

    def most_steps(self, trial: Manifest | None) -> int:
        limit = self.step_limit
        if limit == "registered":
            limit = int(trial["facts"]["step_limit"]) if trial else UNREGISTERED_LIMIT
        steps = self.size if self.steps else self.size * limit
        if self.evaluation:
            evaluated = self.evaluation.points * self.evaluation.episodes * limit
            steps += round(self.runs * evaluated * ACTING_SHARE)
        return steps


def workload(spec: JobSpec) -> Workload:
    match spec:
        case auxiliary.RunSpec():
            return _of_task(spec.task, len(spec.seeds))
        case auxiliary.PretrainTuningSpec():
            return _of_pretraining(spec.encoder, spec.encoders * len(spec.step_sizes))
        case auxiliary.TuningSpec():
            seeds = sum(len(block.seeds) for block in spec.blocks)
            return _of_task(spec.task, seeds * len(spec.step_sizes))
        case auxiliary.TeacherSpec():
            return _of_task(spec.task, 1)
        case auxiliary.EncoderSpec():
            return _of_pretraining(spec.encoder, 1)
        case auxiliary.CombinationSpec():
            return Workload(1, spec.episodes)
        case predecessor.ChainErrorsSpec() | predecessor.ChainBestSpec():
            return Workload(spec.seeds, spec.episodes)
        case predecessor.CartPoleTuningSpec():
            return Workload(spec.seeds * len(spec.alphas), spec.problem.episodes)
        case predecessor.CartPoleSpec():
            return Workload(len(spec.seeds), spec.problem.episodes)
    return Workload()


def _of_task(task: auxiliary.TaskSpec, runs: int) -> Workload:
    return Workload(runs, task.episodes, task.steps, task.step_limit, task.evaluation)


def _of_pretraining(setup: auxiliary.EncoderSetup, runs: int) -> Workload:
    if pretraining := setup.pretraining:
        return Workload(runs, pretraining.episodes, pretraining.steps, pretraining.step_limit)
    return Workload(runs)


def on_torch(code: Mapping[str, str]) -> bool:
    return "gvflab.learners.torch_backend" in code


def longest_seconds(recipe: Recipe, trial: Manifest | None = None) -> float:
    """The time if every episode ran to its step limit. `trial` is that of its environment."""
    spec = recipe.spec
    if isinstance(spec, predecessor.CartPoleSpec | predecessor.CartPoleTuningSpec):
        return OTHER_SECONDS + workload(spec).size * (0.1 if spec.problem.other else 4e-3)
    if recipe.stage not in PLAYING_STAGES:
        return OTHER_SECONDS
    per_step = SECONDS_PER_STEP["torch" if on_torch(recipe.code) else "compiled"]
    if trial:
        per_step += trial["provenance"]["seconds"] / trial["facts"]["steps"]
        per_step += SECONDS_PER_VALUE * prod(trial["facts"]["shape"])
    seconds = _most_steps(recipe, trial) * per_step
    seconds += sum(longest_seconds(each, trial) for each in recipe.inputs.get("budget", ()))
    if isinstance(spec, auxiliary.TeacherSpec):
        seconds *= 2 * (1 + spec.restarts)  # It plays as much again while it is scored.
    return float(seconds)


def _most_steps(recipe: Recipe, trial: Manifest | None) -> int:
    spec = recipe.spec
    steps = workload(spec).most_steps(trial)
    probed = []
    if isinstance(spec, auxiliary.EncoderSpec):
        probed = [spec.encoder]
    elif isinstance(spec, auxiliary.PretrainTuningSpec):
        probed = [spec.encoder for _ in range(workload(spec).runs)]
    elif isinstance(spec, auxiliary.DiagnosticsSpec):
        inputs = (each.spec for each in recipe.parents)
        probed = [each.encoder for each in inputs if isinstance(each, auxiliary.EncoderSpec)]
    return steps + sum(2 * setup.probe.size for setup in probed)


def _replay_capacity(spec: JobSpec) -> int:
    """The transitions whose observations a job keeps. Frozen features are too few to count."""
    match spec:
        case auxiliary.EncoderSpec() | auxiliary.PretrainTuningSpec() if spec.encoder.pretraining:
            return spec.encoder.pretraining.learning.replay_capacity
        case auxiliary.RunSpec() | auxiliary.TuningSpec() | auxiliary.TeacherSpec():
            if not isinstance(spec.agent.transfer, auxiliary.Frozen):
                return spec.agent.learning.replay_capacity
    return 0


def resources(recipe: Recipe, trial: Manifest | None = None) -> dict[str, int]:
    """Upper bounds in Snakemake's units, with room for a slow node and for compiling."""
    memory = 2000 if on_torch(recipe.code) or recipe.stage == "trial" else 1000
    if trial and recipe.stage in PLAYING_STAGES:
        frames = 2 * (_replay_capacity(recipe.spec) + trial["facts"]["step_limit"]) + WORKING_FRAMES
        memory += trial["provenance"]["peak_memory_mb"]
        memory += frames * 4 * prod(trial["facts"]["shape"]) // 10**6
    return {"mem_mb": memory, "runtime": 3 + ceil(2 * longest_seconds(recipe, trial) / 60)}
