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
    START_LOST,
    UNKNOWN_EFFECT,
    UNREADABLE,
    agreed,
    base_change_effects,
    change_effects,
    consequence_effects,
    matching,
)
from vepcal_assets.annotation.entries import Entries, unversioned
from vepcal_assets.annotation.lists import (
    DBNSFP_SEPARATORS,
    Lists,
    holds_any,
    without_repeats,
)
from vepcal_assets.annotation.marks import UNMARKED, listed_marks, marks_in, marks_in_tags
from vepcal_assets.annotation.terms import MAY_BE_NULL
from vepcal_assets.stats.inputs import Ints

Cells = Callable[[str], pa.Array]  # a header -> that column's text in each line, null where missing

_WARNS = "REF_DOES_NOT_MATCH|^(HIGH|LOW|MODIFIER|HC|LC)$"  # of another assembly, or of another effect
_MISSENSE_WORDS = "missense|non_?synonymous"
_NEVER_BESIDE_MISSENSE = r"(^|[,;&|])synonymous|intron|utr|stream"  # on one transcript


class Reading:
    """A line is a table's row, or one of a VCF's annotations. It has an entry for each transcript."""

    def __init__(self, columns: Columns, cells: Cells, count: int) -> None:
        self.columns, self.cells, self.count = columns, cells, count
        self._listed = self._transcripts_in_lines()
        self.lines: Ints = self._listed.owners if self._listed else np.arange(count)  # of each entry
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

    def entries(self, rows: Ints, variants: Ints) -> Entries:
        """`rows` and `variants` are by line."""
        transcripts = self.first_of(self.columns.transcripts)
        proteins = self.first_of(self.columns.proteins)
        if holds_any(self.changes, ":"):
            (accessions,) = pc.extract_regex(self.changes, "^(?P<accession>[^:;]+):[^:;]+$").flatten()
            proteins = pc.coalesce(proteins, accessions)
        return Entries.of(
            variants[self.lines],
            row=rows[self.lines],
            gene=self.genes,
            transcript=transcripts,
            transcript_id=self._transcript_ids(transcripts, variants[self.lines]),
            protein=proteins,
            change=self.changes,
            mark=self.marks,
            effect=self.effects,
        )

    @cached_property
    def genes(self) -> pa.Array:
        return without_repeats(self.first_of(self.columns.genes))

    @cached_property
    def marks(self) -> Ints:
        columns = self.columns
        marks: Ints = np.minimum.reduce(
            [
                np.full(len(self.lines), UNMARKED),
                *(
                    marks_in(h, self._mark_cells(h), beside_dbnsfp=columns.beside_dbnsfp)
                    for h in columns.marks
                ),
                *(marks_in_tags(self.column(header)) for header in columns.tags),
            ]
        )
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
            theirs = consequence_effects(other)
            is_null = (theirs < UNREADABLE) | ((theirs == UNREADABLE) & matching(other, MAY_BE_NULL))
            is_null &= ~matching(other, "^exonic")
            # A cell that has missense too lists several transcripts, and a marked one outranks the others.
            is_null &= (self.marks == UNMARKED) | ~matching(other, _MISSENSE_WORDS)
            effects = np.where(is_null & np.isin(effects, [MISSENSE, UNKNOWN_EFFECT]), theirs, effects)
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

    def _transcript_ids(self, transcripts: pa.Array, variants: Ints) -> pa.Array:
        """A RefSeq transcript goes by its Ensembl twin's id. VEP's MANE_SELECT has the twin of either."""
        ids, marks = unversioned(transcripts), map(self._mark_cells, self.columns.marks)
        is_refseq = pc.starts_with(ids, "NM_").fill_null(False)
        for twins in map(unversioned, marks) if is_refseq.true_count else ():
            ids = pc.if_else(pc.and_(is_refseq, pc.starts_with(twins, "ENST").fill_null(False)), twins, ids)
            # Another annotator's entry has no such mark, but the twin's entry may name it.
            of_variant = pa.array(variants).cast(pa.string())
            own, named = (pc.binary_join_element_wise(of_variant, cells, " ") for cells in (ids, twins))
            naming = pc.index_in(own, named, skip_nulls=True)
            ids = pc.if_else(is_refseq, pc.coalesce(ids.take(naming), ids), ids)
        return ids

    def _mark_cells(self, header: str) -> pa.Array:
        """Some tables name the gene's MANE transcript in every row, which marks only that transcript's."""
        marks = self.column(header)
        if not (self.columns.transcripts and holds_any(marks, "0123456789")):
            return marks
        (kind, number), (own_kind, own_number) = (
            pc.extract_regex(ids, r"^(?P<kind>NM_|ENST)(?P<number>\d+)").flatten()
            for ids in (marks, self.first_of(self.columns.transcripts))
        )
        is_another = pc.and_(pc.equal(kind, own_kind), pc.not_equal(number, own_number))
        return pc.if_else(is_another.fill_null(False), None, marks)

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
