"""Names, colours and sizes, the same in every figure."""

import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import altair as alt

from gvflab.environments.built_in import ENVIRONMENTS
from gvflab.identity import Identity

WIDTH, HEIGHT = 420, 250
NAMES = {
    **{name: facts.title for name, facts in ENVIRONMENTS.items()},
    "td_lambda": "TD(λ)",
    "td_pr_listed": "TD-PR as listed",
    "td_pr_derived": "TD-PR as derived",
    "td_pf": "TD-PF",
    "exact": "Exact",
    "q_lambda": "Q(λ)",
    "expected_trace": "ExpectedTrace",
    "predecessor_features": "Predecessor Features",
}
GREEK = {"alpha": "α", "beta": "β", "lambda": "λ", "gamma": "γ"}
AXES = {"steps": "Steps per episode", "return": "Return per episode"}
AXES |= {"episode": "Episode", "percent": "Share of pre-training (%)"}

# Okabe and Ito's colours for what is built in, and then Paul Tol's.
BLUE, ORANGE, VERMILION, GREEN, PURPLE = "#0072B2", "#E69F00", "#D55E00", "#009E73", "#CC79A7"
COLOURS = {
    **{"random": BLUE, "sticky": ORANGE, "main_task": PURPLE, "greedy": GREEN},
    **{"scratch": "#000000", "untrained": "#999999"},
    **{"td_lambda": BLUE, "td_pr_derived": VERMILION, "td_pr_listed": ORANGE, "td_pf": GREEN},
    **{"q_lambda": BLUE, "expected_trace": ORANGE, "predecessor_features": GREEN},
}
SPARE = (VERMILION, "#56B4E9", "#332288", "#882255", "#999933", "#44AA99")
DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3])


def wrapped(lines: Iterable[str], width: int) -> list[str]:
    return [part for line in lines for part in textwrap.wrap(line, width)]


def panel_title(text: str, notes: Iterable[str] = (), width: int = WIDTH) -> alt.TitleParams:
    return alt.TitleParams(
        text,
        subtitle=wrapped(notes, width // 5) or alt.Undefined,
        anchor="start",
        frame="group",
        fontSize=13,
        subtitleFontSize=10,
        subtitleColor="#555",
    )


class Style:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self._names = NAMES | config.get("labels", {})
        policies = (Path(entry).stem for entry in config.get("policies", ()))
        own = [name for name in policies if name not in COLOURS]
        self._colours = COLOURS | {name: SPARE[n % len(SPARE)] for n, name in enumerate(own)}

    def name(self, name: str) -> str:
        return str(self._names.get(name, name))

    def colour(self, policy: str) -> str:
        return self._colours[policy]

    def condition(self, identity: Identity) -> str:
        """A legend entry: the policy, and any variant but a swept value."""
        detail = self.name(identity.control or identity.own_encoder or "")
        return self.name(identity.policy) + (f" ({detail})" if detail else "")

    def encodings(self, identities: Iterable[Identity]) -> tuple[alt.Color, alt.StrokeDash]:
        """A colour for each policy and a dash for each variant, in one legend."""
        conditions = {self.condition(identity): identity.policy for identity in identities}
        labels, policies = list(conditions), list(conditions.values())
        plain = [label == self.name(policy) for label, policy in conditions.items()]
        earlier = [policies[:n].count(policy) for n, policy in enumerate(policies)]
        dashes = [DASHES[0 if p else max(n, 1) % 4] for p, n in zip(plain, earlier, strict=True)]
        colours = alt.Scale(domain=labels, range=[self.colour(policy) for policy in policies])
        return (
            alt.Color("condition:N", scale=colours, title=None),
            alt.StrokeDash("condition:N", scale=alt.Scale(domain=labels, range=dashes), title=None),
        )
