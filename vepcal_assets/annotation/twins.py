"""Transcripts' accessions. A MANE transcript has one of RefSeq's and one of Ensembl's, which are twins."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import matching
from vepcal_assets.annotation.entries import unversioned
from vepcal_assets.annotation.groups import Groups
from vepcal_assets.annotation.lists import codes, filled
from vepcal_assets.files.stretches import holds_any
from vepcal_assets.stats.inputs import Bools, Ints

_REFSEQ, _ENSEMBL = r"[NX][MR]_\d+", r"ENST\d+"
ACCESSION = rf"(?:{_REFSEQ}|{_ENSEMBL})(?:\.\d+)?"


class OwnMarks(NamedTuple):
    cells: pa.Array
    is_unmatched: Bools  # the cell named a MANE transcript, and nothing shows which row's that is


def own_marks(marks: pa.Array, transcripts: pa.Array, genes: pa.Array, variants: Ints) -> OwnMarks:
    """A column of marks without the cells that are about another transcript than their row's.

    VEP gives a MANE transcript's twin, but some tables give the gene's MANE transcript in every row.
    """
    if transcripts.null_count == len(transcripts) or not holds_any(marks, "0123456789"):
        return OwnMarks(marks, np.zeros(len(marks), bool))
    ids = unversioned(transcripts)
    refseq, ensembl = (first_match(marks, pattern) for pattern in (_REFSEQ, _ENSEMBL))
    of_own_kind = pc.if_else(pc.starts_with(ids, "ENST"), ensembl, refseq)
    is_another = np.asarray(pc.not_equal(of_own_kind, ids).fill_null(False)) & matching(ids, ACCESSION)

    # One accession cannot be the twin of two transcripts.
    twins = pc.coalesce(refseq, ensembl)
    as_twin = filled(twins) & filled(ids) & ~filled(of_own_kind)
    is_shared = as_twin & Groups(variants, genes, twins).differ(codes(ids), among=as_twin)
    return OwnMarks(pc.if_else(is_another | is_shared, None, marks), is_shared)


def transcript_ids(transcripts: pa.Array, columns_of_marks: Iterable[pa.Array], variants: Ints) -> pa.Array:
    """Each transcript's id without its version, and in place of RefSeq's its twin's, where a mark has it."""
    ids = unversioned(transcripts)
    is_refseq = pc.starts_with(ids, "NM_").fill_null(False)
    for marks in columns_of_marks if is_refseq.true_count else ():
        # Another annotator's entry has no marks, but the entry of its twin may name it.
        own, named = (
            pc.binary_join_element_wise(pa.array(variants).cast(pa.string()), cells, " ")
            for cells in (ids, pc.if_else(is_refseq, None, first_match(marks, _REFSEQ)))
        )
        naming = pc.index_in(own, named, skip_nulls=True)
        ids = pc.if_else(is_refseq, pc.coalesce(first_match(marks, _ENSEMBL), ids.take(naming), ids), ids)
    return ids


def leading_accessions(cells: pa.Array) -> pa.Array:
    """The accession that is each cell, or that starts its one name."""
    return pc.extract_regex(cells, rf"^(?P<found>{ACCESSION})(?:[(: ][^,;|]*)?$").flatten()[0]


def first_match(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.extract_regex(cells, f"(?P<found>{pattern})").flatten()[0]
