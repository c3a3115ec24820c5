"""What people are shown for a name."""

from collections.abc import Mapping
from typing import Any

from gvflab.curve_id import CurveId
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
        parts = [self.condition(identity), cumulant and self.name(cumulant), identity.swept]
        return ", ".join(filter(None, parts))
