"""How figures look."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic.color import COLORS_BY_NAME

from gvflab.config.values import Count, Distinct, Maybe, Model, Table, Text, Word


def _colour(text: str) -> str:
    text = text.strip().lower()
    if not (text in COLORS_BY_NAME or re.fullmatch(r"#([\da-f]{3}){1,2}", text)):
        raise ValueError("should be a CSS colour's name, or be like '#0072b2', in quotes")
    return text


class Figure(Model):
    title: Maybe[Text | Table[Text]]
    width: Maybe[Annotated[Count, Field(ge=150, le=5000)]]
    height: Maybe[Annotated[Count, Field(ge=40, le=5000)]]
    colours: Table[Annotated[Text, BeforeValidator(str), AfterValidator(_colour)]]
    x_axis: Maybe[Word[Literal["episodes", "steps"]]]
    curves: Maybe[Distinct[Text]]
    notes: bool
    smoothing: Maybe[Annotated[Count, Field(le=5000)]]
