"""An observation as Gymnasium gives it becomes what the network saw in training."""

import gymnasium as gym
import numpy as np
import pytest

from gvflab.environments.acrobot import Acrobot
from gvflab.environments.checked import Checked
from gvflab.environments.controls import AsGymnasium, controls_of
from gvflab.environments.door_key import DoorKey
from gvflab.environments.environment import play
from gvflab.environments.mountain_car import MountainCar
from gvflab.environments.registered import SEEDS, Registered
from gvflab.environments.tabulated import Tabulated
from gvflab.errors import UserError
from gvflab.streams import stream


@pytest.mark.filterwarnings("ignore:.*numpy array")
@pytest.mark.parametrize(
    ("id", "settings"),
    [
        ("CartPole-v1", {"bounds": [-2, 3]}),
        ("FrozenLake-v1", {}),
        ("Blackjack-v1", {}),
        ("habits:Nested-v0", {}),
        ("habits:ChannelsFirst-v0", {}),
        ("habits:Codes-v0", {}),
        ("MiniGrid-DoorKey-5x5-v0", {"view": "agent"}),
    ],
)
def test_an_ids_own_observations_and_actions(id, settings):
    trained_on, real = Registered(id, **settings), gym.make(id)
    controls = controls_of(Checked(Registered(id, **settings), id))
    observation, _ = real.reset(seed=int(stream().integers(SEEDS)))
    rng = stream("actions")
    for seen, index, *_ in play(
        trained_on, lambda _: int(rng.integers(trained_on.actions)), 90, stream()
    ):
        np.testing.assert_array_equal(controls.observe(observation), seen, strict=True)
        observation, *_ = real.step(controls.action(index))


def test_mountain_car_takes_the_real_ones_observations():
    ours, real = MountainCar(), gym.make("MountainCar-v0")
    observation, _ = real.reset(seed=3)
    for seen, action, *_ in play(ours, lambda seen: 2, 50, np.random.default_rng(3)):
        np.testing.assert_allclose(controls_of(ours).observe(observation.tolist()), seen, atol=1e-6)
        observation, *_ = real.step(action)


@pytest.mark.parametrize("name", ["mountain_car", "acrobot", "table", "grid", "ladder"])
def test_a_task_as_a_gymnasium_environment_is_the_runs_own(name, tables):
    make = {
        "mountain_car": MountainCar,
        "acrobot": Acrobot,
        "table": lambda: Tabulated(tables["empty"]),
        "grid": DoorKey,
        "ladder": lambda: Registered("habits:Ladder-v0"),
    }[name]
    trained_on, controls, env = make(), controls_of(make()), AsGymnasium(make(), step_limit=20)
    observation, _ = env.reset(seed=1)
    rng, done = stream("actions"), False
    for seen, index, reward, _, terminal in play(
        trained_on, lambda _: int(rng.integers(trained_on.actions)), 20, np.random.default_rng(1)
    ):
        assert not done
        np.testing.assert_allclose(controls.observe(observation), trained_on.array(seen), atol=1e-6)
        assert env.action_space.contains(controls.action(index))
        observation, paid, terminated, truncated, _ = env.step(controls.action(index))
        assert (paid, terminated) == (reward, terminal)
        done = terminated or truncated
    assert done


@pytest.mark.parametrize(
    ("make", "observation"),
    [
        (Acrobot, lambda: gym.make("Acrobot-v1").reset()[0]),
        (DoorKey, lambda: gym.make("MiniGrid-DoorKey-5x5-v0").reset()[0]),
        (DoorKey, lambda: np.zeros((40, 40, 3))),
        (MountainCar, lambda: gym.make("MountainCar-v0").reset()),
        (lambda: Registered("CartPole-v1"), lambda: np.zeros((1, 4))),
        (lambda: Registered("FrozenLake-v1"), lambda: 16),
    ],
)
def test_another_observation_is_refused_with_the_remedy(make, observation):
    with pytest.raises(UserError, match=r"takes one observation.*make_environment"):
        controls_of(make()).observe(observation())
