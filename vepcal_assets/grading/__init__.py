"""Adds PP3/BP4 evidence to a user's own variants."""

import os
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.files.opening import open_tables
from vepcal_assets.files.table import SheetTable, TextTable
from vepcal_assets.grading.formats.table import TableGrader
from vepcal_assets.grading.formats.table_copies import graded_text, write_parquet
from vepcal_assets.grading.formats.vcf import VcfGrader
from vepcal_assets.grading.formats.vcf_header import is_vcf
from vepcal_assets.grading.job import Job, StartAgain
from vepcal_assets.grading.output import check_kind, copying, drafting, write_text
from vepcal_assets.grading.summary import Summary
from vepcal_assets.thresholds.scales import PUBLISHED, thresholds_file

__all__ = ["Summary", "grade_file"]

_MOST_READINGS = 6


def grade_file(
    path: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    thresholds: str | os.PathLike[str] = PUBLISHED,
    columns: Mapping[str, str] | None = None,
    predictors: Collection[str] = (),
    config: str | os.PathLike[str] | None = None,
    assume_missense: bool = False,
    by_gene: bool = False,
    assembly: str | None = None,
    changes: str | os.PathLike[str] | None = None,
) -> Summary:
    """Writes a copy of a table or a VCF with each predictor's evidence added.

    The arguments are the options of `vepcal grade`. `columns` gives the header of a predictor or of a role
    such as "consequence". Without `predictors`, every one that has both thresholds and scores is graded.
    """
    settings, moved = (Path(given) if given else None for given in (config, changes))
    if moved and moved.resolve() == Path(output).resolve():
        raise SettingsError("--changes and --output need a name each.")
    job = Job.of(
        thresholds=thresholds,
        config=settings,
        columns=columns or {},
        predictors=[predictors] if isinstance(predictors, str) else predictors,
        by_gene=by_gene,
        assembly=assembly,
        assume_missense=assume_missense,
        list_changes=bool(moved),
    )
    own = thresholds_file(thresholds)
    with copying(Path(path), Path(output), keep=[settings, own]) as (source, draft), ExitStack() as stack:
        listing = stack.enter_context(drafting(moved, source=source, keep=[settings, own])) if moved else None
        job = _graded_in_hindsight(source, draft, job)
        if listing:
            job.changes.write(listing)
    return job.summary


def _graded_in_hindsight(source: Path, draft: Path, job: Job) -> Job:
    """Most files are read once. One whose later rows change how the first are read is graded again."""
    for _ in range(_MOST_READINGS):
        with suppress(StartAgain):
            _grade(source, draft, job)
            return job
        job = job.again()
    raise VepcalError(
        f"{source} reads differently each time that it is read. Name its columns with --column."
    )


def _grade(source: Path, draft: Path, job: Job) -> None:
    if is_vcf(source):
        check_kind(source, draft, None)
        write_text(VcfGrader(source, job).graded_text(), draft)
    else:
        tables = open_tables(source, job.request.headers())
        check_kind(source, draft, table := tables[0])
        if isinstance(table, TextTable):
            write_text(graded_text(table, TableGrader(table, job)), draft, table.encoding)
        elif sheets := [sheet for sheet in tables if isinstance(sheet, SheetTable)]:
            from vepcal_assets.grading.formats.workbook import write_workbook

            write_workbook(sheets, job, draft)
        else:
            write_parquet(TableGrader(table, job), draft)
    if job.changes.listed and all(graded.changed is None for graded in job.summary.predictors.values()):
        raise VepcalError(
            f"{source} has no earlier grades for these predictors, so --changes has nothing to compare. "
            "Give it a file that vepcal grade wrote."
        )
