"""An objective: give the observation back from its features."""

from math import prod

from torch import nn


class Reconstruct(nn.Module):
    def __init__(self, features, shape, actions):
        super().__init__()
        self.decoder = nn.Linear(features, prod(shape))

    def forward(self, encoder, batch):
        decoded = self.decoder(encoder(batch.observations))
        return nn.functional.mse_loss(decoded, batch.observations.flatten(1))
