import dagster as dg
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from vepcal_assets.checks.check import Verdict, blocks
from vepcal_assets.checks.integrity import variants_unique
from vepcal_assets.config.settings import load_settings
from vepcal_assets.pipeline.build import JOB, build_definitions
from vepcal_assets.pipeline.metadata import markdown_text, of_verdict, plain_text
from vepcal_assets_tests.checks.test_assertions import CHECKS
from vepcal_assets_tests.project import invented_variants


def job_of(project):
    return build_definitions(load_settings(project.config)).resolve_job_def(JOB)


def last_words(instance, run):
    """What the log says after the last step, before Dagster's own closing lines."""
    return [entry.user_message for entry in instance.all_logs(run.run_id)][-3]


def test_the_graph_comes_from_the_settings_alone(project):
    more = '[predictors.M-CAP]\nfile = "absent.tsv"\n[predictors.revel]'
    definitions = build_definitions(load_settings(project.configure(more).config))
    dg.Definitions.validate_loadable(definitions)
    keys = {key.to_user_string() for key in definitions.resolve_asset_graph().get_all_asset_keys()}
    analyses = {
        f"{name}/{kind}"
        for name in ("M-CAP", "revel")
        for kind in ("calibration", "shape", "evidence", "validation", "gene_thresholds", "genes")
    }
    assert keys == {
        "clinvar_raw",
        "M-CAP/score_index",
        "missense_variants",
        "studies",
        "comparison",
        "release",
        *analyses,
    }
    assert not project.data.exists()


@pytest.mark.revel_only
def test_each_asset_shows_a_table_its_schema_numbers_and_a_figure(project):
    events = job_of(project).execute_in_process().get_asset_materialization_events()
    shown = {event.asset_key.to_user_string(): event.materialization.metadata for event in events}
    assert (
        shown["release"]["report"].url
        == f"{load_settings(project.config).reports_url}/{project.latest().name}/report.html"
    )
    assert list(shown)[-1] == "release"
    assert set(shown) == {*project.outputs().steps, "release"}
    for key, metadata in shown.items():
        assert "data:image/svg" in metadata["figure"].value, key
        assert any(isinstance(value, dg.TableMetadataValue) for value in metadata.values()), key
        assert any(
            isinstance(value, dg.IntMetadataValue | dg.FloatMetadataValue) for value in metadata.values()
        )
        if key != "release":
            assert all(column.description for column in metadata["dagster/column_schema"].schema.columns), key


def test_after_an_edit_a_page_shows_the_settings_that_were_used_and_nothing_is_unsynced(project):
    """The UI keeps the definitions that it loaded, while a run loads its own."""
    in_the_ui = build_definitions(load_settings(project.configure("[predictors.revel]").config))
    project.configure("[evidence]\nreplicates = 100\nprior = 0.1\n[predictors.revel]")
    events = job_of(project).execute_in_process().get_asset_materialization_events()
    made = {event.asset_key.to_user_string(): event.materialization for event in events}
    assert made["revel/evidence"].metadata["settings"].value["evidence.prior"] == 0.1
    assert made["release"].metadata["settings"].value["evidence"]["prior"] == 0.1
    for spec in in_the_ui.resolve_all_asset_specs():
        assert "settings" not in spec.metadata
        assert made[spec.key.to_user_string()].tags["dagster/code_version"] == spec.code_version


def test_a_wide_table_of_offending_rows_is_cut_to_the_page_and_kept_in_full():
    rows = pd.DataFrame({f"column_{number}": ["a|b", None] for number in range(10)})
    shown = of_verdict(blocks(variants_unique), Verdict.of_rows(rows, ""))
    assert list(shown["rows that offend"].records[0].data) == list(rows.columns[:7])
    whole = MarkdownIt().enable("table").render(shown["rows that offend, in full"].value)
    assert (whole.count("<th>"), whole.count("<td>a|b</td>"), whole.count("<td></td>")) == (10, 10, 10)


def test_a_count_is_not_rounded():
    verdict = Verdict(False, "", 129_943.0, "", pd.DataFrame({"value": [29_943, 0.12345]}))
    shown = of_verdict(blocks(variants_unique), verdict)
    assert shown["observed"] == 129_943
    assert [row.data["value"] for row in shown["rows that offend"].records] == [29_943, 0.123]


def test_a_failed_check_is_logged_and_listed_on_the_release(project):
    job = job_of(project.configure("[predictors.revel.checks]\nmin_mean_gap = 0.9"))
    with dg.DagsterInstance.ephemeral() as instance:
        run = job.execute_in_process(instance=instance)
        warnings = [entry.user_message for entry in instance.all_logs(run.run_id) if entry.level == 30]
        last, tags = last_words(instance, run), instance.get_run_by_id(run.run_id).tags
    assert any("revel/shape fails mean_gap_is_wide. The gap" in warning for warning in warnings)
    failures = sum(not check.passed for check in run.get_asset_check_evaluations())
    assert last.startswith(f"Release {project.latest().name}: published. Checks: ")
    assert last.count("\n") == sum(not (c["passed"] or c["of_study"]) for c in project.result()["checks"])
    assert "revel/shape mean_gap_is_wide: The gap" in last
    assert tags["checks"] == f"{failures} of {len(run.get_asset_check_evaluations())} failed"
    [release] = run.asset_materializations_for_node("release")
    failed = dict(
        row.data["check"].split(". ", 1) for row in release.metadata["table: failed checks"].records
    )
    assert CHECKS["mean_gap_is_wide"].advice in failed["revel/shape mean_gap_is_wide"]
    assert release.metadata["revel auroc"].value == pytest.approx(
        project.result()["predictors"]["revel"]["auroc"], 1e-4
    )


def test_a_check_runs_alone_with_a_tightened_bound(project):
    project.configure("[predictors.revel]").build("revel/shape")
    job = job_of(project.configure("[predictors.revel.checks]\nmin_mean_gap = 0.9"))
    check = dg.AssetCheckKey(dg.AssetKey(["revel", "shape"]), "mean_gap_is_wide")
    result = job.get_subset(asset_selection=set(), asset_check_selection={check}).execute_in_process()
    [evaluation] = result.get_asset_check_evaluations()
    assert (result.success, evaluation.passed, result.get_asset_materialization_events()) == (True, False, [])
    assert evaluation.metadata["required"].value == "above 0.9"
    assert len(evaluation.metadata["rows that offend"].records) == 2


def test_a_blocking_check_stops_the_release(project):
    job = job_of(project.write(invented_variants().assign(label="B")))
    with dg.DagsterInstance.ephemeral() as instance:
        result = job.execute_in_process(instance=instance, raise_on_error=False)
        last = last_words(instance, result)
    sentence = "missense_variants fails the check both_classes_present."
    assert last.startswith(f"No release was written.\n{sentence}")
    assert sentence in result.failure_data_for_node("missense_variants").error.message
    assert not result.success
    assert [event.asset_key.path for event in result.get_asset_materialization_events()] == [
        ["clinvar_raw"],
        ["missense_variants"],
    ]


@pytest.mark.parametrize(
    "text", ["![x](http://a.b/c)", "<img src=x> *a* _b_ `c` &amp;", "# a \\ www.a.b a@b.c"]
)
def test_users_text_is_not_markdown(text):
    [inline] = MarkdownIt().parseInline(markdown_text(text))
    assert [(token.type, token.content) for token in inline.children] == [("text", text)]
    assert plain_text(markdown_text(text)) == text
