import pytest

from vepcal_assets.config import sections as models
from vepcal_assets.release.report import settings
from vepcal_assets.release.result import Result
from vepcal_assets_tests.project import invented_variants
from vepcal_assets_tests.report.reading import Page


def test_what_matters_most_comes_first(project):
    rows = invented_variants(3000)
    first = project.write(rows).publish()["predictors"]["revel"]["evidence"]["thresholds"]
    assert first["+3"] > 0.8
    # Benign variants at the very top cost REVEL its strongest levels.
    raised = rows.index[(rows["label"] == "Benign") & (rows["REVEL"] < 0.9)][-200:]
    rows.loc[raised, "REVEL"] = [0.9 + number / 2000 for number in range(200)]
    rows.loc[0, "label"], rows.loc[1, "label"] = "Benign", "Uncertain significance"
    second = project.write(rows).configure("[predictors.revel]\n[evidence]\nreplicates = 120").publish()

    notices = second["changes"]["notices"]
    assert list(dict.fromkeys(notice["kind"] for notice in notices))[:5] == [
        "Level lost",
        "Newly contradicted",
        "Predictor dropped",
        "Scores changed",
        "Files changed",
    ]
    assert second["changes"]["setting_values"] == [
        {"setting": "evidence.replicates", "before": 100, "now": 120}
    ]
    page = Page(project)
    assert "Since the last release Level lost" in page.sections["top"]
    for expected in (
        f"PP3 +3 (was ≥ {first['+3']})",
        "Predictor dropped AlphaMissense.",
        "for 200 variants in both releases",
        "Same name, other content: variants.csv.",
        "Thresholds: bootstrap replicates 100 120",
        "1:1000:C:T GENE0 R2W pathogenic benign",
        "1:1001:C:T GENE1 R3W benign uncertain",
    ):
        assert expected in page.sections["changes"]


@pytest.mark.revel_only
def test_a_change_that_moves_nothing_raises_no_notice(published):
    changes = published.configure("[cohort]\nmax_unknown_share = 0.2").publish()["changes"]
    assert changes["notices"] == []
    assert "No threshold moved." in Page(published).sections["changes"]


def test_every_recorded_setting_has_plain_words(published):
    sections = (
        models.Source,
        models.Transcripts,
        models.Truth,
        models.Labels,
        models.Cohort,
        models.Evidence,
    )
    sections += (models.Holdout, models.PredictorSettings, models.Checks)
    keys = {key for section in sections for key, field in section.model_fields.items() if not field.exclude}
    assert keys - {"columns", "checks"} == settings.MEANINGS.keys()
    result = Result.model_validate(published.result())
    assert result.release.settings.keys() - {"truth", "predictors"} == settings.SECTIONS.keys()
    for setting, expected in {
        "cohort.min_stars": "Cohort: fewest review stars",
        "predictors.revel.checks.min_ratio": "REVEL: lowest end-to-end ratio expected",
        "truth.assay.columns.pos": "Truth set assay: column for the position",
    }.items():
        assert settings.name(setting, result) == expected


def test_a_long_list_names_what_differs():
    before, now = [f"G{number}" for number in range(50)], [f"G{number}" for number in range(1, 51)]
    assert settings.value(before, now) == "50 entries, including G0"
    assert settings.value(now, before) == "50 entries, including G50"
