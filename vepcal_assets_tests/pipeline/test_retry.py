"""The daily retry of a failed refresh, and its alerts."""

import dagster as dg
import pytest

from vepcal_assets.config.settings import load_settings
from vepcal_assets.pipeline.build import JOB, build_definitions
from vepcal_assets.pipeline.instance import DAGSTER_YAML, LONGEST_RUN, dagster_home
from vepcal_assets.pipeline.schedule import UNATTENDED
from vepcal_assets_tests.pipeline.webhook import webhook
from vepcal_assets_tests.project import invented_variants

STATUS = dg.DagsterRunStatus


@pytest.fixture
def instance():
    with dg.DagsterInstance.ephemeral() as instance:
        yield instance


def definitions(project):
    return build_definitions(load_settings(project.config), project.config)


def next_day(project, instance, cursor=None):
    sensor = definitions(project).resolve_sensor_def("vepcal_retry")
    assert sensor.minimum_interval_seconds == 24 * 3600
    return sensor(dg.build_sensor_context(instance, cursor=cursor))


def run_and_report(project, instance, tags):
    found = definitions(project)
    result = found.resolve_job_def(JOB).execute_in_process(instance=instance, tags=tags, raise_on_error=False)
    name = "vepcal_failed_check" if result.success else "vepcal_failed_run"
    context = dg.build_run_status_sensor_context(name, result.all_events[-1], instance, result.dagster_run)
    found.resolve_sensor_def(name)(context)


def test_a_failed_month_is_tried_daily_and_each_cause_is_told_once(project, instance):
    def try_again(content):
        [request] = next_day(project.write(content), instance).run_requests
        run_and_report(project, instance, request.tags)

    with webhook() as (url, posts):
        project.configure(f'[schedule]\nwebhook = "{url}"\n[predictors.revel]').write("label,REVEL\nP,x")
        run_and_report(project, instance, UNATTENDED)
        try_again("label,REVEL\nB,0.1\nP,x")
        assert len(posts) == 1
        try_again("REVEL\n0.5")
        try_again("label,REVEL\nP,x")
        try_again(invented_variants())
    first, other_cause, recovered = (post["text"] for post in posts)
    assert "It is tried again each day." in first
    assert "is not a number" in first
    assert "is not a number" not in other_cause
    assert f"makes up for the one that failed. Release {project.latest().name}: published" in recovered
    assert not next_day(project, instance).run_requests


@pytest.mark.parametrize(
    ("status", "tags", "owed"),
    [
        (STATUS.FAILURE, UNATTENDED, True),
        (STATUS.FAILURE, {}, False),
        (STATUS.CANCELED, UNATTENDED, False),
        (STATUS.STARTED, UNATTENDED, False),
    ],
)
def test_only_the_schedules_failures_are_tried_again(project, instance, status, tags, owed):
    instance.add_run(dg.DagsterRun(JOB, tags=tags, status=status))
    assert bool(next_day(project, instance).run_requests) == owed


@pytest.mark.revel_only
@pytest.mark.usefixtures("published")
def test_a_month_that_was_made_up_by_hand_stays_settled(project, instance):
    instance.add_run(dg.DagsterRun(JOB, tags=UNATTENDED, status=STATUS.FAILURE))
    project.publish()
    settled = next_day(project, instance)
    assert not settled.run_requests
    assert not next_day(project.write(invented_variants(seed=1)), instance, settled.cursor).run_requests


def test_an_earlier_home_gains_run_monitoring_unless_it_was_edited(project):
    settings = load_settings(project.config)
    file = dagster_home(settings) / "dagster.yaml"
    earlier = DAGSTER_YAML.partition("run_monitoring")[0]
    for text, limit in ((earlier, LONGEST_RUN.total_seconds()), (f"{earlier}# ours\n", 0)):
        file.write_text(text)
        with dg.DagsterInstance.from_config(str(dagster_home(settings))) as instance:
            assert instance.run_monitoring_enabled == bool(limit)
            assert instance.run_monitoring_max_runtime_seconds == limit
