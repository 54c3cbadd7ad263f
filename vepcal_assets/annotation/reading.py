"""Fills the table of entries from a file's own cells. It decides nothing."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Columns, Headers, ListColumns
from vepcal_assets.annotation.dbnsfp import Listed, placed_changes
from vepcal_assets.annotation.effects import (
    MISSENSE,
    NOT_MISSENSE,
    START_LOST,
    UNKNOWN_EFFECT,
    UNREADABLE,
    agreed,
    base_change_effects,
    change_effects,
    consequence_effects,
    matching,
    null_effects,
)
from vepcal_assets.annotation.entries import Entries
from vepcal_assets.annotation.groups import Groups
from vepcal_assets.annotation.lists import DBNSFP_SEPARATORS, Lists, filled, without_repeats
from vepcal_assets.annotation.marks import UNMARKED, listed_marks, marks_in, marks_in_tags
from vepcal_assets.annotation.twins import OwnMarks, leading_accessions, own_marks, transcript_ids
from vepcal_assets.files.stretches import holds_any
from vepcal_assets.stats.inputs import Bools, Ints

Cells = Callable[[str], pa.Array]  # a header -> that column's text in each line, null where missing

_WARNS = "REF_DOES_NOT_MATCH|^(HIGH|LOW|MODIFIER|HC|LC)$"  # of another assembly, or of another effect
_MISSENSE_WORDS = "missense|non_?synonymous"
_NEVER_BESIDE_MISSENSE = r"(^|[,;&|])synonymous|intron|utr|stream"  # on one transcript


class Reading:
    """A line is a table's row, or one of a VCF's annotations. It has an entry for each transcript."""

    def __init__(self, columns: Columns, cells: Cells, count: int, variants: Ints | None = None) -> None:
        """`variants` has the same number for the lines of one variant. Without it, each stands alone."""
        self.columns, self.cells, self.count = columns, cells, count
        self._listed = self._transcripts_in_lines()
        self.lines: Ints = self._listed.owners if self._listed else np.arange(count)  # of each entry
        self._variants = self.lines if variants is None else variants[self.lines]
        self._nulls = pa.nulls(len(self.lines), pa.string())

    def spread(self, header: str, cells: pa.Array) -> pa.Array:
        """A column's cells, given for each line, as those of each entry."""
        if not self._listed:
            return cells
        if self.columns.is_dbnsfp:
            return self._listed.spread(cells, DBNSFP_SEPARATORS)
        if header.startswith("dbNSFP_"):  # SnpSift's lists follow dbNSFP's transcripts, and not these
            return cells.take(self.lines)
        return self._listed.spread(cells, self.columns.separators)

    def column(self, header: str) -> pa.Array:
        return self.spread(header, self.cells(header))

    def first_of(self, headers: Headers) -> pa.Array:
        """Each entry's first filled cell in these columns."""
        return pc.coalesce(*map(self.column, headers), self._nulls)

    def entries(self, rows: Ints) -> Entries:
        """`rows` has the row of each line."""
        ids = transcript_ids(self.transcripts, (own.cells for own in self._marks.values()), self._variants)
        proteins = self.first_of(self.columns.proteins)
        if holds_any(self.changes, ":"):
            (accessions,) = pc.extract_regex(self.changes, "^(?P<accession>[^:;]+):[^:;]+$").flatten()
            proteins = pc.coalesce(proteins, accessions)
        return Entries.of(
            self._variants,
            row=rows[self.lines],
            gene=self.genes,
            transcript=self.transcripts,
            transcript_id=ids,
            protein=proteins,
            change=self.changes,
            mark=self.marks,
            mark_is_unmatched=np.any([own.is_unmatched for own in self._marks.values()], axis=0),
            effect=np.where(self._is_disputed(ids), UNREADABLE, self.effects),
        )

    @cached_property
    def transcripts(self) -> pa.Array:
        """From their own column, or else from a name such as NM_007294.4:c.5558A>G or any accession."""
        columns = self.columns
        if columns.transcripts:
            return self.first_of(columns.transcripts)
        cells = map(self.column, (*columns.base_changes, *columns.changes, *columns.accessions))
        found = [leading_accessions(one) for one in cells if holds_any(one, "_S")]  # of NM_ or ENST
        if not found:
            return self._nulls
        # An accession that stands beside several accounts of a variant is its gene's, and no row's own.
        accounts = Groups(self.consequences, self.changes, *map(self.column, columns.marks)).numbers
        own = (pc.if_else(Groups(self._variants, one).differ(accounts), None, one) for one in found)
        return pc.coalesce(*own)

    @cached_property
    def genes(self) -> pa.Array:
        return without_repeats(self.first_of(self.columns.genes))

    @cached_property
    def marks(self) -> Ints:
        marks: Ints = np.full(len(self.lines), UNMARKED)
        for header, (cells, _) in self._marks.items():
            marks = np.minimum(marks, marks_in(header, cells, beside_dbnsfp=self.columns.beside_dbnsfp))
        for tags in map(self.column, self.columns.tags):
            marks = np.minimum(marks, marks_in_tags(tags))
        return marks

    @cached_property
    def changes(self) -> pa.Array:
        if self.columns.residues:
            ref, alt = map(self.column, self.columns.residues)
            return placed_changes(ref, alt, self.first_of(self.columns.positions))
        return self._most_doubtful(self.columns.changes, change_effects)

    @cached_property
    def consequences(self) -> pa.Array:
        columns = self.columns
        consequences = self._most_doubtful(columns.consequences, consequence_effects)
        for region in map(self.column, columns.regions):
            in_exon = matching(region, r"^exonic")  # "exonic;splicing" too
            consequences = pc.coalesce(consequences, pc.if_else(in_exon, None, region))
        for positions in map(self.column, columns.positions):
            at_splice_site = matching(positions, "^-1") & np.asarray(self.changes.is_null())
            consequences = pc.coalesce(consequences, pc.if_else(at_splice_site, "splice_site", None))
        if columns.genes and holds_any(self.changes, ": "):
            # "A5C:C7D" is a double mutant, unless A5C is the gene, as S100P is.
            (prefix,) = pc.extract_regex(self.changes, r"^(?P<prefix>[A-Z]\d+[A-Z*])[: ]").flatten()
            is_double = pc.not_equal(prefix, self.genes).fill_null(False)
            consequences = pc.if_else(is_double, "complex_substitution", consequences)
        return consequences

    @cached_property
    def effects(self) -> Ints:
        effects = agreed(consequence_effects(self.consequences), change_effects(self.changes))
        for names in map(self.column, self.columns.base_changes):
            effects = np.where(effects < MISSENSE, effects, agreed(effects, base_change_effects(names)))
        for numbers in map(self.column, self.columns.residue_numbers):
            is_start = matching(numbers, "^1($|/)") & ~matching(self.changes, r"^[^M]/|\d")
            effects[(effects == MISSENSE) & is_start] = START_LOST
        for warnings in map(self.column, self.columns.warnings):
            effects[np.isin(effects, [MISSENSE, UNKNOWN_EFFECT]) & matching(warnings, _WARNS)] = UNREADABLE
        if self.columns.marks:
            # Several transcripts' effects, with marks that do not line up with them.
            effects[(effects == MISSENSE) & matching(self.consequences, _NEVER_BESIDE_MISSENSE)] = UNREADABLE
        for other in map(self.column, self.columns.other_consequences):
            # A cell that has missense too lists several transcripts, which `mentions` reads.
            is_outranked = (self.marks != UNMARKED) & matching(other, _MISSENSE_WORDS)
            has_a_say = np.isin(effects, [MISSENSE, UNKNOWN_EFFECT]) & ~is_outranked
            effects = np.where(has_a_say, null_effects(other, otherwise=effects), effects)
        for other in map(self.column, self.columns.other_changes):
            theirs = change_effects(other)
            is_outranked = (self.marks != UNMARKED) & matching(other, "[,;&|]")  # a list of all isoforms
            has_a_say = (effects == MISSENSE) & (theirs != UNREADABLE) & ~is_outranked
            effects = np.where(has_a_say, agreed(effects, theirs), effects)
        return effects

    def listed(self, lists: ListColumns, entries: Ints) -> Listed:
        """What dbNSFP's lists say in these entries."""

        def first_of(headers: Headers) -> pa.Array:
            return self.first_of(headers).take(entries)

        transcripts, nothing = first_of(lists.transcripts), first_of(())
        marks = {header: first_of((header,)) for header in lists.marks}
        genes = pc.coalesce(first_of(lists.genes), self.genes.take(entries))
        return Listed(transcripts, listed_marks(marks, transcripts), nothing, genes, nothing)

    @cached_property
    def _marks(self) -> dict[str, OwnMarks]:
        return {
            header: own_marks(self.column(header), self.transcripts, self.genes, self._variants)
            for header in self.columns.marks
        }

    def _is_disputed(self, ids: pa.Array) -> Bools:
        """The missense entries whose transcript has another, by which the variant changes no residue."""
        is_missense: Bools = (self.effects == MISSENSE) & filled(ids)
        if not is_missense.any():
            return is_missense
        denies = (self.effects == NOT_MISSENSE) & matching(self.consequences, _NEVER_BESIDE_MISSENSE)
        return is_missense & Groups(self._variants, ids).any(denies)

    def _transcripts_in_lines(self) -> Lists | None:
        """A line lists transcripts where its effects are as many as its transcripts' names or marks."""
        columns = self.columns
        if columns.is_dbnsfp:
            leaders = map(self.cells, (*columns.transcripts, *columns.positions, *columns.marks))
            return Lists.of(pc.coalesce(*leaders, pa.repeat(".", self.count)), DBNSFP_SEPARATORS)
        witnesses = [self.cells(header) for header in columns.transcripts or columns.marks]
        witnesses = [cells for cells in witnesses if holds_any(cells, columns.separators)]
        telling = (*columns.consequences, *columns.changes)
        if not witnesses or not telling:
            return None
        lengths = Lists.of(self.cells(telling[0]), columns.separators).lengths
        agree = np.any(
            [Lists.of(cells, columns.separators).lengths == lengths for cells in witnesses], axis=0
        )
        lengths = np.where(agree, np.maximum(lengths, 1), 1)
        return Lists(pa.nulls(lengths.sum()), np.repeat(np.arange(len(lengths)), lengths), lengths)

    def _most_doubtful(self, headers: Sequence[str], judge: Callable[[pa.Array], Ints]) -> pa.Array:
        """Of several columns' accounts of an entry, one that is not missense, if there is one."""
        chosen = self.column(headers[0]) if headers else self._nulls
        for cells in map(self.column, headers[1:]):
            so_far = judge(chosen)
            chosen = pc.coalesce(pc.if_else(agreed(so_far, judge(cells)) != so_far, cells, chosen), cells)
        return chosen
