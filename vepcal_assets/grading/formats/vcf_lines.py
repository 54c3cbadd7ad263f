"""A VCF's records as bytes. Only their tabs and line ends are found, so most are never parsed."""

from collections.abc import Callable, Collection, Generator, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vepcal_assets.errors import VepcalError
from vepcal_assets.files import streams
from vepcal_assets.files.stretches import between, cut
from vepcal_assets.grading.block import concatenated
from vepcal_assets.grading.formats.vcf_header import Header
from vepcal_assets.stats.inputs import Bools, Ints

Text = NDArray[np.uint8]
CHROM, POS, ID, REF, ALT, INFO = 0, 1, 2, 3, 4, 7
_SEARCHED_AT_ONCE = 1_000_000  # bytes
_TAB, _RETURN = ord("\t"), ord("\r")


class Lines:
    """Some whole lines. A record is one that has a VCF's eight columns."""

    def __init__(self, data: Text, ending: str) -> None:
        self.size, self._buffer = len(data), pa.py_buffer(data)
        steps = range(0, len(data), _SEARCHED_AT_ONCE)
        marks = np.concatenate(
            [np.flatnonzero(data[at : at + _SEARCHED_AT_ONCE] <= _RETURN) + at for at in steps]
        )
        kinds = data[marks]
        wanted = (kinds == _TAB) | (kinds == ord(ending[-1]))
        if not wanted.all():
            marks, kinds = marks[wanted], kinds[wanted]
        self.is_ended = data[-1] == ord(ending[-1])
        if not self.is_ended:
            marks, kinds = np.append(marks, len(data)), np.append(kinds, 0)

        last_marks = np.flatnonzero(kinds != _TAB)
        first_marks = np.concatenate([[0], last_marks[:-1] + 1])
        starts = np.concatenate([[0], marks[last_marks[:-1]] + 1])
        self.count, self.last_tabs = len(starts), int(last_marks[-1] - first_marks[-1])
        is_comment = data[starts] == ord("#")
        is_record: Bools = (last_marks - first_marks >= INFO) & ~is_comment & (data[starts] != _TAB)
        self.rows: Ints = np.flatnonzero(is_record) + 1  # until `read_parts` adds the lines before
        self.irregular = [
            at + 1
            for at in np.flatnonzero(~is_record & ~is_comment).tolist()
            if bytes(data[starts[at] : marks[last_marks[at]]]).strip(b" \t\r\x1a")
        ]
        self._starts, self._marks, self._first_marks = starts[is_record], marks, first_marks[is_record]
        ends = marks[self._first_marks + INFO]
        self._info_ends = ends - (data[ends - 1] == _RETURN)
        self._data, self._ends = data, marks[last_marks[is_record]]

    def column(self, position: int, records: Ints | slice = slice(None)) -> pa.Array:
        return cut(self._buffer, *self._bounds(position, records))

    def samples(self, rows: Ints) -> Iterator[tuple[int, str]]:
        """Those of these rows that are here, each with its FORMAT and samples."""
        for at in np.flatnonzero(np.isin(self.rows, rows)):
            text = bytes(self._data[self._info_ends[at] + 1 : self._ends[at]])
            yield int(self.rows[at]), text.decode(errors="replace").rstrip("\r")

    def info_holds(self, pattern: str) -> Bools:
        """The pattern may start at the tab before INFO, and is also found in the columns that follow."""
        return np.asarray(pc.match_substring_regex(self._from_each_info, pattern))

    def with_info(self, additions: pa.Array, replaced: Collection[str]) -> bytes:
        """The lines with text added to each record's INFO, and without the keys that it replaces.

        Each addition starts with a semicolon.
        """
        starts, ends = self._bounds(INFO)
        cuts = np.maximum(starts, ends - (self._data[ends - 1] == ord(";")))
        if replaced:
            # Earlier grades are at the end of INFO, and mostly alike, so only distinct endings are rewritten.
            keys = f"[\t;](?:{'|'.join(replaced)})="
            first = np.asarray(pc.find_substring_regex(self._from_each_info, keys))
            tail_starts = np.where(first < 0, cuts, np.minimum(starts - 1 + first, cuts))
            tails = pc.dictionary_encode(cut(self._buffer, tail_starts, cuts))
            others = pc.replace_substring_regex(tails.dictionary, f"{keys}[^;]*", "").take(tails.indices)
            cuts, additions = (
                np.maximum(starts, tail_starts),
                pc.binary_join_element_wise(others, additions, ""),
            )
        is_empty = cuts - starts <= (self._data[np.minimum(starts, self.size - 1)] == ord("."))
        cuts[is_empty] = starts[is_empty]
        if is_empty.any():
            additions = pc.if_else(is_empty, pc.ascii_ltrim(additions, ";"), additions)
            additions = pc.if_else(pc.and_(is_empty, pc.equal(additions, "")), ".", additions)
        if (cuts == ends).all():
            kept = between(self._buffer, np.concatenate([[0], ends, [self.size]]))
        else:
            kept = cut(self._buffer, np.append(0, ends), np.append(cuts, self.size))
        return concatenated(kept, pa.concat_arrays([additions, pa.array([""])]))

    @cached_property
    def _from_each_info(self) -> pa.Array:
        """From the tab before each INFO to the next. Searching those is quicker than copying the cells."""
        starts, _ = self._bounds(INFO)
        return between(self._buffer, np.append(starts - 1, self.size)).view(pa.binary())

    def _bounds(self, position: int, records: Ints | slice = slice(None)) -> tuple[Ints, Ints]:
        following = self._first_marks[records] + position
        starts = self._marks[following - 1] + 1 if position else self._starts[records]
        return starts, self._info_ends[records] if position == INFO else self._marks[following]


@dataclass(frozen=True)
class Part:
    """Some lines, and which of their records have to be parsed."""

    lines: Lines
    parsed: Bools
    annotated: Bools  # of a record that is not parsed: it has entries, none of them missense

    @classmethod
    def whole(cls, lines: Lines) -> Part:
        return cls(lines, *np.ones((2, len(lines.rows)), bool))


def read_parts(header: Header, sift: Callable[[Lines], Part], size: int) -> Generator[Part]:
    """All that follows the header, about `size` bytes at a time."""
    done = len(header.lines)
    for block in streams.line_blocks(header.path, skip_lines=done, size=size):
        lines = Lines(np.frombuffer(block, np.uint8), header.ending)
        ends_in_data = not lines.is_ended and lines.count in (*lines.rows[-1:], *lines.irregular[-1:])
        if ends_in_data and lines.last_tabs < header.lines[-1].rstrip().count("\t"):
            raise VepcalError(
                f"{header.path}, row {done + lines.count} has fewer columns than the header, and no line "
                "ending. The file seems to be cut off. Copy or download it again."
            )
        lines.rows, lines.irregular = lines.rows + done, [row + done for row in lines.irregular]
        done += lines.count
        yield sift(lines)
