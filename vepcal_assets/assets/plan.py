"""The list of analyses, and the plan that follows from it and from the settings."""

from vepcal_assets.assets import (
    calibration,
    comparison,
    earlier,
    evidence,
    gene_thresholds,
    genes,
    raw,
    score_index,
    shape,
    studies,
    transcripts,
    truth,
    validation,
    variants,
)
from vepcal_assets.assets.analysis import Analysis
from vepcal_assets.assets.step import Step
from vepcal_assets.config.settings import Settings


class Analyses(
    calibration.Result,
    shape.Result,
    evidence.Result,
    gene_thresholds.Result,
    validation.Result,
    genes.Result,
):
    """The analyses of each predictor, upstream ones first. Their results together are this model."""


ANALYSES = [base for base in Analyses.__bases__ if issubclass(base, Analysis)]


def plan(settings: Settings) -> list[Step]:
    """Every step before the release, upstream ones first."""
    sources = [
        raw.step(settings),
        *transcripts.steps(settings),
        *(score_index.step(predictor, settings) for predictor in settings.panel if predictor.indexed),
        *([earlier.step(settings)] if settings.holdout.earlier else []),
    ]
    analyses = [analysis.step(predictor, settings) for predictor in settings.panel for analysis in ANALYSES]
    return [
        *sources,
        variants.step(settings, sources),
        *(truth.step(name, settings) for name in settings.truth),
        *analyses,
        studies.step(settings),
        comparison.step(settings),
    ]
