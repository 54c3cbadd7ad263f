"""Stretches a workbook's tables, filters and remembered sorts over the added columns."""

import re
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

from vepcal_assets.files.xlsx import Area, column_letters
from vepcal_assets.files.xlsx_plan import SheetEdit, SheetPlan

_NEW_COLUMN_WIDTH = 16  # in characters
_RANGE = re.compile(
    rb"""(<(?:\w+:)?(?:dimension|table|autoFilter|sortState|nsvFilter)\s(?:[^<>]*?\s)?ref=["'])([$\w:]+)"""
)
# The hidden names that hold a filter's range: the sheet's own, and that of a custom view.
_FILTER_NAME = re.compile(
    rb"""(?P<tag><(?:\w+:)?definedName\s[^<>]*(?:_FilterDatabase|\.wvu\.FilterData)[^<>]*>)"""
    rb"""(?P<sheet>[^<]*!)(?P<range>[$\w:]+)(?=\s*<)"""
)
_COLUMNS = re.compile(rb"<(?P<prefix>(?:\w+:)?)col\s[^<>]*>(?:\s*</(?:\w+:)?col>)?")
_ESCAPED_IN_NAMES = re.compile(r"[\x00-\x1f]|_(?=x[0-9A-Fa-f]{4}_)")  # ECMA-376, part 1, 22.9.2.19


def widened(xml: bytes, plan: SheetPlan) -> bytes:
    """The XML of a sheet, a table or a view, with each range that holds graded rows stretched."""
    return _RANGE.sub(lambda found: found[1] + _stretched(found[2], plan), xml)


def widened_names(workbook: bytes, plan: SheetPlan) -> bytes:
    """LibreOffice takes a filter's range from a name in the workbook, and not from the sheet."""

    def stretched(found: re.Match[bytes]) -> bytes:
        if not re.search(rb"""localSheetId=["']%d["']""" % plan.position, found["tag"]):
            return found[0]
        return found["tag"] + found["sheet"] + _stretched(found["range"], plan, fixed="$")

    return _FILTER_NAME.sub(stretched, workbook)


def widened_table(xml: bytes, plan: SheetPlan) -> bytes:
    """An Excel table takes in the added columns, and any that lie between."""
    table = ElementTree.fromstring(xml)
    ids = [int(column.attrib["id"]) for column in table.iterfind("{*}tableColumns/{*}tableColumn")]
    area = Area.of(table.attrib["ref"])
    if len(ids) != len(area.columns):
        raise ValueError(f"the table on {area} has {len(ids)} columns")
    names = [str(plan.header_of(column)) for column in range(area.right + 1, plan.right + 1)]
    names = [_ESCAPED_IN_NAMES.sub(lambda found: f"_x{ord(found[0]):04x}_", name) for name in names]

    def with_columns(closing: re.Match[bytes]) -> bytes:
        tags = (
            f'<{closing[1].decode()}tableColumn id="{number}" name={quoteattr(name)}/>'
            for number, name in enumerate(names, max(ids) + 1)
        )
        return "".join(tags).encode() + closing[0]

    xml = re.sub(rb"</((?:\w+:)?)tableColumns\s*>", with_columns, xml)
    xml = re.sub(rb"""(tableColumns\s+count=["'])\d+""", rb"\g<1>%d" % (len(ids) + len(names)), xml)
    return widened(xml, plan)


def with_new_columns_shown(xml: bytes, edit: SheetEdit) -> bytes:
    """Cuts the new columns out of any run of columns, as people hide all that they do not use."""
    first_new, last_new = edit.width + 1, max(edit.headers) + 1  # these tags count from 1

    def split(found: re.Match[bytes]) -> bytes:
        bounds = dict(re.findall(rb"""\s(min|max)=["'](\d+)""", found[0]))
        first, last = int(bounds[b"min"]), int(bounds[b"max"])
        start, end = max(first, first_new), min(last, last_new)
        if start > end:
            return found[0]
        before = (
            re.sub(rb"""(\smax=["'])\d+""", rb"\g<1>%d" % (start - 1), found[0]) if first < start else b""
        )
        after = re.sub(rb"""(\smin=["'])\d+""", rb"\g<1>%d" % (end + 1), found[0]) if end < last else b""
        shown = b'<%bcol min="%d" max="%d" width="%d" customWidth="1"/>'
        return before + shown % (found["prefix"], start, end, _NEW_COLUMN_WIDTH) + after

    return _COLUMNS.sub(split, xml)


def _stretched(reference: bytes, plan: SheetPlan, fixed: str = "") -> bytes:
    area = Area.of(reference.decode())
    if area.right >= plan.right or not plan.moves_points(area):
        return reference
    corners = ((area.left, area.top), (plan.right, area.bottom))
    return ":".join(f"{fixed}{column_letters(column)}{fixed}{row}" for column, row in corners).encode()
