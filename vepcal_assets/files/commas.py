"""What a comma means in a column of numbers: 0,1 may be one tenth, or a list of two."""

import re
from collections.abc import Set
from enum import Enum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.files.stretches import holds_any
from vepcal_assets.stats.inputs import Bools

_BARE = r"(^|[;&|])[^.;&|]*,[^.;&|]*($|[;&|])"  # a comma with no point beside it
_SIGNS = {
    "point": r"\d\.\d",
    "list": r",[^;&|]*[,.]|\.[^;&|]*,",
    "two commas": r",[^;&|]*,",
    "not thousands": r"(^|[;&| +-])(0|\d{4,})?,|,(\d\d?|\d{4,})($|\D)",
}


def comma_signs(cells: pa.Array) -> set[str]:
    """What some cells show of their commas. The signs of a column are those of its parts together."""
    wanted = _SIGNS if holds_any(cells, ",") else ["point"]
    return {sign for sign in wanted if pc.match_substring_regex(cells, _SIGNS[sign]).true_count}


class Commas(Enum):
    """The meaning of a column's commas. Its value says what is wrong with a cell that does not fit."""

    DECIMALS = ""
    LISTS = "is ambiguous, as other cells use lists. Use points, and ; in lists."
    BESIDE_POINTS = "is ambiguous, as other cells use decimal points. Use points, and ; in lists."
    MAYBE_THOUSANDS = (
        "is ambiguous: its comma could mark decimals or thousands. Use points, and no separators."
    )

    @classmethod
    def meant_by(
        cls, signs: Set[str], limits: tuple[float, float] | None, *, decimal_comma: bool, lists: bool = False
    ) -> Commas:
        """`decimal_comma` is for a file saved where commas mark decimals, and `lists` for an annotator's."""
        if not decimal_comma and (lists or "list" in signs):
            return cls.LISTS
        if signs & {"point", "two commas"}:
            return cls.BESIDE_POINTS
        can_be_large = not limits or limits[1] >= 1000
        return cls.MAYBE_THOUSANDS if can_be_large and "not thousands" not in signs else cls.DECIMALS

    def resolved(self, cells: pa.Array) -> tuple[pa.Array, Bools]:
        """The cells with commas only between the members of lists, and which cells are ambiguous."""
        if self is Commas.DECIMALS:
            return pc.replace_substring(cells, ",", "."), np.zeros(len(cells), bool)
        bare = pc.unique(cells.filter(pc.match_substring_regex(cells, _BARE))).to_pylist()
        doubtful = [cell for cell in bare if not self._is_list(cell)]
        return cells, np.array(pc.is_in(cells, pa.array(doubtful, pa.string())))

    def _is_list(self, cell: str) -> bool:
        """Among lists, 1,1 is a list. 0,75 never is, and among points it is a slip of unknown kind."""
        bare = [part for part in re.split("[;&|]", cell) if "," in part and "." not in part]
        lists = [{member.strip() for member in part.split(",")} for part in bare]
        if self is Commas.LISTS:
            return all(len(members) == 1 or members <= {"0", "1"} for members in lists)
        return self is Commas.BESIDE_POINTS and all(members == {"0"} for members in lists)
