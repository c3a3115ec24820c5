"""Every table and figure, declared once. The planner, the stages and the commands read this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from gvflab.curve_id import CurveId

Curves = Callable[[CurveId], object]
AUXILIARY, PREDECESSOR = "auxiliary", "predecessor"
PAPER_FIGURES = {"observation": 2, "difference": 3}
"""The number that the paper gives each cumulant's figure."""


def _every(curve: CurveId) -> bool:
    return True


def _unswept(curve: CurveId) -> bool:
    return not curve.swept_setting


def _listed(curve: CurveId) -> bool:
    return _unswept(curve) and not curve.named


def _named_or_baseline(curve: CurveId) -> bool:
    return _unswept(curve) and bool(curve.named or curve.is_baseline)


def _compared(curve: CurveId) -> bool:
    return _unswept(curve) and not curve.control


def _pretrained(curve: CurveId) -> bool:
    return _unswept(curve) and curve.cumulant is not None


def _rivals(curve: CurveId) -> bool:
    return curve.is_main and curve.cumulant is not None


def _crossable(curve: CurveId) -> bool:
    return not (curve.is_baseline or curve.control)


def _judged(curve: CurveId) -> bool:
    return curve.unswept.is_main


def _swept(curve: CurveId) -> bool:
    return bool(curve.swept_setting)


def on_door_key(curve: CurveId) -> bool:
    return curve.is_main and curve.environment == "door_key"


@dataclass(frozen=True)
class Output:
    study: str | None
    """None if it is about whichever studies the config chooses."""
    builder: str
    """The function that makes it, as ``module:function`` within gvflab."""
    sources: tuple[str, ...]
    """The plan's properties that a gathered table reads, or the tables that anything else reads."""
    curves: Curves | None = None
    """The curves that it covers. None leaves that to its tables, or means that it has none."""
    about: Curves | None = None
    """It exists only if one of them is such a curve."""
    sections: tuple[str, ...] = ()
    """Of the config that it shows, such as `plinko`, apart from the auxiliary study's settings."""
    arguments: tuple[str, ...] = ()

    @property
    def module(self) -> str:
        return f"gvflab.{self.builder.partition(':')[0]}"

    def function(self) -> Callable[..., Any]:
        found = getattr(import_module(self.module), self.builder.partition(":")[2])
        return lambda *given: found(*given, *self.arguments)


