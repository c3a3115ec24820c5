"""An objective: predict the next observation from the features and the action."""

from math import prod

import torch
from torch import nn


class NextState(nn.Module):
    def __init__(self, features, shape, actions, width=64):
        super().__init__()
        self.actions = actions
        self.model = nn.Sequential(
            nn.Linear(features + actions, width), nn.ReLU(), nn.Linear(width, prod(shape))
        )

    def forward(self, encoder, batch):
        action = nn.functional.one_hot(batch.actions, self.actions)
        predicted = self.model(torch.cat([encoder(batch.observations), action], dim=1))
        return nn.functional.mse_loss(predicted, batch.next_observations.flatten(1))
