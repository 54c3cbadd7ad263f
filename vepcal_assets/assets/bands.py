"""The rows that carry a verdict on a threshold, and how the UI shows them."""

import pandas as pd

from vepcal_assets.assets.rows import Counts, Ratio
from vepcal_assets.stats.bands import Verdict
from vepcal_assets.stats.inputs import Direction
from vepcal_assets.stats.rounding import bound_text, ratio_text, threshold_text
from vepcal_assets.storage.models import Model, Number, about, unless_none


class Threshold(Model):
    points: int = about("ACMG evidence points: positive for PP3, negative for BP4")
    threshold: Number = about("The inclusive score from which the level applies")
    required_ratio: float = about("The ratio that it is judged against: a floor for PP3, a ceiling for BP4")


class Edge(Model):
    edge_ratio: Number = about("The likelihood ratio at the threshold itself", default=None)
    edge_low: Number = about("Its lower bound", default=None)
    edge_high: Number = about("Its upper bound", default=None)


class Band(Counts, Ratio, Threshold):
    verdict: Verdict = about(
        "Holds if both bounds meet the required ratio, contradicted if neither does, else inconclusive"
    )


class BandAndEdge(Edge, Band):
    edge_verdict: Verdict | None = about("The same at the threshold itself", default=None)
    gene: str | None = unless_none("The gene, where a lab's table gives it thresholds of its own")


def shown_thresholds(
    rows: pd.DataFrame, damaging: Direction, column: str = "threshold", decimals: int | None = None
) -> list[str]:
    pairs = zip(rows[column], rows["points"], strict=True)
    return ["" if pd.isna(cut) else threshold_text(cut, points, damaging, decimals) for cut, points in pairs]


def shown_ratios(rows: pd.DataFrame, *columns: str) -> list[str]:
    """A ratio and its two bounds in one cell."""
    return [
        "" if pd.isna(ratio) else f"{ratio_text(ratio)} ({bound_text(low)} to {bound_text(high)})"
        for ratio, low, high in rows[list(columns)].itertuples(index=False)
    ]


def bands_preview(bands: pd.DataFrame, damaging: Direction, *names: str) -> pd.DataFrame:
    """Contradicted rows first. `names` are the columns that tell rows of the same points apart."""
    contradicted = (bands.filter(like="verdict") == "contradicted").any(axis=1)
    rows = pd.concat([bands[contradicted], bands[~contradicted]], ignore_index=True)
    shown = rows[[*names, "points", "verdict"]].assign(
        threshold=shown_thresholds(rows, damaging),
        ratio=shown_ratios(rows, "likelihood_ratio", "ratio_low", "ratio_high"),
        needed=rows["required_ratio"],
    )
    if "edge_verdict" in rows:
        shown["at the threshold"] = rows["edge_verdict"]
        shown["ratio there"] = shown_ratios(rows, *Edge.model_fields)
    return shown.assign(pathogenic=rows["n_pathogenic"], benign=rows["n_benign"])
