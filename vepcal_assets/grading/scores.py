"""A column of scores, without what annotators write in place of one."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import matching
from vepcal_assets.annotation.lists import DBNSFP_SEPARATORS, holds_any
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import NUMBER, as_text, bad_cell, beyond_limits, parse_scores, split_members
from vepcal_assets.files.table import Table
from vepcal_assets.grading.reasons import Reason
from vepcal_assets.stats.inputs import Bools, Floats, Ints
from vepcal_assets.thresholds.scales import Scale

# VEP's words for a column that dbNSFP lacks, PolyPhen's failure and --custom values left out; and others'.
_NO_SCORE = pa.array(["invalid_field", "unknown(0)", "...", "missing"])
_CODES = (-1, -9, -99, -999, -9999, 999, 9999, -(2**31))
VERDICT_AND_SCORE = r"[A-Za-z][A-Za-z_ ]*\(([^()]*)\)"  # VEP's tolerated(0.08)


@cache
def _spellings(*codes: int) -> pa.Array:
    return pa.array(
        [f"{code}{decimals}" for code in codes for decimals in ("", ".0", ".00", ".000", ".0000")],
        pa.string(),
    )


def is_minus_one(cells: pa.Array) -> Bools:
    return np.asarray(pc.is_in(cells, _spellings(-1)))


@dataclass
class ScoreColumn:
    table: Table
    scale: Scale
    header: str
    named: bool  # by the user, who thereby vouches for it
    lenient: bool  # an annotator wrote it, so one odd cell is no reason to stop
    comma_lists: bool  # a comma is never a decimal mark
    minus_one_is_missing: bool = False
    filled: int = 0
    unreadable: int = 0
    first_fault: VepcalError | None = None

    def can_be(self, score: float) -> bool:
        low, high = self.scale.limits or (-998, 998)
        return low <= score <= high

    def read(self, cells: pa.Array, rows: Ints, minus_one_is_missing: Bools) -> tuple[Floats, Ints]:
        """Each cell's most damaging score, and the `Reason` of a cell that holds something else."""
        faults = np.zeros(len(cells), np.int64)
        is_code = np.asarray(pc.is_in(cells, _spellings(*(code for code in _CODES if not self.can_be(code)))))
        faults[is_code | is_minus_one(cells) & (minus_one_is_missing | self.minus_one_is_missing)] = (
            Reason.CODE_FOR_MISSING
        )
        text = pc.if_else(np.asarray(pc.is_in(cells, _NO_SCORE)) | (faults > 0), None, cells)
        if holds_any(text, "("):
            if self.scale.key == "sift" and not self.named:
                faults[matching(text, VERDICT_AND_SCORE)] = Reason.ROUNDED
            text = pc.replace_substring_regex(pc.if_else(faults > 0, None, text), VERDICT_AND_SCORE, r"\1")
            text = pc.replace_substring_regex(text, r"\([A-Za-z_ ]+\)", "")
        if not self.lenient:
            return self._parsed(text, rows, self.scale.limits), faults

        odd = _not_numbers(text)
        scores = self._parsed(pc.if_else(odd, None, text) if odd.any() else text, rows, None)
        outside, beyond = beyond_limits(scores, self.scale.limits)
        unreadable = odd | outside
        if unreadable.any() and not self.first_fault:
            first = int(unreadable.argmax())
            fault = "is not a number." if odd[first] else f"is {beyond}."
            self.first_fault = bad_cell(self.table.path, self._column(cells, rows), first, fault)
        self.filled += len(text) - text.null_count
        self.unreadable += int(unreadable.sum())
        scores[unreadable], faults[unreadable] = np.nan, Reason.UNREADABLE
        return scores, faults

    def finish(self) -> str | None:
        """A note on unreadable cells. Where they are the rule, the readable ones are in doubt too."""
        if self.unreadable > 1 and self.unreadable * 2 >= self.filled:
            raise VepcalError(
                f"{self.first_fault} Half the column or more is so. Is it a percentage, or another score?"
            )
        return (
            f"Some scores were unreadable and got no points. The first: {self.first_fault}"
            if self.first_fault
            else None
        )

    def _column(self, cells: pa.Array, rows: Ints) -> pd.Series[str]:
        return as_text(cells, pd.Index(rows)).rename(self.header)

    def _parsed(self, cells: pa.Array, rows: Ints, limits: tuple[float, float] | None) -> Floats:
        column = self._column(cells, rows)
        return parse_scores(
            self.table.path,
            column,
            damaging=self.scale.damaging,
            limits=limits,
            comma_lists=self.comma_lists,
            decimal_comma=self.table.decimal_comma,
        )


def _not_numbers(cells: pa.Array) -> Bools:
    odd = np.zeros(len(cells), bool)
    try:
        return np.asarray(pc.is_inf(pc.cast(cells, pa.float64())).fill_null(False))
    except pa.ArrowInvalid:
        members, owners = split_members(cells, DBNSFP_SEPARATORS)
        odd[owners[~matching(members, NUMBER) & np.asarray(members.is_valid())]] = True
        return odd
