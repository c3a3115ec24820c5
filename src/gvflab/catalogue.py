"""Every table and figure, declared once. The planner, the stages and the commands read this.

A table is either gathered from artifacts, or inferred from other tables. An inferred table or a
figure may read tables of both kinds.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from gvflab import curve_filters as filters
from gvflab.chosen_curves import chosen
from gvflab.curve_filters import CurveFilter, Selection

AUXILIARY = "auxiliary"
PREDECESSOR = "predecessor"
PREDECESSOR_SECTIONS = ("plinko", "chains", "cartpole", "combination")
PAPER_FIGURES = {"observation": 2, "difference": 3}
"""The number that the paper gives each cumulant's figure."""
TEXT_FORMATS = ("csv", "tex")
"""The formats in which the table of scores is also written."""
CURVES = ("curves", "evaluation")
"""The tables that the main task's curves are made from. Whatever reads curves needs both."""


@dataclass(frozen=True)
class Output:
    study: str | None
    """The study that the output is about, or None for whichever studies the config chooses."""
    builder: str
    """The function that makes the output, as ``module:function`` within gvflab."""
    sources: tuple[str, ...]
    """The plan's properties that a gathered table reads, or the tables that anything else reads."""
    curves: CurveFilter | None = None
    """The curves that the output covers. Its source tables are narrowed to these."""
    requires: CurveFilter | None = None
    """The output exists only if one of its curves also passes this filter."""
    selection: Selection | None = None
    """Narrows the output's curves further, by the config and the study's other curves."""
    only_evaluated: bool = False
    """Whether a gathered table covers only the curves whose task has an `evaluation`."""
    sections: tuple[str, ...] = ()
    """The sections of the config that it shows, such as `plinko`."""
    arguments: tuple[str, ...] = ()
    """What the builder is given after its input."""

    @property
    def module(self) -> str:
        return f"gvflab.{self.builder.partition(':')[0]}"

    def build(self, *inputs: Any) -> Any:
        function = getattr(import_module(self.module), self.builder.partition(":")[2])
        return function(*inputs, *self.arguments)


_auxiliary = partial(Output, AUXILIARY)
_predecessor = partial(Output, PREDECESSOR)
_TRAINED = ("run", "plinko", "plinko_trials", "plinko_best", "chains", "chain_trials", "cartpole")
_PLINKO = ("plinko_summary", "plinko_best")
_CARTPOLE = ("cartpole", "cartpole_readings")

GATHERED = {
    "curves": _auxiliary("stages.outputs.rows:curves", ("run",), filters.every),
    "evaluation": _auxiliary(
        "stages.outputs.rows:evaluation", ("run",), filters.every, only_evaluated=True
    ),
    "training": _auxiliary("stages.outputs.rows:training", ("encoder", "run"), filters.every),
    "representations": _auxiliary(
        "stages.outputs.rows:as_stored", ("diagnostics",), filters.unswept
    ),
    "visits": _auxiliary(
        "stages.outputs.rows:visits", ("encoder", "pretraining_grid"), filters.pretrained
    ),
    "combination": _auxiliary(
        "stages.outputs.rows:as_stored", ("combination",), filters.on_door_key
    ),
    "plinko": _predecessor("stages.outputs.rows:as_stored", ("plinko",)),
    "plinko_summary": _predecessor("stages.outputs.rows:chain_summary", ("plinko",)),
    "plinko_best": _predecessor("stages.outputs.rows:chain_summary", ("plinko_best",)),
    "plinko_trials": _predecessor("stages.outputs.rows:plinko_trials", ("plinko_trials",)),
    "chains": _predecessor("stages.outputs.rows:chains_as_stored", ("chains",)),
    "chain_summary": _predecessor("stages.outputs.rows:chains_summaries", ("chains",)),
    "chain_trials": _predecessor("stages.outputs.rows:chains_as_stored", ("chain_trials",)),
    "cartpole": _predecessor("stages.outputs.rows:as_stored", ("cartpole",)),
    "cartpole_readings": _predecessor(
        "stages.outputs.rows:cartpole_readings", ("cartpole_readings",)
    ),
    "predecessor_sweep": _predecessor(
        "stages.outputs.rows:predecessor_scores", ("swept_runs",), filters.every
    ),
    "costs": Output(
        None, "stages.outputs.rows:costs", (*_TRAINED, "cartpole_readings", "swept_runs")
    ),
}
"""The tables that are gathered from artifacts."""

