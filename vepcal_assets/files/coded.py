"""A column as its distinct cells and a code for each row, so that each distinct cell is worked on once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vepcal_assets.stats.inputs import Bools, Ints

Codes = NDArray[np.int32]
_FEW = 2000  # combinations, of which it is quicker to list all than to find those that occur


@dataclass(frozen=True)
class Coded:
    codes: Codes  # each row's position in `values`
    values: pa.Array  # may hold nulls, and the same value twice

    @classmethod
    def of(cls, cells: pa.Array) -> Coded:
        coded = pc.dictionary_encode(cells, null_encoding="encode")
        return cls(np.asarray(coded.indices), coded.dictionary)

    @classmethod
    def each(cls, cells: pa.Array) -> Coded:
        """For cells that seldom repeat."""
        return cls(np.arange(len(cells), dtype=np.int32), cells)

    @classmethod
    def repeated(cls, text: str | None, count: int) -> Coded:
        return cls(np.zeros(count, np.int32), pa.array([text], pa.string()))

    @classmethod
    def joined(cls, parts: Sequence[Coded]) -> Coded:
        """One part's rows after another's."""
        if len(parts) == 1:
            return parts[0]
        distinct = cls.of(pa.concat_arrays([part.values for part in parts]))
        starts = np.cumsum([0, *(len(part.values) for part in parts)]).tolist()
        codes = [distinct.codes[start:].take(part.codes) for start, part in zip(starts, parts, strict=False)]
        return cls(np.concatenate(codes), distinct.values)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Codes | Ints | Bools | slice) -> Coded:
        return Coded(self.codes[rows], self.values)

    def map(self, change: Callable[[pa.Array], pa.Array]) -> Coded:
        return Coded(self.codes, change(self.values))

    def spread(self, of_values: Any) -> NDArray[Any]:
        """A result for each of `values`, as one for each row."""
        return np.asarray(of_values)[self.codes]

    def cells(self) -> pa.Array:
        return self.values.take(self.codes)

    def is_valid(self) -> Bools:
        return self.spread(self.values.is_valid()) if self.values.null_count else np.ones(len(self), bool)

    def as_dictionary(self) -> pa.DictionaryArray:
        distinct = pc.dictionary_encode(self.values)
        is_tidy = len(distinct.dictionary) == len(self.values)
        indices = self.codes if is_tidy else distinct.indices.take(self.codes)
        return pa.DictionaryArray.from_arrays(indices, distinct.dictionary, safe=False)

    def first_rows(self) -> Ints:
        """The first row that has each of `values`; 0 for one that no row has."""
        rows = np.zeros(len(self.values), np.int64)
        rows[self.codes[::-1]] = np.arange(len(self))[::-1]
        return rows


def combinations(columns: Sequence[Coded]) -> tuple[Codes, list[Coded]]:
    """A code for each row's combination of cells, and the columns with a row for each combination."""
    if len(columns) > 1 and any(len(column.values) * 2 > len(column) > _FEW for column in columns):
        return np.arange(len(columns[0]), dtype=np.int32), list(columns)  # few would recur
    codes, choices = columns[0].codes, [np.arange(len(columns[0].values), dtype=np.int32)]
    for column in columns[1:]:
        size = len(column.values)
        if size == 1:
            pairs = np.arange(len(choices[0]))
        elif len(choices[0]) * size <= _FEW:
            codes, pairs = codes * np.int32(size) + column.codes, np.arange(len(choices[0]) * size)
        else:
            occurring = Coded.of(pa.array(codes.astype(np.int64) * size + column.codes))
            codes, pairs = occurring.codes, np.asarray(occurring.values)
        earlier, own = np.divmod(pairs, size)
        choices = [*(chosen[earlier] for chosen in choices), own.astype(np.int32)]
    return codes, [Coded(chosen, column.values) for column, chosen in zip(columns, choices, strict=True)]
