"""Numbers, findings and figures as the text that the page, the UI and the terminal share."""

import base64
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vepcal_assets.assets.rows import Ratio
from vepcal_assets.stats.inputs import Direction
from vepcal_assets.stats.points import LEVELS as POINTS
from vepcal_assets.stats.rounding import bound_text, ratio_text, threshold_text

UNDEFINED = "\N{EN DASH}"
LEVELS = tuple(f"{level:+}" for level in sorted(POINTS))
STRENGTHS = {1: "supporting", 2: "moderate", 3: "moderate", 4: "strong", 8: "very strong"}
CODES = {"PP3": "+", "BP4": "-"}
SIMULATED = "SIMULATED DATA. These numbers describe no real predictor, and must not be used for any variant."


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def number(value: Any, form: str = ".3f") -> str:
    if _is_missing(value):
        return UNDEFINED
    return "\N{INFINITY}" if value == math.inf else format(value, form)


def percent(value: float | None, decimals: int = 1) -> str:
    return number(value, f".{decimals}%")


def ratio(value: float | None) -> str:
    return ratio_text(value) if value is not None and math.isfinite(value) else number(value)


def count(value: float | None) -> str:
    return number(value, ",.0f")


def counted(value: int, noun: str) -> str:
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def signed(points: int) -> str:
    return f"{points:+}"


def score(value: float) -> str:
    return number(value, "z.6g")


def chance(value: float | None) -> str:
    """A p or q value."""
    return "<0.001" if value is not None and value < 0.001 else number(value)


def listed(names: Sequence[str], *, most: int | None = None, last: str = "and") -> str:
    """Names as a phrase.

    >>> listed(["A"]), listed(["A", "B", "C"]), listed(["A", "B", "C", "D"], most=2)
    ('A', 'A, B and C', 'A, B and 2 more')
    """
    shown = [*names[:most], f"{len(names) - most:,} more"] if most and len(names) > most else names
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def in_all(lists: Sequence[Sequence[str]]) -> list[str]:
    """The sentences that every list has, which need be said only once."""
    return [text for text in lists[0] if all(text in other for other in lists)]


def sentence(text: str) -> str:
    """With a capital first letter, and the other letters as they are."""
    return text[:1].upper() + text[1:]


def level(points: int) -> str:
    return f"{'PP3' if points > 0 else 'BP4'}\N{NO-BREAK SPACE}{points:+}"


def level_names(levels: Iterable[int]) -> list[str]:
    return [level(points) for points in levels]


def threshold(value: float | None, points: str | int, damaging: Direction) -> str:
    """A threshold to five digits, rounded to the stricter side."""
    return UNDEFINED if value is None or math.isnan(value) else threshold_text(value, int(points), damaging)


def rule(value: float | None, points: int, damaging: Direction) -> str:
    """A threshold with the side on which scores earn its level.

    >>> rule(0.644, 1, "high"), rule(0.001, 1, "low"), rule(0.29, -1, "high")
    ('≥ 0.644', '≤ 0.001', '≤ 0.29')
    """
    if _is_missing(value):
        return UNDEFINED
    return f"{'≥' if (points > 0) == (damaging == 'high') else '≤'} {threshold(value, points, damaging)}"


def needs(required: float, points: int) -> str:
    """The ratio that a level needs: a floor for PP3, and a ceiling for BP4."""
    return f"{'≥' if points > 0 else '≤'}\N{NO-BREAK SPACE}{ratio(required)}"


def ratio_of(value: float | None, low: float | None) -> str:
    """JSON has null for an unbounded ratio, as for an undefined one, whose lower bound is not above 0."""
    return ratio(math.inf if value is None and low else value)


def bin_ratio(row: Ratio) -> str:
    return ratio_of(row.likelihood_ratio, row.ratio_low)


def ratio_bounds(low: float | None, high: float | None) -> str:
    if low is None or math.isnan(low):
        return ""
    return (
        f"({bound_text(low)} {'or more' if high is None or high == math.inf else f'to {bound_text(high)}'})"
    )


def interval(low: float | None, high: float | None, form: str = ".3f") -> str:
    return "" if low is None or high is None else f"{low:{form}} to {high:{form}}"


def cell(value: Any) -> str:
    """Any cell of a table."""
    if isinstance(value, bool | str):
        return str(value)
    return number(value, "," if isinstance(value, int) else ".4g")


def excluded_labels(excluded: Mapping[str, int]) -> list[str]:
    """The kinds of label that some record had, and for which it was left out."""
    kinds = {
        "likely": '"likely"',
        "uncertain": "uncertain",
        "conflicting": "conflicting",
        "low_penetrance": "low-penetrance",
        "unlisted_label": "other",
    }
    return [word for reason, word in kinds.items() if excluded.get(reason)]


def short_source(source: str) -> str:
    """A citation's author and year.

    >>> short_source("Pejaver et al. 2022, Am J Hum Genet")
    'Pejaver 2022'
    """
    return source.partition(",")[0].replace(" et al.", "")


def most_points(thresholds: Mapping[str, float | None], side: str) -> int:
    """The most that a predictor can give on the "+" or the "-" side, without its sign."""
    return max(
        (int(key[1:]) for key, cut in thresholds.items() if key[0] == side and cut is not None), default=0
    )


def strongest(thresholds: Mapping[str, float | None], side: str) -> str:
    most = most_points(thresholds, side)
    return f"{STRENGTHS[most]} ({side}{most})" if most else "none"


def data_uri(svg: bytes) -> str:
    """A figure for an <img>, in which an SVG can neither run a script nor fetch anything."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
