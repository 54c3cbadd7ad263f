"""Assets' outputs under data/staging, each stamped with what it was made from."""

import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from vepcal_assets.stats.inputs import Ints
from vepcal_assets.storage.models import Columns, Model
from vepcal_assets.storage.store import Json, Store, file_signature, read_json, strict_json

PREVIEW_ROWS = 25
_SMALL = 50_000  # bytes
Result = TypeVar("Result", bound=Model)


@dataclass(frozen=True)
class Output:
    """What a builder makes."""

    result: Model | None = None
    tables: Mapping[str, pd.DataFrame | pa.Table | Path] = field(default_factory=dict)  # a path is cached
    headline: Json = field(default_factory=dict)  # the numbers to follow from run to run
    figures: Mapping[str, bytes] = field(default_factory=dict)  # SVG
    # What the UI shows in place of a table: its important columns first, and any threshold as rounded text.
    previews: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    notice: str | None = None  # about this run, and so no part of the fingerprint
    skipped: str | None = None  # why there was nothing to do


@dataclass(frozen=True)
class Staged:
    """An output as stored."""

    folder: Path
    fingerprint: str
    stored_result: Json | None
    headline: Json
    tables: dict[str, Path]
    figures: list[str]
    previews: dict[str, list[Json]]
    notice: str | None
    skipped: str | None

    def result(self, model: type[Result]) -> Result:
        return model.model_validate(self.stored_result)

    def table(self, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        path = self.tables[name]
        signature = file_signature(path)
        if not columns:
            return _small_table(path, signature).copy() if signature[0] < _SMALL else read_parquet(path)
        return _as_frame(pa.table({column: _column(path, signature, column) for column in columns}))

    def figure(self, name: str) -> bytes:
        return (self.folder / f"{name}.svg").read_bytes()


def read_parquet(path: Path, columns: Sequence[str] | None = None, **options: Any) -> pd.DataFrame:
    # pandas' own reader imports Arrow's dataset layer, which costs more than most of these reads.
    with pq.ParquetFile(path, page_checksum_verification=True, **options) as file:
        return _as_frame(file.read(columns))


def read_rows(path: Path, columns: Sequence[str], rows: Ints) -> pd.DataFrame:
    """These rows, which ascend, without ever holding the whole of a column."""
    with pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False) as file:
        parts, done = [], 0
        for batch in file.iter_batches(columns=columns):
            first, after = rows.searchsorted([done, done + len(batch)])
            parts.append(batch.take(rows[first:after] - done))
            done += len(batch)
        return _as_frame(pa.Table.from_batches(parts, pa.schema(map(file.schema_arrow.field, columns))))


@lru_cache(maxsize=256)
def _small_table(path: Path, _signature: tuple[int, ...]) -> pd.DataFrame:
    """Remembered, as the checks, later assets and the release all read it."""
    return read_parquet(path)


@lru_cache(maxsize=16)
def _column(path: Path, _signature: tuple[int, ...], name: str) -> pa.ChunkedArray:
    """Remembered, as each predictor's analyses read the same few columns of the variants."""
    with pq.ParquetFile(path) as file:
        return file.read([name])[name]


def _as_frame(table: pa.Table) -> pd.DataFrame:
    nullable_positions = {pa.int64(): pd.Int64Dtype()} if "pos" in table.column_names else {}
    frame: pd.DataFrame = table.to_pandas(
        types_mapper=nullable_positions.get, ignore_metadata=True, use_threads=table.nbytes > _SMALL
    )
    return frame


def look_up(store: Store, key: str, recipe: str) -> Staged | str:
    """The output that was made from this recipe, or what is wrong with the stored one."""
    path = store.staging / key / "stamp.json"
    if not path.exists():
        return "missing"
    stamp = read_json(path)
    if stamp.get("recipe") != recipe:
        return "stale: its inputs, its settings or vepcal itself changed after it was made"
    for name, checksum in stamp["checksums"].items():
        file = store.root / name
        if not file.exists() or store.checksum(file) != checksum:
            return f"damaged: {file} is gone or was edited"
    return _staged(store, key, stamp)


def save(
    store: Store, key: str, output: Output, declared: Mapping[str, Columns], *, recipe: str, fingerprint: str
) -> Staged:
    """Stores an output in place of the last one. Its tables must be the declared ones."""
    home = store.staging / key
    folder = home / fingerprint
    if unknown := output.tables.keys() - declared.keys():
        raise TypeError(f"{key} makes tables that it does not declare: {sorted(unknown)}.")
    made = {name: output.tables[name] for name in declared if name in output.tables}
    with store.lock(key):
        found = look_up(store, key, recipe)
        if isinstance(found, str) or found.folder != folder:
            shutil.rmtree(folder, ignore_errors=True)
            with store.atomically(folder) as draft:
                draft.mkdir()
                for name, table in made.items():
                    _write_table(table, declared[name], draft / f"{name}.parquet")
                for name, svg in output.figures.items():
                    (draft / f"{name}.svg").write_bytes(svg)
        tables = {
            name: table if isinstance(table, Path) else folder / f"{name}.parquet"
            for name, table in made.items()
        }
        places = {
            path: path.relative_to(store.root).as_posix() for path in (*tables.values(), *folder.iterdir())
        }
        stamp = {
            "recipe": recipe,
            "fingerprint": fingerprint,
            "stored_result": output.result and output.result.model_dump(mode="json"),
            "headline": strict_json(output.headline),
            "tables": {name: places[path] for name, path in tables.items()},
            "figures": list(output.figures),
            "previews": {name: _preview(rows) for name, rows in output.previews.items()},
            "notice": output.notice,
            "skipped": output.skipped,
            "checksums": {place: store.checksum(path) for path, place in places.items()},
        }
        store.write_json(home / "stamp.json", stamp)
        for older in home.iterdir():
            if older.is_dir() and older != folder:
                shutil.rmtree(older)
    return _staged(store, key, stamp)


def _preview(rows: pd.DataFrame) -> Any:
    return strict_json(rows[:PREVIEW_ROWS].astype(object).replace([math.inf, -math.inf], "unbounded"))


def _staged(store: Store, key: str, stamp: Json) -> Staged:
    tables = {name: store.root / path for name, path in stamp["tables"].items()}
    names = ("fingerprint", "stored_result", "headline", "figures", "previews", "notice", "skipped")
    return Staged(store.staging / key / stamp["fingerprint"], tables=tables, **{n: stamp[n] for n in names})


def _write_table(table: pd.DataFrame | pa.Table | Path, declared: Columns, path: Path) -> None:
    """Writes the columns with their declared types. A file in the cache is only checked."""
    if isinstance(table, pd.DataFrame):
        table = pa.Table.from_pandas(table, preserve_index=False)
    names = set(pq.read_schema(table).names if isinstance(table, Path) else table.column_names)
    required = {name for name, column in declared.items() if column.required}
    if wrong := (names - declared.keys()) | (required - names):
        raise TypeError(f"The table {path.stem} differs from its declaration in {sorted(wrong)}.")
    if not isinstance(table, Path):
        schema = pa.schema({name: declared[name].type for name in table.column_names})
        # Giving up early on a dictionary for keys, which never repeat, halves the time.
        options = {"dictionary_pagesize_limit": 100_000, "write_statistics": False}
        pq.write_table(table.cast(schema), path, **options)
