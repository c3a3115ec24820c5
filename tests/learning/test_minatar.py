"""MinAtar by its ids, against the package's own Gymnasium adapter."""

import subprocess
import sys

import numpy as np
import pytest

from gvflab.environments import ids
from gvflab.environments.environment import play
from gvflab.environments.pictures import camera
from gvflab.environments.registered import SEEDS, Registered
from gvflab.errors import UserError
from gvflab.streams import stream


@pytest.mark.parametrize(
    ("id", "arguments"),
    [
        *((id, {}) for id in ids.MINATAR_IDS),
        ("MinAtar/Asterix-v1", {"sticky_action_prob": 0.6, "difficulty_ramping": False}),
    ],
)
def test_each_episode_is_that_of_a_new_minatar_with_the_same_seed(id, arguments):
    from minatar.gym import BaseEnv

    ours, rng = Registered(id, arguments=arguments), stream("actions")
    game = id.removeprefix("MinAtar/")[:-3].lower().replace("space", "space_")
    for episode in range(8):
        real = BaseEnv(game, use_minimal_action_set=id.endswith("v1"), **arguments)
        assert ours.actions == real.action_space.n
        first, _ = real.reset(seed=int(stream(episode).integers(SEEDS)))
        assert np.array_equal(ours.reset(stream(episode)), first)
        for action in rng.integers(ours.actions, size=100).tolist():
            seen, *outcome = ours.step(action)
            expected, *real_outcome, _ = real.step(action)
            assert seen.dtype == np.float32
            assert np.array_equal(seen, expected)
            assert outcome == real_outcome
            if outcome[1]:
                break


def test_freeway_ends_within_the_default_limit():
    known = ids.look_up("minatar/freeway-v1")
    freeway = Registered(known.id)
    assert (known.family, known.step_limit) == ("minatar", freeway.registered["step_limit"])
    steps = list(play(freeway, lambda _: 0, known.step_limit, stream()))
    assert (len(steps), steps[-1][-1]) == (2501, True)


def test_other_ids_are_looked_up_too():
    assert ids.look_up("cartpole-v1") == ids.KnownId("CartPole-v1", "other", 500, 475)
    assert ids.look_up("MiniGrid-FourRooms-v0").family == "minigrid"
    with pytest.raises(UserError, match=r"did you mean MinAtar/Breakout-v1\?"):
        ids.look_up("MinAtar/Brekout-v1")


@pytest.mark.parametrize("use", [ids.look_up, Registered])
def test_without_the_extra_the_error_says_how_to_install_it(use, monkeypatch):
    monkeypatch.setitem(sys.modules, "minatar", None)
    with pytest.raises(UserError, match=r"`minatar` extra.*pip install minatar"):
        use("MinAtar/Breakout-v1")


def test_no_plotting_library_is_imported():
    program = (
        "import sys; from gvflab.environments.registered import Registered; "
        "Registered('MinAtar/Seaquest-v1'); "
        "assert not {'matplotlib', 'seaborn', 'pandas'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_each_channel_has_a_colour():
    picture = camera(Registered("MinAtar/Seaquest-v1"))(np.eye(10)[None])
    assert len(np.unique(picture[0], axis=0)) == 10
    assert (picture.max(axis=-1) == 255).all()
