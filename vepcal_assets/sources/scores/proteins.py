"""From alleles to proteins: the changes that an index gives, and the genes that its accessions belong to."""

from collections.abc import Set

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import short_changes
from vepcal_assets.cohort.genes import symbols
from vepcal_assets.files.cells import as_arrow, as_text, split_members
from vepcal_assets.files.coded import Coded
from vepcal_assets.stats.inputs import Ints


def column(table: pa.Table, name: str) -> pa.Array:
    return table[name].combine_chunks()


def as_short(changes: pa.Array) -> pa.Array:
    return as_arrow(short_changes(as_text(changes, pd.RangeIndex(len(changes)))))


def tidy_genes(cells: pa.Array) -> pa.Array:
    """ "B;A;A" as "A|B"."""
    coded = Coded.of(cells)
    tidy = ["|".join(sorted(symbols(cell or ""))) or None for cell in coded.values.to_pylist()]
    return pa.array(tidy, pa.string()).take(coded.codes)


def accessions(described: pa.Table) -> pa.Array:
    return pc.coalesce(column(described, "transcript"), column(described, "protein"))


def genes_of(described: pa.Table, asked: Ints, known: pa.Table, genes: pa.Array) -> pa.Array:
    """Each described row's gene: the file's own, else the one that its accessions' known variants are in.

    `known` describes the index's rows for some variants, and `asked` gives their positions in `genes`.
    ClinVar lists every gene that overlaps a variant, so an accession's gene is the one that all of them list.
    """
    wanted = Coded.of(accessions(described))
    # Where two genes' rows share an allele, nothing says which of them the variant's gene is about.
    alone = np.bincount(asked)[asked] == 1
    listed = pa.table({"accessions": accessions(known), "genes": genes.take(asked)}).filter(alone).drop_null()
    listed = listed.group_by(listed.column_names).aggregate([])
    members, owners = split_members(column(listed, "accessions"), ";")
    is_wanted = pc.is_in(members, split_members(wanted.values, ";")[0], skip_nulls=True)
    cells = column(listed, "genes").take(owners).filter(is_wanted).to_pylist()
    shared: dict[str, Set[str]] = {}
    for accession, cell in zip(members.filter(is_wanted).to_pylist(), cells, strict=True):
        shared[accession] = shared.get(accession, symbols(cell)) & symbols(cell)

    def of_list(names: str | None) -> str | None:
        return (
            "|".join(sorted({g for name in (names or "").split(";") for g in shared.get(name, ())})) or None
        )

    learned = pa.array(map(of_list, wanted.values.to_pylist()), pa.string()).take(wanted.codes)
    return pc.coalesce(column(described, "gene"), learned)
