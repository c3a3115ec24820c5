"""From config files and ``--config`` to a config, merged as Snakemake merges them.

They are read again here, because Snakemake drops a repeated key and the types of nested overrides.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from gvflab.config.parsing import parse
from gvflab.config.study import Config
from gvflab.config.syntax import read_file, read_text
from gvflab.config.values import merged, typed
from gvflab.errors import UserError
from gvflab.store import configs


def read_config(
    files: Sequence[Path | str] = (),
    overrides: Iterable[str | Mapping[str, Any]] = (),
    bases: Sequence[Path | str] = ("config.yaml",),
) -> Config:
    """The files and each ``key=value`` merge with each other first, and then into the bases.

    A saved config is whole, so it takes the place of the bases and of the files before it.
    """
    own = (read_file(path) for path in map(Path, bases) if path.exists())
    base, layers = None, list[Any]()
    for path in map(Path, files):
        if configs.is_saved(path):
            base, layers = configs.load(path), []
        else:
            layers.append(read_file(path))
    layers += [_override(each) if isinstance(each, str) else each for each in overrides]
    return parse(merged(base or reduce(merged, own, {}), reduce(merged, layers, {})))


def as_typed(given: Mapping[str, Any], words: Sequence[str]) -> list[str | Mapping[str, Any]]:
    """Snakemake's overrides as the command line had them, or else as near as can be told."""
    from snakemake.cli import parse_config

    found: list[str | Mapping[str, Any]] = []
    for key, value in given.items():
        own = [word for word in words if word.startswith(f"{key}=")]
        found += own if parse_config(own) == {key: value} else [{key: typed(value)}]
    return found


def _override(word: str) -> dict[str, Any]:
    key, equals, text = word.partition("=")
    try:
        if not equals:
            raise ValueError("write it as name=value")
        return {key: read_text(text)}
    except ValueError as error:
        raise UserError(f"Cannot read the config's override {word}: {error}") from None
