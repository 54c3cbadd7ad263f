"""What the webhook is told of a release."""

import re
import shlex

import pandas as pd
import pytest
from click.testing import CliRunner

from vepcal_assets.cli import main
from vepcal_assets.config.settings import load_settings
from vepcal_assets.pipeline.alerts import alert_of
from vepcal_assets.pipeline.outcome import Outcome
from vepcal_assets.release.publishing import Publication
from vepcal_assets_tests.assets.test_gene_thresholds import variants
from vepcal_assets_tests.pipeline.webhook import webhook

VCF = (
    "##fileformat=VCFv4.2\n"
    '##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: Allele|Consequence|REVEL">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
) + "".join(f"1\t{n}\t.\tC\tT\t.\t.\tCSQ=T|missense_variant|{n / 100}\n" for n in range(1, 100))


@pytest.mark.usefixtures("events_in_memory")
def test_a_release_is_announced_once_with_what_moved_and_a_command_that_works(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write(variants(effect=0.9)).write(VCF, "lab.vcf").configure("[predictors.revel]")
    before = project.publish()
    project.vepcal("grade", "lab.vcf", "--output", "graded.vcf.gz", "--thresholds", "latest")
    with webhook() as (url, posts):
        monkeypatch.setenv("VEPCAL_WEBHOOK", url)
        project.configure("[evidence]\nreplicates = 100\nprior = 0.01\n[predictors.revel]")
        project.build()
        for _ in range(2):
            assert project.vepcal("run", "--select", "release").exit_code == 0
    now = project.result()
    [post] = [post for post in posts if "Report: " in post["text"]]
    text = post["text"].replace("\N{NO-BREAK SPACE}", " ")
    assert post["report"].endswith(f"/{now['release']['id']}/report.html")
    assert f"Report: {post['report']}" in text

    then, cuts = (found["predictors"]["revel"]["evidence"]["thresholds"] for found in (before, now))
    lost = [level for level in then if then[level] and not cuts[level]]
    moved = [level for level in then if then[level] and cuts[level] and then[level] != cuts[level]]
    assert lost
    assert all(re.search(rf"Level lost\. REVEL: .*{re.escape(level)} \(was", text) for level in lost)
    assert f"- {len(moved)} thresholds moved. REVEL: " in text
    shown = re.search(r"PP3 \+1 from ([\d.]+) to ([\d.]+\d)", text).groups()
    assert [round(float(cut), 3) for cut in shown] == [round(then["+1"], 3), round(cuts["+1"], 3)]
    assert "in every gene" in text
    assert "- Gene thresholds changed, counted in genes. REVEL: " in text

    [study] = now["studies"]
    held = [one["name"] for one in study["assertions"] if one["passed"]]
    failed = [one["name"] for one in study["assertions"] if one["passed"] is False]
    verdicts = text[text.index("Studies: ") : text.index("Since release")]
    assert f"{len(held)} of {len(study['assertions'])} assertions hold" in verdicts
    assert [name for name in (*held, *failed) if name in verdicts] == failed != []

    command = shlex.split(re.search("vepcal (grade .*)", text)[1])
    assert CliRunner().invoke(main, command, catch_exceptions=False).exit_code == 0
    assert len(pd.read_csv("changes.tsv", sep="\t"))


@pytest.mark.revel_only
def test_a_release_with_no_failed_check_is_announced_unless_it_is_unchanged(published):
    release = published.latest().name
    new, unchanged, again = (
        alert_of(load_settings(published.config), Outcome(release=release, release_outcome=publication), "1")
        for publication in (Publication.NEW, Publication.UNCHANGED, Publication.CURRENT_AGAIN)
    )
    assert new.lines[0] == f"The vepcal run finished. Release {release}: published."
    assert "It is the first release in its data folder." in new.lines
    assert unchanged is None
    assert "current again" in again.lines[0]
    assert again.lines[1:] == new.lines[1:3]
