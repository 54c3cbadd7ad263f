"""A file's bytes, whatever it is packed in, and its faults in plain words."""

import codecs
import io
import re
import struct
import threading
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from itertools import chain, filterfalse, islice, repeat
from pathlib import Path
from typing import IO, Any, cast
from zipfile import BadZipFile

import pyarrow as pa
from isal import igzip, isal_zlib

from vepcal_assets.config.limits import MAX_ROW_BYTES
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import bgzip
from vepcal_assets.storage.store import file_signature

GZIP, ZIP, PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"PAR1"
UTF8 = "utf_8"
_THREADS = 2  # one reader keeps no more than these busy
_FIRST_CHUNK_BYTES = 60_000  # small, as many readers want only a header
_CHUNK_BYTES = 2_000_000
_LINE_ENDING = re.compile(rb"\r\n?|\n")
_SAMPLES_FOR_ENCODING = 1000  # of the first chunk's size
_FAULTS: Any = (OSError, EOFError, UnicodeError, zlib.error, isal_zlib.error, BadZipFile, pa.ArrowInvalid)

Chunks = Generator[bytes]
Views = Generator[memoryview]
Reader = io.BufferedReader
Watcher = Callable[[Path, int, int], None]  # told how many of a file's bytes are read, and of how many

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def magic(path: Path) -> bytes:
    """The first bytes, which tell a format more surely than the file's name does."""
    file_signature(path)
    with path.open("rb") as file:
        return file.read(16)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns the libraries' complaints about a file into a message that names it."""
    try:
        yield
    except PermissionError:
        raise VepcalError(f"{path} cannot be read: permission denied.") from None
    except _FAULTS as error:
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise VepcalError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8" or as xlsx.') from None
        if "straddl" in str(error):
            raise VepcalError(
                f"{path} has a row of over {MAX_ROW_BYTES:,} bytes (the limit), or an unclosed quote."
            ) from None
        raise VepcalError(f"{path} is cut off or corrupt ({error}). Copy or download it again.") from None


def in_threads[Item, Result](work: Callable[[Item], Result], blocks: Iterable[Item]) -> Iterator[Result]:
    """Works on some blocks while the next is read, in order, and holds only a few."""
    with ThreadPoolExecutor(_THREADS) as pool:
        yield from pool.map(work, blocks, buffersize=_THREADS)


def made_ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Makes the next item on another thread while this one is in use. No item may be None."""
    context = copy_context()  # which has the watcher

    def make() -> Item | None:
        return context.run(lambda: next(items, None))

    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(make)
        while (item := following.result()) is not None:
            following = pool.submit(make)
            yield item
            del item  # or it would stay in memory while the next is awaited


def _whole_lines(path: Path, encoding: str, sizes: Iterable[int], watch: Watcher | None) -> Views:
    """For each size, the whole lines that about so many more bytes make. The last may lack its ending."""
    file_size = file_signature(path)[0]
    rest, done = memoryview(b""), 0
    with path.open("rb", buffering=2**18) as file, _unpacked(path, file, encoding) as content:
        for size in sizes:
            # Arrow's pool uses its memory again. Fresh memory would cost as much time as the unpacking.
            text = memoryview(pa.allocate_buffer(len(rest) + size)).cast("B")
            text[: len(rest)] = rest
            count = content.readinto(text[len(rest) :])
            text = text[: len(rest) + count]
            if (start := _start_of_a_long_line(text)) is not None:
                row = _row_at(path, encoding, done + start)
                raise VepcalError(f"{path}, row {row} is over the limit of {MAX_ROW_BYTES:,} bytes.")
            if watch:
                watch(path, file.tell(), file_size)
            if not count:
                break
            # A return at the very end may be the first half of a Windows line ending.
            end = _after_last(b"\n", text) or _after_last(b"\r", text[:-1])
            if end:
                yield text[:end]
            rest, done = text[end:], done + end
        if rest:
            yield rest


def _after_last(ending: bytes, text: memoryview) -> int:
    """The place after the last such line ending, or 0. Searching needs a copy, so the end is tried first."""
    for start in (max(0, len(text) - _FIRST_CHUNK_BYTES), 0):
        if (place := bytes(text[start:]).rfind(ending)) >= 0:
            return start + place + 1
    return 0


def _start_of_a_long_line(text: memoryview) -> int | None:
    start = 0
    while len(text) - start > MAX_ROW_BYTES:
        stretch = text[start : start + MAX_ROW_BYTES + 1]
        if not (step := _after_last(b"\n", stretch) or _after_last(b"\r", stretch)):
            return start
        start += step
    return None


def _row_at(path: Path, encoding: str, place: int) -> int:
    """Counting rows would slow every reading down, so a file is read again to name one."""
    with path.open("rb") as file, _unpacked(path, file, encoding) as content:
        pieces = (content.read(min(_CHUNK_BYTES, place - at)) for at in range(0, place, _CHUNK_BYTES))
        return 1 + sum(piece.count(b"\n") for piece in pieces)


@contextmanager
def _unpacked(path: Path, file: IO[bytes], encoding: str) -> Iterator[Reader]:
    """The file's content, as UTF-8."""
    start, content = magic(path), cast(Reader, file)
    with ExitStack() as stack:
        if start.startswith(ZIP):
            archive = stack.enter_context(zipfile.ZipFile(file))
            members = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
            if len(members) != 1:
                raise VepcalError(f"{path} holds {len(members)} files. Unpack it, and name the one to read.")
            content = stack.enter_context(cast(Reader, _open_member(archive, members[0], file)))
        elif start.startswith(GZIP):
            if bgzip.starts_member(start):
                bgzip.require_end(file)
            content = stack.enter_context(cast(Reader, igzip.open(file)))
        if encoding != UTF8:
            texts = codecs.iterdecode(iter(partial(content.read, _FIRST_CHUNK_BYTES), b""), encoding)
            content = io.BufferedReader(_ChunkStream(text.encode() for text in texts))
        yield content


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, file: IO[bytes]) -> IO[bytes]:
    """A deflated member is given to isal as gzip, which it unpacks several times as fast as zipfile does."""
    try:
        usual = archive.open(member)  # which also checks the member's header
    except RuntimeError, NotImplementedError:
        raise VepcalError(f"{file.name} has a password or an unusual compression. Unpack it first.") from None
    if member.compress_type != zipfile.ZIP_DEFLATED:
        return usual
    usual.close()

    def as_gzip() -> Chunks:
        yield GZIP + b"\x08" + bytes(7)
        file.seek(member.header_offset + 26)  # where the lengths of its name and extra field are
        file.seek(sum(struct.unpack("<HH", file.read(4))), io.SEEK_CUR)
        left = member.compress_size
        while piece := file.read(min(left, _CHUNK_BYTES)):
            left -= len(piece)
            yield piece
        yield struct.pack("<II", member.CRC, member.file_size % 2**32)

    return cast(IO[bytes], igzip.open(io.BufferedReader(_ChunkStream(as_gzip()))))


