"""Whatever happened in a folder before, a full build that exits 0 gives a clean build's results.

Each step changes something, and then runs Snakemake in some way. For a longer history, or another:

    GVFLAB_STEPS=200 GVFLAB_SEED=1 pytest -s tests/pipeline/test_any_history.py
"""

import os
import random
import shutil
import signal
import time
from functools import cache, partial
from typing import NamedTuple

import polars as pl
from studies import CURVES, UNTUNED, Study, corrupt

from gvflab.store.artifacts import Store

STEPS = int(os.environ.get("GVFLAB_STEPS", "8"))
SEED = int(os.environ.get("GVFLAB_SEED", "0"))
COPY = "results/copy.parquet"
OWN_RULE = f"""
rule mine:
    input: "{CURVES}"
    output: "{COPY}"
    shell: "cp {{input}} {{output}}"
"""
SHOP = """
from pathlib import Path
import numpy as np
from gvflab.environments.environment import Environment

class Shop(Environment):
    actions = 2
    shape = (1,)

    def __init__(self):
        self.pay = {wage} + float(Path("tip.txt").read_text())

    def reset(self, rng):
        self.hour = 0
        return np.zeros(1)

    def step(self, action):
        self.hour += 1
        return np.array([self.hour / 20]), self.pay * action, self.hour == 20, False
"""
STAGES = ("trial", "encoder", "run", "table")
MOMENTS = [("jobs/*/*.log", 1), ("jobs/*/*.log", 2), ("store/*/*/manifest.json", 1)]
"""When to kill a build: once it has written this many of these files."""


class State(NamedTuple):
    """All that the results may depend on. Each part shows in the table of curves."""

    episodes: int = 4
    pretrain_episodes: int = 3
    wage: int = 1
    """In the plug-in's text, and so in the keys."""
    tip: int = 10
    """In a file that the plug-in reads, and so in no key."""


def create(folder, state):
    settings = {"policies": ["random"], "cumulants": ["observation"], "baselines": []}
    settings |= {"studies": ["auxiliary"], "environments": ["shop.py"], "controls": []}
    study = Study.create(folder, seeds=1, **settings, **UNTUNED)
    study.add_rules(OWN_RULE)
    write(study, state)
    return study


def write(study, state):
    task = {"episodes": state.episodes, "pretrain_episodes": state.pretrain_episodes}
    study.configure(tasks={"others": task})
    (study.folder / "shop.py").write_text(SHOP.format(wage=state.wage))
    (study.folder / "tip.txt").write_text(str(state.tip))


def shuffled_forever(rng, items):
    """Each of the items once in every round, so that even a short history has them all."""
    while True:
        yield from rng.sample(items, len(items))


