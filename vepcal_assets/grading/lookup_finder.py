"""Finds a block of alleles in the indexes."""

import threading
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from vepcal_assets.annotation.effects import matching
from vepcal_assets.annotation.entries import Entries
from vepcal_assets.grading.lookup_genes import ReleaseGenes
from vepcal_assets.sources.scores import proteins
from vepcal_assets.sources.scores.entries import Hits, IndexReader
from vepcal_assets.sources.scores.keys import SITE_SHIFT, Key
from vepcal_assets.sources.scores.proteins import column
from vepcal_assets.sources.scores.search import Pairs
from vepcal_assets.stats.inputs import Bools, Ints

_CODON = 3 << SITE_SHIFT


class Finder:
    def __init__(self, reader: IndexReader, genes: ReleaseGenes | None) -> None:
        """`genes` stands in for a transcript model."""
        self.reader, self.genes = reader, genes
        self.compared = self.disagreeing = 0
        self.first_disagreeing = ""
        self._counting = threading.Lock()

    def find(self, key: Key, cells: Sequence[pa.Array]) -> tuple[list[Entries], Bools, Bools]:
        """Each index's entries, the rows that may change a start codon, and those with a wrong reference.

        `cells` are every row's chromosome, position and alleles, as the file has them.
        """
        sites = self.reader.at_sites(key)
        is_placed, maybe_start, wrong_reference = np.zeros((3, len(cells[0])), bool)
        wrong_reference[self._wrong_references(Pairs.joined([*sites.values()]), cells)] = True
        found = self.reader.hits(sites)
        if self.genes:
            found = [self._with_genes(self.genes, hits, key) for hits in found]

        for hits in found:
            is_placed[hits.asked[matching(column(hits.described, "change"), r"\d")]] = True
        for hits in found:
            maybe_start[self._doubtful_methionines(hits, ~is_placed, key)] = True
        return [self.reader.entries(hits) for hits in found], maybe_start, wrong_reference

    def _wrong_references(self, sites: Pairs, cells: Sequence[pa.Array]) -> Ints:
        """One index that agrees is enough, since a lifted one can be wrong where the reference changed."""
        disagreeing = np.setdiff1d(sites.asked, sites.asked[sites.same_reference])
        with self._counting:
            if len(disagreeing) and not self.disagreeing:
                self.first_disagreeing = " ".join(str(part[disagreeing[0]]) for part in cells)
            self.compared += len(np.unique(sites.asked))
            self.disagreeing += len(disagreeing)
        return disagreeing

    def _with_genes(self, genes: ReleaseGenes, hits: Hits, key: Key) -> Hits:
        """A score file that names no genes takes them from the release."""
        lacks_gene = np.asarray(hits.described["gene"].is_null()) & np.asarray(
            proteins.accessions(hits.described).is_valid()
        )
        search, index = self.reader.searches[hits.files], self.reader.indexes[hits.files]
        return hits.with_genes(
            genes.of(hits.described, key.of_rows(hits.asked[lacks_gene]), search, index.assemblies)
        )

    def _doubtful_methionines(self, hits: Hits, unplaced: Bools, key: Key) -> Ints:
        """The alleles with a change such as REVEL's "M/L", unless its transcripts go on at both sides."""
        chosen = unplaced[hits.asked] & matching(column(hits.described, "change"), "^M/")
        asked, search = hits.asked[chosen], self.reader.searches[hits.files]
        ours = [
            set((listed or "").split(";"))
            for listed in hits.described["transcript"].filter(chosen).to_pylist()
        ]
        is_inside = np.ones(len(asked), bool)
        for step in (-_CODON, _CODON) if len(asked) else ():
            own = key.of_rows(asked)
            beside = Key(own.names, own.numbers + step, np.arange(len(asked)))
            sites = search.at_sites(beside, self.reader.assembly)
            theirs: list[set[str]] = [set() for _ in asked]
            lists = search.describe(sites.rows, with_changes=False)["transcript"].to_pylist()
            for at, listed in zip(sites.asked.tolist(), lists, strict=True):
                theirs[at].update((listed or "").split(";"))
            is_inside &= [own <= others for own, others in zip(ours, theirs, strict=True)]
        return asked[~is_inside]
