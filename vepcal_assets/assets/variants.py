"""missense_variants: one row per variant, with its label, flags and scores."""

from collections.abc import Sequence

import pandas as pd
import pyarrow.parquet as pq

from vepcal_assets.assets.joint import Joint, add_joint_scores
from vepcal_assets.assets.raw import RAW, READING, manifest_of
from vepcal_assets.assets.score_index import index_of
from vepcal_assets.assets.shrinkage import clinvar_dates, shrinkage, vanished
from vepcal_assets.assets.step import Inputs, Outputs, Step
from vepcal_assets.assets.transcripts import placer_of
from vepcal_assets.assets.variant_flags import add_flags, flag_members_training
from vepcal_assets.assets.variant_flags import training_column as training_column
from vepcal_assets.assets.variant_records import select_records
from vepcal_assets.checks import cohort, continuity, integrity
from vepcal_assets.checks.check import Kind, blocks, warns
from vepcal_assets.cohort import genes
from vepcal_assets.cohort.funnel import REASONS, Selection
from vepcal_assets.cohort.placement import Placer, place
from vepcal_assets.config.declared import declare
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import VepcalError
from vepcal_assets.figures.bars import bars
from vepcal_assets.sources.raw import PUBLIC_SOURCES, RAW_COLUMNS
from vepcal_assets.sources.scores import join_scores
from vepcal_assets.storage.models import Column, Columns, Model, Number, about, columns, unless_none
from vepcal_assets.storage.staging import Output

VARIANTS = "missense_variants"


class Outcome(Model):
    outcome: str = about("A class, or a reason for exclusion")
    meaning: str = about("The same in words")
    records: int = about("Records with that outcome")
    excluded: bool = about("Whether they are left out of the cohort")


class UnknownTerm(Model):
    field: str = about("Label, review status or consequence")
    value: str = about("What the source says")
    records: int = about("Records that say it")
    public: bool = about("Whether ClinVar says it, and no table of the user's")


class Curated(Model):
    rows: int = about("Classified rows of the curated table")
    kept: int = about("Those that are variants of the cohort")
    scored: int = about("Those of them that a predictor scores")


class Cohort(Model):
    input: int = about("Raw records and curated rows, which the classes and the exclusions add up to")
    pathogenic: int
    benign: int
    excluded: dict[str, int] = about("Records by reason")
    told_apart_by: str = about("Allele, id, protein change or row")
    unit: str = about(
        "What the gene column holds: a gene, or a protein where no gene is given", default="gene"
    )
    curated: Curated | None = unless_none("Only with `cohort.curated`")


class Coverage(Model):
    """The shares of variants that a predictor scores."""

    combined: Number
    pathogenic: Number
    benign: Number


class Result(Model):
    cohort: Cohort
    coverage: dict[str, Coverage]
    absent: dict[str, str] = about("The default predictors that the source lacks, each with a sentence")
    inclusion_rules: dict[str, int | None] | None
    genes_not_found: list[str]
    notes: list[str]
    joint: dict[str, Joint] = about("The scale of each joint score", default={})


def cohort_of(outputs: Inputs | Outputs) -> Result:
    return outputs[VARIANTS].result(Result)


def _variant_columns(panel: Sequence[Predictor]) -> Columns:
    keys = ("id", "clinvar_id", "chrom", "pos", "ref", "alt", "protein", "significance", "frequency")
    return {
        "variant": Column("string", "The variant's key: chrom:pos:ref:alt where the source has alleles"),
        "label": Column("bool", "Pathogenic (true) or benign"),
        "gene": RAW_COLUMNS["gene"],
        "protein_change": Column("string", "Such as R28Q; several are joined by ;"),
        "residue": Column("double", "Its number on the MANE transcript", required=False),
        **{
            p.name: Column("double", f"The {p.title} score that grading takes", required=False) for p in panel
        },
        **{name: RAW_COLUMNS[name] for name in keys},
        "stars": Column("double", "ClinVar's review stars, 0 to 4"),
        "evidence_eligible": Column("bool", "Passes ClinGen's inclusion rules"),
        "curated": Column("bool", "The label is from the curated table", required=False),
        "earlier": Column("string", "Labelled, uncertain or absent in the earlier release", required=False),
        **{
            training_column(p): Column("bool", f"In {p.title}'s training list", required=False) for p in panel
        },
        "simulated": Column("bool", "The row is simulated", required=False),
    }


