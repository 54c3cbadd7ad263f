"""Every raw record becomes a variant of the cohort, or is counted under exactly one reason."""

from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vepcal_assets.cohort import genes, labels
from vepcal_assets.cohort.missense import EFFECTS, MISSENSE, UNKNOWN_EFFECT, effects, short_changes
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import as_arrow, as_text, is_among
from vepcal_assets.files.keys import ALLELE, allele_names
from vepcal_assets.settings import Cohort
from vepcal_assets.stats.inputs import Bools, Direction

# In the order in which they are tried.
REASONS = {
    "unreadable_id": "No readable chromosome, position and alleles",
    "no_classification": "No germline classification",
    "uncertain": "Uncertain significance",
    "conflicting": "Conflicting classifications",
    "low_penetrance": "Low penetrance",
    "other_classification": "Risk allele, drug response or the like",
    "unknown_term": "A label that vepcal does not know",
    "repeats_disagree": "Repeats that disagree on the label",
    "likely": "Only likely pathogenic or likely benign",
    "too_few_stars": "Too few review stars",
    "no_alternate_allele": "About the reference allele",
    "not_single_base": "Not a single-base change",
    "stop_gained": "Stop gained",
    "stop_lost": "Stop lost",
    "start_lost": "Start codon",
    "splice_site": "Splice site",
    "not_missense": "Another kind of change",
    "unknown_effect": "No readable consequence or protein change",
    "repeated": "A repeat of a variant that is counted",
    "outside_genes": "Outside the chosen genes",
}
KEPT = -1


@dataclass
class Selection:
    variants: pd.DataFrame
    excluded: dict[str, int]
    identity: str  # what tells two variants apart: allele, id, protein change or row
    notes: list[str]

    def keep_genes(self, symbols: Collection[str]) -> None:
        inside = genes.in_genes(self.variants["gene"], symbols)
        self.excluded["outside_genes"] = int((~inside).sum())
        self.variants = self.variants[inside].reset_index(drop=True)


def by_value(cells: "pd.Series[Any]", meaning: Callable[[str | None], Any]) -> NDArray[Any]:
    """`meaning` of every cell, worked out once for each distinct one."""
    codes, distinct = pd.factorize(cells)
    return np.array([*map(meaning, distinct), meaning(None)])[codes]


def star_counts(review_statuses: "pd.Series[Any]") -> NDArray[np.float64]:
    return by_value(review_statuses, labels.stars).astype(np.float64)


