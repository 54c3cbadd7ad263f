import datetime
import gzip
import shutil
import subprocess

import pandas as pd
import pyarrow.parquet as pq
import pytest

from vepcal_assets.cohort import labels
from vepcal_assets.config.sections import Source
from vepcal_assets.errors import VepcalError
from vepcal_assets.sources import clinvar
from vepcal_assets.sources.clinvar import conversion, tabbed
from vepcal_assets.sources.raw import RAW_SCHEMA
from vepcal_assets.storage.store import Store
from vepcal_assets_tests.sources.ncbi_server import record, vcf, write_vcf

MANY = [record(pos, CLNDN=f"Disorder_{pos**3}") for pos in range(1, 400)]


@pytest.fixture
def load(tmp_path):
    def load(*paths, assembly=None):
        source = Source(kind="clinvar", path=paths, assembly=assembly)
        return clinvar.load_release(source, Store(tmp_path / "data"), cache_if_down=False)

    return load


@pytest.fixture
def read(tmp_path, load):
    return lambda *lines: rows(load(write_vcf(tmp_path / "in[1]*.vcf", lines)))


def rows(snapshot):
    return pq.read_table(snapshot.records).to_pylist()


def conversions(tmp_path):
    return list(tmp_path.glob("data/cache/clinvar/*.parquet"))


@pytest.mark.parametrize(
    "name",
    [
        "2020_grch38_pathogenic.vcf.gz",
        "2023_grch37_chr1.vcf.gz",
        "2026_grch38_sample.vcf",
        "somatic_sample.vcf",
    ],
)
def test_real_vcfs_agree_with_bcftools(real_data, load, name):
    if not shutil.which("bcftools"):
        pytest.skip("bcftools is not installed")
    path = real_data / "clinvar" / name
    form = "%CHROM %POS %ID %REF %ALT %CLNSIG %CLNREVSTAT %MC %AF_ESP %AF_EXAC %AF_TGP\n"
    out = subprocess.run(["bcftools", "query", "-f", form, path], capture_output=True, text=True, check=True)
    snapshot = load(path)
    assert pq.read_schema(snapshot.records) == RAW_SCHEMA
    names = ["chrom", "pos", "clinvar_id", "ref", "alt", "significance", "review_status", "consequence"]
    for row, line in zip(rows(snapshot), out.stdout.splitlines(), strict=True):
        cells = line.split(" ")
        assert [str(row[name] or ".") for name in names] == cells[:8]
        highest = max((float(cell) for cell in cells[8:] if cell != "."), default=None)
        assert row["frequency"] == pytest.approx(highest)


def test_several_real_files_make_one_snapshot(real_data, load):
    manifest = load(*sorted(real_data.glob("clinvar/2020_*"))).manifest
    assert (manifest.records, manifest.assembly, len(manifest.checksums)) == (122_586, "GRCh38", 3)
    assert manifest.clinvar_date == datetime.date(2020, 8, 3)


@pytest.mark.parametrize("assembly", ["GRCh37", "GRCh38"])
@pytest.mark.parametrize(
    ("name", "position"),
    [("variant_summary_43_columns.txt", "PositionVCF"), ("variant_summary_30_columns.txt.gz", "Start")],
)
def test_real_summaries_agree_with_pandas(real_data, load, name, position, assembly):
    path = real_data / "clinvar" / name
    wanted = ["Name", "Assembly", "ClinicalSignificance", position]
    expected = pd.read_csv(path, sep="\t", usecols=wanted, index_col=False).query("Assembly == @assembly")
    found = rows(load(path, assembly=assembly))
    assert [row["pos"] or -1 for row in found] == expected[position].tolist()
    assert [row["significance"] or "-" for row in found] == expected["ClinicalSignificance"].tolist()
    for row, text in zip(found, expected["Name"], strict=True):
        assert row["protein_change"] == (text.split(" (")[1][:-1] if " (p." in text else None)
        if text.startswith("NM_"):
            assert row["gene"] == text.split("(")[1].split(")")[0]


def test_summary_keeps_unplaced_rows_and_every_listed_symbol(tmp_path, load):
    path = tmp_path / "summary.txt"
    path.write_text(
        "#AlleleID\tName\tGeneSymbol\tClinicalSignificance\tReviewStatus\tAssembly\tChromosome\t"
        "VariationID\tPositionVCF\tReferenceAlleleVCF\tAlternateAlleleVCF\n"
        "1\tNM_1.1(ABC1):c.4C>T (p.Arg2Trp)\tABC1-AS1;ABC1\tBenign\t-\tGRCh38\t1\t11\t100\tC\tT\n"
        "1\tNM_1.1(ABC1):c.4C>T (p.Arg2Trp)\tABC1-AS1;ABC1\tBenign\t-\tGRCh37\t1\t11\t900\tC\tT\n"
        '2\t"Odd name\tXYZ2;XYZ1\t-\t-\tna\tna\t12\t-1\tna\tna\n'
    )
    assert [(r["clinvar_id"], r["pos"], r["gene"], r["protein_change"]) for r in rows(load(path))] == [
        ("11", 100, "ABC1", "p.Arg2Trp"),
        ("12", None, "XYZ1|XYZ2", None),
    ]


