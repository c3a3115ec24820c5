"""Encoders and runs from the store, as PyTorch modules.

Each takes a batch of scaled observations, images as (height, width, channels).
"""

from dataclasses import replace
from math import prod

import torch
from torch import Tensor, nn

from gvflab.arrays import Weights
from gvflab.auxiliary.freezing import Centring
from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture
from gvflab.learners.modules import Network, channels_first
from gvflab.stages.auxiliary import agents
from gvflab.stages.contract import Input


class FrozenEncoder(nn.Module):
    """Gives the centred features that the runs used."""

    shift: Tensor

    def __init__(self, encoder: Input, norm: float | None) -> None:
        super().__init__()
        architecture = agents.architecture(
            encoder.settings["network"], tuple(encoder.facts["shape"])
        )
        self.network = Network.of(architecture, encoder.read("weights.safetensors"))
        shift, self.scale = Centring(**encoder.read("centring.safetensors")).shift_and_scale(norm)
        self.register_buffer("shift", torch.tensor(shift))
        self.layout = encoder.facts.get("heads")
        if self.layout:
            heads = Architecture(shift.shape, gvfs=prod(self.layout))
            self.heads = Network.of(heads, _without_objective(encoder.read("heads.safetensors")))
        self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> "FrozenEncoder":
        """It stays frozen inside a model that trains."""
        return super().train(False)

    def forward(self, observations: Tensor) -> Tensor:
        features: Tensor = (self.network(observations) - self.shift) * self.scale
        return features

    def gvfs(self, observations: Tensor) -> Tensor:
        """Its predictions, as (batch, actions, discounts, signals); state values have 1 action."""
        if not self.layout:
            raise UserError("This encoder has no GVF heads.")
        predictions: Tensor = self.heads(self.network(observations))
        return predictions.view(len(observations), *self.layout)


class TrainedAgent(nn.Module):
    """Gives the main task's action values."""

    def __init__(self, run: Input, seed: int, encoder: FrozenEncoder | None) -> None:
        super().__init__()
        if f"seed{seed}.safetensors" not in run.names:
            raise UserError("This run is from before gvflab kept final weights. Build it again.")
        fine_tuned, weights = (
            run.settings["network"].get("centred"),
            run.read(f"seed{seed}.safetensors"),
        )
        self.pretrained, self.encoder = (
            encoder,
            encoder if encoder and not fine_tuned else nn.Identity(),
        )
        seen = encoder.shift.shape if encoder and not fine_tuned else run.facts["shape"]
        architecture = agents.architecture(run.settings["network"], tuple(seen))
        self.actions = len(weights[f"head.layers.{len(architecture.head)}.bias"])
        self.discounts = run.settings.get("joint", {}).get("discounts", [])
        architecture = replace(
            architecture,
            head=(*architecture.head, self.actions),
            gvfs=len(weights.get("gvfs.layers.0.bias", ())),
        )
        self.network = Network.of(architecture, _without_objective(weights))
        self.has_gvfs = bool(self.discounts or (encoder and encoder.layout))
        self.eval()

    def forward(self, observations: Tensor) -> Tensor:
        values: Tensor = self.network(self.encoder(observations))
        return values

    def gvfs(self, observations: Tensor) -> Tensor:
        """Those that it learned jointly, or else those of its encoder as pre-training left it."""
        if self.pretrained is not None:
            return self.pretrained.gvfs(observations)
        if not self.discounts:
            raise UserError("This agent has no GVF heads.")
        predictions = self.network.outputs(self.network.encode(channels_first(observations)))[-1]
        return predictions.view(len(observations), self.actions, len(self.discounts), -1)


def _without_objective(weights: Weights) -> Weights:
    return {name: array for name, array in weights.items() if not name.startswith("objective.")}
