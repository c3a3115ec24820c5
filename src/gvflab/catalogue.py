"""Every table and figure, declared once. The planner, the stages and the commands read this."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from gvflab.identity import Identity

Curves = Callable[[Identity], object]
AUXILIARY, PREDECESSOR = "auxiliary", "predecessor"
PAPER_FIGURES = {"observation": 2, "difference": 3}
"""The number that the paper gives each cumulant's figure."""


def _every(curve: Identity) -> bool:
    return True


def _main(curve: Identity) -> bool:
    return curve.is_main


def _unswept(curve: Identity) -> bool:
    return not curve.swept


def _frozen(curve: Identity) -> bool:
    return _unswept(curve) and curve.policy != "scratch"


def _pretrained(curve: Identity) -> bool:
    return _unswept(curve) and curve.cumulant is not None


def _frozen_on_door_key(curve: Identity) -> bool:
    return _frozen(curve) and curve.is_main and curve.environment == "door_key"


@dataclass(frozen=True)
class Output:
    study: str | None
    """None if it is about whichever studies the config chooses."""
    builder: str
    """The function that makes it, as ``module:function`` within gvflab."""
    sources: tuple[str, ...]
    """The stages that a gathered table reads, or the tables that anything else reads."""
    curves: Curves | None = None
    """The curves that it covers. None leaves that to its tables, or means that it has none."""
    about: Curves | None = None
    """It exists only if one of them is such a curve."""
    section: str | None = None
    """The section of the config that it shows, such as `plinko`."""
    arguments: tuple[str, ...] = ()

    @property
    def module(self) -> str:
        return f"gvflab.{self.builder.partition(':')[0]}"

    def function(self) -> Callable[..., Any]:
        found = getattr(import_module(self.module), self.builder.partition(":")[2])
        return partial(found, *self.arguments)


_of_auxiliary, _of_predecessor = partial(Output, AUXILIARY), partial(Output, PREDECESSOR)
GATHERED = {
    "curves": _of_auxiliary("stages.rows:curves", ("run",), _every),
    "training": _of_auxiliary("stages.rows:training", ("encoder", "run"), _every),
    "representations": _of_auxiliary("stages.rows:as_stored", ("diagnostics",), _frozen),
    "visits": _of_auxiliary("stages.rows:visits", ("encoder", "grid"), _pretrained),
    "combination": _of_auxiliary("stages.rows:as_stored", ("combination",), _frozen_on_door_key),
    "plinko": _of_predecessor("stages.rows:as_stored", ("plinko",)),
    "plinko_summary": _of_predecessor("stages.rows:plinko_summary", ("plinko",)),
    "plinko_trials": _of_predecessor("stages.rows:plinko_trials", ("plinko_trials",)),
    "cartpole": _of_predecessor("stages.rows:as_stored", ("cartpole",)),
    "costs": Output(None, "stages.rows:costs", ("run", "plinko", "plinko_trials", "cartpole")),
}
"""The tables that are gathered from artifacts."""
_EVIDENCE = ("curves", "plinko_summary", "plinko_trials", "cartpole")
INFERRED = {
    "contrasts": _of_auxiliary("analysis.contrasts:contrasts", ("curves",)),
    "claims": Output(None, "analysis.claims:claims", _EVIDENCE),
}
"""The tables that are inferred from other tables."""
_FIGURES = {
    "sweep": _of_auxiliary("figures.scores:sweep", ("curves",), lambda curve: curve.swept),
    "controls": _of_auxiliary(
        "figures.learning:controls", ("curves",), _unswept, about=lambda curve: curve.control
    ),
    "gains": _of_auxiliary(
        "figures.scores:gains", ("curves",), _main, about=lambda curve: curve.policy == "untrained"
    ),
    "representations": _of_auxiliary("figures.encoders:representations", ("representations",)),
    "visits": _of_auxiliary("figures.encoders:visits", ("visits",)),
    "combination": _of_auxiliary(
        "figures.encoders:combination", ("combination",), section="combination"
    ),
    "pf_fig1": _of_predecessor("figures.predecessor:trials", ("plinko_trials",), section="plinko"),
    "pf_fig2a": _of_predecessor("figures.predecessor:sweep", ("plinko_summary",), section="plinko"),
    "pf_fig2b": _of_predecessor("figures.predecessor:cartpole", ("cartpole",), section="cartpole"),
    "training": _of_auxiliary("figures.training:training", ("training", "curves")),
    "step_sizes": _of_auxiliary("figures.scores:step_sizes", ("curves",), _main),
}
DRAWN_FROM = tuple(name for name in GATHERED if any(name in f.sources for f in _FIGURES.values()))
"""The tables that some figure needs. They are what the report reads, and what a snapshot holds."""
REPORT = Output(None, "figures.report:report", DRAWN_FROM)


def figures(cumulants: Iterable[str]) -> dict[str, Output]:
    """In the report's order. `cumulants` are the config's entries."""
    return dict(_of_cumulant(Path(entry).stem) for entry in cumulants) | _FIGURES


def _of_cumulant(cumulant: str) -> tuple[str, Output]:
    name = f"fig{PAPER_FIGURES[cumulant]}" if cumulant in PAPER_FIGURES else f"cumulant_{cumulant}"
    return name, _of_auxiliary(
        "figures.learning:of_cumulant",
        ("curves",),
        lambda curve: curve.is_main and curve.cumulant in (cumulant, None),
        arguments=(cumulant,),
    )


def is_output(name: str) -> bool:
    """Whether some config makes a table or a page of this name."""
    known = (*GATHERED, *INFERRED, *figures(PAPER_FIGURES), "report")
    return name in known or name.startswith("cumulant_")
