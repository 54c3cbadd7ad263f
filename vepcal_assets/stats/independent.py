"""Points judged on independent labels: within genes, with the genes pooled, and gene by gene."""

from typing import NamedTuple

import numpy as np

from vepcal_assets.stats.bands import Row
from vepcal_assets.stats.clusters import gene_clusters
from vepcal_assets.stats.gene_cohort import GeneCohort
from vepcal_assets.stats.gene_measures import WithinGenes
from vepcal_assets.stats.validation import Findings, Grades, Sample, judged

MOST_GENES = 50  # judged one by one


class Views(NamedTuple):
    pooled: Findings  # all variants together, so a gene that is rich in one class sways it
    within_genes: list[Row] | None  # None unless genes with both classes hold half of the variants
    by_gene: list[Row]  # the bands that have variants, in the best-covered genes


def views(cohort: GeneCohort, grades: Grades, *, prior: float) -> Views:
    """`grades` has the points of the cohort's variants, in its order."""
    in_scope = ~np.isnan(grades.points)
    cohort, points = cohort.subset(in_scope), grades.points[in_scope]
    everywhere = np.ones(len(points), bool)
    sample = Sample(cohort.scores, cohort.labels, gene_clusters(cohort.genes, everywhere), "high")
    pooled = judged(sample, Grades(points, grades.thresholds), everywhere, prior=prior)

    within, within_genes = WithinGenes(cohort), None
    if within.n_genes and 2 * within.n_variants >= len(points):
        within_genes = [
            {"threshold": grades.thresholds[band["points"]], **band} for band in within.bands(points, prior)
        ]

    smaller_class = cohort.class_sizes().min(axis=0)
    best_covered = np.argsort(-smaller_class, kind="stable")[: min(MOST_GENES, within.n_genes)]
    by_gene = []
    for gene in best_covered:
        rows = slice(*np.searchsorted(cohort.genes, [gene, gene + 1]))  # the cohort is sorted by gene
        alone = Sample(sample.scores[rows], cohort.labels[rows], None, "high")
        found = judged(alone, Grades(points[rows], grades.thresholds), everywhere[rows], prior=prior)
        by_gene += [
            {"gene": cohort.names[gene], **band}
            for band in found.bands
            if band["n_pathogenic"] + band["n_benign"]
        ]
    return Views(pooled, within_genes, by_gene)


def driving_genes(by_gene: list[Row], points: int) -> list[str]:
    """The genes that contradict a level on their own, first those where it misleads about most variants."""
    misled = "n_benign" if points > 0 else "n_pathogenic"
    short = [band for band in by_gene if (band["points"], band["verdict"]) == (points, "contradicted")]
    return [band["gene"] for band in sorted(short, key=lambda band: -band[misled])]
