"""Both phases, against exact values."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from protocol import agent_of, steps_task
from scipy.sparse.csgraph import shortest_path

from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.auxiliary_learner import AuxiliaryTask
from gvflab.auxiliary.control import Episode, by_chance, evaluate, q_learning
from gvflab.auxiliary.cumulants.difference import Difference
from gvflab.auxiliary.cumulants.observation import NextObservation
from gvflab.auxiliary.cumulants.reward import Reward
from gvflab.auxiliary.freezing import Centring, Encoded, Frozen, Probe, probe_features
from gvflab.auxiliary.outcome import learn_main_task
from gvflab.auxiliary.policies.greedy import Greedy
from gvflab.auxiliary.policies.main_task import MainTask
from gvflab.auxiliary.policies.policy import Context
from gvflab.auxiliary.policies.random import Random
from gvflab.auxiliary.policies.sticky import Sticky
from gvflab.auxiliary.pretraining import Pretraining, pretrain
from gvflab.auxiliary.teacher import train_teacher
from gvflab.auxiliary.visits import Visits
from gvflab.environments.acrobot import Acrobot
from gvflab.environments.environment import play
from gvflab.environments.exact import optimal_action_values
from gvflab.environments.mountain_car import MountainCar
from gvflab.environments.tabulated import Tabulated
from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture, initial_weights
from gvflab.learners.compiled.backend import CompiledBackend
from gvflab.learners.torch_backend import TorchBackend
from gvflab.streams import stream

COMPILED = CompiledBackend()
EMPTY = Architecture((40, 40, 3), ((8, 8, 16),), (64,))
SMALL = Architecture((2,), dense=(16,))


def on_empty(tables, policy, cumulant=NextObservation, steps=80_000, architecture=EMPTY, **asked):
    world, agent = (
        Tabulated(tables["empty"]),
        agent_of(COMPILED, architecture, epsilon=1.0),
    )
    task = AuxiliaryTask(policy, partial(cumulant, crop=8), (0.9,), **asked)
    return pretrain(world, task, agent, Pretraining(100, steps=steps), stream("test"), fit_steps=1)


def cells_of(table):
    return (table.frames[:, 8:32, 8:32].reshape(-1, 6, 4, 6, 4, 3).sum((2, 4, 5)) / 48).reshape(
        -1, 36
    )


def error_of(learner, exact, states):
    """Knowing only each GVF's mean value would score 1."""
    learned, exact = np.array([learner.values(s).copy() for s in states]), exact[states]
    return np.linalg.norm(learned - exact) / np.linalg.norm(exact - exact.mean((0, 1)))


BACKUPS = {
    Random: lambda q: q.mean(2),
    Greedy: lambda q: q.max(2),
    Sticky: lambda q: 0.1 * q.mean(2) + 0.9 * np.einsum("saak->sak", q),
}
"""From the next state's action values, for each state and action."""


@pytest.mark.parametrize(
    ("policy", "behaviour", "layers"),
    [
        (Random, None, {}),
        (Greedy, None, {}),
        (Random, partial(Sticky, stickiness=0.5), {}),
        (Sticky, Random, {}),
        pytest.param(Greedy, None, {"gvf_head": (64,)}, id="hidden"),
        pytest.param(Random, None, {"gvf_head": (64,), "layer_norm": True}, id="hidden-normalised"),
    ],
)
def test_learned_gvfs_on_empty_are_the_exact_ones(policy, behaviour, layers, tables):
    table, exact = tables["empty"], {}
    signal, goes_on = cells_of(table)[table.successor], ~table.terminal[table.successor]
    for kind, backup in BACKUPS.items():
        q = 0 * signal
        for _ in range(200):
            q = signal + 0.9 * goes_on[..., None] * backup(q[table.successor])
        exact[kind] = q if behaviour or policy is Greedy else q.mean(1, keepdims=True)

    result = on_empty(tables, policy, architecture=replace(EMPTY, **layers), behaviour=behaviour)
    errors = {
        k: error_of(result.learner, q, np.flatnonzero(~table.terminal)) for k, q in exact.items()
    }
    assert errors.pop(policy) < min(0.35, min(errors.values()) / 1.5)
    assert result.steps == result.visits.states.sum() - result.episodes == 80_000
    assert 0.8 < result.gvf_fit < result.gvf_fit_without_offsets < 1
    assert not result.diverged


