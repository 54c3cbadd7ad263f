"""Writes the index of one large score file, or of several small ones, in one pass."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from vepcal_assets.config.assemblies import ASSEMBLIES, Assembly, shared_assemblies
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import streams
from vepcal_assets.files.bulk import Cells, coded_blocks
from vepcal_assets.files.coded import Coded
from vepcal_assets.sources.scores import index
from vepcal_assets.sources.scores.index import IndexedFile
from vepcal_assets.sources.scores.keys import NUMBER_BITS, SITE_SHIFT, Key
from vepcal_assets.sources.scores.layout import ScoreFile, open_score_files
from vepcal_assets.sources.scores.reader import Block, read_block
from vepcal_assets.stats.inputs import Ints
from vepcal_assets.storage.store import Store

Headers = list[tuple[Predictor, str]]  # the predictors that a file is read for, each with its column

_RISING = "DELTA_BINARY_PACKED"
_OPTIONS: dict[str, dict[str, Any]] = {
    index.KEYS: {"use_dictionary": False, "column_encoding": _RISING, "compression": "none"},
    index.ROWS: {
        "use_dictionary": ["account"],
        "column_encoding": {"packed_change": _RISING},
        "compression": "none",
    },
    index.ACCOUNTS: {},
    index.RANGES: {},
}
_SCORES = {"compression": {"score": "none", "listed": "zstd"}}
_ACCOUNTS_AT_ONCE = 2000  # a block may have only dozens, and each row group costs a read


@dataclass(frozen=True)
class SortedKeys:
    kind: str
    keys: Ints  # the name's code above the number
    rows: Ints
    names: pa.Array  # by code


def write_index(
    owners: Mapping[Path, str], wanted: Mapping[str, Predictor], folder: Path, store: Store, *, alone: bool
) -> None:
    """`owners` has the files, each with the gene or accession in its name. `wanted` is by file of scores.

    The first predictor must have a column. The others are served if they can be, and report their own faults.
    """
    predictors = list(wanted.values())
    lacking: set[str] = set()

    def blocks() -> Iterator[tuple[ScoreFile, Cells, Headers]]:
        for file in open_score_files(list(owners), owners, predictors[0]):
            headers = _score_headers(file, predictors, alone=alone)
            lacking.update({p.name for p in predictors} - {p.name for p, _ in headers})
            for cells in coded_blocks(file.table, file.headers | {header for _, header in headers}):
                yield file, cells, headers

    with ExitStack() as stack:
        writer = _Writer(folder, {predictor.name: name for name, predictor in wanted.items()}, stack, store)
        for block, keys in streams.in_threads(_prepare, blocks()):
            writer.add(block, keys)
        facts = writer.finish(list(owners))
    # Scores from an earlier pass must line up with these rows, whichever version of vepcal wrote them.
    for path in folder.glob("*.parquet"):
        with index.reading(path):
            is_out_of_line = (
                path.name not in _OPTIONS and pq.read_metadata(path).num_rows != writer.stored_rows
            )
        if is_out_of_line or (path.name in wanted and wanted[path.name].name in lacking):
            path.unlink()
    store.write_json(folder / index.FACTS, {"file": facts.model_dump()})


def _score_headers(file: ScoreFile, predictors: Sequence[Predictor], *, alone: bool) -> Headers:
    first, *others = predictors
    if not (header := file.score_header(first, alone=alone)):
        raise file.table.lacks(f"column of {first.title} scores", f"column under [predictors.{first.name}]")
    headers = [(first, header)]
    for other in others:
        with suppress(VepcalError):
            headers += [(other, found)] if (found := file.score_header(other)) else []
    return headers


def _prepare(work: tuple[ScoreFile, Cells, Headers]) -> tuple[Block, list[SortedKeys]]:
    block = read_block(*work)
    return block, [_sorted(kind, key) for kind, key in block.keys.items() if len(key.rows)]


def _sorted(kind: str, key: Key) -> SortedKeys:
    distinct = Coded.of(key.names.values)
    keys = key.names.spread(distinct.codes.astype(np.int64) << NUMBER_BITS) + key.numbers
    sites = keys >> SITE_SHIFT
    order = slice(None) if (sites[1:] >= sites[:-1]).all() else np.argsort(sites, kind="stable")
    return SortedKeys(kind, keys[order], key.rows[order], distinct.values)


class _Writer:
    def __init__(self, folder: Path, score_files: Mapping[str, str], stack: ExitStack, store: Store) -> None:
        self.folder, self.score_files, self.stack, self.store = folder, score_files, stack, store
        self.files: dict[str, pq.ParquetWriter] = {}
        self.ranges: list[pa.Table] = []
        self.accounts: list[pa.Table] = []  # not yet written
        self.stored_rows = self.stored_accounts = 0
        self.rows = self.not_missense = self.no_key = 0
        self.first_without_key: tuple[str, int] | tuple[None, None] = (None, None)
        self.example = ""
        self.has_changes = self.has_accessions = self.is_dbnsfp = False
        self.kinds: dict[str, None] = {}
        self.stated: dict[str, set[Assembly]] = {}  # by file

    def _write(self, name: str, table: pa.Table) -> None:
        if name not in self.files:
            draft = self.stack.enter_context(self.store.atomically(self.folder / name))
            options = _OPTIONS.get(name, _SCORES)
            file = pq.ParquetWriter(
                draft,
                table.schema,
                write_statistics=name not in _OPTIONS,
                write_page_checksum=True,
                **options,
            )
            self.files[name] = self.stack.enter_context(file)
        self.files[name].write_table(table, row_group_size=len(table))

    def add(self, block: Block, sorted_keys: Sequence[SortedKeys]) -> None:
        self._count(block)
        if not sorted_keys:
            return
        for keys in sorted_keys:
            self._write(index.KEYS, _without_nulls(key=keys.keys, row=keys.rows + self.stored_rows))
            self.ranges.append(_ranges(keys, group=len(self.ranges)))
        numbers = block.account_numbers.astype(np.int64) + self.stored_accounts
        rows = _without_nulls(account=numbers, packed_change=block.packed_changes)
        self._write(index.ROWS, rows.append_column("change", block.other_changes))
        self.accounts.append(block.accounts)
        if sum(map(len, self.accounts)) >= _ACCOUNTS_AT_ONCE:
            self._write_accounts()
        for name, scores in block.scores.items():
            self._write(self.score_files[name], scores)
        self.stored_rows += len(numbers)
        self.stored_accounts += len(block.accounts)

    def _write_accounts(self) -> None:
        if self.accounts:
            self._write(index.ACCOUNTS, pa.concat_tables(self.accounts))
        self.accounts = []

    def _count(self, block: Block) -> None:
        file = block.file
        self.rows += block.missense
        self.not_missense += block.not_missense
        if len(block.no_key) and not self.no_key:
            self.first_without_key = file.table.path.name, int(block.no_key[0])
        self.no_key += len(block.no_key)
        self.example = self.example or block.example
        self.has_changes |= bool(file.effects.changes or file.effects.positions)
        self.has_accessions |= bool(file.names.keys() - {"gene"})
        self.is_dbnsfp |= file.is_dbnsfp
        self.kinds |= dict.fromkeys(file.keys)
        stated = self.stated.setdefault(str(file.table.path), set())
        stated.update(filter(None, [block.assembly, *(ASSEMBLIES.get(kind.lower()) for kind in file.keys)]))
        if len(stated) > len(file.keys):
            raise VepcalError(f"{file.table.path} has rows on GRCh37 and GRCh38. Keep those of one.")

    def finish(self, paths: Sequence[Path]) -> IndexedFile:
        if not self.rows:
            raise VepcalError(
                f"{paths[0]} has no missense row with a key (rows that are not missense: "
                f"{self.not_missense:,}; with an empty key: {self.no_key:,}). "
                "Check that it is the right file."
            )
        self._write_accounts()
        self._write(index.RANGES, pa.concat_tables(self.ranges).combine_chunks())
        return IndexedFile(
            folder=self.folder.name,
            keys=tuple(self.kinds),
            assemblies=shared_assemblies(self.stated),
            has_symbols=self.is_dbnsfp,
            rows=self.rows,
            not_missense=self.not_missense,
            no_key=self.no_key,
            file_without_key=self.first_without_key[0],
            first_without_key=self.first_without_key[1],
            example=self.example[:80],
            has_changes=self.has_changes,
            has_accessions=self.has_accessions,
        )


def _without_nulls(**columns: Ints) -> pa.Table:
    """Parquet writes and reads a column faster if it cannot have any."""
    return pa.table(columns, pa.schema([pa.field(name, pa.int64(), nullable=False) for name in columns]))


def _ranges(keys: SortedKeys, group: int) -> pa.Table:
    bounds = np.searchsorted(keys.keys, np.arange(len(keys.names) + 1) << NUMBER_BITS)
    codes = np.flatnonzero(np.diff(bounds))
    return pa.table(
        {
            "kind": [keys.kind] * len(codes),
            "name": keys.names.take(codes),
            "group": np.full(len(codes), group),
            "low": keys.keys[bounds[codes]],
            "high": keys.keys[bounds[codes + 1] - 1],
        }
    )
