"""A user's table, read a block at a time: delimited text (plain, gzip or zip), Parquet or xlsx."""

import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from vepcal_assets.config import limits
from vepcal_assets.config.predictors import plain_name
from vepcal_assets.errors import VepcalError, did_you_mean
from vepcal_assets.files import streams, xlsx
from vepcal_assets.files.cells import lowest_byte, tidy
from vepcal_assets.files.header import (
    Names,
    find_other_header,
    search_lines,
    second_header,
)
from vepcal_assets.stats.inputs import Ints

DELIMITERS = "\t;,|"  # in order of preference, since a header of tabs may well hold a comma

Block = tuple[Ints, list[pa.Array]]  # row numbers as a spreadsheet shows them, and an array per column


@dataclass(frozen=True)
class Table(ABC):
    path: Path
    columns: list[str]
    header_row: int  # 0 where there is none

    @property
    def where(self) -> str:
        """The table, for messages."""
        return str(self.path)

    @property
    def decimal_comma(self) -> bool:
        """Whether it was saved where a comma marks decimals, so that 0,1 cannot be a list."""
        return False

    @property
    def above(self) -> list[str]:
        """The cells of the row above the header, which may be its upper half."""
        return []

    @abstractmethod
    def blocks(self, positions: Sequence[int]) -> Iterator[Block]:
        """The untouched cells of the columns at these positions, a block of rows at a time."""

    def find(self, names: Iterable[str], *, chosen: str | None = None, option: str) -> str | None:
        """The column that the user chose, or else the one with any of these names, if there is one.

        `option` says how the user can choose.
        """
        wanted = {plain_name(name) for name in ([chosen] if chosen else names)}
        found = [column for column in self.columns if plain_name(column) in wanted]
        if chosen in found:
            found = [column for column in found if column == chosen]
        if len(found) > 1:
            remedy = f"Choose one with {option}" if len(set(found)) > 1 else "Rename one"
            raise VepcalError(f"{self.where}: the columns {listed_names(found)} are ambiguous. {remedy}.")
        if chosen and not found:
            raise self.lacks(f"column {chosen!r}", option, did_you_mean(chosen, self.columns), like=[chosen])
        return found[0] if found else None

    def has_any(self, names: Iterable[str]) -> bool:
        return not set(map(plain_name, names)).isdisjoint(map(plain_name, self.columns))

    def find_first(
        self, groups: Iterable[Iterable[str]], *, chosen: str | None = None, option: str
    ) -> str | None:
        """`find` with the first group of names that has a column. Choosing "" means that none is wanted."""
        if chosen == "":
            return None
        return next(filter(None, (self.find(names, chosen=chosen, option=option) for names in groups)), None)

    def lacks(self, what: str, option: str, hint: str = "", *, like: Iterable[str] = ()) -> VepcalError:
        """An error that lists the headers, with those most like the wanted names first."""
        wanted = [plain_name(name) for name in like]

        def likeness(column: str) -> float:
            plain = plain_name(column[:100])
            return max((SequenceMatcher(None, plain, n).ratio() + (n in plain) for n in wanted), default=0)

        nearest_first = sorted(self.columns, key=likeness, reverse=True)
        return VepcalError(
            f"{self.where} has no {what}; its header, in row {self.header_row}, has "
            f"{listed_names(nearest_first, 8 if wanted else 30)}. Name the column with {option}.{hint}"
        )

    def batches(self, columns: Iterable[str], *, min_rows: int = 1) -> Generator[pd.DataFrame]:
        """Trimmed cells with NaN for missing, indexed by row number, without blank rows.

        `min_rows` spares a wide file, whose blocks have few rows, the overhead of many small batches.
        """
        wanted = {name: self.columns.index(name) for name in columns}
        # The outer columns tell a blank row from one that only lacks the wanted cells.
        positions = sorted({0, *wanted.values(), len(self.columns) - 1})
        with streams.explained(self.path):
            for rows, arrays in _merged(self.blocks(positions), min_rows):
                cells = {position: tidy(array) for position, array in zip(positions, arrays, strict=True)}
                filled = np.logical_or.reduce([np.asarray(array.is_valid()) for array in cells.values()])
                frame = pd.DataFrame(
                    {name: cells[position].to_pandas() for name, position in wanted.items()}, range(len(rows))
                )
                frame.index = pd.Index(rows)
                yield frame if filled.all() else frame[filled]

    def read(self, columns: Iterable[str]) -> pd.DataFrame:
        """All of `batches` at once."""
        frames, count = [], 0
        for frame in self.batches(columns):
            frames.append(frame)
            count += len(frame)
            if count > limits.MAX_ROWS:
                raise VepcalError(f"{self.path} has more than {limits.MAX_ROWS:,} rows, which is the limit.")
        if not count:
            raise VepcalError(f"{self.path} has no rows of data.")
        return pd.concat(frames)

    def _under_one_header(self, positions: Sequence[int], block: Block) -> Block:
        rows, columns = block
        if columns and (other := find_other_header(self.columns, positions, columns)) is not None:
            raise second_header(self.where, self.header_row, rows[other])
        return block


