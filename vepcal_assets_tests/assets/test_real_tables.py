"""Whole releases from public tables, against figures computed apart from vepcal."""

import pytest

CLINGEN = "sift fathmm vest4 revel gerp phylop ea bayesdel mutpred2 cadd polyphen2_hvar mpc primateai"


def table(path):
    return f'[source]\nkind = "table"\npath = "{path}"'


def tenths(predictor):
    bins = predictor["calibration"]["bins"]
    return " ".join(f"{row['n_pathogenic']}/{row['n_pathogenic'] + row['n_benign']}" for row in bins)


@pytest.mark.usefixtures("events_in_memory")
def test_data_s5(project, real_data):
    run = project.configure(source=table(real_data / "tables/alphamissense_s5.csv.gz")).vepcal("run")
    assert run.exit_code == 0, run.output
    result = project.result()
    found = result["predictors"]["alphamissense"]
    assert tenths(found) == (
        "422/25440 1200/15923 1106/5247 968/3152 1015/2489 "
        "1081/2085 1314/2173 1750/2498 2932/3655 19096/20210"
    )
    assert round(found["auroc"], 4) == 0.9495
    figures = ("mean", "sd", "skewness", "excess_kurtosis", "bimodality_coefficient")
    assert {name: [round(row[figure], 4) for figure in figures] for name, row in found["shape"].items()} == {
        "combined": [0.4213, 0.3798, 0.5453, -1.4751, 0.8507],
        "pathogenic": [0.8182, 0.2623, -1.4974, 0.9549, 0.8197],
        "benign": [0.1855, 0.1996, 2.4076, 5.3338, 0.8155],
    }
    assert list(result["skipped_predictors"]) == ["revel"]
    assert result["release"]["assembly"] == "GRCh38"
    assert result["cohort"]["unit"] == "protein"
    assert "gene" not in result["comparison"]["not_assessed"]
    assert sum(found["genes"]["verdicts"].values()) > 5000


def test_the_joined_table(project, real_data):
    project.configure(source=table(real_data / "tables/alphamissense_revel.csv.gz"))
    found = project.result_of("studies")["predictors"]
    assert tenths(found["alphamissense"]) == (
        "131/10798 308/6402 236/1922 240/1073 245/836 251/644 316/642 425/682 761/1016 5540/5928"
    )
    assert tenths(found["revel"]) == (
        "58/9111 150/5197 206/3108 266/1901 374/1432 491/1217 638/1100 935/1255 1711/1934 3624/3688"
    )
    assert [round(one["auroc"], 4) for one in found.values()] == [0.9562, 0.9602]


def test_the_13_predictors_of_clingen(project, real_data):
    more = "[evidence]\nreplicates = 1000\n" + "".join(f"[predictors.{name}]\n" for name in CLINGEN.split())
    result = project.configure(more, table(real_data / "tables/clinvar2019_13_predictors.csv.gz")).publish()
    assert list(result["predictors"]) == CLINGEN.split()
    assert result["cohort"]["input"] == 11_834
    assert result["cohort"]["excluded"] == {"start_lost": 287, "repeated": 93}
    assert len(result["comparison"]["pairs"]) == 78
    assert sum(not check["passed"] for check in result["checks"]) <= 6
    assert all(one["auroc"] > 0.7 for one in result["predictors"].values())  # so no direction is reversed
    assert all(one["evidence"]["thresholds"]["+8"] is None for one in result["predictors"].values())
    revel = result["predictors"]["revel"]["evidence"]["thresholds"]
    published = {"+1": 0.644, "+2": 0.773, "+4": 0.932, "-1": 0.290, "-2": 0.183}
    assert {level: revel[level] for level in published} == pytest.approx(published, abs=0.03)


def vcfs(real_data):
    return [str(real_data / f"clinvar/2020_grch38_{kind}.vcf.gz") for kind in ("benign", "pathogenic", "vus")]


@pytest.mark.usefixtures("events_in_memory")
def test_clinvar_vcfs_joined_to_a_score_file(project, real_data):
    more = f'[predictors.alphamissense]\nfile = "{real_data}/tables/alphamissense_s5.csv.gz"'
    run = project.configure(more, f'[source]\nkind = "clinvar"\npath = {vcfs(real_data)}').vepcal("run")
    assert run.exit_code == 0, run.output
    result = project.result()
    cohort, found = result["cohort"], result["predictors"]["alphamissense"]
    assert (
        cohort["input"]
        == 122_586
        == cohort["pathogenic"] + cohort["benign"] + sum(cohort["excluded"].values())
    )
    assert found["auroc"] > 0.9
    assert None not in found["evidence"]["inclusion_rules"].values()
    assert "clinvar_is_recent" in [check["name"] for check in result["checks"] if not check["passed"]]


def test_data_s5_against_a_filtered_earlier_release(project, real_data):
    source = table(real_data / "tables/alphamissense_s5.csv.gz")
    result = project.configure(f"[holdout]\nearlier = {vcfs(real_data)}", source).result_of("comparison")
    sizes = {row["group"]: row["n_pathogenic"] + row["n_benign"] for row in result["comparison"]["strata"]}
    assert list(sizes) == ["labelled", "uncertain", "absent"]
    assert sum(sizes.values()) == 82_872
    [check] = [check for check in result["checks"] if check["name"] == "earlier_release_is_whole"]
    assert "looks filtered" in check["description"]
    assert "even in the hold-out" in result["comparison"]["training_overlap"]["alphamissense"]
