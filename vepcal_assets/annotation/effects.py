"""The missense rule: two different standard residues, and not the start codon."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.terms import (
    MAY_BE_NULL,
    OTHER_KIND,
    PACKED,
    SAYS_NOTHING,
    SEVERAL_RESIDUES,
    TERMS,
    terms_of,
)
from vepcal_assets.files.cells import as_arrow, as_text, split_members
from vepcal_assets.stats.inputs import Bools, Ints

# Of a variant's effects on several transcripts, the first in this order decides.
EFFECTS = (
    "stop_gained",
    "stop_lost",
    "start_lost",
    "splice_site",
    "unreadable_effect",  # which may be any of those above
    "missense",
    "not_missense",
    "unknown_effect",  # nothing is said
)
STOP_GAINED, STOP_LOST, START_LOST, SPLICE_SITE, UNREADABLE, MISSENSE, NOT_MISSENSE, UNKNOWN_EFFECT = range(8)

_NAMED = {term: EFFECTS.index(name) for name, terms in TERMS.items() for term in terms}
_SEVERAL_RESIDUES = r"\d.*(FS|DEL|INS|DUP)|^\d+[A-Z*]{2,}>|>\d+[A-Z*.]{2,}$"
_OTHER_CHANGE = r"\d.*(EXT|=|%3D|SPLICE)|[A-Z]\d+[A-Z]+\)?$|^[A-Z*-]+/[A-Z*-]+$|^\d*[A-Z*]$|P\.\(?(=|%3D|0)"
_NO_CHANGE_GIVEN = (  # a change of bases, and none of residues
    r"^UNKNOWN$|(^|[:( ])[CGNM]\.[-*\d][^:P]*$"
    r"|(^|\d[-_: ]?)[ACGT]+ ?> ?[ACGT]+$|\d[-_: ][ACGT]+[-_: /][ACGT]+(_[A-Z]+\d\d)?$"
)
STANDARD_RESIDUES = "ARNDCQEGHILKMFPSTWYV"
_THREE_LETTERS = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL"
_RESIDUES = {
    **dict(zip(_THREE_LETTERS.split(), STANDARD_RESIDUES, strict=True)),
    **{residue: residue for residue in STANDARD_RESIDUES},
    **dict.fromkeys(("TER", "X", "*"), "*"),
}
_SEPARATORS = ";,|&"  # between a variant's changes to several isoforms
_RESIDUE = "|".join(map(re.escape, _RESIDUES))
_SHORT = rf"[{STANDARD_RESIDUES}]\d+[{STANDARD_RESIDUES}]"
_OTHER_SPELLINGS = {
    r"^(\d+)([A-Z*])>\d+([A-Z*])$": r"\2\1\3",  # 28R>28Q, as bcftools has it
    r" \(?(HET|HOM|HEMI)[A-Z]*\)?$": "",  # the zygosity after the name
    r"^(CHR)?[\dXY]+:\d+ [ACGT]/[ACGT]$": "",  # bases, though they look like residues
    r"P\.\[([^;]*)\]$": r"P.\1",  # one allele's only change
}
_SUBSTITUTION = (
    rf"^(?:.*[: (_])?(?:P\.)?\(?(?P<ref>{_RESIDUE})(?P<pos>\d+|/)(?P<alt>{_RESIDUE}|\?|EXT)(?:EXT.*)?\)*$"
)


def _substitutions(changes: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
    """The one-letter residues and the position of each change that has them."""
    changes = pc.ascii_upper(changes)
    # Most are as plain as "R28Q", and slicing those is several times as fast as capturing groups.
    parts = [pc.utf8_slice_codeunits(changes, *ends) for ends in ((0, 1), (1, -1), (-1,))]
    others = pc.invert(pc.match_substring_regex(changes, r"^[A-Z]\d+[A-Z*]$").fill_null(True))
    spelled = changes.filter(others)
    for pattern, usual in _OTHER_SPELLINGS.items():
        spelled = pc.replace_substring_regex(spelled, pattern, usual)
    captured = pc.extract_regex(spelled, _SUBSTITUTION).flatten()
    ref, position, alt = map(pc.replace_with_mask, parts, [others] * 3, captured, strict=False)
    names, letters = pa.array(list(_RESIDUES)), pa.array(list(_RESIDUES.values()))
    return letters.take(pc.index_in(ref, names)), position, letters.take(pc.index_in(alt, names))


def short_changes(changes: pd.Series[Any]) -> pd.Series[str]:
    """Substitutions as "R28Q", whether given so, as "p.Arg28Gln" or as "Q96NU1:R28Q"; else missing.

    >>> short_changes(pd.Series(["p.Arg28Gln", "R28Q, p.R68Q", "p.Leu4fs"])).tolist()
    ['R28Q', 'R28Q;R68Q', nan]
    """
    cells = as_arrow(changes)
    is_short = pc.match_substring_regex(cells, f"^{_SHORT}(;{_SHORT})*$")  # as most are, which need no work
    coded = pc.dictionary_encode(pc.if_else(is_short, None, cells))
    members, owners = split_members(coded.dictionary, _SEPARATORS)
    short = pc.binary_join_element_wise(*_substitutions(members), "")
    counts = np.bincount(owners[np.asarray(short.is_valid())], minlength=len(coded.dictionary))
    lists = pa.ListArray.from_arrays(
        np.pad(counts, (1, 0)).cumsum(), short.drop_null(), mask=pa.array(counts == 0)
    )
    return as_text(pc.if_else(is_short, cells, pc.binary_join(lists, ";").take(coded.indices)), changes.index)


def residue_pairs(changes: pa.Array) -> pa.Array:
    """A lone substitution's residues, such as "RQ"; else null."""
    ref, _, alt = _substitutions(changes)
    return pc.if_else(
        pc.match_substring_regex(changes, f"[{_SEPARATORS}]"), None, pc.binary_join_element_wise(ref, alt, "")
    )


