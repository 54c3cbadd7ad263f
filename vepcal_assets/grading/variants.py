"""A block's missense variants, and the scores that they are offered, whatever kind of file they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import EffectColumns
from vepcal_assets.annotation.effects import MISSENSE, UNKNOWN_EFFECT, residue_pairs
from vepcal_assets.annotation.lists import DBNSFP_SEPARATORS, Lists, codes, holds_any, least, paired
from vepcal_assets.annotation.marks import DBNSFP_MARK, UNMARKED, ranks_of
from vepcal_assets.grading.block import Block
from vepcal_assets.grading.lookup import Found
from vepcal_assets.grading.reasons import OVERRULED, Reason
from vepcal_assets.grading.transcripts import Entries, Places, matches, unversioned
from vepcal_assets.stats.inputs import Bools, Floats, Ints


@dataclass(frozen=True)
class ListColumns:
    """The headers of dbNSFP's lists that say whose each score in its other lists is."""

    transcripts: str | None
    genes: str | None
    marks: tuple[str, ...]

    @property
    def headers(self) -> list[str]:
        return [*filter(None, (self.transcripts, self.genes)), *self.marks]


@dataclass(frozen=True)
class Offers:
    places: Places
    offered: Bools
    scores: Floats
    changes: pa.Array | None = None  # where the scores were looked up


