"""Blocks in, points or a reason out, whatever kind of file they came from."""

from collections.abc import Callable, Collection
from functools import cache, partial

import numpy as np
import pandas as pd

from vepcal_assets.annotation.decide import Decision, decide, deciding_scores, doubts_about_splicing
from vepcal_assets.annotation.effects import MISSENSE, UNKNOWN_EFFECT
from vepcal_assets.annotation.entries import Flaw, joined
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.annotation.scores import scored_entries
from vepcal_assets.annotation.splicing import Splicing, with_decimal_points
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.config.assemblies import one_assembly
from vepcal_assets.errors import SettingsError
from vepcal_assets.grading.block import Block, Form, Grades
from vepcal_assets.grading.columns import Added, Found
from vepcal_assets.grading.job import Hindsight, Job, StartAgain
from vepcal_assets.grading.lookup import Lookup, open_lookup
from vepcal_assets.grading.plausibility import Finding
from vepcal_assets.grading.points import grades_of
from vepcal_assets.grading.scores import FileScores
from vepcal_assets.grading.summary import Graded
from vepcal_assets.stats.inputs import Bools, Ints
from vepcal_assets.thresholds.scales import Scale

_HOW_TO_LOOK_UP = ' To look scores up, give --config a settings file with score files, and run "vepcal run".'
_SPLICING_UNKNOWN = "nothing is known about splicing"
_VEPS_MARGIN = 0.005


