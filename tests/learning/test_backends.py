"""The compiled back end, held to PyTorch's autograd, which runs on a GPU where there is one."""

import os
import platform
import subprocess
import sys
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture, initial_weights
from gvflab.learners.compiled.backend import CompiledBackend
from gvflab.learners.learner import DivergenceError, GvfSpec, Problem
from gvflab.learners.modules import Network
from gvflab.learners.optimisers import optimiser_of
from gvflab.learners.torch_backend import TorchBackend
from gvflab.specs.learning import Learning

BACKENDS = [CompiledBackend(), TorchBackend("cuda" if torch.cuda.is_available() else "cpu")]
GAMMAS = (0, 0.5, 0.75, 0.8, 0.9, 0.99)
DOOR_KEY = ((8, 8, 16), (2, 1, 32), (2, 1, 32))
ROUNDING = 1e-7


def assert_agree(*case, **options):
    """A unit within rounding of zero can be on in one back end and off in the other, and then they
    part for good. Which draws that happens to depends on the CPU, so such a draw is replaced."""
    assert any(compared_to_the_end(seed, *case, **options) for seed in range(8))


def problem_of(
    encoder,
    rule,
    control=None,
    gvfs=None,
    head=(),
    centred=False,
    step_size=2e-4,
    gvf_head=(),
    layer_norm=False,
    **others,
):
    head = (*head, control.outputs) if control else ()
    outputs = gvfs.outputs if gvfs else 0
    architecture = Architecture(
        *encoder, head=head, gvfs=outputs, centred=centred, gvf_head=gvf_head, layer_norm=layer_norm
    )
    return Problem(architecture, rule, step_size, control, gvfs, **others)


def compared_to_the_end(seed, encoder, rule, updates, draw=None, **asked):
    """Feed both back ends the same transitions; compare every value and the final weights."""
    rng, problem = np.random.default_rng(seed), problem_of(encoder, rule, **asked)
    architecture, frames, resting = problem.architecture, problem.frames, problem.resting
    start, gvfs = initial_weights(architecture, rng), problem.gvfs
    if architecture.centred:
        start["shift"] = rng.random(architecture.dense[-1], np.float32) / 5
        start["scale"] = np.array(2.5, np.float32)
    ours, reference = (b.learner(problem, start, np.random.default_rng(1)) for b in BACKENDS)
    margins = []
    for layer in reference.online.modules():
        if isinstance(layer, (torch.nn.Conv2d, torch.nn.Linear, torch.nn.LayerNorm)):
            layer.register_forward_hook(lambda _, x, y: margins.append(y.abs().min().item()))

    def parted():
        expected = reference.weights()
        return any(np.abs(w - expected[name]).max() > 1e-6 for name, w in ours.weights().items())

    def observe():
        if draw:
            return draw(rng)
        if frames is not None:
            return int(rng.integers(len(frames)))
        values = rng.normal(size=architecture.input).astype(np.float32)
        return np.where(values < 0, np.float32(0) if resting is None else resting, values)

    while reference.updates < updates:
        actions = max(head.spec.actions for head in ours.heads)
        step = observe(), rng.integers(actions), rng.normal(), observe(), rng.random() < 0.2
        if gvfs:
            step += rng.normal(size=gvfs.signals), rng.dirichlet(np.ones(gvfs.actions))
        margins.clear()
        truncated = rule.n_step > 1 and rng.random() < 0.2
        for learner in ours, reference:
            learner.learn(*step)
            if step[4] or truncated:
                learner.end_episode()
        if min(margins, default=1) < ROUNDING and parted():
            return False
        for head in range(len(ours.heads)):
            values = (each.values(step[0], head) for each in (ours, reference))
            np.testing.assert_allclose(*values, atol=2e-4)
        if reference.updates % 5 == 0:
            np.testing.assert_allclose(
                ours.update_stats()[:2], reference.update_stats()[:2], 1e-3, 1e-4
            )
    networks = (ours._target, reference.target), (ours, reference)
    for actual, wanted in ((a.weights(), b.weights()) for a, b in networks):
        for name, expected in wanted.items():
            moved = np.linalg.norm(expected - start[name])
            assert np.linalg.norm(actual[name] - expected) <= 0.01 * moved + 1e-7, name
    assert np.abs(reference.weights()[name] - start[name]).max() > 1e-4
    return True


