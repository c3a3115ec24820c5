import numpy as np
import pytest

from gvflab.predecessor.plinko import Plinko
from gvflab.predecessor.process import MarkovRewardProcess


def random_absorbing_chain(seed, size=5):
    """It has cycles, self-loops, uneven starts and a reward for every transition."""
    rng = np.random.default_rng(seed)
    transitions = rng.dirichlet(np.ones(size), size) * rng.uniform(0.6, 0.9, (size, 1))
    rewards = rng.uniform(-1, 1, (size, size + 1))
    return MarkovRewardProcess(transitions, rewards, rng.dirichlet(np.ones(size)))


@pytest.fixture(params=["plinko", 0, 1, 2])
def process(request):
    return Plinko() if request.param == "plinko" else random_absorbing_chain(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
