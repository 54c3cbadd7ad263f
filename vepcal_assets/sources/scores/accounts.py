"""What a score file says of each row: its effect, change and marks, and its gene, protein and transcript."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Columns
from vepcal_assets.annotation.dbnsfp import placed_changes
from vepcal_assets.annotation.effects import (
    EFFECTS,
    MISSENSE,
    NOT_MISSENSE,
    SPLICE_SITE,
    UNKNOWN_EFFECT,
    matching,
)
from vepcal_assets.annotation.lists import least
from vepcal_assets.annotation.marks import UNMARKED, listed_marks
from vepcal_assets.annotation.reading import Cells as Text
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.annotation.rows import effects_of_lines
from vepcal_assets.files.bulk import Cells
from vepcal_assets.files.coded import Coded, Codes, combinations
from vepcal_assets.sources.scores.layout import ScoreFile
from vepcal_assets.sources.scores.plain_rows import plain_changes, plain_residues
from vepcal_assets.stats.inputs import Ints

NAMES = ("gene", "protein", "transcript")
SCHEMA = pa.schema({"effect": pa.int64(), "marks": pa.string(), **dict.fromkeys(NAMES, pa.string())})


def described(columns: Columns, cells: Cells) -> tuple[Ints, Coded, Coded]:
    """Each row's position in `EFFECTS`, its protein change and its marks. dbNSFP's two are lists."""
    nothing = Coded.repeated(None, len(cells))
    if not (columns.of_effects or columns.of_marks):
        return np.full(len(cells), UNKNOWN_EFFECT), nothing, nothing
    codes, count, distinct = _combined(cells, columns.headers)
    if columns.is_dbnsfp:
        effects, changes, marks = _of_dbnsfp(columns, distinct, count)
        return effects.take(codes), Coded(codes, changes), Coded.of(marks)[codes]
    effects = _effects(columns, distinct, count)
    if len(columns.changes) == 1 and not columns.of_marks:
        return (
            effects.take(codes),
            cells[columns.changes[0]].map(lambda text: text.cast(pa.string())),
            nothing,
        )

    reading = Reading(columns, distinct, count)
    first = np.unique(reading.lines, return_index=True)[1]
    best = least(reading.marks, reading.lines, count, UNMARKED)
    marks = pa.array(best, mask=best == UNMARKED).cast(pa.string())
    for lists in filter(lambda lists: lists.marks, columns.lists):
        marks = pc.coalesce(marks, reading.listed(lists, first).marks)
    return effects.take(codes), Coded(codes, reading.changes.take(first)), Coded.of(marks)[codes]


def _of_dbnsfp(columns: Columns, cells: Text, count: int) -> tuple[Ints, pa.Array, pa.Array]:
    """The lists stay whole. A row's effect is that of its residues, and a lookup finds the start codons."""
    nulls = pa.nulls(count, pa.string())
    positions, transcripts = (
        pc.coalesce(*map(cells, h), nulls) for h in (columns.positions, columns.transcripts)
    )
    effects = _effects(Columns(residues=columns.residues), cells, count)
    has_no_residues = effects == UNKNOWN_EFFECT
    effects[has_no_residues] = np.where(matching(positions, "^-1"), SPLICE_SITE, NOT_MISSENSE)[
        has_no_residues
    ]
    marks = (
        listed_marks({header: cells(header) for header in columns.marks}, transcripts)
        if columns.marks
        else nulls
    )
    return effects, placed_changes(cells(columns.residues[0]), cells(columns.residues[1]), positions), marks


def effects_of_changes(changes: pa.Array) -> Ints:
    return _effects(Columns(changes=("change",)), lambda _: changes, len(changes))


def accounts(file: ScoreFile, cells: Cells, effects: Ints, marks: Coded) -> tuple[Codes, pa.Table]:
    """Each row's account, as a code and a table."""
    all_alike = effects.min() == effects.max()
    of_effects = (
        Coded(np.zeros(len(effects), np.int32), pa.array(effects[:1], pa.int64()))
        if all_alike
        else Coded(effects.astype(np.int32), pa.array(range(len(EFFECTS))))
    )
    names = [
        cells[file.names[role]] if role in file.names else Coded.repeated(None, len(cells)) for role in NAMES
    ]
    numbers, columns = combinations([of_effects, marks, *names])
    return numbers, pa.table([column.cells() for column in columns], names=SCHEMA.names).cast(SCHEMA)


def _combined(cells: Cells, headers: Sequence[str]) -> tuple[Codes, int, Text]:
    """Each row's combination of these cells, how many there are, and a column's text in each."""
    codes, columns = combinations([cells[header] for header in headers])
    return codes, len(columns[0]), cache(lambda h: columns[headers.index(h)].cells().cast(pa.string()))


def _effects(columns: Columns, cells: Text, count: int) -> Ints:
    is_plain = np.zeros(count, bool)
    if count and len(columns.of_effects) == len(columns.changes) == 1:
        is_plain = plain_changes(cells(columns.changes[0]))
    elif count and len(columns.of_effects) == len(columns.residues) == 2:
        is_plain = plain_residues(*map(cells, columns.residues))
    effects, others = np.full(count, MISSENSE), np.flatnonzero(~is_plain)
    if len(others):
        effects[others] = effects_of_lines(
            Reading(columns, lambda header: cells(header).take(others), len(others))
        )
    return effects
