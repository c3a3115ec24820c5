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
CACHE_LINE, OVERRUN = 64, 256
"""In bytes."""


def padded_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
    """It starts on a cache line, and a kernel may run a few vectors past its end."""
    size = prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE + OVERRUN, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def is_constant(array: Any) -> bool:
    """An environment may show a frame again as the same read-only array."""
    return isinstance(array, np.ndarray) and array.base is None and not array.flags.writeable


class ArrayCache(Generic[T]):
    """A function that works a constant array out only once."""

    def __init__(self, function: Callable[[Array], T]) -> None:
        self._function, self._known = function, dict[int, tuple[T, object]]()

    def __call__(self, array: Array) -> T:
        if found := self._known.get(key := id(array)):
            return found[0]
        result, known = self._function(array), self._known
        if is_constant(array):
            known[key] = result, weakref.ref(array, lambda _: known.pop(key, None))
        return result

    def forget(self) -> None:
        self._known.clear()
