"""A DataFrame as a file for the one reader of users' tables, so that it is read as the command reads."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.api.types import is_numeric_dtype, is_string_dtype

from vepcal_assets.errors import VepcalError


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    """Writes the columns, after any level of the index that has a name or holds text, as Parquet."""
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"evaluate takes a pandas DataFrame, not {type(frame).__name__}.")
    if frame.empty:
        raise VepcalError(f"{path} has no rows of data.")
    if frame.index.names == [None] and is_string_dtype(frame.index):
        frame = frame.rename_axis("index")  # it may hold keys such as BRCA1_R28Q
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    names = pd.Index([str(name).strip() for name in frame.columns])
    if names.has_duplicates:
        raise VepcalError(f"{path} has more than one column {names[names.duplicated()][0]!r}. Rename one.")
    table = pa.table([_cells(column) for _, column in frame.items()], list(names))
    # The file is read once, so packing it would only cost time.
    pq.write_table(table, path, compression="none", use_dictionary=False, write_statistics=False)


def _cells(column: pd.Series[Any]) -> pa.Array:
    """Numbers stay numbers. Anything else is text, as a column of objects may mix 0.5 with "."."""
    if is_numeric_dtype(column):
        return pa.array(column, from_pandas=True)
    if column.dtype == object or isinstance(column.dtype, pd.ArrowDtype):
        column = pd.Series(map(_joined, column), dtype=object)
    return pa.array(column.astype("str"), from_pandas=True)


def _joined(cell: object) -> object:
    """A list, such as a score for each transcript, as annotators write it."""
    return ";".join(map(str, cell)) if isinstance(cell, list | tuple | np.ndarray) else cell
