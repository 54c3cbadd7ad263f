"""The `vepcal` command."""

import atexit
import gc
import os
from typing import Any

import click

from vepcal_assets import __version__
from vepcal_assets.commands.explain import explain
from vepcal_assets.commands.grade import grade
from vepcal_assets.commands.init import init
from vepcal_assets.commands.run import run
from vepcal_assets.commands.thresholds import thresholds
from vepcal_assets.commands.ui import ui
from vepcal_assets.commands.verify import verify
from vepcal_assets.errors import SettingsError, VepcalError, plain_os_error


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a pager closes
        except (VepcalError, OSError) as error:
            click.echo(f"Error: {plain_os_error(error) if isinstance(error, OSError) else error}", err=True)
            ctx.exit(2 if isinstance(error, SettingsError) else 1)


@click.group(cls=Commands, commands=[init, run, ui, grade, explain, thresholds, verify])
@click.version_option(__version__, prog_name="vepcal")
def main() -> None:
    """Measure how far missense predictors can be trusted against ClinVar."""
    # The libraries are half a million objects that live to the end, so collecting them only costs time.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # Nothing here needs OpenBLAS's pool, which spins once started.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
