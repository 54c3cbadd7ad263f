"""What a file says about splicing. A missense score cannot see it, so it bars BP4 (Walker et al. 2023)."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import EffectColumns
from vepcal_assets.annotation.effects import matching
from vepcal_assets.annotation.headers import field_name
from vepcal_assets.files.cells import NUMBER
from vepcal_assets.stats.inputs import Bools, Floats, Ints

SPLICEAI_CUTOFF, DBSCSNV_CUTOFF = 0.2, 0.6
# From least to most doubt, except that a prediction of no splicing clears a splice region.
UNKNOWN, REGION, CLEARED, PREDICTED = range(4)

_SPLICEAI = re.compile(
    r"spliceai|"
    r"^(max(imum)?(ds|delta(score)?)|ds(ag|al|dg|dl|max)|(ds)?(donor|acceptor)(gain|loss)(score)?)$"
)
_NOT_A_DELTA_SCORE = re.compile(r"dp(ag|al|dg|dl|max)?$|pos|dist|symbol|gene|allele|version|(ref|alt)$|rank")
_DBSCSNV = re.compile(
    r"^(dbscsnv\d*)?(ada|rf)score$|^dbscsnv\d*(ada|rf|score|max)?$|^(splicing)?consensus(ada|rf)score$"
)
_ANNOVAR_SPLICING = r"(^|[;,])splicing"
_SPLICE_REGION = r"splice.?(region|donor|acceptor|site)"


@dataclass(frozen=True)
class SpliceColumns:
    cutoffs: dict[str, float]  # by the header of a prediction
    regions: tuple[str, ...]  # ANNOVAR's
    consequences: tuple[str, ...]

    @classmethod
    def among(cls, columns: Sequence[str], effects: EffectColumns) -> SpliceColumns:
        cutoffs = {}
        for header in columns:
            name = field_name(header)
            if _SPLICEAI.search(name) and not _NOT_A_DELTA_SCORE.search(name):
                cutoffs[header] = SPLICEAI_CUTOFF
            elif _DBSCSNV.search(name):
                cutoffs[header] = DBSCSNV_CUTOFF
        regions = tuple(
            header for header in columns if re.fullmatch(r"func(\w*gene\w*)?", field_name(header))
        )
        others = [
            header for header in columns if field_name(header) in ("spliceregion", "variantclassification")
        ]
        return cls(cutoffs, regions, (*effects.consequences, *others))

    @property
    def headers(self) -> list[str]:
        return [*self.cutoffs, *self.regions, *self.consequences]

    def read(self, cells: Callable[[str], pa.Array], genes: pa.Array, *, comma_lists: bool) -> Ints:
        """Each row's state, from `UNKNOWN` to `PREDICTED`."""
        states = np.full(len(genes), UNKNOWN)

        def raise_to(state: int, where: Bools) -> None:
            states[where & (states < state)] = state

        for header in self.consequences:
            raise_to(REGION, matching(cells(header), _SPLICE_REGION))
        for header in self.regions:
            raise_to(PREDICTED, matching(cells(header), _ANNOVAR_SPLICING))
        for header, cutoff in self.cutoffs.items():
            scores = _highest_scores(cells(header), comma_lists)
            cleared = scores < cutoff
            # SpliceAI's own form names the gene that it scored.
            named = np.flatnonzero(
                cleared & (states == REGION) & matching(cells(header), r"[A-Z]\w*[|&][\d.]+[|&]")
            )
            pairs = zip(genes.take(named).to_pylist(), cells(header).take(named).to_pylist(), strict=True)
            cleared[named] = [not gene or gene in re.split("[|&,]", cell) for gene, cell in pairs]
            raise_to(CLEARED, cleared)
            raise_to(PREDICTED, scores >= cutoff)
            if field_name(header).endswith("cutoff"):  # VEP's plugin, told a cutoff
                raise_to(PREDICTED, matching(cells(header), "^pass$"))
        return states


def _highest_scores(cells: pa.Array, comma_lists: bool) -> Floats:
    coded = pc.dictionary_encode(cells)
    scores = [highest_score(cell, comma_lists) for cell in coded.dictionary.to_pylist()]
    return np.array([*scores, np.nan]).take(np.asarray(coded.indices.fill_null(-1), np.int64))


def highest_score(cell: str, comma_lists: bool = True) -> float:
    """The highest score in a number, a list, or SpliceAI's own form, whose last four numbers are distances.

    >>> highest_score("T|ABC1|0.00|0.01|0.31|0.00|-1|1|20|-7"), highest_score(".&0.1&0.7")
    (0.31, 0.7)
    """
    cell = re.sub(r"(\d+(?:\.\d+)?) ?%", lambda percent: str(float(percent[1]) / 100), cell)
    if not comma_lists and re.fullmatch(r"\d,\d+(E-\d+)?", cell):
        cell = cell.replace(",", ".")
    parts = re.findall(r"DS_[A-Z]+[=:]([^;|&,]*)", cell, re.IGNORECASE) or re.split(r"\s*[;|&,]\s*", cell)
    scores, left = [], len(parts)
    for part in parts:
        if re.match(NUMBER, part):
            scores += [abs(float(part))] * (left > 0)
            left -= 1
        elif re.search("[A-Za-z]", part) and part.lower() not in ("na", "nan"):
            left = 4  # a gene's name, which its four scores follow
    scores = scores or [*map(float, re.findall(r"\b[01]\.\d+", cell))]  # such as "donor loss (0.85)"
    return max((score for score in scores if score <= 1), default=np.nan)
