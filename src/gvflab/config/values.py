"""The kinds of value in a config, read as people really type them."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar, get_origin, get_type_hints

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    create_model,
    model_validator,
)

from gvflab.config.syntax import read_text
from gvflab.json_values import packed

T = TypeVar("T")
NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?")
WORDS = {"true": True, "false": False, "null": None, "none": None, "~": None}


def typed(value: Any) -> Any:
    """A number, a boolean or null, even if it was given as text."""
    if isinstance(value, Mapping):
        return {str(key): typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, str):
        return value
    if NUMBER.fullmatch(text := value.strip()):
        return float(text) if set(text) & set(".eE") else int(text)
    return WORDS.get(text.lower(), value)


def number(value: Any) -> Any:
    """For a setting that is a number. Pydantic would take true for 1."""
    if isinstance(value := typed(value), bool):
        raise ValueError("must be a number")
    return value


def word(value: Any) -> Any:
    """For a setting that is one of some words, which may come in any spelling."""
    value = typed(value)
    return normalise_name(value) if isinstance(value, str) else value


def as_list(value: Any) -> Any:
    """One item may go without brackets, and so may several with commas between them."""
    if isinstance(value, str):
        value = read_text(f"[{value.strip().strip('[]')}]")
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


def distinct[T](items: list[T]) -> list[T]:
    for index, item in enumerate(items):
        if item in items[:index]:
            raise ValueError(f"lists {item} twice; remove one")
    return items


def _filled[T](items: list[T]) -> list[T]:
    if not items:
        raise ValueError("is empty; list at least one item")
    return items


def normalise_name(name: object) -> str:
    return str(name).strip().lower().replace("-", "_").replace(" ", "_")


def nearest(name: object, known: Any) -> str:
    """The remedy for an unknown name."""
    by_plain = {normalise_name(each): each for each in known}
    if close := get_close_matches(normalise_name(name), by_plain, n=1):
        return f"did you mean {by_plain[close[0]]}?"
    return f"choose from {', '.join(by_plain.values())}"


def merged(base: Any, override: Any) -> Any:
    """The one merge, which is also Snakemake's: mappings merge, and anything else is replaced."""
    if not (isinstance(base, Mapping) and isinstance(override, Mapping)):
        return override
    return {**base, **{key: merged(base.get(key), value) for key, value in override.items()}}


def with_normalised_keys(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    """The mapping with its keys in one spelling. Of two spellings of a key, the later wins."""
    result: dict[str, Any] = {}
    for key, value in mapping.items():
        result = merged(result, {normalise_name(key): value})
    return result


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _any_spelling(cls, given: Any) -> Any:
        return with_normalised_keys(given) if isinstance(given, Mapping) else given or {}


def model_of(record: type) -> type[Model]:
    """The model that reads a dataclass's fields as people type them. Each must be given."""
    fields: dict[str, Any] = {}
    for name, kind in get_type_hints(record, include_extras=True).items():
        if kind is bool:
            fields[name] = bool
        elif get_origin(kind) is Literal:
            fields[name] = Annotated[kind, BeforeValidator(word)]
        else:
            fields[name] = Annotated[kind, BeforeValidator(number)]
    return create_model(record.__name__, __base__=Model, **fields)


Real = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(number)]
Positive = Annotated[Real, Field(gt=0)]
Fraction = Annotated[Real, Field(ge=0, le=1)]
Whole = Annotated[int, Field(ge=0, le=10**9), BeforeValidator(number)]
Count = Annotated[int, Field(ge=1, le=10**9), BeforeValidator(number)]
Width = Annotated[int, Field(ge=1, le=4096), BeforeValidator(number)]
Repeats = Annotated[int, Field(ge=1, le=100), BeforeValidator(number)]
Seeds = Annotated[int, Field(ge=1, le=10_000), BeforeValidator(number)]
Text = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v)]
Anything = Annotated[Any, BeforeValidator(packed)]
"""A value that reaches the user's code as it was written."""
Word = Annotated[T, BeforeValidator(normalise_name)]
Maybe = Annotated[T | None, BeforeValidator(lambda v: None if typed(v) is None else v)]
Items = Annotated[list[T], BeforeValidator(as_list)]
Filled = Annotated[Items[T], AfterValidator(_filled)]
Distinct = Annotated[Filled[T], AfterValidator(distinct)]
Grid = Annotated[Distinct[Positive], AfterValidator(sorted)]
Table = Annotated[dict[Text, T], BeforeValidator(lambda v: {} if typed(v) is None else v)]
