"""Flags that narrow the cohort for one use: evidence, a training list, or an earlier release."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from vepcal_assets.cohort import genes, labels
from vepcal_assets.cohort.funnel import by_value
from vepcal_assets.cohort.matching import ways_to_match
from vepcal_assets.cohort.placement import Placer
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import is_among
from vepcal_assets.files.keys import KEY_HEADERS, Keys, find_keys
from vepcal_assets.files.opening import open_table
from vepcal_assets.stats.inputs import Bools

MAX_FREQUENCY = 0.01
_ONLY_SUBSTITUTIONS = (
    "The source has no pathogenic insertions or deletions. A gene that has only those counts as having no "
    "pathogenic variant, so its benign variants do not help to set thresholds."
)


class DiseaseGenes(NamedTuple):
    symbols: set[str]
    notes: list[str]


def genes_with_disease(raw: pd.DataFrame, placer: Placer | None) -> DiseaseGenes:
    """The genes with a pathogenic record of any type, and a note if the source cannot supply every type."""
    is_pathogenic = by_value(raw["significance"], lambda text: labels.classify(text) == "pathogenic")
    rows = raw.loc[is_pathogenic, ["gene", "ref", "alt"]]
    cells = rows["gene"].dropna().unique().tolist()
    found = {symbol.upper() for cell in cells for symbol in genes.symbols(cell)}
    if placer:
        found |= placer.current_set(found)
    has_indels = (rows["ref"].str.len() != rows["alt"].str.len())[rows["ref"].notna()].any()
    return DiseaseGenes(found, [] if has_indels or not found else [_ONLY_SUBSTITUTIONS])


def evidence_eligible(variants: pd.DataFrame, disease_genes: set[str]) -> tuple[Bools, dict[str, int | None]]:
    """ClinGen's inclusion rules, and how many variants each left out; None where its column is lacking."""
    # A score file can give a variant a gene that its raw record lacks.
    disease_genes = disease_genes | genes.all_symbols(variants["gene"][variants["label"]])
    rules = {
        "at least one review star": ("stars", variants["stars"] >= 1),
        "frequency under 1%": ("frequency", ~(variants["frequency"] >= MAX_FREQUENCY)),
        "gene with a pathogenic variant": (
            "gene",
            genes.in_genes(variants["gene"], disease_genes) | variants["gene"].isna(),
        ),
    }
    is_curated = np.asarray(variants.get("curated", False))  # a panel has made its own choice
    eligible = np.ones(len(variants), dtype=bool)
    left_out: dict[str, int | None] = dict.fromkeys(rules)
    for rule, (column, passes) in rules.items():
        if variants[column].notna().any():
            stays = np.asarray(passes) | is_curated
            left_out[rule] = int((eligible & ~stays).sum())
            eligible &= stays
    return eligible, left_out


def in_training_list(
    variants: pd.DataFrame, path: Path, assembly: Assembly | None, placer: Placer | None = None
) -> Bools:
    """Whether each variant is in the list, by allele, by id, or by the same change to the same protein."""
    table = open_table(path, KEY_HEADERS, header_optional=True)
    keys = find_keys(table, chosen={}, section="the usual header", prefer=assembly)
    if not keys.columns:
        keys = Keys(table, {"id": table.columns[0]}, None)
    listed = keys.parse(table.read(keys.columns.values()))
    listed = placer.with_current_genes(listed) if placer else listed
    stated = keys.stated_assembly(listed)
    if stated and "pos" in listed and stated != assembly:
        raise VepcalError(
            f"{path} is on {stated}, and the variants on {assembly or 'an unstated assembly'}. "
            "Use a list on the variants' assembly, and state that as source.assembly."
        )
    ours, theirs = ways_to_match(variants), ways_to_match(listed)
    shared = [way for way in theirs if way in ours]
    # Row numbers and other private ids mean nothing across files, so ids are the last resort.
    ways = [way for way in shared if way != "id"] or shared
    if not ways:
        raise VepcalError(
            f"{path} names its variants by {' or '.join(theirs) or 'nothing that vepcal knows'}, and the "
            f"source by {' or '.join(ours) or 'row alone'}. Give the list one of the source's keys."
        )
    unusable = listed.index.difference(pd.concat([theirs[way] for way in ways]).index)
    if len(unusable):
        raise VepcalError(
            f"{path}, row {unusable[0]} has no readable {' or '.join(ways)}, so that variant could "
            "not be left out. Correct the row, or remove it."
        )
    found = pd.concat([ours[way][is_among(ours[way], theirs[way])] for way in ways]).index
    # Another allele that gives the same protein change is the same example to a predictor.
    for way in sorted(ours.keys() - {"allele", "id"}):
        keys_found = ours[way][ours[way].index.isin(found)]
        found = found.append(ours[way].index[is_among(ours[way], keys_found)])
    return variants.index.isin(found)


def status_then(variants: pd.DataFrame, earlier: pd.DataFrame, *, same_assembly: bool) -> pd.Series[str]:
    """Whether each variant was labelled, uncertain or absent in an earlier release.

    Records get merged, so either the Variation ID or the allele makes a match.
    """

    def among(records: pd.DataFrame) -> Bools:
        found = is_among(variants["clinvar_id"], records["clinvar_id"])
        if same_assembly:
            found |= is_among(variants["variant"], records["variant"])
        return found

    status = np.select([among(earlier[earlier["labelled"]]), among(earlier)], [0, 1], 2)
    return pd.Series(pd.array(["labelled", "uncertain", "absent"], dtype="str").take(status), variants.index)
