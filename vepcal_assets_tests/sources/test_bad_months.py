"""After a sound first release, months of invented ClinVar and MyVariant that are sound or not."""

import shutil

import pytest

from vepcal_assets.assets.raw import prune_cache
from vepcal_assets.errors import VepcalError, without_cells
from vepcal_assets_tests.pipeline.webhook import webhook
from vepcal_assets_tests.project import Project, invented_variants
from vepcal_assets_tests.sources.myvariant_server import MyVariantServer, simulated_documents
from vepcal_assets_tests.sources.ncbi_server import ncbi_server, record, write_vcf

# Ten chromosomes, each with three genes of 30 variants.
ROWS = invented_variants(900).assign(
    chrom=[str(10 + n // 90) for n in range(900)], gene=[f"GENE{n // 30}" for n in range(900)], MC="missense"
)
SCORES = '[predictors.revel]\nfile = "scores.csv"\n'
SCATTERED = ROWS.index % 10 == 1


def records(rows):
    return [
        record(row.pos, row.label or None, chrom=row.chrom, GENEINFO=f"{row.gene}:1", **effect)
        for row in rows.itertuples()
        for effect in [{} if row.MC else {"MC": None}]
    ]


def configure(project, ncbi, more="", source=""):
    return project.configure(SCORES + more, f'[source]\nkind = "clinvar"\nurl = "{ncbi.url}"\n{source}')


def failures(project):
    """What each check that fails on the cohort would say in an alert."""
    project.build("missense_variants")
    verdicts = project.verdicts("missense_variants")
    return {name: without_cells(found.summary) for name, found in verdicts.items() if not found.passed}


@pytest.fixture(scope="module")
def january(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("january"))
    project.write(ROWS[["chrom", "pos", "ref", "alt", "REVEL"]], "scores.csv")
    with ncbi_server() as ncbi:
        ncbi.add_release("2026-01-04", records(ROWS))
        configure(project, ncbi).publish()
    return project


@pytest.fixture
def ncbi():
    with ncbi_server() as server:
        yield server


@pytest.fixture
def project(project, january, ncbi):
    shutil.copytree(january.folder, project.folder, dirs_exist_ok=True)
    return configure(project, ncbi)


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (ROWS[ROWS["chrom"] != "17"], 'chromosome "17" (90 of 90)'),
        (ROWS.assign(label=ROWS["label"].mask(ROWS["chrom"] == "17", "")), 'chromosome "17" (90 of 90)'),
        (ROWS.assign(MC=ROWS["MC"].mask(ROWS["chrom"] == "17", "")), 'chromosome "17" (90 of 90)'),
        (ROWS[25:], 'gene "GENE0" (25 of 30)'),
        (ROWS[~SCATTERED], "lost 90 of the last release's 900 variants"),
    ],
    ids=["chromosome", "its labels", "its effects", "gene", "scattered"],
)
def test_a_loss_blocks_until_it_is_accepted(project, ncbi, rows, said):
    ncbi.add_release("2026-02-01", records(rows))
    [(name, summary)] = failures(project).items()
    accept = f'accept_drop_from = "{project.latest().name}"'
    assert (name, said in summary, accept in summary) == ("nothing_vanished", True, True)
    assert failures(configure(project, ncbi, f"[history]\n{accept}")) == {}


def test_a_bad_month_is_not_published_and_its_correction_is(project, ncbi):
    january = project.latest()
    ncbi.add_release("2026-02-01", records(ROWS[ROWS["chrom"] != "17"]))
    with pytest.raises(VepcalError, match="nothing_vanished"):
        project.publish()
    assert project.latest() == january
    ncbi.add_release("2026-02-01", records(ROWS))
    assert project.publish()["release"]["upstream_versions"] == {"ClinVar": "2026-02-01"}


@pytest.mark.parametrize(
    "rows",
    [
        ROWS[ROWS.index % 50 != 1],
        ROWS.assign(label=ROWS["label"].mask(ROWS["chrom"] == "17", "Uncertain_significance")),
        ROWS.assign(gene="NEW" + ROWS["gene"]),
    ],
    ids=["a few withdrawn", "reclassified", "genes renamed"],
)
def test_a_sound_month_passes(project, ncbi, rows):
    ncbi.add_release("2026-02-01", records(rows))
    assert failures(project) == {}


@pytest.mark.parametrize(
    ("more", "source"),
    [('[cohort]\ngenes = ["GENE1"]', ""), ("", "release = 2026-02-01")],
    ids=["genes", "date"],
)
def test_a_change_of_settings_passes_and_does_not_disarm_the_guard(project, ncbi, more, source):
    ncbi.add_release("2026-02-01", records(ROWS))
    assert failures(configure(project, ncbi, more, source)) == {}
    ncbi.add_release("2026-02-01", records(ROWS[ROWS["chrom"] != "17"]))
    assert list(failures(project)) == ["nothing_vanished"]


