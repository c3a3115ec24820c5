"""How much a job plays, and with what network. `costs` turns that into time and memory."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from gvflab.specs import auxiliary, predecessor
from gvflab.specs.base import Component, JobSpec
from gvflab.specs.environments import StepLimit
from gvflab.specs.learning import Learning
from gvflab.store.recipe import Recipe

TORCH = "gvflab.learners.torch_backend"
TEACHER_SCORING_EPISODES = 300
"""About what a teacher plays without learning, to pick its best weights and to score them."""
CHANCE_EPISODES = 20
"""What a run plays at random, to have a return to compare with."""


class Network(Struct, frozen=True, kw_only=True):
    on_torch: bool
    convolutions: bool = False
    """Whether it has some, for observations that are images."""
    dense: tuple[int, ...] = ()
    head: tuple[int, ...] = ()
    frozen: bool = False
    """Whether only the head learns."""
    gvfs_per_signal: int = 0
    gvfs_per_action: bool = False


class Play(Struct, frozen=True, kw_only=True):
    """One of a job's loops. Each of its runs lasts for some `episodes`, or for some `steps`."""

    runs: int = 1
    episodes: int | None = None
    steps: int | None = None
    step_limit: StepLimit
    network: Network
    learning: Learning | None = None
    """None if it only acts."""
    on_task: bool = False
    """Whether it pursues the main task, and so ends its episodes otherwise than random play."""
    attempts: int = 1
    """The most times that it is played, if it keeps missing its goal."""


def plays(recipe: Recipe) -> list[Play]:
    """A job that is not listed here plays no environment, or none for long."""
    spec = recipe.spec
    match spec:
        case auxiliary.TeacherSpec():
            return list(_of_teacher(recipe, spec))
        case auxiliary.RunSpec() | auxiliary.TuningSpec():
            return list(_of_main_task(recipe, spec))
        case auxiliary.EncoderSpec() | auxiliary.PretrainTuningSpec():
            return list(_of_encoders(recipe, spec))
        case auxiliary.DiagnosticsSpec():
            setups = _encoder_setups(recipe)
            return [_probing(spec.probe or setups[0].probe, setups[0], len(setups))]
    return []


def size(spec: JobSpec) -> int:
    """The episodes or steps of a job's main loop. Among like jobs, time is in proportion to it."""
    match spec:
        case auxiliary.RunSpec() | auxiliary.TuningSpec() | auxiliary.TeacherSpec():
            return _runs(spec) * (spec.task.steps or spec.task.episodes or 1)
        case auxiliary.EncoderSpec() | auxiliary.PretrainTuningSpec():
            pretraining = spec.encoder.pretraining
            budget = pretraining and (pretraining.steps or pretraining.episodes)
            return _runs(spec) * (budget or 1)
        case auxiliary.CombinationSpec():
            return spec.episodes
        case predecessor.ChainErrorsSpec() | predecessor.ChainBestSpec():
            return spec.seeds * spec.episodes
        case predecessor.CartPoleTuningSpec():
            return spec.seeds * len(spec.alphas) * spec.problem.episodes
        case predecessor.CartPoleSpec():
            return len(spec.seeds) * spec.problem.episodes
    return 1


def _runs(spec: JobSpec) -> int:
    match spec:
        case auxiliary.RunSpec():
            return len(spec.seeds)
        case auxiliary.TuningSpec():
            return len(spec.step_sizes) * sum(len(block.seeds) for block in spec.blocks)
        case auxiliary.PretrainTuningSpec():
            return len(spec.step_sizes) * spec.encoders
    return 1


def _of_teacher(recipe: Recipe, spec: auxiliary.TeacherSpec) -> Iterator[Play]:
    learning = _learning_the_task(recipe, spec)
    if spec.solved_at is not None:
        learning = replace(learning, attempts=1 + spec.restarts)
    yield learning
    yield replace(learning, episodes=TEACHER_SCORING_EPISODES, steps=None, learning=None)


