"""Workbooks of invented variants, in the layouts that people give them."""

import zipfile

import xlsxwriter

HEADER = ["id", "consequence", "REVEL"]
VARIANTS = {"a": (0.95, 4), "b": (0.01, -4), "c": (0.7, 1), "d": (0.5, 0)}  # REVEL, and its published points


def write_variants(path, arrange, *, top=0, left=0):
    """Writes the variants on a second sheet, which `arrange` then gives its layout."""
    with xlsxwriter.Workbook(path) as book:
        about = book.add_worksheet("About")
        about.write_column(0, 0, ["Our panel", "x", "y"])
        about.autofilter("A1:A3")
        sheet = book.add_worksheet("Jo's panel")
        sheet.write_row(top, left, HEADER)
        for number, (name, (score, _)) in enumerate(VARIANTS.items(), top + 1):
            sheet.write_row(number, left, [name, "missense_variant", score])
        arrange(sheet)
    return path


def add_table(sheet, cells="A1:C5", headers=HEADER, **options):
    sheet.add_table(cells, {"columns": [{"header": name} for name in headers], **options})


def add_second_family(sheet):
    """Two more variants below an empty row, with nothing in the last column."""
    sheet.write("D1", "comment")
    sheet.write_row("A7", ["e", "missense_variant", 0.95])
    sheet.write_row("A8", ["f", "missense_variant", 0.01])


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_parts(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)


def replace_in(path, part, old, new):
    saved = parts(path)
    assert old in saved[part]
    write_parts(path, saved | {part: saved[part].replace(old, new)})
