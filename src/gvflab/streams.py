"""Random streams, named after the experiment that they serve."""

import hashlib
import json

import numpy as np


def stream(*identity: object, salt: str | None = None) -> np.random.Generator:
    """The generator of one experiment, such as ``stream("run", "acrobot", "greedy", 7)``.

    Equal identities give equal numbers, and different ones independent numbers. No code hash
    enters, so a refactoring reproduces the same results. A `salt` gives fresh numbers.
    """
    identity += (salt,) if salt else ()
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))