def matching(cells: pa.Array, pattern: str) -> Bools:
    """Which cells hold the pattern, in any letter case."""
    found = np.array(cells.is_valid())  # Arrow would try the pattern on the nulls too
    if found.any():
        found[found] = pc.match_substring_regex(cells.drop_null(), pattern, ignore_case=True)
    return found


def _true(test: pa.Array) -> Bools:
    return np.asarray(test.fill_null(False))


def _by_protein_change(changes: pa.Array) -> Ints:
    members, owners = split_members(changes, _SEPARATORS)
    ref, position, alt = _substitutions(members)
    is_substitution = _true(pc.and_(ref.is_valid(), alt.is_valid()))
    members = pc.if_else(is_substitution, None, members)  # which spares most of them the patterns below
    several_residues = matching(members, _SEVERAL_RESIDUES)
    of_members = np.select(
        [
            _true(pc.equal(ref, alt)),
            _true(pc.and_(pc.equal(ref, "M"), pc.equal(position, "1"))),
            _true(pc.equal(ref, "*")),
            _true(pc.equal(alt, "*")),
            is_substitution,
            several_residues | matching(members, _OTHER_CHANGE),
            np.asarray(members.is_null()) | matching(members, _NO_CHANGE_GIVEN),
        ],
        [NOT_MISSENSE, START_LOST, STOP_LOST, STOP_GAINED, MISSENSE, NOT_MISSENSE, UNKNOWN_EFFECT],
        UNREADABLE,
    )
    effects = np.full(len(changes), UNKNOWN_EFFECT)
    np.minimum.at(effects, owners, of_members)
    overruled = owners[several_residues]
    effects[overruled[effects[overruled] == MISSENSE]] = NOT_MISSENSE
    return effects


