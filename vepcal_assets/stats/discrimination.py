"""How well scores separate the classes, and whether one predictor does it better than another."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from vepcal_assets.stats.bins import bin_index, edges_for, sorted_classes
from vepcal_assets.stats.clusters import as_genes, cluster_codes, margins, spread
from vepcal_assets.stats.inputs import (
    Bools,
    Direction,
    Floats,
    Ints,
    as_labels,
    as_scores,
    ratio,
    scored,
    sign,
)
from vepcal_assets.stats.ranking import pair_count, rankable

Ranks = NDArray[np.signedinteger]

CURVE_STEPS = 100  # through each class
PAIR_COLUMNS = {
    "first": "str",
    "second": "str",
    "n_pathogenic": "int64",
    "n_benign": "int64",
    "auroc_first": "float64",
    "auroc_second": "float64",
    "difference": "float64",
    "standard_error": "float64",
    "degrees_of_freedom": "float64",
}


def auroc(scores: ArrayLike, labels: ArrayLike, *, damaging: Direction) -> float:
    """The chance that a pathogenic variant outscores a benign one, a tie counting half; NaN without both.

    >>> auroc([0.1, 0.4, 0.4, 0.9], [0, 0, 1, 1], damaging="high")
    0.875
    """
    values, is_pathogenic = scored(scores, labels)
    pathogenic, benign = sorted_classes(sign(damaging) * values, is_pathogenic)
    pairs = len(pathogenic) * len(benign)
    return float(benign_below(pathogenic, benign).sum() / pairs) if pairs else np.nan


def benign_below(pathogenic: Floats | Ints, sorted_benign: Floats | Ints) -> Floats:
    """How many benign values lie below each pathogenic one, a tie counting half."""
    below = np.searchsorted(sorted_benign, pathogenic, side="left")
    return (below + np.searchsorted(sorted_benign, pathogenic, side="right")) / 2


def dense_ranks(scores: Floats | Ints) -> Ints:
    """0 for the lowest score, 1 for the next distinct one, and so on."""
    return np.unique(scores, return_inverse=True)[1]


def performance(
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    damaging: Direction,
    genes: ArrayLike | None = None,
    probabilities: bool,
) -> dict[str, float]:
    """Class sizes, and AUROC and average precision with 95% intervals clustered by gene.

    The Brier score and the calibration error are NaN unless the scores are `probabilities`, from 0 to 1.
    """
    values, is_pathogenic = scored(scores, labels)
    present = ~np.isnan(as_scores(scores))
    codes = cluster_codes(as_genes(genes, len(present))[present])
    classes = np.flatnonzero(is_pathogenic), np.flatnonzero(~is_pathogenic)
    all_ranks = dense_ranks(sign(damaging) * values)
    ranks, clusters = [all_ranks[rows] for rows in classes], [codes[rows] for rows in classes]

    result: dict[str, float] = {"n_pathogenic": len(classes[0]), "n_benign": len(classes[1])}
    for name, statistic in (("auroc", _auroc_influences), ("average_precision", _precision_influences)):
        estimate = low = high = np.nan
        if all(map(len, classes)):
            estimate, influences = statistic(ranks)
            if all_ranks.any():  # constant scores rank nothing
                low, high = _logit_interval(estimate, spread(influences, clusters).margin())
        result |= {name: estimate, f"{name}_low": low, f"{name}_high": high}
    errors = _probability_errors(values, is_pathogenic, damaging) if probabilities else (np.nan, np.nan)
    return result | {"brier": errors[0], "calibration_error": errors[1]}


def operating_points(scores: ArrayLike, labels: ArrayLike, *, damaging: Direction) -> pd.DataFrame:
    """The ROC and precision-recall curves: a row per cutoff, from the strictest, thinned for drawing.

    A variant at or beyond the cutoff is called pathogenic. Empty without both classes.
    """
    values, is_pathogenic = scored(scores, labels)
    classes = sorted_classes(sign(damaging) * values, is_pathogenic)
    cutoffs = np.empty(0)
    if all(map(len, classes)):
        quantiles = np.linspace(0, 1, CURVE_STEPS + 1)
        steps = [own[np.round(quantiles * (len(own) - 1)).astype(int)] for own in classes]
        # With the next score above each, a run of ties is drawn from both of its ends.
        distinct = np.unique(values * sign(damaging))
        at = distinct.searchsorted(np.concatenate(steps))
        cutoffs = distinct[np.union1d(at, np.minimum(at + 1, distinct.size - 1))][::-1]
    hits, false_alarms = (len(own) - own.searchsorted(cutoffs) for own in classes)
    return pd.DataFrame(
        {
            "cutoff": sign(damaging) * cutoffs + 0.0,
            "sensitivity": ratio(hits, len(classes[0])),
            "false_positive_rate": ratio(false_alarms, len(classes[1])),
            "precision": ratio(hits, hits + false_alarms),
        }
    )


def paired_differences(
    scores: Mapping[str, ArrayLike], labels: ArrayLike, genes: ArrayLike | None
) -> pd.DataFrame:
    """First AUROC minus second for each pair of predictors, on the variants that both score.

    High scores must be the damaging ones. The 95% interval is paired, and clustered by gene.
    The adjusted intervals are wider, so that those of all pairs of ranked predictors hold together.
    """
    is_pathogenic = as_labels(labels)
    codes = cluster_codes(as_genes(genes, len(is_pathogenic)))
    clusters = codes[is_pathogenic], codes[~is_pathogenic]
    ranks = {name: _run_ranks(values, is_pathogenic) for name, values in scores.items()}
    rows = [(*pair, *_compare(ranks[pair[0]], ranks[pair[1]], clusters)) for pair in combinations(ranks, 2)]
    table = pd.DataFrame(rows, columns=list(PAIR_COLUMNS)).astype(PAIR_COLUMNS)

    has_score = [np.array(of_class) >= 0 for of_class in zip(*ranks.values(), strict=True)]
    shared = [np.array([[np.count_nonzero(has & own, axis=1) for own in has]], float) for has in has_score]
    for kind, intervals in (
        ("difference", 1),
        ("adjusted", pair_count(rankable(shared[0], shared[1]).sum(axis=1))),
    ):
        margin = margins(table["standard_error"], table["degrees_of_freedom"], intervals)
        table[f"{kind}_low"] = (table["difference"] - margin).clip(-1, 1)
        table[f"{kind}_high"] = (table["difference"] + margin).clip(-1, 1)
    return table


def _compare(first: Sequence[Ranks], second: Sequence[Ranks], clusters: Sequence[Ints]) -> tuple[float, ...]:
    shared = [np.flatnonzero((one >= 0) & (other >= 0)) for one, other in zip(first, second, strict=True)]
    sizes = len(shared[0]), len(shared[1])
    if not all(sizes):
        return *sizes, *[np.nan] * 5

    def on_shared(classes: Sequence[Ranks]) -> list[Ints]:
        return [
            values.take(rows).astype(np.int64, copy=False)
            for values, rows in zip(classes, shared, strict=True)
        ]

    auroc_first, influences = _auroc_influences(on_shared(first))
    auroc_second, subtracted = _auroc_influences(on_shared(second))
    for influence, other in zip(influences, subtracted, strict=True):
        influence -= other
    found = spread(influences, on_shared(clusters))
    return *sizes, auroc_first, auroc_second, auroc_first - auroc_second, *found


def _run_ranks(scores: ArrayLike, labels: Bools) -> tuple[Ranks, Ranks]:
    """Each class's ranks, -1 where missing. Neighbouring scores held by one class alone share a rank.

    That changes no subset's AUROC, and keeps the per-rank tables small enough for the processor's cache.
    """
    values, is_pathogenic = scored(scores, labels)
    dense = dense_ranks(values)
    pathogenic, benign = _rank_counts([dense[is_pathogenic], dense[~is_pathogenic]])
    mixed = (pathogenic > 0) & (benign > 0)
    starts_run = mixed | (np.diff(np.sign(pathogenic) - np.sign(benign), prepend=0) != 0)
    ranks = np.full(len(labels), -1, dtype=np.int32)
    ranks[~np.isnan(as_scores(scores))] = np.cumsum(starts_run)[dense]
    return ranks[labels], ranks[~labels]


def _rank_counts(ranks: Sequence[Ints]) -> list[Ints]:
    count = max(int(values.max(initial=-1)) for values in ranks) + 1
    return [np.bincount(values, minlength=count) for values in ranks]


def _auroc_influences(ranks: Sequence[Ints]) -> tuple[float, list[Floats]]:
    """The AUROC, and its derivative in each variant's weight: DeLong's placements, centred and scaled."""
    pathogenic, benign = _rank_counts(ranks)
    n_pathogenic, n_benign = len(ranks[0]), len(ranks[1])
    below = np.cumsum(benign) - benign / 2
    above = n_pathogenic - np.cumsum(pathogenic) + pathogenic / 2
    area = float((pathogenic * below).sum() / (n_pathogenic * n_benign))
    return area, [
        ((below / n_benign - area) / n_pathogenic).take(ranks[0]),
        ((above / n_pathogenic - area) / n_benign).take(ranks[1]),
    ]


def _precision_influences(ranks: Sequence[Ints]) -> tuple[float, list[Floats]]:
    """The average precision, and its derivative in each variant's weight."""
    pathogenic, benign = _rank_counts(ranks)
    n_pathogenic = len(ranks[0])
    called = np.cumsum((pathogenic + benign)[::-1])[::-1]
    precision = np.cumsum(pathogenic[::-1])[::-1] / called
    average = float((pathogenic * precision).sum() / n_pathogenic)
    # A variant moves the precision at every threshold at or below its score.
    raised = np.cumsum(pathogenic * (1 - precision) / called)
    lowered = np.cumsum(pathogenic * precision / called)
    return average, [
        ((precision - average + raised) / n_pathogenic).take(ranks[0]),
        (-lowered / n_pathogenic).take(ranks[1]),
    ]


def _logit_interval(estimate: float, margin: float) -> tuple[float, float]:
    """The interval taken on the log-odds scale, so that it stays within 0 to 1 and leans away from them."""
    if not 0 < estimate < 1:
        return np.nan, np.nan
    shrink = float(np.exp(-margin / (estimate * (1 - estimate))))
    return (
        estimate * shrink / (estimate * shrink + 1 - estimate),
        estimate / (estimate + (1 - estimate) * shrink),
    )


def _probability_errors(scores: Floats, labels: Bools, damaging: Direction) -> tuple[float, float]:
    """The Brier score, and the mean gap between probability and pathogenic fraction over ten bins."""
    if not len(scores):
        return np.nan, np.nan
    # Binned on the predictor's own scale, as its calibration table is: 1 - score can round across an edge.
    bins = bin_index(scores, edges_for(scores, (0.0, 1.0), 10))
    errors = (scores if damaging == "high" else 1 - scores) - labels
    return float(np.mean(errors**2)), float(np.abs(np.bincount(bins, errors)).sum() / len(scores))
