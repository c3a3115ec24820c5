"""The tables and figures that a config can make, under their fixed names."""

import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from gvflab.config.names import name_of
from gvflab.config.study import Config
from gvflab.config.values import nearest
from gvflab.errors import UserError
from gvflab.layout import CONFIGS, PAPER_FIGURES, RESULTS, figure_of
from gvflab.plan import predecessor
from gvflab.plan.curves import Curve, curves_of
from gvflab.plan.recipes import Recipes
from gvflab.store.files import digest
from gvflab.store.recipe import Recipe

UNREPORTED = ("plinko", "costs", "contrasts", "claims")
"""The report works these out for itself, or reads their summary."""
PRINT_FORMATS = ("png", "svg", "pdf")
Tables = Callable[[], dict[str, Recipe]]


@dataclass(frozen=True)
class Output:
    recipe: Recipe
    file: str


def page_path(name: str) -> str:
    return f"{RESULTS}/report.html" if name == "report" else f"{RESULTS}/figures/{name}.html"


def config_path(resolved: dict[str, Any]) -> Path:
    return CONFIGS / f"{digest(resolved)[:12]}.yaml"


def command(path: Path | str, config: Path | str) -> str:
    """It names a saved config, so that it still holds after `config.yaml` has changed."""
    return shlex.join(["snakemake", str(path), "-j", "8", "--configfile", str(config)])


