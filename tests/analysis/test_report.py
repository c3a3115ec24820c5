"""A report opens with its study's question and answer."""

import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from made_up import run_manifest
from scipy import stats
from studies import ROOT

from gvflab.analysis.inference import with_inferred
from gvflab.analysis.planned_contrasts import planned_contrasts
from gvflab.analysis.results import Results
from gvflab.cli.redraw import results_to_draw
from gvflab.config.defaults import DEFAULTS
from gvflab.config.parsing import parse
from gvflab.curve_id import CurveId
from gvflab.errors import UserError
from gvflab.figures import context
from gvflab.figures.drawing import sections
from gvflab.plan.outputs import Plan
from gvflab.store import snapshots
from gvflab.store.files import encode
from gvflab.store.recipe import with_ancestors

SMALL = {"environments": ["mountain_car"], "seeds": 2, "studies": ["auxiliary"]}
SPREAD = np.arange(10.0)
PAIR = {"contrasts": [["greedy", "random"]]}
MADE = {"cpu": "cpu", "seconds": 1.0, "start_up_seconds": 1.0, "peak_memory_mb": 1.0}


def manifest(key, stage, facts, settings=None, **inputs):
    links = {role: [{"id": f"x-{each}"} for each in keys] for role, keys in inputs.items()}
    own = {"key": key, "stage": stage, "facts": facts, "settings": settings or {}}
    return own | {"inputs": links, "provenance": MADE}


def results_of(scores, metrics=None, episodes=None, **config):
    """Each curve has a run for each of its scores, which it gets in every episode."""
    manifests = {}
    tables = []
    for identity, own in scores.items():
        metric = (metrics or {}).get(identity.environment, "steps")
        length = (episodes or {}).get(identity, 2)
        spec = run_manifest({}, metric=metric, episodes=length)["settings"]
        key = identity.name.replace("-", "_")
        manifests[key] = manifest(key, "run", {"step_limit": 1000, "chance": 0}, spec)
        seed, episode = np.indices((len(own), length)).reshape(2, -1)
        values = np.repeat(np.asarray(own, float), length)
        rows = {"seed": seed, "encoder": seed, "episode": episode + 1, "diverged": False}
        names = identity.columns | {"artifact": key}
        tables.append(
            pl.DataFrame(rows | {"steps": values, "return": values}).with_columns(
                **{name: pl.lit(text, pl.String) for name, text in names.items()}
            )
        )
    tasks = {identity.environment: {"learned_at": None} for identity in scores}
    curves = encode(".parquet", pl.concat(tables).to_arrow())
    return Results({"curves": curves}, DEFAULTS | {"tasks": tasks} | config, manifests)


def with_encoders(results, encoders):
    """Gives each curve's runs these encoders, by their keys and with their facts."""
    stored = snapshots.load(ROOT / "snapshots/data_or_question").manifests.values()
    settings = next(
        each["settings"]
        for each in stored
        if each["stage"] == "encoder" and each["settings"]["identity"]["stream"] == "reported"
    )
    manifests = dict(results.manifests)
    for identity, own in encoders.items():
        manifests |= {key: manifest(key, "encoder", facts, settings) for key, facts in own.items()}
        (run,) = results.curves[identity].artifacts
        links = [{"id": f"x-{key}"} for key in own]
        manifests[run] = manifests[run] | {"inputs": {"encoder": links}}
    return replace(results, manifests=manifests)


def greedy(environment):
    return CurveId(environment, "greedy", "observation")


def random(environment):
    return CurveId(environment, "random", "observation")


def across(results):
    return planned_contrasts(results).filter(pl.col("environment").is_null()).row(0, named=True)


