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
from gvflab.environments.built_in import ENVIRONMENTS, OTHER
from gvflab.figures import maps
from gvflab.figures.lines import rounded
from gvflab.figures.section import Key, Panel, Section, Slider
from gvflab.figures.style import BLUE, DASHES, OF_NAMED, Style, by_condition, shown

PICTURE_HEIGHT = 240
MOST_GVFS = 200
CUT_OFF = (
    "It was cut off at the step limit. Fixed weights can loop on an action that they overrate, "
    "where a learning agent soon corrects itself."
)


class Beliefs(NamedTuple):
    """An agent's estimates, in arrays with a column for each action or for each GVF."""

    in_episode: Array
    in_states: Array | None
    exact: Array | None


@dataclass(frozen=True)
class Rollout:
    curve: CurveId
    seed: int
    artifact: str
    steps: Sequence[tuple[int, float]]
    """The action and the reward of each step."""
    terminated: bool
    pictures: Sequence[Array]
    cells: Array
    """The cell of each state on the map."""
    side: range
    """The cells along each side of a map."""
    values: Beliefs
    gvfs: Beliefs | None
    discounts: Sequence[float]


def sections(showing: Rollout, style: Style) -> list[Section]:
    found = [_episode(showing, style), _values(showing), _gvfs(showing)]
    for section in filter(None, found):
        section.curves = {showing.curve.name: [showing.artifact]}
    return list(filter(None, found))


def _episode(showing: Rollout, style: Style) -> Section:
    steps = showing.steps
    q = showing.values.in_episode
    captions = [
        f"{n}: action {action}, reward {reward:g}" for n, (action, reward) in enumerate(steps)
    ]
    section = Section(
        f"{style.name(showing.curve.environment)}: {style.in_full(showing.curve)}, seed "
        f"{showing.seed}",
        "One fresh episode of the agent as its run left it: ε-greedy, and no longer learning.",
        [f"{len(steps)} steps, with a return of {sum(reward for _, reward in steps):.4g}."],
        slider=Slider(
            "step",
            "Step",
            0,
            len(steps),
            0,
            [*captions, "the end"],
            list(map(_url, showing.pictures)),
        ),
        legend=[
            Key(f"action {a}", OF_NAMED[a % len(OF_NAMED)], DASHES[0]) for a in range(q.shape[1])
        ],
        height=200,
    )
    if not showing.terminated:
        section.subtitle.append(CUT_OFF)
    rows = [
        {
            "curve": showing.curve.name,
            "condition": key.label,
            "step": list(range(len(q))),
            "value": rounded(column),
        }
        for key, column in zip(section.legend, q.T, strict=True)
    ]
    data = section.dataset(rows)
    line = _over_steps(alt.Chart(alt.NamedData(data)), "Action value").encode(
        color=by_condition(alt.Color, section.legend, "colour"), opacity=shown()
    )
    now = (
        alt.Chart(alt.NamedData(data))
        .mark_rule(color="#999")
        .encode(x=alt.XDatum(alt.expr("step"), type="quantitative"))
    )
    section.panels.append(
        Panel("", alt.layer(line, now, usermeta={"also": {"step": "step", "value": "value"}}), data)
    )
    return section


def _over_steps(chart: Any, title: str) -> Any:
    y = alt.Y("value:Q", title=title).scale(zero=False)
    return (
        chart.transform_flatten(["step", "value"])
        .mark_line()
        .encode(x=alt.X("step:Q", title="Step").axis(tickMinStep=1), y=y)
    )


def _values(showing: Rollout) -> Section | None:
    _, learned, exact = showing.values
    if learned is None:
        return None
    section = Section(
        "Its values", f"The value of the best action. {_about_maps(showing)}", columns=3
    )
    best = None if exact is None else exact.max(axis=1, keepdims=True)
    return _draw_maps(section, showing, learned.max(axis=1, keepdims=True), best, "0")


def _gvfs(showing: Rollout) -> Section | None:
    if showing.gvfs is None:
        return None
    along = showing.gvfs.in_episode[:, :MOST_GVFS]
    learned, exact = (None if each is None else each[:, :MOST_GVFS] for each in showing.gvfs[1:])
    signals = showing.gvfs.in_episode.shape[1] // len(showing.discounts)
    names = [f"signal {n}, discount {g:g}" for g, n in product(showing.discounts, range(signals))][
        :MOST_GVFS
    ]
    # It opens on the one that varies most.
    first = int(np.nan_to_num((along if learned is None else learned).std(axis=0)).argmax())
    section = Section(
        "Its GVFs",
        "Each predicts one signal's discounted sum; action values are averaged over the actions. "
        f"{_about_maps(showing)}",
        [f"The first {MOST_GVFS} GVFs."] if len(names) == MOST_GVFS else [],
        slider=Slider("gvf", "GVF", 0, len(names) - 1, first, names),
        columns=3,
    )
    if learned is not None:
        return _draw_maps(section, showing, learned, exact, "gvf")
    data = section.dataset([{"step": list(range(len(along))), "each": list(map(rounded, along.T))}])
    chart = _over_steps(
        alt.Chart(alt.NamedData(data)).transform_calculate(value="datum.each[gvf]"), "Prediction"
    )
    section.panels.append(Panel("Over the episode", chart, data))
    return section


def _about_maps(showing: Rollout) -> str:
    if showing.values.exact is not None:
        return (
            "A cell has the mean over all states with the agent in it, and a point is one state. "
            "Grey is wall, and the red ring the goal."
        )
    if len(showing.cells) == 0:
        return ""
    return (
        "A bin has the mean over its states; where an observation has more than two values, "
        "those that the agent visits."
    )


def _draw_maps(
    section: Section, showing: Rollout, learned: Any, exact: Array | None, chosen: str
) -> Section:
    """`chosen` is an expression for the column to show."""
    facts = ENVIRONMENTS.get(showing.curve.environment, OTHER)
    every = np.array(list(product(showing.side, repeat=2)))
    if facts.tabulated:  # Any other cell is wall.
        every = np.unique(
            [*showing.cells, *(cell for cell in every if facts.is_goal(*cell))], axis=0
        )
    cells = maps.cells_of(facts, *every.T)
    inside = (every[:, None] == showing.cells).all(axis=-1)
    both = {"Learned": learned} | ({} if exact is None else {"Exact": exact})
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
            [{"curve": showing.curve.name, "each": list(map(rounded, values.T))} | cells]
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
