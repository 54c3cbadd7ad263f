"""Fills the entries' columns on splicing from a file's own cells."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from vepcal_assets.annotation import splicing
from vepcal_assets.annotation.effects import matching
from vepcal_assets.annotation.entries import Entries
from vepcal_assets.annotation.lists import filled, without_repeats
from vepcal_assets.annotation.reading import Cells, Reading
from vepcal_assets.config.predictors import field_name
from vepcal_assets.stats.inputs import Bools, Floats


def with_splicing(
    entries: Entries, reading: Reading, predictions: Cells, is_own: Callable[[str], Bools]
) -> Entries:
    """`predictions` gives those columns with decimal points, and `is_own` the lines that they are for."""
    columns, count = reading.columns, len(entries)
    deltas, of_dbscsnv = _scores_in_words(reading), [np.full(count, np.nan)]
    parts = [header for header in columns.predictions if splicing.is_part(header)]
    is_whole, own_parts, genes = np.zeros(count, bool), np.zeros(count, int), reading.first_of(())
    for header in columns.predictions:
        cells = predictions(header)
        scores, named = splicing.read_predictions(cells.take(reading.lines))
        (of_dbscsnv if splicing.is_of_dbscsnv(header) else deltas).append(scores)
        genes = pc.coalesce(genes, named)
        is_its_own = ~np.isnan(scores) & is_own(header)[reading.lines] & filled(reading.spread(header, cells))
        if header in parts:
            own_parts += is_its_own
        else:
            is_whole |= is_its_own
    if splicing.has_a_loss(parts):  # it takes each of SpliceAI's four scores that the file has
        is_whole |= own_parts >= min(len(parts), 4)
    return replace(
        entries,
        splice_region=_in_a_region(reading),
        delta_score=np.fmax.reduce(deltas),
        dbscsnv_score=np.fmax.reduce(of_dbscsnv),
        has_whole_prediction=is_whole,
        splicing_genes=pc.coalesce(genes, without_repeats(reading.first_of(columns.predicted_genes))),
    )


def _in_a_region(reading: Reading) -> Bools:
    columns, in_region = reading.columns, np.zeros(len(reading.lines), bool)
    for header in (*columns.consequences, *columns.other_consequences):
        in_region |= matching(reading.column(header), splicing.IN_A_REGION)
    for header in columns.splice_regions:
        in_region |= matching(reading.column(header), splicing.FLAGGED)
    return in_region


def _scores_in_words(reading: Reading) -> list[Floats]:
    """What free remarks quote, and the top score where ANNOVAR's Func says splicing."""
    columns, scores = reading.columns, [np.full(len(reading.lines), np.nan)]
    for header in (*columns.regions, *columns.other_consequences):
        if field_name(header).startswith("func"):
            scores.append(np.where(matching(reading.column(header), r"(^|[;,])splicing"), 1, np.nan))
    # A tool's name alone has its score in some other cell, which may not have been recognised.
    of_name_alone = np.nan if columns.predictions else splicing.UNREADABLE
    for remarks in map(reading.cells, columns.remarks):
        scores.append(splicing.quoted_predictions(remarks.take(reading.lines), of_name_alone=of_name_alone))
    return scores
