"""How much of a score is gene identity, and in which genes its evidence thresholds hold."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vepcal_assets.stats import melded
from vepcal_assets.stats.clusters import as_genes
from vepcal_assets.stats.discrimination import auroc, benign_below, dense_ranks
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

HOLDS, CONTRADICTED, TOO_FEW = "holds", "contradicted", "too few"


def gene_baseline(labels: ArrayLike, genes: ArrayLike | None) -> Floats:
    """A score that knows only the gene: the pathogenic share of the gene's other variants.

    A gene's only variant gets the cohort's share. NaN where the gene is unknown, and everywhere with fewer
    than two genes. Leaving a variant out puts every pathogenic variant just below the benign ones of its
    own gene, so this score's within-gene AUROC is always 0 and means nothing, and its overall AUROC is too
    low when genes are few. `gene_baseline_auroc` corrects that.
    """
    is_pathogenic = as_labels(labels)
    codes = as_genes(genes, len(is_pathogenic))
    known = codes >= 0
    codes, is_pathogenic = codes[known], is_pathogenic[known]
    pathogenic, benign = _class_counts(codes, is_pathogenic)
    baseline = np.full(len(known), np.nan)
    if np.count_nonzero(pathogenic + benign) > 1:
        others = (pathogenic + benign)[codes] - 1
        share = ratio(pathogenic[codes] - is_pathogenic, others)
        baseline[known] = np.where(others > 0, share, is_pathogenic.mean())
    return baseline


def gene_baseline_auroc(labels: ArrayLike, genes: ArrayLike | None) -> float:
    """The baseline's AUROC, with two variants of one gene counted as the tie that they really are."""
    baseline = gene_baseline(labels, genes)
    _, is_pathogenic, codes = _in_known_genes(baseline, labels, genes)
    pathogenic, benign = _class_counts(codes, is_pathogenic)
    same_gene = ratio((pathogenic * benign).sum(), pathogenic.sum() * benign.sum())
    return auroc(baseline, labels, damaging="high") + float(same_gene) / 2


def within_gene_auroc(
    scores: ArrayLike, labels: ArrayLike, genes: ArrayLike | None, *, damaging: Direction
) -> tuple[float, int]:
    """The plain mean of the AUROCs of the genes that have both classes, and the number of those genes."""
    values, is_pathogenic, codes = _in_known_genes(scores, labels, genes)
    areas = _gene_aurocs(sign(damaging) * values, is_pathogenic, codes)
    areas = areas[~np.isnan(areas)]
    return float(areas.mean()) if len(areas) else np.nan, len(areas)


def gene_table(
    scores: ArrayLike,
    labels: ArrayLike,
    genes: ArrayLike | None,
    *,
    damaging: Direction,
    pp3_threshold: float | None,
    bp4_threshold: float | None,
    required_ratio: float,
    false_discovery_rate: float = 0.05,
) -> pd.DataFrame:
    """A row per gene with a scored variant: do the scores at or beyond each threshold carry their evidence?

    A likelihood ratio is the share of the gene's pathogenic variants in the tail over the share of its
    benign ones. PP3 needs at least `required_ratio`, and BP4 at most its reciprocal. A gene is contradicted
    if either side is, and holds if every side with a threshold does. The columns of a side without a
    threshold are missing values, and so is the verdict when neither has one.
    """
    if not (1 <= required_ratio < np.inf and 0 < false_discovery_rate < 1):
        raise ValueError("required_ratio must be at least 1, and false_discovery_rate between 0 and 1.")
    values, is_pathogenic, codes = _in_known_genes(scores, labels, genes)
    direction = sign(damaging)
    sizes = _class_counts(codes, is_pathogenic)
    table: dict[str, Any] = {
        "gene": np.arange(sizes.shape[1]),
        "n_pathogenic": sizes[0],
        "n_benign": sizes[1],
        "auroc": _gene_aurocs(direction * values, is_pathogenic, codes),
    }
    p_holds, contradicted = [], np.zeros(sizes.shape[1], dtype=np.bool_)
    for side, threshold, outward in (("pp3", pp3_threshold, direction), ("bp4", bp4_threshold, -direction)):
        if threshold is not None and not np.isfinite(threshold):
            raise ValueError(f"{side}_threshold must be a finite score, or None where there is none.")
        beyond = outward * values >= (np.inf if threshold is None else outward * threshold)
        hits = _class_counts(codes[beyond], is_pathogenic[beyond], sizes.shape[1])
        low, high, p_above, p_below = _test_ratios(
            hits, sizes, required_ratio if side == "pp3" else 1 / required_ratio
        )
        p_for, p_against = (p_above, p_below) if side == "pp3" else (p_below, p_above)
        # Two families, so that many genes that hold do not loosen the test for a contradiction.
        q = np.where(p_for < p_against, _q_values(p_for), _q_values(p_against))
        found = q <= false_discovery_rate
        columns = pd.DataFrame(
            {
                "pathogenic": pd.array(hits[0], dtype="Int64"),
                "benign": pd.array(hits[1], dtype="Int64"),
                "likelihood_ratio": ratio(hits[0] * sizes[1], hits[1] * sizes[0]),
                "low": low,
                "high": high,
                "q": q,
                "verdict": _verdicts(found & (p_for < p_against), found & (p_against < p_for)),
            }
        )
        if threshold is None:
            columns = columns.iloc[:0].reindex(columns.index)
        else:
            p_holds.append(p_for)
            contradicted |= found & (p_against < p_for)
        table |= {f"{side}_{name}": column for name, column in columns.items()}
    if p_holds:
        table["verdict"] = _verdicts(_q_values(np.max(p_holds, axis=0)) <= false_discovery_rate, contradicted)
    else:
        table["verdict"] = table["pp3_verdict"]
    return pd.DataFrame(table).iloc[np.flatnonzero(sizes.sum(axis=0))].reset_index(drop=True)


