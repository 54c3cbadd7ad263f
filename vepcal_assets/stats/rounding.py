"""The one rounding of a threshold, and of a ratio, wherever it is shown or exported."""

import math
from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from functools import cache

from vepcal_assets.stats.inputs import Bools, Direction, Floats

DIGITS = 5
_MOST_DECIMALS = 6
_LARGEST_BOUND = 10_000


def fit_in(scores: Floats, decimals: int) -> Bools:
    """Whether each score can be written with so many decimals, allowing for the noise of a float32."""
    return ~(abs(scores - scores.round(decimals)) > 2e-7 * abs(scores))


def decimals_needed(scores: Floats, at_least: int = 0) -> int:
    """The decimals that write all these scores, up to six."""
    for decimals in range(at_least, _MOST_DECIMALS):
        if fit_in(scores, decimals).all():
            return decimals
    return _MOST_DECIMALS


def score_decimals(scores: Floats, published: int | None) -> int | None:
    """The decimals of a predictor's scores, as published or as found if those are more; None if unrounded."""
    decimals = decimals_needed(scores, published or 0)
    return decimals if decimals < _MOST_DECIMALS else None


def threshold_text(threshold: float, points: int, damaging: Direction, decimals: int | None = None) -> str:
    """A threshold to five digits or the scores' own decimals, rounded to the stricter side.

    >>> threshold_text(0.1234549, 1, "high"), threshold_text(0.1234549, -1, "high")
    ('0.12346', '0.12345')
    >>> threshold_text(0.020499, 1, "low", decimals=3)
    '0.02'
    """
    rounding = ROUND_CEILING if (points > 0) == (damaging == "high") else ROUND_FLOOR
    short = Context(prec=DIGITS, rounding=rounding).create_decimal(repr(float(threshold)))
    if decimals is not None and short != short.to_integral_value():
        short = short.quantize(Decimal(10) ** -decimals, rounding)
    return f"{short.normalize():zf}"


def as_shown(
    cuts: Mapping[int, float | None], damaging: Direction, decimals: int | None = None
) -> dict[int, float]:
    """The very numbers that the report shows, the export writes and grading applies.

    A level that rounding brings onto a stronger one has no scores of its own, and is left out.
    """
    rounded = {
        points: _rounded(cut, points, damaging, decimals)
        for points, cut in cuts.items()
        if cut is not None and not math.isnan(cut)
    }
    strongest = {rounded[points]: points for points in sorted(rounded, key=abs)}
    return {points: cut for points, cut in rounded.items() if strongest[cut] == points}


@cache
def _rounded(cut: float, points: int, damaging: Direction, decimals: int | None) -> float:
    return float(threshold_text(cut, points, damaging, decimals))


def bound_text(bound: float) -> str:
    """A ratio's bound, whose size beyond every level's ratio tells nothing.

    >>> bound_text(15222747.0), bound_text(3e-8), bound_text(0.0), bound_text(33.53)
    ('over 10,000', 'under 0.0001', '0', '33.5')
    """
    if _LARGEST_BOUND < bound < math.inf:
        return f"over {_LARGEST_BOUND:,}"
    return f"under {1 / _LARGEST_BOUND}" if 0 < bound < 1 / _LARGEST_BOUND else ratio_text(bound)


def ratio_text(ratio: float) -> str:
    """A likelihood ratio to three digits, or whole where it has more.

    >>> ratio_text(33.53), ratio_text(1124.0), ratio_text(float("inf"))
    ('33.5', '1,124', 'unbounded')
    """
    return "unbounded" if ratio == float("inf") else format(ratio, ",.0f" if ratio >= 999.5 else ".3g")
