import shutil

import numpy as np
import pandas as pd
import pytest

from vepcal_assets.config.settings import load_settings
from vepcal_assets.errors import VepcalError
from vepcal_assets.grading import grade_file
from vepcal_assets.grading.lookup import assembly_of_header
from vepcal_assets.sources.scores import build_index
from vepcal_assets.storage.store import Store
from vepcal_assets_tests.project import invented_variants

AM = "#CHROM POS REF ALT genome uniprot_id transcript_id protein_variant am_pathogenicity\n"
REVEL = "chr,hg19_pos,grch38_pos,ref,alt,aaref,aaalt,REVEL,Ensembl_transcriptid\n"
DBNSFP = (
    "#chr pos(1-based) ref alt aaref aaalt hg19_chr hg19_pos(1-based) aapos genename Ensembl_transcriptid "
)
DBNSFP += "MANE REVEL_score\n"
ONE_ROW = AM + "chr1 100 G A hg38 P00001 ENST01.4 R28Q 0.995\n"


def indexed(project, source='[source]\nkind = "clinvar"\n', **files):
    """Settings with a score file for each keyword, and their indexes."""
    for name, text in files.items():
        project.write(text.replace(" ", "\t"), f"{name}.txt")
    project.configure("".join(f'[predictors.{name}]\nfile = "{name}.txt"\n' for name in files), source)
    settings = load_settings(project.config)
    for predictor in settings.panel:
        build_index(predictor, settings, Store(project.data))
    return project


def looked_up(project, *alleles, on="GRCh38", **options):
    """By predictor, a line for each allele that has a score or an unusual reason; and the summary."""
    project.write("chrom,pos,ref,alt\n" + "".join(f"{a.replace(':', ',')}\n" for a in alleles), "in.csv")
    path, output = project.folder / "in.csv", project.folder / "out.csv"
    summary = grade_file(path, output, config=project.config, assembly=on, **options)
    rows = pd.read_csv(output, dtype=str, keep_default_na=False)
    return {
        name: [
            " ".join(
                filter(
                    None, [allele, score, note.removesuffix("nothing is known about splicing").strip("; ")]
                )
            )
            for allele, score, note in zip(alleles, rows[f"{name}_score"], rows[f"{name}_note"], strict=True)
            if note not in ("no score", "not a substitution")
        ]
        for name in summary.predictors
    }, summary


def find(project, *alleles):
    return looked_up(project, *alleles)[0]


def test_padded_alleles_match_and_nothing_else_does(project):
    indexed(project, alphamissense=ONE_ROW)
    hits = ["1:100:G:A", "chr1:100:g:a", "NC_000001.11:100:GCT:ACT", "1:98:TTGC:TTAC"]
    misses = [
        "1:100:G:C",
        "2:100:G:A",
        "1:100:GC:AT",
        "1:100:G:GA",
        "1:100:G:*",
        "1:x:G:A",
        ".:100:G:A",
        "1:100::",
    ]
    found, summary = looked_up(project, *misses, *hits)
    assert found["alphamissense"] == [f"{hit} 0.995 ENST01.4; R28Q" for hit in hits]
    assert summary.notes == []
    assert find(project, *misses) == {"alphamissense": []}


def test_a_methionine_without_a_position_may_be_the_start_codon(project):
    sites = {100: "M", 103: "A", 106: "M", 109: "A", 112: "M", 500: "M"}
    revel = REVEL + "".join(f"1,1,{pos},A,C,{residue},L,0.5,ENST01\n" for pos, residue in sites.items())
    revel += (
        "1,1,703,A,C,M,L,0.5,ENST02;ENST03\n1,1,700,A,C,A,L,0.5,ENST02\n1,1,706,A,C,A,L,0.5,ENST02;ENST03\n"
    )
    indexed(project, revel=revel, alphamissense=AM + "chr1 500 A C hg38 P00001 ENST01.4 M90L 0.5\n")
    found = find(project, *(f"1:{pos}:A:C" for pos in (100, 106, 500, 703)))["revel"]
    assert ["may be the start codon" in line for line in found] == [True, False, False, True]