# A larger epsilon keeps RMSProp from turning rounding errors in a tiny gradient into full steps.
SHORT = Learning(replay_capacity=50, rmsprop_epsilon=1e-4)
NETWORKS = {
    "mountain_car": ((2,), (), (100, 100)),
    "acrobot": ((7,), (), (100, 100)),
    "empty": ((40, 40, 3), ((8, 8, 16),), (64,)),
    "door_key": ((40, 40, 3), DOOR_KEY, (32,)),
}


KINDS = ("state values", "action values", "off-policy", "scratch", "frozen", "fine-tuned", "joint")


def case_of(name, kind, tables):
    encoder, frames = NETWORKS[name], tables[name].frames if name in tables else None
    discounts, signals, actions = ((0.9,), 36, 6) if name in tables else (GAMMAS, 2, 3)
    control = {"control": GvfSpec((0.99,), actions=actions), "head": (100, 100)}
    optimal = {"gvfs": GvfSpec(discounts, signals, actions)}
    asked = {
        "state values": {"gvfs": GvfSpec(discounts, signals)},
        "action values": optimal,
        "off-policy": {"gvfs": GvfSpec(discounts, signals, actions, "expected")},
        "fine-tuned": control | {"centred": True},
        "joint": control | optimal | {"auxiliary_weight": 0.5},
    }.get(kind, control)
    if kind == "frozen":
        encoder, rng = (encoder[2][-1:], (), ()), np.random.default_rng(2)
        asked["resting"] = -rng.random(encoder[0], np.float32)
        if frames is not None:
            frames = rng.random((len(frames), *encoder[0]), np.float32)
    return {"encoder": encoder, "frames": frames, **asked}


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_network_of_the_study(name, kind, tables):
    assert_agree(rule=SHORT, updates=60, **case_of(name, kind, tables))


@pytest.mark.parametrize("name", ["acrobot", "empty"])
@pytest.mark.parametrize("kind", ["frozen", "joint", "off-policy"])
@pytest.mark.parametrize("change", [{"double_q": True}, {"optimiser": "adam"}])
def test_double_q_and_adam(name, kind, change, tables):
    # Under a hard copy the two networks soon differ in their best action.
    rule = replace(SHORT, target_period=25, **change)
    assert_agree(rule=rule, updates=40, **case_of(name, kind, tables))


NORMALISED, HIDDEN = {"layer_norm": True}, {"gvf_head": (50, 20)}


@pytest.mark.parametrize("name", ["acrobot", "door_key"])
@pytest.mark.parametrize(
    ("kind", "layers", "change"),
    [
        ("state values", HIDDEN, {}),
        ("action values", NORMALISED, {"target_period": 7, "double_q": True}),
        ("off-policy", NORMALISED | HIDDEN, {"loss": "huber"}),
        ("scratch", NORMALISED | HIDDEN, {"n_step": 3}),
        ("fine-tuned", NORMALISED, {}),
        ("joint", NORMALISED | HIDDEN, {"optimiser": "adam"}),
    ],
)
def test_layer_norm_and_hidden_layers_under_the_gvfs(name, kind, layers, change, tables):
    assert_agree(rule=replace(SHORT, **change), updates=25, **case_of(name, kind, tables), **layers)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_fixed_network_is_the_one_that_pytorchs_layers_make(backend):
    architecture = Architecture(
        (5, 5, 2), ((3, 1, 4),), (30, 17), gvfs=3, gvf_head=(9,), layer_norm=True
    )
    nn = torch.nn
    stock = {
        "encoder.layers.0": nn.Conv2d(2, 4, 3),
        "encoder.layers.1": nn.Linear(36, 30),
        "encoder.norms.1": nn.LayerNorm(30),
        "encoder.layers.2": nn.Linear(30, 17),
        "encoder.norms.2": nn.LayerNorm(17),
        "gvfs.layers.0": nn.Linear(17, 9),
        "gvfs.layers.1": nn.Linear(9, 3),
    }
    rng = np.random.default_rng(0)
    weights = {}
    for name, layer in stock.items():
        for part, parameter in layer.requires_grad_(False).named_parameters():
            # They are small enough for LayerNorm's ε to matter.
            drawn = rng.normal(
                0, 0.5 if "norms" in name or "gvfs" in name else 0.01, parameter.shape
            )
            weights[f"{name}.{part}"] = parameter.copy_(torch.tensor(drawn)).numpy()
    convolution, first, first_norm, second, second_norm, hidden, output = stock.values()
    image = rng.random((5, 5, 2), np.float32)
    x = convolution(torch.tensor(image).movedim(-1, 0)).relu().flatten()
    x = second_norm(second(first_norm(first(x)).relu())).relu()
    expected = output(hidden(x).relu())
    np.testing.assert_allclose(backend.function(architecture, weights)(image), expected, atol=1e-5)
    assert replace(architecture, gvfs=0, gvf_head=()).with_gvfs_of(weights) == architecture


