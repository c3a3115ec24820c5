"""The cells of an image, from which cumulants are made."""

from types import SimpleNamespace

import numpy as np
import pytest

from gvflab.auxiliary.cumulants.observation import NextObservation


@pytest.mark.parametrize(
    ("shape", "crop", "cell"),
    [
        ((10, 10, 4), 0, 4),
        ((10, 10, 7), 0, 2),
        ((7, 7, 3), 0, 4),
        ((40, 40, 3), 8, 4),
        ((9, 14, 1), 1, 3),
        ((3, 3, 2), 0, 4),
    ],
)
def test_every_pixel_inside_the_crop_counts_and_only_colours_are_averaged(shape, crop, cell):
    image = np.random.default_rng(0).random(shape, np.float32)
    inside = image[crop : shape[0] - crop, crop : shape[1] - crop]
    expected = []
    for top in range(0, inside.shape[0], cell):
        for left in range(0, inside.shape[1], cell):
            means = inside[top : top + cell, left : left + cell].mean(axis=(0, 1))
            expected.extend([means.mean()] if shape[2] == 3 else means)
    sensed = NextObservation(SimpleNamespace(shape=shape), crop=crop, cell=cell).sense(image)
    assert sensed.dtype == np.float32
    np.testing.assert_allclose(sensed, expected, rtol=1e-5)
