"""The predictors ranked in each gene, on that gene's own variants.

Arrays with two rows have the benign class first and the pathogenic one second.
"""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from vepcal_assets.stats.clusters import MIN_CLASS_SIZE, ZERO_VARIANCE
from vepcal_assets.stats.discrimination import dense_ranks
from vepcal_assets.stats.inputs import Bools, Floats, Ints, ratio
from vepcal_assets.stats.ranking import UNRANKED, rankings


def gene_rankings(scores: Mapping[str, Floats], labels: Bools, genes: Ints, sites: Ints) -> pd.DataFrame:
    """The rows of `ranking` with each predictor's own `auroc`, for every `gene` in which two can be ranked.

    High scores must be the damaging ones. `genes` are codes, -1 where unknown, and `sites` number the
    residues within each gene. The intervals are clustered by residue, and speak of that gene alone.
    """
    known, width = genes >= 0, genes.max(initial=0) + 1
    sizes = np.bincount(genes[known] + width * labels[known], minlength=2 * width).reshape(2, -1)
    covered = np.flatnonzero(sizes.min(axis=0) >= MIN_CLASS_SIZE)
    if len(scores) < 2 or not len(covered):
        return pd.DataFrame()
    rows = np.isin(genes, covered)
    variants = _Variants(labels[rows], np.searchsorted(covered, genes[rows]), sites[rows])
    ranks = {name: variants.ranks(values[rows]) for name, values in scores.items()}

    own = pd.concat(variants.alone(ranks[name]).assign(gene=covered, predictor=name) for name in ranks)
    pairs = pd.concat(
        variants.paired(ranks[first], ranks[second]).assign(gene=covered, first=first, second=second)
        for first, second in combinations(ranks, 2)
    )
    table = rankings(own, pairs, fewest=MIN_CLASS_SIZE).merge(own[["gene", "predictor", "auroc"]])
    n_ranked = table["standing"].ne(UNRANKED).groupby(table["gene"]).transform("sum")
    return table[n_ranked >= 2].reset_index(drop=True)


class _Variants:
    """The variants of genes numbered from 0. Each table has a row for each gene."""

    def __init__(self, labels: Bools, genes: Ints, sites: Ints) -> None:
        self._labels, self._genes, self._n_genes = labels, genes, int(genes.max()) + 1
        self._cells = genes + self._n_genes * labels
        self._residues = self._within_genes(sites)
        self._gene_of_residue = genes[np.unique(self._residues, return_index=True)[1]]

    def ranks(self, scores: Floats) -> Ints:
        """Ranks in order of gene and then of score, and -1 without a score."""
        return np.where(np.isnan(scores), -1, self._within_genes(scores))

    def alone(self, ranks: Ints) -> pd.DataFrame:
        rows = np.flatnonzero(ranks >= 0)
        sizes = self._sums(rows)
        auroc = ratio(self._sums(rows, self._placements(ranks, rows, sizes))[1], sizes[1])
        return pd.DataFrame({"n_benign": sizes[0], "n_pathogenic": sizes[1], "auroc": auroc})

    def paired(self, first: Ints, second: Ints) -> pd.DataFrame:
        rows = np.flatnonzero((first >= 0) & (second >= 0))
        sizes = self._sums(rows)
        ours, theirs = (self._placements(ranks, rows, sizes) for ranks in (first, second))
        auroc_first, auroc_second = (ratio(self._sums(rows, own)[1], sizes[1]) for own in (ours, theirs))
        difference = auroc_first - auroc_second
        influences = (ours - theirs - difference[self._genes[rows]]) / sizes.ravel()[self._cells[rows]]
        error, degrees = self._spread(influences, rows, sizes)
        return pd.DataFrame(
            {
                "n_benign": sizes[0],
                "n_pathogenic": sizes[1],
                "auroc_first": auroc_first,
                "difference": difference,
                "standard_error": error,
                "degrees_of_freedom": degrees,
            }
        )

    def _placements(self, ranks: Ints, rows: Ints, sizes: Floats) -> Floats:
        """DeLong's placements: the share of each variant's pairs in its gene that are in the right order."""
        labels, genes, ranks = self._labels[rows], self._genes[rows], ranks[rows]
        width = ranks.max(initial=0) + 1
        counts = np.bincount(ranks + width * labels, minlength=2 * width).reshape(2, -1)
        other = 1 - labels
        in_earlier_genes = sizes.cumsum(axis=1) - sizes
        below = (counts.cumsum(axis=1) - counts / 2)[other, ranks] - in_earlier_genes[other, genes]
        share = ratio(below, sizes[other, genes])
        return np.where(labels, share, 1 - share)

    def _spread(self, influences: Floats, rows: Ints, sizes: Floats) -> tuple[Floats, Floats]:
        """The standard error over residues, or DeLong's if that is larger, and its degrees of freedom."""
        independent = ratio(self._sums(rows, influences**2) * sizes, sizes - 1).sum(axis=0)

        def squared_by_residue(values: Floats) -> Floats:
            totals = np.bincount(self._residues[rows], values, len(self._gene_of_residue))
            return np.bincount(self._gene_of_residue, totals**2).astype(np.float64)

        # Residues are counted by their weight, as genes are in `spread`.
        count = np.maximum(ratio(1, squared_by_residue(0.5 / sizes.ravel()[self._cells[rows]])), 2)
        variance = np.maximum(independent, squared_by_residue(influences) / (1 - 1 / count))
        shown = (sizes.min(axis=0) >= MIN_CLASS_SIZE) & (variance >= ZERO_VARIANCE)
        return np.sqrt(np.where(shown, variance, np.nan)), count - 1

    def _sums(self, rows: Ints, values: Floats | None = None) -> Floats:
        """The sum in each class of each gene, or without values the count."""
        return np.bincount(self._cells[rows], values, 2 * self._n_genes).reshape(2, -1).astype(np.float64)

    def _within_genes(self, values: Floats | Ints) -> Ints:
        return dense_ranks(self._genes * len(values) + dense_ranks(values))
