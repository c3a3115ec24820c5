"""What each trained artifact cost, from its manifest."""

from collections.abc import Iterable

import polars as pl

from gvflab.specs import auxiliary, predecessor
from gvflab.specs.base import JobSpec
from gvflab.specs.stages import spec_of
from gvflab.store.manifest import Manifest

SCHEMA = {
    **dict.fromkeys(("stage", "environment", "policy", "cumulant"), pl.String),
    "updates": pl.Int64,
    **dict.fromkeys(("seconds", "start_up_seconds", "peak_memory_mb"), pl.Float64),
    **dict.fromkeys(("backend", "artifact"), pl.String),
}


def costs(manifests: Iterable[Manifest]) -> pl.DataFrame:
    rows = []
    for manifest in manifests:
        if "updates" not in manifest["facts"] or manifest["stage"] == "cartpole_choice":
            continue
        spec = spec_of(manifest)
        environment, policy, cumulant = _names(spec)
        row = {
            "stage": manifest["stage"],
            "environment": environment,
            "policy": policy,
            "cumulant": cumulant,
            "updates": manifest["facts"]["updates"],
            "backend": "torch" if _trains_on_torch(spec) else "compiled",
            "artifact": manifest["key"],
        }
        rows.append({name: manifest["provenance"].get(name) for name in SCHEMA} | row)
    return pl.DataFrame(rows, schema=SCHEMA)


def _names(spec: JobSpec) -> tuple[str | None, str | None, str | None]:
    """A job's environment, its policy or method, and its cumulant."""
    match spec:
        case auxiliary.ExperimentSpec(identity=identity):
            return identity.environment, identity.policy, identity.cumulant
        case predecessor.ChainErrorsSpec() | predecessor.ChainBestSpec():
            return spec.chain.name, spec.method, None
        case predecessor.ChainCreditSpec():
            return spec.chain.name, None, None
        case predecessor.CartPoleSpec() | predecessor.CartPoleTuningSpec():
            return "cartpole", spec.problem.method, None
    return None, None, None


def _trains_on_torch(spec: JobSpec) -> bool:
    match spec:
        case auxiliary.EncoderSpec() | auxiliary.PretrainTuningSpec():
            backend = (spec.encoder.pretraining or spec.encoder).backend
        case auxiliary.RunSpec() | auxiliary.TuningSpec() | auxiliary.TeacherSpec():
            backend = spec.agent.backend
        case _:
            return False
    return "torch" in backend.module
