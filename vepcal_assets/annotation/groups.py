"""Questions about the entries that belong together, such as those of one variant in one gene."""

from functools import reduce

import numpy as np
import pyarrow as pa

from vepcal_assets.annotation.lists import codes, least, paired, spans
from vepcal_assets.stats.inputs import Bools, Ints

NONE = np.iinfo(np.int64).max  # the lowest of no values, which is above every value


class Groups:
    """Entries grouped by some columns. Most methods give each entry the answer for its whole group.

    >>> genes = Groups(pa.array(["A", "A", "B"]))
    >>> genes.lowest(np.array([5, 3, 4])).tolist(), genes.any(np.array([True, False, False])).tolist()
    ([3, 3, 4], [True, True, False])
    """

    def __init__(self, *columns: Ints | pa.Array) -> None:
        self.numbers: Ints = reduce(paired, (codes(c) if isinstance(c, pa.Array) else c for c in columns))
        self._count = int(self.numbers.max(initial=0)) + 1

    def lowest(self, values: Ints, among: Bools | bool = True) -> Ints:
        return least(np.where(among, values, np.int64(NONE)), self.numbers, self._count, NONE)[self.numbers]

    def any(self, chosen: Bools) -> Bools:
        return np.bincount(self.numbers[chosen], minlength=self._count)[self.numbers] > 0

    def differ(self, values: Ints, among: Bools | bool = True) -> Bools:
        """Whether the group's chosen entries have several values."""
        return self.any((values != self.lowest(values, among)) & among)

    def first(self, among: Bools) -> Ints:
        """The position of the group's first chosen entry; the entry's own if the group has none."""
        positions = np.arange(len(self.numbers))
        first = self.lowest(positions, among)
        return np.where(first == NONE, positions, first)

    def one_of_each(self, among: Bools) -> Ints:
        """The position of each group's first chosen entry, once."""
        return np.flatnonzero(among & (self.first(among) == np.arange(len(among))))

    def pairs(self, ones: Ints, others: Ints) -> tuple[Ints, Ints]:
        """Each of the positions `ones`, beside each of the positions `others` that is in its group."""
        others = others[np.argsort(self.numbers[others], kind="stable")]
        sizes = np.bincount(self.numbers[others], minlength=self._count)
        ends = sizes.cumsum()[self.numbers[ones]]
        theirs, ours = spans(ends - sizes[self.numbers[ones]], ends)
        return ones[ours], others[theirs]
