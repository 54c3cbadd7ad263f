"""A trial: one set of thresholds, tested on one set of variants that did not set it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import StringConstraints

from vepcal_assets.assets.bands import Band
from vepcal_assets.assets.lab import lab_points, lab_thresholds
from vepcal_assets.assets.rows import Counts
from vepcal_assets.checks.standing import INDEPENDENT
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.stats.bands import Verdict
from vepcal_assets.stats.inputs import CLINGEN_PRIOR
from vepcal_assets.stats.validation import Findings, Grades, Sample, graded
from vepcal_assets.storage.models import Model, Number, about, unless_none
from vepcal_assets.storage.store import Json

Scheme = (
    Literal["held-out genes", "held-out variants", "since earlier release", "since previous release"]
    | Annotated[str, StringConstraints(pattern=f"^{INDEPENDENT}")]
)
Whose = Literal[
    "this release", "this release, by gene", "previous release", "published", "lab", "lab, by gene"
]


class Named(Model):
    scheme: Scheme = about("The variants on which the thresholds are tested")
    thresholds: Whose = about("Whose thresholds are tested")


class Shares(Model):
    right: Number = about("Share that gets evidence towards its label")
    wrong: Number = about("Share that gets evidence against its label")
    none: Number = about("Share that gets no evidence")


class TrialBand(Band):
    driven_by: str | None = unless_none("The genes that contradict the band on their own, on a truth set")


class BandInGene(Band):
    gene: str = about("The gene on whose variants alone the band is judged")


class Trial(Counts, Named):
    description: str
    not_assessed: str = about("Why no band could be decided; else empty")
    prior: float = about("At which the levels' ratios are required")
    bands: list[TrialBand]
    shares: dict[str, Shares] = about("Of all, pathogenic and benign variants")
    pooled: list[Band] | None = unless_none("Where `bands` are within genes, the same with genes ignored")
    by_gene: list[BandInGene] | None = unless_none("On a truth set, the best-covered genes one by one")


class BandStanding(Model):
    thresholds: Whose = about("Whose band it is")
    points: int = about("ACMG evidence points: positive for PP3, negative for BP4")
    standing: Verdict = about("Contradicted if any test says so, else holds if any does, else inconclusive")
    tested_on: str = about("The largest test that gives this verdict")
    variants: int = about("That test's variants in the band")
    because: str = about("The grounds, with every test that contradicts the band")


class Advised(Model):
    thresholds: Whose = about(
        "The set to apply: the fewest contradicted bands, then the lowest held-out loss"
    )
    because: str


@dataclass(frozen=True)
class Candidate:
    """Thresholds to test, as the points that they give every variant."""

    whose: Whose
    origin: str  # how they were set, as the start of a sentence
    prior: float
    grades: Grades
    if_none: str = "These thresholds have no level to test."


def trial(scheme: str, where: str, candidate: Candidate, found: Findings) -> Json:
    """`where` names the variants, as the end of a sentence."""
    not_assessed = ""
    if not found.bands:
        not_assessed = candidate.if_none
    elif all(band["verdict"] == "inconclusive" for band in found.bands):
        not_assessed = (
            f"Too little data: {found.n_pathogenic:,} pathogenic and {found.n_benign:,} benign variants "
            "show no band to hold or to fail."
        )
    return found._asdict() | {
        "scheme": scheme,
        "thresholds": candidate.whose,
        "description": f"{candidate.origin}, tested on {where}.",
        "not_assessed": not_assessed,
        "prior": candidate.prior,
    }


def given(predictor: Predictor, prior: float, variants: pd.DataFrame, sample: Sample) -> Iterator[Candidate]:
    """The thresholds that no variant of this cohort helped vepcal to set."""
    for published in predictor.published[:1]:
        origin = f"The thresholds of {published.source}"
        yield Candidate("published", origin, CLINGEN_PRIOR, graded(sample, published.thresholds))
    if predictor.thresholds:
        table = lab_thresholds(predictor.thresholds, predictor)
        # A level that differs between genes has no one threshold.
        varying = {level: np.nan for cuts in table.by_gene.values() for level in cuts}
        yield Candidate(
            "lab, by gene" if table.by_gene else "lab",
            f"The thresholds of {predictor.thresholds.name}",
            prior,
            Grades(lab_points(table, variants), table.general | varying),
        )
