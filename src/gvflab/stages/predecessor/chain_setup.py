"""What the prediction stages run on: Plinko, or a chain of the user's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from gvflab.errors import UserError
from gvflab.predecessor.methods import METHODS, WITH_FEATURES
from gvflab.predecessor.plinko import plinko
from gvflab.predecessor.prediction import Parameters, Run
from gvflab.predecessor.process import Episodes, MarkovRewardProcess
from gvflab.stages.components import component
from gvflab.stages.contract import Settings
from gvflab.streams import stream

PARAMETER_NAMES = ("alpha", "beta", "lambda", "gamma")


def parameters_of(point: Settings) -> Parameters:
    return Parameters(*(float(point[name]) for name in PARAMETER_NAMES))


@dataclass(frozen=True)
class Board:
    process: MarkovRewardProcess
    name: str = "plinko"
    salt: str | None = None
    features: Any = None
    step_limit: int | None = None

    def episodes(self, seed: int, count: int, *use: str) -> Episodes:
        """The same for every method and point. Asking for more episodes extends them."""
        rng = stream(self.name, *use, seed, salt=None if use else self.salt)
        return self.process.sample(count, rng, self.step_limit)

    def run(self, method: str, episodes: Episodes, point: Parameters) -> Run:
        linear = {"features": self.features} if method in WITH_FEATURES else {}
        return METHODS[method](episodes, point, **linear)


@contextmanager
def board_of(settings: Settings) -> Iterator[Board]:
    """Within it, what the process refuses is the user's to put right."""
    if not (chain := settings.get("chain")):
        yield Board(plinko(), salt=settings.get("salt"))
        return
    try:
        if "file" in chain:
            process = component(chain["file"], MarkovRewardProcess)()
        else:
            process = MarkovRewardProcess(chain["transitions"], chain["rewards"], chain["start"])
        features = chain.get("features", getattr(process, "features", None))
        yield Board(process, chain["name"], settings.get("salt"), features, chain.get("step_limit"))
    except ValueError as error:
        raise UserError(f"chains.{chain['name']}: {error}.") from error
