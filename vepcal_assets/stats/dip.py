"""Hartigan's dip test, for scores that were rounded."""

import numpy as np
from numpy.typing import ArrayLike

from vepcal_assets.stats.inputs import Floats, Ints, as_scores

MIN_SCORES = 10
MIN_DISTINCT_SCORES = 3  # two values leave no room for a valley between them
LARGEST_TABULATED = 72_000


def dip_test(scores: ArrayLike) -> tuple[float, float]:
    """The dip (Hartigan and Hartigan 1985) and its p value; a small p means more than one peak.

    Tied scores are first spread evenly over the range that rounds to them, or each would count as a peak.
    Missing scores are left out, and ascending ones are not sorted again. NaN for too few (distinct) scores.
    """
    from diptest import dipstat  # slow to import
    from diptest.consts import Consts

    values = as_scores(scores)
    if values.ndim != 1:
        raise ValueError(f"scores must be one list, not of shape {values.shape}.")
    if not (values[:-1] <= values[1:]).all():  # a NaN fails this too
        values = np.sort(values[~np.isnan(values)])
    boundaries = np.flatnonzero(values[:-1] != values[1:]) + 1
    if len(values) < MIN_SCORES or len(boundaries) + 1 < MIN_DISTINCT_SCORES:
        return np.nan, np.nan
    dip = float(dipstat(_spread_ties(values, np.r_[0, boundaries]), sort_x=False))
    # Beyond the table, dip * sqrt(n) has reached its limiting distribution.
    size = min(len(values), LARGEST_TABULATED)
    return dip, float(Consts.compute_pval_interpolation(size, dip * np.sqrt(len(values) / size)))


def _spread_ties(values: Floats, starts: Ints) -> Floats:
    """Each run of equal values, spread from halfway to the value below to halfway to the one above.

    Neighbours set the range, not a fixed step, because some predictors round to significant digits.
    """
    if len(starts) == len(values):
        return values
    counts, distinct = np.diff(starts, append=len(values)), values[starts]
    half_gaps = np.pad(np.diff(distinct) / 2, 1, mode="edge")
    tied = counts > 1
    steps = (half_gaps[:-1] + half_gaps[1:]) * tied / counts
    spread = np.arange(0.5, len(values)) - np.repeat(starts, counts)
    spread *= np.repeat(steps, counts)
    spread += np.repeat(distinct - half_gaps[:-1] * tied, counts)
    # Where two values differ only in their last bits, rounding can undo the order that dipstat relies on.
    return np.asarray(spread if (spread[:-1] <= spread[1:]).all() else np.sort(spread))
