import pytest

from vepcal_assets.config.settings import load_settings
from vepcal_assets.errors import VepcalError
from vepcal_assets.sources import table
from vepcal_assets.sources.table import read_tables
from vepcal_assets.storage.store import Store
from vepcal_assets_tests.project import TABLE, invented_variants


def load(project):
    settings = load_settings(project.config)
    return table.load(settings, Store(settings.data_dir))


def test_a_tables_faults_come_together_with_the_nearest_headers_first(project):
    project.configure("[predictors.revel]\n[predictors.sift]\n[predictors.cadd]\n[predictors.mpc]\n")
    project.write("gene,Gene,my_labels,SIFT_v6,REVEL,CADD_phred\nA,A,P,0,75,1\nA,A,B,0,80,high\n")
    with pytest.raises(VepcalError) as caught:
        load(project)
    expected = [
        ("no column of labels", "has 'my_labels', "),
        ("'gene', 'Gene' are ambiguous",),
        ("no column of SIFT scores", "has 'SIFT_v6', "),
        ("no column of MPC scores",),
        ("column 'REVEL', row 2: '75' is outside", "2 rows have this fault; next is row 3"),
        ("column 'CADD_phred', row 3: 'high' is not a number",),
    ]
    for line, parts in zip(str(caught.value).splitlines(), expected, strict=True):
        assert all(part in line for part in parts), line
    assert "high" not in caught.value.for_alerts


def test_an_ignored_column_does_not_disturb_the_search_for_the_header(project):
    project.configure(source=f'{TABLE}[source.columns]\nfrequency = ""\n')
    project.write("label,REVEL,a,b,c,AF\nP,1,.,.,.,.\nB,0,,,,\n")
    assert load(project).records["score:revel"].to_pylist() == [1, 0]


def test_one_setting_studies_every_catalogue_predictor_that_the_table_has(project):
    rows = invented_variants()
    project.write(rows.assign(MetaRNN=rows["REVEL"], SIFT_score=1 - rows["REVEL"], CADD=9, own=rows["REVEL"]))
    project.configure('[predictors.own]\ndamaging = "high"', source=f"{TABLE}all_predictors = true\n")
    assert "'CADD' could be one of several scores" in load(project).notice
    assert set(project.result_of("comparison")["predictors"]) == {
        "own",
        "alphamissense",
        "revel",
        "metarnn",
        "sift",
    }


def test_all_predictors_names_the_numeric_columns_that_it_did_not_use(project):
    rows = invented_variants().assign(my_model=0.5, remark="seen twice")
    project.write(rows).configure("", TABLE + "all_predictors = true\n")
    settings = load_settings(project.config)
    assert (
        "were not used: 'my_model'."
        in read_tables(settings.source, settings.panel, Store(project.data)).notice
    )
