"""A build's encoders and agents, as PyTorch modules."""

import sys
from contextlib import chdir
from functools import partial
from pathlib import Path

from gvflab.auxiliary.freezing import Centring
from gvflab.config.values import nearest, normalise_name
from gvflab.curve_id import CurveId
from gvflab.environments.environment import Environment
from gvflab.errors import UserError
from gvflab.layout import STORE
from gvflab.plan.recipes import Recipes
from gvflab.results.changes import staleness
from gvflab.results.record import Record
from gvflab.results.torch_models import FrozenEncoder, TrainedAgent
from gvflab.specs.auxiliary import EncoderSpec, Frozen, RunSpec
from gvflab.specs.base import Spec, components
from gvflab.stages.components import make_environment
from gvflab.store.artifacts import Artifact, Store
from gvflab.store.pinning import pin_user_code


def find(record: Record, stage: str, *names: str) -> CurveId:
    """The curve with the first of these names, among those that have this stage."""
    known = {
        normalise_name(each.name): each for each, stages in record.curves.items() if stages[stage]
    }
    for name in map(normalise_name, names):
        if name in known:
            return known[name]
    fullest = max(names, key=len)
    raise UserError(f"There is no {stage} of {fullest}; {nearest(fullest, known)}")


def encoder(record: Record, curve: CurveId, index: int) -> FrozenEncoder:
    ids = record.curves[curve]["encoder"]
    if index not in range(len(ids)):
        raise UserError(f"index = {index}: this condition has encoders 0 to {len(ids) - 1}.")
    found = _open(record, ids[index])
    # In the record of an earlier release, every encoder holds its own centring.
    holder = record.curves[curve].get("centring", ids)[index]
    centring = Centring(**_stored(record, holder).read("centring.safetensors"))
    return FrozenEncoder(found, centring, record.feature_norms[curve])


def run(record: Record, curve: CurveId, seed: int) -> Artifact:
    count = record.config["seeds"]
    if seed not in range(count):
        raise UserError(f"seed = {seed}: this condition has seeds 0 to {count - 1}.")
    return _open(record, record.curves[curve]["run"][seed // record.config["seeds_per_encoder"]])


def agent(record: Record, curve: CurveId, seed: int) -> TrainedAgent:
    found = run(record, curve, seed)
    frozen = None
    if "encoder" in found.manifest["inputs"]:
        frozen = encoder(record, curve, seed // record.config["seeds_per_encoder"])
    open_environment = partial(_environment_of, Path.cwd(), found.manifest["id"])
    return TrainedAgent(found, seed, frozen, open_environment)


def _environment_of(folder: Path, id: str) -> Environment:
    """The environment of a run in the study's `folder`, made as the run's job made it."""
    with chdir(folder):
        store = Store(STORE)
        run = store.open(id)
        spec = run.spec(RunSpec).environment
        if str(folder) not in sys.path:
            sys.path.append(str(folder))  # As in a job, the user's code may load more from there.
        admit(run, spec)
        return make_environment(spec, store.inputs(run.manifest).get("grid", ()))


def _stored(record: Record, id: str) -> Artifact:
    if id not in record.store:
        raise UserError(f"{id} is not in the store. Build its figure first.")
    return record.open(id)


def _open(record: Record, id: str) -> Artifact:
    """Open a run or an encoder, and make today's version of its network ready to be imported."""
    artifact = _stored(record, id)
    record.notes += staleness(artifact.lineage.values())
    if artifact.stage == "encoder":
        admit(artifact, artifact.spec(EncoderSpec).encoder.network)
    elif not isinstance(transfer := artifact.spec(RunSpec).agent.transfer, Frozen):
        admit(artifact, transfer.network)
    return artifact


def admit(artifact: Artifact, part: Spec) -> None:
    """Make the user's modules that this part of an artifact's spec names importable."""
    recipes = Recipes()
    paths = artifact.manifest["user_files"]
    modules = {each.module for each in components(part)} & paths.keys()
    named = [recipes.user_module(module, Path(paths[module])) for module in modules]
    if named:
        pin_user_code(*recipes.code_of(frozenset(named)))
