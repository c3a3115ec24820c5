"""A network's memory, laid out for the kernels."""

from math import prod
from typing import Any

import numpy as np

from gvflab.arrays import Array, Weights, padded_zeros
from gvflab.learners.architecture import CENTRING, Architecture, Layer
from gvflab.learners.compiled.affine import COASTING_UPDATES, MOST_UNBLOCKED, ROWS_PER_MASK
from gvflab.learners.compiled.layout import LAYER, NETWORK
from gvflab.learners.compiled.nodes import BITS_PER_KEY, HASH_BITS
from gvflab.learners.compiled.passes import evaluate
from gvflab.learners.compiled.patches import Patches, windows
from gvflab.learners.compiled.taps import CACHED_VALUES
from gvflab.learners.compiled.tiles import widest_tile
from gvflab.learners.compiled.vector import LANES, WORD
from gvflab.learners.compiled.views import Records

OF_EACH_WEIGHT = ("weights", "means", "squares")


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
        fields = [_outputs(layer, batch_size) for layer in self.shapes]
        self._parts: list[Records] = []
        for depth, (layer, own) in enumerate(zip(self.shapes, fields, strict=True)):
            _unpadded(layer, own)[...] = _to_matrix(layer, weights)
            if 0 < depth <= neck:
                own |= self._taps(layer, own, batch_size)
                fields[depth - 1]["indices"] = np.zeros(own["reads"].size, np.int64)
            else:
                own |= _inputs(own["fan_in"], *own["y"].shape)
            if depth > neck:
                self._connect(fields, depth)
        if resting is not None and not repeats:
            _rest_at(fields[0], resting)

        self.layers = Records(LAYER, *fields)
        self._units = [np.arange(layer.output[-1]) for layer in self.shapes]
        """The unit that each column of each layer holds."""
        if isinstance(observations, Patches):
            self._patches = observations
            observations.followers.append(self._follow_patches)
            self._follow_patches()
            self.layers.update(0, starts=np.zeros((len(fields[0]["y"]), 1), np.int64))
            batch = fields[neck]["nodes"]
        else:
            self.layers.update(0, **_patch_lines(self.shapes[0], len(fields[0]["y"])))
            self.read_from(observations)
            if repeats:
                self.layers.update(neck, earliest=np.zeros(len(observations), np.int64))
            batch = np.zeros(batch_size, np.int64)
        record = {
            "layers": self.layers.table,
            "neck": neck,
            "repeats": repeats,
            "patched": isinstance(observations, Patches),
            "observations": batch,
            "places": np.zeros(batch_size, np.int64),
        }
        self.record = Records(NETWORK, record)

    def read_from(self, observations: Array) -> None:
        """Point the first layer at this array of observations. Bytes are taken as packed bits."""
        self.layers.update(0, source=observations, binary=observations.dtype == np.uint8)

    def _taps(self, layer: Layer, own: dict[str, Any], batch_size: int) -> dict[str, Any]:
        """The arrays of a layer that reads a convolution's output, a tap at a time."""
        positions_below, channels = prod(layer.input[:-1]), layer.input[-1]
        window = windows(layer)
        taps = np.vstack([b * positions_below + window for b in range(batch_size)])
        rows, count = taps.shape
        shared = {
            **_idleness(count, channels),
            "reads": np.zeros((1, rows * count), np.int64),
        }
        part = {
            **_inputs(channels, *own["y"].shape),
            **shared,
            **{name: own[name] for name in OF_EACH_WEIGHT},
            "dy": padded_zeros(own["dy"].shape),
            "fan_in": channels,
            "gain": 1,
        }
        self._parts.append(Records(LAYER, part))
        return {
            **shared,
            "part": self._parts[-1].table,
            "taps": taps,
            "shares": np.zeros(count + 1, np.int64),
            "marks": np.zeros((-(-channels // WORD), batch_size * positions_below), np.int64),
            "terms": padded_zeros((CACHED_VALUES // LANES + rows, widest_tile(own["y"].shape[1]))),
            "picks": np.zeros((count, rows), np.int64),
        }

    def _connect(self, fields: list[dict[str, Any]], depth: int) -> None:
        """Have a dense layer share the arrays of the layer below, or gather them if it centres."""
        layer, own = self.shapes[depth], fields[depth]
        below = fields[layer.reads]
        if self._centring and layer.name == "head.layers.0":
            shift, gain = self._centring["shift"], float(self._centring["scale"])
            own.update(centred=True, gain=gain, reads=np.arange(len(own["y"]))[None])
            _rest_at(own, -shift * gain)
        else:
            adds = any(other.reads == layer.reads for other in self.shapes[depth + 1 :])
            own.update(x=below["y"], dx=below["dy"], adds=adds, below=layer.reads)
            below["sleeps"] = not self.shapes[layer.reads].norm

    def _follow_patches(self) -> None:
        for depth, table in enumerate(self._patches.tables):
            self.layers.update(depth, earliest=np.zeros(len(table.rows), np.int64))
            if depth == 0:
                self.layers.update(depth, source=table.rows)
            else:
                self.layers.update(depth, taps=table.rows)

    def output(self, depth: int) -> Array:
        """Where `evaluate` leaves a layer's output."""
        output: Array = self.layers.fields[depth]["y"][0, : self.shapes[depth].output[-1]]
        return output

    def reorder_units(self, depth: int, order: Array) -> None:
        """Permute the columns of a dense hidden layer, which changes no output of the network."""
        count = len(order)
        self._units[depth] = self._units[depth][order]
        for name in OF_EACH_WEIGHT:
            matrix = self.layers.fields[depth][name]
            matrix[:, :count] = matrix.take(order, axis=1)
        for reader in self.readers(depth):
            for name in OF_EACH_WEIGHT:
                reader[name][:count] = reader[name][order]
            for name in "fade", "idle", "live":
                reader[name][0, :count] = reader[name][0, order]

    def readers(self, depth: int) -> list[dict[str, Any]]:
        """The fields of the layers that read this one."""
        pairs = zip(self.shapes, self.layers.fields, strict=True)
        return [fields for layer, fields in pairs if layer.reads == depth]

    def weights(self) -> Weights:
        weights = dict(self._centring)
        for depth, (layer, fields) in enumerate(zip(self.shapes, self.layers.fields, strict=True)):
            matrix = _unpadded(layer, fields)[:, self._units[depth].argsort()]
            if depth > 0 and self.layers.fields[layer.reads].get("sleeps"):
                matrix[: fields["fan_in"]] = matrix[self._units[layer.reads].argsort()]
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


def _outputs(layer: Layer, batch_size: int) -> dict[str, Any]:
    """A layer's weights and outputs. Zeros pad them to whole vectors, and stay zero."""
    fan_in = prod(layer.weight_shape[1:])
    weight_rows = fan_in + len(_vector_names(layer))
    rows = batch_size * prod(layer.output[:-1])
    width = whole_vectors(layer.output[-1])
    # Transposing reads whole vectors of rows, from any row on.
    weight_shape = (weight_rows + LANES, width)
    fields = {
        **{name: padded_zeros(weight_shape) for name in OF_EACH_WEIGHT},
        **{name: padded_zeros((rows, width)) for name in ("y", "dy")},
        "nodes": np.arange(rows + 1),
        "earliest": np.zeros(rows, np.int64),
        "indices": np.zeros(rows, np.int64),
        "fan_in": fan_in,
        "weight_rows": weight_rows,
        "biased": True,
        "awake": width,
        "floor": 0 if layer.relu and not layer.norm else -np.inf,
    }
    if layer.norm:
        real = padded_zeros((1, width))
        real[0, : layer.output[-1]] = 1
        fields |= {
            "layer_norm": True,
            "units": layer.output[-1],
            "real": real,
            "normalised": padded_zeros((rows, width)),
            "inverse_deviations": padded_zeros((1, rows)),
        }
    return fields


def _inputs(fan_in: int, rows: int, outputs: int) -> dict[str, Any]:
    """The arrays that `affine` needs for a layer's inputs."""
    width = whole_vectors(fan_in)
    words = -(-rows // ROWS_PER_MASK)
    block = outputs if outputs <= MOST_UNBLOCKED else WORD
    return {
        **{name: padded_zeros((rows, width)) for name in ("x", "dx")},
        **{name: padded_zeros((1, width), np.uint32) for name in ("active", "live")},
        **_idleness(1, fan_in),
        "resting": padded_zeros((1, width)),
        # Rows that lie a power of two apart would evict each other from the cache.
        "transposed": padded_zeros((block, width + 16 if width % 128 == 0 else width)),
        "marks": np.zeros((-(-max(width, outputs) // WORD), rows), np.int64),
        "wanted": np.zeros((2, rows), np.int64),
        "senders": np.full((1, words), 2**ROWS_PER_MASK - 1, np.uint32),
        "users": padded_zeros((words, width), np.uint32),
        "used": np.zeros((1, fan_in), np.int64),
    }


def _rest_at(fields: dict[str, Any], resting: Array) -> None:
    """Make a layer's true inputs its `x` plus these values."""
    fields["resting"][0, : len(resting)] = resting
    nonzero = np.pad(resting != 0, (0, -len(resting) % WORD))
    marks = np.packbits(nonzero, bitorder="little").view(np.int64)
    fields.update(rests=True, resting_marks=marks)


def _idleness(taps: int, inputs: int) -> dict[str, Array]:
    """What the optimiser keeps about inputs that have no gradient. None has had one yet."""
    return {
        "fade": np.ones((taps, inputs), np.float32),
        "idle": np.full((taps, inputs), COASTING_UPDATES, np.uint32),
    }


def _patch_lines(layer: Layer, rows: int) -> dict[str, Array]:
    """Where the first layer finds its inputs in an observation. A tap is a line of a patch."""
    channels = layer.input[-1]
    side = layer.kernel or prod(layer.input[:-1])
    taps = windows(layer)[:, ::side] * channels
    fields = {"taps": taps, "starts": np.zeros((rows, taps.shape[1]), np.int64)}
    if layer.kernel:
        offsets = np.arange(0, side * channels, BITS_PER_KEY)
        lengths = np.minimum(side * channels - offsets, BITS_PER_KEY)
        pieces = (taps[..., None] + offsets).reshape(len(taps), -1)
        fields |= {
            "pieces": pieces.T.copy(),
            "key_masks": np.tile((1 << lengths) - 1, side),
            "keys": np.zeros((pieces.shape[1], rows + 8), np.int64),
            "first_with": np.zeros((1, 2**HASH_BITS), np.uint32),
            "twin": np.zeros(rows, np.int64),
        }
    return fields
