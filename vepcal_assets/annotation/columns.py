"""What a table's columns say of each row's effect. Grading, table sources and score files all ask here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vepcal_assets.annotation.effects import (
    EFFECTS,
    MISSENSE,
    NOT_MISSENSE,
    STANDARD_RESIDUES,
    UNKNOWN_EFFECT,
    agreed,
    change_effects,
    consequence_effects,
    matching,
)
from vepcal_assets.annotation.lists import (
    DBNSFP_SEPARATORS,
    VEP_SEPARATORS,
    Lists,
    firsts,
    holds_any,
    without_repeats,
)
from vepcal_assets.annotation.marks import (
    ANY_MARK,
    UNMARKED,
    VEP_MARK,
    Cells,
    Transcripts,
    marked_members,
    ranks_of,
)
from vepcal_assets.stats.inputs import Bools, Ints

_IS_RESIDUE = np.zeros(256, bool)
_IS_RESIDUE[list(STANDARD_RESIDUES.encode())] = True


@dataclass(frozen=True)
class EffectColumns:
    """Headers, by what their columns give. False if nothing gives an effect."""

    consequences: tuple[str, ...] = ()
    regions: tuple[str, ...] = ()  # ANNOVAR's Func, which speaks where its ExonicFunc is empty
    other_models: tuple[str, ...] = ()  # ANNOVAR's two for further gene models, where only null effects count
    changes: tuple[str, ...] = ()
    residues: tuple[str, ...] = ()  # the reference and the alternate, where no column has whole changes
    positions: tuple[str, ...] = ()  # of those residues
    marks: tuple[str, ...] = ()  # of MANE and canonical transcripts, beside consequences and changes
    dbnsfp_marks: tuple[str, ...] = ()  # the same, beside positions
    genes: tuple[str, ...] = ()  # symbols, then ids for the genes that have none
    transcripts: tuple[str, ...] = ()
    beside_dbnsfp: tuple[str, ...] = ()  # its list of transcripts, to which a MANE of "Select" then belongs

    def __bool__(self) -> bool:
        return bool(self.telling)

    @property
    def telling(self) -> list[str]:
        """The headers to name when saying what told missense variants from others."""
        return [*self.consequences, *self.regions, *self.changes, *self.residues, *self.positions]

    @property
    def headers(self) -> list[str]:
        """Every column that the methods read."""
        return list(dict.fromkeys(header for field in fields(self) for header in getattr(self, field.name)))

    @property
    def by_transcript(self) -> bool:
        """Whether the rows of one variant decide its effect together, as in an annotator's output.

        A bare list of protein changes is its author's choice of isoforms, so each row stands alone.
        """
        return bool(self.consequences or self.residues or (self.changes and (self.marks or self.transcripts)))

    def effects(self, cells: Cells, count: int) -> Ints:
        """Each row's position in `EFFECTS`."""
        effects = np.full(count, MISSENSE)
        # Nearly all of a score file's tens of millions of rows are plain, and are spared the full rule.
        others = np.flatnonzero(~self._plainly_missense(cells, count))
        if len(others):
            found = self.read(lambda header: cells(header).take(others), len(others))
            effects[others] = _of_rows(found, np.arange(len(others)))[1]
        return effects

    def describe(self, cells: Cells, count: int, variants: Ints | None = None) -> tuple[pa.Array, pa.Array]:
        """Each row's consequence and protein change. `effects.effects` of the two is the row's effect.

        `variants` has the same number for the rows of one variant, whose transcripts then decide together.
        """
        found = self.read(cells, count)
        chosen, effects = _of_rows(found, np.arange(count) if variants is None else variants)
        overruling = pa.array(EFFECTS).take(np.minimum(effects, NOT_MISSENSE))
        consequences = pc.if_else(
            effects == found.effects[chosen], found.consequences.take(chosen), overruling
        )
        return consequences, found.changes.take(chosen)

    def read(self, cells: Cells, count: int) -> Transcripts:
        """An entry for each row, or for each transcript of a row that lists several."""
        rows, spread = self._entries(cells, count)

        def column(header: str) -> pa.Array:
            return spread(header, cells(header))

        count = len(rows)
        ranks = ranks_of(self._marks(column), VEP_MARK if self.beside_dbnsfp else ANY_MARK, count)
        changes = [column(header) for header in self.changes]
        if self.residues:
            of_residues, dbnsfp_ranks = self._changes_of_residues(column, count)
            changes.append(of_residues)
            ranks = ranks if self.consequences else np.minimum(ranks, dbnsfp_ranks)
        change = _most_doubtful(changes, change_effects, count)
        genes = without_repeats(pc.coalesce(*map(column, self.genes), pa.nulls(count, pa.string())))
        consequence = self._consequences(column, change, genes)
        effects = agreed(consequence_effects(consequence), change_effects(change))
        return Transcripts(rows, spread, consequence, change, effects, ranks, genes)

    def _marks(self, cells: Cells) -> Iterator[tuple[str, pa.Array]]:
        """Some tables name the gene's MANE transcript in every row, which marks only that transcript's."""
        for header in self.marks:
            mark = cells(header)
            if self.transcripts and holds_any(mark, "_T"):
                (kind, number), (own_kind, own_number) = (
                    pc.extract_regex(ids, r"^(?P<kind>NM_|ENST)(?P<number>\d+)").flatten()
                    for ids in (mark, cells(self.transcripts[0]))
                )
                another = pc.and_(pc.equal(kind, own_kind), pc.not_equal(number, own_number))
                mark = pc.if_else(another.fill_null(False), None, mark)
            yield header, mark

    def _entries(self, cells: Cells, count: int) -> tuple[Ints, Callable[[str, pa.Array], pa.Array]]:
        """A row lists transcripts where its effects are as many as its transcripts' names or marks."""
        witnesses = [cells(header) for header in self.transcripts or self.marks]
        witnesses = [column for column in witnesses if holds_any(column, VEP_SEPARATORS)]
        leaders = (*self.consequences, *self.changes)
        if not witnesses or not leaders:
            return np.arange(count), lambda _header, column: column
        lengths = Lists.of(cells(leaders[0]), VEP_SEPARATORS).lengths
        agreeing = np.any(
            [Lists.of(column, VEP_SEPARATORS).lengths == lengths for column in witnesses], axis=0
        )
        lengths = np.where(agreeing, np.maximum(lengths, 1), 1)
        entries = Lists(pa.nulls(lengths.sum()), np.repeat(np.arange(count), lengths), lengths)

        def spread(header: str, column: pa.Array) -> pa.Array:
            if header.startswith("dbNSFP_"):  # SnpSift's lists follow dbNSFP's transcripts, and not these
                return column.take(entries.owners)
            lists = Lists.of(column, VEP_SEPARATORS)
            aligned = (lists.lengths == lengths)[entries.owners]
            return pc.if_else(aligned, entries.beside(lists), column.take(entries.owners))

        return entries.owners, spread

    def _consequences(self, cells: Cells, change: pa.Array, genes: pa.Array) -> pa.Array:
        consequence = _most_doubtful([*map(cells, self.consequences)], consequence_effects, len(change))
        for header in self.regions:
            in_exon = matching(cells(header), r"^exonic")  # "exonic;splicing" too
            consequence = pc.coalesce(consequence, pc.if_else(in_exon, None, cells(header)))
        for other in map(cells, self.other_models):
            is_null = (consequence_effects(other) < MISSENSE) & ~matching(other, r"^exonic")
            consequence = pc.if_else(is_null, other, consequence)
        if self.residues and self.positions:
            at_splice_site = matching(cells(self.positions[0]), "^-1") & np.asarray(change.is_null())
            consequence = pc.coalesce(consequence, pc.if_else(at_splice_site, "splice_site", None))
        if self.genes and holds_any(change, ": "):
            # "A5C:C7D" is a double mutant, unless A5C is the gene, as S100P is.
            (prefix,) = pc.extract_regex(change, r"^(?P<prefix>[A-Z]\d+[A-Z*])[: ]").flatten()
            double = pc.not_equal(prefix, genes).fill_null(False)
            consequence = pc.if_else(double, "complex_substitution", consequence)
        return consequence

    def _changes_of_residues(self, cells: Cells, count: int) -> tuple[pa.Array, Ints]:
        """dbNSFP's and REVEL's residues as "R28Q", or as "R/Q" without a position; and each row's rank."""
        # Unlike residues become "?", which no rule reads as missense.
        alike = (without_repeats(cells(header)) for header in self.residues)
        ref, alt = (pc.if_else(pc.match_substring(residues, ";"), "?", residues) for residues in alike)
        unplaced = pc.binary_join_element_wise(ref, alt, "/")
        if not self.positions:
            return unplaced, np.full(count, UNMARKED)
        # Positions such as "22,1" are a list, and never a decimal.
        positions = Lists.of(pc.replace_substring(cells(self.positions[0]), ",", ";"), DBNSFP_SEPARATORS)
        rows = positions.owners
        kept, best = marked_members(positions, cells, self.dbnsfp_marks)
        kept &= matching(positions.members, r"^\d+$")
        changes = pc.binary_join_element_wise(ref.take(rows), positions.members, alt.take(rows), "")
        return pc.coalesce(positions.joined(changes, kept), unplaced), best

    def _plainly_missense(self, cells: Cells, count: int) -> Bools:
        if count and len(self.telling) == len(self.changes) == 1:
            return _plain_changes(cells(self.changes[0]))
        if count and len(self.telling) == len(self.residues) == 2:
            return _plain_residues(*map(cells, self.residues))
        return np.zeros(count, bool)


