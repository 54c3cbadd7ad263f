"""What keeps added cells with their rows when a sheet is sorted, and the layouts on which nothing can."""

import re
import zipfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, groupby
from xml.etree import ElementTree

from vepcal_assets.errors import VepcalError
from vepcal_assets.files import xlsx
from vepcal_assets.files.table import SheetTable
from vepcal_assets.files.xlsx import Area, column_letters

Value = str | float | None

_LONGEST_TABLE_HEADER = 255
# A formula that takes one cell of another sheet, from a row that changes as the formula is copied down.
_TAKES_ROW_ELSEWHERE = re.compile(rb"<[^<>]*>[^<]*!\$?[A-Z]{1,3}\d+(?![\w:])")
_COPY_VALUES = "paste its values on a new sheet and hide this one"


@dataclass(frozen=True)
class SheetEdit:
    table: SheetTable
    headers: Mapping[int, str]  # by column, from 0; a column that the sheet has is replaced
    rows: Mapping[int, Sequence[Value]]  # by row number, a value for each header; None empties the cell

    @property
    def width(self) -> int:
        return len(self.table.columns)

    def cells(self, number: int) -> dict[int, Value]:
        """The values for a row, by column."""
        return dict(zip(self.headers, self.rows[number], strict=True)) if number in self.rows else {}


