"""Cells as people type them: missing values, numbers, and lists of scores."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.errors import VepcalError
from vepcal_assets.stats.inputs import Bools, Direction, Floats, Ints

_MISSING_WORDS = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "n.a.", "n.d.", "#nv", "#n/b", "#n/d")
MISSING = pa.array(
    ["", ".", "-", "\N{EN DASH}", "\N{EM DASH}", "NaN"]
    + [spell(word) for word in _MISSING_WORDS for spell in (str.lower, str.upper, str.title)]
)
_LONGEST_MISSING = pc.max(pc.binary_length(MISSING)).as_py()
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def tidy(cells: pa.Array) -> pa.Array:
    """Trimmed text with nulls for missing cells. Only float64 stays a number, having nothing to lose."""
    if pa.types.is_float64(cells.type):
        return pc.if_else(pc.is_nan(cells), None, cells)
    if pa.types.is_nested(cells.type):
        members = pc.cast(cells, pa.list_(pa.string()))
        cells = pa.array([";".join(filter(None, row or ())) for row in members.to_pylist()], pa.string())
    # Going through text keeps a float32's 0.644 from becoming 0.64399999 and falling short of a threshold.
    text = pc.cast(cells, pa.string())
    # A score file has hundreds of millions of cells, and in most columns none needs either step.
    if lowest_byte(text) <= ord(" "):
        text = pc.utf8_trim_whitespace(text)
    if (pc.min(pc.binary_length(text)).as_py() or 0) > _LONGEST_MISSING:
        return text
    missing = pc.is_in(text, MISSING)
    return pc.if_else(missing, None, text) if missing.true_count else text


def lowest_byte(text: pa.Array) -> int:
    """A quick test for blanks and line ends. Bytes outside ASCII count as negative."""
    return int(np.frombuffer(text.buffers()[2] or b"", np.int8).min(initial=127))


def as_arrow(cells: pd.Series[Any]) -> pa.Array:
    """A column as one Arrow array of text. A whole number loses its ".0"."""
    array = pa.array(cells, from_pandas=True)
    return pc.cast(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array, pa.string())


def as_text(array: pa.Array, index: pd.Index[Any]) -> pd.Series[str]:
    return pd.Series(pd.array(pc.cast(array, pa.large_string()), dtype="str"), index=index)


def is_among(cells: pd.Series[Any], others: pd.Series[Any]) -> Bools:
    """Whether each cell is one of the others; never a missing one. pandas' `isin` is slow on text."""
    return np.array(pc.is_in(as_arrow(cells), as_arrow(others), skip_nulls=True))


def bad_cell(path: Path, cells: pd.Series[Any], position: int, fault: str) -> VepcalError:
    """An error that names the file, column and row of a column read by `Table`."""
    value = str(cells.iloc[position])[:80]
    return VepcalError(f"{path}, column {cells.name!r}, row {cells.index[position]}: {value!r} {fault}")


def _bad_cells(path: Path, cells: pd.Series[Any], positions: Ints, fault: str) -> VepcalError:
    """`bad_cell` for the first, with the rows of the next few."""
    first, *others = np.unique(positions)[:6]
    if others:
        rows = ", ".join(str(cells.index[position]) for position in others)
        fault += f" {len(np.unique(positions)):,} rows have this fault; next is row {rows}."
    return bad_cell(path, cells, first, fault)


def keep_most_damaging(scores: Floats, owners: Ints, values: Floats, damaging: Direction) -> None:
    """Gives each owner, in place, the most damaging of its score so far and its values. NaN never wins."""
    (np.fmax if damaging == "high" else np.fmin).at(scores, owners, values)


def beyond_limits(values: Floats, limits: tuple[float, float] | None) -> tuple[Bools, str]:
    """The values that cannot be scores, and what is wrong with them."""
    low, high = limits or (-np.inf, np.inf)
    fault = f"outside the limits {low:g} to {high:g}" if limits else "not a finite number"
    return (values < low) | (values > high) | np.isinf(values), fault


