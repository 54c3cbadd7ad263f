"""The commands, settings and code that the manual shows, run as they are written."""

import os
import re
import shlex
import sys
import tomllib
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner

from vepcal_assets.assets.plan import plan
from vepcal_assets.assets.step import Outputs
from vepcal_assets.cli import main
from vepcal_assets.cohort.funnel import REASONS
from vepcal_assets.config.predictors import CATALOGUE
from vepcal_assets.config.settings import Settings, load_settings
from vepcal_assets.pipeline.build import build_definitions
from vepcal_assets_tests.checks.test_assertions import CHECKS

CHECKOUT = Path(__file__).parents[1]
DOCS = CHECKOUT / "docs"
PAGES = {"README.md": CHECKOUT / "README.md"} | {
    path.relative_to(DOCS).as_posix(): path for path in sorted(DOCS.rglob("*.md"))
}
ANNOTATED = (
    "##fileformat=VCFv4.2\n"
    '##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: Allele|Consequence|CADD_PHRED">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n1\t5\t.\tC\tT\t.\t.\tCSQ=T|missense_variant|30\n"
)


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", PAGES[page].read_text(), re.DOTALL | re.MULTILINE)


def showing(*languages):
    return [page for page in PAGES if any(blocks(page, language) for language in languages)]


@pytest.mark.parametrize("page", showing("sh", "console"))
@pytest.mark.usefixtures("events_in_memory")
@pytest.mark.revel_only
def test_commands(page, project, monkeypatch):
    monkeypatch.chdir(project.folder)
    shown = "".join(blocks(page, "sh") + blocks(page, "console"))
    if "vepcal init" in shown:
        project.config.unlink()
    commands = re.findall(r"^(?:\$ )?vepcal (.*)", shown, re.MULTILINE)
    assert commands
    for command in commands:
        run = CliRunner().invoke(main, shlex.split(command, comments=True), catch_exceptions=False)
        assert run.exit_code == 0, f"{command}: {run.output}"


@pytest.mark.parametrize("page", showing("toml"))
def test_settings(page):
    for block in blocks(page, "toml"):
        given = tomllib.loads(block)
        if "kind" not in given.setdefault("source", {}):
            given["source"] |= {"kind": "table", "path": "variants.csv"}
        if "cluster" in given:
            pytest.importorskip("dagster_celery")
        assert build_definitions(Settings.model_validate(given)).resolve_asset_graph().get_all_asset_keys()


def test_the_full_example_of_settings_gives_a_release(project):
    project.config.write_text(blocks("settings.md", "toml")[0])
    assert list(project.publish()["predictors"]) == ["revel", "mine"]


@pytest.mark.parametrize("page", showing("python"))
@mock.patch.dict(os.environ)
def test_python(page, published, monkeypatch):
    monkeypatch.chdir(published.folder)
    # Collecting the doctests has imported it, with other settings.
    monkeypatch.delitem(sys.modules, "vepcal_assets.definitions", raising=False)
    monkeypatch.delattr("vepcal_assets.definitions", raising=False)
    published.write(ANNOTATED, "variants.vcf.gz")
    exec("".join(blocks(page, "python")), {"__name__": __name__})


def test_the_example_of_an_analysis_builds_and_is_checked(project):
    example = {"__name__": __name__}
    exec(blocks("methods/architecture.md", "python")[0], example)
    settings = load_settings(project.config)
    outputs = Outputs(settings, [*plan(settings), example["Result"].step(settings.panel[1], settings)])
    project.build("missense_variants")
    benign, pathogenic = outputs.materialize("revel/medians").result(example["Result"]).medians
    assert benign.score < 0.5 < pathogenic.score
    assert [verdict.passed for _, verdict in outputs.verdicts("revel/medians")] == [True]


def anchors(path):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links(page):
    source = PAGES.get(page, CHECKOUT / page)
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", source.read_text()):
        path = source.parent / target if target else source
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


def test_the_readme_links_every_page():
    readme = PAGES["README.md"].read_text()
    assert [page for page in PAGES if page != "README.md" and f"](docs/{page})" not in readme] == []


def test_every_check_and_reason_is_documented():
    page = " ".join(PAGES["checks.md"].read_text().split())
    assert [
        name for name, check in CHECKS.items() if f"`{name}`" not in page or check.advice not in page
    ] == []
    assert [name for name in REASONS if f"`{name}`" not in PAGES["methods/cohort.md"].read_text()] == []
    assert f"it has {len(CATALOGUE)}," in PAGES["settings.md"].read_text()
