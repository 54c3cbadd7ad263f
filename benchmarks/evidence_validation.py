"""How often the validation flags sound thresholds, and catches a drift, on simulated cohorts.

Run `python -m benchmarks.evidence_validation`. It exits with 1 if over 5% of sound cohorts are flagged.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks.comparison_simulation import skewed_genes
from vepcal_assets.stats.bands import band_table
from vepcal_assets.stats.clusters import gene_clusters
from vepcal_assets.stats.evidence import evidence_thresholds
from vepcal_assets.stats.inputs import CLINGEN_PRIOR, Bools, Floats
from vepcal_assets.stats.points import TAIL, Thresholds, required_ratio
from vepcal_assets.stats.validation import FOLD_REPLICATES, Grades, Sample, cross_validated, graded, judged

# Over all genes, the classes' scores are normal with means 1 and -1, so a score's true ratio is exp(2 score).
EXACT_EDGES = {k: float(np.log(required_ratio(k))) / 2 for k in (1, 2, 3, 4, -1, -2, -3, -4)}
NEW_SHARE = 0.2  # of the variants are labelled after the previous release
CASES = [  # genes, variants, gene effect
    (3000, 30_000, 0.5),
    (300, 10_000, 0.5),
    (300, 10_000, 1.0),
    (30, 3000, 0.5),
    (12, 3000, 0.5),
    (300, 10_000, 0.0),
    (1, 2000, 0.0),
]


def cohort(rng: np.random.Generator, n_genes: int, n_variants: int, gene_effect: float) -> Sample:
    """Each gene, and each class within it, is shifted by `gene_effect` times the noise's deviation."""
    genes, labels = skewed_genes(rng, n_genes, n_variants)
    shifts = rng.normal(size=(n_genes, 1)) + rng.normal(size=(n_genes, 2))
    noise = rng.normal(size=n_variants) + gene_effect * shifts[genes, 1 * labels]
    scores = np.where(labels, 1, -1) + noise / np.sqrt(1 + 2 * gene_effect**2)
    return Sample(scores.round(3), labels, gene_clusters(genes, np.ones(n_variants, bool)), "high")


def just_sound(sample: Sample) -> Sample:
    """Scores turned into points, each of which carries exactly the ratio that it needs: the hardest case."""
    points = np.arange(-4, 5)
    ratios = np.array([required_ratio(k) for k in points.tolist()])
    steps = [np.cumsum(chances / chances.sum())[:-1] for chances in (ratios / (1 + ratios), 1 / (1 + ratios))]
    quantiles = ndtr(sample.scores - np.where(sample.is_pathogenic, 1, -1))
    index = np.where(sample.is_pathogenic, steps[0].searchsorted(quantiles), steps[1].searchsorted(quantiles))
    return sample._replace(scores=points[index].astype(float))


def fit(scores: Floats, labels: Bools) -> Thresholds:
    return evidence_thresholds(scores, labels, replicates=FOLD_REPLICATES).thresholds


def flags(rng: np.random.Generator, sample: Sample) -> dict[str, bool]:
    """Whether each scenario has a contradicted verdict. The last two plant a drift in the new variants."""
    is_new = rng.random(sample.scores.size) < NEW_SHARE
    previous = fit(sample.scores[~is_new], sample.is_pathogenic[~is_new])

    def contradicted(variants: Sample, grades: Grades, rows: Bools = is_new) -> bool:
        bands = judged(variants, grades, rows, prior=CLINGEN_PRIOR).bands
        return any(band["verdict"] == "contradicted" for band in bands)

    def as_previous(variants: Sample) -> bool:
        return contradicted(variants, graded(variants, previous))

    def as_published(variants: Sample, thresholds: Thresholds) -> bool:
        scores, labels, genes, damaging = variants
        verdicts = band_table(scores, labels, thresholds, damaging=damaging, genes=genes).filter(
            like="verdict"
        )
        return "contradicted" in verdicts.to_numpy() or contradicted(variants, graded(variants, thresholds))

    own = contradicted(sample, cross_validated(sample, fit, seed=0), np.ones_like(is_new)) or as_previous(
        sample
    )
    swapped = sample.is_pathogenic ^ (rng.random(is_new.size) < 0.15)
    return {
        "sound": own or as_published(sample, EXACT_EDGES),
        "just sound": own or as_published(just_sound(sample), {k: k for k in EXACT_EDGES}),
        "scores shifted": as_previous(sample._replace(scores=sample.scores + 1)),
        "labels swapped": as_previous(sample._replace(is_pathogenic=swapped)),
    }


def flag_rates(n_genes: int, n_variants: int, gene_effect: float, cohorts: int) -> pd.Series[float]:
    rng = np.random.default_rng(0)
    rows = [flags(rng, cohort(rng, n_genes, n_variants, gene_effect)) for _ in range(cohorts)]
    return pd.DataFrame(rows).mean()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200)
    cohorts = parser.parse_args().cohorts
    rates = pd.DataFrame({case: flag_rates(*case, cohorts) for case in CASES}).T
    print(f"Cohorts flagged, % (genes, variants, gene effect)\n{(100 * rates).round(1).to_string()}")
    return int((rates[["sound", "just sound"]] > TAIL).to_numpy().any())


if __name__ == "__main__":
    sys.exit(main())
