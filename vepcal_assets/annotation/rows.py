"""What `decide` makes of each row, for tables of labels and of scores, which get no points."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.decide import Decision, decide, deciding_scores
from vepcal_assets.annotation.effects import (
    EFFECTS,
    MISSENSE,
    NOT_MISSENSE,
    agreed,
    change_effects,
    consequence_effects,
    matching,
)
from vepcal_assets.annotation.groups import Groups
from vepcal_assets.annotation.joining import joined
from vepcal_assets.annotation.lists import Lists, filled, firsts
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.annotation.reasons import OVERRULED, Reason
from vepcal_assets.annotation.scores import Scores, scored_entries
from vepcal_assets.files.cells import keep_most_damaging
from vepcal_assets.stats.inputs import Direction, Floats, Ints


def decided(reading: Reading, scores: Mapping[str, Scores]) -> Decision:
    """Each line is a row."""
    own = reading.entries(np.arange(reading.count))
    if not reading.columns.of_effects:
        own = replace(own, effect=np.full(len(own), MISSENSE))
    return decide(joined(scored_entries(reading, own, scores), file_gives_effects=True), reading.count)


def effects_of_lines(reading: Reading) -> Ints:
    """Each line's effect by its own transcripts alone."""
    if len(reading.lines) == reading.count:
        return reading.effects
    entries = joined([reading.entries(np.arange(reading.count))], file_gives_effects=True)
    return _effects_of_rows(reading, decide(entries, reading.count))


def described(reading: Reading, decision: Decision) -> tuple[pa.Array, pa.Array]:
    """Each row's consequence and protein change, such that the two agree on the effect that was decided."""
    speaking, effects = _speaking_entries(reading), _effects_of_rows(reading, decision)
    consequences, changes = reading.consequences.take(speaking), reading.changes.take(speaking)
    if reading.columns.positions:
        entries, offers = decision.entries, decision.offers
        is_placed = offers.deciding & matching(entries.change, r"\d")[offers.entry]
        of_rows = pd.DataFrame({"row": decision.rows, "case": decision.cases_of_rows})
        placed = of_rows.merge(pd.DataFrame({"case": offers.case, "entry": offers.entry})[is_placed])
        listed = _listed_by_row(
            placed["row"].to_numpy(), entries.change.take(placed["entry"].to_numpy()), reading.count
        )
        changes = pc.coalesce(listed, changes)
    stands = effects == agreed(consequence_effects(consequences), change_effects(changes))
    return pc.if_else(stands, consequences, pa.array(EFFECTS).take(effects)), changes


def deciding_effects(decision: Decision) -> Ints:
    """For each row that is missense itself, the effect that decides its variant."""
    overruling = np.full(len(Reason), NOT_MISSENSE)
    overruling[[*OVERRULED[:MISSENSE], Reason.NONE]] = range(MISSENSE + 1)
    return overruling[decision.reasons]


def scores_of_rows(decision: Decision, predictor: str, damaging: Direction) -> Floats:
    """The score that grading takes for each row. Of several genes' scores, it is the most damaging."""
    of_cases = deciding_scores(decision, predictor, damaging).score
    scores = np.full(len(decision.reasons), np.nan)
    keep_most_damaging(scores, decision.rows, of_cases[decision.cases_of_rows], damaging)
    return scores


def genes_of_rows(decision: Decision) -> pd.Series[str]:
    """The genes in which each row would be graded, joined by "|"."""
    genes = decision.entries.gene.take(decision.cases[decision.cases_of_rows])
    order = np.asarray(pc.sort_indices(genes), np.int64)
    order = order[matching(genes, r"\w")[order]]
    listed = _listed_by_row(decision.rows[order], genes.take(order), len(decision.reasons))
    return pd.Series(pd.array(pc.replace_substring(listed, ";", "|"), dtype="str"))


def _listed_by_row(rows: Ints, cells: pa.Array, count: int) -> pa.Array:
    """Each row's distinct cells, joined by ";"."""
    distinct = Groups(rows, cells).one_of_each(filled(cells))
    distinct = distinct[np.argsort(rows[distinct], kind="stable")]
    lists = Lists(cells.take(distinct), rows[distinct], np.bincount(rows[distinct], minlength=count))
    return lists.joined(lists.members, np.ones(len(distinct), bool))


def _speaking_entries(reading: Reading) -> Ints:
    """The entry that stands for each line: its best-marked missense one, else its gravest."""
    return firsts(reading.lines, reading.effects != MISSENSE, reading.effects, reading.marks)


def _effects_of_rows(reading: Reading, decision: Decision) -> Ints:
    effects = reading.effects[_speaking_entries(reading)]
    return np.where(effects == MISSENSE, deciding_effects(decision), effects)
