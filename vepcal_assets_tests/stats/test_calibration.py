import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from vepcal_assets.stats import calibration_table
from vepcal_assets.stats.calibration import calibration_summary, crossing, end_to_end_ratio

# The AlphaMissense study's table: pathogenic, benign, percentage and its interval.
PUBLISHED = [
    (1372, 87944, 1.54, 1.46, 1.62),
    (3541, 51869, 6.39, 6.19, 6.60),
    (2793, 15661, 15.13, 14.63, 15.66),
    (2569, 8434, 23.35, 22.57, 24.15),
    (2580, 5635, 31.41, 30.41, 32.42),
    (2810, 4130, 40.49, 39.34, 41.65),
    (3242, 3512, 48.00, 46.81, 49.19),
    (4317, 3056, 58.55, 57.42, 59.67),
    (7051, 3208, 68.73, 67.83, 69.62),
    (44653, 4970, 89.98, 89.72, 90.25),
]


def table_with(counts, **options):
    sizes = np.array(counts)[:, :2].astype(int).ravel()
    centres = np.repeat(np.arange(len(counts)) / 10 + 0.05, 2)
    return calibration_table(np.repeat(centres, sizes), np.repeat([1, 0] * len(counts), sizes), **options)


def test_published_counts_give_the_published_percentages_and_intervals():
    bins = table_with(PUBLISHED)
    percentages = (100 * bins[["fraction", "ci_low", "ci_high"]]).round(2).to_numpy().tolist()
    assert percentages == [list(row[2:]) for row in PUBLISHED]
    summary = calibration_summary(bins, damaging="high", cutoffs=[0.34, 0.564, 2])
    assert round(summary["end_to_end_ratio"], 2) == 58.58
    assert round(summary["pathogenic_share"], 3) == 0.285
    assert round(bins["posterior"].iloc[-1], 2) == 0.51
    assert summary["share_in_middle_bins"] * 263_347 == pytest.approx(51_366)
    assert summary["share_in_end_bins"] * 263_347 == pytest.approx(89_316 + 49_623)
    assert summary["benign_share_of_top_bin"] == pytest.approx(4970 / 49_623)
    assert [round(100 * cut["bin_fraction"], 2) for cut in summary["cutoffs"][:2]] == [23.35, 40.49]
    assert np.isnan(summary["cutoffs"][2]["fraction"])


def test_the_crossing_lies_between_bin_centres():
    revel = [109, 382, 807, 1537, 2484, 3806, 5500, 7119, 8603, 9640]
    assert round(crossing(table_with([(p, 10_000 - p) for p in revel]), "high"), 3) == 0.620


def test_a_curve_that_rises_through_a_half_twice_has_no_one_crossing():
    assert np.isnan(crossing(table_with([(1, 9), (9, 1), (1, 9), (9, 1)]), "high"))


def test_ratios_and_crossings_follow_the_damaging_direction():
    bins = table_with([(0, 0), (9, 1), (3, 7), (1, 9)])
    assert end_to_end_ratio(bins, "low") == pytest.approx(9)
    assert crossing(bins, "low") == pytest.approx(0.25 - 0.1 / 3)


@pytest.mark.parametrize("tenth", range(11))
def test_a_score_on_an_edge_is_in_the_upper_bin(tenth):
    bins = calibration_table([float(f"{tenth / 10:.1f}")], [1])
    assert bins["n_pathogenic"].idxmax() == min(tenth, 9)


@given(st.integers(0, 300), st.integers(1, 300))
def test_intervals_agree_with_scipy(pathogenic, benign):
    row = table_with([(pathogenic, benign)]).iloc[0]
    level = 2 * stats.norm.cdf(1.96) - 1
    expected = stats.binomtest(pathogenic, pathogenic + benign).proportion_ci(level, "wilson")
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(expected, abs=1e-12)


@given(st.lists(st.tuples(st.floats(-50, 50), st.booleans()), max_size=40))
def test_any_sample_is_counted_whole(rows):
    bins = calibration_table([score for score, _ in rows], [label for _, label in rows], limits=None)
    assert bins["n_pathogenic"].sum() == sum(label for _, label in rows)
    assert bins["n_benign"].sum() == sum(not label for _, label in rows)
    filled = bins.dropna(subset="fraction")
    assert filled["fraction"].between(filled["ci_low"], filled["ci_high"]).all()
    assert "crossing" in calibration_summary(bins, damaging="high", cutoffs=[0.5])


def test_empty_bins_and_constant_scores_are_undefined():
    bins = calibration_table([0.5] * 4, [0, 1, 0, 1])
    assert bins["fraction"].count() == bins["posterior"].count() == 1
    assert np.isnan(end_to_end_ratio(bins, "high"))
    assert len(calibration_table([7.0] * 4, [0, 1, 0, 1])) == 1
    assert calibration_table([0.1, 0.9], [1, 1])["likelihood_ratio"].isna().all()


@pytest.mark.parametrize("labels", [[1, 2], ["P", "B"], [1, None], [1]])
def test_labels_that_could_be_misread_are_refused(labels):
    with pytest.raises(ValueError, match="labels"):
        calibration_table([0.1, 0.9], labels)


def test_series_in_different_orders_are_refused():
    with pytest.raises(ValueError, match="same index"):
        calibration_table(pd.Series([0.9, 0.1]).sort_values(), pd.Series([1, 0]))


def test_scores_outside_the_limits_are_refused():
    with pytest.raises(ValueError, match="outside the limits"):
        calibration_table([10, 90], [0, 1], limits=(0, 1))
