"""The steps as Dagster assets, with their checks, job, schedule and alerts."""
