"""The monthly refresh. A tick records nothing, since the UI's preview runs the same code."""

import datetime
from pathlib import Path

import dagster as dg

from vepcal_assets.assets.plan import plan
from vepcal_assets.assets.raw import RAW
from vepcal_assets.assets.step import Outputs
from vepcal_assets.config.settings import Settings, load_settings
from vepcal_assets.errors import SettingsError
from vepcal_assets.pipeline.instance import LONGEST_RUN
from vepcal_assets.release.publishing import covering_release
from vepcal_assets.storage.releases import Release

SCHEDULE = "vepcal_monthly"
UNATTENDED_TAG = "vepcal/unattended"
UNATTENDED = {UNATTENDED_TAG: "true"}  # on the runs of the schedule, and on their daily retries


def up_to_date_release(settings: Settings, config: Path | None) -> Release | None:
    """The current release, if a run would neither change it nor warn of its age. Takes seconds at most."""
    try:
        current = load_settings(config) if config else settings
        outputs = Outputs(current, plan(current))
        release = covering_release(outputs)
        # The source's checks are the only ones whose verdict changes while the inputs stay the same.
        if release and outputs.steps[RAW].checks and not all(v.passed for _, v in outputs.verdicts(RAW)):
            return None
    except Exception:
        # A failed tick tells nobody. A run meets the same fault, retries it and raises the alert.
        return None
    return release


def is_refreshing(instance: dg.DagsterInstance) -> bool:
    """Without run monitoring a killed run stays "started" for ever, so an old one does not count."""
    statuses = dg.DagsterRunStatus
    unfinished = dg.RunsFilter(
        tags=UNATTENDED,
        statuses=[statuses.QUEUED, statuses.STARTING, statuses.STARTED],
        created_after=datetime.datetime.now(datetime.UTC) - LONGEST_RUN,
    )
    return bool(instance.get_run_records(unfinished, limit=1))


def refresh_schedule(job: str, settings: Settings, config: Path | None) -> dg.ScheduleDefinition:
    def tick(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if context.instance_ref and is_refreshing(context.instance):
            return dg.SkipReason("The last tick's run has not finished.")
        if release := up_to_date_release(settings, config):
            return dg.SkipReason(
                f"Release {release.id} already covers the source, the input files and the settings."
            )
        return dg.RunRequest(tags=UNATTENDED)

    statuses = dg.DefaultScheduleStatus
    try:
        return dg.ScheduleDefinition(
            name=SCHEDULE,
            job_name=job,
            cron_schedule=settings.schedule.cron,
            execution_timezone="UTC",
            execution_fn=tick,
            default_status=statuses.RUNNING if settings.schedule.enabled else statuses.STOPPED,
            description="Refreshes the release, unless it already covers the inputs.",
        )
    except dg.DagsterInvalidDefinitionError:
        raise SettingsError(
            f'schedule.cron {settings.schedule.cron!r} is not a cron line, such as "0 6 10 * *".'
        ) from None
