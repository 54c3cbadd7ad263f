"""Run by Debian's Python, which has `uno`: sorts a workbook's last sheet, and prints its cells.

The arguments are the name of LibreOffice's pipe, the workbook, the cell to sort by, and the way to sort.
"""

import json
import sys
import time
from pathlib import Path


def connect(pipe):
    import uno
    from com.sun.star.connection import NoConnectException

    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    for _ in range(600):
        try:
            return resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ComponentContext")
        except NoConnectException:
            time.sleep(0.2)
    sys.exit("LibreOffice did not start")


def sort_by_filter(book, sheet, cell):
    """Sorts the range that LibreOffice holds for the filter over a cell, as the filter's menu does."""
    from com.sun.star.beans import PropertyValue
    from com.sun.star.table import TableSortField
    from uno import Any

    ranges = [book.DatabaseRanges.getByName(name) for name in book.DatabaseRanges.ElementNames]
    unnamed = book.getPropertyValue("UnnamedDatabaseRanges")
    if unnamed.hasByTable(cell.Sheet):
        ranges.append(unnamed.getByTable(cell.Sheet))
    filtered = next(r for r in ranges if r.AutoFilter and r.DataArea.Sheet == cell.Sheet)
    area = filtered.DataArea
    key = TableSortField(Field=cell.Column - area.StartColumn, IsAscending=True)
    sheet.getCellRangeByPosition(area.StartColumn, area.StartRow, area.EndColumn, area.EndRow).sort(
        (
            PropertyValue(Name="SortFields", Value=Any("[]com.sun.star.table.TableSortField", (key,))),
            PropertyValue(Name="ContainsHeader", Value=True),
        )
    )


def main(pipe, path, place, way):
    context = connect(pipe)
    from com.sun.star.beans import PropertyValue  # `uno` provides these, and pytest's Python has neither

    create = context.ServiceManager.createInstanceWithContext
    book = create("com.sun.star.frame.Desktop", context).loadComponentFromURL(
        Path(path).as_uri(), "_blank", 0, (PropertyValue(Name="Hidden", Value=True),)
    )
    sheet = book.Sheets.getByIndex(book.Sheets.Count - 1)
    cell = sheet.getCellRangeByName(place)
    if way == "filter":
        sort_by_filter(book, sheet, cell.CellAddress)
    else:  # the toolbar's button, which finds the range itself
        book.CurrentController.setActiveSheet(sheet)
        book.CurrentController.select(cell)
        book.CurrentController.select(book.createInstance("com.sun.star.sheet.SheetCellRanges"))
        dispatcher = create("com.sun.star.frame.DispatchHelper", context)
        dispatcher.executeDispatch(book.CurrentController.Frame, ".uno:SortAscending", "", 0, ())
    used = sheet.createCursor()
    used.gotoEndOfUsedArea(True)
    hidden = [column for column in range(used.Columns.Count) if not used.Columns.getByIndex(column).IsVisible]
    print(json.dumps({"rows": used.DataArray, "hidden": hidden}))
    book.close(True)


if __name__ == "__main__":
    main(*sys.argv[1:])
