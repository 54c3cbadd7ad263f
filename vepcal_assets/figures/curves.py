"""ROC and precision-recall curves."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from vepcal_assets.figures.chart import (
    BLUE,
    DASHED,
    DOTTED,
    GREEN,
    GREY,
    INK,
    ORANGE,
    SOFT,
    SOLID,
    VERMILION,
    Axis,
    Chart,
)

# More curves than these cannot be told apart, so the rest are grey.
LOOKS = [(VERMILION, SOLID), (BLUE, DASHED), (GREEN, SOLID), (INK, DOTTED), (ORANGE, DASHED)]
HEIGHT = 230
SENSITIVITY = Axis("Sensitivity (recall)", 0, 1, ".0%")


def roc(curves: pd.DataFrame, titles: Mapping[str, str], *, simulated: bool) -> bytes:
    """`titles` has the predictors in the order of their rank."""
    benign = Axis("False positive rate", 0, 1, ".0%")
    chart = Chart("ROC curves", benign, SENSITIVITY, simulated=simulated, height=HEIGHT, right=12)
    chart.line([0, 1], [0, 1], SOFT, dash=DOTTED, width=0.7)
    for rows, looks in _styled(curves, titles):
        chart.line([0, *rows["false_positive_rate"]], [0, *rows["sensitivity"]], **looks)
    return chart.svg()


def with_auroc(titles: Mapping[str, str], performance: pd.DataFrame) -> dict[str, str]:
    """The titles for a ROC legend, each with its AUROC and the number of variants."""
    figures = {
        row["predictor"]: f"AUROC {row['auroc']:.3f}, n = {row['n_pathogenic'] + row['n_benign']:,}"
        for row in performance.to_dict("records")
    }
    return {name: f"{title}: {figures[name]}" for name, title in titles.items()}


def precision_recall(curves: pd.DataFrame, titles: Mapping[str, str], *, simulated: bool) -> bytes:
    precision = Axis("Precision in this cohort", 0, 1, ".0%")
    chart = Chart(
        "Precision-recall curves", SENSITIVITY, precision, simulated=simulated, height=HEIGHT, right=12
    )
    for rows, looks in _styled(curves, titles):
        # Each precision holds back to the cutoff before, as in the average precision.
        ends = pd.Series([0, *rows["sensitivity"]]).repeat(2)[1:-1]
        chart.line(ends, rows["precision"].repeat(2), **looks)
    return chart.svg()


def _styled(curves: pd.DataFrame, titles: Mapping[str, str]) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    for place, (name, title) in enumerate(titles.items()):
        rows = curves[curves["predictor"] == name]
        if place < len(LOOKS):
            yield rows, {"colour": LOOKS[place][0], "dash": LOOKS[place][1], "label": title}
        else:
            label = f"{len(titles) - place} lower-ranked" if place == len(LOOKS) else ""
            yield rows, {"colour": GREY, "width": 0.7, "label": label, "behind": True}
