"""What a user's cumulant, objective and encoder are given, and the examples that use it."""

import copy
import runpy
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from protocol import agent_of, steps_task
from torch import nn

from gvflab.auxiliary.auxiliary_learner import AuxiliaryLearner, AuxiliaryTask
from gvflab.auxiliary.control import q_learning
from gvflab.auxiliary.cumulants.cumulant import Cumulant
from gvflab.auxiliary.cumulants.observation import NextObservation
from gvflab.auxiliary.policies.random import Random
from gvflab.auxiliary.pretraining import Pretraining, pretrain
from gvflab.environments.environment import play
from gvflab.environments.mountain_car import MountainCar
from gvflab.environments.tabulated import Tabulated
from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture
from gvflab.learners.compiled.backend import CompiledBackend
from gvflab.learners.modules import Network
from gvflab.learners.torch_backend import TorchBackend
from gvflab.streams import stream

COMPILED = CompiledBackend()
TORCH = TorchBackend()
SMALL = Architecture((2,), dense=(16,))
GVFS = AuxiliaryTask(Random, NextObservation, (0.9,))
SEEN = torch.tensor([[-0.2, 0.0], [0.5, 0.3]])


def example(name):
    return runpy.run_path(str(Path(__file__).parents[2] / "examples" / f"{name}.py"))


def pretrained(task, architecture=SMALL, backend=TORCH, steps=50, name="test", **learning):
    agent = agent_of(backend, architecture, 1e-3, **learning)
    return pretrain(MountainCar(), task, agent, Pretraining(25, steps=steps), stream(name))


def with_objective(objective, *arguments, **options):
    return pretrained(AuxiliaryTask(Random, objective=objective), *arguments, **options).learner


class Scaled(Cumulant):
    def __call__(self, observation, action, next_observation):
        return self.scale * next_observation


class AsDocumented(Scaled):
    def __init__(self, scale, **others):
        super().__init__(**others)
        self.scale = scale


class WithADefault(Scaled):
    def __init__(self, scale=2, **others):
        super().__init__(**others)
        self.scale = scale


class EnvironmentFirst(Scaled):
    def __init__(self, environment, scale, **others):
        super().__init__(environment, **others)
        self.scale = scale


class UnderAnotherName(Scaled):
    def __init__(self, env, crop, cell):
        super().__init__(env, crop, cell)
        self.scale = 2


class PassingAllOn(Scaled):
    def __init__(self, *arguments, scale, **others):
        super().__init__(*arguments, **others)
        self.scale = scale


@pytest.mark.parametrize(
    "make",
    [
        partial(AsDocumented, scale=2),
        WithADefault,
        partial(EnvironmentFirst, scale=2),
        UnderAnotherName,
        partial(PassingAllOn, scale=2),
    ],
)
def test_each_way_to_write_a_cumulant_with_options(make):
    task = replace(GVFS, cumulant=partial(make, crop=0, cell=4))
    doubled, plain = (pretrained(each, backend=COMPILED).learner.replay for each in (task, GVFS))
    np.testing.assert_array_equal(doubled.cumulants, 2 * plain.cumulants)


def test_a_cumulants_missing_option_is_named():
    with pytest.raises(UserError, match="`scale`, which its `options` do not set"):
        pretrained(replace(GVFS, cumulant=partial(AsDocumented, crop=0, cell=4)))


def test_a_cumulants_generator_follows_the_job_and_changes_no_other_stream():
    draws = []

    class Drawing(NextObservation):
        def __init__(self, environment, crop=0, cell=4):
            super().__init__(environment, crop, cell)
            draws.append((self.rng.random(), self.rng.spawn(1)[0].random()))

        def __call__(self, observation, action, next_observation):
            self.rng.random()
            return next_observation

    def weights(cumulant, name):
        task = replace(GVFS, cumulant=cumulant)
        return pretrained(task, backend=COMPILED, name=name).learner.weights()

    np.testing.assert_equal(weights(Drawing, "one"), weights(NextObservation, "one"))
    weights(Drawing, "one")
    weights(Drawing, "other")
    assert draws[0] == draws[1]
    assert not set(draws[0]) & set(draws[2])


