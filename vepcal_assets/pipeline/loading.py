"""Definitions for Dagster's own processes, each of which reads the settings for itself."""

import multiprocessing
import os
from pathlib import Path

import dagster as dg

from vepcal_assets.assets.plan import plan
from vepcal_assets.config.settings import Settings, load_settings
from vepcal_assets.errors import SettingsError
from vepcal_assets.pipeline.batches import batches
from vepcal_assets.pipeline.build import build_definitions
from vepcal_assets.pipeline.webhook import report_bad_settings_once
from vepcal_assets.storage.store import fingerprint


def load_definitions(config: Path) -> dg.Definitions:
    # Dagster's code server plans each run, and starts a process for it that loads the definitions again.
    in_a_run = multiprocessing.parent_process() is not None
    try:
        settings = load_settings(config)
        definitions = build_definitions(settings, config)
    except SettingsError as error:
        # The daemon loads the settings every minute. While they are bad it has no schedule and no sensor.
        if not in_a_run and (home := os.environ.get("DAGSTER_HOME")):
            report_bad_settings_once(config, error, Path(home))
        raise
    variable, graph = f"VEPCAL_GRAPH_{fingerprint(str(config))}", _graph(settings)
    if not in_a_run:
        os.environ[variable] = graph  # which the processes of its runs inherit
    elif os.environ.get(variable, graph) != graph:
        raise SettingsError(
            f"The assets or checks that {config} calls for have changed since Dagster loaded it. In the UI, "
            'open the lineage graph and press "Reload definitions". Then run again.'
        )
    return definitions


def _graph(settings: Settings) -> str:
    """What Dagster's plan of a run depends on. Other edits take effect without a reload."""
    return fingerprint(
        [
            (op, step.key, step.upstream, [(check.name, check.blocking) for check in step.checks])
            for op, batch in batches(settings, plan(settings)).items()
            for step in batch
        ]
    )
