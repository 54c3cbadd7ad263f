"""Whether some of a column's scores were rounded, as when they were copied from a web page.

Take the ten scores that round to one value, such as 0.285 to 0.294. By chance, the value itself is the
commonest of them one time in ten, however often a file repeats its variants. Rounding makes that the rule.
"""

import math

import numpy as np
import pandas as pd

from vepcal_assets.stats.inputs import Floats
from vepcal_assets.stats.rounding import fit_in

_MIDDLE = 5  # the rounded value's place among the ten
_BY_CHANCE = 0.1
_LEAST_ODDS = 10  # as a power of ten
_CADD_IS_WHOLE_FROM = 30  # as published, so those scores show nothing


class Tally:
    """How often each score occurs, of those with no more decimals than the tool gives."""

    def __init__(self, published_decimals: int) -> None:
        self._published = published_decimals
        self._counts = pd.Series(dtype=float)

    def add(self, scores: Floats) -> None:
        scores = scores[fit_in(scores, self._published) & (abs(scores) < _CADD_IS_WHOLE_FROM)]
        counts = pd.Series(scores.round(self._published)).value_counts(sort=False)
        self._counts = self._counts.add(counts, fill_value=0)

    def shows_rounding_to(self, decimals: int) -> bool:
        scores, counts = self._counts.index.to_numpy(float), self._counts.to_numpy()
        compared = fit_in(scores, decimals + 1)
        digits, counts = np.rint(scores[compared] * 10 ** (decimals + 1)).astype(int), counts[compared]
        nearest, place = np.divmod(digits + _MIDDLE, 10)
        rows = np.unique(nearest, return_inverse=True)[1]
        tens = np.zeros((rows.max(initial=-1) + 1, 10))
        tens[rows, place] = counts

        is_commonest = tens == tens.max(axis=1, keepdims=True)
        has_no_tie = is_commonest.sum(axis=1) == 1
        return _beats_chance(int(is_commonest[has_no_tie, _MIDDLE].sum()), int(has_no_tie.sum()))


def _beats_chance(wins: int, trials: int) -> bool:
    if wins <= trials * _BY_CHANCE:
        return False
    share, losses = wins / trials, trials - wins
    odds = wins * math.log10(share / _BY_CHANCE)
    if losses:
        odds += losses * math.log10((1 - share) / (1 - _BY_CHANCE))
    return odds >= _LEAST_ODDS
