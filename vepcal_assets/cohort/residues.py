"""Which variants change the same residue. They score alike, so a test must hold them out together."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from vepcal_assets.files.cells import as_arrow
from vepcal_assets.stats.inputs import Ints

CODON_SPAN = 2  # bases from a codon's first position to its last


def residue_sites(variants: pd.DataFrame) -> Ints:
    """A number that a residue's variants share within their gene: its position in the protein, if known.

    Variants without a protein change join any that lie near enough to share their codon, and get a
    negative number if none of those has one either.
    """
    from scipy.sparse import coo_array  # slow to import
    from scipy.sparse.csgraph import connected_components

    codes, changes = pd.factorize(variants["protein_change"])
    digits = pc.extract_regex(as_arrow(pd.Series(changes, dtype="str")), r"(?P<number>\d{1,9})")
    first_numbers = pc.struct_field(digits, "number").cast("int64").fill_null(0)
    numbers = np.append(first_numbers, 0)[codes]  # 0 where unknown
    if "residue" in variants:  # the transcript model's, which is the same for every variant of a gene
        numbers = np.where(variants["residue"].notna(), variants["residue"].fillna(0).astype(int), numbers)
    genes, chroms = (pd.factorize(variants[name])[0] for name in ("gene", "chrom"))
    positions = variants["pos"].to_numpy(np.float64, na_value=np.nan)

    order = np.lexsort((positions, chroms, genes))
    one, other = order[:-1], order[1:]
    # Isoforms number a residue differently, so two numbers at one position are the same residue too.
    reach = np.where((numbers[one] > 0) & (numbers[other] > 0), 0, CODON_SPAN)
    near = (genes[one] == genes[other]) & (chroms[one] == chroms[other])
    near &= positions[other] - positions[one] <= reach

    numbered = np.flatnonzero(numbers)
    _, first, same = np.unique(
        genes[numbered] * 10**9 + numbers[numbered], return_index=True, return_inverse=True
    )
    ends = np.append(one[near], numbered), np.append(other[near], numbered[first[same]])
    links = coo_array((np.ones(len(ends[0])), ends), shape=(len(variants), len(variants)))
    count, groups = connected_components(links, directed=False)
    sites = -1 - np.arange(count)
    np.maximum.at(sites, groups[numbered], numbers[numbered])
    return np.asarray(sites[groups])