def test_across_environments_is_the_mean_of_each_ones_probability_of_improvement():
    x, y, u, v = np.random.default_rng(0).normal(50, 1, (4, 12))
    scores = {greedy("a"): x, random("a"): y + 1, greedy("b"): u + 2, random("b"): v}
    results = results_of(scores, {"b": "return"}, report=PAIR)
    wins = stats.mannwhitneyu(y + 1, x).statistic + stats.mannwhitneyu(u + 2, v).statistic
    row = across(results)
    assert row["improvement"] == pytest.approx(wins / 2 / 12**2)
    assert 0.5 < row["improvement_low"] < row["improvement"] < row["improvement_high"] < 1
    apart = planned_contrasts(results).drop_nulls("environment")
    assert apart["difference"][0] == pytest.approx(np.median(np.subtract.outer(x, y + 1)))
    assert apart["outcome"].to_list() == ["better", "better"]


def test_tasks_that_share_their_encoders_count_as_less_evidence():
    x, y = np.random.default_rng(0).normal(50, 1, (2, 10))
    scores = {}
    for environment in "abcdefgh":
        scores |= {greedy(environment): x, random(environment): y}
    apart = results_of(scores, report=PAIR)
    shared = with_encoders(apart, {identity: {identity.policy: {}} for identity in scores})
    alone = results_of({greedy("a"): x, random("a"): y}, report=PAIR)
    widths = [
        x["improvement_high"] - x["improvement_low"] for x in map(across, (apart, shared, alone))
    ]
    assert widths[0] < 0.5 * widths[2]
    assert widths[1] == pytest.approx(widths[2], rel=0.1)


def test_an_environment_with_two_budgets_is_left_out_of_the_mean():
    scores = {greedy("a"): SPREAD, random("a"): SPREAD + 20, greedy("b"): SPREAD + 20}
    results = results_of(scores | {random("b"): SPREAD}, episodes={greedy("b"): 3}, report=PAIR)
    assert planned_contrasts(results)["outcome"].to_list() == ["better", "not comparable", "better"]
    assert (across(results)["environments"], across(results)["improvement"]) == (1, 1)


def test_an_environment_that_is_reported_apart_is_drawn_but_left_out_of_the_mean():
    scores = {}
    for environment, lead in ("a", 20), ("b", 20), ("c", -20):
        scores |= {greedy(environment): SPREAD + 40 - lead, random(environment): SPREAD + 40}
    assert across(results_of(scores, report=PAIR))["improvement"] == pytest.approx(2 / 3)
    results = results_of(scores, report=PAIR | {"apart": ["own/c.py", "acrobot"]})
    assert (across(results)["environments"], across(results)["improvement"]) == (2, 1)
    (section,) = sections("planned_contrasts", results)
    where = "Across environments other than c"
    assert section.answer[0] == f"{where}, greedy does better than random."
    assert [panel.title for panel in section.panels] == [where, "a", "b", "c"]

    results = results_of(scores, report=PAIR | {"apart": ["a", "b", "c"]})
    (section,) = sections("planned_contrasts", results)
    assert section.answer == [
        "Within single environments, the first condition is clearly better in 2 of 3 cases, and "
        "clearly worse in 1."
    ]


def test_the_environments_to_report_apart_are_checked():
    report = parse({"report": PAIR | {"apart": "Door Key, cartpole-v1"}}).report
    assert report.apart == ["door_key", "CartPole-v1"]
    with pytest.raises(UserError, match=r"report\.apart.*did you mean acrobot"):
        parse({"report": PAIR | {"apart": ["acrobat"]}})
    with pytest.raises(UserError, match=r"report\.apart has no effect"):
        Plan(parse(SMALL | {"report": {"apart": ["acrobot"]}}))


def test_the_report_opens_with_the_question_and_what_the_contrasts_say():
    scores = {}
    for environment in "a", "b":
        scores |= {greedy(environment): SPREAD + 20, random(environment): SPREAD + 40}
        scores[CurveId(environment, "scratch")] = SPREAD + 20 * (environment == "a") + 1
    contrasts = [["greedy", "random"], ["greedy", "scratch"]]
    results = results_of(scores, report={"question": "Why?", "contrasts": contrasts})
    first, *others = sections("report", results)
    assert first.title == "Why?"
    assert first.answer == [
        "Across environments, greedy does better than random, and does worse than scratch.",
        "Within single environments, the first condition is clearly better in 2 of 4 cases, and "
        "clearly worse in 1.",
        "The agent is healthy on a, b.",
    ]
    assert [panel.title for panel in first.panels] == ["Across environments", "a", "b"]
    assert [row["value"] for row in first.datasets["panel2"]] == [-20, 19]
    assert not [each.title for each in others if "claim" in each.title]