INFERRED = {
    "scores": _auxiliary("analysis.scores:scores", CURVES),
    "aggregate": _auxiliary("analysis.aggregate:aggregate", CURVES),
    "contrasts": _auxiliary("analysis.contrasts:contrasts", CURVES),
    "planned_contrasts": _auxiliary(
        "analysis.planned_contrasts:planned_contrasts",
        CURVES,
        selection=filters.in_planned_pairs,
        sections=("report",),
    ),
    "correlations": _auxiliary("analysis.correlations:correlations", ("representations",)),
    "combination_contrasts": _auxiliary("analysis.combination:contrasts", ("combination",)),
    "luck": _auxiliary("analysis.luck:luck", CURVES, filters.rival),
    "variance": _auxiliary("analysis.crossing:variance", CURVES, filters.crossable),
    "variant_claims": _auxiliary(
        "analysis.claims.variants:variant_claims",
        CURVES,
        filters.in_claims,
        requires=filters.swept,
    ),
    "claims": Output(
        None, "analysis.claims.table:claims", (*CURVES, *_PLINKO, "plinko_trials", *_CARTPOLE)
    ),
}
"""The tables that are inferred from other tables."""

TABLES = GATHERED | INFERRED

DRAWN_FROM = tuple(name for name in GATHERED if name not in ("plinko", "chains", "costs"))
"""The gathered tables that some figure needs. A snapshot holds these."""
REPORT = Output(None, "figures.report:report", (*DRAWN_FROM, *INFERRED), sections=("report",))


def _figure_of(table: str, builder: str) -> Output:
    """The figure of an inferred table, which covers the same curves as that table."""
    inferred = INFERRED[table]
    return replace(inferred, builder=builder, sources=(*inferred.sources, table))


_FIGURES = {
    "planned_contrasts": _figure_of(
        "planned_contrasts", "figures.planned_contrasts:planned_contrasts"
    ),
    "conditions": _auxiliary(
        "figures.learning:conditions",
        (*CURVES, "scores"),
        filters.named_or_baseline,
        requires=filters.named,
    ),
    "sweep": Output(
        None,
        "figures.sweep:sweep",
        (*CURVES, "predecessor_sweep", "scores"),
        selection=filters.along_sweeps,
    ),
    "variants": _figure_of("variant_claims", "figures.variants:variants"),
    "variance": _figure_of("variance", "figures.variance:variance"),
    "luck": _figure_of("luck", "figures.luck:luck"),
    "controls": _auxiliary(
        "figures.learning:controls",
        (*CURVES, "scores", "contrasts"),
        filters.listed,
        requires=filters.control,
    ),
    "gains": _auxiliary(
        "figures.gains:gains", (*CURVES, "contrasts"), filters.in_gains, requires=filters.untrained
    ),
    "representations": _figure_of("correlations", "figures.encoders:representations"),
    "visits": _auxiliary("figures.visits:visits", ("visits",)),
    "combination": _auxiliary(
        "figures.encoders:combination",
        ("combination", "combination_contrasts"),
        sections=("combination",),
    ),
    "pf_fig1": _predecessor("figures.credit:credit", ("plinko_trials",), sections=("plinko",)),
    "pf_fig2a": _predecessor("figures.predecessor:errors", _PLINKO, sections=("plinko",)),
    "pf_fig2b": _predecessor("figures.predecessor:cartpole", _CARTPOLE, sections=("cartpole",)),
}
_LAST_FIGURES = {
    "training": _auxiliary("figures.training:training", ("training", *CURVES)),
    "step_sizes": _auxiliary("figures.step_sizes:step_sizes", CURVES),
}


def figures(config: Mapping[str, Any]) -> dict[str, Output]:
    """The figures that this config could have, by name, in the report's order."""
    pages = {}
    for kind in "cumulant", "objective":
        for entry in config.get(f"{kind}s", ()):
            name = Path(entry).stem
            if kind == "cumulant" and name in PAPER_FIGURES:
                pages[f"fig{PAPER_FIGURES[name]}"] = _figure_of_cumulant(name)
            else:
                pages[f"{kind}_{name}"] = _figure_of_cumulant(name)
    pages |= _FIGURES
    if is_chosen := chosen(config):
        pages["conditions"] = replace(pages["conditions"], curves=is_chosen, requires=None)
    for name in config.get("chains", ()):
        of_chain = partial(_predecessor, sections=("chains",), arguments=(name,))
        pages[f"credit_{name}"] = of_chain("figures.credit:credit", ("chain_trials",))
        pages[f"chain_{name}"] = of_chain("figures.predecessor:errors", ("chain_summary",))
    return pages | _LAST_FIGURES


def _figure_of_cumulant(name: str) -> Output:
    return _auxiliary(
        "figures.learning:of_cumulant",
        (*CURVES, "scores"),
        filters.of_cumulant(name),
        requires=filters.pretrained,
        arguments=(name,),
    )


def is_output(name: str) -> bool:
    """Whether some config makes a table or a page of this name."""
    known = (*TABLES, *figures({"cumulants": PAPER_FIGURES}), "report")
    return name in known or name.startswith(("cumulant_", "objective_", "chain_", "credit_"))
