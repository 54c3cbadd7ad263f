"""The shape of a predictor's scores: moments, modes and tests for more than one peak."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vepcal_assets.stats.bins import Span, bin_counts, edges_for, sorted_classes
from vepcal_assets.stats.dip import dip_test
from vepcal_assets.stats.inputs import Floats, Ints, scored

BINS = 20
OTHER_BINS = (10, 40)


def shape_summary(scores: ArrayLike, labels: ArrayLike, *, limits: Span = "auto") -> pd.DataFrame:
    """A row each for the combined, pathogenic and benign scores, indexed by subset.

    Moments divide by n. Sarle's coefficient is
    (skewness^2 + 1) / (excess kurtosis + 3 (n - 1)^2 / ((n - 2)(n - 3))).

    >>> shape_summary([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1])["n"].to_dict()
    {'combined': 4, 'pathogenic': 2, 'benign': 2}
    """
    values, is_pathogenic = scored(scores, labels)
    pathogenic, benign = sorted_classes(values, is_pathogenic)
    subsets = {"combined": np.sort(values), "pathogenic": pathogenic, "benign": benign}
    edges = {count: edges_for(values, limits, count) for count in (BINS, *OTHER_BINS)}
    rows = [
        _moments(subset)
        | _histogram(subset, edges)
        | dict(zip(("dip", "dip_p"), dip_test(subset), strict=True))
        for subset in subsets.values()
    ]
    return pd.DataFrame(rows, index=pd.Index(subsets, name="subset"))


def _moments(ascending: Floats) -> dict[str, Any]:
    n = len(ascending)
    mean = sd = skewness = kurtosis = coefficient = np.nan
    if n and ascending[0] == ascending[-1]:  # rounding would give constant scores a spread, and so a skew
        mean, sd = ascending[0], 0.0
    elif n:
        mean = ascending.mean()
        deviations = ascending - mean
        squares = deviations * deviations
        variance = squares.mean()
        sd = np.sqrt(variance)
        skewness = np.einsum("i,i", squares, deviations) / n / sd**3
        kurtosis = np.einsum("i,i", squares, squares) / n / variance**2 - 3
    if n > 3:
        coefficient = (skewness**2 + 1) / (kurtosis + 3 * (n - 1) ** 2 / ((n - 2) * (n - 3)))
    return {
        "n": n,
        "mean": mean,
        "sd": sd,
        "skewness": skewness,
        "excess_kurtosis": kurtosis,
        "bimodality_coefficient": coefficient,
    }


def _peaks(counts: Ints) -> Ints:
    """The bins that are higher than each neighbour that they have."""
    padded = np.pad(counts, 1)
    return np.flatnonzero((counts > padded[:-2]) & (counts > padded[2:]))


def _histogram(ascending: Floats, edges: dict[int, Floats]) -> dict[str, Any]:
    counts = {count: bin_counts(ascending, edges[count]) for count in edges}
    histogram = [
        {"low": low, "high": high, "count": count}
        for low, high, count in zip(
            edges[BINS][:-1].tolist(), edges[BINS][1:].tolist(), counts[BINS].tolist(), strict=True
        )
    ]

    def survives(peak: int, other: int) -> bool:
        """Whether the other histogram has a peak in a bin that overlaps this one."""
        theirs = _peaks(counts[other])
        return bool(((theirs * BINS < (peak + 1) * other) & ((theirs + 1) * BINS > peak * other)).any())

    modes = [
        histogram[peak]
        | {"end_bin": peak in (0, len(histogram) - 1)}
        | {f"survives_{other}_bins": survives(peak, other) for other in OTHER_BINS}
        for peak in _peaks(counts[BINS]).tolist()
    ]
    return {"histogram": histogram, "modes": modes}