def test_labels_and_statuses_arrive_whole(read):
    cases = {
        "Pathogenic": "pathogenic",
        "Conflicting_interpretations_of_pathogenicity": "conflicting",
        "Conflicting_classifications_of_pathogenicity": "conflicting",
        "Pathogenic,_low_penetrance": "low_penetrance",
        "Pathogenic/Likely_pathogenic/Pathogenic&_low_penetrance": "low_penetrance",
        "Uncertain_significance/VUS-high": "uncertain",
        "Probably_fine": "unknown_term",
    }
    found = [row["significance"] for row in read(*(record(1, term) for term in cases))]
    assert found == list(cases)
    assert [labels.classify(term) for term in found] == list(cases.values())
    stars = {
        "criteria_provided,_conflicting_interpretations": 1,
        "criteria_provided,_conflicting_classifications": 1,
        "criteria_provided,_multiple_submitters,_no_conflicts": 2,
        "criteria_provided": None,
    }
    found = read(*(record(1, CLNREVSTAT=status) for status in stars))
    assert [labels.stars(row["review_status"]) for row in found] == list(stars.values())


def test_records_without_germline_fields_are_kept_unlabelled(read):
    found = read(
        record(1, None, CLNREVSTAT=None, ONC="Benign", ONCREVSTAT="criteria_provided,_single_submitter"),
        record(2, None, CLNSIGINCL="900001:Pathogenic", OLD_CLNSIG="Benign"),
        record(3, None, CLNREVSTAT=None, GENEINFO=None, MC=None, alt=".", chrom="NT_113889.1"),
        record(4, "Benign", chrom="chrM", AF_ESP=0.1, AF_TGP=0.3, AF_EXAC="."),
    )
    assert [row["significance"] for row in found] == [None, None, None, "Benign"]
    assert found[0]["review_status"] is None
    assert (found[2]["chrom"], found[2]["alt"], found[2]["gene"]) == ("NT_113889.1", ".", None)
    assert (found[3]["chrom"], found[3]["frequency"]) == ("MT", 0.3)


def test_the_neighbouring_gene_is_not_preferred(read):
    found = read(record(1, GENEINFO="ABC1-AS1:902|ABC1:901"), record(2, GENEINFO="ABC1:901|ABC1-AS1:902"))
    assert {row["gene"] for row in found} == {"ABC1|ABC1-AS1"}


@pytest.mark.parametrize("size", [7, 100, 5000])
def test_block_size_and_line_endings_change_nothing(tmp_path, read, load, monkeypatch, size):
    expected = read(*MANY[:60])
    monkeypatch.setattr(tabbed, "BLOCK_BYTES", size)
    (tmp_path / "windows.vcf").write_bytes(vcf([*MANY[:60], "\n"]).replace(b"\n", b"\r\n"))
    assert rows(load(tmp_path / "windows.vcf")) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (vcf([]), "no records"),
        (vcf([record(1, "5|255")]), "September 2017"),
        (vcf(MANY)[:-9], "cut off"),
        (gzip.compress(vcf(MANY)[:-9]), "cut off"),
        (gzip.compress(vcf(MANY))[:-40], "cut off"),
        (gzip.compress(vcf(MANY))[:-8] + bytes(8), "corrupt"),
        (vcf([record(1), "1\t2\t3\n", record(4)]), "corrupt"),
        (vcf([record("many")]), "corrupt"),
        (b"<html>Not found</html>", "neither"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_an_error_and_is_not_cached(tmp_path, load, content, message):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(VepcalError, match=message):
        load(write_vcf(tmp_path / "good.vcf", MANY), tmp_path / "bad")
    assert not conversions(tmp_path)


def test_assemblies_must_agree(tmp_path, load):
    old, new, unstated = (
        write_vcf(tmp_path / f"{a}.vcf", MANY, assembly=a) for a in ("GRCh37", "GRCh38", None)
    )
    assert load(old).manifest.assembly == "GRCh37"
    assert load(unstated).manifest.assembly is None
    assert load(unstated, assembly="hg19").manifest.assembly == "GRCh37"
    for paths, assembly in (([old], "GRCh38"), ([old, new], None)):
        with pytest.raises(VepcalError, match="assemblies disagree"):
            load(*paths, assembly=assembly)


def test_conversion_happens_once_per_version_and_is_deterministic(tmp_path, load, monkeypatch):
    path = write_vcf(tmp_path / "a.vcf.gz", MANY)
    first = load(path)
    content, written = first.records.read_bytes(), first.records.stat().st_mtime_ns
    assert load(path) == first
    assert first.records.stat().st_mtime_ns == written
    monkeypatch.setattr(conversion, "step_code_version", lambda: "next")
    second = load(path)
    assert conversions(tmp_path) == [second.records] != [first.records]
    assert second.records.read_bytes() == content


def test_a_damaged_conversion_is_made_again(tmp_path, load):
    path = write_vcf(tmp_path / "a.vcf.gz", MANY)
    records = load(path).records
    whole = records.read_bytes()
    records.write_bytes(whole[:1000] + bytes(600) + whole[1600:])
    assert load(path).records.read_bytes() == whole
