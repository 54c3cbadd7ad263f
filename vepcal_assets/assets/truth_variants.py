"""The variants of a truth set: read, scored, and cleared of those that set the thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from vepcal_assets.assets.analysis import present
from vepcal_assets.assets.joint import Joint
from vepcal_assets.assets.raw import manifest_of
from vepcal_assets.assets.score_index import index_of
from vepcal_assets.assets.step import Inputs
from vepcal_assets.assets.transcripts import placer_of
from vepcal_assets.assets.variants import VARIANTS, cohort_of
from vepcal_assets.checks.check import counted, listed
from vepcal_assets.cohort import flags, genes, labels
from vepcal_assets.cohort.funnel import REASONS, Selection, select
from vepcal_assets.cohort.overlap import KEYS, overlap
from vepcal_assets.cohort.placement import place
from vepcal_assets.config.assemblies import Assembly, one_assembly
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.sections import Cohort, Truth
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.keys import ALLELE
from vepcal_assets.sources.raw import FEW_VALUES, as_raw, score_column
from vepcal_assets.sources.scores import join_scores
from vepcal_assets.sources.scores.changes import protein_changes
from vepcal_assets.sources.table import read_labelled
from vepcal_assets.stats.inputs import Bools

TRUTH_REASONS = REASONS | {
    "no_shared_key": "No key to look for in the cohort",
    "set_the_thresholds": "Helped to set the thresholds",
}


@dataclass(frozen=True)
class TruthVariants:
    selection: Selection  # its variants have a column for each predictor that scores any of them
    rows: int
    origin: str
    matched_by: list[str]


def truth_variants(name: str, truth: Truth, inputs: Inputs) -> TruthVariants:
    predictors = [predictor for predictor in present(inputs) if not predictor.combine]
    chosen, of_source = truth.columns.model_dump(exclude_none=True), manifest_of(inputs).assembly
    table = read_labelled(
        truth.file,
        predictors,
        chosen=chosen,
        section=f"[truth.{name}.columns]",
        prefer=truth.assembly or of_source,
        needs_scores=False,
    )
    stated = one_assembly({truth.file.name: table.assembly, f"assembly under [truth.{name}]": truth.assembly})
    rows = table.rows.assign(significance=labels.in_usual_words(table.rows["significance"], truth.labels))
    raw = as_raw(rows).to_pandas(categories=FEW_VALUES, types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    raw = raw.rename(columns={score_column(p.key): p.name for p in predictors})
    selection = select(raw, Cohort(), {p.name: p.damaging for p in predictors if p.name in raw})
    selection.notes = [note.replace("The source", "The set") for note in selection.notes]
    selection.notes += _unread_words(raw["significance"])
    if selection.identity == "allele" and of_source and not stated:
        selection.notes.append(
            f"The set states no assembly, so it is taken to be on the source's, {of_source}."
        )
    origin = f"column {table.label_header!r} of {truth.file.name}"
    try:
        _require_both_classes(selection)
        _add_scores(selection, predictors, stated or of_source, inputs)
        matched_by = _leave_out_cohort(
            selection, inputs, same_assembly=stated in (None, of_source) or not of_source
        )
        _keep_chosen_genes(selection, inputs)
        _require_both_classes(selection)
        _keep_usable_scores(selection, present(inputs), cohort_of(inputs).joint, stated or of_source)
    except VepcalError as fault:
        raise VepcalError(f"[truth.{name}], {origin}: {fault}") from None
    return TruthVariants(selection, len(raw), origin, matched_by)


def _unread_words(significance: pd.Series[str]) -> list[str]:
    unread = [
        f"{str(word).removeprefix(labels.UNLISTED)!r} ({count:,})"
        for word, count in significance.value_counts().items()
        if labels.classify(str(word)) in ("unlisted_label", "unknown_term")
    ]
    return [f"Labels that stand for neither class are left out{listed(unread)}."] if unread else []


def _require_both_classes(selection: Selection) -> None:
    is_pathogenic = selection.variants["label"]
    if is_pathogenic.any() and not is_pathogenic.all():
        return
    lost = [f"{count:,} {reason}" for reason, count in selection.excluded.items() if count]
    raise VepcalError(
        f"It leaves {is_pathogenic.sum():,} pathogenic and {(~is_pathogenic).sum():,} benign variants, and "
        f"both are needed. {f'Left out{listed(lost, most=len(lost))}. ' if lost else ''}"
        f"{''.join(f'{note} ' for note in selection.notes if note.startswith('Labels'))}"
        'A table\'s own words are given as in labels = { pathogenic = ["LOF"], benign = ["FUNC"] }.'
    )


def _add_scores(
    selection: Selection, predictors: Sequence[Predictor], assembly: Assembly | None, inputs: Inputs
) -> None:
    """Joins the score files of the predictors that have no column, where the set has those files' key."""
    if placer := placer_of(inputs):
        if selection.identity == "allele" and assembly == placer.model.assembly:
            place(selection, placer)
            del selection.variants["residue"]
        else:
            selection.variants = placer.with_current_genes(selection.variants)
    variants = selection.variants
    variants["gene"], _ = genes.settled(variants["gene"])
    indexes = {p.name: (p, index_of(inputs, p)) for p in predictors if p.indexed and p.name not in variants}
    if selection.identity != "allele":
        indexes = {name: pair for name, pair in indexes.items() if pair[1].keyed_by != "allele"}
    if indexes:
        joined = join_scores(
            variants, indexes, assembly, inputs.store, placer, has_effects=selection.has_effects
        )
        variants[list(indexes)] = joined[list(indexes)]
        if "gene" in joined:
            variants["gene"] = variants["gene"].fillna(joined["gene"])


