"""Each environment, step by step against the real one."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from scipy.stats import chisquare

from gvflab.environments.acrobot import Acrobot
from gvflab.environments.environment import play
from gvflab.environments.mountain_car import MountainCar
from gvflab.environments.registered import Registered
from gvflab.environments.tabulated import Tabulated
from gvflab.errors import UserError

GRIDS = {"empty": "MiniGrid-Empty-5x5-v0", "door_key": "MiniGrid-DoorKey-5x5-v0"}


def test_mountain_car():
    real, ours, goals, walls = gym.make("MountainCar-v0").unwrapped, MountainCar(), 0, 0
    low, high = real.observation_space.low, real.observation_space.high
    for seed in range(10):
        rng = np.random.default_rng(seed)
        seen, expected = ours.reset(np.random.default_rng(seed)), real.reset(seed=seed)[0]
        terminal = False
        while not terminal:
            np.testing.assert_allclose(seen, 2 * (expected - low) / (high - low) - 1, atol=1e-6)
            action = int(rng.integers(3)) if rng.random() < 0.3 else 2 * int(seen[1] >= 0)
            seen, reward, terminal, _ = ours.step(action)
            expected, real_reward, real_terminal, *_ = real.step(action)
            assert (reward, terminal) == (real_reward, real_terminal)
            goals, walls = goals + terminal, walls + (seen[0] == -1)
    assert goals == 10
    assert walls > 0


def test_acrobot():
    real, ours, rng = gym.make("Acrobot-v1").unwrapped, Acrobot(), np.random.default_rng(0)
    for seed in range(10):
        real.reset(seed=seed)
        first = ours.reset(np.random.default_rng(seed))
        np.testing.assert_allclose(first, [*np.tile(real.state[:2] / np.pi, 2), 0, 0, 0], atol=1e-7)
        terminal = False
        while not terminal:
            # The system is chaotic, so each step starts from the same state.
            before = real.state = np.array(ours.state)
            action = int(rng.integers(3)) if rng.random() < 0.3 else 2 * int(before[3] > 0)
            seen, reward, terminal, _ = ours.step(action)
            assert (reward, terminal) == (-1, real.step(action)[2])
            np.testing.assert_allclose(ours.state, real.state, atol=1e-9)
            angles = np.concatenate([real.state[:2], before[:2]]) / np.pi
            np.testing.assert_allclose(seen, [*angles, *np.eye(3)[action]], atol=1e-6)


def frame(real):
    return real.get_frame(highlight=False, tile_size=8) / np.float32(255)


@pytest.mark.parametrize("name", GRIDS)
def test_a_table_is_the_real_minigrid(name, tables):
    real, ours = gym.make(GRIDS[name]).unwrapped, Tabulated(tables[name])
    ids = {each.tobytes(): state for state, each in enumerate(ours.frames)}
    rng, goals = np.random.default_rng(0), 0
    for seed in range(12):
        real.reset(seed=seed)
        ours.state = ids[frame(real).tobytes()]
        assert ours.state in tables[name].starts
        for action in rng.integers(6, size=600):
            state, reward, terminal, _ = ours.step(action)
            assert terminal == real.step(action)[2]
            assert reward == terminal
            np.testing.assert_array_equal(ours.frames[state], frame(real))
            if terminal:
                goals += 1
                break
    assert goals > 0


def test_door_keys_starts_are_equally_likely(tables):
    real, starts = gym.make(GRIDS["door_key"]).unwrapped, Counter()
    real.reset(seed=0)
    for _ in range(20_000):
        real._gen_grid(5, 5)
        cells = tuple(cell and cell.type for cell in real.grid.grid)
        starts[cells, tuple(real.agent_pos), real.agent_dir] += 1
    assert len(starts) == len(tables["door_key"].starts) == 48
    assert chisquare(list(starts.values())).pvalue > 0.01


@pytest.mark.parametrize(
    ("name", "states", "optimal", "limit", "by_chance"),
    [("empty", 32, (5, 5), 100, (0.4703, 1e-4)), ("door_key", 520, (7, 14), 250, (0.11, 0.01))],
)
def test_known_values(name, states, optimal, limit, by_chance, tables):
    table = tables[name]
    assert (~table.terminal).sum() == states
    distance, reached = np.zeros(len(table.terminal)), table.terminal.astype(float)
    for _ in range(limit):
        distance = np.where(table.terminal, 0, 1 + distance[table.successor].min(1))
        reached = reached[table.successor].mean(1)
    assert (distance[table.starts].min(), distance[table.starts].max()) == optimal
    assert reached[table.starts].mean() == pytest.approx(by_chance[0], abs=by_chance[1])


def test_the_step_limit_is_not_terminal():
    steps = list(play(MountainCar(), lambda _: 1, 300, np.random.default_rng(0)))
    assert len(steps) == 300
    assert not any(terminal for *_, terminal in steps)


def test_finite_bounds_scale_and_infinite_ones_do_not():
    ours = Registered("CartPole-v1")
    seen = ours.reset(np.random.default_rng(0))
    limits = [4.8, 1, np.radians(24), 1]
    np.testing.assert_allclose(seen * limits, ours.gym.unwrapped.state, rtol=1e-5)
    ours = Registered("CartPole-v1", bounds=[[0, 4]])
    seen = ours.reset(np.random.default_rng(0))
    np.testing.assert_allclose(2 * seen + 2, ours.gym.unwrapped.state, atol=1e-6)


@pytest.mark.parametrize(
    ("id", "options", "message"),
    [
        ("Pendulum-v1", {}, "action space Box"),
        ("CartPole-v1", {"colour": 1}, "colour"),
        ("CartPole-v1", {"bounds": [[0, 1], [0, 1]]}, "lists 2"),
    ],
)
def test_what_is_unsupported_is_named(id, options, message):
    with pytest.raises(UserError, match=message):
        Registered(id, **options)
