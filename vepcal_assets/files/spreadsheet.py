"""CSV files that are safe to open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from vepcal_assets.files.cells import NUMBER

_FORMULA = r"^([\t\r\n]|\s*[=+\-@])"


def inert(cells: pa.Array) -> pa.Array:
    """Text that a spreadsheet would run as a formula goes behind an apostrophe."""
    text = pc.cast(cells, pa.string())
    risky = pc.and_not(pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)


def write_csv(frame: pd.DataFrame, path: Path, delimiter: str = ",") -> None:
    """Writes a frame, without its index, so that its text stays text and its numbers stay numbers."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    columns = [column if pa.types.is_primitive(column.type) else inert(column) for column in table.columns]
    pyarrow.csv.write_csv(
        pa.table(columns, inert(pa.array(table.column_names)).to_pylist()),
        str(path),
        pyarrow.csv.WriteOptions(delimiter=delimiter),
    )


def read_csv(content: bytes) -> pd.DataFrame:
    """The frame that `write_csv` wrote. Only text is quoted, so "1" and "NA" stay text."""
    header, _, rows = content.partition(b"\n")
    # Arrow ignores quotes when it infers a type, so it is shown a word in place of each quoted cell.
    masked = pyarrow.csv.read_csv(
        pa.BufferReader(header + b"\n" + re.sub(rb'("[^"]*")+', b"text", rows)),
        parse_options=pyarrow.csv.ParseOptions(ignore_empty_lines=False),
    )
    types = {f.name: pa.float64() if pa.types.is_null(f.type) else f.type for f in masked.schema}
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=types, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
    )
    columns = [_as_typed(column) if pa.types.is_string(column.type) else column for column in table.columns]
    frame: pd.DataFrame = pa.table(columns, _as_typed(pa.array(table.column_names)).to_pylist()).to_pandas()
    return frame


def _as_typed(text: pa.Array) -> pa.Array:
    """Text without the apostrophe that `inert` put before it."""
    bare = pc.utf8_slice_codeunits(text, 1)
    return pc.if_else(pc.and_(pc.starts_with(text, "'"), pc.equal(inert(bare), text)), bare, text)
