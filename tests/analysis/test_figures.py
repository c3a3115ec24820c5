"""The `figure` setting, legends, prints and the LaTeX table, on the reference snapshot."""

import io
import re
import resource
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import vl_convert
from studies import ROOT

from gvflab.analysis.inference import with_inferred
from gvflab.analysis.latex import ESCAPES, LIKE_LATIN, MATHS, latex
from gvflab.analysis.typesetting import csv, tex
from gvflab.chosen_curves import chosen
from gvflab.config.parsing import parse
from gvflab.curve_id import CurveId
from gvflab.environments.built_in import ENVIRONMENTS
from gvflab.errors import UserError
from gvflab.figures import maps, page
from gvflab.figures.drawing import sections
from gvflab.figures.effects import PROBABILITY, Effect, Effects
from gvflab.figures.lines import Bins, merged
from gvflab.figures.printing import export
from gvflab.figures.section import Section
from gvflab.figures.style import Style, distinct_keys
from gvflab.plan.outputs import Plan
from gvflab.results.snapshot_tables import results_of
from gvflab.store import snapshots
from gvflab.store.recipe import with_ancestors

REFERENCE = ROOT / "snapshots/reference"


@pytest.fixture(scope="module")
def reference():
    """Its Mountain Car alone, which makes a figure of one panel."""
    results = results_of(snapshots.load(str(REFERENCE)))
    curves = pl.read_parquet(results.tables["curves"]).filter(environment="mountain_car")
    curves.write_parquet(data := io.BytesIO())
    return with_inferred(replace(results, tables={"curves": data.getvalue()}), ["scores"])


def drawn(results, name, **look):
    results = replace(results, config={**results.config, "figure": look})
    (section,) = sections(name, results)
    return section, page.render(name, [section], results, "")


def means(section):
    return {row["condition"]: row for row in section.datasets["panel0"] if row["view"] == "mean"}


def test_an_entry_chooses_a_variant_only_by_naming_it():
    plain = CurveId("e", "random", "observation")
    curves = {
        "plain": plain,
        "other": plain._replace(cumulant="reward"),
        "control": plain._replace(control="action_values"),
        "encoder": plain._replace(own_encoder="smooth"),
        "swept": plain._replace(swept_setting="epsilon", swept_value="0.1"),
        "listed": plain._replace(policy="greedy"),
        "named": plain._replace(named="greedy"),
    }

    def choice(*entries):
        passes = chosen({"figure": {"curves": entries}, "conditions": {"greedy": {}}})
        return [name for name, curve in curves.items() if passes(curve)]

    assert choice("random") == ["plain", "other"]
    assert choice("action_values", "random/epsilon=1e-1") == ["control", "swept"]
    assert choice("random/observation/smooth", "greedy") == ["encoder", "named"]
    assert choice("greedy/observation") == ["listed"]
    assert chosen({}) is None


def test_the_figure_of_chosen_curves_trains_only_those_and_a_wrong_word_is_refused():
    given = {"environments": ["mountain_car"], "conditions": {"mine": {"cumulant": "reward"}}}

    def runs(**look):
        plan = Plan(parse(given | {"figure": look}))
        needed = with_ancestors([plan.output("results/figures/conditions.html")]).values()
        return {each.id for each in needed if each.id.startswith("run/")}

    plain = runs()
    picked = runs(curves="mine, greedy/difference", smoothing=5, notes=False)
    assert len(picked & plain) == len(picked - plain) == 30
    assert all("greedy.difference" in id for id in picked - plain)
    with pytest.raises(UserError, match=r"figure\.curves: .*did you mean greedy"):
        runs(curves=["gredy"])


def test_chosen_curves_narrow_each_figure_and_meet_in_one(reference):
    curves = ["greedy/difference", "greedy/observation", "scratch"]
    section, _ = drawn(reference, "fig2", curves=curves)
    assert list(means(section)) == ["greedy", "scratch"]
    assert "random" not in str(section.panels[0].notes)
    section, _ = drawn(reference, "conditions", curves=curves)
    assert list(means(section)) == ["greedy, observation", "greedy, difference", "scratch"]
    section, _ = drawn(reference, "fig2", curves=["difference"])
    assert len(means(section)) == 6