def test_backward_gvfs_on_empty_reach_the_fixed_point_under_the_visits(tables):
    table, cells, rng = tables["empty"], cells_of(tables["empty"]), stream("other")
    # The least-squares TD solution, from other episodes of the same policy.
    A, b, world = np.zeros((len(cells),) * 2), np.zeros_like(cells), Tabulated(table)
    for _ in range(2000):
        for t, (s, _, _, s_next, _) in enumerate(play(world, lambda _: rng.integers(6), 100, rng)):
            A[s_next, s_next] += 1
            A[s_next, s] -= 0.9 * (t > 0)
            b[s_next] += cells[s_next]
    exact, states = np.linalg.solve(A, b)[:, None], np.arange(len(cells))
    backward, forward = on_empty(tables, Random, backward=True), on_empty(tables, Random)
    assert (
        error_of(backward.learner, exact, states)
        < 0.35
        < 1
        < error_of(forward.learner, exact, states)
    )
    assert 0.8 < backward.gvf_fit < 1


def test_the_reward_cumulant_predicts_the_discounted_reward(tables):
    table = tables["empty"]
    exact = optimal_action_values(table, 0.9)[..., None]
    result = on_empty(tables, Greedy, Reward, steps=30_000)
    assert error_of(result.learner, exact, np.flatnonzero(~table.terminal)) < 0.5


@pytest.mark.parametrize("policy", [Random, Sticky, MainTask])
def test_a_policys_probabilities_are_its_frequencies(policy):
    values = np.array([[2.0], [0], [2]])
    acting, counts = (
        policy(Context(MountainCar(), stream("test"), 0.3, teacher=lambda _: values)),
        np.zeros((3, 3)),
    )
    acting.start(0)
    actions = [acting.act(None) for _ in range(60_000)]
    np.add.at(counts, (actions[:-1], actions[1:]), 1)
    given = [acting.probabilities(None, action) for action in range(3)]
    np.testing.assert_allclose(counts / counts.sum(1, keepdims=True), given, atol=0.02)


@pytest.mark.parametrize("backend", [COMPILED, TorchBackend()])
def test_joint_training_with_no_weight_is_scratch(backend):
    def weights(task):
        agent = agent_of(backend, replace(SMALL, head=(8,)))
        run = q_learning(MountainCar(), agent, steps_task(1, 50, 3), stream("test"), auxiliary=task)
        return {name: w for name, w in run.learner.weights().items() if "gvfs" not in name}

    task, scratch = AuxiliaryTask(Sticky, Difference, (0, 0.9), weight=0), weights(None)
    np.testing.assert_equal(weights(task), scratch)
    shaped = weights(replace(task, weight=100))
    assert (
        np.abs(shaped["encoder.layers.0.weight"] - scratch["encoder.layers.0.weight"]).max() > 1e-3
    )


@pytest.mark.parametrize("backend", [COMPILED, TorchBackend()])
def test_fine_tuning_starts_from_the_frozen_features_and_then_moves_them(backend):
    weights, world = initial_weights(SMALL, stream("test")), MountainCar()
    encode = COMPILED.function(SMALL, weights)
    encoder = Frozen(
        encode, Centring.of(probe_features(world, encode, Probe(400, 500), stream())[0]), weights
    )
    state = world.reset(stream())
    features = Encoded(world, encoder, 3).reset(stream())

    def values_on_frozen_features(learner):
        head = {name: w for name, w in learner.weights().items() if name.startswith("head")}
        return COMPILED.function(Architecture((16,), head=(8, 3)), head)(features).copy()

    def fine_tuned(step_size):
        agent = agent_of(backend, replace(SMALL, head=(8,), centred=True), step_size)
        agent = replace(agent, start=encoder.centred_weights(3))
        return q_learning(world, agent, steps_task(1, 50, 3), stream("test")).learner

    still, moved = fine_tuned(0), fine_tuned(1e-3)
    np.testing.assert_allclose(
        still.values(state)[:, 0], values_on_frozen_features(still), atol=1e-5
    )
    assert np.abs(moved.values(state)[:, 0] - values_on_frozen_features(moved)).max() > 0.01


def test_differences_are_signed_wrapped_or_absolute(tables):
    def change(environment, before, after, **options):
        return Difference(environment, **options)(np.float32(before), 0, np.float32(after))

    np.testing.assert_allclose(change(MountainCar(), [0.9, 0.5], [-0.9, 0.75]), [-1.8, 0.25])
    wrapped = change(Acrobot(), [0.9, 0.5, 0, 0, 1, 0, 0], [-0.9, 0.25, 0, 0, 0, 1, 0])
    np.testing.assert_allclose(wrapped, [0.2, -0.25], atol=1e-6)
    before = np.zeros((40, 40, 3))
    before[8, 12], before[0, 0] = 1, 1  # One pixel in the second cell, and one outside the crop.
    pixels = change(Tabulated(tables["empty"]), before, 0 * before, crop=8)
    np.testing.assert_allclose(pixels, np.eye(36)[1] * 3 / 48)


