"""The pipeline's results, from Python.

Each function follows the latest build in `directory`, or else the build of a `configfile`.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import polars as pl

from gvflab.built.changes import staleness
from gvflab.built.record import Record, Stages
from gvflab.config.names import BUILT_IN
from gvflab.config.values import nearest, plain
from gvflab.errors import UserError
from gvflab.identity import Identity
from gvflab.plan.recipes import Recipes
from gvflab.stages.trained import FrozenEncoder, TrainedAgent
from gvflab.store.artifacts import Artifact
from gvflab.store.pinning import pin_user_code


def load_curves(
    environment: str | None = None,
    policy: str | None = None,
    cumulant: str | None = None,
    *,
    directory: Path | str = ".",
    configfile: Path | str | None = None,
) -> pl.DataFrame:
    """The rows of `curves.parquet` for each finished curve that matches the names given."""
    wanted = (environment, policy, cumulant)

    def matches(identity: Identity) -> bool:
        return all(plain(a) == plain(b) for a, b in zip(wanted, identity, strict=False) if a)

    with _record(directory, configfile) as record:
        results = record.results(["curves"], matches)
    if not results.tables:
        raise UserError(f"No finished curve matches {_name(wanted) or 'the config'}.")
    return results.table("curves")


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
    """The encoder of seeds ``index * seeds_per_encoder`` on, with its centring and its GVFs."""
    with _record(directory, configfile) as record:
        stages, norm = _find(record, "encoder", environment, policy, cumulant, variant)
        if index not in range(count := len(stages["encoder"])):
            raise UserError(f"index = {index}: this condition has encoders 0 to {count - 1}.")
        return FrozenEncoder(_open(record, stages["encoder"][index]), norm)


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
    """The agent as one run left it, with its encoder if that was frozen."""
    with _record(directory, configfile) as record:
        stages, norm = _find(record, "run", environment, policy, cumulant, variant)
        if seed not in range(count := record.config["seeds"]):
            raise UserError(f"seed = {seed}: this condition has seeds 0 to {count - 1}.")
        run = _open(record, stages["run"][seed // record.config["seeds_per_encoder"]])
        encoders = [_open(record, link["id"]) for link in run.manifest["inputs"].get("encoder", ())]
        return TrainedAgent(run, seed, FrozenEncoder(encoders[0], norm) if encoders else None)


@contextmanager
def _record(directory: Path | str, configfile: Path | str | None) -> Iterator[Record]:
    files = [Path(configfile).absolute()] if configfile else []
    with chdir(directory):
        yield (record := Record.read(files))
    for note in dict.fromkeys(record.notes):
        warnings.warn(note, stacklevel=4)


def _find(
    record: Record,
    stage: str,
    environment: str,
    policy: str,
    cumulant: str | None,
    variant: str | None,
) -> tuple[Stages, float | None]:
    """A curve's artifacts, and the norm of its centred features."""
    cumulant = None if plain(policy) in BUILT_IN["baselines"] else cumulant
    wanted = _name([environment, policy, cumulant, variant])
    known = {plain(each.name): each for each, stages in record.curves.items() if stages[stage]}
    if wanted not in known:
        raise UserError(f"There is no {stage} of {wanted}; {nearest(wanted, known)}")
    return record.curves[known[wanted]], record.feature_norms[known[wanted]]


def _open(record: Record, id: str) -> Artifact:
    """With the user's encoder class, as it is today, ready to be imported."""
    if id not in record.store:
        raise UserError(f"{id} is not in the store. Build its figure first.")
    artifact = record.open(id)
    record.notes += staleness(artifact.lineage.values())
    if custom := artifact.settings["network"].get("custom"):
        recipes, path = Recipes(), Path(artifact.manifest["user_files"][custom["module"]])
        pin_user_code(*recipes.code_of(frozenset([recipes.user_module(custom["module"], path)])))
    return artifact


def _name(parts: Iterable[str | None]) -> str:
    return plain("/".join(filter(None, parts)))
