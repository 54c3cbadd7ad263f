import gzip

import pytest

from vepcal_assets.config.sections import Transcripts
from vepcal_assets.config.settings import Settings, load_settings
from vepcal_assets.errors import ServiceError, VepcalError
from vepcal_assets.sources import transcripts
from vepcal_assets.sources.transcripts import is_on, model_for, prepare
from vepcal_assets.storage.releases import find_release
from vepcal_assets.storage.store import Store
from vepcal_assets_tests.sources.ncbi_server import ncbi_server
from vepcal_assets_tests.transcripts.made import TRANSCRIPTS, gtf, write_gtf

MIRROR = "http://127.0.0.1:9"
LOCAL = {"revel": {"file": "revel.csv"}}
PACKED = gzip.compress(gtf().encode())


@pytest.fixture
def ncbi():
    with ncbi_server() as server:
        yield server


@pytest.mark.parametrize(
    ("source", "more", "expected"),
    [
        ({"kind": "clinvar"}, {"predictors": LOCAL}, True),
        ({"kind": "myvariant"}, {}, True),
        ({"kind": "clinvar", "path": "a.vcf"}, {}, True),
        ({"kind": "table", "path": "a.csv"}, {"holdout": {"earlier": "2020-01-01"}}, True),
        ({"kind": "table", "path": "a.csv"}, {"transcripts": {"url": MIRROR}}, True),
        ({"kind": "table", "path": "a.csv"}, {"transcripts": {"file": "a.gtf"}}, True),
        ({"kind": "table", "path": "a.csv"}, {}, False),
        ({"kind": "demo"}, {}, False),
        ({"kind": "clinvar", "path": "a.vcf"}, {"predictors": LOCAL, "holdout": {"earlier": "b.vcf"}}, False),
        ({"kind": "myvariant", "url": MIRROR}, {}, False),
        (
            {"kind": "clinvar", "url": MIRROR},
            {"predictors": {"revel": {"url": MIRROR}}, "holdout": {"earlier": "2020-01-01"}},
            False,
        ),
    ],
)
def test_which_settings_have_the_model(source, more, expected):
    assert is_on(Settings(source=source, **more)) is expected


def test_the_default_files_are_downloaded_once_and_never_by_grading(ncbi, tmp_path, monkeypatch):
    monkeypatch.setattr(transcripts, "SUMMARY_URL", f"{ncbi.url}/summary.txt")
    for assembly in ("GRCh37", "GRCh38"):
        monkeypatch.setitem(transcripts.GTF_URLS, assembly, f"{ncbi.url}/{assembly}.gtf")
    ncbi.files["/GRCh37.gtf"] = gtf(assembly="GRCh37").encode()
    ncbi.files["/summary.txt"] = (
        b"#NCBI_GeneID\tEnsembl_Gene\tHGNC_ID\tsymbol\tRefSeq_nuc\tEnsembl_nuc\n"
        b"GeneID:901\tENSG00000000001.3\tHGNC:701\tABC1\tNM_000001.2\tENST00000000001.5\n"
    )
    settings = Settings(source={"kind": "clinvar", "path": "a.vcf"}, data_dir=tmp_path)
    assert model_for(settings) is None
    first, again = (prepare(settings.transcripts, "GRCh37", Store(tmp_path)) for _ in range(2))
    assert first == again
    assert model_for(settings).genes.identify("ENSG00000000001").symbol == "ABC1"
    assert ncbi.requests == ["/summary.txt", "/GRCh37.gtf"]
    with pytest.raises(ServiceError, match=r'by hand.*file = "GRCh38.gtf" under \[transcripts\]'):
        prepare(settings.transcripts, "GRCh38", Store(tmp_path))


@pytest.mark.parametrize(
    ("served", "message"),
    [
        (PACKED[:-40], "cut off"),
        (b"<html>", "not a whole line"),
        (gtf(assembly="GRCh37").encode(), "disagree"),
    ],
    ids=["cut", "a web page", "the other assembly"],
)
def test_a_mirrors_faulty_file_is_not_kept(ncbi, tmp_path, served, message):
    own = Transcripts(url=f"{ncbi.url}/mane.gtf.gz")
    ncbi.files["/mane.gtf.gz"] = served
    with pytest.raises(VepcalError, match=message):
        prepare(own, "GRCh38", Store(tmp_path))
    ncbi.files["/mane.gtf.gz"] = PACKED
    assert list(prepare(own, "GRCh38", Store(tmp_path)).checksums) == ["mane.gtf.gz"]
    assert set(ncbi.requests) == {"/mane.gtf.gz"}


@pytest.mark.usefixtures("events_in_memory")
def test_a_release_keeps_its_model_and_outlasts_a_faulty_one(project):
    path = write_gtf(project.folder / "MANE.GRCh38.v1.4.gtf")
    project.configure(f'[transcripts]\nfile = "{path.name}"\n[predictors.revel]')
    assert project.vepcal("run").exit_code == 0
    recorded = project.result()["release"]["transcripts"]
    assert (recorded["version"], recorded["assembly"], recorded["transcripts"]) == ("MANE v1.4", "GRCh38", 4)

    write_gtf(path, assembly="GRCh37")
    run = project.vepcal("run")
    assert run.exit_code != 0
    assert f"{path.name} under [transcripts] says GRCh37" in " ".join(run.output.split())

    write_gtf(path, TRANSCRIPTS[:1])
    settings, release = load_settings(project.config), find_release(Store(project.data))
    assert project.releases() == [release.id]
    assert [len(model_for(settings, chosen).transcripts) for chosen in (release, None)] == [4, 1]
