"""Checks the comparison statistics on simulated cohorts whose true values are known.

Run as `python -m benchmarks.comparison_simulation`. It prints the tables of docs/methods/comparison.md.
"""

import argparse
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import comb, expit, ndtr, ndtri

from vepcal_assets.stats import melded
from vepcal_assets.stats.dip import dip_test
from vepcal_assets.stats.discrimination import paired_differences, performance
from vepcal_assets.stats.gene_ranking import gene_rankings
from vepcal_assets.stats.genes import CONTRADICTED, HOLDS, gene_table
from vepcal_assets.stats.inputs import Bools, Floats, Ints
from vepcal_assets.stats.ranking import BEHIND, ranking

REQUIRED_RATIO = 2.406
TRUE_AUROCS = {"first": 0.93, "second": 0.90}
SHARE_SHAPES = (1.0, 2.0)  # of the beta distribution of a gene's pathogenic share
PLANTED_CLASS_SIZE = 100

# Genes, variants, gene effect, and the share of benign variants that one gene holds, as TTN does in ClinVar.
# A single gene has no effect: its interval speaks of that gene alone.
COVERAGE_CASES: list[tuple[Any, ...]] = [
    (2000, 30_000, 0.4),
    (2000, 12_000, 0.4, 0.1),
    (200, 5000, 0.4),
    (20, 2000, 0.4),
    (10, 1000, 0.4),
    (5, 1000, 0.4),
    (2, 500, 0.4),
    (2000, 30_000, 0.0),
    (20, 2000, 0.0),
    (1, 500, 0.0),
    (1, 60, 0.0),
]
EQUAL_CASES = [(13, 2000, 10_000), (13, 200, 5000), (4, 200, 5000)]  # equals, genes, variants


def skewed_genes(rng: np.random.Generator, n_genes: int, n_variants: int) -> tuple[Ints, Bools]:
    """Genes of log-normal size, each with its own pathogenic share, and their variants' labels."""
    weights = rng.lognormal(sigma=1.5, size=n_genes)
    genes = rng.choice(n_genes, n_variants, p=weights / weights.sum())
    shares = rng.beta(*SHARE_SHAPES, n_genes) if n_genes > 1 else np.array([pathogenic_share()])
    return genes, rng.random(n_variants) < shares[genes]


def pathogenic_share() -> float:
    return SHARE_SHAPES[0] / sum(SHARE_SHAPES)


def clustered_cohort(
    rng: np.random.Generator,
    n_genes: int,
    n_variants: int,
    gene_effect: float,
    aurocs: Mapping[str, float] = TRUE_AUROCS,
    dominant: float = 0,
) -> tuple[dict[str, Floats], Bools, Ints]:
    """Correlated binormal predictors, each missing a tenth of its scores.

    A predictor shifts each gene, and each class within it, by normal effects of deviation `gene_effect`.
    The share `dominant` of the benign variants is moved into one gene.
    """
    genes, labels = skewed_genes(rng, n_genes, n_variants)
    genes[~labels & (np.arange(n_variants) < dominant * n_variants)] = 0
    common, scores = rng.normal(size=n_variants), {}
    for name, area in aurocs.items():
        shifts = rng.normal(size=(n_genes, 1)) + rng.normal(size=(n_genes, 2))
        noise = (common + rng.normal(size=n_variants)) / np.sqrt(2) + gene_effect * shifts[genes, 1 * labels]
        values = noise / np.sqrt(1 + 2 * gene_effect**2) + np.sqrt(2) * ndtri(area) * labels
        scores[name] = np.where(rng.random(n_variants) < 0.1, np.nan, values)
    return scores, labels, genes


def true_average_precision(area: float) -> float:
    recall = (np.arange(100_000) + 0.5) / 100_000
    false_positive_rate = ndtr(ndtri(recall) - np.sqrt(2) * ndtri(area))
    share = pathogenic_share()
    return float(np.mean(share * recall / (share * recall + (1 - share) * false_positive_rate)))


