import errno
import hashlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

from vepcal_assets.config.sections import Source
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import ServiceError, VepcalError
from vepcal_assets.sources import http, myvariant
from vepcal_assets.sources.myvariant import cache, download
from vepcal_assets.storage.store import Store
from vepcal_assets_tests.sources.myvariant_server import MyVariantServer, simulated_documents

# Three chromosomes of several pages each.
DOCUMENTS = [
    document | {"chrom": chrom, "_id": f"chr{chrom}:{document['_id'].partition(':')[2]}"}
    for document, chrom in zip(simulated_documents(90, seed=3), ["1", "2", "X"] * 30, strict=True)
]
IDS = sorted(document["_id"] for document in DOCUMENTS)
ALWAYS = 10_000


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(http, "LONGEST_WAIT", 0)
    # One empty chromosome stands for 22. The tests of whole releases download them all.
    monkeypatch.setattr(download, "SHARDS", {name: download.SHARDS[name] for name in ("1", "2", "3", "X")})
    with MyVariantServer(DOCUMENTS, page_size=8) as server:
        yield server


@pytest.fixture
def load(server, tmp_path):
    def load(*, cache_if_down=False, folder=tmp_path, **source):
        settings = Settings(source={"kind": "myvariant", "url": server.url, **source})
        return myvariant.load(settings, Store(folder), cache_if_down=cache_if_down)

    return load


def assert_complete(snapshot):
    assert pq.read_table(snapshot.records)["id"].to_pylist() == IDS
    assert sorted(document["_id"] for document in download.read_documents(snapshot.records.parent)) == IDS
    assert snapshot.manifest.records == len(IDS)
    assert [*snapshot.manifest.checksums.values()] == [
        hashlib.sha256(snapshot.records.read_bytes()).hexdigest()
    ]


def started(server):
    return [
        params["q"].split()[0].removeprefix("chrom:") for kind, params in server.requests if kind == "first"
    ]


def test_an_unchanged_build_costs_two_small_requests(server, load):
    first = load()
    assert_complete(first)
    assert first.manifest.versions == {"build": "20250624", "ClinVar": "2025-05", "dbNSFP": "4.8a"}
    assert (first.manifest.assembly, str(first.manifest.clinvar_date)) == ("GRCh38", "2025-05-31")
    assert {params["assembly"] for _, params in server.requests} == {"hg38"}
    server.requests.clear()
    assert load(cache_if_down=True) == first
    assert (
        myvariant.probe(Settings(source={"kind": "myvariant", "url": server.url}).source)
        == first.manifest.upstream
    )
    assert [kind for kind, _ in server.requests] == ["metadata", "count"] * 2


def test_a_new_build_leaves_the_old_one_alone(server, load):
    old = load()
    server.build = "20250801"
    server.serve(DOCUMENTS[:50])
    new = load()
    assert (new.manifest.records, new.manifest.versions["build"]) == (50, "20250801")
    assert_complete(old)


def test_the_order_of_documents_changes_no_byte(server, load, tmp_path):
    first = load()
    server.serve(reversed(DOCUMENTS))
    assert load(folder=tmp_path / "other", workers=1).records.read_bytes() == first.records.read_bytes()


@pytest.mark.parametrize("fault", ["lost", "expired", 429, 500, "html", "cut_off", "short", "repeated"])
def test_a_fault_in_mid_scroll_restarts_its_shard(server, load, fault):
    server.fail(fault, after=1)
    assert_complete(load(workers=1))
    assert started(server)[:3] == ["1", "1", "2"]


@pytest.mark.parametrize("on", ["metadata", "count", "first"])
def test_other_requests_are_retried(server, load, on):
    for fault in ("lost", 429, 500, "html", "cut_off"):
        server.fail(fault, on=on)
    assert_complete(load())


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("lost", "dropped the connection"),
        ("expired", "ended a scroll early"),
        (429, "HTTP 429"),
        (500, "HTTP 500"),
        ("html", "other than complete JSON"),
        ("cut_off", "other than complete JSON"),
        ("short", "sent 27 of the 30 variants"),
    ],
)
def test_a_lasting_fault_is_a_clear_failure(server, load, tmp_path, fault, message):
    server.fail(fault, times=ALWAYS)
    with pytest.raises(ServiceError, match=message):
        load(cache_if_down=True)
    assert not [*tmp_path.rglob("*.parquet"), *tmp_path.rglob("chr1.*"), *tmp_path.glob("drafts/*")]


