"""The parts of an xlsx file, and where a sheet's rows and cells lie in its XML (ECMA-376, part 1, 18.3)."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self
from xml.etree import ElementTree
from xml.parsers import expat

from vepcal_assets.config import limits
from vepcal_assets.errors import VepcalError

WORKBOOK = "xl/workbook.xml"
_END_OF_CELLS = re.compile(rb"</(?:\w+:)?sheetData\s*>")
_ERROR = re.compile(rb"[<:]v>([^<]*)<")  # as a cell's value
_SMALL_SHEET_CELLS = 1_000_000  # no sheet of this size is refused, however empty


class Uncalculated(str):
    """The empty text of a formula that was never calculated."""


class Failed(str):
    """The empty text of an error such as #REF!. A lookup that finds nothing, #N/A, has not failed."""


@dataclass(frozen=True)
class Cell:
    column: int  # from 0
    start: int  # in the XML's bytes
    style: str | None


@dataclass(frozen=True)
class Area:
    """A rectangle of cells, with columns from 0 and rows from 1."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, reference: str) -> Self:
        """Reads a reference to a cell, a range, whole columns or whole rows.

        >>> Area.of("$B$2:D9"), str(Area.of("C5")), str(Area.of("A:B")), str(Area.of("2:3"))
        (Area(left=1, top=2, right=3, bottom=9), 'C5:C5', 'A1:B1048576', 'A2:XFD3')
        """
        corners = reference.replace("$", "").split(":")
        (left, top), (right, bottom) = (_letters_and_number(corners[at]) for at in (0, -1))
        return cls(
            column_index(left or "A"), int(top or 1), column_index(right or "XFD"), int(bottom or 1_048_576)
        )

    @property
    def rows(self) -> range:
        return range(self.top, self.bottom + 1)

    @property
    def columns(self) -> range:
        return range(self.left, self.right + 1)

    def __str__(self) -> str:
        return f"{column_letters(self.left)}{self.top}:{column_letters(self.right)}{self.bottom}"


@dataclass(frozen=True, slots=True)
class Formula:
    number: int  # of its row
    column: int
    start: int  # in the XML's bytes
    fills: Area | None  # where one formula serves several cells
    is_array: bool


@dataclass
class Row:
    number: int  # from 1
    start: int
    end: int = 0  # where its closing tag starts; after its only tag, if it has just one
    cells: list[Cell] = field(default_factory=list)


class Sheet(NamedTuple):
    name: str
    rows: list[list[Any]]  # its values, from cell A1
    merges: list[Area]


@cache
def column_index(letters: str) -> int:
    """A column's position, from 0.

    >>> column_index("A"), column_index("AB"), column_letters(27)
    (0, 27, 'AB')
    """
    return sum(26**place * (ord(letter) - 64) for place, letter in enumerate(letters.upper()[::-1])) - 1


@cache
def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def _letters_and_number(place: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"([A-Za-z]{0,3})(\d{0,7})", place)) or not place:
        raise ValueError(f"{place!r} is not a cell")
    return found[1], found[2]


def is_workbook(path: Path) -> bool:
    with damage_explained(path), zipfile.ZipFile(path) as archive:
        if not any(name.startswith("xl/") and name.endswith(".xml") for name in archive.namelist()):
            return False
        if "xl/workbook.bin" in archive.namelist():
            raise VepcalError(f"{path} is an xlsb workbook. Save it as xlsx.")
        if sum(member.file_size for member in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
            raise VepcalError(f"{path} unpacks to over {limits.MAX_WORKBOOK_BYTES:,} bytes. Save it as CSV.")
        return True


def linked_parts(archive: zipfile.ZipFile, part: str, kind: str) -> dict[str, str]:
    """The parts of one kind, such as "table" ("" is any), to which a part links, by the link's id."""
    folder, name = posixpath.split(part)
    links = f"{folder}/_rels/{name}.rels"
    if links not in archive.namelist():
        return {}
    return {
        link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
        for link in ElementTree.fromstring(archive.read(links))
        if kind in ("", posixpath.basename(link.attrib["Type"]))
    }


