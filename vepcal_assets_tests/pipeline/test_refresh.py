"""The schedule's ticks, the release's freshness, and a service that is down."""

import datetime
import time

import dagster as dg
import pytest

from vepcal_assets.assets import raw
from vepcal_assets.config.settings import load_settings
from vepcal_assets.pipeline import assets, sensors
from vepcal_assets.pipeline.build import JOB, build_definitions
from vepcal_assets.pipeline.schedule import UNATTENDED
from vepcal_assets.sources import http
from vepcal_assets_tests.pipeline.webhook import webhook
from vepcal_assets_tests.project import invented_variants
from vepcal_assets_tests.sources.myvariant_server import MyVariantServer, simulated_documents

pytestmark = pytest.mark.revel_only
RELEASE = dg.AssetKey("release")


def definitions(project):
    return build_definitions(load_settings(project.config), project.config)


def tick(schedule, instance):
    with dg.build_schedule_context(instance) as context:
        return schedule.evaluate_tick(context)


def freshness(project, instance, cursor=None):
    with dg.build_sensor_context(instance, cursor=cursor) as context:
        return definitions(project).resolve_sensor_def("vepcal_freshness").evaluate_tick(context)


def move_the_clock(monkeypatch, module, days):
    class Later(datetime.datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.datetime.now(tz) + datetime.timedelta(days)

    monkeypatch.setattr(module, "datetime", type("datetime", (), vars(datetime) | {"datetime": Later}))


@pytest.fixture(scope="module")
def stored_instance(tmp_path_factory):
    """On disk, since a tick opens its instance anew."""
    with dg.DagsterInstance.local_temp(str(tmp_path_factory.mktemp("instance"))) as instance:
        yield instance


@pytest.fixture
def instance(stored_instance):
    stored_instance.wipe()
    return stored_instance


@pytest.fixture
def server(project):
    this_month = f"{datetime.datetime.now(datetime.UTC):%Y-%m}"
    with MyVariantServer(simulated_documents(400), clinvar_version=this_month) as server:
        project.configure(source=f'[source]\nkind = "myvariant"\nurl = "{server.url}"')
        yield server


def test_the_schedule_is_monthly_in_utc_and_on(project):
    [schedule] = definitions(project).schedules
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 6 10 * *", "UTC")
    assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING


def test_a_tick_skips_until_a_file_or_setting_changes(published, instance):
    [schedule] = definitions(published).schedules
    (published.data / "latest.json").unlink()
    [request] = tick(schedule, instance).run_requests
    assert UNATTENDED.items() <= request.tags.items()
    release = published.publish()["release"]["id"]
    assert f"Release {release} already covers" in tick(schedule, instance).skip_message
    published.configure("[cohort]\ninclude_likely = false")
    assert tick(schedule, instance).run_requests
    published.configure("[cohrot]")
    assert tick(schedule, instance).run_requests
    published.configure().write(invented_variants(seed=1))
    assert tick(schedule, instance).run_requests


def test_a_preview_records_nothing(published, instance):
    """The UI's preview evaluates a tick as these helpers do."""
    published.publish()  # finds the release, and notes that it covers this folder's files
    [schedule] = definitions(published).schedules
    assert tick(schedule, instance).skip_message
    [confirmed] = freshness(published, instance).asset_events
    assert confirmed.metadata["outcome"].value == "confirmed to be up to date"
    assert instance.get_latest_materialization_event(RELEASE) is None


def test_a_tick_reads_only_upstream_metadata(project, server, instance):
    [schedule] = definitions(project).schedules
    project.publish()
    server.requests.clear()
    assert tick(schedule, instance).skip_message
    assert [kind for kind, _ in server.requests] == ["metadata", "count"]
    server.build = "20270101"
    assert tick(schedule, instance).run_requests


@pytest.mark.usefixtures("events_in_memory")
def test_a_frozen_clinvar_is_not_confirmed_and_its_run_warns(project, server, instance, monkeypatch):
    [schedule] = definitions(project).schedules
    project.publish()
    move_the_clock(monkeypatch, raw, days=445)
    assert tick(schedule, instance).run_requests
    assert not freshness(project, instance).asset_events
    with webhook() as (url, posts):
        monkeypatch.setenv("VEPCAL_WEBHOOK", url)
        project.vepcal("run", "--select", "clinvar_raw")
    assert "clinvar_is_recent" in posts[0]["text"]


def test_a_stale_release_is_reported_once(project, instance, monkeypatch):
    instance.report_runless_asset_event(dg.AssetMaterialization(RELEASE))
    with webhook() as (url, posts):
        monkeypatch.setenv("VEPCAL_WEBHOOK", url)
        move_the_clock(monkeypatch, sensors, days=34)
        cursor = freshness(project, instance).cursor
        assert posts == []
        move_the_clock(monkeypatch, sensors, days=35)
        freshness(project, instance, freshness(project, instance, cursor).cursor)
    [post] = posts
    assert "neither refreshed nor confirmed" in post["text"]


def test_with_the_service_down_a_tick_hands_over_well_inside_dagsters_minute(project, server, instance):
    [schedule] = definitions(project).schedules
    project.publish()
    server.down, began = True, time.monotonic()
    assert tick(schedule, instance).run_requests
    assert time.monotonic() - began < 30


def test_a_tick_starts_no_second_run_beside_one_that_is_retrying(project, instance):
    found = definitions(project)
    job, started = found.resolve_job_def(JOB), dg.DagsterRunStatus.STARTED
    instance.create_run_for_job(job, status=started)
    assert tick(found.schedules[0], instance).run_requests
    instance.create_run_for_job(job, status=started, tags=UNATTENDED)
    assert "has not finished" in tick(found.schedules[0], instance).skip_message


@pytest.mark.usefixtures("events_in_memory")
def test_with_the_service_down_a_manual_run_uses_the_cache_and_a_scheduled_one_retries(
    project, server, monkeypatch
):
    monkeypatch.setattr(http, "FIRST_WAIT", 0)
    release = project.publish()["release"]["id"]
    server.down = True
    run = project.vepcal("run")
    assert (run.exit_code, project.releases()) == (0, [release])
    assert "cached" in run.stdout
    monkeypatch.setattr(assets, "DOWNLOAD_RETRIES", dg.RetryPolicy(max_retries=2))
    job = definitions(project).resolve_job_def(JOB)
    result = job.execute_in_process(tags=UNATTENDED, raise_on_error=False)
    assert not result.success
    assert result.retry_attempts_for_node("clinvar_raw") == 2
