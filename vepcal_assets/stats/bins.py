"""Equal-width score bins, closed on the left."""

from decimal import Decimal

import numpy as np

from vepcal_assets.stats.inputs import Bools, Floats, Ints

Limits = tuple[float, float]


def bin_edges(low: float, high: float, count: int) -> Floats:
    """Edges worked out in decimal, so that the edge 0.3 is the same float as the score 0.3.

    >>> bool(bin_edges(0, 1, 10)[3] == 0.3)
    True
    """
    start, stop = Decimal(repr(float(low))), Decimal(repr(float(high)))
    return np.array([float(start + (stop - start) * step / count) for step in range(count + 1)])


def bin_index(scores: Floats, edges: Floats) -> Ints:
    """Each score's bin. A score on an edge is in the upper bin, and the top of the range is in the last."""
    return np.searchsorted(edges[1:-1], scores, side="right")


def sorted_classes(scores: Floats, labels: Bools) -> tuple[Floats, Floats]:
    """The pathogenic and the benign scores, each in ascending order."""
    return np.sort(scores[labels]), np.sort(scores[~labels])


def bin_counts(sorted_scores: Floats, edges: Floats) -> Ints:
    """How many of these ascending scores `bin_index` puts in each bin."""
    return np.diff(np.searchsorted(sorted_scores, edges[1:-1]), prepend=0, append=len(sorted_scores))


def span(scores: Floats, limits: Limits | None) -> Limits:
    """What the bins cover: the hard limits where there are some, else the observed scores."""
    observed = (float(scores.min()), float(scores.max())) if len(scores) else (np.nan, np.nan)
    if limits is None:
        return observed
    if observed[0] < limits[0] or observed[1] > limits[1]:
        raise ValueError(
            f"scores run from {observed[0]:g} to {observed[1]:g}, outside the limits {limits[0]:g} to "
            f"{limits[1]:g}. Pass the predictor's own limits, or limits=None to span the observed scores."
        )
    return limits
