"""From what Snakemake read to a config that is right in every variation."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from gvflab.config.study import Config
from gvflab.config.validation import refusal, validated
from gvflab.config.values import with_normalised_keys
from gvflab.config.variations import Variations
from gvflab.entries import is_file, name_of


def parse(given: Mapping[str, Any]) -> Config:
    config = validated(given)
    Variations(config).check()
    _check_namesakes(with_normalised_keys(given), config)
    return config


def _check_namesakes(given: Mapping[str, Any], config: Config) -> None:
    """`options` and `tasks` go by a file's name, so they cannot tell two namesakes apart."""
    for section in "options", "tasks":
        if not isinstance(given.get(section), Mapping):
            continue
        for key in filter(is_file, map(str, given[section])):
            used = _files(config.model_dump(exclude={"options", "labels", "figure", "report"}))
            namesakes = {os.path.relpath(path) for path in used if name_of(path) == name_of(key)}
            if len(namesakes) > 1:
                raise refusal(
                    f"{section}.{key} would hold for {' and '.join(sorted(namesakes))} alike, "
                    f"since they have one name. Write {section}.{name_of(key)} if you mean both; "
                    "or else rename a file, or put the settings in each condition"
                )


def _files(value: Any) -> Iterator[str]:
    if isinstance(value, str) and is_file(value):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _files(item)
