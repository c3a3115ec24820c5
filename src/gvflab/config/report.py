"""What a study asks, and the contrasts that answer it."""

from collections.abc import Collection, Iterator
from itertools import product
from typing import Annotated

from pydantic import AfterValidator

from gvflab import curve_words
from gvflab.config.names import BUILT_IN, EnvironmentEntry
from gvflab.config.values import Items, Maybe, Model, Text, distinct
from gvflab.curve_id import CurveId
from gvflab.errors import UserError


def _pair(conditions: list[str]) -> list[str]:
    if len(conditions) != 2:
        raise ValueError("should be a pair of conditions, as in contrasts: [[greedy, random]]")
    return conditions


Contrast = Annotated[Items[Text], AfterValidator(_pair)]


def _built_in_beside(curves: Collection[CurveId]) -> Iterator[CurveId]:
    """Every built-in condition, in each environment and at each point of the sweeps."""
    places = (
        curve._replace(policy="", cumulant=None, control=None, named=None) for curve in curves
    )
    for place in dict.fromkeys(places):
        for baseline in BUILT_IN["baselines"]:
            yield place._replace(policy=baseline)
        for policy, cumulant in product(BUILT_IN["policies"], BUILT_IN["cumulants"]):
            yield place._replace(policy=policy, cumulant=cumulant)


class Report(Model):
    title: Maybe[Text]
    question: Maybe[Text]
    contrasts: Annotated[Items[Contrast], AfterValidator(distinct)]
    apart: Annotated[Items[EnvironmentEntry], AfterValidator(distinct)]
    """The environments that are left out of each contrast's effect across environments."""

    def check_contrasts(self, curves: Collection[CurveId], context: str = "") -> None:
        """Refuse a contrast that can name no two curves. `context` starts the message.

        One config serves several selections, so it may name built-in conditions that are left out.
        """
        if not self.contrasts:
            if self.apart:
                raise UserError(f"{context}report.apart has no effect without report.contrasts.")
            return
        possible = dict.fromkeys([*curves, *_built_in_beside(curves)])
        for first, second in self.contrasts:
            problem = f"{context}report.contrasts cannot compare {first} with {second}."
            try:
                pairs = curve_words.pairs(first, second, possible)
            except UserError as error:
                raise UserError(f"{problem} {error}") from None
            if not pairs:
                raise UserError(f"{problem} No two curves of one environment differ just so.")
