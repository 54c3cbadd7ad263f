"""Dagster definitions from settings."""

from pathlib import Path

import dagster as dg

from vepcal_assets.assets.plan import plan
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import SettingsError
from vepcal_assets.pipeline.assets import batch_assets, release_asset
from vepcal_assets.pipeline.batches import batches
from vepcal_assets.pipeline.ending import ENDING, ending
from vepcal_assets.pipeline.schedule import refresh_schedule
from vepcal_assets.pipeline.sensors import sensors
from vepcal_assets.pipeline.tables import TABLES, StagedTables

JOB = "vepcal_refresh"


def build_definitions(settings: Settings, config: Path | None = None) -> dg.Definitions:
    """`config` is the settings' file, which each schedule tick reads again to see edits."""
    steps = plan(settings)
    job = dg.define_asset_job(JOB, description="Refreshes every asset, checks it and publishes a release.")
    return dg.Definitions(
        assets=[
            *(batch_assets(name, batch, settings, steps) for name, batch in batches(settings, steps).items()),
            release_asset(settings, steps),
        ],
        resources={TABLES: StagedTables(settings, steps), ENDING: ending},
        jobs=[job],
        schedules=[refresh_schedule(JOB, settings, config)],
        sensors=sensors(JOB, settings, config),
        executor=_executor(settings),
    )


def _executor(settings: Settings) -> dg.ExecutorDefinition:
    if settings.cluster.broker is None:
        return dg.in_process_executor  # a process for each step costs more than most steps do
    try:
        from dagster_celery import celery_executor
    except ImportError:
        raise SettingsError('cluster.broker needs the cluster extra: pip install ".[cluster]".') from None
    broker = settings.cluster.broker.get_secret_value()
    # Celery's default way to return results is made for RabbitMQ, and Redis can hold them itself.
    backend = broker if broker.startswith("redis") else "rpc://"
    executor: dg.ExecutorDefinition = celery_executor.configured({"broker": broker, "backend": backend})
    return executor
