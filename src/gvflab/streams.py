"""Random streams, named after the experiment that they serve."""

import hashlib
import json
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def stream(*identity: object, salt: str | None = None) -> np.random.Generator:
    """The generator of one experiment, such as ``stream("run", "acrobot", "greedy", 7)``.

    Equal identities give equal numbers, and different ones independent numbers. No code hash
    enters, so a refactoring reproduces the same results. A `salt` gives fresh numbers.
    """
    identity += (salt,) if salt else ()
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


@contextmanager
def seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """For users' code that draws from Python's, NumPy's or PyTorch's global generator."""
    seed, torch = int(rng.integers(2**32)), sys.modules.get("torch")
    before = random.getstate(), np.random.get_state(), torch and torch.get_rng_state()
    random.seed(seed)
    np.random.seed(seed)
    if torch:
        torch.manual_seed(seed)
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])
        if torch:
            torch.set_rng_state(before[2])
