"""The commands' time and the tables' memory for the whole study, by default at 30 seeds and at 300.

    python benchmarks/scale.py [SEEDS ...]

Nothing is trained: a temporary store is filled with made-up runs of the real sizes.
"""

import os
import resource
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pyarrow as pa

from gvflab.cli.scaffold import init
from gvflab.config.parsing import parse
from gvflab.layout import STORE
from gvflab.plan.outputs import Plan
from gvflab.store import provenance
from gvflab.store.artifacts import Store
from gvflab.store.recipe import with_ancestors

TARGETS = ["figures/fig2.html", "tables/curves.parquet", "tables/claims.parquet"]
COMMANDS = [["status"], ["compare", "greedy", "random"], ["audit", "results/figures/fig2.html"]]
FACTS = {"step_size": 1e-3, "score": 1.0, "chance": None, "solved": True, "steps": 1}
FACTS["step_limit"] = 1000
FACTS["sweep"] = [{"step_size": size, "score": 1.0} for size in (1e-4, 1e-3)]


def timed(*command: str) -> str:
    """The command's processor seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [Path(sys.executable).with_name(command[0]), *command[1:]], check=True, capture_output=True
    )
    return f"{sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2]):.1f} s"


def fill(store: Store, plan: Plan) -> None:
    rng = np.random.default_rng(0)
    made = provenance.software() | {"cpu": "none", "seconds": 0, "finished": ""}
    for recipe in with_ancestors(plan.needs("train")).values():
        files = {}
        if recipe.stage == "run":
            seeds = recipe.spec.seeds
            task = recipe.spec.task
            seed, episode = np.meshgrid(seeds, 1 + np.arange(task.episodes), indexing="ij")
            steps = rng.integers(1, task.step_limit, seed.size, np.int32)
            rows = {"seed": np.int32(seed.ravel()), "episode": np.int32(episode.ravel())}
            rows |= {"steps": steps, "return": -1.0 * steps, "diverged": steps < 0}
            files["episodes.parquet"] = pa.table(rows)
        store.save(store.linked(recipe.order()), files, FACTS, made)


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    for seeds in [int(word) for word in sys.argv[1:]] or [30, 300]:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            init(Path())
            config = ["--config", f"seeds={seeds}"]
            print(f"{seeds} seeds\n  dry run, nothing built: {timed('snakemake', '-n', *config)}")
            print(f"  why: {timed('gvflab', 'why', *config)}", flush=True)
            fill(Store(STORE), Plan(parse({"seeds": seeds, "studies": "auxiliary"})))
            build = [
                "snakemake",
                *(f"results/{each}" for each in TARGETS),
                "-j1",
                *config,
                "studies=auxiliary",
            ]
            timed(*build)
            print(f"  dry run, all built: {timed(*build, '-n')}")
            for words in COMMANDS:
                print(f"  {words[0]}: {timed('gvflab', *words)}", flush=True)
            store = Store(STORE)
            for id in store.ids():
                cost = store.open(id).manifest["provenance"]
                if "peak_memory_mb" in cost:
                    print(f"  {id}: {cost['peak_memory_mb']} MB, {cost['seconds']:.1f} s")
    print(f"Drawing the reference again: {timed('gvflab', 'redraw', 'reference')}")


if __name__ == "__main__":
    main()
