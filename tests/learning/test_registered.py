"""Environments by id, from a config through the stages, in this process."""

import gymnasium as gym
import numpy as np
import pytest
from jobs import built
from studies import SMOKE, UNTUNED

from gvflab.config.parsing import parse
from gvflab.config.values import merged
from gvflab.environments.environment import play
from gvflab.environments.registered import Registered
from gvflab.errors import UserError
from gvflab.plan.outputs import Plan
from gvflab.stages.components import World
from gvflab.streams import stream

REAL = [
    *("FrozenLake-v1", "CliffWalking-v1", "Blackjack-v1", "Taxi-v4"),
    *("CartPole-v1", "MountainCar-v0", "Acrobot-v1"),
    *("MiniGrid-Empty-Random-6x6-v0", "MiniGrid-LavaGapS5-v0", "MiniGrid-UnlockPickup-v0"),
    *("MiniGrid-Dynamic-Obstacles-5x5-v0", "BabyAI-GoToObjS6-v1"),
]


def experiment(id, base=SMOKE, **task):
    only = {"environments": [id], "policies": "random", "seeds": 1, "tasks": {id: task}}
    return Plan(parse(merged(base, UNTUNED | only))).experiments[0]


@pytest.mark.parametrize("id", REAL)
def test_a_real_environment_is_played_as_it_is_and_trains_from_config_alone(id):
    ours, real, rng = Registered(id), gym.make(id, max_episode_steps=-1), stream("actions")
    seen, pairs = ours.reset(stream("start")), set()
    raw, _ = real.reset(seed=int(stream("start").integers(2**31)))
    for _ in range(40):
        assert (seen.shape, seen.dtype) == (ours.shape, np.float32)
        if hasattr(real.unwrapped, "get_frame"):
            raw = real.unwrapped.get_frame(highlight=False, tile_size=8)
            np.testing.assert_allclose(seen * 255, raw, atol=1e-3)
        elif not isinstance(real.observation_space, gym.spaces.Box):
            np.testing.assert_array_equal(seen, gym.spaces.flatten(real.observation_space, raw))
        pairs.add((seen.tobytes(), np.asarray(raw).tobytes()))
        action = int(rng.integers(ours.actions))
        (seen, *outcome), (raw, *expected, _) = ours.step(action), real.step(action)
        assert outcome == expected
        if any(outcome[1:]):
            break
    assert len(pairs) == len(dict(pairs)) == len({raw for _, raw in pairs})

    planned = experiment(id, episodes=30)
    assert built(planned.trial[0]).facts["shape"] == list(ours.shape)
    run = built(planned.run[0])
    assert run.facts["updates"] > 0 or id == "Blackjack-v1"
    assert not any(run.read("episodes.parquet")["diverged"].to_pylist())


@pytest.mark.parametrize(
    "name", ["OldSeed", "Loose", "Unbounded", "Nested", "ChannelsFirst", "Glimpse"]
)
def test_a_habit_that_is_harmless_trains(name):
    planned = experiment(f"habits:{name}-v0", episodes=10)
    built(planned.trial[0])
    assert built(planned.run[0]).facts["updates"] > 0


@pytest.mark.parametrize(
    ("id", "task", "cause"),
    [
        ("Pendulum-v1", {}, "action space Box"),
        ("habits:WrongShape-v0", {}, r"shape \(1,\), but its space has the shape \(3,\)"),
        ("habits:NanReward-v0", {}, "a reward of nan"),
        ("habits:NanObservation-v0", {}, "NaN or infinity in an observation"),
        ("habits:Broken-v0", {}, "ZeroDivisionError"),
        ("habits:Vast-v0", {}, "`bounds`"),
        ("habits:Worded-v0", {}, "has a Text"),
        ("habits:Cube-v0", {}, "`layout`"),
        ("habits:Missing-v0", {}, "doesn't exist"),
        ("habits:ChannelsFirst-v0", {"crop": 12}, "`crop`"),
        ("habits:ChannelsFirst-v0", {"convolutions": [[30, 1, 1]]}, "`convolutions`"),
    ],
)
def test_what_cannot_work_is_refused_by_its_trial(id, task, cause):
    with pytest.raises(UserError, match=f"{id}.*{cause}"):
        built(experiment(id, **task).trial[0])


def test_replay_follows_the_steps_that_can_happen_up_to_a_limit():
    large, id = SMOKE | {"replay_capacity": 10**7}, "habits:Cube-v0"
    task = {"layout": "channels_last"}
    first, second = (built(experiment(id, base, **task).run[0]) for base in (large, SMOKE))
    np.testing.assert_equal(first.read("seed0.safetensors"), second.read("seed0.safetensors"))
    with pytest.raises(UserError, match=r"41 GB.*`replay_capacity`"):
        built(experiment(id, large, episodes=10**6, **task).trial[0])


@pytest.mark.parametrize(
    ("name", "layout", "shape", "lit"),
    [
        ("ChannelsFirst", None, (24, 32, 3), (2, 0, 1)),
        ("ManyChannelsFirst", None, (32, 32, 16), (2, 0, 1)),
        ("Cube", "channels_first", (32, 32, 32), (2, 0, 1)),
        ("Cube", "channels_last", (32, 32, 32), (1, 2, 0)),
        ("ChannelsFirst", "vector", (3 * 24 * 32,), (24 * 32 + 2 * 32,)),
    ],
)
def test_an_image_is_seen_on_the_right_axes(name, layout, shape, lit):
    seen = Registered(f"habits:{name}-v0", layout=layout).reset(stream())
    assert (seen.shape, seen[lit], (seen > 0).sum()) == (shape, 1, 1)


