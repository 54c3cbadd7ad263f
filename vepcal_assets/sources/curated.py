"""A panel's own classifications, which add to and overrule the source's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from vepcal_assets.annotation.effects import UNKNOWN_EFFECT, UNREADABLE, change_effects, short_changes
from vepcal_assets.cohort.labels import classify
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import as_arrow, bad_cell
from vepcal_assets.files.faults import Faults
from vepcal_assets.files.keys import ALLELE, allele_names
from vepcal_assets.sources.raw import RAW_SCHEMA
from vepcal_assets.sources.table import Labelled, read_labelled

# The five classes of Plon et al. 2008, by which many laboratories number the guideline's terms.
_CLASSES = dict(
    zip(
        "12345",
        ("Benign", "Likely benign", "Uncertain significance", "Likely pathogenic", "Pathogenic"),
        strict=True,
    )
)
_CLASS = re.compile(
    r"(?P<word>(?:class|klasse|classe|clase|c)\W*)?(?P<digit>[1-5])(?:[.,]0+)?", re.IGNORECASE
)
_NUMBERING = re.compile(r"^(class\W*)?[1-5]\s*[-:.=]?\s*(?=[a-z(])", re.IGNORECASE)
# Abbreviations and criteria in brackets. Other words, such as "low penetrance", may change the meaning.
_REMARK = re.compile(r"(?<=.)\((?:[pb][a-z]{1,2}\d\w*|class|vus|l?[pb]|[\s,;+1-5])++\)", re.IGNORECASE)
_OTHER_SPELLINGS = dict.fromkeys(
    ("vous", "hot vus", "warm vus", "cold vus", "variant of unknown significance"), "VUS"
)
_VARIATION_ID = r"^(?:VCV)?0*(\d+)(?:\.\d+)?$"


def read_curated(
    path: Path,
    predictors: Sequence[Predictor],
    *,
    chosen: Mapping[str, str],
    section: str,
    prefer: Assembly | None,
) -> Labelled:
    """The classified rows, with whichever predictors' scores the table has. Unclassified rows are left out.

    Each row has an allele, a ClinVar id, or a gene or protein with one protein change, written as "R28Q".
    `chosen` holds the headers that the user gave under `section` of the settings.
    """
    table = read_labelled(path, predictors, chosen=chosen, section=section, prefer=prefer, needs_scores=False)
    rows = table.rows.reindex(columns=table.rows.columns.union(RAW_SCHEMA.names, sort=False))
    rows = rows.astype(
        dict.fromkeys(("gene", "protein", "protein_change", "clinvar_id", "chrom", "ref", "alt"), "str")
    )
    rows = rows[rows["significance"].fillna("").map(classify) != "no_classification"]
    if rows.empty:
        raise VepcalError(f"{path} has no classification in column {table.label_header!r}.")
    faults = Faults()
    with faults.noting():
        rows["significance"] = _terms(path, rows["significance"].rename(table.label_header))
    rows["clinvar_id"] = rows["clinvar_id"].str.upper().str.extract(_VARIATION_ID)[0]
    rows["protein_change"] = short_changes(rows["protein_change"]).fillna(rows["protein_change"])
    with faults.noting():
        _require_one_verdict_each(path, rows)
    faults.raise_any()
    return replace(table, rows=rows)


def _terms(path: Path, labels: pd.Series[str]) -> pd.Series[str]:
    """Labels in ClinVar's words. One that is not understood is an error, as it would overrule a good one."""
    distinct = labels.unique().tolist()
    digits = {cell: found for cell in distinct if (found := _CLASS.fullmatch(cell))}
    has_zero = any(re.fullmatch(r"0([.,]0+)?", cell) for cell in distinct)
    are_classes = any(found["word"] or found["digit"] != "1" for found in digits.values())
    if digits and has_zero == are_classes:
        fault = "is ambiguous: 1 is pathogenic among 0 and 1, and benign among classes 1 to 5. Use words."
        raise bad_cell(path, labels, int(labels.isin(list(digits)).argmax()), fault)
    terms = {
        cell: _CLASSES[digits[cell]["digit"]] if are_classes and cell in digits else _term(cell)
        for cell in distinct
    }
    if unknown := [cell for cell, term in terms.items() if classify(term) == "unknown_term"]:
        others = f" Nor are {', '.join(map(repr, unknown[1:10]))}." if unknown[1:] else ""
        fault = f"is not a classification that vepcal knows.{others} Use P, LP, VUS, LB or B."
        raise bad_cell(path, labels, int((labels == unknown[0]).argmax()), fault)
    return labels.map(terms).astype("str")


def _term(label: str) -> str:
    """The term in "Likely pathogenic (LP)", "Class 4: likely pathogenic" or "Pathogenic (PS3, PM2)"."""
    if classify(label) != "unknown_term":
        return label
    bare = _REMARK.sub("", _NUMBERING.sub("", label)).strip(" ()")
    return _OTHER_SPELLINGS.get(bare.lower(), bare or label)


def _require_one_verdict_each(path: Path, rows: pd.DataFrame) -> None:
    substitutions = short_changes(rows["protein_change"])
    keys = {
        "allele": allele_names(rows[ALLELE]),
        "ClinVar id": rows["clinvar_id"],
        "protein change": rows["gene"].fillna(rows["protein"]).str.upper() + ":" + substitutions,
    }
    # A change that is no substitution, such as p.Leu4fs, still names a variant, which the funnel counts out.
    by_change = ~np.isin(change_effects(as_arrow(rows["protein_change"])), [UNREADABLE, UNKNOWN_EFFECT]) & (
        rows["gene"].notna() | rows["protein"].notna()
    )
    if (unnamed := keys["allele"].isna() & keys["ClinVar id"].isna() & ~by_change).any():
        raise VepcalError(
            f"{path}, row {', '.join(map(str, rows.index[unnamed][:10]))} names no variant. Give chromosome, "
            "position and alleles, or a ClinVar Variation ID, or a gene with a protein change."
        )
    # Two alleles that give one protein change may differ, as one may alter splicing.
    keys["protein change"] = keys["protein change"].where(keys["allele"].isna() & keys["ClinVar id"].isna())
    verdicts = rows["significance"].map(classify)
    for kind, names in keys.items():
        if (clashes := verdicts.groupby(names).transform("nunique") > 1).any():
            same = rows.index[names == names[clashes].iloc[0]]
            raise VepcalError(
                f"{path}, rows {' and '.join(map(str, same[:10]))} classify one {kind} differently. Keep one."
            )
