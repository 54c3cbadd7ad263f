"""Blocks in, points or a reason out, whatever kind of file they came from."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache, partial

import numpy as np

from vepcal_assets.annotation.decide import (
    CaseScores,
    Decision,
    decide,
    deciding_scores,
    rows_of_an_unknown_mane,
)
from vepcal_assets.annotation.effects import MISSENSE, UNKNOWN_EFFECT
from vepcal_assets.annotation.entries import Entries
from vepcal_assets.annotation.groups import Groups
from vepcal_assets.annotation.joining import joined
from vepcal_assets.annotation.mentions import mentioned_entries
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.annotation.reading_splicing import with_splicing
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.annotation.scores import scored_entries
from vepcal_assets.annotation.splicing import is_of_another_tool, with_decimal_points
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.cohort.placement import Placer
from vepcal_assets.config.assemblies import Assembly, one_assembly
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.grading.block import Block, Form, Grades
from vepcal_assets.grading.changes import scores_dropped
from vepcal_assets.grading.columns import Added, Found
from vepcal_assets.grading.job import Hindsight, Job, StartAgain
from vepcal_assets.grading.locating import Located, locate
from vepcal_assets.grading.lookup import Lookup, open_lookup
from vepcal_assets.grading.misplaced import Misplaced
from vepcal_assets.grading.plausibility import Finding
from vepcal_assets.grading.points import Awarding
from vepcal_assets.grading.scores import FileScores
from vepcal_assets.grading.summary import Graded
from vepcal_assets.stats.inputs import Bools, Ints
from vepcal_assets.thresholds.scales import Scale, inputs_of

_HOW_TO_LOOK_UP = ' To look scores up, give --config a settings file with score files, and run "vepcal run".'
_NEEDS_A_REFERENCE = " To look scores up, add a column of reference bases, as VEP's --show_ref_allele does."


class Grader:
    """Grades one file a block at a time, and keeps count in the job's summary."""

    def __init__(
        self, where: str, form_of: Callable[[Survey], Form], first: Callable[[], Survey], job: Job
    ) -> None:
        """The file's form is taken from its `first` rows, unless the job has read all of it before."""
        hindsight = job.hindsight.get(where)
        self._where, self._form_of, self.job, self.survey = where, form_of, job, Survey()
        self.form = form = form_of(hindsight.survey if hindsight else first())
        self._search = job.request.search(form)
        self._placer = self._placer_on_the_files_assembly()
        self._misplaced = Misplaced(self._placer.model) if self._placer else None
        self._find_scores()
        self._inputs = inputs_of(self.scales)
        self._own_scores = [scale.name for scale in self._inputs if scale.name in self.found]
        self._scores = FileScores(form, self.found, self._own_scores, hindsight.scores if hindsight else None)
        self._refuse_clashes()
        self._introduce()
        self._scores_dropped = Counter[str]()  # by column of an earlier grading

    def _find_scores(self) -> None:
        """Each predictor's scores are the file's own, else looked up, else those of an earlier lookup."""
        request, search, form = self.job.request, self._search, self.form
        lacking = [s for s in request.inputs if s.name not in {*search.found, *search.ambiguous}]
        kept = {s.name: s for s in lacking if self.added(s).score in self.earlier(s)}
        has_scores = any(scale.name in {*search.found, *kept} for scale in request.inputs)
        self.lookup = self._open_lookup(lacking, has_scores=has_scores, kept=kept)
        self.looked_up = dict(self.lookup.labels if self.lookup else {})
        self._stored = kept.keys() - self.looked_up.keys()
        stored = {
            name: Found.of(kept[name], self.added(kept[name]).score, form) for name in sorted(self._stored)
        }
        self.found = search.found | stored

        at_hand = [one.name for one in request.inputs if one.name in {*self.found, *self.looked_up}]
        advice = _HOW_TO_LOOK_UP if form.has_alleles else _NEEDS_A_REFERENCE
        request.require(
            form.table, at_hand, search.doubts, advice if form.assembly and not self.lookup else ""
        )
        self.scales = [s for s in request.scales if all(one.name in at_hand for one in s.inputs)]
        for scale in (scale for scale in self.scales if scale.joint):
            members = " and ".join(one.name for one in scale.inputs)
            self.looked_up[scale.name] = f"the release's joint scale for {members}"

    @property
    def headers(self) -> list[str]:
        """Every column that grading reads, other than the alleles and an earlier grading."""
        scores = [header for found in self.found.values() for header in (found.header, found.verdicts)]
        return list(dict.fromkeys([*self.form.columns.headers, *filter(None, scores)]))

    @property
    def has_own_scores(self) -> bool:
        return bool(self._own_scores)

    @property
    def reads_only_alleles(self) -> bool:
        return not self.form.columns.of_effects and not self._own_scores

    def added(self, scale: Scale) -> Added:
        return Added.of(self.form.as_key(scale.name))

    def written(self, scale: Scale) -> list[str]:
        """The names of the columns that this grading fills."""
        added = self.added(scale)
        return [name for name in added if name != added.score or scale.name in self.looked_up]

    def earlier(self, scale: Scale) -> Collection[str]:
        return self.form.earlier.get(self.form.as_key(scale.name), ())

    def locate(self, block: Block) -> Located:
        return locate(block, self.lookup, self._placer)

    def grade(self, block: Block, located: Located) -> list[Grades]:
        """The grades on each of `scales`."""
        block.bar(located.wrong_reference, Reason.WRONG_REFERENCE)
        live = block.barred == Reason.NONE
        if self.reads_only_alleles:
            # Hardly any of a genome's variants are in a score file, and the others need no more thought.
            live &= _has_any(block, [found.variant for found in located.found])
        block.add_to(self.survey, live)
        entries, unassigned = self._entries(block, live, located)
        self.decision = decision = decide(entries, len(live))
        reasons = np.where(live, decision.reasons, np.where(block.barred, block.barred, Reason.NO_SCORE))

        reasons[rows_of_an_unknown_mane(decision)] = Reason.UNGROUPED
        if self._misplaced and located.sites:
            reasons[self._misplaced.rows(decision, located.sites)] = Reason.ELSEWHERE

        presumed = np.zeros(len(live), bool)  # taken to be missense, though nothing says so
        presumed[entries.row[entries.presumed]] = not self.job.assume_missense
        reasons[presumed & located.maybe_start & (reasons == Reason.NONE)] = Reason.MAYBE_START
        presumed &= ~_has_any(block, [found.variant[found.effect == MISSENSE] for found in located.found])
        scores = {one.name: self._case_scores(one, decision) for one in self._inputs}
        awarding, grades = Awarding(decision, scores, has_model=self._placer is not None), []
        for scale in self.scales:
            own = self._reasons_on(scale, reasons, presumed, unassigned)
            looked_up = any(one.name in self.looked_up for one in scale.inputs)
            grades.append(awarding.grades(scale, own, looked_up=looked_up))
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
        self.job.summary.note(*self._scores.notes(), self._misplaced.note() if self._misplaced else None)
        if self.job.placer and any(scale.needs_genes for scale in self.scales):
            shared = self.job.placer.ambiguous.items()
            self.job.summary.note(
                *(
                    f"The gene {name} may mean {' or '.join(genes)}, so its name alone matched neither."
                    for name, genes in shared
                )
            )
        for column, count in (+self._scores_dropped).items():
            self.job.summary.note(
                f"Earlier scores under {column!r} that were replaced or emptied: {count:,}. "
                "Keep scores of your own in a column that grading does not add."
            )
        if self.lookup:
            self.lookup.finish()
            self.job.summary.note(*self.lookup.notes)

    def _entries(self, block: Block, live: Bools, located: Located) -> tuple[Entries, dict[str, Ints]]:
        """The live rows' entries, and for each predictor the rows whose score may be another allele's."""
        form, lines = self.form, np.flatnonzero(live[block.line_rows])
        cells, rows = cache(lambda header: block.cells(header).take(lines)), block.line_rows[lines]
        reading = Reading(form.columns, cells, len(lines), block.variants[rows])
        typed = partial(with_decimal_points, decimal_comma=form.table.decimal_comma)
        predictions = cells if form.comma_lists else lambda header: typed(cells(header))
        own = reading.entries(rows)
        own = with_splicing(own, reading, predictions, lambda header: block.is_for_the_allele(header)[lines])
        if self.job.assume_missense or not form.gives_effects:
            is_unknown = ~Groups(own.row).any(own.effect != UNKNOWN_EFFECT)
            own = replace(own, presumed=is_unknown, effect=np.where(is_unknown, MISSENSE, own.effect))
        scores, unassigned = self._scores.read(block, lines, reading, own)
        sources = [*scored_entries(reading, own, scores), *mentioned_entries(reading, own), *located.found]
        placer = self.job.placer
        if placer:
            placed = located.placed
            if placed is not None:
                placed = placed[np.isin(placed.variant, own.variant, kind="table")]
            sources = placer.identified(sources, located.sites, placed)
        entries = joined(sources, file_gives_effects=form.gives_effects)
        if self.lookup and self.lookup.finder:
            entries = self.lookup.finder.reader.with_protein_scores(entries, placer)
        return entries, unassigned

    def _reasons_on(self, scale: Scale, of_all: Ints, presumed: Bools, unassigned: dict[str, Ints]) -> Ints:
        """The reasons that bar rows on every scale, and those that bar them on this one."""
        reasons = of_all.copy()
        # A score shows a variant to be missense if its predictor scores nothing else, or we stored it.
        if not any(one.substitutions_only or one.name in self._stored for one in scale.inputs):
            reasons[presumed & (reasons == Reason.NONE)] = Reason.UNKNOWN_EFFECT
        for rows in (unassigned[one.name] for one in scale.inputs if one.name in unassigned):
            reasons[rows[reasons[rows] == Reason.NONE]] = Reason.UNASSIGNED
        return reasons

    def _case_scores(self, scale: Scale, decision: Decision) -> CaseScores:
        """Each case's score, allowing for what the whole file shows of its column."""
        cases = deciding_scores(decision, scale.name, scale.damaging)
        finding = self._scores.findings.get(scale.name, Finding())
        if finding.doubt:
            reason = np.where(cases.reason == Reason.NONE, finding.doubt, cases.reason)
            return replace(cases, score=np.full(len(reason), np.nan), reason=reason)
        return replace(cases, margin=np.maximum(cases.margin, finding.margins(cases.score)))

    def assembly(self) -> Assembly | None:
        stated = self.form.assembly() if self.form.assembly else None
        return one_assembly({"--assembly": self.job.assembly, str(self.form.table.path): stated})

    def _placer_on_the_files_assembly(self) -> Placer | None:
        """Also tells the summary whether exon ends are checked."""
        placer, summary = self.job.placer, self.job.summary
        self.assembly_if_any = None
        try:
            self.assembly_if_any = assembly = self.assembly()
        except VepcalError as fault:  # the file's own scores need no assembly
            summary.why_no_transcripts = str(fault) if placer else summary.why_no_transcripts
            return None
        if not placer:
            return None
        if not self.form.assembly:
            summary.why_no_transcripts = "No column gives the alleles."
        elif not assembly:
            summary.why_no_transcripts = "To check them, add --assembly GRCh38 or --assembly GRCh37."
        elif assembly != placer.model.assembly:
            summary.why_no_transcripts = (
                f"The transcript model is on {placer.model.assembly}, and the file on {assembly}."
            )
        else:
            summary.transcripts = placer.model.version
            return placer
        return None

    def _open_lookup(self, wanted: list[Scale], *, has_scores: bool, kept: Collection[str]) -> Lookup | None:
        job = self.job
        if not self.form.has_alleles:
            return None
        required = job.request.required.difference(kept) if has_scores else {scale.name for scale in wanted}
        return open_lookup(
            wanted,
            job.config,
            self.assembly,
            required=required,
            release=None if self._placer else job.release,
            unasked=[scale for scale in job.request.others if scale.name not in self._search.found],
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
            summary.note(*scale.notes, *(self._search.versions.get(one.name) for one in scale.inputs))
        for scale in (scale for scale in self.job.request.scales if scale.joint):
            if lacking := [
                one.name for one in scale.inputs if one.name not in {*self.found, *self.looked_up}
            ]:
                summary.note(f"{scale.name} was not graded, for want of {' and '.join(lacking)} scores.")
        summary.reads(form.columns)
        if unread := ", ".join(map(repr, filter(is_of_another_tool, form.table.columns))):
            summary.note(f"These predictions of splicing were not read, so check them beside BP4: {unread}.")
        summary.all_looked_up &= not self._own_scores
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
            column = self.added(scale).score
            if scale.name in self.looked_up and column in self.earlier(scale):
                self._scores_dropped[column] += scores_dropped(block, column, given)


def _has_any(block: Block, variants: list[Ints]) -> Bools:
    """Whether each row's variant is among these."""
    return np.isin(block.variants, np.concatenate([np.zeros(0, np.int64), *variants]), kind="table")
