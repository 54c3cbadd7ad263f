"""Cells that list a value for each of dbNSFP's transcripts, in a graded file or in a score index."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import MISSENSE, START_LOST, matching
from vepcal_assets.annotation.entries import Entries, unversioned
from vepcal_assets.annotation.lists import DBNSFP_SEPARATORS, Lists, without_repeats
from vepcal_assets.annotation.marks import UNMARKED
from vepcal_assets.stats.inputs import Ints


@dataclass(frozen=True)
class Listed:
    """Some rows' lists. A cell that does not line up with the others serves every transcript."""

    transcripts: pa.Array
    marks: pa.Array  # as `listed_marks` gives them
    changes: pa.Array
    genes: pa.Array
    proteins: pa.Array

    def members(self) -> Lists:
        """The places of the transcripts. Every row has at least one."""
        return Lists.of(pc.coalesce(self.transcripts, self.marks, self.changes, "."), DBNSFP_SEPARATORS)

    def entries(self, members: Lists, variants: Ints, effects: Ints) -> Entries:
        """An entry for each member. `variants` and `effects` are by row."""
        transcripts, marks, changes, proteins = (
            members.spread(cells, DBNSFP_SEPARATORS)
            for cells in (self.transcripts, self.marks, self.changes, self.proteins)
        )
        effects = effects[members.owners]
        # A methionine may be the start codon of only some transcripts.
        effects[(effects == MISSENSE) & matching(changes, r"(^|;)M1[A-Z]")] = START_LOST
        return Entries.of(
            variants[members.owners],
            gene=without_repeats(members.spread(self.genes, ";,&")),
            transcript=transcripts,
            transcript_id=unversioned(transcripts),
            protein=proteins,
            change=changes,
            mark=np.asarray(pc.cast(marks, pa.int64()).fill_null(UNMARKED)),
            effect=effects,
        )


def placed_changes(ref: pa.Array, alt: pa.Array, positions: pa.Array) -> pa.Array:
    """Columns of residues and positions as "R7Q;R9Q", or as "R/Q" without a position."""
    # Unlike residues in one cell become "?", which cannot be read.
    ref, alt = (pc.replace_substring_regex(without_repeats(cells), ".*;.*", "?") for cells in (ref, alt))
    if positions.null_count == len(positions):
        return pc.binary_join_element_wise(ref, alt, "/")
    lists = Lists.of(positions.fill_null("."), DBNSFP_SEPARATORS)
    numbers = pc.if_else(pc.ascii_is_decimal(lists.members).fill_null(False), lists.members, "/")
    changes = pc.binary_join_element_wise(ref.take(lists.owners), numbers, alt.take(lists.owners), "")
    return lists.joined(changes, np.ones(len(changes), bool))
