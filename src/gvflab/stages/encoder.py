"""Pre-train one encoder (or only initialise it), and freeze it with its centring."""

from typing import Any

import numpy as np
import pyarrow as pa

from gvflab.auxiliary.cumulants.cumulant import Cumulant
from gvflab.auxiliary.freezing import Centring, Probe, probe_features
from gvflab.auxiliary.policies.policy import Policy, Values
from gvflab.auxiliary.pretraining import Pretrained, Pretraining, pretrain
from gvflab.environments.environment import Environment
from gvflab.environments.exact import optimal_action_values
from gvflab.environments.tabulated import Tabulated
from gvflab.stages import parts
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.streams import stream


def build(settings: Settings, inputs: Inputs) -> Product:
    settings, environment = parts.world(settings, inputs)
    backend = parts.backend(settings["network"])
    architecture = parts.architecture(settings["network"], environment.shape)
    rng = stream("encoder", settings["identity"])
    files: dict[str, Any] = {}
    facts: dict[str, Any] = {"updates": 0, "shape": list(environment.shape)}
    if "policy" in settings:
        result = _pretrain(settings, inputs, environment, rng)
        heads = result.learner.weights()
        weights = {name: heads.pop(name) for name in list(heads) if not name.startswith("head.")}
        files["heads.safetensors"] = heads
        files["visits.safetensors"] = {"visits": result.visits}
        files["training.parquet"] = pa.table(result.history.columns())
        questions = result.learner.questions
        facts |= {name: getattr(result, name) for name in ("episodes", "steps", "gvf_fit")}
        facts["diverged"] = result.diverged or result.exploded
        facts |= {"updates": result.learner.updates, "step_size": result.learner.learning.step_size}
        facts["heads"] = [questions.actions, len(questions.discounts), questions.signals]
    else:
        weights = backend.initial_weights(architecture, rng)
    features, _ = probe_features(
        environment,
        backend.function(architecture, weights),
        Probe(**settings["probe"]),
        stream("probe", settings["identity"]["environment"]),
    )
    files["weights.safetensors"] = weights
    files["centring.safetensors"] = vars(Centring.of(features))
    return Product(files, facts | {"constant": bool((features == features[0]).all())})


def _pretrain(
    settings: Settings, inputs: Inputs, environment: Environment, rng: np.random.Generator
) -> Pretrained:
    budget = dict(settings["pretraining"])
    for source in inputs.get("budget", ()):
        budget["steps"] = source.facts["steps"]
    return pretrain(
        environment,
        parts.component(settings["policy"], Policy),
        parts.component(settings["cumulant"], Cumulant)(environment),
        parts.agent(settings, environment, parts.step_size(settings, inputs)),
        Pretraining(**budget),
        rng,
        _main_task_values(settings, inputs, environment),
        fit_steps=settings["probe"]["size"],
    )


def _main_task_values(
    settings: Settings, inputs: Inputs, environment: Environment
) -> Values | None:
    if "optimal_discount" in settings:
        assert isinstance(environment, Tabulated)
        q = optimal_action_values(environment.table, settings["optimal_discount"])
        return lambda state: q[state, :, None]
    for teacher in inputs.get("teacher", ()):
        agent = parts.agent(teacher.settings, environment, teacher.settings["step_size"])
        return agent.frozen_values(environment, teacher.read("weights.safetensors"))
    return None
