"""Tables, gene sets, training lists and hold-outs, from the settings to the results."""

import numpy as np
import pandas as pd
import pytest

from vepcal_assets.errors import VepcalError
from vepcal_assets_tests.project import TABLE, invented_variants

VARIANTS = "missense_variants"


def test_the_demo_has_the_studies_size_and_says_that_it_is_simulated(project):
    result = project.configure(source='[source]\nkind = "demo"').publish()
    assert result["cohort"]["input"] == 178_509 + 194_418
    assert list(result["cohort"]["excluded"]) == ["stop_gained"]
    sizes = {name: (one["n_pathogenic"], one["n_benign"]) for name, one in result["predictors"].items()}
    assert sizes == {"alphamissense": (74_928, 188_419), "revel": (75_717, 182_171)}
    assert all(
        check["passed"] for check in result["checks"] if check["asset"].endswith(("calibration", "shape"))
    )
    assert result["release"]["simulated"]
    for path in project.latest().rglob("*.*"):
        assert path.name == "checksums.json" or b"simulated" in path.read_bytes().lower(), path.name


def test_a_label_and_a_score_are_enough(project):
    project.write("label,score\n1,9\n0,9\n0,2\n").configure(
        '[predictors.mine]\ncolumn = "score"\ndamaging = "high"'
    )
    result = project.publish()
    assert result["predictors"]["mine"]["auroc"] == 0.75
    assert set(result["predictors"]["mine"]["evidence"]["thresholds"].values()) == {None}
    assert "taken to be missense" in result["release"]["notes"][0]
    assert set(result["comparison"]["not_assessed"]) == {"gene", "stars", "frequency", "earlier"}


@pytest.mark.parametrize("name", ["revel", "cadd"])
def test_constant_scores_give_a_release_with_nothing_false(project, name):
    project.write(invented_variants().assign(cadd=7, REVEL=0.5)).configure(f"[predictors.{name}]").publish()
    found = project.result()["predictors"][name]
    assert found["calibration"]["end_to_end_ratio"] is found["shape"]["combined"]["skewness"] is None
    assert set(found["evidence"]["thresholds"].values()) == {None}


def test_a_low_predictor_mirrors_a_high_one(project):
    rows = invented_variants(3000)
    more = '[predictors.up]\ndamaging = "high"\n[predictors.down]\ndamaging = "low"'
    found = (
        project.write(rows.assign(up=rows["REVEL"], down=-rows["REVEL"]))
        .configure(more)
        .publish()["predictors"]
    )
    up, down = found["up"]["evidence"]["thresholds"], found["down"]["evidence"]["thresholds"]
    assert up["+1"] is not None
    assert down == {level: cut and -cut for level, cut in up.items()}
    assert [row["brier"] is None for row in project.result()["comparison"]["performance"]] == [False, True]
    assert found["up"]["auroc"] == found["down"]["auroc"]
    assert found["up"]["genes"]["verdicts"] == found["down"]["genes"]["verdicts"]


@pytest.mark.parametrize("ids", ["chr1_{}_C_T_hg38", "1-{}-c-t", "chr1:g.{}C>T", "1:{}:C:T"])
def test_ids_give_alleles_and_an_unreadable_one_is_counted(project, ids):
    project.write(
        f"variant_id,label,REVEL\n{ids.format(5)},P,0.9\n{ids.format(6)},B,0.1\nchr1:g.oops,B,0.2\n"
    )
    staged = project.build(VARIANTS)
    assert staged.table("variants")["variant"].tolist() == ["1:5:C:T", "1:6:C:T"]
    assert staged.stored_result["cohort"]["excluded"] == {"unreadable_id": 1}


@pytest.mark.parametrize("columns", ["", 'columns.protein_change = "variant"'])
def test_a_variant_column_of_protein_changes_is_no_id(project, columns):
    project.write("gene,variant,label,REVEL\nBRCA1,R28Q,P,0.9\nTP53,R28Q,B,0.1\nTP53,R7*,P,0.99\n")
    staged = project.configure(source=TABLE + columns).build(VARIANTS)
    assert staged.table("variants")["variant"].tolist() == ["BRCA1:R28Q", "TP53:R28Q"]
    assert staged.stored_result["cohort"]["excluded"] == {"stop_gained": 1}
    project.vepcal("grade", str(project.folder / "variants.csv"), "--output", str(project.folder / "out.csv"))
    assert pd.read_csv(project.folder / "out.csv")["revel_points"].fillna(0).tolist() == [3, -2, 0]


def test_a_usual_header_that_means_something_else_can_be_ignored(project):
    project.write(invented_variants().assign(AF="atrial fibrillation"))
    with pytest.raises(VepcalError, match="column 'AF', row 2"):
        project.build(VARIANTS)
    staged = project.configure(source=TABLE + 'columns.frequency = ""').build(VARIANTS)
    assert staged.table("variants")["frequency"].isna().all()


