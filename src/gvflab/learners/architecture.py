"""The shape of a network, and its initial weights."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod, sqrt
from typing import Any, NamedTuple

import numpy as np

from gvflab.arrays import Weights
from gvflab.errors import UserError

Shape = tuple[int, ...]
CENTRING = ("shift", "scale")
"""The names of a centred network's two constants, which are kept among its weights."""
AUXILIARY_HEADS = ("gvfs.", "objective.")
"""How the names of the weights begin that serve only an auxiliary task."""


class Layer(NamedTuple):
    name: str
    input: Shape
    """(features,) or (height, width, channels)."""
    output: Shape
    reads: int
    """The index of the layer below."""
    kernel: int | None = None
    """The side of a convolution's kernel, or None in a dense layer."""
    stride: int = 1
    relu: bool = True
    norm: str | None = None
    """The name of the layer normalisation before its ReLU, if it has one."""

    @property
    def weight_shape(self) -> Shape:
        if self.kernel is None:
            return (self.output[-1], prod(self.input))
        return (self.output[-1], self.input[-1], self.kernel, self.kernel)


@dataclass(frozen=True)
class Architecture:
    """An encoder of ReLU layers, and on it two heads: the main task's, and that of the GVFs.

    A head's last layer is linear. Any of the three parts may be empty.
    """

    input: Shape
    convolutions: tuple[tuple[int, int, int], ...] = ()
    """Kernel, stride and channels of each. They apply to images only."""
    dense: tuple[int, ...] = ()
    head: tuple[int, ...] = ()
    """The width of each layer of the main task's head, its output layer included."""
    custom: Callable[..., Any] | None = None
    """Makes an `nn.Module` from a shape, to stand in for the convolutions and dense layers."""
    gvfs: int = 0
    """The number of outputs of the GVFs' head."""
    centred: bool = False
    """The head reads ``(features - shift) * scale``."""
    gvf_head: tuple[int, ...] = ()
    """The width of each hidden layer between the encoder and the GVFs, if there are GVFs."""
    layer_norm: bool = False
    """Each of the `dense` layers is normalised before its ReLU."""
    index: int | None = None
    """The index of its block, which `custom` is given if it has a parameter `index`."""

    @property
    def gvf_widths(self) -> tuple[int, ...]:
        """The width of each layer of the GVFs' head, its output layer included."""
        return (*self.gvf_head, self.gvfs) if self.gvfs else ()

    def with_gvfs_of(self, weights: Weights) -> Architecture:
        """This architecture with the GVFs' head that these weights have, or none."""
        widths: list[int] = []
        while (bias := weights.get(f"gvfs.layers.{len(widths)}.bias")) is not None:
            widths.append(len(bias))
        return replace(self, gvf_head=tuple(widths[:-1]), gvfs=widths[-1] if widths else 0)

    def layers(self) -> list[Layer]:
        """The encoder's layers, then those of the main task's head, then those of the GVFs'."""
        layers = self.encoder_layers()
        features = layers[-1].output if layers else self.input
        last_of_encoder = len(layers) - 1
        for name, widths in ("head", self.head), ("gvfs", self.gvf_widths):
            shape, reads = features, last_of_encoder
            for depth, width in enumerate(widths):
                hidden = depth < len(widths) - 1
                layers.append(Layer(f"{name}.layers.{depth}", shape, (width,), reads, relu=hidden))
                shape, reads = (width,), len(layers) - 1
        return layers

    def encoder_layers(self) -> list[Layer]:
        layers: list[Layer] = []
        shape = self.input

        def add(output: Shape, kernel: int | None = None, stride: int = 1) -> Shape:
            depth = len(layers)
            name = f"encoder.layers.{depth}"
            norm = f"encoder.norms.{depth}" if self.layer_norm and kernel is None else None
            layers.append(Layer(name, shape, output, depth - 1, kernel, stride, norm=norm))
            return output

        if len(shape) == 3:
            for kernel, stride, channels in self.convolutions:
                if kernel > min(shape[:2]):
                    raise UserError(
                        f"A convolution with kernel {kernel} does not fit its "
                        f"{shape[0]}×{shape[1]} input. Change the task's `convolutions`."
                    )
                sides = ((side - kernel) // stride + 1 for side in shape[:2])
                shape = add((*sides, channels), kernel, stride)
        for width in self.dense:
            shape = add((width,))
        return layers


def initial_weights(architecture: Architecture, rng: np.random.Generator) -> Weights:
    """PyTorch's default distribution, drawn by NumPy so that both back ends start alike."""
    weights = {}
    for layer in architecture.layers():
        bound = 1 / sqrt(prod(layer.weight_shape[1:]))
        for part, shape in ("weight", layer.weight_shape), ("bias", layer.weight_shape[:1]):
            weights[f"{layer.name}.{part}"] = rng.uniform(-bound, bound, shape).astype(np.float32)
        if layer.norm:
            weights[f"{layer.norm}.weight"] = np.ones(layer.output, np.float32)
            weights[f"{layer.norm}.bias"] = np.zeros(layer.output, np.float32)
    return weights
