"""An encoder with weights from elsewhere: each block of seeds loads a checkpoint of its own.

Run this file to write six checkpoints for Mountain Car, which stand in for yours.
"""

from pathlib import Path

import torch
from torch import nn


def layers(inputs):
    return [nn.Linear(inputs, 64), nn.Tanh()]


class Checkpoint(nn.Sequential):
    def __init__(self, shape, index, folder="checkpoints"):
        super().__init__(*layers(shape[0]))
        self.load_state_dict(torch.load(f"{folder}/{index}.pt"))


def write_checkpoints(folder, count):
    """Train small autoencoders on points of the square in which Mountain Car's states lie."""
    folder.mkdir(exist_ok=True)
    for index in range(count):
        torch.manual_seed(index)
        encoder = nn.Sequential(*layers(2))
        autoencoder = nn.Sequential(encoder, nn.Linear(64, 2))
        optimiser = torch.optim.Adam(autoencoder.parameters())
        for _ in range(200):
            points = 2 * torch.rand(32, 2) - 1
            optimiser.zero_grad()
            nn.functional.mse_loss(autoencoder(points), points).backward()
            optimiser.step()
        torch.save(encoder.state_dict(), folder / f"{index}.pt")


if __name__ == "__main__":
    write_checkpoints(Path("checkpoints"), 6)
