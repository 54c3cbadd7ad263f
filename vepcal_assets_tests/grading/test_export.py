import io
import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from vepcal_assets.cli import main
from vepcal_assets.errors import VepcalError
from vepcal_assets.grading import grade_file
from vepcal_assets.thresholds.scales import load_scales

BY_GENE = (
    "predictor,gene,points,threshold\nrevel,,1,0.6543217\nrevel,,-1,0.2\nrevel,C9orf72,1,0.5\n"
    "revel,C9orf72,2,0.5\nrevel,C9orf72,4,0.9\nrevel,NKX2-5,-2,0.3\nrevel,NONE1,1,\n"
)


@pytest.fixture(autouse=True)
def _without_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed(*arguments):
    run = CliRunner().invoke(main, ["thresholds", *arguments], catch_exceptions=False)
    assert run.exit_code == 0, run.output
    return run.stdout


def table(*arguments):
    return pd.read_csv(io.StringIO(printed(*arguments)), sep="\t", keep_default_na=False, quoting=3)


@pytest.mark.parametrize("which", ["published", "ours.csv", "mine.csv"])
def test_the_table_reads_back_as_the_same_thresholds(which):
    Path("ours.csv").write_text(BY_GENE)
    Path("mine.csv").write_text(
        "predictor,gene,points,threshold,damaging,column,lowest,highest\nm,=A1,1,-2,low,-x,-9,9\n"
    )
    Path("again.tsv").write_text(exported := printed("--thresholds", which))
    before, after = (
        [(scale.name, scale.rules, scale.headers, scale.limits) for scale in load_scales(source, None)]
        for source in (which, "again.tsv")
    )
    assert after == before
    assert not re.search(r"\t(=|-x)", exported)


def test_json_has_the_thresholds_and_where_they_came_from():
    found = json.loads(printed("--predictor", "SIFT", "--format", "json"))
    assert found["predictors"]["sift"]["provenance"]["table"] == "Pejaver et al. 2022, Table 2"
    assert [(row["evidence"], row["operator"], row["threshold"]) for row in found["thresholds"][1:3]] == [
        ("PP3_Moderate", "<=", 0),
        ("BP4_Supporting", ">=", 0.08),
    ]


def test_named_genes_get_the_thresholds_that_apply_to_them():
    Path("ours.csv").write_text(BY_GENE)
    rows = table("--thresholds", "ours.csv", "--gene", "nkx2-5,TP53")
    assert rows[["gene", "points"]].to_numpy().tolist() == [["NKX2-5", -2], ["TP53", 1], ["TP53", -1]]


def test_what_cannot_be_meant_is_refused():
    Path("flat.csv").write_text("predictor,points,threshold\nrevel,1,0.5\n")
    for which, by_gene, message in [
        ("published", True, "every gene alike"),
        ("flat.csv", True, "names no genes"),
        ("absent.csv", False, "is not a file"),
    ]:
        with pytest.raises(VepcalError, match=message):
            load_scales(which, None, by_gene)


def test_a_gene_cannot_break_out_of_an_expression():
    run = CliRunner().invoke(main, ["thresholds", "--format", "bcftools", "--gene", 'A" || "B'])
    assert (run.exit_code, run.stdout) == (1, "")


def near_thresholds(scale):
    """Each threshold, its neighbours as float32 and as decimals, some lists and some other scores."""
    cuts = {cut for own in (scale.thresholds, *scale.rules.own.values()) for cut in own.values()}
    values = [cut + step for cut in sorted(cuts) for step in (0, 1e-3, -1e-3, 1e-9, -1e-9)]
    for narrow in np.float32(sorted(cuts - {0})):
        values += map(float, (narrow, np.nextafter(narrow, np.inf), np.nextafter(narrow, -np.inf)))
    cells = [f"{value:.12f}" for value in values if scale.limits[0] <= value <= scale.limits[1]]
    return [*cells, ".", *(",.,".join(random.Random(seed).sample(cells, 2)) for seed in range(10))]


@pytest.mark.skipif(not shutil.which("bcftools"), reason="needs bcftools")
@pytest.mark.parametrize(
    ("which", "name"),
    [*(("published", key) for key in ("revel", "sift", "bayesdel", "esm1b", "gerp")), ("ours.csv", "revel")],
)
def test_bcftools_selects_exactly_what_grade_awards(which, name):
    Path("ours.csv").write_text(BY_GENE)
    scale = next(scale for scale in load_scales(which, None) if scale.name == name)
    expressions = table("--thresholds", which, "--predictor", name, "--format", "bcftools")
    tag = re.search(r"INFO/(\w+)", expressions["expression"][0])[1]
    genes = ["C9orf72", "NKX2-5", "NONE1", "TP53", "."] if scale.needs_genes else ["TP53"]
    variants = [("1", "T", gene, cell) for gene in genes for cell in near_thresholds(scale)]
    variants += [(chrom, alt, "TP53", variants[0][-1]) for chrom, alt in (("1", "CA"), ("chrM", "T"))]
    fields = {tag: ".,Type=Float", "SYMBOL": "1,Type=String", "Consequence": "1,Type=String"}
    Path("in.vcf").write_text(
        "##fileformat=VCFv4.2\n##contig=<ID=1>\n##contig=<ID=chrM>\n"
        + "".join(f'##INFO=<ID={key},Number={kind},Description="">\n' for key, kind in fields.items())
        + "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
        + "".join(
            f"{chrom}\t{pos}\t.\tC\t{alt}\t.\t.\t{tag}={cell};SYMBOL={gene};Consequence=missense_variant\n"
            for pos, (chrom, alt, gene, cell) in enumerate(variants, 1)
        )
    )

    def query(path, *options):
        done = subprocess.run(
            ["bcftools", "query", *options, path], capture_output=True, text=True, check=True
        )
        return [tuple(line.split()) for line in done.stdout.splitlines()]

    grade_file("in.vcf", "out.vcf", thresholds=which, predictors=[name])
    awarded = [row for row in query("out.vcf", "-f", f"%POS %{name}_points\n") if row[1] not in ".0"]
    selected = [
        row
        for points, expression in zip(expressions["points"], expressions["expression"], strict=True)
        for row in query("in.vcf", "-i", expression, "-f", f"%POS {points}\n")
    ]
    assert sorted(selected) == sorted(awarded)
    assert len({points for _, points in awarded}) >= min(2, len(scale.thresholds))
