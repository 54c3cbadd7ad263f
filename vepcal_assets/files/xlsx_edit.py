"""Copies a workbook with some columns added or replaced, and all else as it was.

A library that loads and saves a workbook drops what it does not model, and the saved values of formulas.
Those may be the very scores that were graded, so the new cells are spliced into the sheet's XML instead.
"""

import re
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from vepcal_assets.files import xlsx, xlsx_ranges
from vepcal_assets.files.xlsx import column_letters
from vepcal_assets.files.xlsx_plan import SheetEdit, SheetPlan, Value

__all__ = ["SheetEdit", "Value", "write_edited"]

_LISTS_OF_PARTS = ("[Content_Types].xml", "xl/_rels/workbook.xml.rels")
_CHAIN_ENTRY = re.compile(rb"<(?:\w+:)?(Override|Relationship)\s[^<>]*calcChain[^<>]*>(\s*</[^<>]*\1>)?")
_TAG_PREFIX = re.compile(rb"<((?:\w+:)?)")
_SPANS = re.compile(rb"""\sspans=["'][^"']*["']""")  # an optional hint of a row's extent
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_edited(path: Path, edits: Sequence[SheetEdit], output: Path) -> None:
    """Writes the copy, or refuses a sheet on which the new cells could come apart from their rows."""
    with (
        xlsx.damage_explained(path),
        zipfile.ZipFile(path) as original,
        zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, True, 3) as copy,
    ):
        changed = {xlsx.WORKBOOK: original.read(xlsx.WORKBOOK)}
        for edit in edits:
            plan = SheetPlan(original, edit)
            changed[plan.part] = _edited_sheet(plan)
            changed[xlsx.WORKBOOK] = xlsx_ranges.widened_names(changed[xlsx.WORKBOOK], plan)
            for part in plan.tables:
                changed[part] = xlsx_ranges.widened_table(original.read(part), plan)
            for part in xlsx.linked_parts(original, plan.part, "namedSheetView").values():
                changed[part] = xlsx_ranges.widened(original.read(part), plan)
        dropped: list[str] = []
        if any(min(edit.headers) < edit.width for edit in edits):
            changed[xlsx.WORKBOOK] = _recalculated_on_opening(changed[xlsx.WORKBOOK])
            # Excel calls a file damaged if this lists a formula that is gone, and rebuilds it if absent.
            dropped += xlsx.linked_parts(original, xlsx.WORKBOOK, "calcChain").values()
            changed |= {part: _CHAIN_ENTRY.sub(b"", original.read(part)) for part in _LISTS_OF_PARTS}
        for name in dict.fromkeys(original.namelist()):
            if name in changed:
                copy.writestr(name, changed[name])
            elif name not in dropped:
                with original.open(name) as source, copy.open(name, "w") as target:
                    shutil.copyfileobj(source, target)


def _edited_sheet(plan: SheetPlan) -> bytes:
    xml, edit, rows = plan.xml, plan.edit, plan.layout.rows
    done = rows[0].start
    pieces = [xlsx_ranges.with_new_columns_shown(xlsx_ranges.widened(xml[:done], plan), edit)]
    for row in rows:
        is_header = row.number == edit.table.header_row
        values = plan.cells(row.number)
        tag_end = xml.index(b">", row.start) + 1
        if values and not xml.endswith(b"/>", row.start, tag_end):
            tag = _SPANS.sub(b"", xml[row.start : tag_end])
            first_edited = row.cells[0].start if row.cells else row.end
            cells = _edited_cells(xml, row, values, is_header, edit.width)
            pieces += (xml[done : row.start], tag, xml[tag_end:first_edited], *cells)
            done = row.end
    pieces.append(xlsx_ranges.widened(xml[done:], plan))
    return b"".join(pieces)


def _edited_cells(
    xml: bytes, row: xlsx.Row, values: Mapping[int, Value], is_header: bool, width: int
) -> Iterator[bytes]:
    """A replaced cell keeps its style, and a new header takes that of the last one."""
    ends = [*(cell.start for cell in row.cells[1:]), row.end]
    saved = {cell.column: xml[cell.start : end] for cell, end in zip(row.cells, ends, strict=False)}
    styles = {cell.column: cell.style for cell in row.cells}
    prefix = _prefix(xml, row.start)
    for column in sorted(saved.keys() | values.keys()):
        if column not in values:
            yield saved[column]
        elif values[column] is not None or column in saved:
            style = styles.get(column) or (styles.get(width - 1) if is_header else None)
            yield _cell(prefix, f"{column_letters(column)}{row.number}", style, values[column]).encode()


def _cell(prefix: str, place: str, style: str | None, value: Value) -> str:
    start = f'<{prefix}c r="{place}"' + (f" s={quoteattr(style)}" if style else "")
    if value is None:
        return f"{start}/>"
    if not isinstance(value, str):
        return f"{start}><{prefix}v>{value!r}</{prefix}v></{prefix}c>"
    text = escape(_NOT_IN_XML.sub("", value))  # an inline string is never a formula or a link
    kept = ' xml:space="preserve"' if text != text.strip() else ""
    return f'{start} t="inlineStr"><{prefix}is><{prefix}t{kept}>{text}</{prefix}t></{prefix}is></{prefix}c>'


def _prefix(xml: bytes, tag_start: int) -> str:
    """The namespace prefix, such as "x:", that some programs give every tag."""
    found = _TAG_PREFIX.match(xml, tag_start)
    return found[1].decode() if found else ""


def _recalculated_on_opening(workbook: bytes) -> bytes:
    """Formulas may use the replaced cells. Without this tag, Excel calculates them in any case."""
    workbook = re.sub(rb"""\sfullCalcOnLoad=["']\w+["']""", b"", workbook)
    return re.sub(rb"<(?:\w+:)?calcPr\b", rb'\g<0> fullCalcOnLoad="1"', workbook)