def interval_coverage(
    n_genes: int, n_variants: int, gene_effect: float, dominant: float = 0, *, cohorts: int
) -> dict[str, float]:
    """The share of intervals that hold the true value, among those given. Naive ones ignore the genes."""
    rng = np.random.default_rng(0)
    truths = {
        "difference": TRUE_AUROCS["first"] - TRUE_AUROCS["second"],
        "auroc": TRUE_AUROCS["first"],
        "average_precision": true_average_precision(TRUE_AUROCS["first"]),
    }
    rows = []
    for _ in range(cohorts):
        scores, labels, genes = clustered_cohort(rng, n_genes, n_variants, gene_effect, dominant=dominant)
        row = {}
        for prefix, codes in (("", genes), ("naive_", None)):
            found = performance(scores["first"], labels, damaging="high", genes=codes, probabilities=False)
            pair = paired_differences(scores, labels, codes)
            found |= {name: pair[name].item() for name in ("difference_low", "difference_high")}
            for name, truth in truths.items():
                low, high = found[f"{name}_low"], found[f"{name}_high"]
                row[prefix + name] = np.nan if np.isnan(low) else float(low <= truth <= high)
            row[f"{prefix}width"] = found["difference_high"] - found["difference_low"]
        rows.append(row)
    table = pd.DataFrame(rows)
    coverage = {str(name): float(table[name].mean()) for name in table if "width" not in str(name)}
    return coverage | {
        "median_width": float(table["width"].median()),
        "no_interval": float(table["difference"].isna().mean()),
    }


def false_gaps(n_equal: int, n_genes: int, n_variants: int, cohorts: int) -> dict[str, float]:
    """How often some equally good predictors are told apart, when they are the best of 13."""
    rng = np.random.default_rng(0)
    rows = []
    aurocs = {str(number): TRUE_AUROCS["first"] if number < n_equal else 0.8 for number in range(13)}
    equals = list(aurocs)[:n_equal]
    for _ in range(cohorts):
        scores, labels, genes = clustered_cohort(rng, n_genes, n_variants, 0.4, aurocs)
        pairs = paired_differences(scores, labels, genes)
        sizes = [(name, *np.bincount(labels[~np.isnan(own)])) for name, own in scores.items()]
        places = ranking(pd.DataFrame(sizes, columns=["predictor", "n_benign", "n_pathogenic"]), pairs)
        behind = places["standing"].eq(BEHIND).set_axis(places["predictor"])
        pairs = pairs[pairs["second"].isin(equals)]
        row = {
            kind: ((pairs[f"{kind}_low"] > 0) | (pairs[f"{kind}_high"] < 0)).any()
            for kind in ("difference", "adjusted")
        }
        rows.append(
            row | {"an equal behind": behind[equals].any(), "worse behind": behind.drop(equals).mean()}
        )
    return {str(kind): float(share) for kind, share in pd.DataFrame(rows).mean().items()}


def coverage_in_one_gene(class_size: int, per_residue: int, cohorts: int) -> dict[str, float]:
    """How often a gene's interval holds the true gap, and excludes 0. A residue's scores correlate at 0.5."""
    rng = np.random.default_rng(0)
    genes, place = np.divmod(np.arange(cohorts * 2 * class_size), 2 * class_size)
    labels, sites = place < class_size, np.arange(len(genes)) // per_residue

    def noise() -> Floats:
        return np.asarray((rng.normal(size=len(sites))[sites] + rng.normal(size=len(sites))) / np.sqrt(2))

    common = noise()
    scores = {
        name: (common + noise()) / np.sqrt(2) + np.sqrt(2) * ndtri(area) * labels
        for name, area in TRUE_AUROCS.items()
    }
    second = gene_rankings(scores, labels, genes, sites).query("rank == 2")
    truth = second["predictor"].map(TRUE_AUROCS) * 2 - sum(TRUE_AUROCS.values())
    given = second["adjusted_low"].notna()
    return {
        "covered": truth.between(second["adjusted_low"], second["adjusted_high"])[given].mean(),
        "better one behind": ((second["standing"] == BEHIND) & (truth > 0)).mean(),
        "worse one behind": ((second["standing"] == BEHIND) & (truth < 0)).mean(),
        "no_interval": 1 - given.mean(),
    }


def gene_verdicts(n_genes: int, n_variants: int, sound_share: float, cohorts: int) -> dict[str, float]:
    """Verdicts when one planted gene's scores say nothing, and no other gene's ratios fall short.

    A share of the other genes is well clear of the required ratios. The rest sit exactly on both, the
    hardest case: either verdict on one of them counts as false.
    """
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(cohorts):
        genes, labels = skewed_genes(rng, n_genes, n_variants)
        genes = np.r_[genes, np.full(2 * PLANTED_CLASS_SIZE, n_genes)]
        labels = np.r_[labels, np.arange(2 * PLANTED_CLASS_SIZE) % 2 == 0]
        sound = np.r_[rng.random(n_genes) < sound_share, False]
        ratios = np.r_[np.where(sound[:-1], 10, REQUIRED_RATIO), 1]
        right = np.r_[rng.uniform(0.2, 0.7, n_genes), 0.4][genes]  # the chance of the class's own tail
        draw = rng.random(len(genes))
        scores = np.where(labels, 1, -1) * (1.0 * (draw < right) - (draw > 1 - right / ratios[genes]))
        table = gene_table(
            scores,
            labels,
            genes,
            damaging="high",
            pp3_threshold=1,
            bp4_threshold=-1,
            required_ratio=REQUIRED_RATIO,
        )
        flagged, held = (table["gene"][table["verdict"] == word].to_numpy() for word in (CONTRADICTED, HOLDS))
        rows.append(
            {
                "planted_flagged": n_genes in flagged,
                "false_contradicted": np.sum(flagged != n_genes) / max(len(flagged), 1),
                "false_holds": np.sum(~sound[held]) / max(len(held), 1),
                "genes_that_hold": len(held),
            }
        )
    return {str(name): float(value) for name, value in pd.DataFrame(rows).mean().items()}


