"""What people are shown for a name."""

import json
from collections.abc import Mapping
from typing import Any

from gvflab.curve_id import AND, CurveId, compact
from gvflab.environments.built_in import ENVIRONMENTS

METHODS = {
    "td_lambda": "TD(λ)",
    "td_0": "TD(0)",
    "td_pr_listed": "TD-PR as listed",
    "td_pr_derived": "TD-PR as derived",
    "td_pf": "TD-PF",
    "q_lambda": "Q(λ)",
    "expected_trace": "ExpectedTrace",
    "predecessor_features": "Predecessor Features",
}
TITLES = {name: facts.title for name, facts in ENVIRONMENTS.items()}
TITLES |= {"exact": "Exact", "plinko": "Plinko", "cartpole": "CartPole"}


class Names:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self.names = TITLES | METHODS | config.get("labels", {})

    def name(self, name: str) -> str:
        return str(self.names.get(name, name))

    def condition(self, identity: CurveId) -> str:
        """A named condition's name, or else the curve's policy with its control or encoder."""
        if identity.named:
            return self.name(identity.named)
        detail = self.name(identity.control or identity.own_encoder or "")
        return self.name(identity.policy) + (f" ({detail})" if detail else "")

    def in_full(self, identity: CurveId) -> str:
        """A label that tells the curves of one environment apart."""
        cumulant = None if identity.named else identity.cumulant
        parts = [self.condition(identity), cumulant and self.name(cumulant), self.variant(identity)]
        return ", ".join(filter(None, parts))

    def variant(self, identity: CurveId) -> str | None:
        """The curve's point in the sweeps, or None if it is not swept."""
        settings = identity.swept_values.items()
        return AND.join(self.setting(name, json.loads(text)) for name, text in settings) or None

    def setting(self, name: str, value: Any) -> str:
        """Such as ``centring=false``, or ``main_task_learning (optimiser=adam, epsilon=0.2)``."""
        if value and isinstance(value, Mapping):
            return f"{name} ({self.value(value)})"
        return f"{name}={self.value(value)}"

    def value(self, value: Any) -> str:
        """A setting's value, without the braces and quotes of JSON."""
        if isinstance(value, Mapping):
            return ", ".join(self.setting(name, value[name]) for name in value) or "empty"
        if isinstance(value, list):
            return f"[{', '.join(map(self.value, value))}]"
        return value if isinstance(value, str) else compact(value)
