"""What a learner looked like inside, over the course of its training."""

import numpy as np

from gvflab.arrays import Array
from gvflab.learners.learner import Learner, UpdateStats

RECORDS = 40
COLUMNS = {"progress": np.float64, "episode": np.int32, "step": np.int64}
COLUMNS |= dict.fromkeys(UpdateStats._fields, np.float32)


class History:
    """A record whenever an episode completes another fortieth of the budget."""

    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.latest = UpdateStats()
        self._records: list[tuple[float, ...]] = []
        self._parts_done = 0

    def note(self, episodes: int, share_done: float) -> None:
        # 1e-9 makes up for rounding, as in 0.575 * 40 < 23.
        if (parts_done := int(share_done * RECORDS + 1e-9)) > self._parts_done:
            self._parts_done = parts_done
            self.latest = self.learner.update_stats()
            self._records.append((share_done, episodes, self.learner.steps, *self.latest))

    def columns(self) -> dict[str, Array]:
        table = np.reshape(self._records, (-1, len(COLUMNS)))
        with np.errstate(over="ignore"):
            return {name: table[:, n].astype(COLUMNS[name]) for n, name in enumerate(COLUMNS)}
