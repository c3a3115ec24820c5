"""Copying a layer's inputs into the rows of its `x`, and its gradients back."""

from typing import Any

from gvflab.jit import inner
from gvflab.learners.compiled.vector import LANES, load, load_bits, store, zeros
from gvflab.learners.compiled.views import floats, integers, packed_bits


@inner
def gather_observations(layer: Any) -> None:
    """Lay each row's taps side by side in the first layer's `x`, which makes it a dense layer.

    It copies whole vectors. What runs past a tap is overwritten by the next, or never read.
    """
    x, starts, offset = floats(layer.x), integers(layer.starts), floats(layer.resting)
    source, packed = floats(layer.source), packed_bits(layer.source)
    binary = layer.binary
    zero = zeros(1, LANES)
    run = layer.fan_in // starts.shape[1]
    for row in range(layer.count):
        for tap in range(starts.shape[1]):
            start = starts[row, tap]
            for i in range(0, run, LANES):
                if binary:
                    gathered = load_bits(packed, start + i)
                else:
                    gathered = load(source, 0, start + i, zero) - load(offset, 0, i, zero)
                store(x, row, tap * run + i, gathered)


@inner
def gather(layer: Any, below: Any) -> None:
    """``x = gain * y[reads]``, of the y below."""
    x, y, reads = floats(layer.x), floats(below.y), integers(layer.reads)[0]
    gain = layer.gain
    zero = zeros(1, LANES)
    for row in range(layer.count):
        read = reads[row]
        for i in range(0, x.shape[1], LANES):
            store(x, row, i, gain * load(y, read, i, zero))


@inner
def scatter(layer: Any, below: Any) -> None:
    """The reverse of `gather`, for gradients. They are added to the `dy` below."""
    dx, dy, reads = floats(layer.dx), floats(below.dy), integers(layer.reads)[0]
    gain = layer.gain
    zero = zeros(1, LANES)
    for row in range(layer.count):
        read = reads[row]
        for i in range(0, dx.shape[1], LANES):
            store(dy, read, i, load(dy, read, i, zero) + gain * load(dx, row, i, zero))
