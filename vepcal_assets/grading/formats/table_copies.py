"""A text or Parquet table, written again with its grades."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vepcal_assets.files import streams
from vepcal_assets.files.stretches import holds_any
from vepcal_assets.files.table import DELIMITERS, TextTable
from vepcal_assets.grading.block import concatenated
from vepcal_assets.grading.formats.table import TableGrader


def graded_text(table: TextTable, grader: TableGrader) -> Iterator[bytes]:
    """The file's own text, to the byte, with cells added to the end of the header and of each row."""
    lone_column = table.delimiter not in DELIMITERS
    delimiter = ("," if ".csv" in table.path.name.lower() else "\t") if lone_column else table.delimiter
    replaced = {at: position for at, position in enumerate(grader.positions) if position < len(table.columns)}
    split = re.compile(rf"{re.escape(delimiter)}({_cell_pattern(delimiter)})").findall

    def quoted(cells: pa.Array) -> pa.Array:
        text = pc.cast(cells, pa.string()).fill_null("")
        if pa.types.is_floating(cells.type) and table.decimal_comma:
            return pc.replace_substring(text, ".", ",")
        if not holds_any(text, delimiter):
            return text
        coded = pc.dictionary_encode(text)
        in_quotes = pc.binary_join_element_wise(
            '"', pc.replace_substring(coded.dictionary, '"', '""'), '"', ""
        )
        return pc.if_else(pc.match_substring(coded.dictionary, delimiter), in_quotes, coded.dictionary).take(
            coded.indices
        )

    def extended(block: list[str], cells: pa.Array | str) -> bytes:
        records = pa.array(block, pa.string())
        bodies = pc.ascii_rtrim(records, "\r\n")
        endings = (pc.if_else(pc.ends_with(records, end), end, None) for end in ("\r\n", "\n", "\r"))
        if lone_column:
            bodies = pc.if_else(pc.starts_with(bodies, '"'), bodies, quoted(bodies))
        cells = pc.if_else(pc.equal(bodies, ""), "", cells)
        return concatenated(bodies, cells, pc.coalesce(*endings, ""))

    def regraded(record: str, new: tuple[str, ...]) -> str:
        body = record.rstrip("\r\n")
        cells = split(delimiter + body) if '"' in body else body.split(delimiter)
        if len(cells) != len(table.columns):
            return record
        for position, cell in zip(replaced.values(), new, strict=True):
            cells[position] = cell
        return delimiter.join(cells) + record[len(body) :]

    with streams.explained(table.path), streams.open_text(table.path, table.encoding) as lines:
        *titles, header = islice(lines, len(table.head))
        names = [name for at, name in enumerate(grader.added) if at not in replaced]
        yield "".join(titles).encode() + extended([header], "".join(delimiter + name for name in names))
        last_row = len(table.head)
        for rows, added in streams.made_ahead(grader.blocks()):
            block, places = _records(lines, rows[-1] - last_row, table.delimiter), rows - last_row - 1
            texts = [quoted(cells) for cells in added]
            if replaced:
                columns = (texts[at].to_pylist() for at in replaced)
                for place, new in zip(places.tolist(), zip(*columns, strict=True), strict=True):
                    block[place] = regraded(block[place], new)
            appended = (cells for at, cells in enumerate(texts) if at not in replaced)
            cells = pc.binary_join_element_wise(pa.repeat("", len(rows)), *appended, delimiter)
            if len(rows) < len(block):  # the reader passes over some blank rows
                cells = cells.take(pc.index_in(np.arange(len(block)), pa.array(places))).fill_null("")
            last_row = rows[-1]
            yield extended(block, cells)
        yield from map(str.encode, lines)


def _cell_pattern(delimiter: str) -> str:
    return rf'(?:"[^"]*+(?:""[^"]*+)*+"|(?!"))[^{re.escape(delimiter)}]*+'


def _records(lines: Iterator[str], count: int, delimiter: str) -> list[str]:
    """The next rows as saved. A row runs over several lines where a quoted cell holds a line break."""
    records = list(islice(lines, count))
    if '"' not in "".join(records):
        return records
    cell = _cell_pattern(delimiter)
    is_whole = re.compile(rf"{cell}(?:{re.escape(delimiter)}{cell})*+").fullmatch
    lines, records = chain(records, lines), []
    for record in islice(lines, count):
        while '"' in record and not is_whole(record) and (more := next(lines, "")):
            record += more
        records.append(record)
    return records


def write_parquet(grader: TableGrader, output: Path) -> None:
    with streams.explained(grader.table.path):
        schema = pq.read_schema(grader.table.path)
    for name, position, kind in zip(grader.added, grader.positions, grader.types, strict=True):
        column = pa.field(name, kind)
        schema = schema.set(position, column) if position < len(schema) else schema.append(column)
    with pq.ParquetWriter(output, schema) as writer:
        for _, arrays, added in grader.whole_blocks():
            columns = dict(enumerate(arrays)) | dict(zip(grader.positions, added, strict=True))
            writer.write_batch(pa.record_batch([columns[at] for at in range(len(schema))], schema=schema))
