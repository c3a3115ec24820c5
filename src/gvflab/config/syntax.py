"""YAML as people mean it: `1e-3` is a number, `010` is ten, and quoted text stays text."""

import json
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from gvflab.errors import UserError

MAX_VALUES = 100_000
"""With aliases written out."""
TAG = "tag:yaml.org,2002:"


class _Loader(yaml.SafeLoader):
    """Without YAML 1.1's octal numbers, times and dates."""


_Loader.yaml_implicit_resolvers = {
    first: [each for each in some if each[0].removeprefix(TAG) in ("bool", "null", "merge")]
    for first, some in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
for kind, pattern, firsts in (
    ("null", "None", "N"),
    ("int", r"[-+]?\d[\d_]*|0x[\da-fA-F]+", "-+0123456789"),
    ("float", r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?\.(?i:inf|nan)", "-+.0123456789"),
):
    _Loader.add_implicit_resolver(TAG + kind, re.compile(f"(?:{pattern})$"), list(firsts))
_Loader.add_constructor(
    TAG + "int", lambda _, node: int(node.value.replace("_", ""), 16 if "x" in node.value else 10)
)


def read_file(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        # JSON is YAML, but for its tabs.
        config = read_text(json.dumps(json.loads(text)) if path.suffix == ".json" else text)
        if not isinstance(config, dict):
            raise ValueError("it must be a mapping, such as `seeds: 5`")
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read the config {path}: {error}") from None
    return config


def readable(*candidates: str) -> str:
    """For a Snakefile: the first file that exists. Snakemake would fail on it without its name."""
    path = next((each for each in candidates if Path(each).exists()), candidates[-1])
    try:
        if Path(path).exists():
            read_file(Path(path))
    except UserError as error:
        sys.exit(str(error))
    return path


def check_command_line() -> None:
    """For a profile, which is all that Snakemake reads before the files of ``--configfile``."""
    option = ""
    for word in sys.argv[1:]:
        if word.startswith("-"):
            option, _, word = word.partition("=")
        if word and option.startswith("--configfile") and not Path(readable(word)).exists():
            sys.exit(f"Cannot read the config {word}: there is no such file.")


def read_text(text: str) -> Any:
    try:
        loader = _Loader(text)
        if (root := loader.get_single_node()) and _checked_size(root) > MAX_VALUES:
            raise ValueError(f"with its aliases written out, it has over {MAX_VALUES:,} values")
        return root and loader.construct_document(root)
    except yaml.YAMLError as error:
        raise ValueError(str(error).replace('in "<unicode string>", ', "")) from None
    except RecursionError:
        raise ValueError("a value contains itself, or is nested too deeply") from None
    finally:
        _checked_size.cache_clear()


@cache
def _checked_size(node: yaml.Node) -> int:
    """YAML would keep only the last of two equal keys."""
    if isinstance(node, yaml.ScalarNode):
        return 1
    if isinstance(node, yaml.SequenceNode):
        return 1 + sum(map(_checked_size, node.value))
    lines: dict[tuple[str, str], int] = {}
    for key, _ in node.value:
        name, line = (key.tag, str(key.value)), key.start_mark.line + 1
        if name in lines and key.tag != TAG + "merge":
            raise ValueError(f"{key.value} is given twice, on lines {lines[name]} and {line}")
        lines[name] = line
    return 1 + sum(_checked_size(each) for pair in node.value for each in pair)
