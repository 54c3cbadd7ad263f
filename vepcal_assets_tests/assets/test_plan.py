"""The wiring: which checks each asset has, and which assets each setting reaches."""

import pytest

from vepcal_assets.assets.plan import plan
from vepcal_assets.assets.step import Inputs, Step
from vepcal_assets.checks import integrity, studies
from vepcal_assets.checks.check import Kind, blocks, findings, warns
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.storage.models import Model
from vepcal_assets_tests.project import EVERY_ASSET, invented_variants

BINS = "coverage_is_high both_classes_scored! fractions_in_range! intervals_contain_estimates! counts_add_up!"
STUDIED = "fractions_never_fall intervals_are_separated end_to_end_ratio_is_large"
SHAPE = "sample_sizes_match! pathogenic_mean_is_more_damaging"
# A check with an exclamation mark blocks the release.
VALIDATED = "bands_hold_on_unseen_variants published_bands_hold"
CHECKS = {
    "clinvar_raw": "clinvar_is_recent download_is_known_whole",
    "earlier_release": "earlier_release_is_whole",
    "missense_variants": "terms_are_known few_labels_are_unknown! few_repeats_disagree "
    "chosen_genes_are_found curated_variants_are_used "
    "clinvar_is_not_older! no_sudden_drop! nothing_vanished! nothing_else_shrank both_classes_present! "
    "variants_unique! funnel_balances!",
    "alphamissense/calibration": f"training_list_matches {BINS} {STUDIED}",
    "revel/calibration": f"{BINS} {STUDIED}",
    "sift/calibration": f"{BINS} no_fall_beyond_chance",
    "alphamissense/shape": f"{SHAPE} bimodality_is_high mean_gap_is_wide benign_has_several_modes "
    "pathogenic_skew_is_negative",
    "revel/shape": SHAPE,
    "sift/shape": SHAPE,
    **{f"{name}/validation": VALIDATED for name in EVERY_ASSET["predictors"]},
    "revel/validation": f"{VALIDATED} lab_bands_hold",
    "comparison": "damaging_scores_are_pathogenic! performance_holds_on_new_variants",
}


def test_every_assets_checks_and_whether_they_block():
    found = {
        step.key: {check.name + "!" * check.blocking for check in step.checks}
        for step in plan(Settings(**EVERY_ASSET))
        if step.checks
    }
    assert found == {key: set(names.split()) for key, names in CHECKS.items()}


def test_a_bound_of_zero_is_a_bound_and_false_switches_the_check_off():
    def bounds(value):
        settings = Settings(source={"kind": "demo"}, predictors={"sift": {"checks": {"max_falls": value}}})
        return [c.bounds for step in plan(settings) for c in step.checks if c.name == "fractions_never_fall"]

    assert (bounds(0), bounds(False)) == ([{"max_falls": 0}], [])


def test_an_unknown_subject_or_bound_is_an_error_on_loading():
    settings = Settings(source={"kind": "demo"})

    def renamed(bins, *, most_falls):
        """A claim.

        Some advice.
        """

    with pytest.raises(TypeError, match="no setting gives"):
        findings(settings.panel[0], Kind.FINDING, renamed)
    with pytest.raises(TypeError, match="takes the bounds"):
        warns(Kind.FINDING, studies.fractions_never_fall, most_falls=0)
    with pytest.raises(TypeError, match=r"has no \['bins'\]"):
        Step("asset", "", print, settings, Model, {}, checks=[blocks(integrity.fractions_in_range)])


def test_a_builder_sees_only_what_it_declares(project):
    outputs = project.outputs()
    inputs = Inputs(outputs.steps["revel/calibration"], outputs)
    assert inputs.settings.evidence.prior == 0.0441
    for read in (lambda s: s.evidence.seed, lambda s: s.cohort, lambda s: s.panel[0].published):
        with pytest.raises(AttributeError):
            read(inputs.settings)
    with pytest.raises(KeyError, match="not upstream"):
        inputs["revel/shape"]


BASE = {"evidence": "replicates = 100", "predictors.revel": "", "predictors.alphamissense": ""}
# What each setting reaches first. All that is downstream of these follows.
REACHES = {
    ("source.columns", 'gene = "gene"'): "clinvar_raw",
    ("cohort", "min_stars = 1"): "missense_variants",
    ("cohort", "include_likely = false"): "missense_variants",
    ("cohort", 'genes = ["GENE1"]'): "missense_variants",
    ("cohort", 'curated = "other.csv"'): "missense_variants",
    ("cohort", "max_unknown_share = 0.5"): "",
    ("evidence", "replicates = 101"): "revel/evidence alphamissense/evidence",
    ("evidence", "replicates = 100\nseed = 1"): "revel/evidence alphamissense/evidence",
    ("evidence", "replicates = 100\nprior = 0.1"): "revel/evidence alphamissense/evidence revel/calibration "
    "alphamissense/calibration",
    ("predictors.revel", "cutoffs = [0.3]"): "revel/calibration",
    ("predictors.revel", "step = 0.01"): "revel/evidence",
    ("predictors.revel", 'population = "other.csv"'): "revel/evidence",
    ("predictors.revel", 'thresholds = "other.csv"'): "revel/evidence",
    ("predictors.revel", 'training = "other.csv"'): "missense_variants",
    ("predictors.revel", 'column = "REVEL"'): "clinvar_raw",
    ("predictors.revel", "checks = { min_ratio = 5 }"): "studies",
    ("schedule", 'cron = "0 0 1 * *"'): "",
    ("history", 'accept_drop_from = "x"'): "",
    ("reports", "port = 3001"): "",
}


def test_each_setting_invalidates_just_the_right_assets(project):
    def configure(sections):
        return project.configure("".join(f"[{name}]\n{body}\n" for name, body in sections.items()))

    def is_stale(outputs, key):
        try:
            return not outputs[key]
        except VepcalError:
            return True

    configure(BASE).write(invented_variants(), "other.csv").build()
    for (section, line), first in REACHES.items():
        outputs = configure(BASE | {section: line}).outputs()
        expected = {
            key
            for key in outputs.steps
            for one in first.split()
            if key == one or outputs.depends_on(key, one)
        }
        assert {key for key in outputs.steps if is_stale(outputs, key)} == expected, line


@pytest.mark.parametrize("name", ["consequence", "review_status", "label", "release"])
def test_a_name_that_a_column_or_an_asset_has_is_refused(project, name):
    with pytest.raises(SettingsError, match=f"'{name}' cannot name a predictor"):
        project.configure(f'[predictors.{name}]\ndamaging = "high"').outputs()


@pytest.mark.usefixtures("events_in_memory")
def test_other_awkward_names_work(project):
    names = ["genes", "results", "variants", "score", "changes", "items"]
    rows = invented_variants()
    project.write(rows.assign(**{f"of {name}": rows["REVEL"] for name in names}))
    project.configure("".join(f'[predictors.{n}]\ndamaging = "high"\ncolumn = "of {n}"\n' for n in names))
    project.build()
    run = project.vepcal("run", "--select", "comparison,release")
    assert run.exit_code == 0, run.output
    assert len({found["auroc"] for found in project.result()["predictors"].values()}) == 1
    for name in names:
        assert (project.latest() / f"tables/{name}_genes.csv").exists()
