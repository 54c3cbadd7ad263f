import shutil
import subprocess
import zipfile

import pytest

from vepcal_assets.errors import VepcalError
from vepcal_assets.grading import grade_file
from vepcal_assets.grading.formats import vcf
from vepcal_assets_tests.grading.made import ANN, csq, info, made, values

needs_htslib = pytest.mark.skipif(
    not (shutil.which("bcftools") and shutil.which("tabix")), reason="bcftools and tabix are not installed"
)


@pytest.mark.parametrize(
    ("ref", "alt", "entries", "points"),
    [
        ("C", "T", "T|missense_variant|0.2,T|missense_variant|.&0.7,T|intron_variant|0.99", "1"),
        ("C", "T", "T|stop_gained|0.99,T|missense_variant|0.2", None),
        ("C", "T", "T|start_lost|0.99", None),
        ("C", "A,T,G", "T|missense_variant|0.95,A|missense_variant|0.1,G|synonymous_variant|0.9", "-2,4,."),
        ("CA", "C,CT,*", "-|frameshift_variant|,T|missense_variant|0.95", ".,4,."),
        ("C", "T,CT", "T|missense_variant|0.95,CT|frameshift_variant|", "4,."),
        ("CAG", "CTG,TAG", "T|missense_variant|0.95", None),  # --minimal spells both T
        ("C", "A", "T|missense_variant|0.95,A|missense_variant|0.1", "-2"),  # split after annotation
    ],
)
def test_vep_scores_go_to_their_allele(graded, ref, alt, entries, points):
    text, _ = graded(made(csq(), (ref, alt, f"DB;CSQ={entries}"), ("A", "G", ".")), "in.vcf")
    assert values(text) == [points, None]


def test_allele_numbers_settle_doubt(graded):
    record = ("CAG", "CTG,TAG", "CSQ=T|missense_variant|0.95|2,T|missense_variant|0.1|1")
    text, _ = graded(made(csq("Allele|Consequence|REVEL|ALLELE_NUM"), record), "in.vcf")
    assert values(text, "revel_evidence") == ["BP4_Moderate,PP3_Strong"]


@pytest.mark.parametrize(
    ("alt", "entries", "scores", "points", "unassigned"),
    [
        ("A", "A|missense_variant|p.Arg2Gln,A|intron_variant|", ".,0.2,0.7", "1", 0),
        ("A", "A|missense_variant|p.Arg2Gln,A|stop_gained|p.Trp5*", "0.2,0.7", None, 0),
        ("A,T", "A|missense_variant|p.Arg2Gln,T|missense_variant|p.Arg2Leu", "0.1,0.95", "-2,4", 0),
        ("A,T", "A|synonymous_variant|p.Arg2Arg,T|missense_variant|p.Arg2Leu", "0.95", ".,4", 0),
        ("A,T", "A|missense_variant|p.Arg2Gln,T|synonymous_variant|p.Arg2Arg", "0.1,0.95", None, 1),
        ("A,T", "A|missense_variant|p.Arg2Gln,T|missense_variant|p.Arg2Leu", "0.1,0.2,0.95", None, 1),
    ],
)
def test_snpsift_scores_are_not_guessed_onto_alleles(graded, alt, entries, scores, points, unassigned):
    declared = info("ANN", description=ANN) + info("dbNSFP_REVEL_score", "A")
    text, summary = graded(made(declared, ("C", alt, f"ANN={entries};dbNSFP_REVEL_score={scores}")), "in.vcf")
    assert (values(text), summary.unassigned) == ([points], unassigned)


@pytest.mark.parametrize(
    ("number", "alt", "scores", "points"),
    [("A", "A,T", "0.1,0.95", "-2,4"), ("R", "A", "0.95,0.1", "-2"), ("1", "A,T", "0.95", None)],
)
def test_info_scores_follow_their_declared_number(graded, number, alt, scores, points):
    text, summary = graded(made(info("REVEL", number), ("C", alt, f"REVEL={scores}")), "in.vcf")
    assert values(text) == [points]
    assert "taken to be missense" in str(summary)


