"""One compiled pass over a VCF's lines, which finds its first columns and the values of some INFO keys."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from vepcal_assets.files.coded import Coded
from vepcal_assets.files.field_kernels import Places
from vepcal_assets.files.fields import Spans
from vepcal_assets.files.stretches import Words, at_least, words_of
from vepcal_assets.files.wide_reads import bits_where, word_at
from vepcal_assets.stats.compiling import compiled, inlined

COLUMNS = ("CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO")
_SITE, _INFO = COLUMNS.index("QUAL"), COLUMNS.index("INFO")  # the columns before _SITE are read
_POS, _ID = COLUMNS.index("POS"), COLUMNS.index("ID")  # which seldom repeat
_TAB, _LINE_FEED, _RETURN, _SEMICOLON = b"\t\n\r;"
_SLOT_BITS = 10
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, as in Fibonacci hashing

Text = NDArray[np.uint8]


class _Found(NamedTuple):
    """A row for each wanted column or key. Code 0 is the empty cell."""

    codes: Places  # of each line
    starts: Places  # of each code, in `kept`
    ends: Places
    last_code: Places
    slots: Places  # the code that last had each hash. After a clash, a value just gets a second code
    kept: Text  # each code's text. A small copy stays in the processor's cache, as the lines do not
    kept_words: Words  # the same, to write eight bytes at once
    kept_size: Places  # one number


class Scanned(NamedTuple):
    positions: pa.Array
    ids: pa.Array
    coded: dict[str, Coded]  # CHROM, REF, ALT and each key's value, which is empty in a record that lacks it


def scan(text: bytes | memoryview, width: int, keys: Sequence[str]) -> Scanned | None:
    """None unless every line has `width` cells, and its line ending. A key has at most 15 letters."""
    if text[-1:] != b"\n":
        return None
    text = at_least(64, text)
    content, names = np.frombuffer(text, np.uint8), [*COLUMNS[:_SITE], *keys]
    codes, starts, ends = np.zeros((3, len(names), _count_lines(content) + 1), np.int32)
    slots = np.zeros((len(names), 2**_SLOT_BITS), np.int32)
    kept = memoryview(pa.allocate_buffer(len(text) + 16))
    last_code, kept_size = np.zeros(len(names), np.int32), np.zeros(1, np.int32)
    found = _Found(
        codes, starts, ends, last_code, slots, np.frombuffer(kept, np.uint8), words_of(kept), kept_size
    )
    if not _read_lines(content, width, tuple(map(_pattern, keys)), found):
        return None
    coded = {
        name: Coded(codes[row, :-1], Spans(kept, starts[row, : last + 1], ends[row, : last + 1]).cells())
        for row, (name, last) in enumerate(zip(names, last_code, strict=True))
    }
    # In these two, each line in turn has the next code.
    return Scanned(coded.pop("POS").values[1:], coded.pop("ID").values[1:], coded)


def _pattern(key: str) -> tuple[np.uint64, ...]:
    """The 16 bytes that start the key's pair as two words, their masks, and how many of them count."""
    prefix = f"{key}=".encode()
    padded = prefix.ljust(16, b"\0") + (b"\xff" * len(prefix)).ljust(16, b"\0")
    return (*np.frombuffer(padded, "<u8"), np.uint64(len(prefix)))


@compiled
def _count_lines(text: Text) -> int:
    count = np.int32(0)
    for at in range(len(text)):
        count = np.int32(count + (text[at] == _LINE_FEED))
    return int(count)


@inlined
def _separators(text: Text, start: int) -> np.uint64:
    """A bit for each of the 64 bytes from `start`, which is set if it ends a cell or a pair of INFO."""
    first = min(start, len(text) - 64)
    bits = bits_where(text, first, _TAB) | bits_where(text, first, _LINE_FEED)
    bits |= bits_where(text, first, _SEMICOLON)
    return np.uint64(bits >> np.uint64(start - first))


