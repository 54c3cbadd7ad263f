"""What an index is.

A large score file, or all of a predictor's small ones, has a folder of Parquet files in the cache. Each has
row groups of a block of rows or more, so a few variants are found without reading the rest. Every page
has a checksum, which is verified as it is read.

- KEYS: each row's key and its row number, sorted by site within the block
- RANGES: the lowest and highest key of each contig or protein in each group of KEYS
- ROWS: each row's number in ACCOUNTS, and its protein change, which is packed or else text
- ACCOUNTS: the effect, marks, gene, protein and transcript, which many rows share
- a file for each column of scores, in line with ROWS: each row's most damaging score, and its list
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import pyarrow as pa

from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.config.predictors import Frozen
from vepcal_assets.errors import VepcalError
from vepcal_assets.storage.store import Store

INDEX_FORMAT = 4  # raise it with any change to what an index holds
KEYS, RANGES, ROWS, ACCOUNTS = "keys.parquet", "ranges.parquet", "rows.parquet", "accounts.parquet"
FACTS = "facts.json"  # written last
ALLELE_KEY = "allele"  # on whichever assembly; a file that has both has a key named after each
PROTEIN_KEYS = ("protein", "gene")  # in order of preference


class IndexedFile(Frozen):
    """What was found in one large score file, or in the small ones together."""

    folder: str
    keys: tuple[str, ...]  # the kinds of key that its rows can be found by
    assemblies: tuple[Assembly, ...]  # that the file states
    has_symbols: bool  # it is dbNSFP, whose genes settle ClinVar's
    rows: int  # missense, or of unknown effect
    not_missense: int  # rows whose scores are left out
    no_key: int  # missense rows left out, as their key cells are empty
    first_without_key: int | None  # its row number
    file_without_key: str | None  # the name of the file that has that row
    example: str  # of a key, for messages
    has_changes: bool
    has_accessions: bool


class ScoreIndex(Frozen):
    """A predictor's index. It holds no clock time and no path, as it is part of the release's fingerprint."""

    checksums: dict[str, str]  # file name -> SHA-256
    rows: int
    scored_rows: int
    assemblies: tuple[Assembly, ...]  # empty where nothing says, and for protein keys
    keyed_by: Literal["allele", "protein"]
    credit: str  # whose scores they are, and on what terms
    notes: tuple[str, ...]  # for the user: rows that were left out, and the like
    files: tuple[IndexedFile, ...]
    scores_file: str

    @property
    def label(self) -> str:
        first, *others = self.checksums
        return f"{first} and {len(others):,} more" if others else first

    @property
    def gives_changes(self) -> bool:
        """Whether it can tell an allele's protein change."""
        return self.keyed_by == "allele" and any(file.has_changes for file in self.files)

    def is_cached(self, store: Store) -> bool:
        return all(is_whole(index_folder(store, file.folder), self.scores_file) for file in self.files)


def index_folder(store: Store, name: str) -> Path:
    return store.cache / "scores" / name


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Explains a failure to read one of an index's files."""
    try:
        yield
    except PermissionError:
        raise VepcalError(f"{path} cannot be read: permission denied.") from None
    except OSError, ValueError, pa.ArrowException:
        raise VepcalError(
            f'A score index is damaged, in {path.name}. Delete {path.parent} and run "vepcal run", which '
            "builds it again."
        ) from None


def is_whole(folder: Path, scores_file: str) -> bool:
    return all((folder / name).exists() for name in (FACTS, KEYS, RANGES, ROWS, ACCOUNTS, scores_file))
