"""Records that point at NumPy arrays, so that a kernel takes a whole learner as one address.

Numba spends about 0.1 µs on every array that crosses from Python, and a network has dozens.
"""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

from gvflab.jit import inline

VIEW = np.dtype([("address", np.int64), ("rows", np.int64), ("columns", np.int64)])
VIEWED_TYPES = (np.float32, np.int64, np.uint32, np.uint8)


class Records:
    """A record for each mapping. An array becomes a view of it as a matrix, and is kept alive."""

    def __init__(self, dtype: np.dtype[Any], *contents: Mapping[str, Any]) -> None:
        self.table = np.zeros(len(contents), dtype)
        self.fields: list[dict[str, Any]] = [{} for _ in contents]
        self.address = self.table.ctypes.data
        for index, fields in enumerate(contents):
            self.update(index, **fields)

    def update(self, index: int, **fields: Any) -> None:
        self.fields[index] |= fields
        for name, value in fields.items():
            if isinstance(value, np.ndarray):
                assert value.flags.c_contiguous
                assert value.dtype.names or value.dtype in VIEWED_TYPES
                value = (value.ctypes.data, len(value), prod(value.shape[1:]))
            self.table[name][index] = value


def _accessor(dtype: Any, dimensions: int) -> Any:
    """A function from a view to its array, for kernels. The array has no reference count."""
    kind = types.Array(dtype, dimensions, "C")

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = builder.bitcast(values[0], cgutils.intp_t.as_pointer())
        address, *shape = (builder.load(cgutils.gep(builder, fields, i)) for i in range(3))
        item = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(dtype)))
        array = context.make_array(kind)(context, builder)
        context.populate_array(
            array,
            data=builder.inttoptr(address, array.data.type),
            shape=shape[:dimensions],
            strides=[builder.mul(shape[1], item), item][-dimensions:],
            itemsize=item,
            meminfo=None,
        )
        return array._getvalue()

    return intrinsic(lambda _, view: (kind(view), emit))


def list_of(dtype: np.dtype[Any]) -> Any:
    return _accessor(from_dtype(dtype), 1)


def record_at(dtype: np.dtype[Any]) -> Any:
    """A function from an address to the record there, for kernels."""
    kind = from_dtype(dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(kind))

    return intrinsic(lambda _, address: (kind(address), emit))


@inline
def point_at(view: Any, whole: Any, row: Any) -> None:
    """Make a view start at this row of another, whose values have four bytes each."""
    view.address = whole.address + 4 * row * whole.columns


floats = _accessor(types.float32, 2)
integers = _accessor(types.int64, 2)
masks = _accessor(types.uint32, 2)
packed_bits = _accessor(types.uint8, 2)
integer_list = _accessor(types.int64, 1)