class SheetPlan:
    """An edit, checked against its sheet's layout.

    A sort moves an Excel table, a filter's range, or else the cells up to the nearest empty row and column.
    So tables and filters must reach the column `right`, and no empty column may lie before it.
    """

    def __init__(self, archive: zipfile.ZipFile, edit: SheetEdit) -> None:
        self.edit, self._header = edit, edit.table.header_row
        self.part = xlsx.visible_sheets(archive)[edit.table.sheet]
        self.position = [tag.get("name") for tag in xlsx.sheet_tags(archive)].index(edit.table.sheet)
        self.xml = archive.read(self.part)
        first_edited = min(*edit.headers, edit.width - 1)
        self.layout = xlsx.Layout(self.xml, first_edited, [self._header])
        self._formulas = {(formula.number, formula.column): formula for formula in self.layout.formulas}
        without_cells = ElementTree.fromstring(
            self.xml[: self.layout.rows[0].start] + self.xml[self.layout.end_of_cells :]
        )

        # A title or a footnote may get a note, but only a variant gets a number.
        self._scored = [n for n, row in edit.rows.items() if any(isinstance(v, int | float) for v in row)]
        self._guarded = {self._header, *self._scored}
        named = [column for column, name in enumerate(edit.table.columns) if name]
        used = [column for column in named if any(self._is_filled(n, column) for n in self._scored)]
        self.left, self.right = min([*(used or named), *edit.headers]), max([*used, *edit.headers])

        tables = xlsx.excel_tables(archive, self.part)
        self.tables = {part: table for part, table in tables.items() if self.moves_points(_area(table))}
        self._require_fixed_rows(archive)
        self._require_one_range(_areas(without_cells.iterfind("{*}autoFilter")))
        self._require_free_cells()
        self.fillers = {self._header: self._missing_headers(), **self._bridges()}  # by row, then by column
        if len(self.fillers) > 1:
            self.layout = xlsx.Layout(self.xml, first_edited, self.fillers)
        for table in self.tables.values():
            self._require_table_headers(table)

    def moves_points(self, area: Area) -> bool:
        """Whether a range has the header's row, or a row that gets points."""
        return _meets(area.rows, self._guarded)

    def cells(self, number: int) -> dict[int, Value]:
        """All that is written in a row, by column."""
        own = self.edit.headers if number == self._header else self.edit.cells(number)
        return {**own, **self.fillers.get(number, {})}

    def header_of(self, column: int) -> object:
        return self.cells(self._header).get(column) or self._saved(self._header, column)

    def _saved(self, number: int, column: int) -> object:
        return self.edit.table.rows[number - 1][column] if column < self.edit.width else ""

    def _is_filled(self, number: int, column: int) -> bool:
        if column in self.edit.headers:
            return number == self._header or self.edit.cells(number).get(column) is not None
        return self._saved(number, column) != "" or (number, column) in self._formulas

    def _refusal(self, fault: str, remedy: str) -> VepcalError:
        return VepcalError(f"{self.edit.table.where} {fault}: {remedy}.")

    def _require_fixed_rows(self, archive: zipfile.ZipFile) -> None:
        """Where Excel writes the rows itself, it leaves the cells beside them where they were."""
        kinds = {table.get("tableType", "worksheet") for table in self.tables.values()}
        if kinds - {"worksheet"} or xlsx.linked_parts(archive, self.part, "queryTable"):
            raise self._refusal(
                "is filled by a query, whose refresh would move rows away from their points",
                f"unlink the table in Excel, or {_COPY_VALUES}",
            )
        for part in xlsx.linked_parts(archive, self.part, "pivotTable").values():
            pivot = ElementTree.fromstring(archive.read(part))
            if any(map(self.moves_points, _areas(pivot.iterfind("{*}location")))):
                raise self._refusal(
                    "has a pivot table among its variants, whose rows would move without their points",
                    _COPY_VALUES,
                )
        for formula in self.layout.formulas:
            if formula.column == self.left and formula.number > self._header:
                spills = formula.is_array and formula.fills and len(formula.fills.rows) > 1
                if spills or (
                    formula.number in self._guarded and _TAKES_ROW_ELSEWHERE.match(self.xml, formula.start)
                ):
                    raise self._refusal(
                        f"takes its rows from elsewhere, by the formula in {column_letters(formula.column)}"
                        f"{formula.number}, so they could move without their points",
                        _COPY_VALUES,
                    )

    def _require_one_range(self, filters: list[Area]) -> None:
        """Only a range that has the start of each row can be stretched to hold the whole row."""
        ranges = [*map(_area, self.tables.values()), *filter(self.moves_points, filters)]
        if len(self.tables) > 1 or len({area.left for area in ranges}) > 1:
            raise self._refusal(
                f"has ranges that sort apart ({', '.join(map(str, ranges))}), and points can follow only one",
                "give each table a sheet of its own",
            )
        if ranges and ranges[0].left > self.left:
            raise self._refusal(
                f"has a table or filter on {ranges[0]}, which would sort the points away from column "
                f"{column_letters(self.left)}",
                "make it cover every column",
            )
        for table in self.tables.values():
            if _area(table).top + int(table.get("headerRowCount", 1)) - 1 != self._header:
                raise self._refusal(
                    f"has a table on {_area(table)} that does not start at the header in row {self._header}",
                    "convert it to a range in Excel",
                )

    def _require_free_cells(self) -> None:
        """A value under a merge is not shown, and part of a formula's range cannot be replaced."""
        written = set(self.edit.headers)
        for merge in self.layout.merges:
            in_table = any(
                _meets(merge.rows, area.rows) and _meets(merge.columns, range(area.left, self.right + 1))
                for area in map(_area, self.tables.values())
            )
            if in_table or (self.moves_points(merge) and _meets(merge.columns, written)):
                raise self._refusal(f"has merged cells at {merge}, in the way of the points", "unmerge them")
        for formula in self.layout.formulas:
            area = formula.fills
            if area and area.bottom >= self._header and not written.issuperset(area.columns):
                is_cut = _meets(area.columns, written) if formula.is_array else formula.column in written
                if is_cut:
                    raise self._refusal(
                        f"has one formula across {area}, in the way of the points",
                        "replace it with its values",
                    )

    def _missing_headers(self) -> dict[int, str]:
        """An empty column ends a sort, and LibreOffice sorts a header that has a gap in among the rows."""
        taken = {name.casefold() for name in self.edit.table.columns}
        names = (name for number in count(1) if (name := f"Column{number}").casefold() not in taken)
        merges = (area for area in self.layout.merges if self._header in area.rows)
        merged = {column for area in merges for column in area.columns}
        return {
            column: next(names)
            for column in range(self.left, self.right + 1)
            if column not in merged and not self._is_filled(self._header, column)
        }

    def _bridges(self) -> dict[int, dict[int, str]]:
        """Below an empty row the headers join nothing, so each column that is empty there gets a space."""
        bridges = {}
        for block in self._blocks()[1:]:
            if len(block) > 1 and not self._guarded.isdisjoint(block):
                columns = range(self.left, self.right + 1)
                filled = [column for column in columns if any(self._is_filled(n, column) for n in block)]
                if empty := set(range(filled[0], filled[-1])).difference(filled):
                    bridges[block[0]] = dict.fromkeys(empty, " ")
        return bridges

    def _blocks(self) -> list[list[int]]:
        """The runs of row numbers between empty rows, from the header down."""
        columns = range(self.left, self.right + 1)
        numbers = range(self._header, len(self.edit.table.rows) + 1)
        runs = groupby(numbers, lambda number: any(self._is_filled(number, column) for column in columns))
        return [list(run) for is_filled, run in runs if is_filled]

    def _require_table_headers(self, table: ElementTree.Element) -> None:
        """Excel calls a file damaged unless a table's headers are texts that differ in more than case."""
        own = {tag.attrib["name"].casefold() for tag in table.iterfind("{*}tableColumns/{*}tableColumn")}
        for column in range(_area(table).right + 1, self.right + 1):
            name, place = self.header_of(column), f"{column_letters(column)}{self._header}"
            is_formula = (self._header, column) in self._formulas
            if is_formula or not isinstance(name, str) or len(name) > _LONGEST_TABLE_HEADER:
                raise self._refusal(
                    f"has a cell {place} that cannot be a header of the table beside it",
                    "make it a short text",
                )
            if name.casefold() in own:
                raise self._refusal(
                    f"would have the header {name!r} twice in its table, where case does not count",
                    "rename that column",
                )
            own.add(name.casefold())


def _area(tag: ElementTree.Element) -> Area:
    return Area.of(tag.attrib["ref"])


def _areas(tags: Iterable[ElementTree.Element]) -> list[Area]:
    return [_area(tag) for tag in tags if "ref" in tag.attrib]


def _meets(span: range, numbers: Collection[int]) -> bool:
    fewer, more = sorted((span, numbers), key=len)
    return any(number in more for number in fewer)
