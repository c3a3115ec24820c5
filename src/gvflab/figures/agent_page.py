"""The page of `gvflab watch`: an episode as a film, and maps of what the agent believes."""

import base64
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import pygame

from gvflab.arrays import Array
from gvflab.curve_id import CurveId
from gvflab.environments.built_in import ENVIRONMENTS, OTHER, Facts
from gvflab.figures import maps
from gvflab.figures.lines import rounded
from gvflab.figures.section import Box, Panel, Section, Slider
from gvflab.figures.style import BLUE, Style, by_condition, distinct_keys, shown

PICTURE_HEIGHT = 240
MOST_GVFS = 200
CUT_OFF = (
    "It was cut off at the step limit. Fixed weights can loop on an action that they overrate, "
    "where a learning agent soon corrects itself."
)
GRID_FRAME = "In the frame, the red triangle is the agent, green is the goal, and grey is wall."
STATE_BY_STATE = (
    "In the last panel a point is one state, and it lies on the grey line if it was learned "
    "exactly."
)
STEP_AND_VALUE = {"also": {"step": "step", "value": "value"}}


class Beliefs(NamedTuple):
    """An agent's estimates, in arrays with a column for each action or for each GVF."""

    in_episode: Array
    in_states: Array | None
    exact: Array | None


class Signal(NamedTuple):
    """One value of a cumulant."""

    name: str
    cell: Box | None = None
    """The part of the frame that it is about, if any."""


@dataclass(frozen=True)
class Gvfs:
    """An agent's GVFs. There is one for each signal at the first discount, then at the next."""

    beliefs: Beliefs
    signals: Sequence[Signal]
    discounts: Sequence[float]
    backward: bool
    by_action: bool
    """Whether they are action values, of which `beliefs` has the mean."""


@dataclass(frozen=True)
class Rollout:
    curve: CurveId
    seed: int
    artifact: str
    steps: Sequence[tuple[int, float]]
    """The action and the reward of each step."""
    terminated: bool
    pictures: Sequence[Array]
    action_names: Sequence[str]
    observation_names: Sequence[str]
    """Of each value of a vector, or each channel of an image."""
    channel_colours: Sequence[str]
    """The colour of each channel in the pictures, unless they show the image's own colours."""
    cells: Array
    """The cell of each state on the map."""
    side: range
    """The cells along each side of a map."""
    values: Beliefs
    gvfs: Gvfs | None

    @property
    def swatches(self) -> dict[str, str]:
        return dict(zip(self.observation_names, self.channel_colours, strict=False))


def sections(rollout: Rollout, style: Style) -> list[Section]:
    found = [_episode(rollout, style)]
    if rollout.values.in_states is not None:
        found.append(_values(rollout, rollout.values.in_states))
    if rollout.gvfs:
        found.append(_gvfs(rollout, rollout.gvfs, style))
    for section in found:
        section.curves = {rollout.curve.name: [rollout.artifact]}
    return found


def _episode(rollout: Rollout, style: Style) -> Section:
    curve = rollout.curve
    steps = rollout.steps
    q = rollout.values.in_episode
    captions = [
        f"{n}: {rollout.action_names[action]}, reward {reward:g}"
        for n, (action, reward) in enumerate(steps)
    ]
    caption = [
        "One fresh episode of the agent as its run left it: ε-greedy, and no longer learning.",
        "A line is the agent's value of one action along the episode.",
        "The grey upright line marks the slider's step, whose action and reward stand beside it.",
    ]
    if _facts(rollout).tabulated:
        caption.append(GRID_FRAME)
    if rollout.swatches:
        caption.append("Each channel of the frame has a colour, and colours mix where they meet.")
    section = Section(
        f"{style.name(curve.environment)}: {style.in_full(curve)}, seed {rollout.seed}",
        " ".join(caption),
        [f"{len(steps)} steps, with a return of {sum(reward for _, reward in steps):.4g}."],
        slider=Slider(
            name="step",
            label="Step",
            first=0,
            last=len(steps),
            value=0,
            captions=[*captions, "the end"],
            pictures=list(map(_url, rollout.pictures)),
            swatches=rollout.swatches,
        ),
        legend=distinct_keys(rollout.action_names),
        columns=1,
        height=200,
    )
    if not rollout.terminated:
        section.subtitle.append(CUT_OFF)
    rows = [
        {
            "curve": rollout.curve.name,
            "condition": key.label,
            "step": list(range(len(q))),
            "value": rounded(column),
        }
        for key, column in zip(section.legend, q.T, strict=True)
    ]
    data = section.dataset(rows)
    line = _over_steps(alt.Chart(alt.NamedData(data)), "Action value").encode(
        color=by_condition(alt.Color, section.legend, "colour"),
        strokeDash=by_condition(alt.StrokeDash, section.legend, "dash"),
        opacity=shown(),
    )
    now = (
        alt.Chart(alt.NamedData(data))
        .mark_rule(color="#999")
        .encode(x=alt.XDatum(alt.expr("step"), type="quantitative"))
    )
    section.panels.append(Panel("", alt.layer(line, now, usermeta=STEP_AND_VALUE), data))
    return section


