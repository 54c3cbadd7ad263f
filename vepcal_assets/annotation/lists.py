"""Cells that list a value for each transcript."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.files.cells import split_members, tidy
from vepcal_assets.files.stretches import holds_any
from vepcal_assets.stats.inputs import Bools, Floats, Ints

VEP_SEPARATORS = ",;"  # "&" joins the terms of one transcript
DBNSFP_SEPARATORS = ";,&|"  # its own, and what annotators turn that into
_ESCAPES = {r"\x3b": ";", r"\x2c": ",", r"\x3d": "=", "%3B": ";", "%2C": ","}  # ANNOVAR's and VCF's


def as_cells(array: pa.Array) -> pa.Array:
    """Trimmed text, null where missing, without annotators' escapes."""
    text = pc.cast(tidy(array), pa.string())
    if holds_any(text, "\\%"):
        for escape, character in _ESCAPES.items():
            text = pc.replace_substring(text, escape, character)
    return text


def filled(cells: pa.Array) -> Bools:
    return np.asarray(cells.is_valid())


@dataclass(frozen=True)
class Lists:
    """A column's cells, taken apart."""

    members: pa.Array  # null where a member only holds a place
    owners: Ints  # the cell that each member came from
    lengths: Ints  # of each cell

    @classmethod
    def of(cls, cells: pa.Array, separators: str) -> Lists:
        present = "".join(separator for separator in separators if holds_any(cells, separator))
        members, owners = split_members(cells, present or separators[0])
        return cls(members, owners, np.bincount(owners, minlength=len(cells)))

    def beside(self, other: Lists) -> pa.Array:
        """The other column's member in each one's place; null in a row whose two lists differ in length."""
        shift = (other.lengths.cumsum() - self.lengths.cumsum())[self.owners]
        unaligned = (self.lengths != other.lengths)[self.owners]
        return other.members.take(pa.array(np.arange(len(self.owners)) + shift, mask=unaligned))

    def spread(self, cells: pa.Array, separators: str) -> pa.Array:
        """Another column's member in each one's place, or its whole cell where the lists do not line up."""
        if not holds_any(cells, separators):
            return cells.take(self.owners)
        lists = Lists.of(cells, separators)
        aligned = (lists.lengths == self.lengths)[self.owners]
        return pc.if_else(aligned, self.beside(lists), cells.take(self.owners))

    def joined(self, values: pa.Array, kept: Bools) -> pa.Array:
        """A value for each member, as cells again; null where none is kept."""
        kept = kept & filled(values)
        counts = np.bincount(self.owners[kept], minlength=len(self.lengths))
        offsets = np.pad(counts, (1, 0)).cumsum()
        lists = pa.ListArray.from_arrays(offsets, values.filter(kept), mask=pa.array(counts == 0))
        return pc.binary_join(lists, ";")


def without_repeats(cells: pa.Array) -> pa.Array:
    """Annotators repeat a gene or a residue for each transcript.

    >>> without_repeats(pa.array(["A;A;.;B", "R,R", ".;.", None])).to_pylist()
    ['A;B', 'R', None, None]
    """
    if not holds_any(cells, DBNSFP_SEPARATORS):
        return cells
    coded = pc.dictionary_encode(cells)
    lists = Lists.of(coded.dictionary, DBNSFP_SEPARATORS)
    is_first = np.zeros(len(lists.owners), bool)
    is_first[np.unique(paired(lists.owners, codes(lists.members)), return_index=True)[1]] = True
    return lists.joined(lists.members, is_first).take(coded.indices)


def codes(cells: pa.Array) -> Ints:
    """A small number for each distinct cell, the missing one included."""
    return np.asarray(pc.dictionary_encode(cells, null_encoding="encode").indices, np.int64)


def same_numbers(names: pa.Array) -> Ints:
    """The position of the first of each name. A missing name is unlike any other."""
    numbers = codes(names)
    return np.where(
        names.is_valid(), np.unique(numbers, return_index=True)[1][numbers], np.arange(len(names))
    )


def paired(one: Ints, other: Ints) -> Ints:
    """A small number for each distinct pair. Sorting beats hashing, as `one` mostly ascends in long runs."""
    pairs = one.astype(np.int64) * (other.max(initial=0) + 1) + other
    order = np.argsort(pairs, kind="stable")
    numbers, ordered = np.empty(len(pairs), np.int64), pairs[order]
    numbers[order] = np.cumsum(np.diff(ordered, prepend=ordered[:1]) != 0)
    return numbers


def least[Values: (Ints, Floats)](values: Values, owners: Ints, count: int, default: float) -> Values:
    """Each owner's lowest value."""
    lowest = np.full(count, default, values.dtype)
    np.minimum.at(lowest, owners, values)
    return lowest


def firsts(owners: Ints, *preferences: Ints | Floats | Bools) -> Ints:
    """The position of each owner's best member: the lowest by the first preference, then by the next.

    >>> firsts(np.array([1, 0, 1, 1]), np.array([np.nan, 5, 2, 2]), np.array([0, 0, 9, 8])).tolist()
    [1, 3]
    """
    best, count = np.arange(len(owners)), int(owners.max(initial=0)) + 1
    for preference in (*preferences, best):
        values, own = np.fmin(preference[best], np.inf), owners[best]  # NaN comes last
        best = best[values == least(values, own, count, np.inf)[own]]
    return best[np.argsort(owners[best], kind="stable")]


def spans(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every whole number from each start to before its end, and the span that each is in."""
    counts = ends - starts
    owners = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(owners)) + (starts - (np.cumsum(counts) - counts))[owners], owners
