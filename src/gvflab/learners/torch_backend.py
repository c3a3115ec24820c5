"""The reference back end: PyTorch and autograd, for any module, on the CPU or a GPU."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer, RMSprop

from gvflab.arrays import Array, Observation, Weights
from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture
from gvflab.learners.learner import Backend, Learner, Problem
from gvflab.learners.modules import Network
from gvflab.learners.rules import BACKUPS, of_actions, td_loss, td_target


class TorchLearner(Learner):
    def __init__(
        self, problem: Problem, network: Network, optimiser: Optimizer, rng: np.random.Generator
    ) -> None:
        super().__init__(problem, rng)
        self.online, self.target = network, copy.deepcopy(network).eval()
        self.optimiser, self.device = optimiser, next(network.parameters()).device
        self.discounts = self._tensor(self.questions.discount_of_each)
        readout: Any = network.head.layers[-1]
        readout.register_forward_pre_hook(self._note_live_units)
        self._summed_value = 0.0
        self._live = torch.zeros(readout.in_features, dtype=torch.bool, device=self.device)

    def _update(self, batch: Array, newest: int) -> float:
        replay = self.replay
        actions, terminal = self._tensor(replay.action[batch]), self._tensor(replay.terminal[batch])
        cumulants = self._tensor(replay.cumulants[batch]).flatten(1)
        with torch.no_grad():
            q_next = self._q(self.target, replay.observations[replay.next_state[batch]])
        v_next = BACKUPS[self.questions.backup](q_next)
        q = self._q(self.online.train(), replay.observations[replay.state[batch]])
        taken = of_actions(q, actions)
        loss = td_loss(taken, td_target(cumulants, self.discounts, terminal, v_next))
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        self.optimiser.step()
        self._summed_value += taken.detach().mean().item()
        return loss.item()

    def values(self, observation: Observation) -> Array:
        array = self.replay.observations[observation] if self.replay.tabulated else observation
        with torch.no_grad():
            return self._q(self.online.eval(), array[None])[0].cpu().numpy()

    def weights(self) -> Weights:
        return self.online.weights()

    def _move_target(self, share: float) -> None:
        # A module may replace a buffer while it trains, so its state is looked up each time.
        online = self.online.state_dict()
        for name, tensor in self.target.state_dict().items():
            if tensor.is_floating_point():
                tensor.lerp_(online[name], share)
            else:  # Such as BatchNorm's count of batches.
                tensor.copy_(online[name])

    def _note_live_units(self, readout: nn.Module, inputs: tuple[Tensor]) -> None:
        if readout.training:
            self._live |= inputs[0].any(0)

    def _take_activity(self) -> tuple[float, Array]:
        activity = self._summed_value, self._live.cpu().numpy()
        self._summed_value, self._live = 0.0, torch.zeros_like(self._live)
        return activity

    def _q(self, network: Network, observations: Array) -> Tensor:
        outputs: Tensor = network(self._tensor(observations))
        return outputs.view(len(observations), self.questions.actions, self.questions.count)

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self.device)


class TorchBackend(Backend):
    def __init__(self, device: str = "cpu") -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise UserError(
                f"`device: cuda` needs a GPU, but PyTorch {torch.__version__} finds none here. "
                "Use `device: cpu`, or a machine with a GPU and a CUDA build of PyTorch."
            )
        self.device = device
        torch.backends.cudnn.deterministic = True
        torch.backends.cudnn.allow_tf32 = False  # Keep convolutions in float32.

    def initial_weights(self, architecture: Architecture, rng: np.random.Generator) -> Weights:
        if architecture.custom is None:
            return super().initial_weights(architecture, rng)
        seed = int(rng.integers(2**63))
        torch.manual_seed(seed)  # For the head, and for any dropout.
        return Network(architecture, seed).weights()

    def learner(self, problem: Problem, weights: Weights, rng: np.random.Generator) -> Learner:
        network = Network.of(problem.architecture, weights).to(self.device)
        learning = problem.learning
        optimiser = RMSprop(
            network.parameters(),
            lr=learning.step_size,
            alpha=learning.rmsprop_decay,
            eps=learning.rmsprop_epsilon,
        )
        return TorchLearner(problem, network, optimiser, rng)

    def function(self, architecture: Architecture, weights: Weights) -> Callable[[Array], Array]:
        network = Network.of(architecture, weights).to(self.device).eval()

        def evaluate(observation: Array) -> Array:
            with torch.no_grad():
                output: Tensor = network(torch.as_tensor(observation[None], device=self.device))
            return output[0].cpu().numpy()

        return evaluate
