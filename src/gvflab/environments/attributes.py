"""The data that an environment holds, in a form that two constructions can be compared by."""

import hashlib
import sys
import time
from collections.abc import Iterator, Mapping
from itertools import islice
from numbers import Real
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np

MOST_VALUES = 200_000
DEEPEST = 30
CLOCKS = (time.time, time.monotonic, time.perf_counter)


def clock_readings() -> list[float]:
    return [clock() for clock in CLOCKS]


def attributes_of(environment: object, started: list[float]) -> list[tuple[str, object]]:
    """The path and value of each number, array and collection that it holds, at any depth.

    Left out is what differs harmlessly: a lone text such as a temporary path, a time since the
    `clock_readings` in `started`, and the insides of Python's own objects and Gymnasium's wrappers.
    """
    periods = list(zip(started, clock_readings(), strict=True))
    visited: set[int] = set()

    def walk(value: Any, path: str, depth: int) -> Iterator[tuple[str, object]]:
        if isinstance(value, float) and any(start <= value <= end for start, end in periods):
            return
        if isinstance(value, Real | np.bool_ | str):
            yield path, repr(value)
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            yield path, hashlib.sha256(value.tobytes()).digest()
        elif depth < DEEPEST and id(value) not in visited:
            visited.add(id(value))
            for step, part in _parts(value):
                yield from walk(part, path + step, depth + 1)

    return list(islice(walk(environment, "", 0), MOST_VALUES))


def _parts(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, part in list(value.items()):
            if isinstance(key, int | tuple):  # Such as a position.
                yield f"[{key!r}]", key
            if not isinstance(part, str):
                yield f"[{key!r}]", part
    elif isinstance(value, list | tuple | np.ndarray):
        for index, part in enumerate(value.flat if isinstance(value, np.ndarray) else value):
            yield f"[{index}]", part
    elif isinstance(value, set | frozenset):
        for part in sorted(value, key=repr):
            yield "", part
    elif type(value).__module__.startswith("gymnasium.wrappers"):
        if isinstance(value, gymnasium.Wrapper):
            yield ".env", value.env
    elif _is_data(value):
        for name, part in getattr(value, "__dict__", {}).items():
            if not isinstance(part, str):
                yield f".{name}", part


def _is_data(value: Any) -> bool:
    package = type(value).__module__.partition(".")[0]
    return package not in sys.stdlib_module_names and not isinstance(value, type | ModuleType)
