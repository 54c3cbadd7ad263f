"""One server's builds on one assembly: the documents as downloaded, and the records made from them."""

import shutil
from pathlib import Path

import pyarrow as pa
from filelock import FileLock

from vepcal_assets.errors import ServiceError, VepcalError
from vepcal_assets.sources.myvariant.documents import as_records, check_layout, write_records
from vepcal_assets.sources.myvariant.download import download, read_documents
from vepcal_assets.sources.myvariant.service import QUERY, Build, Service, upstream_name
from vepcal_assets.sources.raw import Manifest, Snapshot
from vepcal_assets.storage.store import Json, Store, fingerprint, read_json, step_code_version

CREDIT = (
    "Labels from ClinVar (NCBI), scores from dbNSFP's academic branch and frequencies from gnomAD, served by "
    "MyVariant.info. Several of the scores are for non-commercial use only."
)
_WHOLE = "whole.json"  # written once a count by every shard has matched the download


class Cache:
    """Call the other methods inside `lock`.

    Work in progress has the same paths whatever the build, so each run clears up after a killed one.
    """

    def __init__(self, store: Store, service: Service) -> None:
        self.store, self.service = store, service
        self.home = store.cache / "myvariant" / f"{service.assembly}-{fingerprint(service.identity)}"

    def lock(self) -> FileLock:
        return self.store.lock(f"myvariant {self.home.name}")

    def latest(self) -> Path | None:
        """The folder of the last build that the service offered and that was downloaded whole."""
        pointer = self.home / "latest.json"
        folder = self.home / read_json(pointer)["folder"] if pointer.exists() else None
        return folder if folder and folder.exists() else None

    def refresh(self, *, patient: bool) -> Path:
        """The folder of the service's current build, which is downloaded if need be."""
        build = self.service.build(patient=patient)
        request = {"versions": build.versions, "query": QUERY, "fields": self.service.fields}
        folder = self.home / fingerprint(request)
        total, known_whole = self.service.count(patient=patient)
        if folder.exists():
            self._discard_unless_whole(folder, total)
        if not folder.exists():
            self._download(build, request, total).rename(folder)
        if known_whole and not (folder / _WHOLE).exists():
            self.store.write_json(folder / _WHOLE, {"total": total})
        if self.latest() != folder:
            self.store.write_json(self.home / "latest.json", {"folder": folder.name})
        return folder

    def snapshot(self, folder: Path) -> Snapshot:
        about, path, note = (
            read_json(folder / "download.json"),
            _records_path(folder),
            folder / "records.json",
        )
        checksum = self.store.checksum(path) if path.exists() and note.exists() else None
        if checksum is None or checksum != read_json(note)["sha256"]:
            checksum = self._keep_records(folder, self._read_records(folder))
        build = Build(versions=about["versions"])
        return Snapshot(
            path,
            Manifest(
                source="myvariant",
                origin=f"ClinVar's RCV records at {self.service.address}",
                assembly=self.service.assembly,
                records=about["total"],
                checksums={"myvariant.parquet": checksum},
                versions=build.versions,
                upstream=upstream_name(build, about["total"]),
                clinvar_date=build.clinvar_date,
                known_whole=(folder / _WHOLE).exists(),
                credit=CREDIT,
            ),
        )

    def _discard_unless_whole(self, folder: Path, total: int) -> None:
        """A build that has grown was downloaded while the service was short of a shard."""
        cached = read_json(folder / "download.json")["total"]
        if total > cached:
            # Moved first, so that a killed run leaves no half of a build. The download then clears it.
            shutil.rmtree(self.home / "unfinished", ignore_errors=True)
            folder.rename(self.home / "unfinished")
        elif total < cached:
            raise ServiceError(
                f"{self.service.address} counts {total:,} variants in a build that had {cached:,}. "
                f"Run again later. If the lower count lasts, delete {folder} to accept it."
            )

    def _download(self, build: Build, request: Json, total: int) -> Path:
        if not total:
            raise VepcalError(
                f"{self.service.address} finds no variants for the query {QUERY!r}, as happens when a field "
                'is renamed. Check url under [source], upgrade vepcal, or use kind = "clinvar".'
            )
        folder, about = self.home / "unfinished", request | {"total": total}
        note = folder / "download.json"
        if not (note.exists() and read_json(note).items() >= about.items()):
            if folder.exists():
                shutil.rmtree(folder)
            self.store.write_json(note, about)
        download(self.service, build, total, self.store, folder)
        try:
            self._keep_records(folder, self._read_records(folder))
        except VepcalError:
            shutil.rmtree(folder)  # or every later run would resume into the same fault
            raise
        return folder

    def _read_records(self, folder: Path) -> pa.Table:
        total = read_json(folder / "download.json")["total"]
        records = as_records(read_documents(folder), self.service.assembly)
        if not len(records) == (distinct := len(records["id"].unique())) == total:
            raise ServiceError(
                f"The chromosomes from {self.service.address} hold {len(records):,} documents of "
                f"{distinct:,} variants, but it counts {total:,} in all. Run again later."
            )
        check_layout(records)
        return records

    def _keep_records(self, folder: Path, records: pa.Table) -> str:
        newest = self.home / "unfinished.parquet"
        with self.store.atomically(newest) as draft:
            write_records(records, draft)
        for outdated in folder.glob("*.parquet"):
            outdated.unlink()
        checksum = self.store.checksum(newest.rename(_records_path(folder)))
        self.store.write_json(folder / "records.json", {"sha256": checksum})
        return checksum


def _records_path(folder: Path) -> Path:
    return folder / f"records-{step_code_version()}.parquet"
