"""The pipeline's results, from Python."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

import polars as pl

from gvflab.config.names import BUILT_IN
from gvflab.config.values import nearest, plain
from gvflab.errors import UserError
from gvflab.layout import STORE
from gvflab.plan.curves import Curve
from gvflab.plan.outputs import Plan
from gvflab.plan.publishing import latest_config
from gvflab.plan.reading import read_config
from gvflab.stages import table
from gvflab.stages.trained import FrozenEncoder, TrainedAgent
from gvflab.store.artifacts import Artifact, Store
from gvflab.store.freshness import Survey
from gvflab.store.pinning import pin_user_code
from gvflab.store.recipe import Recipe


def load_encoder(
    environment: str,
    policy: str,
    cumulant: str | None = "observation",
    index: int = 0,
    *,
    variant: str | None = None,
    directory: Path | str = ".",
    configfile: Path | str | None = None,
) -> FrozenEncoder:
    """The encoder of seeds ``index * seeds_per_encoder`` on, with its centring and its GVFs.

    The config is that of the latest build in `directory`, unless a `configfile` is given.
    """
    with _study(directory, configfile) as (plan, survey):
        frozen = [curve for curve in plan.curves if curve.condition.policy != "scratch"]
        runs = _find("encoder", frozen, environment, policy, cumulant, variant).runs
        if index not in range(len(runs)):
            raise UserError(f"index = {index}: this condition has encoders 0 to {len(runs) - 1}.")
        encoder = _open(survey, runs[index].inputs["encoder"][0])
        return FrozenEncoder(encoder, runs[index].settings["feature_norm"])


def load_agent(
    environment: str,
    policy: str,
    cumulant: str | None = "observation",
    seed: int = 0,
    *,
    variant: str | None = None,
    directory: Path | str = ".",
    configfile: Path | str | None = None,
) -> TrainedAgent:
    """The agent as one run left it, with its encoder if that was frozen.

    The config is that of the latest build in `directory`, unless a `configfile` is given.
    """
    with _study(directory, configfile) as (plan, survey):
        curve = _find("agent", plan.curves, environment, policy, cumulant, variant)
        runs = {each: run for run in curve.runs for each in run.settings["seeds"]}
        if seed not in runs:
            raise UserError(f"seed = {seed}: this condition has seeds 0 to {len(runs) - 1}.")
        run = _open(survey, runs[seed])
        encoders = [_open(survey, each) for each in runs[seed].inputs.get("encoder", ())]
        frozen = FrozenEncoder(encoders[0], run.settings["feature_norm"]) if encoders else None
        return TrainedAgent(run, seed, frozen)


def load_curves(
    environment: str | None = None,
    policy: str | None = None,
    cumulant: str | None = None,
    *,
    directory: Path | str = ".",
    configfile: Path | str | None = None,
) -> pl.DataFrame:
    """The rows of `curves.parquet` for each finished curve that matches the names given.

    The config is that of the latest build in `directory`, unless a `configfile` is given.
    """
    wanted = {"environment": environment, "policy": policy, "cumulant": cumulant}

    def matches(curve: Curve) -> bool:
        return all(
            plain(curve.columns[part]) == plain(name) for part, name in wanted.items() if name
        )

    with _study(directory, configfile) as (plan, survey):
        done = [c for c in filter(matches, plan.curves) if not any(map(survey.needs_job, c.runs))]
        if not done:
            raise UserError(f"No finished curve matches {_name(wanted.values()) or 'the config'}.")
        recipe = plan.of_curves("curves", done)
        product = table.build(recipe.settings, survey.store.inputs(recipe.order()))
    return pl.read_parquet(product.files["table.parquet"])


@contextmanager
def _study(directory: Path | str, configfile: Path | str | None) -> Iterator[tuple[Plan, Survey]]:
    files = [Path(configfile).absolute()] if configfile else None
    with chdir(directory):
        yield Plan(read_config(files or latest_config())), Survey(Store(STORE))


def _find(
    kind: str,
    curves: Sequence[Curve],
    environment: str,
    policy: str,
    cumulant: str | None,
    variant: str | None,
) -> Curve:
    cumulant = None if plain(policy) in BUILT_IN["baselines"] else cumulant
    wanted = _name([environment, policy, cumulant, variant])
    known = {_name(curve.columns.values()): curve for curve in curves}
    if wanted not in known:
        raise UserError(f"There is no {kind} {wanted}; {nearest(wanted, known)}")
    return known[wanted]


def _open(survey: Survey, recipe: Recipe) -> Artifact:
    if survey.needs_job(recipe):
        raise UserError(f"{recipe.id} {survey.pending[recipe.id]}. Build its figure first.")
    pin_user_code(recipe.code, recipe.user_files)
    return survey.store.open(recipe.id)


def _name(parts: Iterable[str | None]) -> str:
    return plain("/".join(filter(None, parts)))
