"""The local posterior, with the thresholds that were read off it."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from vepcal_assets.config.predictors import Predictor
from vepcal_assets.figures.chart import BLUE, GREY, INK, SOFT, VERMILION, Axis, Chart
from vepcal_assets.figures.scores import score_axis
from vepcal_assets.stats.inputs import Floats
from vepcal_assets.stats.intervals import exact_interval, likelihood_ratio, posterior
from vepcal_assets.stats.points import LEVELS, required_ratio

STEPS = 300  # about one for each unit of the chart's width


def local_posterior(
    curve: pd.DataFrame,
    variants: pd.DataFrame,
    ours: Mapping[int, float],
    predictor: Predictor,
    prior: float,
    *,
    simulated: bool,
) -> bytes:
    """The curve on the scale of points, where levels are evenly spaced and the benign side can be seen."""
    published = predictor.published[0].thresholds if predictor.published else {}
    reach = 8.7 if any(abs(level) == 8 for level in (*ours, *published)) else 6.5
    chances = {
        level: float(posterior(required_ratio(level, prior), prior)) for level in LEVELS if abs(level) < reach
    }
    ticks = {
        float(level): f"{100 * chance:.{2 if chance < 0.9 else 3}g}%" for level, chance in chances.items()
    }
    scores = score_axis(predictor, [*curve["score"].agg(["min", "max"]), *ours.values(), *published.values()])
    height = Axis(f"Posterior at prior {prior:g}", -reach, reach, ticks=ticks)
    title = f"{predictor.title}: local posterior and points"
    chart = Chart(title, scores, height, simulated=simulated, height=200, right=18)
    for level in chances:
        chart.text(scores.high, level, f"{level:+}", dx=6, colour=SOFT)

    step = pd.Series(np.round(STEPS * scores.share(curve["score"])), curve.index)
    shown = curve[~(step.duplicated(keep="first") & step.duplicated(keep="last"))]
    at, chance = shown["score"].to_numpy(), shown["posterior"].to_numpy(float)
    with np.errstate(divide="ignore"):
        ratios = [chance / (1 - chance) * (1 - prior) / prior, *_window_bounds(shown, variants)]
        middle, low, high = np.log(ratios) / math.log(required_ratio(1, prior))
    chart.line([*at, *at[::-1]], [*low, *high[::-1]], GREY, width=0.4, fill=True, label="95% band")
    # Where the curve is off the scale, it is not drawn along the edge as if it lay there.
    seen = (abs(middle[:-1]) < reach) | (abs(middle[1:]) < reach)
    chart.segments((at[:-1][seen], middle[:-1][seen]), (at[1:][seen], middle[1:][seen]), INK)
    chart.points(list(ours.values()), list(ours), VERMILION, label="This release")
    chart.points(list(published.values()), list(published), BLUE, "diamond", label="Published")
    return chart.svg()


def _window_bounds(curve: pd.DataFrame, variants: pd.DataFrame) -> list[Floats]:
    """The exact 95% interval of the likelihood ratio in each window, one window at a time."""
    classes = [np.sort(variants["score"][variants["label"] == label]) for label in (True, False)]
    at, half = curve["score"].to_numpy(), curve["half_window"].to_numpy() * (1 + 1e-9)
    pathogenic, benign = (
        np.searchsorted(scores, at + half, "right") - np.searchsorted(scores, at - half) for scores in classes
    )
    shares = exact_interval(pathogenic, pathogenic + benign, tail=0.025)
    return [likelihood_ratio(share, *map(len, classes)) for share in shares]
