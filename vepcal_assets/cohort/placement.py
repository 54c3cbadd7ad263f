"""The transcript model as a reader for the table of entries, and the cohort's genes and residues from it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import SPLICE_SITE, START_LOST, STOP_LOST, UNKNOWN_EFFECT
from vepcal_assets.annotation.entries import Entries, unversioned
from vepcal_assets.annotation.marks import CANONICAL, MANE_PLUS_CLINICAL, MANE_SELECT
from vepcal_assets.cohort.genes import symbols
from vepcal_assets.files.cells import as_arrow
from vepcal_assets.files.coded import Coded
from vepcal_assets.stats.inputs import Ints
from vepcal_assets.transcripts import stored
from vepcal_assets.transcripts.genes import Match
from vepcal_assets.transcripts.model import SPLICE_REGION, Hits, Model

_MARKS = {
    stored.SELECT: MANE_SELECT,
    stored.PLUS_CLINICAL: MANE_PLUS_CLINICAL,
    stored.REFSEQ_SELECT: CANONICAL,
}

Sites = tuple[Coded, Ints]  # each variant's chromosome and position, which is below 1 where it is unknown


def sites_of(variants: pd.DataFrame) -> Sites:
    return Coded.of(as_arrow(variants["chrom"])), variants["pos"].to_numpy(np.int64, na_value=0)


class Placer:
    """Give it sites only if they are on the model's assembly. Names hold on either."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.ambiguous: dict[str, tuple[str, ...]] = {}  # the names met so far that several genes share

    def entries(self, sites: Sites) -> Entries:
        """An entry for each transcript in whose coding sequence, or at whose splice site, a variant lies.

        Coordinates show no effect but a null one.
        """
        placed, at_splice_sites = self.model.place(*sites), self.model.splice_sites(*sites)
        coding = self._entries(
            placed,
            effect=np.select(
                [placed.residue == 1, placed.is_stop_codon], [START_LOST, STOP_LOST], UNKNOWN_EFFECT
            ),
            splice_region=placed.junction_distance <= SPLICE_REGION,
            residue=placed.residue,
        )
        intronic = self._entries(at_splice_sites, effect=SPLICE_SITE, splice_region=True)
        return Entries.stacked([coding, intronic])

    def identified(self, entries: Entries, sites: Sites | None) -> Entries:
        """Another source's entries by current symbols, and the model's entries for its transcripts."""
        ids, rows = self._transcripts_by_id
        row = rows.take(pc.index_in(entries.transcript_id, ids))
        at = (sites[0][entries.variant], sites[1][entries.variant]) if sites else None
        entries = replace(
            entries,
            gene=self.current(entries.gene, at),
            transcript_id=pc.coalesce(self._ids.take(row), entries.transcript_id),
            splicing_genes=self.current(entries.splicing_genes, at),
        )
        known = self._entries(Hits(entries.variant[np.asarray(row.is_valid())], np.asarray(row.drop_null())))
        return Entries.stacked([entries, replace(known, transcript=pa.nulls(len(known), pa.string()))])

    def current(self, cells: pa.Array, sites: Sites | None = None) -> pa.Array:
        """Cells of genes with each name as its current symbol. A name that matches no one gene stays.

        One gene's former symbol can be another's, so with `sites` it counts only where its gene lies.
        """
        coded = Coded.of(cells)
        distinct = coded.values.to_pylist()
        renamed = pa.array([self._current(cell, None) for cell in distinct], pa.string()).take(coded.codes)
        if not sites:
            return renamed
        depends_on_site = coded.spread(np.array([self._has_a_synonym(cell) for cell in distinct], bool)) & (
            sites[1] > 0
        )
        rows = np.flatnonzero(depends_on_site)
        given = zip(
            cells.take(rows).to_pylist(),
            sites[0][rows].cells().to_pylist(),
            sites[1][rows].tolist(),
            strict=True,
        )
        there = [self._current(cell, (chrom, pos)) for cell, chrom, pos in given]
        return pc.replace_with_mask(renamed, depends_on_site, pa.array(there, pa.string()))

    def with_current_genes(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A table with its column of genes, if it has one, by their current symbols."""
        if "gene" not in rows:
            return rows
        return rows.assign(gene=pd.array(self.current(as_arrow(rows["gene"])), dtype="str"))

    def current_set(self, names: Iterable[str]) -> set[str]:
        """The same for a set of upper-case names."""
        return {(self.model.genes.identify(name).symbol or name).upper() for name in names}

    def _has_a_synonym(self, cell: str | None) -> bool:
        return any(
            self.model.genes.identify(name).match in (Match.SYNONYM, Match.AMBIGUOUS) for name in _names(cell)
        )

    def _current(self, cell: str | None, site: tuple[str, int] | None) -> str | None:
        found = {name: self.model.genes.identify(name, site) for name in _names(cell)}
        self.ambiguous |= {name: gene.candidates for name, gene in found.items() if gene.candidates}
        return ";".join(sorted({gene.symbol or name for name, gene in found.items()})) or None

    def _entries(self, hits: Hits, **columns: object) -> Entries:
        rows, at = self.model.transcripts, hits.transcript
        return Entries.of(
            hits.allele,
            gene=rows["gene"].take(at),
            transcript=pc.coalesce(rows["refseq"], rows["ensembl"]).take(at),
            transcript_id=self._ids.take(at),
            mark=np.asarray(self._marks.take(at)),
            **columns,
        )

    @cached_property
    def _ids(self) -> pa.Array:
        return unversioned(pc.coalesce(self.model.transcripts["ensembl"], self.model.transcripts["refseq"]))

    @cached_property
    def _marks(self) -> pa.Array:
        return pa.array(list(_MARKS.values())).take(
            pc.index_in(self.model.transcripts["mark"], pa.array(list(_MARKS)))
        )

    @cached_property
    def _transcripts_by_id(self) -> tuple[pa.Array, pa.Array]:
        """RefSeq's and Ensembl's ids, and the model's row for each."""
        ids = unversioned(pa.concat_arrays([self.model.transcripts[name] for name in ("refseq", "ensembl")]))
        return ids.drop_null(), pa.array(np.tile(np.arange(len(self.model.transcripts)), 2)).filter(
            ids.is_valid()
        )


@lru_cache(maxsize=100_000)
def _names(cell: str | None) -> frozenset[str]:
    """An id such as HGNC:1100 is one name, though ClinVar writes a gene as BRCA1:672."""
    if cell and re.fullmatch(r"(?i)\s*(HGNC|GeneID|NCBIGene|Ensembl)(:\w+)+\s*", cell):
        return frozenset([cell.strip()])
    return frozenset(symbols(cell or ""))


def with_genes_and_residues(variants: pd.DataFrame, placer: Placer) -> pd.DataFrame:
    """The variants with their gene and their residue's number, on the best-marked transcript that holds them.

    Where two genes' coding sequences overlap, the variant's own gene chooses between them. A source that
    names one gene, which the model knows to be another, keeps it.
    """
    sites = sites_of(variants)
    own = pd.Series(pd.array(placer.current(as_arrow(variants["gene"]), sites), dtype="str"))
    entries = placer.entries(sites)
    entries = entries[entries.effect == UNKNOWN_EFFECT]
    placed = pd.DataFrame({name: getattr(entries, name) for name in ("variant", "mark", "residue")})
    placed["gene"] = pd.array(entries.gene, dtype="str")
    placed = placed.sort_values("mark", kind="stable").drop_duplicates(["variant", "gene"])
    given = own.to_numpy(object, na_value="")[placed["variant"]]
    is_named = np.array(
        [gene in cell.split(";") for gene, cell in zip(placed["gene"].tolist(), given, strict=True)], bool
    )
    names_another = ~is_named & pd.Series(given, dtype="str").isin(
        placer.model.transcripts["gene"].to_pylist()
    )
    others_are_named = placed["variant"].isin(placed.loc[is_named, "variant"])
    candidates = placed[is_named | ~(names_another.to_numpy() | others_are_named)]
    settled = candidates.drop_duplicates("variant", keep=False).set_index("variant").reindex(own.index)
    return variants.assign(gene=settled["gene"].fillna(own).array, residue=settled["residue"].to_numpy(float))
