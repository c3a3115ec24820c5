"""An action-value network with two hidden ReLU layers, and its gradient.

The weights are one flat vector, so a trace is a vector of the same length. A layer is a view of
it: a matrix with a row for each input and a last row for the bias.
"""

import numpy as np

from gvflab.jit import kernel
from gvflab.predecessor.algebra import add_outer, dot, product
from gvflab.predecessor.checks import Floats

Sizes = tuple[int, int, int]
"""The inputs, the units in each hidden layer, and the actions."""
Layers = tuple[Floats, Floats, Floats]
LayerInputs = tuple[Floats, Floats, Floats]
"""What each layer was given, with a last entry of 1 for the bias."""


def initial_weights(sizes: Sizes, rng: np.random.Generator) -> Floats:
    """PyTorch's default distribution for linear layers."""
    inputs, width, actions = sizes
    shapes = ((inputs, width), (width, width), (width, actions))
    return np.concatenate([rng.uniform(-1, 1, (m + 1) * n) / np.sqrt(m) for m, n in shapes])


@kernel
def layers_of(flat: Floats, sizes: Sizes) -> Layers:
    inputs, width, actions = sizes
    second = (inputs + 1) * width
    third = second + (width + 1) * width
    return (
        flat[:second].reshape(inputs + 1, width),
        flat[second:third].reshape(width + 1, width),
        flat[third:].reshape(width + 1, actions),
    )


@kernel
def forward(layers: Layers, observation: Floats) -> tuple[Floats, LayerInputs]:
    """The action values, and what `add_gradient` needs."""
    x = _with_bias(observation, -np.inf)
    h1 = _with_bias(product(x, layers[0]), 0.0)
    h2 = _with_bias(product(h1, layers[1]), 0.0)
    return product(h2, layers[2]), (x, h1, h2)


@kernel
def add_gradient(trace: Layers, layers: Layers, inputs: LayerInputs, action: int) -> None:
    """trace ← trace + ∇q(s, action)"""
    slope = one_hot(action, layers[-1].shape[1])
    for depth in (2, 1, 0):
        add_outer(trace[depth], 1.0, inputs[depth], slope)
        if depth > 0:
            slope = _backward(layers[depth], inputs[depth], slope)


@kernel
def one_hot(action: int, actions: int) -> Floats:
    vector = np.zeros(actions)
    vector[action] = 1
    return vector


@kernel
def _with_bias(vector: Floats, floor: float) -> Floats:
    """Append a 1 to max(vector, floor). A floor of 0 is the ReLU, and NaN passes through it."""
    result = np.ones(len(vector) + 1)
    for i in range(len(vector)):
        result[i] = floor if vector[i] < floor else vector[i]
    return result


@kernel
def _backward(layer: Floats, hidden: Floats, slope: Floats) -> Floats:
    """Carry q's slope from a layer's outputs back through the ReLU that feeds it."""
    below = np.zeros(len(hidden) - 1)
    for i in range(len(below)):
        if hidden[i] > 0:
            below[i] = dot(layer[i], slope)
    return below
