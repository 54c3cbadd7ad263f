"""Thresholds tested on variants that did not set them. docs/methods/validation.md explains the method."""

from collections.abc import Callable
from statistics import median_low
from typing import NamedTuple

import numpy as np

from vepcal_assets.stats.bands import Cohort, Row
from vepcal_assets.stats.clusters import gene_clusters
from vepcal_assets.stats.inputs import Bools, Direction, Floats, Ints, ratio
from vepcal_assets.stats.points import LEVELS, Thresholds, evidence_points

FOLDS = 5
FOLD_REPLICATES = 200  # enough for a 95% bound, whose noise averages out over the folds

Fit = Callable[[Floats, Bools], Thresholds]


class Sample(NamedTuple):
    """Labelled variants, each with a score."""

    scores: Floats
    is_pathogenic: Bools
    clusters: Ints | None  # from `gene_clusters`
    damaging: Direction


class Grades(NamedTuple):
    points: Floats  # of each variant; NaN where the thresholds do not apply
    thresholds: Thresholds  # that gave them


class Findings(NamedTuple):
    n_pathogenic: int
    n_benign: int
    bands: list[Row]  # a row per threshold, with its verdict
    shares: dict[str, dict[str, float]]  # of all, pathogenic and benign variants: right, wrong and none


def graded(sample: Sample, thresholds: Thresholds) -> Grades:
    return Grades(evidence_points(sample.scores, thresholds, damaging=sample.damaging), thresholds)


def cross_validated(sample: Sample, fit: Fit, *, seed: int) -> Grades:
    """Each fold graded by thresholds fitted on the others. A level's threshold is its folds' median."""
    folds, points = _folds(sample, seed), np.zeros(sample.scores.size)
    fitted = []
    for fold in range(FOLDS):
        held_out = folds == fold
        fitted.append(fit(sample.scores[~held_out], sample.is_pathogenic[~held_out]))
        points[held_out] = evidence_points(sample.scores[held_out], fitted[-1], damaging=sample.damaging)
    cuts = {level: [cut for found in fitted if (cut := found.get(level)) is not None] for level in LEVELS}
    return Grades(points, {level: median_low(cuts[level]) for level in LEVELS if cuts[level]})


def _folds(sample: Sample, seed: int) -> Ints:
    """Each variant's fold. Clusters are dealt from the largest down, so that the folds are of like size."""
    rng = np.random.default_rng(seed)
    if sample.clusters is None:
        return rng.permutation(sample.scores.size) % FOLDS
    sizes = np.bincount(sample.clusters)
    turns = np.empty(sizes.size, np.int64)
    turns[np.lexsort([rng.random(sizes.size), -sizes])] = np.arange(sizes.size)
    there_and_back = np.concatenate([np.arange(FOLDS), np.arange(FOLDS)[::-1]])
    return there_and_back[turns % (2 * FOLDS)][sample.clusters]


def judged(sample: Sample, grades: Grades, rows: Bools, *, prior: float) -> Findings:
    """The bands and shares of these rows. They stay clustered, even if they hold few of the genes."""
    in_scope = ~np.isnan(grades.points)
    clusters = gene_clusters(sample.clusters, in_scope)
    points, is_pathogenic = grades.points[rows & in_scope], sample.is_pathogenic[rows & in_scope]
    cohort = Cohort(is_pathogenic, None if clusters is None else clusters[rows[in_scope]])
    bands = [
        {"threshold": cut, **cohort.judge(level, points == level, prior)}
        for level in LEVELS
        if (cut := grades.thresholds.get(level)) is not None
    ]
    towards_label = np.where(is_pathogenic, points, -points)
    groups = {"all": towards_label, "pathogenic": points[is_pathogenic], "benign": -points[~is_pathogenic]}
    return Findings(*cohort.totals, bands, {name: _shares(group) for name, group in groups.items()})


def _shares(towards_label: Floats) -> dict[str, float]:
    members = {"right": towards_label > 0, "wrong": towards_label < 0, "none": towards_label == 0}
    return {name: float(ratio(np.count_nonzero(rows), rows.size)) for name, rows in members.items()}
