"""Encoders and runs from the store, as PyTorch modules.

Each takes a batch of scaled observations, images as (height, width, channels).
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from gvflab.arrays import Weights
from gvflab.auxiliary.freezing import Centring
from gvflab.environments.controls import AsGymnasium, Controls, controls_of
from gvflab.environments.environment import Environment
from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture
from gvflab.learners.modules import Network, channels_first
from gvflab.specs.auxiliary import EncoderSpec, Frozen, Joint, RunSpec
from gvflab.stages.auxiliary import agents
from gvflab.stages.contract import Input


class FrozenEncoder(nn.Module):
    """Gives the centred features that the runs used."""

    shift: Tensor

    def __init__(self, encoder: Input, centring: Centring, norm: float | None) -> None:
        super().__init__()
        network = encoder.spec(EncoderSpec).encoder.network
        architecture = agents.architecture_of(network, tuple(encoder.facts["shape"]))
        self.network = Network.of(architecture, encoder.read("weights.safetensors"))
        shift, self.scale = centring.shift_and_scale(norm)
        self.register_buffer("shift", torch.tensor(shift))
        self.layout = encoder.facts.get("heads")
        if self.layout:
            stored = _without_objective(encoder.read("heads.safetensors"))
            self.heads = Network.of(Architecture(shift.shape).with_gvfs_of(stored), stored)
        self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> FrozenEncoder:
        """The encoder stays frozen inside a model that trains."""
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

    def __init__(
        self,
        run: Input,
        seed: int,
        encoder: FrozenEncoder | None,
        open_environment: Callable[[], Environment],
    ) -> None:
        """`open_environment` makes the run's environment. Only playing the agent calls it."""
        super().__init__()
        if f"seed{seed}.safetensors" not in run.names:
            raise UserError("This run is from before gvflab kept final weights. Build it again.")
        spec = run.spec(RunSpec).agent
        weights = run.read(f"seed{seed}.safetensors")
        self.pretrained = encoder
        self.encoder: nn.Module = nn.Identity()
        seen = tuple(run.facts["shape"])
        if encoder and isinstance(spec.transfer, Frozen):
            self.encoder = encoder
            seen = tuple(encoder.shift.shape)
        architecture = agents.agent_architecture(spec, seen)
        self.actions = len(weights[f"head.layers.{len(architecture.head)}.bias"])
        self.discounts: tuple[float, ...] = ()
        if isinstance(spec.transfer, Joint):
            self.discounts = spec.transfer.auxiliary.discounts
        architecture = replace(architecture, head=(*architecture.head, self.actions))
        architecture = architecture.with_gvfs_of(weights)
        self.network = Network.of(architecture, _without_objective(weights))
        self.has_gvfs = bool(self.discounts or (encoder and encoder.layout))
        self._open_environment = open_environment
        self._step_limit: int = run.facts["step_limit"]
        self.eval()

    def act(self, observation: Any) -> int:
        """The environment's greedy action for one observation, as Gymnasium gives it."""
        seen = torch.tensor(self._controls.observe(observation))
        with torch.no_grad():
            return self._controls.action(int(self(seen[None]).argmax()))

    def make_environment(self) -> AsGymnasium:
        """The run's own task as a Gymnasium environment, whose observations `act` takes."""
        return AsGymnasium(self._open_environment(), self._step_limit)

    @cached_property
    def _controls(self) -> Controls:
        return controls_of(self._open_environment())

    def forward(self, observations: Tensor) -> Tensor:
        values: Tensor = self.network(self.encoder(observations))
        return values

    def gvfs(self, observations: Tensor) -> Tensor:
        """The GVFs that it learned jointly, or else its encoder's as pre-training left them."""
        if self.pretrained is not None:
            return self.pretrained.gvfs(observations)
        if not self.discounts:
            raise UserError("This agent has no GVF heads.")
        predictions = self.network.outputs(self.network.encode(channels_first(observations)))[-1]
        return predictions.view(len(observations), self.actions, len(self.discounts), -1)


def _without_objective(weights: Weights) -> Weights:
    return {name: array for name, array in weights.items() if not name.startswith("objective.")}
