"""The settings that `gvflab diff` lists, between configs that different releases stored."""

from itertools import takewhile

import pytest
import yaml
from studies import ROOT

from gvflab.analysis.results import Results
from gvflab.cli.diff import lines
from gvflab.config.validation import validated

RELEASED = yaml.safe_load((ROOT / "tests/pipeline/data/format_2_defaults.yaml").read_text())
"""The default config, as commit e2decae stored it in a snapshot."""
NO_JUDGE = "judge: only A has one; the other tunes pre-training by the GVFs' fit"


def listed(before, after):
    said = list(lines(Results({}, before), Results({}, after)))
    return [line.strip() for line in takewhile(lambda line: line.startswith("  "), said[1:])]


def today(**changes):
    """The released config's study, with the defaults and spellings of today."""
    tasks = {
        name: {k: v for k, v in task.items() if k != "crop"}
        for name, task in RELEASED["tasks"].items()
    }
    tasks["door_key"]["tuning_repeats"] = 1  # Today's default there is a real difference.
    for name, own in changes.pop("tasks", {}).items():
        tasks[name] |= own
    return validated({**RELEASED, "figure": {}, "tasks": tasks, **changes}).resolved()


def test_new_and_respelled_defaults_are_not_differences():
    assert today()["tasks"]["empty"]["crop"] != RELEASED["tasks"]["empty"]["crop"]
    assert listed(RELEASED, today()) == [NO_JUDGE]


@pytest.mark.parametrize(
    ("changes", "line"),
    [
        ({"n_step": 3}, "n_step: 1 -> 3"),
        ({"warm_up": 50}, "warm_up: null -> 50"),
        ({"tasks": {"empty": {"crop": 0}}}, "tasks.empty.crop: 8 -> 0"),
        ({"tasks": {"acrobot": {"layer_norm": True}}}, "tasks.acrobot.layer_norm: false -> true"),
        ({"tasks": {"door_key": {"tuning_repeats": 3}}}, "tasks.door_key.tuning_repeats: 1 -> 3"),
        ({"figure": {"x_axis": "steps"}}, 'figure.x_axis: "episodes" -> "steps"'),
    ],
)
def test_a_real_difference_is_listed_alone(changes, line):
    assert listed(RELEASED, today(**changes)) == [NO_JUDGE, line]


def test_a_task_with_a_dot_in_its_name_is_compared():
    before, after = (
        {**RELEASED, "tasks": {"a.b:C-v0": RELEASED["tasks"]["empty"] | {"episodes": episodes}}}
        for episodes in (1, 2)
    )
    assert listed(before, after) == ["tasks.a.b:C-v0.episodes: 1 -> 2"]
