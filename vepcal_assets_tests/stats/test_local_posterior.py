"""The compiled code against ClinGen's curves, and against a slow transcription of the method's definition."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from vepcal_assets.stats.evidence import evidence_thresholds
from vepcal_assets.stats.evidence_kernels import drawn_before, redraw
from vepcal_assets.stats.local_posterior import LocalPosterior, new_resample
from vepcal_assets.stats.points import LEVELS

PRIOR = 0.0441


def plain_curve(grid, pathogenic, benign, step, weight, shares=()):
    """Grow every window a step at a time. Exact on whole numbers; on fractions it rounds as MATLAB does.

    `shares` lists (sorted scores, their weight in the population).
    """

    def inside(values):
        return np.searchsorted(values, grid + h, "right") - np.searchsorted(values, grid - h)

    posterior, h = np.full(grid.size, np.nan), 0.0
    while np.isnan(posterior).any():
        overhang = [grid + h > grid[-1], grid - h < grid[0]]
        f = np.select(overhang, [grid[-1] - (grid - h), grid + h - grid[0]], 2 * h) / (2 * h) if h else 1
        p, n = inside(pathogenic), inside(benign)
        share = sum(part * inside(values) / values.size for values, part in shares) if shares else 1
        done = np.isnan(posterior) & (p + n >= f * 100 - 1e-10) & (share >= f * 0.03 - 1e-14)
        posterior[done] = p[done] / (p[done] + weight * n[done])
        h += step
    return posterior


def plain_thresholds(grid, posterior):
    found = []
    for level in LEVELS:
        prior, order = (PRIOR, -1) if level > 0 else (1 - PRIOR, 1)
        odds = 1124 ** (abs(level) / 8) * prior / (1 - prior)
        fails = ((posterior if level > 0 else 1 - posterior) < odds / (1 + odds))[::order]
        found.append(grid[::order][fails.argmax() - 1] if fails.argmax() else np.nan)
    return found


def benign_weight(pathogenic, benign):
    return (1 - PRIOR) * pathogenic.size / (PRIOR * benign.size)


def drawn_counts(size, key, sample=None):
    sample = sample or new_resample(size)
    redraw(sample, np.uint64(key))
    return np.diff([drawn_before(sample, row) for row in range(size + 1)])


@pytest.fixture(scope="module")
def clinvar2019(real_data):
    return pd.read_csv(real_data / "tables/clinvar2019_13_predictors.csv.gz", low_memory=False)


def reference(real_data, tool, mode):
    folder = real_data / "reference-curves"
    thresholds = pd.read_csv(folder / "point_thresholds.csv").set_index(["tool", "mode", "points"])
    curve = pd.read_csv(folder / f"{tool}_{mode}.csv").sort_values("score")
    return curve, np.array([thresholds.loc[(tool, mode, level), "threshold"] for level in LEVELS])


@pytest.mark.parametrize(
    ("tool", "column", "direction", "step", "ties", "moved"),
    [
        ("REVEL", "REVEL_score", 1, 0.001, 8, {}),
        ("BayesDel", "BayesDel_nsfp33a_noAF", 1, 0.01, 15, {}),
        ("VEST4", "VEST4_score", 1, 0.001, 16, {}),
        ("CADD", "CADDv1.6_PHRED", 1, 0.1, 226, {-2: 16.92}),
        ("FATHMM", "FATHMM_score", -1, 0.01, 251, {}),
        ("SIFT", "SIFT_score", -1, 0.001, 17, {}),
    ],
)
def test_only_rounding_ties_part_us_from_clingens_curves(
    real_data, clinvar2019, tool, column, direction, step, ties, moved
):
    table = clinvar2019.dropna(subset=column)
    scores, labels = (
        table[column].to_numpy(),
        table["clnsig"].str.lower().str.contains("pathogenic").to_numpy(),
    )
    damaging = "high" if direction > 0 else "low"
    ours = evidence_thresholds(
        scores, labels, damaging=damaging, step=step, population_rule=False, replicates=1
    )
    curve, thresholds = reference(real_data, tool, "labelled_only")
    np.testing.assert_array_equal(ours.curve["score"], curve["score"])

    grid = np.sort(direction * curve["score"].to_numpy())
    classes = [np.sort(direction * scores[rows]) for rows in (labels, ~labels)]
    weight = benign_weight(*classes)
    rounded = plain_curve(grid, *classes, step, weight)[::direction]
    exact = plain_curve(*(np.round(x * 1000) for x in (grid, *classes, step)), weight)[::direction]
    np.testing.assert_allclose(rounded, curve["posterior_pathogenic"], atol=1e-12, rtol=0)
    np.testing.assert_allclose(exact, ours.curve["posterior"], atol=1e-12, rtol=0)
    assert np.count_nonzero(abs(exact - rounded) > 1e-12) == ties
    expected = [moved.get(level, cut) for level, cut in zip(LEVELS, thresholds, strict=True)]
    np.testing.assert_array_equal(ours.levels["point_estimate"], expected)


@pytest.mark.parametrize("mode", ["labelled_only", "gnomad"])
def test_brca1_matches_clingens_curves(real_data, mode):
    scores, labels = np.loadtxt(real_data / "tables/brca1_revel_labelled.txt").T
    population = np.loadtxt(real_data / "tables/brca1_revel_population.txt")
    options = {"population": population} if mode == "gnomad" else {"population_rule": False}
    ours = evidence_thresholds(scores, labels, step=0.001, replicates=1, **options)
    curve, thresholds = reference(real_data, "BRCA1REVEL", mode)
    np.testing.assert_allclose(ours.curve, curve, atol=1e-12, rtol=0)
    np.testing.assert_array_equal(ours.levels["point_estimate"], thresholds)


@pytest.mark.parametrize("rule", ["stand-in", "given", "none"])
@pytest.mark.parametrize(
    ("n_pathogenic", "n_benign", "decimals"), [(40, 88, 0), (900, 3500, 1), (3000, 300, 9), (6000, 9000, 0)]
)
def test_every_replicate_equals_the_plain_method_on_the_same_draws(rule, n_pathogenic, n_benign, decimals):
    rng = np.random.default_rng(n_pathogenic)
    pathogenic, benign, population = (
        np.sort(np.round(100 * rng.beta(a, b, n), decimals) * 10)
        for a, b, n in [(2.5, 0.9, n_pathogenic), (0.9, 3, n_benign), (1, 2, 700 * (rule == "given"))]
    )
    local = LocalPosterior(
        pathogenic, benign, population, stand_in=rule == "stand-in", step=10, prior=PRIOR, minimum=100
    )
    keys = rng.integers(2**64, size=(6, 2), dtype=np.uint64)
    for (key, population_key), found in zip(keys, local.replicate_thresholds(keys, 1), strict=True):
        counts = drawn_counts(n_benign + n_pathogenic, key)
        shares = {
            "stand-in": [(pathogenic, PRIOR), (benign, 1 - PRIOR)],
            "given": [(np.repeat(population, drawn_counts(population.size, population_key)), 1)],
            "none": [],
        }
        drawn = np.repeat(pathogenic, counts[n_benign:]), np.repeat(benign, counts[:n_benign])
        curve = plain_curve(local.scores, *drawn, 10, benign_weight(pathogenic, benign), shares[rule])
        np.testing.assert_array_equal(found, plain_thresholds(local.scores, curve))


@pytest.mark.parametrize("size", [3, 64, 150])
def test_draws_are_multinomial(size):
    sample, rounds = new_resample(size), 1500
    keys = np.random.default_rng(0).integers(2**64, size=rounds, dtype=np.uint64)
    counts = np.array([drawn_counts(size, key, sample) for key in keys])
    assert (counts.sum(axis=1) == size).all()
    assert stats.chisquare(counts.sum(axis=0)).pvalue > 0.001
    for rows in (1, size // 3, size - 1):
        totals, binomial = counts[:, :rows].sum(axis=1), stats.binom(size, rows / size)
        assert totals.mean() == pytest.approx(binomial.mean(), abs=4 * binomial.std() / rounds**0.5)
        assert totals.var() == pytest.approx(binomial.var(), rel=0.2)


def test_block_counts_of_a_large_sample_are_binomial():
    size = 1_000_003
    sample = new_resample(size)
    counts = []
    for key in np.random.default_rng(1).integers(2**64, size=40, dtype=np.uint64):
        redraw(sample, key)
        assert sample.before_block[-1] == size
        counts.append(np.diff(sample.before_block)[:-1])
    observed = np.bincount(np.clip(counts, 35, 95).ravel())[35:]
    expected = np.diff([0, *stats.binom.cdf(np.arange(35, 95), size, 64 / size), 1]) * observed.sum()
    assert stats.chisquare(observed, expected).pvalue > 0.001
