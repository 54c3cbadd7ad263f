import datetime
import gzip
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from vepcal_assets.config.sections import Source
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import ServiceError, VepcalError
from vepcal_assets.sources import clinvar, http
from vepcal_assets.sources.scores import build_index, publishers
from vepcal_assets.storage.store import Store
from vepcal_assets_tests.sources.ncbi_server import ncbi_server, record

RECORDS = [record(pos) for pos in range(1, 50)]
ALPHAMISSENSE = gzip.compress(b"#CHROM\tPOS\tREF\tALT\tgenome\tam_pathogenicity\nchr1\t1\tC\tT\thg38\t0.5\n")


@pytest.fixture
def ncbi(monkeypatch):
    monkeypatch.setattr(http, "FIRST_WAIT", 0)
    monkeypatch.setattr(http, "ATTEMPTS", 3)
    with ncbi_server() as server:
        yield server


@pytest.fixture
def load(ncbi, tmp_path):
    def load(cache_if_down=False, **keys):
        source = Source(kind="clinvar", url=ncbi.url, **keys)
        return clinvar.load_release(source, Store(tmp_path), cache_if_down=cache_if_down)

    return load


def cached(tmp_path):
    return [path.name for path in tmp_path.glob("cache/**/*") if path.is_file()]


@pytest.mark.parametrize("assembly", ["GRCh37", "GRCh38"])
def test_the_latest_release_is_downloaded_once(ncbi, load, capsys, assembly):
    ncbi.add_release("2026-01-04", RECORDS[:9], assembly=assembly)
    path = ncbi.add_release("2026-02-01", RECORDS, assembly=assembly)
    ncbi.add_file(f"/vcf_{assembly}/clinvar_20260301_papu.vcf.gz", b"")
    ncbi.add_file(f"/vcf_{assembly}/clinvar_20260301.vcf.gz.tbi", b"")
    upstream = clinvar.probe(Source(kind="clinvar", url=ncbi.url, assembly=assembly))
    assert ncbi.requests == [f"/vcf_{assembly}/", f"{path}.md5"]
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: load(assembly=assembly), range(2))
    assert first == second
    assert (first.manifest.upstream, first.manifest.records) == (upstream, 49)
    assert ncbi.requests.count(path) == 1
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("faults", [[503, 429], ["cut"], ["corrupt"], ["encoded"] * 3])
def test_passing_faults_are_overcome(ncbi, load, faults):
    ncbi.faults[ncbi.add_release("2026-01-04", RECORDS)] = faults
    assert load().manifest.records == 49


@pytest.mark.parametrize(("fault", "message"), [(503, "503"), ("cut", "broken"), ("corrupt", "MD5")])
def test_lasting_faults_cache_nothing(ncbi, load, tmp_path, fault, message):
    ncbi.faults[ncbi.add_release("2026-01-04", RECORDS)] = [fault] * 99
    with pytest.raises(ServiceError, match=message):
        load(cache_if_down=True)
    assert not cached(tmp_path)


def test_nothing_is_taken_without_its_checksum(ncbi, load, tmp_path):
    md5 = ncbi.add_release("2026-01-04", RECORDS) + ".md5"
    ncbi.files[md5] = b"<html>Sign in</html>"
    with pytest.raises(ServiceError, match="does not hold an MD5"):
        load()
    del ncbi.files[md5]
    with pytest.raises(ServiceError, match="missing"):
        load()
    assert not cached(tmp_path)


def test_an_empty_release_fails_and_leaves_last_month(ncbi, load, tmp_path):
    ncbi.add_release("2026-01-04", RECORDS)
    load()
    before = cached(tmp_path)
    ncbi.add_release("2026-02-01", [])
    with pytest.raises(VepcalError, match="no records"):
        load(cache_if_down=True)
    assert cached(tmp_path) == before


