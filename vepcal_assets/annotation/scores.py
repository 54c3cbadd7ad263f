"""Reads a file's own scores, and puts each on the entry of its transcript."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import ListColumns
from vepcal_assets.annotation.effects import MISSENSE, UNKNOWN_EFFECT, matching
from vepcal_assets.annotation.entries import Entries, Flaw
from vepcal_assets.annotation.lists import DBNSFP_SEPARATORS, Lists, codes, paired
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.config.predictors import CATALOGUE, field_name
from vepcal_assets.files.cells import VERDICT_AND_SCORE, beyond_limits, keep_most_damaging, numbers_in
from vepcal_assets.files.stretches import holds_any
from vepcal_assets.stats.inputs import Bools, Direction, Floats, Ints

# VEP's words for a column that dbNSFP lacks, PolyPhen's failure and --custom values left out; and others'.
_NO_SCORE = pa.array(["invalid_field", "unknown(0)", "...", "missing"])
_CODES = (-1, -9, -99, -999, -9999, 999, 9999, -(2**31))  # for missing, where they cannot be scores


@dataclass(frozen=True)
class ScoreColumn:
    header: str
    damaging: Direction
    limits: tuple[float, float] | None
    by_transcript: bool = False  # even a lone score is that of the transcript which dbNSFP lists beside it

    @classmethod
    def of(
        cls, header: str, key: str, damaging: Direction, limits: tuple[float, float] | None
    ) -> ScoreColumn:
        """`key` is the catalogue's name for the predictor, if it has one."""
        entry = CATALOGUE.get(key)
        of_dbnsfp = (
            entry and entry.substitutions_only and field_name(header) == field_name(entry.dbnsfp or "")
        )
        return cls(header, damaging, limits, bool(of_dbnsfp))

    def read(self, cells: pa.Array) -> tuple[Floats, Ints]:
        """Each cell's most damaging score, and its `Flaw`. The cells have decimal points."""
        coded = pc.dictionary_encode(cells, null_encoding="encode")
        distinct = pc.if_else(pc.is_in(coded.dictionary, _NO_SCORE), None, coded.dictionary)
        values, owners, not_numbers = numbers_in(distinct)
        is_code = np.isin(values, _CODES) & beyond_limits(values, self.limits or (-998, 998))[0]
        unreadable = not_numbers | (beyond_limits(values, self.limits)[0] & ~is_code)

        scores, flaws = np.full(len(distinct), np.nan), np.full(len(distinct), Flaw.NONE)
        keep_most_damaging(
            scores, owners, np.where(is_code | unreadable, np.nan, values + 0.0), self.damaging
        )
        if self.damaging == "low" and holds_any(distinct, "("):  # VEP gives PolyPhen-2 a third decimal
            flaws[matching(distinct, VERDICT_AND_SCORE)] = Flaw.TWO_DECIMALS
        flaws[owners[is_code]] = Flaw.CODE_FOR_MISSING
        flaws[owners[unreadable]] = Flaw.UNREADABLE
        indices = np.asarray(coded.indices, np.int64)
        return scores.take(indices), flaws.take(indices)


@dataclass(frozen=True)
class Scores:
    """A column in each of a reading's entries."""

    column: ScoreColumn
    cells: pa.Array
    values: Floats
    flaws: Ints

    @classmethod
    def of(cls, column: ScoreColumn, cells: pa.Array) -> Scores:
        return cls(column, cells, *column.read(cells))

    def without_codes(self, is_code: Bools) -> Scores:
        values, flaws = (
            np.where(is_code, np.nan, self.values),
            np.where(is_code, Flaw.CODE_FOR_MISSING, self.flaws),
        )
        return Scores(self.column, pc.if_else(is_code, None, self.cells), values, flaws)


def scored_entries(reading: Reading, own: Entries, scores: Mapping[str, Scores]) -> list[Entries]:
    """The reading's `own` entries and those of dbNSFP's lists, with each predictor's scores."""
    values = {name: found.values.copy() for name, found in scores.items()}
    listed = []
    for lists in reading.columns.lists:
        is_only = len(reading.columns.lists) == 1
        names = [
            n
            for n, s in scores.items()
            if is_only or s.column.header.startswith("dbNSFP_") == lists.of_snpsift
        ]
        members = _Members(reading, own, lists)
        for name in names:
            moved = members.take_scores(name, scores[name])
            values[name][moved] = np.nan
        listed.append(members.entries)
    flaws = {name: found.flaws for name, found in scores.items()}
    return [replace(own, scores=values, flaws=flaws), *listed]


class _Members:
    """The entries of dbNSFP's transcripts. VEP repeats the lists on each of its own; one copy will do."""

    def __init__(self, reading: Reading, own: Entries, lists: ListColumns) -> None:
        has_lists = np.array(reading.first_of(lists.transcripts).is_valid())
        for header in lists.marks:  # a lone word may be another annotator's mark
            has_lists |= matching(reading.column(header), f"[{DBNSFP_SEPARATORS}]")
        self.carriers = np.flatnonzero(has_lists & (own.effect == MISSENSE))

        same = own.variant[self.carriers]
        for cells in (reading.genes, *map(reading.column, (*lists.transcripts, *lists.marks))):
            same = paired(same, codes(cells.take(self.carriers)))
        _, first, self._copy_of = np.unique(same, return_index=True, return_inverse=True)
        first = self.carriers[first]
        listed = reading.listed(lists, first)
        self._members = listed.members()
        effects = np.full(len(first), UNKNOWN_EFFECT)  # the lists only say whose each score is
        self.entries = listed.entries(self._members, own.variant[first], effects)

    def take_scores(self, name: str, scores: Scores) -> Ints:
        """Gives the members their scores, and returns the entries whose lists lined up."""
        lists, lengths = Lists.of(scores.cells.take(self.carriers), DBNSFP_SEPARATORS), self._members.lengths
        aligned = lists.lengths == lengths[self._copy_of]
        aligned &= lists.lengths > (0 if scores.column.by_transcript else 1)
        shift = (lengths.cumsum() - lengths)[self._copy_of] - (lists.lengths.cumsum() - lists.lengths)
        kept = np.flatnonzero(aligned[lists.owners])
        values, _ = scores.column.read(lists.members.take(kept))
        of_members = np.full(len(self.entries), np.nan)
        keep_most_damaging(of_members, kept + shift[lists.owners[kept]], values, scores.column.damaging)
        self.entries.scores[name] = of_members
        return np.asarray(self.carriers[aligned])
