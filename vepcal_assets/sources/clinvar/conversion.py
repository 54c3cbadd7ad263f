"""ClinVar's files, converted once into one Parquet file in the raw schema."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from vepcal_assets.config.assemblies import DEFAULT_ASSEMBLY, Assembly, one_assembly
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import streams
from vepcal_assets.sources.clinvar.summary import open_summary
from vepcal_assets.sources.clinvar.tabbed import CODED_SCHEMA, ClinvarFile, read_records
from vepcal_assets.sources.clinvar.vcf import open_vcf
from vepcal_assets.sources.raw import FEW_VALUES, Manifest, Snapshot
from vepcal_assets.storage.store import Store, fingerprint, read_json, step_code_version

CREDIT = "NCBI ClinVar; the classifications are its submitters'. NCBI places no limit on their reuse."
_HEADER_LINES = 10_000  # enough for a line per contig


def convert(paths: Sequence[Path], assembly: Assembly | None, store: Store) -> Snapshot:
    files = [_open(path, assembly) for path in paths]
    assembly = one_assembly(
        {str(file.path): file.assembly for file in files} | {"assembly under [source]": assembly}
    )
    checksums = store.checksums(paths)
    code = fingerprint(step_code_version())
    target = store.cache / "clinvar" / f"{fingerprint(list(checksums.values()), assembly)}-{code}.parquet"
    with store.lock(f"conversion to {target.name}"):
        note = target.with_suffix(".json")
        if not (target.exists() and note.exists() and read_json(note)["sha256"] == store.checksum(target)):
            with store.atomically(target) as draft:
                _write(files, draft)
            store.write_json(note, {"sha256": store.checksum(target)})
            for other in (*target.parent.glob("*.parquet"), *target.parent.glob("*-*.json")):
                if not other.stem.endswith(code):
                    other.unlink(missing_ok=True)
    dates = sorted({file.date for file in files if file.date})
    return Snapshot(
        target,
        Manifest(
            source="clinvar",
            origin=" and ".join(f"{file.label_field} of {file.path.name}" for file in files),
            assembly=assembly,
            records=pq.read_metadata(target).num_rows,
            checksums=checksums,
            versions={"ClinVar": ", ".join(map(str, dates))} if dates else {},
            clinvar_date=max(dates, default=None),
            credit=CREDIT,
        ),
    )


def _open(path: Path, assembly: Assembly | None) -> ClinvarFile[Any]:
    head: list[str] = []
    for line in streams.first_lines(path, _HEADER_LINES):
        head.append(line.rstrip("\r\n"))
        if line.startswith("#CHROM\t"):
            return open_vcf(path, head)
        if line.startswith(("#AlleleID\t", "AlleleID\t")):
            return open_summary(path, head, assembly or DEFAULT_ASSEMBLY)
    raise VepcalError(
        f"{path} is neither a ClinVar VCF nor a variant_summary, as it has no #CHROM or #AlleleID header "
        'with tabs. For a table of your own, use kind = "table".'
    )


def _write(files: Sequence[ClinvarFile[Any]], path: Path) -> None:
    with pq.ParquetWriter(
        path,
        CODED_SCHEMA,
        use_dictionary=[*FEW_VALUES, "protein"],
        column_encoding={"pos": "DELTA_BINARY_PACKED"},
        compression="none",
        write_statistics=False,
        write_batch_size=16_384,
        write_page_checksum=True,
        store_schema=False,  # so that the file reads as plain text, as every source's does
    ) as writer:
        for file in files:
            count = 0
            for records in read_records(file):
                writer.write_table(records)
                count += len(records)
            if not count:
                raise VepcalError(
                    f"{file.path} has a header but no records on {file.assembly or 'any assembly'}. "
                    "Use a complete file, or another release."
                )
