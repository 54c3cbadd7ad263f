"""PP3/BP4 thresholds for every gene: centre each score on its gene, and calibrate the centred score once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from vepcal_assets.stats.evidence import evidence_thresholds
from vepcal_assets.stats.gene_cohort import GeneCohort, check_paired, find_genes, gene_cohort
from vepcal_assets.stats.gene_limit import limit_leniency
from vepcal_assets.stats.gene_residues import Residues
from vepcal_assets.stats.gene_shifts import ShiftModel, Shifts, centred_scores, fit_shifts
from vepcal_assets.stats.inputs import CLINGEN_PRIOR, Bools, Direction, Floats, as_scores, sign
from vepcal_assets.stats.intervals import Z_95
from vepcal_assets.stats.points import LEVELS, Thresholds, points_by_row

GENES_DIFFER_BELOW = 0.001  # the p value against all genes being alike
STEP = 0.01  # centred scores are rounded to this, which makes their bootstrap quick
CENTRED_REPLICATES = 1_000  # ten times as many seldom give another threshold
SAME_WITHIN = 0.1  # on the normal scale
HIGHER, LOWER, AS_USUAL = "higher", "lower", "as usual"
STRICTER, MORE_LENIENT = "stricter", "more lenient"
ABOUT_THE_SAME, OUT_OF_REACH = "about the same", "out of reach"
THRESHOLD_COLUMNS = {level: f"threshold_{level:+}" for level in LEVELS}


@dataclass(frozen=True, eq=False)
class GeneThresholds:
    """Each gene's inclusive thresholds, on the predictor's own scale."""

    table: pd.DataFrame  # a row per gene; a level that the gene does not reach is NaN
    genome_wide: dict[int, float | None]  # for a gene without labelled variants
    genes_differ: bool  # beyond chance; if not, every gene has the genome-wide thresholds
    damaging: Direction

    def points(self, scores: ArrayLike, genes: ArrayLike) -> Floats:
        """Each score's signed points in its gene: 0 for none, NaN without a score."""
        check_paired("genes", genes, scores)
        rows = find_genes(pd.Index(self.table["gene"]), genes)  # -1 is the genome-wide row
        return points_by_row(sign(self.damaging) * as_scores(scores), self._cuts(), rows)

    def starts(self, side: int) -> tuple[Floats, float]:
        """The score at which PP3 (1) or BP4 (-1) starts in each gene, and genome-wide."""
        starts = sign(self.damaging) * _starts(self._cuts(), side)
        return starts[:-1], starts[-1]

    def _cuts(self) -> Floats:
        cuts = np.vstack([self.table[list(THRESHOLD_COLUMNS.values())], as_cuts(self.genome_wide)])
        return np.asarray(sign(self.damaging) * cuts)


@dataclass(frozen=True, eq=False)
class GeneFit:
    """The same on a scale where higher is more damaging."""

    normal: Floats  # the normal score of each of the cohort's distinct scores
    shifts: Shifts
    cuts: Floats  # a row per gene, then the genome-wide row; a column for each of LEVELS
    pp3_limited: Bools  # for each gene, as `limit_leniency` gives it
    bp4_limited: Bools
    genes_differ: bool


def gene_thresholds(
    scores: ArrayLike,
    labels: ArrayLike,
    genes: ArrayLike,
    *,
    damaging: Direction = "high",
    replicates: int = 10_000,
    seed: int = 0,
    sites: ArrayLike | None = None,
    prior: float = CLINGEN_PRIOR,
) -> GeneThresholds:
    """The inclusive score threshold for each level of evidence, in each gene.

    `genes` are symbols or integer codes, with None, NaN or -1 where unknown. `sites` names each variant's
    residue within its gene; without it, each variant is taken to have a residue to itself. `replicates`
    is for the genome-wide thresholds, and the centred score uses at most 1,000 of them.
    """
    options: dict[str, Any] = {"replicates": replicates, "seed": seed, "prior": prior}
    cohort = gene_cohort(scores, labels, genes, sites=sites, damaging=damaging, seed=seed)
    genome_wide = evidence_thresholds(scores, labels, damaging=damaging, **options).thresholds
    return calibrate_genes(cohort, genome_wide, **options)


