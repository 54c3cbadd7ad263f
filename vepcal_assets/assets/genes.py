"""<predictor>/genes: where the thresholds fail, gene by gene and variant by variant."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from vepcal_assets.assets import gene_thresholds, validation
from vepcal_assets.assets.analysis import Analysis, analysis, scored_variants
from vepcal_assets.assets.evidence import evidence_of
from vepcal_assets.assets.gene_thresholds import NO_GENES, NOT_OFFERED, Answer, answer_counts
from vepcal_assets.assets.raw import manifest_of
from vepcal_assets.assets.rows import Counts
from vepcal_assets.assets.step import Inputs, Step
from vepcal_assets.assets.truth_trials import points_by_gene
from vepcal_assets.assets.variants import VARIANTS
from vepcal_assets.cohort.genes import gene_codes
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.figures.genes import gene_spread
from vepcal_assets.sources.raw import Manifest
from vepcal_assets.stats.genes import gene_table
from vepcal_assets.stats.inputs import CLINGEN_PRIOR, sign
from vepcal_assets.stats.points import evidence_points, required_ratio
from vepcal_assets.storage.models import Column, Model, Number, about, columns, unless_none
from vepcal_assets.storage.staging import Output
from vepcal_assets.storage.store import Json

STRONG = 4
CLINVAR = "https://www.ncbi.nlm.nih.gov/clinvar/"
VERDICTS = ["contradicted", "holds", "too few"]
NOT_ELIGIBLE = "None of its variants passes ClinGen's inclusion rules, so it has no thresholds of its own."
# What the UI shows.
_SIDE_VERDICTS = ["pp3_verdict", "bp4_verdict"]
_AS_SHOWN = {"too few": "inconclusive"}  # which a gene with hundreds of labels can be too
_GENES_FIRST = ["gene", "answer", *_SIDE_VERDICTS, "n_pathogenic", "n_benign", "auroc"]
_DISCORDANT_FIRST = ["gene", "protein_change", "label", "points", "score", "stars", "variant", "clinvar"]


class Gene(Answer):
    verdict: str | None = about("Holds (on both sides), contradicted, or too few (inconclusive)")
    auroc: Number = about("Area under the ROC curve, within the gene")


_SIDE = {
    "pathogenic": ("int64", "Pathogenic variants at or beyond the {} threshold"),
    "benign": ("int64", "Benign variants at or beyond the {} threshold"),
    "likelihood_ratio": ("double", "Likelihood ratio at the {} threshold"),
    "low": ("double", "Its exact lower bound"),
    "high": ("double", "Its exact upper bound"),
    "q": ("double", "False-discovery rate at which the {} verdict stands"),
    "verdict": ("string", "Whether the {} threshold holds in this gene"),
}
_SIDES = {
    f"{side}_{name}": Column(kind, meaning.format(side.upper()))
    for side in ("pp3", "bp4")
    for name, (kind, meaning) in _SIDE.items()
}


class Discordant(Model):
    variant: str = about("The variant's key")
    gene: str | None = about("Gene symbol")
    protein_change: str | None = about("Amino-acid change")
    label: str = about("Pathogenic or benign")
    significance: str = about("The label, as the source gives it")
    stars: Number = about("ClinVar's review stars")
    score: float = about("The predictor's score")
    points: int = about("The evidence that it gives, against the label")
    clinvar: str | None = about("Link to ClinVar")


class Genes(Model):
    thresholds_from: str
    discordant: int
    not_assessed: str | None = unless_none("Why no gene was assessed")
    pp3_threshold: Number = None
    bp4_threshold: Number = None
    verdicts: dict[str, int] = {}
    sides_that_hold: dict[str, int] = {}
    without_one_gene: int | None = None


class Result(Analysis):
    genes: Genes

    @staticmethod
    def step(predictor: Predictor, settings: Settings) -> Step:
        return analysis(
            "genes",
            predictor,
            settings,
            description=f"Whether {predictor.title}'s thresholds hold in each gene, and the variants that "
            "most defy them.",
            build=_build,
            result=Result,
            tables={
                "genes": columns(Gene) | columns(Counts) | _SIDES,
                "advised": {"gene": columns(Gene)["gene"]} | columns(Counts) | _SIDES,
                "discordant": columns(Discordant),
            },
            fields=["published"],
            after=["evidence", gene_thresholds.KIND, "validation"],
        )


def _build(predictor: Predictor, inputs: Inputs) -> Output:
    # Labs apply the published thresholds, so those are the ones worth testing.
    if predictor.published:
        source, thresholds, prior = (
            predictor.published[0].source,
            predictor.published[0].thresholds,
            CLINGEN_PRIOR,
        )
    else:
        own = evidence_of(inputs, predictor)
        source, thresholds, prior = "this release", own.reached, own.prior
    rows = scored_variants(inputs, predictor, ["gene"])
    discordant = _discordant(rows, thresholds, predictor, inputs)
    result: Json = {"thresholds_from": source, "discordant": len(discordant)}
    previews = {"discordant": discordant[_DISCORDANT_FIRST]}
    codes, symbols = gene_codes(rows["gene"])
    if symbols.empty:
        result["not_assessed"] = NO_GENES
        return Output(Result.of(genes=result), {"discordant": discordant}, result, previews=previews)

    pp3, bp4 = (
        thresholds.get(min((level for level in thresholds if level * side > 0), key=abs, default=0))
        for side in (1, -1)
    )
    genes = gene_table(
        rows["score"],
        rows["label"],
        codes,
        damaging=predictor.damaging,
        pp3_threshold=pp3,
        bp4_threshold=bp4,
        required_ratio=required_ratio(1, prior),
    )
    genes["gene"] = symbols[genes["gene"]]
    answers, scores_sit = _answers(genes["gene"], predictor, inputs)
    against = f"Its own labels contradict the thresholds of {source}, so do not rely on those here."
    corrected = answers.str.replace(NOT_OFFERED, against)
    genes.insert(1, "answer", answers.mask(genes["verdict"] == "contradicted", corrected))
    genes.insert(2, "verdict", genes.pop("verdict"))
    genes = genes.sort_values(["verdict", "n_pathogenic", "gene"], ascending=[True, False, True])
    counts = {verdict: int((genes["verdict"] == verdict).sum()) for verdict in VERDICTS}
    result |= {
        "pp3_threshold": pp3,
        "bp4_threshold": bp4,
        "verdicts": counts,
        "sides_that_hold": {side: (genes[f"{side}_verdict"] == "holds").sum() for side in ("pp3", "bp4")},
        "without_one_gene": (codes < 0).sum(),
    }
    if not thresholds:
        result["not_assessed"] = "No level of evidence is reached, so there is no threshold to test."
    return Output(
        Result.of(genes=result),
        {"genes": genes, "discordant": discordant} | _under_advice(genes, rows, predictor, inputs),
        answer_counts(scores_sit) | _verdict_counts(genes) | {"discordant variants": len(discordant)},
        {"genes": gene_spread(genes, predictor, simulated=manifest_of(inputs).simulated)},
        previews=previews | {"genes": genes[_GENES_FIRST].replace(dict.fromkeys(_SIDE_VERDICTS, _AS_SHOWN))},
    )


def _under_advice(
    genes: pd.DataFrame, rows: pd.DataFrame, predictor: Predictor, inputs: Inputs
) -> dict[str, pd.DataFrame]:
    """The same test of each gene, for the thresholds that the release advises, if it advises any."""
    advised = inputs[f"{predictor.name}/validation"].result(validation.Result).advice
    if advised is None:
        return {}
    if advised.thresholds != "published":
        evidence = evidence_of(inputs, predictor)
        points = evidence_points(rows["score"], evidence.reached, damaging=predictor.damaging)
        if advised.thresholds == "this release, by gene":
            points = points_by_gene(predictor, inputs, rows)
        codes, symbols = gene_codes(rows["gene"])
        genes = gene_table(
            points,
            rows["label"],
            codes,
            damaging="high",
            pp3_threshold=1 if (points > 0).any() else None,
            bp4_threshold=-1 if (points < 0).any() else None,
            required_ratio=required_ratio(1, evidence.prior),
        )
        genes["gene"] = symbols[genes["gene"]]
    return {"advised": genes.filter(["gene", *Counts.model_fields, *_SIDES])}


def _verdict_counts(genes: pd.DataFrame) -> dict[str, int]:
    """By side, since few genes have the labels to show that both sides hold."""
    return {
        f"genes whose own labels {phrase} {side.upper()}": int((genes[f"{side}_verdict"] == verdict).sum())
        for side in ("pp3", "bp4")
        for verdict, phrase in zip(VERDICTS, ("contradict", "confirm", "cannot yet judge"), strict=True)
    }


def _answers(
    genes: pd.Series[str], predictor: Predictor, inputs: Inputs
) -> tuple[pd.Series[str], dict[str, int]]:
    """Each gene's plain answer, and the number of genes that sit higher, lower or as usual."""
    staged = inputs[f"{predictor.name}/{gene_thresholds.KIND}"]
    found = staged.result(gene_thresholds.Result).gene_thresholds
    if not (found and found.n_genes):
        return pd.Series(NOT_ELIGIBLE, genes.index, "str"), {}
    answers = staged.table(gene_thresholds.KIND, ["gene", "answer"]).set_index("gene")["answer"]
    return genes.map(answers).fillna(NOT_ELIGIBLE), found.scores_sit


