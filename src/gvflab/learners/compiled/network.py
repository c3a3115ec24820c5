"""A network's memory, laid out for the kernels."""

from math import prod
from typing import Any

import numpy as np

from gvflab.arrays import Array, Observation, Weights
from gvflab.learners.architecture import Architecture, Layer
from gvflab.learners.compiled.layout import LAYER, READOUT
from gvflab.learners.compiled.passes import evaluate
from gvflab.learners.compiled.patches import taps_of
from gvflab.learners.compiled.vector import LANES, WORD
from gvflab.learners.compiled.views import aligned_zeros, records


class Network:
    """ReLU layers, then a linear readout if the architecture has a head."""

    def __init__(
        self,
        architecture: Architecture,
        weights: Weights,
        batch_size: int = 1,
        frames: Array | None = None,
        resting: Array | None = None,
    ) -> None:
        *hidden, last = architecture.layers()
        self._shapes = hidden if architecture.head else [*hidden, last]
        size = prod(architecture.input)
        self._tabulated = frames is not None
        source = aligned_zeros(batch_size, size) if frames is None else frames.reshape(-1, size)
        graph = taps_of(self._shapes, len(source), frames)
        self._arrays: list[dict[str, Any]] = []
        for layer, taps in zip(self._shapes, graph, strict=True):
            fields = _allocate(layer, taps, batch_size)
            _unpadded(layer, fields)[...] = _to_matrix(layer, weights)
            if not self._arrays:
                fields.update(source=source, tabulated=self._tabulated)
                if resting is not None and frames is None:
                    fields["resting"][0, :size] = resting
            elif len(layer.input) == 3:
                fields.update(source=self._arrays[-1]["y"])
            else:
                fields.update(gathers=False, x=self._arrays[-1]["y"], dx=self._arrays[-1]["dy"])
            self._arrays.append(fields)
        self.layers = records(LAYER, *self._arrays)
        self._observation = source[0].reshape(architecture.input)

        width = self._shapes[-1].output[-1]
        self._readout = _allocate_readout(width, architecture.head[-1] if architecture.head else 0)
        self.readout = records(READOUT, self._readout)
        self.output: Array = self._arrays[-1]["y"][0, :width]
        self._linear = {}
        if architecture.head:
            self.output = self._readout["outputs"]
            self._linear = {
                f"{last.name}.weight": self._readout["weights"][:, :width],
                f"{last.name}.bias": self._readout["bias"][0, : len(self.output)],
            }
        for name, array in self._linear.items():
            array[...] = weights[name]

    def __call__(self, observation: Observation) -> Array:
        if self._tabulated:
            evaluate(self.layers, self.readout, int(observation))
        else:
            self._observation[...] = observation
            evaluate(self.layers, self.readout, 0)
        return self.output

    def weights(self) -> Weights:
        weights = {name: array.copy() for name, array in self._linear.items()}
        for layer, fields in zip(self._shapes, self._arrays, strict=True):
            matrix = _unpadded(layer, fields)
            by_channel = matrix[:-1].reshape(-1, layer.input[-1], layer.output[-1]).T
            weights[f"{layer.name}.weight"] = by_channel.reshape(layer.weight_shape).copy()
            weights[f"{layer.name}.bias"] = matrix[-1].copy()
        return weights


def _unpadded(layer: Layer, fields: dict[str, Any]) -> Array:
    matrix: Array = fields["weights"][: fields["fan_in"] + 1, : layer.output[-1]]
    return matrix


def _to_matrix(layer: Layer, weights: Weights) -> Array:
    """PyTorch orders a weight by (output, channel, position); the kernels need the reverse."""
    by_channel = weights[f"{layer.name}.weight"].reshape(layer.output[-1], layer.input[-1], -1)
    return np.vstack([by_channel.T.reshape(-1, layer.output[-1]), weights[f"{layer.name}.bias"]])


def _allocate(layer: Layer, taps: Array, batch_size: int) -> dict[str, Any]:
    """Zeros pad weights to whole vectors and activations to whole masks, and stay zero."""
    fan_in, width = prod(layer.weight_shape[1:]), layer.output[-1]
    rows = batch_size * prod(layer.output[:-1])
    inputs, outputs = _round_up(fan_in, WORD), _round_up(width, WORD)
    return {
        "fan_in": fan_in,
        "weights": aligned_zeros(_round_up(fan_in + 1, LANES), _round_up(width, LANES)),
        "transposed": aligned_zeros(_round_up(width, LANES), _round_up(fan_in, LANES)),
        "resting": aligned_zeros(1, inputs),
        "squares": aligned_zeros(fan_in + 1, _round_up(width, LANES)),
        "fade": np.ones(fan_in, np.float32),
        "x": aligned_zeros(rows, inputs),
        "y": aligned_zeros(rows, outputs),
        "dx": aligned_zeros(rows, inputs),
        "dy": aligned_zeros(rows, outputs),
        "users": np.zeros((_round_up(rows, WORD) // WORD, inputs), np.int64),
        "used": np.zeros(fan_in, np.int64),
        "taps": taps,
        "nodes": np.zeros(rows, np.int64),
        "rows": np.zeros(len(taps), np.int64),
        "gathers": True,
        "starts": np.zeros((rows, taps.shape[1]), np.int64),
    }


def _allocate_readout(fan_in: int, outputs: int) -> dict[str, Array]:
    matrix, row = (outputs, _round_up(fan_in, LANES)), (1, _round_up(outputs, LANES))
    return {
        **{
            name: aligned_zeros(*matrix)
            for name in ("weights", "weight_gradient", "weight_squares")
        },
        **{name: aligned_zeros(*row) for name in ("bias", "bias_gradient", "bias_squares")},
        "outputs": np.zeros(outputs, np.float32),
    }


def _round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit
