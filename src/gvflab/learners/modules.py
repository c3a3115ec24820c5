"""An `Architecture` as a PyTorch module."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any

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
        self.shapes = list(layers)
        self.layers = nn.ModuleList(
            nn.Linear(layer.weight_shape[1], layer.output[-1])
            if layer.kernel is None
            else nn.Conv2d(layer.input[-1], layer.output[-1], layer.kernel, layer.stride)
            for layer in layers
        )
        self.norms = nn.ModuleDict(
            {
                str(depth): nn.LayerNorm(each.output[-1])
                for depth, each in enumerate(layers)
                if each.norm
            }
        )

    def forward(self, x: Tensor) -> Tensor:
        for depth, (layer, shape) in enumerate(zip(self.layers, self.shapes, strict=True)):
            if shape.kernel is None:
                x = x.flatten(1)
            elif shape.kernel == 1 and shape.stride > 1:
                # With channels last in memory, PyTorch 2.13's backward pass of this can crash.
                x = x.contiguous()
            x = layer(x)
            if shape.norm:
                x = self.norms[str(depth)](x)
            if shape.relu:
                x = x.relu()
        return x


class Network(nn.Module):
    """Maps a batch of observations, images as (height, width, channels), to a row each."""

    shift: Tensor
    scale: Tensor

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        """A user's module may keep more than its state, so its seed and index are saved too."""
        super().__init__()
        self.encoder: nn.Module
        self.custom = architecture.custom is not None
        self.centred = architecture.centred
        self.shape = (architecture.input[-1], *architecture.input[:-1])
        if architecture.custom is None:
            layers = architecture.encoder_layers()
            self.encoder = Stack(layers)
            self.features = layers[-1].output[-1] if layers else self.shape[0]
        else:
            self.register_buffer("seed", torch.tensor(seed))
            make = architecture.custom
            if _asks_for_index(make):
                if architecture.index is None:
                    raise ValueError("This encoder needs the architecture's `index`.")
                self.register_buffer("index", torch.tensor(architecture.index))
                make = partial(make, index=architecture.index)
            with seeded_globals(np.random.default_rng(seed)):
                self.encoder = make(self.shape)
                self.features = _feature_count(self.encoder, self.shape)
        if self.centred:
            self.register_buffer("shift", torch.zeros(self.features))
            self.register_buffer("scale", torch.ones(()))
        self.head = Stack(Architecture((self.features,), head=architecture.head).layers())
        self.gvfs = Stack(Architecture((self.features,), head=architecture.gvf_widths).layers())

    def encode(self, observations: Tensor) -> Tensor:
        """The features of a batch of observations. Images must have their channels first."""
        features: Tensor = self.encoder(observations.contiguous() if self.custom else observations)
        return features

    def outputs(self, features: Tensor) -> list[Tensor]:
        """The output of the main task's head and that of the GVFs', as far as it has them."""
        outputs = []
        if self.head.layers:
            centred = (features - self.shift) * self.scale if self.centred else features
            outputs.append(self.head(centred))
        if self.gvfs.layers:
            outputs.append(self.gvfs(features))
        return outputs

    def forward(self, observations: Tensor) -> Tensor:
        """The output of its first head, or the features if it has no head."""
        features = self.encode(channels_first(observations))
        outputs = self.outputs(features)
        return outputs[0] if outputs else features

    @classmethod
    def of(cls, architecture: Architecture, weights: Weights) -> Network:
        if "index" in weights:
            architecture = replace(architecture, index=int(weights["index"]))
        network = cls(architecture, int(weights.get("seed", 0)))
        saved = {name: torch.tensor(array) for name, array in weights.items()}
        network.load_state_dict(dict(network.named_buffers(recurse=False)) | saved)
        return network

    def weights(self) -> Weights:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}


def channels_first(observations: Tensor) -> Tensor:
    return observations.movedim(-1, 1) if observations.ndim == 4 else observations


def _asks_for_index(make: Callable[..., Any]) -> bool:
    """Whether it has a parameter `index` that none of the user's options has set."""
    if isinstance(make, partial) and "index" in make.keywords:
        return False
    return "index" in signature(make).parameters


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
