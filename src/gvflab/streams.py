"""Random streams, named after the experiment that they serve."""

import hashlib
import json
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


def stream(*identity: object, salt: str | None = None) -> np.random.Generator:
    """The generator of one experiment, such as ``stream("run", "acrobot", "greedy", 7)``.

    Equal identities give equal numbers, and different ones independent numbers. No code hash
    enters, so a refactoring reproduces the same results. A `salt` gives fresh numbers.
    """
    if salt:
        identity += (salt,)
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


@contextmanager
def seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """Seed Python's, NumPy's and PyTorch's global generators for users' code, and put them back."""
    seed = int(rng.integers(2**32))
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            gpus = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
            restore.enter_context(torch.random.fork_rng(gpus))
            torch.manual_seed(seed)
        yield
