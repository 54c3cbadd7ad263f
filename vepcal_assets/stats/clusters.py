"""Intervals that treat the gene, not the variant, as the independent unit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vepcal_assets.stats.inputs import Bools, Floats, Ints, Pair

MIN_CLASS_SIZE = 10
MIN_GENES = 10
# One odd gene already widens the variance. Fewer degrees than this would count it twice, to no purpose.
FEWEST_DEGREES = 10
ZERO_VARIANCE = 1e-24  # anything less is rounding
INDEPENDENT = (1.0, 1.0)  # the design effects of variants that are not clustered


def as_genes(genes: ArrayLike | None, size: int) -> Ints:
    """Gene codes as int64, with -1 for an unknown gene. Without any, all are unknown."""
    codes = np.full(size, -1) if genes is None else np.asarray(genes)
    if codes.shape != (size,) or (size and (codes.dtype.kind not in "iu" or codes.min() < -1)):
        raise ValueError(
            "genes must hold one integer code per variant, as from pandas.factorize, with -1 where unknown."
        )
    return codes.astype(np.int64, copy=False)


def cluster_codes(genes: Ints) -> Ints:
    """Each variant's cluster: its gene, or one of its own where the gene is unknown."""
    unknown = genes < 0
    return np.where(unknown, genes.max(initial=-1) + np.cumsum(unknown), genes) if unknown.any() else genes


def gene_clusters(genes: ArrayLike | None, rows: Bools) -> Ints | None:
    """The clusters of these rows, or None where they have under ten genes.

    So few genes are no sample of genes. A verdict then speaks of them alone, and counts variants.
    """
    codes = as_genes(genes, rows.size)[rows]
    return cluster_codes(codes) if np.count_nonzero(np.bincount(codes[codes >= 0])) >= MIN_GENES else None


def design_effects(inside: Ints, everywhere: Ints, tails: Pair) -> Pair:
    """How many of a band's variants are worth one independent variant, for a bound at each tail.

    The arguments count the band's variants and all variants, with a row a class and a column a cluster.
    The log ratio's variance over deletions of a cluster is compared with that over deletions of a variant.
    A variance that rests on few clusters is uncertain, so the result is scaled by (t / z)^2.
    """
    from scipy.special import ndtri, stdtrit  # slow to import

    def deletions(counts: Ints) -> Floats:
        total = counts.sum(axis=1, keepdims=True) + 1  # one more, so that no deletion leaves nothing
        return np.asarray(-np.log1p(-counts / total))

    effects = deletions(inside) - deletions(everywhere)
    squares = (effects[0] - effects[1]) ** 2
    independent = sum(n * np.log1p(1 / n) ** 2 for n in inside.sum(axis=1) if n)
    if not 0 < independent < squares.sum():
        return INDEPENDENT
    weights = (everywhere / everywhere.sum(axis=1, keepdims=True).clip(1)).mean(axis=0)
    degrees = max(_effective_count(weights, squares) - 1, 1)
    low, high = squares.sum() / independent * (stdtrit(degrees, tails) / ndtri(tails)) ** 2
    return float(low), float(high)


class Spread(NamedTuple):
    standard_error: float = np.nan
    degrees_of_freedom: float = np.nan

    def margin(self) -> float:
        return float(margins(*self))


def margins(errors: ArrayLike, degrees: ArrayLike, intervals: ArrayLike = 1) -> Floats:
    """Half the width of each interval, such that this many all hold with 95% confidence (Bonferroni)."""
    from scipy.special import stdtrit  # slow to import

    return np.asarray(np.multiply(errors, stdtrit(np.asarray(degrees), 1 - 0.025 / np.maximum(intervals, 1))))


def spread(influences: Sequence[Floats], clusters: Sequence[Ints]) -> Spread:
    """An estimate's uncertainty, from each variant's first-order effect on it.

    Each argument has one array per class. The variance is Obuchowski's (1997), with each gene's total
    scaled up to the effect of deleting that gene (a one-step jackknife), and is never taken below the
    variance of independent variants. The degrees of freedom count genes by their weight. Variants that are
    all in one gene are taken as independent. NaN where the data cannot show the spread.
    """
    sizes = [len(influence) for influence in influences]
    if min(sizes) < MIN_CLASS_SIZE:
        return Spread()
    variance = sum(
        _sum_of_squares(influence) * len(influence) / (len(influence) - 1) for influence in influences
    )
    count = max(int(codes.max()) for codes in clusters) + 1
    shares = [np.bincount(codes, minlength=count) / len(codes) for codes in clusters]
    weights = (shares[0] + shares[1]) / 2
    if np.count_nonzero(weights) in (1, sum(sizes)):  # one gene, or no two variants in the same one
        effective_count = 4 / (1 / sizes[0] + 1 / sizes[1])
    elif max(share.max() for share in shares) == 1:
        return Spread()  # one gene holds a whole class, so nothing shows how that class varies between genes
    else:
        deletions = [
            np.bincount(codes, influence, count) / (1 - share)
            for codes, influence, share in zip(clusters, influences, shares, strict=True)
        ]
        effective_count = 1 / _sum_of_squares(weights)
        squares = (deletions[0] + deletions[1]) ** 2
        jackknife = squares.sum() * (1 - 1 / max(effective_count, 2))
        if jackknife > variance:
            variance = jackknife
            effective_count = min(
                effective_count, max(_effective_count(weights, squares), FEWEST_DEGREES + 1)
            )
    if variance < ZERO_VARIANCE:
        return Spread()
    return Spread(float(np.sqrt(variance)), max(effective_count - 1, 1))


def _effective_count(weights: Floats, squares: Floats) -> float:
    """Clusters counted by their weight or, if fewer, by their part in a variance (Satterthwaite)."""
    return float(min(1 / _sum_of_squares(weights), 3 * squares.sum() ** 2 / _sum_of_squares(squares)))


def _sum_of_squares(values: Floats) -> float:
    # Not np.dot: its threads cost more than they save at this size.
    return float(np.einsum("i,i->", values, values))
