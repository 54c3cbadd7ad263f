import diptest
import numpy as np
import pytest

from benchmarks.comparison_simulation import SHAPES, dip_rejections
from vepcal_assets.stats.dip import dip_test


@pytest.mark.parametrize("size", [10, 500, 72_000])
def test_untied_scores_agree_with_diptest(size):
    scores = np.random.default_rng(0).random(size)
    assert dip_test(scores) == pytest.approx(diptest.diptest(scores))


def test_beyond_the_table_agrees_with_diptest_without_its_warning():
    scores = np.random.default_rng(0).random(200_000)
    with pytest.warns(UserWarning, match="exceeds"):
        expected = diptest.diptest(scores)
    assert dip_test(scores) == pytest.approx(expected)


@pytest.mark.parametrize("decimals", [2, 3])
@pytest.mark.parametrize("shape", SHAPES)
def test_rounding_neither_makes_nor_hides_peaks(shape, decimals):
    assert dip_rejections(shape, 250_000, decimals, cohorts=1) == (
        shape in ("two peaks", "piled on both limits")
    )


def test_rounding_that_coarsens_along_the_scale_makes_no_peaks():
    scores = np.random.default_rng(0).normal(20, 5, 70_000)
    rounded = np.where(scores < 20, scores.round(2), scores.round(1))
    assert diptest.diptest(rounded)[1] < 0.001
    assert dip_test(rounded)[1] > 0.5


def test_a_pile_up_away_from_the_peak_is_a_second_peak():
    rng = np.random.default_rng(0)
    assert dip_test((rng.beta(5, 5, 5000) * (rng.random(5000) < 0.8)).round(2))[1] < 0.001


def test_order_and_missing_scores_change_nothing():
    scores = np.random.default_rng(0).random(1000).round(2)
    ascending = np.sort(scores)
    assert dip_test(ascending) == dip_test(scores) == dip_test(np.r_[ascending, np.nan])
    assert np.array_equal(ascending, np.sort(scores))


@pytest.mark.parametrize("scores", [[], [np.nan], range(9), [0.5] * 100, [0, 1] * 50, [np.nan] * 20])
def test_too_little_to_test_is_nan(scores):
    assert np.isnan(dip_test(scores)).all()
