"""Files without scores, graded from score indexes."""

import pytest

from vepcal_assets.errors import VepcalError
from vepcal_assets_tests.grading.made import column, csq, made, values
from vepcal_assets_tests.grading.test_lookup import AM, REVEL, indexed

BARE = made(
    "##reference=GRCh38\n", ("G", "A", "."), ("GT", "CT,G,AT", "DP=5"), ("A", "C", "DP=5;"), ("C", "T", ".")
)


@pytest.fixture
def config(project):
    alphamissense = AM + "chr1 1 G A hg38 P1 ENST1.4 R28Q 0.995\nchr1 2 G A hg38 P1 ENST1.4 R29Q 0.05\n"
    revel = REVEL + "1,91,1,G,A,R,Q,0.95,ENST2\n1,91,1,G,A,R,Q,0.1,ENST1;ENST3\n1,93,3,A,C,M,L,0.95,ENST1\n"
    return indexed(project, alphamissense=alphamissense, revel=revel).config


def test_a_bare_vcf(graded, config):
    text, summary = graded(BARE, "in.vcf", config=config)
    assert values(text, "alphamissense_points") == ["4", ".,.,-3", None, None]
    assert values(text, "alphamissense_score") == ["0.995", ".,.,0.05", None, None]
    assert values(text, "alphamissense_note")[0] == "ENST1.4|R28Q|nothing_is_known_about_splicing"
    assert values(text, "revel_points") == ["4", None, None, None]
    assert values(text, "revel_note")[1:] == [
        "no_score,not_a_substitution,no_score",
        "may_be_the_start_codon",
        "no_score",
    ]
    assert text.endswith("\t.\talphamissense_note=no_score;revel_note=no_score\tGT\t0/1\n")
    assert (summary.total, summary.missense) == (6, 2)
    assert graded(text, "again.vcf", config=config)[0] == text


def test_the_files_own_annotation_decides(graded, config):
    declared = "##reference=GRCh38\n" + csq("Allele|Consequence|Feature|CANONICAL|Amino_acids")
    for entries, points in {
        "A|missense_variant|ENST3|YES|R/Q,A|missense_variant|ENST2||R/Q": "-2",
        "A|stop_gained|ENST9|YES|W/*,A|missense_variant|ENST2||R/Q": None,
        "A|missense_variant|ENST9|YES|G/S": None,  # another reading frame
        "A|missense_variant&splice_region_variant|ENST1|YES|R/Q": None,
    }.items():
        assert values(graded(made(declared, ("G", "A", f"CSQ={entries}")), "in.vcf", config=config)[0]) == [
            points
        ]


@pytest.mark.parametrize(
    "table",
    [
        "Chr;Position;Ref;Alt\nchr1;1;g;a\n1;7;C;T\n",
        "variant;remark\n1-1-G-A;x\n1-7-C-T;y\n",
        "Chromosome;Start_Position;Reference_Allele;Tumor_Seq_Allele2\n1;1;G;A\n1;7;C;T\n",
        "Chrom;Position;Ref Base;Alt Base\n1;1;G;A\n1;7;C;T\n",
    ],
)
def test_a_table_of_alleles(graded, config, table):
    with pytest.raises(VepcalError, match="--assembly"):
        graded(table, config=config)
    text, _ = graded(table, config=config, assembly="hg38")
    assert (column(text, "revel_points", ";"), column(text, "revel_score", ";")) == (["4", ""], ["0,95", ""])
    assert graded(text, "again.csv", config=config, assembly="hg38")[0] == text


def test_scores_that_were_looked_up_serve_again_without_an_index(graded, config):
    text, _ = graded(BARE, "in.vcf", config=config)
    config.unlink()
    again, summary = graded(text, "again.vcf")
    assert values(again, "alphamissense_points") == values(text, "alphamissense_points")
    assert summary.predictors["revel"].changed == 0


def test_a_regrade_tells_of_scores_typed_into_a_column_that_it_fills(graded, config):
    text, _ = graded("chrom,pos,ref,alt\n1,1,G,A\n1,50,C,T\n", config=config, assembly="hg38")
    assert "replaced or emptied" not in str(graded(text, "same.csv", config=config, assembly="hg38")[1])

    header, scored, unscored = (line.split(",") for line in text.splitlines())
    unscored[header.index("revel_score")] = "0.7"
    typed = "".join(",".join(cells) + "\n" for cells in (header, scored, unscored))
    _, summary = graded(typed, "typed.csv", config=config, assembly="hg38")
    assert "'revel_score' that were replaced or emptied: 1." in str(summary)


def test_the_assembly_option_cannot_overrule_the_header(graded, config):
    with pytest.raises(VepcalError, match="assemblies disagree"):
        graded(BARE, "in.vcf", config=config, assembly="GRCh37")


def test_without_settings_the_error_says_how_to_look_scores_up(graded):
    with pytest.raises(VepcalError, match="To look scores up"):
        graded(BARE, "in.vcf")


def test_a_start_one_below_its_end_counts_from_0(graded, config):
    table = "Chromosome,Start_Position,End_Position,Ref,Alt,NCBI_Build\n1,0,1,G,A,GRCh38\n1,1,1,G,A,GRCh38\n"
    assert column(graded(table, config=config)[0], "revel_score") == ["0.95", "0.95"]
