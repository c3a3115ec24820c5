"""One run of Snakemake. The store decides which jobs are needed, and Snakemake schedules them.

For Snakemake, a job's output is a stamp that stands for its artifact. So it neither judges
artifacts by their timestamps nor ever deletes one.
"""

import json
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gvflab.config.study import Config
from gvflab.layout import JOBS, LATEST, OVERVIEW, RUNNING, STORE, job_file, order_file
from gvflab.plan import costs
from gvflab.plan.outputs import Plan
from gvflab.store import configs, files, lock, provenance
from gvflab.store.artifacts import Store, sealed
from gvflab.store.freshness import StalenessCheck
from gvflab.store.manifest import Manifest, key_of
from gvflab.store.publishing import is_published
from gvflab.store.recipe import Recipe


def _modules_on_torch(recipe: Recipe) -> list[str]:
    kinds = ("user_encoders_", "user_objectives_")
    return [path for module, path in recipe.user_files.items() if module.startswith(kinds)]


class StartedBuild:
    """What a cluster node knows: the orders that the build wrote when it started."""

    def job(self, artifact: str) -> Mapping[str, Any]:
        """Its `needs` by role, and its resources. A job without an order is not one to run."""
        path = order_file(artifact)
        return json.loads(path.read_bytes()) if path.exists() else {"needs": {}, "resources": {}}

    def resources(self, artifact: str) -> Mapping[str, int]:
        return dict(self.job(artifact)["resources"])

    def is_pending(self, id: str) -> bool:
        return False


class Build(StartedBuild):
    def __init__(self, config: Config) -> None:
        self.plan, self.survey = Plan(config), StalenessCheck(Store(STORE))
        self._jobs: dict[str, dict[str, Any]] = {}
        # Before Snakemake looks, since it lists each folder only once.
        for id in self.survey.store.ids():
            if not job_file(id, "done").exists() and id in self.survey.store:
                files.write(job_file(id, "done"), b"")

    def want(self, recipes: Iterable[Recipe]) -> list[str]:
        """Check them and their ancestors against the store, and give their ids."""
        ids = []
        for recipe in recipes:
            self.survey.needs_job(recipe)
            ids.append(recipe.id)
        return ids

    def is_pending(self, id: str) -> bool:
        return id in self.survey.pending

    def is_published(self, path: str) -> bool:
        """Whether the file is a true copy of what this config asks for."""
        recipe = self.plan.output(path)
        sound = not self.survey.needs_job(recipe)
        return sound and is_published(Path(path), self.survey.store.open(recipe.id))

    def job(self, artifact: str) -> Mapping[str, Any]:
        if artifact not in self._jobs:
            recipe = self.plan.recipes.made[key_of(artifact)]
            needs = {role: self.want(some) for role, some in recipe.inputs.items()}
            if recipe.stage in costs.PLAYING_STAGES:
                # A trial that is out of date must not set off a job whose artifact is sound.
                trials, due = self.want(self.plan.trials), self.is_pending(recipe.id)
                needs["trial"] = [id for id in trials if due or not self.is_pending(id)]
            self._jobs[artifact] = {"needs": needs, "resources": costs.resources(recipe)}
        return self._jobs[artifact]

    def resources(self, artifact: str) -> Mapping[str, int]:
        """Snakemake asks again when the job is ready, by when its environment has been tried."""
        recipe = self.plan.recipes.made[key_of(artifact)]
        return costs.resources(recipe, self._trial_of(recipe))

    def _trial_of(self, recipe: Recipe) -> Manifest | None:
        alike = (
            t.id
            for t in self.plan.trials
            if t.settings["environment"] == recipe.settings.get("environment")
        )
        found = Store(STORE).readable(alike)
        return max(found, key=lambda trial: trial["facts"]["step_limit"], default=None)

    def lock(self) -> None:
        self._lock = lock.lock_results()

    def start(self, artifacts: Sequence[str], slots: int) -> None:
        """Record the build, and order the jobs of these artifacts. `slots` can run at once."""
        self._record()
        recipes = [self.plan.recipes.made[key_of(artifact)] for artifact in artifacts]
        software = provenance.software() if recipes else {}
        if slow := [recipe for recipe in recipes if _modules_on_torch(recipe)]:
            files_named = ", ".join(
                sorted({path for each in slow for path in _modules_on_torch(each)})
            )
            print(
                f"{len(slow)} jobs run on the torch back end, because of {files_named}. That is "
                "some 20 times slower than the compiled one.",
                file=sys.stderr,
            )
        for recipe, artifact in zip(recipes, artifacts, strict=True):
            if (reason := self.survey.pending.get(recipe.id, "")).startswith("is damaged"):
                print(f"{recipe.id} {reason}. It will be made again.", file=sys.stderr)
            job = {"store": str(STORE), "order": recipe.order(), "software": software}
            longest = {"longest_seconds": costs.longest_seconds(recipe, self._trial_of(recipe))}
            files.write(
                order_file(artifact), json.dumps({**job, **longest, **self.job(artifact)}).encode()
            )
        # Snakemake rejects an output that is older than an input, as after a skewed clock.
        needed = {
            id for each in artifacts for ids in self.job(each)["needs"].values() for id in ids
        }
        for id in needed - self.survey.pending.keys():
            job_file(id, "done").touch()
        for recipe in recipes:
            for suffix in "done", "log":
                job_file(recipe.id, suffix).unlink(missing_ok=True)
        JOBS.mkdir(exist_ok=True)
        self._running = lock.hold(RUNNING)
        ordered = {recipe.id for recipe in recipes}
        jobs = [id for id in self.survey.recipes if id in ordered]
        sound = [id for id in self.survey.recipes if id not in ordered and not self.is_pending(id)]
        files.write_json(
            OVERVIEW, {"started": time.time(), "slots": slots, "jobs": jobs, "sound": sound}
        )

    def _record(self) -> None:
        """A page names its config after the settings that it depends on, but each file is whole."""
        plan, whole = self.plan, configs.path_of(self.plan.resolved)
        record = sealed(plan.record())
        for path in {configs.path_of(plan.settings_of(page)) for page in plan.pages.values()}:
            configs.save(path, plan.resolved)
        files.write(configs.record_of(whole), json.dumps(record).encode())
        files.write(LATEST, bytes(whole))
