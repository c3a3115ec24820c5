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

import msgspec

from gvflab.config.study import Config
from gvflab.errors import UserError
from gvflab.layout import (
    LATEST,
    OVERVIEW,
    PUBLISHING,
    RUNNING,
    STORE,
    id_of_stamp,
    job_file,
    order_file,
    stamps,
)
from gvflab.plan import costs
from gvflab.plan.outputs import Plan
from gvflab.plan.workload import plays
from gvflab.specs.auxiliary import ExperimentSpec
from gvflab.store import configs, files, lock, provenance
from gvflab.store.artifacts import Store, sealed
from gvflab.store.freshness import StalenessCheck
from gvflab.store.manifest import Manifest, key_of
from gvflab.store.publishing import files_on_show, is_published
from gvflab.store.recipe import Recipe


def _modules_on_torch(recipe: Recipe) -> list[str]:
    kinds = ("user_encoders_", "user_objectives_")
    return [path for module, path in recipe.user_files.items() if module.startswith(kinds)]


def _ordered(artifact: str, part: str) -> dict[str, Any]:
    """A part of a job's order. A job that is not one to run has none."""
    path = order_file(artifact)
    return dict(json.loads(path.read_bytes())[part]) if path.exists() else {}


class StartedBuild:
    """What a cluster node knows: the orders that the build wrote when it started."""

    def needs(self, artifact: str) -> Mapping[str, Sequence[str]]:
        """The ids of the artifacts that a job waits for, by role."""
        return _ordered(artifact, "needs")

    def resources(self, artifact: str) -> Mapping[str, int]:
        return _ordered(artifact, "resources")

    def makes(self, path: str) -> bool:
        """Whether the config has a table or figure of this name. A node makes none."""
        return False

    def ask_for(self, target: str) -> list[str]:
        """The ids of the artifacts behind `train` or a fixed name. A node has no plan to ask."""
        return []