def interrupt(server, load):
    server.fail(500, on="first", after=2, times=ALWAYS)
    with pytest.raises(ServiceError):
        load(workers=1)
    server.heal()
    server.requests.clear()


def test_a_download_resumes_from_its_finished_shards(server, load):
    interrupt(server, load)
    assert_complete(load())
    assert sorted(started(server)) == sorted(download.SHARDS.keys() - {"1", "2"})


def test_shards_of_an_abandoned_build_are_dropped(server, load, tmp_path):
    server.serve(reversed([d | {"_id": d["_id"].replace("g.", "g.9")} for d in DOCUMENTS]))
    interrupt(server, load)
    server.build = "20250801"
    server.serve(DOCUMENTS)
    assert_complete(load())
    assert len(list(tmp_path.rglob("chr1.*"))) == 1


def test_a_build_that_changes_midway_is_never_mixed(server, load):
    def rebuild():
        server.build = "20250801"
        server.serve(d | {"_id": d["_id"].replace("g.", "g.9")} for d in DOCUMENTS)

    server.fail(rebuild, on="first", after=1)
    with pytest.raises(ServiceError, match=r"changed from build 20250624.* to build 20250801"):
        load(workers=1)
    server.build = "20250624"  # rolled back
    server.serve(DOCUMENTS)
    assert_complete(load())


def test_shards_must_add_up(server, load):
    server.serve([*DOCUMENTS, DOCUMENTS[0] | {"_id": "chrUn:g.1A>C", "chrom": "Un"}])
    with pytest.raises(ServiceError, match="90 variants, but it counts 91"):
        load()


def test_an_index_short_of_a_shard_is_not_downloaded(server, load):
    server.shard_away = True
    with pytest.raises(ServiceError, match="2 of 3 shards"):
        load()
    assert started(server) == []
    server.shard_away = False
    assert_complete(load())


@pytest.mark.parametrize("raw", ["refused", "ignored"])
def test_a_short_copy_is_replaced_once_the_service_has_recovered(server, load, raw):
    server.raw, server.shard_away = raw, True
    short = load()
    assert short.manifest.records < len(IDS)
    server.shard_away = False
    assert myvariant.probe(Source(kind="myvariant", url=server.url)) != short.manifest.upstream
    server.fail(500, on="first", times=ALWAYS)
    with pytest.raises(ServiceError, match="HTTP 500"):
        load(cache_if_down=True)  # a copy known to be short does not stand in
    server.heal()
    assert_complete(load())


@pytest.mark.parametrize("raw", ["allowed", "refused"])
def test_a_whole_copy_outlasts_a_missing_shard(server, load, raw):
    load()
    server.raw, server.shard_away = raw, True
    with pytest.raises(ServiceError, match="Run again later"):
        load()
    assert_complete(load(cache_if_down=True))


def test_each_query_has_its_own_cache(server, load):
    first = load(url=f"{server.url}?copy=1")
    server.serve(reversed(without("revel")))
    assert load(url=f"{server.url}?copy=2").manifest.checksums != first.manifest.checksums


def test_a_code_for_missing_is_not_taken_for_a_score(server, load):
    server.serve(d | {"dbnsfp": d["dbnsfp"] | {"esm1b": {"score": -999}}} for d in DOCUMENTS)
    with pytest.raises(VepcalError, match=r"esm1b.score of -999.0, outside the limits"):
        load()