class Variants:
    def __init__(
        self, block: Block, columns: EffectColumns, found: Mapping[str, Found], *, scored: bool, assume: bool
    ) -> None:
        """`found` has the scores that were looked up, and `scored` says whether the file has others."""
        self.block, self.columns, count = block, columns, len(block.rows)
        live = block.barred == Reason.NONE
        self.reasons = np.where(live, Reason.UNKNOWN_EFFECT, block.barred).astype(np.int64)
        if not columns and not scored:  # hardly any of a genome's variants are in a score file
            self.reasons[live] = Reason.NO_SCORE
            live &= np.isin(
                np.arange(count), np.concatenate([hits.rows for hits in found.values()]), kind="table"
            )
        self._kept = kept = np.flatnonzero(live[block.owners])
        self.row_cells = cache(lambda header: block.cells(header).take(kept))
        self.row_items: Ints = block.owners[self._kept]
        transcripts = columns.read(self.row_cells, len(self._kept))
        self.items: Ints = self.row_items[transcripts.rows]  # of each entry

        effects = transcripts.effects
        if not columns:
            effects = _looked_up_effects(found, count)[self.items]
        unknown = effects == UNKNOWN_EFFECT
        # Nothing shows that these are missense, unless a predictor that scores nothing else has a score.
        self.presumed = np.zeros(count, bool)
        self.presumed[self.items] = unknown & (not columns and not assume)
        if assume or not columns:
            unknown &= least(effects, self.items, count, UNKNOWN_EFFECT)[self.items] == UNKNOWN_EFFECT
            effects = np.where(unknown, MISSENSE, effects)
        variants, ranks = block.variants[self.items], transcripts.ranks
        if columns.marks and columns.transcripts:  # of two annotations, one may have the marks for both
            ids = transcripts.spread(columns.transcripts[0], self.row_cells(columns.transcripts[0]))
            same = paired(variants, codes(unversioned(ids)))
            ranks = np.where(ids.is_valid(), least(ranks, same, len(same), UNMARKED)[same], ranks)
        self.transcripts = transcripts = replace(transcripts, effects=effects, ranks=ranks)
        self.worst_effects = least(effects, self.items, count, UNKNOWN_EFFECT) if columns else None

        groups, decided = self.transcripts.decide(variants)
        names = [*map(self.cells, columns.transcripts)] or [pa.nulls(len(groups), pa.string())]
        names += map(self.cells, columns.marks)
        self.entries = Entries(
            variants, groups, decided == MISSENSE, transcripts.ranks, transcripts.genes, names
        )
        self.reasons[self.items[effects != UNKNOWN_EFFECT]] = Reason.NOT_MISSENSE
        overruling = least(
            decided[effects == MISSENSE], self.items[effects == MISSENSE], count, UNKNOWN_EFFECT
        )
        self.reasons[self.items[effects == MISSENSE]] = OVERRULED[overruling[self.items[effects == MISSENSE]]]
        self.reasons[self.items[self.entries.graded]] = Reason.NONE
        for hits in found.values():
            doubtful = hits.rows[hits.maybe_start & (not columns and not assume)]
            self.reasons[doubtful[self.reasons[doubtful] == Reason.NONE]] = Reason.MAYBE_START
        self._lists: dict[ListColumns, tuple[Lists, Places]] = {}

    def cells(self, header: str) -> pa.Array:
        """A column's text in each entry."""
        return self.transcripts.spread(header, self.row_cells(header))

    def predictions(self, header: str) -> pa.Array:
        """Beside `row_items`."""
        return self.block.predictions(header).take(self._kept)

    def score_cells(self, header: str) -> tuple[pa.Array, Ints]:
        """A column's text in each graded entry, and the items whose score may be another allele's."""
        cells, unassigned = self.block.scores(header, self.worst_effects)
        return self.transcripts.spread(header, cells.take(self._kept)).take(self.entries.graded), unassigned

    @cached_property
    def candidates(self) -> tuple[Ints, Ints]:
        """Pairs of an item and a gene's group. Of several genes, only those marked best can give points."""
        items, tiers = self.items[self.entries.graded], self.transcripts.tiers[self.entries.graded]
        best = tiers == least(tiers, items, len(self.reasons), UNMARKED)[items]
        items, groups = items[best], self.entries.groups[self.entries.graded][best]
        distinct = np.unique(paired(items, groups), return_index=True)[1]
        return items[distinct], groups[distinct]

    def placed(
        self, cells: pa.Array, columns: ListColumns, *, per_transcript: bool
    ) -> tuple[Places, Bools, pa.Array, Ints]:
        """Places, whether each is offered, its text, and which of `score_cells` that came from.

        With `per_transcript`, even a lone score is that of the transcript which dbNSFP lists beside it.
        """
        whole, sources = self.entries.whole, np.arange(len(cells))
        if not (columns.transcripts or columns.marks):
            return whole, whole.usable, cells, sources
        members, places = self._listed(columns)
        lists = Lists.of(cells, DBNSFP_SEPARATORS)
        aligned = (lists.lengths == members.lengths) & (lists.lengths > (0 if per_transcript else 1))
        offered = np.concatenate([~aligned, aligned[members.owners]])
        text = pc.if_else(offered, pa.concat_arrays([cells, members.beside(lists)]), None)
        return places, offered, text, np.concatenate([sources, members.owners])

    def _listed(self, columns: ListColumns) -> tuple[Lists, Places]:
        if columns not in self._lists:
            lists = {
                header: Lists.of(self.score_cells(header)[0], DBNSFP_SEPARATORS) for header in columns.headers
            }
            members = lists[columns.transcripts or columns.marks[0]]
            count = len(members.owners)
            ids, genes = (
                members.beside(lists[header]) if header else pa.nulls(count, pa.string())
                for header in (columns.transcripts, columns.genes)
            )
            ranks = ranks_of([(h, members.beside(lists[h])) for h in columns.marks], DBNSFP_MARK, count)
            listed = self.entries.listed(self.entries.graded[members.owners], ids, genes, ranks)
            self._lists[columns] = members, self.entries.whole + listed
        return self._lists[columns]

    def looked_up(self, found: Found) -> Offers:
        """A place for each of a score file's transcripts, in each graded entry of the same allele."""
        transcripts = Lists.of(found.transcripts.fill_null("."), ";")
        at, members = matches(self.items[self.entries.graded], found.rows[transcripts.owners])
        carriers, hits = self.entries.graded[at], transcripts.owners[members]
        ranks = np.full(len(hits), UNMARKED)
        places = self.entries.listed(
            carriers, transcripts.members.take(members), found.genes.take(hits), ranks
        )
        changes = found.changes.take(hits)
        # Other residues show another reading frame, and so the score of another change.
        alike = pc.equal(residue_pairs(changes), residue_pairs(self.transcripts.changes.take(places.entries)))
        return Offers(places, np.asarray(alike.fill_null(True)), found.scores[hits], changes)

    def proteins(self, header: str | None, found: Mapping[str, Found]) -> pa.Array:
        """Each entry's accession, for thresholds that know proteins and no genes."""
        changes = self.transcripts.changes
        known = [self.cells(header)] if header else []
        if holds_any(changes, ":"):
            known += pc.extract_regex(changes, "^(?P<accession>[^:;]+):[^:;]+$").flatten()
        for hits in found.values():
            known.append(hits.proteins.take(pc.index_in(pa.array(self.items), pa.array(hits.rows))))
        return reduce(pc.coalesce, known, pa.nulls(len(changes), pa.string()))


def _looked_up_effects(found: Mapping[str, Found], count: int) -> Ints:
    """Score files mark no transcript, so a null effect in any of them decides."""
    effects = np.full(count, UNKNOWN_EFFECT)
    for hits in found.values():
        np.minimum.at(effects, hits.rows, hits.effects)
    return effects
