"""From what Snakemake read to a config that is right in every variation."""

from collections.abc import Mapping
from typing import Any

from gvflab.config.study import Config
from gvflab.config.validation import validated
from gvflab.config.variations import Variations


def parse(given: Mapping[str, Any]) -> Config:
    config = validated(given)
    Variations(config).check()
    return config
