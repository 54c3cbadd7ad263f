"""Finds a block of alleles in the indexes, and puts together what they say of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import MISSENSE, UNKNOWN_EFFECT, matching
from vepcal_assets.annotation.marks import UNMARKED
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.files.cells import tidy
from vepcal_assets.files.coded import Coded
from vepcal_assets.grading.lookup import Found
from vepcal_assets.grading.lookup_genes import ReleaseGenes
from vepcal_assets.sources.scores import ScoreIndex, proteins
from vepcal_assets.sources.scores.keys import SITE_SHIFT, Key, allele_key
from vepcal_assets.sources.scores.proteins import column
from vepcal_assets.sources.scores.search import Pairs, Search
from vepcal_assets.stats.inputs import Bools, Floats, Ints
from vepcal_assets.storage.store import Store

_CODON = 3 << SITE_SHIFT
_NAMES = ("gene", "protein", "transcript", "change")


@dataclass(frozen=True)
class Hits:
    """An index's rows for a block of alleles."""

    asked: Ints  # the allele of each
    rows: Ints
    described: pa.Table  # as `Search.describe` gives them

    def __getitem__(self, name: str) -> pa.Array:
        return column(self.described, name)

    def only(self, chosen: Bools | Ints) -> Hits:
        places = np.arange(len(self.asked))[chosen]
        return Hits(self.asked[places], self.rows[places], self.described.take(places))

    def setting(self, name: str, cells: pa.Array) -> Hits:
        at = self.described.column_names.index(name)
        return replace(self, described=self.described.set_column(at, name, cells))


class Finder:
    def __init__(
        self,
        scales: Mapping[str, ScoreIndex],
        indexes: Sequence[ScoreIndex],
        assembly: Assembly,
        genes: ReleaseGenes,
        store: Store,
    ) -> None:
        self.scales, self.assembly, self.genes = scales, assembly, genes
        consulted = [*(index for index in indexes if index.gives_changes), *scales.values()]
        self.indexes = {index.files: index for index in consulted}  # predictors may share their files
        self.searches = {files: Search(files, store) for files in self.indexes}
        self.compared = self.disagreeing = 0
        self.first_disagreeing = ""

    def find(self, chrom: pa.Array, pos: pa.Array, ref: pa.Array, alt: pa.Array) -> dict[str, Found]:
        contigs, refs, alts = (Coded.of(cells).map(tidy) for cells in (chrom, ref, alt))
        key = allele_key(contigs, Coded.each(pos), refs, alts)
        by_allele = [files for files, index in self.indexes.items() if index.keyed_by == "allele"]
        sites = {files: self.searches[files].at_sites(key, self.assembly) for files in by_allele}
        self._compare_references(Pairs.joined([*sites.values()]), (chrom, pos, ref, alt))

        hits: dict[tuple[object, ...], Hits] = {}
        for files, pairs in sites.items():
            own = self._described(self.searches[files], pairs.exact())
            hits[files] = self._with_genes(own, self.indexes[files], key, [*hits.values()])
        effects = _deciding_effects([*hits.values()], len(pos))
        placed = [own.only(matching(own["change"], r"\d")) for own in hits.values()]
        is_placed, maybe_start = np.zeros((2, len(pos)), bool)
        for own in placed:
            is_placed[own.asked] = True
        for files in by_allele:
            unplaced = hits[files].only(~is_placed[hits[files].asked])
            maybe_start[self._doubtful_methionines(self.searches[files], unplaced, key)] = True

        found = {}
        for name, index in self.scales.items():
            search = self.searches[index.files]
            own = _filled_in(hits[index.files], placed) if index.files in hits else _through(search, placed)
            own, scores = _own_scores(own, search, index)
            named = (own[name] for name in _NAMES)
            found[name] = Found(own.asked, scores, effects[own.asked], maybe_start[own.asked], *named)
        return found

    def _compare_references(self, sites: Pairs, cells: Sequence[pa.Array]) -> None:
        """One index that agrees is enough, since a lifted one can be wrong where the reference changed."""
        disagreeing = np.setdiff1d(sites.asked, sites.asked[sites.same_reference])
        if len(disagreeing) and not self.disagreeing:
            self.first_disagreeing = " ".join(str(part[disagreeing[0]]) for part in cells)
        self.compared += len(np.unique(sites.asked))
        self.disagreeing += len(disagreeing)

    def _described(self, search: Search, pairs: Pairs) -> Hits:
        pairs = pairs[np.argsort(pairs.asked, kind="stable")]
        hits = Hits(pairs.asked, pairs.rows, search.describe(pairs.rows))
        hits = hits.setting("change", proteins.as_short(hits["change"]))
        return hits.setting("gene", proteins.tidy_genes(hits["gene"]))

    def _with_genes(self, hits: Hits, index: ScoreIndex, key: Key, earlier: Sequence[Hits]) -> Hits:
        """The file's own genes; else another index's, for the same residues; else the release's."""
        for other in earlier:
            theirs = other["gene"].take(
                pc.index_in(_allele_and_residues(hits), _allele_and_residues(other), skip_nulls=True)
            )
            hits = hits.setting("gene", pc.coalesce(hits["gene"], theirs))
        is_lacking = pc.and_(hits["gene"].is_null(), proteins.accessions(hits.described).is_valid())
        lacking = key.at(hits.asked[np.asarray(is_lacking)])
        genes = self.genes.of(hits.described, lacking, self.searches[index.files], index.assemblies)
        return hits.setting("gene", genes)

    def _doubtful_methionines(self, search: Search, hits: Hits, key: Key) -> Ints:
        """The alleles with a change such as REVEL's "M/L", unless its transcripts go on at both sides."""
        hits = hits.only(matching(hits["change"], "^M/"))
        is_inside = np.ones(len(hits.asked), bool)
        for step in (-_CODON, _CODON) if len(hits.asked) else ():
            beside = Key(key.names[hits.asked], key.numbers[hits.asked] + step, np.arange(len(hits.asked)))
            sites = search.at_sites(beside, self.assembly)
            theirs: list[set[str]] = [set() for _ in hits.asked]
            lists = search.describe(sites.rows, with_changes=False)["transcript"].to_pylist()
            for at, listed in zip(sites.asked.tolist(), lists, strict=True):
                theirs[at].update((listed or "").split(";"))
            ours = (set((listed or "").split(";")) for listed in hits["transcript"].to_pylist())
            is_inside &= [own <= others for own, others in zip(ours, theirs, strict=True)]
        return hits.asked[~is_inside]


