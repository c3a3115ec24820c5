"""Intervals and tests, against SciPy, closed forms and simulation."""

import numpy as np
import pytest
from scipy import stats

from gvflab.analysis.aggregate import interquartile_mean
from gvflab.analysis.budget import Budget
from gvflab.analysis.curves import Curve
from gvflab.analysis.smoothing import bin_centres, binned, by_steps
from gvflab.analysis.statistics import (
    between_share,
    contrast,
    half_width,
    mean_difference,
    rank_correlation,
)
from gvflab.curve_id import CurveId


def curve(values, blocks):
    runs = np.arange(len(values))
    return Curve(
        CurveId("a", "b"), "steps", values, runs, blocks, runs < 0, [], Budget(values.shape[1])
    )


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
@pytest.mark.parametrize("size", [8, 15])
def test_the_interval_ends_where_the_exact_test_changes_its_mind(paired, size):
    x, y = np.random.default_rng(1).normal(size=(2, size))
    low, high = contrast(x, y, True, 0.95, paired).interval

    def p(shift):
        return (stats.wilcoxon if paired else stats.mannwhitneyu)(
            x - shift, y, method="exact"
        ).pvalue

    assert p(low - 1e-9) < 0.05 < p(low + 1e-9)
    assert p(high + 1e-9) < 0.05 < p(high - 1e-9)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("digits", [0, 9])
def test_an_interval_agrees_with_its_test_with_and_without_ties(paired, digits):
    samples = (np.random.default_rng(0).normal(size=(150, 2, 8)) + np.c_[[1, 0]]).round(digits)
    found = [contrast(x, y, True, 0.95, paired) for x, y in samples]
    rejected = [each.p_value <= 0.05 for each in found]
    assert rejected == [not each.interval[0] <= 0 <= each.interval[1] for each in found]
    assert 10 < sum(rejected) < 140


def test_tied_ranks_against_every_arrangement():
    assert contrast(np.full(3, 1000), np.full(3, 150), True, 0.95).p_value == pytest.approx(0.1)
    x, y = np.array([1, 1, 2, 3, 3]), np.array([2, 3, 3, 4, 4, 4, 5])
    every = stats.PermutationMethod(np.inf)
    assert contrast(x, y, True, 0.95).p_value == pytest.approx(
        stats.mannwhitneyu(x, y, method=every).pvalue
    )
    paired = contrast(y, y[::-1] - 1, True, 0.95, paired=True).p_value
    assert paired == pytest.approx(stats.wilcoxon(y, y[::-1] - 1, method=every).pvalue)


def test_a_contrast_by_hand():
    x, y = np.array([1.0, 2, 5]), np.array([2.0, 6, 9])
    fewer, more = contrast(x, y, True, 0.95), contrast(x, y, False, 0.95)
    assert (fewer.difference, fewer.interval) == (-4, None)
    assert (fewer.improvement, more.improvement) == pytest.approx((7.5 / 9, 1.5 / 9))


def test_the_interquartile_mean_and_its_stratified_interval():
    assert interquartile_mean(np.array([[0, 1, 2, 3], [4, 5, 9, 99.0]]), 0.95)["iqm"] == 3.5
    # Resampling across environments would mix these; within them nothing can change.
    assert set(interquartile_mean(np.tile([0, 1.0], (6, 1)), 0.95).values()) == {0.5}
    # The IQM of an exponential is 1 + 1.5 ln(4/3) - 0.5 ln(4).
    truth, samples = (
        1 + 1.5 * np.log(4 / 3) - np.log(2),
        np.random.default_rng(0).exponential(size=(200, 15, 4)),
    )
    found = [interquartile_mean(sample, 0.95) for sample in samples]
    assert np.mean([each["low"] < truth < each["high"] for each in found]) == pytest.approx(
        0.94, abs=0.04
    )


def test_a_difference_between_conditions_is_no_correlation_within_them():
    rng, groups = np.random.default_rng(0), np.arange(2000) // 10
    x, y = 3 * groups + rng.normal(size=(2, 2000))
    assert rank_correlation(x, y, 0.95)["correlation"] > 0.99
    assert rank_correlation(x, y, 0.95, groups)["correlation"] == pytest.approx(0, abs=0.06)
    assert rank_correlation(x, 6 * groups - x, 0.95, groups)["correlation"] == pytest.approx(-1)


def test_by_steps_an_episode_counts_for_as_long_as_it_lasts():
    steps = np.array([[6, 2, 2]])
    np.testing.assert_allclose(by_steps(steps, steps, np.array([0, 4, 8, 10])), [[6, 4, 2]])


def test_welch():
    x, y = np.array([1.0, 2, 5, 7]), np.array([2.0, 6, 19])
    _, *interval = mean_difference(x, y, 0.9).values()
    assert interval == pytest.approx(
        stats.ttest_ind(x, y, equal_var=False).confidence_interval(0.9)
    )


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


@pytest.mark.parametrize(("size", "paired", "confidence"), [(3, False, 0.9), (5, True, 0.9375)])
def test_a_p_value_at_the_level_has_an_interval_without_zero(size, paired, confidence):
    found = contrast(10 + 2.0 * np.arange(size), np.arange(size), True, confidence, paired)
    assert found.p_value == pytest.approx(1 - confidence)
    assert found.interval[0] > 0
