"""One module per command. Each imports what is slow only when it runs, so that `--help` is instant."""

from pathlib import Path

import click

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="VEPCAL_CONFIG",
    help="The settings file.  [default: $VEPCAL_CONFIG, else ./vepcal.toml]",
)