def calibrate_genes(
    cohort: GeneCohort, genome_wide: Thresholds, *, replicates: int, seed: int, prior: float
) -> GeneThresholds:
    """The same, given the cohort's genome-wide thresholds."""
    direction = sign(cohort.damaging)
    fit = fit_genes(
        cohort,
        direction * as_cuts(genome_wide),
        replicates=min(replicates, CENTRED_REPLICATES),
        seed=seed,
        prior=prior,
    )
    shift, margin = direction * fit.shifts.shift + 0.0, Z_95 * fit.shifts.error
    n_benign, n_pathogenic = cohort.class_sizes()
    table = {
        "gene": cohort.names,
        "scores_sit": np.select([shift > margin, shift < -margin], [HIGHER, LOWER], AS_USUAL),
        "pp3": _changes(fit, cohort, side=1),
        "bp4": _changes(fit, cohort, side=-1),
        "pp3_limited": fit.pp3_limited,
        "bp4_limited": fit.bp4_limited,
        "n_pathogenic": n_pathogenic,
        "n_benign": n_benign,
        "shift": shift,
        "shift_low": shift - margin,
        "shift_high": shift + margin,
        "width": fit.shifts.width,
        **dict(zip(THRESHOLD_COLUMNS.values(), direction * fit.cuts[:-1].T + 0.0, strict=True)),
    }
    overall = {level: genome_wide.get(level) for level in LEVELS}
    return GeneThresholds(pd.DataFrame(table), overall, fit.genes_differ, cohort.damaging)


def fit_genes(cohort: GeneCohort, genome_wide: Floats, **options: Any) -> GeneFit:
    """Every gene's shift and thresholds. `options` are those of `evidence_thresholds`."""
    residues = Residues(cohort)
    model, shifts = fit_shifts(residues)
    cuts = np.tile(genome_wide, (len(cohort.names), 1))
    genes_differ = model.p_value < GENES_DIFFER_BELOW
    if genes_differ:
        centred = np.round(centred_scores(residues).centred / STEP) * STEP
        found = evidence_thresholds(centred, residues.cohort.labels, step=STEP, **options)
        labelled = np.flatnonzero(np.bincount(residues.cohort.genes))
        cuts[labelled] = _on_own_scale(as_cuts(found.thresholds), model, shifts, residues)[labelled]
    else:
        shifts = Shifts(np.zeros(len(cohort.names)), shifts.error, np.ones(len(cohort.names)))

    benign, pathogenic = cohort.residue_counts()
    limited = limit_leniency(cuts, genome_wide, pathogenic=pathogenic, benign=benign)
    cuts = np.vstack([limited.cuts, genome_wide])
    return GeneFit(model.normal, shifts, cuts, limited.pp3, limited.bp4, genes_differ)


def as_cuts(thresholds: Thresholds) -> Floats:
    """A threshold for each of LEVELS, NaN where it is not reached."""
    return np.array([thresholds.get(level) for level in LEVELS], dtype=np.float64)


def _on_own_scale(centred_cuts: Floats, model: ShiftModel, shifts: Shifts, residues: Residues) -> Floats:
    """For each gene and level, the first score in the cohort that reaches the centred threshold."""
    seen = residues.score_counts.any(axis=(0, 1))
    scores, normal = residues.cohort.distinct[seen], model.normal[seen]
    cuts = np.full((len(shifts.shift), len(LEVELS)), np.nan)
    for side in (1, -1):
        # Mirrored, the benign side is like the pathogenic one.
        outward_scores, outward_normal = np.append(scores[::side], np.nan), side * normal[::side]
        stronger = np.full(len(cuts), len(scores))
        for level in sorted((level for level in LEVELS if level * side > 0), key=abs, reverse=True):
            column = LEVELS.index(level)
            needed = side * (model.middle + shifts.shift + shifts.width * centred_cuts[column])
            # Rounding up lets genes share thresholds, which keeps lists of them small.
            first = np.searchsorted(outward_normal, np.ceil(needed / STEP) * STEP)
            first = np.maximum(first, 1)  # a level that every score earns says nothing
            # Tied scores can leave a level no band of its own.
            cuts[:, column] = np.where(first < stronger, outward_scores[first], np.nan)
            stronger = np.minimum(first, stronger)
    return cuts


def _starts(cuts: Floats, side: int) -> Floats:
    """Each row's weakest threshold on one side."""
    return np.asarray(side * np.fmin.reduce(side * cuts[:, np.sign(LEVELS) == side], axis=1))


def _changes(fit: GeneFit, cohort: GeneCohort, side: int) -> NDArray[np.str_]:
    """How the score at which PP3 (1) or BP4 (-1) starts in each gene compares with the genome-wide one."""
    # Places past the last score, where NaN sorts, are out of reach.
    heights = np.append(side * fit.normal, np.inf)[np.searchsorted(cohort.distinct, _starts(fit.cuts, side))]
    own, usual = heights[:-1], heights[-1]
    return np.select(
        [np.isinf(own), own > usual + SAME_WITHIN, own < usual - SAME_WITHIN],
        [OUT_OF_REACH, STRICTER, MORE_LENIENT],
        ABOUT_THE_SAME,
    )
