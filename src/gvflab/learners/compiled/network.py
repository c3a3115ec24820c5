"""A network's memory, laid out for the kernels."""

from math import prod
from typing import Any

import numpy as np

from gvflab.arrays import Array, Weights, padded_zeros
from gvflab.learners.architecture import CENTRING, Architecture, Layer
from gvflab.learners.compiled.affine import ROWS_PER_MASK
from gvflab.learners.compiled.layout import LAYER, NETWORK
from gvflab.learners.compiled.passes import evaluate
from gvflab.learners.compiled.patches import Patches, windows
from gvflab.learners.compiled.vector import LANES
from gvflab.learners.compiled.views import Records


def up_to_neck(architecture: Architecture) -> list[Layer]:
    """The convolutions, and the first dense layer."""
    layers = architecture.layers()
    return layers[: 1 + sum(layer.kernel is not None for layer in layers)]


class Network:
    def __init__(
        self,
        architecture: Architecture,
        weights: Weights,
        observations: Array | Patches,
        batch_size: int = 1,
        repeats: bool = False,
        resting: Array | None = None,
    ) -> None:
        """Its kernels take indices into `observations`.

        With `repeats`, a batch often has an observation twice, and it is worked out only once.
        """
        self.shapes = architecture.layers()
        self._centring = {name: weights[name] for name in CENTRING if architecture.centred}
        neck = len(up_to_neck(architecture)) - 1
        fields = [_allocate(layer, batch_size) for layer in self.shapes]
        for depth, (layer, own) in enumerate(zip(self.shapes, fields, strict=True)):
            _unpadded(layer, own)[...] = _to_matrix(layer, weights)
            if depth > 0:
                self._connect(fields, depth, depth <= neck, batch_size)
        if resting is not None and not repeats:
            fields[0]["resting"][0, : len(resting)] = resting
            fields[0]["offset"][0, : len(resting)] = resting

        self.layers = Records(LAYER, *fields)
        if isinstance(observations, Patches):
            self._patches = observations
            observations.followers.append(self._follow_patches)
            self._follow_patches()
            taps = np.zeros((1, 1), np.int64)
            owners = fields[0]["nodes"]
        else:
            self.read_from(observations)
            if repeats:
                self.layers.update(neck, rows=np.zeros(len(observations), np.int64))
            first = self.shapes[0]  # A tap is a whole line of a patch.
            taps = windows(first)[:, :: first.kernel or prod(first.input)] * first.input[-1]
            owners = fields[neck]["nodes"]
        starts = np.zeros((len(fields[0]["nodes"]), taps.shape[1]), np.int64)
        self.layers.update(0, taps=taps, starts=starts)
        record = {
            "layers": self.layers.table,
            "neck": neck,
            "repeats": repeats,
            "shares": isinstance(observations, Patches),
            "owners": owners,
            "places": np.zeros(batch_size, np.int64),
        }
        self.record = Records(NETWORK, record)

    def read_from(self, observations: Array) -> None:
        """Point the first layer at this array of observations. Bytes are taken as packed bits."""
        self.layers.update(0, source=observations, binary=observations.dtype == np.uint8)

    def _connect(self, fields: list[dict[str, Any]], depth: int, gathers: bool, batch: int) -> None:
        """Have a layer gather its inputs from the layer below, or else share that one's arrays."""
        layer, own = self.shapes[depth], fields[depth]
        below = fields[layer.reads]
        if self._centring and layer.name == "head.layers.0":
            gathers = True
            shift = self._centring["shift"]
            own["gain"] = float(self._centring["scale"])
            own["resting"][0, : len(shift)] = -shift * own["gain"]
        if gathers:
            reads = windows(layer) + below["positions"] * np.arange(batch)[:, None, None]
            own.update(source=below["y"], starts=np.vstack(reads) * below["y"].shape[1])
        else:
            adds = any(other.reads == layer.reads for other in self.shapes[depth + 1 :])
            own.update(gathers=False, x=below["y"], dx=below["dy"], adds=adds)

    def _follow_patches(self) -> None:
        for depth, table in enumerate(self._patches.tables):
            self.layers.update(depth, rows=np.zeros(len(table.rows), np.int64))
            if depth == 0:
                self.layers.update(depth, source=table.rows)
            else:
                self.layers.update(depth, taps=table.rows)

    def output(self, depth: int) -> Array:
        """Where `evaluate` leaves a layer's output."""
        output: Array = self.layers.fields[depth]["y"][0, : self.shapes[depth].output[-1]]
        return output

    def weights(self) -> Weights:
        weights = dict(self._centring)
        for layer, fields in zip(self.shapes, self.layers.fields, strict=True):
            matrix = _unpadded(layer, fields)
            fan_in = fields["fan_in"]
            by_channel = matrix[:fan_in].reshape(-1, layer.input[-1], layer.output[-1]).T
            weights[f"{layer.name}.weight"] = by_channel.reshape(layer.weight_shape).copy()
            for name, row in zip(_vector_names(layer), matrix[fan_in:], strict=True):
                weights[name] = row.copy()
        return weights


