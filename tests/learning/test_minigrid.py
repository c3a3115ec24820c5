"""What a MiniGrid task shows, against MiniGrid's own wrappers."""

import gymnasium as gym
import numpy as np
import pytest
from minigrid.wrappers import RGBImgObsWrapper, RGBImgPartialObsWrapper

from gvflab.environments.registered import SEEDS, Registered
from gvflab.environments.trial import try_out
from gvflab.errors import UserError
from gvflab.streams import stream


def side_by_side(ours, real, episodes=3, steps=60):
    """Both observations, under the same seeds and actions."""
    rng = stream("actions")
    for episode in range(episodes):
        yield ours.reset(stream(episode)), real.reset(seed=int(stream(episode).integers(SEEDS)))[0]
        for action in rng.choice([0, 1, 2, 2, 2, 3, 3, 4, 5], steps).tolist():
            seen, _, terminal, _ = ours.step(action)
            yield seen, real.step(action)[0]
            if terminal:
                break


@pytest.mark.parametrize(
    ("id", "arguments"),
    [
        ("MiniGrid-FourRooms-v0", {}),
        ("MiniGrid-DoorKey-5x5-v0", {}),
        ("MiniGrid-Empty-8x8-v0", {"agent_view_size": 3}),
        ("MiniGrid-KeyCorridorS3R2-v0", {"agent_view_size": 5, "tile_size": 4}),
    ],
)
def test_the_agents_view_is_minigrids_own(id, arguments):
    ours = Registered(id, view="agent", arguments=arguments)
    real = RGBImgPartialObsWrapper(gym.make(id, **arguments), arguments.get("tile_size", 8))
    shown = 0
    for seen, expected in side_by_side(ours, real):
        assert seen.shape == ours.shape
        np.testing.assert_array_equal(seen, expected["image"] / np.float32(255))
        shown += 1
    assert len(ours.drawn.frames) < shown


def test_the_whole_grid_takes_a_tile_size_and_a_highlight():
    arguments = {"tile_size": 4, "highlight": True, "agent_view_size": 3}
    ours = Registered("MiniGrid-DoorKey-6x6-v0", arguments=arguments)
    real = RGBImgObsWrapper(gym.make("MiniGrid-DoorKey-6x6-v0", **arguments), 4)
    for seen, expected in side_by_side(ours, real, episodes=1):
        np.testing.assert_array_equal(seen, expected["image"] / np.float32(255))


@pytest.mark.parametrize(
    ("id", "settings", "cause"),
    [
        ("MiniGrid-Empty-5x5-v0", {"agent_view_size": 3}, "`agent_view_size`.*`view: agent`"),
        ("MiniGrid-Empty-5x5-v0", {"agent_pov": True}, "`agent_pov`.*`view`"),
        ("MiniGrid-Empty-5x5-v0", {"screen_size": 99}, "`screen_size`"),
        ("MiniGrid-Empty-5x5-v0", {"tile_size": 0}, "`tile_size`"),
        ("MiniGrid-Empty-5x5-v0", {"view": "side"}, "grid or agent"),
        ("habits:OwnView-v0", {"view": "agent"}, "of its own.*`view: agent`"),
        ("habits:Blinded-v0", {}, "MissionSpace"),
        ("CartPole-v1", {"view": "agent"}, "`view` is for MiniGrid"),
        ("CartPole-v1", {"ignore_mission": True}, "`ignore_mission` is for MiniGrid"),
    ],
)
def test_what_would_be_ignored_is_refused(id, settings, cause):
    with pytest.raises(UserError, match=cause):
        Registered(id, **settings)


@pytest.mark.parametrize(
    "id", ["MiniGrid-GoToDoor-5x5-v0", "MiniGrid-Fetch-5x5-N2-v0", "habits:MissionDropped-v0"]
)
def test_a_goal_that_only_the_mission_names_is_refused(id):
    with pytest.raises(UserError, match=r'mission.*"[\w ]+ (door|key|ball)".*`ignore_mission'):
        try_out(lambda: Registered(id))
    ignoring, rng = Registered(id, ignore_mission=True), stream()
    missions = set()
    for _ in range(10):
        ignoring.reset(rng)
        missions.add(ignoring.gym.unwrapped.mission)
    assert len(missions) > 1


@pytest.mark.parametrize("id", ["habits:MissionShown-v0", "MiniGrid-KeyCorridorS3R1-v0"])
def test_a_mission_may_vary_if_the_observation_shows_the_goal(id):
    ours, rng = Registered(id), stream()
    missions = set()
    for _ in range(10):
        ours.reset(rng)
        missions.add(ours.gym.unwrapped.mission)
    assert len(missions) > 1


def test_a_subclass_keeps_its_own_observation():
    ours = Registered("habits:OwnView-v0")
    assert ours.reset(stream()).tolist() == [-0.5, -0.5, -1]
    assert ours.step(2)[0].tolist() == [0, -0.5, -1]


@pytest.mark.parametrize(
    ("name", "largest"),
    [("Codes", [10, 5, 3]), ("AllCodes", [10, 5, 3]), ("OneHot", 1), ("Pixels", 255)],
)
def test_codes_are_scaled_by_their_real_range_and_pixels_by_theirs(name, largest):
    id = f"habits:{name}-v0"
    for seen, expected in side_by_side(Registered(id), gym.make(id), episodes=1, steps=10):
        np.testing.assert_array_equal(seen, expected / np.float32(largest))


def test_flattened_codes_are_scaled_too():
    id = "habits:Glimpse-v0"
    for seen, expected in side_by_side(Registered(id), gym.make(id), episodes=1, steps=10):
        np.testing.assert_allclose(seen, 2 * expected / np.tile([10, 5, 3], 9) - 1, atol=1e-6)
