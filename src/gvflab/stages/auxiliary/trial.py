"""Try an environment for a few steps, so that what cannot work stops the build before training."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from math import prod

import numpy as np

from gvflab.auxiliary.cumulants.observation import NextObservation
from gvflab.environments.trial import TrialReport, try_out
from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture
from gvflab.learners.replay import check_size, stored_values
from gvflab.progress import log
from gvflab.specs.auxiliary import TrialSpec
from gvflab.specs.environments import StepLimit, Stepped
from gvflab.stages.auxiliary.main_task import task_of
from gvflab.stages.components import World, make_environment
from gvflab.stages.contract import Inputs, Product


def build(spec: TrialSpec, inputs: Inputs) -> Product:
    name = spec.environment.name
    source = _try(spec.source, spec.task.step_limit) if spec.source else None
    report = _try(spec.environment, spec.task.step_limit)
    if spec.source and source and source.shape != report.shape:
        raise UserError(
            f"tasks.{name}.pretrain_on: {spec.source.name} has observations of shape "
            f"{source.shape} there, and {name} of shape {report.shape}. One encoder cannot "
            "read both."
        )
    with _naming(name):
        sizes = _check_settings(spec, report)
    notes = [f"{name}: {note}" for note in report.notes]
    if spec.source and source:
        notes += [f"{spec.source.name}, for pre-training: {note}" for note in source.notes]
    facts = {
        "shape": list(report.shape),
        "range": [report.lowest, report.highest],
        "actions": report.actions,
        "step_limit": report.step_limit,
        "steps": report.steps,
        "episode_steps": report.episode_steps,
        "notes": notes,
    }
    return Product({}, facts | sizes, asdict(report.timings))


def _try(spec: Stepped, step_limit: StepLimit) -> TrialReport:
    with _naming(spec.name):
        limit = None if step_limit == "registered" else step_limit
        report = try_out(lambda: make_environment(spec), limit)
    log.info("%s has %s", spec.name, report)
    return report


def _check_settings(spec: TrialSpec, report: TrialReport) -> dict[str, int]:
    """Make what the training jobs will make from the settings, as far as that is quick.

    The sizes that it returns tell what a step of learning will cost.
    """
    world = World(spec.environment, [spec.task.step_limit])
    task = task_of(spec.task, world)
    if task.metric == "steps" and report.step_limit < task.step_limit:
        raise UserError(
            f"It ends its episodes by itself after {report.step_limit:,} steps, so under `metric: "
            f"steps` a failure would look like a success. Set `step_limit: {report.step_limit}`."
        )
    convolutions = Architecture(report.shape, spec.convolutions).layers()
    cumulant = NextObservation(world.environment, crop=spec.crop, cell=spec.cell)
    most_steps = max(task.most_steps, spec.pretrain_episodes * task.step_limit)
    check_size(min(spec.replay_capacity, most_steps), stored_values(report.shape, report.binary))
    products = (prod(layer.output[:2]) * prod(layer.weight_shape) for layer in convolutions)
    return {
        "signals": len(cumulant.sense(np.zeros(report.shape, np.float32))),
        "convolution_products": sum(products),
        "convolved_values": prod(convolutions[-1].output if convolutions else report.shape),
    }


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Whatever goes wrong within becomes a message that names the environment."""
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        raise UserError(
            cause if name in cause else f"{name} cannot be trained on. {cause}"
        ) from error
