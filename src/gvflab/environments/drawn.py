"""A MiniGrid task as pixels, with each frame drawn only once."""

from abc import ABC, abstractmethod
from collections import UserDict
from collections.abc import Callable, Hashable
from copy import copy, deepcopy
from functools import cached_property, partial
from typing import Any, Self

from minigrid.core.grid import Grid
from minigrid.minigrid_env import MiniGridEnv

from gvflab.arrays import Array

TILE_PIXELS = 8
CACHE_BYTES = 100e6
DRAWING_METHODS = (
    "get_frame",
    "get_full_render",
    "get_pov_render",
    "gen_obs_grid",
    "get_view_exts",
)
FACING_UP = 3


class _OnDemand(UserDict[str, Any]):
    """MiniGrid's own observation, which takes ten times as long as its step and is seldom read."""

    def __init__(self, make: Callable[[], dict[str, Any]]) -> None:
        self._make = make

    @cached_property
    def data(self) -> dict[str, Any]:  # type: ignore[override]
        return self._make()


def observe_on_demand(task: MiniGridEnv) -> None:
    """Only for a task without wrappers, since a wrapper may keep an observation for later."""
    task.gen_obs = partial(_OnDemand, task.gen_obs)


class Drawn(ABC):
    def __init__(self, task: MiniGridEnv, tile_size: int, highlight: bool) -> None:
        self.task = task
        self.tile_size = tile_size
        self.highlight = highlight
        self.frames: dict[Hashable, Array] = {}
        # A subclass that draws in its own way may show what no key holds.
        self._standard = all(
            getattr(type(task), name) is getattr(MiniGridEnv, name) for name in DRAWING_METHODS
        )

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int, int]:
        """Of a frame."""

    @abstractmethod
    def pixels(self) -> Array:
        """The present frame, in bytes, as MiniGrid draws it."""

    @abstractmethod
    def _key(self) -> Hashable:
        """All that decides the frame. MiniGrid's own cache of tiles also goes by `encode`."""

    def frame(self, scale: Callable[[Array], Array]) -> Array:
        """The present frame, scaled. One that is shown again is the same read-only array."""
        if not self._standard:
            return scale(self.pixels())
        key = self._key()
        frame = self.frames.pop(key, None)
        if frame is None:
            frame = scale(self.pixels())
            frame.flags.writeable = False
            if len(self.frames) * frame.nbytes > CACHE_BYTES:
                least_recent = next(iter(self.frames))
                del self.frames[least_recent]
        self.frames[key] = frame
        return frame

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy of the task shares its frames."""
        twin = copy(self)
        twin.task = deepcopy(self.task, memo)
        return twin


class WholeGrid(Drawn):
    @property
    def shape(self) -> tuple[int, int, int]:
        return self.task.height * self.tile_size, self.task.width * self.tile_size, 3

    def pixels(self) -> Array:
        task = self.task
        image: Array
        if self._standard and not self.highlight:  # `get_frame` would work the highlight out too.
            image = task.grid.render(self.tile_size, task.agent_pos, task.agent_dir)
        else:
            image = task.get_frame(highlight=self.highlight, tile_size=self.tile_size)
        return image

    def _key(self) -> Hashable:
        task = self.task
        cells = [cell.encode() if cell else None for cell in task.grid.grid]
        return *task.agent_pos, task.agent_dir, *cells


class AgentView(Drawn):
    """The square in front of the agent, without what walls hide."""

    @property
    def shape(self) -> tuple[int, int, int]:
        side = self.task.agent_view_size * self.tile_size
        return side, side, 3

    def pixels(self) -> Array:
        image: Array = self.task.get_frame(self.highlight, self.tile_size, agent_pov=True)
        return image

    def pixels_of(self, codes: Array) -> Array:
        """The frame that goes with the `image` of MiniGrid's own observation."""
        square, visible = Grid.decode(codes)
        agent = square.width // 2, square.height - 1
        image: Array = square.render(
            self.tile_size, agent, FACING_UP, visible if self.highlight else None
        )
        return image

    def _key(self) -> Hashable:
        """The square is read where it lies, since turning and shading it would take far longer."""
        task, grid = self.task, self.task.grid
        left, top, right, bottom = map(int, task.get_view_exts())
        beyond_edge = min(left, 0), min(top, 0), max(right - grid.width, 0)
        left, right = max(left, 0), min(right, grid.width)
        cells = [task.carrying]
        for row in range(max(top, 0), min(bottom, grid.height)):
            cells += grid.grid[row * grid.width + left : row * grid.width + right]
        return task.agent_dir, beyond_edge, *[cell.encode() if cell else None for cell in cells]
