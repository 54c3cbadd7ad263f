"""The model as one Parquet file, with a row for each transcript and for each gene that has none."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.errors import VepcalError
from vepcal_assets.storage.store import file_signature

CHROMOSOMES = (*map(str, range(1, 23)), "X", "Y")
SELECT, PLUS_CLINICAL, REFSEQ_SELECT = "MANE Select", "MANE Plus Clinical", "RefSeq Select"
MARKS = (SELECT, PLUS_CLINICAL, REFSEQ_SELECT)

_TEXTS, _POSITIONS = pa.list_(pa.string()), pa.list_(pa.int32())
# Each column's type and meaning. Positions count from 1, ascend on either strand, and include both ends.
COLUMNS = {
    "gene": (pa.string(), "The gene's current symbol"),
    "ids": (_TEXTS, "Its HGNC, NCBI and Ensembl ids"),
    "synonyms": (_TEXTS, "Its other symbols"),
    "chrom": (pa.int8(), "1 to 22, 23 for X, 24 for Y, and 0 for a gene on none of them"),
    "gene_start": (pa.int32(), "The gene's lowest position"),
    "gene_end": (pa.int32(), "The gene's highest position"),
    "refseq": (pa.string(), "The transcript's RefSeq accession"),
    "ensembl": (pa.string(), "The transcript's Ensembl id"),
    "mark": (pa.string(), "MANE Select, MANE Plus Clinical or RefSeq Select"),
    "strand": (pa.int8(), "1 or -1; 0 in the row of a gene without a transcript"),
    "exon_starts": (_POSITIONS, "Each exon's lowest position"),
    "exon_ends": (_POSITIONS, "Each exon's highest position"),
    "coding_start": (pa.int32(), "The lowest position of the coding sequence, with its stop codon"),
    "coding_end": (pa.int32(), "The highest position of the coding sequence, with its stop codon"),
}


@dataclass(frozen=True)
class Stored:
    rows: pa.RecordBatch
    version: str
    assembly: Assembly
    left_out: list[str]  # the genes of transcripts that do not fit the genome


def chromosome_number(contig: str | None) -> int:
    return CHROMOSOMES.index(contig) + 1 if contig in CHROMOSOMES else 0


def as_rows(rows: list[dict[str, Any]]) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist(rows, pa.schema({name: kind for name, (kind, _) in COLUMNS.items()}))


def write(stored: Stored, path: Path) -> None:
    facts = {"version": stored.version, "assembly": stored.assembly, "left_out": " ".join(stored.left_out)}
    table = pa.table(stored.rows).replace_schema_metadata(facts)
    pq.write_table(table, path, compression="zstd", use_dictionary=False, write_page_checksum=True)


def read(path: Path) -> Stored:
    return _read(path, file_signature(path))


@lru_cache(maxsize=1)
def _read(path: Path, _signature: tuple[int, ...]) -> Stored:
    """Remembered, as a run or a grading reads its model several times."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            table = file.read()
    except OSError, pa.ArrowInvalid:
        raise VepcalError(f"{path} is damaged. Delete it, and run `vepcal run`.") from None
    facts = {name.decode(): value.decode() for name, value in table.schema.metadata.items()}
    [rows] = table.combine_chunks().to_batches()
    return Stored(rows, facts["version"], facts["assembly"], facts["left_out"].split())
