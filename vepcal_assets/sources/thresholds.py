"""A lab's or a panel's own thresholds: the table that `vepcal thresholds` writes, as people edit it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vepcal_assets.cohort.genes import is_date, symbols
from vepcal_assets.config.predictors import CATALOGUE, NAME_PATTERN, catalogue_key, plain_name, why_unfit
from vepcal_assets.errors import VepcalError, did_you_mean
from vepcal_assets.files.cells import NUMBER, as_arrow, as_text, bad_cell
from vepcal_assets.files.keys import HEADERS as KEY_HEADERS
from vepcal_assets.files.opening import open_table
from vepcal_assets.stats.inputs import Direction, sign
from vepcal_assets.stats.points import EVIDENCE, LEVELS

Cuts = dict[int, float]  # points -> inclusive score

HEADERS: dict[str, list[tuple[str, ...]]] = {
    "predictor": [("predictor", "tool")],
    "gene": [*KEY_HEADERS["gene"], ("gene_name", "hgnc_symbol")],
    "points": [("points",), ("evidence", "strength", "level")],
    "threshold": [("threshold", "cutoff")],
    "damaging": [("damaging",)],
    "column": [("column",)],
    "lowest": [("lowest",)],
    "highest": [("highest",)],
    "combine": [("combine",)],
}
_REQUIRED = ("predictor", "points", "threshold")
_EVERY_GENE = {"", "all", "any", "allgenes", "genomewide", "default"}
_NAMED_LEVELS = {plain_name(name): points for points, name in EVIDENCE.items()} | {"pp3": 1, "bp4": -1}
_SYMBOL = re.compile(r"[A-Z][A-Z0-9-]{1,14}|[A-Za-z]{2,7}\d+[A-Za-z]?\d*|C[\dXY]+orf\d+")
_OPERATORS = {">=": 1, "\N{GREATER-THAN OR EQUAL TO}": 1, "<=": -1, "\N{LESS-THAN OR EQUAL TO}": -1}
_OPERATOR = f"^({'|'.join(_OPERATORS)}) *"


@dataclass(frozen=True)
class OwnThresholds:
    """One predictor's rows of the table."""

    name: str  # the catalogue's name for it, if it has one
    damaging: Direction
    general: Cuts  # from rows without a gene
    by_gene: dict[str, Cuts]  # by upper-case symbol or accession; these replace `general` whole
    column: str | None  # the header of its scores, where the table gives one
    limits: tuple[float, float] | None
    combine: str | None = None  # the members of a joint score, in words


def read_thresholds(path: Path) -> list[OwnThresholds]:
    cells = _cells(path)
    for role in ("predictor", "points"):
        _refuse(
            path, cells[role], cells[role].isna() & cells["threshold"].notna(), "is empty. Fill in each row."
        )
    rows = pd.DataFrame(
        {role: column for role, column in cells.items() if role in ("gene", "damaging", "column", "combine")}
        | {role: _numbers(path, cells[role]) for role in ("lowest", "highest") if role in cells}
        | {
            "name": _names(path, cells["predictor"]),
            "points": _points(path, cells["points"]),
            "threshold": _numbers(path, cells["threshold"].str.replace(_OPERATOR, "", regex=True)),
            "operator": cells["threshold"].str[:2].str.extract(_OPERATOR)[0].map(_OPERATORS),
        }
    ).reindex(columns=["name", *HEADERS, "operator"])
    if rows["threshold"].isna().all():
        raise VepcalError(f"{path} has no thresholds in column {cells['threshold'].name!r}.")
    return [_of_predictor(path, str(name), own, cells) for name, own in rows.groupby("name", sort=False)]


