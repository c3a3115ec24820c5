"""Pre-train one encoder (or only initialise it), and freeze it with its centring."""

from typing import Any

import pyarrow as pa

from gvflab.auxiliary.freezing import Centring
from gvflab.auxiliary.pretraining import Pretraining, pretrain
from gvflab.learners.architecture import AUXILIARY_HEADS
from gvflab.specs.auxiliary import EncoderSetup, EncoderSpec, ExperimentId, PretrainingSpec
from gvflab.specs.environments import EnvironmentSpec
from gvflab.stages.auxiliary import agents
from gvflab.stages.auxiliary.probing import probed_features
from gvflab.stages.components import World, asked_steps
from gvflab.stages.contract import Inputs, Product


def build(spec: EncoderSpec, inputs: Inputs) -> Product:
    maker = EncoderMaker(spec.environment, spec.encoder, inputs)
    if spec.encoder.pretraining is None:
        return maker.make_untrained(spec.identity)
    return maker.make(spec.identity, agents.step_size_of(spec.step_size, inputs))


class EncoderMaker:
    """Makes a condition's encoders, in the environment of their pre-training."""

    def __init__(self, environment: EnvironmentSpec, setup: EncoderSetup, inputs: Inputs) -> None:
        self._world = World(environment, setup.step_limits, inputs.get("grid", ()))
        self._setup = setup
        self._inputs = inputs
        self._backend = agents.backend_of(setup.backend)
        self._shape = self._world.environment.shape

    def make_untrained(self, identity: ExperimentId) -> Product:
        rng = agents.stream_of("encoder", identity)
        architecture = agents.architecture_of(self._setup.network, self._shape, identity.block)
        weights = self._backend.initial_weights(architecture, rng)
        return self._centred(identity, {"weights.safetensors": weights}, {"updates": 0})

    def make(self, identity: ExperimentId, step_size: float, position: int = 0) -> Product:
        """Pre-train one encoder. `position` is that of its teacher among the inputs."""
        spec = self._setup.pretraining
        assert spec
        teacher = agents.input_at(self._inputs, "teacher", position)
        environment = self._world.environment
        result = pretrain(
            environment,
            agents.auxiliary_task_of(spec.auxiliary, environment, teacher),
            agents.pretraining_agent(self._setup, self._shape, step_size, identity.block),
            self._budget(spec),
            agents.stream_of("encoder", identity),
            fit_steps=self._setup.probe.size,
        )
        weights = result.learner.weights()
        heads = {
            name: weights.pop(name) for name in list(weights) if name.startswith(AUXILIARY_HEADS)
        }
        visits = result.visits
        files = {
            "weights.safetensors": weights,
            "heads.safetensors": heads,
            "visits.safetensors": {
                "visits": visits.states,
                "taken": visits.taken,
                "opened": visits.opened,
            },
            "training.parquet": pa.table(result.history.columns()),
        }
        facts: dict[str, Any] = {
            "updates": result.learner.updates,
            "step_size": step_size,
            "episodes": result.episodes,
            "steps": result.steps,
            "gvf_fit": result.gvf_fit,
            "gvf_fit_without_offsets": result.gvf_fit_without_offsets,
            "diverged": result.diverged,
        }
        if result.learner.heads:
            gvfs = result.learner.heads[-1].spec
            facts["heads"] = [gvfs.actions, len(gvfs.discounts), gvfs.signals]
        return self._centred(identity, files, facts)

    def _budget(self, spec: PretrainingSpec) -> Pretraining:
        step_limit = asked_steps(spec.step_limit, self._world.environment)
        if "budget" in self._inputs:
            return Pretraining(step_limit, steps=self._inputs["budget"][0].facts["steps"])
        return Pretraining(step_limit, spec.episodes, spec.steps)

    def _centred(
        self, identity: ExperimentId, files: dict[str, Any], facts: dict[str, Any]
    ) -> Product:
        architecture = agents.architecture_of(self._setup.network, self._shape)
        encode = self._backend.function(architecture, files["weights.safetensors"])
        features = probed_features(self._world, identity, encode, self._setup.probe)
        measured = {
            "shape": list(self._shape),
            "constant": bool((features == features[0]).all()),
        }
        centring = {"centring.safetensors": vars(Centring.of(features))}
        return Product(files | centring, facts | measured)
