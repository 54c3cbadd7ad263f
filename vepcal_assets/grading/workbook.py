"""Grades an xlsx workbook by copying the values of every sheet into a new one."""

import datetime
from pathlib import Path
from typing import Any

import xlsxwriter
from python_calamine import CalamineWorkbook, SheetVisibleEnum
from xlsxwriter.exceptions import FileCreateError

from vepcal_assets.files.table import SheetTable
from vepcal_assets.grading.grader import Grader
from vepcal_assets.grading.tables import added_columns

_DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write_workbook(table: SheetTable, grader: Grader, output: Path) -> None:
    added: dict[int, Any] = {table.header_row: grader.added}
    for rows, arrays in table.blocks(range(len(table.columns))):
        columns = (cells.to_pylist() for cells in added_columns(table, grader, rows, arrays))
        added.update(zip(rows.tolist(), zip(*columns, strict=True), strict=True))
    book = xlsxwriter.Workbook(output, {"constant_memory": True, "tmpdir": output.parent, "use_zip64": True})
    formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _DATE_FORMATS.items()}
    with table.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as original:
        for about in original.sheets_metadata:
            sheet = book.add_worksheet(about.name)
            if about.name == table.sheet:
                values = ([*row, *added.get(number, ())] for number, row in enumerate(table.rows, 1))
                sheet.activate()
            else:
                other = original.get_sheet_by_name(about.name, load_merged_cells=False)
                values = (row for row in other.to_python(skip_empty_area=False))
                if about.visible != SheetVisibleEnum.Visible:
                    sheet.hide()
            for row, cells in enumerate(values):
                for column, value in enumerate(cells):
                    if value is not None and value != "":
                        _write_cell(sheet, row, column, value, formats)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None
    grader.summary.notes.append("The new workbook has every sheet's values, without formatting or formulas.")


def _write_cell(sheet: Any, row: int, column: int, value: Any, formats: dict[type, Any]) -> None:
    if not isinstance(value, str):
        sheet.write(row, column, value, formats.get(type(value)))
    elif value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and copy it into the XML unescaped.
        sheet.write_rich_string(row, column, value[0], value[1], value[2:])
    else:
        sheet.write_string(row, column, value)  # never a formula or a link