class Decoding(nn.Module):
    def __init__(self, features, shape, actions):
        super().__init__()
        self.decoder = nn.Linear(features, shape[0])

    def forward(self, encoder, batch):
        return nn.functional.mse_loss(self.decoder(encoder(batch.observations)), batch.observations)


def test_a_copy_of_the_encoder_stays_as_it_was():
    class Lagging(Decoding):
        def forward(self, encoder, batch):
            if "first" not in vars(self):
                self.copies = [copy.deepcopy(encoder)]
                self.first = encoder(SEEN).detach()
            self.gap = (self.copies[0](batch.observations) - encoder(batch.observations)).detach()
            return super().forward(encoder, batch)

    objective = with_objective(Lagging).objective
    assert objective.copies[0](SEEN).equal(objective.first)
    assert objective.gap.abs().max() > 0.01


def test_the_batchs_features_are_worked_out_once_unless_they_would_differ():
    passes = []

    class Counting(nn.Sequential):
        def __init__(self, shape):
            super().__init__(nn.Linear(2, 8), nn.Dropout())

        def forward(self, x):
            passes.append(len(x))
            return super().forward(x)

    class Varying(Decoding):
        def forward(self, encoder, batch):
            zeros = {name: 0 * each for name, each in encoder.named_parameters()}
            assert not torch.func.functional_call(encoder, zeros, batch.observations).any()
            assert not encoder(batch.observations).all()  # Dropout is on.
            assert encoder.eval()(batch.observations).all()
            return super().forward(encoder.train(), batch)

    architecture = Architecture((2,), custom=Counting)
    learner = with_objective(Decoding, architecture)
    assert passes.count(32) == learner.updates == 19
    assert with_objective(Varying, architecture).updates == 19


def test_the_target_encoder_is_the_target_networks():
    class Comparing(Decoding):
        def forward(self, encoder, batch, target_encoder):
            features = encoder(SEEN), target_encoder(SEEN)
            assert not features[1].requires_grad
            self.same = [*getattr(self, "same", []), features[0].equal(features[1])]
            return super().forward(encoder, batch)

    learner = with_objective(Comparing, target_period=5)
    assert learner.objective.same == [update % 5 == 0 for update in range(19)]
    np.testing.assert_equal(learner.weights(), with_objective(Decoding, target_period=5).weights())


class Indexed(nn.Linear):
    def __init__(self, shape, index):
        super().__init__(shape[0], 3)
        self.offset = 100 * index  # It is not among the weights.

    def forward(self, x):
        return super().forward(x) + self.offset


def test_an_encoder_keeps_its_index_wherever_its_weights_are_loaded():
    architecture = Architecture((2,), custom=Indexed)
    weights = TORCH.initial_weights(replace(architecture, index=3), stream("test"))
    features = TORCH.function(architecture, weights)(SEEN[0].numpy())
    np.testing.assert_allclose(features, 300, atol=2)
    with pytest.raises(ValueError, match="index"):
        TORCH.initial_weights(architecture, stream("test"))


def test_an_option_named_index_is_left_alone():
    architecture = Architecture((2,), custom=partial(Indexed, index=7), index=3)
    weights = TORCH.initial_weights(architecture, stream("test"))
    assert Network.of(architecture, weights).encoder.offset == 700


class Holding(nn.Module):
    """As an encoder or an objective, it keeps a layer in whatever `hold` makes of it."""

    def __init__(self, *sizes, hold):
        super().__init__()
        self.first = nn.Linear(2, 4)
        self.others = hold(nn.Linear(4, 4))

    def forward(self, x):
        return self.first(x)


@pytest.mark.parametrize(
    ("hold", "kind"),
    [
        (lambda layer: [layer], "list"),
        (lambda layer: {"a": (layer,)}, "dict"),
        (lambda layer: (layer.weight,), "tuple"),
        (lambda layer: nn.ModuleList([Holding(hold=lambda inner: [inner])]), "list"),
    ],
)
def test_layers_in_a_plain_container_are_refused(hold, kind):
    module = partial(Holding, hold=hold)
    cause = f"Holding has layers .* `Holding.others` is a plain {kind}. Use `nn.ModuleList`"
    with pytest.raises(UserError, match=f"The encoder {cause}"):
        TORCH.initial_weights(Architecture((2,), custom=module), stream("test"))
    with pytest.raises(UserError, match=f"The objective {cause}"):
        with_objective(module)


