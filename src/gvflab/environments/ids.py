"""What planning must know about a Gymnasium id, without making the environment."""

from dataclasses import dataclass
from difflib import get_close_matches
from importlib.util import find_spec
from typing import Literal

from gvflab.environments.environment import UNREGISTERED_LIMIT
from gvflab.errors import UserError

MINATAR_GAMES = {
    "Asterix": "asterix",
    "Breakout": "breakout",
    "Freeway": "freeway",
    "Seaquest": "seaquest",
    "SpaceInvaders": "space_invaders",
}
"""Each game's name in an id, and its module in the `minatar` package."""
MINATAR_IDS = {
    f"MinAtar/{name}-v{version}": {"game": game, "use_minimal_action_set": version == 1}
    for name, game in MINATAR_GAMES.items()
    for version in (0, 1)
}
"""The arguments that each id stands for."""
MINATAR_LIMIT = 5000
"""MinAtar sets no time limit. Freeway ends by itself, on its 2,501st step."""


@dataclass(frozen=True)
class KnownId:
    id: str
    """As it is registered."""
    family: Literal["minatar", "minigrid", "other"]
    step_limit: int
    solved_at: float | None


def look_up(id: str) -> KnownId:
    """An id of Gymnasium, MiniGrid or MinAtar, in any letter case."""
    for known in MINATAR_IDS:
        if known.lower() == id.lower():
            require_minatar(known)
            return KnownId(known, "minatar", MINATAR_LIMIT, None)

    import gymnasium  # Only studies that name one of their ids pay for these imports.
    import minigrid

    gymnasium.register_envs(minigrid)
    for known, spec in gymnasium.registry.items():
        if known.lower() == id.lower():
            limit = spec.max_episode_steps or UNREGISTERED_LIMIT
            if str(spec.entry_point).startswith("minigrid"):
                return KnownId(known, "minigrid", limit, spec.reward_threshold)
            return KnownId(known, "other", limit, spec.reward_threshold)

    spellings = {known.lower(): known for known in (*gymnasium.registry, *MINATAR_IDS)}
    remedy = "write another package's id as package:Name-v0"
    if close := get_close_matches(id.lower(), spellings, n=1):
        remedy = f"did you mean {spellings[close[0]]}?"
    raise UserError(f"{id} is not a registered Gymnasium id; {remedy}")


def require_minatar(id: str) -> None:
    if find_spec("minatar") is None:
        raise UserError(
            f"{id} needs MinAtar. Install gvflab with its `minatar` extra, or run "
            "`pip install minatar`"
        )
