"""Parts of a text as Arrow's cells, by where they start and end."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Offsets = NDArray[np.integer[Any]]
Words = NDArray[np.uint64]
type Text = bytes | memoryview | pa.Buffer


def content_of(cells: pa.Array) -> tuple[pa.Buffer, Offsets]:
    """The text that holds the cells, and the place in it where each starts and the last ends."""
    _, offsets, text = cells.buffers()
    bounds = np.frombuffer(offsets, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    return text or pa.py_buffer(b""), bounds


def holds_any(cells: pa.Array, characters: str) -> bool:
    """A quick test that spares most columns further work. It may also see the cells around a slice."""
    content = bytes(cells.buffers()[2] or b"")
    return any(character.encode() in content for character in characters)


def at_least(size: int, text: Text) -> Text:
    """The text, with blanks after it if it is shorter, so that it can be read so many bytes at a time."""
    return text if len(text) >= size else bytes(text).ljust(size)


def words_of(text: Text) -> Words:
    """The eight bytes from each byte on, as a number."""
    text = at_least(8, text)
    return np.ndarray(len(text) - 7, "<u8", text, strides=(1,))


def between(text: pa.Buffer, bounds: Offsets) -> pa.Array:
    """The text from each bound to the next, without copying it."""
    if not len(bounds):
        return pa.array([], pa.string())
    return pa.StringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds.astype(np.int32)), text)


def cut(text: pa.Buffer, starts: Offsets, ends: Offsets) -> pa.Array:
    """The text from each start to its end. They must be in order, and not overlap."""
    with_gaps = between(text, np.stack([starts, ends], axis=1).ravel())
    return with_gaps.take(np.arange(0, 2 * len(starts), 2))
