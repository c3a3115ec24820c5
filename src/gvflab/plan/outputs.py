"""The tables and figures that a config can make, under their fixed names."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from gvflab.catalogue import (
    AUXILIARY,
    GATHERED,
    INFERRED,
    PAPER_FIGURES,
    PREDECESSOR,
    PREDECESSOR_SECTIONS,
    REPORT,
    TEXT_FORMATS,
    Curves,
    Output,
    figures,
    on_door_key,
)
from gvflab.config.study import Config
from gvflab.config.values import nearest
from gvflab.curve_id import CurveId
from gvflab.errors import UserError
from gvflab.layout import RESULTS
from gvflab.plan import consistency
from gvflab.plan.auxiliary import Experiment
from gvflab.plan.conditions import conditions_of
from gvflab.plan.predecessor import Predecessor, swept_problems
from gvflab.plan.recipes import Recipes
from gvflab.store import configs
from gvflab.store.recipe import Recipe, with_ancestors

PRINT_FORMATS = ("png", "svg", "pdf")


def page_path(name: str) -> str:
    return f"{RESULTS}/report.html" if name == "report" else f"{RESULTS}/figures/{name}.html"


def table_path(name: str, kind: str = "parquet") -> str:
    return f"{RESULTS}/tables/{name}.{kind}"


class Plan:
    """Recipes are made only when they are asked for."""

    def __init__(self, config: Config) -> None:
        self.config, self.recipes, self.resolved = config, Recipes(config.files), config.resolved()
        consistency.check(self.recipes, config, conditions := conditions_of(config))
        self.experiments = [Experiment(self.recipes, each) for each in conditions]
        self.predecessor = Predecessor(self.recipes, config)
        on_features = [each for each in conditions if on_door_key(each.identity)]
        swept = (
            each for each in swept_problems(self.recipes, config, on_features) if each.swept_runs
        )
        self._by_curve: dict[str | None, list[Any]] = {
            AUXILIARY: self.experiments,
            PREDECESSOR: list(swept),
        }
        self.tables = {n: each for n, each in (GATHERED | INFERRED).items() if self._has(each)}
        self.pages = {n: each for n, each in figures(self.resolved).items() if self._has(each)}
        self.pages["report"] = REPORT

    def needs(self, target: str) -> list[Recipe]:
        """For any of Snakemake's targets."""
        if target == "train":
            return self._sources(GATHERED["costs"])  # It reads the last stage of all training.
        paths = self.default_targets if target == "all" else [os.path.relpath(target)]
        return list(map(self.output, paths))

    def output(self, path: str) -> Recipe:
        if path in self.outputs:
            return self.outputs[path]()
        remedy = nearest(path, self.outputs)
        for cumulant, number in PAPER_FIGURES.items():
            if Path(path).stem == f"fig{number}":
                remedy = (
                    f"it needs {cumulant} in `cumulants`, and a suffix of .html, .png, .svg or .pdf"
                )
        raise UserError(f"This config does not make {path}; {remedy}")

    @cached_property
    def outputs(self) -> dict[str, Callable[[], Recipe]]:
        found = {table_path(name): partial(self._table, name) for name in self.tables}
        found |= {table_path("scores", kind): partial(self._typeset, kind) for kind in TEXT_FORMATS}
        found |= {page_path(name): partial(self._page, name) for name in self.pages}
        for name in self.pages.keys() - {"report"}:
            for kind in PRINT_FORMATS:
                found[f"{RESULTS}/figures/{name}.{kind}"] = partial(self._export, name, kind)
        return {path: cache(make) for path, make in found.items()}

    @property
    def default_targets(self) -> list[str]:
        tables = [table_path(name) for name, each in self.tables.items() if self._chosen(each)]
        tables += [
            table_path("scores", kind) for kind in TEXT_FORMATS if table_path("scores") in tables
        ]
        return tables + [page_path(name) for name, each in self.pages.items() if self._chosen(each)]

    @cached_property
    def trials(self) -> list[Recipe]:
        """All of them come before any training."""
        return list(dict.fromkeys(trial for each in self.experiments for trial in each.trial))

    def record(self, choose: Callable[[Recipe], str] = lambda recipe: recipe.id) -> dict[str, Any]:
        """The artifacts behind every table, for readers to follow without planning again."""
        used = list(self.trials)

        def ids(owner: object, tables: Iterable[Output]) -> dict[str, list[str]]:
            stages = {stage: getattr(owner, stage) for each in tables for stage in each.sources}
            used.extend(recipe for some in stages.values() for recipe in some)
            return {stage: list(map(choose, some)) for stage, some in stages.items()}

        gathered = [each for each in GATHERED.values() if each.study == AUXILIARY]
        curves = [
            [
                each.identity,
                each.feature_norm,
                ids(each, (t for t in gathered if t.curves and t.curves(each.identity))),
            ]
            for each in self.experiments
        ]
        others = ids(
            self.predecessor,
            (t for t in GATHERED.values() if t.study == PREDECESSOR and not t.curves),
        )
        swept = [
            [x.identity, ids(x, [GATHERED["predecessor_sweep"]])]
            for x in self._by_curve[PREDECESSOR]
        ]
        artifacts = list(map(choose, with_ancestors(used).values()))
        return {
            "config": self.resolved,
            "curves": curves,
            "others": others,
            "swept": swept,
            "artifacts": artifacts,
        }

    def settings_of(self, output: Output) -> dict[str, Any]:
        """The part of the config that can change a page or an inferred table."""
        if output.study is None:
            return self.resolved
        common = {"confidence", "stream", "figure", "labels"}
        if output.study == AUXILIARY:
            common = self.resolved.keys() - {"studies", *PREDECESSOR_SECTIONS}
        elif "cartpole" in output.sections and self.config.cartpole.environment:
            common |= {"tasks", "options"}
        return {
            name: value
            for name, value in self.resolved.items()
            if name in (*common, *output.sections)
        }

    def _chosen(self, output: Output) -> bool:
        return output.study in (*self.config.studies, None)

    def _has(self, output: Output, narrowed: Curves | None = None) -> bool:
        def shown(curve: CurveId) -> bool:
            return all(test(curve) for test in (output.curves, output.about) if test is not None)

        if output not in GATHERED.values():
            return any(
                self._has(GATHERED[n], shown if output.curves else None) for n in output.sources
            )
        if output.curves is not None:
            return any(self._covered(output, narrowed or output.curves))
        return output.study is None or bool(self._sources(output))

    def _covered(self, table: Output, covers: Curves) -> Iterator[tuple[CurveId, list[Recipe]]]:
        """The curves that have something for a table, each with its sources."""
        for each in (each for each in self._by_curve[table.study] if covers(each.identity)):
            if sources := [recipe for name in table.sources for recipe in getattr(each, name)]:
                yield each.identity, sources

    def _sources(self, table: Output) -> list[Recipe]:
        """Of a table that does not go by curve."""
        owners = self._by_curve | {PREDECESSOR: [self.predecessor, *self._by_curve[PREDECESSOR]]}
        studies = [table.study] if table.study else self.config.studies
        found = (
            getattr(x, stage, ()) for s in studies for x in owners[s] for stage in table.sources
        )
        return list(dict.fromkeys(recipe for some in found for recipe in some))

    def _table(self, name: str, narrowed: Curves | None = None) -> Recipe:
        table, settings = self.tables[name], dict[str, Any](name=name)
        if name in INFERRED:
            return self._reader("inference", table, settings, [table])
        if covers := narrowed or table.curves:
            curves = dict(self._covered(table, covers))
            settings["curves"] = [[identity, len(some)] for identity, some in curves.items()]
            sources = [recipe for some in curves.values() for recipe in some]
        else:
            sources = self._sources(table)
        return self.recipes.make("table", name, settings, {"sources": sources}, _code_of([table]))

    def _page(self, name: str) -> Recipe:
        page = self.pages[name]
        command = configs.command(page_path(name), configs.path_of(self.settings_of(page)))
        builders = [*figures(self.resolved).values(), page] if page is REPORT else [page]
        return self._reader("figure", page, {"name": name, "command": command}, builders)

    def _export(self, name: str, kind: str) -> Recipe:
        page = {"page": [self._page(name)]}
        return self.recipes.make("export", f"{name}.{kind}", {"format": kind}, page)

    def _typeset(self, kind: str) -> Recipe:
        table = {"table": [self._table("scores")]}
        return self.recipes.make("typeset", f"scores.{kind}", {"format": kind}, table)

    def _reader(
        self, stage: str, output: Output, settings: dict[str, Any], builders: list[Output]
    ) -> Recipe:
        names = [name for name in output.sources if self._has(GATHERED[name], output.curves)]
        if output.study is None and not output.curves:
            names = [name for name in names if self._chosen(self.tables[name])]
        tables = {"tables": [self._table(name, output.curves) for name in names]}
        settings |= {"config": self.settings_of(output)}
        return self.recipes.make(stage, settings["name"], settings, tables, _code_of(builders))


def _code_of(builders: Iterable[Output]) -> list[dict[str, Any]]:
    return [{"module": each.module, "options": {}} for each in builders]