def select(raw: pd.DataFrame, cohort: Cohort, scores: Mapping[str, Direction]) -> Selection:
    """The labelled missense variants of `raw`, whose columns named in `scores` hold scores."""
    names = [*REASONS, "pathogenic", "benign"]
    kind = by_value(raw["significance"], lambda text: names.index(labels.classify(text)))
    labelled = kind >= names.index("pathogenic")
    reasons = np.where(labelled, KEPT, kind)
    identity = _identity(raw)
    if identity == "allele":
        reasons[raw[ALLELE].isna().any(axis="columns")] = names.index("unreadable_id")

    # Records without a label matter only where they contradict one, so most need no further work.
    contradicts = np.isin(
        kind, [names.index(name) for name in ("uncertain", "conflicting", "low_penetrance")]
    )
    if identity == "allele":
        contradicts &= raw["pos"].isin(raw["pos"][labelled].dropna()).to_numpy()
    relevant = (labelled | contradicts) & (reasons != names.index("unreadable_id"))
    rows, kind, own = raw[relevant], kind[relevant], reasons[relevant]
    with ThreadPoolExecutor(1) as second_core:  # both halves are Arrow's work, which frees the interpreter
        effect = second_core.submit(effects, rows["consequence"], rows["protein_change"])
        changes = short_changes(rows["protein_change"])
        variant = _names(rows, changes, identity)
        codes = pd.factorize(variant)[0]

    def exclude(reason: str, where: "Bools | pd.Series[bool]") -> None:
        own[(own == KEPT) & np.asarray(where)] = names.index(reason)

    some_kind = np.zeros(len(codes), dtype=kind.dtype)
    some_kind[codes] = kind
    exclude("repeats_disagree", np.isin(codes, codes[kind != some_kind[codes]]))
    if not cohort.include_likely:
        exclude("likely", by_value(rows["significance"], labels.is_likely))
    stars = star_counts(rows["review_status"])
    if cohort.min_stars:
        if raw["review_status"].isna().all():
            raise VepcalError(
                "cohort.min_stars needs review statuses, and the source has none. Name their column with "
                "review_status under [source.columns], or set min_stars = 0."
            )
        exclude("too_few_stars", ~(stars >= cohort.min_stars))
    if identity == "allele":
        exclude("no_alternate_allele", (rows["alt"] == ".") | (rows["alt"] == rows["ref"]))
        exclude("not_single_base", ~(rows["ref"].isin(list("ACGT")) & rows["alt"].isin(list("ACGT"))))
        # ClinVar places a pseudoautosomal variant on both X and Y.
        ids = rows["clinvar_id"]
        exclude("repeated", (rows["chrom"] == "Y") & is_among(ids, ids[rows["chrom"] == "X"]))
    notes = []
    if raw[["consequence", "protein_change"]].isna().all(axis=None):
        notes.append(
            "The source gives no consequence or protein change, so its rows are taken to be missense."
        )
    else:
        for position in {*range(UNKNOWN_EFFECT + 1)} - {MISSENSE}:
            exclude(EFFECTS[position], effect.result() == position)
    if identity != "allele":
        notes.append(f"The source gives no alleles, so variants are told apart by {identity}.")

    kept = own == KEPT
    variants = rows.drop(columns=["consequence", "review_status"]).assign(
        variant=variant, protein_change=changes, stars=stars, label=kind == names.index("pathogenic")
    )[kept]
    variants = variants.assign(**{name: _text(variants[name]) for name in variants.select_dtypes("category")})
    variants = _merge_repeats(variants, codes[kept], scores)
    reasons[relevant] = own
    counts = np.bincount(reasons[reasons != KEPT], minlength=len(REASONS))
    excluded = dict(zip(REASONS, counts.tolist(), strict=True))
    excluded["repeated"] += int(kept.sum()) - len(variants)
    return Selection(variants, excluded, identity, notes)


def _text(cells: "pd.Series[Any]") -> "pd.Series[str]":
    return as_text(as_arrow(cells), cells.index)


def _identity(raw: pd.DataFrame) -> str:
    has = raw[["pos", "id", "protein_change", "protein", "gene"]].notna().any()
    if has["pos"] or has["id"]:
        return "allele" if has["pos"] else "id"
    return "protein change" if has["protein_change"] and (has["protein"] or has["gene"]) else "row"


def _names(rows: pd.DataFrame, changes: "pd.Series[str]", identity: str) -> "pd.Series[str]":
    if identity == "allele":
        return allele_names(rows)
    if identity == "id":  # one rsID can stand for several alleles, and a private id can recur in each gene
        named = rows["id"] + (":" + _text(rows["gene"])).fillna("") + (":" + changes).fillna("")
    else:
        named = rows["protein"].fillna(_text(rows["gene"])) + ":" + changes.where(~changes.str.contains("/"))
    return named.fillna("row " + (rows.index.to_series() + 1).astype("str"))


def _merge_repeats(
    rows: pd.DataFrame, codes: NDArray[np.intp], scores: Mapping[str, Direction]
) -> pd.DataFrame:
    """A row per variant, with its repeats' most damaging scores and all their genes, in any order of rows."""
    repeated = np.bincount(codes)[codes] > 1
    if not repeated.any():
        return rows.reset_index(drop=True)
    repeats = rows[repeated].sort_values(["gene", "protein", "protein_change", "significance", "id"])
    groups = repeats.groupby("variant", sort=False)
    extremes = {"stars": "high", "frequency": "high", **scores}
    merged = repeats.assign(
        **{name: groups[name].transform("max" if way == "high" else "min") for name, way in extremes.items()},
        gene=genes.union(repeats["gene"], repeats["variant"]),
    ).drop_duplicates("variant")
    return pd.concat([rows[~repeated], merged]).sort_index().reset_index(drop=True)
