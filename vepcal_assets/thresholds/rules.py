"""Scores and genes in, points or a reason out."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import filterfalse

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.decide import points_of_rounded
from vepcal_assets.cohort.genes import symbols
from vepcal_assets.stats.inputs import Direction, Floats, sign
from vepcal_assets.stats.points import LEVELS, points_by_row

Cuts = Mapping[int, float]  # points -> inclusive score, for the levels that are reached

# Why a score gets no points.
NO_LEVEL = "no level of evidence was reached for this predictor"
NOT_BY_GENE = "the release offers no gene thresholds for this predictor"
OTHER_GENE = "the thresholds are for other genes"
UNKNOWN_GENE = "the thresholds are for certain genes and the gene is unknown"
SEVERAL_GENES = "several genes are named and their thresholds differ"
MAYBE_BY_ID = "the gene may have thresholds under an id"
# Which thresholds gave the points, where genes can have their own.
GENES_OWN = "the gene's own thresholds"
GENE_LACKING = "genome-wide thresholds as the gene has none of its own"
GENE_NOT_GIVEN = "genome-wide thresholds as the gene is unknown"

# Ids, and RNA genes that annotators list beside the gene in which a variant is missense.
_NOT_A_CODING_SYMBOL = re.compile(
    r"ENSG\d+(\.\d+)?|\d+|\w+:.*|(MIR|LINC|LOC|SNOR[AD])\d.*|.+-(AS|IT|OT|DT)\d*"
)
_ID = re.compile(r"(|(?:\w+: ?)+|ENS[GT]|NM_)[\d.]+")


def kinds_of_ids(names: Iterable[str]) -> frozenset[str]:
    """How the ids among these names begin. NCBI's may be a bare number.

    >>> sorted(kinds_of_ids(["BRCA1", "HGNC:1100", "ENSG00000012048.24", "672"]))
    ['', 'ENSG', 'HGNC:']
    """
    return frozenset(found[1] for found in map(_ID.fullmatch, names) if found)


@dataclass(frozen=True)
class Awards:
    points: Floats  # NaN without a score, or with a reason
    reasons: pa.Array  # why a score got no points; else null
    remarks: pa.Array  # which thresholds gave the points, where genes can have their own; else null


@dataclass(frozen=True)
class Choice:
    cuts: Cuts
    reason: str | None = None
    remark: str | None = None


@dataclass(frozen=True)
class Rules:
    """Which thresholds apply to which gene. Genes and accessions are in upper case."""

    damaging: Direction
    general: Cuts  # for any gene in scope that has none of its own
    scope: frozenset[str] | None = None  # None is every gene
    own: Mapping[str, Cuts] = field(default_factory=dict)
    # The sides, "PP3" or "BP4", that are kept from being lenient in a gene, as it has too few labels.
    limited: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    id_kinds: frozenset[str] = frozenset()  # of the ids in `own` that no transcript model has matched
    without_levels: str = NO_LEVEL  # the reason given where there are no thresholds at all

    @property
    def needs_genes(self) -> bool:
        return self.scope is not None or bool(self.own)

    def award(self, mildest: Floats, gravest: Floats, genes: pa.Array, proteins: pa.Array) -> Awards:
        """Before it was rounded, each score lay between its `mildest` and its `gravest`."""
        scored = ~np.isnan(mildest)
        if self.needs_genes:
            names = pc.binary_join_element_wise(genes.fill_null(""), proteins.fill_null(""), "\t")
            coded = pc.dictionary_encode(pc.if_else(scored, names, "\t"))
            choices = [self.choose(*pair.split("\t", 1)) for pair in coded.dictionary.to_pylist()]
            chosen = np.asarray(coded.indices)
        else:
            choices, chosen = [self.choose("", "")], np.zeros(len(scored), np.int32)

        way = sign(self.damaging)
        cuts = np.array([[choice.cuts.get(level, np.nan) for level in LEVELS] for choice in choices])
        cuts = way * cuts.reshape(-1, len(LEVELS))
        points = points_by_row(way * mildest, cuts, chosen)
        if (mildest != gravest)[scored].any():
            points = points_of_rounded(points, points_by_row(way * gravest, cuts, chosen))
        withheld = np.array([choice.reason is not None for choice in choices], bool)[chosen]
        points[withheld | ~scored] = np.nan

        of_scored = pa.array(chosen, mask=~scored)
        reasons = pa.array([choice.reason for choice in choices], pa.string())
        remarks = pa.array([choice.remark for choice in choices], pa.string())
        return Awards(points, reasons.take(of_scored), remarks.take(of_scored))

    def choose(self, gene_cell: str, protein_cell: str) -> Choice:
        if not self.general and not self.own:
            return Choice({}, self.without_levels)
        genes, proteins = symbols(gene_cell.upper()), symbols(protein_cell.upper())
        known = {gene for gene in genes if gene in self.own or gene in (self.scope or ())}
        genes = known | set(filterfalse(_NOT_A_CODING_SYMBOL.fullmatch, genes))
        for names in filter(None, (genes, proteins)):
            own = [self.own.get(name) for name in names]
            # Where a row names several genes, its score may be that of any of them.
            if own[0] is not None and all(cuts == own[0] for cuts in own):
                sides = " and ".join(self.limited.get(min(names), ()))
                remark = f"{GENES_OWN} with {sides} limited by its few labels" if sides else GENES_OWN
                return Choice(own[0], remark=remark) if own[0] else Choice({}, NO_LEVEL)
        in_scope = self.scope is None or any(names and names <= self.scope for names in (genes, proteins))
        if len(genes) > 1 and known and not (in_scope and known.isdisjoint(self.own)):
            return Choice({}, SEVERAL_GENES)
        if not in_scope or not self.general:
            return Choice({}, OTHER_GENE if genes else UNKNOWN_GENE)
        if not self.own:
            return Choice(self.general)
        if self.id_kinds - kinds_of_ids(symbols(f"{gene_cell};{protein_cell}".upper())):
            return Choice({}, MAYBE_BY_ID)
        return Choice(self.general, remark=GENE_LACKING if len(genes) == 1 else GENE_NOT_GIVEN)
