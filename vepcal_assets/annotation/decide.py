"""The rule, sentence by sentence, in the order of docs/grading.md.

Grading, lookups and the cohort all use it. It reads the table that `entries.joined` makes, in which the lower
mark is the better and the lower effect the graver. A null effect is one below MISSENSE: a stop gained or
lost, a lost start, a splice site, or an effect that cannot be read.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vepcal_assets.annotation.effects import MISSENSE, NOT_MISSENSE, UNKNOWN_EFFECT, UNREADABLE
from vepcal_assets.annotation.entries import ANOTHER, UNNAMED, Flaw, flaw_of, in_same_variant, score_of
from vepcal_assets.annotation.lists import firsts
from vepcal_assets.annotation.marks import MANE_PLUS_CLINICAL
from vepcal_assets.annotation.reasons import OVERRULED, Reason
from vepcal_assets.annotation.splicing import Splicing
from vepcal_assets.stats.inputs import Direction, Floats, Ints, sign

_SPLICING_REASONS = {
    Splicing.PREDICTED: Reason.SPLICING,
    Splicing.UNREADABLE: Reason.SPLICING_UNREADABLE,
    Splicing.NOT_RULED_OUT: Reason.SPLICING_NOT_RULED_OUT,
}


@dataclass(frozen=True)
class Decision:
    """A case is one variant in one gene in which it is missense. Each case can get a grade."""

    entries: pd.DataFrame
    cases: pd.DataFrame  # variant, gene; numbered from 0
    rows: pd.DataFrame  # row, case: the cases of each of the file's rows
    reasons: Ints  # for each row, the `Reason` that it has no case
    offers: pd.DataFrame  # case, entry, deciding: the entries whose scores may serve each case


def decide(entries: pd.DataFrame, row_count: int) -> Decision:
    genes = overruled_by_overlapping_genes(overruled_if_nameless(effect_in_each_gene(entries)))
    of_rows = genes_of_missense_rows(entries, genes)
    graded = in_best_marked_genes(of_rows[of_rows["effect"] == MISSENSE])
    numbers, case = np.unique(graded["number"], return_inverse=True)
    cases = genes.iloc[numbers][["variant", "gene"]].reset_index(drop=True)
    rows = pd.DataFrame({"row": graded["row"].to_numpy(), "case": case})
    reasons = reasons_of_rows(entries, of_rows, rows, row_count)
    return Decision(entries, cases, rows, reasons, entries_with_a_say_in_the_score(entries, cases))


# 1. The effect


def effect_in_each_gene(entries: pd.DataFrame) -> pd.DataFrame:
    """In each gene the MANE transcripts decide, else the canonical one, else all: their gravest effect."""
    stated = entries.loc[
        entries["own"] | (entries["effect"] != UNKNOWN_EFFECT), ["variant", "gene", "mark", "effect"]
    ]
    # Select and Plus Clinical have the same say.
    stated["mark"] = np.maximum(stated["mark"], MANE_PLUS_CLINICAL)
    return _first_of_each(stated, ["variant", "gene"], by=["mark", "effect"]).reset_index(drop=True)


def overruled_if_nameless(genes: pd.DataFrame) -> pd.DataFrame:
    """A transcript that names no gene may be of any, so every better-marked one decides before it."""
    is_overruled = (genes["gene"] == ANOTHER) & (genes["effect"] == MISSENSE)
    is_overruled &= genes["mark"] > genes.groupby("variant")["mark"].transform("min")
    return genes.assign(effect=genes["effect"].mask(is_overruled, NOT_MISSENSE))


def overruled_by_overlapping_genes(genes: pd.DataFrame) -> pd.DataFrame:
    """A null effect in another gene counts too, if its transcript is marked at least as well."""
    nulls = _first_of_each(genes[genes["effect"] < MISSENSE], ["variant"], by=["mark", "effect"])
    null = nulls.set_index("variant")[["mark", "effect"]].reindex(genes["variant"]).set_axis(genes.index)
    is_overruled = (genes["effect"] == MISSENSE) & (null["mark"] <= genes["mark"])
    return genes.assign(effect=genes["effect"].mask(is_overruled, null["effect"]).astype(int))


def genes_of_missense_rows(entries: pd.DataFrame, genes: pd.DataFrame) -> pd.DataFrame:
    """Only a row that is missense itself gets a grade, which is that of its variant in its gene."""
    missense = entries.loc[entries["own"] & (entries["effect"] == MISSENSE), ["row", "variant", "gene"]]
    return missense.drop_duplicates().merge(genes.reset_index(names="number"), on=["variant", "gene"])


def in_best_marked_genes(missense: pd.DataFrame) -> pd.DataFrame:
    """Of several genes in which a variant is missense, only those that are marked best can give points."""
    return missense[missense["mark"] == missense.groupby("variant")["mark"].transform("min")]


def reasons_of_rows(entries: pd.DataFrame, of_rows: pd.DataFrame, graded: pd.DataFrame, count: int) -> Ints:
    own = entries.loc[entries["own"], ["row", "effect"]]
    overruling = of_rows.groupby("row")["effect"].min()
    reasons = np.full(count, Reason.UNKNOWN_EFFECT)
    reasons[own.loc[own["effect"] != UNKNOWN_EFFECT, "row"]] = Reason.NOT_MISSENSE
    reasons[own.loc[own["effect"] == UNREADABLE, "row"]] = Reason.UNREADABLE_EFFECT
    reasons[overruling.index] = OVERRULED[overruling]
    reasons[graded["row"]] = Reason.NONE
    return reasons


# 2. The score


def entries_with_a_say_in_the_score(entries: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """Scores count on the gene's missense transcripts. The best-marked of those is the deciding one."""
    may_be_missense = (entries["effect"] == MISSENSE) | (
        ~entries["own"] & (entries["effect"] == UNKNOWN_EFFECT)
    )
    offers = _in_the_gene(cases, entries.loc[may_be_missense, ["variant", "gene", "mark"]])
    offers["deciding"] = offers["mark"] == offers.groupby("case")["mark"].transform("min")
    return offers[["case", "entry", "mark", "deciding"]]


