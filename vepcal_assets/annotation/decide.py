"""The rule, sentence by sentence, in the order of docs/grading.md.

Grading, lookups and the cohort all use it. It reads the table that `joining.joined` makes, in which the lower
mark is the better and the lower effect the graver. A null effect is one below MISSENSE: a stop gained or
lost, a lost start, a splice site, or an effect that cannot be read. An entry is `own` if the graded file has
it, and else comes from a score file, the transcript model or dbNSFP's lists.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vepcal_assets.annotation.effects import MISSENSE, NOT_MISSENSE, UNKNOWN_EFFECT, UNREADABLE, matching
from vepcal_assets.annotation.entries import ANOTHER, UNNAMED, Entries, Flaw
from vepcal_assets.annotation.groups import Groups
from vepcal_assets.annotation.lists import firsts
from vepcal_assets.annotation.marks import MANE_PLUS_CLINICAL, MANE_SELECT
from vepcal_assets.annotation.reasons import OVERRULED, Reason
from vepcal_assets.files.coded import Coded
from vepcal_assets.stats.inputs import Bools, Direction, Floats, Ints, sign

_VEPS_MARGIN = 0.005
# SpliceAI's two limits are those of Walker et al. 2023. Pangolin's scores are read on the same scale.
DELTA_RULED_OUT, DELTA_PREDICTED, DBSCSNV_PREDICTED = 0.1, 0.2, 0.6


class Offers(NamedTuple):
    """The entries whose scores may serve each case."""

    case: Ints
    entry: Ints
    deciding: Bools


@dataclass(frozen=True)
class Decision:
    """A case is one variant in one gene in which it is missense. Each case can get a grade."""

    entries: Entries
    cases: Ints  # an entry of each case, which has its variant and gene
    offers: Offers
    rows: Ints  # the file's rows that have a case, each as often as it has one
    cases_of_rows: Ints  # that case
    reasons: Ints  # for each of the file's rows, the `Reason` that it has no case


@dataclass(frozen=True)
class CaseScores:
    """One predictor's score for each case."""

    score: Floats  # NaN with a reason
    margin: Floats  # how far it may be from its value before it was rounded
    entry: Ints  # that gave it, or -1
    reason: Ints


def decide(entries: Entries, row_count: int) -> Decision:
    mark, effect = mark_and_effect_in_each_gene(entries)
    effect = overruled_if_of_no_gene(entries, mark, effect)
    effect = overruled_by_overlapping_genes(entries, mark, effect)
    graded = in_best_marked_genes(entries, mark, effect)

    cases, rows, cases_of_rows = _cases(entries, graded)
    offers = entries_with_a_say_in_the_score(entries, cases)
    reasons = reasons_of_rows(entries, effect, graded, row_count)
    return Decision(entries, cases, offers, rows, cases_of_rows, reasons)


# 1. The effect. Each entry is given the mark and the effect that decide in its gene.


def mark_and_effect_in_each_gene(entries: Entries) -> tuple[Ints, Ints]:
    """In each gene the MANE transcripts decide, else the canonical one, else all: their gravest effect."""
    has_a_say = entries.own | (entries.effect != UNKNOWN_EFFECT)
    mark = as_one_mane(entries.mark)
    best_mark = entries.by_gene.lowest(mark, among=has_a_say)
    return best_mark, entries.by_gene.lowest(entries.effect, among=has_a_say & (mark == best_mark))


def overruled_if_of_no_gene(entries: Entries, mark: Ints, effect: Ints) -> Ints:
    """A transcript with no gene of its own, such as a readthrough, yields to every better-marked one."""
    genes = Coded.of(entries.gene)
    is_readthrough = matching(genes.values, r"^\w+-[A-Z]")  # two symbols, as in RPS10-NUDT3
    is_readthrough &= ~matching(genes.values, "^HLA-")
    is_bare_id = matching(genes.values, r"^ENSG\d")
    of_no_gene = entries.in_gene(ANOTHER) | genes.spread(is_readthrough | is_bare_id)
    is_outranked = mark > entries.by_variant.lowest(mark)
    return np.where(of_no_gene & is_outranked & (effect == MISSENSE), NOT_MISSENSE, effect)


