"""The names that `gvflab watch` gives to actions and signals."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from minigrid.core.actions import Actions
from toy_tasks import Corridor

from gvflab.auxiliary.cumulants.cumulant import Cumulant
from gvflab.auxiliary.cumulants.difference import Difference
from gvflab.auxiliary.cumulants.observation import NextObservation
from gvflab.auxiliary.cumulants.reward import Reward
from gvflab.environments.acrobot import Acrobot
from gvflab.environments.checked import Checked
from gvflab.environments.ids import MINATAR_GAMES
from gvflab.environments.mountain_car import MountainCar
from gvflab.environments.names import GYMNASIUM, action_names, observation_names
from gvflab.environments.registered import Registered
from gvflab.errors import UserError
from gvflab.results.signal_names import signals_of


def names(cumulant, count):
    return [signal.name for signal in signals_of(cumulant, count)]


def registered(name, make):
    gymnasium.register(f"{name}-v0", lambda: make())
    try:
        return Registered(f"{name}-v0")
    finally:
        del gymnasium.registry[f"{name}-v0"]


def test_the_built_in_vectors():
    car = MountainCar()
    car.reset(np.random.default_rng(0))
    for _ in range(5):
        seen, *_ = car.step(action_names(car).index("push left"))
    assert seen[names(NextObservation(car), 2).index("velocity")] == np.float32(car.velocity / 0.07)
    assert car.velocity < 0
    assert names(Difference(Acrobot()), 2) == ["change in first angle", "change in second angle"]
    assert names(Reward(car), 1) == ["reward"]


@pytest.mark.parametrize(
    ("shape", "crop", "cell"), [((40, 40, 3), 8, 4), ((10, 7, 4), 0, 4), ((9, 11, 1), 1, 2)]
)
def test_a_pixel_moves_only_the_signal_whose_cell_holds_it(shape, crop, cell):
    image = Corridor()
    image.shape = shape
    cumulant = NextObservation(image, crop, cell)
    signals = signals_of(cumulant, cumulant.sense(np.zeros(shape, np.float32)).size)
    for row, column, channel in np.ndindex(shape):
        frame = np.zeros(shape, np.float32)
        frame[row, column, channel] = 1
        x, y = (column + 0.5) / shape[1], (row + 0.5) / shape[0]
        what = f"channel {channel} in" if shape[2] == 4 else "brightness in"
        expected = [
            n
            for n, (name, (left, top, right, bottom)) in enumerate(signals)
            if left < x < right and top < y < bottom and name.startswith(what)
        ]
        assert np.flatnonzero(cumulant.sense(frame)).tolist() == expected


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize(("title", "game"), MINATAR_GAMES.items())
def test_minatar_has_the_names_of_its_own_package(title, game, version):
    rules = pytest.importorskip(f"minatar.environments.{game}").Env()
    environment = Registered(f"MinAtar/{title}-v{version}")
    moves = rules.minimal_action_set() if version else range(6)
    initials = [name.replace("stay", "none")[0] for name in action_names(environment)]
    assert initials == [rules.action_map[move] for move in moves]
    channels = [name.replace(" ", "") for name in observation_names(environment)]
    theirs = sorted(rules.channels, key=rules.channels.get)
    assert channels == [name.replace("_", "").replace("guage", "gauge") for name in theirs]


def test_minigrid_has_the_names_of_its_own_package():
    found = action_names(Registered("MiniGrid-Empty-5x5-v0"))
    assert [name.replace("turn", "").replace(" ", "") for name in found] == list(
        Actions.__members__
    )


def test_every_known_gymnasium_task_has_as_many_names_as_actions_and_values():
    ids = {
        str(spec.entry_point).partition(":")[2]: id
        for id, spec in gymnasium.registry.items()
        if str(spec.entry_point).startswith(("gymnasium.envs.classic", "gymnasium.envs.toy"))
    }
    for kind in GYMNASIUM.keys() - {"LunarLander"}:  # That one needs Box2D.
        environment = Registered(ids[kind])
        assert action_names(environment) == list(GYMNASIUM[kind].actions)
        values = observation_names(environment)
        assert len(values) == environment.shape[0]
        assert not values[0].startswith(("value", "part"))


def test_flattened_values_are_named_in_gymnasiums_order():
    class Parts(gymnasium.Env):
        action_space = spaces.Discrete(2, start=5)
        observation_space = spaces.Dict(
            speed=spaces.Box(-1, 1, (1,)),
            gear=spaces.Discrete(3, start=-1),
            lights=spaces.Tuple([spaces.MultiBinary(2), spaces.MultiDiscrete([2, 2])]),
        )

    environment = registered("Parts", Parts)
    seen = environment.viewer({"speed": [0.5], "gear": 1, "lights": ([0, 1], np.array([1, 0]))})
    found = dict(zip(observation_names(environment), seen, strict=True))
    on = {name: value for name, value in found.items() if value}
    assert on == {
        "speed": 0.5,
        "gear = 1": 1,
        "lights 0 1": 1,
        "lights 1 0 = 1": 1,
        "lights 1 1 = 0": 1,
    }
    assert action_names(environment) == ["action 5", "action 6"]


def test_a_wrapper_hides_only_the_names_that_it_may_have_made_wrong():
    class Swapped(gymnasium.ActionWrapper):
        def action(self, action):
            return 1 - action

    def make():
        return Swapped(gymnasium.make("CartPole-v1").unwrapped)

    environment = registered("Swapped", make)
    assert action_names(environment) == ["action 0", "action 1"]
    assert observation_names(environment)[2] == "pole angle"
    Swapped.action_names = ("right", "left")
    assert action_names(environment) == ["right", "left"]


def test_your_own_names_are_used_or_refused():
    class Squares(Cumulant):
        def __call__(self, observation, action, next_observation):
            return next_observation**2

    corridor = Corridor()
    environment = Checked(corridor, "corridor")
    assert names(Difference(environment), 1) == ["change in value 0"]
    assert names(Squares(environment), 1) == ["signal 0 of Squares"]
    corridor.action_names = ["wait", "earn"]
    corridor.observation_names = ["position"]
    Squares.signal_names = ["squared position"]
    assert action_names(environment) == ["wait", "earn"]
    assert names(Difference(environment), 1) == ["change in position"]
    assert names(Squares(environment), 1) == ["squared position"]
    for wrong, cause in (["one"], "lists 1, but there are 2"), ("ab", "a list"), ([1, 1], "twice"):
        corridor.action_names = wrong
        with pytest.raises(UserError, match=f"`action_names` of Corridor.*{cause}"):
            action_names(environment)


def test_cells_that_were_cut_otherwise_are_numbered():
    image = Corridor()
    image.shape = (10, 10, 4)
    assert [signal.cell for signal in signals_of(NextObservation(image), 4)] == [None] * 4
