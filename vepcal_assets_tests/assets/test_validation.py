"""Validation, given thresholds and the comparison, as releases of invented variants show them."""

import numpy as np
import pandas as pd
import pytest

from vepcal_assets.errors import VepcalError
from vepcal_assets.stats import evidence_thresholds
from vepcal_assets_tests.project import REVEL, invented_variants

VALIDATION = "revel/validation"
CHECK = "bands_hold_on_unseen_variants"


def variants(count=4000, genes=200):
    return invented_variants(count).assign(gene=[f"GENE{number % genes}" for number in range(count)])


def drifted(rows, start):
    """From this row on, half of the benign variants score as pathogenic ones do."""
    moved = (rows.index >= start) & (rows.index % 3 == 1)
    return rows.assign(REVEL=rows["REVEL"].mask(moved, 1 - rows["REVEL"]))


def clinvar_vcf(rows, date):
    header = f"##fileformat=VCFv4.1\n##fileDate={date}\n##reference=GRCh38\n"
    info = "CLNREVSTAT=criteria_provided,_single_submitter;MC=SO:0001583|missense_variant"
    records = (f"1\t{v.pos}\t{v.pos}\tC\tT\t.\t.\tCLNSIG={v.label};{info}\n" for v in rows.itertuples())
    return header + "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n" + "".join(records)


def trials(result):
    return {(t["scheme"], t["thresholds"]): t for t in result["predictors"]["revel"]["validation"]}


def check(result, name):
    return next(found for found in result["checks"] if found["name"] == name)


def test_a_first_release_is_validated_on_held_out_genes(project):
    result = project.write(variants()).configure(REVEL).publish()
    found = trials(result)
    assert list(found) == [("held-out genes", "this release"), ("held-out genes", "published")]
    own, published = found.values()
    assert (own["n_pathogenic"], own["n_benign"], own["not_assessed"]) == (1334, 2666, "")
    assert own["shares"]["all"]["right"] > 0.6 > 0.1 > own["shares"]["all"]["wrong"]
    whole = result["predictors"]["revel"]["evidence"]["published"]["bands"]
    assert all(a.items() <= b.items() for a, b in zip(published["bands"], whole, strict=True))
    assert check(result, CHECK)["passed"]
    assert len(pd.read_csv(project.latest() / "tables/revel_validation_shares.csv")) == 6


def test_one_gene_is_validated_on_held_out_variants(project):
    result = project.write(variants(genes=1)).configure(REVEL).result_of(VALIDATION)
    assert "holds" in [
        band["verdict"] for band in trials(result)["held-out variants", "this release"]["bands"]
    ]


@pytest.mark.parametrize("drift", [False, True])
def test_the_previous_thresholds_meet_the_variants_labelled_since(project, drift):
    rows = drifted(variants(), 2500) if drift else variants()
    first = project.write(rows[:2500]).configure(REVEL).publish()
    rows.loc[0, "label"] = "Benign"  # reclassified, and so labelled since
    second = project.write(rows).publish()
    since = trials(second)["since previous release", "previous release"]
    assert since["n_pathogenic"] + since["n_benign"] == 1501
    assert first["release"]["id"] in since["description"]
    then = first["predictors"]["revel"]["evidence"]["thresholds"]
    assert {f"{b['points']:+}": b["threshold"] for b in since["bands"]} == {
        k: v for k, v in then.items() if v
    }
    verdict = check(second, CHECK)
    assert verdict["passed"] != drift
    assert (
        "contradicted: on the variants labelled since the previous release, +" in verdict["description"]
    ) == drift
    assert project.publish() == second


def test_thresholds_for_chosen_genes_are_not_tried_on_others(project):
    rows = variants(genes=2)
    project.write(rows[:3000]).configure(REVEL + '[cohort]\ngenes = ["GENE1"]').publish()
    since = trials(project.write(rows).configure(REVEL).result_of(VALIDATION))[
        "since previous release", "previous release"
    ]
    assert since["n_pathogenic"] + since["n_benign"] == 500


@pytest.mark.parametrize(("then", "tested"), [("2025-01-01", True), ("2025-03-01", False)])
def test_only_a_release_of_an_earlier_clinvar_is_followed(project, then, tested):
    source = '[source]\nkind = "clinvar"\npath = "clinvar.vcf"'
    scores = REVEL + 'file = "variants.csv"\nassembly = "GRCh38"\n'
    project.write(variants(600)).configure(scores, source)
    first = project.write(clinvar_vcf(variants(580), then), "clinvar.vcf").publish()
    project.configure(f'{scores}[history]\naccept_drop_from = "{first["release"]["id"]}"', source)
    result = project.write(clinvar_vcf(variants(600), "2025-02-01"), "clinvar.vcf").result_of(VALIDATION)
    assert (("since previous release", "previous release") in trials(result)) == tested


def test_a_few_new_variants_are_too_little_data(project):
    project.write(variants()[:3994]).configure(REVEL).publish()
    result = project.write(variants()).result_of(VALIDATION)
    since = trials(result)["since previous release", "previous release"]
    assert since["not_assessed"].startswith("Too little data: 2 pathogenic and 4 benign variants")
    assert check(result, CHECK)["passed"]
    assert "previous release's thresholds, none is contradicted, and 0" in check(result, CHECK)["description"]


