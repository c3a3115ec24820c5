"""Time whole steps on MinAtar beside a plain PyTorch loop, and measure memory with a full replay.

    OMP_NUM_THREADS=1 python benchmarks/minatar_steps.py [ROUNDS]

The agent is that of `workflow/presets/minatar.yaml`, with ε at its last value and no warm-up.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib import import_module
from multiprocessing import get_context
from statistics import median

import ours
from workloads import Workload

from gvflab.environments.registered import Registered
from gvflab.learners.architecture import Architecture
from gvflab.specs.learning import Learning
from gvflab.store.provenance import cpu

AGENT = Learning(replay_capacity=100_000, target_period=250, update_period=4, optimiser="adam")
TITLES = {"scratch": "main task, end to end", "greedy": "pre-training, action values"}


def workload(game: str, kind: str) -> Workload:
    id = f"MinAtar/{game}-v1"
    environment = Registered(id)
    encoder = Architecture(environment.shape, ((3, 1, 16),), (128,))
    work = Workload(id, kind, encoder, environment.actions, 1000, (0.99,), learning=AGENT)
    if work.pretraining:
        return replace(work, discounts=(0.9,), signals=25 * environment.shape[-1])
    return work


def peak_megabytes(kind: str) -> float:
    """Fill replay on Seaquest, whose frames are the largest, and then make a few updates."""
    work = replace(workload("Seaquest", kind), learning=replace(AGENT, warm_up=100_000))
    ours.measure(work, 0, steps=104_000)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def main(rounds: int = 3) -> None:
    for kind, title in TITLES.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print(f"Seaquest, {title}: {fresh.submit(peak_megabytes, kind).result():.0f} MB")

    plain_torch = import_module("plain_torch")  # Only now, since PyTorch takes memory too.
    print(f"\n{cpu()}. Median µs a step over {rounds} rounds.\n")
    print("| game | work | gvflab | PyTorch |\n|---|---|---|---|")
    for game in "Breakout", "Seaquest":
        for kind, title in TITLES.items():
            work = workload(game, kind)
            peer = plain_torch.prepare(work)
            times = [(ours.measure(work, seed), peer()) for seed in range(rounds)]
            own, other = (1e6 * median(column) for column in zip(*times, strict=True))
            row = f"| {game} | {title} | {own:.0f} | {other:,.0f} ({other / own:.1f}×) |"
            print(row, flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
