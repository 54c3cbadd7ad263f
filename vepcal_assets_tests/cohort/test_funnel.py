import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vepcal_assets.annotation.effects import EFFECTS, effects
from vepcal_assets.cohort.funnel import select
from vepcal_assets.cohort.labels import classify, stars
from vepcal_assets.config.sections import Cohort
from vepcal_assets.errors import VepcalError
from vepcal_assets.sources.raw import as_raw

RECORD = {
    "chrom": "1",
    "ref": "C",
    "alt": "T",
    "significance": "Benign",
    "protein_change": "R2W",
    "score:x": 0.5,
}


def selected(*rows, damaging="high", **settings):
    frame = pd.DataFrame([{"pos": 100 + number} | RECORD | row for number, row in enumerate(rows)])
    raw = as_raw(frame).to_pandas().astype({"pos": "Int64"})
    return select(raw, Cohort(**settings), {"score:x": damaging})


def reasons(selection):
    return {reason: count for reason, count in selection.excluded.items() if count}


@pytest.mark.parametrize(
    ("meaning", "spellings"),
    {
        "pathogenic": [
            "Pathogenic",
            "likely_pathogenic",
            "LIKELY-PATHOGENIC",
            "P/LP",
            "lp",
            "1",
            "1.0",
            "TRUE",
        ],
        "benign": [
            "Benign/Likely_benign|drug_response|other",
            "Likely_benign,_risk_factor",
            "B",
            "LB",
            "0",
            "0,0",
        ],
        "uncertain": ["Uncertain significance", "VUS", "VUS-mid", "Uncertain_significance/VUS-high"],
        "conflicting": [
            "Conflicting_interpretations_of_pathogenicity",
            "Conflicting classifications of pathogenicity; risk factor",
            "Likely benign;Uncertain significance",
            "Pathogenic|Benign",
        ],
        "low_penetrance": [
            "Pathogenic,_low_penetrance",
            "Pathogenic/Likely_pathogenic/Pathogenic,_low_penetrance",
            "Pathogenic/Likely_pathogenic/Pathogenic&_low_penetrance",
        ],
        "other_classification": ["drug_response", "Uncertain_risk_allele"],
        "no_classification": [None, "not_provided"],
        "unknown_term": ["Probably_fine", "2", "-1", "0.1", "not pathogenic", "Pathogenic|maybe"],
    }.items(),
)
def test_labels_in_any_spelling(meaning, spellings):
    assert {spelling: classify(spelling) for spelling in spellings} == dict.fromkeys(spellings, meaning)


@pytest.mark.parametrize(
    ("status", "count"),
    [
        ("criteria_provided,_single_submitter", 1),
        ("criteria provided, multiple submitters, no conflicts", 2),
        ("criteria_provided,_conflicting_interpretations", 1),
        ("criteria_provided,_conflicting_classifications", 1),
        ("criteria_provided", None),
        ("no_assertion_criteria_provided", 0),
        ("3", 3),
    ],
)
def test_review_stars(status, count):
    assert stars(status) == count


@pytest.mark.parametrize(
    ("consequence", "change", "effect"),
    [
        (None, "Q96NU1:P10S", "missense"),
        (None, "NM_004985.5(KRAS):c.34G>T (p.Gly12Cys)", "missense"),
        (None, "p.(Arg2Ter)", "stop_gained"),
        (None, "R2X", "stop_gained"),
        (None, "X5Q", "stop_lost"),
        (None, "p.Met1?", "start_lost"),
        (None, "M40V;M1V", "start_lost"),
        (None, "M10V", "missense"),
        (None, "R2R", "not_missense"),
        (None, "p.Arg2=", "not_missense"),
        (None, "p.Lys5Argfs*3", "not_missense"),
        (None, "U3C", "not_missense"),
        ("SO:0001583|missense_variant,SO:0001627|intron_variant", None, "missense"),
        ("SO:0001583|missense_variant,SO:0001587|nonsense", None, "stop_gained"),
        ("missense_variant&splice_region_variant", None, "missense"),
        ("missense_variant,splice_donor_variant", None, "splice_site"),
        ("nonsynonymous SNV", "M1L", "start_lost"),
        ("synonymous_variant", "R2W", "not_missense"),
        ("NON_SYNONYMOUS_CODING", None, "missense"),
        ("missense_variant", "p.?", "unreadable_effect"),
        ("a new word", "R2W", "unreadable_effect"),
        ("a new word", None, "unreadable_effect"),
        (None, None, "unknown_effect"),
    ],
)
def test_the_missense_rule(consequence, change, effect):
    [found] = effects(pd.Series([consequence], dtype="str"), pd.Series([change], dtype="str"))
    assert EFFECTS[found] == effect


