"""An outside environment is the task that its user meant, and its trial says what that is."""

import time

import numpy as np
import pytest

from gvflab.environments.checked import Checked
from gvflab.environments.environment import play
from gvflab.environments.mountain_car import MountainCar
from gvflab.environments.registered import Registered
from gvflab.environments.trial import try_out
from gvflab.errors import UserError
from gvflab.streams import stream


def trial(id, step_limit=None, **settings):
    return try_out(lambda: Checked(Registered(id, **settings), id), step_limit)


def test_the_report_says_what_the_agent_gets():
    assert str(trial("habits:Ladder-v0", 20)) == (
        "observations of shape (1,), with values from -1 to 1 in 500 random steps; 2 actions; "
        "a step limit of 20"
    )


@pytest.mark.parametrize(
    "id",
    [
        *("CartPole-v1", "FrozenLake-v1", "Blackjack-v1", "MiniGrid-LavaGapS5-v0"),
        *("MinAtar/Breakout-v1", "habits:Codes-v0", "habits:Recorded-v0", "habits:Slippery-v0"),
        "habits:Remade-v0",
    ],
)
def test_a_sound_environment_passes_without_a_note(id):
    report = trial(id, 100)
    assert (report.step_limit, report.notes) == (100, ())


@pytest.mark.parametrize(
    ("id", "arguments", "where"),
    [
        ("FrozenLake-v1", {"map_name": None}, "in `desc`"),
        ("habits:FarGoal-v0", {"kind": "number"}, "in `goal`"),
        ("habits:FarGoal-v0", {"kind": "array"}, "in `goal`"),
        ("habits:FarGoal-v0", {"kind": "set"}, "in `goal"),
        ("habits:Unseeded-v0", {}, ""),
    ],
)
def test_two_constructions_must_agree(id, arguments, where):
    with pytest.raises(UserError, match=f"Two constructions of it differ {where}"):
        trial(id, arguments=arguments)


def test_a_range_that_goes_unused_is_noted_or_refused():
    assert "0.4% was seen" in trial("habits:Roomy-v0").notes[0]
    assert "unused at index 1." in trial("habits:HalfRoomy-v0").notes[0]
    with pytest.raises(UserError, match="`bounds`"):
        trial("habits:Vast-v0")
    mended = trial("habits:Vast-v0", bounds=[0, 4])
    assert (mended.lowest, mended.highest, mended.notes) == (-1, 1, ())


def test_the_step_limit_replaces_an_inner_one_which_is_its_default():
    nested = Registered("habits:InnerLimit-v0")
    assert nested.registered["step_limit"] == 200
    nested.allow(1000)
    assert len(list(play(nested, lambda _: 1, 1000, stream()))) == 1000


@pytest.mark.parametrize(
    ("id", "arguments", "limit"),
    [
        ("habits:Impatient-v0", {"patience": 700}, 700),
        ("habits:Impatient-v0", {"patience": 2000}, 1000),
        ("MiniGrid-LavaGapS5-v0", {"max_steps": 900}, 900),
    ],
)
def test_a_limit_that_cannot_be_replaced_is_reported(id, arguments, limit):
    report = trial(id, 1000, arguments=arguments)
    assert report.step_limit == limit
    assert any(f"after {limit} steps" in note for note in report.notes) == (limit < 1000)


def test_gymnasiums_name_for_the_limit_points_to_ours():
    with pytest.raises(UserError, match=r"`max_episode_steps`.*`step_limit`"):
        Registered("CartPole-v1", arguments={"max_episode_steps": 50})


def test_arguments_may_have_the_names_of_settings():
    names = ["view", "bounds", "layout", "ignore_mission", "arguments"]
    named = Registered("habits:Named-v0", arguments={name: name for name in names})
    assert named.gym.unwrapped.given == names


def test_what_is_drawn_from_a_space_depends_on_the_episodes_seed_alone():
    def episode(environment, seed):
        return [step[3].tolist() for step in play(environment, lambda _: 0, 50, stream(seed))]

    used = Registered("habits:Slippery-v0")
    for seed in range(5):
        assert episode(used, seed) == episode(Registered("habits:Slippery-v0"), seed)


def test_the_main_task_is_scaled_as_pretraining_was():
    short, long = (Checked(Registered(id), id) for id in ("habits:Ladder-v0", "habits:Long-v0"))
    long.scale_like(short)
    for rail in short, long:
        rail.reset(stream())
        assert [rail.step(1)[0].item() for _ in range(4)] == [-0.5, 0, 0.5, 1]


def test_bounds_that_would_give_an_encoder_two_scalings_are_refused():
    source = Registered("habits:Ladder-v0")
    Registered("habits:Long-v0", bounds=[0, 4]).scale_like(source)
    with pytest.raises(UserError, match=r"`bounds` of habits:Long-v0.*habits:Ladder-v0"):
        Registered("habits:Long-v0", bounds=[0, 9]).scale_like(source)
    with pytest.raises(UserError, match="One encoder cannot read both"):
        Registered("CartPole-v1").scale_like(source)


def test_an_environment_that_scales_itself_is_left_alone():
    ours, real = MountainCar(), Registered("MountainCar-v0")
    before = ours.reset(stream()), real.reset(stream())
    ours.scale_like(real)
    real.scale_like(ours)
    np.testing.assert_array_equal(before, (ours.reset(stream()), real.reset(stream())))


@pytest.mark.filterwarnings("error")
def test_a_huge_value_is_not_taken_for_infinity():
    huge = Registered("habits:Unbounded-v0", arguments={"see": lambda rung: [1e30]})
    assert Checked(huge, "huge").reset(stream()) == np.float32(1e30)


def test_a_users_class_has_a_trial_too():
    class Moody(MountainCar):
        def __init__(self):
            self.wind = np.random.default_rng().random()

    report = try_out(lambda: Checked(MountainCar(), "car"), 50)
    assert (report.shape, report.actions, report.step_limit, report.notes) == ((2,), 3, 50, ())
    with pytest.raises(UserError, match="differ in `wind`"):
        try_out(lambda: Checked(Moody(), "moody"), 50)


def test_it_measures_the_episodes_of_random_play_and_the_wait_for_a_step():
    class Waiting(MountainCar):
        def step(self, action):
            time.sleep(1e-3)
            return super().step(action)

    report = try_out(Waiting, 40)  # No car reaches the goal so soon.
    assert report.episode_steps == 40
    assert report.timings.step_seconds >= 1e-3
    assert report.timings.waiting_share > 0.5


@pytest.mark.parametrize(("id", "binary"), [("MinAtar/Breakout-v1", True), ("CartPole-v1", False)])
def test_it_tells_whether_replay_can_keep_observations_as_bits(id, binary):
    assert trial(id, 100).binary is binary