class History:
    def __init__(self, folder, rng):
        self.folder = folder
        self.rng = rng
        self.state = State()
        self.clean = cache(self.clean_build)
        self.study = self.clean(self.state).copy(folder / "study")
        self.comparisons = 0

    def clean_build(self, state):
        study = create(self.folder / "-".join(map(str, state)), state)
        study.snakemake(COPY)
        return study

    def compare(self):
        clean = self.clean(self.state)
        curves = pl.read_parquet(clean.folder / CURVES)
        for target in CURVES, COPY:
            assert pl.read_parquet(self.study.folder / target).equals(curves), target
        # Trials and what other states left may still be damaged, since no target is made of them.
        store = Store(self.study.store)
        for id, manifest in clean.manifests("encoder", "run", "table").items():
            store.open(id).check_files()
            assert store.open(id).manifest["checksum"] == manifest["checksum"], id
        self.comparisons += 1

    def toggle(self, name, other):
        usual = getattr(State(), name)
        value = other if getattr(self.state, name) == usual else usual
        self.state = self.state._replace(**{name: value})
        write(self.study, self.state)
        print(f"  {name} = {value}")

    def change_the_config(self):
        self.toggle(*self.rng.choice([("episodes", 5), ("pretrain_episodes", 2)]))

    def pick(self, *patterns):
        """One of the paths that match one of the patterns, if any does."""
        found = (sorted(self.study.folder.glob(pattern)) for pattern in patterns)
        groups = [paths for paths in found if paths]
        return self.rng.choice(self.rng.choice(groups)) if groups else None

    def delete(self, *patterns):
        if path := self.pick(*patterns):
            print(f"  delete {path.relative_to(self.study.folder)}")
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def damage(self, *patterns):
        path = self.pick(*patterns)
        if path and path.stat().st_size:
            print(f"  damage {path.relative_to(self.study.folder)}")
            corrupt(path)

    def full_build(self, *flags):
        print("  build", *flags)
        self.study.snakemake(COPY, *flags)
        self.compare()

    def force_a_rule(self):
        self.full_build("-R", self.rng.choice([*STAGES, "publish"]))

    def build_until(self):
        rule = self.rng.choice([*STAGES, "publish"])
        print("  build --until", rule)
        self.study.snakemake(COPY, "--until", rule)

    def pretend(self, flag):
        """Not with the user's rule as the target: to touch that is to vouch for its output."""
        print("  build", flag)
        before = self.files()
        self.study.snakemake(CURVES, flag)
        assert self.files() == before

    def files(self):
        patterns = ("store/*/*/*", "tables/*", ".receipts/*/*", "configs/*")
        found = (path for each in patterns for path in self.study.folder.glob(f"results/{each}"))
        return {path: path.read_bytes() for path in found}

    def kill(self, send):
        """Kill a build soon after a job starts or saves, and run the same command at once."""
        self.delete("results/store/run")  # So that there are jobs to interrupt.
        pattern, count = self.rng.choice(MOMENTS)
        delay = self.rng.choice([0, 0.05, 0.3])
        print(f"  {send.__name__} {delay} s after {count} new {pattern}, then build")
        started = time.time()
        run = self.study.start(COPY)
        while run.poll() is None and self.count_newer(pattern, started) < count:
            time.sleep(0.005)
        time.sleep(delay)
        if run.poll() is None:
            send(run.pid, signal.SIGKILL)
        if run.wait() == 0:
            print("  it had finished")
            self.compare()
        else:
            assert run.returncode == -signal.SIGKILL
            self.study.snakemake(COPY)
        run.communicate()
        self.compare()

    def count_newer(self, pattern, moment):
        try:
            paths = self.study.folder.glob(f"results/{pattern}")
            return sum(path.stat().st_mtime > moment for path in paths)
        except FileNotFoundError:  # The build is deleting old logs.
            return 0


def test_every_full_build_gives_a_clean_builds_results(tmp_path):
    rng = random.Random(SEED)
    history = History(tmp_path, rng)
    changes = [
        history.change_the_config,
        partial(history.toggle, "wage", 2),
        partial(history.toggle, "tip", 20),
        partial(history.delete, "results/store/*/*", "results/store/*/*/*", "results/store/*"),
        partial(history.delete, ".snakemake", "results/*", "results/.receipts", "results/jobs/*"),
        partial(history.damage, "results/store/*/*/*"),
        partial(history.damage, CURVES, "results/.receipts/*/*", "results/configs/*"),
    ]
    builds = [
        history.force_a_rule,
        partial(history.full_build, "-F"),
        partial(history.full_build, "-k"),
        history.build_until,
        partial(history.pretend, "--touch"),
        partial(history.pretend, "-n"),
        partial(history.kill, os.kill),
        partial(history.kill, os.killpg),
    ]
    changes = shuffled_forever(rng, changes)
    builds = shuffled_forever(rng, builds)
    for step in range(1, STEPS + 1):
        print(f"Step {step}", flush=True)
        next(changes)()
        next(builds)()
    history.full_build()
    print(
        f"{history.comparisons} comparisons with {history.clean.cache_info().currsize} clean builds"
    )
