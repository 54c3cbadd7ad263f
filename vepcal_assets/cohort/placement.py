"""The transcript model as a reader for the table of entries, and the cohort's genes and residues from it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.decide import decide
from vepcal_assets.annotation.effects import MISSENSE, SPLICE_SITE, START_LOST, STOP_LOST, UNKNOWN_EFFECT
from vepcal_assets.annotation.entries import Entries, unversioned
from vepcal_assets.annotation.joining import joined
from vepcal_assets.annotation.lists import firsts
from vepcal_assets.annotation.marks import CANONICAL, MANE_PLUS_CLINICAL, MANE_SELECT
from vepcal_assets.annotation.rows import deciding_effects
from vepcal_assets.cohort.funnel import Selection
from vepcal_assets.cohort.genes import symbols
from vepcal_assets.files.cells import as_arrow, as_text, split_members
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
_NOT_IN_MODEL = -1  # in place of a transcript's row

Sites = tuple[Coded, Ints]  # each variant's chromosome and position, which is below 1 where it is unknown


def sites_of(variants: pd.DataFrame) -> Sites:
    return Coded.of(as_arrow(variants["chrom"])), variants["pos"].to_numpy(np.int64, na_value=0)


class _Current(NamedTuple):
    symbols: str | None  # of a cell's genes, joined by ";"
    has_a_synonym: bool


class Placer:
    """Give it sites only if they are on the model's assembly. Names hold on either."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.ambiguous: dict[str, tuple[str, ...]] = {}  # the names met so far that several genes share
        self._anywhere = lru_cache(maxsize=100_000)(self._current)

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

    def identified(
        self, sources: Iterable[Entries], sites: Sites | None, placed: Entries | None
    ) -> list[Entries]:
        """Other sources' entries under the model's names, and the model's own entries beside them.

        Its own are the `placed` ones, and one for each further transcript of its that a source names.
        """
        placed = Entries.of(np.zeros(0, np.int64)) if placed is None else placed
        is_coding = placed.effect == UNKNOWN_EFFECT
        count = len(self.model.transcripts)
        placed_pairs = (placed.variant * count + self._rows_of(placed.transcript_id))[is_coding]
        found = []
        for source in sources:
            rows = self._rows_of(source.transcript_id)
            is_placed = np.asarray(pc.is_in(source.variant * count + rows, pa.array(placed_pairs)))
            is_further = (rows != _NOT_IN_MODEL) & ~is_placed
            further = self._entries(Hits(source.variant[is_further], rows[is_further]))
            found.append(self._renamed(source, rows, sites))
            found.append(replace(further, transcript=pa.nulls(len(further), pa.string())))
        return [*found, placed]

    def _renamed(self, entries: Entries, rows: Ints, sites: Sites | None) -> Entries:
        """By current symbols, and by the model's id for the transcripts that are in these of its rows."""
        at = (sites[0][entries.variant], sites[1][entries.variant]) if sites else None
        ids = self._ids.take(pa.array(rows, mask=rows == _NOT_IN_MODEL))
        return replace(
            entries,
            gene=self.current(entries.gene, at),
            transcript_id=pc.coalesce(ids, entries.transcript_id),
            splicing_genes=self.current(entries.splicing_genes, at),
        )

    def current(self, cells: pa.Array, sites: Sites | None = None) -> pa.Array:
        """Cells of genes with each name as its current symbol. A name that matches no one gene stays.

        One gene's former symbol can be another's, so with `sites` it counts only where its gene lies.
        """
        if cells.null_count == len(cells):
            return cells
        is_current = pc.is_in(cells, self.model.transcripts["gene"])  # as most are, which need no more work
        coded = Coded.of(pc.if_else(is_current, None, cells))
        found = [self._anywhere(cell) for cell in coded.values.to_pylist()]
        renamed = pa.array([cell.symbols for cell in found], pa.string()).take(coded.codes)
        renamed = pc.if_else(is_current, cells, renamed)
        if not sites:
            return renamed
        has_a_synonym = np.array([cell.has_a_synonym for cell in found], bool)
        depends_on_site = coded.spread(has_a_synonym) & (sites[1] > 0)
        rows = np.flatnonzero(depends_on_site)
        given = zip(
            cells.take(rows).to_pylist(),
            sites[0][rows].cells().to_pylist(),
            sites[1][rows].tolist(),
            strict=True,
        )
        there = [self._current(cell, (chrom, pos)).symbols for cell, chrom, pos in given]
        return pc.replace_with_mask(renamed, depends_on_site, pa.array(there, pa.string()))

    def with_current_genes(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A table with its column of genes, if it has one, by their current symbols."""
        if "gene" not in rows:
            return rows
        return rows.assign(gene=pd.array(self.current(as_arrow(rows["gene"])), dtype="str"))

    def current_set(self, names: Iterable[str]) -> set[str]:
        """The same for a set of upper-case names."""
        return {(self.model.genes.identify(name).symbol or name).upper() for name in names}

    def _current(self, cell: str | None, site: tuple[str, int] | None = None) -> _Current:
        current, has_a_synonym = set(), False
        for name in symbols(cell or ""):
            gene = self.model.genes.identify(name, site)
            current.add(gene.symbol or name)
            has_a_synonym |= gene.match in (Match.SYNONYM, Match.AMBIGUOUS)
            if gene.candidates:
                self.ambiguous[name] = gene.candidates
        return _Current(";".join(sorted(current)) or None, has_a_synonym)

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

    def _rows_of(self, transcript_ids: pa.Array) -> Ints:
        coded, row_of_id = Coded.of(transcript_ids), self._row_of_id
        rows = [row_of_id.get(name, _NOT_IN_MODEL) for name in coded.values.to_pylist()]
        return coded.spread(np.array(rows, np.int64))

    @cached_property
    def _row_of_id(self) -> dict[str, int]:
        """For RefSeq's ids and Ensembl's."""
        rows: dict[str, int] = {}
        for column in ("refseq", "ensembl"):
            for row, name in enumerate(unversioned(self.model.transcripts[column]).to_pylist()):
                if name:
                    rows.setdefault(name, row)
        return rows


def place(selection: Selection, placer: Placer) -> None:
    """Gives the variants their genes and residues, and leaves out those to which grading gives no points."""
    entries = placer.entries(sites_of(selection.variants))
    selection.variants = _with_genes_and_residues(selection.variants, entries, placer)
    selection.keep_missense(_effects_by_the_model(entries, len(selection.variants)))


def _effects_by_the_model(entries: Entries, count: int) -> Ints:
    """What grading would make of variants that their source calls missense, given the model's entries."""
    nulls = entries[entries.effect < MISSENSE]
    rows = np.unique(nulls.variant)
    own = Entries.of(rows, row=rows, effect=MISSENSE)
    decision = decide(joined([own, nulls], file_gives_effects=True), count)
    effects = np.full(count, MISSENSE)
    effects[rows] = deciding_effects(decision)[rows]
    return effects


def _with_genes_and_residues(variants: pd.DataFrame, entries: Entries, placer: Placer) -> pd.DataFrame:
    """The variants with their gene and their residue's number, on the best-marked transcript that holds them.

    Where two genes' coding sequences overlap, the variant's own gene chooses between them. A source that
    names one gene, which the model knows to be another, keeps it. `entries` are the model's for them.
    """
    own = placer.current(as_arrow(variants["gene"]), sites_of(variants))
    coding = np.flatnonzero(entries.effect == UNKNOWN_EFFECT)
    placed = entries[coding[firsts(entries.by_gene.numbers[coding], entries.mark[coding])]]

    given = own.take(placed.variant)
    names, of_entry = split_members(given, ";")
    is_named = np.zeros(len(placed), bool)
    is_named[of_entry[np.asarray(pc.equal(names, placed.gene.take(of_entry)))]] = True
    names_a_known_gene = np.asarray(pc.is_in(given, placer.model.transcripts["gene"], skip_nulls=True))
    may_be = is_named | ~(names_a_known_gene | placed.by_variant.any(is_named))

    candidates = np.bincount(placed.variant[may_be], minlength=len(variants))
    entry = np.zeros(len(variants), np.int64)
    entry[placed.variant[may_be]] = np.flatnonzero(may_be)
    sole = pa.array(entry, mask=candidates != 1)
    return variants.assign(
        gene=as_text(pc.coalesce(placed.gene.take(sole), own), variants.index),
        residue=np.asarray(pa.array(placed.residue).take(sole), float),
    )