def _discordant(
    rows: pd.DataFrame, thresholds: Mapping[int, float], predictor: Predictor, inputs: Inputs
) -> pd.DataFrame:
    """Variants with strong evidence against their label, or the strongest that the predictor can give."""
    points = evidence_points(rows["score"], thresholds, damaging=predictor.damaging)
    pp3, bp4 = min(STRONG, max([1, *thresholds])), max(-STRONG, min([-1, *thresholds]))
    found = rows.assign(points=points.astype(int))[np.where(rows["label"], points <= bp4, points >= pp3)]
    details = ["variant", "protein_change", "significance", "stars", "clinvar_id", "chrom", "pos"]
    found = found.join(inputs[VARIANTS].table("variants", details).iloc[found.index])
    against = sign(predictor.damaging) * found["score"] * np.where(found["label"], -1, 1)
    found = found.assign(against=against, clinvar=_links(found, manifest_of(inputs)))
    found = found.sort_values(["stars", "label", "against", "variant"], ascending=[False, True, False, True])
    found["label"] = found["label"].map({True: "pathogenic", False: "benign"}).astype("str")
    return found[list(Discordant.model_fields)]


def _links(rows: pd.DataFrame, manifest: Manifest) -> pd.Series[str]:
    """Each variant's ClinVar page, or a search for its position. Only digits and contigs enter an address."""
    ids = rows["clinvar_id"].where(rows["clinvar_id"].str.fullmatch("[0-9]+"))
    links = CLINVAR + "variation/" + ids + "/"
    if manifest.assembly and not manifest.simulated:
        chrom = rows["chrom"].where(rows["chrom"].str.fullmatch("[0-9]+|X|Y|MT"))
        field = f"%5Bchrpos{manifest.assembly[-2:]}%5D"
        links = links.fillna(
            CLINVAR + "?term=" + chrom + "%5Bchr%5D+AND+" + rows["pos"].astype("str") + field
        )
    return links