def test_each_exclusion_has_its_own_reason():
    records = {
        "unreadable_id": {"pos": None},
        "conflicting": {"significance": "Conflicting_interpretations_of_pathogenicity"},
        "uncertain": {"significance": "VUS"},
        "low_penetrance": {"significance": "Pathogenic, low penetrance"},
        "no_classification": {"significance": None},
        "likely": {"significance": "Benign/Likely benign"},
        "too_few_stars": {"review_status": "criteria_provided"},
        "no_alternate_allele": {"alt": "."},
        "not_single_base": {"alt": "TT"},
        "stop_gained": {"protein_change": "R2*"},
        "unknown_effect": {"protein_change": None},
    }
    rows = [{"review_status": "1"} | row for row in [*records.values(), {}]]
    selection = selected(*rows, include_likely=False, min_stars=1)
    assert reasons(selection) == dict.fromkeys(records, 1)
    assert len(selection.variants) == 1


@pytest.mark.parametrize(("damaging", "score"), [("high", 0.8), ("low", 0.2)])
def test_an_allele_counts_once_with_its_most_damaging_score(damaging, score):
    rows = [
        {"pos": 5, "score:x": 0.2, "gene": "A"},
        {"pos": 5, "score:x": 0.8, "gene": "B", "significance": "LB"},
    ]
    one, other = (selected(*order, damaging=damaging) for order in (rows, rows[::-1]))
    pd.testing.assert_frame_equal(one.variants, other.variants)
    assert one.variants[["score:x", "gene"]].to_numpy().tolist() == [[score, "A|B"]]
    assert reasons(one) == {"repeated": 1}


def test_repeats_that_disagree_are_excluded():
    assert reasons(selected({"pos": 5}, {"pos": 5, "significance": "P"})) == {"repeats_disagree": 2}
    assert reasons(selected({"pos": 5}, {"pos": 5, "significance": "VUS"})) == {
        "repeats_disagree": 1,
        "uncertain": 1,
    }


def test_a_pseudoautosomal_variant_counts_once():
    selection = selected(*({"chrom": chrom, "clinvar_id": id} for chrom, id in ("X1", "Y1", "Y2")))
    assert (len(selection.variants), reasons(selection)) == (2, {"repeated": 1})


def test_one_rsid_can_stand_for_two_changes():
    rows = [{"pos": None, "id": "rs1", "protein_change": change} for change in ("R2W", "R2G", "R2W")]
    assert selected(*rows).variants["variant"].tolist() == ["rs1:R2W", "rs1:R2G"]


def test_a_star_minimum_needs_review_statuses():
    with pytest.raises(VepcalError, match="min_stars"):
        selected({}, min_stars=1)


@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "pos": st.sampled_from([1, 2, 3, None]),
                "significance": st.sampled_from(["P", "B", "LB", "VUS", "odd", None]),
                "protein_change": st.sampled_from(["R2W", "R2X", None]),
                "gene": st.sampled_from(["A", "B", None]),
                "score:x": st.sampled_from([0.1, 0.9, np.nan]),
            }
        ),
        min_size=1,
        max_size=12,
    )
)
def test_the_funnel_balances_in_any_order(rows):
    forward, backward = selected(*rows), selected(*rows[::-1])
    assert len(forward.variants) + sum(forward.excluded.values()) == len(rows)
    assert forward.variants["variant"].is_unique
    assert forward.excluded == backward.excluded


def test_the_records_are_left_as_they_were():
    raw = as_raw(pd.DataFrame([{"pos": 100} | RECORD] * 2)).to_pandas().astype({"pos": "Int64"})
    before = raw.copy(deep=True)
    assert select(raw, Cohort(), {}).variants["variant"].tolist() == ["1:100:C:T"]
    pd.testing.assert_frame_equal(raw, before)
