"""The evidence that gene thresholds add in genes with one class or few labels, which are judged pooled."""

import numpy as np

from vepcal_assets.stats.bands import Cohort, Row
from vepcal_assets.stats.clusters import gene_clusters
from vepcal_assets.stats.gene_cohort import GeneCohort
from vepcal_assets.stats.gene_limit import FEWEST_RESIDUES
from vepcal_assets.stats.inputs import Bools, Floats, Ints


def added_evidence(
    cohort: GeneCohort, folds: Ints, *, by_gene: Floats, genome_wide: Floats, prior: float
) -> list[Row]:
    """The PP3 and BP4 that only gene thresholds gave, in the genes that lacked each class, as bands.

    A band's ratio is taken among its genes' own variants and among the cohort's, and the weaker one counts.
    The first shows evidence that tells nothing there, and the second evidence for a class that is rare there.
    """
    everyone = np.ones(len(cohort.labels), np.bool_)
    rows = []
    for label, lacking in zip(("benign", "pathogenic"), _lacking(cohort, folds), strict=True):
        for side in (1, -1):
            added = lacking & (side * by_gene > 0) & (side * genome_wide <= 0)
            if added.any():
                bands = [_judge(cohort, among, added, side, prior) for among in (lacking, everyone)]
                ratios = np.array([band["likelihood_ratio"] for band in bands])
                rows.append({"lacking": label, **bands[np.argsort(side * ratios)[0]]})  # NaN sorts last
    return rows


def _lacking(cohort: GeneCohort, folds: Ints) -> Bools:
    """Whether each variant's gene had too few benign labels, and too few pathogenic ones, outside its fold.

    Counting a variant's own label would pick the genes by the very outcome that is judged.
    """
    lacking, in_all = np.zeros((2, len(folds)), np.bool_), cohort.residue_counts()
    for fold in np.unique(folds):
        held = (folds == fold) & (cohort.genes >= 0)
        inside = cohort.subset(held)
        lacking[:, held] = (in_all - inside.residue_counts() < FEWEST_RESIDUES)[:, inside.genes]
    return lacking


def _judge(cohort: GeneCohort, among: Bools, added: Bools, side: int, prior: float) -> Row:
    return Cohort(cohort.labels[among], gene_clusters(cohort.genes, among)).judge(side, added[among], prior)