class Plan:
    """Recipes are made only when they are asked for."""

    def __init__(self, config: Config) -> None:
        self.config, self.recipes, self.resolved = config, Recipes(), config.resolved()
        self.curves = curves_of(self.recipes, config)

    def needs(self, target: str) -> list[Recipe]:
        """For any of Snakemake's targets."""
        if target == "train":
            return self.trained
        paths = self.default_targets if target == "all" else [os.path.relpath(target)]
        return [self.output(path).recipe for path in paths]

    def output(self, path: str) -> Output:
        if path in self.outputs:
            return self.outputs[path]()
        cumulants = {page_path(figure_of(name)): name for name in PAPER_FIGURES}
        if cumulant := cumulants.get(str(Path(path).with_suffix(".html"))):
            remedy = (
                f"it needs {cumulant} in `cumulants`, and a suffix of .html, .png, .svg or .pdf"
            )
        else:
            remedy = nearest(path, self.outputs)
        raise UserError(f"This config does not make {path}; {remedy}")

    @cached_property
    def outputs(self) -> dict[str, Callable[[], Output]]:
        found: dict[str, Callable[[], Output]] = {}
        for name, table in self.tables.items():
            found[f"{RESULTS}/tables/{name}.parquet"] = cache(partial(_table_output, table))
        for name in (*self.figures, "report"):
            found[page_path(name)] = cache(partial(self._page_output, name, "html"))
        for name in self.figures:
            for kind in PRINT_FORMATS:
                found[f"{RESULTS}/figures/{name}.{kind}"] = partial(self._page_output, name, kind)
        return found

    @property
    def default_targets(self) -> list[str]:
        tables = [name for name in self.tables if self.in_studies(name)]
        pages = [name for name in self.figures if self.in_studies(name)] + ["report"]
        return [f"{RESULTS}/tables/{name}.parquet" for name in tables] + list(map(page_path, pages))

    def in_studies(self, name: str) -> bool:
        of_predecessor = name.startswith(("plinko", "cartpole", "pf_"))
        study = "predecessor" if of_predecessor else "auxiliary"
        return name in ("claims", "costs") or study in self.config.studies

    @cached_property
    def tables(self) -> dict[str, Callable[[], Recipe]]:
        tables: dict[str, Callable[[], Recipe]] = {
            "curves": partial(self.of_curves, "curves", self.curves),
            "contrasts": lambda: self._inference("contrasts", ["curves"]),
            **{name: partial(self.of_curves, name, some) for name, some in self.analysed.items()},
            **{name: partial(self._of_predecessor, name) for name in self._predecessor},
            "claims": lambda: self._inference("claims", self._evidence),
            "costs": lambda: self._table("costs", {}, {"runs": self.trained}),
        }
        return tables

    @cached_property
    def figures(self) -> dict[str, Tables]:
        """The tables that each figure is drawn from, narrowed to the curves that it shows."""
        main = [curve for curve in self.curves if curve.kind == "main"]
        shown = {
            figure_of(name_of(entry)): [
                curve for curve in main if curve.condition.cumulant in (entry, None)
            ]
            for entry in self.config.cumulants
        }
        if controls := [curve for curve in self.curves if curve.kind == "control"]:
            shown["controls"] = main + controls
        shown["step_sizes"] = [curve for curve in main if curve.is_tuned]
        if "untrained" in self.config.baselines:
            shown["gains"] = main
        shown["sweep"] = [curve for curve in self.curves if curve.kind == "sweep"]
        figures: dict[str, Tables] = {
            name: partial(self._narrowed, curves) for name, curves in shown.items() if curves
        }
        of_tables = {
            "pf_fig1": "plinko_trials",
            "pf_fig2a": "plinko_summary",
            "pf_fig2b": "cartpole",
        }
        of_tables |= {name: name for name in self.analysed}
        figures |= {name: partial(self._named, [table]) for name, table in of_tables.items()}
        return figures | {"training": partial(self._named, ["training", "curves"])}

    @cached_property
    def analysed(self) -> dict[str, list[Curve]]:
        """The tables that look inside agents, and the curves that each covers."""
        frozen = [c for c in self.curves if c.kind != "sweep" and c.condition.policy != "scratch"]
        found = {
            "training": self.curves,
            "representations": frozen,
            "visits": [curve for curve in frozen if curve.condition.cumulant],
            "combination": [
                curve
                for curve in frozen
                if curve.experiment.entry == "door_key" and curve.kind == "main"
            ],
        }
        return {name: curves for name, curves in found.items() if curves}

    @property
    def trained(self) -> list[Recipe]:
        """The last training stages of the chosen studies."""
        runs = [run for curve in self.curves for run in curve.runs if self.in_studies("curves")]
        others = [r for n, make in self._predecessor.items() if self.in_studies(n) for r in make()]
        return list(dict.fromkeys(runs + others))

    def of_curves(self, name: str, curves: Sequence[Curve]) -> Recipe:
        """A table with rows for each of these curves."""
        inputs = {str(index): curve.sources(name) for index, curve in enumerate(curves)}
        return self._table(name, {"curves": [curve.columns for curve in curves]}, inputs)

    def page_settings(self, name: str) -> dict[str, Any]:
        again = command(page_path(name), config_path(self.resolved))
        return {"name": name, "config": self.resolved, "command": again}

    def _page_output(self, name: str, kind: str) -> Output:
        if name == "report":
            names = [n for n in self.tables if self.in_studies(n) and n not in UNREPORTED]
            tables = self._named(names)
        else:
            tables = self.figures[name]()
        inputs = {role: [table] for role, table in tables.items()}
        page = self.recipes.make("figure", name, self.page_settings(name), inputs)
        if kind != "html":
            page = self.recipes.make("export", f"{name}.{kind}", {"format": kind}, {"page": [page]})
        return Output(page, f"figure.{kind}")

    @property
    def _evidence(self) -> list[str]:
        return list(
            filter(self.in_studies, ["curves", "plinko_summary", "plinko_trials", "cartpole"])
        )

    @cached_property
    def _predecessor(self) -> dict[str, Callable[[], list[Recipe]]]:
        sweeps = partial(predecessor.plinko_sweeps, self.recipes, self.config)
        return {
            "plinko": sweeps,
            "plinko_summary": sweeps,
            "plinko_trials": partial(predecessor.plinko_trials, self.recipes, self.config),
            "cartpole": partial(predecessor.cartpole_runs, self.recipes, self.config),
        }

    def _of_predecessor(self, name: str) -> Recipe:
        return self._table(name, {}, {"runs": self._predecessor[name]()})

    def _inference(self, name: str, sources: Sequence[str]) -> Recipe:
        inputs = {role: [table] for role, table in self._named(sources).items()}
        return self.recipes.make("inference", name, {"name": name, "config": self.resolved}, inputs)

    def _narrowed(self, curves: Sequence[Curve]) -> dict[str, Recipe]:
        return {"curves": self.of_curves("curves", curves)}

    def _named(self, names: Sequence[str]) -> dict[str, Recipe]:
        return {name: self.tables[name]() for name in names}

    def _table(
        self, name: str, settings: dict[str, Any], inputs: dict[str, list[Recipe]]
    ) -> Recipe:
        return self.recipes.make("table", name, {"name": name} | settings, inputs)


def _table_output(table: Callable[[], Recipe]) -> Output:
    return Output(table(), "table.parquet")