def test_annovar_vcf(graded):
    declared = info("ExonicFunc.refGene") + info("AAChange.refGene") + info("REVEL_score")
    fields = "ExonicFunc.refGene=nonsynonymous_SNV;AAChange.refGene=A:NM_1:p.{};REVEL_score=0.8;ALLELE_END"
    one, start = fields.format("V2L"), fields.format(r"M1L\x3bB:NM_2:p.M9L")
    text, summary = graded(made(declared, ("C", "A", one), ("C", "A", start), ("C", "A,T", f"{one};{one}")))
    assert (values(text), summary.unassigned) == (["2", None, None], 1)


def test_a_name_in_both_csq_and_info_needs_a_choice(graded):
    text = made(csq() + info("REVEL", "A"), ("C", "T", "REVEL=0.1;CSQ=T|missense_variant|0.95"))
    with pytest.raises(VepcalError, match="'REVEL', 'INFO/REVEL' are ambiguous"):
        graded(text)
    assert values(graded(text, columns={"revel": "INFO/REVEL"})[0]) == ["-2"]
    assert values(graded(text, columns={"revel": "REVEL"})[0]) == ["4"]


def test_everything_else_is_kept_across_blocks(graded, monkeypatch):
    monkeypatch.setattr(vcf, "_BLOCK_RECORDS", 100)
    monkeypatch.setattr(vcf, "_PART_BYTES", 60_000)
    records = [("C", "T", f"CSQ=T|missense_variant|{score}") for score in ["0.95", "", "0.1"] * 900]
    before = made(csq(), *records).replace("\n", "\r\n") + "\r\n" * 90
    text, _ = graded(before, "in.vcf")
    assert values(text) == ["4", None, "-2"] * 900
    kept = [line for line in text.split("\r\n") if "ID=revel_" not in line]
    cells = [[cell.partition(";revel_")[0] for cell in line.split("\t")] for line in kept]
    assert "\r\n".join(map("\t".join, cells)) == before
    assert graded(text, "again.vcf")[0] == text


def test_a_zipped_vcf_is_graded_and_one_in_utf_16_is_refused(tmp_path):
    text = made(csq(), ("C", "T", "CSQ=T|missense_variant|0.95"))
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("in.vcf", text)
    grade_file(tmp_path / "in.zip", tmp_path / "out.vcf")
    assert values((tmp_path / "out.vcf").read_text()) == ["4"]
    (tmp_path / "in.vcf").write_text(text, "utf-16")
    with pytest.raises(VepcalError, match="Save it as UTF-8"):
        grade_file(tmp_path / "in.vcf", tmp_path / "out.vcf")


def test_a_cut_off_file_is_refused(graded):
    with pytest.raises(VepcalError, match=r"row 6 has fewer columns.*cut off"):
        graded(made(csq()) + "1\t9\t.\tC\tT\t.\t.\tCSQ=T|missense_variant|0.9", "in.vcf")


@needs_htslib
def test_htslib_indexes_and_splits_the_output(tmp_path):
    record = ("C", "A,T", "CSQ=T|missense_variant|0.95,A|stop_gained|")
    (tmp_path / "in.vcf").write_text(made(csq(), *[record] * 3000))
    grade_file(tmp_path / "in.vcf", tmp_path / "out.vcf.gz")

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert not done.stderr or command[1] == "norm"
        return done.stdout

    run("tabix", "out.vcf.gz")
    run("bcftools", "norm", "-m-", "-r", "1:2900", "-o", "split.vcf", "out.vcf.gz")
    found = run("bcftools", "query", "-f", "%ALT %revel_points %revel_evidence\n", "split.vcf")
    assert found == "A . .\nT 4 PP3_Strong\n"


def test_real_vep_vcf(real_data, tmp_path):
    summary = grade_file(real_data / "annotated" / "vep116_dbnsfp5.vcf", tmp_path / "out.vcf")
    text = (tmp_path / "out.vcf").read_text("utf-8")
    assert (summary.total, summary.missense) == (7, 3)  # a fourth changes two bases
    assert summary.predictors["alphamissense"].column == "AlphaMissense_score"
    # The first and third records score 0.0998 and 0.9466; the fifth is a stop gain with a CADD score.
    assert values(text, "alphamissense_points")[:3] == ["-1", None, "2"]
    assert values(text, "cadd_points")[4:] == [None, None, None]
