"""Published releases: which is current, and their files, each verified as it is read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ValidationError

from vepcal_assets.errors import VepcalError
from vepcal_assets.storage.store import DamagedError, Json, Store, json_text, read_json

if TYPE_CHECKING:
    import pandas as pd

LATEST, RESULT, CHECKSUMS = "latest", "result.json", "checksums.json"
Result = TypeVar("Result", bound=BaseModel)


class Pointer(BaseModel):
    """latest.json."""

    id: str
    covers: Json = {}  # the inputs, by their metadata, when the release was last found to be current
    earlier: list[str] = []  # the releases that were current before it, the most recent first


class Checksums(BaseModel):
    sha256: dict[str, str]


def latest_pointer(store: Store) -> Pointer | None:
    """None before the first release."""
    path = store.root / "latest.json"
    try:
        return Pointer.model_validate(read_json(path)) if path.exists() else None
    except ValidationError, DamagedError:
        raise VepcalError(
            f"{path} does not name a release. Delete it and run `vepcal run`, which writes it again."
        ) from None


def make_current(store: Store, release: str, covers: Json) -> None:
    earlier = [found.id for found in newest_first(store) if found.id != release]
    store.write_json(
        store.root / "latest.json", Pointer(id=release, covers=covers, earlier=earlier).model_dump()
    )


@dataclass(frozen=True)
class Release:
    store: Store
    id: str

    @property
    def folder(self) -> Path:
        return self.store.releases / self.id

    def file(self, name: str) -> Path:
        """A file of the release, such as "tables/revel_genes.csv", once its checksum is found right."""
        if fault := self._fault(name):
            raise self._damaged(fault)
        return self.folder / name

    def result(self, model: type[Result]) -> Result:
        try:
            return model.model_validate(read_json(self.file(RESULT)), extra="ignore")
        except ValidationError, DamagedError:
            raise self._damaged(f"{RESULT} is not a result that vepcal can read") from None

    def variants(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """The missense table, with those of the columns that it has."""
        from vepcal_assets.storage.staging import read_parquet  # pandas is slow to import

        try:
            return read_parquet(self.file("variants.parquet"), columns)
        except ValueError, OSError:  # which a release without checksums shows no sooner
            raise self._damaged("variants.parquet cannot be read") from None

    def verify(self) -> None:
        """Raises an error that lists every file that is gone or was changed."""
        if faults := [fault for name in self.checksums or () if (fault := self._fault(name))]:
            raise self._damaged("; ".join(faults))

    @cached_property
    def checksums(self) -> dict[str, str] | None:
        """None for a release from before vepcal stored them."""
        try:
            if (self.folder / CHECKSUMS).exists():
                return Checksums.model_validate(read_json(self.folder / CHECKSUMS)).sha256
            # Libraries' versions and checksums came together, so deleting the file does not hide an edit.
            if "libraries" not in read_json(self.folder / RESULT)["release"]:
                return None
        except ValidationError, DamagedError, FileNotFoundError, KeyError, TypeError:
            raise self._damaged(f"{RESULT} or {CHECKSUMS} cannot be read") from None
        raise self._damaged(f"{CHECKSUMS} is gone")

    def _fault(self, name: str) -> str | None:
        if not (self.folder / name).is_file():
            return f"{name} is gone"
        if self.checksums is not None and self.checksums.get(name) != self.store.checksum(self.folder / name):
            return f"{name} was changed after it was published"
        return None

    def _damaged(self, fault: str) -> VepcalError:
        return VepcalError(
            f"Release {self.id} is damaged: {fault}. Restore {self.folder} from a backup, or move that "
            f"folder out of {self.store.releases} and run `vepcal run`."
        )


def write_checksums(store: Store, folder: Path) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    sha256 = {path.relative_to(folder).as_posix(): store.checksum(path) for path in files}
    (folder / CHECKSUMS).write_text(json_text({"sha256": sha256}), "utf-8")


def newest_first(store: Store) -> Iterator[Release]:
    """Every release, in the order in which each was last current."""
    pointer = latest_pointer(store)
    folders = sorted(store.releases.glob("????-??-??-*/"), key=lambda f: (f.name[:10], f.stat().st_mtime))
    by_date = [folder.name for folder in reversed(folders)]
    for name in dict.fromkeys([pointer.id, *pointer.earlier, *by_date] if pointer else by_date):
        if name in by_date:
            yield Release(store, name)


def find_release(store: Store, release: str = LATEST) -> Release:
    known = {found.id: found for found in newest_first(store)}
    if release == LATEST:
        pointer = latest_pointer(store)
        if pointer is None or pointer.id not in known:
            gone = f", as {pointer.id} is gone" if pointer else ""
            raise VepcalError(f"{store.root} holds no current release{gone}. Make one with `vepcal run`.")
        release = pointer.id
    if release not in known:
        raise VepcalError(
            f"{store.releases} has no release {release!r}. It has: {', '.join([*known][:5]) or 'none'}."
        )
    return known[release]
