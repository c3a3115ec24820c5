"""Figures read inferred tables, and each of those is inferred once."""

from collections import Counter

import polars as pl
import pytest
from studies import ROOT

from gvflab import catalogue
from gvflab.analysis.inference import with_inferred
from gvflab.analysis.results import Results
from gvflab.catalogue import AUXILIARY, INFERRED, Output
from gvflab.config.parsing import parse
from gvflab.figures import drawing
from gvflab.figures.predecessor import CARTPOLE_RETURNS
from gvflab.plan.outputs import Plan
from gvflab.predecessor.cartpole import STEP_LIMIT
from gvflab.results.snapshot_tables import results_of
from gvflab.store import files, snapshots
from gvflab.store.recipe import with_ancestors

SMALL = {"environments": ["mountain_car"], "seeds": 4, "studies": ["auxiliary"]}


def recipes(plan, target, stage):
    return [each for each in with_ancestors(plan.needs(target)).values() if each.stage == stage]


def test_a_table_its_figure_and_the_report_share_one_inference():
    plan = Plan(parse(SMALL | {"sweep": {"epsilon": [0.2]}}))
    counts = Counter(each.name for each in recipes(plan, "all", "inference"))
    assert [counts[name] for name in ("luck", "variance", "variant_claims", "claims")] == [1] * 4
    luck = plan.output("results/tables/luck.parquet")
    for page in "results/figures/luck.html", "results/report.html":
        assert luck in plan.output(page).parents


def test_a_figure_trains_only_what_it_shows():
    runs = recipes(Plan(parse(SMALL)), "results/figures/fig2.html", "run")
    assert len(runs) == (4 + 2) * 4
    assert not [run.name for run in runs if "difference" in run.name]


def test_the_look_of_figures_is_in_no_tables_key():
    plain, titled = (Plan(parse(SMALL | more)) for more in ({}, {"figure": {"title": "Mine"}}))
    for name in "luck", "claims":
        path = f"results/tables/{name}.parquet"
        assert plain.output(path).key == titled.output(path).key


@pytest.fixture
def inferred_from_luck(monkeypatch):
    output = Output(AUXILIARY, "analysis.luck:luck", ("luck",))
    monkeypatch.setitem(catalogue.INFERRED, "second", output)
    monkeypatch.setitem(catalogue.TABLES, "second", output)


def test_an_inferred_table_may_read_another(inferred_from_luck, monkeypatch):
    plan = Plan(parse(SMALL))
    luck = plan.output("results/tables/luck.parquet")
    assert plan.output("results/tables/second.parquet").parents == [luck]

    def count(output, results):
        return results.table(output.sources[0]) + 1

    monkeypatch.setattr(Output, "build", count)
    curves = files.encode(".parquet", pl.DataFrame({"step": [0]}).to_arrow())
    assert with_inferred(Results({"curves": curves}, {}), ["second"]).table("second").item() == 2


def test_a_figure_plots_the_table_that_it_is_given():
    stored = snapshots.load(ROOT / "snapshots/data_or_question")
    results = results_of(stored)
    assert not results.tables.keys() & INFERRED.keys()
    changed = pl.read_parquet(stored.tables["variance"]).with_columns(share=0.125)
    tables = {**results.tables, "variance": files.encode(".parquet", changed.to_arrow())}
    (section,) = drawing.sections("variance", Results(tables, results.config, results.manifests))
    assert {row["value"] for row in section.datasets["panel0"]} == {0.125}
    (section,) = drawing.sections("variance", results)
    assert section.datasets["panel0"][0]["value"] == pytest.approx(
        pl.read_parquet(stored.tables["variance"])["share"][0]
    )


def test_cartpoles_bands_are_cut_at_its_step_limit():
    assert CARTPOLE_RETURNS[1] == STEP_LIMIT
