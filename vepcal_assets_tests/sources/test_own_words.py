import pytest

from vepcal_assets_tests.project import TABLE, invented_variants


@pytest.mark.revel_only
def test_a_source_table_may_have_its_own_words(project):
    rows = invented_variants()
    rows["label"] = rows["label"].map({"Pathogenic": "lof", "Benign": "FUNC"})
    rows.loc[:59, "label"] = ["INT", "Pathogenic"] * 30
    source = TABLE + 'labels = { pathogenic = ["LOF"], benign = ["FUNC"] }\n'
    result = project.write(rows).configure(source=source).publish()
    cohort = result["cohort"]
    assert (cohort["pathogenic"], cohort["benign"], cohort["excluded"]) == (180, 360, {"unlisted_label": 60})
    assert "Labels of LOF counted as pathogenic" in (project.latest() / "report.html").read_text()
