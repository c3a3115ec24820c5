"""Intervals and tests, against SciPy, closed forms and simulation."""

import numpy as np
import pytest
from scipy import stats

from gvflab.analysis.curves import Curve
from gvflab.analysis.smoothing import bin_centres, binned
from gvflab.analysis.statistics import (
    between_share,
    contrast,
    half_width,
    holm,
    mean_difference,
    rank_correlation,
)
from gvflab.identity import Identity


def curve(values, blocks):
    runs = np.arange(len(values))
    return Curve(Identity("a", "b"), "steps", values, runs, blocks, runs < 0, [])


def test_duplicating_an_encoders_seeds_does_not_narrow_the_interval():
    values, blocks = np.random.default_rng(0).normal(size=(30, 5)), np.arange(30) // 3
    once, often = curve(values, blocks), curve(np.tile(values, (4, 1)), np.tile(blocks, 4))
    widths = [half_width(each.units(each.values), 0.95) for each in (once, often)]
    np.testing.assert_allclose(*widths)
    means = values.reshape(10, 3, 5).mean(1)
    expected = stats.ttest_1samp(means, 0).confidence_interval(0.95).high - means.mean(0)
    np.testing.assert_allclose(widths[0], expected)


def test_the_last_bin_may_be_short():
    np.testing.assert_allclose(binned(np.arange(1.0, 22))[-2:], [19.5, 21])
    assert bin_centres(400)[0] == 3


@pytest.mark.parametrize("paired", [False, True])
def test_the_interval_ends_where_the_rank_test_changes_its_mind(paired):
    x, y = np.random.default_rng(1).normal(size=(2, 10))
    low, high = contrast(x, y, True, 0.95, paired).interval

    def p(shift):
        if paired:
            return stats.wilcoxon(x - shift, y, method="asymptotic", correction=True).pvalue
        return stats.mannwhitneyu(x - shift, y, method="exact").pvalue

    assert p(low - 1e-9) < 0.05 < p(low + 1e-9)
    assert p(high + 1e-9) < 0.05 < p(high - 1e-9)


def test_a_contrast_by_hand():
    x, y = np.array([1.0, 2, 5]), np.array([2.0, 6, 9])
    fewer, more = contrast(x, y, True, 0.95), contrast(x, y, False, 0.95)
    assert (fewer.difference, fewer.interval) == (-4, None)
    assert (fewer.improvement, more.improvement) == pytest.approx((7.5 / 9, 1.5 / 9))
    assert (fewer.better, more.better) == (True, False)


def test_welch():
    x, y = np.array([1.0, 2, 5, 7]), np.array([2.0, 6, 19])
    _, *interval = mean_difference(x, y, 0.9).values()
    assert interval == pytest.approx(
        stats.ttest_ind(x, y, equal_var=False).confidence_interval(0.9)
    )


def test_holm():
    np.testing.assert_allclose(holm([0.04, 0.01, 0.03, 0.6]), [0.09, 0.04, 0.09, 0.6])


def test_the_share_of_variance_between_encoders():
    rng, blocks = np.random.default_rng(0), np.arange(9000) // 3
    scores = rng.normal(size=3000)[blocks] + np.sqrt(3) * rng.normal(size=9000)
    assert between_share(scores, blocks) == pytest.approx(0.25, abs=0.03)
    assert between_share(scores[:3], blocks[:3]) is None


def test_a_rank_correlations_interval_covers_the_truth():
    rng, truth = np.random.default_rng(0), 6 / np.pi * np.arcsin(0.3)
    samples = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], (400, 50))
    found = [rank_correlation(*sample.T, 0.95) for sample in samples]
    assert np.mean([each["low"] < truth < each["high"] for each in found]) == pytest.approx(
        0.95, abs=0.03
    )
