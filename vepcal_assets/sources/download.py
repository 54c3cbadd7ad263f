"""Large files, downloaded once, that enter the cache only when they are known to be whole.

A download in progress is kept in data/partial, so that a retry or a later run goes on where it stopped.
"""

import hashlib
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import requests
from pydantic import ValidationError

from vepcal_assets.config.addresses import without_secrets
from vepcal_assets.config.predictors import Frozen
from vepcal_assets.errors import ServiceError, VepcalError
from vepcal_assets.sources import http
from vepcal_assets.storage.store import Store, fingerprint

SLOWEST = 1_000  # bytes a second, over each http.TIMEOUT; a slower download has stalled
_HEADWAY = 0.01  # of the file. A try that adds this much before it is dropped is not held against the server


class Version(Frozen):
    """What shows that two parts are of the same file."""

    md5: str | None
    validator: str | None  # the server's ETag or Last-Modified
    size: int | None


def download_once(
    target: Path,
    store: Store,
    fetch: Callable[[Path], object],
    check: Callable[[Path], object],
    *,
    is_outdated: Callable[[Path], bool] = lambda _: False,
) -> Path:
    """The cached file. If there is none, `fetch` writes or completes a draft, and `check` may refuse it.

    An outdated file stays until its successor has passed. The draft has the file's own name, so messages
    about it make sense.
    """
    name = target.relative_to(store.root).as_posix()
    draft = store.root / "partial" / fingerprint(name) / target.name
    with store.lock(f"download of {name}"):
        if target.exists() and not is_outdated(target):
            return target
        draft.parent.mkdir(parents=True, exist_ok=True)
        fetch(draft)
        try:
            check(draft)
        except VepcalError:
            shutil.rmtree(draft.parent)
            raise
        with store.atomically(target) as finished:
            draft.rename(finished)
        shutil.rmtree(draft.parent)
    return target


def md5_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def download(url: str, path: Path, *, md5: str | None) -> None:
    """Completes the file at `path` from an address, and starts again if it turns out damaged."""
    http.retried(_Download(url, path, md5.lower() if md5 else None).complete)


class _Download:
    def __init__(self, url: str, path: Path, md5: str | None) -> None:
        self.url, self.path, self.md5 = url, path, md5
        self.note = path.with_name("version.json")
        self.version: Version | None = None
        with suppress(FileNotFoundError, ValidationError):
            self.version = Version.model_validate_json(self.note.read_bytes())
        self.furthest = self._resumable_bytes()

    def complete(self) -> None:
        while not self._is_whole():
            try:
                self._transfer()
                break
            except ServiceError:
                if not self._made_headway():
                    raise
        if self.md5 and (found := md5_of(self.path)) != self.md5:
            self.path.unlink()
            raise self._fault(f"arrived with the MD5 {found}, not the published {self.md5}")

    def _resumable_bytes(self) -> int:
        """Bytes on disk count only if a validator or the MD5 would show that the file has changed since."""
        version = self.version
        if version and version.md5 == self.md5 and (version.validator or version.md5) and self.path.exists():
            return self.path.stat().st_size
        return 0

    def _is_whole(self) -> bool:
        return self.version is not None and 0 < self._resumable_bytes() == self.version.size

    def _made_headway(self) -> bool:
        before, self.furthest = self.furthest, max(self.furthest, self._resumable_bytes())
        size = self.version.size if self.version else None
        return size is not None and self.furthest - before > _HEADWAY * size

    def _transfer(self) -> None:
        response, start = self._open()
        size = self.version.size if self.version else None
        with (
            response,
            http.plain_errors(self.url),
            http.progress(f"Downloading {self.path.name}", size) as advance,
            self.path.open("ab") as file,
        ):
            advance(start)
            for block in self._blocks(response):
                file.write(block)
                advance(len(block))
        if size is not None and self.path.stat().st_size != size:
            raise self._fault(f"sent {self.path.stat().st_size:,} of its {size:,} bytes")

    def _open(self) -> tuple[requests.Response, int]:
        """An answer whose body follows the bytes on disk, and how many of those there are."""
        start = self._resumable_bytes()
        response = self._ask_for_the_rest(start) if start else None
        if response and response.status_code == 206:
            return response, start
        # The whole file is also what a server sends when it has no ranges, or the file has changed.
        response = response or self._get({})
        length = response.headers.get("Content-Length", "")
        self.version = self._version_in(response, int(length) if length.isdecimal() else None)
        self.path.write_bytes(b"")
        self.note.write_text(self.version.model_dump_json(), "utf-8")
        return response, 0

    def _ask_for_the_rest(self, start: int) -> requests.Response | None:
        """The rest of the same file, or a whole file. None if the server offers neither."""
        assert self.version
        condition = {"If-Range": self.version.validator} if self.version.validator else {}
        try:
            response = self._get({"Range": f"bytes={start}-", **condition})
        except http.RefusedError as error:
            if error.status in (400, 412, 416):
                return None
            raise
        if response.status_code != 206:
            return response
        # Some servers obey Range and ignore If-Range.
        sent = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
        if sent and int(sent[1]) == start and self._version_in(response, int(sent[2])) == self.version:
            return response
        response.close()
        return None

    def _version_in(self, response: requests.Response, size: int | None) -> Version:
        tag = response.headers.get("ETag")
        strong_tag = None if not tag or tag.startswith("W/") else tag  # If-Range takes no weak one
        return Version(md5=self.md5, validator=strong_tag or response.headers.get("Last-Modified"), size=size)

    def _get(self, headers: dict[str, str]) -> requests.Response:
        return http.get_once(self.url, headers={"Accept-Encoding": "identity", **headers}, stream=True)

    def _blocks(self, response: requests.Response) -> Iterator[bytes]:
        began, received = time.monotonic(), 0
        # Some servers call a .gz file "encoded", and decoding would unpack what the checksum is of.
        while block := response.raw.read1(1 << 20, decode_content=False):
            yield block
            received += len(block)
            if (seconds := time.monotonic() - began) > http.TIMEOUT[1]:
                if received < SLOWEST * seconds:
                    raise self._fault("has all but stopped sending")
                began, received = time.monotonic(), 0

    def _fault(self, what: str) -> ServiceError:
        return ServiceError(f"{without_secrets(self.url)} {what}.")
