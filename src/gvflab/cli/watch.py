"""`gvflab watch`: one page about one trained agent."""

import re
import shlex
from pathlib import Path

from gvflab.analysis.results import Results
from gvflab.config.values import normalise_name
from gvflab.curve_id import CurveId
from gvflab.entries import name_of
from gvflab.figures.agent_page import sections
from gvflab.figures.page import render
from gvflab.figures.style import Style
from gvflab.layout import RESULTS
from gvflab.results import models
from gvflab.results.record import Record
from gvflab.results.rollout import roll_out
from gvflab.store import files


def watch(record: Record, environment: str | None, condition: str | None, seed: int) -> Path:
    """If the environment or the condition is left out, this takes the first that has run."""
    curve = _chosen(record, environment, condition)
    found = roll_out(record, curve, seed)
    results = Results({}, record.config, models.run(record, curve, seed).lineage)
    command = shlex.join(
        ["gvflab", "watch", curve.environment, curve.condition, "--seed", str(seed)]
    )
    page = render("watch", sections(found, Style(record.config)), results, command)
    stem = re.sub(r"[^A-Za-z0-9_=.-]+", ".", curve.name)[:150]
    path = RESULTS / "watch" / f"{stem}.seed{seed}.html"
    files.write(path, page.encode())
    return path


def _chosen(record: Record, environment: str | None, condition: str | None) -> CurveId:
    """The curve with exactly this name, or else the first that has run and starts with it."""
    have_run = [each for each, stages in record.curves.items() if stages["run"][0] in record.store]
    place = name_of(environment) if environment else [*have_run, *record.curves][0].environment
    asked = normalise_name(f"{place}/{condition}" if condition else place)
    longer = [each.name for each in have_run if normalise_name(each.name).startswith(f"{asked}/")]
    return models.find(record, "run", asked, *longer)
