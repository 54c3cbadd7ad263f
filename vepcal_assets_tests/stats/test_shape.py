import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from vepcal_assets.stats import shape_summary


@pytest.mark.parametrize("seed", range(5))
def test_moments_agree_with_scipy(seed):
    random = np.random.default_rng(seed)
    scores, labels = random.beta(0.5, 2, 500) * 30 - 4, random.random(500) < 0.3
    shape = shape_summary(scores, labels)
    for subset, values in {
        "combined": scores,
        "pathogenic": scores[labels],
        "benign": scores[~labels],
    }.items():
        n, skewness, kurtosis = len(values), stats.skew(values), stats.kurtosis(values)
        coefficient = (skewness**2 + 1) / (kurtosis + 3 * (n - 1) ** 2 / ((n - 2) * (n - 3)))
        expected = [n, values.mean(), values.std(), skewness, kurtosis, coefficient]
        assert shape.loc[subset].iloc[:6].tolist() == pytest.approx(expected, rel=1e-10)
        assert sum(one["count"] for one in shape["histogram"][subset]) == n


def test_end_bin_modes_are_flagged_and_a_ripple_does_not_survive():
    counts = [50, 30, 20, 10, 5, 4, 3, 2, 6, 2, 9, 10, 11, 12, 13, 14, 15, 16, 17, 40]
    scores = np.repeat(np.arange(20) / 20 + 0.01, counts)
    modes = shape_summary(scores, np.zeros(len(scores)))["modes"]["benign"]
    found = [(mode["low"], mode["end_bin"], mode["survives_10_bins"]) for mode in modes]
    assert found == [(0, True, True), (0.4, False, False), (0.95, True, True)]


def test_constant_tiny_and_empty_samples_are_undefined():
    shape = shape_summary([0.1] * 7 + [0.2, 0.9], [0] * 7 + [1, 1])
    assert shape["sd"]["benign"] == 0
    assert shape.loc["benign", ["skewness", "bimodality_coefficient", "dip_p"]].isna().all()
    assert np.isnan(shape["bimodality_coefficient"]["pathogenic"])
    assert shape_summary([], [])["mean"].isna().all()


def test_the_python_interface_does_not_import_dagster():
    code = "import sys, vepcal_assets.stats; sys.exit('dagster' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
