"""Every check passes on sound input, and fails when the one thing that it claims is untrue."""

import datetime

import numpy as np
import pandas as pd
import pytest

from vepcal_assets.assets.plan import plan
from vepcal_assets.checks.check import Kind
from vepcal_assets.config.settings import Settings
from vepcal_assets.sources.raw import Manifest
from vepcal_assets.stats import calibration_table
from vepcal_assets_tests.project import EVERY_ASSET

CHECKS = {check.name: check for step in plan(Settings(**EVERY_ASSET)) for check in step.checks}
REVEL, SIFT = Settings(source={"kind": "demo"}, predictors={"revel": {}, "sift": {}}).panel
SCORED = pd.DataFrame(
    {
        "score": np.repeat([0.05, 0.05, 0.55, 0.55, 0.95, 0.95], [1, 99, 50, 50, 99, 1]),
        "label": np.repeat([True, False] * 3, [1, 99, 50, 50, 99, 1]),
        "variant": range(300),
    }
)
BINS = calibration_table(SCORED["score"], SCORED["label"])
SUBSETS = pd.DataFrame(
    {
        "subset": ["combined", "pathogenic", "benign"],
        "n": [300, 150, 150],
        "mean": [0.5, 0.8, 0.2],
        "sd": 0.2,
        "skewness": [0.0, -1.0, 1.0],
        "bimodality_coefficient": 0.8,
        "dip_p": 0.0,
    }
)
STRATA = pd.DataFrame(
    {"predictor": "revel", "split": "earlier release", "group": ["labelled", "absent"]}
    | {"auroc": 0.9, "auroc_low": 0.88, "auroc_high": 0.92}
)
STANDINGS = pd.DataFrame(
    {"thresholds": ["this release", "published", "lab"], "points": 1, "standing": "holds"}
    | {"tested_on": "held-out genes", "variants": 40}
)
MANIFEST = Manifest(
    source="table",
    records=310,
    origin="column 'label' of t.csv",
    clinvar_date="2026-01-01",
    assembly=None,
    checksums={},
    credit="",
)
UNKNOWN = pd.DataFrame({"field": ["label"], "value": ["Probably_fine"], "records": [16], "public": False})
SOUND = {
    "predictor": REVEL,
    "scored": SCORED,
    "labels": SCORED,
    "bins": BINS,
    "subsets": SUBSETS,
    "modes": pd.DataFrame({"subset": "benign", "end_bin": [False, False, True]}),
    "funnel": pd.DataFrame(
        {
            "outcome": ["repeated", "repeats_disagree", "benign"],
            "records": [7, 3, 300],
            "excluded": [True, True, False],
        }
    ),
    "raw_rows": 310,
    "manifest": MANIFEST,
    "today": datetime.date(2026, 4, 1),
    "unknown_terms": UNKNOWN[:0],
    "genes_not_found": [],
    "shrinkage": pd.DataFrame(
        {
            "measure": ["cohort size"],
            "before": 100,
            "now": 80,
            "fall": 1 - 80 / 100,
            "blocks": True,
            "since": "2026-01-01-abc",
        }
    ),
    "vanished": pd.DataFrame(
        {"part": ["cohort", "chromosome", "gene"], "name": ["", "17", "BRCA1"], "before": [1000, 100, 19]}
        | {"vanished": [50, 50, 19], "blocks": True, "since": "2026-01-01-abc"}
    ),
    "clinvar_dates": pd.DataFrame(
        {"before": [datetime.date(2026, 1, 1)], "now": datetime.date(2026, 1, 1), "since": "2026-01-01-abc"}
    ),
    "told_apart_by": "id",
    "curated": {"rows": 9, "kept": 6, "scored": 4},
    "in_training_list": 1,
    "shares_scored": {"pathogenic": 0.9, "benign": 0.9},
    "explain_coverage": lambda: "A cause.",
    "contents": pd.DataFrame({"kind": ["uncertain records"], "share": [0.4]}),
    "standings": STANDINGS,
    "not_assessed": "",
    "performance": STRATA[:1].assign(n_pathogenic=150, n_benign=150),
    "directions": {"revel": "high"},
    "strata": STRATA,
}


def edited(table, row, **cells):
    table = table.copy()
    table.loc[row, list(cells)] = list(cells.values())
    return table


