"""What the prediction stages share: from a chain's spec to its episodes and runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from gvflab.errors import UserError
from gvflab.predecessor.methods import METHODS, WITH_FEATURES
from gvflab.predecessor.prediction import Parameters, Run
from gvflab.predecessor.process import Episodes, MarkovRewardProcess
from gvflab.specs.predecessor import Arrays, ChainJobSpec, Point
from gvflab.stages.components import construct
from gvflab.streams import stream


def parameters_of(point: Point) -> Parameters:
    return Parameters(point.alpha, point.beta, point.lambda_, point.gamma)


@dataclass(frozen=True)
class ChainProblem:
    process: MarkovRewardProcess
    name: str
    salt: str | None
    features: Any
    step_limit: int | None

    def episodes(self, seed: int, count: int) -> Episodes:
        """They are the same for every method and point. Asking for more extends them."""
        rng = stream(self.name, seed, salt=self.salt)
        return self.process.sample(count, rng, self.step_limit)

    def tuning_episodes(self, seed: int, count: int) -> Episodes:
        return self.process.sample(count, stream(self.name, "tuning", seed), self.step_limit)

    def run(self, method: str, episodes: Episodes, point: Parameters) -> Run:
        if method in WITH_FEATURES:
            return METHODS[method](episodes, point, features=self.features)
        return METHODS[method](episodes, point)


@contextmanager
def open_chain(spec: ChainJobSpec) -> Iterator[ChainProblem]:
    """Within this context, what the process refuses is the user's to put right."""
    chain = spec.chain
    try:
        if isinstance(given := chain.process, Arrays):
            process = MarkovRewardProcess(given.transitions, given.rewards, given.start)
        else:
            process = construct(given.component, MarkovRewardProcess)
        features = chain.features
        if features is None:
            features = getattr(process, "features", None)
        yield ChainProblem(process, chain.name, spec.salt, features, chain.step_limit)
    except ValueError as error:
        raise UserError(f"chains.{chain.name}: {error}.") from error
