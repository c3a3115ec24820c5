"""Forward and backward through a network's layers."""

from typing import Any

import numpy as np
from numba import int64

from gvflab.jit import cached, inner
from gvflab.learners.compiled import (
    affine,
    gathering,
    layer_norm,
    layout,
    nodes,
    taps,
    tiles,
    vector,
    views,
)
from gvflab.learners.compiled.layout import layers_of, network_at
from gvflab.learners.compiled.views import floats, integer_list

_MODULES = affine, gathering, layer_norm, layout, nodes, taps, tiles, vector, views
CALLEES = (__name__, *(module.__name__ for module in _MODULES))


@inner
def forward(network: Any) -> None:
    """Work out the batch that `nodes.present` has made."""
    layers = layers_of(network.layers)
    gathering.gather_observations(layers[0])
    for depth, layer in enumerate(layers):
        if 0 < depth <= network.neck:
            taps.forward(layer, layers[depth - 1])
        else:
            if layer.centred:
                gathering.gather(layer, layers[depth - 1])
            affine.forward(layer)
        if layer.layer_norm:
            layer_norm.forward(layer)


@inner
def descend(network: Any, rule: Any) -> None:
    """Carry the output layers' `dy` down, and step each layer once its weights have been read."""
    layers = layers_of(network.layers)
    for depth in range(len(layers) - 1, -1, -1):
        layer = layers[depth]
        if layer.layer_norm:
            layer_norm.descend(layer, rule)
        if 0 < depth <= network.neck:
            taps.descend(layer, layers[depth - 1], rule)
            continue
        affine.find_used(layer, rule)
        if depth > 0:
            columns = layer.dx.columns
            if not layer.centred and layers[layer.below].sleeps:
                columns = layers[layer.below].awake = affine.awake_inputs(layer)
            affine.backward(layer, columns)
        if layer.centred:
            tiles.clear(floats(layers[depth - 1].dy), layer.count)
            gathering.scatter(layer, layers[depth - 1])
        affine.descend(layer, rule)


@cached(*CALLEES, types=(int64, int64))
def evaluate(address: int, index: int) -> None:
    """The whole network on one observation. Its outputs are in the first row."""
    network = network_at(address)
    integer_list(network.places)[0] = index
    nodes.present(network, np.int64(1))
    forward(network)
