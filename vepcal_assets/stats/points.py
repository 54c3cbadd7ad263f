"""ACMG/AMP evidence points: the ratio that each level needs, and the scores that earn it."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from vepcal_assets.stats.inputs import CLINGEN_PRIOR, Direction, Floats, Ints, as_scores, sign

STRENGTHS = (1, 2, 3, 4, 8)
LEVELS = tuple(side * strength for side in (1, -1) for strength in STRENGTHS)  # PP3, then BP4
TAIL = 0.05  # evidence must be shown with one-sided 95% confidence
# The 2015 guideline has no word for 3 points. This one reads as Moderate to whoever does not know it.
_WORDS = {1: "Supporting", 2: "Moderate", 3: "Moderate_Plus", 4: "Strong", 8: "VeryStrong"}
EVIDENCE = {
    **{points: f"PP3_{strength}" for points, strength in reversed(_WORDS.items())},
    0: "Indeterminate",
    **{-points: f"BP4_{strength}" for points, strength in _WORDS.items()},
}

Thresholds = Mapping[int, float | None]

# For each class, the fewest points that its combining rules allow and the posterior that they must reach:
# pathogenic 0.99, likely pathogenic 0.90, likely benign 0.10 and benign 0.01, once rounded to three decimals.
_COMBINING_RULES = {10: 0.9895, 6: 0.8995, -2: 0.1005, -8: 0.0105}


def evidence_constant(prior: float = CLINGEN_PRIOR) -> int:
    """The likelihood ratio of 8 points: the least integer with which every combining rule holds.

    >>> evidence_constant(0.0441)
    1124
    """
    if not 1e-6 <= prior < 0.9:
        raise ValueError(
            f"prior must be at least 0.000001 and below 0.9, where a variant is likely pathogenic without "
            f"any evidence, not {prior!r}. ClinGen uses {CLINGEN_PRIOR}."
        )
    odds = prior / (1 - prior)
    least = [math.pow(p / (1 - p) / odds, 8 / points) for points, p in _COMBINING_RULES.items()]
    return math.ceil(max(least))


def required_ratio(points: int, prior: float = CLINGEN_PRIOR) -> float:
    """The likelihood ratio that signed points stand for: a floor for PP3, a ceiling below 1 for BP4."""
    return math.pow(evidence_constant(prior), points / 8)


def evidence_points(scores: ArrayLike, thresholds: Thresholds, *, damaging: Direction) -> Floats:
    """Each score's signed points: the strongest level that it reaches, 0 for none, NaN without a score.

    >>> evidence_points([0.29, 0.5, 0.773, None], {1: 0.644, 2: 0.773, -1: 0.29}, damaging="high")
    array([-1.,  0.,  2., nan])
    """
    values, cuts = sign(damaging) * as_scores(scores), _oriented(thresholds, damaging)
    return points_by_row(values, np.array([[cuts.get(level, np.nan) for level in LEVELS]]), 0)


def points_by_row(scores: Floats, cuts: Floats, rows: Ints | int) -> Floats:
    """Each score's points by its own row of `cuts`, which has a column for each of LEVELS.

    Higher is more damaging here. This is the one place where a score becomes points. A threshold is
    inclusive, and a score that is the threshold as a float32 reaches it: many tools, BCF among them, keep
    0.644 as 0.6439999938.
    """
    with np.errstate(over="ignore"):
        narrow_scores, narrow_cuts = scores.astype(np.float32), cuts.astype(np.float32)
    # Outside its range, float32 makes very different numbers equal.
    narrow_cuts[np.isinf(narrow_cuts) | (np.abs(narrow_cuts) < np.finfo(np.float32).tiny)] = np.nan
    points = np.where(np.isnan(scores), np.nan, 0.0)
    for column, level in enumerate(LEVELS):  # each side's weakest level comes first
        reached = scores >= cuts[rows, column] if level > 0 else scores <= cuts[rows, column]
        points[reached | (narrow_scores == narrow_cuts[rows, column])] = level
    return points


def _oriented(thresholds: Thresholds, damaging: Direction) -> dict[int, float]:
    """The given thresholds in the order of LEVELS, on a scale where higher is more damaging."""
    if unknown := [level for level in thresholds if level not in LEVELS]:
        raise ValueError(f"thresholds must be keyed by points, one of {LEVELS}, not {unknown[0]!r}.")
    cuts = {level: sign(damaging) * cut for level in LEVELS if (cut := thresholds.get(level)) is not None}
    if not all(map(math.isfinite, cuts.values())):
        raise ValueError("thresholds must be finite; use None for a level that is not reached.")
    pathogenic = min((cut for level, cut in cuts.items() if level > 0), default=math.inf)
    benign = max((cut for level, cut in cuts.items() if level < 0), default=-math.inf)
    if pathogenic <= benign:
        raise ValueError(f"The PP3 and BP4 thresholds overlap. Check that damaging={damaging!r} is right.")
    return cuts
