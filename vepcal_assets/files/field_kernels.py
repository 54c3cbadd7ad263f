"""The compiled loops of `fields`."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from vepcal_assets.files.stretches import Words
from vepcal_assets.stats.compiling import inlined

Places = NDArray[np.int32]

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, as in Fibonacci hashing
_TRIAL = 4000  # distinct spans


class Seen(NamedTuple):
    """The span of each code."""

    starts: Places
    lengths: Places
    heads: Words


@inlined
def list_set_bits(bits: Words, text: NDArray[np.uint8], places: Places) -> int:
    """Notes where each bit is set, and returns at how many of those places the text has a line feed."""
    count = line_feeds = 0
    for at in range(len(bits)):
        word = bits[at]
        while word:
            place = at * 64 + trailing_zeros(word)
            places[np.uint64(count)] = place
            line_feeds += text[np.uint64(place)] == 10
            count += 1
            word &= word - np.uint64(1)
    return line_feeds


@inlined
def _head(words: Words, start: int, length: int) -> np.uint64:
    """A span's first eight bytes, with zeros for those that it lacks. `words` has a word at every byte."""
    at = min(start, len(words) - 1)
    word = words[np.uint64(at)] >> np.uint64(8 * (start - at) & 63)
    return np.uint64(word if length >= 8 else word & ((np.uint64(1) << np.uint64(8 * length)) - np.uint64(1)))


@inlined
def _same_after_head(words: Words, start: int, other: int, length: int) -> bool:
    at = length - 8
    while at > 0 and words[np.uint64(start + at)] == words[np.uint64(other + at)]:
        at -= 8
    return at <= 0


@inlined
def code_spans(words: Words, starts: Places, ends: Places, slots: Places, codes: Places, seen: Seen) -> int:
    """Gives equal spans one code, notes each code's span in `seen`, and returns how many codes there are.

    `slots` is a hash table, zeroed, whose size is a power of two above the number of spans. Where spans
    prove to recur only in runs, as positions do, it is given up, and a later run gets a new code.
    """
    count = recurred = 0
    last_slot, shift = np.uint64(len(slots) - 1), np.uint64(64 - trailing_zeros(len(slots)))
    last_start, last_length, last_head, code = 0, -1, np.uint64(0), 0
    for row in range(len(starts)):
        start, length = starts[row], ends[row] - starts[row]
        head = _head(words, start, length)
        if (length != last_length) | (head != last_head) or not _same_after_head(
            words, start, last_start, length
        ):
            last_start, last_length, last_head, code = start, length, head, count
            if count < _TRIAL + 4 * recurred:
                digest, at = (head + np.uint64(length)) * _MIXER, length - 8
                while at > 0:
                    digest = (digest ^ (digest >> np.uint64(32)) ^ words[np.uint64(start + at)]) * _MIXER
                    at -= 8
                slot = digest >> shift
                while slots[slot]:
                    entry = np.uint64(slots[slot] - 1)
                    is_alike = seen.heads[entry] == head and seen.lengths[entry] == length
                    if is_alike and _same_after_head(words, start, seen.starts[entry], length):
                        code, recurred = slots[slot] - 1, recurred + 1
                        break
                    slot = (slot + np.uint64(1)) & last_slot
                slots[slot] = code + 1
            if code == count:
                seen.starts[count], seen.lengths[count], seen.heads[count] = start, length, head
                count += 1
        codes[row] = code
    return count


@inlined
def copy_spans(words: Words, starts: Places, ends: Places, offsets: Places, copied: Words) -> None:
    """Writes the spans end to end, and where each one ends. It may write eight bytes past the last."""
    offsets[0] = offset = 0
    for row in range(len(starts)):
        start, length = starts[row], ends[row] - starts[row]
        copied[np.uint64(offset)] = _head(words, start, length)
        at = length - 8
        while at > 0:
            copied[np.uint64(offset + at)] = words[np.uint64(start + at)]
            at -= 8
        offset += length
        offsets[row + 1] = offset