def test_a_plain_list_may_hold_fixed_layers_and_those_that_are_registered_too():
    def encoder(shape):
        module = Holding(hold=lambda layer: [layer.requires_grad_(False)])
        module.others.append(module.first)
        return module

    assert pretrained(GVFS, Architecture((2,), custom=encoder)).learner.updates == 19


@pytest.mark.parametrize(
    "encoder", [lambda shape: nn.Tanh(), lambda shape: nn.Linear(2, 4).requires_grad_(False)]
)
def test_an_encoder_without_trainable_parameters_serves_heads_that_learn(encoder):
    architecture = Architecture((2,), custom=encoder)

    def main_task(step_size):
        agent = agent_of(TORCH, replace(architecture, head=(8,)), step_size)
        return q_learning(MountainCar(), agent, steps_task(1, 50, 1), stream("test")).learner

    still, trained = main_task(0).weights(), main_task(1e-3).weights()
    for name, weight in trained.items():
        assert np.array_equal(weight, still[name]) != name.startswith("head")
    assert pretrained(GVFS, architecture).learner.updates == 19
    assert with_objective(Decoding, architecture).updates == 19
    with pytest.raises(UserError, match=r"has a parameter to train.*`untrained`"):
        with_objective(lambda *sizes: nn.Identity(), architecture)


def test_the_indicator_example_marks_its_share_of_states_and_is_learned(tables):
    world = Tabulated(tables["door_key"])
    task = AuxiliaryTask(Random, partial(example("indicators")["Indicators"], crop=8, cell=4), (0,))
    architecture = Architecture(world.shape, ((8, 8, 16),), (32,), gvf_head=(64,))
    agent = agent_of(COMPILED, architecture, 1e-3)
    signals = AuxiliaryLearner(task, world, agent, stream("test"), 1).signals
    rng = stream("other")
    episodes = (play(world, lambda _: int(rng.integers(6)), 100, rng) for _ in range(30))
    marked = np.array([signals(*step[:4]) for episode in episodes for step in episode])
    assert set(marked.ravel()) == {0, 1}
    assert marked.mean() == pytest.approx(0.1, abs=0.04)
    result = pretrain(world, task, agent, Pretraining(100, steps=10_000), stream("test"), 1)
    assert result.gvf_fit > 0.3


def test_the_self_prediction_examples_target_is_a_moving_average():
    class Recording(example("self_prediction")["SelfPrediction"]):
        def forward(self, encoder, batch):
            online = nn.utils.parameters_to_vector(encoder.parameters()).detach()
            self.average = 0.9 * getattr(self, "average", online) + 0.1 * online
            self.online = online
            return super().forward(encoder, batch)

    task = AuxiliaryTask(Random, objective=partial(Recording, momentum=0.9))
    result = pretrained(task, replace(SMALL, layer_norm=True), steps=100)
    objective = result.learner.objective
    target = nn.utils.parameters_to_vector(objective.target.parameters())
    torch.testing.assert_close(target, objective.average)
    assert (target - objective.online).abs().max() > 1e-3
    first, *_, last = result.history.columns()["loss"][1:]
    assert last < first / 2


def test_the_checkpoint_example_loads_the_weights_of_its_index(tmp_path):
    checkpoint = example("checkpoint")
    with torch.random.fork_rng([]):
        checkpoint["write_checkpoints"](tmp_path, 2)
    custom = partial(checkpoint["Checkpoint"], folder=tmp_path)
    for index in 0, 1:
        architecture = Architecture((2,), custom=custom, index=index)
        encode = TORCH.function(architecture, TORCH.initial_weights(architecture, stream("test")))
        saved = torch.load(tmp_path / f"{index}.pt")
        expected = (saved["0.weight"] @ SEEN[0] + saved["0.bias"]).tanh()
        np.testing.assert_allclose(encode(SEEN[0].numpy()), expected, atol=1e-6)
