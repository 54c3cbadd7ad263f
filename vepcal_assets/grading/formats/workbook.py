"""Grades each visible sheet of a workbook that has scores, in a copy that keeps everything else."""

from collections.abc import Sequence
from pathlib import Path

from vepcal_assets.errors import VepcalError
from vepcal_assets.files.table import SheetTable
from vepcal_assets.files.xlsx_edit import SheetEdit, Value, write_edited
from vepcal_assets.grading.columns import NoScores
from vepcal_assets.grading.formats.table import TableGrader
from vepcal_assets.grading.job import Job


def write_workbook(sheets: Sequence[SheetTable], job: Job, output: Path) -> None:
    edits, lacks = [], {}
    for sheet in sheets:
        try:
            edits.append(_graded(sheet, job))
        except NoScores as lack:
            lacks[sheet.sheet] = lack
        except VepcalError as error:
            if sheet.where not in error.sentence:
                error.sentence = error.sentence.replace(str(sheet.path), sheet.where, 1)
            raise
    if not edits:
        raise VepcalError("\n".join(map(str, lacks.values())))
    if len(sheets) > 1:
        graded = ", ".join(repr(edit.table.sheet) for edit in edits)
        unscored = f" No scores were found on {', '.join(map(repr, lacks))}." if lacks else ""
        job.summary.notes.append(f"Graded the sheets {graded}.{unscored}")
    write_edited(sheets[0].path, edits, output)


def _graded(sheet: SheetTable, job: Job) -> SheetEdit:
    grader = TableGrader(sheet, job)
    values: dict[int, tuple[Value, ...]] = {}
    for rows, added in grader.blocks():
        cells = zip(*(column.to_pylist() for column in added), strict=True)
        values.update(zip(rows.tolist(), cells, strict=True))
    return SheetEdit(sheet, dict(zip(grader.positions, grader.added, strict=True)), values)
