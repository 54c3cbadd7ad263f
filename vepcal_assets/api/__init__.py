"""`evaluate` and `open_release`, for scripts and notebooks. Nothing here imports Dagster."""