def test_one_contrast_in_one_environment_is_answered_in_its_own_unit():
    results = results_of({greedy("a"): SPREAD + 1, random("a"): SPREAD + 2}, report=PAIR)
    (section,) = sections("planned_contrasts", results)
    assert section.answer[0] == "On a, greedy is not clearly different from random."
    assert section.answer[1].startswith("The difference in steps is -1 [")


def test_a_question_gets_no_other_answer_while_its_curves_are_missing():
    results = results_of({greedy("a"): SPREAD + 1}, report=PAIR | {"question": "Why?"})
    first = sections("report", results)[0]
    assert (first.title, first.panels) == ("Why?", [])
    assert first.answer[1] == "Left out for want of runs: greedy against random."


def test_a_contrast_of_a_built_in_condition_that_is_left_out_is_named_and_not_refused():
    report = {"contrasts": [["greedy", "random"], ["greedy", "sticky"], ["greedy", "scratch"]]}
    plan = Plan(
        parse(SMALL | {"policies": ["greedy", "random"], "baselines": [], "report": report})
    )
    assert "planned_contrasts" in plan.pages
    results = results_of({greedy("a"): SPREAD + 1, random("a"): SPREAD + 2}, report=report)
    (section,) = sections("planned_contrasts", results)
    assert section.answer[-1] == (
        "Left out for want of runs: greedy against sticky; greedy against scratch."
    )


def test_a_study_that_asks_nothing_opens_with_its_best_condition():
    first = sections("report", results_of({greedy("a"): SPREAD + 99, random("a"): SPREAD + 1}))[0]
    assert first.answer[0].startswith("On a, “random, observation” has the best scaled score")
    assert first.answer[1] == "Its interval is above every other."


@pytest.mark.parametrize(
    ("contrasts", "said"),
    [
        ([["greedy", "stiky"]], "cannot compare greedy with stiky.*did you mean sticky"),
        ([["greedy", "greedy"]], "No two curves"),
        (["greedy", "random"], "should be a pair"),
        ([["greedy", "random"]] * 2, "twice"),
    ],
)
def test_a_bad_contrast_is_refused_when_planning(contrasts, said):
    with pytest.raises(UserError, match=said):
        Plan(parse(SMALL | {"report": {"contrasts": contrasts}}))


def runs_behind(plan, page):
    behind = with_ancestors(plan.needs(f"results/figures/{page}.html")).values()
    return [each.name for each in behind if each.stage == "run"]


def test_the_contrasts_train_only_their_conditions_and_redraw_only_the_report():
    plain = Plan(parse(SMALL))
    asking = Plan(parse(SMALL | {"report": {"contrasts": [["greedy/difference", "scratch"]]}}))
    runs = runs_behind(asking, "planned_contrasts")
    assert {name.split(".")[1] for name in runs} == {"greedy", "scratch"}
    assert not [name for name in runs if "observation" in name]
    assert len(set(asking.default_targets) - set(plain.default_targets)) == 2
    moved = [x for x in plain.default_targets if plain.output(x).key != asking.output(x).key]
    assert moved == ["results/report.html"]


def test_the_figure_of_chosen_curves_trains_only_those_and_refuses_a_bad_word():
    plan = Plan(parse(SMALL | {"figure": {"curves": ["sticky/difference"]}}))
    assert {tuple(name.split(".")[1:3]) for name in runs_behind(plan, "conditions")} == {
        ("sticky", "difference")
    }
    with pytest.raises(UserError, match=r"figure\.curves: No curve has stiky"):
        Plan(parse(SMALL | {"figure": {"curves": ["stiky"]}}))


def test_the_figure_of_a_sweep_trains_the_unswept_runs_only_where_it_sweeps():
    sweep = {"environments": ["mountain_car", "acrobot"], "sweep": {"tasks.acrobot.episodes": [9]}}
    plan = Plan(parse(SMALL | sweep | {"seeds_per_encoder": 2}))
    assert [name.split(".")[0] for name in runs_behind(plan, "sweep")] == ["acrobot"] * 2 * 10


