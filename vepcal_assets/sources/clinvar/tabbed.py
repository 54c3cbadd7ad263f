"""What the VCF and variant_summary share: unquoted, tab-separated lines, read a block at a time.

They do not go through the reader of users' tables. Being written by a program, they must end in a newline,
which shows a cut that a table's reader has to allow; and with no quotes, blocks can be parsed in parallel.
"""

import datetime
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.files import streams
from vepcal_assets.files.coded import Coded
from vepcal_assets.sources.raw import FEW_VALUES, RAW_SCHEMA

BLOCK_BYTES = 20_000_000
_MOST_WAITING = 16  # blocks, which are unpacked while numba takes half a second to start
# The raw schema, with columns that repeat their cells as dictionaries.
CODED_SCHEMA = pa.schema(
    field.with_type(pa.dictionary(pa.int32(), field.type)) if field.name in FEW_VALUES else field
    for field in RAW_SCHEMA
)
_BLANK_LINE = re.compile(rb"(?m)^\s*(\n|\Z)")

Columns = Mapping[str, pa.Array | Coded]


@dataclass(frozen=True)
class ClinvarFile[Cells]:
    path: Path
    head: list[str]  # the lines down to and including the header
    split: Callable[[memoryview], Cells | None]  # None if a line lacks its ending or the header's width
    as_records: Callable[[Cells], Columns]  # gives columns of the raw schema
    label_field: str
    assembly: Assembly | None
    date: datetime.date | None = None
    threads: int = 2  # that parse, beside the one that unpacks and writes


def headers(head: list[str]) -> list[str]:
    return head[-1].removeprefix("#").split("\t")


def each_distinct(cells: Coded, change: Callable[[str], str | None]) -> Coded:
    return cells.map(
        lambda texts: pa.array([text and change(text) for text in texts.to_pylist()], pa.string())
    )


def read_records[Cells](file: ClinvarFile[Cells]) -> Iterator[pa.Table]:
    """Tables of `CODED_SCHEMA`."""

    def parse(text: memoryview) -> pa.Table:
        cells = file.split(text)
        if cells is None:
            if bytes(text).rpartition(b"\n")[2].strip():
                raise EOFError("its last line has no line ending")
            if not (text := memoryview(_BLANK_LINE.sub(b"", text))):
                return CODED_SCHEMA.empty_table()
            if (cells := file.split(text)) is None:
                raise OSError(f"a line does not have the header's {len(headers(file.head))} cells")
        columns = {
            name: column.as_dictionary() if isinstance(column, Coded) else column
            for name, column in file.as_records(cells).items()
        }
        nulls = pa.nulls(len(columns["id"]), pa.string())
        return pa.table({name: columns.get(name, nulls) for name in CODED_SCHEMA.names}).cast(CODED_SCHEMA)

    blocks = streams.line_blocks(file.path, skip_lines=len(file.head), size=BLOCK_BYTES)
    with streams.explained(file.path), closing(blocks), ThreadPoolExecutor(file.threads) as pool:
        waiting: deque[Future[pa.Table]] = deque()
        for block in blocks:
            waiting.append(pool.submit(parse, block))
            while waiting and (waiting[0].done() or len(waiting) > _MOST_WAITING):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
