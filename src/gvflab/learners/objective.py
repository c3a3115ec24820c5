"""What the user's own auxiliary loss is given.

An objective is an `nn.Module` with heads of its own, made as ``Mine(features, shape, actions)``.
Its ``forward(encoder, batch)`` takes an `Encoder` and `Transitions`, and gives one number. If it
has a parameter `target_encoder`, it is also given the target network's `Encoder`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from inspect import signature
from operator import is_
from typing import Any, NamedTuple

from torch import Tensor, nn

from gvflab.errors import UserError
from gvflab.learners.modules import Network


class Transitions(NamedTuple):
    """A batch from replay. Images have their channels first."""

    observations: Tensor
    actions: Tensor
    rewards: Tensor
    next_observations: Tensor
    terminal: Tensor


class _Pass(NamedTuple):
    """A forward pass that has been made, and the state of the module that made it."""

    observations: Tensor
    features: Tensor
    training: bool
    parameters: list[nn.Parameter]


class Encoder(nn.Module):
    """A network's encoder, from a batch of observations to their features, (batch, features).

    It can reuse the forward pass that the learner has made for its own heads. A copy cannot.
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.module = network.encoder
        self._custom = network.custom
        self._known: _Pass | None = None

    def forward(self, observations: Tensor) -> Tensor:
        if self._known and self._would_repeat(self._known, observations):
            return self._known.features.clone()
        features: Tensor = self.module(observations.contiguous() if self._custom else observations)
        return features

    @contextmanager
    def reusing(self, observations: Tensor, features: Tensor) -> Iterator[None]:
        """Within this, it gives these `features` for these very `observations`."""
        self._known = _Pass(observations, features, self.module.training, list(self.parameters()))
        try:
            yield
        finally:
            self._known = None

    def _would_repeat(self, known: _Pass, observations: Tensor) -> bool:
        return (
            observations is known.observations
            and observations._version == 0  # Nothing has changed them in place.
            and self.module.training == known.training
            # `torch.func` can swap the parameters.
            and all(map(is_, self.parameters(), known.parameters, strict=False))
        )

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = super().__getstate__()  # type: ignore[no-untyped-call]
        return state | {"_known": None}


class ObjectiveLoss:
    """A user's objective, with the encoders that it asks for."""

    def __init__(self, objective: nn.Module, online: Network, target: Network) -> None:
        self.objective = objective
        self._encoder = Encoder(online)
        self._optional: dict[str, Encoder] = {}
        if "target_encoder" in signature(objective.forward).parameters:
            self._optional["target_encoder"] = Encoder(target).eval().requires_grad_(False)

    def __call__(self, batch: Transitions, features: Tensor) -> Tensor:
        """The loss on a batch, whose observations have these `features`."""
        with self._encoder.reusing(batch.observations, features):
            loss = self.objective(self._encoder, batch, **self._optional)
        if not (isinstance(loss, Tensor) and loss.numel() == 1 and loss.requires_grad):
            found = f"shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else repr(loss)
            raise UserError(
                f"The objective {type(self.objective).__name__} returned {found}. It must return "
                "a tensor of one number, with a gradient."
            )
        return loss.reshape(())
