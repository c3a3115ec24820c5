"""The pipeline's results, from Python."""

from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path

import polars as pl
import torch
from torch import Tensor, nn

from gvflab.auxiliary.freezing import Centring
from gvflab.config.values import nearest, plain
from gvflab.errors import UserError
from gvflab.layout import STORE
from gvflab.learners.modules import Network
from gvflab.plan.curves import Curve
from gvflab.plan.outputs import Plan
from gvflab.plan.publishing import latest_config
from gvflab.plan.reading import read_config
from gvflab.stages import parts, table
from gvflab.store.artifacts import Store
from gvflab.store.freshness import Survey
from gvflab.store.pinning import pin_user_code


class FrozenEncoder(nn.Module):
    """Maps a batch of scaled observations, images as (height, width, channels), to features."""

    shift: Tensor

    def __init__(self, network: Network, centring: Centring, norm: float | None) -> None:
        super().__init__()
        shift, self.scale = centring.shift_and_scale(norm)
        self.network = network.requires_grad_(False)
        self.register_buffer("shift", torch.tensor(shift))
        self.eval()

    def train(self, mode: bool = True) -> "FrozenEncoder":
        """It stays frozen inside a model that trains."""
        return super().train(False)

    def forward(self, observations: Tensor) -> Tensor:
        features: Tensor = (self.network(observations) - self.shift) * self.scale
        return features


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
    """The encoder of seeds ``index * seeds_per_encoder`` on, with its centring.

    The config is that of the latest build in `directory`, unless a `configfile` is given.
    """
    cumulant = None if plain(policy) == "untrained" else cumulant
    wanted = {
        "environment": environment,
        "policy": policy,
        "cumulant": cumulant,
        "variant": variant,
    }
    with _study(directory, configfile) as (plan, survey):
        frozen = {_name(c.columns): c for c in plan.curves if c.condition.policy != "scratch"}
        if _name(wanted) not in frozen:
            raise UserError(
                f"There is no encoder {_name(wanted)}; {nearest(_name(wanted), frozen)}"
            )
        runs = frozen[_name(wanted)].runs
        if index not in range(len(runs)):
            raise UserError(f"index = {index}: this condition has encoders 0 to {len(runs) - 1}.")
        recipe = runs[index].inputs["encoder"][0]
        if survey.needs_job(recipe):
            raise UserError(f"{recipe.id} {survey.pending[recipe.id]}. Build its figure first.")
        encoder = survey.store.open(recipe.id)
        pin_user_code(recipe.code, recipe.user_files)
        architecture = parts.architecture(
            encoder.settings["network"], tuple(encoder.facts["shape"])
        )
        network = Network(architecture).load(encoder.read("weights.safetensors"))
        centring = Centring(**encoder.read("centring.safetensors"))
    return FrozenEncoder(network, centring, runs[index].settings["feature_norm"])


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
            raise UserError(f"No finished curve matches {_name(wanted) or 'the config'}.")
        recipe = plan.of_curves("curves", done)
        product = table.build(recipe.settings, survey.store.inputs(recipe.order()))
    return pl.read_parquet(product.files["table.parquet"])


@contextmanager
def _study(directory: Path | str, configfile: Path | str | None) -> Iterator[tuple[Plan, Survey]]:
    files = [Path(configfile).absolute()] if configfile else None
    with chdir(directory):
        yield Plan(read_config(files or latest_config())), Survey(Store(STORE))


def _name(columns: Mapping[str, str | None]) -> str:
    return plain("/".join(filter(None, columns.values())))
