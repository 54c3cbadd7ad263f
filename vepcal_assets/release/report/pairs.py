"""Each predictor's difference from every other, seen from its own side."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from vepcal_assets.assets.comparison import Pair
from vepcal_assets.release.report.words import counted
from vepcal_assets.stats.ranking import BEHIND, CANNOT_TELL, TIED, are_tied

AHEAD = "ahead"


@dataclass(frozen=True)
class Gap:
    other: str
    shared: int
    difference: float | None
    low: float | None
    high: float | None
    tied: bool

    @property
    def standing(self) -> str:
        if self.low is not None and self.low > 0:
            return AHEAD
        if self.high is not None and self.high < 0:
            return BEHIND
        return TIED if self.tied else CANNOT_TELL


def gaps(pairs: Iterable[Pair], order: Sequence[str]) -> dict[str, list[Gap]]:
    """For each predictor in `order`, its AUROC minus that of each other one, in the same order."""
    found = {}
    for pair in pairs:
        shared, tied = pair.n_pathogenic + pair.n_benign, _tied(pair)
        figures = pair.difference, pair.adjusted_low, pair.adjusted_high
        difference, high, low = (None if value is None else -value for value in figures)
        found[pair.first, pair.second] = Gap(pair.second, shared, *figures, tied)
        found[pair.second, pair.first] = Gap(pair.first, shared, difference, low, high, tied)
    return {name: [found[name, other] for other in order if (name, other) in found] for name in order}


def _tied(pair: Pair) -> bool:
    figures = [[pair.difference], [pair.adjusted_low], [pair.adjusted_high], [pair.auroc_first]]
    difference, low, high, auroc = np.array(figures, np.float64)
    return bool(
        are_tied(difference, (high - low) / 2, auroc, np.array([min(pair.n_pathogenic, pair.n_benign)]))[0]
    )


def standings(found: Iterable[Gap]) -> str:
    counts = Counter(gap.standing for gap in found)
    phrases = {AHEAD: "ahead of", TIED: "tied with", CANNOT_TELL: "cannot be told from", BEHIND: "behind"}
    return ", ".join(
        f"{phrase} {counted(counts[word], 'other')}" for word, phrase in phrases.items() if counts[word]
    )