def _cells(path: Path) -> dict[str, pd.Series[str]]:
    """Each role's text, under the file's own header."""
    table = open_table(path, [name for groups in HEADERS.values() for names in groups for name in names])
    found = {
        role: table.find_first(names, option="a table that has only one") for role, names in HEADERS.items()
    }
    if missing := [role for role in _REQUIRED if not found[role]]:
        raise VepcalError(
            f"{path} has no column headed {' or '.join(missing)}. A table of thresholds has predictor, "
            'points and threshold, and may have gene. "vepcal thresholds" prints one.'
        )
    # Thresholds for one gene would be applied to all, were its column passed over.
    if not found["gene"]:
        others = [column for column in table.columns if column not in found.values()]
        for header, cells in table.read(table.columns)[others].items():
            if re.search(r"(?i)gene(?!r)|symbol", str(header)) or _holds_genes(as_arrow(cells).to_pylist()):
                raise VepcalError(
                    f'{path} has a column {header!r}. If it holds genes, head it "gene". If not, remove it.'
                )
    headers = {role: header for role, header in found.items() if header}
    frame = table.read(headers.values())
    # An apostrophe is how a spreadsheet is told that a cell is text.
    return {
        role: as_text(as_arrow(frame[header]), frame.index).str.removeprefix("'").rename(header)
        for role, header in headers.items()
    }


def _holds_genes(cells: list[str | None]) -> bool:
    named = [cell for cell in cells if cell and plain_name(cell) not in {*_EVERY_GENE, *_NAMED_LEVELS}]
    return sum(all(map(_SYMBOL.fullmatch, symbols(cell))) for cell in named) * 2 > len(named)


def _refuse(path: Path, cells: pd.Series[str], faulty: pd.Series[bool], fault: str) -> None:
    if faulty.any():
        raise bad_cell(path, cells[faulty.index].fillna(""), int(np.argmax(faulty)), fault)


def _names(path: Path, cells: pd.Series[str]) -> pd.Series[str]:
    spellings = {plain_name(entry.title): key for key, entry in CATALOGUE.items()}
    names = cells.map(
        {
            cell: catalogue_key(cell) or spellings.setdefault(plain_name(cell), cell)
            for cell in cells.dropna().unique()
        }
    ).astype("str")
    unfit = cells.notna() & ~names.str.fullmatch(NAME_PATTERN)
    _refuse(path, cells, unfit, "cannot name a predictor. Use up to 50 letters, digits, - and _.")
    return names


def _as_numbers(cells: pd.Series[str]) -> pd.Series[float]:
    text = cells.str.replace("[\N{MINUS SIGN}\N{EN DASH}]", "-", regex=True).str.replace(",", ".")
    return text.where(text.str.match(NUMBER)).astype(float)


def _numbers(path: Path, cells: pd.Series[str]) -> pd.Series[float]:
    numbers = _as_numbers(cells)
    fault = (
        "is not one number. A score that equals a threshold reaches it, so give the first score that counts."
    )
    _refuse(path, cells, cells.notna() & ~np.isfinite(numbers), fault)
    return numbers


def _points(path: Path, cells: pd.Series[str]) -> pd.Series[float]:
    named = cells.map({cell: _NAMED_LEVELS.get(plain_name(cell)) for cell in cells.dropna().unique()})
    points = _as_numbers(cells).fillna(named.astype(float))
    fault = 'is not a level. Use 1, 2, 3, 4 or 8, negative for BP4, or a name such as "PP3_Moderate".'
    _refuse(path, cells, cells.notna() & ~points.isin(LEVELS), fault)
    return points


def _of_predictor(
    path: Path, name: str, rows: pd.DataFrame, cells: Mapping[str, pd.Series[str]]
) -> OwnThresholds:
    def stated(role: str) -> Any:
        given = rows[role].dropna().unique().tolist()
        if len(given) > 1:
            raise VepcalError(
                f"{path}, column {cells[role].name!r} differs among the rows of {name}. Keep one value."
            )
        return given[0] if given else None

    entry, column = CATALOGUE.get(name), stated("column")
    if entry and column and (reason := why_unfit(column, name)):
        raise VepcalError(f"{path}: {name} cannot be read from column {column!r}, as {reason}.")
    lowest, highest = stated("lowest"), stated("highest")
    limits = (lowest, highest) if None not in (lowest, highest) else entry.limits if entry else None
    if limits:
        outside = (rows["threshold"] < limits[0]) | (rows["threshold"] > limits[1])
        fault = f"is outside {name}'s limits, {limits[0]:g} to {limits[1]:g}. Was its decimal point lost?"
        _refuse(path, cells["threshold"], outside, fault)

    by_gene = _cuts_by_gene(path, name, rows)
    if "damaging" in cells:
        rows = rows.assign(damaging=rows["damaging"].str.lower())
    damaging = _direction(path, name, stated("damaging"), by_gene)
    reversed_sign = rows["operator"] * np.sign(rows["points"]) * sign(damaging) < 0
    _refuse(
        path, cells["threshold"], reversed_sign, f"points the wrong way, as {damaging} scores are damaging."
    )
    for gene, cuts in by_gene.items():
        _require_order(f"{path}: {name}{f' in {gene!r}' if gene else ''}", cuts, damaging)
    return OwnThresholds(name, damaging, by_gene.pop("", {}), by_gene, column, limits, stated("combine"))


