"""Nearly all of a score file's millions of rows are plainly missense, and are spared the full rule."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from vepcal_assets.annotation.effects import STANDARD_RESIDUES
from vepcal_assets.files.stretches import Offsets, content_of
from vepcal_assets.stats.inputs import Bools

_IS_RESIDUE = np.zeros(256, bool)
_IS_RESIDUE[list(STANDARD_RESIDUES.encode())] = True


def _bytes_and_offsets(cells: pa.Array) -> tuple[NDArray[np.uint8], Offsets]:
    text, bounds = content_of(cells.cast(pa.string()))
    return np.frombuffer(text, np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def plain_residues(ref: pa.Array, alt: pa.Array) -> Bools:
    """Which rows have two different standard residues, if every cell is one letter."""
    letters = []
    for cells in (ref, alt):
        content, offsets = _bytes_and_offsets(cells)
        if cells.null_count or (np.diff(offsets) != 1).any():
            return np.zeros(len(cells), bool)
        letters.append(content)
    return np.asarray(
        _IS_RESIDUE.take(letters[0]) & _IS_RESIDUE.take(letters[1]) & (letters[0] != letters[1])
    )


def plain_changes(cells: pa.Array) -> Bools:
    """Which cells are missense, if every one is a letter, a number and a letter."""
    content, offsets = _bytes_and_offsets(cells)
    lengths = np.diff(offsets)
    if cells.null_count or lengths.min() < 3:
        return np.zeros(len(cells), bool)
    ref, alt = content.take(offsets[:-1]), content.take(offsets[1:] - 1)
    letters = np.count_nonzero(content - np.uint8(ord("0")) > 9)
    if letters != 2 * len(cells) or min(ref.min(), alt.min()) < ord("A"):
        return np.zeros(len(cells), bool)
    near_start = (lengths == 3) & (ref == ord("M"))
    return np.asarray(_IS_RESIDUE.take(ref) & _IS_RESIDUE.take(alt) & (ref != alt) & ~near_start)
