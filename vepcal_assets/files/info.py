"""A VCF's INFO column, and any other of key=value pairs."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.files.stretches import Offsets, Words, between, content_of, cut, words_of
from vepcal_assets.stats.inputs import Bools


class KeyValues:
    """The pairs in cells such as "A=1;B=2". Keys match whole, so CLNSIGINCL is never CLNSIG.

    >>> pairs = KeyValues(pa.array(["A=1;AB=2", "B;A=;", None, "A=3;A=4"]))
    >>> pairs.values("A").to_pylist(), pairs.without(["A"], np.array([True, False, False, True])).to_pylist()
    (['1', '', '', '3,4'], ['AB=2'])
    """

    def __init__(self, cells: pa.Array) -> None:
        self._text, bounds = content_of(cells.cast(pa.string()).fill_null(""))
        content = np.frombuffer(self._text, np.uint8)[bounds[0] : bounds[-1]]
        semicolons = np.flatnonzero(content == ord(";")) + bounds[0]
        self._count = len(cells)
        # Each of these has an element for each pair.
        self._starts = np.sort(np.append(bounds[:-1], semicolons + 1), kind="stable")
        self._ends = np.sort(np.append(semicolons, bounds[1:]), kind="stable")
        self._cells = np.repeat(np.arange(len(cells)), np.diff(np.searchsorted(semicolons, bounds)) + 1)
        self._heads = self._words_at(self._starts)

    def values(self, key: str) -> pa.Array:
        """The key's value in each cell. A repeated key's values are joined by commas."""
        found = self._having(key)
        values = cut(self._text, self._starts[found] + len(key.encode()) + 1, self._ends[found])
        firsts = np.searchsorted(self._cells[found], np.arange(self._count + 1))
        if (np.diff(firsts) > 1).any():
            return pc.binary_join(pa.ListArray.from_arrays(firsts, values), ",")
        text, bounds = content_of(values)
        return between(text, bounds[firsts])

    def without(self, keys: Iterable[str], cells: Bools) -> pa.Array:
        """All the other pairs of the chosen cells."""
        is_wanted = cells[self._cells]
        for key in keys:
            is_wanted[self._having(key)] = False
        return cut(self._text, self._starts[is_wanted], self._ends[is_wanted])

    def _having(self, key: str) -> Offsets:
        """The pairs that have this key."""
        prefix = f"{key}=".encode()
        found = np.flatnonzero(_begin_with(self._heads, prefix))
        found = found[self._ends[found] - self._starts[found] >= len(prefix)]
        for at in range(8, len(prefix), 8):
            found = found[_begin_with(self._words_at(self._starts[found] + at), prefix[at:])]
        return found

    def _words_at(self, places: Offsets) -> Words:
        """The eight bytes from each of these ascending places, as a number."""
        words = words_of(self._text)
        whole = np.searchsorted(places, len(words))
        near_end = words[-1] >> (8 * (places[whole:] - len(words) + 1)).astype(np.uint64)
        return np.concatenate([words[places[:whole]], near_end])


def _begin_with(words: Words, prefix: bytes) -> Bools:
    mask = np.uint64(2 ** (8 * len(prefix[:8])) - 1)
    return np.asarray((words if len(prefix) >= 8 else words & mask) == int.from_bytes(prefix[:8], "little"))
