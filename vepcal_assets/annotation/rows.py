"""What `decide` makes of each row, for tables of labels and of scores, which get no points."""

from collections.abc import Mapping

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
)
from vepcal_assets.annotation.entries import joined
from vepcal_assets.annotation.lists import Lists, firsts
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.annotation.reasons import OVERRULED, Reason
from vepcal_assets.annotation.scores import Scores, scored_entries
from vepcal_assets.files.cells import as_arrow, keep_most_damaging
from vepcal_assets.stats.inputs import Direction, Floats, Ints


def decided(reading: Reading, variants: Ints, scores: Mapping[str, Scores]) -> Decision:
    """`variants` has the same number for the lines of one variant. Each line is a row."""
    own = reading.entries(np.arange(len(variants)), variants)
    if not reading.columns.of_effects:
        own["effect"] = MISSENSE
    return decide(joined(scored_entries(reading, own, scores), file_gives_effects=True), len(variants))


def effects_of_lines(reading: Reading) -> Ints:
    """Each line's effect by its own transcripts alone."""
    if len(reading.lines) == reading.count:
        return reading.effects
    numbers = np.arange(reading.count)
    return _effects_of_rows(
        reading, decide(joined([reading.entries(numbers, numbers)], file_gives_effects=True), reading.count)
    )


def described(reading: Reading, decision: Decision) -> tuple[pa.Array, pa.Array]:
    """Each row's consequence and protein change, such that the two agree on the effect that was decided."""
    speaking, effects = _speaking_entries(reading), _effects_of_rows(reading, decision)
    consequences, changes = reading.consequences.take(speaking), reading.changes.take(speaking)
    if reading.columns.positions:
        offers = decision.offers[decision.offers["deciding"]]
        deciding = offers.assign(change=decision.entries["change"].array.take(offers["entry"].to_numpy()))
        placed = decision.rows.merge(deciding[deciding["change"].str.contains(r"\d")], on="case")
        changes = pc.coalesce(_listed_by_row(placed["row"], placed["change"], reading.count, ";"), changes)
    stands = effects == agreed(consequence_effects(consequences), change_effects(changes))
    return pc.if_else(stands, consequences, pa.array(EFFECTS).take(effects)), changes


def scores_of_rows(decision: Decision, predictor: str, damaging: Direction) -> Floats:
    """The score that grading takes for each row. Of several genes' scores, it is the most damaging."""
    of_cases = deciding_scores(decision, predictor, damaging)["score"].to_numpy()
    scores = np.full(len(decision.reasons), np.nan)
    keep_most_damaging(scores, decision.rows["row"].to_numpy(), of_cases[decision.rows["case"]], damaging)
    return scores


def genes_of_rows(decision: Decision) -> pd.Series[str]:
    """The genes in which each row would be graded, joined by "|"."""
    pairs = decision.rows.merge(decision.cases, left_on="case", right_index=True)
    pairs = pairs[pairs["gene"].str.contains(r"\w")].sort_values("gene")
    genes = _listed_by_row(pairs["row"], pairs["gene"].astype("str"), len(decision.reasons), "|")
    return pd.Series(pd.array(genes, dtype="str"))


def _listed_by_row(rows: pd.Series[int], cells: pd.Series[str], count: int, separator: str) -> pa.Array:
    distinct = pd.DataFrame({"row": rows, "cell": cells}).drop_duplicates().sort_values("row", kind="stable")
    owners = distinct["row"].to_numpy()
    lists = Lists(as_arrow(distinct["cell"]), owners, np.bincount(owners, minlength=count))
    return pc.replace_substring(lists.joined(lists.members, np.ones(len(owners), bool)), ";", separator)


def _speaking_entries(reading: Reading) -> Ints:
    """The entry that stands for each line: its best-marked missense one, else its gravest."""
    return firsts(reading.lines, reading.effects != MISSENSE, reading.effects, reading.marks)


def _effects_of_rows(reading: Reading, decision: Decision) -> Ints:
    effects = reading.effects[_speaking_entries(reading)]
    overruling = np.full(len(Reason), NOT_MISSENSE)
    overruling[[*OVERRULED[:MISSENSE], Reason.NONE]] = range(MISSENSE + 1)
    return np.where(effects == MISSENSE, overruling[decision.reasons], effects)