class Function:
    """A network whose weights are fixed, from one observation to its last layer's output."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        observations = padded_zeros((1, *architecture.input))
        self._network = Network(architecture, weights, observations)
        self._address = self._network.record.address
        self._input = observations[0]
        self._output = self._network.output(-1)

    def __call__(self, observation: Array) -> Array:
        self._input[...] = observation
        evaluate(self._address, 0)
        return self._output


def whole_vectors(columns: int) -> int:
    return -(-columns // LANES) * LANES


def _vector_names(layer: Layer) -> list[str]:
    """The parameters that take one row each of a layer's matrix, after the rows of its inputs."""
    names = [f"{layer.name}.bias"]
    if layer.norm:
        names += [f"{layer.norm}.weight", f"{layer.norm}.bias"]
    return names


def _unpadded(layer: Layer, fields: dict[str, Any]) -> Array:
    matrix: Array = fields["weights"][: fields["weight_rows"], : layer.output[-1]]
    return matrix


def _to_matrix(layer: Layer, weights: Weights) -> Array:
    """PyTorch orders a weight by (output, channel, position); the kernels need the reverse."""
    by_channel = weights[f"{layer.name}.weight"].reshape(layer.output[-1], layer.input[-1], -1)
    vectors = [weights[name] for name in _vector_names(layer)]
    return np.vstack([by_channel.T.reshape(-1, layer.output[-1]), *vectors])


def _allocate(layer: Layer, batch_size: int) -> dict[str, Any]:
    """A layer's arrays. Zeros pad its weights and outputs to whole vectors, and stay zero."""
    fan_in = prod(layer.weight_shape[1:])
    weight_rows = fan_in + len(_vector_names(layer))
    positions = prod(layer.output[:-1])
    rows = batch_size * positions
    inputs = whole_vectors(fan_in)
    outputs = whole_vectors(layer.output[-1])
    matrices = {
        **dict.fromkeys(("weights", "means", "squares"), (whole_vectors(weight_rows), outputs)),
        **dict.fromkeys(("resting", "offset"), (1, inputs)),
        **dict.fromkeys(("x", "dx"), (rows, inputs)),
        **dict.fromkeys(("y", "dy"), (rows, outputs)),
        # Rows that lie a power of two apart would evict each other from the cache.
        "transposed": (outputs, inputs + 16 if inputs % 128 == 0 else inputs),
    }
    fields = {
        **{name: padded_zeros(shape) for name, shape in matrices.items()},
        **{name: padded_zeros((1, inputs), np.uint32) for name in ("active", "live")},
        "users": padded_zeros((-(-rows // ROWS_PER_MASK), inputs), np.uint32),
        "used": np.zeros((1, fan_in), np.int64),
        "fade": np.ones((1, fan_in), np.float32),
        "nodes": np.zeros(rows + 1, np.int64),
        "fan_in": fan_in,
        "weight_rows": weight_rows,
        "positions": positions,
        "floor": 0 if layer.relu and not layer.norm else -np.inf,
        "gathers": True,
        "gain": 1,
    }
    if layer.norm:
        real = padded_zeros((1, outputs))
        real[0, : layer.output[-1]] = 1
        fields |= {
            "layer_norm": True,
            "units": layer.output[-1],
            "real": real,
            "normalised": padded_zeros((rows, outputs)),
            "inverse_deviations": padded_zeros((1, rows)),
        }
    return fields
