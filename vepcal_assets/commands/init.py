"""`vepcal init`."""

from pathlib import Path

import click

from vepcal_assets.commands import config_option
from vepcal_assets.errors import SettingsError

SOURCES = {
    "clinvar": """\
# NCBI's latest ClinVar. The first run also downloads AlphaMissense, REVEL and MANE (1.3 GB together).
# REVEL is free for non-commercial use only.
kind = "clinvar"
assembly = "GRCh38"
# path = "clinvar.vcf.gz"  # a local VCF or variant_summary instead of the download
""",
    "myvariant": """\
# ClinVar with dbNSFP's scores, from MyVariant.info. Its copy of ClinVar can be a year old.
kind = "myvariant"
assembly = "GRCh38"
""",
    "table": """\
# Your own CSV, TSV, Parquet or xlsx file, with a label and a score in each row.
kind = "table"
path = "variants.csv"
# assembly = "GRCh38"  # where the file does not say

# [source.columns]  # only where the usual headers are not found
# label = "clnsig"
""",
    "demo": """\
# Simulated variants, for trying vepcal out. They say nothing about any real predictor.
kind = "demo"
""",
}
TEMPLATE = """\
# Paths are relative to this file.
data_dir = "data"

[source]
{source}
# Genes and exon ends. They are downloaded from NCBI if anything else comes from its publisher.
# [transcripts]
# file = "MANE.GRCh38.v1.5.refseq_genomic.gtf.gz"

[cohort]
min_stars = 0
include_likely = true
# genes = ["BRCA1"]

[evidence]
prior = 0.0441
replicates = 10000

# AlphaMissense, REVEL, and one score made of both. Remove this table to study only the others that you list.
[predictors.joint]
combine = ["alphamissense", "revel"]

# [predictors.mine]
# title = "My predictor"
# column = "score"
# damaging = "high"
# file = "mine.tsv.gz"  # where the scores are not in the source
"""


@click.command()
@click.option(
    "--source",
    type=click.Choice(list(SOURCES), case_sensitive=False),
    default="clinvar",
    show_default=True,
    help="Where the labelled variants come from.",
)
@config_option
def init(source: str, config: Path | None) -> None:
    """Write a short, commented vepcal.toml."""
    path = config or Path("vepcal.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(TEMPLATE.format(source=SOURCES[source]))
    except FileExistsError:
        raise SettingsError(f"{path} exists, and was left as it is. Edit it, or use --config.") from None
    click.echo(f"Wrote {path}. Next: `vepcal run`, or `vepcal ui`.")
