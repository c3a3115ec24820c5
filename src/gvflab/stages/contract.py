"""What a stage is given and what it returns.

A stage is a module with ``build(spec, inputs) -> Product``. It touches no file, so the same
function serves the pipeline and `gvflab verify`, and the store's code is in no training key.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from gvflab.specs.base import JobSpec

S = TypeVar("S", bound=JobSpec)
cleanups = ExitStack()
"""Run when the stage has returned, before its artifact is saved."""


class Input(Protocol):
    """A finished artifact."""

    @property
    def key(self) -> str: ...

    @property
    def stage(self) -> str: ...

    @property
    def facts(self) -> Mapping[str, Any]: ...

    @property
    def names(self) -> Sequence[str]:
        """The names of its files."""

    @property
    def lineage(self) -> Mapping[str, Mapping[str, Any]]:
        """Its manifest and those of all its ancestors, by key."""

    def spec(self, kind: type[S]) -> S:
        """What its job was told."""

    def data(self, name: str) -> bytes:
        """The bytes of one of its files, checked against its checksum."""

    def read(self, name: str) -> Any:
        """One of its files, decoded to what `Product.files` held."""


Inputs = Mapping[str, Sequence[Input]]
"""Inputs by role."""


@dataclass(frozen=True)
class Product:
    files: Mapping[str, Any]
    """By suffix: ``.safetensors`` a dict of arrays, ``.parquet`` an Arrow table, others bytes."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """A few JSON values for the manifest, such as `updates` and `score`. No timings."""
    timings: Mapping[str, float] = field(default_factory=dict)
    """Measured seconds, for the manifest's provenance. They are in no checksum."""
