"""Stable-Baselines3's DQN, set to the protocol. It has no GVFs, so it does no pre-training."""

import stock
import torch
from plain_torch import sequential
from stable_baselines3 import DQN
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from workloads import (
    BATCH,
    CAPACITY,
    EPSILON,
    HEAD,
    STEP_SIZE,
    TARGET_PERIOD,
    TARGET_SHARE,
    Workload,
    timer,
)


class Encoder(BaseFeaturesExtractor):
    def __init__(self, space, architecture):
        super().__init__(space, architecture.dense[-1])
        self.layers = sequential(architecture.layers())

    def forward(self, x):
        return self.layers(x.movedim(-1, 1) if x.ndim == 4 else x)


def prepare(work: Workload):
    if work.pretraining:
        return None
    policy = {"net_arch": list(HEAD), "optimizer_class": torch.optim.RMSprop}
    if work.frozen is None:
        policy["features_extractor_class"] = Encoder
        policy["features_extractor_kwargs"] = {"architecture": work.encoder}
    model = DQN(
        "MlpPolicy",
        stock.make(work),
        learning_rate=STEP_SIZE,
        buffer_size=CAPACITY,
        learning_starts=BATCH,
        batch_size=BATCH,
        gamma=work.discounts[0],
        train_freq=1,
        target_update_interval=TARGET_PERIOD,
        tau=TARGET_SHARE,
        exploration_initial_eps=EPSILON,
        exploration_final_eps=EPSILON,
        policy_kwargs=policy,
        seed=0,
        device="cpu",
    )
    return timer(lambda steps: model.learn(steps, reset_num_timesteps=False), 250)
