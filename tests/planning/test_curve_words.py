"""The words that name curves in `gvflab compare`, `report.contrasts` and `figure.curves`."""

import shlex

import pytest

from gvflab.curve_id import CurveId, compact
from gvflab.curve_words import matching, pairs
from gvflab.errors import UserError

RANDOM = CurveId("acrobot", "random", "observation")
GREEDY = CurveId("acrobot", "greedy", "observation")
MINE = CurveId("acrobot", "mine", "weighted")
SCRATCH = CurveId("acrobot", "scratch")
NAMED = CurveId("acrobot", "greedy", "reward", named="greedy")
TABLE = "options.weighted.table"


def swept(setting, value, curve=RANDOM):
    return curve._replace(swept_setting=setting, swept_value=compact(value))


AWKWARD = [
    *("data/a.txt", "data/A.txt", "data", "data/random", "/abs/a.txt", "old/mine.py", "a; b"),
    *("encoder=x", "it's", "a b", "ε/2", "1", 1, None, [64, 64], {"map": "a/b", "slip": False}),
]
CURVES = [
    *(RANDOM, GREEDY, MINE, SCRATCH, NAMED),
    RANDOM._replace(own_encoder="smooth"),
    RANDOM._replace(control="action_values"),
    *(swept(TABLE, value) for value in AWKWARD),
    swept("tasks.MinAtar/Breakout-v1.steps", 1000),
    swept("epsilon; centring", [0.1, True]),
    swept("epsilon; centring", [1.0, True]),
    swept("step_size", 0.00001, NAMED),
]


@pytest.mark.parametrize("curve", [c for c in CURVES if c.swept_setting], ids=str)
def test_a_swept_curve_is_found_by_its_name_in_the_tables(curve):
    found = matching(curve.condition, CURVES)
    assert curve in found
    assert {each.condition for each in found} == {curve.condition}


@pytest.mark.parametrize(
    ("text", "curve"),
    [
        (f"{TABLE}=data/a.txt", swept(TABLE, "data/a.txt")),
        (f"{TABLE}=data/A.txt/random", swept(TABLE, "data/A.txt")),
        (f'{TABLE}="data"/random', swept(TABLE, "data")),
        (f"{TABLE}=old/mine.py", swept(TABLE, "old/mine.py")),
        (f"{TABLE}=None", swept(TABLE, None)),
        (f"{TABLE}=[64, 64]", swept(TABLE, [64, 64])),
        (f"{TABLE}={{map: a/b, slip: False}}", swept(TABLE, {"map": "a/b", "slip": False})),
        ("tasks.minatar/breakout-v1.steps=1e3", swept("tasks.MinAtar/Breakout-v1.steps", 1000)),
        ("centring=True/epsilon=1e-1", swept("epsilon; centring", [0.1, True])),
        ("Random/epsilon=1", swept("epsilon; centring", [1.0, True])),
        ("greedy/step-size=0.00001", swept("step_size", 0.00001, NAMED)),
        ("policies/mine.py/cumulants/weighted.py", MINE),
        ("random/encoder=nets/smooth.py", RANDOM._replace(own_encoder="smooth")),
        ("encoder=smooth.py", RANDOM._replace(own_encoder="smooth")),
        ("greedy/observation", GREEDY),
    ],
)
def test_a_curve_is_found_as_people_type_it(text, curve):
    assert matching(text, CURVES) == [curve]


@pytest.mark.parametrize(
    ("typed", "value"),
    [("data/a.tx", "data/a.txt"), ("its'x", "it's"), ("[64,65]", [64, 64]), ("a; c", "a; b")],
)
def test_a_suggestion_can_be_pasted_into_a_shell(typed, value):
    curves = [RANDOM, swept(TABLE, value), swept(TABLE, 3)]
    with pytest.raises(UserError, match="did you mean") as error:
        matching(f"random/{TABLE}={typed}", curves)
    (suggested,) = shlex.split(str(error.value).partition("did you mean ")[2].removesuffix("?"))
    assert matching(suggested, curves) == [swept(TABLE, value)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("gredy/observation", "No curve has gredy; did you mean greedy?"),
        ("random/greedy", "No curve is random/greedy"),
        ("scratch/observation", "No curve is scratch/observation"),
        ("", "No curve is ''"),
        (f"{TABLE}=DATA/A.TXT", "could be"),
    ],
)
def test_words_that_name_no_curve_are_refused(text, said):
    with pytest.raises(UserError, match=said):
        matching(text, CURVES)


def test_pairs_agree_in_all_that_was_not_named():
    elsewhere = [curve._replace(environment="empty") for curve in (RANDOM, GREEDY)]
    curves = [*CURVES, *elsewhere]
    assert pairs("random", "greedy/observation", curves) == [(RANDOM, GREEDY), tuple(elsewhere)]
    assert pairs("greedy", "scratch", curves) == [(NAMED, SCRATCH)]
    assert pairs("mine", "random", curves) == []
    a, b = swept(TABLE, "data/a.txt"), swept(TABLE, "data/A.txt")
    assert pairs(f"{TABLE}=data/a.txt", f"{TABLE}=data/A.txt", curves) == [(a, b)]
    assert pairs(f"{TABLE}=data/a.txt", "random", curves) == [(a, RANDOM)]
