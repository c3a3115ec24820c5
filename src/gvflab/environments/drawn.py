"""A MiniGrid task as the pixels of its whole grid, with each frame drawn only once."""

from collections import UserDict
from collections.abc import Callable
from copy import copy, deepcopy
from functools import cached_property, partial
from typing import Any

from minigrid.minigrid_env import MiniGridEnv

from gvflab.arrays import Array

TILE_PIXELS = 8
CACHE_BYTES = 100e6


class _OnDemand(UserDict[str, Any]):
    """MiniGrid's own observation, which takes ten times as long as its step and is seldom read."""

    def __init__(self, make: Callable[[], dict[str, Any]]) -> None:
        self._make = make

    @cached_property
    def data(self) -> dict[str, Any]:  # type: ignore[override]
        return self._make()


class Drawn:
    def __init__(self, grid: MiniGridEnv, wrapped: bool) -> None:
        """A wrapper may keep MiniGrid's own observation for later, so then it is made at once."""
        self.grid, self._frames = grid, dict[object, Array]()
        self.shape = (grid.height * TILE_PIXELS, grid.width * TILE_PIXELS, 3)
        own = ("get_frame", "get_full_render")
        self._standard = all(getattr(type(grid), n) is getattr(MiniGridEnv, n) for n in own)
        if not wrapped:
            grid.gen_obs = partial(_OnDemand, grid.gen_obs)

    def frame(self, view: Callable[[Array], Array]) -> Array:
        """A frame that is shown again is the same read-only array."""
        grid, frames = self.grid, self._frames
        if not self._standard:
            return view(grid.get_frame(highlight=False, tile_size=TILE_PIXELS))
        # MiniGrid's own cache of tiles goes by the same encoding.
        key = (
            *grid.agent_pos,
            grid.agent_dir,
            *[cell and cell.encode() for cell in grid.grid.grid],
        )
        if (frame := frames.pop(key, None)) is None:
            frame = view(grid.grid.render(TILE_PIXELS, grid.agent_pos, grid.agent_dir))
            frame.flags.writeable = False
            if len(frames) * frame.nbytes > CACHE_BYTES:
                del frames[next(iter(frames))]
        frames[key] = frame  # Last, as the most recent.
        return frame

    def __deepcopy__(self, memo: dict[int, Any]) -> "Drawn":
        """A copy of the task shares its frames."""
        twin = copy(self)
        twin.grid = deepcopy(self.grid, memo)
        return twin
