"""Grading, `explain` and the cohort with a transcript model of invented genes."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from vepcal_assets.cli import main
from vepcal_assets.config.settings import load_settings
from vepcal_assets.errors import VepcalError
from vepcal_assets.grading import grade_file
from vepcal_assets.grading.formats import vcf
from vepcal_assets.sources.transcripts import model_for
from vepcal_assets_tests.grading.made import column, csq, info, values
from vepcal_assets_tests.grading.test_lookup import AM, REVEL, indexed
from vepcal_assets_tests.project import Project, invented_variants
from vepcal_assets_tests.transcripts.made import at, write_gtf

MODEL = '[transcripts]\nfile = "mane.gtf"\n'
# Position, the two bases, the change and AlphaMissense's score. Codon 10 of ABC1 is 1028 to 1030.
SCORED = [
    (1028, "C", "T", "R10W", 0.995),
    (1029, "G", "A", "R10Q", 0.011),
    (1033, "G", "C", "E11D", 0.012),
    (1033, "G", "T", "E11D", 0.012),
    (1097, "C", "T", "R33W", 0.013),
    (1098, "G", "A", "R33Q", 0.014),
    (1100, "G", "A", "A34T", 0.015),
    (1251, "G", "A", "R51Q", 0.995),
    (9000, "G", "A", "R7Q", 0.016),
]
ON_PLUS_CLINICAL = (1413, "G", "A", "A55T", 0.017)  # which is in codon 71 of MANE Select


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("lab"))
    write_gtf(project.folder / "mane.gtf")
    rows = "".join(
        f"chr1 {pos} {ref} {alt} hg38 P1 ENST77.1 {change} {score}\n"
        for pos, ref, alt, change, score in [*SCORED, ON_PLUS_CLINICAL]
    )
    revel = REVEL + "1,1,1001,A,C,M,L,0.951,ENST77\n1,1,1040,A,C,M,L,0.951,ENST77\n"
    source = '[source]\nkind = "table"\npath = "variants.csv"\nassembly = "GRCh38"\n' + MODEL
    return indexed(project, source, alphamissense=AM + rows, revel=revel)


def records(*lines, declared="", samples=""):
    head = f"##fileformat=VCFv4.2\n##reference=GRCh38\n{declared}"
    head += f"#CHROM POS ID REF ALT QUAL FILTER INFO{samples}\n".replace(" ", "\t")
    return head + "".join("\t".join(["1", *line.split()]) + "\n" for line in lines)


def test_a_bare_vcf_is_treated_as_an_annotated_one(graded, lab):
    text, summary = graded(
        records(*(f"{p} . {r} {a} . . ." for p, r, a, _, _ in SCORED[4:])), "in.vcf", config=lab.config
    )
    assert values(text, "alphamissense_points") == ["-3", None, None, None, "-3"]
    assert values(text, "alphamissense_note") == [
        "ABC1|ENST77.1|R33W",
        *["BP4_withheld_in_a_splice_region_with_no_splicing_prediction"] * 2,
        "splice_site_on_the_deciding_transcript",
        "ENST77.1|R7Q|nothing_is_known_about_splicing",
    ]
    assert "Exon ends were checked" in str(summary)


def test_veps_table_is_placed_by_its_locations(graded, lab):
    rows = "".join(f"rs{pos}\t{pos}\tA\tmissense_variant\t0.011\n" for pos in ("1:1029", "chr1:1100-1100"))
    head = "## assembly version GRCh38.p14\n#Uploaded_variation\tLocation\tAllele\tConsequence\tREVEL\n"
    text, summary = graded(head + rows, "in.txt", config=lab.config)
    assert column(text.partition("\n")[2], "revel_points", "\t") == ["-4", ""]
    assert (list(summary.predictors), bool(summary.transcripts)) == (["revel"], True)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Chr,Pos (hg19),Ref,Alt,", "1,{},G,A,"),
        ("Chr,Pos,Ref,Alt,", "1,{},G,A,"),
        ("Chr,Pos_hg38,Ref,Alt,", "1,{},G,A,"),
    ],
)
def test_names_place_the_rows_whose_alleles_do_not(graded, lab, header, cells):
    rows = [
        f"{cells.format(pos)}ABC1,p.{change},0.011\n" for pos, change in ((5, "Arg10Gln"), (6, "Ala34Thr"))
    ]
    text, _ = graded(
        f"{header}Gene,Protein,REVEL\n{''.join(rows)}", "in.csv", config=lab.config, predictors=["revel"]
    )
    assert column(text, "revel_points") == ["-4", ""]


def test_a_name_in_several_columns_must_agree_with_itself(graded, lab):
    transcript = model_for(load_settings(lab.config)).transcripts["refseq"][0]
    cells = [("ABC1", "Arg10Gln"), ("ABC1", "Arg9Gln"), ("DEF2", "Arg10Gln")]
    rows = "".join(f"{gene},{transcript},c.29G>A,p.{change}\n" for gene, change in cells)
    text, _ = graded(f"Gene,Transcript,cDNA,Protein\n{rows}", "in.csv", config=lab.config)
    assert column(text, "alphamissense_points") == ["-3", "", ""]


@pytest.mark.parametrize("predictors", [[], ["cadd"]])
def test_the_score_files_have_their_say_whichever_predictors_are_asked_for(graded, lab, predictors):
    text = "chrom,pos,ref,alt,CADD_phred\n1,1028,C,T,29.1\n1,1120,C,T,29.1\n"
    text, _ = graded(text, config=lab.config, assembly="GRCh38", predictors=predictors)
    assert column(text, "cadd_points") == ["2", ""]


def test_a_wrong_reference_base_gets_no_points_beside_the_files_own_score(graded, lab):
    text = "chrom,pos,ref,alt,REVEL\n1,1028,C,T,0.951\n1,1029,C,T,0.951\n"
    text, _ = graded(text, config=lab.config, assembly="GRCh38")
    assert column(text, "revel_points") == ["4", ""]
    assert column(text, "revel_note")[1] == "the genome has another reference base"


def test_a_location_and_two_bases_are_an_allele(graded, lab):
    options = {"config": lab.config, "assembly": "GRCh38"}
    text, _ = graded("Location,Ref,Alt\nchr1:1029,G,A\n1:1027-1028,C,T\n", "in.csv", **options)
    assert column(text, "alphamissense_points") == ["-3", "4"]
    with pytest.raises(VepcalError, match="add a column of reference bases"):
        graded("Location,Allele,Consequence\n1:1029,A,missense_variant\n", "in.csv", **options)


def test_the_model_knows_the_start_codon(graded, lab):
    text, _ = graded(records("1001 . A C . . .", "1040 . A C . . ."), "in.vcf", config=lab.config)
    assert (values(text), values(text, "revel_note")[0]) == (
        [None, "4"],
        "start_lost_on_the_deciding_transcript",
    )


@pytest.mark.parametrize(("gene", "points"), [("ABC1", "-4"), ("OLD1", "-4"), ("DEF2", None)])
def test_a_low_prediction_for_the_gene_clears_an_exons_end(graded, lab, gene, points):
    line = f"1100 . G A . . REVEL=0.011;SpliceAI=A|{gene}|0.00|0.00|0.00|0.01|1|2|3|4"
    assert values(graded(records(line, declared=info("REVEL", "A")), "in.vcf", config=lab.config)[0]) == [
        points
    ]


def test_mane_decides_where_a_file_has_no_marks(graded, lab):
    lines = [
        "1028 . C T . . CSQ=T|missense_variant|NM_000001.9|0.011,T|stop_gained|NM_5.1|,"
        "T|missense_variant|NM_6.1|0.951",
        "1150 . C T . . CSQ=T|intron_variant|ENST00000000001|,T|missense_variant|ENST6|0.951",
    ]
    text = records(*lines, declared=csq("Allele|Consequence|Feature|REVEL"))
    assert values(graded(text, "in.vcf", config=lab.config, predictors=["revel"])[0]) == ["-4", None]
    without, summary = graded(text, "in.vcf")
    assert values(without) == [None, "4"]
    assert "Exon ends were not checked" in str(summary)


@pytest.mark.parametrize("apart", [False, True], ids=["together", "far apart"])
@pytest.mark.parametrize(
    ("one", "other", "points"),
    [
        ("GT 0|1 0/0", "GT 0|1 0/0", [None, None]),
        ("GT 0/1 0/0", "GT 1/1 0/0", [None, None]),
        ("GT:PGT:PID 0/1:0|1:7_A 0/0", "GT:PGT:PID 0/1:0|1:7_A 0/0", [None, None]),
        ("GT 0|1 0/0", "GT 1|0 0/0", ["4", "-3"]),
        ("GT:PS 0|1:5 0/0", "GT:PS 0|1:6 0/0", ["4", "-3"]),
        ("GT 0|1 0|1", "GT 0|1 0/0", ["4", None]),
    ],
)
def test_two_changes_of_one_codon(graded, lab, monkeypatch, one, other, points, apart):
    monkeypatch.setattr(vcf, "_PART_BYTES", 1000)
    monkeypatch.setattr(vcf, "_BLOCK_BYTES", 1000)
    between = ["7 . C T . . . GT 0/1 0/1"] * 60 * apart
    text = records(f"1028 . C T . . . {one}", *between, f"1029 . G A . . . {other}", samples=" FORMAT S1 S2")
    found = values(graded(text, "in.vcf", config=lab.config)[0], "alphamissense_points")
    assert [found[0], found[-1]] == points


def test_genes_are_matched_by_identity(graded, lab, tmp_path):
    own = "predictor,gene,points,threshold\nrevel,,1,0.7\nrevel,OLD1,2,0.4\n"
    own += "revel,TWIN,4,0.4\nrevel,NOSUCH,1,0.4\n"
    (tmp_path / "own.csv").write_text(own)
    genes = ["ABC1", "old1", "HGNC:701", "901", "DEF2", "TWIN"]
    table = "gene,REVEL\n" + "".join(f"{gene},0.5\n" for gene in genes)
    text, summary = graded(table, config=lab.config, thresholds=tmp_path / "own.csv")
    assert column(text, "revel_points") == ["2", "2", "2", "2", "0", "0"]
    for said in ("does not know: NOSUCH", "TWIN (ABC1 or DEF2)", "TWIN may mean ABC1 or DEF2"):
        assert said in str(summary)


@pytest.mark.parametrize(
    "name", ["HGNC:701", "hgnc:HGNC:701", "GeneID:901", "901", "NM_000001.1", '"DEF2, HGNC:701"']
)
def test_a_table_of_thresholds_may_name_a_gene_by_its_id(graded, lab, tmp_path, name):
    (own := tmp_path / "own.csv").write_text(
        f"predictor,gene,points,threshold\nrevel,all,1,0.7\nrevel,{name},4,0.4\n"
    )
    table = "gene,REVEL\nABC1,0.8\nGHI3,0.8\n"
    assert column(graded(table, config=lab.config, thresholds=own)[0], "revel_points") == ["4", "1"]
    text, summary = graded(table, thresholds=own)
    assert column(text, "revel_note") == ["the gene may have thresholds under an id"] * 2
    assert "Only a transcript model can match" in str(summary)


def test_ids_of_one_kind_need_no_model(graded, tmp_path):
    (own := tmp_path / "own.csv").write_text(
        "predictor,gene,points,threshold\nrevel,all,1,0.7\nrevel,ENSG1,4,0.4\n"
    )
    assert column(graded("Gene,REVEL\nENSG1,0.8\nENSG2,0.8\n", thresholds=own)[0], "revel_points") == [
        "4",
        "1",
    ]


@pytest.mark.parametrize(
    ("header", "one", "other", "points"),
    [
        ("GT", "1/1", "0/1", ["", ""]),
        ("GT", "0|1", "0|1", ["", ""]),
        ("GT", "0|1", "1|0", ["4", "-3"]),
        ("Zygosity", "Homozygous", "hom", ["", ""]),
        ("Zygosity", "het", "het", ["4", "-3"]),
        ("FORMAT,S1,S2", "GT:DP,1/1:9,0/1:9", "GT:DP,1/1:9,0/0:9", ["4", ""]),
        ("Patient,Zygosity", "A,hom", "A,hom", ["", ""]),
        ("Patient,Zygosity", "A,hom", "B,hom", ["4", "-3"]),
        ("Lab No,Zygosity", "A,hom", "B,het", ["4", "-3"]),
        ("GT,PS", "0|1,5", "0|1,6", ["4", "-3"]),
        ("FORMAT,S1", "GT:PGT:PID,0/1:0|1:7_A", "GT:PGT:PID,0/1:0|1:7_A", ["", ""]),
        ("Zygosity,Cases/controls", "het,1/1", "het,0/1", ["4", "-3"]),
        ("EXON", "1/1", "1/1", ["4", "-3"]),
    ],
)
def test_two_changes_of_one_codon_in_a_table(graded, lab, header, one, other, points):
    text = f"chrom,pos,ref,alt,{header}\n1,1028,C,T,{one}\n1,1251,G,A,{one}\n1,1029,G,A,{other}\n"
    found = column(graded(text, config=lab.config, assembly="GRCh38")[0], "alphamissense_points")
    assert found[::2] == points


def test_a_gene_beside_a_column_of_mixed_names_places_its_rows(graded, lab):
    rows = "ABC1,c.100G>A,0.011\nABC1,NM_000001.2:c.29G>A,0.011\nABC1,NM_9.1:c.29G>A,0.011\n"
    text, summary = graded(f"gene,variant,REVEL\n{rows}", config=lab.config, predictors=["revel"])
    assert column(text, "revel_points") == ["", "-4", "-4"]
    assert "BP4 where exon ends could not be checked: 1" in str(summary)


def test_a_tables_column_of_names(graded, lab):
    names = [
        "NM_000001.2:c.28C>T",
        "NC_000001.11:g.1028C>T",
        "1-1028-C-T",
        "OLD1 p.Arg10Trp",
        "NM_9.1:c.28C>T",
        "ABC1 E11D",
    ]
    text, summary = graded("\n".join(["variant", *names]), config=lab.config, predictors=["alphamissense"])
    assert column(text, "alphamissense_points") == ["4", "4", "4", "4", "", ""]
    assert "NM_9.1 is not among" in str(summary)


@pytest.mark.parametrize(
    "rows",
    [
        "gene,HGVSp,REVEL\nABC1,p.Ala34Thr,0.011\nABC1,p.Arg10Gln,0.011\nXYZ9,p.Ala34Thr,0.011\n",
        "transcript,HGVSc,REVEL\nNM_000001.2,c.100G>A,0.011\nNM_000001,c.29G>A,0.011\nNM_9.1,c.100G>A,0.011\n",
    ],
)
def test_a_name_in_two_columns_is_placed(graded, lab, rows):
    text, _ = graded(rows, config=lab.config, predictors=["revel"])
    assert column(text, "revel_points") == ["", "-4", "-4"]
    assert "nothing is known about splicing" in column(text, "revel_note")[2]


@pytest.mark.parametrize(
    ("header", "cells", "note"),
    [
        ("gene,transcript,HGVSp", "ABC1,NM_9.1,p.Arg10Gln", "nothing is known about splicing"),
        ("gene,transcript,HGVSp", "ABC1,NM_9.1,p.Ala34Thr", "BP4 withheld in a splice region"),
        ("gene,transcript,HGVSp", "ABC1,NM_000001.2,p.Ala34Thr", "BP4 withheld in a splice region"),
        ("gene,transcript,HGVSp", "ABC1,,p.Ala34Thr", "BP4 withheld in a splice region"),
        ("gene,HGVSc", "ABC1,c.100G>A", "BP4 withheld in a splice region"),
        ("variant", "ABC1 c.100G>A", "BP4 withheld in a splice region"),
        ("variant", "ABC1 c.100+5G>A", "not missense"),
        ("variant", "NM_000001.2:c.99999A>G", "its name gives no one allele"),
        ("variant", "NM_000001.2(DEF2):c.29G>A", "its name gives no one allele"),
        ("variant", "NM_000001.2:c.29G>A (p.Arg9Gln)", "its name gives no one allele"),
        ("variant", "NM_000001.2:c.29G>A (p.Arg10Trp)", "its name gives no one allele"),
        ("variant", "NM_000001.2:p.Gly10Trp", "its name gives no one allele"),
        ("variant", "ABC1 G10W", "nothing is known about splicing"),  # as another isoform may number it
        ("variant", "ABC1 R9000Q", "nothing is known about splicing"),
        ("chr,pos_hg38,ref,alt,gene", "2,1029,G,A,ABC1", "its gene lies elsewhere"),
        ("hg38_chr,hg38_pos,ref,alt,gene", "1,901029,G,A,ABC1", "its gene lies elsewhere"),
        ("chr,pos_hg38,ref,alt,gene", "1,90000,G,A,ABC1", "nothing is known about splicing"),
        ("chr,pos_hg38,ref,alt,gene", "2,1029,G,A,XYZ9", "nothing is known about splicing"),
    ],
)
def test_a_row_with_its_own_score_is_checked_against_the_model(graded, lab, header, cells, note):
    placed = {"variant": "ABC1 R10Q,0.5\n", "gene,transcript,HGVSp": "ABC1,,p.Arg10Gln,0.5\n"}.get(header, "")
    text, _ = graded(f"{header},REVEL\n{cells},0.011\n{placed}", config=lab.config, predictors=["revel"])
    assert note in column(text, "revel_note")[0]
    assert column(text, "revel_points")[0] == ("-4" if note.startswith("nothing") else "")


@pytest.mark.parametrize(
    ("header", "listed", "points"),
    [
        ("all_effects", "ABC1,missense_variant,p.R9W,ENST6,;ABC1,stop_gained,p.R10*,ENST00000000001,", ""),
        ("all_effects", "ABC1,missense_variant,p.R9W,ENST6,;ABC1,synonymous_variant,p.R10=,NM_000001.2", ""),
        ("all_effects", "ABC1,missense_variant,p.R9W,ENST6,;ABC1,stop_gained,p.R10*,ENST7,NM_7.1", "4"),
        ("all_effects", "ABC1,missense_variant,p.R9W,ENST6,;DEF2,intron_variant,,ENST00000000003,", "4"),
        (
            "all_mappings",
            "ENST6:ABC1::missense_variant:p.R9W; NM_000002.2:ABC1::stop_gained:p.R9*",
            "",
        ),
        ("AAChange.refGene", "ABC1:NM_6:exon1:c.C25T:p.R9W,ABC1:NM_000001:exon1:c.C28T:p.L10L", ""),
        ("AAChange.refGene", "ABC1:NM_000001:exon1:c.C28T:p.R10W,ABC1:NM_6:exon1:c.C25T:p.L9L", "4"),
    ],
)
def test_mane_decides_among_the_effects_that_a_row_lists(graded, lab, header, listed, points):
    text = f"chrom\tpos\tref\talt\tSYMBOL\tConsequence\tCANONICAL\t{header}\tREVEL\n"
    text += f"1\t1028\tC\tT\tABC1\tmissense_variant\tYES\t{listed}\t0.951\n"
    options = {"predictors": ["revel"], "assembly": "GRCh38"}
    assert column(graded(text, "in.tsv", config=lab.config, **options)[0], "revel_points", "\t") == [points]
    assert column(graded(text, "in.tsv", **options)[0], "revel_points", "\t") == ["4"]


def explained(lab, *arguments):
    run = lab.vepcal("explain", *arguments, "--json")
    assert run.exit_code == 0, run.output
    return json.loads(run.stdout)["variants"]


@pytest.mark.parametrize(
    "name",
    [
        "1-1028-C-T",
        "chr1:1028C>T",
        "NC_000001.11:g.1028C>T",
        "NM_000001.2(ABC1):c.28C>T",
        "ENST00000000001:c.28C>T",
        "OLD1 p.Arg10Trp",
        "chr1:1,028 C>T",
        "Chr1(GRCh38):g.1028C>T",
        "ABC1:NM_000001:exon1:c.C28T:p.R10W",
    ],
)
def test_explain_reads_each_spelling(lab, name):
    (found,) = explained(lab, name)
    described = [found[key] for key in ("allele", "gene", "transcript", "protein_change")]
    assert described == ["1-1028-C-T", "ABC1", "NM_000001.2", "R10W"]
    evidence = found["predictors"]["alphamissense"]
    assert (evidence["score"], evidence["points"], evidence["band"]["low"]) == (0.995, 4, 0.99)
    assert "Bergquist" in evidence["sentence"]
    assert "PM1 adds nothing" in evidence["cap"]


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("ABC1 A55T", "A55T (NM_000002.2)"),
        ("NM_000002.2:c.163G>A", "A55T (NM_000002.2)"),
        ("1-1413-G-A", "A71T (NM_000001.2)"),
    ],
)
def test_explain_keeps_the_numbering_of_plus_clinical(lab, name, named):
    (found,) = explained(lab, name)
    sentence = found["predictors"]["alphamissense"]["sentence"]
    assert (found["allele"], f"score of ABC1 {named} is" in sentence) == ("1-1413-G-A", True)
    assert sentence.endswith("No prediction of splicing was considered.")


def test_a_residue_at_an_exons_end_on_either_mane_transcript_gets_no_bp4(lab):
    (found,) = explained(lab, "ABC1 R51W", "--score", "revel=0.011")
    assert found["transcript"] == "NM_000002.2"
    assert found["predictors"]["revel"]["note"].startswith("BP4 withheld in a splice region")


def test_explain_lists_each_allele_of_a_protein_change(lab):
    assert [found["allele"] for found in explained(lab, "ABC1", "E11D")] == ["1-1033-G-C", "1-1033-G-T"]


@pytest.mark.parametrize(
    ("arguments", "points"),
    [
        (["1-1100-G-A"], None),
        (["1-1100-G-A", "--spliceai", "0.02"], -3),
        (["1-1029-G-A", "--spliceai", "0.15"], None),
        (["ABC1 A34W", "--score", "alphamissense=0.01"], None),
        (["NM_000001.2:c.100+20G>A", "--score", "alphamissense=0.999"], None),
        (["ABC1 R10*", "--score", "alphamissense=0.999"], None),
    ],
)
def test_explain_withholds_what_grade_would(lab, arguments, points):
    assert explained(lab, *arguments)[0]["predictors"]["alphamissense"]["points"] == points


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("NM_9.1:c.28C>T", "not among the model's MANE"),
        ("NM_000001.2:c.28A>T", "reference base at 1:1028 is not A"),
        ("1-1028-G-T", "reference base at 1:1028 is not G"),
        ("ABC1 G10W", "is R, not G"),
        ("TWIN R10W", "may mean ABC1 or DEF2"),
        ("ABC1", "--score"),
        ("ABC1 c.28C>T", "needs its transcript"),
        ("NM_000001.2:c.28C>T (p.Arg10Gln)", "changes R to W"),
        ("R10X", "not a name that vepcal reads"),
        ("ABC1-R10Q", "not a name that vepcal reads"),
        ("NM_000001.2", "needs its change"),
        ("NP_000001.1:p.Arg10Trp", "accession is not read"),
    ],
)
def test_explain_refuses_with_the_reason(lab, name, reason):
    run = lab.vepcal("explain", name)
    assert run.exit_code
    assert reason in run.stderr
    if name != "ABC1":
        assert reason in lab.vepcal("explain", name, "--score", "revel=0.9").stderr


@pytest.mark.parametrize(
    ("name", "begins", "is_assumed"),
    [
        ("1-1120-C-T", "1-1120-C-T (GRCh38) is", True),
        ("ABC1 R10W", "ABC1 R10W (NM_000001.2) is", False),
        ("ABC1 R20W", "ABC1 R20W is", False),
    ],
)
def test_the_sentence_names_its_variant_and_what_was_assumed(lab, name, begins, is_assumed):
    sentence = explained(lab, name, "--score", "revel=0.9")[0]["predictors"]["revel"]["sentence"]
    assert sentence.startswith(f"The REVEL score of {begins}")
    assert ("only if the variant is missense" in sentence) == is_assumed


@pytest.mark.parametrize(
    ("variant", "score", "said"),
    [
        ("BRCA1", "revel=0.8", "at least 0.773 and under 0.879 meets PP3_Moderate, for +2 points"),
        ("BRCA1 Y1853C", "REVEL=0,1", "over 0.052 and at most 0.183 meets BP4_Moderate"),
        ("17-43045712-T-C", "sift=0.05", "over 0.001 and under 0.08 meets neither"),
        ("BRCA1", "esm1b=-13", "over -14 and at most -12.2 meets PP3_Moderate"),
    ],
)
def test_explain_with_a_score_needs_no_settings(variant, score, said):
    run = CliRunner().invoke(main, ["explain", variant, "--score", score])
    assert said in " ".join(run.output.split())


@pytest.mark.parametrize("typed", ["85", "high", "-0.1", "", "1.5", "0.1;0.2"])
def test_explain_refuses_a_spliceai_score_that_is_none(typed):
    run = CliRunner().invoke(main, ["explain", "BRCA1", "--score", "revel=0.9", "--spliceai", typed])
    assert (run.exit_code, "--spliceai should be" in run.stderr) == (2, True)


@pytest.mark.parametrize("typed", [".", "NA", "0.8(D)", "0.1;0.9", "80%"])
def test_explain_refuses_a_score_that_is_not_one_number(typed):
    run = CliRunner().invoke(main, ["explain", "BRCA1", "--score", f"revel={typed}"])
    assert (run.exit_code, "should be one number" in run.stderr) == (2, True)


def test_the_cohort_gets_one_gene_and_a_residue(project):
    rows = invented_variants()[:8].assign(
        pos=[1028, 1029, 1030, 1031, 5397, 90000, 1002, 1251], label=["Pathogenic", "Benign"] * 4
    )
    rows["gene"] = ["ABC1:901|LOC5:5", "OLD1", None, "DEF2", "ABC1|DEF2", "OLD2", "ABC1", "ABC1"]
    write_gtf(project.folder / "mane.gtf")
    project.write(rows).configure(
        source='[source]\nkind = "table"\npath = "variants.csv"\nassembly = "GRCh38"\n' + MODEL
    )
    outputs = project.outputs()
    for key in ("clinvar_raw", "transcripts", "missense_variants"):
        cohort = outputs.materialize(key)
    found = cohort.table("variants")
    assert found["gene"].tolist() == ["ABC1", "ABC1", "ABC1", "DEF2", "DEF2", "OLD2"]
    assert found["residue"].fillna(0).tolist() == [10, 10, 10, 0, 2, 0]
    assert cohort.stored_result["cohort"]["excluded"] == {"start_lost": 1, "splice_site": 1}


def test_real_variants_lie_far_from_their_genes_only_on_the_wrong_assembly(real_data, project):
    model = '[source]\nkind = "clinvar"\npath = "x.vcf"\n'
    project.configure(
        source=model + f'[transcripts]\nfile = "{real_data}/transcripts/mane_grch38_rebuilt.gtf.gz"\n'
    )

    def graded(table):
        path, options = project.folder / "in.csv", {"predictors": ["revel"], "assembly": "GRCh38"}
        table.to_csv(path, index=False)
        summary = grade_file(path, project.folder / "out.csv", config=project.config, **options)
        return summary.predictors["revel"].reasons["its gene lies elsewhere"], "Is the file on" in str(
            summary
        )

    assert graded(pd.read_csv(real_data / "tables" / "alphamissense_revel.csv.gz")) == (0, False)
    on_grch37 = pd.read_csv(real_data / "tables" / "clinvar2019_13_predictors.csv.gz", low_memory=False)
    columns = {"hg19_chr": "chr", "hg19_pos(1-based)": "pos"}
    far, is_noted = graded(
        on_grch37.rename(columns=columns)[["chr", "pos", "ref", "alt", "genename", "REVEL_score"]]
    )
    assert far > 1000
    assert is_noted


def test_no_variant_of_data_s5_gets_bp4_at_an_exons_last_base(real_data, project):
    s5 = pd.read_csv(real_data / "tables" / "alphamissense_s5.csv.gz")
    alleles = s5["variant_id"].str.split("_", expand=True)
    model = '[source]\nkind = "clinvar"\npath = "x.vcf"\n'
    model += f'[transcripts]\nfile = "{real_data}/transcripts/mane_grch38_rebuilt.gtf.gz"\n'
    indexed(project, model, alphamissense=s5.drop(columns="label").to_csv(sep="\t", index=False))
    lines = (f"{c}\t{p}\t.\t{r}\t{a}\t.\t.\t.\n" for c, p, r, a, _ in alleles.itertuples(index=False))
    project.write(records() + "".join(lines), "in.vcf")
    grade_file(project.folder / "in.vcf", project.folder / "out.vcf", config=project.config)
    points = pd.to_numeric(values((project.folder / "out.vcf").read_text(), "alphamissense_points"))
    placed = model_for(load_settings(project.config)).place(*at(alleles[0].str[3:], alleles[1].astype(int)))
    at_last_base = placed.allele[placed.is_last_base]
    assert (s5["AlphaMissense"].iloc[at_last_base] <= 0.169).sum() > 200
    assert not (points[at_last_base] < 0).any()
    assert (points < 0).sum() > 37_000
