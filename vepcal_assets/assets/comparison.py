"""comparison: the predictors side by side, and each on variants that it cannot have seen."""

from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from vepcal_assets.assets import calibration, earlier
from vepcal_assets.assets.analysis import ALWAYS, present, usable_scores
from vepcal_assets.assets.evidence import evidence_of
from vepcal_assets.assets.gene_thresholds import sites_of
from vepcal_assets.assets.raw import manifest_of
from vepcal_assets.assets.rows import Counts
from vepcal_assets.assets.step import Inputs, Step
from vepcal_assets.assets.variants import VARIANTS, cohort_of, training_column
from vepcal_assets.checks.check import Kind, blocks, warns
from vepcal_assets.checks.evidence import damaging_scores_are_pathogenic, performance_holds_on_new_variants
from vepcal_assets.cohort.genes import gene_codes
from vepcal_assets.config.declared import declare
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.figures.curves import precision_recall, roc, with_auroc
from vepcal_assets.figures.discrimination import discrimination
from vepcal_assets.stats import pairs
from vepcal_assets.stats.bins import bin_index, edges_for
from vepcal_assets.stats.calibration import BINS, table_of_counts
from vepcal_assets.stats.discrimination import operating_points, paired_differences, performance
from vepcal_assets.stats.gene_ranking import gene_rankings
from vepcal_assets.stats.genes import gene_baseline_auroc, within_gene_auroc
from vepcal_assets.stats.inputs import Bools, Floats, Ints, as_scores, sign
from vepcal_assets.stats.points import LEVELS, evidence_points
from vepcal_assets.stats.ranking import TIED_WITHIN, ranking
from vepcal_assets.storage.models import Model, Number, about, columns
from vepcal_assets.storage.staging import Output
from vepcal_assets.storage.store import Json

COMPARISON = "comparison"
RARE = 0.001
POINTS = sorted([0, *LEVELS])
_LOW, _HIGH = (f"{end} end of its 95% interval, clustered by gene" for end in ("Lower", "Upper"))
_ADJUSTED_LOW, _ADJUSTED_HIGH = (f"{end}, and widened for the number of pairs" for end in (_LOW, _HIGH))


class Named(Model):
    predictor: str = about("The predictor's name in the settings")


class Group(Named):
    split: str = about("By the earlier release, review stars or frequency")
    group: str = about("The group of variants")


class Discrimination(Model):
    auroc: Number = about("Area under the ROC curve")
    auroc_low: Number = about(_LOW)
    auroc_high: Number = about(_HIGH)
    average_precision: Number = about("Area under the precision-recall curve; depends on the mix of classes")
    average_precision_low: Number = about(_LOW)
    average_precision_high: Number = about(_HIGH)
    brier: Number = about("Mean squared gap between score and label")
    calibration_error: Number = about("Mean gap between score and pathogenic fraction, over ten bins")


class Performance(Counts, Discrimination, Named):
    coverage_pathogenic: Number = about("Share of pathogenic variants with a score")
    coverage_benign: Number = about("Share of benign variants with a score")
    within_gene_auroc: Number = about("Mean AUROC of the genes that have both classes")
    genes_with_both_classes: int = about("Genes in that mean")
    gene_baseline_auroc: Number = about("AUROC of knowing only the gene")


class Stratum(Counts, Discrimination, Group):
    pass


class Two(Model):
    first: str = about("One predictor")
    second: str = about("The other")


class Pair(Counts, Two):
    auroc_first: Number = about("The first's AUROC on the variants that both score")
    auroc_second: Number = about("The second's")
    difference: Number = about("The first's minus the second's")
    difference_low: Number = about(_LOW)
    difference_high: Number = about(_HIGH)
    adjusted_low: Number = about(_ADJUSTED_LOW, default=None)
    adjusted_high: Number = about(_ADJUSTED_HIGH, default=None)


class Rank(Named):
    rank: int | None = about("From 1; null where it shares too few variants to be ranked")
    standing: Literal["best", "tied", "cannot tell", "behind", "unranked"] = about(
        f"Tied: shown to be within {TIED_WITHIN} of the best. Cannot tell: neither that nor behind is shown"
    )
    rating: Number = about("Its AUROC gap to the best, fitted to every pair's difference; sets the order")
    difference: Number = about("Its AUROC minus the best's, on the variants that both score")
    adjusted_low: Number = about(
        "Lower end of its 95% interval, widened for the comparisons that it rests on"
    )
    adjusted_high: Number = about("Upper end of that interval")
    n_pathogenic: int = about("Pathogenic variants that it shares with the best")
    n_benign: int = about("Benign variants that it shares with the best")


class Place(Rank):
    coverage_pathogenic: Number = about("Share of pathogenic variants with a score")
    coverage_benign: Number = about("Share of benign variants with a score")


class InGene(Model):
    gene: str = about("Gene symbol, or protein accession where the source has no genes")


class GenePlace(Rank, InGene):
    auroc: Number = about("Its AUROC on the variants of the gene that it scores")