def test_a_release_is_found_in_the_archive_or_its_neighbours_are_named(ncbi, load):
    for date in ("2023-01-01", "2024-12-01", "2025-03-30"):
        ncbi.add_release(date, RECORDS, archived=True)
    ncbi.add_release("2026-01-04", RECORDS)
    assert load(release="2025-03-30").manifest.clinvar_date == datetime.date(2025, 3, 30)
    with pytest.raises(VepcalError, match="nearest: 2024-12-01 and 2025-03-30"):
        load(release="2025-01-01")
    ncbi.down = True
    assert load(release="2025-03-30").notice is None


def test_the_cache_stands_in_only_when_allowed(ncbi, load):
    for date in ("2026-01-04", "2026-02-01"):
        ncbi.add_release(date, RECORDS)
        live = load()
    ncbi.down = True
    fallback = load(cache_if_down=True)
    assert fallback.manifest == live.manifest
    assert "2026-02-01" in fallback.notice
    for keys in (
        {},
        {"cache_if_down": True, "release": "2025-03-30"},
        {"cache_if_down": True, "assembly": "hg19"},
    ):
        with pytest.raises(ServiceError):
            load(**keys)


def index(tmp_path, name, **keys):
    settings = Settings(source={"kind": "clinvar"}, predictors={name: keys})
    return build_index(settings.panel[0], settings, Store(tmp_path))


def test_revel_is_downloaded_once_with_its_terms(ncbi, tmp_path, capsys):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("revel", "chr,hg19_pos,grch38_pos,ref,alt,aaref,aaalt,REVEL\n1,5,9,C,T,R,W,0.5\n")
    ncbi.add_file("/revel.zip", packed.getvalue())
    first, second = (index(tmp_path, "revel", url=f"{ncbi.url}/revel.zip?token=secret") for _ in range(2))
    assert first == second
    assert (first.rows, ncbi.requests) == (1, ["/revel.zip"])
    shown = capsys.readouterr().err
    assert "non-commercial" in shown
    assert "secret" not in shown + first.model_dump_json()


@pytest.mark.parametrize("content", [ALPHAMISSENSE[:-9], b"<html>Sign in</html>"], ids=["cut", "page"])
def test_a_bad_score_download_is_not_cached(ncbi, tmp_path, content):
    ncbi.add_file("/am.gz", content)
    with pytest.raises(VepcalError):
        index(tmp_path, "alphamissense", url=f"{ncbi.url}/am.gz")
    assert not cached(tmp_path)


def test_the_publishers_checksum_is_verified(ncbi, tmp_path, monkeypatch):
    ncbi.add_file("/am.gz", ALPHAMISSENSE)
    published = (f"{ncbi.url}/am.gz", ncbi.files["/am.gz.md5"].split()[0].decode())
    monkeypatch.setitem(publishers.PUBLISHED, ("alphamissense", "GRCh38"), published)
    ncbi.faults["/am.gz"] = ["corrupt"] * 3
    with pytest.raises(ServiceError, match="MD5"):
        index(tmp_path, "alphamissense")
    assert index(tmp_path, "alphamissense").assemblies == ("GRCh38",)


def test_every_default_address_has_a_checksum():
    assert publishers.PUBLISHED["alphamissense", "GRCh37"][1] == "3f14fba08c60b09a90a2ae14b7802e4c"
    assert all(len(md5) == 32 for _, md5 in publishers.PUBLISHED.values())


@pytest.mark.parametrize("status", [403, 503])
def test_a_failing_default_address_says_how_to_fetch_by_hand(ncbi, tmp_path, monkeypatch, status):
    monkeypatch.setitem(publishers.PUBLISHED, ("revel", "GRCh38"), (f"{ncbi.url}/revel.zip", "0" * 32))
    monkeypatch.setattr(clinvar.ncbi, "DEFAULT_URL", ncbi.url)
    ncbi.faults = {"/revel.zip": [status] * 3, "/vcf_GRCh38/": [status] * 3}
    with pytest.raises(ServiceError, match=r'by hand.*file = "revel.zip" under \[predictors.revel\]'):
        index(tmp_path, "revel")
    with pytest.raises(ServiceError, match=r'by hand.*path = "..." under \[source\]'):
        clinvar.load_release(Source(kind="clinvar"), Store(tmp_path), cache_if_down=False)


