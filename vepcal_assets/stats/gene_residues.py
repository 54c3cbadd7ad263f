"""A cohort as one observation for each residue and class, on the normal scale.

Variants at one residue score alike, so counting each of them in full would overstate what is known of a gene.
"""

import math

import numpy as np

from vepcal_assets.stats.gene_cohort import GeneCohort
from vepcal_assets.stats.inputs import Bools, Floats, Ints

FOLDS = 2


class Residues:
    """The variants in known genes, in folds of whole residues. Benign comes before pathogenic throughout."""

    def __init__(self, cohort: GeneCohort) -> None:
        self.cohort = cohort = cohort if (cohort.genes >= 0).all() else cohort.subset(cohort.genes >= 0)
        self.folds = (cohort.lots >> 16) % FOLDS  # of each variant; unrelated to the held-out test's
        fold_and_class = (2 * self.folds + cohort.labels).astype(np.int64)
        shape = FOLDS, 2, len(cohort.distinct)
        cells = fold_and_class * len(cohort.distinct) + cohort.ranks
        self.score_counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)

        # Observation 0 is empty. It stands for the class that a residue lacks.
        cells = 2 * cohort.residues + cohort.labels
        seen = np.bincount(cells, minlength=2 * cohort.residues.max(initial=0) + 2) > 0
        self._numbers = np.cumsum(seen) * seen
        self._of_variant = self._numbers[cells]
        self._sizes = np.bincount(self._of_variant, minlength=1).astype(np.float64)
        self._groups = np.zeros(len(self._sizes), np.int64)
        self._groups[self._of_variant] = fold_and_class * len(cohort.names) + cohort.genes
        self._counts, self._variants = self._by_group(np.sign(self._sizes)), self._by_group(self._sizes)

    def observe(self, folds: Bools) -> tuple[Floats, Floats]:
        """The normal scale that these folds give, and every observation's terms on it.

        The terms are four rows: 1, the weight, and the weighted mean score and its weighted square.
        """
        normal = _normal_scores(self.score_counts[folds].sum(axis=0))
        sums = np.bincount(self._of_variant, normal[self.cohort.ranks], len(self._sizes)).astype(np.float64)
        sizes = np.maximum(self._sizes, 1)
        means = sums / sizes
        weights = self._sizes / (1 + (sizes - 1) * self._correlation(folds, normal, sums, means))
        return normal, np.array([np.sign(self._sizes), weights, weights * means, weights * means**2])

    def totals(self, terms: Floats) -> Floats:
        """The terms' sums by fold, term, class and gene."""
        return np.stack([self._counts, *map(self._by_group, terms[1:])], axis=1)

    def observations_at(self, variants: Ints) -> Ints:
        """The observations at each of these variants' residues, in a row for each class."""
        return np.asarray(self._numbers.reshape(-1, 2).take(self.cohort.residues[variants], axis=0).T)

    def _correlation(self, folds: Bools, normal: Floats, sums: Floats, means: Floats) -> float:
        """Of two variants of one class at one residue: 1 minus their variance over that within a gene."""
        in_genes, n_observations = self._variants[folds].sum(axis=0), self._counts[folds].sum()
        size = in_genes.sum()
        if size == n_observations:
            return 1.0
        squares = (self.score_counts[folds].sum(axis=(0, 1)) * normal**2).sum()
        of_genes = (self._by_group(sums)[folds].sum(axis=0) ** 2 / np.maximum(in_genes, 1)).sum()
        within_genes = (squares - of_genes) / (size - np.count_nonzero(in_genes))
        within_residues = (squares - self._by_group(sums * means)[folds].sum()) / (size - n_observations)
        return float(np.clip(1 - within_residues / within_genes, 0, 1)) if within_genes > 0 else 1.0

    def _by_group(self, values: Floats) -> Floats:
        shape = FOLDS, 2, len(self.cohort.names)
        return np.bincount(self._groups[1:], values[1:], math.prod(shape)).reshape(shape).astype(np.float64)


def _normal_scores(counts: Ints) -> Floats:
    """The probit of each distinct score's mid-rank, with the two classes' counts weighted equally."""
    from scipy.special import ndtri  # slow to import

    shares = (counts / counts.sum(axis=1, keepdims=True).clip(1)).mean(axis=0)
    room = 0.5 / max(int(counts.sum()), 1)  # half a variant at either end keeps the share off 0 and 1
    return np.asarray(ndtri((np.cumsum(shares) - shares / 2 + room) / (1 + 2 * room)))
