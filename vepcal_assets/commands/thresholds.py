"""`vepcal thresholds`."""

from pathlib import Path

import click

from vepcal_assets.commands import as_mapping, config_option, thresholds_option
from vepcal_assets.errors import SettingsError, VepcalError


@click.command()
@thresholds_option
@click.option("--predictor", "predictors", multiple=True, metavar="NAME", help="Only this one. Repeatable.")
@click.option("--by-gene", is_flag=True, help="Each gene's own thresholds, from a release.")
@click.option("--gene", "genes", multiple=True, metavar="SYMBOL", help="Only this gene. Repeatable.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["tsv", "json", "bcftools"], case_sensitive=False),
    default="tsv",
    show_default=True,
    help="A table that --thresholds reads back, JSON with provenance, or expressions for bcftools -i.",
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    callback=as_mapping,
    metavar="PREDICTOR=FIELD",
    help="For bcftools, the INFO field of a predictor's scores; also gene=FIELD. Repeatable.",
)
@config_option
def thresholds(
    thresholds: str,
    predictors: tuple[str, ...],
    by_gene: bool,
    genes: tuple[str, ...],
    form: str,
    columns: dict[str, str],
    config: Path | None,
) -> None:
    """Print the thresholds that `vepcal grade` applies.

    A score that equals a threshold reaches it. Notes go to standard error.
    """
    from vepcal_assets.cohort.genes import symbols
    from vepcal_assets.thresholds.export import GENE, Export
    from vepcal_assets.thresholds.genes import by_current_symbols, load_model
    from vepcal_assets.thresholds.scales import load_scales, named

    if columns and form != "bcftools":
        raise SettingsError("--column names INFO fields, so use it with --format bcftools.")
    scales, wanted = load_scales(thresholds, config, by_gene), symbols(",".join(genes))
    if (wanted or any(scale.needs_genes for scale in scales)) and (model := load_model(thresholds, config)):
        scales = [by_current_symbols(scale, model.genes) for scale in scales]
        wanted = {model.genes.identify(name).symbol or name for name in wanted}
    chosen = {scale.name: scale for scale in (named(name, scales) for name in predictors)}
    export = Export([*chosen.values()] or scales, wanted)
    notes = export.notes()
    if export.is_empty:
        raise VepcalError(" ".join(["There are no thresholds for these predictors and genes.", *notes]))
    if form == "bcftools":
        text = export.bcftools({n if n == GENE else named(n, scales).name: tag for n, tag in columns.items()})
        notes += export.bcftools_notes()
    else:
        text = export.json() if form == "json" else export.tsv()
    click.echo(text, nl=False)
    for note in notes:
        click.echo(f"Note: {note}", err=True)
