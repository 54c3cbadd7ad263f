"""A build's documents, as one compressed file of JSON lines for each chromosome."""

import gzip
import json
import threading
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from pathlib import Path

from vepcal_assets.errors import ServiceError, VepcalError
from vepcal_assets.sources import http
from vepcal_assets.sources.myvariant.service import Build, Service
from vepcal_assets.storage.store import Json, Store

SHARDS = {chromosome: f"chr{chromosome}.jsonl.gz" for chromosome in (*map(str, range(1, 23)), "X", "Y", "MT")}


def _lines(shard: Path) -> Iterator[bytes]:
    try:
        with gzip.open(shard) as file:
            yield from file
    except FileNotFoundError, EOFError, gzip.BadGzipFile, zlib.error:
        raise VepcalError(
            f"{shard} is damaged or missing. Delete its folder, and the next run downloads it again."
        ) from None


def read_documents(folder: Path) -> Iterator[Json]:
    for name in SHARDS.values():
        yield from map(json.loads, _lines(folder / name))


def download(service: Service, build: Build, total: int, store: Store, folder: Path) -> None:
    """Fetches the shards that the folder lacks. Each appears only when whole, and of this build."""
    stop = threading.Event()

    def pause(seconds: float) -> None:
        if stop.wait(seconds):
            raise CancelledError

    def fetch(chromosome: str, advance: Callable[[int], None]) -> None:
        shard = folder / SHARDS[chromosome]
        if shard.exists():
            return advance(sum(1 for _ in _lines(shard)))
        with store.atomically(shard) as draft:
            http.retried(lambda: _write(service.scroll(chromosome), draft, advance, pause), sleep=pause)
            if (now := service.build()) != build:
                raise ServiceError(
                    f"{service.address} changed from {build.name} to {now.name} during the download. "
                    "Run again to fetch the new build."
                )
        return None

    with http.progress("MyVariant.info", total) as advance, ThreadPoolExecutor(service.workers) as pool:
        try:
            for finished in as_completed([pool.submit(fetch, chromosome, advance) for chromosome in SHARDS]):
                finished.result()
        finally:  # after a failure or Ctrl-C, the others stop at their next page
            stop.set()
            pool.shutdown(cancel_futures=True)


def _write(
    pages: Iterator[list[Json]], path: Path, advance: Callable[[int], None], pause: Callable[[float], None]
) -> None:
    written = 0
    try:
        with gzip.open(path, "wb", compresslevel=3) as file:
            for page in pages:
                file.write("".join(json.dumps(hit, separators=(",", ":")) + "\n" for hit in page).encode())
                written += len(page)
                advance(len(page))
                pause(0)
    except ServiceError:
        advance(-written)
        raise
