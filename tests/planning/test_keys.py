"""What goes into a key, and what does not."""

import subprocess
import sys

import pytest

from gvflab.config.parsing import parse
from gvflab.layout import stage_module
from gvflab.plan.outputs import Plan, page_path
from gvflab.store.code import Source
from gvflab.store.recipe import with_ancestors

NEVER_TRAINED_WITH = (
    "analysis",
    "catalogue",
    "cli",
    "config",
    "figures",
    "plan",
    "results",
    "store",
)
PHASE_1 = ("auxiliary.pretraining", "auxiliary.fit", "auxiliary.policies.main_task")
KEPT_OUT = {
    "grid": ("auxiliary", "learners"),
    "teacher": (*PHASE_1, "auxiliary.tuning"),
    "pretrain_tuning": ("auxiliary.control", "auxiliary.teacher", "auxiliary.tuning"),
    "encoder": ("auxiliary.control", "auxiliary.teacher", "auxiliary.tuning"),
    "tuning": (*PHASE_1, "auxiliary.teacher"),
    "run": (*PHASE_1, "auxiliary.teacher", "auxiliary.tuning"),
}
UNUSED_HERE = (
    "auxiliary.cumulants.observation",
    "auxiliary.policies.greedy",
    "environments.mountain_car",
    "learners.torch_backend",
    "predecessor",
    "progress",
)


def recipes(**settings):
    plan = Plan(parse({"studies": ["auxiliary"], "controls": [], "seeds": 1} | settings))
    return with_ancestors(plan.needs("train")).values()


def test_what_stays_out_of_each_stages_closure():
    found = recipes(
        environments=["empty", "acrobot"],
        policies="main_task",
        cumulants="difference",
        baselines=[],
    )
    assert {recipe.stage for recipe in found} == KEPT_OUT.keys()
    for recipe in found:
        assert stage_module(recipe.stage) in recipe.code
        kept_out = (*NEVER_TRAINED_WITH, *UNUSED_HERE, *KEPT_OUT[recipe.stage])
        prefixes = tuple(f"gvflab.{name}." for name in kept_out)
        assert not [module for module in recipe.code if f"{module}.".startswith(prefixes)]


def test_a_sweep_shares_what_its_values_have_in_common():
    def new(sweep):
        return [r for r in recipes(sweep=sweep) if r.id not in plain]

    plain = {recipe.id for recipe in recipes()}
    assert not new({"stickiness": [0.9]})
    assert {r.spec.identity.policy for r in new({"stickiness": [0.5]})} == {"sticky"}
    assert {r.stage for r in new({"centring": [False]})} == {"tuning", "run"}
    assert {r.name.split(".")[0] for r in new({"tasks.empty.dense": [[8]]})} == {"empty"}


def changed(**settings):
    before = {recipe.id for recipe in recipes()}
    return [recipe for recipe in recipes(**settings) if recipe.id not in before]


@pytest.mark.parametrize(
    "change",
    [
        {"head": [8]},
        {"centring": False},
        {"transfer": "fine_tune"},
        {"main_task_learning": {"optimiser": "adam", "target_period": 128, "double_q": True}},
        {"step_sizes": [1e-3, 1e-2]},
        {"tuning_seeds": 9},
        {"tasks": {"empty": {"feature_norm": 2, "step_size_scale": 2, "episodes": 9}}},
    ],
)
def test_a_change_to_phase_2_retrains_no_reported_encoder_that_needs_no_teacher(change):
    found = changed(**change)
    assert found
    for recipe in found:
        if recipe.stage in ("pretrain_tuning", "encoder") and ".tuning." not in recipe.name:
            assert "teacher" in recipe.inputs


@pytest.mark.parametrize(
    "change",
    [{"pretrain_step_sizes": [1e-3, 1e-2]}, {"tasks": {"empty": {"pretrain_episodes": 9}}}],
)
def test_pretraining_is_tuned_again_without_touching_a_baseline(change):
    found = changed(**change)
    assert {recipe.stage for recipe in found} == {"pretrain_tuning", "encoder", "tuning", "run"}
    assert all(recipe.spec.identity.cumulant for recipe in found)


def test_tuning_repeats_add_runs_but_no_encoder():
    settings = {"tuning_seeds": 3, "seeds_per_encoder": 2, "environments": "empty"}
    before = {recipe.id for recipe in recipes(**settings)}
    repeated = recipes(**settings, tasks={"empty": {"tuning_repeats": 2}})
    found = [recipe for recipe in repeated if recipe.id not in before]
    assert {recipe.stage for recipe in found} == {"tuning", "run"}
    for tuning in (recipe for recipe in found if recipe.stage == "tuning"):
        assert [block.seeds for block in tuning.spec.blocks] == [(0, 1, 2, 3), (4, 5)]


