"""How the thresholds by gene differ between two releases."""

from collections.abc import Iterator, Sequence

import pandas as pd

from vepcal_assets.assets.step import Outputs
from vepcal_assets.release.report import words
from vepcal_assets.release.result import GeneMoves, Notice, NoticeKind
from vepcal_assets.stats.points import LEVELS
from vepcal_assets.storage.releases import Release

_COLUMNS = {points: f"threshold_{points:+}" for points in sorted(LEVELS)}


def gene_tables(release: Release, outputs: Outputs, predictor: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The release's thresholds and the staged ones, with a row for each gene."""
    columns = ["gene", *_COLUMNS.values()]
    before = pd.read_csv(
        release.file(f"tables/{predictor}_gene_thresholds.csv"),
        usecols=columns,
        converters={"gene": lambda symbol: symbol.removeprefix("'")},  # which `write_csv` may have added
    )
    now = outputs[f"{predictor}/gene_thresholds"].table("gene_thresholds", columns)
    return before.set_index("gene"), now.set_index("gene")


def gene_moves(before: pd.DataFrame, now: pd.DataFrame) -> list[GeneMoves]:
    """The levels at which a gene's threshold differs. A gene that a table lacks has no threshold in it."""
    before, now = before.align(now, join="outer", axis="index")
    found = []
    for points, column in _COLUMNS.items():
        had, has = before[column].notna(), now[column].notna()
        moves = GeneMoves.of(
            points=points,
            before=had.sum(),
            now=has.sum(),
            moved=(had & has & (before[column] != now[column])).sum(),
            lost=(had & ~has).sum(),
            gained=(has & ~had).sum(),
        )
        if moves.moved or moves.lost or moves.gained:
            found.append(moves)
    return found


def gene_notices(title: str, levels: Sequence[GeneMoves]) -> Iterator[Notice]:
    """The levels that no gene has any longer, and those that no gene had."""
    for moves in levels:
        lead = f"{title}, by gene: {words.level(moves.points)}"
        if not moves.now:
            text = f"{lead} in every gene ({words.counted(moves.before, 'gene')} had it)."
            yield Notice(kind=NoticeKind.LEVEL_LOST, text=text)
        elif not moves.before:
            yield Notice(kind=NoticeKind.LEVEL_GAINED, text=f"{lead} in {words.counted(moves.now, 'gene')}.")
