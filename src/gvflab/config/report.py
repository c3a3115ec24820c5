"""What a study asks, and the contrasts that answer it."""

from typing import Annotated

from pydantic import AfterValidator

from gvflab.config.values import Items, Maybe, Model, Text, distinct


def _pair(conditions: list[str]) -> list[str]:
    if len(conditions) != 2:
        raise ValueError("should be a pair of conditions, as in contrasts: [[greedy, random]]")
    return conditions


Contrast = Annotated[Items[Text], AfterValidator(_pair)]


class Report(Model):
    title: Maybe[Text]
    question: Maybe[Text]
    contrasts: Annotated[Items[Contrast], AfterValidator(distinct)]