def _of_rows(found: Transcripts, variants: Ints) -> tuple[Ints, Ints]:
    """The entry that speaks for each row, and the row's effect."""
    _, effects = found.decide(variants[found.rows])
    chosen = firsts(found.rows, effects != MISSENSE, effects, found.ranks, found.effects)
    return chosen, effects[chosen]


def _most_doubtful(columns: Sequence[pa.Array], judge: Callable[[pa.Array], Ints], count: int) -> pa.Array:
    """Of several columns' accounts of a row, one that is not missense, if there is one."""
    chosen = columns[0] if columns else pa.nulls(count, pa.string())
    for cells in columns[1:]:
        so_far, effects = judge(chosen), judge(cells)
        is_better = (agreed(so_far, effects) != so_far) & (effects != UNKNOWN_EFFECT)
        chosen = pc.coalesce(pc.if_else(is_better, cells, chosen), cells)
    return chosen


def _bytes_and_offsets(cells: pa.Array) -> tuple[NDArray[np.uint8], Ints]:
    _, offsets, content = cells.cast(pa.string()).buffers()
    ends = np.frombuffer(offsets, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    return np.frombuffer(content or b"", np.uint8)[ends[0] : ends[-1]], ends - ends[0]


def _plain_residues(ref: pa.Array, alt: pa.Array) -> Bools:
    """Which rows have two different standard residues, if every cell is one letter."""
    letters = []
    for cells in (ref, alt):
        content, offsets = _bytes_and_offsets(cells)
        if cells.null_count or (np.diff(offsets) != 1).any():
            return np.zeros(len(cells), bool)
        letters.append(content)
    return np.asarray(
        _IS_RESIDUE.take(letters[0]) & _IS_RESIDUE.take(letters[1]) & (letters[0] != letters[1])
    )


def _plain_changes(cells: pa.Array) -> Bools:
    """Which cells are missense, if every one is a letter, a number and a letter."""
    content, offsets = _bytes_and_offsets(cells)
    lengths = np.diff(offsets)
    if cells.null_count or lengths.min() < 3:
        return np.zeros(len(cells), bool)
    ref, alt = content.take(offsets[:-1]), content.take(offsets[1:] - 1)
    letters = np.count_nonzero(content - np.uint8(ord("0")) > 9)
    if letters != 2 * len(cells) or min(ref.min(), alt.min()) < ord("A"):
        return np.zeros(len(cells), bool)
    near_start = (lengths == 3) & (ref == ord("M"))
    return np.asarray(_IS_RESIDUE.take(ref) & _IS_RESIDUE.take(alt) & (ref != alt) & ~near_start)