def test_in_dbnsfp_the_mane_transcript_decides(project):
    rows = """\
        1 10 C T R W 1 1 7;9 ABC1;ABC1 ENST01;ENST02 .;Select 0.9;0.2
        1 20 C T R W 1 2 7;9 ABC1;ABC1 ENST01;ENST02 .;Select 0.9;.
        1 20 C T A V 1 2 5 XYZ2 ENST07 . 0.99
        1 30 C T R W 1 3 7 ABC1 ENST01 . 0.9
        1 30 C T R X 1 3 9 ABC1 ENST02 Select .
        1 40 C T R W 1 4 7 ABC1 ENST01 Select 0.4
        1 40 C T R X 1 4 9 ABC1 ENST02 . .
    """
    dbnsfp = DBNSFP + "".join(f"{row.strip()}\n" for row in rows.strip().splitlines())
    indexed(project, revel=dbnsfp, alphamissense=AM + "chr1 30 C T hg38 P00001 ENST01.4 R7W 0.5\n")
    found = find(project, *(f"1:{pos}:C:T" for pos in (10, 20, 30, 40)))
    assert found["revel"] == [
        "1:10:C:T 0.2 ABC1; ENST02; R9W",
        "1:20:C:T 0.9 ABC1; ENST01; R7W",
        "1:30:C:T stop gained on the deciding transcript",
        "1:40:C:T 0.4 ABC1; ENST01; R7W",
    ]
    assert found["alphamissense"] == ["1:30:C:T stop gained on the deciding transcript"]


def test_one_index_serves_another_with_its_changes(project):
    cadd = "chrom pos ref alt score\n1 100 G A 30\n1 101 G A 3\n"
    indexed(project, alphamissense=ONE_ROW, cadd=cadd, esm1b="uniprot mutant score\nP00001 R28Q -20\n")
    found = find(project, "1:100:G:A", "1:101:G:A")
    assert found["cadd"] == ["1:100:G:A 30 ENST01.4; R28Q", "1:101:G:A effect unknown"]
    assert found["esm1b"] == ["1:100:G:A -20 ENST01.4; R28Q"]
    with pytest.raises(VepcalError, match="keyed by protein change"):
        find(indexed(project, esm1b="uniprot mutant score\nP00001 R28Q -20\n"), "1:100:G:A")


def test_genes_come_from_the_release(project):
    variants = invented_variants().assign(gene=lambda rows: np.where(rows.pos < 1300, "ABC1", "XYZ2"))
    variants.loc[:100, "gene"] = "ABC1|ABC1-AS1"
    rows = [(pos, 1 + (pos >= 1300), score) for pos, score in zip(variants.pos, variants.REVEL, strict=True)]
    rows += [(5000, 1, 0.5), (5001, 2, 0.5), (5002, 3, 0.5)]
    am = AM + "".join(f"chr1 {pos} C T hg38 P0000{n} ENST0{n}.4 R{pos}W {score}\n" for pos, n, score in rows)
    revel = REVEL + "".join(f"1,1,{pos},C,T,R,W,{score},ENST1{n};ENST2{n}\n" for pos, n, score in rows)
    source = '[source]\nkind = "table"\npath = "variants.csv"\nassembly = "GRCh38"\n'
    indexed(project.write(variants), source, alphamissense=am, revel=revel + "1,1,5003,C,T,R,W,0.5,ENST22\n")
    alleles = [f"1:{pos}:C:T" for pos in range(5000, 5004)]
    assert "ABC1" not in str(find(project, *alleles))
    project.publish()
    found = find(project, *alleles)["revel"]
    assert [line.split()[2] for line in found] == ["ABC1;", "XYZ2;", "ENST13;", "XYZ2;"]


