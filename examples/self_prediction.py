"""An objective: predict the features that a lagging copy of the encoder gives the next state."""

import copy

import torch
from torch import nn


class SelfPrediction(nn.Module):
    def __init__(self, features, shape, actions, momentum=0.99, width=64):
        super().__init__()
        self.actions = actions
        self.momentum = momentum
        self.model = nn.Sequential(
            nn.Linear(features + actions, width), nn.ReLU(), nn.Linear(width, features)
        )
        self.target = None

    def forward(self, encoder, batch):
        if self.target is None:
            self.target = copy.deepcopy(encoder).eval()
        with torch.no_grad():
            for old, new in zip(self.target.parameters(), encoder.parameters(), strict=True):
                old.lerp_(new, 1 - self.momentum)
            wanted = self.target(batch.next_observations)
        action = nn.functional.one_hot(batch.actions, self.actions)
        predicted = self.model(torch.cat([encoder(batch.observations), action], dim=1))
        return 1 - nn.functional.cosine_similarity(predicted, wanted).mean()
