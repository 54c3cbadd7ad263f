"""Gene symbols: a variant's own, which may be several, and a user's gene set."""

import re
from collections.abc import Collection, Set
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vepcal_assets.errors import VepcalError
from vepcal_assets.files.keys import HEADERS
from vepcal_assets.files.opening import open_table
from vepcal_assets.stats.inputs import Bools, Ints

# As in "NM_000527.5(LDLR)", and "LDLR (NM_000527.5)" or ANNOVAR's "LDLR(dist=5)".
_TRANSCRIPT_BEFORE = re.compile(r"(?:[NX][MR]_|ENST)[\d.]+ ?\(([\w.-]+)\)")
_TRANSCRIPT_AFTER = re.compile(r"(?<=\w)(?: *\([^()]*\)|[ _/-]+(?:[NX][MR]_|ENST)\d[\d.]*)")
_ID = re.compile(r"(HGNC|GeneID|NCBIGene|NCBI|Entrez|Ensembl)(: ?\w+)+", re.IGNORECASE)
_SEPARATOR = re.compile("[|;,&]")
_MONTH = "jan|feb|mar|mrz|apr|may|mai|jun|jul|aug|sept?|oct|okt|nov|dec|dez"
# What a spreadsheet makes of SEPT9 or MARCH1: 9-Sep, Sep-09, 2026-09-09 or the day number 46274.
_DATE = re.compile(
    rf"\d+[-./ ]+({_MONTH})\b.*|({_MONTH})[-./ ]\d+|\d+[-./]\d+[-./]\d+.*|4\d{{4}}", re.IGNORECASE
)


def is_date(symbol: str) -> bool:
    return bool(_DATE.fullmatch(symbol))


@lru_cache(maxsize=100_000)
def symbols(cell: str) -> Set[str]:
    """The symbols in a cell such as "BRCA1;BRCA1" or ClinVar's "ABC1-AS1:902|ABC1:901". An id stays whole.

    >>> sorted(symbols("ABC1:901, HGNC:1100"))
    ['ABC1', 'HGNC:1100']
    """
    if cell.isalnum():  # as nearly all are
        return frozenset([cell])
    if "(" in cell or "_" in cell or "ENST" in cell:
        cell = _TRANSCRIPT_AFTER.sub("", _TRANSCRIPT_BEFORE.sub(r"\1", cell))
    names = frozenset(map(str.strip, _SEPARATOR.split(cell)))
    if ":" in cell:
        names = frozenset(name if _ID.fullmatch(name) else name.partition(":")[0].strip() for name in names)
    return names - {"", "."}


def settled(genes: pd.Series[Any]) -> tuple[pd.Series[str], list[str]]:
    """Each cell's distinct symbols, joined by "|", and the symbols dropped as a spreadsheet's dates."""
    codes, cells = pd.factorize(genes)
    spellings: dict[str, str] = {}
    lists = [{spellings.setdefault(s.upper(), s) for s in symbols(cell)} for cell in cells.tolist()]
    damaged = set(filter(is_date, spellings.values()))
    tidy = pd.array(["|".join(sorted(listed - damaged)) or None for listed in lists], dtype="str")
    return pd.Series(tidy.take(codes, allow_fill=True), index=genes.index), sorted(damaged)


def union(genes: pd.Series[str], variants: pd.Series[str]) -> pd.Series[str]:
    """For each row, the genes of all the rows of its variant."""
    pairs = pd.DataFrame({"variant": variants, "gene": genes + "|"}).dropna().drop_duplicates()
    joined = pairs.groupby("variant")["gene"].sum().str.removesuffix("|")
    return joined.reindex(variants).set_axis(variants.index)


def all_symbols(genes: pd.Series[str]) -> set[str]:
    return {symbol for cell in genes.dropna().unique().tolist() for symbol in cell.upper().split("|")}


def in_genes(genes: pd.Series[str], wanted: Collection[str]) -> Bools:
    """Whether any of each variant's settled symbols is among these upper-case ones."""
    codes, cells = pd.factorize(genes)
    return np.array([*(any(s in wanted for s in cell.upper().split("|")) for cell in cells.tolist()), False])[
        codes
    ]


def gene_codes(genes: pd.Series[str]) -> tuple[Ints, pd.Index[str]]:
    """A number for each variant's gene, -1 where it is unknown or one of several, and the genes' symbols."""
    return pd.factorize(genes.where(~genes.str.contains("|", regex=False)), sort=True)


def gene_set(given: tuple[str, ...] | Path) -> set[str]:
    """The upper-case symbols of `cohort.genes`: a list, or a file of them with or without a header."""
    if isinstance(given, Path):
        groups = HEADERS["gene"]
        table = open_table(given, [name for names in groups for name in names], header_optional=True)
        column = table.find_first(groups, option="a file that has only one")
        cells = table.read([column] if column else table.columns).melt()["value"].dropna().tolist()
    else:
        cells = list(given)
    wanted = {symbol.strip('"') for cell in cells for symbol in symbols(str(cell).replace("\t", ","))}
    if damaged := sorted(filter(is_date, wanted)):
        raise VepcalError(
            f"{given if isinstance(given, Path) else 'cohort.genes'} has {', '.join(map(repr, damaged))}: "
            "probably gene symbols that a spreadsheet turned into dates. Type the symbols again, as text."
        )
    return {symbol.upper() for symbol in wanted}
