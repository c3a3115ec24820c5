"""Portable vector arithmetic for Numba.

A *tile* is a small float32 matrix, a multiple of `LANES` wide, that stays in registers. It has
``+ - * /``, which broadcast as NumPy's do. Where a function takes `rows`, that is one index or a
tuple of them. Everything here is target-independent LLVM IR, which LLVM lowers to AVX-512, AVX2 or
NEON. No operation hides a NaN in its first operand.
"""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any

from llvmlite import ir
from llvmlite.binding import get_host_cpu_features
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16 if "+avx512f" in (config.CPU_FEATURES or get_host_cpu_features().flatten()) else 8
WORD = 64
"""The number of values that one bit mask covers."""

_VECTOR, _INTEGERS = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), cgutils.int32_t))
_MAY_FUSE = ("contract",)


class Tile(types.Type):
    def __init__(self, rows: int, vectors: int) -> None:
        self.rows, self.vectors = rows, vectors
        super().__init__(f"Tile({rows}, {vectors})")


@register_model(Tile)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, tile: Tile) -> None:
        super().__init__(manager, tile, ir.ArrayType(_VECTOR, tile.rows * tile.vectors))


def _spread(builder: Any, number: Any, kind: Any = _VECTOR) -> Any:
    first = builder.insert_element(kind(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _vectors(context: Any, builder: Any, kind: Any, value: Any, shape: Tile) -> list[Any]:
    """The vectors of a tile or a number, broadcast to a shape."""
    places = list(product(range(shape.rows), range(shape.vectors)))
    if not isinstance(kind, Tile):
        return [_spread(builder, context.cast(builder, value, kind, types.float32))] * len(places)
    own = cgutils.unpack_tuple(builder, value)
    return [own[row % kind.rows * kind.vectors + n % kind.vectors] for row, n in places]


def _count(indices: Any) -> int:
    return len(indices) if isinstance(indices, types.BaseTuple) else 1


def _starts(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """A pointer to each value of ``matrix[rows, columns]``."""
    matrix = context.make_array(kinds[0])(context, builder, values[0])
    indices = [
        cgutils.unpack_tuple(builder, value)
        if isinstance(kind, types.BaseTuple)
        else [context.cast(builder, value, kind, types.intp)]
        for kind, value in zip(kinds[1:3], values[1:3], strict=True)
    ]
    pointer = cgutils.get_item_pointer
    return [pointer(context, builder, kinds[0], matrix, index) for index in product(*indices)]


def _pointers(context: Any, builder: Any, kinds: Any, values: Any, count: int) -> list[Any]:
    """Pointers to `count` vectors from each of ``matrix[rows, column]`` on."""
    return [
        builder.gep(builder.bitcast(start, _VECTOR.as_pointer()), [cgutils.intp_t(n)])
        for start in _starts(context, builder, kinds, values)
        for n in range(count)
    ]


def _bits_at(context: Any, builder: Any, kind: Any, packed: Any, position: Any) -> Any:
    first = context.make_array(kind)(context, builder, packed).data
    byte = builder.gep(first, [builder.lshr(position, cgutils.intp_t(3))])
    word = builder.load(builder.bitcast(byte, cgutils.intp_t.as_pointer()), align=1)
    return builder.lshr(word, builder.and_(position, cgutils.intp_t(7)))


def _call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, **flags)


def _lanewise(operation: Callable[..., Any], *kinds: Any) -> Any:
    tiles = [kind for kind in kinds if isinstance(kind, Tile)]
    shape = Tile(max(tile.rows for tile in tiles), max(tile.vectors for tile in tiles))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [
            _vectors(context, builder, kind, value, shape)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        results = [operation(builder, *vectors) for vectors in zip(*operands, strict=True)]
        return cgutils.pack_array(builder, results)

    return shape(*kinds), emit


def _define(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanewise(lambda ops, x, y: getattr(ops, instruction)(x, y, flags=_MAY_FUSE), a, b)

    @overload(symbol)
    def resolve(a, b):  # type: ignore[no-untyped-def]  # Numba compares the two signatures.
        if isinstance(a, Tile) or isinstance(b, Tile):
            return lambda a, b: apply(a, b)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def sqrt(_: Any, tile: Any) -> Any:
    return _lanewise(lambda ops, x: _call(ops, f"llvm.sqrt.v{LANES}f32", _VECTOR, x), tile)


@intrinsic
def where_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """``np.where(a > b, then, otherwise)``"""

    def choose(ops: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return ops.select(ops.fcmp_ordered(">", a, b), then, otherwise)

    return _lanewise(choose, a, b, then, otherwise)


@intrinsic
def at_least(_: Any, tile: Any, floor: Any) -> Any:
    return _lanewise(
        lambda ops, x, low: ops.select(ops.fcmp_ordered("<", x, low), low, x), tile, floor
    )


@intrinsic
def shift_in(_: Any, marks: Any, tile: Any) -> Any:
    """``marks << 1 | (tile != 0)``, with the lanes of `marks` taken as integers."""

    def shift(ops: Any, marks: Any, x: Any) -> Any:
        bits = ops.zext(ops.fcmp_unordered("!=", x, _VECTOR(None)), _INTEGERS)
        marks = ops.bitcast(marks, _INTEGERS)
        return ops.bitcast(ops.or_(ops.add(marks, marks), bits), _VECTOR)

    return _lanewise(shift, marks, tile)


@intrinsic(prefer_literal=True)
def zeros(_: Any, rows: Any, columns: Any) -> Any:
    """A tile of zeros. Its shape must be a constant."""
    tile = Tile(rows.literal_value, columns.literal_value // LANES)
    return tile(rows, columns), lambda context, *_: context.get_constant_null(tile)


@intrinsic
def height(_: Any, tile: Any) -> Any:
    return types.intp(tile), lambda *_: cgutils.intp_t(tile.rows)


@intrinsic
def width(_: Any, tile: Any) -> Any:
    return types.intp(tile), lambda *_: cgutils.intp_t(tile.vectors * LANES)


@intrinsic
def span(_: Any, first: Any, end: Any, like: Any) -> Any:
    """An index for each row of `like`, from `first` on. The last one before `end` may repeat."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        last = builder.sub(values[1], cgutils.intp_t(1))
        later = [builder.add(values[0], cgutils.intp_t(n)) for n in range(1, like.rows)]
        later = [builder.select(builder.icmp_signed("<", n, last), n, last) for n in later]
        return cgutils.pack_array(builder, [values[0], *later])

    return types.UniTuple(types.intp, like.rows)(types.intp, types.intp, like), emit


@intrinsic
def picked(_: Any, integers: Any, row: Any, columns: Any) -> Any:
    """``integers[row, columns]``, as a tuple."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _starts(context, builder, signature.args, values)
        return cgutils.pack_array(builder, [builder.load(at) for at in pointers])

    return types.UniTuple(integers.dtype, len(columns))(integers, row, columns), emit


@intrinsic
def numbers(_: Any, matrix: Any, rows: Any, columns: Any) -> Any:
    """The values of ``matrix[rows, columns]``, as a column to broadcast."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _starts(context, builder, signature.args, values)
        return cgutils.pack_array(builder, [_spread(builder, builder.load(at)) for at in pointers])

    return Tile(_count(rows) * _count(columns), 1)(matrix, rows, columns), emit


@intrinsic
def load(_: Any, matrix: Any, rows: Any, column: Any, like: Any) -> Any:
    """The tile from ``matrix[rows, column]`` on, as wide as `like`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _pointers(context, builder, signature.args, values, like.vectors)
        return cgutils.pack_array(builder, [builder.load(at, align=4) for at in pointers])

    return Tile(_count(rows), like.vectors)(matrix, rows, column, like), emit


@intrinsic
def load_bits(_: Any, packed: Any, position: Any) -> Any:
    """One vector of 0 and 1, from the bits of a matrix of bytes from this bit's position on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = builder.trunc(_bits_at(context, builder, packed, *values), cgutils.int32_t)
        words = _spread(builder, word, _INTEGERS)
        bits = builder.lshr(words, _INTEGERS(list(range(LANES))))
        bits = builder.and_(bits, _INTEGERS([1] * LANES))
        return cgutils.pack_array(builder, [builder.sitofp(bits, _VECTOR)])

    return Tile(1, 1)(packed, types.intp), emit


@intrinsic
def bits_at(_: Any, packed: Any, position: Any) -> Any:
    """At least 57 bits of a matrix of bytes, from this bit's position on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _bits_at(context, builder, packed, *values)

    return types.int64(packed, types.intp), emit


@intrinsic
def store(_: Any, matrix: Any, rows: Any, column: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for i, at in enumerate(_pointers(context, builder, signature.args, values, tile.vectors)):
            builder.store(builder.extract_value(values[3], i), at, align=4)

    assert _count(rows) == tile.rows
    return types.void(matrix, rows, column, tile), emit


@intrinsic
def transpose_block(_: Any, source: Any, row: Any, column: Any, target: Any, top: Any) -> Any:
    """Copy the square of side `LANES` at ``source[row, column]`` to ``target[top, row]``."""

    def zipped(first: int) -> Any:
        """In each four lanes, two values of one vector in turn with two of another."""
        return _INTEGERS([n // 4 * 4 + first + n % 4 // 2 + n % 2 * LANES for n in range(LANES)])

    def swapped(side: int, first: int) -> Any:
        """`side` values of one vector in turn with as many of another."""
        return _INTEGERS([(n & ~side) + first + (LANES if n & side else 0) for n in range(LANES)])

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def line(matrix: Any, kind: Any, first: Any, left: Any, n: int) -> Any:
            at = (matrix, builder.add(first, first.type(n)), left)
            return _pointers(context, builder, (kind, row, column), at, 1)[0]

        lines = [
            builder.load(line(values[0], source, values[1], values[2], n), align=4)
            for n in range(LANES)
        ]
        # Two rounds of zipping transpose each square of side 4, with shuffles that stay within
        # 128 bits and are cheap. Then those squares change places.
        for _ in range(2):
            pairs = [(lines[n], lines[n + 2]) for n in range(LANES) if n % 4 < 2]
            lines = [
                builder.shuffle_vector(a, b, zipped(half)) for a, b in pairs for half in (0, 2)
            ]
        for side in (4, 8)[: LANES // 8]:
            lines = [
                builder.shuffle_vector(lines[n & ~side], lines[n | side], swapped(side, n & side))
                for n in range(LANES)
            ]
        for n, vector in enumerate(lines):
            builder.store(vector, line(values[3], target, values[4], values[1], n), align=4)

    return types.void(source, row, column, target, top), emit


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        (at,) = _starts(context, builder, signature.args, values)
        read, second_level, data = map(cgutils.int32_t, (0, 2, 1))
        at = builder.bitcast(at, cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), at, read, second_level, data)

    return types.void(matrix, row, column), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (lanes,) = cgutils.unpack_tuple(builder, values[0])
        name, start = f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType()(-0.0)
        return _call(builder, name, start.type, start, lanes, fastmath=("reassoc",))

    return types.float32(vector), emit


@intrinsic(prefer_literal=True)
def nonzero_bits(_: Any, matrix: Any, rows: Any, column: Any, count: Any) -> Any:
    """A mask of a constant `count` of columns from `column` on: 1 where any row is not zero."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = ir.VectorType(cgutils.int32_t, count.literal_value)
        word = wide(None)
        for at in _starts(context, builder, signature.args, values):
            word = builder.or_(word, builder.load(builder.bitcast(at, wide.as_pointer()), align=4))
        is_nonzero = builder.icmp_unsigned("!=", word, wide(None))
        return builder.zext(builder.bitcast(is_nonzero, ir.IntType(wide.count)), ir.IntType(WORD))

    return types.int64(matrix, rows, column, count), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest 1. ``bits &= bits - 1`` clears it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), emit
