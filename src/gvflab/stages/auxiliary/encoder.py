"""Pre-train one encoder (or only initialise it), and freeze it with its centring."""

from typing import Any

import pyarrow as pa

from gvflab.auxiliary.freezing import Centring, Probe, probe_features
from gvflab.auxiliary.pretraining import Pretraining, pretrain
from gvflab.environments.environment import Environment
from gvflab.stages.auxiliary import agents, asking
from gvflab.stages.components import source_of, world
from gvflab.stages.contract import Inputs, Product, Settings
from gvflab.streams import stream

HEADS = ("gvfs.", "objective.")


def build(settings: Settings, inputs: Inputs) -> Product:
    settings, environment = world(settings, inputs)
    return make(settings, inputs, 0, environment, source_of(settings, inputs, environment))


def make(
    settings: Settings, inputs: Inputs, index: int, environment: Environment, source: Environment
) -> Product:
    """It learns in `source`, and is centred in the main task's `environment`."""
    backend = agents.backend(settings["network"])
    architecture = agents.architecture(settings["network"], environment.shape)
    rng = stream("encoder", settings["identity"])
    files: dict[str, Any] = {}
    facts: dict[str, Any] = {"updates": 0, "shape": list(environment.shape)}
    if "policy" in settings:
        budget = {name: n for name, n in settings["pretraining"].items() if name != "discounts"}
        for model in inputs.get("budget", ()):
            budget["steps"] = model.facts["steps"]
        result = pretrain(
            source,
            asking.auxiliary(settings, inputs, index, source),
            agents.agent(settings, source, agents.step_size(settings, inputs)),
            Pretraining(**budget),
            rng,
            fit_steps=settings["probe"]["size"],
        )
        learner, weights = result.learner, result.learner.weights()
        files["heads.safetensors"] = {
            n: weights.pop(n) for n in list(weights) if n.startswith(HEADS)
        }
        files["visits.safetensors"] = {
            "visits": result.visits.states,
            "taken": result.visits.taken,
            "opened": result.visits.opened,
        }
        files["training.parquet"] = pa.table(result.history.columns())
        facts |= {n: getattr(result, n) for n in ("episodes", "steps", "gvf_fit", "diverged")}
        facts |= {"updates": learner.updates, "step_size": agents.step_size(settings, inputs)}
        for questions, *_ in learner.heads:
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
