"""Time users' own tasks and each variant, as the pipeline's own jobs on one core.

    python benchmarks/jobs.py [ROUNDS]

Each job is followed at once by what it is compared with: a plain PyTorch loop, or another job.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from statistics import median

os.environ.update(OMP_NUM_THREADS="1", PYGAME_HIDE_SUPPORT_PROMPT="1")

import plain_torch
from workloads import CONFIG, RULE, Workload

from gvflab.config.parsing import parse
from gvflab.config.values import merged
from gvflab.layout import STORE
from gvflab.learners.architecture import Architecture
from gvflab.plan.outputs import Plan
from gvflab.store import files, provenance
from gvflab.store.artifacts import Store
from gvflab.store.recipe import with_ancestors

HERE = Path(__file__).absolute().parent
RAIN, GRID = "rain:Rain-v0", "MiniGrid-DoorKey-5x5-v0"
SMALL = {"seeds": 1, "step_sizes": 2.5e-4, "pretrain_step_sizes": 1.25e-4, "probe_size": 200}
RANDOM, SCRATCH = {"policy": "random", "cumulant": "observation"}, {"policy": "scratch"}
RAIN_LAYERS = ((3, 1, 16),)


def job(environment, stage, condition, steps=15_000, episodes=20, **task):
    """A function that runs a condition's job afresh, and gives its manifest."""
    task |= {"episodes": episodes, "pretrain_steps": steps}
    given = {
        "environments": [environment],
        "conditions": {"it": condition},
        "tasks": {environment: task},
    }
    plan = Plan(parse(merged(SMALL, given | {"policies": [], "baselines": []})))
    (wanted,) = getattr(plan.experiments[0], stage)

    def run():
        shutil.rmtree(STORE / wanted.id, ignore_errors=True)
        for recipe in with_ancestors([wanted]).values():
            if recipe.id not in Store(STORE):
                order = {
                    "store": str(STORE),
                    "order": recipe.order(),
                    "software": provenance.software(),
                }
                files.write_json(Path("order.json"), order)
                subprocess.run(
                    [sys.executable, "-P", "-m", "gvflab.stages.job", "order.json", "log"],
                    check=True,
                )
        return Store(STORE).open(wanted.id).manifest

    return run


def per_step(run):
    def measure():
        manifest = run()
        return manifest["provenance"]["seconds"] / manifest["facts"]["updates"]

    return measure


def against_pytorch():
    task = CONFIG.tasks["mountain_car"]
    main = Workload(
        "mountain_car", "scratch", Architecture((2,), dense=(100, 100)), 3, 1000, (1.0,)
    )
    gvfs = replace(
        main, kind="random", discounts=tuple(task.gvf_discounts), signals=2, step_limit=500
    )
    for variant, work, stage, condition in (
        ("fine-tuning", main, "run", RANDOM | {"transfer": "fine_tune"}),
        ("joint", main, "run", RANDOM | {"transfer": "joint", "policy": "greedy"}),
        ("off-policy", gvfs, "encoder", RANDOM | {"behaviour": "sticky"}),
        ("backward", gvfs, "encoder", RANDOM | {"gvf_direction": "backward"}),
        ("Double Q", main, "run", SCRATCH | {"double_q": True}),
        ("Adam", main, "run", SCRATCH | {"optimiser": "adam"}),
    ):
        yield (
            f"Mountain Car, {variant}",
            job("mountain_car", stage, condition),
            replace(work, variant=variant),
        )

    for title, learning in ("Huber loss", {"loss": "huber"}), ("3-step returns", {"n_step": 3}):
        work = replace(main, learning=replace(RULE, **learning))
        yield f"Mountain Car, {title}", job("mountain_car", "run", SCRATCH | learning), work
    for setting, value, work, stage, condition in (
        ("gvf_head", (100,), gvfs, "encoder", RANDOM),
        ("layer_norm", True, main, "run", SCRATCH),
    ):
        yield (
            f"Mountain Car, `{setting}`",
            job("mountain_car", stage, condition | {setting: value}),
            replace(work, encoder=replace(work.encoder, **{setting: value})),
        )

    own = job("mountain_car", "run", SCRATCH | {"encoder": "smooth.py"})
    narrow = Architecture((2,), dense=(64,))
    yield "Mountain Car, your encoder", own, replace(main, encoder=narrow, variant="own encoder")
    own = job("mountain_car", "encoder", {"policy": "random", "objective": "reconstruct.py"})
    yield (
        "Mountain Car, your objective",
        own,
        replace(gvfs, discounts=(0,), variant="own objective"),
    )

    pole = replace(
        main, environment="CartPole-v1", encoder=Architecture((4,), dense=(100, 100)), actions=2
    )
    yield "CartPole-v1 by id, end to end", job("CartPole-v1", "run", SCRATCH, episodes=150), pole
    rain = replace(
        main, environment=RAIN, encoder=Architecture((10, 10, 2), RAIN_LAYERS, (100, 100))
    )
    yield (
        "10×10 images, end to end",
        job(RAIN, "run", SCRATCH, episodes=400, convolutions=RAIN_LAYERS),
        rain,
    )


def against_the_built_in_grid():
    for title, stage, condition, episodes in (
        ("pre-training", "encoder", RANDOM, 1),
        ("main task, frozen encoder", "run", RANDOM, 300),
        ("main task, end to end", "run", SCRATCH, 150),
    ):
        yield title, *(job(each, stage, condition, 20_000, episodes) for each in (GRID, "door_key"))


def show(title, ours, theirs, rounds, inverted=False):
    own, other = map(median, zip(*((ours(), theirs()) for _ in range(rounds)), strict=True))
    ratio = own / other if inverted else other / own
    print(f"| {title} | {own * 1e6:,.0f} | {other * 1e6:,.0f} | {ratio:.1f} |", flush=True)


def main(rounds: int = 3) -> None:
    print(f"{provenance.cpu()}. Median µs a step over {rounds} rounds.\n")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for path in HERE / "rain.py", *(HERE.parent / "examples").glob("*.py"):
            shutil.copy(path, folder)
        print("| work | gvflab | PyTorch | times as fast |\n|---|---|---|---|")
        for title, ours, work in against_pytorch():
            show(title, per_step(ours), plain_torch.prepare(work), rounds)
        print(f"\n| {GRID} | by id | built in | times as long |\n|---|---|---|---|")
        for title, by_id, built_in in against_the_built_in_grid():
            show(title, per_step(by_id), per_step(built_in), rounds, inverted=True)
        rooms = job("MiniGrid-FourRooms-v0", "encoder", RANDOM, 12_000)()["provenance"]
        print(
            f"\nFourRooms, with replay full: {rooms['peak_memory_mb']} MB, "
            f"{rooms['seconds'] / 12e-3:,.0f} µs a step"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
