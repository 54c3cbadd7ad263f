"""Finds keys in an index, and reads only the blocks that can hold them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vepcal_assets.annotation.lists import spans
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.files.coded import Coded
from vepcal_assets.sources.scores import index
from vepcal_assets.sources.scores.index import IndexedFile
from vepcal_assets.sources.scores.keys import LETTER_BITS, NUMBER_BITS, SITE_SHIFT, Key, protein_key
from vepcal_assets.sources.scores.packing import NOT_PACKED, unpacked
from vepcal_assets.stats.inputs import Bools, Ints
from vepcal_assets.storage.store import Store

_NUMBER = (1 << NUMBER_BITS) - 1
_LETTERS = (1 << SITE_SHIFT) - 1


@dataclass(frozen=True)
class Pairs:
    """Pairs of a row that was asked about and a row of the index, at the same position."""

    asked: Ints
    rows: Ints
    difference: Ints  # the bits in which their keys differ

    @classmethod
    def joined(cls, parts: Sequence[Pairs]) -> Pairs:
        columns = np.concatenate(
            [np.zeros((3, 0), np.int64), *([p.asked, p.rows, p.difference] for p in parts)], 1
        )
        return cls(*columns)

    def __getitem__(self, chosen: Bools | Ints) -> Pairs:
        return Pairs(self.asked[chosen], self.rows[chosen], self.difference[chosen])

    @property
    def same_reference(self) -> Bools:
        return self.difference < 1 << LETTER_BITS

    def exact(self) -> Pairs:
        return self[self.difference == 0]


class _File:
    """One of an index's Parquet files. Each read opens it anew, so threads can share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with index.reading(path):
            self.metadata = pq.read_metadata(path)

    @cached_property
    def starts(self) -> Ints:
        groups = map(self.metadata.row_group, range(self.metadata.num_row_groups))
        return np.cumsum([0, *(group.num_rows for group in groups)])

    def read(self, groups: Iterable[int], columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        # Buffering ahead suits a remote store. On a disk it only hands each read to another thread.
        options = {"metadata": self.metadata, "pre_buffer": False, "page_checksum_verification": True}
        with index.reading(self.path), pq.ParquetFile(self.path, **options) as file:
            for group in groups:
                table = file.read_row_group(group, columns, use_threads=False)
                if len(table) != self.metadata.row_group(group).num_rows:
                    raise OSError("a page is missing")
                yield table

    def take(self, rows: Ints, columns: Sequence[str] | None = None) -> pa.Table:
        order = np.argsort(rows, kind="stable")
        bounds = np.searchsorted(rows[order], self.starts)

        def of_group(group: int, table: pa.Table) -> pa.Table:
            return table.take(rows[order[bounds[group] : bounds[group + 1]]] - self.starts[group])

        groups = np.flatnonzero(np.diff(bounds)).tolist() or [0]
        tables = map(of_group, groups, self.read(groups, columns), strict=True)
        return pa.concat_tables(tables).take(np.argsort(order))


class _Part:
    """One folder of an index."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files: dict[str, _File] = {}
        self.ranges = pa.concat_tables(self.file(index.RANGES).read([0])).combine_chunks()

    def file(self, name: str) -> _File:
        if name not in self._files:
            self._files[name] = _File(self.folder / name)
        return self._files[name]

    def accounts(self, rows: Ints) -> pa.Table:
        numbers = self.file(index.ROWS).take(rows, ["account"])["account"]
        return self.file(index.ACCOUNTS).take(np.asarray(numbers))

    def accounts_and_changes(self, rows: Ints) -> pa.Table:
        found = self.file(index.ROWS).take(rows, ["account", "packed_change"])
        packed = np.asarray(found["packed_change"])
        is_text = packed == NOT_PACKED
        texts = self.file(index.ROWS).take(rows[is_text], ["change"])["change"].combine_chunks()
        changes = pc.replace_with_mask(unpacked(packed), is_text, texts)
        return self.file(index.ACCOUNTS).take(np.asarray(found["account"])).append_column("change", changes)

    def find(self, kinds: Collection[str], names: pa.Array, keys: Ints) -> Iterator[Pairs]:
        """`keys` ascend, and have their name's position in `names` above their number."""
        codes = pc.index_in(self.ranges["name"], names)
        ranges = self.ranges.append_column("code", codes)
        ranges = ranges.filter(pc.and_(codes.is_valid(), pc.is_in(ranges["kind"], pa.array(kinds))))
        group, low, high, code = (
            np.asarray(ranges[name], np.int64) for name in ("group", "low", "high", "code")
        )
        # A block numbers its names in its own way, and this turns a key into the block's.
        shift = (low & ~_NUMBER) - (code << NUMBER_BITS)
        first = np.searchsorted(keys, (low - shift) & ~_LETTERS)
        after = np.searchsorted(keys, (high - shift) | _LETTERS, "right")
        wanted = np.flatnonzero(after > first)
        of_wanted = group[wanted]

        def in_block(number: int, block: pa.Table) -> Pairs:
            own = wanted[slice(*np.searchsorted(of_wanted, [number, number + 1]))]
            asked, of_range = spans(first[own], after[own])
            found = _pairs(keys[asked] + shift[own][of_range], block)
            return Pairs(asked[found.asked], found.rows, found.difference)

        groups = np.unique(of_wanted).tolist()
        return map(in_block, groups, self.file(index.KEYS).read(groups), strict=True)


def _pairs(asked: Ints, block: pa.Table) -> Pairs:
    keys = np.asarray(block["key"])
    first = np.searchsorted(keys, asked & ~_LETTERS)
    at_a_site = np.flatnonzero(keys.take(first, mode="clip") >> SITE_SHIFT == asked >> SITE_SHIFT)
    places, owners = spans(first[at_a_site], np.searchsorted(keys, asked[at_a_site] | _LETTERS, "right"))
    return Pairs(at_a_site[owners], np.asarray(block["row"])[places], keys[places] ^ asked[at_a_site[owners]])


class Search:
    """An index's folders as one, with their rows numbered straight through."""

    def __init__(self, files: Sequence[IndexedFile], store: Store) -> None:
        self._parts = [_Part(index.index_folder(store, file.folder)) for file in files]
        self._starts = np.cumsum([0, *(part.file(index.ROWS).metadata.num_rows for part in self._parts)])

    def at_sites(self, key: Key, assembly: Assembly | None) -> Pairs:
        """The rows at each allele's position, whatever their bases."""
        return self._find([index.ALLELE_KEY, str(assembly)], key)

    def gene_names(self) -> pa.Array:
        """The genes by which a protein-keyed index has rows."""
        names = [
            part.ranges.filter(pc.field("kind") == "gene")["name"].combine_chunks() for part in self._parts
        ]
        return pc.unique(pa.concat_arrays(names))

    def by_protein(
        self, proteins: Sequence[pa.Array], genes: pa.Array, changes: pa.Array, rows: Ints
    ) -> Pairs:
        """The rows with each change, by its accessions or gene. `rows` says whose each change is."""
        coded = Coded.of(changes)

        def find(kind: str, names: pa.Array) -> Pairs:
            key = protein_key(Coded.of(names), coded, by_gene=kind == "gene")
            return self._find([kind], key._replace(rows=rows[key.rows])).exact()

        by_accession = Pairs.joined([find("protein", names) for names in proteins])
        by_gene = find("gene", genes)
        # A match by accession is exact, so the gene's other isoforms do not add to it.
        return Pairs.joined([by_accession, by_gene[~np.isin(by_gene.asked, by_accession.asked)]])

    def _find(self, kinds: Collection[str], key: Key) -> Pairs:
        key = key.only(key.is_valid())
        names = Coded.of(key.names.values)
        keys = key.names.spread(names.codes.astype(np.int64) << NUMBER_BITS) + key.numbers
        order = np.argsort(keys, kind="stable")
        found = [
            Pairs(key.rows[order[pairs.asked]], pairs.rows + start, pairs.difference)
            for part, start in zip(self._parts, self._starts, strict=False)
            for pairs in part.find(kinds, names.values, keys[order])
        ]
        return Pairs.joined(found)

    def scores(self, scores_file: str, rows: Ints) -> pa.Table:
        """Each row's most damaging "score" and, if it has one for each transcript, their list: "listed"."""
        return self._take(rows, lambda part, own: part.file(scores_file).take(own))

    def describe(self, rows: Ints, *, with_changes: bool = True) -> pa.Table:
        """Each row's effect, marks, gene, protein and transcript, and its change, as the file spells them."""
        return self._take(rows, _Part.accounts_and_changes if with_changes else _Part.accounts)

    def _take(self, rows: Ints, read: Callable[[_Part, Ints], pa.Table]) -> pa.Table:
        of_part = np.searchsorted(self._starts, rows, "right") - 1
        tables = [
            read(self._parts[number], rows[of_part == number] - self._starts[number])
            for number in np.unique(of_part).tolist() or [0]
        ]
        return pa.concat_tables(tables).take(np.argsort(np.argsort(of_part, kind="stable"))).combine_chunks()
