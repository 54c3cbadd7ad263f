"""The sensors, which send alerts and keep the release's freshness true."""

import datetime
from pathlib import Path

import dagster as dg

from vepcal_assets.config.settings import Settings
from vepcal_assets.pipeline import metadata
from vepcal_assets.pipeline.alerts import alert_of, send, send_kept, webhook_of
from vepcal_assets.pipeline.events import stored_outcome
from vepcal_assets.pipeline.retry import DAY, RETRY_TAG, repeats_an_earlier_try, retry_sensor
from vepcal_assets.pipeline.schedule import UNATTENDED_TAG, up_to_date_release
from vepcal_assets.pipeline.webhook import Alert
from vepcal_assets.release.publishing import RELEASE
from vepcal_assets.release.result import Result

ON = dg.DefaultSensorStatus.RUNNING


def sensors(job: str, settings: Settings, config: Path | None) -> list[dg.SensorDefinition]:
    daily = [_freshness_sensor(settings, config), retry_sensor(job, settings, config)]
    return (daily if settings.schedule.enabled else []) + (
        _alert_sensors(settings) if webhook_of(settings) else []
    )


def _alert_sensors(settings: Settings) -> list[dg.SensorDefinition]:
    def report(context: dg.RunStatusSensorContext) -> None:
        run = context.dagster_run
        outcome = stored_outcome(context.instance, run.run_id)
        if repeats_an_earlier_try(context.instance, run, outcome):
            return
        alert = alert_of(
            settings,
            outcome,
            run.run_id,
            unattended=UNATTENDED_TAG in run.tags,
            is_retry=RETRY_TAG in run.tags,
        )
        if fault := send(settings, alert):
            raise dg.Failure(fault)

    @dg.sensor(default_status=ON, minimum_interval_seconds=60)
    def vepcal_unsent_alerts() -> None:
        """Sends again the alerts that the webhook has not taken."""
        if fault := send_kept(settings):
            raise dg.Failure(fault)

    # Successful runs are watched too, for their warnings and their releases.
    statuses = dg.DagsterRunStatus
    return [
        dg.run_status_sensor(statuses.FAILURE, name="vepcal_failed_run", default_status=ON)(report),
        dg.run_status_sensor(statuses.SUCCESS, name="vepcal_failed_check", default_status=ON)(report),
        vepcal_unsent_alerts,
    ]


def _freshness_sensor(settings: Settings, config: Path | None) -> dg.SensorDefinition:
    """Freshness counts from the last materialization, which a skipped tick does not make.

    A tick cannot tell whether it is a preview. A sensor returns its events, and only the daemon records them.
    """

    @dg.sensor(default_status=ON, minimum_interval_seconds=DAY)
    def vepcal_freshness(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Confirms a release that still covers its inputs, and alerts when one has gone stale."""
        if release := up_to_date_release(settings, config):
            shown = metadata.of_release(release.result(Result), settings, "confirmed to be up to date")
            confirmed = dg.AssetMaterialization(
                RELEASE, metadata=shown, tags={"dagster/data_version": release.id}
            )
            return dg.SensorResult(asset_events=[confirmed])
        last = context.instance.get_latest_materialization_event(dg.AssetKey(RELEASE))
        if last and context.cursor != str(last.timestamp):
            since = datetime.datetime.fromtimestamp(last.timestamp, datetime.UTC)
            if (datetime.datetime.now(datetime.UTC) - since).days >= settings.schedule.stale_after_days:
                stale = (
                    f"vepcal's release has been neither refreshed nor confirmed since {since:%Y-%m-%d}. "
                    'Check that the schedule is on, and run "vepcal run".'
                )
                send(settings, Alert(lines=[stale], errors=[stale]))
                return dg.SensorResult(skip_reason=stale, cursor=str(last.timestamp))
        return dg.SensorResult(skip_reason="No release is known to be up to date.")

    return vepcal_freshness