@dataclass(frozen=True)
class TextTable(Table):
    delimiter: str
    head: list[str]  # the lines down to and including the header, as saved
    encoding: str = streams.UTF8

    @property
    def decimal_comma(self) -> bool:
        return self.delimiter == ";"

    @property
    def above(self) -> list[str]:
        if self.header_row < 2:
            return []
        return list(search_lines([self.head[self.header_row - 2]], self.delimiter, Names(())).rows[0])

    def blocks(self, positions: Sequence[int]) -> Iterator[Block]:
        names = [str(position) for position in range(len(self.columns))]
        blank_rows: list[int] = []
        ragged_rows: list[Any] = []

        def on_ragged_row(row: Any) -> str:
            if row.text.strip(f" {DELIMITERS}\x1a"):
                ragged_rows.append(row)
                return "error"
            blank_rows.append(row.number)
            return "skip"

        try:
            with streams.open_bytes(self.path, self.encoding) as stream:
                reader = pyarrow.csv.open_csv(
                    stream,
                    pyarrow.csv.ReadOptions(
                        skip_rows=len(self.head),
                        column_names=names,
                        block_size=limits.MAX_ROW_BYTES,
                        use_threads=False,  # with threads, Arrow cannot number a bad row
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.delimiter,
                        newlines_in_values=True,
                        ignore_empty_lines=False,
                        invalid_row_handler=on_ragged_row,
                    ),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict.fromkeys(names, pa.string()),
                        include_columns=[names[position] for position in positions],
                    ),
                )
                next_row = len(self.head) + 1
                for batch in reader:
                    rows = np.arange(next_row, next_row + len(batch))
                    next_row += len(batch)
                    rows += np.searchsorted(np.array(blank_rows) - np.arange(len(blank_rows)), rows, "right")
                    for position, cells in zip(positions, batch.columns, strict=True):
                        self._refuse_runaway_cells(position, cells, rows)
                    yield self._under_one_header(positions, (rows, batch.columns))
        except pa.ArrowInvalid:
            if not ragged_rows:
                raise
            row = ragged_rows[0]
            raise VepcalError(
                f"{self.path}, row {row.number} has {row.actual_columns} cells where the header has "
                f"{row.expected_columns}: {row.text[:80]!r}. Look for a cut-off file, a note among the rows, "
                f"a stray quote, or an unquoted {self.delimiter!r} in a cell."
            ) from None

    def _refuse_runaway_cells(self, position: int, cells: pa.Array, rows: Ints) -> None:
        """Arrow lets a stray quote swallow the rows after it without complaint."""
        faults = {f"the cell is over the limit of {limits.MAX_CELL_BYTES:,} bytes": _too_long(cells)}
        if lowest_byte(cells) <= ord("\r") and re.search(rb"[\r\n]", memoryview(cells.buffers()[2])):
            whole_row = rf"[\r\n]([^\r\n]*[{self.delimiter}]){{{min(len(self.columns) - 1, 1000)}}}"
            faults["a quote is not closed. Remove it"] = pc.match_substring_regex(cells, whole_row)
        for fault, found in reversed(faults.items()):
            if (first := pc.index(found, True).as_py()) >= 0:
                raise VepcalError(
                    f"{self.path}, column {self.columns[position]!r}, row {rows[first]}: {fault}."
                )


@dataclass(frozen=True)
class ParquetTable(Table):
    def blocks(self, positions: Sequence[int]) -> Iterator[Block]:
        with pq.ParquetFile(self.path) as file:
            names = [file.schema_arrow.names[position] for position in positions]
            next_row = 1
            for batch in file.iter_batches(batch_size=50_000, columns=names):
                yield np.arange(next_row, next_row + len(batch)), [batch[name] for name in names]
                next_row += len(batch)


@dataclass(frozen=True)
class SheetTable(Table):
    sheet: str
    rows: list[list[Any]]  # the whole sheet, as Python values
    merges: Sequence[xlsx.Area]

    @property
    def where(self) -> str:
        return f"{self.path}, sheet {self.sheet!r}"

    @property
    def above(self) -> list[str]:
        return list(map(cell_as_text, self.rows[self.header_row - 2])) if self.header_row > 1 else []

    def require_calculated(self, positions: Iterable[int]) -> None:
        """For columns in which an empty cell would be taken to say that there is nothing."""
        for position in positions:
            for number, row in enumerate(self.rows, 1):
                where = f"{self.where}: {self.columns[position]!r} has"
                if isinstance(row[position], xlsx.Uncalculated):
                    raise VepcalError(
                        f"{where} formulas that were never calculated. Open the workbook in Excel or "
                        "LibreOffice, recalculate it and save it."
                    )
                if isinstance(row[position], xlsx.Failed) and number > self.header_row:
                    raise VepcalError(f"{where} an error such as #REF! in row {number}. Correct or empty it.")

    def blocks(self, positions: Sequence[int]) -> Iterator[Block]:
        numbers = np.arange(self.header_row, len(self.rows)) + 1
        yield self._under_one_header(positions, (numbers, [self._column(position) for position in positions]))

    def _column(self, position: int) -> pa.Array:
        """Its cells below the header. A value that is merged over several rows is that of each."""
        cells = [cell_as_text(row[position]) for row in self.rows]
        for merge in self.merges:
            if merge.left == position and self.header_row < merge.top <= len(cells):
                for number in range(merge.top, min(merge.bottom, len(cells))):
                    cells[number] = cells[merge.top - 1]
        return pa.array(cells[self.header_row :], pa.string())


def _merged(blocks: Iterator[Block], min_rows: int) -> Iterator[Block]:
    for first in blocks:
        held, count = [first], len(first[0])
        while count < min_rows and (block := next(blocks, None)):
            held.append(block)
            count += len(block[0])
        if len(held) == 1:
            yield first
        else:
            rows, arrays = zip(*held, strict=True)
            yield np.concatenate(rows), [pa.concat_arrays(parts) for parts in zip(*arrays, strict=True)]


def cell_as_text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _too_long(cells: pa.Array) -> pa.Array:
    return pc.greater(pc.binary_length(cells), limits.MAX_CELL_BYTES)


def listed_names(names: Sequence[str], most: int = 30) -> str:
    return ", ".join(repr(name[:60]) for name in names[:most]) + (", ..." if len(names) > most else "")
