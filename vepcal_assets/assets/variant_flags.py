"""The columns of missense_variants that narrow the cohort for one use."""

from collections.abc import Sequence

import pandas as pd

from vepcal_assets.assets import earlier
from vepcal_assets.assets.raw import manifest_of
from vepcal_assets.assets.step import Inputs
from vepcal_assets.cohort import flags
from vepcal_assets.cohort.flags import DiseaseGenes
from vepcal_assets.cohort.funnel import Selection
from vepcal_assets.cohort.placement import Placer
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.errors import VepcalError


def training_column(predictor: Predictor) -> str:
    return f"in_training:{predictor.name}"


def add_flags(
    selection: Selection,
    disease_genes: DiseaseGenes,
    present: Sequence[Predictor],
    inputs: Inputs,
    placer: Placer | None,
) -> dict[str, int | None] | None:
    """Adds the columns that narrow the cohort for one use, and returns the inclusion rules' counts."""
    variants, manifest, rules = selection.variants, manifest_of(inputs), None
    if manifest.curated:
        variants["evidence_eligible"] = True
    else:
        selection.notes += [] if manifest.simulated else disease_genes.notes
        variants["evidence_eligible"], rules = flags.evidence_eligible(variants, disease_genes.symbols)
    if inputs.settings.holdout.earlier:
        _flag_status_then(selection, inputs)
    for predictor in present:
        if predictor.training:
            listed = flags.in_training_list(variants, predictor.training, manifest.assembly, placer)
            variants[training_column(predictor)] = listed
    if manifest.simulated:
        variants["simulated"] = True
    return rules


def flag_members_training(variants: pd.DataFrame, joint: Predictor, panel: Sequence[Predictor]) -> None:
    if listed := [training_column(p) for p in panel if p.name in joint.combine and p.has_training_list]:
        variants[training_column(joint)] = variants[listed].any(axis=1)


def _flag_status_then(selection: Selection, inputs: Inputs) -> None:
    variants, now = selection.variants, manifest_of(inputs).assembly
    then = inputs[earlier.EARLIER].result(earlier.Result).manifest.assembly
    records = inputs[earlier.EARLIER].table("records")
    same_assembly = now == then and selection.identity == "allele"
    if same_assembly or (variants["clinvar_id"].notna().all() and records["clinvar_id"].notna().any()):
        variants["earlier"] = flags.status_then(variants, records, same_assembly=same_assembly)
    elif selection.identity == "allele":
        raise VepcalError(
            f"The earlier release is on {then}, and the variants on {now or 'an unstated assembly'}. "
            "Use one assembly, and state it as source.assembly."
        )