def test_the_holdout_fits_on_the_earlier_labels_alone(project):
    rows = drifted(variants(), 2500)
    old = rows[:2500]
    project.write(clinvar_vcf(old, "2020-01-01"), "then.vcf").write(rows)
    result = project.configure(REVEL + '[holdout]\nearlier = "then.vcf"').result_of(VALIDATION)
    since = trials(result)["since earlier release", "this release"]
    fitted = evidence_thresholds(old["REVEL"], old["label"] == "Pathogenic", replicates=100).thresholds
    assert {b["points"]: b["threshold"] for b in since["bands"]} == {k: v for k, v in fitted.items() if v}
    assert (since["n_pathogenic"], since["n_benign"]) == (500, 1000)
    # The release saw the drift, and so gives none of the levels that the earlier fit fails at.
    failed = [band["points"] for band in since["bands"] if band["verdict"] == "contradicted"]
    assert {result["predictors"]["revel"]["evidence"]["thresholds"][f"{n:+}"] for n in failed} == {None}
    assert check(result, CHECK)["passed"]


@pytest.mark.usefixtures("events_in_memory")
def test_no_level_is_explained_in_the_terminal(project):
    run = project.write(variants(90)).configure(REVEL).vepcal("run")
    assert "revel: No level is reached. Too little data: 100 variants with a score are needed" in run.output
    assert "The thresholds are not validated." in check(project.result(), CHECK)["description"]


def test_published_bands_show_the_ratio_that_judged_them(project):
    result = (
        project.write(variants())
        .configure(REVEL + "[evidence]\nreplicates = 100\nprior = 0.1")
        .result_of(VALIDATION)
    )
    evidence = result["predictors"]["revel"]["evidence"]
    strong = [
        next(r for r in rows if r["points"] == 4)
        for rows in (evidence["levels"], evidence["published"]["bands"])
    ]
    assert [round(row["required_ratio"], 1) for row in strong] == [18.7, 33.5]
    assert [trial["prior"] for trial in trials(result).values()] == [0.1, 0.0441]


def with_lab_table(project, *rows):
    project.write(variants(genes=20)).write("\n".join(["predictor,gene,points,threshold", *rows]), "ours.csv")
    return project.configure(REVEL + 'thresholds = "ours.csv"')


def test_a_labs_table_is_judged_like_the_published_ones(project):
    # The true ratio is (score / (1 - score))^2: 1.5 at 0.55, and 9 at 0.75.
    result = with_lab_table(project, "REVEL,,2,0.55", "REVEL,,-1,0.3").publish()
    bands = result["predictors"]["revel"]["evidence"]["lab"]["bands"]
    assert [(b["verdict"], b["edge_verdict"]) for b in bands] == [
        ("holds", "contradicted"),
        ("holds", "holds"),
    ]
    [short] = check(result, "lab_bands_hold")["offending"]
    assert short["points"] == 2
    assert "at the threshold itself" in short["because"]
    assert trials(result)["held-out genes", "lab"]["shares"]["all"]["wrong"] > 0
    assert check(with_lab_table(project, "REVEL,,2,0.75").result_of(VALIDATION), "lab_bands_hold")["passed"]


def test_a_labs_gene_is_judged_on_its_own_variants(project):
    result = with_lab_table(project, "revel,gene1,4,0.2", "revel,ABSENT,1,0.9").result_of(VALIDATION)
    first, absent = result["predictors"]["revel"]["evidence"]["lab"]["bands"]
    assert (first["gene"], first["verdict"], absent["verdict"]) == ("GENE1", "contradicted", "inconclusive")
    assert "in GENE1" in check(result, "lab_bands_hold")["description"]
    pooled = trials(result)["held-out genes", "lab, by gene"]
    assert pooled["n_pathogenic"] + pooled["n_benign"] == 200


def test_a_labs_table_must_name_the_predictor(project):
    with pytest.raises(VepcalError, match="has thresholds for 'cadd', and none for revel"):
        with_lab_table(project, "CADD,,1,25").build(VALIDATION)


@pytest.mark.parametrize("perfectly", [False, True])
@pytest.mark.usefixtures("events_in_memory")
def test_a_reversed_predictor_blocks_the_release(project, perfectly):
    rows = variants(600)
    project.write(rows.assign(mine=1.0 * (rows["label"] == "Pathogenic") if perfectly else rows["REVEL"]))
    run = project.configure('[predictors.mine]\ndamaging = "low"').vepcal("run")
    assert run.exit_code == 1
    assert 'damaging = "low"' in run.output
    assert "labels are swapped" in " ".join(run.output.split())
    assert project.releases() == []


def test_the_release_ranks_on_shared_variants(project):
    rows = variants()
    clear = (rows["REVEL"] > 0.5) == (rows["label"] == "Pathogenic")
    noisy = rows["REVEL"] + np.random.default_rng(0).normal(0, 0.2, len(rows))
    project.write(rows.assign(picky=noisy.where(clear)))
    comparison = project.configure('[predictors.picky]\ndamaging = "high"\n' + REVEL).result_of("comparison")[
        "comparison"
    ]
    assert comparison["performance"][0]["auroc"] > comparison["performance"][1]["auroc"]
    best, picky = comparison["ranking"]
    assert (best["predictor"], picky["rank"], picky["standing"]) == ("revel", 2, "behind")
    assert picky["coverage_benign"] < best["coverage_benign"] == 1