def test_a_code_for_missing_is_no_score(project):
    project.write("label,ESM1b_score\nP,-12\nB,-999\n").configure("[predictors.esm1b]")
    with pytest.raises(VepcalError, match=r"row 3: '-999'.*code for missing"):
        project.build(VARIANTS)
    run = project.vepcal(
        "grade", str(project.folder / "variants.csv"), "--output", str(project.folder / "out.csv")
    )
    graded = pd.read_csv(project.folder / "out.csv")
    assert (run.exit_code, graded["esm1b_points"].isna().tolist()) == (0, [False, True])
    assert "code for missing" in graded["esm1b_note"][1]


def test_several_files_make_one_cohort_on_one_assembly(project):
    project.write(invented_variants().assign(chrom="chrM", build="hg38"), "more.csv")
    project.configure(source=TABLE.replace('"variants.csv"', '["variants.csv", "more.csv"]'))
    assert set(project.build(VARIANTS).table("variants")["chrom"]) == {"1", "MT"}
    project.write(invented_variants().assign(build="hg19"), "more.csv")
    with pytest.raises(VepcalError, match=r"more\.csv says GRCh37"):
        project.build(VARIANTS)


def test_a_new_term_is_listed_and_stops_the_run_only_in_bulk(project):
    rows = invented_variants()
    rows.loc[:4, "label"] = "Probably_fine"
    project.write(rows).build(VARIANTS)
    checks = project.verdicts(VARIANTS)
    assert checks["terms_are_known"].offending.to_numpy().tolist() == [["label", "Probably_fine", 5]]
    assert checks["few_labels_are_unknown"].passed
    rows.loc[:40, "label"] = "Probably_fine"
    with pytest.raises(VepcalError, match="Probably_fine"):
        project.write(rows).publish(after=VARIANTS)


@pytest.mark.parametrize(
    "text",
    [
        "GENE1\ngene2\nBRAC1\n",
        "\ufeffMy panel\r\n\r\nGene;Note\r\n GENE1;x\r\nGENE2;y\r\nBRAC1;z",
        "GENE1, GENE2,BRAC1",
    ],
)
def test_a_gene_set_narrows_the_cohort_and_names_what_it_lacks(project, text):
    staged = project.write(text, "panel.txt").configure('[cohort]\ngenes = "panel.txt"').build(VARIANTS)
    assert set(staged.table("variants")["gene"]) == {"GENE1", "GENE2"}
    assert staged.stored_result["cohort"]["excluded"] == {"outside_genes": 480}
    assert project.verdicts(VARIANTS)["chosen_genes_are_found"].offending["gene"].tolist() == ["BRAC1"]


def test_gene_symbols_turned_into_dates(project):
    with pytest.raises(VepcalError, match=r"'1-Mar', '9-Sep'.*spreadsheet"):
        project.configure('[cohort]\ngenes = ["BRCA1", "9-Sep", "1-Mar"]').build(VARIANTS)
    rows = invented_variants().replace(
        {"GENE1": "1-Mar", "GENE2": "ABC1-AS1:902|ABC1:901", "GENE3": "MARCH1;MARCH1"}
    )
    genes = project.configure().write(rows).build("revel/genes").table("genes")["gene"]
    assert set(genes) == {"MARCH1", "GENE0", *(f"GENE{number}" for number in range(4, 10))}


@pytest.mark.parametrize(
    "text",
    [
        "1-1000-C-T\nchr1:g.1001C>T\n",
        "CHR;POS;REF;ALT\nchr1;1.000;c;t\nchr1;1.001;c;t\n",
        "gene,protein_change\nGENE0,p.Arg2Trp\ngene1,R3W\nGENE2,Q4W\n",
    ],
)
def test_a_training_list_may_have_ids_alleles_or_protein_changes(project, text):
    staged = (
        project.write(text, "seen.txt").configure('[predictors.revel]\ntraining = "seen.txt"').build(VARIANTS)
    )
    variants = staged.table("variants")
    assert variants["pos"][variants["in_training:revel"]].tolist() == [1000, 1001]


def test_training_variants_are_left_out_of_that_predictor_alone(project):
    more = '[predictors.revel]\ntraining = "seen.txt"\n[predictors.alphamissense]'
    result = project.write("1-1000-C-T\n1-1001-C-T\n", "seen.txt").configure(more).publish()
    revel, other = result["predictors"].values()
    assert (revel["in_training_list"], revel["n_pathogenic"], revel["n_benign"]) == (2, 199, 399)
    assert (
        revel["shape"]["combined"]["n"]
        == revel["evidence"]["n_pathogenic"] + revel["evidence"]["n_benign"]
        == 598
    )
    assert (other["in_training_list"], other["shape"]["combined"]["n"]) == (None, 600)
    assert result["comparison"]["pairs"][0]["n_benign"] == 399
    assert "possible training overlap" in result["comparison"]["training_overlap"]["alphamissense"]