class Grader:
    """Grades one file a block at a time, and keeps count in the job's summary."""

    def __init__(
        self, where: str, form_of: Callable[[Survey], Form], first: Callable[[], Survey], job: Job
    ) -> None:
        """The file's form is taken from its `first` rows, unless the job has read all of it before."""
        hindsight = job.hindsight.get(where)
        self._where, self._form_of, self.job, self.survey = where, form_of, job, Survey()
        self.form = form = form_of(hindsight.survey if hindsight else first())
        self._search = search = job.request.search(form)
        wanted = [s for s in job.request.scales if s.name not in {*search.found, *search.ambiguous}]
        # Scores that an earlier grading looked up serve again if their index is not at hand.
        kept = {
            s.name: Found.of(s, self.added(s).score) for s in wanted if self.added(s).score in self.earlier(s)
        }
        has_scores = any(scale.name in {*search.found, *kept} for scale in job.request.scales)
        self.lookup = self._open_lookup(wanted, has_scores=has_scores, kept=kept)
        self.looked_up = self.lookup.labels if self.lookup else {}
        self._stored = kept.keys() - self.looked_up.keys()
        self.found = search.found | {name: kept[name] for name in sorted(self._stored)}
        self.scales = [scale for scale in job.request.scales if scale.name in {*self.found, *self.looked_up}]
        advice = _HOW_TO_LOOK_UP if form.assembly and not self.lookup else ""
        job.request.require(form.table, [scale.name for scale in self.scales], search.doubts, advice)
        self._own_scores = [scale.name for scale in self.scales if scale.name in self.found]
        self._scores = FileScores(form, self.found, self._own_scores, hindsight.scores if hindsight else None)
        self._refuse_clashes()
        self._introduce()

    @property
    def headers(self) -> list[str]:
        """Every column that grading reads, other than the alleles and an earlier grading."""
        return list(
            dict.fromkeys([*self.form.columns.headers, *(found.header for found in self.found.values())])
        )

    def added(self, scale: Scale) -> Added:
        return Added.of(self.form.as_key(scale.name))

    def written(self, scale: Scale) -> list[str]:
        """The names of the columns that this grading fills."""
        added = self.added(scale)
        return [name for name in added if name != added.score or scale.name in self.looked_up]

    def earlier(self, scale: Scale) -> Collection[str]:
        return self.form.earlier.get(self.form.as_key(scale.name), ())

    def grade(self, block: Block) -> list[Grades]:
        """The grades on each of `scales`."""
        live = block.barred == Reason.NONE
        outside, maybe_start = self.lookup.find(block) if self.lookup else ([], np.zeros(len(live), bool))
        if not self.form.columns.of_effects and not self._own_scores:
            # Hardly any of a genome's variants are in a score file, and the others need no more thought.
            live &= _has_any(block, outside)
        block.add_to(self.survey, live)
        entries, unassigned = self._entries(block, live, outside)
        decision = decide(entries, len(live))
        reasons = np.where(live, decision.reasons, np.where(block.barred, block.barred, Reason.NO_SCORE))

        presumed = np.zeros(len(live), bool)  # taken to be missense, though nothing says so
        if not self.form.columns.of_effects and not self.job.assume_missense:
            reasons[maybe_start & (reasons == Reason.NONE)] = Reason.MAYBE_START
            presumed = ~_has_any(block, [found[found["effect"] == MISSENSE] for found in outside])
        splicing, grades = doubts_about_splicing(decision), []
        for scale in self.scales:
            own = reasons.copy()
            # A score shows a variant to be missense if its predictor scores nothing else, or we stored it.
            if not scale.substitutions_only and scale.name not in self._stored:
                own[presumed & (own == Reason.NONE)] = Reason.UNKNOWN_EFFECT
            doubtful = unassigned.get(scale.name, np.zeros(0, np.int64))
            own[doubtful[own[doubtful] == Reason.NONE]] = Reason.UNASSIGNED
            cases = self._cases(scale, decision).assign(splicing=splicing)
            grades.append(grades_of(scale, decision, cases, own, looked_up=scale.name in self.looked_up))
        self._count(block, reasons, grades)
        return grades

    def finish(self) -> None:
        """Call it before the output is kept, as some faults show only in the whole file."""
        before, after = self.form, self._form_of(self.survey)
        is_same_form = (after.columns, after.other_findings) == (before.columns, before.other_findings)
        is_same_form &= self.job.request.search(after) == self._search
        if not is_same_form or self._scores.was_misread():
            self.job.hindsight[self._where] = Hindsight(
                self.survey, self._scores.judgements() if is_same_form else None
            )
            raise StartAgain
        self.job.summary.note(*self._scores.notes())
        if self.lookup:
            self.lookup.finish()
            self.job.summary.note(*self.lookup.notes)

    def _entries(
        self, block: Block, live: Bools, outside: list[pd.DataFrame]
    ) -> tuple[pd.DataFrame, dict[str, Ints]]:
        """The live rows' entries, and for each predictor the rows whose score may be another allele's."""
        form, lines = self.form, np.flatnonzero(live[block.line_rows])
        cells, rows = cache(lambda header: block.cells(header).take(lines)), block.line_rows[lines]
        reading = Reading(form.columns, cells, len(lines))
        typed = partial(with_decimal_points, decimal_comma=form.table.decimal_comma)
        splicing = reading.splicing(cells if form.comma_lists else lambda header: typed(cells(header)))
        own = reading.entries(rows, block.variants[rows]).assign(**splicing)
        if self.job.assume_missense or not form.columns.of_effects:
            is_unknown = own.groupby("row")["effect"].transform("min") == UNKNOWN_EFFECT
            own.loc[is_unknown, "effect"] = MISSENSE
        scores, unassigned = self._scores.read(block, lines, reading, own)
        entries = joined([*scored_entries(reading, own, scores), *outside])
        return self.lookup.with_protein_scores(entries) if self.lookup else entries, unassigned

    def _cases(self, scale: Scale, decision: Decision) -> pd.DataFrame:
        """Each case's score on this scale, with how it was rounded and whether its column is in doubt."""
        cases = deciding_scores(decision, scale.name, scale.damaging)
        finding = self._scores.findings.get(scale.name, Finding())
        cases["margin"] = np.maximum(finding.margin, _VEPS_MARGIN * (cases["flaw"] == Flaw.TWO_DECIMALS))
        if finding.doubt:
            cases.loc[cases["score"].notna(), ["score", "reason"]] = np.nan, finding.doubt
        predicted = decision.entries.loc[decision.entries["splicing"] != Splicing.UNKNOWN, "variant"]
        is_unchecked = ~decision.cases["variant"].isin(predicted) & (scale.name in self.looked_up)
        return cases.assign(remark=pd.Series(_SPLICING_UNKNOWN, cases.index, "str").where(is_unchecked))

    def _open_lookup(self, wanted: list[Scale], *, has_scores: bool, kept: Collection[str]) -> Lookup | None:
        stated, job = self.form.assembly, self.job
        if not wanted or not stated:
            return None
        required = job.request.required.difference(kept) if has_scores else {scale.name for scale in wanted}
        return open_lookup(
            wanted,
            job.config,
            lambda: one_assembly({"--assembly": job.assembly, str(self.form.table.path): stated()}),
            required=required,
            release=job.release,
        )

    def _refuse_clashes(self) -> None:
        for name in (name for scale in self.scales for name in self.written(scale)):
            if name in self.form.table.columns:
                raise SettingsError(
                    f"{self.form.table.path} has a column {name!r}, which grading adds. Rename it."
                )

    def _introduce(self) -> None:
        """Tells the summary what is read."""
        summary, form = self.job.summary, self.form
        for scale in self.scales:
            origin = self.looked_up.get(scale.name) or self.found[scale.name].header
            summary.predictors.setdefault(
                scale.name, Graded(origin, scale.source, scale.name in self.looked_up)
            )
            summary.note(*scale.notes, self._search.versions.get(scale.name))
        summary.reads(form.columns)
        if self._stored:
            summary.note(
                f"No score index was at hand for {', '.join(sorted(self._stored))}, so the scores of the "
                "earlier grading were used, without the genes and transcripts that an index gives."
            )
        summary.note(*(doubt for name, doubt in self._search.doubts.items() if name not in self.looked_up))
        if stale := sorted(form.earlier.keys() - {form.as_key(scale.name) for scale in self.scales}):
            summary.note(f"Not graded again, and left as it was: {', '.join(stale)}.")

    def _count(self, block: Block, reasons: Ints, grades: list[Grades]) -> None:
        self.job.summary.count(
            block, reasons, {scale.name: given for scale, given in zip(self.scales, grades, strict=True)}
        )
        for scale, given in zip(self.scales, grades, strict=True):
            if self.earlier(scale):
                graded, source = self.job.summary.predictors[scale.name], self.form.as_value(scale.source)
                moved = self.job.changes.compare(block, self.added(scale), given, scale.name, source)
                graded.changed = (graded.changed or 0) + moved


def _has_any(block: Block, sources: list[pd.DataFrame]) -> Bools:
    """Whether each row's variant has an entry in one of these sources."""
    variants = np.concatenate([np.zeros(0, np.int64), *(source["variant"] for source in sources)])
    return np.isin(block.variants, variants, kind="table")
