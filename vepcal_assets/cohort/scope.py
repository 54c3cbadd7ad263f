"""The genes in which a release's thresholds may be used."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from vepcal_assets.cohort.genes import all_symbols

FEWEST_GENES = 100  # for thresholds that hold in any gene
VARIANT_COLUMNS = ["gene", "protein", "chrom", "pos", "evidence_eligible"]
_LOCUS = 100_000  # bases that count as one gene, where a release has positions and no names


@dataclass(frozen=True)
class Scope:
    genes: frozenset[str] | None  # upper-case symbols, or accessions where there are none; None is every gene
    note: str | None = None


def scope_of(variants: pd.DataFrame, gene_list: Collection[str] | str | None) -> Scope:
    """The scope of thresholds that were set on these variants.

    `gene_list` is `cohort.genes` as the release recorded it: symbols, or only the name of their file.
    """
    variants = variants.reindex(columns=VARIANT_COLUMNS)
    names = variants["gene"].astype("str").fillna(variants["protein"].astype("str")).str.upper()
    # Of a variant in several genes, nothing shows in which it is missense.
    settled = names.where(~names.str.contains("[|;]"))
    if gene_list and not isinstance(gene_list, str):
        genes = all_symbols(names) & {symbol.upper() for symbol in gene_list}
    else:
        genes = set(settled.dropna().unique())
    if gene_list:
        return Scope(frozenset(genes), "The release was made from a list of genes, and grades only those.")

    eligible = variants["evidence_eligible"].ne(False)
    count = _count_genes(variants[eligible], names[eligible], settled[eligible])
    if count is None:
        return Scope(None, "The release names no genes. Use its thresholds only in the genes of its table.")
    if count >= FEWEST_GENES:
        return Scope(None)
    note = f"The release's thresholds rest on fewer than {FEWEST_GENES} genes, so it grades only those."
    if not genes:
        note += " It does not name them: add a column of genes to its table, and run it again."
    return Scope(frozenset(genes), note)


def _count_genes(variants: pd.DataFrame, names: pd.Series[str], settled: pd.Series[str]) -> int | None:
    """How many genes the variants are in; None where too few of them say to tell."""
    unnamed = variants.loc[names.isna(), ["chrom", "pos"]]
    placed = unnamed.dropna()
    loci = placed.assign(pos=placed["pos"] // _LOCUS).drop_duplicates()
    count = settled.nunique() + len(loci)
    mostly_unknown = len(unnamed) - len(placed) > len(variants) / 2
    return None if mostly_unknown and count < FEWEST_GENES else count
