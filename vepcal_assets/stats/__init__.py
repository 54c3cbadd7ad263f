"""Arrays in, tables out. Nothing here reads a file or imports Dagster."""
