"""Independent labels: what enters a truth set, and the verdicts on it."""

import numpy as np
import pandas as pd
import pytest

from vepcal_assets.assets import validation
from vepcal_assets.assets.truth import TruthSet
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.stats.gene_cohort import gene_cohort
from vepcal_assets.stats.independent import views
from vepcal_assets.stats.validation import Grades
from vepcal_assets_tests.project import invented_variants
from vepcal_assets_tests.report.reading import Page

ASSAY = '[truth.assay]\nfile = "assay.csv"\nlabels = { pathogenic = ["LOF"], benign = ["FUNC"] }\n'
ALLELE = ["chrom", "pos", "ref", "alt"]


def assay(count=600):
    """Variants that the project's cohort lacks, in the same genes."""
    rows = invented_variants(count, seed=1)
    return rows.assign(
        pos=rows["pos"] + 100_000,
        protein_change=rows["protein_change"].str.replace("W", "Q"),
        label=rows["label"].map({"Pathogenic": "LOF", "Benign": "FUNC"}),
    )


def truth_of(project, rows, more=""):
    return project.write(rows, "assay.csv").configure(ASSAY + more).build("truth/assay").result(TruthSet)


def test_every_row_is_kept_or_counted(project):
    rows = assay()
    rows.loc[0:2, "pos"] -= 100_000  # the cohort's alleles
    rows.loc[3:4, "protein_change"] = ["R5W", "p.Arg6Trp"]  # its protein changes, by other alleles
    rows.loc[5:8, "label"] = ["INT", "INT", "Pathogenic", None]
    found = truth_of(project, rows)
    assert found.excluded == {"no_classification": 1, "unlisted_label": 3, "set_the_thresholds": 5}
    assert found.input == 600 == found.pathogenic + found.benign + 9
    assert "'INT' (2), 'Pathogenic' (1)" in " ".join(found.notes)


def test_a_score_file_gives_the_protein_changes_that_the_source_lacks(project):
    cohort = invented_variants()
    project.write(cohort.drop(columns="protein_change")).write(cohort[:500], "scores.csv")
    rows = assay().drop(columns=ALLELE)
    rows.loc[:6, "protein_change"] = cohort["protein_change"]
    found = truth_of(project, rows, '[predictors.revel]\nfile = "scores.csv"\nassembly = "GRCh38"')
    assert found.excluded == {"set_the_thresholds": 7}
    assert "The cohort has 100 variants without gene and change" in found.notes[-1]


def test_alleles_on_another_assembly_are_not_compared(project):
    rows = assay().assign(pos=invented_variants()["pos"])
    found = truth_of(project, rows, 'assembly = "GRCh37"')
    assert (found.matched_by, found.excluded) == (["gene and change"], {})


def test_scores_come_from_a_score_file_and_a_predictor_without_any_is_named(project):
    rows = assay()
    project.write(pd.concat([invented_variants(), rows])[[*ALLELE, "REVEL"]], "scores.csv")
    more = '[predictors.revel]\nfile = "scores.csv"\nassembly = "GRCh38"\n[predictors.alphamissense]'
    found = truth_of(project, rows.drop(columns=["REVEL", "AlphaMissense"]), more)
    assert project.outputs()["truth/assay"].table("variants")["revel"].tolist() == pytest.approx(
        rows["REVEL"]
    )
    assert list(found.predictors) == ["revel"]
    assert found.notes[-1] == "Not tested, for want of scores in both classes: AlphaMissense."


def test_a_training_list_and_chosen_genes_narrow_the_set(project):
    project.write(assay()[:20][ALLELE], "seen.csv")
    found = truth_of(
        project, assay(), '[predictors.revel]\ntraining = "seen.csv"\n[cohort]\ngenes = ["GENE1"]'
    )
    assert found.excluded == {"outside_genes": 540}
    assert found.predictors["revel"].n_pathogenic + found.predictors["revel"].n_benign == 58


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.replace("LOF", "loss"), r"0 pathogenic and 400 benign.*'loss' \(200\)"),
        (lambda rows: invented_variants().assign(label=rows["label"]), "600 set_the_thresholds"),
        (lambda rows: rows[["label", "REVEL"]], "shares no key"),
        (lambda rows: rows[["label", "REVEL", "protein_change"]].assign(protein="P12345"), "shares no key"),
        (lambda rows: rows.drop(columns=["REVEL", "AlphaMissense"]), "no scores"),
    ],
    ids=["one class", "the cohort itself", "no key", "another key", "no scores"],
)
def test_a_set_that_can_test_nothing_is_an_error(project, spoil, message):
    with pytest.raises(VepcalError, match=rf"\[truth.assay\], column 'label' of assay.csv: .*{message}"):
        truth_of(project, spoil(assay()))


@pytest.mark.parametrize(
    "settings",
    ['[truth."a/b"]\nfile = "x.csv"', ASSAY.replace('"FUNC"', '"lof"')],
    ids=["name", "both classes"],
)
def test_bad_settings(project, settings):
    with pytest.raises(SettingsError, match=r"cannot name a truth set|both pathogenic and benign"):
        project.configure(settings).outputs()


def test_an_edit_of_the_set_makes_it_stale(project):
    truth_of(project, assay())
    with pytest.raises(VepcalError, match="truth/assay is stale"):
        project.write(assay(500), "assay.csv").outputs()["truth/assay"]


