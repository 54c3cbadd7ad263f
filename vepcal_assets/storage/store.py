"""The data folder: atomic writes, locks, checksums and the format number."""

import hashlib
import json
import math
import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from vepcal_assets import __version__
from vepcal_assets.errors import VepcalError

FORMAT = 1
Json = dict[str, Any]

# The layers of setup.cfg above `assets`, which no step can import.
ABOVE_THE_STEPS = ("cli", "commands", "definitions", "api", "pipeline", "grading", "thresholds", "release")

_SLOW_TO_HASH = 100_000_000  # bytes


class DamagedError(VepcalError):
    """A file in the data folder that vepcal cannot have written."""


def strict_json(value: Any) -> Any:
    """Models, tables and arrays as plain Python values, with None for undefined and unbounded numbers."""
    if isinstance(value, dict):
        return {str(key): strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict_json(item) for item in value]
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "columns"):
        return strict_json(value.to_dict("records"))
    if hasattr(value, "tolist"):
        return strict_json(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(strict_json(parts), sort_keys=True).encode()).hexdigest()[:16]


@cache
def code_version() -> str:
    """The version with a digest of the code, since installs from git change without a new number."""
    return _version_of_code(leaving_out=())


@cache
def step_code_version() -> str:
    """Like `code_version`, for only the code that a step can depend on."""
    return _version_of_code(leaving_out=ABOVE_THE_STEPS)


def _version_of_code(leaving_out: Sequence[str]) -> str:
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted(package.rglob("*.*")):
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        if path.suffix in {".py", ".toml", ".html", ".css", ".js"} and layer not in leaving_out:
            digest.update(path.read_bytes())
    return f"{__version__}+{digest.hexdigest()[:8]}"


@cache
def library_versions() -> dict[str, str]:
    """The libraries whose arithmetic decides the results."""
    return {name: version(name) for name in ("numpy", "scipy", "numba")}


def file_signature(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does, and reads none of it. Unlike mtime, ctime cannot be set back."""
    if not path.is_file():
        fault = "is a folder, and gives no file to read" if path.is_dir() else "is not a file that exists"
        fault = "matches no file" if "*" in str(path) else fault
        raise VepcalError(f"{path} {fault}. Paths in the settings are relative to them.")
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@cache
def _sha256(path: Path, _signature: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_json(path: Path) -> Json:
    """A file written by `Store.write_json`, unless a later vepcal wrote it."""
    try:
        stored: Json = json.loads(path.read_bytes())
        is_newer = stored.get("format", FORMAT) > FORMAT
    except ValueError, AttributeError, TypeError:
        raise DamagedError(f"{path} is damaged. Restore it from a backup, or delete it.") from None
    if is_newer:
        raise VepcalError(
            f"{path} has format {stored['format']}, and vepcal {__version__} reads up to {FORMAT}. "
            "Upgrade vepcal, or use another data_dir."
        )
    return stored


def _flush_to_disk(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@dataclass(unsafe_hash=True)
class Store:
    root: Path

    def __post_init__(self) -> None:
        self.cache = self.root / "cache"
        self.staging = self.root / "staging"
        self.releases = self.root / "releases"

    def lock(self, name: str) -> FileLock:
        """A lock across processes, which the system frees if its holder is killed."""
        return FileLock(self.root / "locks" / f"{fingerprint(name)}.lock")

    @contextmanager
    def atomically(self, target: Path) -> Iterator[Path]:
        """A path at which to write a file or folder that then becomes `target`, whole or not at all.

        An existing file is replaced; an existing folder never is.
        """
        name = target.relative_to(self.root).as_posix()
        draft = self.root / "drafts" / fingerprint(name)
        with self.lock(f"draft of {name}"):
            draft.parent.mkdir(exist_ok=True)
            _remove(draft)  # left by a killed run
            try:
                yield draft
                for written in (*draft.rglob("*"), draft):
                    _flush_to_disk(written)
                target.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(target)
                _flush_to_disk(target.parent)
            finally:
                _remove(draft)

    def write_json(self, target: Path, content: Json) -> None:
        with self.atomically(target) as draft:
            draft.write_text(json_text(content), "utf-8")

    def checksum(self, path: Path) -> str:
        """A file's SHA-256. A large file's is remembered, so a monthly run does not read it again."""
        signature = file_signature(path)
        if signature[0] < _SLOW_TO_HASH:
            return _sha256(path, signature)
        note = self.cache / "checksums" / f"{fingerprint(str(path), signature)}.json"
        if not note.exists():
            self.write_json(note, {"sha256": _sha256(path, signature)})
        return str(read_json(note)["sha256"])

    def checksums(self, paths: Sequence[Path]) -> dict[str, str]:
        """Checksums by file name, numbered where two files share one."""
        names = Counter(path.name for path in paths)
        return {
            path.name if names[path.name] == 1 else f"{path.name} ({number})": self.checksum(path)
            for number, path in enumerate(paths, 1)
        }


def json_text(content: Json) -> str:
    """Strict JSON under the current format number."""
    return json.dumps(strict_json({"format": FORMAT} | content), indent=1, allow_nan=False) + "\n"
