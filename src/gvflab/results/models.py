"""A build's encoders and agents, as PyTorch modules."""

from pathlib import Path

from gvflab.config.values import nearest, normalise_name
from gvflab.curve_id import CurveId
from gvflab.errors import UserError
from gvflab.plan.recipes import Recipes
from gvflab.results.changes import staleness
from gvflab.results.record import Record
from gvflab.results.torch_models import FrozenEncoder, TrainedAgent
from gvflab.store.artifacts import Artifact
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
    return FrozenEncoder(_open(record, ids[index]), record.feature_norms[curve])


def run(record: Record, curve: CurveId, seed: int) -> Artifact:
    count = record.config["seeds"]
    if seed not in range(count):
        raise UserError(f"seed = {seed}: this condition has seeds 0 to {count - 1}.")
    return _open(record, record.curves[curve]["run"][seed // record.config["seeds_per_encoder"]])


def agent(record: Record, curve: CurveId, seed: int) -> TrainedAgent:
    found = run(record, curve, seed)
    frozen = None
    if "encoder" in found.manifest["inputs"]:
        frozen = encoder(record, curve, found.settings["identity"]["block"])
    return TrainedAgent(found, seed, frozen)


def _open(record: Record, id: str) -> Artifact:
    """Open an artifact, and make today's version of its encoder class ready to be imported."""
    if id not in record.store:
        raise UserError(f"{id} is not in the store. Build its figure first.")
    artifact = record.open(id)
    record.notes += staleness(artifact.lineage.values())
    if custom := artifact.settings["network"].get("custom"):
        admit(artifact, custom["module"])
    return artifact


def admit(artifact: Artifact, *modules: str) -> None:
    """Make these of the user's modules importable."""
    recipes = Recipes()
    paths = artifact.manifest["user_files"]
    named = [recipes.user_module(module, Path(paths[module])) for module in modules]
    pin_user_code(*recipes.code_of(frozenset(named)))
