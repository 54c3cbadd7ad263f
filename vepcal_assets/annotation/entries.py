"""The table of entries, which every reader fills and `decide` reads.

An entry is what one source says of one variant on one transcript. Its columns are `DEFAULTS`, and for each
predictor a score and a flaw.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import MISSENSE, NOT_MISSENSE, UNKNOWN_EFFECT, residue_pairs
from vepcal_assets.annotation.lists import codes, least, paired
from vepcal_assets.annotation.marks import UNLISTED, UNMARKED
from vepcal_assets.annotation.splicing import Splicing
from vepcal_assets.files.cells import as_arrow
from vepcal_assets.stats.inputs import Ints

OUTSIDE = -1  # in place of a row, for an entry from a score file, the transcript model or dbNSFP's lists
UNNAMED = ""  # in place of a gene: it may be any
ANOTHER = "?"  # in place of a gene that is none of those named
DEFAULTS: dict[str, Any] = {
    "variant": 0,  # a number that all entries of one allele share
    "row": OUTSIDE,  # the file's row, or a VCF's allele, that the entry describes
    "gene": None,
    "transcript": None,  # as its source spells it
    "transcript_id": None,  # Ensembl's where that is known, and without a version
    "protein": None,
    "change": None,  # such as R28Q, or R/Q where the source has no position
    "mark": UNMARKED,
    "effect": UNKNOWN_EFFECT,
    "presumed": False,  # its effect is not given, and is taken to be missense
    "splice_region": False,
    "splicing": Splicing.UNKNOWN,
    "splicing_genes": None,  # those that the prediction names, joined by ";"
}


class Flaw(IntEnum):
    """What is wrong with a cell that should hold a score, from least to most."""

    NONE = 0
    TWO_DECIMALS = 1  # written by VEP, which rounds
    CODE_FOR_MISSING = 2
    UNREADABLE = 3


def score_of(predictor: str) -> str:
    return f"score:{predictor}"


def flaw_of(predictor: str) -> str:
    return f"flaw:{predictor}"


def entries_of(variant: Ints, **columns: Any) -> pd.DataFrame:
    """Entries with these columns, as NumPy or Arrow arrays, and the defaults for the others."""
    table = {}
    for name, cells in (DEFAULTS | {"variant": variant} | columns).items():
        if cells is None:
            cells = pa.nulls(len(variant), pa.large_string())
        table[name] = pd.array(cells, dtype="str") if isinstance(cells, pa.Array) else cells
    return pd.DataFrame(table, index=pd.RangeIndex(len(variant)), copy=False)


def unversioned(transcripts: pa.Array) -> pa.Array:
    return pc.list_element(pc.split_pattern(transcripts, ".", max_splits=1), 0)


def joined(sources: Sequence[pd.DataFrame], *, file_gives_effects: bool) -> pd.DataFrame:
    """The entries of several sources as one table, in which they agree on marks and on the names of genes.

    The file's own entries come first. If it gives effects, they outrank another source's unmarked ones.
    """
    entries = pd.concat([source for source in sources if len(source)] or sources[:1], ignore_index=True)
    genes = _in_one_spelling(entries["gene"])
    entries["gene"] = genes.cat.set_categories(genes.cat.categories.union([UNNAMED, ANOTHER]))
    entries["own"] = entries["row"] != OUTSIDE
    if entries["own"].all():
        entries = _one_account_of_each_transcript(entries)
    else:
        entries["residues"] = _residue_numbers(as_arrow(entries["change"]))
        entries = _without_other_reading_frames(entries)
        entries = _one_account_of_each_transcript(_with_one_symbol_for_a_gene(entries))
        if file_gives_effects:
            entries.loc[~entries["in_file"] & (entries["mark"] == UNMARKED), "mark"] = UNLISTED
        entries = _with_genes_by_residues(entries)
    return _with_the_files_genes_settled(entries).reset_index(drop=True)


def in_same_variant(entries: pd.DataFrame, chosen: pd.Series[bool]) -> pd.Series[bool]:
    """Whether each entry's variant has any of the chosen entries."""
    variants = entries["variant"].to_numpy()
    return pd.Series(np.isin(variants, variants[chosen.to_numpy()], kind="table"), entries.index)


def _in_one_spelling(genes: pd.Series[Any]) -> pd.Series[Any]:
    """The genes as categories, in which Brca1 and BRCA1 are one."""
    genes = genes.astype("category")
    spellings = genes.cat.categories.to_series()
    in_capitals = spellings.str.upper()
    if in_capitals.is_unique:
        return genes
    return genes.astype("str").map(spellings.groupby(in_capitals).transform("min")).astype("category")


def _residue_numbers(changes: pa.Array) -> Ints:
    """A number for each pair of residues, such as R to Q; -1 where the change does not give one."""
    coded = pc.dictionary_encode(changes)
    pairs = pc.dictionary_encode(residue_pairs(coded.dictionary)).indices
    return np.asarray(pairs.take(coded.indices).fill_null(-1), np.int64)


def _is_among(entries: pd.DataFrame, values: Ints, chosen: pd.Series[bool]) -> pd.Series[bool]:
    """Whether each entry has the variant and the value of one of the chosen entries."""
    pairs = paired(entries["variant"].to_numpy(), values + 1)
    return pd.Series(np.isin(pairs, pairs[chosen.to_numpy()], kind="table"), entries.index)


