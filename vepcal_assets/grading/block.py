"""What a file and its blocks offer to the grader, and the grades that it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Columns
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.files.stretches import content_of
from vepcal_assets.files.table import Table
from vepcal_assets.stats.inputs import Bools, Floats, Ints
from vepcal_assets.stats.points import EVIDENCE

REASON_TEXTS = pa.array([reason.words for reason in Reason], pa.string())
_LEVELS, _LABELS = pa.array(list(EVIDENCE), pa.int8()), pa.array(list(EVIDENCE.values()))


@dataclass(frozen=True)
class Form:
    """How a file is laid out, as far as a survey of its cells shows."""

    table: Table  # for the names of its columns, without those that grading added
    survey: Survey
    columns: Columns
    gives_effects: bool  # for every variant, so that a row without one is in doubt
    earlier: Mapping[str, Collection[str]]  # the columns that grading added, by predictor
    assembly: Callable[[], Assembly | None] | None  # None without positions
    has_alleles: bool  # whole ones, by which scores can be looked up
    of_annotator: bool
    comma_lists: bool  # a comma is never a decimal mark
    minus_one_is_missing: Collection[str] = ()  # headers
    other_findings: object = None  # whatever else the format took from the survey
    as_key: Callable[[str], str] = field(default=str)  # a predictor's name as it stands in added columns
    as_value: Callable[[str], str] = field(default=str)  # and a source as it stands in their cells


class Block(ABC):
    """Some of a file's rows. A row is what gets a grade, and in a VCF that is an allele.

    A table's row is one line of annotation. A VCF's allele has a line for each transcript.
    """

    numbers: Ints  # of each row in the file, for messages
    barred: Ints  # for each row, a `Reason` that holds whatever its lines say
    variants: Ints  # for each row, the first row of the same variant
    counted: Bools  # the rows that belong in the summary
    line_rows: Ints  # the row of each line

    @abstractmethod
    def cells(self, header: str) -> pa.Array:
        """A column's text in each line, null where missing."""

    @abstractmethod
    def alleles(self) -> list[pa.Array]:
        """Each row's chromosome, position, reference and alternate bases."""

    @abstractmethod
    def is_for_the_allele(self, header: str) -> Bools:
        """The lines in which a prediction of splicing cannot be another allele's."""

    @abstractmethod
    def earlier(self, header: str) -> pa.Array:
        """What an earlier grading wrote for each row."""

    @abstractmethod
    def identify(self, rows: Ints) -> dict[str, object]:
        """The "variant" and "id" of some rows, for the list of changes."""

    @abstractmethod
    def add_to(self, survey: Survey, rows: Bools) -> None:
        """Adds these rows' cells to a survey, if they were not added as they were read."""

    def bar(self, rows: Bools | Ints, reason: Reason) -> None:
        """Gives these rows the reason, unless they have one."""
        self.barred[rows] = np.where(self.barred[rows] == Reason.NONE, reason, self.barred[rows])

    def scores(self, header: str, effects: Ints | None) -> tuple[pa.Array, Ints]:
        """`cells`, and the rows whose score may be another allele's. `effects` has each row's gravest."""
        return self.cells(header), np.zeros(0, np.int64)


@dataclass(frozen=True)
class Grades:
    """One predictor's grades for a block's rows."""

    points: Floats  # NaN with a reason
    scores: Floats  # the score that counted, even where its points were withheld
    notes: Ints  # positions in `texts`
    texts: pa.Array  # `REASON_TEXTS`, then the notes of single rows

    @cached_property
    def whole_points(self) -> pa.Array:
        return pa.array(self.points, from_pandas=True).cast(pa.int8())

    @property
    def evidence(self) -> pa.Array:
        return _LABELS.take(pc.index_in(self.whole_points, _LEVELS))

    def take(self, rows: Ints) -> Grades:
        return Grades(self.points[rows], self.scores[rows], self.notes[rows], self.texts)


def concatenated(*columns: pa.Array) -> bytes:
    """The columns' text, row after row. It is Arrow's own memory, which spares a copy of the whole file."""
    text, bounds = content_of(pc.binary_join_element_wise(*columns, ""))
    return cast(bytes, memoryview(text)[: bounds[-1]])