def test_a_training_variant_is_found_on_any_isoform_and_through_any_allele(project):
    rows = invented_variants()
    rows.loc[0, ["gene", "protein_change"]] = ["OTHER|GENE0", "R40W;R2W"]
    rows.loc[10, "protein_change"] = "R40W"
    project.write(rows).write("gene,protein_change\nGENE0,R2W\n", "seen.txt")
    variants = (
        project.configure('[predictors.revel]\ntraining = "seen.txt"').build(VARIANTS).table("variants")
    )
    assert variants["pos"][variants["in_training:revel"]].tolist() == [1000, 1010]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chr1_1000_C_T_hg19\n", "is on GRCh37"),
        ("chrom,pos,ref,alt\n1,1000,C,T\n#REF!,1001,C,T\n", "row 3 has no readable allele"),
        ("rs1\nrs2\n", "names its variants by id"),
        ("1-1000-C-T\n1-1001-C-T\noops\n", "row 3 has no readable allele"),
    ],
)
def test_a_training_list_that_would_match_nothing_is_refused(project, text, message):
    with pytest.raises(VepcalError, match=message):
        project.write(text, "seen.txt").configure('[predictors.revel]\ntraining = "seen.txt"').build(VARIANTS)


def test_a_training_list_that_matches_nothing_keeps_the_caveat(project):
    result = (
        project.write("2-5-C-T", "seen.txt")
        .configure('[predictors.revel]\ntraining = "seen.txt"')
        .result_of("comparison")
    )
    assert "possible training overlap" in result["comparison"]["training_overlap"]["revel"]
    project.build("revel/calibration")
    assert not project.verdicts("revel/calibration")["training_list_matches"].passed


@pytest.mark.parametrize(
    ("text", "message"), [("0.5", "needs 100"), ("pos,SIFT\n1,0.5", "no column of REVEL")]
)
def test_an_unusable_population_is_refused(project, text, message):
    with pytest.raises(VepcalError, match=message):
        project.write(text, "gnomad.txt").configure('[predictors.revel]\npopulation = "gnomad.txt"').build(
            "revel/evidence"
        )


def test_population_scores_replace_the_stand_in(project):
    project.write("\n".join(f"0,{number:03}" for number in range(1000)), "gnomad.txt")
    staged = project.configure('[predictors.revel]\npopulation = "gnomad.txt"').build("revel/evidence")
    assert staged.stored_result["evidence"]["population"] == "given"
    assert len(staged.table("curve")) == 1001


def earlier_vcf(rows):
    records = [f"1\t{row.pos}\t{row.pos}\tC\tT\t.\t.\tCLNSIG={row.label}\n" for row in rows.itertuples()]
    header = "##fileformat=VCFv4.1\n##fileDate=2020-01-01\n##reference=GRCh38\n"
    return header + "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n" + "".join(records)


@pytest.mark.parametrize("seed", range(3))
def test_a_predictor_that_memorized_the_earlier_release_is_exposed(project, seed):
    rows = invented_variants(3000, seed).assign(gene=lambda table: "G" + (table["pos"] // 7).astype(str))
    then = pd.concat([rows[:1500], rows[1500:1800].assign(label="Uncertain_significance")])
    random = np.random.default_rng(seed)
    recalled = (rows["label"] == "Pathogenic") * (rows.index < 1500) * 3
    rows["memory"] = rows["REVEL"] + recalled * random.random(3000) + random.normal(0, 0.2, 3000)
    more = '[holdout]\nearlier = "then.vcf"\n[predictors.revel]\n[predictors.memory]\ndamaging = "high"'
    strata = (
        project.write(rows)
        .write(earlier_vcf(then), "then.vcf")
        .configure(more)
        .build("comparison")
        .table("strata")
    )
    sizes = (strata["n_pathogenic"] + strata["n_benign"]).tolist()
    assert sizes == [1500, 300, 1200] * 2
    exposed = project.verdicts("comparison")["performance_holds_on_new_variants"].offending
    assert exposed["predictor"].tolist() == ["memory"]


def test_a_reversed_gene_is_contradicted_and_its_variants_are_listed(project):
    rows = invented_variants(3000)
    rows["REVEL"] = rows["REVEL"].mask(rows["gene"] == "GENE4", (1 - rows["REVEL"]).round(3))
    staged = project.write(rows).build("revel/genes")
    genes, discordant = staged.table("genes"), staged.table("discordant")
    assert genes.loc[genes["verdict"] == "contradicted", "gene"].tolist() == ["GENE4"]
    benign = rows["label"] == "Benign"
    expected = rows[(benign & (rows["REVEL"] >= 0.932)) | (~benign & (rows["REVEL"] <= 0.016))]
    assert set(discordant["variant"]) == {f"1:{position}:C:T" for position in expected["pos"]}
    assert (
        discordant["clinvar"]
        .str.fullmatch(r"https://www.ncbi.nlm.nih.gov/clinvar/\?term=1.*chrpos38%5D")
        .all()
    )
