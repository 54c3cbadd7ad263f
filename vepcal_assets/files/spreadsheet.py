"""CSV files that are safe to open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from vepcal_assets.files.cells import NUMBER

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@]")


def inert(value: object) -> object:
    """Text that a spreadsheet would run as a formula, behind an apostrophe; anything else as it is.

    >>> inert("=1+1"), inert("-0.5"), inert(-0.5)
    ("'=1+1", '-0.5', -0.5)
    """
    if isinstance(value, str) and _FORMULA.match(value) and not re.fullmatch(NUMBER, value):
        return f"'{value}"
    return value


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Writes a frame, without its index, so that its text stays text and its numbers stay numbers."""
    safe = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if not is_numeric_dtype(dtype):
            # As objects, because `map` would turn whole numbers beside a missing value into floats.
            cells = [inert(cell) for cell in frame.iloc[:, position]]
            safe.isetitem(position, pd.array(cells, dtype=object))
    # Rows end in CRLF, as in RFC 4180, which also has a cell with a lone CR quoted on every Python.
    safe.rename(columns=inert).to_csv(path, index=False, encoding="utf-8", lineterminator="\r\n")
