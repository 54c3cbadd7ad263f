"""<predictor>/shape: how each class's scores are distributed."""

from typing import Literal

import pandas as pd

from vepcal_assets.assets.analysis import Analysis, analysis, scored_variants
from vepcal_assets.assets.raw import manifest_of
from vepcal_assets.assets.rows import Scores, Summary
from vepcal_assets.assets.step import Inputs, Step
from vepcal_assets.checks import integrity, studies
from vepcal_assets.checks.check import Kind, blocks, findings
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.figures.shape import histograms
from vepcal_assets.stats.shape import shape_summary
from vepcal_assets.storage.models import Column, Model, Number, about, columns
from vepcal_assets.storage.staging import Output


class Moments(Model):
    n: int = about("Scored variants")
    mean: Number = about("Mean score")
    sd: Number = about("Standard deviation, dividing by n")
    skewness: Number = about("Skewness")
    excess_kurtosis: Number = about("Kurtosis minus 3")
    bimodality_coefficient: Number = about("Sarle's coefficient; skew alone can raise it")
    dip: Number = about("Hartigan's dip")
    dip_p: Number = about("The dip's p value; small means more than one peak")


class Bar(Scores):
    count: int = about("Variants in the bin")


class Mode(Bar):
    end_bin: bool = about("Whether it is the first bin or the last")
    survives_10_bins: bool = about("Whether a histogram of 10 bins has it too")
    survives_40_bins: bool = about("Whether a histogram of 40 bins has it too")


class Subset(Moments):
    histogram: list[Bar]
    modes: list[Mode]


Shape = dict[Literal["combined", "pathogenic", "benign"], Subset]
SUBSETS = ("combined", "pathogenic", "benign")
_SUBSET = {"subset": Column("string", "Combined, pathogenic or benign")}
TABLES = {
    "subsets": _SUBSET | columns(Moments),
    "histogram": columns(Scores) | {name: Column("int64", f"The bin's {name} count") for name in SUBSETS},
    "modes": _SUBSET | columns(Mode),
}


class Result(Analysis):
    shape: Shape

    @staticmethod
    def step(predictor: Predictor, settings: Settings) -> Step:
        return analysis(
            "shape",
            predictor,
            settings,
            description=f"Moments, modes and tests for several peaks of {predictor.title} scores, by class.",
            build=_build,
            result=Result,
            tables=TABLES,
            fields=["range"],
            checks=[
                blocks(integrity.sample_sizes_match),
                *findings(
                    predictor,
                    Kind.FINDING,
                    studies.bimodality_is_high,
                    studies.pathogenic_mean_is_more_damaging,
                    studies.mean_gap_is_wide,
                    studies.benign_has_several_modes,
                    studies.pathogenic_skew_is_negative,
                ),
            ],
        )


def describe(rows: pd.DataFrame, predictor: Predictor, *, simulated: bool) -> Summary:
    shape = shape_summary(rows["score"], rows["label"], limits=predictor.range)
    counts = {subset: [bar["count"] for bar in shape["histogram"][subset]] for subset in SUBSETS}
    histogram = pd.DataFrame(shape["histogram"]["combined"])[["low", "high"]].assign(**counts)
    modes = [{"subset": subset, **mode} for subset in SUBSETS for mode in shape["modes"][subset]]
    tables = {
        "subsets": shape.drop(columns=["histogram", "modes"]).reset_index(),
        "histogram": histogram,
        "modes": pd.DataFrame(modes, columns=list(TABLES["modes"])),
    }
    figure = histograms(histogram, predictor, simulated=simulated)
    return Summary({"shape": shape.to_dict("index")}, tables, figure)


def _build(predictor: Predictor, inputs: Inputs) -> Output:
    rows = scored_variants(inputs, predictor)
    fields, tables, figure = describe(rows, predictor, simulated=manifest_of(inputs).simulated)
    subsets = fields["shape"]
    headline = {
        "bimodality_coefficient": subsets["combined"]["bimodality_coefficient"],
        "pathogenic_mean": subsets["pathogenic"]["mean"],
        "benign_mean": subsets["benign"]["mean"],
    }
    return Output(Result.of(**fields), tables, headline, {"shape": figure})
