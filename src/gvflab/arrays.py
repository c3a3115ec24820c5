"""The arrays that learning code passes around."""

import weakref
from collections.abc import Callable
from math import prod
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Weights = dict[str, Array]
"""A network's parameters, named and laid out as in its PyTorch `state_dict`."""
Observation = Any
"""A float32 array or, in a tabulated environment, the integer id of one."""
T = TypeVar("T")
CACHE_LINE = 64
OVERRUN = 256
"""The bytes by which a kernel may run past an array's end."""


def padded_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
    """An array of zeros that starts on a cache line, and has room after its end for overruns."""
    size = prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE + OVERRUN, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def is_constant(array: Any) -> bool:
    """Whether it can never change. An environment may show a frame again as such an array."""
    return isinstance(array, np.ndarray) and array.base is None and not array.flags.writeable


class ArrayCache(Generic[T]):
    """A function that works a constant array out only once."""

    def __init__(self, function: Callable[[Array], T]) -> None:
        self._function = function
        self._known: dict[int, tuple[T, object]] = {}

    def __call__(self, array: Array) -> T:
        if found := self._known.get(key := id(array)):
            return found[0]
        result = self._function(array)
        known = self._known  # The callback must not keep the cache alive.
        if is_constant(array):
            known[key] = result, weakref.ref(array, lambda _: known.pop(key, None))
        return result

    def forget(self) -> None:
        self._known.clear()
