"""The likelihood ratio at one score, with no window: a test on the monotone fit of the pathogenic share.

Higher scores are more damaging here. docs/methods/evidence.md explains the method.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from vepcal_assets.stats.clusters import INDEPENDENT
from vepcal_assets.stats.compiling import compiled
from vepcal_assets.stats.inputs import Floats, Ints, Pair
from vepcal_assets.stats.intervals import likelihood_ratio

_FARTHEST_LOG_ODDS = 30.0


class Fits(NamedTuple):
    """The monotone fit of every run of scores that reaches an end of the range.

    Cut `i` lies just below distinct score `i`. A fit is a chain of blocks, each with one pathogenic share.
    """

    variants: Ints  # how many lie below each cut
    pathogenic: Ints
    down: Ints  # in the fit of the scores below a cut, the cut at which the last block starts
    up: Ints  # in the fit of the scores above a cut, the cut at which the first block ends


class MonotoneCurve:
    """The pathogenic share as a rising function of the score. Each class's scores must be sorted."""

    def __init__(self, pathogenic: Floats, benign: Floats) -> None:
        self._totals = pathogenic.size, benign.size
        merged = np.empty(sum(self._totals))
        counts = np.zeros((4, merged.size + 1), np.int64)
        size = _fit(pathogenic, benign, merged, Fits(*counts))
        self._scores, self._fits = merged[:size], Fits(*(row[: size + 1] for row in counts))

    def bound(self, required: float, tail: float) -> float:
        """The most lenient score whose ratio is shown to reach `required` (to be under it, if below 1)."""
        critical = _critical_value(tail) if required > 1 else -_critical_value(tail)
        index = _first_cut_above(self._fits, self._share_for(required), critical) - 1
        return float(self._scores[index]) if 0 <= index < self._scores.size else math.nan

    def crossing(self, required: float) -> float:
        """The first score at which the fit exceeds this ratio, or the last score if it never does."""
        index = _first_cut_above(self._fits, self._share_for(required), 0.0) - 1
        return float(self._scores[min(index, self._scores.size - 1)])

    def ratio_at(
        self, threshold: float, points: int, tails: Pair, effects: Pair = INDEPENDENT
    ) -> tuple[float, float, float]:
        """The ratio at the threshold of these signed points, and its lower and upper one-sided bounds.

        `effects` are the design effects. All three are NaN where no variant reaches the threshold.
        """
        below, through = (int(self._scores.searchsorted(threshold, end)) for end in ("left", "right"))
        weakest = below if points > 0 else through - 1  # of the scores that reach the threshold
        if not 0 <= weakest < self._scores.size:
            return math.nan, math.nan, math.nan
        shares = [
            _fitted_share(self._fits, weakest),
            _share_where(self._fits, through, effects[0] * _critical_value(tails[0])),
            _share_where(self._fits, below, -effects[1] * _critical_value(tails[1])),
        ]
        estimate, low, high = likelihood_ratio(shares, *self._totals).tolist()
        return estimate, low, high

    def _share_for(self, ratio: float) -> float:
        return ratio * self._totals[0] / (ratio * self._totals[0] + self._totals[1])


def _critical_value(tail: float) -> float:
    """3.84 at 5%. The asymptotic value, about 1.6, is too lenient on tied scores and steep curves."""
    return NormalDist().inv_cdf(tail / 2) ** 2


@compiled
def _share(fits: Fits, start: int, stop: int) -> float:
    pathogenic = fits.pathogenic[stop] - fits.pathogenic[start]
    return float(pathogenic / (fits.variants[stop] - fits.variants[start]))


@compiled
def _fit(pathogenic: Floats, benign: Floats, scores: Floats, fits: Fits) -> int:
    """Write the distinct scores and their fits, by pooling adjacent violators. Returns how many there are."""
    size = i = j = 0
    while i < pathogenic.size or j < benign.size:
        from_pathogenic = j == benign.size or (i < pathogenic.size and pathogenic[i] < benign[j])
        scores[size] = pathogenic[i] if from_pathogenic else benign[j]
        while i < pathogenic.size and pathogenic[i] == scores[size]:
            i += 1
        while j < benign.size and benign[j] == scores[size]:
            j += 1
        size += 1
        fits.variants[size], fits.pathogenic[size] = i + j, i
    for cut in range(1, size + 1):
        start = cut - 1
        while start > 0 and _share(fits, fits.down[start], start) >= _share(fits, start, cut):
            start = fits.down[start]
        fits.down[cut] = start
    for cut in range(size - 1, -1, -1):
        stop = cut + 1
        while stop < size and _share(fits, cut, stop) >= _share(fits, stop, fits.up[stop]):
            stop = fits.up[stop]
        fits.up[cut] = stop
    return size


@compiled
def _fitted_share(fits: Fits, index: int) -> float:
    start = 0
    while fits.up[start] <= index:
        start = fits.up[start]
    return _share(fits, start, fits.up[start])


@compiled
def _gain(fits: Fits, start: int, stop: int, share: float, side: int) -> float:
    """How much a block's own share beats `share` in log-likelihood, if it lies on that side of it."""
    own = _share(fits, start, stop)
    if side * (own - share) <= 0:
        return 0.0
    gain = own * math.log(own / share) if own > 0 else 0.0
    gain += (1 - own) * math.log((1 - own) / (1 - share)) if own < 1 else 0.0
    return float(gain * (fits.variants[stop] - fits.variants[start]))


@compiled
def _statistic(fits: Fits, cut: int, share: float) -> float:
    """Twice the log-likelihood lost by making the curve pass through `share` at the cut.

    It is positive where the free curve is above `share` there, and negative where it is below. The free
    and the forced fit are followed only until their chains meet, since the rest cancels.
    """
    lost = 0.0
    free, forced = 0, cut
    while free != forced:
        if free < forced:
            lost += _gain(fits, free, fits.up[free], share, 1)
            free = fits.up[free]
        else:
            lost -= _gain(fits, forced, fits.up[forced], share, 1)
            forced = fits.up[forced]
    free, forced = fits.variants.size - 1, cut
    while free != forced:
        if free > forced:
            lost -= _gain(fits, fits.down[free], free, share, -1)
            free = fits.down[free]
        else:
            lost += _gain(fits, fits.down[forced], forced, share, -1)
            forced = fits.down[forced]
    return 2 * lost


@compiled
def _first_cut_above(fits: Fits, share: float, value: float) -> int:
    """The first cut whose statistic exceeds `value`, or one past the last. It rises with the cut."""
    low, high = 0, fits.variants.size
    while low < high:
        middle = (low + high) // 2
        if _statistic(fits, middle, share) > value:
            high = middle
        else:
            low = middle + 1
    return low


@compiled
def _share_where(fits: Fits, cut: int, value: float) -> float:
    """The share at which the cut's statistic, which falls as the share rises, is `value`; else 0 or 1."""
    low, high = -_FARTHEST_LOG_ODDS, _FARTHEST_LOG_ODDS
    while high - low > 1e-7:
        middle = (low + high) / 2
        if _statistic(fits, cut, 1 / (1 + math.exp(-middle))) > value:
            low = middle
        else:
            high = middle
    if low == -_FARTHEST_LOG_ODDS:
        return 0.0
    return 1.0 if high == _FARTHEST_LOG_ODDS else 1 / (1 + math.exp(-(low + high) / 2))
