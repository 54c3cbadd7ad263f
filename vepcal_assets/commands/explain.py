"""`vepcal explain`."""

import json
from typing import Any

import click

from vepcal_assets.commands import assume_missense_option, by_gene_option, config_option, thresholds_option


@click.command()
@click.argument("variant", nargs=-1, required=True)
@click.option(
    "--score",
    "scores",
    multiple=True,
    metavar="PREDICTOR=SCORE",
    help="A score that you have, such as revel=0.8, in place of a lookup. Repeatable.",
)
@click.option("--spliceai", metavar="SCORE", help="SpliceAI's highest delta score, which BP4 depends on.")
@thresholds_option
@by_gene_option
@click.option("--predictor", "predictors", multiple=True, metavar="NAME", help="Only this one. Repeatable.")
@assume_missense_option
@click.option(
    "--assembly", metavar="GRCh37|GRCh38", help="Of the coordinates.  [default: that of the settings]"
)
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
@config_option
def explain(variant: tuple[str, ...], scores: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Grade one variant, and say what stands behind its points.

    VARIANT is written like 17-43045712-T-C, NC_000017.11:g.43045712T>C, NM_007294.4:c.5558A>G or
    BRCA1 p.Tyr1853Cys. With --score, a gene alone will do. Put a name that has > or ( in quotes.
    """
    from vepcal_assets.grading.explain import explain

    if len(scores) == len(options["predictors"]) == 1 and "=" not in scores[0]:
        scores = (f"{options['predictors'][0]}={scores[0]}",)
    pairs = [score.partition("=") for score in scores]
    given = {name.strip(): score.strip() for name, _, score in pairs}
    if len(given) < len(pairs) or not all(given) or not all(given.values()):
        raise click.BadParameter("give each predictor one score, as in revel=0.8.", param_hint="--score")
    answer = explain(" ".join(variant), scores=given, **options)
    click.echo(json.dumps(answer.as_json(), indent=2) if as_json else str(answer))
