"""`vepcal run`."""

import sys
from pathlib import Path

import click

from vepcal_assets.commands import config_option
from vepcal_assets.errors import SettingsError


@click.command()
@click.option(
    "--select",
    multiple=True,
    metavar="ASSETS",
    help="Assets in Dagster's selection syntax, such as '*revel/calibration'.  [default: all]",
)
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning too, not only on an error.")
@click.option("--json", "as_json", is_flag=True, help="Print the release's result.json and nothing else.")
@config_option
def run(select: tuple[str, ...], strict: bool, as_json: bool, config: Path | None) -> None:
    """Materialize the assets, run their checks and publish a release."""
    from vepcal_assets.config.settings import load_settings, settings_path

    try:
        settings = load_settings(config)  # before the slow imports, so that a slip is reported at once
    except SettingsError as error:
        from vepcal_assets.pipeline.webhook import TRIES_OF_A_COMMAND, report_bad_settings

        if fault := report_bad_settings(settings_path(config), error, tries=TRIES_OF_A_COMMAND):
            click.echo(f"Note: {fault}", err=True)
        raise

    from vepcal_assets.commands.terminal import print_summary
    from vepcal_assets.pipeline.launch import launch
    from vepcal_assets.storage.releases import RESULT, Release
    from vepcal_assets.storage.store import Store

    outcome = launch(settings, settings_path(config), select, needs_release=as_json)
    print_summary(settings, outcome, stderr=as_json)
    if as_json and outcome.release:
        release = Release(Store(settings.data_dir), outcome.release)
        click.echo(release.file(RESULT).read_text("utf-8"), nl=False)
    for failed in outcome.errors:
        click.echo(f"Error: {failed.text}", err=True)
    if outcome.errors or (strict and (outcome.warnings or outcome.release_warnings)):
        sys.exit(1)
