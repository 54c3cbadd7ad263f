"""A ranking in which no predictor gains by scoring only the easy variants.

Many genes are ranked at once, so arrays have a first axis for the gene, and then one or two for predictors.
"""

import numpy as np
import pandas as pd

from vepcal_assets.stats.clusters import MIN_CLASS_SIZE, margins
from vepcal_assets.stats.inputs import Bools, Floats, Ints, ratio

LEAST_SHARED = 0.1  # of each class that the widest predictor scores
TIED_WITHIN = 0.01  # of AUROC
BEST, TIED, CANNOT_TELL, BEHIND, UNRANKED = "best", "tied", "cannot tell", "behind", "unranked"


def ranking(sizes: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """A row per predictor, best first, from AUROC differences on the variants that each pair shares.

    `sizes` has each `predictor` with its `n_pathogenic` and `n_benign`. `pairs` is from `paired_differences`.
    """
    return rankings(sizes.assign(gene=0), pairs.assign(gene=0)).drop(columns="gene")


def rankings(sizes: pd.DataFrame, pairs: pd.DataFrame, fewest: int = 1) -> pd.DataFrame:
    """The same for each `gene` of the two tables. A predictor needs `fewest` variants of each class."""
    genes, names = pd.Index(sizes["gene"].unique()), pd.Index(sizes["predictor"].unique())
    in_gene = genes.get_indexer(pairs["gene"])
    first, second = names.get_indexer(pairs["first"]), names.get_indexer(pairs["second"])
    own = names.get_indexer(sizes["predictor"])

    def matrices(column: str, mirror: int = 1, diagonal: pd.Series[float] | float = np.nan) -> Floats:
        """The column for each first and second predictor, times `mirror` for the other way round."""
        values = np.empty((len(genes), len(names), len(names)))
        values[in_gene, first, second], values[in_gene, second, first] = pairs[column], mirror * pairs[column]
        values[genes.get_indexer(sizes["gene"]), own, own] = diagonal
        return values

    pathogenic, benign = (matrices(n, diagonal=sizes[n]) for n in ("n_pathogenic", "n_benign"))
    differences, weights = matrices("difference", -1, 0.0), _weights(pathogenic, benign)
    ranked = rankable(pathogenic, benign, fewest)
    ratings = np.where(ranked, _ratings(differences, weights * ranked[:, None] * ranked[..., None]), np.nan)
    order = np.lexsort([-weights.diagonal(axis1=1, axis2=2), -ratings.round(12)])  # the unranked sort last
    best = order[:, :1]

    def against_best(values: Floats) -> Floats:
        return np.take_along_axis(values, best[..., None], axis=2)[..., 0]

    gap = against_best(differences)
    errors, degrees = (against_best(matrices(name)) for name in ("standard_error", "degrees_of_freedom"))
    margin = margins(errors, degrees, _comparisons(gap, errors, degrees, ranked))
    shared = against_best(pathogenic).astype(int), against_best(benign).astype(int)
    tied = are_tied(gap, margin, against_best(matrices("auroc_first")), np.minimum(*shared))
    columns = {
        "gene": np.repeat(genes.to_numpy()[:, None], len(names), axis=1),
        "predictor": np.tile(names, (len(genes), 1)),
        "rank": np.where(ranked, order.argsort() + 1, None),  # type: ignore[call-overload]
        "standing": np.select(
            [~ranked, np.arange(len(names)) == best, gap + margin < 0, tied],
            [UNRANKED, BEST, BEHIND, TIED],
            CANNOT_TELL,
        ),
        "rating": ratings - np.take_along_axis(ratings, best, axis=1),
        "n_pathogenic": shared[0],
        "n_benign": shared[1],
        "difference": gap,
        "adjusted_low": (gap - margin).clip(-1, 1),
        "adjusted_high": (gap + margin).clip(-1, 1),
    }
    return pd.DataFrame(
        {name: np.take_along_axis(cells, order, axis=1).ravel() for name, cells in columns.items()}
    )


def rankable(pathogenic: Floats, benign: Floats, fewest: int = 1) -> Bools:
    """Whether each predictor shares enough with the widest one, given each pair's shared variants."""
    widest = _weights(pathogenic, benign).diagonal(axis1=1, axis2=2).argmax(axis=1)
    shared = np.array([counts[np.arange(len(counts)), widest] for counts in (pathogenic, benign)])
    needed = np.maximum(LEAST_SHARED * shared.max(axis=2, keepdims=True), fewest)
    return np.asarray((shared >= needed).all(axis=0))


def are_tied(difference: Floats, margin: Floats, auroc: Floats, smaller_class: Ints) -> Bools:
    """Whether the data show two AUROCs to be close, which is more than failing to tell them apart."""
    # Copies have no interval. Nor have two predictors that are both faultless, as is common in one gene.
    copies = np.isnan(margin) & (difference == 0) & (auroc < 1) & (smaller_class >= MIN_CLASS_SIZE)
    return np.asarray(copies | (np.abs(difference) + margin <= TIED_WITHIN))


def pair_count(predictors: Ints) -> Ints:
    return predictors * (predictors - 1) // 2


def _comparisons(gap: Floats, errors: Floats, degrees: Floats, ranked: Bools) -> Ints:
    """The number of pairs that the standings rest on: those with a predictor that may be the best.

    The data choose the first, so counting only its pairs would too often put one of several equals behind.
    """
    every_pair = pair_count(ranked.sum(axis=1, keepdims=True))
    outrun = ranked & (gap + margins(errors, degrees, every_pair) < 0)
    return every_pair - pair_count(outrun.sum(axis=1, keepdims=True))


def _weights(pathogenic: Floats, benign: Floats) -> Floats:
    """An AUROC's variance goes as 1 / pathogenic + 1 / benign, so a pair weighs the inverse of that."""
    return np.nan_to_num(ratio(pathogenic * benign, pathogenic + benign))


def _ratings(differences: Floats, weights: Floats) -> Floats:
    """A number for each predictor, such that their differences fit the pairs' by weighted least squares."""
    laplacian = np.eye(weights.shape[1]) * weights.sum(axis=2, keepdims=True) - weights
    pulls = np.nansum(weights * differences, axis=2)
    return np.asarray(np.matvec(np.linalg.pinv(laplacian, rtol=1e-10, hermitian=True), pulls))
