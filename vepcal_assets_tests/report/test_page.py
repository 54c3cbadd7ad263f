import re
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from vepcal_assets.release.report import words
from vepcal_assets.stats.rounding import threshold_text
from vepcal_assets_tests.project import REVEL, TABLE, Project, invented_variants
from vepcal_assets_tests.report.reading import Page, genes_that_differ

SETTINGS = """
[evidence]
prior = 0.1
replicates = 100
[predictors.revel.checks]
min_mean_gap = 0.9
[predictors.alphamissense]
[predictors.twin]
column = "twin"
damaging = "low"
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Three predictors at the prior 0.1, one of them REVEL upside down."""
    rows = genes_that_differ().assign(twin=lambda rows: -rows["REVEL"])
    project = Project(tmp_path_factory.mktemp("report")).write(rows)
    result = project.configure(SETTINGS).publish()
    return Page(project), result


def test_it_opens_with_the_best_predictor_its_ties_and_its_thresholds(released):
    page, result = released
    assert "REVEL ranks first, tied with twin" in page.sections["top"]
    assert "better than AlphaMissense, beyond chance" in page.sections["top"]
    assert "For REVEL, apply this release's gene thresholds." in page.sections["top"]
    cuts = result["predictors"]["revel"]["evidence"]["thresholds"]
    assert f"+1 supporting ≥ {threshold_text(cuts['+1'], 1, 'high', 4)}" in page.sections["top"]
    assert f"-1 supporting ≤ {threshold_text(cuts['-1'], -1, 'high', 4)}" in page.sections["top"]
    assert "simulated" not in page.text.lower()


def test_the_table_of_thresholds_marks_those_to_apply(released):
    page, result = released
    assert "REVEL Bergquist 2025 Apply: this release, by gene" in page.sections["thresholds"]
    advised = [found for found in result["predictors"].values() if found["advice"]]
    assert page.sections["thresholds"].count("Apply: ") == len(advised)


def test_genome_wide_bands_that_fall_short_within_genes_are_named(published):
    assert "fall short" not in Page(published).sections["genes"]
    # The score tells the genes apart, and nothing within one.
    rows = genes_that_differ()
    random, harmful = np.random.default_rng(0), rows["gene"].str[4:].astype(int) % 2 == 0
    rows["label"] = np.where(random.random(len(rows)) < np.where(harmful, 0.9, 0.1), "Pathogenic", "Benign")
    rows["REVEL"] = (0.5 * harmful + 0.5 * random.random(len(rows))).round(3)
    published.write(rows, "other.csv").configure(REVEL, TABLE.replace("variants", "other")).publish()
    assert re.search(r"fall short.*rely on these: REVEL : .*PP3 \+1", Page(published).sections["genes"])
    assert re.search(r"fall short at .*PP3 \+1", Page(published).text.partition("A score between")[0])


def test_each_threshold_shows_its_direction(released):
    page, result = released
    cut = result["predictors"]["twin"]["evidence"]["thresholds"]["+1"]
    assert f"≤ {threshold_text(cut, 1, 'low', 4)}" in page.sections["thresholds"]


def test_a_verdict_stands_beside_the_ratio_that_it_was_judged_against(released):
    page, result = released
    [band] = [b for b in result["predictors"]["revel"]["evidence"]["published"]["bands"] if b["points"] == 4]
    counts = f"{band['n_pathogenic']:,} / {band['n_benign']:,}"
    # At the release's own prior, +4 would need 18.7.
    assert re.search(rf"PP3 \+4 ≥ 0.932 {counts} \S+ \(.+?\) ≥ 33.5 {band['verdict']}", page.text)


def test_a_pair_reads_the_same_from_either_side(released):
    page, result = released
    [pair] = [p for p in result["comparison"]["pairs"] if "twin" not in (p["first"], p["second"])]
    assert pair["first"] == "revel"
    gap, low, high = (pair[key] for key in ("difference", "adjusted_low", "adjusted_high"))
    assert f"AlphaMissense 6,000 {gap:+.4f} {low:+.4f} to {high:+.4f} ahead" in page.text
    assert f"REVEL 6,000 {-gap:+.4f} {-high:+.4f} to {-low:+.4f} behind" in page.text


def test_warnings_come_serious_first_and_say_what_to_do(released):
    page, result = released
    failed, text = [check for check in result["checks"] if not check["passed"]], page.sections["warnings"]
    asserted = {(study["name"], one["name"]) for study in result["studies"] for one in study["assertions"]}
    of_studies = [(check["asset"], check["name"]) in asserted for check in failed]
    assert any(of_studies)
    assert of_studies == [check["of_study"] for check in failed]
    assert [check["description"] not in text for check in failed] == of_studies
    assert all(check["advice"] in text for check in failed if check["description"] in text)
    assert text.index("Evidence that does not hold") < text.index("Findings that differ")