def step(settings: Settings, sources: Sequence[Step]) -> Step:
    reads = ("cohort.min_stars", "cohort.include_likely", "cohort.genes", "cohort.curated", "holdout.earlier")
    accepted, is_clinvar = settings.history.accept_drop_from, settings.source.kind in PUBLIC_SOURCES
    return Step(
        VARIANTS,
        "One row per labelled missense variant, with a score per predictor. Every other record is counted "
        "under one reason for exclusion.",
        _build,
        declare(settings, *reads, panel=settings.panel, fields=READING | {"training"}),
        Result,
        {
            "variants": _variant_columns(settings.panel),
            "funnel": columns(Outcome),
            "unknown_terms": columns(UnknownTerm),
        },
        upstream=tuple(source.key for source in sources),
        checks=[
            warns(Kind.INPUT, cohort.terms_are_known),
            blocks(cohort.few_labels_are_unknown, max_unknown_share=settings.cohort.max_unknown_share),
            warns(Kind.INPUT, cohort.few_repeats_disagree),
            *([warns(Kind.INPUT, cohort.chosen_genes_are_found)] if settings.cohort.genes else []),
            *([warns(Kind.INPUT, cohort.curated_variants_are_used)] if settings.cohort.curated else []),
            *([blocks(continuity.clinvar_is_not_older, accepted=accepted)] if is_clinvar else []),
            blocks(continuity.no_sudden_drop, accepted=accepted),
            blocks(continuity.nothing_vanished, accepted=accepted),
            warns(Kind.INPUT, continuity.nothing_else_shrank),
            blocks(integrity.both_classes_present),
            blocks(integrity.variants_unique),
            blocks(integrity.funnel_balances),
        ],
        subjects={
            "labels": lambda outputs: outputs[VARIANTS].table("variants", ["variant", "label"]),
            "manifest": manifest_of,
            "raw_rows": _raw_rows,
            "curated": lambda outputs: dict(cohort_of(outputs).cohort.curated or {}),
            "told_apart_by": lambda outputs: cohort_of(outputs).cohort.told_apart_by,
            "shrinkage": _shrinkage,
            "clinvar_dates": clinvar_dates,
            "vanished": lambda outputs: vanished(outputs, outputs[VARIANTS]),
        },
    )


def _raw_rows(outputs: Outputs) -> int:
    curated = cohort_of(outputs).cohort.curated
    return int(pq.read_metadata(outputs[RAW].tables["records"]).num_rows) + (curated.rows if curated else 0)


def _shrinkage(outputs: Outputs) -> pd.DataFrame:
    found = cohort_of(outputs)
    sizes = {"pathogenic": found.cohort.pathogenic, "benign": found.cohort.benign}
    coverage = {name: shares.combined for name, shares in found.coverage.items()} | dict.fromkeys(
        found.absent
    )
    for predictor in outputs.settings.panel:
        if predictor.combine:  # its coverage follows from its members', which are watched
            del coverage[predictor.name]
    return shrinkage(outputs.store, outputs.settings.recorded(), sizes, coverage)


