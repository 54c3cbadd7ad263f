"""The one rounding of a threshold, and of a ratio, wherever it is shown or exported."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from vepcal_assets.stats.inputs import Direction, Floats

DIGITS = 5
_MOST_DECIMALS = 6


def decimals_needed(scores: Floats, at_least: int = 0) -> int:
    """The decimals that write all these scores, up to six, allowing for the noise of a float32."""
    for decimals in range(at_least, _MOST_DECIMALS):
        if not (abs(scores - scores.round(decimals)) > 2e-7 * abs(scores)).any():
            return decimals
    return _MOST_DECIMALS


def threshold_text(threshold: float, points: int, damaging: Direction) -> str:
    """A threshold to five digits, rounded to the stricter side.

    >>> threshold_text(0.1234549, 1, "high"), threshold_text(0.1234549, -1, "high")
    ('0.12346', '0.12345')
    """
    upward = (points > 0) == (damaging == "high")
    context = Context(prec=DIGITS, rounding=ROUND_CEILING if upward else ROUND_FLOOR)
    return f"{context.create_decimal(repr(float(threshold))).normalize():f}"


def ratio_text(ratio: float) -> str:
    """A likelihood ratio to three digits, or whole where it has more.

    >>> ratio_text(33.53), ratio_text(1124.0), ratio_text(float("inf"))
    ('33.5', '1,124', 'unbounded')
    """
    return "unbounded" if ratio == float("inf") else format(ratio, ",.0f" if ratio >= 999.5 else ".3g")
