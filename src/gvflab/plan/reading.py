"""From config files and ``--config`` to a config, as Snakemake merges them."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from gvflab.config.parsing import parse
from gvflab.config.study import Config
from gvflab.config.values import merged
from gvflab.errors import UserError
from gvflab.store import configs


def layered(base: Mapping[str, Any], files: Sequence[Path], overrides: Mapping[str, Any]) -> Config:
    """Snakemake merges the files and the overrides with each other first, and then into the base.

    A saved config is whole, so it takes the place of the base and of the files before it.
    """
    layers: list[Any] = []
    for path in files:
        if configs.is_saved(path):
            base, layers = configs.load(path), []
        else:
            layers.append(_load(path))
    return parse(merged(base, reduce(merged, [*layers, overrides])))


def read_config(files: Sequence[Path | str] = (), overrides: Sequence[str] = ()) -> Config:
    """`config.yaml`, then each of the files, then each ``key=value``."""
    from snakemake.cli import parse_config  # Slow to import, and readers of a build can do without.

    try:
        given = parse_config(list(overrides))
    except ValueError as error:
        raise UserError(f"Cannot read the config: {error}") from None
    own = Path("config.yaml")
    return layered(_load(own) if own.exists() else {}, list(map(Path, files)), given)


def _load(path: Path) -> Any:
    from snakemake.common.configfile import load_configfile
    from snakemake.exceptions import WorkflowError

    try:
        return load_configfile(path)
    except (WorkflowError, OSError, ValueError) as error:
        raise UserError(f"Cannot read the config {path}: {error}") from None