class OperatingPoint(Named):
    cutoff: float = about("The score from which a variant is called pathogenic")
    sensitivity: float = about("Share of pathogenic variants so called")
    false_positive_rate: float = about("Share of benign variants so called")
    precision: float = about("Share of those called that are pathogenic; depends on the mix of classes")


class PairBin(Two):
    bin: int = about("From 1, the least damaging bin")
    n_first: int = about("Shared variants that the first puts in the bin")
    n_second: int = about("Shared variants that the second puts in the bin")
    fraction_first: Number = about("The first's pathogenic fraction")
    fraction_second: Number = about("The second's pathogenic fraction")
    difference: Number = about("The first's minus the second's")


class PairLevel(Named, Two):
    points: int = about("Evidence points, by this release's thresholds")
    share: Number = about("Share of the shared variants at that level")
    share_of_pathogenic: Number = about("The same among pathogenic variants")
    share_of_benign: Number = about("The same among benign variants")


class Result(Model):
    ranking: list[Place] = about("The best first", default=[])
    performance: list[Performance]
    pairs: list[Pair]
    strata: list[Stratum]
    not_assessed: dict[str, str] = about("What the source could not support, with the reason")
    training_overlap: dict[str, str] = about("A sentence for each predictor")


TABLES = {
    "ranking": columns(Place),
    "gene_ranking": columns(GenePlace),
    "performance": columns(Performance),
    "pairs": columns(Pair),
    "strata": columns(Stratum),
    "strata_bins": columns(Group) | columns(calibration.Bin),
    "pair_bins": columns(PairBin),
    "pair_evidence": columns(PairLevel),
    "curves": columns(OperatingPoint),
}


def step(settings: Settings) -> Step:
    fields = {*ALWAYS, "key", "range", "plausible", "date", "combine"}
    on_new_variants = warns(Kind.THRESHOLDS, performance_holds_on_new_variants)
    return Step(
        COMPARISON,
        "Each predictor's discrimination, overall, within genes and on held-out variants, and a ranking by "
        "each pair's difference on the variants that both score.",
        _build,
        declare(settings, "evidence.prior", "holdout.earlier", panel=settings.panel, fields=fields),
        Result,
        TABLES,
        upstream=tuple(f"{predictor.name}/evidence" for predictor in settings.panel),
        checks=[
            blocks(damaging_scores_are_pathogenic),
            *([on_new_variants] if settings.holdout.earlier else []),
        ],
        subjects={"directions": lambda _: {p.name: p.damaging for p in settings.panel}},
    )


def _build(inputs: Inputs) -> Output:
    offered = pq.read_schema(inputs[VARIANTS].tables["variants"]).names
    wanted = [name for name in ("label", "gene", "stars", "frequency", "earlier") if name in offered]
    variants = inputs[VARIANTS].table("variants", wanted)
    labels, (genes, symbols) = variants["label"].to_numpy(), gene_codes(variants["gene"])
    strata = list(_strata(variants))
    predictors = present(inputs)

    overall, by_stratum, stratum_bins, curves = [], [], [], []
    oriented, bins, levels = {}, {}, {}
    for predictor in predictors:
        scores = as_scores(usable_scores(inputs, predictor))
        has = ~np.isnan(scores)
        edges = edges_for(scores[has], predictor.range, BINS)
        position = bin_index(scores, edges)
        coverage = cohort_of(inputs).coverage[predictor.name]
        within, n_genes = within_gene_auroc(scores, labels, genes, damaging=predictor.damaging)
        overall.append(
            {"predictor": predictor.name, **_performance(predictor, scores, labels, genes, has)}
            | {"coverage_pathogenic": coverage.pathogenic, "coverage_benign": coverage.benign}
            | {"within_gene_auroc": within, "genes_with_both_classes": n_genes}
            | {"gene_baseline_auroc": gene_baseline_auroc(labels[has], genes[has])}
        )
        for split, group, members in strata:
            key, rows = {"predictor": predictor.name, "split": split, "group": group}, members & has
            by_stratum.append(key | _performance(predictor, scores, labels, genes, rows))
            counts = (
                np.bincount(position[rows & kind], minlength=len(edges) - 1) for kind in (labels, ~labels)
            )
            table = table_of_counts(edges, next(counts), next(counts), inputs.settings.evidence.prior)
            stratum_bins += [key | row for row in table.to_dict("records")]
        points = evidence_points(scores, evidence_of(inputs, predictor).reached, damaging=predictor.damaging)
        curve = operating_points(scores, labels, damaging=predictor.damaging)
        curves.append(curve.assign(predictor=predictor.name))
        oriented[predictor.name] = sign(predictor.damaging) * scores
        position = position if predictor.damaging == "high" else BINS - 1 - position
        bins[predictor.name] = np.where(has, position, pairs.UNSCORED).astype(np.int8)
        levels[predictor.name] = np.where(has, np.searchsorted(POINTS, points), pairs.UNSCORED).astype(
            np.int8
        )

    tables = {
        "performance": pd.DataFrame(overall),
        "pairs": paired_differences(oriented, labels, genes),
        "strata": pd.DataFrame(by_stratum, columns=None if strata else list(TABLES["strata"])),
        "strata_bins": pd.DataFrame(stratum_bins, columns=None if strata else list(TABLES["strata_bins"])),
        "pair_bins": pairs.bin_differences(bins, labels, BINS),
        "pair_evidence": pairs.evidence_shares(levels, labels, POINTS),
        "curves": pd.concat(curves)[list(TABLES["curves"])],
    }
    places = ranking(tables["performance"], tables["pairs"])
    covered = tables["performance"][["predictor", "coverage_pathogenic", "coverage_benign"]]
    tables["ranking"] = places.merge(covered, on="predictor")[list(TABLES["ranking"])]
    tables["pairs"] = tables["pairs"][list(TABLES["pairs"])]
    in_genes = gene_rankings(oriented, labels, genes, sites_of(inputs[VARIANTS].tables["variants"]))
    if len(in_genes):
        tables["gene_ranking"] = in_genes.assign(gene=symbols[in_genes["gene"]])[list(TABLES["gene_ranking"])]
    result = Result.of(
        **{name: tables[name] for name in ("ranking", "performance", "pairs", "strata")},
        not_assessed=_not_assessed(variants, inputs.settings),
        training_overlap={p.name: _training_overlap(p, "earlier" in variants, inputs) for p in predictors},
    )
    titles = {predictor.name: predictor.title for predictor in predictors}
    by_rank, simulated = {name: titles[name] for name in places["predictor"]}, manifest_of(inputs).simulated
    figures = {
        "comparison": discrimination(tables["performance"], by_rank, simulated=simulated),
        "roc": roc(tables["curves"], with_auroc(by_rank, tables["performance"]), simulated=simulated),
        "precision_recall": precision_recall(tables["curves"], by_rank, simulated=simulated),
    }
    headline = {f"auroc {row['predictor']}": row["auroc"] for row in overall}
    return Output(result, tables, headline, figures)


