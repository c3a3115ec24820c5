"""An `Architecture` as a PyTorch module."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from gvflab.arrays import Weights
from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture, Layer, Shape
from gvflab.streams import seeded_globals


class Stack(nn.Module):
    def __init__(self, layers: Sequence[Layer]) -> None:
        super().__init__()
        self.relus = [layer.relu for layer in layers]
        self.layers = nn.ModuleList(
            nn.Linear(layer.weight_shape[1], layer.output[-1])
            if layer.kernel is None
            else nn.Conv2d(layer.input[-1], layer.output[-1], layer.kernel, layer.stride)
            for layer in layers
        )

    def forward(self, x: Tensor) -> Tensor:
        for layer, relu in zip(self.layers, self.relus, strict=True):
            x = layer(x.flatten(1) if isinstance(layer, nn.Linear) else x)
            x = x.relu() if relu else x
        return x


class Network(nn.Module):
    """Maps a batch of observations, images as (height, width, channels), to a row each."""

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        """A user's module may keep random numbers outside its state, so its seed is saved too."""
        super().__init__()
        self.encoder: nn.Module
        self.custom = architecture.custom is not None
        if architecture.custom is None:
            self.encoder = Stack(replace(architecture, head=()).layers())
        else:
            self.register_buffer("seed", torch.tensor(seed))
            with seeded_globals(np.random.default_rng(seed)):
                self.encoder = architecture.custom(_channels_first(architecture.input))
                width = _feature_count(self.encoder, _channels_first(architecture.input))
            architecture = Architecture((width,), head=architecture.head)
        self.head = Stack([x for x in architecture.layers() if x.name.startswith("head")])

    def forward(self, observations: Tensor) -> Tensor:
        x = observations.movedim(-1, 1) if observations.ndim == 4 else observations
        outputs: Tensor = self.head(self.encoder(x.contiguous() if self.custom else x))
        return outputs

    @classmethod
    def of(cls, architecture: Architecture, weights: Weights) -> "Network":
        network = cls(architecture, int(weights.get("seed", 0)))
        saved = {name: torch.tensor(array) for name, array in weights.items()}
        network.load_state_dict(dict(network.named_buffers(recurse=False)) | saved)
        return network

    def weights(self) -> Weights:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}


def _channels_first(shape: Shape) -> Shape:
    return (shape[-1], *shape[:-1])


def _feature_count(encoder: nn.Module, shape: Shape) -> int:
    with torch.no_grad():
        features = encoder.eval()(torch.zeros(2, *shape))
    if not isinstance(features, Tensor) or features.ndim != 2 or len(features) != 2:
        found = tuple(features.shape) if isinstance(features, Tensor) else type(features).__name__
        raise UserError(
            f"The encoder {type(encoder).__name__} returned {found} for a batch of 2. "
            "It must return a tensor of shape (batch, features)."
        )
    return int(features.shape[1])