def _in_known_genes(
    scores: ArrayLike, labels: ArrayLike, genes: ArrayLike | None
) -> tuple[Floats, Bools, Ints]:
    values, is_pathogenic = scored(scores, labels)
    present = ~np.isnan(as_scores(scores))
    codes = as_genes(genes, len(present))[present]
    known = codes >= 0
    return values[known], is_pathogenic[known], codes[known]


def _class_counts(genes: Ints, labels: Bools, count: int = 0) -> Ints:
    """Two rows, pathogenic and benign, with a column per gene code."""
    count = max(count, int(genes.max(initial=-1)) + 1)
    return np.bincount(genes + count * ~labels, minlength=2 * count).reshape(2, count)


def _gene_aurocs(scores: Floats, labels: Bools, genes: Ints) -> Floats:
    n_pathogenic, n_benign = _class_counts(genes, labels)
    keys = genes * len(scores) + dense_ranks(scores)  # in order of gene, then of score
    pathogenic, benign = np.sort(keys[labels]), np.sort(keys[~labels])
    below = np.bincount(pathogenic // len(scores), benign_below(pathogenic, benign), len(n_benign))
    in_earlier_genes = np.cumsum(n_benign) - n_benign
    return ratio(below - n_pathogenic * in_earlier_genes, n_pathogenic * n_benign)


def _test_ratios(hits: Ints, sizes: Ints, required: float) -> Floats:
    """Rows: 95% bounds, and two-sided p values for being above and below `required`. NaN with one class."""
    testable = sizes.all(axis=0)
    counts = np.stack([hits[0], sizes[0], hits[1], sizes[1]])[:, testable]
    # Small genes repeat the same few counts, so each set is worked out once.
    group = pd.DataFrame(counts.T).groupby([0, 1, 2, 3], sort=False).ngroup().to_numpy()
    a, m, b, n = counts[:, np.unique(group, return_index=True)[1]]
    distinct = [
        melded.lower_bound(a, m, b, n, tail=0.025),
        ratio(1, melded.lower_bound(b, n, a, m, tail=0.025)),
        2 * melded.p_value(a, m, b, n, ratio=required),
        2 * melded.p_value(b, n, a, m, ratio=1 / required),
    ]
    results = np.full((4, sizes.shape[1]), np.nan)
    results[:, testable] = np.array(distinct)[:, group]
    return results


def _q_values(p: Floats) -> Floats:
    """Benjamini and Hochberg's (1995) adjusted p values, over those that are not NaN."""
    tested = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[tested] * len(tested) / np.arange(1, len(tested) + 1)
    q = np.full(len(p), np.nan)
    q[tested] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return q


def _verdicts(holds: Bools, contradicted: Bools) -> pd.Series[str]:
    words = pd.Series([TOO_FEW, HOLDS, CONTRADICTED], dtype="str")
    return words.take(np.where(contradicted, 2, holds)).reset_index(drop=True)