def deciding_scores(decision: Decision, predictor: str, damaging: Direction) -> pd.DataFrame:
    """Each case's score, its entry (or -1), and the `Reason` if there is none.

    The deciding transcript's own score counts. Failing that, the most damaging of the others does.
    """
    entries, offers = decision.entries, decision.offers
    given = entries.reindex(columns=[score_of(predictor), flaw_of(predictor)]).to_numpy()[offers["entry"]]
    offers = offers.assign(score=given[:, 0], flaw=np.nan_to_num(given[:, 1]))
    scored = offers[offers["score"].notna()]
    scored = scored.assign(is_other=~scored["deciding"], mildness=-sign(damaging) * scored["score"])
    best = _first_of_each(scored, ["case"], by=["is_other", "mildness", "mark"])
    found = best.set_index("case")[["score", "entry", "flaw"]].reindex(decision.cases.index)

    reasons = np.where(found["score"].isna(), Reason.NO_SCORE, Reason.NONE)
    coded = offers.loc[offers["flaw"] == Flaw.CODE_FOR_MISSING, "case"].to_numpy()
    reasons[coded[reasons[coded] == Reason.NO_SCORE]] = Reason.CODE_FOR_MISSING
    # An unreadable score may be the one that counts, so no other takes its place.
    reasons[offers.loc[offers["flaw"] == Flaw.UNREADABLE, "case"]] = Reason.UNREADABLE_SCORE
    score, entry = found["score"].where(reasons == Reason.NONE), found["entry"].fillna(-1).astype(int)
    return found.assign(score=score, entry=entry, reason=reasons)


# 3. Several genes


def most_damaging_cases(
    decision: Decision, points: Floats, scores: Floats, damaging: Direction
) -> pd.DataFrame:
    """A row that is missense in several equally marked genes gets the most damaging of their grades."""
    rows = decision.rows
    rows = rows.assign(
        mildness=-points[rows["case"]], mildness_of_score=-sign(damaging) * scores[rows["case"]]
    )
    return _first_of_each(rows, ["row"], by=["mildness", "mildness_of_score"])[["row", "case"]]


# 4. Splicing. What counts as a low prediction is in splicing.py.


def doubts_about_splicing(decision: Decision) -> Ints:
    """For each case, the `Reason` to withhold BP4. A missense score cannot see splicing (Walker et al. 2023).

    A prediction that is not low withholds it, whichever gene it is for. So does a splice region on any
    transcript, unless a low prediction for the graded gene clears it.
    """
    entries, cases = decision.entries, decision.cases
    reasons = np.zeros(len(cases), np.int64)
    in_region = in_same_variant(entries, entries["splice_region"])
    reasons[cases["variant"].isin(entries.loc[in_region, "variant"])] = Reason.SPLICE_REGION

    is_low = in_region & (entries["splicing"] == Splicing.CLEAR)
    low = _in_the_gene(cases, entries.loc[is_low, ["variant", "gene", "splicing_genes"]])
    for case, gene, named in zip(low["case"], low["gene_of_case"], low["splicing_genes"], strict=True):
        if pd.isna(named) or gene == UNNAMED or set(gene.split(";")) & set(named.split(";")):
            reasons[case] = Reason.NONE

    for state, reason in reversed(_SPLICING_REASONS.items()):
        reasons[cases["variant"].isin(entries.loc[entries["splicing"] == state, "variant"])] = reason
    return reasons


# 5. Rounding. How it is recognised is in grading/plausibility.py.


def points_of_rounded(scores: Floats, margins: Floats, points_of: Callable[[Floats], Floats]) -> Floats:
    """A rounded score earns the points that every score which rounds to it would earn."""
    if not margins.any():
        return points_of(scores)
    low, high = points_of(scores - margins), points_of(scores + margins)
    return np.where(low * high < 0, 0, np.where(np.abs(low) < np.abs(high), low, high))


def _in_the_gene(cases: pd.DataFrame, entries: pd.DataFrame) -> pd.DataFrame:
    """Each case beside its variant's entries in its gene. An unnamed gene may be any."""
    pairs = cases.reset_index(names="case").merge(
        entries.reset_index(names="entry"), on="variant", suffixes=("_of_case", "")
    )
    own, theirs = pairs["gene_of_case"], pairs["gene"]
    return pairs[(own == theirs) | (own == UNNAMED) | (theirs == UNNAMED)]


def _first_of_each(table: pd.DataFrame, group: list[str], *, by: list[str]) -> pd.DataFrame:
    """The row of each group with the lowest values in the columns `by`. A missing value is the highest."""
    groups = table.groupby(group, sort=False).ngroup() if len(group) > 1 else table[group[0]]
    return table.iloc[firsts(np.asarray(groups), *(table[name].to_numpy() for name in by))]