def test_a_fixed_pretraining_step_size_is_not_tuned():
    found = recipes(environments="empty", tasks={"empty": {"pretrain_step_size": 1e-3}})
    assert "pretrain_tuning" not in {recipe.stage for recipe in found}
    assert {r.spec.step_size for r in found if r.stage == "encoder"} == {1e-3, None}


def test_a_stream_draws_everything_reported_afresh_and_keeps_all_tuning():
    def reported(some):
        return {r.name for r in some if r.stage != "grid" and r.spec.identity.use == "reported"}

    found = changed(stream="fresh")
    assert {recipe.name for recipe in found} == reported(recipes())
    assert {recipe.spec.identity.salt for recipe in found} == {"fresh"}
    assert {r.name.split(".")[0] for r in changed(tasks={"acrobot": {"stream": 2}})} == {"acrobot"}
    salted = [r for r in recipes(studies="predecessor", stream=1) if getattr(r.spec, "salt", None)]
    assert {recipe.stage for recipe in salted} == {
        "plinko",
        "plinko_best",
        "plinko_trials",
        "cartpole",
    }


def test_a_target_period_keeps_its_hard_copies_everywhere():
    specs = [recipe.spec for recipe in recipes(target_period=128)]
    agents = [spec.agent for spec in specs if spec.stage in ("teacher", "tuning", "run")]
    agents += [spec.encoder.pretraining for spec in specs if spec.stage == "pretrain_tuning"]
    agents += filter(None, [spec.encoder.pretraining for spec in specs if spec.stage == "encoder"])
    assert {agent.learning.target_move for agent in agents} == {(128, 1)}


def test_the_back_end_and_device_are_in_the_key():
    options = [{}, {"backend": "torch"}, {"device": "cuda"}, {"backend": "compiled"}]
    keys = [{r.key for r in recipes(environments="acrobot", **each)} for each in options]
    assert not keys[0] & keys[1]
    assert not keys[1] & keys[2]
    assert keys[0] == keys[3]


def test_a_pages_key_leaves_out_the_other_studys_settings():
    def keys(**settings):
        plan = Plan(parse({"seeds": 1} | settings))
        pages = ("fig2", "combination", "pf_fig2a", "pf_fig2b", "report")
        return {name: plan.output(page_path(name)).key for name in pages}

    def moved(**settings):
        return {name for name, _ in keys(**settings).items() - keys().items()}

    assert moved(plinko={"seeds": 2}) == {"pf_fig2a", "report"}
    assert moved(epsilon=0.2) == {"fig2", "combination", "report"}
    assert moved(combination={"beta": 0.2}) == {"combination", "report"}


SAMPLE = """
class A(B, x=1):
    def f(self, a, /, *b, c: int = 2):
        if a: raise ValueError(f"no {a}")
        return f"{a:{c}>5} é", [x async for x in b], lambda: None
"""


@pytest.fixture
def fingerprint(tmp_path):
    def of(text):
        (tmp_path / "module.py").write_bytes(text.encode())
        return Source.read(tmp_path / "module.py").fingerprint

    return of


def test_a_fingerprint_is_the_same_on_every_python(fingerprint):
    assert fingerprint(SAMPLE) == "8808f6a417b1e84e"
    assert fingerprint("import a\nfrom b import c") == "3f86b58f6ea2f3bf"
    assert fingerprint("lazy import a") != fingerprint("import a")


def test_only_what_runs_is_in_a_fingerprint(fingerprint):
    same = [
        f'"""Words."""\n{SAMPLE}  # More.',
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("no ", "not "),
    ]
    assert set(map(fingerprint, same)) == {fingerprint(SAMPLE)}
    edits = [("= 2", "= 2.0"), ("é", "e"), ("None", "0"), ("ValueError", "KeyError")]
    assert fingerprint(SAMPLE) not in {fingerprint(SAMPLE.replace(*edit)) for edit in edits}


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        (
            "from gvflab.plan.build import Build; from gvflab.config.parsing import parse; "
            "b = Build(parse({})); b.want(b.plan.needs('all'))",
            "numba",
        ),
        (
            "import gvflab.stages.auxiliary.run, gvflab.stages.auxiliary.encoder, "
            "gvflab.learners.compiled.backend",
            "scipy.linalg",
        ),
    ],
)
def test_what_is_not_imported(code, absent, tmp_path):
    warm_up = [sys.executable, "-c", code]
    subprocess.run(warm_up, check=True, cwd=tmp_path)
    check = f"{code}; import sys; assert not {{'torch', 'polars', '{absent}'}} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True, cwd=tmp_path)
