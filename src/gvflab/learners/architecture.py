"""The shape of a network, and its initial weights."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod, sqrt
from typing import Any, NamedTuple

import numpy as np

from gvflab.arrays import Weights
from gvflab.errors import UserError

Shape = tuple[int, ...]
CENTRING = ("shift", "scale")
"""Among a centred network's weights. They are not learned."""


class Layer(NamedTuple):
    name: str
    input: Shape
    """(features,) or (height, width, channels)."""
    output: Shape
    reads: int
    """The index of the layer below."""
    kernel: int | None = None
    """None in a dense layer."""
    stride: int = 1
    relu: bool = True

    @property
    def weight_shape(self) -> Shape:
        if self.kernel is None:
            return (self.output[-1], prod(self.input))
        return (self.output[-1], self.input[-1], self.kernel, self.kernel)


@dataclass(frozen=True)
class Architecture:
    """An encoder of ReLU layers, and on it a head whose last layer is linear, and linear GVFs.

    Any of the three may be empty.
    """

    input: Shape
    convolutions: tuple[tuple[int, int, int], ...] = ()
    """Kernel, stride and channels of each. They apply to images only."""
    dense: tuple[int, ...] = ()
    head: tuple[int, ...] = ()
    custom: Callable[[Shape], Any] | None = None
    """Makes an `nn.Module` to stand in for the convolutions and dense layers."""
    gvfs: int = 0
    """The number of their outputs."""
    centred: bool = False
    """The head reads ``(features - shift) * scale``."""

    def layers(self) -> list[Layer]:
        layers: list[Layer] = []
        shape = self.input

        def add(name: str, output: Shape, **kind: Any) -> Shape:
            layers.append(Layer(name, shape, output, len(layers) - 1, **kind))
            return output

        for kernel, stride, channels in self.convolutions if len(shape) == 3 else ():
            if kernel > min(shape[:2]):
                raise UserError(
                    f"A convolution with kernel {kernel} does not fit its {shape[0]}×{shape[1]} "
                    "input. Change the task's `convolutions`."
                )
            output = (*((side - kernel) // stride + 1 for side in shape[:2]), channels)
            shape = add(f"encoder.layers.{len(layers)}", output, kernel=kernel, stride=stride)
        for width in self.dense:
            shape = add(f"encoder.layers.{len(layers)}", (width,))
        gvfs = Layer("gvfs.layers.0", shape, (self.gvfs,), len(layers) - 1, relu=False)
        for depth, width in enumerate(self.head):
            shape = add(f"head.layers.{depth}", (width,), relu=depth < len(self.head) - 1)
        return layers + [gvfs] * bool(self.gvfs)


def initial_weights(architecture: Architecture, rng: np.random.Generator) -> Weights:
    """PyTorch's default distribution, drawn by NumPy so that both back ends start alike."""
    weights = {}
    for layer in architecture.layers():
        bound = 1 / sqrt(prod(layer.weight_shape[1:]))
        for part, shape in ("weight", layer.weight_shape), ("bias", layer.weight_shape[:1]):
            weights[f"{layer.name}.{part}"] = rng.uniform(-bound, bound, shape).astype(np.float32)
    return weights