HUBER, PERIODIC = {"loss": "huber"}, {"warm_up": 9, "update_period": 3}


@pytest.mark.parametrize("name", ["acrobot", "empty"])
@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("state values", HUBER),
        ("joint", HUBER | PERIODIC),
        ("frozen", {"n_step": 3}),
        ("scratch", HUBER | PERIODIC | {"n_step": 4, "double_q": True, "target_period": 7}),
    ],
)
def test_huber_n_step_and_the_update_period(name, kind, change, tables):
    assert_agree(rule=replace(SHORT, **change), updates=25, **case_of(name, kind, tables))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("double", "backup"), [(False, 5), (True, 1)])
def test_under_double_q_the_online_network_picks_the_action(backend, double, backup):
    rule = Learning(batch_size=1, replay_capacity=1, target_period=99, double_q=double)
    problem = problem_of(((1,), (), (1,)), rule, GvfSpec((1.0,), actions=2), step_size=0.1)
    weights = initial_weights(problem.architecture, np.random.default_rng(0))
    weights = {name: 0 * array for name, array in weights.items()}
    weights["head.layers.0.bias"] += np.float32([1, 5])
    learner, state = backend.learner(problem, weights, np.random.default_rng(0)), np.zeros(1)
    while (q := learner.values(state)[:, 0].copy()).argmax() == 1:
        learner.learn(state, 0, 99.0, state, True)
    learner.update_stats()
    learner.learn(state, 1, 0.0, state, False)
    assert learner.update_stats().loss == pytest.approx((q[1] - backup) ** 2)


@pytest.mark.parametrize("rule", [Learning(), Learning(target_period=128)])
def test_the_protocols_own_settings_with_a_soft_and_a_hard_target(rule):
    assert_agree(((4,), (), (20,)), rule, 300, control=GvfSpec((1.0,), actions=3), step_size=5e-4)


@pytest.mark.parametrize("kinds", [3, 10**6])
def test_images_that_come_and_go_are_kept_only_while_replay_holds_them(kinds):
    def draw(rng):
        tiles = rng.integers(kinds, size=(3, 3, 2)) / kinds
        image = tiles.repeat(2, 0).repeat(2, 1).astype(np.float32)
        image.flags.writeable = False
        return image

    encoder, gvfs = ((6, 6, 2), ((2, 2, 8), (2, 1, 8)), (9,)), GvfSpec((0.9,), 2)
    rule = Learning(batch_size=5, replay_capacity=20, rmsprop_epsilon=1e-4)
    assert_agree(encoder, rule, 100, draw, gvfs=gvfs)

    problem, rng = problem_of(encoder, rule, gvfs=gvfs), np.random.default_rng(0)
    learner = BACKENDS[0].learner(problem, initial_weights(problem.architecture, rng), rng)
    for _ in range(500):
        learner.learn(draw(rng), 0, 0.0, draw(rng), False, np.ones(2))
    assert len(learner._patches) < 3 * 20
    assert len(learner._patches.tables[0].ids) <= min(kinds**2, 9 * 3 * 20)