def _allele_and_residues(hits: Hits) -> pa.Array:
    ends = (pc.utf8_slice_codeunits(hits["change"], *span) for span in ((0, 1), (-1,)))
    return pc.binary_join_element_wise(pa.array(hits.asked).cast(pa.string()), *ends, "")


def _deciding_effects(indexes: Sequence[Hits], count: int) -> Ints:
    """Each allele's effect on its MANE transcript, else on its canonical one, else the gravest on any."""
    kinds = UNKNOWN_EFFECT + 1
    best = np.full(count, UNMARKED * kinds + UNKNOWN_EFFECT)
    for hits in indexes:
        np.minimum.at(best, hits.asked, np.asarray(hits["rank"]) * kinds + np.asarray(hits["effect"]))
    return np.asarray(best % kinds)


def _filled_in(hits: Hits, placed: Sequence[Hits]) -> Hits:
    """Rows that say nothing of the protein, as CADD's, take another index's account if it has only one."""
    for other in placed:
        other = other.only(np.bincount(other.asked)[other.asked] == 1)
        is_silent = pc.and_(hits["change"].is_null(), proteins.accessions(hits.described).is_null())
        theirs = pc.if_else(is_silent, pc.index_in(hits.asked, pa.array(other.asked)), None)
        for name in _NAMES:
            hits = hits.setting(name, pc.coalesce(hits[name], other[name].take(theirs)))
    return hits


def _through(search: Search, placed: Sequence[Hits]) -> Hits:
    """A protein-keyed index's rows, each described by the row that gave its allele's protein change."""
    asked = np.concatenate([hits.asked for hits in placed])
    described = pa.concat_tables(hits.described for hits in placed)
    pairs = proteins.through_changes(search, np.arange(len(asked)), described, column(described, "gene"))
    pairs = pairs[np.argsort(asked[pairs.asked], kind="stable")]
    return Hits(asked[pairs.asked], pairs.rows, described.take(pairs.asked))


def _own_scores(hits: Hits, search: Search, index: ScoreIndex) -> tuple[Hits, Floats]:
    """The marked transcript's own score, where there is one; failing that, its gene's other scores."""
    scores, ranks = search.scores(index.scores_file, hits.rows), np.asarray(hits["rank"])
    if (ranks == UNMARKED).all():
        return hits, scores
    best = np.full(hits.asked.max() + 1, UNMARKED)
    np.minimum.at(best, hits.asked, ranks)
    is_deciding = ranks == best[hits.asked]
    own = search.scores(index.scores_file, hits.rows, "own_score") if index.keyed_by == "allele" else scores
    has_own = is_deciding & ~np.isnan(own)
    genes = pc.binary_join_element_wise(
        pa.array(hits.asked).cast(pa.string()), hits["gene"].fill_null(""), " "
    )
    is_missense = np.asarray(hits["effect"]) == MISSENSE
    in_gene = np.asarray(pc.is_in(genes, genes.filter(is_deciding & is_missense)))
    is_other = is_deciding | (in_gene & is_missense)
    kept = np.where(np.isin(hits.asked, hits.asked[has_own]), has_own, is_other)
    return hits.only(kept), np.where(has_own, own, scores)[kept]
