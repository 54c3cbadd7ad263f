"""What a score file says of each row: its effect and change, and its gene, protein and transcript."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import EffectColumns
from vepcal_assets.annotation.effects import EFFECTS, NOT_MISSENSE, UNKNOWN_EFFECT
from vepcal_assets.annotation.lists import DBNSFP_SEPARATORS, Lists
from vepcal_assets.annotation.marks import UNMARKED, marked_members
from vepcal_assets.files.bulk import Cells
from vepcal_assets.files.coded import Coded, Codes, combinations
from vepcal_assets.sources.scores.layout import ScoreFile
from vepcal_assets.stats.inputs import Ints

NAMES = ("gene", "protein", "transcript")
SCHEMA = pa.schema({"effect": pa.int64(), "rank": pa.int64(), **dict.fromkeys(NAMES, pa.string())})


def _combined(cells: Cells, headers: Sequence[str]) -> tuple[Codes, int, Callable[[str], pa.Array]]:
    """Each row's combination of these cells, how many there are, and a column's text in each."""
    codes, columns = combinations([cells[header] for header in headers])
    return codes, len(columns[0]), cache(lambda h: columns[headers.index(h)].cells().cast(pa.string()))


def effects_and_changes(columns: EffectColumns, cells: Cells) -> tuple[Ints, Coded]:
    """Each row's position in `EFFECTS`, and its protein change."""
    if not columns:
        return np.full(len(cells), UNKNOWN_EFFECT), Coded.repeated(None, len(cells))
    codes, count, distinct = _combined(cells, columns.headers)
    effects = columns.effects(distinct, count)
    if columns.residues:  # a file of residues has them for every substitution
        effects[effects == UNKNOWN_EFFECT] = NOT_MISSENSE
    if len(columns.changes) == 1 and not columns.marks:
        return effects.take(codes), cells[columns.changes[0]].map(lambda text: text.cast(pa.string()))
    return effects.take(codes), Coded(codes, columns.describe(distinct, count)[1])


def effects_of_changes(changes: pa.Array) -> Ints:
    return EffectColumns(changes=("change",)).effects(lambda _: changes, len(changes))


def accounts(file: ScoreFile, cells: Cells, effects: Ints) -> tuple[Codes, pa.Table]:
    """Each row's account, as a code and a table. Of dbNSFP's lists, only the deciding members stay."""
    headers = [*file.names.values(), *file.effects.dbnsfp_marks]
    all_alike = effects.min() == effects.max()
    of_effects = (
        Coded(np.zeros(len(effects), np.int32), pa.array(effects[:1], pa.int64()))
        if all_alike
        else Coded(effects.astype(np.int32), pa.array(range(len(EFFECTS))))
    )
    numbers, (effect, *columns) = combinations([of_effects, *(cells[header] for header in headers)])
    distinct = {h: column.cells().cast(pa.string()) for h, column in zip(headers, columns, strict=True)}
    names = {role: distinct[header] for role, header in file.names.items()}
    marks = {header: distinct[header] for header in file.effects.dbnsfp_marks}
    rank = np.full(len(effect), UNMARKED)
    for header, mark in marks.items():
        rank = np.minimum(
            rank, marked_members(Lists.of(mark, DBNSFP_SEPARATORS), marks.__getitem__, [header])[1]
        )
    if marks:
        names = {role: _deciding_members(listed, marks) for role, listed in names.items()}
    nulls = pa.nulls(len(effect), pa.string())
    return numbers, pa.table(
        [effect.cells(), rank, *(names.get(role, nulls) for role in NAMES)], schema=SCHEMA
    )


def on_marked_transcripts(columns: EffectColumns, cells: Cells, header: str) -> Coded:
    """A column of dbNSFP, with only the MANE or canonical transcript's members where its lists line up."""
    if not pc.any(pc.match_substring(cells[header].values.cast(pa.string()), ";")).as_py():
        return cells[header]
    codes, _, distinct = _combined(cells, [header, *columns.dbnsfp_marks])
    marks = {mark: distinct(mark) for mark in columns.dbnsfp_marks}
    return Coded(codes, _deciding_members(distinct(header), marks))


def _deciding_members(cells: pa.Array, marks: Mapping[str, pa.Array]) -> pa.Array:
    lists = Lists.of(cells, DBNSFP_SEPARATORS)
    return lists.joined(lists.members, marked_members(lists, marks.__getitem__, marks)[0])