def _over_steps(chart: Any, title: str) -> Any:
    y = alt.Y("value:Q", title=title).scale(zero=False)
    return (
        chart.transform_flatten(["step", "value"])
        .mark_line()
        .encode(x=alt.X("step:Q", title="Step").axis(tickMinStep=1), y=y)
    )


def _values(rollout: Rollout, learned: Array) -> Section:
    exact = rollout.values.exact
    caption = ["Colour is the agent's value of its best action.", *_about_maps(rollout)]
    if exact is not None:
        exact = exact.max(axis=1, keepdims=True)
        caption += ["Exact is the optimal value.", STATE_BY_STATE]
    section = Section("Its values", " ".join(caption), columns=3)
    return _draw_maps(section, rollout, learned.max(axis=1, keepdims=True), exact, "0")


def _gvfs(rollout: Rollout, gvfs: Gvfs, style: Style) -> Section:
    along, learned, exact = gvfs.beliefs
    variation = np.nan_to_num((along if learned is None else learned).std(axis=0))
    kept = np.sort(np.argsort(-variation, kind="stable")[:MOST_GVFS])
    every = list(product(gvfs.discounts, gvfs.signals))
    questions = [every[n] for n in kept]
    slider = Slider(
        name="gvf",
        label="GVF",
        first=0,
        last=len(kept) - 1,
        value=int(variation[kept].argmax()),
        captions=[f"{signal.name}, discount {discount:g}" for discount, signal in questions],
    )
    caption = _about_gvfs(rollout, gvfs, style)
    if cells := [signal.cell for _, signal in questions if signal.cell]:
        still = _url(rollout.pictures[0])
        slider = slider._replace(still=still, outlines=cells, swatches=rollout.swatches)
        caption.append("The white box on the episode's first frame is the signal's cell.")
    section = Section("Its GVFs", slider=slider, columns=3)
    if len(kept) < len(every):
        section.subtitle.append(f"The {len(kept)} of its {len(every):,} GVFs that vary most.")

    if learned is None:
        section.columns = 1
        row = {
            "curve": rollout.curve.name,
            "step": list(range(len(along))),
            "each": list(map(rounded, along.T[kept])),
        }
        data = section.dataset([row])
        chosen = alt.Chart(alt.NamedData(data)).transform_calculate(value="datum.each[gvf]")
        chart = _over_steps(chosen, "Prediction").properties(usermeta=STEP_AND_VALUE)
        section.panels.append(Panel("", chart, data))
        caption.append("The line is the GVF's prediction along the episode above.")
    else:
        caption += ["Colour is the GVF's prediction.", *_about_maps(rollout)]
        if exact is not None:
            exact = exact[:, kept]
            caption += ["Exact is the GVF's true value.", STATE_BY_STATE]
        _draw_maps(section, rollout, learned[:, kept], exact, "gvf")
    section.caption = " ".join(caption)
    return section