@pytest.mark.parametrize(
    ("name", "expected"), [("Nested", [-0.5, 0, 1, 0, 0, 0, 0, 1]), ("Unbounded", [1])]
)
def test_only_bounded_real_values_are_scaled(name, expected):
    world = Registered(f"habits:{name}-v0")
    world.reset(stream())
    assert sorted(world.step(1)[0]) == sorted(expected)


def test_a_wrapped_minigrid_task_shows_what_its_wrappers_give():
    assert Registered("habits:Glimpse-v0").shape == (3 * 3 * 3,)


def test_another_packages_id_has_its_registered_limit_and_threshold():
    base = {"probe_size": 20, "teacher_restarts": 0}
    planned = experiment("habits:Ladder-v0", base, episodes=5, pretrain_episodes=2)
    run = built(planned.run[0])
    assert run.read("episodes.parquet")["steps"].to_pylist() == [3] * 5
    assert (run.facts["step_limit"], built(planned.encoder[0]).facts["steps"]) == (3, 6)
    assert World(run.job.environment, ["registered"]).reward_threshold == -2


@pytest.mark.parametrize(("arguments", "steps"), [({}, 250), ({"max_steps": 7}, 7)])
def test_the_step_limit_replaces_minigrids_own(arguments, steps):
    planned = experiment("MiniGrid-Empty-5x5-v0", step_limit=250, arguments=arguments)
    world = World(planned.run[0].spec.environment, [250])
    assert len(list(play(world.environment, lambda _: 0, 250, stream()))) == steps
    assert world.steps(250) == steps


def test_a_limit_that_would_turn_failures_into_successes_is_refused():
    task = {"arguments": {"patience": 9}, "step_limit": 40}
    (trial,) = experiment("habits:Impatient-v0", **task).trial
    facts = built(trial).facts
    assert facts["step_limit"] == 9
    assert "after 9 steps" in facts["notes"][0]
    with pytest.raises(UserError, match=r"Impatient-v0.*Set `step_limit: 9`"):
        built(experiment("habits:Impatient-v0", metric="steps", **task).trial[0])


def test_an_inner_time_limit_gives_way_to_the_step_limit():
    planned = experiment("habits:InnerLimit-v0", episodes=1, step_limit=300, metric="steps")
    assert built(planned.trial[0]).facts["step_limit"] == 300
    assert built(planned.run[0]).read("episodes.parquet")["steps"].to_pylist() == [300]


@pytest.mark.parametrize("bounds", [[0, 10], [[0, 10]], "0, 10"])
def test_one_pair_of_bounds_serves_all_values(bounds):
    world = World(experiment("habits:Ladder-v0", bounds=bounds).run[0].spec.environment, [9])
    world.environment.reset(stream())
    assert world.environment.step(1)[0] == pytest.approx([2 * 1 / 10 - 1])


def test_an_encoder_sees_one_scaling_in_both_phases():
    """Rung 1 of 4 is -0.5, and under the bounds of pre-training it is -0.8."""
    base = merged(SMOKE, {"tasks": {"habits:Roomy-v0": {"bounds": [0, 10]}}})
    (run,) = experiment("habits:Ladder-v0", base, pretrain_on="habits:Roomy-v0").run
    assert run.inputs["encoder"][0].spec.environment == run.spec.environment.scaled_like
    for job in run, *run.inputs["encoder"]:
        environment = World(job.spec.environment, [9]).environment
        environment.reset(stream())
        assert environment.step(1)[0] == pytest.approx([-0.8])


@pytest.mark.parametrize(("view", "crop", "side"), [("grid", 8, 40), ("agent", 0, 56)])
def test_the_default_crop_follows_the_view_wherever_that_is_set(view, crop, side):
    id = "MiniGrid-Empty-5x5-v0"
    conditions = {"it": {"cumulant": "observation", "view": view}}
    study = merged(SMOKE, UNTUNED | {"environments": [id], "seeds": 1, "conditions": conditions})
    by_condition = Plan(parse(study)).experiments[-1]
    for planned in experiment(id, view=view), by_condition:
        (encoder,) = planned.encoder
        assert encoder.spec.encoder.pretraining.auxiliary.cumulant.options["crop"] == crop
        assert built(planned.trial[0]).facts["shape"] == [side, side, 3]


def test_a_minatar_game_has_its_defaults_and_trains():
    (encoder,) = experiment("minatar/breakout-V1", {"probe_size": 20}, pretrain_steps=80).encoder
    network = encoder.spec.encoder.network
    assert (network.convolutions, network.dense) == (((3, 1, 16),), (128,))
    assert "minatar" in encoder.spec.environment.packages
    assert built(encoder).facts["heads"] == [1, 1, 5 * 5 * 4]


@pytest.mark.parametrize("setting", [{"view": "agent"}, {"ignore_mission": True}])
def test_a_built_in_grid_refuses_the_settings_of_an_id(setting):
    with pytest.raises(UserError, match=f"tasks.empty.{min(setting)} = .* only for Gymnasium ids"):
        experiment("empty", **setting)
