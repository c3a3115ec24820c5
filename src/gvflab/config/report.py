"""What a study asks, and the contrasts that answer it."""

from collections.abc import Collection
from typing import Annotated

from pydantic import AfterValidator

from gvflab import curve_words
from gvflab.config.values import Items, Maybe, Model, Text, distinct
from gvflab.curve_id import CurveId
from gvflab.errors import UserError


def _pair(conditions: list[str]) -> list[str]:
    if len(conditions) != 2:
        raise ValueError("should be a pair of conditions, as in contrasts: [[greedy, random]]")
    return conditions


Contrast = Annotated[Items[Text], AfterValidator(_pair)]


class Report(Model):
    title: Maybe[Text]
    question: Maybe[Text]
    contrasts: Annotated[Items[Contrast], AfterValidator(distinct)]

    def check_contrasts(self, curves: Collection[CurveId], context: str = "") -> None:
        """Refuse a contrast that names no two of these curves. `context` starts the message."""
        for first, second in self.contrasts:
            problem = f"{context}report.contrasts cannot compare {first} with {second}."
            try:
                pairs = curve_words.pairs(first, second, curves)
            except UserError as error:
                raise UserError(f"{problem} {error}") from None
            if not pairs:
                raise UserError(f"{problem} No two curves of one environment differ just so.")