def _build(inputs: Inputs) -> Output:
    manifest, placer = manifest_of(inputs), placer_of(inputs)
    selection, records = select_records(inputs, placer)
    _join_scores(selection, inputs, placer)
    if placer and selection.identity == "allele":
        place(selection, placer)
    elif placer:
        selection.variants = placer.with_current_genes(selection.variants)
    selection.variants["gene"], dates = genes.settled(selection.variants["gene"])
    if dates:
        selection.notes.append(f"Gene symbols that a spreadsheet made into dates count as unknown: {dates}.")
    genes_not_found = _keep_chosen_genes(selection, inputs.settings, placer)
    present = [p for p in inputs.settings.panel if p.name not in records.absent and not p.combine]
    inclusion_rules = add_flags(selection, records.disease_genes, present, inputs, placer)
    unit = _settle_unit(selection)
    joint, unmade = add_joint_scores(selection.variants, inputs.settings.panel)
    for predictor in (predictor for predictor in inputs.settings.panel if predictor.name in joint):
        present.append(predictor)
        flag_members_training(selection.variants, predictor, present)

    variants = selection.variants
    sizes = {"pathogenic": int(variants["label"].sum()), "benign": int((~variants["label"]).sum())}
    excluded = {reason: count for reason, count in selection.excluded.items() if count}
    funnel = pd.DataFrame(
        [
            (name, REASONS.get(name, name.title()), n, name in REASONS)
            for name, n in (excluded | sizes).items()
        ],
        columns=list(Outcome.model_fields),
    )
    result = Result.of(
        cohort={
            "input": records.count,
            **sizes,
            "excluded": excluded,
            "told_apart_by": selection.identity,
            "unit": unit,
            "curated": _count_curated(records.curated, variants, present),
        },
        coverage={predictor.name: _coverage(variants, predictor) for predictor in present},
        absent=records.absent | unmade,
        joint=joint,
        inclusion_rules=inclusion_rules,
        genes_not_found=genes_not_found,
        notes=selection.notes,
    )
    counts = dict(zip(funnel["meaning"], funnel["records"], strict=True))
    return Output(
        result,
        {"variants": variants, "funnel": funnel, "unknown_terms": records.unknown_terms},
        sizes | {"excluded": sum(excluded.values())},
        {"funnel": bars("Where each record went", counts, simulated=manifest.simulated)},
    )


def _settle_unit(selection: Selection) -> str:
    """A protein stands in for its gene, as its variants are no more independent than a gene's."""
    variants = selection.variants
    if variants["gene"].notna().any() or variants["protein"].isna().all():
        return "gene"
    variants["gene"], _ = genes.settled(variants["protein"])
    selection.notes.append("The source gives no genes, so each protein accession counts as a gene.")
    return "protein"


def _count_curated(rows: int | None, variants: pd.DataFrame, present: Sequence[Predictor]) -> Curated | None:
    if rows is None:
        return None
    scores = variants.loc[variants["curated"], [predictor.name for predictor in present]]
    return Curated.of(rows=rows, kept=len(scores), scored=scores.notna().any(axis=1).sum())


def _coverage(variants: pd.DataFrame, predictor: Predictor) -> Coverage:
    scored, pathogenic = variants[predictor.name].notna(), variants["label"]
    return Coverage.of(
        combined=scored.mean(), pathogenic=scored[pathogenic].mean(), benign=scored[~pathogenic].mean()
    )


def _join_scores(selection: Selection, inputs: Inputs, placer: Placer | None) -> None:
    indexed = [predictor for predictor in inputs.settings.panel if predictor.indexed]
    if not indexed:
        return
    variants = selection.variants
    indexes = {predictor.name: (predictor, index_of(inputs, predictor)) for predictor in indexed}
    joined = join_scores(
        variants,
        indexes,
        manifest_of(inputs).assembly,
        inputs.store,
        placer,
        has_effects=selection.has_effects,
    )
    variants[list(indexes)] = joined[list(indexes)]
    if "gene" in joined:
        unsettled = variants["gene"].isna() | variants["gene"].str.contains("[|;]")
        variants["gene"] = variants["gene"].mask(unsettled & joined["gene"].notna(), joined["gene"])


def _keep_chosen_genes(selection: Selection, settings: Settings, placer: Placer | None) -> list[str]:
    """Narrows the cohort to `cohort.genes`, and returns those of them that it lacks."""
    if settings.cohort.genes is None:
        return []
    if selection.variants["gene"].isna().all():
        raise VepcalError(
            "cohort.genes needs each variant's gene, and the source gives none. "
            "Name the column with gene under [source.columns]."
        )
    wanted = genes.gene_set(settings.cohort.genes)
    wanted = placer.current_set(wanted) if placer else wanted
    selection.keep_genes(wanted)
    return sorted(wanted - genes.all_symbols(selection.variants["gene"]))