def sheet_tags(archive: zipfile.ZipFile) -> list[ElementTree.Element]:
    return ElementTree.fromstring(archive.read(WORKBOOK)).findall("{*}sheets/{*}sheet")


def visible_sheets(archive: zipfile.ZipFile) -> dict[str, str]:
    """The part that holds each visible sheet of cells, by the sheet's name."""
    parts, of_any_kind = linked_parts(archive, WORKBOOK, "worksheet"), linked_parts(archive, WORKBOOK, "")
    found = {}
    for sheet in sheet_tags(archive):
        if sheet.get("state", "visible") == "visible":
            link = next((value for key, value in sheet.attrib.items() if key.endswith("}id")), None)
            if link not in of_any_kind:
                raise ValueError(f"the sheet {sheet.attrib['name']!r} is missing")
            if link in parts:
                found[sheet.attrib["name"]] = parts[link]
    return found


def excel_tables(archive: zipfile.ZipFile, sheet_part: str) -> dict[str, ElementTree.Element]:
    """A sheet's Excel tables, by their parts."""
    parts = linked_parts(archive, sheet_part, "table").values()
    return {part: ElementTree.fromstring(archive.read(part)) for part in parts}


def read_sheets(path: Path) -> Iterator[Sheet]:
    """Each visible sheet.

    An error or a formula that was never calculated is empty, and so is the totals row of an Excel table.
    """
    from python_calamine import CalamineWorkbook

    with damage_explained(path), zipfile.ZipFile(path) as archive, path.open("rb") as file:
        # Programs that write formulas save 0 as their value, and ask Excel to calculate them on opening.
        uncalculated = re.search(rb"fullCalcOnLoad=.(1|true)", archive.read(WORKBOOK))
        with CalamineWorkbook.from_filelike(file) as book:
            for name, part in visible_sheets(archive).items():
                layout = Layout(archive.read(part))
                layout.require_compact(f"{path}, sheet {name!r}")
                rows: list[list[Any]] = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                # A last column of formulas without values is still the user's, and not free for ours.
                width = max((formula.column + 1 for formula in layout.formulas), default=0)
                for row in rows:
                    row += [""] * (width - len(row))
                for formula in layout.formulas if uncalculated else ():
                    number, column = formula.number, formula.column
                    if number <= len(rows) and rows[number - 1][column] in (0, "0", ""):
                        rows[number - 1][column] = Uncalculated()
                for number, column in layout.failures:
                    if number <= len(rows) and column < len(rows[0]):
                        rows[number - 1][column] = Failed()
                for table in excel_tables(archive, part).values():
                    _empty_totals(rows, table)
                yield Sheet(name, rows, layout.merges)


def _empty_totals(rows: list[list[Any]], table: ElementTree.Element) -> None:
    area = Area.of(table.attrib["ref"])
    if int(table.get("totalsRowCount", 0)) and area.bottom <= len(rows):
        totals = rows[area.bottom - 1]
        totals[:] = ["" if column in area.columns else cell for column, cell in enumerate(totals)]


@contextmanager
def damage_explained(path: Path) -> Iterator[None]:
    """Turns the libraries' complaints about a workbook's parts into one sentence."""
    from python_calamine import CalamineError

    of_zip = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
    of_xml = (CalamineError, expat.ExpatError, ElementTree.ParseError, LookupError, ValueError)
    try:
        yield
    except (*of_zip, *of_xml) as error:
        raise VepcalError(
            f"{path} is cut off or corrupt: copy it again, or open it in Excel and save it anew.",
            cells=str(error)[:200],
        ) from None


