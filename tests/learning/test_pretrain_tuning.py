"""The choice of a pre-training step size."""

import pytest

from gvflab.auxiliary.pretrain_tuning import Candidate, winner

FAILED = "failed"


@pytest.mark.parametrize(
    ("fits", "chosen"),
    [
        ([-0.41, 0.98, -4.34], 1),
        ([0.29, -1.24, -11.36], 0),
        ([0.52, 0.6, 0.85], 2),
        ([0.99, 0.975, 0.99], 1),  # As good as the best.
        ([0.99, 0.96, 0.98], 0),  # Equally near the middle.
        ([0.9, 0.89, 0.5, 0.5, 0.91], 1),
        ([0.9, 0.9], 0),
        ([-1.4, -7.9, -41], 1),  # Nothing fits, so the least bad has no merit.
        ([0.01, -7.9, -41], 1),
        ([None, None, None], 1),
        ([FAILED, FAILED, FAILED], 1),
        ([0.5, FAILED, 0.1], 0),
        ([FAILED, FAILED, -3], 2),
    ],
)
def test_the_choice(fits, chosen):
    candidates = [
        Candidate(n, 1, 1, failed=True) if fit == FAILED else Candidate(n, fit, 1, failed=False)
        for n, fit in enumerate(fits)
    ]
    assert winner(candidates).step_size == chosen
