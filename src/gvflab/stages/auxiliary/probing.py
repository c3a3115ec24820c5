"""An encoder's features on an environment's probe states."""

from gvflab.arrays import Array
from gvflab.auxiliary.freezing import Encode, Probe, probe_features
from gvflab.specs.auxiliary import ExperimentId, ProbeSpec
from gvflab.stages.components import World
from gvflab.streams import stream


def probed_features(world: World, identity: ExperimentId, encode: Encode, spec: ProbeSpec) -> Array:
    """The states depend on the environment alone, so they are the same for every condition."""
    probe = Probe(spec.size, world.steps(spec.step_limit))
    rng = stream("probe", identity.environment)
    features, _ = probe_features(world.environment, encode, probe, rng)
    return features