@pytest.mark.parametrize("binary_images", [0, 70, 10**6])
@pytest.mark.parametrize("change", [{}, {"optimiser": "adam", "n_step": 2, "update_period": 2}])
def test_minatars_network_on_images_that_are_binary_for_a_while(binary_images, change):
    drawn = count()

    def draw(rng):
        image = np.float32(rng.random((10, 10, 4)) < 0.1)
        return image if next(drawn) < binary_images else image / 3

    rule = replace(SHORT, batch_size=8, **change)
    control = GvfSpec((0.99,), actions=3)
    assert_agree(((10, 10, 4), ((3, 1, 16),), (128,)), rule, 40, draw, control=control)


@pytest.mark.parametrize("channels", [10, 30])
def test_hundreds_of_action_values_on_binary_patches_that_differ_in_one_bit(channels):
    # With 30 channels, a line of a patch takes more than one key.
    def draw(rng):
        return np.float32(rng.random((5, 5, channels)) < 0.05 / channels)

    rule = replace(SHORT, batch_size=35, optimiser="adam", double_q=True, target_period=4)
    gvfs = GvfSpec((0.9,), 75, 5)
    assert_agree(((5, 5, channels), ((3, 1, 6),), (24,)), rule, 12, draw, gvfs=gvfs)


def test_adam_moves_the_weights_of_an_input_that_is_idle_for_long_as_pytorch_does():
    rule = Learning(batch_size=1, replay_capacity=1, optimiser="adam")
    learners = [small_learner(backend, 1e-3, rule) for backend in BACKENDS]
    both, first = np.float32([[1, 1], [1, 0]])
    for states in [both] * 5, [first] * 400, [both] * 5:
        for learner in learners:
            for state in states:
                learner.learn(state, 0, 5.0, state, True)
        ours, reference = (each.weights()["encoder.layers.0.weight"][:, 1] for each in learners)
        np.testing.assert_allclose(ours, reference, atol=2e-6)


@pytest.mark.parametrize("optimiser", ["rmsprop", "adam"])
def test_units_that_sleep_are_moved_and_learn_as_pytorchs_do_once_they_wake(optimiser):
    # Two units in three are on only while the last input is, and it is off for 600 steps.
    rule = Learning(batch_size=2, replay_capacity=2, optimiser=optimiser, rmsprop_epsilon=1e-4)
    control, gvfs = GvfSpec((0.5,), actions=2), GvfSpec((0.5,), 3)
    problem = problem_of(((3,), (), (50,)), rule, control, gvfs, step_size=5e-5)
    rng = np.random.default_rng(0)
    start = initial_weights(problem.architecture, rng)
    sleepy = np.arange(50) % 3 > 0
    start["encoder.layers.0.bias"][:] = np.where(sleepy, -2, 2)
    start["encoder.layers.0.weight"][sleepy, 2] = 4
    ours, reference = (b.learner(problem, start, np.random.default_rng(1)) for b in BACKENDS)
    for last_input in [1] * 10 + [0] * 600 + [1] * 10:
        state = np.float32([*rng.random(2), last_input])
        step = state, rng.integers(2), 1.0, state, False, np.ones(3)
        ours.learn(*step)
        reference.learn(*step)
    assert not sleepy[ours._online._units[0][:17]].any()
    for actual, expected in (ours, reference), (ours._target, reference.target):
        for name, weights in expected.weights().items():
            np.testing.assert_allclose(actual.weights()[name], weights, atol=1e-5, err_msg=name)


def small_learner(backend, step_size, rule, weights=None):
    problem = problem_of(((2,), (), (4,)), rule, GvfSpec((0.5,)), step_size=step_size)
    rng = np.random.default_rng(0)
    return backend.learner(problem, weights or initial_weights(problem.architecture, rng), rng)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("target", "period", "share"),
    [({}, 3, 0.2), ({"target_lag": 30}, 3, 0.1), ({"target_period": 4}, 4, 1)],
)
def test_the_target_follows_its_formula(backend, target, period, share):
    learner = small_learner(backend, 1e-2, Learning(batch_size=1, **target))
    network = getattr(learner, "target", None) or learner._target
    expected, state = learner.weights(), np.ones(2, np.float32)
    for update in range(1, 14):
        learner.learn(state, 0, 1.0, state, False)
        for name, online in learner.weights().items():
            if update % period == 0:
                expected[name] += share * (online - expected[name])
            np.testing.assert_allclose(network.weights()[name], expected[name], atol=1e-6)


