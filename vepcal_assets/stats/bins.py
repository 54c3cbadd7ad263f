"""Equal-width score bins, closed on the left."""

from decimal import Decimal
from typing import Literal

import numpy as np

from vepcal_assets.stats.inputs import Bools, Floats, Ints

Limits = tuple[float, float]
# Hard limits; None to span the observed scores; "auto" for 0 to 1 if that holds them all.
Span = Limits | Literal["auto"] | None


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


def edges_for(scores: Floats, limits: Span, count: int) -> Floats:
    """Edges over the hard limits or the observed scores, in which case constant scores get one bin."""
    if count < 1:
        raise ValueError(f"bins must be at least 1, not {count}.")
    low, high = (float(scores.min()), float(scores.max())) if len(scores) else (np.nan, np.nan)
    if limits == "auto":
        limits = None if low < 0 or high > 1 else (0, 1)
    if limits is None:
        return bin_edges(low, high, count) if low < high else np.array([low, high])
    if not limits[0] < limits[1] or low < limits[0] or high > limits[1]:
        raise ValueError(f"Scores run from {low:g} to {high:g}, outside the limits {limits}.")
    return bin_edges(limits[0], limits[1], count)
