"""Labelled scores with their genes and residues, in an order that does not depend on the rows'."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from vepcal_assets.stats.inputs import Bools, Direction, Floats, Ints, as_scores, scored, sign


@dataclass(frozen=True, eq=False)
class GeneCohort:
    """The variants that have a score, sorted by gene and residue. Higher scores are more damaging here."""

    distinct: Floats  # the ascending distinct scores
    ranks: Ints  # each variant's place in `distinct`
    labels: Bools
    genes: Ints  # each variant's place in `names`, or -1 where the gene is unknown
    residues: Ints  # ascending; two genes never share a number
    lots: NDArray[np.uint32]  # a random number, shared by a residue's variants, that decides their folds
    names: pd.Index[Any]
    damaging: Direction  # on the predictor's own scale

    @property
    def scores(self) -> Floats:
        return self.distinct[self.ranks]

    def subset(self, keep: Bools) -> GeneCohort:
        rows = np.flatnonzero(keep)
        columns = "ranks", "labels", "genes", "residues", "lots"
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def coarsened(self, most: int) -> GeneCohort:
        """The same with at most this many distinct scores, each standing for a run of its neighbours."""
        run = max(math.ceil(len(self.distinct) / most), 1)
        starts = np.arange(0, len(self.distinct), run)
        middles = np.minimum(starts + run // 2, len(self.distinct) - 1)
        return replace(self, distinct=self.distinct[middles], ranks=self.ranks // run)

    def class_sizes(self) -> Ints:
        """Each gene's number of variants, in two rows: benign, then pathogenic."""
        known = self.genes >= 0
        cells = self.genes[known] + len(self.names) * self.labels[known]
        return np.bincount(cells, minlength=2 * len(self.names)).reshape(2, -1)

    def residue_counts(self) -> Ints:
        """Each gene's number of residues with a benign label, and with a pathogenic one, in two rows."""
        # One cell for each residue and class, which ends up holding its place in the result.
        cells = np.full(2 * self.residues.max(initial=0) + 2, -1)
        places = np.where(self.genes >= 0, self.genes + len(self.names) * self.labels, -1)
        cells[2 * self.residues + self.labels] = places
        return np.bincount(cells[cells >= 0], minlength=2 * len(self.names)).reshape(2, -1)


def gene_cohort(
    scores: ArrayLike,
    labels: ArrayLike,
    genes: ArrayLike,
    *,
    sites: ArrayLike | None = None,
    damaging: Direction = "high",
    seed: int = 0,
) -> GeneCohort:
    """Check the inputs, drop the variants without a score, and sort the rest."""
    values, is_pathogenic = scored(scores, labels)
    has_score = ~np.isnan(as_scores(scores))
    sites = np.full(len(has_score), np.nan) if sites is None else sites
    check_paired("genes", genes, scores)
    check_paired("sites", sites, scores)
    codes, names = code_genes(genes)
    places, site_names = _factorized(sites)
    codes, places = codes[has_score], places[has_score]
    distinct, ranks = np.unique(sign(damaging) * values + 0.0, return_inverse=True)

    _, residues = np.unique(codes * (len(site_names) + 1) + places, return_inverse=True)
    order = np.argsort((residues * len(distinct) + ranks) * 2 + is_pathogenic)
    ranks, is_pathogenic, codes, places = ranks[order], is_pathogenic[order], codes[order], places[order]
    starts_residue = (np.diff(residues[order], prepend=-1) != 0) | (places < 0)

    # A fold follows from the site alone. Without one, it follows from the score and the variant's place in
    # its gene. Neither depends on the order of the rows or on what the genes are called.
    identity = np.append(_scrambled(site_names.to_numpy()), np.uint64(0))[places]
    alone = np.flatnonzero(places < 0)
    place_in_gene = alone - np.searchsorted(codes, codes[alone])
    identity[alone] = _scrambled(ranks[alone]) + place_in_gene.astype(np.uint64)
    salt = np.random.default_rng(seed).integers(2**64, dtype=np.uint64)
    lots = _scrambled(identity + salt).astype(np.uint32)
    return GeneCohort(distinct, ranks, is_pathogenic, codes, np.cumsum(starts_residue), lots, names, damaging)


def check_paired(name: str, column: Any, scores: Any) -> None:
    """Refuse a column that does not have one entry for each score."""
    if np.ndim(column) != 1 or np.shape(column) != np.shape(scores):
        raise ValueError(f"{name} must be a list with one entry for each score; use None for a missing one.")
    both_indexed = isinstance(column, pd.Series) and isinstance(scores, pd.Series)
    if both_indexed and not column.index.equals(scores.index):
        raise ValueError(f"scores and {name} are paired by position, so two Series must have the same index.")


def code_genes(genes: Any) -> tuple[Ints, pd.Index[Any]]:
    """A number for each variant's gene, -1 where it is unknown, and the sorted genes that they stand for.

    Genes are symbols, whatever their letter case, or codes from 0 up. Unknown is None, NaN, "" or -1.
    """
    codes, found = _factorized(genes)
    if pd.api.types.is_numeric_dtype(found):
        spellings = keys = found.where(found >= 0)
    else:
        spellings = found.astype("str").str.strip()
        keys = spellings.str.upper().where(spellings != "")
    merged, _ = pd.factorize(keys, sort=True)
    numbers, first = np.unique(merged, return_index=True)
    return np.append(merged, -1)[codes], spellings[first[numbers >= 0]].astype(found.dtype)


def find_genes(names: pd.Index[Any], genes: Any) -> Ints:
    """Each gene's place in `names`, or -1 where it is not among them."""
    codes, wanted = code_genes(genes)
    if names.empty or wanted.empty:
        return np.full(len(codes), -1)
    coded = pd.api.types.is_numeric_dtype(names)
    if coded != pd.api.types.is_numeric_dtype(wanted):
        raise ValueError("genes must be given as they were for the thresholds: both symbols, or both codes.")
    if not coded:
        names, wanted = names.str.upper(), wanted.str.upper()
    return np.append(names.get_indexer(wanted), -1)[codes]


def _factorized(column: Any) -> tuple[Ints, pd.Index[Any]]:
    """Each entry's place among the sorted distinct ones, -1 where it is missing, whatever held them."""
    codes, found = pd.factorize(pd.Series(column))
    places, ordered = pd.factorize(pd.Index(found.tolist(), tupleize_cols=False), sort=True)
    return np.append(places, -1)[codes], ordered


def _scrambled(values: NDArray[Any]) -> NDArray[np.uint64]:
    return np.asarray(pd.util.hash_array(values, categorize=False))
