"""Each set of a predictor's thresholds, tested on a truth set."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from vepcal_assets.assets import gene_thresholds
from vepcal_assets.assets.evidence import evidence_of
from vepcal_assets.assets.step import Inputs
from vepcal_assets.assets.trials import Candidate, given, trial
from vepcal_assets.assets.truth import TruthSet, truth_key
from vepcal_assets.checks.check import listed
from vepcal_assets.checks.standing import INDEPENDENT
from vepcal_assets.cohort.genes import gene_codes
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.stats.gene_calibration import GeneThresholds
from vepcal_assets.stats.gene_cohort import gene_cohort
from vepcal_assets.stats.independent import driving_genes, views
from vepcal_assets.stats.inputs import Floats, sign
from vepcal_assets.stats.validation import Grades, Sample, graded
from vepcal_assets.storage.store import Json

MOST_GENES_NAMED = 3


def truth_trials(name: str, predictor: Predictor, inputs: Inputs) -> Iterator[Json]:
    """There are none where the predictor does not score the set, which the set's notes say."""
    staged = inputs[truth_key(name)]
    if predictor.name not in staged.result(TruthSet).predictors:
        return
    rows = staged.table("variants", ["label", "gene", predictor.name])
    codes, symbols = gene_codes(rows["gene"])
    genes = pd.Categorical.from_codes(codes, symbols)
    cohort = gene_cohort(rows[predictor.name], rows["label"], genes, damaging=predictor.damaging)
    # From here on, variants are in the cohort's order.
    sample = Sample(sign(predictor.damaging) * cohort.scores, cohort.labels, None, predictor.damaging)
    names = cohort.names.astype("str").array.take(cohort.genes, allow_fill=True)
    variants = pd.DataFrame({"score": sample.scores, "gene": names})

    prior = inputs.settings.evidence.prior
    for candidate in (*_own(predictor, inputs, variants, sample), *given(predictor, prior, variants, sample)):
        pooled, within_genes, by_gene = views(cohort, candidate.grades, prior=candidate.prior)
        bands = [_with_drivers(band, by_gene) for band in within_genes or pooled.bands]
        where = f"the truth set {name}, {'within genes' if within_genes else 'with its genes pooled'}"
        found = trial(INDEPENDENT + name, where, candidate, pooled._replace(bands=bands))
        yield found | {"pooled": pooled.bands if within_genes else None, "by_gene": by_gene}


def _own(predictor: Predictor, inputs: Inputs, variants: pd.DataFrame, sample: Sample) -> Iterator[Candidate]:
    evidence = evidence_of(inputs, predictor)
    genome_wide = graded(sample, evidence.reached)
    yield Candidate(
        "this release", "This release's thresholds", evidence.prior, genome_wide, evidence.why_no_level
    )

    staged = inputs[f"{predictor.name}/{gene_thresholds.KIND}"]
    offer, grades = staged.result(gene_thresholds.Result).gene_thresholds, graded(sample, {})
    if offer and offer.offered:
        points = points_by_gene(predictor, inputs, variants)
        grades = Grades(points, {int(level): np.nan for level in np.unique(points) if level})
    if_none = "The release does not offer them."
    yield Candidate(
        "this release, by gene", "This release's gene thresholds", evidence.prior, grades, if_none
    )


def points_by_gene(predictor: Predictor, inputs: Inputs, variants: pd.DataFrame) -> Floats:
    """Each variant's points by the release's gene thresholds."""
    table = inputs[f"{predictor.name}/{gene_thresholds.KIND}"].table(gene_thresholds.KIND)
    genome_wide = evidence_of(inputs, predictor).reached
    own = GeneThresholds(table, {**genome_wide}, genes_differ=True, damaging=predictor.damaging)
    return own.points(variants["score"], variants["gene"])


def _with_drivers(band: Json, by_gene: list[Json]) -> Json:
    if band["verdict"] != "contradicted" or not by_gene:
        return band
    genes = listed(driving_genes(by_gene, band["points"]), MOST_GENES_NAMED).removeprefix(": ")
    return band | {"driven_by": genes or "no single gene"}