def _of_main_task(recipe: Recipe, spec: auxiliary.RunSpec | auxiliary.TuningSpec) -> Iterator[Play]:
    learning = _learning_the_task(recipe, spec)
    yield learning
    acting = replace(learning, steps=None, learning=None)
    if evaluation := spec.task.evaluation:
        yield replace(acting, episodes=evaluation.points * evaluation.episodes)
    if spec.task.metric == "return":
        yield replace(acting, runs=1, episodes=CHANCE_EPISODES, on_task=False)
    if spec.agent.probe:
        setups = _encoder_setups(recipe)
        yield _probing(spec.agent.probe, setups[0], len(setups))


def _learning_the_task(
    recipe: Recipe, spec: auxiliary.RunSpec | auxiliary.TuningSpec | auxiliary.TeacherSpec
) -> Play:
    agent = spec.agent
    if isinstance(agent.transfer, auxiliary.Frozen):
        network = replace(_network(_encoder_setups(recipe)[0].network, agent.backend), frozen=True)
    else:
        network = _network(agent.transfer.network, agent.backend)
    if isinstance(agent.transfer, auxiliary.Joint):
        network = _with_gvfs(network, agent.transfer.auxiliary)
    return Play(
        runs=_runs(spec),
        episodes=spec.task.episodes,
        steps=spec.task.steps,
        step_limit=spec.task.step_limit,
        network=replace(network, head=agent.head),
        learning=agent.learning,
        on_task=True,
    )


def _of_encoders(
    recipe: Recipe, spec: auxiliary.EncoderSpec | auxiliary.PretrainTuningSpec
) -> Iterator[Play]:
    setup = spec.encoder
    probing = _probing(setup.probe, setup, _runs(spec))
    yield probing
    if pretraining := setup.pretraining:
        budget = pretraining
        for other in recipe.inputs.get("budget", ()):
            assert isinstance(other.spec, auxiliary.EncoderSpec | auxiliary.PretrainTuningSpec)
            budget = other.spec.encoder.pretraining or budget
        network = _with_gvfs(_network(setup.network, pretraining.backend), pretraining.auxiliary)
        yield Play(
            runs=_runs(spec),
            episodes=budget.episodes,
            steps=budget.steps,
            step_limit=budget.step_limit,
            network=network,
            learning=pretraining.learning,
            on_task="teacher" in recipe.inputs and budget is pretraining,
        )
        yield replace(probing, network=network)  # The fit of its GVFs takes as many steps again.


def _probing(probe: auxiliary.ProbeSpec, setup: auxiliary.EncoderSetup, encoders: int) -> Play:
    network = _network(setup.network, setup.backend)
    return Play(runs=encoders, steps=probe.size, step_limit=probe.step_limit, network=network)


def _encoder_setups(recipe: Recipe) -> list[auxiliary.EncoderSetup]:
    specs = (each.spec for each in recipe.inputs["encoder"])
    return [spec.encoder for spec in specs if isinstance(spec, auxiliary.EncoderSpec)]


def _network(encoder: auxiliary.EncoderNetwork, backend: Component) -> Network:
    """The size of a user's encoder is unknown, so it is taken to be that of gvflab's usual one."""
    on_torch = backend.module == TORCH
    if isinstance(encoder, auxiliary.OwnModule):
        return Network(on_torch=on_torch, convolutions=True, dense=(100, 100))
    return Network(on_torch=on_torch, convolutions=bool(encoder.convolutions), dense=encoder.dense)


def _with_gvfs(network: Network, task: auxiliary.AuxiliaryTaskSpec) -> Network:
    per_action = bool(task.behaviour) or task.policy.module.endswith("greedy")
    return replace(
        network, head=task.gvf_head, gvfs_per_signal=len(task.discounts), gvfs_per_action=per_action
    )