class Build(StartedBuild):
    def __init__(self, config: Config, bases: Sequence[Path] = ()) -> None:
        """`bases` are the config files that the Snakefile names."""
        self.plan = Plan(config)
        self.survey = StalenessCheck(Store(STORE))
        self._bases = bases
        self._targets: set[str] = set()
        """The fixed names and the stamps that Snakemake has asked for."""
        self._needs: dict[str, dict[str, list[str]]] = {}
        self._packed: dict[str, bool] = {}
        self._ordered: set[str] = set()
        self._overview: dict[str, Any] = {}
        # Put missing stamps back before Snakemake looks, since it lists each folder only once.
        for id in self.survey.store.ids():
            if not job_file(id, "done").exists() and id in self.survey.store:
                files.write(job_file(id, "done"), b"")

    def makes(self, path: str) -> bool:
        return path in self.plan.outputs

    def ask_for(self, target: str) -> list[str]:
        ids = self.want(self.plan.needs(target))
        if target == "train":
            self._targets.update(stamps(ids))
        else:
            self._targets.add(target)
        return ids

    def want(self, recipes: Iterable[Recipe]) -> list[str]:
        """Check the recipes and their ancestors against the store, and give their ids."""
        ids = []
        for recipe in recipes:
            self.survey.needs_job(recipe)
            ids.append(recipe.id)
        return ids

    def must_make(self, output: str) -> bool:
        """Whether a stamp's artifact or a fixed name was out of date when the build began."""
        return self.reason_to_make(output) is not None

    def reason_to_make(self, output: str) -> str | None:
        """What was wrong with it then, or None if nothing was."""
        return self._fault(output, self.survey)

    def needs(self, artifact: str) -> Mapping[str, Sequence[str]]:
        if artifact not in self._needs:
            recipe = self._recipe(artifact)
            needs = {role: self.want(some) for role, some in recipe.inputs.items()}
            if recipe.stage in costs.PLAYING_STAGES:
                needs["trial"] = self.want(self.plan.trials)
                if not self.survey.needs_job(recipe):
                    # Snakemake looks no further below a job that runs, and passes the rerun down.
                    # That would stop at this sound job, and miss those below it.
                    needs["trial"] = [id for id in needs["trial"] if id not in self.survey.pending]
            self._needs[artifact] = needs
        return self._needs[artifact]

    def resources(self, artifact: str) -> Mapping[str, int]:
        """Snakemake asks again when the job is ready, by when its environment has been tried."""
        recipe = self._recipe(artifact)
        return costs.resources(recipe, self._trial_of(recipe))

    def may_be_packed(self, artifact: str) -> bool:
        """Whether its job may share a submission. The answer stays, since groups are made once."""
        if artifact not in self._packed:
            self._packed[artifact] = costs.may_be_packed(self.resources(artifact))
        return self._packed[artifact]

    def _trial_of(self, recipe: Recipe) -> Manifest | None:
        spec = recipe.spec
        if not isinstance(spec, ExperimentSpec):
            return None
        name = spec.environment.name
        alike = (
            each.id for each in self.plan.trials if name in costs.environments_tried(each.spec)
        )
        found = Store(STORE).readable(alike)
        return max(found, key=lambda trial: trial["facts"]["step_limit"], default=None)

    def lock(self) -> None:
        self._lock = lock.lock_results()

    def start(self, slots: int) -> None:
        """Make this the latest build. `slots` is how many jobs can run at once."""
        self._running = lock.hold(RUNNING)
        self._overview = {"started": time.time(), "slots": slots, "finished": False}
        self._write_overview()
        configs.save_bases(self._bases)
        # A page names its config after the settings that it depends on, but each file is whole.
        pages = self.plan.pages.values()
        for path in {configs.path_of(self.plan.settings_of(page)) for page in pages}:
            configs.save(path, self.plan.resolved)

    def order(self, outputs: Sequence[str]) -> None:
        """Tell the jobs of these stamps and fixed names what to make."""
        ids = {id for id in map(id_of_stamp, outputs) if id} - self._ordered
        recipes = [recipe for id, recipe in self.survey.recipes.items() if id in ids]
        software = provenance.software() if recipes else {}
        self._warn(recipes)
        inputs = {self.plan.output(path).id for path in filter(self.makes, outputs)}
        for recipe in recipes:
            needs = self.needs(recipe.id.partition("/")[2])
            inputs |= {id for some in needs.values() for id in some}
            order = {
                "store": str(STORE),
                "order": recipe.order(),
                "software": software,
                "longest_seconds": costs.longest_seconds(recipe, self._trial_of(recipe)),
                "plays": msgspec.to_builtins(plays(recipe)),
                "needs": needs,
                "resources": costs.resources(recipe),
            }
            files.write(order_file(recipe.id), json.dumps(order).encode())
            for suffix in "done", "log":
                job_file(recipe.id, suffix).unlink(missing_ok=True)
        # Snakemake rejects an output that is older than an input, as after a skewed clock.
        for id in inputs - self.survey.pending.keys():
            job_file(id, "done").touch()
        self._ordered |= ids
        self._record()
        self._write_overview()

    def finish(self, outputs: Iterable[str]) -> None:
        """Read the store afresh, and raise unless these stamps and fixed names are as planned.

        They are the outputs of all the jobs that the build reached, whether they ran or not.
        With --until or --omit-from, they leave some targets out.
        """
        survey = StalenessCheck(Store(STORE))
        with lock.hold(PUBLISHING):  # An earlier build's job may be left over, and still writing.
            faults = {output: self._fault(output, survey) for output in sorted(outputs)}
            if unbuilt := [output for output, fault in faults.items() if fault]:
                # The first pending artifact is the cause, since inputs are checked first.
                name, fault = next(iter(survey.pending.items()), (unbuilt[0], faults[unbuilt[0]]))
                raise UserError(
                    f"The build has not made what was asked for: {name} {fault}. "
                    "Run the same command again."
                )
            beyond = self._targets - faults.keys()
            self._overview["finished"] = not any(self._fault(each, survey) for each in beyond)
        self._write_overview()

    def _recipe(self, artifact: str) -> Recipe:
        recipe = self.plan.recipes.made.get(key_of(artifact))
        if recipe is None:
            raise UserError(
                f"No target needs {artifact}. A file in results/jobs/ is not a target itself: "
                "ask for a table, a figure or `train`, and stop early with --until."
            )
        return recipe

    def _recipe_of(self, output: str) -> Recipe:
        """The recipe behind a stamp or a fixed name."""
        id = id_of_stamp(output)
        return self._recipe(id) if id else self.plan.output(output)

    def _fault(self, output: str, survey: StalenessCheck) -> str | None:
        """Why a stamp's artifact or a fixed name is not as planned, or None if it is."""
        recipe = self._recipe_of(output)
        if survey.needs_job(recipe):
            return survey.pending[recipe.id]
        if id_of_stamp(output) or is_published(Path(output), survey.store.open(recipe.id)):
            return None
        return f"is not a copy of {recipe.id}"

    def _warn(self, recipes: Sequence[Recipe]) -> None:
        if slow := [recipe for recipe in recipes if _modules_on_torch(recipe)]:
            paths = sorted({path for recipe in slow for path in _modules_on_torch(recipe)})
            print(
                f"{len(slow)} jobs run on the torch back end, because of {', '.join(paths)}. That "
                "is some 20 times slower than the compiled one.",
                file=sys.stderr,
            )
        if any(recipe.stage in costs.TRAINING_STAGES for recipe in recipes):
            # A trial that runs in this build gives its notes itself.
            earlier = (each.id for each in self.plan.trials if each.id not in self.survey.pending)
            trials = self.survey.store.readable(earlier)
            for note in dict.fromkeys(note for each in trials for note in each["facts"]["notes"]):
                print(f"Note on {note}", file=sys.stderr)
        for recipe in recipes:
            reason = self.survey.pending[recipe.id]
            if reason.startswith("is damaged"):
                print(f"{recipe.id} {reason}. It will be made again.", file=sys.stderr)

    def _record(self) -> None:
        """Save the artifacts behind the config's curves, and behind each file that is on show."""
        paths = sorted(filter(self.makes, self._targets.union(map(str, files_on_show()))))
        outputs = {path: self.plan.output(path).id for path in paths}
        record = sealed({**self.plan.record(), "outputs": outputs})
        config = configs.path_of(self.plan.resolved)
        files.write(configs.record_of(config), json.dumps(record).encode())
        files.write(LATEST, bytes(config))

    def _write_overview(self) -> None:
        jobs = [id for id in self.survey.recipes if id in self._ordered]
        sound = [id for id in self.survey.recipes if id not in self.survey.pending]
        files.write_json(OVERVIEW, {**self._overview, "jobs": jobs, "sound": sound})