def _without_other_reading_frames(entries: pd.DataFrame) -> pd.DataFrame:
    """A score for other residues than the file gives is the score of another change."""
    stated = (entries["effect"] == MISSENSE) & (entries["residues"] >= 0)
    in_file = stated & entries["own"]
    if not in_file.any():
        return entries
    agrees = _is_among(entries, entries["residues"].to_numpy(), in_file)
    return entries[~stated | agrees | ~in_same_variant(entries, in_file)]


def _with_one_symbol_for_a_gene(entries: pd.DataFrame) -> pd.DataFrame:
    """Other sources settle a cell of several genes. If they have none of the file's, their symbols differ."""
    gene, own = entries["gene"], entries["own"]
    several = gene.cat.categories[gene.cat.categories.str.contains("[;|]")]
    gene = gene.mask(own & gene.isin(several) & in_same_variant(entries, ~own & gene.notna()))
    in_file = own & gene.notna()
    shared = _is_among(entries, np.asarray(gene.cat.codes, np.int64), in_file) & ~own
    is_foreign = ~own & in_same_variant(entries, in_file) & ~in_same_variant(entries, shared)
    return entries.assign(gene=gene.mask(is_foreign))


def _one_account_of_each_transcript(entries: pd.DataFrame) -> pd.DataFrame:
    """A transcript has the best mark that any source gives it, and the file's own gene, effect and name."""
    own, has_id, gene = entries["own"], entries["transcript_id"].notna(), entries["gene"]
    if not has_id.any():
        return entries.assign(in_file=own)
    variant_and_id = paired(entries["variant"].to_numpy(), codes(as_arrow(entries["transcript_id"])))
    same = np.where(has_id, variant_and_id, len(entries) + np.arange(len(entries)))

    def least_of_transcript(values: np.typing.ArrayLike, among: pd.Series[bool], default: Ints) -> Ints:
        beyond = np.iinfo(np.int64).max
        found = least(np.where(among, values, np.int64(beyond)), same, 2 * len(same), beyond)[same]
        return np.where(found == beyond, default, found)

    position, effect = np.arange(len(entries)), entries["effect"].to_numpy()
    mark = least_of_transcript(entries["mark"], has_id, entries["mark"].to_numpy())
    in_file = least_of_transcript(position, own, position)
    # Another source may know of a null effect, but never makes missense what the file says is not.
    effect = np.where(own | (effect < MISSENSE), effect, least_of_transcript(effect, own, effect))
    # If only some of the file's entries took another source's gene, the rest would seem to be another gene's.
    named_in_file = least_of_transcript(position, own & gene.notna(), position)
    named_anywhere = least_of_transcript(position, gene.notna(), position)
    naming = np.where(own, np.where(gene.notna(), position, named_in_file), named_anywhere)
    return entries.assign(
        mark=mark,
        in_file=own.to_numpy()[in_file],
        effect=effect,
        gene=gene.array.take(naming),
        transcript=entries["transcript"].array.take(in_file),
    )


def _with_genes_by_residues(entries: pd.DataFrame) -> pd.DataFrame:
    """An outside entry that names no gene is in the one gene whose residues it fits, if there is one."""
    gene = entries["gene"]
    named = entries.loc[gene.notna() & (entries["effect"] != NOT_MISSENSE), ["variant", "gene", "residues"]]
    unnamed = entries.loc[gene.isna() & ~entries["own"], ["variant", "residues"]]
    if named.empty or unnamed.empty:
        return entries
    named = named.drop_duplicates()
    is_stated = named["residues"] >= 0
    named = named[is_stated | ~is_stated.groupby([named["variant"], named["gene"]]).transform("any")]
    pairs = unnamed.reset_index(names="entry").merge(named, on="variant", suffixes=("", "_of_gene"))
    own, theirs = pairs["residues"], pairs["residues_of_gene"]
    fits = pairs.loc[(own == theirs) | (own < 0) | (theirs < 0), ["entry", "gene"]].drop_duplicates()
    sole = fits.drop_duplicates("entry", keep=False).set_index("entry")["gene"]
    fits_none = entries.index.isin(pairs["entry"]) & ~entries.index.isin(fits["entry"])
    return entries.assign(gene=gene.fillna(sole).mask(fits_none, ANOTHER))


def _with_the_files_genes_settled(entries: pd.DataFrame) -> pd.DataFrame:
    """Where the file names no gene for a variant, its entries count in each gene that other sources name."""
    gene, own = entries["gene"], entries["own"]
    if gene.isna().any() and gene.notna().any():
        gene = gene.mask(own & gene.isna() & in_same_variant(entries, own & gene.notna()), ANOTHER)
        is_named = ~own & gene.notna() & entries["effect"].isin([MISSENSE, UNKNOWN_EFFECT])
        is_settled = own & gene.isna() & in_same_variant(entries, is_named)
        named = entries.loc[is_named, ["variant", "gene"]].drop_duplicates()
        settled = entries[is_settled].drop(columns="gene").merge(named, on="variant")
        entries = pd.concat([settled, entries.assign(gene=gene)[~is_settled]])
    return entries.assign(gene=entries["gene"].fillna(UNNAMED))
