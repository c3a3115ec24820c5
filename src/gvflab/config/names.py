"""What a name in the config stands for: something built in, a Gymnasium id or a user's file."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from gvflab.config.values import Text, nearest, normalise_name
from gvflab.entries import is_file, name_of
from gvflab.environments.built_in import ENVIRONMENTS
from gvflab.environments.ids import KnownId, look_up
from gvflab.errors import UserError

BUILT_IN: dict[str, tuple[str, ...]] = {
    "environments": tuple(ENVIRONMENTS),
    "policies": ("random", "sticky", "main_task", "greedy"),
    "cumulants": ("observation", "difference", "reward"),
    "objectives": (),
    "encoders": (),
    "baselines": ("scratch", "untrained"),
    "controls": ("equal_steps", "action_values"),
    "studies": ("auxiliary", "predecessor"),
}
EXTENSIBLE = ("environments", "policies", "cumulants", "objectives", "encoders")
GYMNASIUM_ID = re.compile(r".+-[vV]\d+|\w+(\.\w+)*:[\w/-]+")


def resolve(kind: str, entry: str) -> str:
    """The one spelling of an entry of the list `kind`."""
    entry = entry.strip()
    if normalise_name(entry) in BUILT_IN[kind]:
        return normalise_name(entry)
    if kind not in EXTENSIBLE:
        raise ValueError(f"{entry} is unknown; {nearest(entry, BUILT_IN[kind])}")
    if kind == "environments" and GYMNASIUM_ID.fullmatch(entry):
        return entry if ":" in entry else known_id(entry).id
    wanted = Path(entry if is_file(entry) else f"{entry}.py").expanduser()
    beside = sorted(wanted.parent.glob("*.py"), key=lambda path: path != wanted)
    for path in beside:
        if normalise_name(path.name) == normalise_name(wanted.name):
            if normalise_name(path.stem) in (*BUILT_IN[kind], *BUILT_IN["baselines"]):
                raise ValueError(f"{path} has a built-in's name; rename the file")
            return os.path.relpath(path)
    known = [*BUILT_IN[kind], *map(str, beside)]
    remedy = nearest(entry, known) if known else "give the path of a .py file"
    raise ValueError(f"{entry} is not built in, and there is no file {wanted}; {remedy}")


def unlisted_file(given: str, known: Iterable[str]) -> str:
    """The name of a file that has settings in the config, though the lists may leave it out."""
    try:
        return name_of(resolve("encoders", given))
    except ValueError:
        raise ValueError(f"{given} is unknown; {nearest(given, known)}") from None


def mentioned(settings: Any, key: str = "") -> Iterator[str]:
    """The environments that `pretrain_on` or `cartpole.environment` name, anywhere in settings."""
    names_one = normalise_name(key).endswith(("pretrain_on", "environment"))
    if isinstance(settings, Mapping) and not normalise_name(key).endswith(("options", "arguments")):
        for name, value in settings.items():
            yield from mentioned(value, str(name))
    elif isinstance(settings, list) and names_one:
        for value in settings:
            yield from mentioned(value, key)
    elif isinstance(settings, str) and names_one:
        with suppress(ValueError):  # The setting's own check says what is wrong.
            yield name_of(resolve("environments", settings))


def known_id(id: str) -> KnownId:
    """What is known of a Gymnasium id, in any letter case."""
    try:
        return look_up(id)
    except UserError as error:
        raise ValueError(str(error)) from None  # Pydantic then names the setting.


EnvironmentEntry = Annotated[Text, AfterValidator(lambda entry: resolve("environments", entry))]
PolicyEntry = Annotated[Text, AfterValidator(lambda entry: resolve("policies", entry))]
