"""<predictor>/gene_thresholds: every gene's own thresholds, and whether they beat the genome-wide ones."""

from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

import pandas as pd

from vepcal_assets.assets.analysis import Analysis, analysis, scored_variants
from vepcal_assets.assets.evidence import evidence_of
from vepcal_assets.assets.raw import manifest_of
from vepcal_assets.assets.rows import Counts, Ratio
from vepcal_assets.assets.step import Inputs, Step
from vepcal_assets.assets.variants import VARIANTS
from vepcal_assets.cohort.genes import gene_codes
from vepcal_assets.cohort.residues import residue_sites
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.figures.gene_thresholds import gene_bands, gene_starts
from vepcal_assets.stats.gene_calibration import AS_USUAL, HIGHER, LOWER, THRESHOLD_COLUMNS, calibrate_genes
from vepcal_assets.stats.gene_cohort import gene_cohort
from vepcal_assets.stats.gene_limit import FEWEST_RESIDUES, WHY_LIMITED
from vepcal_assets.stats.gene_validation import held_out_test
from vepcal_assets.stats.inputs import Ints
from vepcal_assets.stats.points import LEVELS
from vepcal_assets.stats.rounding import threshold_text
from vepcal_assets.storage.models import Column, Model, Number, about, columns, unless_none
from vepcal_assets.storage.staging import PREVIEW_ROWS, Output, read_parquet

KIND = "gene_thresholds"
NO_GENES = "The source gives no genes."
NOT_OFFERED = "It has no thresholds of its own, since gene thresholds are not shown to help."
LIMITS = [
    "Gene thresholds are shown to carry their evidence over genes as a group, not in each single gene.",
    "The prior probability of pathogenicity is the same for every gene.",
]
_SITTING = {HIGHER: "higher than usual", LOWER: "lower than usual", AS_USUAL: "as usual, as far as is known"}


class Answer(Model):
    gene: str = about("Gene symbol, or protein accession where the source has no genes")
    answer: str = about("Where the gene's scores sit, and what that does to its thresholds")


class Shift(Model):
    scores_sit: str = about("Higher, lower or as usual, by whether the shift's interval excludes 0")
    pp3: str = about(
        "Where PP3 starts, against genome-wide: stricter, more lenient, about the same or out of reach"
    )
    bp4: str = about("The same for BP4")
    pp3_limited: bool = about(
        f"Whether PP3 was held to genome-wide, for want of pathogenic labels at {FEWEST_RESIDUES} residues"
    )
    bp4_limited: bool = about("The same for BP4 and benign labels")
    shift: float = about("How far its scores sit above a typical gene's, on the normal scale")
    shift_low: float = about("Lower end of the shift's 95% interval")
    shift_high: float = about("Upper end of the shift's 95% interval")
    width: float = about("How far apart its thresholds lie on the normal scale; 1 without labels")


_THRESHOLDS = {
    f"{kind}_{level:+}": Column("double", meaning.format(f"{level:+}"), required=kind == "threshold")
    for kind, meaning in {
        "threshold": "The inclusive score from which it earns {} points in this gene",
        "genome_wide": "This release's genome-wide threshold for {} points",
        "published": "The published threshold for {} points",
    }.items()
    for level in LEVELS
}


class Tested(Model):
    thresholds: str = about("Gene, genome-wide or published")


class Measures(Tested):
    loss: float = about("Log loss in bits within genes: 0 is perfect, and 1 is no better than no evidence")
    right: float = about("Share of variants whose evidence points towards their label")
    wrong: float = about("Share of variants whose evidence points away from their label")
    misled_genes: int = about("Well-covered genes where over a fifth of one class gets wrong evidence")
    well_covered_genes: int = about("Genes with 10 or more variants of each class")


class Judged(Tested):
    points: int = about("ACMG evidence points: positive for PP3, negative for BP4")
    verdict: str = about("Holds, contradicted or inconclusive, within genes")
    required_ratio: float = about("The likelihood ratio that the level stands for")


class GeneBand(Counts, Ratio, Judged):
    pass


class Added(Model):
    lacking: str = about(f"The class that the genes had labels of at fewer than {FEWEST_RESIDUES} residues")
    points: int = about("1 for the PP3 that only gene thresholds gave in them, and -1 for the BP4")
    verdict: str = about("Holds, contradicted or inconclusive, with the genes pooled")
    required_ratio: float = about("The likelihood ratio that supporting evidence stands for")


class AddedBand(Counts, Ratio, Added):
    pass


class GeneThresholds(Model):
    offered: bool = about("Whether they are shown to help, and so may be used for grading")
    reason: str = about("Why, or why not")
    limits: list[str] = about("To be stated wherever the thresholds are shown")
    n_genes: int
    scores_sit: dict[str, int] = about("Genes by where their scores sit", default={})
    gain: Number = about("Genome-wide loss minus gene loss, on held-out residues", default=None)
    gain_low: Number = about("Lower end of its 95% interval", default=None)
    gain_high: Number = about("Upper end of its 95% interval", default=None)
    tested_genes: int = about("Genes with both classes", default=0)
    tested_variants: int = about("Their variants", default=0)
    test: list[Measures] = []
    bands: list[GeneBand] = []
    few_labels: list[AddedBand] = about("The evidence added in genes that lack a class", default=[])


class Result(Analysis):
    gene_thresholds: GeneThresholds | None = unless_none("Each gene's own are in a table of the release")

    @staticmethod
    def step(predictor: Predictor, settings: Settings) -> Step:
        return analysis(
            KIND,
            predictor,
            settings,
            description=f"Each gene's own {predictor.title} thresholds, and whether they beat the "
            "genome-wide ones on held-out residues.",
            build=_build,
            result=Result,
            tables={
                KIND: columns(Answer) | columns(Counts) | columns(Shift) | _THRESHOLDS,
                "test": columns(Measures),
                "bands": columns(GeneBand),
            },
            fields=["published"],
            after=["evidence"],
        )


