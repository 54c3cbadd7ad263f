"""Layouts on which a later sort could part a variant from its points."""

import random
import re

import openpyxl
import pytest

from vepcal_assets.errors import VepcalError
from vepcal_assets.grading import grade_file
from vepcal_assets_tests.workbooks import (
    HEADER,
    VARIANTS,
    add_second_family,
    add_table,
    parts,
    replace_in,
    write_parts,
    write_variants,
)

SHEET, TABLE = "xl/worksheets/sheet2.xml", "xl/tables/table1.xml"
ADDED = ["revel_points", "revel_evidence", "revel_threshold_source", "revel_note"]
POINTS = [points for _, points in VARIANTS.values()]
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.xlsx"


def graded(path, **options):
    output = path.with_name(f"graded_{path.name}")
    grade_file(path, output, **options)
    return output


def sheet_of(path):
    return openpyxl.load_workbook(path).worksheets[-1]


def cells(sheet, reference):
    return [cell.value for cell in sheet[reference]]


def refusal(path):
    with pytest.raises(VepcalError) as raised:
        graded(path)
    assert list(path.parent.iterdir()) == [path]
    assert re.fullmatch(r"[^.]+\.", raised.value.sentence.replace(str(path), ""))
    return raised.value.sentence


def link(path, owner, kind, part, content):
    """Adds a part that only Excel writes."""
    saved = parts(path)
    links = "{}/_rels/{}.rels".format(*owner.rsplit("/", 1))
    empty = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"></Relationships>'
    entry = f'<Relationship Id="rId99" Type="{RELATIONSHIPS}/{kind}" Target="/{part}"/></Relationships>'
    saved[links] = saved.get(links, empty).replace(b"</Relationships>", entry.encode())
    write_parts(path, saved | {part: content})


@pytest.mark.parametrize(
    ("before", "after"), [("A2:C6", "A2:G6"), ("A2:A6", "A2:G6"), ("A1:C6", "A1:G6"), ("A2:K6", "A2:K6")]
)
def test_a_filter_and_its_hidden_name_reach_the_points(path, before, after):
    book = openpyxl.load_workbook(
        output := graded(write_variants(path, lambda s: s.autofilter(before), top=1))
    )
    assert [sheet.auto_filter.ref for sheet in book] == ["A1:A3", after]
    names = re.findall(r"!([$\w:]+)</definedName>", parts(output)["xl/workbook.xml"].decode())
    assert [name.replace("$", "") for name in names] == ["A1:A3", after]


def test_remembered_sorts_and_views_reach_the_points(path):
    write_variants(path, lambda sheet: sheet.autofilter("A1:C5"))
    sort = b'<sortState ref="A2:C5"><sortCondition ref="C2:C5"/></sortState>'
    view = (
        b'<customSheetViews><customSheetView><autoFilter ref="A1:C5"/></customSheetView></customSheetViews>'
    )
    replace_in(path, SHEET, b"<pageMargins", sort + view + b"<pageMargins")
    link(path, SHEET, "namedSheetView", "xl/views/1.xml", b'<views><nsvFilter ref="A1:C5"/></views>')
    saved = parts(graded(path))
    assert sort.replace(b"A2:C5", b"A2:G5") + view.replace(b"C5", b"G5") in saved[SHEET]
    assert b"A1:G5" in saved["xl/views/1.xml"]


@pytest.mark.parametrize(
    ("place", "between"),
    [("D3", ["Column1"]), ("E9", ["Column1", "Column2"]), ("E1", ["Column1", "ask\nJo & co"])],
)
def test_a_table_takes_in_a_note_beside_it(path, place, between):
    write_variants(path, lambda sheet: (add_table(sheet), sheet.write(place, "ask\nJo & co")))
    output = graded(graded(path))
    sheet, header = sheet_of(output), [*HEADER, *between, *ADDED]
    (table,) = sheet.tables.values()
    assert cells(sheet, 1) == header
    assert table.column_names == header
    assert table.ref == table.autoFilter.ref == f"A1:{sheet.cell(5, len(header)).coordinate}"
    assert sheet[place].value == "ask\nJo & co"


