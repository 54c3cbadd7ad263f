"""Cells of unquoted text with tens of millions of rows, several times as fast as a CSV reader gives them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from vepcal_assets.files import field_kernels as kernels
from vepcal_assets.files.coded import Coded
from vepcal_assets.files.field_kernels import Places
from vepcal_assets.files.stretches import words_of
from vepcal_assets.stats.inputs import Bools

_PIECE = 2**18  # bytes that are searched at once, few enough to stay in the processor's cache


def places_of(text: bytes, characters: bytes) -> tuple[Places, int]:
    """Where the text has any of these, and how many of them are line feeds."""
    content, bits = np.frombuffer(text, np.uint8), np.zeros(len(text) // 64 + 1, "<u8")
    for start in range(0, len(text), _PIECE):
        piece = content[start : start + _PIECE]
        found: Bools = piece == characters[0]
        for character in characters[1:]:
            found |= piece == character
        packed = np.packbits(found, bitorder="little")
        bits.view(np.uint8)[start // 8 : start // 8 + len(packed)] = packed
    places = np.empty(int(np.bitwise_count(bits).sum()), np.int32)
    return places, kernels.list_set_bits(bits, content, places)


@dataclass(frozen=True)
class Spans:
    """A cell for each row, as a stretch of the text."""

    text: bytes | memoryview
    starts: Places
    ends: Places

    def __getitem__(self, rows: Bools | Places) -> Spans:
        return Spans(self.text, self.starts[rows], self.ends[rows])

    def cells(self) -> pa.Array:
        """Raises ArrowInvalid if they are not UTF-8."""
        offsets = np.empty(len(self.starts) + 1, np.int32)
        content = pa.allocate_buffer(int((self.ends - self.starts).sum()) + 16)
        kernels.copy_spans(words_of(self.text), self.starts, self.ends, offsets, words_of(content))
        content = content[: offsets[-1]]
        cells = pa.Array.from_buffers(pa.string(), len(self.starts), [None, pa.py_buffer(offsets), content])
        if np.frombuffer(content, np.int8).min(initial=0) < 0:
            cells.validate(full=True)
        return cells

    def coded(self) -> Coded:
        codes, starts, lengths = (np.empty(len(self.starts), np.int32) for _ in range(3))
        seen = kernels.Seen(starts, lengths, np.empty(len(codes), np.uint64))
        slots = np.zeros(1 << (len(codes) * 3 // 2 + 1).bit_length(), np.int32)
        count = kernels.code_spans(words_of(self.text), self.starts, self.ends, slots, codes, seen)
        return Coded(codes, Spans(self.text, starts[:count], starts[:count] + lengths[:count]).cells())


@dataclass(frozen=True)
class Fields:
    """Whole lines that each have the same number of cells."""

    text: bytes
    ends: Places  # of the cells, a row for each line

    @classmethod
    def of(cls, text: bytes, delimiter: str, width: int) -> Fields | None:
        """None unless every line has `width` cells, and its line ending."""
        ends, lines = places_of(text, f"{delimiter}\n".encode())
        if len(ends) != lines * width or not text.endswith(b"\n"):
            return None
        ends = ends.reshape(lines, width)
        is_regular = (np.frombuffer(text, np.uint8).take(ends[:, -1]) == ord("\n")).all()
        return cls(text, ends) if is_regular else None

    def column(self, position: int) -> Spans:
        ends = self.ends[:, position].copy()
        starts = (self.ends[:, position - 1] if position else np.insert(self.ends[:-1, -1], 0, -1)) + 1
        if position == self.ends.shape[1] - 1:
            ends -= np.frombuffer(self.text, np.uint8).take(ends - 1) == ord("\r")
        return Spans(self.text, starts, ends)
