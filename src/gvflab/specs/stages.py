"""The spec of each stage, for code that reads jobs of any stage."""

from collections.abc import Mapping
from typing import Any

from msgspec import convert

from gvflab.specs import auxiliary, outputs, predecessor
from gvflab.specs.base import JobSpec

SPECS: dict[str, type[JobSpec]] = {
    kind.stage: kind
    for module in (auxiliary, predecessor, outputs)
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, JobSpec) and hasattr(kind, "stage")
}


class RetiredSpec(JobSpec, frozen=True, kw_only=True, forbid_unknown_fields=False):
    """Stands for the spec of a stage that only an earlier release had."""


def spec_of(manifest: Mapping[str, Any]) -> JobSpec:
    """The spec that a manifest, or the order of a job, holds as JSON."""
    return convert(manifest["settings"], SPECS.get(manifest["stage"], RetiredSpec))


def identity_of(manifest: Mapping[str, Any]) -> auxiliary.ExperimentId | None:
    """None if the job is no part of an auxiliary-task experiment."""
    spec = spec_of(manifest)
    return spec.identity if isinstance(spec, auxiliary.ExperimentSpec) else None