FAULTS = {
    "both_classes_present": {"labels": SCORED[SCORED["label"]]},
    "variants_unique": {"labels": edited(SCORED, 1, variant=0)},
    "funnel_balances": {"raw_rows": 311},
    "both_classes_scored": {"scored": SCORED[:0]},
    "fractions_in_range": {"bins": edited(BINS, 0, fraction=1.2)},
    "intervals_contain_estimates": {"bins": edited(BINS, 5, ci_high=0.49)},
    "counts_add_up": {"bins": edited(BINS, 5, n_benign=49)},
    "sample_sizes_match": {"scored": SCORED[1:]},
    "fractions_never_fall": {"bins": edited(BINS, 9, fraction=0.4)},
    "no_fall_beyond_chance": {"bins": edited(BINS, 9, fraction=0.3, ci_high=0.4)},
    "curated_variants_are_used": {"curated": {"rows": 9, "kept": 6, "scored": 3}},
    "intervals_are_separated": {"bins": edited(BINS, 9, ci_low=0.55)},
    "end_to_end_ratio_is_large": {"bins": edited(BINS, 0, fraction=0.02)},
    "bimodality_is_high": {"subsets": edited(SUBSETS, 2, bimodality_coefficient=0.555)},
    "pathogenic_mean_is_more_damaging": {"predictor": SIFT},
    "mean_gap_is_wide": {"subsets": edited(SUBSETS, 1, mean=0.6)},
    "benign_has_several_modes": {"modes": SOUND["modes"][1:]},
    "pathogenic_skew_is_negative": {"subsets": edited(SUBSETS, 1, skewness=0.1)},
    "clinvar_is_recent": {"today": datetime.date(2026, 4, 2)},
    "terms_are_known": {"unknown_terms": UNKNOWN},
    "few_labels_are_unknown": {"unknown_terms": UNKNOWN},
    "chosen_genes_are_found": {"genes_not_found": ["BRAC1"]},
    "no_sudden_drop": {"shrinkage": edited(SOUND["shrinkage"], 0, fall=0.21)},
    "nothing_else_shrank": {"shrinkage": edited(SOUND["shrinkage"], 0, fall=0.21, blocks=False)},
    "nothing_vanished": {"vanished": edited(SOUND["vanished"], 0, vanished=51)},
    "clinvar_is_not_older": {"clinvar_dates": SOUND["clinvar_dates"].assign(now=datetime.date(2025, 12, 31))},
    "download_is_known_whole": {"manifest": MANIFEST.model_copy(update={"known_whole": False})},
    "few_repeats_disagree": {"funnel": edited(SOUND["funnel"], 1, records=4)},
    "training_list_matches": {"in_training_list": 0},
    "coverage_is_high": {"shares_scored": {"pathogenic": 0.9, "benign": 0.01}},
    "earlier_release_is_whole": {"contents": edited(SOUND["contents"], 0, share=0.0003)},
    "published_bands_hold": {"standings": edited(STANDINGS, 1, standing="contradicted")},
    "lab_bands_hold": {"standings": edited(STANDINGS, 2, standing="contradicted")},
    "bands_hold_on_unseen_variants": {"standings": edited(STANDINGS, 0, standing="contradicted")},
    "damaging_scores_are_pathogenic": {"performance": edited(SOUND["performance"], 0, auroc_high=0.49)},
    "performance_holds_on_new_variants": {"strata": edited(STRATA, 1, auroc_high=0.87)},
}


def judge(name, **changes):
    check, given = CHECKS[name], SOUND | changes
    return check.assertion(*(given[subject] for subject in check.subjects), **check.bounds)


@pytest.mark.parametrize("name", CHECKS)
def test_each_check_passes_and_fails(name):
    passing, failing = judge(name), judge(name, **FAULTS[name])
    assert passing.passed
    assert passing.offending.empty
    assert not failing.passed
    assert failing.summary != passing.summary
    assert failing.summary.endswith(".")


def test_a_failure_shows_the_offending_rows():
    verdict = judge("fractions_never_fall", **FAULTS["fractions_never_fall"])
    assert verdict.offending[["low", "fraction", "previous_fraction"]].to_numpy().tolist() == [
        [0.9, 0.4, 0.5]
    ]


def test_a_dip_within_chance_is_no_fall_and_one_beyond_it_is_named():
    assert judge("no_fall_beyond_chance", bins=edited(BINS, 9, fraction=0.4, ci_high=0.45)).passed
    assert judge("no_fall_beyond_chance", **FAULTS["no_fall_beyond_chance"]).summary.endswith(
        "bin: 0.9 to 1."
    )


def test_trends_follow_the_damaging_direction():
    mirrored = calibration_table(1 - SCORED["score"], SCORED["label"])
    for name in ("fractions_never_fall", "end_to_end_ratio_is_large"):
        assert judge(name, bins=mirrored, predictor=SIFT).passed
        assert not judge(name, bins=mirrored).passed


@pytest.mark.parametrize(
    "name",
    ["coverage_is_high", *(name for name, check in CHECKS.items() if check.kind is Kind.FINDING)],
)
def test_a_finding_that_cannot_be_computed_does_not_pass(name):
    undefined = SUBSETS.assign(**dict.fromkeys(["mean", "sd", "skewness", "bimodality_coefficient"], np.nan))
    verdict = judge(
        name, bins=calibration_table([0.5], [1]), subsets=undefined, shares_scored={"benign": None}
    )
    assert not verdict.passed
    assert name == "coverage_is_high" or "not assessed" in verdict.summary