@inlined
def _next_separator(text: Text, offset: int, bits: np.uint64) -> tuple[int, int, np.uint64]:
    """Its place. `offset` and `bits` say how far the search has come, and are given back for the next."""
    while not bits:
        offset += 64
        bits = _separators(text, offset)
    return offset + int(np.int64(trailing_zeros(bits))), offset, bits & (bits - np.uint64(1))


@compiled
def _read_lines(text: Text, width: int, patterns: Any, found: _Found) -> bool:
    """Gives each wanted cell a code. False for a line of another width."""
    start, offset, bits = 0, -64, np.uint64(0)
    for line in range(found.codes.shape[1] - 1):
        for column in range(width):
            separator = _SEMICOLON
            while separator == _SEMICOLON:
                end, offset, bits = _next_separator(text, offset, bits)
                separator = text[np.uint64(end)]
                if column == _INFO:
                    row, value = _wanted_value(text, start, patterns)
                    if row >= 0:
                        _note(text, value, end - (text[np.uint64(end - 1)] == _RETURN), row, line, found)
                    start = end + 1
            if (separator == _LINE_FEED) != (column == width - 1):
                return False
            if _POS <= column <= _ID:
                _new_code(text, start, end, column, found)
            elif column < _SITE:
                _note(text, start, end, column, line, found)
            start = end + 1
    return True


@inlined
def _wanted_value(text: Text, start: int, patterns: Any) -> tuple[int, int]:
    """The row in `_Found` of the pair at `start`, or -1, and where its value starts."""
    first = _padded_word(text, start)
    for key in range(len(patterns)):
        head, tail, head_mask, tail_mask, size = patterns[key]
        if first & head_mask == head and _padded_word(text, start + 8) & tail_mask == tail:
            return _SITE + key, start + int(np.int64(size))
    return -1, start


@inlined
def _note(text: Text, start: int, end: int, row: int, line: int, found: _Found) -> None:
    """Only a key's first value counts, so that there are never more codes than lines."""
    cell = np.uint64(row), np.uint64(line)
    if end > start and not found.codes[cell]:
        found.codes[cell] = _code(text, start, end, row, found)


@inlined
def _code(text: Text, start: int, end: int, row: int, found: _Found) -> int:
    """The code of an earlier cell with the same text, or a new one."""
    length, at = end - start, np.uint64(row)
    shift = np.uint64(8 * max(8 - length, 0))  # drops the bytes after a short cell
    head, tail = _padded_word(text, start) << shift, _padded_word(text, max(end - 8, start)) << shift
    slot = ((head * _MIXER ^ tail) + np.uint64(length)) * _MIXER >> np.uint64(64 - _SLOT_BITS)
    code = np.uint64(found.slots[at, slot])
    other = found.starts[at, code]
    is_same = found.ends[at, code] - other == length and word_at(found.kept, other) << shift == head
    offset = length - 8
    while is_same and offset > 0:
        is_same = word_at(text, start + offset) == word_at(found.kept, other + offset)
        offset -= 8
    if is_same:
        return int(np.int64(code))
    found.slots[at, slot] = new = _new_code(text, start, end, row, found)
    return new


@inlined
def _new_code(text: Text, start: int, end: int, row: int, found: _Found) -> int:
    at, place = np.uint64(row), found.kept_size[0]
    for offset in range(0, end - start, 8):
        found.kept_words[np.uint64(place + offset)] = _padded_word(text, start + offset)
    found.kept_size[0] += end - start
    code = found.last_code[at] = found.last_code[at] + 1
    found.starts[at, np.uint64(code)], found.ends[at, np.uint64(code)] = place, found.kept_size[0]
    return int(code)


@inlined
def _padded_word(text: Text, start: int) -> np.uint64:
    """The eight bytes from `start`, or as many as the text has."""
    at = min(start, len(text) - 8)
    return np.uint64(word_at(text, at) >> np.uint64(8 * (start - at) & 63))
