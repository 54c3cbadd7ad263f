"""<predictor>/calibration: the pathogenic fraction in each tenth of the scores."""

from functools import partial

import pandas as pd

from vepcal_assets.assets.analysis import Analysis, analysis, scored_variants
from vepcal_assets.assets.joint import Joint
from vepcal_assets.assets.raw import manifest_of
from vepcal_assets.assets.rows import Counts, Ratio, Scores, Summary
from vepcal_assets.assets.score_index import index_of
from vepcal_assets.assets.step import Inputs, Outputs, Step
from vepcal_assets.assets.variants import VARIANTS, Coverage, cohort_of, training_column
from vepcal_assets.checks import cohort, integrity, studies
from vepcal_assets.checks.check import Kind, blocks, findings, warns
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.figures.calibration import calibration_curve
from vepcal_assets.files.keys import ALLELE
from vepcal_assets.sources.scores import likely_cause
from vepcal_assets.stats.calibration import calibration_summary, calibration_table
from vepcal_assets.stats.discrimination import auroc
from vepcal_assets.storage.models import Model, Number, about, columns, unless_none
from vepcal_assets.storage.staging import Output


class Fraction(Scores):
    fraction: Number = about("The bin's pathogenic fraction, which mirrors the cohort's mix of classes")
    ci_low: Number = about("Lower end of the fraction's 95% Wilson interval")
    ci_high: Number = about("Upper end of the fraction's 95% Wilson interval")


class Bin(Ratio, Counts, Fraction):
    posterior: Number = about("Probability of pathogenicity at the stated prior")


class Cutoff(Model):
    score: float
    bin_fraction: Number
    fraction: Number = about("Interpolated between bin centres")


class Calibration(Model):
    bins: list[Bin]
    prior: float
    pathogenic_share: Number
    end_to_end_ratio: Number
    crossing: Number = about("The score at which the fraction rises through a half")
    cutoffs: list[Cutoff]
    share_in_end_bins: Number
    share_in_middle_bins: Number
    benign_share_of_top_bin: Number


class Result(Counts, Analysis):
    auroc: Number
    coverage: Coverage
    in_training_list: int | None = about("Variants left out for that reason; null without a list")
    calibration: Calibration
    joint: Joint | None = unless_none("Only for a joint score: all that is needed to compute it")

    @staticmethod
    def step(predictor: Predictor, settings: Settings) -> Step:
        # The studies' check forbids any fall, and so covers those beyond chance.
        trend = (
            studies.fractions_never_fall if "max_falls" in predictor.checks else studies.no_fall_beyond_chance
        )
        return analysis(
            "calibration",
            predictor,
            settings,
            description=f"The pathogenic fraction, likelihood ratio and posterior in ten bins of "
            f"{predictor.title} scores.",
            build=_build,
            result=Result,
            tables={"bins": columns(Bin)},
            reads=["evidence.prior"],
            fields=["range", "cutoffs"],
            checks=[
                *([warns(Kind.INPUT, cohort.training_list_matches)] if predictor.training else []),
                *findings(predictor, Kind.INPUT, cohort.coverage_is_high),
                blocks(integrity.both_classes_scored),
                blocks(integrity.fractions_in_range),
                blocks(integrity.intervals_contain_estimates),
                blocks(integrity.counts_add_up),
                *findings(
                    predictor,
                    Kind.FINDING,
                    trend,
                    studies.intervals_are_separated,
                    studies.end_to_end_ratio_is_large,
                ),
            ],
            subjects={
                "shares_scored": lambda outputs: dict(cohort_of(outputs).coverage[predictor.name]),
                "explain_coverage": lambda outputs: partial(_explain_coverage, predictor, outputs),
            },
        )


def calibrate(rows: pd.DataFrame, predictor: Predictor, prior: float, *, simulated: bool) -> Summary:
    bins = calibration_table(rows["score"], rows["label"], limits=predictor.range, prior=prior)
    summary = calibration_summary(bins, damaging=predictor.damaging, cutoffs=predictor.cutoffs)
    fields = {
        "n_pathogenic": bins["n_pathogenic"].sum(),
        "n_benign": bins["n_benign"].sum(),
        "auroc": auroc(rows["score"], rows["label"], damaging=predictor.damaging),
        "calibration": {"bins": bins, "prior": prior, **summary},
    }
    figure = calibration_curve(bins, predictor, summary["pathogenic_share"], prior, simulated=simulated)
    return Summary(fields, {"bins": bins}, figure)


def _build(predictor: Predictor, inputs: Inputs) -> Output:
    rows, prior = scored_variants(inputs, predictor), inputs.settings.evidence.prior
    fields, tables, figure = calibrate(rows, predictor, prior, simulated=manifest_of(inputs).simulated)
    trained = None
    if predictor.has_training_list:
        trained = inputs[VARIANTS].table("variants", [training_column(predictor)]).sum().item()
    found = cohort_of(inputs)
    result = Result.of(
        **fields,
        coverage=found.coverage[predictor.name],
        in_training_list=trained,
        joint=found.joint.get(predictor.name),
    )
    headline = {name: fields[name] for name in ("n_pathogenic", "n_benign", "auroc")} | {
        name: fields["calibration"][name] for name in ("end_to_end_ratio", "crossing", "pathogenic_share")
    }
    return Output(result, tables, headline, {"calibration": figure}, {"bins": _preview(tables["bins"])})


def _preview(bins: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {
            "scores": f"{row['low']:.4g} to {row['high']:.4g}".replace(" ", "\N{NO-BREAK SPACE}"),
            "fraction (95% interval)": f"{row['fraction']:.1%} ({row['ci_low']:.1%} to {row['ci_high']:.1%})",
            "likelihood ratio": row["likelihood_ratio"],
            "pathogenic": row["n_pathogenic"],
            "benign": row["n_benign"],
            "posterior": row["posterior"],
        }
        for row in bins.dropna(subset="fraction").to_dict("records")
    ]
    return pd.DataFrame(rows)


def _explain_coverage(predictor: Predictor, outputs: Outputs) -> str:
    """The likely reason why the predictor scores few variants."""
    training = " Variants in its training list do not count." if predictor.has_training_list else ""
    if predictor.combine:
        return f"The others lack a member's score.{training}"
    if not predictor.indexed:
        return f"The source has no score for the others.{training}"
    keys = outputs[VARIANTS].table("variants", [*ALLELE, "gene", "protein", "protein_change"])
    return likely_cause(index_of(outputs, predictor), keys) + training