def overruled_by_overlapping_genes(entries: Entries, mark: Ints, effect: Ints) -> Ints:
    """A null effect in another gene counts too, if its transcript is marked at least as well."""
    is_null, own_mark = entries.effect < MISSENSE, as_one_mane(entries.mark)
    mark_of_null = entries.by_variant.lowest(own_mark, among=is_null)
    null_effect = entries.by_variant.lowest(entries.effect, among=is_null & (own_mark == mark_of_null))
    return np.where((effect == MISSENSE) & (mark_of_null <= mark), null_effect, effect)


def in_best_marked_genes(entries: Entries, mark: Ints, effect: Ints) -> Bools:
    """A row is graded if it is missense itself and in its gene. Of several genes, the best marked count."""
    is_missense = entries.own & (entries.effect == MISSENSE) & (effect == MISSENSE)
    return np.asarray(is_missense & (mark == entries.by_variant.lowest(mark, among=is_missense)))


def rows_of_an_unknown_mane(decision: Decision) -> Ints:
    """A file may name a MANE transcript that cannot be told from the others. Then none may decide."""
    entries, cases = decision.entries, decision.cases
    has_a_mane = entries.by_gene.lowest(entries.mark) <= MANE_PLUS_CLINICAL
    is_unknown = entries.by_gene.any(entries.mark_is_unmatched) & ~has_a_mane
    return decision.rows[is_unknown[cases[decision.cases_of_rows]]]


def reasons_of_rows(entries: Entries, effect: Ints, graded: Bools, count: int) -> Ints:
    """Each line outweighs those before it."""
    own, row = entries.own, entries.row
    is_missense = own & (entries.effect == MISSENSE)
    gravest = Groups(row + 1).lowest(effect, among=is_missense)
    reasons = np.full(count, Reason.UNKNOWN_EFFECT)
    reasons[row[own & (entries.effect != UNKNOWN_EFFECT)]] = Reason.NOT_MISSENSE
    reasons[row[own & (entries.effect == UNREADABLE)]] = Reason.UNREADABLE_EFFECT
    reasons[row[is_missense]] = OVERRULED[gravest[is_missense]]
    reasons[row[graded]] = Reason.NONE
    return reasons


# 2. The score


def entries_with_a_say_in_the_score(entries: Entries, cases: Ints) -> Offers:
    """Scores count on the gene's missense transcripts. The best-marked of those are the deciding ones."""
    may_be_missense = (entries.effect == MISSENSE) | (~entries.own & (entries.effect == UNKNOWN_EFFECT))
    case, entry = _in_the_gene(entries, cases, may_be_missense)
    mark = as_one_mane(entries.mark[entry])
    return Offers(case, entry, deciding=mark == Groups(case).lowest(mark))


def deciding_scores(decision: Decision, predictor: str, damaging: Direction) -> CaseScores:
    """A deciding transcript's own score counts, MANE Select's first. Failing that, the most damaging does."""
    entries, (case, entry, deciding) = decision.entries, decision.offers
    scores, flaws = entries.score(predictor), entries.flaw(predictor)
    mildness = -sign(damaging) * scores[entry]
    mark = entries.mark[entry]
    best = firsts(  # in each case, by the first of these in which two offers differ:
        case,
        np.isnan(mildness),  # one that has a score,
        ~deciding,  # a deciding transcript,
        deciding & (mark != MANE_SELECT),  # MANE Select,
        mildness,  # the more damaging score,
        mark,  # and for the note, the better mark
    )
    chosen = entry[best]  # every case has an offer, which is its own entry
    has_score = ~np.isnan(scores[chosen])

    reason = np.full(len(decision.cases), Reason.NO_SCORE)
    reason[case[flaws[entry] == Flaw.CODE_FOR_MISSING]] = Reason.CODE_FOR_MISSING
    reason[has_score] = Reason.NONE
    # An unreadable score may be the one that counts, so no other takes its place.
    reason[case[flaws[entry] == Flaw.UNREADABLE]] = Reason.UNREADABLE_SCORE
    return CaseScores(
        score=np.where(reason == Reason.NONE, scores[chosen], np.nan),
        margin=np.where(flaws[chosen] == Flaw.TWO_DECIMALS, _VEPS_MARGIN, 0),
        entry=np.where(has_score, chosen, -1),
        reason=reason,
    )


