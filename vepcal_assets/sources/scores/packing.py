"""Protein changes as numbers, which take a quarter of the room of their text in an index."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.files.stretches import at_least, content_of
from vepcal_assets.sources.scores.keys import LETTER_BITS, SITE_SHIFT
from vepcal_assets.stats.inputs import Ints

NOT_PACKED = 0
_LETTERS = pa.array([None, *"ABCDEFGHIJKLMNOPQRSTUVWXYZ"])  # by number
_MOST_DIGITS = 6


def packed(changes: pa.Array) -> Ints:
    """Each change such as R28Q as its position and two letters. R/Q has position 0.

    >>> unpacked(packed(pa.array(["R28Q", "R/Q", "R28Q;R9Q", "R028Q", "R28*", "", None]))).to_pylist()
    ['R28Q', 'R/Q', None, None, None, None, None]
    """
    changes = changes.cast(pa.string()).fill_null("")
    text, bounds = content_of(changes)
    content = np.frombuffer(at_least(1, text), np.uint8)
    first, second, last = (
        content.take(at, mode="clip") for at in (bounds[:-1], bounds[:-1] + 1, bounds[1:] - 1)
    )
    middle = pc.binary_slice(changes.view(pa.binary()), 1, -1).view(pa.string())
    digits = np.diff(bounds) - 2
    is_numbered = np.asarray(pc.ascii_is_decimal(middle)) & (second != ord("0")) & (digits <= _MOST_DIGITS)
    is_unnumbered = (second == ord("/")) & (digits == 1)
    has_letters = (np.minimum(first, last) >= ord("A")) & (np.maximum(first, last) <= ord("Z"))

    position = np.zeros(len(changes), np.int32)
    position[is_numbered] = middle.filter(is_numbered).cast(pa.int32())
    ref, alt = (letter.astype(np.int32) - ord("A") + 1 for letter in (first, last))
    numbers = position << SITE_SHIFT | ref << LETTER_BITS | alt
    return np.where(has_letters & (is_numbered | is_unnumbered), numbers, NOT_PACKED)


def unpacked(numbers: Ints) -> pa.Array:
    position, letters = np.divmod(numbers, 1 << SITE_SHIFT)
    ref, alt = map(_LETTERS.take, np.divmod(letters, 1 << LETTER_BITS))
    middle = pc.if_else(position > 0, pa.array(position).cast(pa.string()), "/")
    return pc.binary_join_element_wise(ref, middle, alt, "")