@pytest.mark.parametrize(("smoothing", "width"), [(8, 50), (7, 58), (1, 400), (5000, 1)])
def test_smoothing_gives_means_of_the_episodes_themselves(reference, smoothing, width):
    section, _ = drawn(reference, "fig2", smoothing=smoothing, curves=["scratch"])
    rows = reference.table("curves").filter(policy="scratch")
    expected = rows.group_by((pl.col("episode") - 1) // width).agg(pl.mean("steps")).sort("episode")
    np.testing.assert_allclose(means(section)["scratch"]["value"], expected["steps"], rtol=1e-3)
    assert (f"Means of {width} episodes." in section.panels[0].notes) == (width > 1)


def test_merging_bins_weighs_a_short_last_one_by_its_length():
    values, bins = merged(np.array([[1.0, 3, 5, 10]]), Bins(4, 13), 2)
    assert (values.tolist(), bins) == ([[2, 6]], Bins(8, 13))


@pytest.mark.parametrize("points", [False, True])
def test_no_two_of_many_conditions_look_alike(points):
    names = [f"c{n}" for n in range(200)]
    style = Style({"conditions": names, "policies": ["random"]})
    plain = CurveId("e", "random", "observation")
    curves = [plain._replace(own_encoder=name) for name in names[:20]]
    curves += [plain, *(plain._replace(named=name) for name in names)]
    keys = style.keys(curves, points)
    assert len({(key.colour, str(key.dash), key.shape) for key in keys}) == len(curves)


def texts_of(svg):
    return re.findall(r">([^<]+)</t", svg)


def test_at_one_columns_width_the_plot_has_most_of_the_height(reference):
    svg = export(drawn(reference, "fig2", width=240)[1], "svg").decode()
    width, height = map(float, re.search(r'width="([\d.]+)" height="([\d.]+)"', svg).groups())
    plot = float(re.search(r'd="M0.5,0.5h[\d.]+v([1-9][\d.]*)h[^>]*stroke="#ddd"', svg)[1])
    assert width == pytest.approx(240, abs=2)
    assert plot > height / 2
    assert "30 seeds on 30 encoders" in " ".join(texts_of(svg))


@pytest.mark.parametrize("width", [None, 500, 240])
def test_in_print_the_label_of_an_effect_stays_inside_its_plot(reference, width):
    section = Section("", columns=3, legend=distinct_keys(["key"]))
    label = "sticky and greedy lead on Mountain Car (observation cumulant)"
    config = reference.config | {"figure": {"width": width}}
    for title in "abc":
        effects = [Effect(label, "key", "curve", 0.5, 0.4, 0.6, {})]
        Effects(section, config).add_panel(title, effects, PROBABILITY)
    html = page.render("effects", [section], replace(reference, config=config), "")
    svg = export(html, "svg").decode()
    plot = float(re.search(r'd="M0.5,0.5h([\d.]+)v[1-9][\d.]*h[^>]*stroke="#ddd"', svg)[1])
    line = max((text for text in texts_of(svg) if text in label), key=len)
    alone = {"data": {"values": [{}]}, "mark": {"type": "text", "text": line}, "width": 1}
    assert 100 < vl_convert.vegalite_to_scenegraph(alone | {"padding": 0})["width"] < plot


def test_a_bare_print_has_only_its_legend_and_axes(reference):
    look = {"width": 240, "notes": False, "title": "", "curves": ["greedy", "scratch"]}
    _, html = drawn(reference, "fig2", **look)
    assert "<h2>" not in html.partition("</main>")[0]
    assert "30 seeds on 30 encoders" in html
    words = {text for text in texts_of(export(html, "svg").decode()) if not text[0].isdigit()}
    assert words == {"greedy", "scratch", "Mountain Car", "Episode", "Steps per episode"}


def test_a_limit_on_virtual_memory_is_named(reference, monkeypatch):
    _, html = drawn(reference, "fig2", curves=["scratch"])
    page._libraries.cache_clear()
    monkeypatch.setattr(resource, "getrlimit", lambda _: (8_000_000 * 1024,) * 2)
    with pytest.raises(UserError, match=r"`ulimit -v` limits virtual memory to 7\.6 GiB"):
        page.render("fig2", [Section("")], reference, "")
    with pytest.raises(UserError, match="`ulimit -v`"):
        export(html, "pdf")


def test_a_goal_is_outlined_and_not_filled():
    cells = maps.cells_of(ENVIRONMENTS["mountain_car"], *np.indices((24, 24)).reshape(2, -1))
    x, y, x2, y2 = np.transpose(cells["goal"])
    assert (x.min(), x2.max(), y.min(), y2.max()) == pytest.approx((0.45, 0.6, -0.07, 0.07), 1e-3)
    assert len(x) == 2 * (24 + 2)


def scores_of(*labels):
    row = {"metric": "steps", "low": None, "high": None, "runs": 2, "encoders": 1, "failures": 0}
    rows = [
        row
        | {"environment": place, "environment_label": place, "budget": "4 episodes"}
        | {"condition": label, "label": label, "score": score}
        for place, score in (("a&b", -1.5), ("c", 250))
        for label in labels
    ]
    return pl.DataFrame(rows)


def test_labels_stay_text_in_a_spreadsheet_and_in_latex():
    table = scores_of("=1+1", r"\input{x} 5%_$")
    assert pl.read_csv(csv(table).encode())["label"][0] == "'=1+1"
    assert r" & a\&b & c \\" in tex(table)
    assert r"=1+1 & $-1.50$ & $250$ \\" in tex(table)
    assert r"\textbackslash{}input\{x\} 5\%\_\$ &" in tex(table)
    assert latex("ε-greedy, γ ≥ 0.9") == r"$\varepsilon$-greedy, $\gamma$ $\geq$ 0.9"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_the_table_compiles_under_pdflatex(reference, tmp_path):
    greek = [
        chr(code) for code in (*range(0x391, 0x3A2), *range(0x3A3, 0x3AA), *range(0x3B1, 0x3CA))
    ]
    labels = ["ε-greedy, γ = 0.9", "𝛼 = 10⁻³, µ₁², ½", "π̂, Q̄, Â, α̂̄", "Gödel’s “é” – …"]
    labels += [f"{sign}x" for sign in dict.fromkeys([*greek, *MATHS, *ESCAPES, *LIKE_LATIN])]
    tables = tex(scores_of(*labels)) + tex(reference.table("scores"))
    (tmp_path / "scores.tex").write_text(tables)
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{scores}"
    (tmp_path / "paper.tex").write_text(document + r"\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")
