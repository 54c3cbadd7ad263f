"""docs/lab.md, run as it is written on a simulated ClinVar, score file and patient."""

import gzip
import json
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from vepcal_assets.cli import main
from vepcal_assets.stats.points import evidence_points
from vepcal_assets_tests.simulated_lab import simulated_variants, write_clinvar, write_patient, write_scores
from vepcal_assets_tests.test_docs import blocks


def run(command):
    command, _, output = command.partition(" > ")
    program, *arguments = shlex.split(command)
    if program == "vepcal":
        done = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert done.exit_code == 0, f"{command}: {done.output}"
    else:
        done = subprocess.run([program, *arguments], capture_output=True, text=True, check=True)
    if output:
        Path(output).write_text(done.stdout)


def points_in(path):
    fields = ["bcftools", "query", "-f", "%POS %alphamissense_points\n", path]
    lines = subprocess.run(fields, capture_output=True, text=True, check=True).stdout.splitlines()
    return {int(pos): int(points) for pos, points in map(str.split, lines)}


def expected_points(patient, table):
    cuts = pd.read_csv(table, sep="\t").set_index("points")["threshold"].to_dict()
    return dict(zip(patient["pos"], evidence_points(patient["score"], cuts, damaging="high"), strict=True))


@pytest.mark.skipif(not shutil.which("bcftools"), reason="needs bcftools")
@pytest.mark.usefixtures("events_in_memory")
def test_a_labs_first_two_months(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    (settings,) = blocks("lab.md", "toml")
    local = settings.replace("[source]", '[source]\npath = "clinvar.vcf"') + 'file = "scores.tsv"\n'
    project.configure(source=local)
    variants = simulated_variants()
    patient = variants[::7]
    write_scores(variants, "scores.tsv")
    write_patient(patient, "patient.vcf.gz")
    months = iter([(variants[np.arange(len(variants)) % 4 > 0], "2026-01-04"), (variants, "2026-02-01")])

    for command in "".join(blocks("lab.md", "bash")).splitlines():
        if command == "vepcal run":
            write_clinvar(*next(months), "clinvar.vcf")
        run(command)

    first, second = expected_points(patient, "thresholds.tsv"), points_in("regraded.vcf.gz")
    assert points_in("graded.vcf.gz") == points_in("signed-off.vcf.gz") == first
    assert points_in("pp3.vcf") == {pos: points for pos, points in first.items() if points >= 1} != {}
    run("vepcal thresholds --thresholds latest > later.tsv")
    assert second == expected_points(patient, "later.tsv")

    changes = pd.read_csv("changes.tsv", sep="\t")
    assert len(changes) == sum(first[pos] != second[pos] for pos in first) > 0
    provenance = json.loads(Path("thresholds.json").read_text())["predictors"]["alphamissense"]["provenance"]
    assert provenance["id"] in set(project.releases()) - {project.latest().name}
    assert gzip.decompress(Path("regraded.vcf.gz").read_bytes()).count(b"\tGT\t0/1\n") == len(patient)
