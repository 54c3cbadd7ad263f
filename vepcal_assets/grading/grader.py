"""Cells in, points or a reason out, whatever kind of file they came from."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import EffectColumns
from vepcal_assets.annotation.effects import matching
from vepcal_assets.annotation.headers import DBNSFP_MARKS, Sample, field_name, first_group, named
from vepcal_assets.annotation.lists import firsts, least
from vepcal_assets.config.assemblies import Assembly, one_assembly
from vepcal_assets.config.predictors import CATALOGUE
from vepcal_assets.errors import SettingsError
from vepcal_assets.files import keys
from vepcal_assets.files.table import Table
from vepcal_assets.grading import splicing
from vepcal_assets.grading.block import Block, Grades
from vepcal_assets.grading.columns import Added
from vepcal_assets.grading.job import Job
from vepcal_assets.grading.lookup import Lookup, open_lookup
from vepcal_assets.grading.points import grades_of
from vepcal_assets.grading.reasons import WORDS, Reason
from vepcal_assets.grading.scores import ScoreColumn, is_minus_one
from vepcal_assets.grading.summary import Graded
from vepcal_assets.grading.variants import ListColumns, Offers, Variants
from vepcal_assets.stats.inputs import Bools, Ints
from vepcal_assets.thresholds.scales import Scale

_HOW_TO_LOOK_UP = ' To look scores up, give --config a settings file with score files, and run "vepcal run".'


@dataclass(frozen=True)
class Fields:
    """What a file offers to grading."""

    table: Table  # for the names of its columns, without those that grading added
    sample: Callable[[], Sample]
    effects: EffectColumns
    earlier: Mapping[str, Collection[str]]  # the columns that grading added, by predictor
    assembly: Callable[[], Assembly | None] | None  # None without alleles
    lenient: bool  # an annotator wrote it
    comma_lists: bool
    minus_one_is_missing: Collection[str] = ()  # headers
    as_key: Callable[[str], str] = str  # a predictor's name as it stands in added columns
    as_value: Callable[[str], str] = str  # and a source as it stands in their cells


class Grader:
    """Grades one file a block at a time, and keeps count in the job's summary."""

    def __init__(self, fields: Fields, job: Job) -> None:
        self.fields, self.job = fields, job
        table, request, summary = fields.table, job.request, job.summary
        search = request.search(table, fields.sample)
        wanted = [s for s in request.scales if s.name not in {*search.found, *search.ambiguous}]
        # Scores that an earlier grading looked up serve again if their index is not at hand.
        kept = {s.name: self.added(s).score for s in wanted if self.added(s).score in self.earlier(s)}
        self.lookup = self._open_lookup(wanted, has_scores=bool(search.found or kept), kept=kept)
        self.looked_up = self.lookup.labels if self.lookup else {}
        headers = search.found | {name: header for name, header in kept.items() if name not in self.looked_up}
        advice = _HOW_TO_LOOK_UP if fields.assembly and not self.lookup else ""
        request.require(table, {*headers, *self.looked_up}, search.doubts, advice)

        self.scales = [scale for scale in request.scales if scale.name in {*headers, *self.looked_up}]
        self.columns = {s.name: self._column(s, headers[s.name]) for s in self.scales if s.name in headers}
        self.lists = {header: _list_columns(table.columns, header) for header in headers.values()}
        self.splicing = splicing.SpliceColumns.among(table.columns, fields.effects)
        self.protein = next(iter(first_group(table.columns, keys.HEADERS["protein"][:2])), None)
        self._refuse_clashes()

        for scale in self.scales:
            origin = headers.get(scale.name) or self.looked_up[scale.name]
            summary.predictors.setdefault(scale.name, Graded(origin, scale.source, scale.name not in headers))
            summary.note(*scale.notes)
        for known, read in (
            (summary.effect_columns, fields.effects.telling),
            (
                summary.mark_columns,
                [*fields.effects.marks, *(h for c in self.lists.values() for h in c.marks)],
            ),
            (summary.splicing_columns, [*self.splicing.cutoffs, *self.splicing.regions]),
        ):
            known += [header for header in dict.fromkeys(read) if header not in known]
        self.stored = kept.keys() - self.looked_up.keys()
        if self.stored:
            summary.note(
                f"No score index was at hand for {', '.join(sorted(self.stored))}, so the scores of the "
                "earlier grading were used, without the genes and transcripts that an index gives."
            )
        summary.note(*(doubt for name, doubt in search.doubts.items() if name not in self.looked_up))
        if stale := sorted(fields.earlier.keys() - {fields.as_key(scale.name) for scale in self.scales}):
            summary.note(f"Not graded again, and left as it was: {', '.join(stale)}.")

    @property
    def headers(self) -> list[str]:
        """Every column that grading reads, other than the alleles and an earlier grading."""
        lists = [header for scores, columns in self.lists.items() for header in (scores, *columns.headers)]
        others = [*self.fields.effects.headers, *self.splicing.headers, *filter(None, [self.protein])]
        return list(dict.fromkeys([*lists, *others]))

    def added(self, scale: Scale) -> Added:
        return Added.of(self.fields.as_key(scale.name))

    def written(self, scale: Scale) -> list[str]:
        """The names of the columns that this grading fills."""
        added = self.added(scale)
        return [name for name in added if name != added.score or scale.name in self.looked_up]

    def earlier(self, scale: Scale) -> Collection[str]:
        return self.fields.earlier.get(self.fields.as_key(scale.name), ())

    def grade(self, block: Block) -> list[Grades]:
        """The grades on each of `scales`."""
        found = self.lookup.find(*block.alleles()) if self.lookup and self.looked_up else {}
        variants = Variants(
            block, self.fields.effects, found, scored=bool(self.columns), assume=self.job.assume_missense
        )
        cells = {name: variants.score_cells(column.header) for name, column in self.columns.items()}
        # A tool that wrote -1 where that cannot be a score means the same by it in its other columns.
        minus_one = np.zeros(len(variants.entries.graded), bool)
        for name, column in self.columns.items():
            minus_one |= is_minus_one(cells[name][0]) & (not column.can_be(-1))
        states = cache(lambda: self._splicing(variants))

        grades = []
        for scale in self.scales:
            reasons = variants.reasons.copy()
            # An earlier grading wrote a score only for a variant that it knew to be missense.
            if not scale.substitutions_only and scale.name not in self.stored:
                reasons[variants.presumed & (reasons == Reason.NONE)] = Reason.UNKNOWN_EFFECT
            if scale.name in self.columns:
                offers, faults = self._offers(
                    self.columns[scale.name], variants, *cells[scale.name], minus_one
                )
            else:
                offers, faults = variants.looked_up(found[scale.name]), np.zeros(len(reasons), np.int64)
            proteins = variants.proteins(self.protein, found) if scale.needs_genes else None
            grades.append(grades_of(scale, variants, offers, reasons, faults, proteins, states))
        self._count(block, variants, grades)
        return grades

    def finish(self) -> None:
        """Call it before the output is kept, as some faults show only in the whole file."""
        self.job.summary.note(*(column.finish() for column in self.columns.values()))
        if self.lookup:
            self.lookup.finish()
            self.job.summary.note(*self.lookup.notes)

    def _open_lookup(self, wanted: list[Scale], *, has_scores: bool, kept: Collection[str]) -> Lookup | None:
        stated, job = self.fields.assembly, self.job
        if not wanted or not stated:
            return None
        required = job.request.required.difference(kept) if has_scores else {scale.name for scale in wanted}
        return open_lookup(
            wanted,
            job.config,
            lambda: one_assembly({"--assembly": job.assembly, str(self.fields.table.path): stated()}),
            required=required,
            release=job.release,
        )

    def _column(self, scale: Scale, header: str) -> ScoreColumn:
        fields, named_by_user = self.fields, scale.name in self.job.request.chosen
        coded = header in fields.minus_one_is_missing
        return ScoreColumn(
            fields.table, scale, header, named_by_user, fields.lenient, fields.comma_lists, coded
        )

    def _refuse_clashes(self) -> None:
        for name in (name for scale in self.scales for name in self.written(scale)):
            if name in self.fields.table.columns:
                raise SettingsError(
                    f"{self.fields.table.path} has a column {name!r}, which grading adds. Rename it."
                )

    def _offers(
        self, column: ScoreColumn, variants: Variants, cells: pa.Array, unassigned: Ints, minus_one: Bools
    ) -> tuple[Offers, Ints]:
        """A column's scores, and each item's `Reason` to doubt its own."""
        entry = CATALOGUE.get(column.scale.key)
        of_dbnsfp = bool(entry and entry.substitutions_only and named([column.header], [entry.dbnsfp or ""]))
        places, offered, text, sources = variants.placed(
            cells, self.lists[column.header], per_transcript=of_dbnsfp
        )
        items = variants.items[variants.entries.graded[sources]]
        scores, of_cells = column.read(text, variants.block.rows[items], minus_one[sources])
        faults = np.zeros(len(variants.reasons), np.int64)
        np.maximum.at(faults, items, of_cells)
        faults[unassigned] = Reason.UNASSIGNED
        return Offers(places, offered, scores), faults

    def _splicing(self, variants: Variants) -> Ints:
        """Each item's state, from all that the file says of its variant."""
        of_items, items = variants.block.variants, variants.row_items
        genes = variants.transcripts.genes.take(firsts(variants.transcripts.rows))
        of_rows = self.splicing.read(variants.predictions, genes, comma_lists=self.fields.comma_lists)
        states = -least(-of_rows, of_items[items], len(of_items), splicing.UNKNOWN)
        # A prediction for one gene says nothing of a splice region in another.
        entries = variants.entries
        of_genes = -least(-of_rows[variants.transcripts.rows], entries.groups, len(entries.groups), 0)
        unscored = entries.variants[entries.missense & (of_genes[entries.groups] == splicing.REGION)]
        states[unscored[states[unscored] == splicing.CLEARED]] = splicing.REGION
        return np.asarray(states[of_items])

    def _count(self, block: Block, variants: Variants, grades: list[Grades]) -> None:
        summary, counted = self.job.summary, block.counted
        summary.total += int(counted.sum())
        summary.missense += int((variants.reasons[counted] == Reason.NONE).sum())
        unknown, unassigned = (
            np.any([given.notes == reason for given in grades], axis=0) & counted
            for reason in (Reason.UNKNOWN_EFFECT, Reason.UNASSIGNED)
        )
        summary.unknown_effect += int(unknown.sum())
        summary.unassigned += len(np.unique(block.rows[unassigned]))
        for scale, given in zip(self.scales, grades, strict=True):
            graded, has_points = summary.predictors[scale.name], ~np.isnan(given.points)
            levels, counts = np.unique(given.points[counted & has_points].astype(int), return_counts=True)
            graded.counts.update(dict(zip(levels.tolist(), counts.tolist(), strict=True)))
            graded.reasons.update(_tally(given.texts, given.notes[counted & ~has_points]))
            if scale.needs_genes:
                fell_back = matching(given.texts, "genome-wide thresholds as")[given.notes]
                graded.genome_wide += int((fell_back & counted & has_points).sum())
            if self.earlier(scale):
                graded.changed = (graded.changed or 0) + self._compare(block, scale, given)

    def _compare(self, block: Block, scale: Scale, given: Grades) -> int:
        added, items = self.added(scale), np.flatnonzero(block.counted)

        def about(moved: Ints) -> dict[str, object]:
            at = items[moved]
            return {
                "row": block.rows[at],
                **block.identify(at),
                "predictor": scale.name,
                "source_before": block.earlier(added.threshold_source).take(at).to_pandas(),
                "source_after": self.fields.as_value(scale.source),
                "note": given.texts.take(given.notes[at]).to_pandas(),
            }

        return self.job.changes.compare(block.earlier(added.points).take(items), given.points[items], about)


def _list_columns(columns: list[str], scores: str) -> ListColumns:
    """dbNSFP's lists of transcripts, from the same annotator as the scores where a file has two."""

    def found(*names: str) -> list[str]:
        return sorted(
            named(columns, names), key=lambda h: h.startswith("dbNSFP_") != scores.startswith("dbNSFP_")
        )

    ids, genes = (next(iter(found(name)), None) for name in ("Ensembl_transcriptid", "genename"))
    marks = [header for header in found(*DBNSFP_MARKS) if ids or field_name(header) != "mane"]
    return ListColumns(ids, genes, tuple(marks))


def _tally(texts: pa.Array, notes: Ints) -> Counter[str]:
    counts = np.bincount(notes, minlength=len(Reason))
    tally = Counter({str(WORDS[reason]): int(counts[reason]) for reason in Reason if counts[reason]})
    words, counts = pc.value_counts(texts.take(notes[notes >= len(Reason)])).flatten()
    return tally + Counter(dict(zip(words.to_pylist(), counts.to_pylist(), strict=True)))
