"""The pathogenic fraction of each score bin, and the figures that the studies read off it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vepcal_assets.stats.bins import Span, bin_counts, bin_index, edges_for, sorted_classes
from vepcal_assets.stats.inputs import CLINGEN_PRIOR, Direction, Floats, Ints, ratio, scored, sign
from vepcal_assets.stats.intervals import likelihood_ratio, posterior, wilson_interval

BINS = 10


def calibration_table(
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    bins: int = BINS,
    limits: Span = "auto",
    prior: float = CLINGEN_PRIOR,
) -> pd.DataFrame:
    """A row per equal-width bin, from low scores to high. Missing scores are left out.

    `fraction` is P / (P + B), with Wilson's 95% interval. It mirrors the cohort's mix of classes, which
    `likelihood_ratio`, (P / all P) / (B / all B), does not. `posterior` applies that ratio to `prior`.

    >>> calibration_table([0.1, 0.3, 0.3, 1.0], [0, 0, 1, 1]).dropna()[["low", "fraction"]].values.tolist()
    [[0.1, 0.0], [0.3, 0.5], [0.9, 1.0]]
    """
    if not 0 < prior < 1:
        raise ValueError(f"prior must lie between 0 and 1, not {prior!r}.")
    values, is_pathogenic = scored(scores, labels)
    edges = edges_for(values, limits, bins)
    pathogenic, benign = (bin_counts(one_class, edges) for one_class in sorted_classes(values, is_pathogenic))
    return table_of_counts(edges, pathogenic, benign, prior)


def table_of_counts(edges: Floats, pathogenic: Ints, benign: Ints, prior: float) -> pd.DataFrame:
    fraction = ratio(pathogenic, pathogenic + benign)
    low, high = wilson_interval(pathogenic, pathogenic + benign)
    ratios = likelihood_ratio([fraction, low, high], pathogenic.sum(), benign.sum())
    if not (pathogenic.any() and benign.any()):
        ratios[:] = np.nan
    return pd.DataFrame(
        {
            "low": edges[:-1],
            "high": edges[1:],
            "n_pathogenic": pathogenic,
            "n_benign": benign,
            "fraction": fraction,
            "ci_low": low,
            "ci_high": high,
            "likelihood_ratio": ratios[0],
            "ratio_low": ratios[1],
            "ratio_high": ratios[2],
            "posterior": posterior(ratios[0], prior),
        }
    )


def occupied(bins: pd.DataFrame, damaging: Direction) -> pd.DataFrame:
    """The bins that hold a variant, from the least damaging to the most."""
    return bins.dropna(subset="fraction").iloc[:: sign(damaging)]


def end_to_end_ratio(bins: pd.DataFrame, damaging: Direction) -> float:
    """The most damaging occupied bin's fraction over the least damaging one's."""
    fractions = occupied(bins, damaging)["fraction"].to_numpy()
    return float(ratio(fractions[-1], fractions[0])) if len(fractions) > 1 else np.nan


def crossing(bins: pd.DataFrame, damaging: Direction) -> float:
    """Where the fraction rises through a half, between bin centres; NaN unless it does so once."""
    centres, fractions = _curve(occupied(bins, damaging))
    rises = np.flatnonzero((fractions[:-1] < 0.5) & (fractions[1:] >= 0.5))
    if len(rises) != 1:
        return np.nan
    pair = slice(rises[0], rises[0] + 2)
    return float(np.interp(0.5, fractions[pair], centres[pair]))


def calibration_summary(
    bins: pd.DataFrame, *, damaging: Direction, cutoffs: Sequence[float] = ()
) -> dict[str, Any]:
    """Everything else that the studies report from a table of `BINS` bins."""
    sizes = (bins["n_pathogenic"] + bins["n_benign"]).to_numpy()
    edges = np.append(bins["low"], bins["high"].iloc[-1])
    centres, fractions = _curve(occupied(bins, "high"))
    whole = len(bins) == BINS and sizes.any()  # constant scores have no ends and no middle

    def at(cutoff: float) -> dict[str, float]:
        inside = whole and edges[0] <= cutoff <= edges[-1]
        return {
            "score": cutoff,
            "bin_fraction": bins["fraction"].iloc[bin_index(np.array([cutoff]), edges)[0]]
            if inside
            else np.nan,
            "fraction": float(np.interp(cutoff, centres, fractions, np.nan, np.nan)) if inside else np.nan,
        }

    return {
        "pathogenic_share": float(ratio(bins["n_pathogenic"].sum(), sizes.sum())),
        "end_to_end_ratio": end_to_end_ratio(bins, damaging),
        "crossing": crossing(bins, damaging),
        "cutoffs": [at(cutoff) for cutoff in cutoffs],
        "share_in_end_bins": (sizes[0] + sizes[-1]) / sizes.sum() if whole else np.nan,
        "share_in_middle_bins": sizes[2:7].sum() / sizes.sum() if whole else np.nan,  # [0.2, 0.7) of 0 to 1
        "benign_share_of_top_bin": 1 - fractions[:: sign(damaging)][-1] if whole else np.nan,
    }


def _curve(bins: pd.DataFrame) -> tuple[Floats, Floats]:
    return ((bins["low"] + bins["high"]) / 2).to_numpy(), bins["fraction"].to_numpy()
