"""Which transcript's score counts: the deciding one's own, else the most damaging of the gene's others."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.lists import firsts, least
from vepcal_assets.annotation.marks import UNMARKED
from vepcal_assets.stats.inputs import Bools, Direction, Floats, Ints, sign

_UNLISTED = UNMARKED + 1  # the rank of a transcript that only the source of scores knows


@dataclass(frozen=True)
class Places:
    """Where scores can stand: in an entry's cell as a whole, or at one transcript's place in a list."""

    entries: Ints  # the entry that the score would be for
    usable: Bools  # not on a transcript that is known to be of another effect or gene
    ranks: Ints
    transcripts: pa.Array
    genes: pa.Array

    def __add__(self, other: Places) -> Places:
        pairs = ([getattr(self, field.name), getattr(other, field.name)] for field in fields(self))
        return Places(
            *(pa.concat_arrays(p) if isinstance(p[0], pa.Array) else np.concatenate(p) for p in pairs)
        )


@dataclass(frozen=True)
class Entries:
    """A block's entries, one for each variant and transcript, once their effects are decided."""

    variants: Ints
    groups: Ints  # a number for each variant and gene
    missense: Bools  # on this transcript, and on the one that decides
    ranks: Ints
    genes: pa.Array
    names: Sequence[pa.Array]  # the transcript's id, then other ids for it, such as a MANE pair's

    @cached_property
    def graded(self) -> Ints:
        return np.flatnonzero(self.missense)

    @cached_property
    def whole(self) -> Places:
        """A place for each graded entry."""
        at = self.graded
        return Places(at, np.ones(len(at), bool), self.ranks[at], self.names[0].take(at), self.genes.take(at))

    def listed(self, carriers: Ints, transcripts: pa.Array, genes: pa.Array, ranks: Ints) -> Places:
        """Places for the members of lists in the entries `carriers`, given what the lists say of each."""
        homes = self._entries_named(self.variants[carriers], transcripts)
        known = homes >= 0
        entries = np.where(known, homes, carriers)
        own_genes = self.genes.take(entries)
        same_gene = pc.equal(own_genes, genes)
        # A list with no member of the entry's gene may just have an older symbol for it.
        names_the_gene = np.isin(carriers, carriers[np.asarray(same_gene.fill_null(False))])
        other_gene = ~known & names_the_gene & ~np.asarray(same_gene.fill_null(True))
        is_one_gene = pc.invert(pc.match_substring(own_genes, ";")).fill_null(False)
        return Places(
            entries,
            self.missense[entries] & ~other_gene,
            np.minimum(ranks + (ranks == UNMARKED), np.where(known, self.ranks[entries], _UNLISTED)),
            pc.if_else(known, self.names[0].take(entries), transcripts),
            pc.if_else(is_one_gene, own_genes, pc.coalesce(genes, own_genes)),
        )

    def choose(self, places: Places, offered: Bools, scores: Floats, damaging: Direction) -> Ints:
        """The place whose score counts, for each variant and gene that has one."""
        offered = offered & places.usable
        groups, count = self.groups[places.entries], len(self.groups)
        deciding = np.minimum(
            least(self.ranks[self.graded], self.groups[self.graded], count, _UNLISTED),
            least(places.ranks[offered], groups[offered], count, _UNLISTED),
        )
        scored = np.flatnonzero(offered & ~np.isnan(scores))
        groups, ranks = groups[scored], places.ranks[scored]
        return scored[firsts(groups, ranks != deciding[groups], -sign(damaging) * scores[scored], ranks)]

    def _entries_named(self, variants: Ints, transcripts: pa.Array) -> Ints:
        """The variant's entry for each transcript, or -1."""
        coded = pc.dictionary_encode(unversioned(transcripts))
        count = len(coded.dictionary)
        order = np.argsort(~self.missense, kind="stable")  # SnpEff may list a transcript twice
        numbers = [pc.index_in(unversioned(names.take(order)), coded.dictionary) for names in self.names]
        named = np.asarray(pa.concat_arrays(numbers).fill_null(-1))
        entries = np.tile(order, len(self.names))[named >= 0]
        keys, first = np.unique(self.variants[entries] * count + named[named >= 0], return_index=True)
        wanted = np.where(coded.is_valid(), variants * count + np.asarray(coded.indices.fill_null(0)), -1)
        return np.asarray(np.append(entries[first], -1)[pd.Index(keys).get_indexer(pd.Index(wanted))])


def unversioned(transcripts: pa.Array) -> pa.Array:
    return pc.list_element(pc.split_pattern(transcripts, ".", max_splits=1), 0)


def matches(owners: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Every pair of positions at which `owners` and `wanted` have the same number."""
    order = np.argsort(owners, kind="stable")
    starts, ends = (np.searchsorted(owners[order], wanted, side) for side in ("left", "right"))
    counts = ends - starts
    of_wanted = np.repeat(np.arange(len(wanted)), counts)
    return order[np.arange(len(of_wanted)) + (starts - counts.cumsum() + counts)[of_wanted]], of_wanted
