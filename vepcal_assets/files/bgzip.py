"""Bgzip: small gzip members, each with its size in its header (section 4.1 of the SAM specification).

Any gzip reader takes it, and tabix can index it.
"""

import io
import struct
from typing import IO

from isal import isal_zlib

# A file cut between two members is valid gzip. Only this closing empty member shows that it is whole.
END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_HEADER = END[:16]  # the member's size follows, in two bytes
_GZIP_HEADER_BYTES = 10
_MEMBER_CONTENT = 0xFF00  # htslib's size, which fits a member even if the bytes do not compress


def starts_member(start: bytes) -> bool:
    return start[:4] == _HEADER[:4] and start[10:16] == _HEADER[10:]


def require_end(file: IO[bytes]) -> None:
    file.seek(max(0, file.seek(0, io.SEEK_END) - len(END)))
    if file.read() != END:
        raise EOFError("bgzip's closing block is missing")
    file.seek(0)


def pack(content: bytes) -> bytes:
    parts: list[bytes] = []
    for start in range(0, len(content), _MEMBER_CONTENT):
        member = isal_zlib.compress(memoryview(content)[start : start + _MEMBER_CONTENT], 1, wbits=31)
        body = member[_GZIP_HEADER_BYTES:]
        parts += (_HEADER, struct.pack("<H", len(_HEADER) + len(body) + 1), body)
    return b"".join(parts)
