"""Which of a variant's transcripts decides its effect."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from vepcal_assets.annotation.effects import EFFECTS, MISSENSE, UNKNOWN_EFFECT, matching
from vepcal_assets.annotation.lists import DBNSFP_SEPARATORS, Lists, codes, least, paired
from vepcal_assets.config.predictors import plain_name
from vepcal_assets.stats.inputs import Bools, Ints

Cells = Callable[[str], pa.Array]  # a header -> that column's text in some rows, null where missing

MANE_SELECT, MANE_PLUS_CLINICAL, CANONICAL, UNMARKED = range(4)  # a transcript's rank
# What the cell of a marked transcript holds. dbNSFP's MANE says "Select", and VEP's never does.
VEP_MARK = r"^(yes|y|true|1|1\.0|(ensembl.)?canonical.*|mane.*|[NX][MR]_.*|ENST.*)$"
ANY_MARK = VEP_MARK + r"|^(t|x|\+|\*|ja?|oui|s[iíì]|sim|tak|wahr|vrai|select|plus.clinical|[✓✔])$"
NO_MARK = r"^(no?|f|false|0|0\.0|nein|non|nee|nej|nie|não|falsch|faux|(not|non).(mane|canonical).*|other)$"
DBNSFP_MARK = r"^(yes|1|(mane.)?(select|plus.clinical))$"


def ranks_of(marks: Iterable[tuple[str, pa.Array]], pattern: str, count: int) -> Ints:
    """Each transcript's rank, from the headers and cells of the columns that mark some."""
    ranks = np.full(count, UNMARKED)
    for header, cells in marks:
        if "canonical" in plain_name(header):
            rank = np.full(count, CANONICAL)
        else:
            rank = np.where(
                matching(cells, "plus") | ("plus" in header.lower()), MANE_PLUS_CLINICAL, MANE_SELECT
            )
        ranks = np.minimum(ranks, np.where(matching(cells, pattern), rank, UNMARKED))
    return ranks


def marked_members(lists: Lists, cells: Cells, marks: Iterable[str]) -> tuple[Bools, Ints]:
    """The members of dbNSFP's lists that are on their row's best-marked transcripts, and each row's rank."""
    beside = [(header, lists.beside(Lists.of(cells(header), DBNSFP_SEPARATORS))) for header in marks]
    ranks = ranks_of(beside, DBNSFP_MARK, len(lists.owners))
    best = least(ranks, lists.owners, len(lists.lengths), UNMARKED)
    return ranks == best[lists.owners], best


@dataclass(frozen=True)
class Transcripts:
    """What a file says of some variants, with an entry for each variant and transcript."""

    rows: Ints  # that each entry came from
    spread: Callable[[str, pa.Array], pa.Array]  # a header and its cells in the rows -> those in the entries
    consequences: pa.Array
    changes: pa.Array
    effects: Ints  # positions in `EFFECTS`
    ranks: Ints
    genes: pa.Array

    @property
    def tiers(self) -> Ints:
        """Both kinds of MANE transcript have a say in the effect."""
        return np.maximum(self.ranks, MANE_PLUS_CLINICAL)

    def decide(self, variants: Ints) -> tuple[Ints, Ints]:
        """A number for each entry's variant and gene, and the effect that counts for the entry.

        A gene's MANE transcript decides, else its canonical one, else the worst of all. A missense entry
        stays missense only if those agree, and no other gene has a null effect on one as well marked.
        """
        groups, count, tiers = paired(variants, codes(self.genes)), len(variants), self.tiers
        best = least(tiers, groups, count, UNMARKED)[groups]
        deciding = tiers == best
        decided = least(self.effects[deciding], groups[deciding], count, UNKNOWN_EFFECT)[groups]

        null = decided < MISSENSE
        none = (UNMARKED + 1) * len(EFFECTS)
        worst = least(
            (best * len(EFFECTS) + decided)[null], variants[null], int(variants.max(initial=0)) + 1, none
        )
        null_tier, null_effect = np.divmod(worst[variants], len(EFFECTS))
        decided = np.where((decided == MISSENSE) & (null_tier <= best), null_effect, decided)
        return groups, np.where(decided == MISSENSE, self.effects, decided)
