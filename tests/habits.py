"""Small Gymnasium environments, each with a habit that real ones have. Importing registers them."""

import random
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, Text, Tuple
from minigrid.envs import EmptyEnv, GoToDoorEnv
from minigrid.wrappers import (
    FlatObsWrapper,
    FullyObsWrapper,
    ImgObsWrapper,
    OneHotPartialObsWrapper,
    RGBImgPartialObsWrapper,
)


class Ladder(gym.Env):
    """Climb from rung 0 to rung 4. The keyword arguments replace its parts."""

    action_space = Discrete(2, start=5)

    def __init__(self, space=None, see=np.atleast_1d, pay=lambda rung: -1, start=lambda seed: 0):
        self.observation_space = Box(0, 4, (1,)) if space is None else space
        self.see, self.pay, self.start = see, pay, start

    def reset(self, seed=None, options=None):
        self.rung = self.start(seed)
        return self.see(self.rung), {}

    def step(self, action):
        self.rung = max(self.rung + {5: -1, 6: 1}[action], 0)
        return self.see(self.rung), self.pay(self.rung), self.rung == 4, False, {}


class Diary(Ladder):
    """Starts where the global generators say, and writes its starts down when it is closed."""

    def __init__(self):
        super().__init__(start=self.drawn)
        self.starts = []

    def drawn(self, seed):
        self.starts.append(np.random.randint(2) + random.randrange(2))
        return self.starts[-1]

    def close(self):
        with Path("diary.txt").open("a") as diary:
            print(self.starts, file=diary)


def lit(shape):
    """An image with one pixel on, in the column of the rung."""

    def see(rung):
        image = np.zeros(shape, np.uint8)
        image[1, 2, rung] = 255
        return image

    return {"space": Box(0, 255, shape, np.uint8), "see": see}


HABITS = {
    "Ladder": {},
    "OldSeed": {"start": lambda seed: np.random.RandomState(seed).randint(3)},
    "Loose": {"see": lambda rung: [rung], "pay": lambda rung: np.array([-1])},
    "Unbounded": {"space": Box(0, 2**31 - 1, (1,), np.int32)},
    "Vast": {"space": Box(0, 1e9, (1,))},
    "Roomy": {"space": Box(0, 1000, (1,))},
    "HalfRoomy": {"space": Box(0, np.float32([4, 4000])), "see": lambda rung: [rung, rung]},
    "Long": {"space": Box(0, 20, (1,))},
    "Unseeded": {"start": lambda seed: random.SystemRandom().randrange(3)},
    "Nested": {
        "space": Dict(b=Tuple([Discrete(5), MultiBinary(2)]), a=Box(0, 4, (1,))),
        "see": lambda rung: {"a": [rung], "b": (rung, [0, 1])},
    },
    "Worded": {"space": Dict(words=Text(9))},
    "ChannelsFirst": lit((3, 24, 32)),
    "ManyChannelsFirst": lit((16, 32, 32)),
    "Cube": lit((32, 32, 32)),
    "WrongShape": {"space": Box(0, 4, (3,))},
    "NanReward": {"pay": lambda rung: np.nan if rung == 3 else -1},
    "NanObservation": {"see": lambda rung: [np.nan if rung == 3 else rung]},
    "Broken": {"pay": lambda rung: 1 / (rung - 3)},
}
for name, parts in HABITS.items():
    gym.register(
        f"{name}-v0",
        Ladder,
        max_episode_steps=3 if name == "Ladder" else 30,
        reward_threshold=-2,
        kwargs=parts,
    )
gym.register("Diary-v0", Diary)
gym.register(
    "Glimpse-v0",
    lambda: gym.wrappers.FlattenObservation(ImgObsWrapper(EmptyEnv(5, agent_view_size=3))),
)


class OwnView(EmptyEnv):
    """A MiniGrid task that shows three numbers."""

    def __init__(self):
        super().__init__(size=5)
        self.observation_space = Box(0, 4, (3,))

    def gen_obs(self):
        return np.float32([*self.agent_pos, self.agent_dir])


class Slippery(gym.ActionWrapper):
    """Half of its actions are drawn from the action space."""

    def action(self, action):
        return self.action_space.sample() if self.np_random.random() < 0.5 else action


class Named(Ladder):
    """Its arguments have the names of gvflab's own settings."""

    def __init__(self, view, bounds, layout, ignore_mission, arguments):
        super().__init__()
        self.given = [view, bounds, layout, ignore_mission, arguments]


class Impatient(Ladder):
    """Never ends, and cuts its episodes short by itself."""

    def __init__(self, patience):
        super().__init__()
        self.patience = patience

    def reset(self, seed=None, options=None):
        self.steps = 0
        return super().reset(seed=seed)

    def step(self, action):
        self.steps += 1
        return [self.steps % 5], -1, False, self.steps == self.patience, {}


class FarGoal(Ladder):
    """Each construction draws something that random play never meets."""

    def __init__(self, kind):
        super().__init__()
        goal = random.SystemRandom().randrange(10**9)
        self.goal = {"number": goal, "array": np.array([goal]), "set": {(goal, 1)}}[kind]


class Bookkeeper(Ladder):
    """Each construction has a time and a path of its own, which are no part of the task."""

    def __init__(self):
        super().__init__()
        self.times = [time.time(), time.perf_counter()]
        self.folder = tempfile.TemporaryDirectory()
        self.path = self.folder.name

    def close(self):
        self.folder.cleanup()


def door_key():
    return gym.make("MiniGrid-DoorKey-5x5-v0")


WRAPPED = {
    "Remade": door_key,
    "Codes": lambda: ImgObsWrapper(door_key()),
    "AllCodes": lambda: ImgObsWrapper(FullyObsWrapper(door_key())),
    "OneHot": lambda: ImgObsWrapper(OneHotPartialObsWrapper(door_key())),
    "Pixels": lambda: ImgObsWrapper(RGBImgPartialObsWrapper(door_key())),
    "Blinded": lambda: gym.wrappers.TransformObservation(
        door_key(), lambda seen: seen | {"direction": 0}, None
    ),
    "MissionShown": lambda: FlatObsWrapper(GoToDoorEnv()),
    "MissionDropped": lambda: ImgObsWrapper(GoToDoorEnv()),
    "Slippery": lambda: Slippery(gym.make("CartPole-v1")),
    "InnerLimit": lambda: gym.make("MountainCar-v0"),
    "Recorded": lambda: gym.wrappers.RecordEpisodeStatistics(Bookkeeper()),
}
for name, make in WRAPPED.items():
    gym.register(f"{name}-v0", make)
for kind in OwnView, Named, Impatient, FarGoal:
    gym.register(f"{kind.__name__}-v0", kind)
