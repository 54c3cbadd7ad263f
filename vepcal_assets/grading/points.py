"""The points and the note that each row gets, once `decide` has spoken."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.decide import Decision, most_damaging_cases
from vepcal_assets.annotation.entries import UNNAMED
from vepcal_assets.annotation.lists import firsts
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.files.cells import as_arrow
from vepcal_assets.grading.block import REASON_TEXTS, Grades
from vepcal_assets.stats.inputs import Ints
from vepcal_assets.thresholds.scales import Scale


def grades_of(
    scale: Scale, decision: Decision, cases: pd.DataFrame, reasons: Ints, *, looked_up: bool
) -> Grades:
    """`reasons` bar rows. `cases` has each case's score, entry, reason, splicing and remark.

    Before it was rounded, the score lay within `margin` of `middle`. A joint score has `members_reasons`.
    """
    scores, names = (
        cases["score"].to_numpy(),
        _names(decision, cases["entry"].to_numpy(), looked_up=looked_up),
    )
    awards = scale.rules.award(
        cases["middle"].to_numpy(), cases["margin"].to_numpy(), names["gene"], names["protein"]
    )
    chosen = most_damaging_cases(decision, awards.points, scores, scale.damaging)
    chosen = chosen[reasons[chosen["row"]] == Reason.NONE]
    rows, at = chosen["row"].to_numpy(), chosen["case"].to_numpy()

    withheld = np.where(awards.points < 0, cases["splicing"], cases["reason"])[at]
    points, row_scores, notes = (
        np.full(len(reasons), np.nan),
        np.full(len(reasons), np.nan),
        reasons.astype(np.int64),
    )
    points[rows], row_scores[rows] = np.where(withheld, np.nan, awards.points[at]), scores[at]
    notes[rows] = np.where(withheld, withheld, len(Reason) + at)

    parts = [_as_name(names[part]) for part in ("gene", "transcript", "change")]
    parts += [awards.remarks, as_arrow(cases["remark"])]
    earned = pc.utf8_slice_codeunits(pc.binary_join_element_wise("", *parts, "; ", null_handling="skip"), 2)
    of_members = [as_arrow(cases["members_reasons"])] if scale.joint else []
    texts = pc.coalesce(*of_members, awards.reasons, pc.if_else(pc.equal(earned, ""), None, earned))
    return Grades(points, row_scores, notes, pa.concat_arrays([REASON_TEXTS, texts]))


def _names(decision: Decision, scoring: Ints, *, looked_up: bool) -> dict[str, pa.Array]:
    """Each case's gene, and the transcript, protein and change of the entry that gave its score."""
    entries, offers = decision.entries, decision.offers

    def of_scoring(name: str) -> pa.Array:
        return as_arrow(entries[name]).take(pa.array(scoring, mask=scoring < 0))

    def of_best_marked(name: str) -> pa.Array:
        """A score file such as CADD's says nothing of the protein, so another entry has to."""
        named = offers[entries[name].notna().to_numpy()[offers["entry"]]]
        best = named.iloc[firsts(named["case"].to_numpy(), named["mark"])].set_index("case")["entry"]
        return as_arrow(entries[name]).take(pa.array(best.reindex(decision.cases.index).astype("Int64")))

    genes = as_arrow(decision.cases["gene"])
    names = {"gene": pc.if_else(pc.equal(genes, UNNAMED), of_scoring("gene"), genes)}
    names["protein"] = pc.coalesce(of_scoring("protein"), of_best_marked("protein"))
    if not looked_up:
        return names | {"transcript": of_scoring("transcript"), "change": pa.nulls(len(genes), pa.string())}
    return names | {
        name: pc.coalesce(of_scoring(name), of_best_marked(name)) for name in ("transcript", "change")
    }


def _as_name(cells: pa.Array) -> pa.Array:
    """A gene or an id as it may stand in a note: one word, which no spreadsheet runs as a formula."""
    coded = pc.dictionary_encode(cells)
    names = pc.utf8_trim(pc.replace_substring_regex(coded.dictionary, r"[^\w.:*@-]+", "/"), "/-@")
    return pc.if_else(pc.equal(names, ""), None, names).take(coded.indices)
