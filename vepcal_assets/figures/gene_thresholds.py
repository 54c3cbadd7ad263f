"""Where evidence starts in the best-covered genes, and what each band is worth within genes."""

import numpy as np
import pandas as pd

from vepcal_assets.config.predictors import Predictor
from vepcal_assets.figures.chart import BLUE, DASHED, GREEN, GREY, INK, ORANGE, VERMILION, Axis, Chart, Marker
from vepcal_assets.figures.scores import score_axis
from vepcal_assets.stats.gene_calibration import GeneThresholds
from vepcal_assets.stats.gene_validation import BY_GENE, GENOME_WIDE, PUBLISHED

MOST_GENES = 20
LOOKS: dict[str, tuple[str, Marker, float]] = {
    BY_GENE: (GREEN, "dot", -0.25),
    GENOME_WIDE: (ORANGE, "ring", 0),
    PUBLISHED: (GREY, "triangle", 0.25),
}


def gene_starts(
    found: GeneThresholds, genes: pd.DataFrame, predictor: Predictor, *, offered: bool, simulated: bool
) -> bytes:
    """The score at which PP3 and BP4 start in the first genes of the table, and genome-wide."""
    rows = genes.head(MOST_GENES)
    places = np.arange(len(rows))
    own, usual = zip(*(found.starts(side) for side in (1, -1)), strict=True)
    starts = np.array(own)[:, rows.index]
    drawn = Axis.around("", [*starts.ravel(), *usual])
    spare = (drawn.high - drawn.low) / 20
    chart = Chart(
        f"{predictor.title}: where evidence starts" + ("" if offered else " (not offered for grading)"),
        score_axis(predictor, [drawn.low - spare, drawn.high + spare]),
        Axis.rows(rows["gene"].tolist()),
        simulated=simulated,
        height=14 * len(rows) + 16,
    )
    chart.segments((starts[0], places), (starts[1], places), GREY, label="No evidence")
    looks: list[tuple[str, str, Marker]] = [("PP3", VERMILION, "triangle"), ("BP4", BLUE, "dot")]
    for (name, colour, marker), scores, overall in zip(looks, starts, usual, strict=True):
        chart.points(scores, places, colour, marker, label=f"{name} in the gene")
        chart.line([overall] * 2, [-1, len(rows)], colour, dash=DASHED, label=f"{name} genome-wide")
    return chart.svg()


def gene_bands(bands: pd.DataFrame, predictor: Predictor, *, simulated: bool) -> bytes:
    """Each band's held-out ratio within genes, with the bounds that judged it and the ratio that it needs."""
    levels = sorted(set(bands["points"]), reverse=True)
    drawn = bands[["likelihood_ratio", "required_ratio"]].to_numpy()
    drawn = drawn[(drawn > 0) & (drawn < np.inf)]  # the others become arrows
    chart = Chart(
        f"{predictor.title}: held-out evidence within genes",
        Axis("Likelihood ratio", drawn.min() / 2, drawn.max() * 2, log=True),
        Axis.rows([f"{level:+}" for level in levels]),
        simulated=simulated,
        height=27 * len(levels) + 8,
    )
    places = bands["points"].map(levels.index)
    for kind, (colour, marker, offset) in LOOKS.items():
        rows = bands[bands["thresholds"] == kind]
        heights = places[rows.index] + offset
        chart.segments((rows["ratio_low"], heights), (rows["ratio_high"], heights), colour)
        chart.points(rows["likelihood_ratio"], heights, colour, marker, label=kind.capitalize())
    # Each kind has its own mark, since published levels stand for ClinGen's prior whatever the release's is.
    needed, heights = bands["required_ratio"], places + bands["thresholds"].map(lambda kind: LOOKS[kind][2])
    chart.segments((needed, heights - 0.125), (needed, heights + 0.125), INK, label="Needed")
    return chart.svg()