@pytest.mark.parametrize("backend", BACKENDS)
def test_update_stats_cover_the_updates_since_they_were_last_read(backend):
    # The value is x + 2y, unit 0 is on with x and unit 1 with y, and two units are dead.
    weights = {
        "encoder.layers.0.weight": np.eye(4, 2, dtype=np.float32),
        "encoder.layers.0.bias": np.zeros(4, np.float32),
        "head.layers.0.weight": np.float32([[1, 2, 0, 0]]),
        "head.layers.0.bias": np.zeros(1, np.float32),
    }
    learner = small_learner(backend, 0, Learning(batch_size=1, replay_capacity=1), weights)
    x, y = np.eye(2, dtype=np.float32)
    learner.learn(x, 0, 4.0, x, True)
    learner.learn(y, 0, 1.0, x, True)
    assert learner.update_stats() == pytest.approx(((9 + 1) / 2, (1 + 2) / 2, 2 / 4))
    learner.values(x)  # Acting is not training.
    learner.learn(y, 0, 0.0, x, False)
    assert learner.update_stats() == pytest.approx((1.5**2, 2, 1 / 4))
    assert np.isnan(learner.update_stats()).all()


class Projected(torch.nn.Module):
    """Keeps random numbers outside its state, and flattens with `view`."""

    def __init__(self, shape):
        super().__init__()
        self.convolution = torch.nn.Conv2d(shape[0], 2, 2)
        self.projection = torch.randn(18, 4) * np.random.rand()

    def forward(self, x):
        return self.convolution(x).view(len(x), -1) @ self.projection


def test_a_users_module_is_the_same_network_wherever_its_weights_are_loaded():
    backend, architecture = TorchBackend(), Architecture((4, 4, 3), custom=Projected)
    image = np.random.default_rng(0).random((4, 4, 3), np.float32)
    weights, other = (
        backend.initial_weights(architecture, np.random.default_rng(n)) for n in (0, 1)
    )
    before = torch.get_rng_state()
    first, second, third = (Network.of(architecture, each) for each in (weights, weights, other))
    assert torch.get_rng_state().equal(before)
    assert first.encoder.projection.equal(second.encoder.projection)
    assert not first.encoder.projection.equal(third.encoder.projection)
    expected = first(torch.tensor(np.stack([image, image])))[0].detach()
    np.testing.assert_allclose(backend.function(architecture, weights)(image), expected, atol=1e-5)


def test_a_soft_target_follows_a_modules_buffers():
    def encoder(shape):
        return torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.BatchNorm1d(3))

    backend, rng = BACKENDS[1], np.random.default_rng(0)
    architecture = Architecture((2,), head=(1,), custom=encoder)
    problem = Problem(architecture, Learning(batch_size=2), 5e-4, GvfSpec((0.5,)))
    learner = backend.learner(problem, backend.initial_weights(architecture, rng), rng)
    while learner.updates < 3:
        learner.learn(np.ones(2, np.float32), 0, 1.0, np.ones(2, np.float32), False)
    online, target = learner.online.encoder[1], learner.target.encoder[1]
    assert target.num_batches_tracked == 3
    torch.testing.assert_close(target.running_mean, 0.2 * online.running_mean)


widths = st.integers(1, 140)


@settings(max_examples=25)
@given(
    inputs=widths,
    dense=st.lists(widths, min_size=1, max_size=3),
    batch=st.integers(1, 70),
    actions=st.integers(1, 4),
    signals=st.integers(1, 20),
    period=st.sampled_from([None, 3]),
)
def test_awkward_dense_sizes(inputs, dense, batch, actions, signals, period):
    rule = Learning(
        batch_size=batch,
        replay_capacity=batch + 3,
        target_period=period,
        rmsprop_epsilon=1e-4,
    )
    gvfs = GvfSpec((0.5, 0.9), signals, actions)
    assert_agree(((inputs,), (), tuple(dense)), rule, 12, gvfs=gvfs)


@pytest.mark.parametrize("dense", [(1,), (7, 14), (15, 16, 33), (128, 140)])
def test_awkward_sizes_under_layer_norm(dense):
    rule = Learning(batch_size=35, replay_capacity=40, rmsprop_epsilon=1e-4)
    gvfs = GvfSpec((0.5, 0.9), 3, 2)
    assert_agree(((14,), (), dense), rule, 12, gvfs=gvfs, gvf_head=(15,), layer_norm=True)


