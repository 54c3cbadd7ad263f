"""The points and the note that each variant gets from the scores that it is offered."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.lists import firsts
from vepcal_assets.grading import splicing
from vepcal_assets.grading.block import REASON_TEXTS, Grades
from vepcal_assets.grading.reasons import Reason
from vepcal_assets.grading.transcripts import matches
from vepcal_assets.grading.variants import Offers, Variants
from vepcal_assets.stats.inputs import Ints, sign
from vepcal_assets.thresholds.scales import Scale

_SPLICING_UNKNOWN = "nothing is known about splicing"


def grades_of(
    scale: Scale,
    variants: Variants,
    offers: Offers,
    reasons: Ints,
    faults: Ints,
    proteins: pa.Array | None,
    splice_states: Callable[[], Ints],
) -> Grades:
    """Each item gets the grade of its gene, or the most damaging grade of its genes."""
    places = offers.places
    chosen = variants.entries.choose(places, offers.offered, offers.scores, scale.damaging)
    accessions = None if proteins is None else proteins.take(places.entries[chosen])
    awards = scale.award(offers.scores[chosen], places.genes.take(chosen), accessions)

    # An unreadable score may be the one that counts, so no other takes its place.
    reasons = np.where((reasons == Reason.NONE) & (faults != Reason.CODE_FOR_MISSING), faults, reasons)
    items, groups = variants.candidates
    awarded, pairs = matches(variants.entries.groups[places.entries[chosen]], groups)
    items = items[pairs]
    best = firsts(items, -awards.points[awarded], -sign(scale.damaging) * offers.scores[chosen[awarded]])
    best = best[reasons[items[best]] == Reason.NONE]
    items, awarded = items[best], awarded[best]
    at = chosen[awarded]

    points, scores = np.full((2, len(reasons)), np.nan)
    points[items], scores[items] = awards.points[awarded], offers.scores[at]
    notes = np.where(reasons, reasons, np.where(faults, faults, Reason.NO_SCORE)).astype(np.int64)
    notes[items] = len(Reason) + np.arange(len(items))
    parts = [_as_name(places.genes.take(at)), _as_name(places.transcripts.take(at))]
    if offers.changes is not None:
        parts.append(_as_name(offers.changes.take(at)))
    parts.append(awards.remarks.take(awarded))
    if offers.changes is not None:
        parts.append(pc.if_else(splice_states()[items] <= splicing.REGION, _SPLICING_UNKNOWN, None))
    if (benign := items[points[items] < 0]).size:
        for state, reason in ((splicing.PREDICTED, Reason.SPLICING), (splicing.REGION, Reason.SPLICE_REGION)):
            withheld = benign[splice_states()[benign] == state]
            points[withheld], notes[withheld] = np.nan, reason
    earned = pc.utf8_slice_codeunits(pc.binary_join_element_wise("", *parts, "; ", null_handling="skip"), 2)
    texts = pc.coalesce(awards.reasons.take(awarded), pc.if_else(pc.equal(earned, ""), None, earned))
    return Grades(points, scores, notes, pa.concat_arrays([REASON_TEXTS, texts]))


def _as_name(cells: pa.Array) -> pa.Array:
    """A gene or an id as it may stand in a note: one word, which no spreadsheet runs as a formula."""
    if cells.null_count == len(cells):
        return cells
    coded = pc.dictionary_encode(cells)
    names = pc.replace_substring_regex(coded.dictionary, r"[^\w.:*@-]+", "/")
    return pc.utf8_trim(names, "/-@").take(coded.indices)
