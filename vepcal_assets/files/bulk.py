"""A table of any length as blocks of coded columns, read by the quickest way that its text allows."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.config.limits import MAX_CELL_BYTES
from vepcal_assets.files import streams
from vepcal_assets.files.cells import as_text, tidy
from vepcal_assets.files.coded import Coded
from vepcal_assets.files.fields import Fields
from vepcal_assets.files.table import Table, TextTable
from vepcal_assets.stats.inputs import Ints

BLOCK_BYTES = 8_000_000
FEWEST_ROWS = 60_000  # in a block but the last, as each block has a cost of its own


@dataclass(frozen=True)
class Cells:
    """Trimmed cells, with nulls for missing ones."""

    rows: Ints  # their numbers, as a spreadsheet shows them
    columns: dict[str, Coded]

    def __getitem__(self, header: str) -> Coded:
        return self.columns[header]

    def __len__(self) -> int:
        return len(self.rows)

    def distinct(self, header: str) -> pd.Series[Any]:
        """A column's `values`, each under the number of the first row that has it, for messages."""
        column = self.columns[header]
        rows = pd.Index(self.rows[column.first_rows()])
        if pa.types.is_float64(column.values.type):
            return pd.Series(np.asarray(column.values), rows, name=header)
        return as_text(column.values, rows).rename(header)


def coded_blocks(table: Table, headers: Collection[str]) -> Iterator[Cells]:
    """The rows that have a cell under any of these headers."""
    held: list[Cells] = []
    for cells in _blocks(table, list(headers)):
        held.append(cells)
        if sum(map(len, held)) >= FEWEST_ROWS:
            yield from filter(len, [_filled(_joined(held))])
            held = []
    yield from filter(len, [_filled(_joined(held))] if held else [])


def _blocks(table: Table, headers: list[str]) -> Iterator[Cells]:
    """Plain lines are split directly. From the first block with others, the table's own reader goes on."""
    next_row = 0
    if isinstance(table, TextTable) and table.encoding == streams.UTF8 and table.head[-1].endswith("\n"):
        next_row = len(table.head) + 1
        with closing(streams.line_blocks(table.path, skip_lines=len(table.head), size=BLOCK_BYTES)) as texts:
            for columns in streams.in_threads(partial(_split, table, headers), texts):
                if columns is None:
                    break
                rows = np.arange(len(columns[headers[0]])) + next_row
                next_row += len(rows)
                yield Cells(rows, columns)
            else:
                return
    for frame in table.batches(headers, min_rows=FEWEST_ROWS):
        unread = frame[frame.index >= next_row]
        arrays = pa.Table.from_pandas(unread, preserve_index=False).combine_chunks()
        if len(unread):
            yield Cells(np.asarray(unread.index), {h: Coded.of(_narrow(arrays[h].chunk(0))) for h in headers})


def _narrow(cells: pa.Array) -> pa.Array:
    return cells if pa.types.is_float64(cells.type) else cells.cast(pa.string())


def _split(table: TextTable, headers: Sequence[str], block: memoryview) -> dict[str, Coded] | None:
    """None for text with quotes, or with a fault for the table's own reader to explain."""
    text = b"".join([block, b"" if block[-1] == ord("\n") else b"\n"])
    fields = None if b'"' in text else Fields.of(text, table.delimiter, len(table.columns))
    if fields is None:
        return None
    try:
        columns = {header: fields.column(table.columns.index(header)).coded() for header in headers}
    except pa.ArrowInvalid:
        return None
    if any(pc.max(pc.binary_length(column.values)).as_py() > MAX_CELL_BYTES for column in columns.values()):
        return None
    return {header: column.map(tidy) for header, column in columns.items()}


def _joined(parts: Sequence[Cells]) -> Cells:
    columns = {header: Coded.joined([part[header] for part in parts]) for header in parts[0].columns}
    return Cells(np.concatenate([part.rows for part in parts]), columns)


def _filled(cells: Cells) -> Cells:
    if not all(column.values.null_count for column in cells.columns.values()):
        return cells
    filled = np.logical_or.reduce([column.is_valid() for column in cells.columns.values()])
    return Cells(cells.rows[filled], {header: column[filled] for header, column in cells.columns.items()})