def parse_scores(
    path: Path,
    cells: pd.Series[Any],
    *,
    damaging: Direction = "high",
    limits: tuple[float, float] | None = None,
    comma_lists: bool = False,
    decimal_comma: bool = False,
) -> Floats:
    """Each cell's most damaging score, NaN where it has none.

    `comma_lists` is for annotators' output, in which a comma always separates values.
    `decimal_comma` overrules it: 0,1 is then never a list.
    """
    owners = np.arange(len(cells))
    if cells.dtype == np.float64:
        values = cells.to_numpy()
    else:
        text = as_arrow(cells)
        try:
            values = np.asarray(pc.cast(text, pa.float64()))
        except pa.ArrowInvalid:
            large = not limits or limits[1] >= 1000
            values, owners = _listed_values(path, cells, text, comma_lists, decimal_comma, large=large)
    outside, fault = beyond_limits(values, limits)
    if outside.any():
        guesses = " Is it a percentage, a code for missing, or another score?" if limits else ""
        raise _bad_cells(path, cells, owners[outside], f"is {fault}.{guesses}")
    scores = np.full(len(cells), np.nan)
    keep_most_damaging(scores, owners, values, damaging)
    scores += 0.0  # -0.0 becomes 0.0
    return scores


def split_members(text: pa.Array, separators: str) -> tuple[pa.Array, Any]:
    """Every member of every list, and the position of the cell that it came from."""
    for separator in separators[1:]:
        text = pc.replace_substring(text, separator, separators[0])
    lists = pc.split_pattern(text, separators[0])
    return tidy(pc.list_flatten(lists)), np.asarray(pc.list_parent_indices(lists))


def _listed_values(
    path: Path,
    cells: pd.Series[Any],
    text: pa.Array,
    comma_lists: bool,
    decimal_comma: bool,
    *,
    large: bool,
) -> tuple[Floats, Any]:
    members, owners = split_members(pc.replace_substring(text, "\N{MINUS SIGN}", "-"), ";&|")

    def matching(pattern: str) -> Any:
        return np.asarray(pc.match_substring_regex(members, pattern).fill_null(False))

    if pc.any(pc.match_substring(members, ",")).as_py():
        pointless = matching(r"^[^.]*,[^.]*$")
        lists_seen = not decimal_comma and (comma_lists or matching(r",.*[,.]|\..*,").any())
        if lists_seen or matching(r",.*,").any() or matching(r"\d\.\d").any():
            # "1,1" among lists is a list. "0,75" never is, and among points it is a slip of unknown kind.
            distinct = pc.unique(members.filter(pointless)).to_pylist()
            doubtful = pa.array(
                [cell for cell in distinct if not _is_whole_list(cell, lists_seen)], pa.string()
            )
            if (first := pc.index(pc.is_in(members, doubtful), True).as_py()) >= 0:
                fault = (
                    "is ambiguous, as other cells use decimal points or lists. Use points, and ; in lists."
                )
                raise bad_cell(path, cells, owners[first], fault)
            members, parents = split_members(members, ",")
            owners = owners[parents]
        elif large and (matching(r"^[+-]?[1-9]\d{0,2},\d{3}$") == pointless).all():
            fault = "is ambiguous: its comma could mark decimals or thousands. Use points, and no separators."
            raise bad_cell(path, cells, owners[pointless.argmax()], fault)
        else:
            members = pc.replace_substring(members, ",", ".")
    try:
        return np.asarray(pc.cast(members, pa.float64())), owners
    except pa.ArrowInvalid:
        members = pc.replace_substring_regex(members, r"^[a-z_]+\((.+)\)$", r"\1")  # VEP: tolerated(0.08)
    not_numbers = ~matching(NUMBER) & np.asarray(members.is_valid())
    if not_numbers.any():
        raise _bad_cells(path, cells, owners[not_numbers], "is not a number. Correct or empty the cell.")
    return np.asarray(pc.cast(members, pa.float64())), owners


def _is_whole_list(cell: str, lists_seen: bool) -> bool:
    members = {member.strip() for member in cell.split(",")}
    return members == {"0"} or (lists_seen and (len(members) == 1 or members <= {"0", "1"}))
