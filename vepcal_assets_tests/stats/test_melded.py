import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import beta, fisher_exact
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from benchmarks.comparison_simulation import worst_bound_error
from vepcal_assets.stats import melded


def random_counts(size, largest):
    rng = np.random.default_rng(0)
    m, n = np.exp(rng.uniform(0, np.log(largest), (2, size))).astype(int)
    return rng.binomial(m, rng.beta(0.5, 0.5, size)), m, rng.binomial(n, rng.beta(0.5, 0.5, size)), n


def integrated(a, m, b, n, ratio):
    if a == 0:
        return 1
    if b == n:
        return beta.cdf(ratio, a, m - a + 1)
    low, high = beta.ppf([1e-12, 1 - 1e-12], a, m - a + 1)
    high = min(high, ratio)
    return quad(lambda x: beta.pdf(x, a, m - a + 1) * beta.sf(x / ratio, b + 1, n - b), min(low, high), high)[
        0
    ]


def test_a_ratio_of_one_is_fishers_test():
    counts = random_counts(100, 500)
    expected = [
        fisher_exact([[a, m - a], [b, n - b]], alternative="greater").pvalue
        for a, m, b, n in zip(*counts, strict=True)
    ]
    assert melded.p_value(*counts, ratio=1) == pytest.approx(
        np.maximum(expected, melded.SMALLEST_P), rel=1e-4
    )


def test_p_values_and_bounds_agree_with_numerical_integration():
    counts = random_counts(25, 100)
    rows = list(zip(*counts, strict=True))
    for ratio in (1 / 2.406, 2.406):
        expected = [integrated(*row, ratio) for row in rows]
        assert melded.p_value(*counts, ratio=ratio) == pytest.approx(expected, abs=1e-6)
    for row, bound in zip(rows, melded.lower_bound(*counts, tail=0.025), strict=True):
        assert integrated(*row, bound) == pytest.approx(0.025, abs=1e-6) if row[0] else bound == 0


def test_bounds_invert_the_test_at_every_size():
    counts = np.array(random_counts(300, 50_000))
    counts = counts[:, counts[0] > 0]
    for row, bound in zip(counts.T, melded.lower_bound(*counts, tail=0.025), strict=True):
        assert melded.p_value(*row[:, None], ratio=bound) == pytest.approx(0.025, abs=1e-6)


def test_bounds_agree_with_statsmodels_in_the_limits():
    bounds = melded.lower_bound(*np.array([[7, 20, 5, 5], [9000, 10_000, 3000, 20_000]]).T, tail=0.025)
    assert bounds[0] == pytest.approx(proportion_confint(7, 20, method="beta")[0])
    score = confint_proportions_2indep(9000, 10_000, 3000, 20_000, compare="ratio", method="score")
    assert bounds[1] == pytest.approx(score[0], rel=1e-3)


@pytest.mark.parametrize("sizes", [(3, 30), (30, 3), (20, 20)])
def test_bounds_are_valid_and_not_wasteful(sizes):
    assert 0.02 < worst_bound_error(*sizes) <= 0.025
