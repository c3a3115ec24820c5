"""What a name in the config stands for: something built in, a Gymnasium id or a user's file."""

import os
import re
from pathlib import Path
from typing import Any

from gvflab.config.values import nearest, plain
from gvflab.environments.built_in import ENVIRONMENTS

BUILT_IN: dict[str, tuple[str, ...]] = {
    "environments": tuple(ENVIRONMENTS),
    "policies": ("random", "sticky", "main_task", "greedy"),
    "cumulants": ("observation", "difference"),
    "encoders": (),
    "baselines": ("scratch", "untrained"),
    "controls": ("equal_steps", "action_values"),
    "studies": ("auxiliary", "predecessor"),
}
EXTENSIBLE = ("environments", "policies", "cumulants", "encoders")
GYMNASIUM_ID = re.compile(r".+-[vV]\d+|\w+(\.\w+)*:[\w/-]+")


def is_file(entry: str) -> bool:
    return entry.endswith(".py")


def name_of(entry: str) -> str:
    return Path(entry).stem if is_file(entry) else entry


def resolve(kind: str, entry: str) -> str:
    """The one spelling of an entry of the list `kind`."""
    entry = entry.strip()
    if plain(entry) in BUILT_IN[kind]:
        return plain(entry)
    if kind not in EXTENSIBLE:
        raise ValueError(f"{entry} is unknown; {nearest(entry, BUILT_IN[kind])}")
    if kind == "environments" and GYMNASIUM_ID.fullmatch(entry):
        return entry if ":" in entry else str(registered(entry).id)
    wanted = Path(entry if is_file(entry) else f"{entry}.py").expanduser()
    beside = sorted(wanted.parent.glob("*.py"), key=lambda path: path != wanted)
    for path in beside:
        if plain(path.name) == plain(wanted.name):
            if plain(path.stem) in (*BUILT_IN[kind], *BUILT_IN["baselines"]):
                raise ValueError(f"{path} has a built-in's name; rename the file")
            return os.path.relpath(path)
    known = [*BUILT_IN[kind], *map(str, beside)]
    remedy = nearest(entry, known) if known else "give the path of a .py file"
    raise ValueError(f"{entry} is not built in, and there is no file {wanted}; {remedy}")


def registered(id: str) -> Any:
    """Gymnasium's record of an id, in any letter case."""
    import gymnasium  # Only studies that name an id pay for these imports.
    import minigrid

    gymnasium.register_envs(minigrid)
    for known, spec in gymnasium.registry.items():
        if known.lower() == id.lower():
            return spec
    close = nearest(id, gymnasium.registry)
    remedy = close if close.endswith("?") else "write another package's id as package:Name-v0"
    raise ValueError(f"{id} is not a registered Gymnasium id; {remedy}")