def _leave_out_cohort(selection: Selection, inputs: Inputs, *, same_assembly: bool) -> list[str]:
    """Drops the variants that set the thresholds, and returns the keys by which they were looked for."""
    keys = [key for key in KEYS if same_assembly or key not in ALLELE]
    by_protein = cohort_of(inputs).cohort.unit == "protein"  # the cohort's gene column then holds accessions
    cohort = _setters(inputs)[keys].drop(columns=["gene"] if by_protein else [])
    found = overlap(selection.variants[keys], cohort)
    _drop(selection, {"no_shared_key": ~found.has_key, "set_the_thresholds": found.in_cohort})
    if found.cohort_without_key:
        selection.notes.append(
            f"The cohort has {counted(found.cohort_without_key, 'variant')} without "
            f"{' or '.join(found.ways)}, so the set may still hold some that set the thresholds."
        )
    if by_protein or selection.variants["gene"].isna().all():
        selection.variants["gene"] = genes.settled(selection.variants["protein"])[0]
    return found.ways


def _setters(inputs: Inputs) -> pd.DataFrame:
    """The keys of the variants that set the thresholds. A score file fills in missing protein changes."""
    cohort = inputs[VARIANTS].table("variants", [*KEYS, "evidence_eligible"])
    cohort = cohort.loc[cohort["evidence_eligible"], KEYS]
    for index in (index_of(inputs, predictor) for predictor in present(inputs) if predictor.indexed):
        lacking = cohort[cohort["protein_change"].isna()]
        if len(lacking) and index.keyed_by == "allele" and index.gives_changes:
            given = protein_changes(lacking, index, manifest_of(inputs).assembly, inputs.store)
            cohort["protein_change"] = cohort["protein_change"].fillna(given)
    return cohort


def _keep_chosen_genes(selection: Selection, inputs: Inputs) -> None:
    """Thresholds that were made for chosen genes claim nothing about the others."""
    if inputs.settings.cohort.genes:
        wanted, placer = genes.gene_set(inputs.settings.cohort.genes), placer_of(inputs)
        selection.keep_genes(placer.current_set(wanted) if placer else wanted)


def _drop(selection: Selection, reasons: dict[str, Bools]) -> None:
    selection.excluded |= {reason: int(rows.sum()) for reason, rows in reasons.items()}
    dropped = np.logical_or.reduce(list(reasons.values()))
    selection.variants = selection.variants[~dropped].reset_index(drop=True)


def _keep_usable_scores(
    selection: Selection,
    predictors: Sequence[Predictor],
    joint: Mapping[str, Joint],
    assembly: Assembly | None,
) -> None:
    """A predictor keeps its column if it scores both classes, outside its training list."""
    variants, unscored = selection.variants, []
    for predictor in predictors:
        if predictor.combine:  # on the cohort's scale, from members that have lost their training variants
            members = {name: variants.get(name, np.full(len(variants), np.nan)) for name in predictor.combine}
            variants[predictor.name] = joint[predictor.name].scale.score(members)
        scores = (
            variants.pop(predictor.name) if predictor.name in variants else pd.Series(np.nan, variants.index)
        )
        if predictor.training and scores.notna().any():
            scores = scores.mask(flags.in_training_list(variants, predictor.training, assembly))
        if variants.loc[scores.notna(), "label"].nunique() == 2:
            variants[predictor.name] = scores
        else:
            unscored.append(predictor.title)
    if len(unscored) == len(predictors):
        raise VepcalError(
            f"It has no scores for both classes from any predictor{listed(unscored)}. Give it a column of "
            "scores under the predictor's usual header, or the keys of the predictor's score file."
        )
    if unscored:
        selection.notes.append(f"Not tested, for want of scores in both classes{listed(unscored)}.")
