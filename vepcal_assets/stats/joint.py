"""One score from several predictors: a weighted mean of their normal scores. No label plays any part."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vepcal_assets.stats.gene_cohort import check_paired, code_genes
from vepcal_assets.stats.inputs import Direction, Floats, Ints, as_scores, sign

KNOTS = np.linspace(-3.5, 3.5, 29)  # the normal scores near which a member's scale is stored
STORED_DECIMALS = 4
DECIMALS = 2  # of the joint score; few distinct scores make its bootstrap quick
EQUAL_WEIGHTS_PRIOR = 100  # variants' worth of pull towards equal weights, for cohorts that are small


@dataclass(frozen=True)
class Member:
    """One predictor's part. Its normal score is linear between the listed scores, and flat beyond them."""

    name: str
    weight: float
    scores: tuple[float, ...]  # ascending, on the predictor's own scale
    normal: tuple[float, ...]  # the normal score of each; higher is more damaging

    def __post_init__(self) -> None:
        if not np.isfinite([self.weight, *self.scores, *self.normal]).all():
            raise ValueError(f"The scale of {self.name} must hold only finite numbers.")
        if not 0 < len(self.scores) == len(self.normal) or (np.diff(self.scores) <= 0).any():
            raise ValueError(f"The scale of {self.name} needs ascending scores, each with a normal score.")


@dataclass(frozen=True)
class JointScale:
    """All that is needed to compute a joint score. It holds plain numbers, so it is stored as JSON."""

    members: tuple[Member, ...]

    def score(self, scores: Mapping[str, ArrayLike]) -> Floats:
        """Each variant's joint score, where higher is more damaging. It is NaN if any member's score is."""
        parts = [
            member.weight * _normal(as_scores(scores[member.name]), member.scores, member.normal)
            for member in self.members
        ]
        return np.asarray(np.round(sum(parts), DECIMALS) + 0.0)


def fit_joint(
    scores: Mapping[str, ArrayLike], damaging: Mapping[str, Direction], genes: ArrayLike | None = None
) -> JointScale:
    """The scale of the members named in `damaging`, from the variants that all of them score.

    `genes` are symbols or integer codes, with None, NaN or -1 where unknown.
    """
    if len(damaging) < 2:
        raise ValueError("A joint score needs at least two members.")
    names = sorted(damaging)
    columns = np.array([as_scores(scores[name]) for name in names])
    complete = ~np.isnan(columns).any(axis=0)
    if not complete.any():
        raise ValueError(f"No variant has a score from each of {', '.join(names)}.")
    genes = np.full(len(complete), -1) if genes is None else genes
    check_paired("genes", genes, complete)

    columns = columns[:, complete]
    knots = [_knots(own, damaging[name]) for name, own in zip(names, columns, strict=True)]
    normal = np.column_stack([_normal(own, *scale) for own, scale in zip(columns, knots, strict=True)])
    weights = _weights(normal, code_genes(genes)[0][complete]).round(STORED_DECIMALS).tolist()
    members = zip(names, weights, knots, strict=True)
    return JointScale(tuple(Member(name, weight, *scale) for name, weight, scale in members))


def _normal(values: Floats, scores: tuple[float, ...], normal: tuple[float, ...]) -> Floats:
    # With a single knot, np.interp would give a missing score a value.
    return np.where(np.isnan(values), np.nan, np.interp(values, scores, normal))


def _knots(values: Floats, damaging: Direction) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """A few of the scores, ascending, and the probit of each one's mid-rank."""
    from scipy.special import ndtr, ndtri  # slow to import

    direction = sign(damaging)
    ordered = np.sort(direction * values)
    knots = np.unique(np.quantile(ordered, ndtr(KNOTS), method="inverted_cdf"))
    mid_ranks = (ordered.searchsorted(knots, "left") + ordered.searchsorted(knots, "right")) / 2
    normal = ndtri(mid_ranks / len(ordered)).round(STORED_DECIMALS)
    return tuple((direction * knots)[::direction].tolist()), tuple(normal[::direction].tolist())


def _weights(normal: Floats, genes: Ints) -> Floats:
    """The first principal component of the normal scores within genes, scaled to add up to 1.

    A member whose scores mostly follow the gene says less about a variant, and so weighs less.
    """
    deviations = normal - pd.DataFrame(normal).groupby(genes).transform("mean").to_numpy()
    _, components = np.linalg.eigh(deviations.T @ deviations + EQUAL_WEIGHTS_PRIOR)
    weights = np.abs(components[:, -1])
    return np.asarray(weights / weights.sum())
