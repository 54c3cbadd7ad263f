"""Which gene a symbol or an id stands for."""

import re
from collections import defaultdict
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from vepcal_assets.transcripts.stored import chromosome_number

_ID = re.compile(
    r"(?:HGNC[:_ ]?)+(?P<hgnc>\d+)"
    r"|(?:(?:GENE ?ID|NCBI ?(?:GENE)?|ENTREZ)[:_ ]?|LOC)?(?P<ncbi>\d+)(?:\.0)?"
    r"|(?:ENSEMBL:)?ENSG(?P<ensembl>\d+)(?:\.\d+(?:_\d+)?)?"
)
_PREFIXES = {"hgnc": "HGNC:", "ncbi": "GeneID:", "ensembl": "ENSG"}
_FLANK = 5000  # bases beyond a gene's ends, within which VEP still names it


class Match(StrEnum):
    CURRENT = "current symbol"
    ID = "id"
    SYNONYM = "synonym"
    AMBIGUOUS = "ambiguous"
    UNKNOWN = "unknown"


class Identity(NamedTuple):
    symbol: str | None  # the current one; None if the name is ambiguous or unknown
    match: Match
    candidates: tuple[str, ...] = ()  # the genes that share an ambiguous name


def plain_id(name: str) -> str | None:
    """A gene's id in one spelling. A bare number is NCBI's.

    >>> [plain_id(name) for name in ("hgnc:HGNC:1100", "672", "ENSG00000012048.24", "BRCA1")]
    ['HGNC:1100', 'GeneID:672', 'ENSG00000012048', None]
    """
    found = _ID.fullmatch(name.upper())
    return _PREFIXES[found.lastgroup] + found[found.lastgroup] if found and found.lastgroup else None


class Genes:
    def __init__(self, rows: pa.RecordBatch) -> None:
        self._rows = rows
        self._symbols: list[str] = rows["gene"].to_pylist()
        self._row_of = {symbol.upper(): row for row, symbol in enumerate(self._symbols)}

    def identify(self, name: str, at: tuple[str, int] | None = None) -> Identity:
        """The gene of a name in any letter case. A current symbol wins over another gene's synonym.

        A synonym may also be the symbol of a gene that the model lacks. So give the variant's chromosome
        and position where they are known: a synonym then counts only for a gene that lies there.
        """
        name = name.strip().upper()
        if name in self._row_of:
            return Identity(self._symbols[self._row_of[name]], Match.CURRENT)
        if name.startswith(("NM_", "ENST")):
            genes, match = self._by_transcript.get(name.partition(".")[0], set()), Match.ID
        elif gene_id := plain_id(name):
            genes, match = self._by_id.get(gene_id, set()), Match.ID
        else:
            genes, match = self._by_synonym.get(name, set()), Match.SYNONYM
            genes = {gene for gene in genes if at is None or self._lies_at(gene, *at)}
        if len(genes) > 1:
            return Identity(None, Match.AMBIGUOUS, tuple(sorted(genes)))
        return Identity(next(iter(genes)), match) if genes else Identity(None, Match.UNKNOWN)

    def symbols(self, names: pa.Array) -> pa.Array:
        """Each name's current symbol; null where it is ambiguous or unknown."""
        coded = names.dictionary_encode()
        symbols = [self.identify(name).symbol for name in coded.dictionary.to_pylist()]
        return pa.array(symbols, pa.string()).take(coded.indices)

    def _lies_at(self, gene: str, chrom: str, position: int) -> bool:
        number, start, end = self._spans[self._row_of[gene.upper()]]
        return number == chromosome_number(chrom) and start - _FLANK <= position <= end + _FLANK

    @cached_property
    def _spans(self) -> list[tuple[int, int, int]]:
        columns = (self._rows[name].to_pylist() for name in ("chrom", "gene_start", "gene_end"))
        return list(zip(*columns, strict=True))

    @cached_property
    def _by_id(self) -> dict[str, set[str]]:
        return self._by_member("ids")

    @cached_property
    def _by_transcript(self) -> dict[str, set[str]]:
        return {
            accession.partition(".")[0]: {symbol}
            for column in ("refseq", "ensembl")
            for symbol, accession in zip(self._symbols, self._rows[column].to_pylist(), strict=True)
            if accession
        }

    @cached_property
    def _by_synonym(self) -> dict[str, set[str]]:
        return self._by_member("synonyms")

    def _by_member(self, column: str) -> dict[str, set[str]]:
        genes = defaultdict(set)
        for symbol, members in zip(self._symbols, self._rows[column].to_pylist(), strict=True):
            for member in members:
                genes[member].add(symbol)
        return genes