def test_a_sweep_draws_the_unswept_value_in_its_place():
    scores = {greedy("a"): SPREAD + 1}
    for value in "0.05", "0.2":
        scores[greedy("a")._replace(swept_setting="epsilon", swept_value=value)] = SPREAD + 9
    (section,) = sections("sweep", results_of(scores, epsilon=0.1))
    drawn = {row["value"]: row["score"] for row in section.datasets["panel0"]}
    assert drawn == {"0.05": 13.5, "0.1 (unswept)": 5.5, "0.2": 13.5}
    assert '["0.05", "0.1 (unswept)", "0.2"]' in section.panels[0].chart.to_json(False, None)


def test_faulty_encoders_are_counted_in_each_environment_of_their_curves():
    scores = {greedy(environment): SPREAD + 1 for environment in ("empty", "door_key", "acrobot")}
    wrecked = {"one": {"diverged": True}, "two": {"diverged": True}}
    encoders = dict.fromkeys(scores, wrecked) | {greedy("acrobot"): {"three": {}}}
    results = with_encoders(results_of(scores), encoders)
    assert context.warnings(results, results.manifests) == [
        "Encoders that diverged on Empty: greedy, observation 2 of 2.",
        "Encoders that diverged on Door & Key: greedy, observation 2 of 2.",
    ]


def test_step_sizes_that_were_chosen_by_fit_are_drawn_and_a_middle_is_named():
    fits = {greedy("a"): [-4, -0.5, None], random("a"): [0.5, 0.9, 0.95]}
    results = results_of(dict.fromkeys(fits, SPREAD + 1))
    results = with_encoders(results, {identity: {identity.policy: {}} for identity in fits})
    manifests = dict(results.manifests)
    for identity, own in fits.items():
        sweep = [
            {"step_size": n, "gvf_fit": fit, "gvf_fit_without_offsets": fit, "failed": fit is None}
            for n, fit in enumerate(own, 1)
        ]
        facts = {"step_size": 3, "at_edge": True, "by": "fit", "sweep": sweep}
        if identity.policy == "greedy":
            facts |= {"step_size": 2, "at_edge": False, "by": "middle"}
        key = f"of_{identity.policy}"
        manifests[key] = manifest(key, "pretrain_tuning", facts)
        manifests[identity.policy]["inputs"] = {"choice": [{"id": f"x-{key}"}]}
    (section,) = sections("step_sizes", replace(results, manifests=manifests))
    assert [(row["score"], row["kind"]) for row in section.datasets["panel0"]] == [
        *[(0, "tried"), (0, "chosen"), (0, "failed")],
        *[(0.5, "tried"), (0.9, "tried"), (0.95, "chosen, at the edge")],
    ]
    assert section.subtitle[0] == "Choices of a pre-training step size at the edge: 1 of 2."
    assert section.subtitle[1].endswith("or they have none: on a, “greedy, observation”.")


def test_a_file_beside_a_snapshot_gives_its_question_and_is_checked(tmp_path):
    folder = shutil.copytree(ROOT / "snapshots/backward", tmp_path / "copy")
    snapshot = snapshots.load(folder)
    results = with_inferred(results_to_draw(snapshot), ["planned_contrasts"])
    names = ["environment", "condition", "against_condition", "difference", "low", "high"]
    planned = results.table("planned_contrasts").drop_nulls("environment").select(names)
    sealed = pl.read_parquet(snapshot.tables["contrasts"]).select(names)
    assert len(planned) == 12
    assert set(planned.rows()) <= set(sealed.rows())
    for text, said in [
        ("report: {contrasts: [[random_forward, nothing]]}", "report.yaml.*No curve has nothing"),
        ("seeds: 3", "report.yaml should hold the setting `report`"),
    ]:
        (folder / "report.yaml").write_text(text)
        with pytest.raises(UserError, match=said):
            results_to_draw(snapshot)