def test_sticky_repeats_as_often_as_it_should():
    policy = Sticky(Context(MountainCar(), stream("test")))
    policy.start(0)
    repeats = np.diff([policy.act(None) for _ in range(30_000)]) == 0
    assert repeats.mean() == pytest.approx(0.9 + 0.1 / 3, abs=0.005)


def test_greedy_takes_the_gvfs_in_turn():
    policy, actions = Greedy(Context(MountainCar(), stream("test"), 0, lambda _: np.eye(3))), []
    for episode in range(5):
        policy.start(episode)
        actions.append(policy.act(None))
    assert actions == [0, 1, 2, 0, 1]


@pytest.mark.parametrize("backend", [COMPILED, TorchBackend()])
def test_frozen_features_are_centred_and_unchanged_by_the_main_task(backend):
    weights = initial_weights(SMALL, stream("test"))
    before = {name: array.copy() for name, array in weights.items()}
    encode = backend.function(SMALL, weights)
    raw, _ = probe_features(MountainCar(), encode, Probe(400, 500), stream("probe"))
    world = Encoded(MountainCar(), Frozen(encode, Centring.of(raw), weights), 3)
    features, _ = probe_features(world, lambda x: x, Probe(400, 500), stream("probe"))
    np.testing.assert_allclose(features.mean(0), 0, atol=1e-5)
    assert np.square(features).sum(1).mean() == pytest.approx(9, rel=1e-4)

    agent = agent_of(backend, Architecture((16,), head=(8,)), resting=world.resting)
    assert q_learning(world, agent, steps_task(1, 100, 2), stream("test")).learner.updates == 169
    after, _ = probe_features(world, lambda x: x, Probe(400, 500), stream("probe"))
    np.testing.assert_array_equal(after, features)
    np.testing.assert_equal(weights, before)


def test_features_without_variance_are_only_centred():
    shift, scale = Centring.of(np.full((10, 3), 0.1, np.float32)).shift_and_scale(3)
    assert scale == 1
    np.testing.assert_array_equal(shift, np.full(3, 0.1, np.float32))


def test_a_diverged_run_is_flagged_and_counts_at_the_step_limit():
    agent, task = (
        agent_of(COMPILED, replace(SMALL, head=(8,)), 1e30),
        steps_task(1, 50, 4),
    )
    chance = partial(by_chance, MountainCar(), task, stream())
    outcome = learn_main_task(MountainCar(), agent, task, stream("test"), chance)
    assert outcome.diverged
    assert outcome.updates < 4 * 50 - 31
    assert outcome.episodes["steps"].tolist() == [50] * 4
    assert outcome.episodes["return"].tolist() == [-50] * 4


@pytest.mark.parametrize("frozen", [False, True])
def test_a_run_on_empty_stays_learned(frozen, tables):
    world, architecture, resting = Tabulated(tables["empty"]), EMPTY, None
    if frozen:
        encode = COMPILED.function(EMPTY, initial_weights(EMPTY, stream("test")))
        raw, _ = probe_features(world, encode, Probe(2000, 100), stream("probe"))
        world = Encoded(world, Frozen(encode, Centring.of(raw), {}), 1)
        architecture, resting = Architecture(world.shape), world.resting

    def late_steps(**learning):
        agent = agent_of(
            COMPILED, replace(architecture, head=(100, 100)), resting=resting, **learning
        )
        runs = [
            q_learning(world, agent, steps_task(0.99, 100, 400), stream("test", n))
            for n in range(5)
        ]
        return np.array([run.episodes.steps[200:] for run in runs])

    soft = late_steps().mean(axis=1)
    assert (soft < 12).sum() >= 4  # About one run in fifty fails.
    assert late_steps(target_period=128).mean() > 1.5 * np.median(soft)  # The soft target's cure.


def test_keeping_a_history_changes_no_number(monkeypatch):
    def run():
        agent = agent_of(COMPILED, replace(SMALL, head=(8,)))
        return q_learning(MountainCar(), agent, steps_task(1, 20, 80), stream("test"))

    watched = run()
    history = watched.history.columns()
    np.testing.assert_array_equal(history["episode"], np.arange(2, 81, 2))
    np.testing.assert_array_equal(history["step"], 20 * history["episode"])
    assert history["value"][-1] < history["value"][0] - 5  # Every step pays -1.
    monkeypatch.setattr("gvflab.auxiliary.history.History.note", lambda *_: None)
    np.testing.assert_equal(run().learner.weights(), watched.learner.weights())


def exact_policy(table, epsilon=0):
    q, world = optimal_action_values(table, 0.99), Tabulated(table)
    return world, MainTask(Context(world, stream("test"), epsilon, teacher=lambda s: q[s, :, None]))


def test_the_exact_policy_takes_five_steps_on_empty(tables):
    world, policy = exact_policy(tables["empty"])
    assert evaluate(world, policy.act, steps_task(0.99, 100, 1), 20, stream()) == [(5, 1)] * 20


