"""How high each gene's scores sit, with shrinkage. docs/methods/genes.md explains the model.

Arrays with two rows have the benign class first and the pathogenic one second.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vepcal_assets.stats.gene_residues import FOLDS, Residues
from vepcal_assets.stats.inputs import Floats

BATCH = 4_096  # variants, whose arrays fit the processor's cache
REWEIGHTINGS = 4
SMALLEST_VARIANCE = 0.01  # on the normal scale; a class whose scores are all tied has none of its own
SPREAD_PRIOR = 30  # a gene's own spread counts as much as the usual one once it has this many residues
LEAST_CLARITY = 0.2


class Shifts(NamedTuple):
    shift: Floats
    error: Floats  # the shift's posterior standard deviation
    width: Floats  # how far a score must go for the same evidence; 1 in a gene without labels


class Centred(NamedTuple):
    centred: Floats
    shift: Floats


@dataclass(frozen=True, eq=False)
class ShiftModel:
    """What all genes have in common. It is fitted to the mean normal score of each residue and class."""

    normal: Floats  # the normal score of each of the cohort's distinct scores
    means: Floats  # of each class, in a typical gene
    within: Floats  # each class's variance between the variants of a gene
    between: Floats  # each class's variance between genes
    covariance: float  # of a gene's two class effects
    p_value: float  # against all genes being alike

    @property
    def middle(self) -> float:
        return float(self.means.mean())

    def shifts(self, counts: Floats, weights: Floats, sums: Floats, squares: Floats) -> Shifts:
        """The posterior for genes with these totals over their residues: a 2 by 2 solve, written out."""
        within = self.within[:, None]
        precision, pull = weights / within, (sums - weights * self.means[:, None]) / within
        determinant = max(self.between.prod() - self.covariance**2, 0)
        divisor = 1 + (self.between[:, None] * precision).sum(axis=0) + determinant * precision.prod(axis=0)
        variances = (self.between[:, None] + determinant * precision[::-1]) / divisor
        covariance = self.covariance / divisor
        effects = variances * pull + covariance * pull[::-1]
        uncertain = variances.sum(axis=0)

        # A gene whose classes lie closer together than usual, or spread more, gets less evidence, never more.
        separation = 1 + (effects[1] - effects[0]) / max(self.means[1] - self.means[0], SMALLEST_VARIANCE)
        scatter = ((squares - sums**2 / np.maximum(weights, 1)) / within).sum(axis=0)
        spread = (SPREAD_PRIOR + scatter) / (SPREAD_PRIOR + np.maximum(counts - 1, 0).sum(axis=0))
        clarity = np.clip(separation / spread, LEAST_CLARITY, 1)
        unexplained = (self.within.sum() + uncertain) / (self.within.sum() + self.between.sum())
        return Shifts(
            shift=effects.mean(axis=0),
            error=np.sqrt(np.maximum(uncertain + 2 * covariance, 0)) / 2,
            width=np.sqrt(unexplained) / clarity,
        )


def fit_shifts(residues: Residues) -> tuple[ShiftModel, Shifts]:
    """The model, and each gene's shift from all of its labelled variants."""
    normal, terms = residues.observe(np.ones(FOLDS, np.bool_))
    totals = residues.totals(terms).sum(axis=0)
    model = _fit(normal, *totals)
    return model, model.shifts(*totals)


def centred_scores(residues: Residues) -> Centred:
    """Each variant's centred score and the shift that centred it, to which its own residue adds nothing.

    The shift comes from the gene's other residues. The scale and the model come from the other folds.
    """
    cohort = residues.cohort
    centred, used = np.empty((2, len(cohort.ranks)))
    for fold in range(FOLDS):
        rest = np.arange(FOLDS) != fold
        normal, terms = residues.observe(rest)
        totals = residues.totals(terms)
        model = _fit(normal, *totals[rest].sum(axis=0))
        in_genes, members = totals.sum(axis=0), np.flatnonzero(residues.folds == fold)
        for variants in np.array_split(members, len(members) // BATCH + 1):
            own = terms.take(residues.observations_at(variants), axis=1)
            others = model.shifts(*in_genes.take(cohort.genes[variants], axis=2) - own)
            centred[variants] = (normal[cohort.ranks[variants]] - model.middle - others.shift) / others.width
            used[variants] = others.shift
    return Centred(centred, used)


def _fit(normal: Floats, counts: Floats, weights: Floats, sums: Floats, squares: Floats) -> ShiftModel:
    from scipy.special import fdtrc  # slow to import

    # A weighted one-way analysis of variance in each class.
    gene_means, n_genes = sums / np.maximum(weights, 1), np.count_nonzero(counts, axis=1)
    explained = (sums * gene_means).sum(axis=1)
    within_freedom, between_freedom = counts.sum(axis=1) - n_genes, np.maximum(n_genes - 1, 0).sum()
    if within_freedom.min() < 2 or not between_freedom:
        return ShiftModel(normal, np.zeros(2), np.ones(2), np.zeros(2), 0.0, 1.0)
    within = np.maximum((squares.sum(axis=1) - explained) / within_freedom, SMALLEST_VARIANCE)
    f_ratio = ((explained - sums.sum(axis=1) ** 2 / weights.sum(axis=1)) / within).sum() / between_freedom
    p_value = float(fdtrc(between_freedom, within_freedom.min(), max(f_ratio, 0)))
    centres, between, covariance = _between_genes(weights, gene_means, within)
    return ShiftModel(normal, centres, within, between, covariance, p_value)


def _between_genes(sizes: Floats, gene_means: Floats, within: Floats) -> tuple[Floats, Floats, float]:
    """The mean, variance and covariance of genes' class means, by moments weighted by their precision."""
    noise = within[:, None] / np.maximum(sizes, 1)
    between = within / 4
    for _ in range(REWEIGHTINGS):
        weights = (sizes > 0) / (between[:, None] + noise)
        total = weights.sum(axis=1)
        centres = (weights * gene_means).sum(axis=1) / total
        deviations = gene_means - centres[:, None]
        # Deviations from a fitted centre are too small by that centre's variance, 1 / total.
        excess = deviations**2 + 1 / total[:, None] - noise
        between = np.maximum((weights**2 * excess).sum(axis=1) / (weights**2).sum(axis=1), 0)
    both = weights[0] * weights[1]
    covariance = (both * deviations[0] * deviations[1]).sum() / both.sum() if both.any() else 0.0
    limit = np.sqrt(between.prod())
    return centres, between, float(np.clip(covariance, -limit, limit))
