"""Time whole steps on MinAtar beside PyTorch and JAX, and measure memory with a full replay.

    OMP_NUM_THREADS=1 python benchmarks/minatar_steps.py [ROUNDS]

The agent is that of `workflow/presets/minatar.yaml`, with ε at its last value and no warm-up.
JAX plays gymnax's Breakout, if that is installed: `pip install '.[peers]'`.
"""

import os
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import get_context
from statistics import median

import ours
from workloads import Workload

from gvflab.environments.registered import Registered
from gvflab.learners.architecture import Architecture
from gvflab.specs.learning import Learning
from gvflab.store.provenance import cpu

AGENT = Learning(replay_capacity=100_000, target_period=250, update_period=4, optimiser="adam")
GAMES = "Asterix", "Breakout", "Freeway", "Seaquest", "SpaceInvaders"
STEPS = 100_000
"""Half of the preset's pre-training, and a quarter of its main task. Early steps are slower."""
TITLES = {"scratch": "main task, end to end", "greedy": "pre-training, action values"}


def workload(game: str, kind: str) -> Workload:
    id = f"MinAtar/{game}-v1"
    environment = Registered(id)
    encoder = Architecture(environment.shape, ((3, 1, 16),), (128,))
    work = Workload(id, kind, encoder, environment.actions, 1000, (0.99,), learning=AGENT)
    if work.pretraining:
        signals = 25 * environment.shape[-1]
        return replace(work, discounts=(0.9,), signals=signals, cumulant="difference")
    return work


def peak_megabytes(kind: str) -> float:
    """Fill replay on Seaquest, whose frames are the largest, and then make a few updates."""
    work = replace(workload("Seaquest", kind), learning=replace(AGENT, warm_up=100_000))
    ours.measure(work, 0, steps=104_000)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def main(rounds: int = 3) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # Before XLA sizes its thread pool.
    for kind, title in TITLES.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print(f"Seaquest, {title}: {fresh.submit(peak_megabytes, kind).result():.0f} MB")

    plain_torch = import_module("plain_torch")  # Only now, since PyTorch takes memory too.
    print(f"\n{cpu()}. Median µs a step over {rounds} rounds.\n")
    print("| game | work | gvflab | PyTorch | JAX |\n|---|---|---|---|---|")
    for game in GAMES:
        for kind, title in TITLES.items():
            work = workload(game, kind)
            peers = [plain_torch.prepare(work)]
            if (game, kind) == ("Breakout", "scratch") and find_spec("gymnax"):
                peers.append(import_module("jax_dqn").prepare(work))
            times = [
                (ours.measure(work, seed, STEPS), *(peer() for peer in peers))
                for seed in range(rounds)
            ]
            own, *others = (1e6 * median(column) for column in zip(*times, strict=True))
            cells = [f"{other:,.0f} ({other / own:.1f}×)" for other in others]
            print(f"| {game} | {title} | {own:.0f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
