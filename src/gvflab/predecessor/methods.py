"""The prediction methods that the Plinko study compares, by name."""

from collections.abc import Callable, Mapping
from functools import partial

from gvflab.predecessor.linear import td_lambda, td_pf
from gvflab.predecessor.prediction import Run
from gvflab.predecessor.tabular import AS_DERIVED, AS_LISTED, td_pr

METHODS: Mapping[str, Callable[..., Run]] = {
    "td_lambda": td_lambda,
    "td_pr_listed": partial(td_pr, reading=AS_LISTED),
    "td_pr_derived": partial(td_pr, reading=AS_DERIVED),
    "td_pf": td_pf,
}
WITH_FEATURES = ("td_lambda", "td_pf")
"""The methods that can use features. TD-PR is always tabular."""
