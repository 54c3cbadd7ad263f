"""The variants whose points moved since a file was last graded."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.files.cells import numbers_in
from vepcal_assets.files.spreadsheet import write_csv
from vepcal_assets.grading.block import Block, Grades
from vepcal_assets.grading.columns import Added

_COLUMNS = [
    "row",
    "variant",
    "id",
    "predictor",
    "points_before",
    "points_after",
    "source_before",
    "source_after",
    "note",
]


def scores_dropped(block: Block, column: str, grades: Grades) -> int:
    """How many of the scores that stand in an added column give way to another, or to none."""
    values, rows, is_no_number = numbers_in(pc.replace_substring(block.earlier(column), ",", "."))
    is_dropped = is_no_number | ~(np.isnan(values) | np.isclose(values, grades.scores[rows], atol=1e-5))
    return int(block.counted[np.unique(rows[is_dropped])].sum())


@dataclass
class Changes:
    listed: bool  # else they are only counted
    parts: list[pd.DataFrame] = field(default_factory=list)

    def compare(self, block: Block, added: Added, grades: Grades, predictor: str, source: str) -> int:
        """How many of a block's points differ from those in its `added` columns."""
        (whole,) = pc.extract_regex(block.earlier(added.points), r"^\+?(?P<whole>-?\d)(?:[.,]0+)?$").flatten()
        before, after = np.asarray(pc.cast(whole, pa.float64())), grades.points
        moved = np.flatnonzero(block.counted & (before != after) & ~(np.isnan(before) & np.isnan(after)))
        if self.listed and len(moved):
            part = {
                "row": block.numbers[moved],
                **block.identify(moved),
                "predictor": predictor,
                "points_before": pd.Series(before[moved], dtype="Int8"),
                "points_after": pd.Series(after[moved], dtype="Int8"),
                "source_before": block.earlier(added.threshold_source).take(moved).to_pandas(),
                "source_after": source,
                "note": grades.texts.take(grades.notes[moved]).to_pandas(),
            }
            self.parts.append(pd.DataFrame(part))
        return len(moved)

    def write(self, path: Path) -> None:
        rows = pd.concat(self.parts) if self.parts else pd.DataFrame(columns=_COLUMNS, dtype="str")
        order = ["sheet", "row"] if "sheet" in rows else ["row"]
        rows = rows.sort_values(order, kind="stable")[[*order[:-1], *_COLUMNS]]
        write_csv(rows, path, delimiter="," if path.suffix.lower() == ".csv" else "\t")