@lru_cache(maxsize=10_000)
def consequence_effect(consequence: str) -> int:
    """The position in `EFFECTS` of one or more terms.

    >>> [EFFECTS[consequence_effect(text)] for text in ("missense&stopp", "DP=3;CSQ=T|missense|A|YES")]
    ['unreadable_effect', 'missense']
    """
    if PACKED.search(consequence):
        return _packed_effect(consequence)
    terms = [term for term in terms_of(consequence) if not SAYS_NOTHING.fullmatch(term)]
    effects = [_NAMED.get(term, NOT_MISSENSE if OTHER_KIND.search(term) else UNREADABLE) for term in terms]
    if min(effects, default=None) == MISSENSE and any(map(SEVERAL_RESIDUES.search, terms)):
        return NOT_MISSENSE
    return min(effects, default=UNKNOWN_EFFECT)


def _packed_effect(cell: str) -> int:
    """The effect of terms that stand among other fields, in a layout that nothing declares."""
    of_transcripts = ([term for term in terms_of(part) if term in _NAMED] for part in re.split("[,;]", cell))
    effects = {consequence_effect("&".join(terms)) for terms in of_transcripts if terms}
    # Its marks cannot be read, so either kind of transcript may be the one that decides.
    if min(effects, default=None) == MISSENSE and NOT_MISSENSE in effects:
        return UNREADABLE
    return min(effects, default=UNKNOWN_EFFECT)


def _by_consequence(consequences: pa.Array) -> Ints:
    return np.array([consequence_effect(text) for text in consequences.to_pylist()], np.int64)


def _by_distinct(cells: pa.Array, judge: Callable[[pa.Array], Ints]) -> Ints:
    coded = pc.dictionary_encode(cells)
    if not len(coded.dictionary):
        return np.full(len(cells), UNKNOWN_EFFECT)
    verdicts = np.append(judge(coded.dictionary), UNKNOWN_EFFECT)
    return np.asarray(verdicts[np.asarray(coded.indices.fill_null(-1))])


def consequence_effects(consequences: pa.Array) -> Ints:
    """Each cell's position in `EFFECTS`."""
    return _by_distinct(consequences, _by_consequence)


def null_effects(consequences: pa.Array, *, otherwise: Ints) -> Ints:
    """The null effect that each cell of a further column gives, or may give."""
    theirs = consequence_effects(consequences)
    is_null = (theirs < UNREADABLE) | ((theirs == UNREADABLE) & matching(consequences, MAY_BE_NULL))
    return np.where(is_null & ~matching(consequences, "^exonic"), theirs, otherwise)


def change_effects(protein_changes: pa.Array) -> Ints:
    """Each cell's position in `EFFECTS`."""
    return _by_distinct(protein_changes, _by_protein_change)


def base_change_effects(names: pa.Array) -> Ints:
    """A c. name shows no missense change, but can show a lost start or a base outside the coding sequence."""
    names = pc.replace_substring(pc.replace_substring(names, " ", ""), "\N{EN DASH}", "-")
    name = r"^[^:;,&|]*:?c\.{}[ACGT]>[ACGT]$"
    is_start = matching(names, name.format("[123]"))
    is_outside = matching(names, name.format(r"([-*]\d+|[-*]?\d+[+-]\d+)") + r"|^(c\.)?IVS\d")
    has_two_in_cis = matching(names, r"c\.\[[^\]]*;")
    return np.select(
        [is_start, is_outside, has_two_in_cis], [START_LOST, NOT_MISSENSE, UNREADABLE], UNKNOWN_EFFECT
    )


def agreed(one: Ints, other: Ints) -> Ints:
    """The effect by two accounts of it. Where both speak, both must say missense."""
    first, last = np.minimum(one, other), np.maximum(one, other)
    return np.where((first == MISSENSE) & (last == NOT_MISSENSE), NOT_MISSENSE, first)


def effects(consequences: pd.Series[Any], protein_changes: pd.Series[Any]) -> Ints:
    """Each row's position in `EFFECTS`."""
    return agreed(consequence_effects(as_arrow(consequences)), change_effects(as_arrow(protein_changes)))