_of_auxiliary, _of_predecessor = partial(Output, AUXILIARY), partial(Output, PREDECESSOR)
PREDECESSOR_SECTIONS = ("plinko", "chains", "cartpole", "combination")
_TRAINED = ("run", "plinko", "plinko_trials", "plinko_best", "chains", "chain_trials", "cartpole")
GATHERED = {
    "curves": _of_auxiliary("stages.outputs.rows:curves", ("run",), _every),
    "training": _of_auxiliary("stages.outputs.rows:training", ("encoder", "run"), _every),
    "representations": _of_auxiliary("stages.outputs.rows:as_stored", ("diagnostics",), _unswept),
    "visits": _of_auxiliary(
        "stages.outputs.rows:visits", ("encoder", "pretraining_grid"), _pretrained
    ),
    "combination": _of_auxiliary("stages.outputs.rows:as_stored", ("combination",), on_door_key),
    "plinko": _of_predecessor("stages.outputs.rows:as_stored", ("plinko",)),
    "plinko_summary": _of_predecessor("stages.outputs.rows:plinko_summary", ("plinko",)),
    "plinko_best": _of_predecessor("stages.outputs.rows:plinko_summary", ("plinko_best",)),
    "plinko_trials": _of_predecessor("stages.outputs.rows:plinko_trials", ("plinko_trials",)),
    "chains": _of_predecessor("stages.outputs.rows:as_stored", ("chains",)),
    "chain_summary": _of_predecessor("stages.outputs.rows:plinko_summary", ("chains",)),
    "chain_trials": _of_predecessor("stages.outputs.rows:as_stored", ("chain_trials",)),
    "cartpole": _of_predecessor("stages.outputs.rows:as_stored", ("cartpole",)),
    "cartpole_readings": _of_predecessor(
        "stages.outputs.rows:cartpole_readings", ("cartpole_readings",)
    ),
    "predecessor_sweep": _of_predecessor(
        "stages.outputs.rows:predecessor_scores", ("swept_runs",), _every
    ),
    "costs": Output(
        None, "stages.outputs.rows:costs", (*_TRAINED, "cartpole_readings", "swept_runs")
    ),
}
"""The tables that are gathered from artifacts."""
_PLINKO, _CARTPOLE = ("plinko_summary", "plinko_best"), ("cartpole", "cartpole_readings")
INFERRED = {
    "scores": _of_auxiliary("analysis.scores:scores", ("curves",)),
    "aggregate": _of_auxiliary("analysis.aggregate:aggregate", ("curves",)),
    "contrasts": _of_auxiliary("analysis.contrasts:contrasts", ("curves",)),
    "correlations": _of_auxiliary("analysis.correlations:correlations", ("representations",)),
    "combination_contrasts": _of_auxiliary("analysis.combination:contrasts", ("combination",)),
    "luck": _of_auxiliary("analysis.luck:luck", ("curves",), _rivals),
    "variance": _of_auxiliary("analysis.crossing:variance", ("curves",), _crossable),
    "variant_claims": _of_auxiliary(
        "analysis.variants:variant_claims", ("curves",), _judged, _swept
    ),
    "claims": Output(
        None, "analysis.claims:claims", ("curves", *_PLINKO, "plinko_trials", *_CARTPOLE)
    ),
}
"""The tables that are inferred from other tables."""
TEXT_FORMATS = ("csv", "tex")
"""Of the scores."""
_FIGURES = {
    "conditions": _of_auxiliary(
        "figures.learning:conditions",
        ("curves",),
        _named_or_baseline,
        about=lambda curve: curve.named,
    ),
    "sweep": Output(None, "figures.sweep:sweep", ("curves", "predecessor_sweep"), _swept),
    "variants": _of_auxiliary("figures.variants:variants", ("curves",), _judged, _swept),
    "variance": _of_auxiliary("figures.variance:variance", ("curves",), _crossable),
    "luck": _of_auxiliary("figures.luck:luck", ("curves",), _rivals),
    "controls": _of_auxiliary(
        "figures.learning:controls", ("curves",), _listed, about=lambda curve: curve.control
    ),
    "gains": _of_auxiliary(
        "figures.gains:gains",
        ("curves",),
        _compared,
        about=lambda curve: curve.policy == "untrained",
    ),
    "representations": _of_auxiliary("figures.encoders:representations", ("representations",)),
    "visits": _of_auxiliary("figures.visits:visits", ("visits",)),
    "combination": _of_auxiliary(
        "figures.encoders:combination", ("combination",), sections=("combination",)
    ),
    "pf_fig1": _of_predecessor("figures.credit:credit", ("plinko_trials",), sections=("plinko",)),
    "pf_fig2a": _of_predecessor("figures.predecessor:errors", _PLINKO, sections=("plinko",)),
    "pf_fig2b": _of_predecessor("figures.predecessor:cartpole", _CARTPOLE, sections=("cartpole",)),
}
_LAST = {
    "training": _of_auxiliary("figures.training:training", ("training", "curves")),
    "step_sizes": _of_auxiliary("figures.step_sizes:step_sizes", ("curves",), _unswept),
}
DRAWN_FROM = tuple(name for name in GATHERED if name not in ("plinko", "chains", "costs"))
"""The tables that some figure needs. They are what the report reads, and what a snapshot holds."""
REPORT = Output(None, "figures.report:report", DRAWN_FROM)


def figures(config: Mapping[str, Any]) -> dict[str, Output]:
    """In the report's order."""
    pages = {}
    for kind in "cumulant", "objective":
        for name in (Path(entry).stem for entry in config.get(f"{kind}s", ())):
            paper = kind == "cumulant" and name in PAPER_FIGURES
            pages[f"fig{PAPER_FIGURES[name]}" if paper else f"{kind}_{name}"] = _of_cumulant(name)
    pages |= _FIGURES
    for name in config.get("chains", ()):
        own = partial(_of_predecessor, sections=("chains",), arguments=(name,))
        pages[f"credit_{name}"] = own("figures.credit:credit", ("chain_trials",))
        pages[f"chain_{name}"] = own("figures.predecessor:errors", ("chain_summary",))
    return pages | _LAST


def _of_cumulant(name: str) -> Output:
    return _of_auxiliary(
        "figures.learning:of_cumulant",
        ("curves",),
        lambda curve: curve.is_main and curve.cumulant in (name, None),
        about=lambda curve: curve.cumulant,
        arguments=(name,),
    )


def is_output(name: str) -> bool:
    """Whether some config makes a table or a page of this name."""
    known = (*GATHERED, *INFERRED, *figures({"cumulants": PAPER_FIGURES}), "report")
    return name in known or name.startswith(("cumulant_", "objective_", "chain_", "credit_"))
