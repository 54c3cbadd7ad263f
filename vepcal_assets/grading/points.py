"""The points and the note that each row gets, once `decide` has spoken."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.decide import CaseScores, Decision, doubts_about_splicing, most_damaging_cases
from vepcal_assets.annotation.entries import UNNAMED
from vepcal_assets.annotation.lists import filled, firsts
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.grading.block import REASON_TEXTS, Grades
from vepcal_assets.stats.inputs import Floats, Ints, sign
from vepcal_assets.thresholds.scales import Scale

SPLICING_UNKNOWN = "nothing is known about splicing"
_NAMED_IN_NOTES = ("gene", "transcript", "change")


class Awarding:
    """What the grades of all predictors on one block share."""

    def __init__(self, decision: Decision, scores: Mapping[str, CaseScores], *, has_model: bool) -> None:
        self._decision, self._scores, self._has_model = decision, scores, has_model
        self._splicing = doubts_about_splicing(decision)
        entries = decision.entries
        is_checked = entries.by_variant.any((entries.residue > 0) | entries.has_whole_prediction)
        self._unchecked = ~is_checked[decision.cases] & (self._splicing == Reason.NONE)

    def grades(self, scale: Scale, reasons: Ints, *, looked_up: bool) -> Grades:
        """`reasons` are those that bar rows, whatever their score."""
        first = self._scores[scale.inputs[0].name]
        names = _names(self._decision, first.entry, looked_up=looked_up)
        scores, mildest, gravest = (self._score(scale, shift) for shift in (0, -1, 1))
        awards = scale.rules.award(mildest, gravest, names["gene"], names["protein"])
        rows, cases = most_damaging_cases(self._decision, awards.points, scores, scale.damaging)
        is_free = reasons[rows] == Reason.NONE
        rows, cases = rows[is_free], cases[is_free]

        without_score = Reason.NONE if scale.joint else first.reason  # a joint score's note names its members
        withheld = np.where(awards.points < 0, self._splicing, without_score)[cases]
        points, row_scores = np.full((2, len(reasons)), np.nan)
        points[rows], row_scores[rows] = np.where(withheld, np.nan, awards.points[cases]), scores[cases]
        notes = reasons.astype(np.int64)
        notes[rows] = np.where(withheld, withheld, len(Reason) + cases)

        # With a file's own scores and no model, the summary says it once for all rows.
        remarks = pc.if_else(self._unchecked & (looked_up or self._has_model), SPLICING_UNKNOWN, None)
        earned = _joined(*(_as_name(names[part]) for part in _NAMED_IN_NOTES), awards.remarks, remarks)
        of_members = [_joined(*map(self._reasons_of_member, scale.inputs))] if scale.joint else []
        texts = pc.coalesce(*of_members, awards.reasons, earned)
        return Grades(points, row_scores, notes, pa.concat_arrays([REASON_TEXTS, texts]))

    def _score(self, scale: Scale, shift: int) -> Floats:
        """The score, or a joint one's members, moved by `shift` margins of rounding towards damaging."""
        if scale.joint:
            return scale.joint.score({member.name: self._score(member, shift) for member in scale.members})
        cases = self._scores[scale.name]
        return cases.score + shift * sign(scale.damaging) * cases.margin

    def _reasons_of_member(self, member: Scale) -> pa.Array:
        """Such as "no score (revel)"."""
        texts = pc.binary_join_element_wise(REASON_TEXTS, f" ({member.name})", "")
        return texts.take(self._scores[member.name].reason)


def _names(decision: Decision, scoring: Ints, *, looked_up: bool) -> dict[str, pa.Array]:
    """Each case's gene, and the transcript, protein and change of the entry that gave its score."""
    entries, offers = decision.entries, decision.offers

    def of_scoring(cells: pa.Array) -> pa.Array:
        return cells.take(pa.array(scoring, mask=scoring < 0))

    def of_any(cells: pa.Array) -> pa.Array:
        """A score file such as CADD's says nothing of the protein, so another entry has to."""
        if cells.null_count == len(cells):
            return of_scoring(cells)
        best = firsts(offers.case, ~filled(cells)[offers.entry], entries.mark[offers.entry])
        return pc.coalesce(of_scoring(cells), cells.take(offers.entry[best]))

    genes = entries.gene.take(decision.cases)
    return {
        "gene": pc.if_else(pc.equal(genes, UNNAMED), of_scoring(entries.gene), genes),
        "protein": of_any(entries.protein),
        "transcript": of_any(entries.transcript) if looked_up else of_scoring(entries.transcript),
        "change": of_any(entries.change) if looked_up else pa.nulls(len(genes), pa.string()),
    }


def _as_name(cells: pa.Array) -> pa.Array:
    """A gene or an id as it may stand in a note: one word, which no spreadsheet runs as a formula."""
    coded = pc.dictionary_encode(cells)
    names = pc.utf8_trim(pc.replace_substring_regex(coded.dictionary, r"[^\w.:*@-]+", "/"), "/-@")
    return pc.if_else(pc.equal(names, ""), None, names).take(coded.indices)


def _joined(*parts: pa.Array) -> pa.Array:
    """The parts that each case has, between semicolons; null if it has none."""
    # Arrow drops a row that has no part at all, so each starts with an empty one.
    text = pc.utf8_slice_codeunits(pc.binary_join_element_wise("", *parts, "; ", null_handling="skip"), 2)
    return pc.if_else(pc.equal(text, ""), None, text)