def _performance(predictor: Predictor, scores: Floats, labels: Bools, genes: Ints, rows: Bools) -> Json:
    chosen = np.flatnonzero(rows)
    # A user's own predictor may state no limits, and then all its scores decide.
    low, high = predictor.limits or (np.fmin.reduce(scores, initial=0), np.fmax.reduce(scores, initial=1))
    return performance(
        scores[chosen],
        labels[chosen],
        damaging=predictor.damaging,
        genes=genes[chosen],
        probabilities=(low, high) == (0, 1),
    )


def _strata(variants: pd.DataFrame) -> Iterator[tuple[str, str, Bools]]:
    if "earlier" in variants:
        for status in ("labelled", "uncertain", "absent"):
            yield "earlier release", status, (variants["earlier"] == status).to_numpy()
    for group, counts in {"0": [0], "1": [1], "2": [2], "3 or 4": [3, 4]}.items():
        if (members := variants["stars"].isin(counts)).any():
            yield "review stars", group, members.to_numpy()
    if variants["frequency"].notna().any():
        # A variant that no population database has seen is rare.
        yield (
            "frequency",
            f"benign under {RARE:.1%}",
            (variants["label"] | ~(variants["frequency"] >= RARE)).to_numpy(),
        )


def _not_assessed(variants: pd.DataFrame, settings: Settings) -> Mapping[str, str]:
    parts = {
        "gene": "The source gives no genes, so there is no gene baseline, and intervals are unclustered.",
        "stars": "The source gives no review statuses, so there is no split by stars.",
        "frequency": "The source gives no frequencies, so there is no split for rare benign variants.",
    }
    skipped = {column: why for column, why in parts.items() if variants[column].isna().all()}
    if "earlier" not in variants:
        skipped["earlier"] = (
            "The source has no alleles or Variation IDs to look up in the earlier release."
            if settings.holdout.earlier
            else "No earlier release is set, so there is no hold-out by date."
        )
    return skipped


def _training_overlap(predictor: Predictor, dated: bool, inputs: Inputs) -> str:
    """How far this predictor's figures can be taken to be free of its training data."""
    flags = [training_column(predictor)]
    if predictor.has_training_list and inputs[VARIANTS].table("variants", flags).any(axis=None):
        if predictor.combine:
            return "Variants in its members' training lists are left out. A member without one may overlap."
        return "Variants in its training list are left out of every figure."
    if not dated:
        return "These results include possible training overlap."
    then = inputs[earlier.EARLIER].result(earlier.Result).manifest.clinvar_date
    published = predictor.latest_date
    if then and published and str(then)[: len(published)] > published:
        return (
            "The thresholds and overall figures include possible training overlap. Only the variants that "
            "were uncertain or absent in the earlier release are held out."
        )
    return (
        "These results include possible training overlap, even in the hold-out: the earlier release is not "
        "known to be later than the predictor's training data."
    )
