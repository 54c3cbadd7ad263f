"""A VCF's INFO column, and any other of key=value pairs."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vepcal_assets.files.stretches import Offsets, Words, at_least, content_of, cut, words_of


class Pairs:
    """The key=value pairs in some stretches of a text. Keys match whole, so CLNSIGINCL is never CLNSIG."""

    def __init__(self, text: pa.Buffer, starts: Offsets, ends: Offsets) -> None:
        self._text = at_least(8, text)
        semicolons = np.flatnonzero(np.frombuffer(self._text, np.uint8) == ord(";"))
        self._starts, self._ends = starts, ends
        self._semicolons = np.append(semicolons, len(self._text))
        self._first_heads, self._later_heads = self._heads(starts), self._heads(self._semicolons + 1)
        self._first_semicolons = np.searchsorted(self._semicolons, starts)
        # The last stretch to start before each semicolon, or -1.
        counts = np.diff(self._first_semicolons, prepend=0, append=len(self._semicolons))
        self._owners = np.repeat(np.arange(-1, len(starts), dtype=np.int32), counts)

    def _heads(self, places: Offsets) -> Words:
        """The eight bytes from each of these ascending places, as a number."""
        words = words_of(self._text)
        whole = np.searchsorted(places, len(words))
        near_end = words[-1] >> (8 * (places[whole:] - len(words) + 1)).astype(np.uint64)
        return np.concatenate([words[places[:whole]], near_end])

    def values(self, key: str) -> tuple[Offsets, Offsets, Offsets]:
        """For each value of the key: its stretch, where it starts and where it ends."""
        prefix = f"{key}=".encode()
        first = np.flatnonzero(_begin_with(self._first_heads, prefix))
        later = np.flatnonzero(_begin_with(self._later_heads, prefix))
        for at in range(8, len(prefix), 8):
            first = first[_begin_with(self._heads(self._starts[first] + at), prefix[at:])]
            later = later[_begin_with(self._heads(self._semicolons[later] + 1 + at), prefix[at:])]
        later = later[self._owners[later] >= 0]
        owners = np.concatenate([first, self._owners[later]])
        starts = np.concatenate([self._starts[first], self._semicolons[later] + 1]) + len(prefix)
        following = np.concatenate([self._first_semicolons[first], later + 1])
        ends = np.minimum(self._semicolons[following], self._ends[owners])
        inside = starts <= ends
        return (owners, starts, ends) if inside.all() else (owners[inside], starts[inside], ends[inside])


def _begin_with(heads: Words, prefix: bytes) -> NDArray[np.bool_]:
    mask = np.uint64(2 ** (8 * len(prefix[:8])) - 1)
    return np.asarray((heads if len(prefix) >= 8 else heads & mask) == int.from_bytes(prefix[:8], "little"))


def key_values(cells: pa.Array) -> Callable[[str], pa.Array]:
    """Cells such as "A=1;B=2" as a column for each key. A repeated key's values are joined by commas.

    >>> key_values(pa.array(["A=1;AB=2", "B;A=;", None, "A=3;A=4"]))("A").to_pylist()
    ['1', '', '', '3,4']
    """
    text, bounds = content_of(cells.cast(pa.string()).fill_null(""))
    pairs = Pairs(text, bounds[:-1], bounds[1:])

    def values(key: str) -> pa.Array:
        owners, starts, ends = pairs.values(key)
        order = np.argsort(starts)
        firsts = np.searchsorted(owners[order], np.arange(len(cells) + 1))
        lists = pa.ListArray.from_arrays(firsts, cut(text, starts[order], ends[order]))
        return pc.binary_join(lists, ",")

    return values