def test_a_contradiction_names_the_set_and_its_gene_and_moves_no_threshold(project):
    before = project.configure("[predictors.revel]").build("revel/evidence").stored_result
    rows = assay(6000)
    rows.loc[(rows["gene"] == "GENE3") & (rows["label"] == "FUNC"), "REVEL"] = 0.99
    project.write("predictor\tpoints\tthreshold\nrevel\t4\t0.98\nrevel\t-1\t0.2\n", "ours.tsv")
    rows = rows[rows["gene"].isin(["GENE3", "GENE4", "GENE5"])]
    project.write(rows, "assay.csv").configure(ASSAY + '[predictors.revel]\nthresholds = "ours.tsv"')
    result = project.publish()
    revel = result["predictors"]["revel"]
    assert revel["evidence"]["thresholds"] == before["evidence"]["thresholds"]
    trials = {t["thresholds"]: t for t in revel["validation"] if t["scheme"] == "independent: assay"}
    assert list(trials) == ["this release", "this release, by gene", "published", "lab"]
    [check] = [one for one in result["checks"] if one["name"] == "published_bands_hold"]
    assert "contradicted: on the truth set assay, +4" in check["description"]
    assert "driven by GENE3" in check["offending"][0]["because"]
    assert "An assay measures function, not disease" in Page(project).text


def test_a_predictor_whose_low_scores_are_damaging_gets_its_mirrors_verdicts(project):
    for rows, name in ((invented_variants(), "variants.csv"), (assay(6000), "assay.csv")):
        project.write(rows.assign(up=rows["REVEL"], down=-rows["REVEL"]), name)
    project.configure(ASSAY + '[predictors.up]\ndamaging = "high"\n[predictors.down]\ndamaging = "low"')
    up, down = (project.build(f"{name}/validation").table("genes") for name in ("up", "down"))
    assert "holds" in set(up["verdict"])
    pd.testing.assert_frame_equal(up, down.assign(threshold=-down["threshold"]))


def test_the_paragraph_to_cite_claims_only_the_labels_that_were_there(project):
    rows = invented_variants().drop(columns="AlphaMissense")
    project.write(rows.assign(label=(rows["label"] == "Pathogenic").astype(int))).publish()
    assert not {"Likely", "conflicting", "uncertain"} & set(Page(project).sections["methods"].split())
    rows.loc[:1, "label"] = ["Likely_pathogenic", "VUS"]
    project.write(rows).publish()
    assert "were included. Variants with uncertain labels were excluded." in Page(project).sections["methods"]


def test_a_gene_rich_in_one_class_sways_only_the_pooled_ratio():
    # In each gene the score says nothing; the gene that scores high is the one with pathogenic variants.
    sizes = [720, 180, 80, 20, 20, 80, 180, 720]
    genes, labels = np.repeat([*"AAAABBBB"], sizes), np.repeat([True, True, False, False] * 2, sizes)
    cohort = gene_cohort(np.repeat([1.0, 0.0] * 4, sizes), labels, genes)
    found = views(cohort, Grades(cohort.scores, {1: 1.0}), prior=0.0441)
    assert found.pooled.bands[0]["likelihood_ratio"] == pytest.approx(740 / 260)
    assert [band["likelihood_ratio"] for band in (*found.within_genes, *found.by_gene)] == pytest.approx(
        [1] * 3
    )


def test_cases_spread_thinly_over_genes_are_pooled():
    cohort = gene_cohort(np.arange(40) % 2, np.arange(40) % 2 == 1, [0, 0, *range(1, 39)])
    assert views(cohort, Grades(cohort.scores, {1: 1.0}), prior=0.0441).within_genes is None


def test_the_assays_against_ratios_computed_by_hand(project, real_data):
    source, assays = real_data / "tables/alphamissense_revel.csv.gz", real_data / "truth/assays.csv.gz"
    project.configure(
        f'[predictors.alphamissense]\n[truth.assays]\nfile = "{assays}"\ncolumns = {{ label = "function" }}\n'
        'labels = { pathogenic = ["abnormal"], benign = ["normal"] }',
        f'[source]\nkind = "table"\npath = "{source}"',
    )
    trials = project.build("alphamissense/validation").result(validation.Result).validation
    [published] = [t for t in trials if (t.scheme, t.thresholds) == ("independent: assays", "published")]
    bands = {band.points: band for band in published.bands}
    assert (bands[4].verdict, bands[4].driven_by, bands[-1].verdict) == ("contradicted", "LARGE1", "holds")

    seen = pd.read_csv(source)
    rows = pd.read_csv(assays).query("function != 'intermediate'")
    rows["key"] = rows["gene"] + rows["protein_change"]
    rows = rows[~rows["key"].isin(seen["gene"] + seen["protein_variant"].str.partition(":")[2])]
    rows = rows[rows.groupby("key")["function"].transform("nunique") == 1]
    scores = rows.groupby(["gene", "function", "key"])["AlphaMissense"].max().dropna()
    strong = (scores >= 0.99).groupby(["gene", "function"])
    sizes = strong.size().unstack()
    shares = strong.mean().unstack().mul(sizes.prod(axis=1) / sizes.sum(axis=1), axis=0).sum()
    assert bands[4].likelihood_ratio == pytest.approx(shares["abnormal"] / shares["normal"])
