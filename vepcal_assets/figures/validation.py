"""Each band's likelihood ratio on variants that did not set it."""

import numpy as np
import pandas as pd

from vepcal_assets.figures.chart import BLUE, GREEN, GREY, INK, ORANGE, PINK, VERMILION, Axis, Chart, Marker

ROW = 8  # units of height for each band of a level
_LOOKS: dict[str, tuple[str, Marker]] = {
    "held-out genes": (VERMILION, "dot"),
    "held-out variants": (VERMILION, "dot"),
    "since earlier release": (ORANGE, "triangle"),
    "since previous release": (GREEN, "ring"),
    "this release": (VERMILION, "dot"),
    "this release, by gene": (GREEN, "triangle"),
    "published": (BLUE, "diamond"),
    "lab": (PINK, "cross"),
    "lab, by gene": (PINK, "cross"),
}


def validated_bands(bands: pd.DataFrame, title: str, *, simulated: bool) -> bytes:
    """The fitted thresholds in each scheme, and the given ones on the whole cohort."""
    fitted = bands["thresholds"].isin(["this release", "previous release"])
    rows = bands.assign(series=bands["scheme"].where(fitted, bands["thresholds"]))
    rows = rows[fitted | bands["scheme"].isin(["held-out genes", "held-out variants"])]
    return _bands(rows, f"{title}: bands on unseen variants", simulated=simulated)


def independent_bands(bands: pd.DataFrame, title: str, *, simulated: bool) -> bytes:
    """Each set of thresholds on one truth set."""
    return _bands(bands.assign(series=bands["thresholds"]), f"{title}: bands", simulated=simulated)


def _bands(rows: pd.DataFrame, title: str, *, simulated: bool) -> bytes:
    levels, series = sorted(set(rows["points"]), reverse=True), rows["series"].unique().tolist()
    reach = 10 * float(np.max([*rows["required_ratio"], *(1 / rows["required_ratio"]), 10]))
    ratio = Axis("Likelihood ratio, with the bounds that decide", 1 / reach, reach, log=True)
    names = Axis.rows([f"{'PP3' if level > 0 else 'BP4'} {level:+}" for level in levels] or ["No band"])
    height = ROW * (len(series) + 1.5) * max(len(levels), 2)
    chart = Chart(title, ratio, names, simulated=simulated, height=height)
    step = 1 / (len(series) + 1.5)
    for turn, name in enumerate(series):
        own, (colour, marker) = rows[rows["series"] == name], _LOOKS[name]
        places = np.array([levels.index(k) for k in own["points"]]) + step * (turn - (len(series) - 1) / 2)
        needed = own["required_ratio"]
        label = "" if turn else "Needed"
        chart.segments((needed, places - step * 0.6), (needed, places + step * 0.6), INK, label=label)
        chart.segments((own["ratio_low"], places), (own["ratio_high"], places), GREY)
        chart.points(own["likelihood_ratio"], places, colour, marker, label=name.capitalize())
    return chart.svg()