@pytest.mark.parametrize(("right", "wrong", "is_refused"), [(0, 1, False), (18, 2, False), (17, 2, True)])
def test_reference_bases_that_often_disagree_are_refused(project, right, wrong, is_refused):
    indexed(project, alphamissense=ONE_ROW)
    alleles = ["1:100:G:T"] * right + ["1:7:C:T"] * 50 + ["1:100:C:A"] * wrong
    if is_refused:
        with pytest.raises(VepcalError, match=r"2 of the 19 .*'1 100 C A'.*another assembly"):
            find(project, *alleles)
    else:
        found, summary = looked_up(project, *alleles)
        assert found == {"alphamissense": ["1:100:C:A the genome has another reference base"] * wrong}
        assert f"{wrong} of the {right + wrong} " in summary.notes[0]


@pytest.mark.parametrize(
    ("on", "spoil", "message"),
    [
        (None, None, "Add --assembly"),
        ("GRCh37", None, "assemblies disagree"),
        ("GRCh38", lambda p: shutil.rmtree(p.data), "vepcal run --select alphamissense/score_index"),
        ("GRCh38", lambda p: p.write(ONE_ROW * 2, "alphamissense.txt"), "vepcal run --select"),
        ("GRCh38", lambda p: p.configure("", '[source]\nkind = "clinvar"\n'), "vepcal run --select"),
        ("GRCh38", lambda p: p.config.write_text("[source"), "not valid TOML"),
    ],
    ids=["unknown", "different", "no index", "file changed", "not downloaded", "bad settings"],
)
def test_an_obstacle_is_an_error_only_for_a_predictor_that_is_needed(project, on, spoil, message):
    indexed(project, alphamissense=ONE_ROW)
    if spoil:
        spoil(project)
    with pytest.raises(VepcalError, match=message):
        looked_up(project, "1:100:G:A", on=on)
    project.write("chrom,pos,ref,alt,MPC\n1,100,G,A,2\n", "own.csv")
    summary = grade_file(
        project.folder / "own.csv", project.folder / "out.csv", config=project.config, assembly=on
    )
    assert message in str(summary)
    assert list(summary.predictors) == ["mpc"]
    assert not (project.data / "cache" / "downloads").exists()


def test_a_score_file_on_no_stated_assembly_is_not_guessed_at(project):
    indexed(
        project, '[source]\nkind = "clinvar"\npath = "x.vcf"\n', revel="chrom pos ref alt score\n1 5 C T 1\n"
    )
    with pytest.raises(VepcalError, match=r"which assembly revel\.txt"):
        find(project, "1:5:C:T")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["##contig=<ID=1,length=249250621>"], "GRCh37"),
        (["##reference=file:///hg19/lifted/GRCh38.fa"], "GRCh38"),
        (["##reference=/refs/hs37d5.fa.gz"], "GRCh37"),
        (["##reference=/igenomes/GRCh38/genome.fa"], "GRCh38"),
        (["##contig=<ID=1,assembly=b37>"], "GRCh37"),
        (['##VEP="v116" assembly="GRCh38.p14"'], "GRCh38"),
        (["Panel results, hg38", "chrom,pos,ref,alt"], "GRCh38"),
        (["# Lifted from hg19"], None),
        (["##source=caller --known hg19.vcf", "#CHROM\tPOS\tHG19"], None),
        (["##reference=hg19_to_hg38.fa"], None),
    ],
    ids=range(10),
)
def test_the_assembly_of_a_header(lines, expected):
    assert assembly_of_header(lines) == expected


@pytest.mark.parametrize("line", ["##contig=<ID=chr1,length=248387328>", "##reference=chm13v2.0.fa"])
def test_a_third_assembly_is_refused(line):
    with pytest.raises(VepcalError, match="does not lift over"):
        assembly_of_header([line])


def test_a_real_header(real_data):
    lines = (real_data / "annotated" / "vep116_dbnsfp5.vcf").read_text().splitlines()
    for line in (line for line in lines if line.startswith("##contig") and "MT" not in line):
        assert assembly_of_header([line.replace("GRCh38", "")]) == "GRCh38"
