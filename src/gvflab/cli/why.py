"""`gvflab why`: what would run, what made it stale, and how long it would take."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from gvflab.layout import STORE
from gvflab.plan import costs
from gvflab.results.changes import changed_settings
from gvflab.results.estimates import Estimates, Job, duration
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
        measured = 0
        for stage, recipes in stages.items():
            estimates = [
                self.estimates.of(Job.of(r.order(), costs.longest_seconds(r))) for r in recipes
            ]
            seconds = sum(estimate for estimate, _ in estimates)
            total += seconds
            measured += sum(known for _, known in estimates)
            yield f"{stage}: {len(recipes)} to run, about {duration(seconds)}"
            causes = [(self.cause(recipe), recipe.name) for recipe in recipes]
            for cause, count in Counter(cause for cause, _ in causes).items():
                example = next(name for why, name in causes if why == cause)
                if count > 1:
                    yield f"  {count} (such as {example}): {cause}"
                else:
                    yield f"  {example}: {cause}"
        jobs = len(self.survey.pending)
        yield (
            f"{jobs} jobs, about {duration(total)} on one core: {measured} estimated from earlier "
            f"runs here, and {jobs - measured} guessed from their size."
        )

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
