"""Keys made of a protein change and its owner, which is a gene or an accession."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.files.cells import split_members
from vepcal_assets.files.stretches import holds_any
from vepcal_assets.stats.inputs import Ints

_RESIDUE = r"(?:[A-Z*]|[A-Z][a-z]{2})"
_CHANGE = rf"(?:p\.)?\(?{_RESIDUE}\d+(?:{_RESIDUE}|[=?])\)?"
_OWNER = r"(?:[NXY][MP]_)?[A-Za-z][\w.\-]*?"
# Whatever follows the first change, as in the double mutant ABC1_A5C_C7D, stays with it.
_OWNED_CHANGE = rf"^(?P<owner>{_OWNER})[_:\- ]+(?P<change>{_CHANGE}(?:[_:;,|& ].*|fs.*)?)$"
ACCESSION = (
    r"^(ENS[A-Z]*[PT]\d+|[NXY][MP]_\d+|\w+_HUMAN"
    r"|[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})([.\-]\d+)?$"  # UniProt's own pattern
)
_LIST_SEPARATORS = ";|,&"


def substitution_share(cells: pa.Array) -> float:
    """The share of cells that look like R28Q or p.Arg28Gln."""
    return float(pc.match_substring_regex(cells, f"^{_CHANGE}$").true_count / max(1, len(cells)))


def split_owners(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The owner and the change of each key. A cell that names no owner is all change.

    >>> [half.to_pylist() for half in split_owners(pa.array(["NKX2-5_A167E", "NP_01.2:p.Arg2Gln", "R2Q"]))]
    [['NKX2-5', 'NP_01.2', None], ['A167E', 'p.Arg2Gln', 'R2Q']]
    """
    owners, changes = pc.extract_regex(cells, _OWNED_CHANGE).flatten()
    return owners, pc.coalesce(changes, cells)


def owner_role(cells: pa.Array) -> str | None:
    """What the owners are, "gene" or "protein", if most cells are keys like ABC1_A167E or Q96NU1:R28Q."""
    owners = split_owners(cells)[0].drop_null()
    # In a column of double mutants, such as A5C:C7D, the first half is no owner.
    if len(owners) * 2 <= len(cells) or (substitution_share(owners) > 0.5 and len(pc.unique(owners)) > 1):
        return None
    return "protein" if pc.match_substring_regex(owners, ACCESSION).true_count * 2 > len(owners) else "gene"


def protein_pairs(owners: pa.Array, changes: pa.Array) -> tuple[Ints, pa.Array, pa.Array]:
    """Every pair of an owner and a change that rows give: the row's position, the owner and the change.

    Either cell may be a list. Lists of one length go member by member, as dbNSFP's do. Otherwise each
    owner goes with each change. A pair may be given more than once.

    >>> genes, changes = pa.array(["ABC1", "P1;P2"]), pa.array(["R28Q;R68Q", "A2T;A9T"])
    >>> rows, *pairs = protein_pairs(genes, changes)
    >>> list(zip(rows.tolist(), *(half.to_pylist() for half in pairs)))
    [(0, 'ABC1', 'R28Q'), (0, 'ABC1', 'R68Q'), (1, 'P1', 'A2T'), (1, 'P2', 'A9T')]
    """
    if not has_lists(owners) and not has_lists(changes):
        return np.arange(len(owners)), owners, changes
    owners, owner_counts, owner_starts = _members(owners)
    changes, change_counts, change_starts = _members(changes)
    aligned = owner_counts == change_counts
    counts = np.where(aligned, owner_counts, owner_counts * change_counts)
    rows = np.repeat(np.arange(len(counts)), counts)
    in_row = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
    nth_owner, nth_change = np.where(aligned[rows], in_row, np.divmod(in_row, change_counts[rows]))
    return rows, owners.take(owner_starts[rows] + nth_owner), changes.take(change_starts[rows] + nth_change)


def has_lists(cells: pa.Array) -> bool:
    return holds_any(pc.cast(cells, pa.string()), _LIST_SEPARATORS)


def _members(cells: pa.Array) -> tuple[pa.Array, Ints, Ints]:
    """All lists' members, and for each list its length and where it starts. A missing cell has one member."""
    members, rows = split_members(pc.cast(cells, pa.string()).fill_null(""), _LIST_SEPARATORS)
    counts = np.bincount(rows, minlength=len(cells))
    return members, counts, counts.cumsum() - counts