def test_a_file_that_the_settings_newly_name_only_warns(project, ncbi):
    write_vcf(project.folder / "subset.vcf", records(ROWS[ROWS["chrom"] != "17"]), date="2026-02-01")
    found = failures(configure(project, ncbi, source='path = "subset.vcf"'))
    assert list(found) == ["nothing_else_shrank"]
    assert 'chromosome "17"' in found["nothing_else_shrank"]


def test_an_older_clinvar_blocks_unless_the_settings_ask_for_it(project, ncbi):
    ncbi.add_release("2025-11-02", records(ROWS[~SCATTERED]))
    [(name, summary)] = failures(project).items()
    assert name == "clinvar_is_not_older"
    assert "from 2026-01-04 in the last release to 2025-11-02" in summary
    assert failures(configure(project, ncbi, source="release = 2025-11-02")) == {}


@pytest.mark.usefixtures("events_in_memory")
def test_an_alert_names_clinvars_new_term_and_none_of_a_panels(project, ncbi, monkeypatch):
    labels = ROWS["label"].mask((ROWS["label"] == "Pathogenic") & (ROWS.index < 117), "Pathogenic_moderate")
    ncbi.add_release("2026-02-01", records(ROWS.assign(label=labels)))
    project.write("chrom,pos,ref,alt,label,consequence\n1,5,C,T,Benign,Jane_Doe\n", "panel.csv")
    configure(project, ncbi, '[cohort]\ncurated = "panel.csv"')
    with webhook() as (url, posts):
        monkeypatch.setenv("VEPCAL_WEBHOOK", url)
        project.vepcal("run", "--select", "*missense_variants")
    assert 'the label "Pathogenic_moderate" on 39 records' in posts[0]["text"]
    assert "the consequence [...] on 1 record" in posts[0]["text"]
    assert "Jane" not in str(posts)


def test_a_table_that_loses_a_gene_blocks_without_its_cells_in_the_alert(tmp_path):
    project = Project(tmp_path).configure("[predictors.revel]").write(ROWS)
    project.publish()
    rows = ROWS[30:].assign(label=ROWS["label"].mask(ROWS.index > 897, "Jane Doe"))
    found = failures(project.write(rows))
    assert "gene [...] (30 of 30)" in found["nothing_vanished"]
    assert "the label [...] on 2 records" in found["terms_are_known"]


def test_old_clinvars_leave_the_cache_unless_the_settings_name_them(project, ncbi):
    def kept():
        return sorted(path.parent.name for path in project.data.glob("cache/clinvar/*/*/*.vcf.gz"))

    configure(project, ncbi, "[history]\nkeep_clinvar = 2\n[holdout]\nearlier = 2026-01-04")
    for month in "2345":
        ncbi.add_release(f"2026-0{month}-01", records(ROWS))
        project.build("clinvar_raw")
    project.build()
    assert len(kept()) == 5
    project.publish()
    assert kept() == ["2026-01-04", "2026-04-01", "2026-05-01"]
    assert len(list(project.data.glob("cache/clinvar/*.parquet"))) == 2

    inside = 'path = "data/cache/clinvar/GRCh38/2026-01-04/clinvar_20260104.vcf.gz"'
    configure(project, ncbi, "[history]\nkeep_clinvar = 1", inside).build("clinvar_raw")
    prune_cache(project.outputs())
    assert kept() == ["2026-01-04", "2026-05-01"]
    assert project.outputs()["clinvar_raw"].tables["records"].exists()


def test_myvariant_warns_if_it_cannot_be_counted_and_blocks_if_it_lost_variants_or_time(tmp_path):
    def is_known_whole():
        project.build("clinvar_raw")
        return project.verdicts("clinvar_raw")["download_is_known_whole"].passed

    documents = list(simulated_documents(600))
    with MyVariantServer(documents) as server:
        source = f'[source]\nkind = "myvariant"\nurl = "{server.url}"'
        project = Project(tmp_path).configure("[predictors.revel]", source)
        server.raw, server.shard_away = "refused", True
        assert not is_known_whole()
        server.raw, server.shard_away = "allowed", False
        assert is_known_whole()
        server.raw = "refused"
        assert is_known_whole()  # the copy has been checked once
        project.publish()

        server.build = "20250701"
        server.serve(documents[60:])
        assert list(failures(project)) == ["nothing_vanished"]
        server.build, server.clinvar_version = "20250702", "2025-04"
        assert list(failures(project)) == ["clinvar_is_not_older"]