def test_a_regrade_mends_a_table_that_stops_short_of_the_points(path):
    write_variants(path, lambda sheet: (add_table(sheet), sheet.write("D3", "ask Jo")))
    output = graded(path)
    write_parts(output, parts(output) | {TABLE: parts(path)[TABLE]})
    (table,) = sheet_of(graded(output)).tables.values()
    assert (table.ref, table.column_names) == ("A1:H5", [*HEADER, "Column1", *ADDED])


def test_no_empty_column_lies_before_the_points(path):
    write_variants(path, lambda sheet: (sheet.write("D3", "ask Jo"), sheet.write("F9", "signed")))
    assert cells(sheet_of(graded(path)), 1) == [*HEADER, "Column1", "Column2", "Column3", *ADDED]


def test_a_totals_row_is_no_variant(path):
    columns = [{"header": name} for name in HEADER]
    columns[2] |= {"total_function": "max", "total_value": 0.95}
    write_variants(path, lambda sheet: sheet.add_table("A1:C6", {"columns": columns, "total_row": True}))
    sheet = sheet_of(graded(path, assume_missense=True))
    (table,) = sheet.tables.values()
    assert (table.ref, table.autoFilter.ref) == ("A1:G6", "A1:G5")
    assert cells(sheet, "D") == ["revel_points", *POINTS, None]
    assert sheet["C6"].value.startswith("=SUBTOTAL")


def test_a_table_of_other_things_further_down_is_left_alone(path):
    write_variants(path, lambda sheet: (add_table(sheet), add_table(sheet, "A8:A10", ["signed by"])))
    assert [table.ref for table in sheet_of(graded(path)).tables.values()] == ["A1:G5", "A8:A10"]


@pytest.mark.parametrize(
    ("hidden", "still_hidden"), [("D:XFD", [(8, 16384)]), ("B:I", [(2, 3), (8, 9)]), ("E:E", [])]
)
def test_added_columns_are_shown(path, hidden, still_hidden):
    write_variants(path, lambda sheet: sheet.set_column(hidden, None, None, {"hidden": True}))
    columns = sheet_of(graded(path)).column_dimensions.values()
    assert [(run.min, run.max) for run in columns if run.hidden or not run.width] == still_hidden


def test_formulas_without_values_are_not_overwritten(path):
    write_variants(path, lambda sheet: sheet.write("D2", "=C2*2"))
    openpyxl.load_workbook(path).save(path)  # which drops every formula's value
    sheet = sheet_of(graded(path))
    assert [sheet[place].value for place in ("D2", "E1", "E2")] == ["=C2*2", "revel_points", 4]


def test_merged_titles_protection_and_lookups_are_no_obstacle(path):
    def arrange(sheet):
        sheet.merge_range("A1:K1", "Our panel")
        sheet.merge_range("A9:K9", "Signed")
        sheet.write_formula("C3", "=VLOOKUP(A3,About!A1:B3,2,0)", None, 0.95)
        sheet.protect()

    sheet = sheet_of(graded(write_variants(path, arrange, top=1)))
    assert cells(sheet, "D")[2:6] == POINTS
    assert sheet.protection.sheet


def test_no_empty_column_parts_the_rows_below_an_empty_row(path):
    sheet = sheet_of(graded(graded(write_variants(path, add_second_family))))
    assert [cells(sheet, column)[5:] for column in "DE"] == [[None, " ", None], [None, 4, -4]]