def test_the_table_the_warnings_and_the_validation_count_the_same_contradicted_bands(released):
    page, result = released
    bands = [band for found in result["predictors"].values() for band in found["standings"]]
    short = [band for band in bands if band["standing"] == "contradicted"]
    counted = [c["observed"] for c in result["checks"] if c["asset"].endswith("/validation")]
    assert sum(counted) == len(short) > 0
    assert all(band["because"] in page.sections["validation"] for band in short)
    crosses = sum(band["thresholds"] != "this release, by gene" for band in short)
    assert page.sections["thresholds"].count("\N{BALLOT X}") == crosses + 1  # and the one in its key


def test_it_shows_no_field_names_and_no_absurd_bounds(released):
    page, result = released
    assert not [check["name"] for check in result["checks"] if check["name"] in page.text]
    assert not re.search(r"\d,\d{3},\d{3}\)", page.text)


def test_every_link_leads_somewhere_and_every_figure_is_saved(released):
    page, _ = released
    ids = [attributes["id"] for _, attributes in page.tags if "id" in attributes]
    links = {a["href"] for tag, a in page.tags if tag == "a" and not a["href"].startswith("https:")}
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in links if link[0] == "#"} <= set(ids)
    files = {unquote(link) for link in links if link[0] != "#"}
    assert {"result.json", "tables/revel_genes.csv", "tables/comparison_pairs.csv"} <= files
    assert all((page.folder / name).is_file() for name in files)
    for name in ("funnel", "comparison", "roc", "precision_recall", "revel_evidence", "revel_validation"):
        figure = page.folder / f"figures/{name}.svg"
        assert ElementTree.parse(figure).getroot().find("{*}title").text in page.text


@pytest.mark.parametrize("by_setting", [True, False])
@pytest.mark.revel_only
def test_the_scope_stands_in_the_title_and_beside_the_thresholds(project, by_setting):
    rows = invented_variants(3000)
    project.write(rows if by_setting else rows[rows["gene"] == "GENE1"])
    project.configure('[cohort]\ngenes = ["GENE1"]' if by_setting else "").publish()
    page = Page(project)
    assert all("in GENE1 only" in page.sections[name] for name in ("head", "top", "thresholds"))
    assert "enome-wide" not in page.text
    assert "clustered by gene" not in page.sections["methods"]


def test_a_predictor_that_scores_few_genes_has_its_own_scope(project):
    rows = genes_that_differ()
    project.write(rows.assign(REVEL=rows["REVEL"].where(rows["gene"].isin(["GENE1", "GENE2"])))).publish()
    thresholds = Page(project).sections["thresholds"]
    assert "apply genome-wide" in thresholds
    assert "REVEL in GENE1 and GENE2 only" in thresholds


def test_too_little_data_never_looks_like_a_pass(project):
    project.write(invented_variants(30).drop(columns=["AlphaMissense", "gene"])).publish()
    page = Page(project)
    assert "apply the published thresholds" in page.sections["top"]
    assert "This release's thresholds for REVEL No level reached" in page.sections["top"]
    assert not re.search(r"\b0 (of 0|hold|contradicted)", page.text)


@pytest.mark.revel_only
def test_users_text_stays_text(project):
    # Without brackets, which a gene's cell uses for its transcript.
    markup, formula = "</script><script>alert`1`</script>", "=A1+1"
    rows = invented_variants(3000).rename(columns={"label": "<b>label"})
    rows["REVEL"] = rows["REVEL"].mask(rows["gene"].isin(["GENE1", "GENE2"]), 1 - rows["REVEL"])
    rows.loc[0, "<b>label"] = "<img src=x>"
    rows = rows.replace({"GENE1": markup, "GENE2": formula}).assign(clinvar_id='1" onclick="x')
    project.write(rows, "<i>.csv").configure(
        source=TABLE.replace("variants", "<i>") + 'columns.label = "<b>label"'
    )
    project.publish()
    page = Page(project)
    assert all(text in page.text for text in (markup, "<i>.csv", "<b>label", "<img src=x>"))
    assert not {"img", "i"} & {tag for tag, _ in page.tags}
    assert [a.get("id") for tag, a in page.tags if tag == "script"] == ["index", "codes", None]
    assert not any("onclick" in attributes for _, attributes in page.tags)
    assert f"'{formula}" in set(pd.read_csv(project.latest() / "tables/revel_genes.csv")["gene"])


def test_a_shortened_threshold_is_never_more_lenient():
    assert [words.threshold(0.1234549, level, "high") for level in ("+1", "-1")] == ["0.12346", "0.12345"]
    assert [words.threshold(-0.1234549, level, "low") for level in ("+1", "-1")] == ["-0.12346", "-0.12345"]
    assert [words.threshold(value, "+1", "high") for value in (0.644, 30.0, 0.0)] == ["0.644", "30", "0"]


def test_scores_in_few_genes_are_not_called_genome_wide(project):
    rows = (
        invented_variants(1200).drop(columns="AlphaMissense").assign(gene=[f"G{n // 6}" for n in range(1200)])
    )
    project.write(rows.assign(REVEL=rows["REVEL"][:300])).configure("[predictors.revel]").publish()
    page = (project.latest() / "report.html").read_text()
    assert "Missense predictors in 50 genes only" in page
    assert "apply genome-wide" not in page
    assert "They rest on 100 pathogenic and 200 benign variants" in page
