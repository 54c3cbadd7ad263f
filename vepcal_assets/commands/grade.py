"""`vepcal grade`."""

import json
from pathlib import Path
from typing import Any

import click

from vepcal_assets.commands import (
    as_mapping,
    assume_missense_option,
    by_gene_option,
    config_option,
    thresholds_option,
)
from vepcal_assets.commands.progress import showing_progress


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@click.option(
    "--output",
    "-o",
    required=True,
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="The graded copy, of the same kind as FILE. Text is compressed if the name ends in .gz. "
    "A dash is standard output.",
)
@thresholds_option
@by_gene_option
@click.option(
    "--column",
    "columns",
    multiple=True,
    callback=as_mapping,
    metavar="PREDICTOR=HEADER",
    help="Where a predictor's scores are; also consequence, protein_change, gene, chrom, pos, ref or alt. "
    "Repeatable.",
)
@click.option(
    "--predictor",
    "predictors",
    multiple=True,
    metavar="NAME",
    help="Grade only this predictor, rather than all that FILE has. Repeatable.",
)
@assume_missense_option
@click.option("--assembly", metavar="GRCh37|GRCh38", help="For looking up scores, where FILE does not say.")
@click.option(
    "--changes",
    type=click.Path(dir_okay=False, path_type=Path),
    help="For a file that is graded already: a table of the variants whose points moved.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@config_option
def grade(file: Path, output: Path, as_json: bool, **options: Any) -> None:
    """Add PP3/BP4 evidence to your own variants.

    FILE is a VCF or a table (CSV, TSV, Parquet or xlsx), or a dash for standard input. Scores that it lacks
    are looked up in your score files. The result supports, and does not replace, a laboratory's own
    validation.
    """
    from vepcal_assets.grading import grade_file
    from vepcal_assets.grading.output import PIPE

    with showing_progress():
        summary = grade_file(file, output, **options)
    if as_json:
        text = json.dumps({"output": str(output), **summary.as_json()}, indent=2)
    else:
        text = str(summary) if output == PIPE else f"Wrote {output}\n{summary}"
    click.echo(text, err=PIPE in (output, options["changes"]))
