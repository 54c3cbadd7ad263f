"""A table's rows that are transcripts of one variant, but do not stand in one block or under one name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Columns, Headers
from vepcal_assets.annotation.decide import as_one_mane
from vepcal_assets.annotation.effects import MISSENSE, matching
from vepcal_assets.annotation.entries import unversioned
from vepcal_assets.annotation.lists import as_cells, firsts
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.files.streams import made_ahead
from vepcal_assets.grading.formats.table_alleles import Arrays
from vepcal_assets.stats.inputs import Bools, Ints

_SCATTERED_ROWS_AT_ONCE = 100_000
_NAME_ON_A_TRANSCRIPT = r"(?i)^([NX][MRP]_|ENS[TP])\d.*|^(.*[: (])?[cp]\..*"

Blocks = Iterable[tuple[Ints, Arrays]]  # row numbers, and those rows' cells


@dataclass(frozen=True)
class Scattered:
    """The rows of variants whose transcripts fall in several blocks. They are graded before the others."""

    rows: Ints  # ascending
    added: Sequence[pa.DictionaryArray]

    @classmethod
    def graded(
        cls, identities: Iterable[pa.Array], blocks: Blocks, grade: Callable[[Ints, Arrays], list[pa.Array]]
    ) -> Scattered:
        """`identities` name the variants in each of the `blocks`."""
        lots = [
            (rows, [*map(pc.dictionary_encode, grade(rows, cells))])  # coded, as there may be millions
            for rows, cells in made_ahead(_scattered_lots(identities, blocks))
        ]
        if not lots:
            return cls(np.zeros(0, np.int64), [])
        rows = np.concatenate([rows for rows, _ in lots])
        order = np.argsort(rows)
        columns = zip(*(added for _, added in lots), strict=True)
        return cls(rows[order], [pa.chunked_array(parts).combine_chunks().take(order) for parts in columns])

    def among(self, rows: Ints) -> tuple[Ints, list[pa.Array]]:
        """Those that are in a block, with their added cells."""
        first, after = np.searchsorted(self.rows, [rows[0], rows[-1] + 1])
        return self.rows[first:after], [cells[first:after].dictionary_decode() for cells in self.added]


def _scattered_lots(identities: Iterable[pa.Array], blocks: Blocks) -> Iterator[tuple[Ints, Arrays]]:
    """The scattered rows, some whole variants at a time."""
    hashes = [_hashes(names) for names in identities]
    of_blocks = pd.Series(np.concatenate([np.zeros(0, np.int64), *(pd.unique(h[h != 0]) for h in hashes)]))
    repeated = pd.Index(of_blocks[of_blocks.duplicated()].unique())
    if repeated.empty:
        return
    held, numbers, variants = [], [], []
    for (rows, cells), of_rows in zip(blocks, hashes, strict=True):
        variant = repeated.get_indexer(pd.Index(of_rows))
        is_scattered = variant >= 0
        held.append(
            pa.table({header: cells[header].cast(pa.string()) for header in cells}).filter(is_scattered)
        )
        numbers.append(rows[is_scattered])
        variants.append(variant[is_scattered])
    table, rows = pa.concat_tables(held), np.concatenate(numbers)
    lots = np.concatenate(variants) % (len(rows) // _SCATTERED_ROWS_AT_ONCE + 1)
    for positions in pd.Series(lots).groupby(lots).indices.values():
        lot = table.take(positions)
        yield rows[positions], {header: lot[header].combine_chunks() for header in lot.column_names}


class Unnamed:
    """Where nothing names the variants, rows that share their gene and place may be one variant's."""

    def __init__(self, columns: Columns, places: Headers, blocks: Blocks) -> None:
        self._columns, self._places = columns, places
        described: list[pd.DataFrame] = []
        for _, cells in blocks:
            if any(matching(as_cells(cells[header]), "[,;|]").any() for header in columns.marks):
                described = []  # a row that lists its transcripts is a whole variant
                break
            described.append(self._described(cells).drop_duplicates())
        self._best = _best_of_each(pd.concat(described)) if described else None

    def outranked(self, cells: Arrays) -> Bools:
        """The missense rows beside one that is better marked, or has a null effect on another transcript."""
        rows = self._described(cells)
        if self._best is None:
            return np.zeros(len(rows), bool)
        best = self._best.reindex(rows["name"]).reset_index()
        nulls = best[["first_null", "last_null"]]
        has_another_null = (nulls.notna() & nulls.ne(rows["transcript"], axis=0)).any(axis=1)
        has_another_null &= rows["name"].str.strip() != ""  # else nothing at all joins the two rows
        return np.asarray((rows["effect"] == MISSENSE) & ((best["mark"] < rows["mark"]) | has_another_null))

    def _described(self, cells: Arrays) -> pd.DataFrame:
        reading = Reading(self._columns, lambda h: as_cells(cells[h]), len(next(iter(cells.values()))))
        best = firsts(reading.lines, reading.marks, reading.effects)
        # One variant has another name on each transcript, so such names do not tell variants apart.
        places = (
            pc.replace_substring_regex(as_cells(cells[h]), _NAME_ON_A_TRANSCRIPT, "") for h in self._places
        )
        names = pc.binary_join_element_wise(
            reading.genes.take(best), *places, "", "\t", null_handling="replace"
        )
        described = {
            "name": names,
            "transcript": unversioned(reading.transcripts.take(best)),
            "mark": as_one_mane(reading.marks[best]),
            "effect": reading.effects[best],
        }
        return pd.DataFrame(pa.table(described).to_pandas())


def _best_of_each(rows: pd.DataFrame) -> pd.DataFrame:
    """By name: the best mark, and two of the transcripts that have it and a null effect."""
    rows = rows[rows["mark"] == rows.groupby("name")["mark"].transform("min")]
    rows = rows.assign(null=rows["transcript"].where(rows["effect"] < MISSENSE))
    by_name = rows.drop_duplicates(["name", "null"]).groupby("name")
    return by_name.agg(mark=("mark", "first"), first_null=("null", "first"), last_null=("null", "last"))


def _hashes(names: pa.Array) -> Ints:
    """A number for each name, and 0 for a missing one."""
    coded = pc.dictionary_encode(names)
    hashes = pd.util.hash_array(np.asarray(coded.dictionary), categorize=False).view(np.int64)
    return np.append(hashes, 0).take(np.asarray(coded.indices.fill_null(-1), np.int64))
