"""The tables and figures that a config can make, under their fixed names."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from gvflab import curve_words
from gvflab.catalogue import (
    AUXILIARY,
    GATHERED,
    INFERRED,
    PAPER_FIGURES,
    PREDECESSOR,
    PREDECESSOR_SECTIONS,
    REPORT,
    TABLES,
    TEXT_FORMATS,
    Output,
    figures,
)
from gvflab.config.study import Config
from gvflab.config.validation import refusal
from gvflab.config.values import nearest
from gvflab.curve_filters import CurveFilter, Selection, all_of, on_door_key
from gvflab.curve_id import CurveId
from gvflab.errors import UserError
from gvflab.layout import RESULTS
from gvflab.plan import consistency
from gvflab.plan.auxiliary.experiment import Experiment
from gvflab.plan.conditions import Condition, conditions_of
from gvflab.plan.predecessor import Predecessor, swept_problems
from gvflab.plan.recipes import Recipes
from gvflab.specs.outputs import ExportSpec, FigureSpec, InferenceSpec, TableSpec, TypesetSpec
from gvflab.store import configs
from gvflab.store.recipe import Recipe, with_ancestors

PRINT_FORMATS = ("png", "svg", "pdf")


def page_path(name: str) -> str:
    return f"{RESULTS}/report.html" if name == "report" else f"{RESULTS}/figures/{name}.html"


def table_path(name: str, kind: str = "parquet") -> str:
    return f"{RESULTS}/tables/{name}.{kind}"


def _check_x_axis(config: Config, conditions: Iterable[Condition]) -> None:
    for each in conditions:
        if config.figure.x_axis == "episodes" and each.task.steps:
            raise refusal(
                f"figure.x_axis = episodes cannot show {each.identity.name}, whose budget is in "
                "steps; set it to null or steps"
            )


def _check_words(config: Config, curves: Collection[CurveId]) -> None:
    """Refuse a setting of the figures or the report that names no curve."""
    config.report.check_contrasts(curves)
    for entry in config.figure.curves or ():
        try:
            curve_words.matching(entry, curves)
        except UserError as error:
            raise refusal(f"figure.curves: {error}") from None


class Plan:
    """Recipes are made only when they are asked for."""

    def __init__(self, config: Config, checked: bool = True) -> None:
        """A config that was built long ago is not `checked`, since it may be refused today."""
        self.config = config
        self.recipes = Recipes(config.files)
        self.resolved = config.resolved()
        conditions = conditions_of(config)
        if checked:
            consistency.check(self.recipes, config, conditions)
            _check_x_axis(config, conditions)
            _check_words(config, [each.identity for each in conditions])
        self.experiments = [Experiment(self.recipes, each) for each in conditions]
        self._evaluated = {each.identity for each in conditions if each.task.evaluation}
        self.predecessor = Predecessor(self.recipes, config)
        on_features = [each for each in conditions if on_door_key(each.identity)]
        swept = swept_problems(self.recipes, config, on_features)
        self._by_curve: dict[str | None, list[Any]] = {
            AUXILIARY: self.experiments,
            PREDECESSOR: [each for each in swept if each.swept_runs],
        }
        self._selected: dict[Selection, set[CurveId]] = {}
        self.tables = {name: each for name, each in TABLES.items() if self._exists(each)}
        self.pages = {
            name: each for name, each in figures(self.resolved).items() if self._exists(each)
        }
        self.pages["report"] = REPORT

    def needs(self, target: str) -> list[Recipe]:
        """The recipes that one of Snakemake's targets asks for."""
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
        if table_path("scores") in tables:
            tables += [table_path("scores", kind) for kind in TEXT_FORMATS]
        return tables + [page_path(name) for name, each in self.pages.items() if self._chosen(each)]

    @cached_property
    def trials(self) -> list[Recipe]:
        """The jobs that try each environment out. All of them come before any training."""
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
                ids(each, (t for t in gathered if t.curves and t.curves(each.identity)))
                | {"centring": list(map(choose, each.centring))},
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
        common = {"confidence", "stream", "figure", "labels"}
        if output.study is None:
            common = self.resolved.keys() - {"report"}
        elif output.study == AUXILIARY:
            common = self.resolved.keys() - {"studies", "report", *PREDECESSOR_SECTIONS}
        elif "cartpole" in output.sections and self.config.cartpole.environment:
            common |= {"tasks", "options"}
        return {
            name: value
            for name, value in self.resolved.items()
            if name in (*common, *output.sections)
        }

    def _chosen(self, output: Output) -> bool:
        return output.study in (*self.config.studies, None)

    def _curves_of(self, output: Output) -> CurveFilter | None:
        """The filter of the curves that an output covers, or None if nothing narrows them."""
        if output.selection is None:
            return output.curves
        if output.selection not in self._selected:
            curves = [each.identity for some in self._by_curve.values() for each in some]
            self._selected[output.selection] = output.selection(self.resolved, curves)
        selected = self._selected[output.selection]
        return all_of(output.curves, lambda curve: curve in selected)

    def _exists(self, output: Output, narrowed: CurveFilter | None = None) -> bool:
        """Whether the config gives the output anything, among the curves that it is narrowed to."""
        if output not in GATHERED.values():
            shown = all_of(narrowed, self._curves_of(output), output.requires)
            return any(self._exists(TABLES[name], shown) for name in output.sources)
        if output.curves is not None:
            return any(self._covered(output, narrowed))
        return output.study is None or bool(self._sources(output))

    def _covered(
        self, table: Output, narrowed: CurveFilter | None
    ) -> Iterator[tuple[CurveId, list[Recipe]]]:
        """The curves that have something for a gathered table, each with its sources."""
        covers = all_of(table.curves, narrowed)
        if table.only_evaluated:
            covers = all_of(covers, lambda curve: curve in self._evaluated)
        for each in self._by_curve[table.study]:
            if covers(each.identity):
                sources = [recipe for name in table.sources for recipe in getattr(each, name)]
                if sources:
                    yield each.identity, sources

    def _sources(self, table: Output) -> list[Recipe]:
        """The sources of a gathered table that does not go by curve."""
        owners = self._by_curve | {PREDECESSOR: [self.predecessor, *self._by_curve[PREDECESSOR]]}
        sources: list[Recipe] = []
        for study in [table.study] if table.study else self.config.studies:
            for owner in owners[study]:
                for name in table.sources:
                    sources += getattr(owner, name, ())
        return list(dict.fromkeys(sources))

    def _table(self, name: str, narrowed: CurveFilter | None = None) -> Recipe:
        """A figure narrows its tables to its own curves, so that it trains only those."""
        table = self.tables[name]
        if name in INFERRED:
            config = {key: each for key, each in self.settings_of(table).items() if key != "figure"}
            inputs = {"tables": self._tables_for(table, narrowed)}
            inference = InferenceSpec(name=name, config=config)
            return self.recipes.make(inference, name, inputs, [table.module])
        if table.curves:
            curves = dict(self._covered(table, narrowed))
            counts = tuple((identity, len(some)) for identity, some in curves.items())
            spec = TableSpec(name=name, curves=counts)
            sources = [recipe for some in curves.values() for recipe in some]
        else:
            spec = TableSpec(name=name)
            sources = self._sources(table)
        return self.recipes.make(spec, name, {"sources": sources}, [table.module])

    def _tables_for(self, reader: Output, narrowed: CurveFilter | None = None) -> list[Recipe]:
        """The tables that a page or an inferred table reads."""
        covers = all_of(narrowed, self._curves_of(reader))
        names = [name for name in reader.sources if self._exists(TABLES[name], covers)]
        if reader.study is None and not self._curves_of(reader):
            names = [name for name in names if self._chosen(TABLES[name])]
        return [self._table(name, covers) for name in names]

    def _page(self, name: str) -> Recipe:
        page = self.pages[name]
        command = configs.command(page_path(name), configs.path_of(self.settings_of(page)))
        builders = [*figures(self.resolved).values(), page] if page is REPORT else [page]
        spec = FigureSpec(name=name, command=command, config=self.settings_of(page))
        inputs = {"tables": self._tables_for(page)}
        return self.recipes.make(spec, name, inputs, [each.module for each in builders])

    def _export(self, name: str, kind: str) -> Recipe:
        page = {"page": [self._page(name)]}
        return self.recipes.make(ExportSpec(format=kind), f"{name}.{kind}", page)

    def _typeset(self, kind: str) -> Recipe:
        table = {"table": [self._table("scores")]}
        return self.recipes.make(TypesetSpec(format=kind), f"scores.{kind}", table)
