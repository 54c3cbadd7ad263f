"""Whether gene thresholds beat the genome-wide ones on held-out residues, judged within genes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vepcal_assets.stats.evidence import evidence_thresholds
from vepcal_assets.stats.gene_calibration import as_cuts, fit_genes
from vepcal_assets.stats.gene_cohort import GeneCohort
from vepcal_assets.stats.gene_few_labels import added_evidence
from vepcal_assets.stats.gene_measures import WithinGenes
from vepcal_assets.stats.inputs import CLINGEN_PRIOR, Floats, Ints, sign
from vepcal_assets.stats.points import Thresholds, evidence_points, points_by_row

FOLDS = 5
REPLICATES = 100  # for each fold's thresholds; the folds average out the bootstrap's noise
DISTINCT_SCORES = 4_000  # more would slow each fold, and hardly move a threshold
LEAST_GAIN = 0.01  # in loss; a smaller one can come from the noise in the thresholds themselves
FEWEST_GENES = 2  # with both classes
BY_GENE, GENOME_WIDE, PUBLISHED = "gene", "genome-wide", "published"


@dataclass(frozen=True, eq=False)
class GeneTest:
    """The held-out test. Its tables are empty where no gene has both classes."""

    helps: bool
    reason: str  # a sentence, whichever the answer
    gain: float  # the fall in loss from genome-wide to gene thresholds
    gain_low: float  # its 95% interval
    gain_high: float
    n_genes: int  # with both classes
    n_variants: int  # in those genes
    summary: pd.DataFrame  # a row for each kind of thresholds
    bands: pd.DataFrame  # a row for each kind and level that some variant got
    few_labels: pd.DataFrame  # the rows of `added_evidence`


def held_out_test(
    cohort: GeneCohort,
    *,
    seed: int = 0,
    prior: float = CLINGEN_PRIOR,
    published: Thresholds | None = None,
    step: float | None = None,
) -> GeneTest:
    """Set both kinds of thresholds without a fifth of the residues, grade that fifth, and repeat.

    `step` is for the genome-wide thresholds, as in `evidence_thresholds`.
    """
    within, damaging = WithinGenes(cohort), cohort.damaging
    points: dict[str, Floats] = {}
    if within.n_genes:
        points = held_out_points(cohort, seed=seed, prior=prior, step=step)
        if published:
            points[PUBLISHED] = evidence_points(sign(damaging) * cohort.scores, published, damaging=damaging)
    # The published levels stand for ratios at ClinGen's prior, whatever this one is.
    priors = {BY_GENE: prior, GENOME_WIDE: prior, PUBLISHED: CLINGEN_PRIOR}
    summary = [{"thresholds": kind, **within.summary(points[kind], priors[kind])} for kind in points]
    bands = [
        {"thresholds": kind, **band} for kind in points for band in within.bands(points[kind], priors[kind])
    ]

    gain = margin = np.nan
    few_labels: list[dict[str, Any]] = []
    if within.n_genes < FEWEST_GENES:
        obstacle = (
            f"The test needs {FEWEST_GENES} genes with both pathogenic and benign variants, "
            f"and the data have {within.n_genes}."
        )
    else:
        gain, margin = within.gain(points[BY_GENE], over=points[GENOME_WIDE], prior=prior)
        few_labels = added_evidence(
            cohort, _folds(cohort), by_gene=points[BY_GENE], genome_wide=points[GENOME_WIDE], prior=prior
        )
        own_bands = [band for band in bands if band["thresholds"] == BY_GENE]
        obstacle = _obstacle(gain, margin, summary, own_bands) or _obstacle_in_few_labels(few_labels)
    return GeneTest(
        helps=not obstacle,
        reason=obstacle
        or "On held-out residues they gave better evidence than the genome-wide thresholds, beyond chance, "
        "and none of their bands was contradicted within genes.",
        gain=gain,
        gain_low=gain - margin,
        gain_high=gain + margin,
        n_genes=within.n_genes,
        n_variants=within.n_variants,
        summary=pd.DataFrame(summary),
        bands=pd.DataFrame(bands),
        few_labels=pd.DataFrame(few_labels),
    )


def held_out_points(
    cohort: GeneCohort,
    *,
    seed: int,
    prior: float,
    step: float | None = None,
) -> dict[str, Floats]:
    """Each variant's points by both kinds of thresholds, set without the fold that holds its residue."""
    options: dict[str, Any] = {"replicates": REPLICATES, "seed": seed, "prior": prior, "threads": 1}
    cohort = cohort.coarsened(DISTINCT_SCORES)
    by_gene, genome_wide = np.empty((2, len(cohort.ranks)))
    folds = _folds(cohort)
    for fold in range(FOLDS):
        held = folds == fold
        rest = cohort.subset(~held)
        overall = evidence_thresholds(rest.scores, rest.labels, step=step, **options)
        cuts = fit_genes(rest, as_cuts(overall.thresholds), **options).cuts
        scores = cohort.distinct[cohort.ranks[held]]
        by_gene[held] = points_by_row(scores, cuts, cohort.genes[held])
        genome_wide[held] = evidence_points(scores, overall.thresholds, damaging="high")
    return {BY_GENE: by_gene, GENOME_WIDE: genome_wide}


def _folds(cohort: GeneCohort) -> Ints:
    return (cohort.lots % FOLDS).astype(np.int64)


def _obstacle_in_few_labels(added: list[dict[str, Any]]) -> str:
    for band in added:
        code, ratio = "PP3" if band["points"] > 0 else "BP4", band["likelihood_ratio"]
        wrong_way = ratio < 1 if code == "PP3" else ratio > 1
        if wrong_way or band["verdict"] == "contradicted":
            fault = "pointed the wrong way" if wrong_way else "was contradicted"
            genes = f"genes with few or no {band['lacking']} labels"
            return f"On held-out residues the {code} that they added in {genes} {fault}."
    return ""


def _obstacle(gain: float, margin: float, summary: list[dict[str, Any]], bands: list[dict[str, Any]]) -> str:
    """Why gene thresholds are not shown to help, or "" if they are."""
    if gain <= 0:
        return "On held-out residues they gave no better evidence than the genome-wide thresholds."
    if gain <= max(margin, LEAST_GAIN):
        return "On held-out residues their gain over the genome-wide thresholds was too small to rely on."
    if contradicted := [f"{band['points']:+}" for band in bands if band["verdict"] == "contradicted"]:
        levels = " and ".join(contradicted)
        return f"On held-out residues they were contradicted within genes at {levels} points."
    own, overall = summary[:2]
    if own["wrong"] * overall["right"] > overall["wrong"] * own["right"]:
        return "On held-out residues a larger share of their evidence pointed the wrong way."
    return ""