def _cuts_by_gene(path: Path, name: str, rows: pd.DataFrame) -> dict[str, Cuts]:
    """Rows for every gene are under "". A row without a threshold gives its gene no level."""
    found: dict[str, Cuts] = {}
    genes = rows["gene"].astype("str").fillna("")
    meanings = {cell: _genes(cell) for cell in genes.unique()}
    columns = (column.tolist() for column in (rows.index, genes, rows["points"], rows["threshold"]))
    for row, cell, points, cut in zip(*columns, strict=True):
        for gene in meanings[cell]:
            if gene not in found and is_date(gene):
                raise VepcalError(
                    f"{path}, row {row}: {cell!r} is probably a gene that a spreadsheet turned into a date. "
                    "Type the symbol again, as text."
                )
            cuts = found.setdefault(gene, {})
            if cut == cut and cuts.setdefault(int(points), cut) != cut:
                raise VepcalError(
                    f"{path}, row {row} gives {name} a second threshold for {points:+g} in "
                    f"{repr(gene) if gene else 'every gene'}. Keep one, or give each row its gene."
                )
    _refuse_gene_written_once(path, genes, found)
    return found


def _refuse_gene_written_once(path: Path, genes: pd.Series[str], found: Mapping[str, Cuts]) -> None:
    """A gene in a merged cell, or on its first row only, would pass its other thresholds to every gene."""
    first_empty = int(np.argmax(genes == ""))
    if (
        first_empty
        and (above := _genes(genes.iloc[first_empty - 1])[0])
        and not found[above].keys() & found[""].keys()
    ):
        raise VepcalError(
            f"{path}, row {genes.index[first_empty]} has no gene, and may be meant for {above!r} above it. "
            'Write the gene in each row, or "all" for every gene.'
        )


def _genes(cell: str) -> list[str]:
    return [""] if plain_name(cell) in _EVERY_GENE else sorted(symbols(cell.upper())) or [cell]


def _direction(path: Path, name: str, stated: str | None, by_gene: Mapping[str, Cuts]) -> Direction:
    entry = CATALOGUE.get(name)
    if entry and stated in (None, entry.damaging):
        return entry.damaging
    if entry:
        raise VepcalError(
            f"{path} says that {stated!r} scores of {name} are damaging, but {entry.damaging} ones are."
        )
    if stated in ("high", "low"):
        return "high" if stated == "high" else "low"
    # PP3 thresholds lie on the damaging side of BP4 ones, and stronger ones further out.
    rises = (cuts[max(cuts)] - cuts[min(cuts)] for cuts in by_gene.values() if cuts)
    if stated is None and (rise := next(filter(None, rises), None)):
        return "high" if rise > 0 else "low"
    raise VepcalError(
        f'{path}: {name} is not in the catalogue, so give it "high" or "low" in a column headed damaging.'
        + did_you_mean(name, CATALOGUE)
    )


def _require_order(where: str, cuts: Cuts, damaging: Direction) -> None:
    for lower, higher in pairwise(sorted(cuts)):
        gap = sign(damaging) * (cuts[higher] - cuts[lower])
        if gap < 0 or (gap == 0 and lower < 0 < higher):
            raise VepcalError(
                f"{where} has {cuts[lower]:g} for {lower:+} and {cuts[higher]:g} for {higher:+}, which are "
                f"out of order, as {damaging} scores are damaging. Look for a slip in a sign or a digit."
            )