def test_the_exact_policy_draws_among_the_shortest_paths_of_door_and_key(tables):
    table = tables["door_key"]
    graph = np.zeros((len(table.frames),) * 2)
    graph[np.arange(len(graph))[:, None], table.successor] = 1
    distance = shortest_path(graph)[:, table.terminal].min(axis=1)
    _, policy = exact_policy(table)
    shortest = distance[table.successor] == distance[:, None] - 1
    assert shortest.sum(axis=1).max() > 1
    for state in np.flatnonzero(~table.terminal):
        assert {policy.act(state) for _ in range(40)} == set(np.flatnonzero(shortest[state]))


def test_visits_include_an_episodes_last_state(tables):
    world, policy = exact_policy(tables["empty"])
    visits = Visits(world)
    visits.add(list(play(world, policy.act, 100, stream())))
    assert (visits.states.sum(), visits.taken.sum()) == (6, 5)
    assert visits.states[world.table.terminal].sum() == 1
    visits = Visits(MountainCar())
    visits.add([(np.float32([-1, 0]), 0, -1, np.float32([1, 0]), True)])
    assert np.argwhere(visits.states).tolist() == [[0, 12], [23, 12]]


def test_a_teacher_solves_empty_and_starts_afresh_only_if_it_cannot(tables):
    world, agent = Tabulated(tables["empty"]), agent_of(COMPILED, replace(EMPTY, head=(100, 100)))
    teacher = train_teacher(world, agent, steps_task(0.99, 100, 200), 7, 3, stream("test"))
    assert (teacher.solved, teacher.attempts) == (True, 1)
    assert 5 <= teacher.score <= 7  # A random policy takes about 75 steps.
    impossible = train_teacher(world, agent, steps_task(0.99, 100, 3), 4, 3, stream("test"))
    assert (impossible.solved, impossible.attempts) == (False, 4)


def test_a_teacher_learns_on_and_keeps_its_best_weights(monkeypatch):
    scores, tried = iter([90, 8, 30, 60, 12]), []
    monkeypatch.setattr("gvflab.auxiliary.control.evaluate", lambda *_: [Episode(next(scores), 0)])
    monkeypatch.setattr(Agent, "frozen_values", lambda *given: tried.append(given[-1]) or print)
    agent = agent_of(COMPILED, replace(SMALL, head=(8,)))
    teacher = train_teacher(MountainCar(), agent, steps_task(1, 10, 60), 10, 0, stream("test"))
    assert teacher.updates == 600 - 31
    assert teacher.weights is tried[1] is tried[-1]
    # The score that it was picked by was luck: the one on fresh episodes counts.
    assert (teacher.score, teacher.solved) == (12, False)


class Counted(Difference):
    """Keeps state, and returns the same array every time."""

    calls, out = 0, np.zeros(36, np.float32)

    def __call__(self, *transition):
        self.calls += 1
        self.out[:] = super().__call__(*transition)
        return self.out


def test_a_users_cumulant_is_called_on_every_step_and_may_reuse_its_array(tables):
    own = Counted(Tabulated(tables["empty"]), 8)
    runs = (on_empty(tables, Random, each, 300) for each in (lambda *_, **__: own, Difference))
    np.testing.assert_equal(*(run.learner.weights() for run in runs))
    assert own.calls == 300 + 1 + 32 * 6  # One finds the number of signals, and the rest the fit.


class OutOfRange(Random):
    def act(self, observation):
        return 3


class Matrix(NextObservation):
    def __call__(self, *transition):
        return np.zeros((2, 2))


class Lazy(Random):
    def act(self, observation):
        return 0


class Unsure(Random):
    def probabilities(self, observation, previous_action):
        return [0.5, 0.5, 0.5]


class Paid(NextObservation):
    def __call__(self, observation, action, next_observation, reward):
        return [np.log(reward + 1)]


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize(
    ("policy", "cumulant", "asked", "message"),
    [
        (OutOfRange, NextObservation, {}, "OutOfRange returned 3"),
        (Random, Matrix, {}, r"Matrix.*\(2, 2\)"),
        (Random, Paid, {}, "Paid returned NaN or infinity"),
        (Lazy, Reward, {"behaviour": Random}, "Lazy.*must define `probabilities"),
        (Unsure, Reward, {"behaviour": Lazy}, "Unsure returned .*sum to 1"),
        (Greedy, Reward, {"backward": True}, "no action to maximise over"),
    ],
)
def test_a_wrong_plug_in_is_named(policy, cumulant, asked, message):
    task = AuxiliaryTask(policy, cumulant, (0.9,), **asked)
    with pytest.raises(UserError, match=message):
        pretrain(MountainCar(), task, agent_of(COMPILED, SMALL), Pretraining(10, 1), stream())
