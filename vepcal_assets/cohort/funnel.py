"""Every raw record becomes a variant of the cohort, or is counted under exactly one reason."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vepcal_assets.annotation.effects import (
    EFFECTS,
    MISSENSE,
    agreed,
    change_effects,
    consequence_effects,
    short_changes,
)
from vepcal_assets.cohort import genes, labels
from vepcal_assets.config.sections import Cohort
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import as_arrow, as_text, is_among
from vepcal_assets.files.coded import Coded
from vepcal_assets.files.keys import ALLELE, allele_names
from vepcal_assets.stats.inputs import Bools, Direction, Ints

# In the order in which they are tried.
REASONS = {
    "overruled": "Overruled by a curated classification",
    "unreadable_id": "No readable chromosome, position and alleles",
    "no_classification": "No germline classification",
    "uncertain": "Uncertain significance",
    "conflicting": "Conflicting classifications",
    "low_penetrance": "Low penetrance",
    "other_classification": "Risk allele, drug response or the like",
    "unknown_term": "A label that vepcal does not know",
    "unlisted_label": "A label that stands for neither class",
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
# Where alleles tell the variants apart, these columns have no say in which records stay.
CARRIED = ("id", "clinvar_id", "protein", "frequency")
_CODES = {outcome: code for code, outcome in enumerate([*REASONS, "pathogenic", "benign"])}
_LABELLED = _CODES["pathogenic"]  # and any later code
_CLASSES_WITH_A_SAY = ("pathogenic", "benign", "uncertain", "conflicting", "low_penetrance")
_TAKEN_AS_MISSENSE = (
    "The source gives no consequence or protein change, so its rows are taken to be missense."
)

Outcomes = NDArray[np.int8]  # each record's code in `_CODES`


@dataclass
class Selection:
    variants: pd.DataFrame
    excluded: dict[str, int]
    identity: str  # what tells two variants apart: allele, id, protein change or row
    notes: list[str]
    has_effects: bool  # else its rows are taken to be missense

    def keep_missense(self, effects: Ints) -> None:
        for effect, count in zip(*np.unique(effects[effects != MISSENSE], return_counts=True), strict=True):
            self.excluded[EFFECTS[effect]] += int(count)
        self.variants = self.variants[effects == MISSENSE].reset_index(drop=True)

    def keep_genes(self, symbols: Collection[str]) -> None:
        inside = genes.in_genes(self.variants["gene"], symbols)
        self.excluded["outside_genes"] = int((~inside).sum())
        self.variants = self.variants[inside].reset_index(drop=True)


def by_value(cells: pd.Series[Any], meaning: Callable[[str | None], Any]) -> NDArray[Any]:
    """`meaning` of every cell, worked out once for each distinct one."""
    coded = cells.astype("category").cat
    return np.array([*map(meaning, coded.categories), meaning(None)])[coded.codes.to_numpy()]


def star_counts(review_statuses: pd.Series[Any]) -> NDArray[np.float64]:
    return by_value(review_statuses, labels.stars).astype(np.float64)


def select(
    raw: pd.DataFrame,
    cohort: Cohort,
    scores: Mapping[str, Direction],
    completed: Callable[[pd.DataFrame], pd.DataFrame] = lambda records: records,
) -> Selection:
    """The labelled missense variants of `raw`, whose columns named in `scores` hold scores.

    Text is slow, and few records stay, so they are judged by their columns' distinct cells. Records with
    alleles may come without the `CARRIED` columns, which `completed` then adds to those that stay.
    """
    if cohort.min_stars and not _has(raw, "review_status"):
        raise VepcalError(
            "cohort.min_stars needs review statuses, and the source has none. Name their column with "
            "review_status under [source.columns], or set min_stars = 0."
        )
    identity, has_effects = _identity(raw), _has(raw, "consequence", "protein_change")
    outcomes = by_value(raw["significance"], lambda text: np.int8(_CODES[labels.classify(text)]))
    if identity == "allele":
        for part in ALLELE:
            outcomes[raw[part].array.isna()] = _CODES["unreadable_id"]
    for reason, is_faulty in _faults(raw, outcomes.copy(), cohort, identity):
        outcomes[is_faulty & (outcomes >= _LABELLED)] = _CODES[reason]
    if has_effects:
        _exclude_other_effects(raw, outcomes)

    kept = np.flatnonzero(outcomes >= _LABELLED)
    rows = _as_variants(completed(raw.take(kept)), identity)
    rows["label"] = outcomes[kept] == _CODES["pathogenic"]
    variants = _merge_repeats(_without_copies_on_y(rows) if identity == "allele" else rows, scores)
    excluded = {reason: int(np.count_nonzero(outcomes == _CODES[reason])) for reason in REASONS}
    excluded["repeated"] += len(rows) - len(variants)
    notes = [] if has_effects else [_TAKEN_AS_MISSENSE]
    if identity != "allele":
        notes.append(f"The source gives no alleles, so variants are told apart by {identity}.")
    return Selection(variants, excluded, identity, notes, has_effects)


def _faults(
    raw: pd.DataFrame, classes: Outcomes, cohort: Cohort, identity: str
) -> Iterator[tuple[str, Bools]]:
    """The records that their repeats, the settings or their alleles rule out, in the order of `REASONS`."""
    yield "repeats_disagree", _contradicted(raw, classes, identity)
    if not cohort.include_likely:
        yield "likely", by_value(raw["significance"], labels.is_likely)
    if cohort.min_stars:
        yield "too_few_stars", ~(star_counts(raw["review_status"]) >= cohort.min_stars)
    if identity == "allele":
        ref, alt = _coded(raw["ref"]), _coded(raw["alt"])
        is_ref = alt.spread(pc.index_in(alt.values, ref.values).fill_null(-1)) == ref.codes
        yield "no_alternate_allele", is_ref | alt.spread(pc.is_in(alt.values, pa.array(["."])))
        bases = pa.array(list("ACGT"))
        yield (
            "not_single_base",
            ~(ref.spread(pc.is_in(ref.values, bases)) & alt.spread(pc.is_in(alt.values, bases))),
        )


def _contradicted(raw: pd.DataFrame, classes: Outcomes, identity: str) -> Bools:
    """The records of each variant whose repeats are of different classes."""
    has_a_say = np.zeros(len(_CODES), bool)
    has_a_say[[_CODES[name] for name in _CLASSES_WITH_A_SAY]] = True
    compared = has_a_say[classes]
    if identity == "allele":
        compared &= _may_be_repeated(raw)
    rows = raw.take(places := np.flatnonzero(compared))
    variants = pd.factorize(_names(rows, short_changes(rows["protein_change"]), identity))[0]
    one_class = np.zeros(len(variants), np.int8)
    one_class[variants] = classes[places]
    contradicted = np.zeros(len(raw), bool)
    contradicted[places] = np.isin(variants, variants[classes[places] != one_class[variants]])
    return contradicted


def _may_be_repeated(raw: pd.DataFrame) -> Bools:
    """Whether a record shares a digest of its allele with another, as all repeats do."""
    digests = raw["pos"].to_numpy(np.int32, na_value=0, copy=True)  # which may overflow
    for part in ("chrom", "ref", "alt"):  # in place, as there are millions
        digests *= 1_000_003
        digests += raw[part].astype("category").cat.codes.to_numpy()
    ordered = np.sort(digests)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.asarray(pc.is_in(digests, pa.array(repeated))) if len(repeated) else np.zeros(len(raw), bool)


def _exclude_other_effects(raw: pd.DataFrame, outcomes: Outcomes) -> None:
    rows = np.flatnonzero(outcomes >= _LABELLED)
    consequences = _coded(raw["consequence"])[rows]
    effects = consequences.spread(consequence_effects(consequences.values))
    if _has(raw, "protein_change"):
        effects = agreed(effects, change_effects(as_arrow(raw["protein_change"]).take(rows)))
    reasons = np.array([_CODES.get(effect, _CODES["unknown_effect"]) for effect in EFFECTS], np.int8)
    outcomes[rows] = np.where(effects == MISSENSE, outcomes[rows], reasons.take(effects))


def _without_copies_on_y(rows: pd.DataFrame) -> pd.DataFrame:
    """ClinVar places a pseudoautosomal variant on both X and Y, under one id."""
    on_x, on_y = (rows["clinvar_id"][rows["chrom"] == name] for name in "XY")
    copies = on_y.index[is_among(on_y, on_x)]
    return rows.drop(index=copies) if len(copies) else rows


def _as_variants(records: pd.DataFrame, identity: str) -> pd.DataFrame:
    stars, changes = star_counts(records["review_status"]), short_changes(records["protein_change"])
    rows = records.drop(columns=["consequence", "review_status"])
    rows = rows.assign(**{name: _text(rows[name]) for name in rows.select_dtypes("category").columns})
    return rows.assign(protein_change=changes, variant=_names(rows, changes, identity), stars=stars)


def _has(raw: pd.DataFrame, *columns: str) -> bool:
    return any(raw[column].notna().any() for column in columns)


def _coded(cells: pd.Series[Any]) -> Coded:
    categorical = cells.astype("category").array
    assert isinstance(categorical, pd.Categorical)
    values = pa.concat_arrays([pa.nulls(1, pa.string()), as_arrow(pd.Series(categorical.categories))])
    return Coded(np.add(categorical.codes, 1, dtype=np.int32), values)


def _text(cells: pd.Series[Any]) -> pd.Series[str]:
    return as_text(as_arrow(cells), cells.index)


def _identity(raw: pd.DataFrame) -> str:
    if _has(raw, "pos", "id"):
        return "allele" if _has(raw, "pos") else "id"
    return "protein change" if _has(raw, "protein_change") and _has(raw, "protein", "gene") else "row"


def _names(rows: pd.DataFrame, changes: pd.Series[str], identity: str) -> pd.Series[str]:
    if identity == "allele":
        return allele_names(rows)
    if identity == "id":  # one rsID can stand for several alleles, and a private id can recur in each gene
        named = rows["id"] + (":" + _text(rows["gene"])).fillna("") + (":" + changes).fillna("")
    else:
        named = rows["protein"].fillna(_text(rows["gene"])) + ":" + changes.where(~changes.str.contains("/"))
    return named.fillna("row " + (rows.index.to_series() + 1).astype("str"))


def _merge_repeats(rows: pd.DataFrame, scores: Mapping[str, Direction]) -> pd.DataFrame:
    """A row per variant, with its repeats' most damaging scores and all their genes, in any order of rows."""
    codes = pd.factorize(rows["variant"])[0]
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
