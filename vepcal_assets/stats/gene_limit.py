"""The limit on lenient gene thresholds: a side needs the gene's own labels to go beyond the genome-wide one.

A gene's shift can come from one class alone, and then says too little about where the other class scores.
"""

from typing import NamedTuple

import numpy as np

from vepcal_assets.stats.inputs import Bools, Floats, Ints
from vepcal_assets.stats.points import LEVELS

FEWEST_RESIDUES = 3
WHY_LIMITED = {
    code: f"Its {code} is kept no more lenient than genome-wide, as it has {label} labels at fewer than "
    f"{FEWEST_RESIDUES} residues."
    for code, label in (("PP3", "pathogenic"), ("BP4", "benign"))
}


class Limited(NamedTuple):
    cuts: Floats
    pp3: Bools  # whether the limit took some PP3 away from each gene
    bp4: Bools


def limit_leniency(cuts: Floats, genome_wide: Floats, *, pathogenic: Ints, benign: Ints) -> Limited:
    """Give a side the weaker of the gene's and the genome-wide grade, unless the gene has the labels for it.

    `cuts` has a row for each gene and a column for each of LEVELS, with NaN for a level that is not reached.
    Higher scores are more damaging. `pathogenic` and `benign` count each gene's residues with such a label.
    """
    cuts, limited = cuts.copy(), {}
    for side, residues in ((1, pathogenic), (-1, benign)):
        columns = np.flatnonzero(np.sign(LEVELS) == side)
        # Mirrored, the benign side is like the pathogenic one.
        own, usual = _at_least(side * cuts[:, columns]), _at_least(side * genome_wide[None, columns])
        limited[side] = (residues < FEWEST_RESIDUES) & (own < usual).any(axis=1)
        stricter = np.maximum(own, usual)[limited[side]]
        cuts[np.flatnonzero(limited[side])[:, None], columns] = side * _with_bands(stricter)
    return Limited(cuts, pp3=limited[1], bp4=limited[-1])


def _at_least(cuts: Floats) -> Floats:
    """The score from which each level or a stronger one is earned; infinite where none is."""
    strongest_first = np.where(np.isnan(cuts), np.inf, cuts)[:, ::-1]
    return np.minimum.accumulate(strongest_first, axis=1)[:, ::-1]


def _with_bands(at_least: Floats) -> Floats:
    """The same thresholds, with NaN for a level that starts no sooner than the next one."""
    next_level = np.column_stack([at_least[:, 1:], np.full(len(at_least), np.inf)])
    return np.where(at_least < next_level, at_least, np.nan)