@settings(max_examples=25)
@given(
    shape=st.tuples(st.integers(7, 11), st.integers(7, 11), st.integers(1, 4)),
    convolutions=st.lists(
        st.tuples(st.integers(1, 3), st.integers(1, 2), st.integers(1, 40)), max_size=2
    ),
    width=widths,
    given_as=st.sampled_from(["ids", "floats", "bits"]),
)
@example(shape=(8, 8, 3), convolutions=[(1, 2, 10)], width=138, given_as="bits")
def test_awkward_convolutions(shape, convolutions, width, given_as):
    frames = np.random.default_rng(0).integers(2, size=(9, *shape)).astype(np.float32)
    rule = Learning(batch_size=5, replay_capacity=8, rmsprop_epsilon=1e-4)
    encoder = (shape, tuple(convolutions), (width,))
    gvfs = GvfSpec((0.9,), 2, 3)
    source = {
        "ids": {"frames": frames},
        "floats": {},
        "bits": {"draw": lambda rng: frames[rng.integers(9)]},
    }
    assert_agree(encoder, rule, 12, gvfs=gvfs, **source[given_as])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="runs x86 code")
def test_the_kernels_are_as_right_without_avx512():
    narrow = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "awkward"]
    result = subprocess.run(command, env=os.environ | narrow, capture_output=True, text=True)
    assert "6 passed" in result.stdout, result.stdout


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("terminal", "value"), [(True, 1), (False, 2)])
def test_only_termination_stops_the_bootstrap(backend, terminal, value):
    architecture, rng = Architecture((1,), dense=(8,), head=(1,)), np.random.default_rng(0)
    problem = Problem(architecture, Learning(batch_size=4, target_period=20), 5e-3, GvfSpec((0.5,)))
    learner = backend.learner(problem, initial_weights(architecture, rng), rng)
    state = np.ones(1, np.float32)
    for _ in range(600):
        learner.learn(state, 0, 1.0, state, terminal)
    assert learner.values(state)[0, 0] == pytest.approx(value, abs=0.06)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("where", [0, 1])
@pytest.mark.parametrize("loss", ["squared", "huber"])
def test_a_nan_is_never_hidden(backend, where, loss):
    architecture, rng = Architecture((1,), dense=(8, 8), head=(2,)), np.random.default_rng(0)
    problem = Problem(
        architecture, Learning(batch_size=1, loss=loss), 5e-4, GvfSpec((0.5,), actions=2)
    )
    learner = backend.learner(problem, initial_weights(architecture, rng), rng)
    states = np.ones((2, 1), np.float32)
    states[where] = np.nan
    with pytest.raises(DivergenceError):
        learner.learn(states[0], 0, 1.0, states[1], False)


@pytest.mark.parametrize(
    ("name", "theirs"), [("rmsprop", torch.optim.RMSprop), ("adam", torch.optim.Adam)]
)
def test_the_optimisers_are_pytorchs_own(name, theirs):
    ours, stock = (
        [torch.arange(6.0).view(2, 3).requires_grad_(), torch.ones(2, requires_grad=True)]
        for _ in range(2)
    )
    step, optimiser = optimiser_of(Learning(optimiser=name), 0.01, ours), theirs(stock, 0.01)
    for _ in range(20):
        step((ours[1] @ ours[0].sin()).sum())
        optimiser.zero_grad()
        (stock[1] @ stock[0].sin()).sum().backward()
        optimiser.step()
    torch.testing.assert_close(ours, stock)


def test_initial_weights_follow_pytorchs_default():
    architecture = Architecture(*NETWORKS["door_key"], layer_norm=True)
    torch.manual_seed(0)
    theirs = Network(architecture).weights()
    for name, ours in initial_weights(architecture, np.random.default_rng(0)).items():
        assert ks_2samp(ours.ravel(), theirs[name].ravel()).pvalue > 1e-3


def test_cuda_without_a_gpu_says_so(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(UserError, match="needs a GPU"):
        TorchBackend("cuda")