def worst_bound_error(trials: int, other_trials: int) -> float:
    """The highest chance, over a grid of true proportions, that a 2.5% lower bound is above the true ratio.

    Summed over every outcome, not sampled. An upper bound is a lower one with the samples swapped.
    """
    hits, other_hits = np.indices((trials + 1, other_trials + 1)).reshape(2, -1)
    sizes = np.full(len(hits), trials), np.full(len(hits), other_trials)
    bounds = melded.lower_bound(hits, sizes[0], other_hits, sizes[1], tail=0.025)
    grid = np.r_[0.001, np.linspace(0.01, 0.99, 50), 0.999, 1]
    first, second = (
        {p: comb(n, k) * p**k * (1 - p) ** (n - k) for p in grid}
        for k, n in ((hits, trials), (other_hits, other_trials))
    )
    return max(float((first[p] * second[q])[bounds > p / q].sum()) for p, q in product(grid, grid))


def _two_peaks(rng: np.random.Generator, size: int) -> Floats:
    return np.asarray(expit(rng.normal(size=size) + np.where(rng.random(size) < 0.3, 2, -2)))


SHAPES: dict[str, Callable[[np.random.Generator, int], Floats]] = {
    "bell": lambda rng, size: rng.beta(5, 5, size),
    "skewed": lambda rng, size: rng.beta(0.7, 6, size),
    "flat": lambda rng, size: rng.random(size),
    "piled on zero": lambda rng, size: rng.beta(0.5, 3, size) * (rng.random(size) < 0.6),
    "two peaks": _two_peaks,
    "piled on both limits": lambda rng, size: rng.beta(0.3, 0.3, size),
}


def dip_rejections(shape: str, size: int, decimals: int, cohorts: int) -> float:
    """The share of rounded samples that test as multimodal at 5%."""
    rng = np.random.default_rng(0)
    samples = (SHAPES[shape](rng, size).round(decimals) for _ in range(cohorts))
    return float(np.mean([dip_test(sample)[1] < 0.05 for sample in samples]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=3000, help="per row of the coverage table")
    cohorts = parser.parse_args().cohorts

    def show(title: str, rows: dict[object, dict[str, float]]) -> None:
        table = pd.DataFrame.from_dict(rows, orient="index").round(4)
        print(f"\n{title}\n{table.to_string()}", flush=True)

    show(
        "Coverage of 95% intervals (genes, variants, gene effect, largest share of benign variants)",
        {str(case): interval_coverage(*case, cohorts=cohorts) for case in COVERAGE_CASES},
    )
    show(
        "Cohorts in which some pair of equal predictors is told apart (equals, genes, variants)",
        {case: false_gaps(*case, max(cohorts // 10, 1)) for case in EQUAL_CASES},
    )
    show(
        "Coverage in one gene (variants of each class, variants at a residue)",
        {case: coverage_in_one_gene(*case, cohorts) for case in product((10, 30, 200), (1, 5))},
    )
    cases = [(1000, 30_000, 0.0), (1000, 30_000, 0.8), (20, 5000, 0.0), (20, 5000, 0.8), (1, 2000, 0.0)]
    show(
        "Gene verdicts (genes, variants, share well clear of the required ratios)",
        {case: gene_verdicts(*case, max(cohorts // 3, 1)) for case in cases},
    )
    sizes = (1, 3, 10, 30, 100)
    show(
        "Worst error rate of a 2.5% bound, by class sizes",
        {m: {str(n): worst_bound_error(m, n) for n in sizes} for m in sizes},
    )
    show(
        "Samples of 250,000 that test as multimodal",
        {
            shape: {f"{d} decimals": dip_rejections(shape, 250_000, d, max(cohorts // 30, 1)) for d in (2, 3)}
            for shape in SHAPES
        },
    )


if __name__ == "__main__":
    main()