# 3. Several genes


def most_damaging_cases(
    decision: Decision, points: Floats, scores: Floats, damaging: Direction
) -> tuple[Ints, Ints]:
    """A row that is missense in several equally marked genes gets the most damaging of their grades."""
    rows, cases = decision.rows, decision.cases_of_rows
    best = firsts(rows, -points[cases], -sign(damaging) * scores[cases])  # by points, and then by score
    return rows[best], cases[best]


# 4. Splicing. A missense score cannot see it, so any doubt about it withholds BP4.


def doubts_about_splicing(decision: Decision) -> Ints:
    """For each case, the `Reason` to withhold BP4. Each line outweighs those before it."""
    entries, cases = decision.entries, decision.cases
    delta, dbscsnv = entries.delta_score, entries.dbscsnv_score

    def in_any_gene(holds: Bools) -> Bools:
        return entries.by_variant.any(holds)[cases]

    reasons = np.full(len(cases), Reason.NONE)
    reasons[in_any_gene(entries.splice_region) & ~predicted_for_the_gene(decision)] = Reason.SPLICE_REGION
    reasons[in_any_gene(delta > DELTA_RULED_OUT)] = Reason.SPLICING_NOT_RULED_OUT
    reasons[in_any_gene((delta >= DELTA_PREDICTED) | (dbscsnv >= DBSCSNV_PREDICTED))] = Reason.SPLICING
    is_unreadable = (delta > 1) | (dbscsnv > 1)  # no real score is
    reasons[in_any_gene(is_unreadable)] = Reason.SPLICING_UNREADABLE
    return reasons


def predicted_for_the_gene(decision: Decision) -> Bools:
    """Only a whole prediction for the graded gene can clear a splice region. One that names none may be.

    Its score is not looked at here, as one that is not low withholds BP4 by itself.
    """
    entries, cases = decision.entries, decision.cases
    could_clear = entries.has_whole_prediction & entries.by_variant.any(entries.splice_region)
    case, entry = _in_the_gene(entries, cases, could_clear)
    genes, predicted = entries.gene.take(cases[case]), entries.splicing_genes.take(entry)
    is_predicted = np.zeros(len(cases), bool)
    for at, gene, named in zip(case, genes.to_pylist(), predicted.to_pylist(), strict=True):
        if named is None or gene == UNNAMED or set(gene.split(";")) & set(named.split(";")):
            is_predicted[at] = True
    return is_predicted


# 5. Rounding. How it is recognised is in grading/plausibility.py.


def points_of_rounded(low: Floats, high: Floats) -> Floats:
    """A rounded score earns the points that every score which rounds to it would earn.

    `low` and `high` are the points of the two ends of those scores.
    """
    weaker = np.where(np.abs(low) < np.abs(high), low, high)
    return np.where(low * high < 0, 0, weaker)


def _cases(entries: Entries, graded: Bools) -> tuple[Ints, Ints, Ints]:
    """Numbers the cases and their rows, as `Decision` has them. It decides nothing."""
    cases = entries.by_gene.one_of_each(graded)
    case_of_entry = np.searchsorted(cases, entries.by_gene.first(graded))
    of_rows = Groups(entries.row + 1, case_of_entry).one_of_each(graded)  # an entry for each row in each case
    return cases, entries.row[of_rows], case_of_entry[of_rows]


def as_one_mane(marks: Ints) -> Ints:
    """Select and Plus Clinical have the same say."""
    return np.where(marks == MANE_SELECT, MANE_PLUS_CLINICAL, marks)


def _in_the_gene(entries: Entries, cases: Ints, chosen: Bools) -> tuple[Ints, Ints]:
    """Each case beside its variant's chosen entries in its gene. An unnamed gene may be any."""
    ours, theirs = entries.by_variant.pairs(cases, np.flatnonzero(chosen))
    gene, is_unnamed = entries.by_gene.numbers, entries.in_gene(UNNAMED)
    fits = (gene[ours] == gene[theirs]) | is_unnamed[ours] | is_unnamed[theirs]
    return np.searchsorted(cases, ours[fits]), theirs[fits]
