"""The keys by which a user's list of variants is matched with the source's."""

import pandas as pd

from vepcal_assets.annotation.effects import short_changes
from vepcal_assets.files.cells import as_arrow, as_text, split_members
from vepcal_assets.files.keys import ALLELE, allele_names


def ways_to_match(rows: pd.DataFrame) -> dict[str, pd.Series[str]]:
    """Each kind of key, indexed by row. A row with several genes or isoforms has several keys."""
    ways = {}
    if set(ALLELE) <= set(rows):
        ways["allele"] = allele_names(rows)
    if "id" in rows:
        ways["id"] = rows["id"]
    if "protein_change" in rows:
        changes = _members(short_changes(rows["protein_change"]), ";")
        changes = changes[~changes.str.contains("/")].rename("change")
        for owner in rows.columns.intersection(["gene", "protein"]):
            pairs = _members(rows[owner].str.upper(), "|;").to_frame("owner").join(changes, how="inner")
            ways[f"{owner} and change"] = pairs["owner"] + ":" + pairs["change"]
    return {way: keys.dropna() for way, keys in ways.items() if keys.notna().any()}


def _members(cells: pd.Series[str], separators: str) -> pd.Series[str]:
    members, owners = split_members(as_arrow(cells), separators)
    return as_text(members, cells.index[owners]).dropna()
