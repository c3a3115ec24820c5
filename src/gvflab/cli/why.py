"""`gvflab why`: what would run, what made it stale, and how long it would take."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from gvflab.environments.built_in import ENVIRONMENTS
from gvflab.layout import STORE
from gvflab.plan import costs
from gvflab.plan.workload import plays
from gvflab.results.changes import changed_settings
from gvflab.results.estimates import Basis, Estimates, Job, duration
from gvflab.store.artifacts import Store
from gvflab.store.code import own_path
from gvflab.store.freshness import NEW, StalenessCheck
from gvflab.store.manifest import Manifest, links
from gvflab.store.recipe import Recipe

NAMED_DIFFERENCES = 3


class Why:
    def __init__(self, wanted: Sequence[Recipe]) -> None:
        self.survey = StalenessCheck(Store(STORE))
        for recipe in wanted:
            self.survey.needs_job(recipe)
        self.namesakes: dict[tuple[str, str], list[Manifest]] = defaultdict(list)
        finished = list(self.survey.store.readable()) if self.survey.pending else []
        self.estimates = Estimates(finished)
        for manifest in finished:
            self.namesakes[manifest["stage"], manifest["name"]].append(manifest)

    def lines(self) -> Iterator[str]:
        if not self.survey.pending:
            yield "Nothing would be trained or drawn: the store is up to date."
            return
        stages: dict[str, list[Recipe]] = defaultdict(list)
        for id in self.survey.pending:
            stages[id.partition("/")[0]].append(self.survey.recipes[id])
        total = 0.0
        bases: Counter[Basis] = Counter()
        untried = set()
        for stage, recipes in stages.items():
            seconds = 0.0
            for recipe in recipes:
                job = Job.of(recipe.order(), plays(recipe), costs.longest_seconds(recipe))
                estimate = self.estimates.of(job)
                seconds += estimate.seconds
                bases[estimate.basis] += 1
                if job.plays and estimate.basis is Basis.SIZE:
                    untried.add(str(job.environment))
            total += seconds
            yield f"{stage}: {len(recipes)} to run, about {duration(seconds)}"
            yield from self._causes(recipes)
        yield (
            f"{bases.total()} jobs, about {duration(total)} on one core: "
            f"{bases[Basis.SIMILAR_JOBS]} estimated from earlier runs here, {bases[Basis.TRIAL]} "
            f"from a trial, and {bases[Basis.SIZE]} guessed from their size."
        )
        if names := sorted(untried - ENVIRONMENTS.keys()):
            yield (
                f"That may be far off, since no trial has timed {', '.join(names)}. For a better "
                "estimate, run your snakemake command with `--until trial` and ask again."
            )

    def _causes(self, recipes: Sequence[Recipe]) -> Iterator[str]:
        names = defaultdict(list)
        for recipe in recipes:
            names[self.cause(recipe)].append(recipe.name)
        for cause, alike in names.items():
            if len(alike) > 1:
                yield f"  {len(alike)} (such as {alike[0]}): {cause}"
            else:
                yield f"  {alike[0]}: {cause}"

    def cause(self, recipe: Recipe) -> str:
        if (reason := self.survey.pending[recipe.id]) != NEW:
            return reason
        earlier = self.namesakes[recipe.stage, recipe.name]
        if not earlier:
            return "is new"
        newest_first = sorted(
            earlier, key=lambda each: each["provenance"]["finished"], reverse=True
        )
        explanations = [list(_differences(each, recipe)) for each in newest_first]
        shortest = min(explanations, key=len)
        if (more := len(shortest) - NAMED_DIFFERENCES) > 1:
            shortest[NAMED_DIFFERENCES:] = [f"and {more} more differences"]
        return "; ".join(shortest) or "the code that it imports changed"


def _differences(earlier: Manifest, recipe: Recipe) -> Iterator[str]:
    for name, change in changed_settings(earlier["settings"], recipe.settings).items():
        if name != "command":  # A page's command follows from its settings.
            yield f"{name} changed" if name == "curves" else f"{name}: {change}"
    for module in earlier["code"].keys() & recipe.code.keys():
        if earlier["code"][module] != recipe.code[module]:
            yield f"{recipe.user_files.get(module) or own_path(module)} changed"
    had = {link["id"] for link in links(earlier)}
    others = had ^ {parent.id for parent in recipe.parents}
    for stage in sorted({id.partition("/")[0] for id in others}):
        yield f"its {stage} input changed"
