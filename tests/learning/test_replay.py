"""Replay's images, against a plain list of the transitions."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gvflab.errors import UserError
from gvflab.learners.n_step import NStepAccumulator, Transition
from gvflab.learners.replay import Replay

SHAPE = (3, 5, 2)


def transitions_of(episodes, n):
    accumulator = NStepAccumulator(n, 0.5)
    for images in episodes:
        for image, next_image in pairwise(images):
            if transition := accumulator.add(Transition(image, 0, 0.0, next_image, False)):
                yield transition
        yield from accumulator.end_episode()


@given(
    lengths=st.lists(st.integers(2, 9), min_size=1, max_size=12),
    capacity=st.integers(1, 12),
    n=st.integers(1, 4),
    kinds=st.sampled_from([1, 3, 100]),
    backward=st.booleans(),
)
def test_every_stored_transition_has_its_own_two_images(lengths, capacity, n, kinds, backward):
    rng = np.random.default_rng(0)
    # An environment may show the same array again. One image in twenty is not binary.
    images = [np.float32(rng.integers(2, size=SHAPE)) for _ in range(kinds)]
    for image in images[19::20]:
        image /= 3
    episodes = [[images[i] for i in rng.integers(kinds, size=length)] for length in lengths]
    replay = Replay(capacity, SHAPE, (0, 0), 1, None, n)
    expected = {}
    for count, step in enumerate(transitions_of(episodes, n)):
        pair = step.observation, step.next_observation
        first, second = expected[count % capacity] = pair[::-1] if backward else pair
        replay.add(first, 0, 0.0, second, False)
        seen = images[rng.integers(kinds)]
        row = replay.locate(seen)
        assert np.array_equal(replay.observations_at([row])[0], seen)
        for slot, pair in expected.items():
            rows = [replay.state[slot], replay.next_state[slot]]
            assert np.array_equal(replay.observations_at(rows), pair)


@given(n=st.integers(1, 4))
def test_a_binary_image_is_held_once_in_a_bit_for_each_value(n):
    episodes = [[np.ones(SHAPE, np.float32) for _ in range(51)] for _ in range(40)]
    replay = Replay(200, SHAPE, (0, 0), 1, None, n)
    for transition in transitions_of(episodes, n):
        replay.add(*transition)
    assert replay.observations[0].nbytes == 4
    assert 200 < replay.observations.any(axis=1).sum() < 220


def test_the_limit_on_size_counts_images_as_they_are_stored(monkeypatch):
    shape = (8, 8, 4)  # An image takes 1,024 bytes as float32, and 32 as bits.
    monkeypatch.setattr("gvflab.learners.replay.MAX_BYTES", 102_400)

    def store(capacity, value):
        image = np.full(shape, value, np.float32)
        Replay(capacity, shape, (0, 0), 1, None, 1).add(image, 0, 0.0, image.copy(), False)

    for most, value in (3200, 1), (100, 0.5):
        store(most, value)
        with pytest.raises(UserError, match="Lower `replay_capacity`"):
            store(most + 1, value)
