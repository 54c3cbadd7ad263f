"""Fills the table of entries from score indexes, for grading and for the cohort alike."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.dbnsfp import Listed
from vepcal_assets.annotation.effects import MISSENSE
from vepcal_assets.annotation.entries import Entries
from vepcal_assets.annotation.lists import DBNSFP_SEPARATORS, Lists
from vepcal_assets.annotation.scores import ScoreColumn
from vepcal_assets.cohort.placement import Placer
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.files.cells import keep_most_damaging
from vepcal_assets.sources.scores.index import IndexedFile, ScoreIndex
from vepcal_assets.sources.scores.keys import Key
from vepcal_assets.sources.scores.proteins import as_short, column
from vepcal_assets.sources.scores.search import Pairs, Search
from vepcal_assets.stats.inputs import Ints
from vepcal_assets.storage.store import Store

Files = tuple[IndexedFile, ...]  # predictors may share theirs


@dataclass(frozen=True)
class Hits:
    """An index's rows for some alleles."""

    files: Files
    asked: Ints  # the allele of each
    rows: Ints
    described: pa.Table  # as `Search.describe` gives them

    def with_genes(self, genes: pa.Array) -> Hits:
        return replace(self, described=self.described.drop_columns("gene").append_column("gene", genes))


class IndexReader:
    def __init__(
        self,
        wanted: Mapping[str, tuple[Predictor, ScoreIndex]],
        consulted: Iterable[ScoreIndex],
        assembly: Assembly | None,
        store: Store,
    ) -> None:
        """The scores of `wanted` are read, under its names. All of `consulted` have a say in the effect."""
        self.wanted, self.assembly = wanted, assembly
        self.indexes = {index.files: index for index in consulted}
        self.searches = {files: Search(files, store) for files in self.indexes}

    def at_sites(self, key: Key) -> dict[Files, Pairs]:
        by_allele = [files for files, index in self.indexes.items() if index.keyed_by == "allele"]
        return {files: self.searches[files].at_sites(key, self.assembly) for files in by_allele}

    def hits(self, sites: Mapping[Files, Pairs]) -> list[Hits]:
        exact = {files: pairs.exact() for files, pairs in sites.items()}
        return [
            Hits(files, p.asked, p.rows, self.searches[files].describe(p.rows)) for files, p in exact.items()
        ]

    def entries(self, hits: Hits) -> Entries:
        """An entry for each transcript of each row."""
        transcripts, marks, changes, genes, proteins = (
            column(hits.described, name) for name in ("transcript", "marks", "change", "gene", "protein")
        )
        listed = Listed(transcripts, marks, as_short(changes), genes, proteins)
        members = listed.members()
        entries = listed.entries(members, hits.asked, np.asarray(hits.described["effect"]))
        for name, (predictor, index) in self.wanted.items():
            if index.files == hits.files:
                found = self.searches[hits.files].scores(index.scores_file, hits.rows)
                scores = np.asarray(found["score"])[members.owners]
                if found["listed"].null_count < len(found):
                    lists = Lists.of(column(found, "listed"), DBNSFP_SEPARATORS)
                    own, _ = ScoreColumn(name, predictor.damaging, predictor.limits).read(
                        members.beside(lists)
                    )
                    scores = np.where((lists.lengths == members.lengths)[members.owners], own, scores)
                entries.scores[name] = scores
        return entries

    def with_protein_scores(
        self, entries: Entries, placer: Placer | None, *, own_changes: bool = False
    ) -> Entries:
        """The joined entries, with scores from the indexes that are keyed by protein change.

        The changes are those that other indexes gave. With `own_changes`, a variant's own are tried first.
        """
        for name, (predictor, index) in self.wanted.items():
            if index.keyed_by == "allele":
                continue
            search, scores = self.searches[index.files], np.full(len(entries), np.nan)
            variants = entries.variant
            for of_file in (True, False) if own_changes else (False,):
                unscored = ~np.isin(variants, variants[~np.isnan(scores)])
                positions = np.flatnonzero((entries.own == of_file) & (entries.effect == MISSENSE) & unscored)
                asked = entries[positions]
                gene = asked.gene
                if placer:  # the file may have a gene under a former symbol
                    theirs = search.gene_names()
                    gene = pc.coalesce(theirs.take(pc.index_in(gene, placer.current(theirs))), gene)
                found = search.by_protein([asked.protein, asked.transcript], gene, asked.change, positions)
                values = np.asarray(search.scores(index.scores_file, found.rows)["score"])
                keep_most_damaging(scores, found.asked, values, predictor.damaging)
            entries.scores[name] = scores
        return entries