def without(*keys):
    return [d | {"dbnsfp": {k: v for k, v in d["dbnsfp"].items() if k not in keys}} for d in DOCUMENTS]


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([], "finds no variants"),
        ([d | {"dbnsfp": {"protein": [d["dbnsfp"]], "dann": {"score": 1}}} for d in DOCUMENTS], "layout.*aa"),
        ([d | {"dbnsfp": {"aa": d["dbnsfp"]["aa"]}} for d in DOCUMENTS], "layout.*a score"),
    ],
)
def test_what_no_retry_cures_is_not_hidden_by_the_cache(server, load, documents, message):
    old = load()
    server.build = "20250801"
    server.serve(documents)
    with pytest.raises(VepcalError, match=message) as caught:
        load(cache_if_down=True)
    assert not isinstance(caught.value, ServiceError)
    server.down = True
    assert load(cache_if_down=True).records == old.records
    server.down = False
    server.serve(DOCUMENTS)
    assert_complete(load())


def test_a_predictor_that_the_service_lacks_is_null(server, load):
    server.serve(without("eve"))
    assert pq.read_table(load().records)["score:eve"].null_count == len(IDS)


def test_with_the_service_down_the_newest_copy_is_used_and_named(server, load, tmp_path):
    url = server.url.replace("//", "//me:hunter2@")
    load(url=url)
    server.build = "20250801"
    newest = load(url=url)
    server.down = True
    server.requests.clear()
    fallback = load(url=url, cache_if_down=True)
    assert (fallback.records, fallback.manifest) == (newest.records, newest.manifest)
    assert "cached copy (build 20250801" in fallback.notice
    assert len(server.requests) == 2
    assert "hunter2" not in repr(fallback) + "".join(path.read_text() for path in tmp_path.rglob("*.json"))
    with MyVariantServer() as other:
        other.down = True
        for change in ({"cache_if_down": False}, {"assembly": "GRCh37"}, {"url": other.url}):
            with pytest.raises(ServiceError, match="HTTP 503"):
                load(**{"cache_if_down": True} | change)


def test_new_code_or_damaged_records_need_no_download(server, load, monkeypatch):
    first = load()
    server.requests.clear()
    first.records.write_bytes(b"damaged")
    assert_complete(load())
    monkeypatch.setattr(cache, "step_code_version", lambda: "9.9")
    second = load()
    assert list(first.records.parent.glob("*.parquet")) == [second.records] != [first.records]
    assert (second.manifest, started(server)) == (first.manifest, [])


def test_a_damaged_shard_is_named(load):
    records = load().records
    shard = records.with_name("chr2.jsonl.gz")
    shard.write_bytes(shard.read_bytes()[:-20])
    records.unlink()
    with pytest.raises(VepcalError, match=r"chr2\.jsonl\.gz is damaged"):
        load()


def test_a_newer_format_is_refused(load):
    load().records.with_name("download.json").write_text('{"format": 99}')
    with pytest.raises(VepcalError, match="format 99"):
        load()


def test_a_wrong_address_is_not_retried(server, load):
    with pytest.raises(VepcalError, match=r"HTTP 404\. Check the address"):
        load(url=server.url.removesuffix("/v1"))
    assert len(server.requests) == 1


def test_a_failed_write_keeps_the_download(server, load, monkeypatch):
    def full_disk(_, path):
        path.write_bytes(b"PAR1")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(cache, "write_records", full_disk)
        with pytest.raises(OSError, match="No space"):
            load()
    server.requests.clear()
    assert_complete(load())
    assert started(server) == []


def test_two_runs_at_once_download_once(server, load):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: load(), range(2))
    assert first == second
    assert_complete(first)
    assert len(started(server)) == len(download.SHARDS)


def test_a_killed_run_is_resumed_and_leaves_no_litter(server, load, tmp_path):
    script = (
        "import pathlib, sys; from vepcal_assets.sources.myvariant import Settings, Store, load;"
        "source = dict(kind='myvariant', url=sys.argv[1], workers=1);"
        "load(Settings(source=source), Store(pathlib.Path(sys.argv[2])))"
    )
    server.fail(lambda: run.kill(), after=6)  # in the middle of the second chromosome
    with subprocess.Popen([sys.executable, "-c", script, server.url, tmp_path]) as run:
        assert run.wait(60) != 0
    assert list(tmp_path.glob("drafts/*"))
    server.requests.clear()
    assert_complete(load())
    assert "1" not in started(server)
    assert not list(tmp_path.glob("drafts/*"))
