"""Signs that a file's positions are wrong, or on another assembly than it says."""

import numpy as np

from vepcal_assets.annotation.decide import Decision
from vepcal_assets.cohort.placement import Sites
from vepcal_assets.stats.inputs import Ints
from vepcal_assets.transcripts.model import Model

_FEWEST_TO_JUDGE = 10  # on the right assembly, nearly all missense variants lie in MANE's coding sequences


class Misplaced:
    """Sets a file's missense variants beside the transcript model, a block at a time."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._missense = self._placed = 0

    def rows(self, decision: Decision, sites: Sites) -> Ints:
        """Those that lie far from the gene in which they would be graded."""
        entries, (chroms, positions) = decision.entries, sites
        cases = decision.cases[decision.cases_of_rows]
        variants = entries.variant[cases]
        has_a_position = positions[variants] > 0
        self._missense += int(has_a_position.sum())
        self._placed += int(np.sum(entries.by_variant.any(entries.residue > 0)[cases] & has_a_position))
        is_far = self._model.far_from(entries.gene.take(cases), chroms[variants], positions[variants])
        return decision.rows[is_far]

    def note(self) -> str | None:
        if self._missense < _FEWEST_TO_JUDGE or self._placed * 2 >= self._missense:
            return None
        return (
            f"Only {self._placed:,} of {self._missense:,} missense variants lie in a coding sequence of the "
            "transcript model, so the others' exon ends were not checked. "
            f"Is the file on {self._model.assembly}?"
        )