def _about_gvfs(rollout: Rollout, gvfs: Gvfs, style: Style) -> list[str]:
    when = "past" if gvfs.backward else "future"
    sentences = [
        f"A GVF predicts the discounted sum of one signal's {when} values, under the "
        f"{style.name(rollout.curve.policy)} policy. The slider chooses one, and names its signal.",
        "Observations are scaled as the network sees them.",
    ]
    if gvfs.by_action:
        sentences.append("These GVFs are action values, shown as their mean over the actions.")
    return sentences


def _about_maps(rollout: Rollout) -> list[str]:
    if _facts(rollout).tabulated:
        sentences = ["A square has the mean over the states with the agent in it. Grey is wall."]
    elif len(rollout.observation_names) == 2:
        sentences = ["A bin has the value at its centre."]
    else:
        sentences = [
            "A bin has the mean over the states in it that the agent visits, and is white if "
            "there are none."
        ]
    if rollout.curve.environment in ENVIRONMENTS:
        sentences.append("The goal is outlined in red.")
    return sentences


def _facts(rollout: Rollout) -> Facts:
    """What the task's maps show. Any other task's are over its first two values, as scaled."""
    names = rollout.observation_names
    first, second = names[0], names[1 % len(names)]
    other = OTHER._replace(axes=((f"{first} (scaled)", -1, 1), (f"{second} (scaled)", -1, 1)))
    return ENVIRONMENTS.get(rollout.curve.environment, other)


def _draw_maps(
    section: Section, rollout: Rollout, learned: Any, exact: Array | None, chosen: str
) -> Section:
    """`chosen` is an expression for the column to show."""
    facts = _facts(rollout)
    every = np.array(list(product(rollout.side, repeat=2)))
    if facts.tabulated:  # Any other cell is wall.
        every = np.unique(
            [*rollout.cells, *(cell for cell in every if facts.is_goal(*cell))], axis=0
        )
    cells = maps.cells_of(facts, *every.T)
    inside = (every[:, None] == rollout.cells).all(axis=-1)
    both = {"Learned": learned}
    if exact is not None:
        both["Exact"] = exact
    with np.errstate(invalid="ignore"):
        means = {
            name: inside @ values / inside.sum(axis=1, keepdims=True)
            for name, values in both.items()
        }
    pooled = np.nan_to_num(np.vstack([each[inside.any(axis=1)] for each in means.values()]))
    ranges = json.dumps(np.column_stack([pooled.min(axis=0), pooled.max(axis=0)]).tolist())
    scale = alt.Scale(scheme="viridis", domainRaw=alt.expr(f"{ranges}[{chosen}]"))
    legend = alt.Legend(title=None, orient="bottom", gradientLength=180, tickCount=4)
    for name, values in means.items():
        data = section.dataset(
            [{"curve": rollout.curve.name, "each": list(map(rounded, values.T))} | cells]
        )
        chart = maps.map_of(data, facts, cells, f"datum.each[{chosen}]", scale, legend)
        section.panels.append(
            Panel(name, chart.properties(usermeta={"also": {"value": "value"}}), data)
        )
    if exact is not None:
        data = section.dataset(
            [{name: list(map(rounded, values.T)) for name, values in both.items()}]
        )
        pairs = alt.Chart(alt.NamedData(data)).transform_calculate(
            x=f"datum.Exact[{chosen}]", y=f"datum.Learned[{chosen}]"
        )
        pairs = pairs.transform_flatten(["x", "y"]).encode(
            x=alt.X("x:Q", title="Exact").scale(zero=False)
        )
        points = pairs.mark_circle(color=BLUE, size=18).encode(
            y=alt.Y("y:Q", title="Learned").scale(zero=False)
        )
        section.panels.append(
            Panel(
                "State by state",
                alt.layer(pairs.mark_line(color="#bbb").encode(y="x:Q"), points),
                data,
            )
        )
    return section


def _url(picture: Array) -> str:
    surface = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
    file = io.BytesIO()
    if (shrink := PICTURE_HEIGHT / len(picture)) < 1:
        surface = pygame.transform.smoothscale_by(surface, shrink)
    pygame.image.save(surface, file, "picture.png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
