"""The reference back end: PyTorch and autograd, for any module, on the CPU or a GPU."""

import copy
from collections.abc import Callable
from math import nan

import numpy as np
import torch
from torch import Tensor, nn

from gvflab.arrays import Array, Observation, Weights
from gvflab.errors import UserError
from gvflab.learners import rules
from gvflab.learners.architecture import Architecture
from gvflab.learners.learner import Backend, GvfSpec, Learner, Problem
from gvflab.learners.modules import Network, channels_first
from gvflab.learners.objective import ObjectiveLoss, Transitions
from gvflab.learners.optimisers import Optimiser, optimiser_of
from gvflab.learners.unregistered import refuse_unregistered
from gvflab.streams import seeded_globals


def _weighted(loss: Tensor, weight: float) -> Tensor:
    return loss if weight == 1 else weight * loss


class TorchLearner(Learner):
    def __init__(
        self,
        problem: Problem,
        network: Network,
        objective: nn.Module | None,
        optimiser: Optimiser,
        rng: np.random.Generator,
        device: str,
    ) -> None:
        super().__init__(problem, rng, None if problem.frames is None else int)
        self.online = network.eval()
        self.target = copy.deepcopy(network)
        self.objective = objective
        self._own_loss: ObjectiveLoss | None = None
        if objective is not None:
            self._own_loss = ObjectiveLoss(objective, self.online, self.target)
        self.auxiliary_weight = problem.auxiliary_weight
        self.optimiser = optimiser
        self.device = torch.device(device)
        self.discounts = [self._tensor(head.spec.discount_of_each) for head in self.heads]
        self._td_loss = rules.LOSSES[problem.learning.loss]
        self._table = problem.frames
        self._parameters = [list(each.parameters()) for each in (self.target, self.online)]
        self._has_buffers = bool(list(network.encoder.buffers()))
        self._summed_value = 0.0
        self._live = torch.zeros((), dtype=torch.bool, device=self.device)
        # Live units are counted among the inputs of the first head's output layer.
        if self.heads:
            first_head = network.head if problem.control else network.gvfs
            first_head.layers[-1].register_forward_pre_hook(
                lambda _, inputs: self._note_live_units(*inputs)
            )

    def _update(self, batch: int) -> float:
        slots = self.batches[batch]
        transitions = self._transitions(slots)
        with torch.no_grad():
            targets = self._td_targets(transitions, slots)
        self._set_training(True)
        features = self.online.encode(transitions.observations)
        taken = [rules.of_actions(q, transitions.actions) for q in self._q(self.online, features)]
        losses = [
            _weighted(self._td_loss(predictions, target), head.weight)
            for head, predictions, target in zip(self.heads, taken, targets, strict=True)
        ]
        if self._own_loss:
            losses.append(_weighted(self._own_loss(transitions, features), self.auxiliary_weight))
        loss = sum(losses[1:], losses[0])
        self.optimiser(loss)
        if not self.heads:
            self._note_live_units(features)
        self._summed_value += taken[0].detach().mean().item() if taken else nan
        return loss.item()

    def _td_targets(self, transitions: Transitions, slots: Array) -> list[Tensor]:
        def q_next(network: Network) -> list[Tensor]:
            return self._q(network, network.encode(transitions.next_observations))

        def backup(n: int, spec: GvfSpec, q: Tensor) -> Tensor:
            if spec.backup == "expected":
                return rules.expected_sarsa_backup(
                    q, self._tensor(self.replay.probabilities[slots])
                )
            if self.learning.double_q and spec.actions > 1:
                self._set_training(False)
                return rules.double_q_backup(q, q_next(self.online)[n])
            return rules.q_learning_backup(q)

        if not self.heads:
            return []
        values = q_next(self.target)
        targets = []
        for n, head in enumerate(self.heads):
            c = self._tensor(head.cumulants[slots].reshape(len(slots), -1))
            discounts = self.discounts[n] * self._tensor(self.replay.extra_discount[slots, None])
            v_next = backup(n, head.spec, values[n])
            targets.append(rules.td_target(c, discounts, transitions.terminal, v_next))
        return targets

    def _transitions(self, slots: Array) -> Transitions:
        replay = self.replay
        return Transitions(
            self._observations(replay.state[slots]),
            self._tensor(replay.action[slots]),
            self._tensor(replay.reward[slots]),
            self._observations(replay.next_state[slots]),
            self._tensor(replay.terminal[slots] != 0),
        )

    def _observations(self, indices: Array) -> Tensor:
        """The batch of observations that replay's indices stand for, with channels first."""
        if self._table is None:
            return channels_first(self._tensor(self.replay.observations_at(indices)))
        return channels_first(self._tensor(self._table[indices]))

    def values(self, observation: Observation, head: int = 0) -> Array:
        if not self.heads:
            raise UserError("A policy asked for the GVFs' values, but an objective has no GVFs.")
        self._set_training(False)
        seen = self._observations(np.array([self.replay.locate(observation)]))
        with torch.no_grad():
            q = self._q(self.online, self.online.encode(seen))
        return q[head][0].cpu().numpy()

    def weights(self) -> Weights:
        own = self.objective.state_dict(prefix="objective.") if self.objective is not None else {}
        return self.online.weights() | {name: x.cpu().numpy().copy() for name, x in own.items()}

    @torch.no_grad()
    def _move_target(self, share: float) -> None:
        target, online = self._parameters
        if online:  # Under an objective alone, an encoder of fixed features leaves none.
            torch._foreach_lerp_(target, online, share)  # type: ignore[arg-type]
        if self._has_buffers:  # A module may replace one while it trains, so they are looked up.
            for old, new in zip(self.target.buffers(), self.online.buffers(), strict=True):
                if old.is_floating_point():
                    old.lerp_(new, share)
                else:  # Such as BatchNorm's count of batches.
                    old.copy_(new)

    def _set_training(self, training: bool) -> None:
        """Switch a user's encoder between training and evaluation. Ours has no such modes."""
        if self.online.custom and self.online.encoder.training != training:
            self.online.encoder.train(training)

    def _note_live_units(self, hidden: Tensor) -> None:
        if torch.is_grad_enabled():
            self._live = self._live | hidden.any(0)

    def _take_activity(self) -> tuple[float, Array]:
        activity = self._summed_value, self._live.cpu().numpy()
        self._summed_value = 0.0
        self._live = torch.zeros_like(self._live)
        return activity

    def _q(self, network: Network, features: Tensor) -> list[Tensor]:
        outputs = zip(network.outputs(features), self.heads, strict=True)
        return [q.view(len(q), head.spec.actions, -1) for q, head in outputs]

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
        network = Network(architecture, seed)
        refuse_unregistered(network.encoder, "encoder")
        return network.weights()

    def learner(self, problem: Problem, weights: Weights, rng: np.random.Generator) -> Learner:
        network = Network.of(problem.architecture, weights).to(self.device)
        modules = nn.ModuleList([network])
        objective = None
        if problem.objective:
            with seeded_globals(rng.spawn(1)[0]):
                objective = problem.objective(network.features, network.shape).to(self.device)
            refuse_unregistered(objective, "objective")
            modules.append(objective)
        trainable: list[Tensor] = [each for each in modules.parameters() if each.requires_grad]
        if not trainable:
            raise UserError(
                f"Neither the encoder {type(network.encoder).__name__} nor the objective "
                f"{type(objective).__name__} has a parameter to train. To use the encoder as it "
                "is, choose the baseline `untrained`."
            )
        optimiser = optimiser_of(problem.learning, problem.step_size, trainable)
        return TorchLearner(problem, network, objective, optimiser, rng, self.device)

    def function(self, architecture: Architecture, weights: Weights) -> Callable[[Array], Array]:
        network = Network.of(architecture, weights).to(self.device).eval()

        def evaluate(observation: Array) -> Array:
            with torch.no_grad():
                output: Tensor = network(torch.tensor(observation[None], device=self.device))
            return output[0].cpu().numpy()

        return evaluate
