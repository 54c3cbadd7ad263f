"""What every source yields, so that nothing downstream asks which one ran."""

import calendar
import datetime
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.config.predictors import Frozen
from vepcal_assets.storage.models import Column

# Any cell may be null. Text is as the source gives it; `cohort` reads its meaning.
RAW_COLUMNS = {
    "id": Column("string", "The source's own identifier"),
    "clinvar_id": Column("string", "ClinVar's Variation ID"),
    "chrom": Column("string", "Chromosome, without chr"),
    "pos": Column("int64", "Position, from 1"),
    "ref": Column("string", "Reference allele"),
    "alt": Column("string", "Alternate allele; a dot in a record about the reference allele"),
    "gene": Column("string", "Gene symbol; several, joined by |, where nothing settles it"),
    "protein": Column("string", "Protein or transcript accession"),
    "protein_change": Column("string", "Such as R28Q or p.Arg28Gln; several are joined by ;"),
    "consequence": Column("string", "Sequence Ontology terms, with any separator"),
    "significance": Column("string", "The label, as the source gives it"),
    "review_status": Column("string", "ClinVar's review status"),
    "frequency": Column("double", "The highest population frequency that the source gives"),
}
RAW_SCHEMA = pa.schema({name: column.type for name, column in RAW_COLUMNS.items()})
# Quicker to write and to read as codes than as text.
FEW_VALUES = ["chrom", "ref", "alt", "gene", "consequence", "significance", "review_status"]
PUBLIC_SOURCES = ("clinvar", "myvariant")


def clinvar_date_in(version: str) -> datetime.date | None:
    """The last date in a version. A month counts as its last day, so a copy never seems older than it is.

    >>> clinvar_date_in("2025-05"), clinvar_date_in("2020-08-03, 2020-08-10")
    (datetime.date(2025, 5, 31), datetime.date(2020, 8, 10))
    """
    if found := re.fullmatch(r"(\d{4})-?(\d\d)(?:-?(\d\d))?", version.rpartition(", ")[2]):
        year, month = int(found[1]), int(found[2])
        with suppress(ValueError):
            return datetime.date(year, month, int(found[3] or calendar.monthrange(year, month)[1]))
    return None


def score_column(key: str) -> str:
    """The float64 column, after those of `RAW_SCHEMA`, of a predictor's most damaging score."""
    return f"score:{key}"


def as_raw(rows: pd.DataFrame) -> pa.Table:
    """These rows in the raw schema, with nulls for the columns that they lack."""
    scores = [pa.field(name, pa.float64()) for name in rows.columns if name.startswith(score_column(""))]
    schema = pa.schema([*RAW_SCHEMA, *scores])
    return pa.table(
        [
            pa.array(rows[field.name], from_pandas=True) if field.name in rows else pa.nulls(len(rows))
            for field in schema
        ],
        schema.names,
    ).cast(schema)


class Manifest(Frozen):
    """Where the records came from. It holds no clock time, as it is part of the release's fingerprint."""

    source: str  # the kind
    origin: str  # where the labels are, for messages: "column 'label' of variants.csv"
    assembly: Assembly | None
    records: int
    checksums: dict[str, str]  # file name -> SHA-256
    versions: dict[str, str] = {}  # upstream's, such as {"ClinVar": "2025-05"}
    upstream: str | None = None  # what the source's `probe` said of this download
    clinvar_date: datetime.date | None = None  # by the source's own metadata
    curated: bool = False  # a user's own selection, to which ClinGen's inclusion rules are not applied
    simulated: bool = False
    known_whole: bool = True  # false for a download that may be short with no sign of it
    credit: str  # whose data it is, and on what terms

    @property
    def is_public(self) -> bool:
        """Whether the records are ClinVar's, whose words may leave this machine, as a user's may not."""
        return self.source in PUBLIC_SOURCES


@dataclass(frozen=True)
class Snapshot:
    records: pa.Table | Path  # a path is a Parquet file in the cache
    manifest: Manifest
    notice: str | None = None  # for this run only, such as that the service was down
