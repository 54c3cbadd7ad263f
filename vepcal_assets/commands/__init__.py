"""One module per command. Each imports what is slow only when it runs, so that `--help` is instant."""

from pathlib import Path

import click

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="VEPCAL_CONFIG",
    help="The settings file.  [default: $VEPCAL_CONFIG, else ./vepcal.toml]",
)
thresholds_option = click.option(
    "--thresholds",
    default="published",
    show_default=True,
    metavar="published|latest|RELEASE_ID|FILE",
    help="ClinGen's published thresholds, those of one of your releases, or a table of your own.",
)
by_gene_option = click.option(
    "--by-gene", is_flag=True, help="Use the thresholds of each variant's gene, where it has its own."
)
assume_missense_option = click.option(
    "--assume-missense", is_flag=True, help="Grade the variants whose effect nothing gives."
)


def as_mapping(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        name, equals, header = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise click.BadParameter(f"{pair!r} should be PREDICTOR=HEADER, such as cadd=CADD_PHRED.")
        if columns.setdefault(name, header) != header:
            raise click.BadParameter(f"{name} is given two columns. Keep one.")
    return columns
