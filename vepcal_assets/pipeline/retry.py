"""Trying a failed refresh again each day, until the release is up to date."""

import re
from pathlib import Path

import dagster as dg

from vepcal_assets.config.settings import Settings
from vepcal_assets.pipeline.events import stored_outcome
from vepcal_assets.pipeline.outcome import Outcome
from vepcal_assets.pipeline.schedule import UNATTENDED, is_refreshing, up_to_date_release

DAY = 24 * 3600  # seconds
RETRY_TAG = "vepcal/retry_of"  # the id of the scheduled run that failed


def retry_sensor(job: str, settings: Settings, config: Path | None) -> dg.SensorDefinition:
    @dg.sensor(job_name=job, default_status=dg.DefaultSensorStatus.RUNNING, minimum_interval_seconds=DAY)
    def vepcal_retry(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Tries a failed refresh again, once a day."""
        if is_refreshing(context.instance):
            return dg.SensorResult(skip_reason="A refresh is running.")
        last = next(iter(context.instance.get_runs(dg.RunsFilter(tags=UNATTENDED), limit=1)), None)
        # A run that somebody cancelled is left alone. One that is still "started" by now was killed.
        settled = (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.CANCELED)
        if last is None or last.status in settled or last.run_id == context.cursor:
            return dg.SensorResult(skip_reason="No refresh is owed.")
        if release := up_to_date_release(settings, config):
            return dg.SensorResult(skip_reason=f"Release {release.id} is up to date.", cursor=last.run_id)
        first = last.tags.get(RETRY_TAG, last.run_id)
        return dg.SensorResult([dg.RunRequest(tags=UNATTENDED | {RETRY_TAG: first})])

    return vepcal_retry


def repeats_an_earlier_try(instance: dg.DagsterInstance, run: dg.DagsterRun, outcome: Outcome) -> bool:
    """Whether a retry failed only for causes that an earlier try's alert has given."""
    first = run.tags.get(RETRY_TAG)
    if not (first and outcome.errors) or outcome.release:
        return False
    retries = [found.run_id for found in instance.get_runs(dg.RunsFilter(tags={RETRY_TAG: first}))]
    earlier = [first, *retries[retries.index(run.run_id) + 1 :]]  # the newest comes first
    told = {cause for run_id in earlier for cause in _causes(stored_outcome(instance, run_id))}
    return _causes(outcome) <= told


def _causes(outcome: Outcome) -> set[str]:
    """The errors without their numbers, since counts and dates move from day to day."""
    return {re.sub(r"\d[\d,.]*", "", fault.for_alerts) for fault in outcome.errors}
