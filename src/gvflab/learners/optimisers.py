"""PyTorch's optimisers, as functions. Their classes take seconds to load, and much of a step."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop

from gvflab.learners.learner import ADAM
from gvflab.specs.learning import Learning

Optimiser = Callable[[Tensor], None]
"""Makes one step down a loss."""
TINY = 1e-34
"""Far below anything that epsilon lets through, and above the slow denormal numbers."""


def optimiser_of(learning: Learning, step_size: float, parameters: list[Tensor]) -> Optimiser:
    """The optimiser of some parameters.

    It works on one flat vector of changes, since a small tensor costs as much as a large one.
    """
    sizes = [each.numel() for each in parameters]
    change, means, squares = parameters[0].new_zeros(3, sum(sizes))
    parts = [part.view_as(each) for part, each in zip(change.split(sizes), parameters, strict=True)]
    count = [change.new_zeros(())]
    constants: dict[str, Any] = {
        "lr": step_size,
        "weight_decay": 0,
        "maximize": False,
        "foreach": False,
    }
    rule: Callable[..., None]
    state: tuple[list[Tensor], ...]
    if learning.optimiser == "adam":
        constants |= dict(zip(("beta1", "beta2", "eps"), ADAM, strict=True)) | {"amsgrad": False}
        rule, state = adam, ([means], [squares], [], count)
    else:
        constants |= {
            "alpha": learning.rmsprop_decay,
            "eps": learning.rmsprop_epsilon,
            "momentum": 0,
            "centered": False,
        }
        rule, state = rmsprop, ([squares], [], [], count)

    def step(loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
        with torch.no_grad():
            gradient = torch.cat([each.reshape(-1) for each in gradients])
            rule([change.zero_()], [gradient], *state, **constants)
            torch._foreach_add_(parameters, parts)
            squares.clamp_(min=TINY)

    return step
