"""What all specs have in common."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import PurePath
from typing import Any, ClassVar

from msgspec import Struct, structs


class Spec(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A record that goes into a key, and comes back from a manifest unchanged."""


class JobSpec(Spec, frozen=True, kw_only=True):
    """Everything that one job is told, apart from its inputs."""

    stage: ClassVar[str]


class Component(Spec, frozen=True, kw_only=True):
    """A class that a job loads by the name of its module: gvflab's own, or a user's file."""

    module: str
    options: dict[str, Any] = {}  # msgspec makes a new one for each instance.
    """The keyword arguments of its class, packed as JSON."""


def components(value: object) -> Iterator[Component]:
    """Every component within a spec, at any depth."""
    if isinstance(value, Component):
        yield value
    elif isinstance(value, Struct):
        for field in structs.astuple(value):
            yield from components(field)


def module_of_file(kind: str, path: str) -> str:
    """The name under which a user's file, of a kind such as `policies`, is imported.

    The prefix keeps a file such as `signal.py` from standing in for a library. The path's hash
    keeps apart two files of one name, which may read different data even if their text is equal.
    """
    name = PurePath(path).stem.replace(".", "_")
    return f"user_{kind}_{name}_{sha256(path.encode()).hexdigest()[:8]}"
