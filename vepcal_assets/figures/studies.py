"""A paper's calibration curve, drawn over the release's."""

import pandas as pd

from vepcal_assets.config.predictors import Predictor
from vepcal_assets.figures.chart import BLUE, DASHED, VERMILION, Axis, Chart
from vepcal_assets.figures.scores import score_axis


def both_curves(bins: pd.DataFrame, paper: pd.DataFrame, predictor: Predictor, *, simulated: bool) -> bytes:
    scores, centres = score_axis(predictor, bins[["low", "high"]]), (bins["low"] + bins["high"]) / 2
    title = f"{predictor.title}: this release and the paper"
    chart = Chart(title, scores, Axis("Pathogenic", 0, 1, ".0%"), simulated=simulated)
    chart.segments((centres, bins["ci_low"]), (centres, bins["ci_high"]), VERMILION)
    chart.line(centres, bins["fraction"], VERMILION)
    chart.points(centres, bins["fraction"], VERMILION, label="This release, 95% interval")
    chart.line(centres, paper["fraction"], BLUE, dash=DASHED)
    chart.points(centres, paper["fraction"], BLUE, "diamond", label="The paper")
    return chart.svg()
