"""The one way to open users' tables. It finds a file's kind, its delimiter and its header."""

from collections.abc import Collection
from pathlib import Path

import pyarrow.parquet as pq

from vepcal_assets.config import limits
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import streams, xlsx
from vepcal_assets.files.header import (
    SEARCH_ROWS,
    Names,
    Search,
    search_lines,
)
from vepcal_assets.files.table import (
    DELIMITERS,
    ParquetTable,
    SheetTable,
    Table,
    TextTable,
    cell_as_text,
    listed_names,
)

_SINGLE_COLUMN = "\x1f"  # a delimiter that no text holds, so "0,75" stays one cell
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def open_table(path: Path, names: Collection[str], *, header_optional: bool = False) -> Table:
    """Opens a table whose header is the row that has the most of `names`, which passes over any title.

    Of a workbook's visible sheets, it is the one whose header has the most.
    With `header_optional`, a file with none of them is a bare list, whose columns are named from "1".
    """
    found = _candidates(path, Names(names), header_optional)
    most = max(search.matches for _, search in found)
    best = [(table, search) for table, search in found if search.matches == most]
    if len(best) > 1:
        sheets = [table.sheet for table, _ in best if isinstance(table, SheetTable)]
        raise VepcalError(f"{path}: the sheets {listed_names(sheets)} are ambiguous. Save one on its own.")
    return _checked(*best[0])


def open_tables(path: Path, names: Collection[str]) -> list[Table]:
    """`open_table` for each visible sheet of a workbook that is not empty. Any other file is one table."""
    return [_checked(table, search) for table, search in _candidates(path, Names(names), False)]


def _candidates(path: Path, names: Names, header_optional: bool) -> list[tuple[Table, Search]]:
    found: list[tuple[Table, Search]]
    with streams.explained(path):
        start = streams.magic(path)
        if start.startswith(streams.PARQUET):
            columns = [name.strip() for name in pq.read_schema(path).names]
            found = [(ParquetTable(path, columns, 0), Search([columns], [0], names))]
        elif start.startswith(_OLD_WORKBOOK):
            raise VepcalError(f"{path} is an xls workbook, or has a password. Save it as xlsx, without one.")
        elif start.startswith(streams.ZIP) and xlsx.is_workbook(path):
            sheets = xlsx.read_sheets(path)
            found = [_open_sheet(path, sheet, names, header_optional) for sheet in sheets if sheet.rows]
        else:
            found = [_open_text(path, names, header_optional)]
    if not found:
        raise VepcalError(f"{path} is empty, or all that it holds is on hidden sheets.")
    return found


def _checked(table: Table, search: Search) -> Table:
    if len(table.columns) > limits.MAX_COLUMNS:
        raise VepcalError(f"{table.where} has more than {limits.MAX_COLUMNS:,} columns, which is the limit.")
    search.require_one_table(table.where)
    return table


def _open_text(path: Path, names: Names, header_optional: bool) -> tuple[TextTable, Search]:
    encoding = streams.text_encoding(path)
    lines = list(streams.first_lines(path, SEARCH_ROWS, encoding))
    if not "".join(lines).strip():
        raise VepcalError(f"{path} is empty.")
    # VEP's "##" lines include its command, whose list of dbNSFP columns can outdo the header.
    uncommented = ["\n" if line.startswith("## ") else line for line in lines]
    present = [delimiter for delimiter in DELIMITERS if any(delimiter in line for line in uncommented)]
    searches = {delimiter: search_lines(uncommented, delimiter, names) for delimiter in present or "\t"}
    delimiter = max(searches, key=lambda delimiter: searches[delimiter].fit())
    search = searches[delimiter]
    if header_optional and not search.matches:
        return TextTable(path, ["1"], 0, _SINGLE_COLUMN, [], encoding), search
    header = [name.strip() for name in search.rows[search.index]] or [""]
    first_line, next_line = search.numbers[search.index : search.index + 2]
    delimiter = delimiter if len(header) > 1 else _SINGLE_COLUMN
    return TextTable(path, header, first_line, delimiter, lines[: next_line - 1], encoding), search


def _open_sheet(
    path: Path, sheet: xlsx.Sheet, names: Names, header_optional: bool
) -> tuple[SheetTable, Search]:
    rows = sheet.rows
    first_rows = [[cell_as_text(cell) for cell in row] for row in rows[:SEARCH_ROWS]]
    search = Search(first_rows, range(1, len(first_rows) + 1), names)
    if header_optional and not search.matches:
        return SheetTable(path, [str(n + 1) for n in range(len(rows[0]))], 0, *sheet), search
    header = [name.strip() for name in first_rows[search.index]]
    return SheetTable(path, header, search.index + 1, *sheet), search
