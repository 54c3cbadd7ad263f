"""The marks of MANE and canonical transcripts, as files spell them."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import matching
from vepcal_assets.annotation.lists import DBNSFP_SEPARATORS, Lists
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import split_members
from vepcal_assets.stats.inputs import Ints

# The better mark is the lower number. An unlisted transcript is one that the graded file does not have.
MANE_SELECT, MANE_PLUS_CLINICAL, CANONICAL, UNMARKED, UNLISTED = range(5)

CANONICAL_WORDS = "canonical|canonique|can[oó]nic[oa]|[ck]anonisch"
_YES = (
    r"^(yes|y|true|t|1|1\.0|x|\+|\*|ja?|oui|s[iíì]|sim|tak|wahr|vrai|[✓✔]"
    r"|(ensembl.)?canonical.*|mane.*|[NX][MR]_.*|ENST.*)$"
)
_NO = r"^(no?|f|false|0|0\.0|nein|non|nee|nej|nie|não|falsch|faux|(not|non).(mane|canonical).*|other)$"
_DBNSFP_YES = r"^(select|plus.clinical)$"  # VEP's MANE never says these
_TAG = r"(^|[,;&|(\[] ?)({})($|[,;&|)\]])"
_TAGS = {
    MANE_SELECT: r"mane.?select|mane\)$",
    MANE_PLUS_CLINICAL: "mane.?plus(.?clinical)?",
    CANONICAL: "(ensembl.?)?canonical",
}
HAS_A_TAG = _TAG.format("|".join(_TAGS.values()))


def marks_in(header: str, cells: pa.Array, *, beside_dbnsfp: bool = False) -> Ints:
    """Each transcript's mark, from a column that says yes or no. Any other word is an error."""
    words, _ = split_members(pc.unique(cells), DBNSFP_SEPARATORS)
    unreadable = words.filter(~matching(words, f"{_YES}|{_DBNSFP_YES}|{_NO}")).drop_null()
    if len(unreadable):
        raise VepcalError(
            f"The column {header!r} seems to mark MANE or canonical transcripts, but {str(unreadable[0])!r} "
            'is neither yes nor no. Write "yes" for those transcripts only, or rename the column.'
        )
    return _marked_by(header, cells, _YES if beside_dbnsfp else f"{_YES}|{_DBNSFP_YES}")


def marks_in_tags(cells: pa.Array) -> Ints:
    """Each transcript's mark, from a column of tags such as "basic&MANE_Select" or "NM_1.1 (MANE)"."""
    return np.select([matching(cells, _TAG.format(tag)) for tag in _TAGS.values()], list(_TAGS), UNMARKED)


def listed_marks(columns: Mapping[str, pa.Array], transcripts: pa.Array) -> pa.Array:
    """dbNSFP's lists of marks, by header, as one list of numbers that lines up with its transcripts."""
    lists = Lists.of(pc.coalesce(transcripts, *columns.values()), DBNSFP_SEPARATORS)
    marks = np.full(len(lists.owners), UNMARKED)
    for header, cells in columns.items():
        yes = "^(yes|1)$" if "canonical" in header.lower() else _DBNSFP_YES
        marks = np.minimum(marks, _marked_by(header, lists.beside(Lists.of(cells, DBNSFP_SEPARATORS)), yes))
    return lists.joined(pa.array(marks).cast(pa.string()), np.ones(len(marks), bool))


def _marked_by(header: str, cells: pa.Array, yes: str) -> Ints:
    coded = pc.dictionary_encode(cells, null_encoding="encode")
    is_plus = matching(coded.dictionary, "^(mane.?)?plus") | ("plus" in header.lower())
    is_canonical = re.search(f"(?i){CANONICAL_WORDS}|^refseq.?select", header)
    mark = CANONICAL if is_canonical else np.where(is_plus, MANE_PLUS_CLINICAL, MANE_SELECT)
    return np.where(matching(coded.dictionary, yes), mark, UNMARKED).take(np.asarray(coded.indices, np.int64))
