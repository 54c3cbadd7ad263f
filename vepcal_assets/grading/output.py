"""The graded file's place on disk: never the input's, and filled whole or not at all."""

import os
import shutil
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.files.streams import BGZIP_END
from vepcal_assets.files.table import ParquetTable, SheetTable, Table

_COMPRESSED = (".gz", ".bgz")
_KINDS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".vcf", *_COMPRESSED), "text, plain or .gz"),
    ".parquet": "Parquet",
    ".xlsx": "xlsx",
    **dict.fromkeys((".zip", ".bz2", ".xz", ".zst", ".xls", ".xlsm", ".bcf"), "never written"),
}
_BGZIP_BLOCK = 0xFF00  # htslib's size, which fits a block even if the bytes do not compress


def check_output(path: Path, output: Path, table: Table | None) -> None:
    if output.exists() and output.samefile(path):
        raise SettingsError(f"{output} is the input file. Give --output another name.")
    if output.exists() and not output.is_file():
        raise SettingsError(f"{output} is not a regular file. Give --output the name of a file.")
    usual = ".parquet" if isinstance(table, ParquetTable) else ".csv"
    kind = _KINDS[".xlsx" if isinstance(table, SheetTable) else usual]
    if _KINDS.get(output.suffix.lower(), kind) != kind:
        raise SettingsError(
            f"The graded file is of the same kind as {path} ({kind}), so it cannot be named {output.name}."
        )


@contextmanager
def drafting(output: Path) -> Iterator[Path]:
    """A path of the same name at which to write a file that then becomes `output`."""
    target = output.resolve()
    try:
        with TemporaryDirectory(prefix=".vepcal-", dir=target.parent) as folder:
            draft = Path(folder, output.name)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)  # patients' variants stay as private as they were
            draft.replace(target)
    except OSError as error:
        raise VepcalError(
            f"{output} cannot be written: {error.strerror or error}. Check its folder, or use another."
        ) from None


def write_text(pieces: Iterable[str], path: Path) -> None:
    """Writes bgzip, which any gzip reader takes and tabix can index, if the name asks for compression."""
    encoded = (piece.encode() for piece in pieces)
    with path.open("wb") as file:
        file.writelines(_bgzip(encoded) if path.suffix.lower() in _COMPRESSED else encoded)


def _bgzip(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Section 4.1 of the SAM specification: small gzip members, each with its own size in its header."""
    for piece in pieces:
        for start in range(0, len(piece), _BGZIP_BLOCK):
            block = piece[start : start + _BGZIP_BLOCK]
            body = zlib.compress(block, 4, wbits=-15) + struct.pack("<II", zlib.crc32(block), len(block))
            yield BGZIP_END[:16] + struct.pack("<H", len(body) + 17) + body
    yield BGZIP_END