class _ChunkStream(io.RawIOBase):
    def __init__(self, content: Chunks | Views) -> None:
        self._content, self._rest = content, memoryview(b"")
        self._lock = threading.Lock()  # Arrow reads ahead on its own thread, even while this one closes

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._lock:
            rest = self._rest or memoryview(next(self._content, b""))
            count = min(len(buffer), len(rest))
            buffer[:count], self._rest = rest[:count], rest[count:]
            return count

    def close(self) -> None:
        with self._lock:
            self._content.close()
        super().close()


def open_bytes(path: Path, encoding: str = UTF8) -> IO[bytes]:
    """The content of a plain, gzip or bgzip file, or of the one file in a zip. Read it under `explained`.

    Text in another encoding comes as UTF-8. A line over the limit is an error.
    """
    sizes = chain([_FIRST_CHUNK_BYTES], repeat(_CHUNK_BYTES))
    chunks = _whole_lines(path, encoding, sizes, watcher.get())
    return io.BufferedReader(_ChunkStream(chunks), _FIRST_CHUNK_BYTES)


def open_text(path: Path, encoding: str = UTF8) -> IO[str]:
    """`open_bytes` as text, with its own line endings and any UTF-8 byte-order mark."""
    return io.TextIOWrapper(open_bytes(path, encoding), UTF8, newline="")


def line_blocks(path: Path, *, skip_lines: int = 0, size: int = _CHUNK_BYTES) -> Views:
    """The fastest way through a file: whole lines, about `size` bytes at a time.

    Only the last block may lack a line ending. Faults are explained.
    """
    with explained(path), closing(_whole_lines(path, UTF8, repeat(size), watcher.get())) as blocks:
        for block in blocks:
            while skip_lines and (ending := _LINE_ENDING.search(block)):
                block, skip_lines = block[ending.end() :], skip_lines - 1
            if block and not skip_lines:
                yield block


def first_lines(path: Path, count: int, encoding: str = UTF8) -> Iterator[str]:
    """The start of a text file, with each line's own ending. Fewer lines, if they are very long."""
    size = 0
    with explained(path), io.TextIOWrapper(open_bytes(path, encoding), "utf-8-sig", newline="") as text:
        for line in islice(text, count):
            yield line
            if (size := size + len(line)) > 2 * MAX_ROW_BYTES:
                break


def text_encoding(path: Path) -> str:
    """UTF-8, or one that Excel saves: UTF-16 for "Unicode Text", and an 8-bit one for "CSV"."""
    with explained(path), open_bytes(path) as stream:
        samples = iter(lambda: stream.read(_FIRST_CHUNK_BYTES) + stream.readline(), b"")
        sample = next(filterfalse(bytes.isascii, islice(samples, _SAMPLES_FOR_ENCODING)), None)
    if sample is None:
        return UTF8
    from charset_normalizer import from_bytes

    # Tables of codes look like garbled prose to it, so it is asked only which encoding fits the bytes.
    found = from_bytes(
        sample + b"\0" * (len(sample) % 2),  # a line of UTF-16 ends one byte after its line feed
        cp_isolation=[UTF8, "utf_16", "cp1252", "latin_1"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    return found.encoding if found else UTF8
