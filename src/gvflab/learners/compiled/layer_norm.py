"""Layer normalisation (Ba, Kiros and Hinton, 2016), between a layer's affine map and its ReLU.

    x̂ = (z - mean(z)) / sqrt(var(z) + ε)        y = relu(γ x̂ + β)

The means are over one row's units. γ and β are the two rows of `weights` after the bias.
"""

from typing import Any

import numpy as np

from gvflab.jit import inner
from gvflab.learners.compiled.affine import step_rows
from gvflab.learners.compiled.vector import LANES, at_least, load, store, total, zeros
from gvflab.learners.compiled.views import floats

EPSILON = np.float32(1e-5)
"""PyTorch's default."""


@inner
def forward(layer: Any) -> None:
    """Turn the affine map's z, which is in `y`, into the layer's output."""
    y, normalised, weights = floats(layer.y), floats(layer.normalised), floats(layer.weights)
    real, inverse_deviations = floats(layer.real), floats(layer.inverse_deviations)
    gamma_row = layer.fan_in + 1
    beta_row = layer.fan_in + 2
    count, share = layer.count, np.float32(1 / layer.units)
    zero = zeros(1, LANES)
    # Two loops, so that one row's square root need not wait for the row before.
    for row in range(count):
        sums = zero
        for i in range(0, y.shape[1], LANES):
            sums = sums + load(y, row, i, zero)
        mean = share * total(sums)
        squares = zero
        for i in range(0, y.shape[1], LANES):
            centred = load(real, 0, i, zero) * (load(y, row, i, zero) - mean)
            squares = squares + centred * centred
            store(normalised, row, i, centred)
        inverse_deviations[0, row] = np.float32(1) / np.sqrt(share * total(squares) + EPSILON)
    for row in range(count):
        inverse_deviation = inverse_deviations[0, row]
        for i in range(0, y.shape[1], LANES):
            x_hat = inverse_deviation * load(normalised, row, i, zero)
            gamma = load(weights, gamma_row, i, zero)
            beta = load(weights, beta_row, i, zero)
            store(normalised, row, i, x_hat)
            store(y, row, i, at_least(gamma * x_hat + beta, 0))


@inner
def descend(layer: Any, rule: Any) -> None:
    """Step γ and β, and turn `dy` into the gradient of z.

    With ``g = γ dy``, that is ``(g - mean(g) - x̂ mean(g x̂)) / sqrt(var(z) + ε)``.
    """
    dy, normalised, weights = floats(layer.dy), floats(layer.normalised), floats(layer.weights)
    real, inverse_deviations = floats(layer.real), floats(layer.inverse_deviations)
    gamma_row = layer.fan_in + 1
    beta_row = layer.fan_in + 2
    count, share = layer.count, np.float32(1 / layer.units)
    decay = rule[1]
    zero = zeros(1, LANES)
    for i in range(0, dy.shape[1], LANES):
        gamma = load(weights, gamma_row, i, zero)
        gamma_gradient, beta_gradient = zero, zero
        for row in range(count):
            gradient = load(dy, row, i, zero)
            gamma_gradient = gamma_gradient + gradient * load(normalised, row, i, zero)
            beta_gradient = beta_gradient + gradient
            store(dy, row, i, gamma * gradient)
        step_rows(layer, gamma_row, i, gamma_gradient, decay, rule)
        step_rows(layer, beta_row, i, beta_gradient, decay, rule)
    for row in range(count):
        sums, products = zero, zero
        for i in range(0, dy.shape[1], LANES):
            g = load(dy, row, i, zero)
            sums = sums + g
            products = products + g * load(normalised, row, i, zero)
        mean, mean_product = share * total(sums), share * total(products)
        inverse_deviation = inverse_deviations[0, row]
        for i in range(0, dy.shape[1], LANES):
            dz = load(dy, row, i, zero) - mean - mean_product * load(normalised, row, i, zero)
            store(dy, row, i, inverse_deviation * load(real, 0, i, zero) * dz)