class Layout:
    """One pass over a sheet's XML.

    With `from_column`, it notes each row, its cells from there on, and every cell of `whole_rows`.
    """

    def __init__(self, xml: bytes, from_column: int | None = None, whole_rows: Container[int] = ()) -> None:
        self.rows: list[Row] = []
        self.formulas: list[Formula] = []
        self.merges: list[Area] = []
        self.failures: list[tuple[int, int]] = []  # the row's number, and the column
        self._xml, self._from_column, self._whole_rows = xml, from_column, whole_rows
        self._number, self._column = 0, -1  # of the cell being read
        self._values, self._height, self._width = 0, 0, 0
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start
        if from_column is not None:
            self._parser.EndElementHandler = self._end
        found = _END_OF_CELLS.search(xml)
        self.end_of_cells = found.start() if found else len(xml)
        self._parser.Parse(xml[: self.end_of_cells], False)
        # What follows uses the tags "f" and "row" for other things.
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start_after_cells, None
        self._parser.Parse(xml[self.end_of_cells :], True)

    def require_compact(self, where: str) -> None:
        """The reader holds the whole rectangle from A1 to the last value, which one stray cell makes vast."""
        cells = self._height * self._width
        span = f"{where} spans A1:{column_letters(max(0, self._width - 1))}{self._height}"
        if cells > max(_SMALL_SHEET_CELLS, limits.MAX_SHEET_CELLS_PER_VALUE * self._values):
            raise VepcalError(
                f"{span} with only {self._values:,} values, past the limit of "
                f"{limits.MAX_SHEET_CELLS_PER_VALUE} cells for each. Delete the stray cell in its last "
                "row or column."
            )
        if cells > limits.MAX_SHEET_CELLS:
            raise VepcalError(f"{span}, past the limit of {limits.MAX_SHEET_CELLS:,} cells. Save it as CSV.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if ":" in tag:
            tag = tag.partition(":")[2]
        if tag == "c":
            self._start_cell(attributes)
        elif tag == "v" or tag == "is" or tag == "f":
            if self._number > self._height:
                self._height = self._number
            if self._column >= self._width:
                self._width = self._column + 1
            if tag == "f":
                fills = Area.of(attributes["ref"]) if "ref" in attributes else None
                start, is_array = self._parser.CurrentByteIndex, attributes.get("t") == "array"
                self.formulas.append(Formula(self._number, self._column, start, fills, is_array))
            else:
                self._values += 1
        elif tag == "row":
            before, self._column = self._number, -1
            self._number = int(attributes.get("r", before + 1))
            if self._from_column is not None:
                if self._number <= before:
                    raise ValueError(f"row {self._number} is out of order")
                self.rows.append(Row(self._number, self._parser.CurrentByteIndex))

    def _start_after_cells(self, tag: str, attributes: dict[str, str]) -> None:
        if tag.rpartition(":")[2] == "mergeCell" and "ref" in attributes:
            self.merges.append(Area.of(attributes["ref"]))

    def _start_cell(self, attributes: dict[str, str]) -> None:
        before = self._column
        self._column += 1  # a cell or row that does not say where it is follows the one before
        if place := attributes.get("r"):
            letters = place.rstrip("0123456789")
            self._column, self._number = column_index(letters[:4]), int(place[len(letters) :])
        if attributes.get("t") == "e":
            error = _ERROR.search(self._xml, self._parser.CurrentByteIndex)
            if error and error[1] != b"#N/A":
                self.failures.append((self._number, self._column))
        if self._from_column is not None:
            row = self.rows[-1]
            if self._number != row.number or self._column <= before:
                raise ValueError(f"a cell of row {row.number} is out of order")
            if self._column >= self._from_column or row.number in self._whole_rows:
                row.cells.append(Cell(self._column, self._parser.CurrentByteIndex, attributes.get("s")))

    def _end(self, tag: str) -> None:
        if tag == "row" or tag.endswith(":row"):
            self.rows[-1].end = self._parser.CurrentByteIndex