REFUSED = {
    "merged cells at C3:E3": lambda s: (s.merge_range("C3:E3", ""), s.write("C3", 0.01)),
    "merged cells at C1:D1": lambda s: s.merge_range("C1:D1", "REVEL"),
    "merged cells at E2:E3": lambda s: (add_table(s), s.merge_range("E2:E3", "ask Jo")),
    "sort apart (A1:C5, E1:E3)": lambda s: (add_table(s), add_table(s, "E1:E3", ["key"])),
    "on B1:C5, which would sort the points away from column A": lambda s: s.autofilter("B1:C5"),
    "on A3:C5 that does not start at the header": lambda s: add_table(s, "A3:C5", header_row=False),
    "'revel_note' twice": lambda s: add_table(s, "A1:D5", [*HEADER, "REVEL_Note"]),
    "'ID' twice": lambda s: (add_table(s, "A1:C5", ["Id", *HEADER[1:]]), s.write("E1", "ID")),
    "cell D1 that cannot be a header": lambda s: (add_table(s), s.write("D1", 2026)),
    "by the formula in A2": lambda s: s.write_formula("A2", "=About!A2", None, "x"),
    "from elsewhere": lambda s: s.write_dynamic_array_formula("A2:A5", "=_xlfn._xlws.SORT(K2:K5)", None, "a"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_layout_that_cannot_be_extended_is_refused(path, fault):
    sentence = refusal(write_variants(path, REFUSED[fault]))
    assert fault in sentence
    assert "Jo's panel" in sentence


def test_rows_that_excel_writes_itself_are_refused(path):
    replace_in(
        write_variants(path, add_table), TABLE, b' ref="A1:C5" t', b' tableType="queryTable" ref="A1:C5" t'
    )
    assert "is filled by a query" in refusal(path)
    link(write_variants(path, lambda _: None), SHEET, "queryTable", "xl/q.xml", b"<queryTable/>")
    assert "is filled by a query" in refusal(path)
    link(
        write_variants(path, lambda _: None),
        SHEET,
        "pivotTable",
        "xl/p.xml",
        b'<p><location ref="A1:C5"/></p>',
    )
    assert "pivot table" in refusal(path)


def test_a_regrade_drops_the_list_of_formulas_that_it_outdates(path):
    output = graded(write_variants(path, lambda _: None))
    replace_in(output, SHEET, b'<c r="D2">', b'<c r="D2"><f>2+2</f>')
    link(
        output,
        "xl/workbook.xml",
        "calcChain",
        "xl/calcChain.xml",
        b'<calcChain><c r="D2" i="2"/></calcChain>',
    )
    entry = b'<Override PartName="/xl/calcChain.xml" ContentType="application/xml"/>'
    replace_in(output, "[Content_Types].xml", b"</Types>", entry + b"</Types>")
    again = graded(output)
    assert not any(b"calcChain" in name.encode() + content for name, content in parts(again).items())
    assert cells(sheet_of(again), "D")[1:] == POINTS


def test_a_regrade_does_not_cut_a_formula_that_other_columns_share(path):
    graded(write_variants(path, lambda _: None)).replace(path)
    replace_in(path, SHEET, b'<c r="D2">', b'<c r="D2"><f t="shared" ref="D2:H2" si="0">2+2</f>')
    assert "one formula across D2:H2" in refusal(path)


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        (SHEET, b'<row r="3"', b'<row r="2"'),
        (SHEET, b'<c r="C3"', b'<c r="C4"'),
        (TABLE, b"</table>", b""),
        (TABLE, b'ref="A1:C5"', b'ref="A1:D5"'),
        (TABLE, b'ref="A1:C5"', b'ref="#REF!"'),
        ("xl/workbook.xml", b'r:id="rId2"', b'r:id="rId77"'),
    ],
)
def test_a_damaged_workbook_is_refused(path, part, old, new):
    replace_in(write_variants(path, add_table), part, old, new)
    assert "is cut off or corrupt" in refusal(path)


def test_random_damage_gives_the_right_points_or_a_message(path):
    whole, chance = write_variants(path, add_table).read_bytes(), random.Random(1)
    saved, refused = parts(path), 0
    for name in saved:
        write_parts(path, {other: content for other, content in saved.items() if other != name})
        refused += is_refused_or_right(path)
    for _ in range(40):
        at = chance.randrange(len(whole))
        path.write_bytes(whole[:at] + chance.choice([b"", bytes([whole[at] ^ 255]) + whole[at + 1 :]]))
        refused += is_refused_or_right(path)
    assert refused > 30


def is_refused_or_right(path):
    try:
        summary = grade_file(path, path.with_name("out.xlsx"))
    except VepcalError:
        return True
    assert summary.predictors["revel"].counts == dict.fromkeys(POINTS, 1)
    return False