@pytest.mark.parametrize("fault", [403, 503, "corrupt"])
def test_revel_comes_from_its_authors_under_the_same_checksum(ncbi, tmp_path, monkeypatch, fault):
    for path in ("/zenodo/revel.csv", "/authors/revel.csv"):
        ncbi.add_file(path, b"chr,hg19_pos,grch38_pos,ref,alt,aaref,aaalt,REVEL\n1,5,9,C,T,R,W,0.5\n")
    zenodo, md5 = f"{ncbi.url}/zenodo/revel.csv", ncbi.files["/zenodo/revel.csv.md5"][:32].decode()
    assert publishers.PUBLISHED["revel", "GRCh38"][0] in publishers.SECOND_ADDRESSES
    monkeypatch.setitem(publishers.PUBLISHED, ("revel", "GRCh38"), (zenodo, md5))
    monkeypatch.setattr(publishers, "SECOND_ADDRESSES", {zenodo: f"{ncbi.url}/authors/revel.csv"})
    ncbi.faults = {"/zenodo/revel.csv": [fault] * 99, "/authors/revel.csv": ["corrupt"] * 3}
    with pytest.raises(ServiceError, match=r"zenodo/.*authors/revel.csv arrived with the MD5.*by hand"):
        index(tmp_path, "revel")
    assert index(tmp_path, "revel").rows == 1

    ncbi.requests.clear()
    with pytest.raises(VepcalError, match="404"):
        index(tmp_path, "revel", url=f"{ncbi.url}/mirror/revel.csv")
    assert ncbi.requests == ["/mirror/revel.csv"]  # whoever names a mirror wants no other host asked


@pytest.mark.parametrize("keys", [{}, {"release": "2026-01-04"}], ids=["latest", "dated"])
def test_a_file_corrected_under_the_same_name_replaces_the_cached_one_once_it_is_whole(ncbi, load, keys):
    ncbi.add_release("2026-01-04", RECORDS[:9])
    load(**keys)
    path = ncbi.add_release("2026-01-04", RECORDS)
    ncbi.faults[path] = ["corrupt"] * 3
    with pytest.raises(ServiceError, match="MD5"):
        load(**keys)
    ncbi.down = True
    assert load(cache_if_down=True, **keys).manifest.records == 9
    ncbi.down = False
    assert load(**keys).manifest.records == 49


def test_a_probe_sees_a_correction(ncbi, load):
    ncbi.add_release("2026-01-04", RECORDS[:9])
    first = load().manifest.upstream
    ncbi.add_release("2026-01-04", RECORDS)
    assert first != clinvar.probe(Source(kind="clinvar", url=ncbi.url)) == load().manifest.upstream


def test_a_dated_release_outlasts_its_removal_upstream(ncbi, load):
    ncbi.add_release("2026-01-04", RECORDS)
    first = load(release="2026-01-04")
    ncbi.files.clear()
    assert load(release="2026-01-04") == first


def test_a_query_chooses_the_score_file(ncbi, tmp_path):
    ncbi.files["/get?id=1"] = ALPHAMISSENSE
    ncbi.files["/get?id=2"] = gzip.compress(gzip.decompress(ALPHAMISSENSE).replace(b"0.5", b"0.9"))
    first, second = (index(tmp_path, "alphamissense", url=f"{ncbi.url}/get?id={n}") for n in (1, 2))
    assert first.checksums != second.checksums


def test_a_query_chooses_the_clinvar_file_and_a_new_token_costs_no_download(ncbi, tmp_path):
    def records(query):
        source = Source(kind="clinvar", url=f"{ncbi.url}?{query}")
        return clinvar.load_release(source, Store(tmp_path), cache_if_down=False).manifest.records

    path = ncbi.add_release("2026-01-04", RECORDS)
    assert (records("token=old"), records("token=new"), ncbi.requests.count(path)) == (49, 49, 1)
    ncbi.add_release("2026-01-04", RECORDS[:9])
    assert records("subset=small") == 9
