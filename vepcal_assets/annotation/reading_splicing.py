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
from vepcal_assets.annotation.splicing import Splicing
from vepcal_assets.config.predictors import field_name
from vepcal_assets.stats.inputs import Bools, Ints


def with_splicing(
    entries: Entries, reading: Reading, predictions: Cells, is_own: Callable[[str], Bools]
) -> Entries:
    """`predictions` gives those columns with decimal points, and `is_own` the lines that they are for."""
    columns = reading.columns
    states, genes = _states_in_words(reading), reading.first_of(())
    parts = [header for header in columns.predictions if splicing.is_part(header)]
    low_parts = np.zeros(len(entries), np.int64)
    for header in columns.predictions:
        cells = predictions(header)
        state, named = splicing.read_predictions(header, cells.take(reading.lines))
        # Any prediction can withhold points. Only one for this allele and transcript can clear it.
        clears = (
            (state == Splicing.CLEAR) & is_own(header)[reading.lines] & filled(reading.spread(header, cells))
        )
        if header in parts:  # it takes each of SpliceAI's four scores that the file has
            low_parts += clears
            clears &= (low_parts >= min(len(parts), 4)) & splicing.can_clear(parts)
        state[(state == Splicing.CLEAR) & ~clears] = Splicing.UNKNOWN
        states, genes = np.maximum(states, state), pc.coalesce(genes, named)
    genes = pc.coalesce(genes, without_repeats(reading.first_of(columns.predicted_genes)))
    return replace(entries, splice_region=_in_a_region(reading), splicing=states, splicing_genes=genes)


def _in_a_region(reading: Reading) -> Bools:
    columns, in_region = reading.columns, np.zeros(len(reading.lines), bool)
    for header in (*columns.consequences, *columns.other_consequences):
        in_region |= matching(reading.column(header), splicing.IN_A_REGION)
    for header in columns.splice_regions:
        in_region |= matching(reading.column(header), splicing.FLAGGED)
    return in_region


def _states_in_words(reading: Reading) -> Ints:
    """What ANNOVAR's Func and free remarks say."""
    columns, states = reading.columns, np.full(len(reading.lines), Splicing.UNKNOWN)
    for header in (*columns.regions, *columns.other_consequences):
        if field_name(header).startswith("func"):
            states[matching(reading.column(header), r"(^|[;,])splicing")] = Splicing.PREDICTED
    for header in columns.remarks:
        states = np.maximum(states, splicing.quoted_predictions(reading.cells(header).take(reading.lines)))
    return states
