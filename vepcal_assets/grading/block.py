"""Some of a file's variants, as the grader takes them, and the grades that it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.grading.reasons import WORDS, Reason
from vepcal_assets.stats.inputs import Bools, Floats, Ints
from vepcal_assets.stats.points import EVIDENCE

REASON_TEXTS = pa.array([WORDS[reason] for reason in Reason], pa.string())
_LEVELS, _LABELS = pa.array(list(EVIDENCE), pa.int8()), pa.array(list(EVIDENCE.values()))


class Block(ABC):
    """An item is what gets a grade: a table's row or a VCF's allele. It has an entry for each transcript."""

    rows: Ints  # of each item, for messages
    barred: Ints  # of each item, a `Reason` that holds whatever its entries say
    owners: Ints  # the item of each entry
    variants: Ints  # of each item; the same number where several rows are one variant's transcripts
    counted: Bools  # the items that belong in the summary

    @abstractmethod
    def cells(self, header: str) -> pa.Array:
        """A column's text in each entry, null where missing."""

    @abstractmethod
    def alleles(self) -> list[pa.Array]:
        """Each item's chromosome, position, reference and alternate bases."""

    @abstractmethod
    def earlier(self, header: str) -> pa.Array:
        """What an earlier grading wrote for each item."""

    @abstractmethod
    def identify(self, items: Ints) -> dict[str, object]:
        """The "variant" and "id" of some items, for the list of changes."""

    def scores(self, header: str, effects: Ints | None) -> tuple[pa.Array, Ints]:
        """`cells`, and the items whose score may be another allele's. `effects` has each item's worst."""
        return self.cells(header), np.zeros(0, np.int64)

    def predictions(self, header: str) -> pa.Array:
        """`cells`, with all that may be this allele's, since these can only withhold points."""
        return self.cells(header)


@dataclass(frozen=True)
class Grades:
    """One predictor's grades for a block's items."""

    points: Floats  # NaN with a reason
    scores: Floats  # the score that counted, even where its points were withheld
    notes: Ints  # positions in `texts`
    texts: pa.Array  # `REASON_TEXTS`, then the notes of single items

    @cached_property
    def whole_points(self) -> pa.Array:
        return pa.array(self.points, from_pandas=True).cast(pa.int8())

    @property
    def evidence(self) -> pa.Array:
        return _LABELS.take(pc.index_in(self.whole_points, _LEVELS))

    def take(self, items: Ints) -> Grades:
        return Grades(self.points[items], self.scores[items], self.notes[items], self.texts)


def joined(*columns: pa.Array) -> bytes:
    """The columns' text, row after row. It is Arrow's own memory, which spares a copy of the whole file."""
    rows = pc.binary_join_element_wise(*columns, "")
    _, offsets, content = rows.buffers()
    return cast(bytes, memoryview(content)[: np.frombuffer(offsets, np.int32)[len(rows)]])
