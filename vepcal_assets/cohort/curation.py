"""A panel's own classifications, which add to the source's records and overrule them."""

from dataclasses import dataclass

import pandas as pd

from vepcal_assets.cohort.matching import ways_to_match
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import is_among
from vepcal_assets.files.keys import ALLELE

REVIEW_STATUS = "reviewed by expert panel"
_KEYS = [*ALLELE, "id", "clinvar_id", "gene", "protein", "protein_change"]


@dataclass(frozen=True)
class Curation:
    records: pd.DataFrame  # the source's, and the panel's rows in place of those that they overrule
    overruled: int = 0
    notes: tuple[str, ...] = ()


def curate(raw: pd.DataFrame, panel: pd.DataFrame, file_name: str) -> Curation:
    """A panel's row keeps its own label, and takes all else from the record that it overrules."""
    lacking = [name for name in (*ALLELE, "id", "review_status") if not raw[name].count()]
    panel = panel.assign(review_status=REVIEW_STATUS).drop(columns=lacking).reindex(columns=raw.columns)
    pairs = _with_repeats(_pairs(raw, panel, file_name), raw)
    first = pairs.sort_values("record").drop_duplicates("row")
    inherited = (
        raw.loc[first["record"]].set_axis(first["row"]).drop(columns=["significance", "review_status"])
    )
    panel = inherited.astype(object).combine_first(panel.astype(object))
    kept = raw.drop(index=pairs["record"].unique())
    # Rows that give no effect are taken to be missense, on either side, as they would be on their own.
    effects, notes = ["consequence", "protein_change"], []
    is_bare = panel[effects].isna().all(axis="columns")
    if not raw[effects].count().any() and not is_bare.all():
        kept = kept.assign(consequence="missense_variant")
        notes.append("The source gives no effects, so its rows are taken to be missense.")
    if kept[effects].count().any() and is_bare.any():
        panel.loc[is_bare, "consequence"] = "missense_variant"
        notes.append(f"Curated rows that give no effect are taken to be missense: {is_bare.sum():,}.")
    types = {name: "str" if kind == "category" else kind for name, kind in kept.dtypes.items()}
    parts = [kept.astype(types).assign(curated=False), panel.astype(types).assign(curated=True)]
    return Curation(pd.concat(parts, ignore_index=True), len(raw) - len(kept), tuple(notes))


def _pairs(raw: pd.DataFrame, panel: pd.DataFrame, file_name: str) -> pd.DataFrame:
    """Each panel `row` beside each `record` of its variant, by the most exact key that both sides have."""
    near = raw["pos"].isin(panel["pos"].dropna()) | raw["protein_change"].notna()
    for name in ("id", "clinvar_id"):
        near |= is_among(raw[name], panel[name].astype("str"))
    ours, theirs = _ways(raw.loc[near, _KEYS]), _ways(panel[_KEYS])
    has = raw[_KEYS].count() > 0
    usable = {
        "allele": has["pos"],
        "ClinVar id": has["clinvar_id"],
        "protein and change": has["protein"] and has["protein_change"],
        "gene and change": has["gene"] and has["protein_change"],
        "id": has["id"] and not has["pos"],  # private ids mean little across files, so they come last
    }
    pairs, unplaced = [pd.DataFrame({"row": [], "record": []}, dtype=int)], panel.index
    for way in (way for way in usable if usable[way] and way in theirs):
        keys = theirs[way][theirs[way].index.isin(unplaced)]
        records = ours.get(way, keys[:0])
        found = pd.DataFrame({"row": keys.index, "key": keys.array}).merge(
            pd.DataFrame({"record": records.index, "key": records.array})
        )
        pairs.append(found[["row", "record"]])
        # An allele that the source lacks is a new variant, even if another allele gives its protein change.
        unplaced = unplaced.difference(keys.index if way == "allele" else pd.Index(found["row"]))
    keyed = pd.Index([row for way, keys in theirs.items() if usable[way] for row in keys.index])
    if len(unkeyed := panel.index.difference(keyed)):
        raise VepcalError(
            f"{file_name}, row {unkeyed[0]} cannot be matched with the source, which names its variants by "
            f"{' or '.join(way for way in usable if usable[way]) or 'row alone'}. Give the row such a key."
        )
    return pd.concat(pairs)


def _with_repeats(pairs: pd.DataFrame, raw: pd.DataFrame) -> pd.DataFrame:
    """Adds the records of the same allele under another id, and those of the same id on both X and Y."""
    at_their_positions = raw["pos"].isin(raw.loc[pairs["record"], "pos"].dropna())
    for key, candidates in ((ALLELE, at_their_positions), (["clinvar_id"], raw["chrom"].isin(["X", "Y"]))):
        records = raw.loc[candidates, key].dropna().reset_index(names="record")
        keys_of_rows = pairs.merge(records).drop(columns="record")
        pairs = pd.concat([pairs, keys_of_rows.merge(records)[["row", "record"]]]).drop_duplicates()
    return pairs


def _ways(rows: pd.DataFrame) -> dict[str, pd.Series[str]]:
    rows = rows.astype({name: "Int64" if name == "pos" else "str" for name in _KEYS})
    return ways_to_match(rows) | {"ClinVar id": rows["clinvar_id"].dropna()}
