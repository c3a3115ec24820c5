"""Time whole steps (acting, environment, replay, update) side by side, on one core.

    python benchmarks/run.py [ROUNDS]

Peers that are not installed are left out: `pip install '.[peers]'`.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from math import prod
from multiprocessing import get_context
from statistics import median
from time import process_time

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", JAX_PLATFORMS="cpu")
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
if hasattr(os, "sched_setaffinity"):  # Before XLA sizes its thread pool.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import numpy as np
import ours
from workloads import BATCH, CONFIG, Workload

from gvflab.environments.door_key import DoorKey
from gvflab.environments.enumeration import tabulate
from gvflab.learners.architecture import Architecture
from gvflab.learners.compiled.vector import LANES
from gvflab.store.provenance import cpu

PEERS = {
    "PyTorch": ("torch", "plain_torch"),
    "SB3": ("stable_baselines3", "sb3_dqn"),
    "JAX": ("jax", "jax_dqn"),
}
AVX2 = {"NUMBA_CPU_NAME": "znver3", "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2"}
TITLES = {
    "frozen": "main task, frozen encoder",
    "scratch": "main task, end to end",
    "random": "pre-training, state values",
    "greedy": "pre-training, action values",
}


def workloads():
    for name, shape in ("mountain_car", (2,)), ("acrobot", (7,)), ("door_key", (40, 40, 3)):
        task = CONFIG.tasks[name]
        grid = name == "door_key"
        encoder = Architecture(shape, tuple(task.convolutions), tuple(task.dense))
        actions, table = (6, tabulate(DoorKey())) if grid else (3, None)
        main = Workload(
            name, "scratch", encoder, actions, task.step_limit, (task.discount,), table=table
        )
        gvfs = {"discounts": tuple(task.gvf_discounts), "signals": 36 if grid else 2}
        random = replace(main, kind="random", step_limit=task.pretrain_step_limit, **gvfs)
        yield replace(main, kind="frozen", frozen=ours.freeze(random, task.feature_norm))
        yield from (main, random, replace(random, kind="greedy"))


def sgemm_rate() -> float:
    """Floating-point operations a second, at best."""
    matrix = np.ones((1024, 1024), np.float32)
    seconds = []
    for _ in range(10):
        started = process_time()
        matrix @ matrix
        seconds.append(process_time() - started)
    return 2 * 1024**3 / min(seconds)


def dense_operations(work: Workload) -> int:
    """Target, forward, weight gradient and (above the first layer) input gradient; and acting."""
    products = [prod(x.weight_shape) * prod(x.output[:-1]) for x in work.network.layers()]
    return 2 * (BATCH * (4 * sum(products) - products[0]) + sum(products))


def main(rounds: int = 3) -> None:
    peers = {name: import_module(own) for name, (needs, own) in PEERS.items() if find_spec(needs)}
    rate = sgemm_rate()
    columns = list(peers)
    if LANES == 16:
        columns.append("gvflab, AVX2 only")
    os.environ.update(AVX2)  # Too late for this process, but not for its worker.
    narrow = ProcessPoolExecutor(1, get_context("spawn"))
    print(f"{cpu()}; sgemm {rate / 1e9:.0f} GFLOP/s. Median µs a step over {rounds} rounds.\n")
    print("| " + " | ".join(["environment", "work", "gvflab", *columns, "dense floor"]) + " |")
    print("|---" * (4 + len(columns)) + "|")
    for work in workloads():
        timers = [peer.prepare(work) for peer in peers.values()]
        # Taking turns spreads any drift in the machine's speed over all of them.
        times = []
        for seed in range(rounds):
            seconds = [timer and timer() for timer in (partial(ours.measure, work, seed), *timers)]
            if LANES == 16:
                seconds.append(narrow.submit(ours.measure, work, seed).result())
            times.append([each and each * 1e6 for each in seconds])
        own, *others = (column[0] and median(column) for column in zip(*times, strict=True))
        cells = [f"{other:,.0f} ({other / own:.1f}×)" if other else "n/a" for other in others]
        floor = dense_operations(work) / rate * 1e6
        row = [work.environment, TITLES[work.kind], f"{own:.1f}", *cells, f"{floor:.0f}"]
        print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