def _build(predictor: Predictor, inputs: Inputs) -> Output:
    scored = scored_variants(inputs, predictor, ["gene", "evidence_eligible"])
    rows = scored[scored["evidence_eligible"]]
    codes, symbols = gene_codes(rows["gene"])
    if symbols.empty:
        reason = NO_GENES if scored["gene"].isna().all() else "No variant that may be used has a single gene."
        result = {"offered": False, "reason": reason, "limits": LIMITS, "n_genes": 0}
        return Output(Result.of(gene_thresholds=result), headline=_offer(False, reason))

    evidence = evidence_of(inputs, predictor)
    seed, prior = evidence.seed, evidence.prior
    published = predictor.published[0].thresholds if predictor.published else {}
    sites = sites_of(inputs[VARIANTS].tables["variants"])[rows.index]
    cohort = gene_cohort(
        rows["score"], rows["label"], codes, sites=sites, damaging=predictor.damaging, seed=seed
    )
    found = calibrate_genes(cohort, evidence.reached, replicates=evidence.replicates, seed=seed, prior=prior)
    test = held_out_test(cohort, seed=seed, prior=prior, published=published, step=evidence.step)

    beside = {f"genome_wide_{level:+}": cut for level, cut in evidence.reached.items()}
    beside |= {f"published_{level:+}": published[level] for level in LEVELS if level in published}
    genes = found.table.assign(gene=symbols, **beside).round(
        dict.fromkeys(["shift", "shift_low", "shift_high", "width"], 3)
    )
    genes.insert(1, "answer", _answers(genes, offered=test.helps))
    genes = _best_covered_first(genes)
    sitting = {where: (genes["scores_sit"] == where).sum() for where in _SITTING}
    result = {
        "offered": test.helps,
        "reason": test.reason,
        "limits": LIMITS,
        "n_genes": len(genes),
        "scores_sit": sitting,
        "gain": test.gain,
        "gain_low": test.gain_low,
        "gain_high": test.gain_high,
        "tested_genes": test.n_genes,
        "tested_variants": test.n_variants,
        "test": test.summary,
        "bands": test.bands,
        "few_labels": test.few_labels,
    }
    simulated = manifest_of(inputs).simulated
    figures = {KIND: gene_starts(found, genes, predictor, offered=test.helps, simulated=simulated)}
    if len(test.bands):
        figures["gene_bands"] = gene_bands(test.bands, predictor, simulated=simulated)
    tables = {KIND: genes, "test": test.summary, "bands": test.bands}
    headline = _offer(test.helps, test.reason) | {"limits": " ".join(LIMITS)}
    headline |= {f"held-out loss, {row.thresholds}": row.loss for row in test.summary.itertuples()}
    return Output(
        Result.of(gene_thresholds=result),
        {name: table for name, table in tables.items() if len(table)},
        headline | answer_counts(sitting),
        figures,
        previews={KIND: _preview(genes, predictor, evidence.decimals)},
    )


@lru_cache(maxsize=1)  # every predictor asks, and a staged table's path holds its fingerprint
def sites_of(variants: Path) -> Ints:
    return residue_sites(read_parquet(variants, ["gene", "protein_change", "residue", "chrom", "pos"]))


def answer_counts(scores_sit: Mapping[str, int]) -> dict[str, int]:
    return {f"genes that sit {where}": count for where, count in scores_sit.items()}


def _offer(offered: bool, reason: str) -> dict[str, object]:
    return {"offered for grading": "yes" if offered else "no", "why": reason}


def _answers(genes: pd.DataFrame, *, offered: bool) -> list[str]:
    @cache
    def answer(where: str, pp3: str, bp4: str, pp3_limited: bool, bp4_limited: bool) -> str:
        sitting = f"Its scores sit {_SITTING[where]}."
        if not offered:
            return f"{sitting} {NOT_OFFERED}"
        effect = f"Compared with the genome-wide thresholds, its PP3 is {pp3} and its BP4 is {bp4}."
        limits = [WHY_LIMITED["PP3"]] * pp3_limited + [WHY_LIMITED["BP4"]] * bp4_limited
        return " ".join([sitting, effect, *limits])

    if len(genes) == 1:
        return ["It is the only gene, so the release's thresholds are its own."]
    facts = "scores_sit", "pp3", "bp4", "pp3_limited", "bp4_limited"
    return list(map(answer, *(genes[name].tolist() for name in facts), strict=True))


def _best_covered_first(genes: pd.DataFrame) -> pd.DataFrame:
    sizes = genes[["n_pathogenic", "n_benign"]]
    coverage = pd.DataFrame({"smaller class": sizes.min(axis="columns"), "both": sizes.sum(axis="columns")})
    return genes.loc[coverage.sort_values(["smaller class", "both"], ascending=False, kind="stable").index]


def _preview(genes: pd.DataFrame, predictor: Predictor, decimals: int | None) -> pd.DataFrame:
    rows = genes.head(PREVIEW_ROWS)
    cuts = {
        f"{level:+}": [
            None if pd.isna(cut) else threshold_text(cut, level, predictor.damaging, decimals)
            for cut in rows[name]
        ]
        for level, name in sorted(THRESHOLD_COLUMNS.items())
        if rows[name].notna().any()
    }
    first = rows[["gene", "scores_sit", "pp3", "bp4"]].join(pd.DataFrame(cuts, rows.index))
    return first.join(rows[["n_pathogenic", "n_benign", "shift", "shift_low", "shift_high"]])
