"""A ranking in which no predictor gains by scoring only the easy variants."""

import numpy as np
import pandas as pd

from vepcal_assets.stats.inputs import Floats, ratio

LEAST_SHARED = 0.1  # of each class that the widest predictor scores


def ranking(sizes: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """A row per predictor, best first, from AUROC differences on the variants that each pair shares.

    `sizes` has each `predictor` with its `n_pathogenic` and `n_benign`. `pairs` is from `paired_differences`.
    """
    names = pd.Index(sizes["predictor"])
    first, second = names.get_indexer(pairs["first"]), names.get_indexer(pairs["second"])

    def matrix(column: str, mirror: pd.Series[float], diagonal: pd.Series[float] | float) -> Floats:
        """The column for each first and second predictor, and `mirror` for the pair the other way round."""
        values = np.empty((len(names), len(names)))
        values[first, second], values[second, first] = pairs[column], mirror
        np.fill_diagonal(values, np.asarray(diagonal))
        return values

    pathogenic, benign = (matrix(n, pairs[n], sizes[n]) for n in ("n_pathogenic", "n_benign"))
    differences = matrix("difference", -pairs["difference"], 0.0)
    lows = matrix("adjusted_low", -pairs["adjusted_high"], np.nan)
    # An AUROC's variance goes as 1 / pathogenic + 1 / benign.
    weights = np.nan_to_num(ratio(pathogenic * benign, pathogenic + benign))
    widest = weights.diagonal().argmax()
    ranked = weights[widest] > 0
    for counts in (pathogenic, benign):
        ranked &= counts[widest] >= LEAST_SHARED * counts[widest, widest]

    ratings = np.full(len(names), np.nan)
    ratings[ranked] = _ratings(differences[np.ix_(ranked, ranked)], weights[np.ix_(ranked, ranked)])
    order = np.lexsort([-weights.diagonal(), -ratings.round(12)])  # the unranked sort last
    best = order[0]
    standing = np.select(
        [~ranked, np.arange(len(names)) == best, lows[best] > 0], ["unranked", "best", "behind"], "tied"
    )
    table = {
        "predictor": names,
        "rank": np.where(ranked, order.argsort() + 1, None),  # type: ignore[call-overload]
        "standing": standing,
        "rating": ratings - ratings[best],
        "n_pathogenic": pathogenic[best].astype(int),
        "n_benign": benign[best].astype(int),
        "difference": differences[:, best],
        "adjusted_low": lows[:, best],
        "adjusted_high": -lows[best],
    }
    return pd.DataFrame(table).iloc[order].reset_index(drop=True)


def _ratings(differences: Floats, weights: Floats) -> Floats:
    """A number for each predictor, such that their differences fit the pairs' by weighted least squares."""
    laplacian = np.diag(weights.sum(axis=1)) - weights
    return np.asarray(np.linalg.lstsq(laplacian, np.nansum(weights * differences, axis=1))[0], np.float64)
