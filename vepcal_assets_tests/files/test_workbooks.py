import re
import zipfile

import openpyxl
import pytest
import xlsxwriter

from vepcal_assets.errors import VepcalError
from vepcal_assets.files.opening import open_table, open_tables
from vepcal_assets.files.xlsx_edit import SheetEdit, write_edited
from vepcal_assets_tests.workbooks import parts


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.xlsx"


def with_scores(book, name=None):
    sheet = book.add_worksheet(name)
    for number, row in enumerate([["id", "score"], ["a", 0.25], ["b", 0.5]]):
        sheet.write_row(number, 0, row)
    return sheet


def edited(path, headers, rows):
    output = path.with_name(f"out_{path.name}")
    write_edited(path, [SheetEdit(open_table(path, ["score"]), headers, rows)], output)
    return output


def values(path, **options):
    return [list(row) for row in openpyxl.load_workbook(path, **options).active.values]


def rewrite_sheet(path, change):
    saved = parts(path)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in saved.items():
            archive.writestr(name, change(content) if name.endswith("sheet1.xml") else content)


def test_hidden_sheets_are_not_read(path):
    with xlsxwriter.Workbook(path) as book:
        with_scores(book, "Shown")
        with_scores(book, "Old").hide()
        with_scores(book, "Secret").very_hidden()
    assert [table.sheet for table in open_tables(path, ["score"])] == ["Shown"]


def test_a_formula_that_was_never_calculated_has_no_value(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = with_scores(book)
        sheet.write_column(1, 1, ["=0.9", 0])
        sheet.write_row(3, 0, ["c"])
        sheet.write_formula(3, 1, "=0.9", None, 0.9)
    assert open_table(path, ["score"]).read(["score"])["score"].fillna("").tolist() == ["", "0", "0.9"]
    openpyxl.load_workbook(path).save(path)  # which drops every formula's value
    assert open_table(path, ["score"]).read(["score"])["score"].fillna("").tolist() == ["", "0", ""]


@pytest.mark.parametrize("place", ["A1048576", "XFD1048576", "XFD100"])
def test_a_stray_cell_is_refused_before_the_sheet_is_loaded(path, place):
    with xlsxwriter.Workbook(path) as book:
        with_scores(book, "Scores").write(place, "x")
    with pytest.raises(VepcalError, match=r"sheet 'Scores' spans A1:\w+ with only 7 values.*stray cell"):
        open_table(path, ["score"])


def test_formatting_far_from_the_values_is_no_stray_cell(path):
    with xlsxwriter.Workbook(path) as book:
        with_scores(book).write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert len(open_table(path, ["score"]).read(["score"])) == 2


def test_an_edit_keeps_formulas_their_values_and_every_other_part(path):
    with xlsxwriter.Workbook(path) as book:
        sheet, bold = with_scores(book), book.add_format({"bold": True})
        sheet.write("B1", "score", bold)
        sheet.write_formula("B2", "=1/4", None, 0.25)
        sheet.write_blank("F2", None, bold)
        sheet.write_comment("A2", "seen twice")
        sheet.autofilter("A1:B3")
        sheet.conditional_format("B2:B3", {"type": "data_bar", "data_bar_2010": True})
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Sheet1!$B$2:$B$3"})
        sheet.insert_chart("H2", chart)
    output = edited(path, {2: "points", 3: "note"}, {2: [-2, "=1+1 & <b>\x00"], 3: [None, "x"]})

    before, after = parts(path), parts(output)
    assert [name for name in before if before[name] != after[name]] == [
        "xl/worksheets/sheet1.xml",
        "xl/workbook.xml",
    ]
    assert after["xl/workbook.xml"] == before["xl/workbook.xml"].replace(b"$B$3", b"$D$3")
    assert open_table(output, ["score"]).rows == [
        ["id", "score", "points", "note"],
        ["a", 0.25, -2, "=1+1 & <b>"],
        ["b", 0.5, "", "x"],
    ]
    with pytest.warns(UserWarning, match="extension is not supported"):
        sheet = openpyxl.load_workbook(output).active
    assert (sheet["B2"].value, sheet["D2"].data_type, sheet.auto_filter.ref) == ("=1/4", "s", "A1:D3")
    assert [sheet[place].font.bold for place in ("D1", "D2", "F2")] == [True, False, True]


def test_an_excel_table_takes_in_the_new_columns(path):
    with xlsxwriter.Workbook(path) as book:
        with_scores(book).add_table("A1:B3", {"columns": [{"header": "id"}, {"header": "score"}]})
    (table,) = openpyxl.load_workbook(edited(path, {2: "points"}, {2: [1]})).active.tables.values()
    assert (table.ref, table.autoFilter.ref, table.column_names) == (
        "A1:C3",
        "A1:C3",
        ["id", "score", "points"],
    )


def test_a_column_is_replaced_where_it_stands(path):
    with xlsxwriter.Workbook(path) as book:
        with_scores(book)
    output = edited(path, {0: "id", 2: "new"}, {2: [None, 1], 3: ["z", 2]})
    assert values(output) == [["id", "score", "new"], [None, 0.25, 1], ["z", 0.5, 2]]


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: xml.replace(b"</c>", b"</c>\n ").replace(b"</sheetData>", b'<row r="4"/></sheetData>'),
    ],
    ids=["no positions", "prefixed tags", "indented"],
)
def test_other_programs_xml(path, change):
    with xlsxwriter.Workbook(path) as book:
        with_scores(book)
    rewrite_sheet(path, change)
    output = edited(path, {2: "new"}, {2: [1], 3: ["x"], 4: [None]})
    assert values(output) == [["id", "score", "new"], ["a", 0.25, 1], ["b", 0.5, "x"]]


def test_a_damaged_sheet_is_named_as_such(path):
    with xlsxwriter.Workbook(path) as book:
        with_scores(book)
    rewrite_sheet(path, lambda xml: xml[:-200])
    with pytest.raises(VepcalError, match="cut off or corrupt"):
        open_table(path, ["score"])
