"""The table of entries, which every reader fills and `decide` reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import UNKNOWN_EFFECT
from vepcal_assets.annotation.groups import Groups
from vepcal_assets.annotation.marks import UNMARKED
from vepcal_assets.stats.inputs import Bools, Floats, Ints

OUTSIDE = -1  # in place of a row, for an entry from a score file, the transcript model or dbNSFP's lists
UNNAMED = ""  # in place of a gene: it may be any
ANOTHER = "?"  # in place of a gene that is none of those named


class Flaw(IntEnum):
    """What is wrong with a cell that should hold a score, from least to most."""

    NONE = 0
    TWO_DECIMALS = 1  # written by VEP, which rounds
    CODE_FOR_MISSING = 2
    UNREADABLE = 3


_TEXTS = ("gene", "transcript", "transcript_id", "protein", "change", "splicing_genes")
_DEFAULTS = {
    "row": OUTSIDE,
    "mark": np.int8(UNMARKED),
    "mark_is_unmatched": False,
    "effect": np.int8(UNKNOWN_EFFECT),
    "presumed": False,
    "residue": 0,
    "splice_region": False,
    "delta_score": np.nan,
    "dbscsnv_score": np.nan,
    "has_whole_prediction": False,
}
_COLUMNS = ("variant", *_TEXTS, *_DEFAULTS)


@dataclass(frozen=True)
class Entries:
    """An entry is what one source says of one variant on one transcript. Each field is a column."""

    variant: Ints  # a number that all entries of one allele share
    row: Ints  # the file's row, or a VCF's allele, that the entry describes
    gene: pa.Array
    transcript: pa.Array  # as its source spells it
    transcript_id: pa.Array  # Ensembl's where that is known, and without a version
    protein: pa.Array
    change: pa.Array  # such as R28Q, or R/Q where the source has no position
    mark: Ints
    mark_is_unmatched: Bools  # the file names a MANE transcript, which may or may not be this one
    effect: Ints
    presumed: Bools  # its effect is not given, and is taken to be missense
    residue: Ints  # its number, where the transcript model places the variant; else 0
    splice_region: Bools
    delta_score: Floats  # SpliceAI's or Pangolin's highest; 1 for "splicing", and over 1 if unreadable
    dbscsnv_score: Floats  # likewise
    has_whole_prediction: Bools  # for this very allele, and not only for a gained site or in a remark
    splicing_genes: pa.Array  # those that the prediction names, joined by ";"
    scores: dict[str, Floats]  # by predictor
    flaws: dict[str, Ints]

    @classmethod
    def of(cls, variant: Ints, **columns: Any) -> Entries:
        """Entries with these columns, and nothing said in the others."""
        count = len(variant)
        texts = {name: columns.get(name, pa.nulls(count)).cast(pa.string()) for name in _TEXTS}
        others = {name: np.full(count, columns.get(name, default)) for name, default in _DEFAULTS.items()}
        return cls(variant, **columns | texts | others, scores={}, flaws={})

    @classmethod
    def stacked(cls, sources: Sequence[Entries]) -> Entries:
        """One source's entries after another's."""
        columns = {}
        for name in _COLUMNS:
            parts = [getattr(source, name) for source in sources]
            columns[name] = pa.concat_arrays(parts) if name in _TEXTS else np.concatenate(parts)
        predictors = {name for source in sources for name in source.scores}
        return cls(
            **columns,
            scores={name: np.concatenate([s.score(name) for s in sources]) for name in predictors},
            flaws={name: np.concatenate([s.flaw(name) for s in sources]) for name in predictors},
        )

    def __len__(self) -> int:
        return len(self.variant)

    def __getitem__(self, chosen: Ints | Bools) -> Entries:
        positions = np.arange(len(self))[chosen]
        return Entries(
            **{name: getattr(self, name).take(positions) for name in _COLUMNS},
            scores={name: scores[positions] for name, scores in self.scores.items()},
            flaws={name: flaws[positions] for name, flaws in self.flaws.items()},
        )

    def score(self, predictor: str) -> Floats:
        return self.scores[predictor] if predictor in self.scores else np.full(len(self), np.nan)

    def flaw(self, predictor: str) -> Ints:
        return self.flaws[predictor] if predictor in self.flaws else np.full(len(self), Flaw.NONE, np.int8)

    def in_gene(self, gene: str) -> Bools:
        return np.asarray(pc.equal(self.gene, gene).fill_null(False))

    @cached_property
    def own(self) -> Bools:
        """Whether each entry is one of the graded file's rows."""
        return np.asarray(self.row != OUTSIDE)

    @cached_property
    def by_variant(self) -> Groups:
        return Groups(self.variant)

    @cached_property
    def by_gene(self) -> Groups:
        """The entries of one variant in one gene."""
        return Groups(self.variant, self.gene)


def unversioned(transcripts: pa.Array) -> pa.Array:
    return pc.list_element(pc.split_pattern(transcripts, ".", max_splits=1), 0)
