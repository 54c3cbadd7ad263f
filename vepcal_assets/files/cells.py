"""Cells as people type them: missing values, numbers, and lists of scores."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.errors import VepcalError
from vepcal_assets.files.commas import Commas, comma_signs
from vepcal_assets.stats.inputs import Bools, Direction, Floats, Ints

_MISSING_WORDS = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "n.a.", "n.d.", "#nv", "#n/b", "#n/d")
MISSING = pa.array(
    ["", ".", "-", "\N{EN DASH}", "\N{EM DASH}", "NaN"]
    + [spell(word) for word in _MISSING_WORDS for spell in (str.lower, str.upper, str.title)]
)
_LONGEST_MISSING = pc.max(pc.binary_length(MISSING)).as_py()
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
VERDICT_AND_SCORE = r"^[A-Za-z][A-Za-z_ ]*\(([^()]*)\)$"  # VEP's tolerated(0.08)


def tidy(cells: pa.Array) -> pa.Array:
    """Trimmed text with nulls for missing cells. Only float64 stays a number, having nothing to lose."""
    if pa.types.is_float64(cells.type):
        return pc.if_else(pc.is_nan(cells), None, cells)
    if pa.types.is_nested(cells.type):
        cells = _nested_as_text(cells)
    # Going through text keeps a float32's 0.644 from becoming 0.64399999 and falling short of a threshold.
    text = pc.cast(cells, pa.string())
    # A score file has hundreds of millions of cells, and in most columns none needs either step.
    if lowest_byte(text) <= ord(" "):
        text = pc.utf8_trim_whitespace(text)
    if (pc.min(pc.binary_length(text)).as_py() or 0) > _LONGEST_MISSING:
        return text
    missing = pc.is_in(text, MISSING)
    return pc.if_else(missing, None, text) if missing.true_count else text


def _nested_as_text(cells: pa.Array, path: str = "") -> pa.Array:
    """Parquet's lists as "A;B", and its structs and maps as "a=1;b.c=2", which is how a VCF packs them."""
    if pa.types.is_struct(cells.type):
        names = [f"{path}.{field.name}".removeprefix(".") for field in cells.type]
        fields = map(_nested_as_text, cells.flatten(), names, strict=True)
        text = pc.binary_join_element_wise(pa.repeat("", len(cells)), *fields, ";", null_handling="skip")
        return pc.utf8_ltrim(text, ";")
    if pa.types.is_map(cells.type):
        pairs = pc.binary_join_element_wise(*map(_nested_as_text, (cells.keys, cells.items)), "=")
        return pc.binary_join(pa.ListArray.from_arrays(cells.offsets, pairs.fill_null("")), ";")
    if pa.types.is_nested(cells.type):
        members = _nested_as_text(pc.list_flatten(cells), path)
        is_filled = np.asarray(pc.not_equal(members, "").fill_null(False))
        lengths = np.asarray(pc.list_value_length(cells).fill_null(0))
        ends = np.append(0, is_filled.cumsum())[np.append(0, lengths.cumsum())]
        return pc.binary_join(pa.ListArray.from_arrays(ends, members.filter(is_filled)), ";")
    text = pa.nulls(len(cells), pa.string()) if is_opaque(cells.type) else cells.cast(pa.string())
    return pc.binary_join_element_wise(f"{path}=", text, "") if path else text


def is_opaque(kind: pa.DataType) -> bool:
    """Whether Parquet's cells of this type may be bytes that are no text, as a UUID's are."""
    return "binary" in str(kind).partition("<")[0] or isinstance(kind, pa.BaseExtensionType)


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
    decimal_comma: bool = False,
    commas: Commas | None = None,
) -> Floats:
    """Each cell's most damaging score, NaN where it has none.

    With `decimal_comma`, 0,1 is never a list. `commas` is for some cells of a column that was judged whole.
    """
    owners = np.arange(len(cells))
    if cells.dtype == np.float64:
        values = cells.to_numpy()
    else:
        text = as_arrow(cells)
        try:
            values = np.asarray(pc.cast(text, pa.float64()))
        except pa.ArrowInvalid:
            commas = commas or Commas.meant_by(comma_signs(text), limits, decimal_comma=decimal_comma)
            values, owners = _listed_values(path, cells, commas)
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


def numbers_in(text: pa.Array) -> tuple[Floats, Ints, Bools]:
    """Every member of every list as a number, the position of its cell, and whether it is no number.

    The text has decimal points, as from `Commas.resolved`.
    """
    members, owners = split_members(pc.replace_substring(text, "\N{MINUS SIGN}", "-"), ";&|,")
    try:
        return np.asarray(pc.cast(members, pa.float64())), owners, np.zeros(len(owners), bool)
    except pa.ArrowInvalid:
        members = pc.replace_substring_regex(members, VERDICT_AND_SCORE, r"\1")
        members = pc.replace_substring_regex(members, r" ?\([A-Za-z_ ]+\)$", "")
    is_number = pc.match_substring_regex(members, NUMBER)
    values = np.asarray(pc.cast(pc.if_else(is_number, members, None), pa.float64()))
    return values, owners, ~np.asarray(is_number.fill_null(True))


def _listed_values(path: Path, cells: pd.Series[Any], commas: Commas) -> tuple[Floats, Ints]:
    text, ambiguous = commas.resolved(as_arrow(cells))
    if ambiguous.any():
        raise bad_cell(path, cells, int(ambiguous.argmax()), commas.value)
    values, owners, not_numbers = numbers_in(text)
    if not_numbers.any():
        raise _bad_cells(path, cells, owners[not_numbers], "is not a number. Correct or empty the cell.")
    return values, owners
