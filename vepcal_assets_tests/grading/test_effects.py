"""Which variants can get points at all."""

import pandas as pd
import pytest

from vepcal_assets.cohort.funnel import select
from vepcal_assets.config.sections import Cohort, Source
from vepcal_assets.errors import VepcalError
from vepcal_assets.grading import grade_file
from vepcal_assets.sources.table import read_tables
from vepcal_assets.storage.store import Store
from vepcal_assets_tests.grading.made import column, csq, info, made, values

# Each tool's headers, then a missense variant, a stop and a silent change as it writes them.
TOOLS = {
    "vep": ["Consequence\tAmino_acids", "missense_variant\tR/Q", "stop_gained\tR/*", "synonymous_variant\tR"],
    "snpeff": ["ANN[0].EFFECT", "missense_variant", "stop_gained", "synonymous_variant"],
    "old snpeff": ["EFF[*].EFFECT", "NON_SYNONYMOUS_CODING", "STOP_GAINED", "SYNONYMOUS_CODING"],
    "annovar": ["ExonicFunc.ensGene", "nonsynonymous SNV", "stopgain", "synonymous SNV"],
    "bcftools csq": [
        "[5]BCSQ",
        "missense|A|T1|protein_coding|+|28R>28Q|1G>A",
        "stop_gained|A",
        "synonymous|A",
    ],
    "bcftools change": ["[6]amino_acid_change", "28R>28Q", "28R>28*", "28R"],
    "split-vep": ["# [1]vep_Consequence", "missense_variant", "stop_gained", "synonymous_variant"],
    "maf": ["Variant_Classification", "Missense_Mutation", "Nonsense_Mutation", "Silent"],
    "opencravat": ["so\tachange", "MIS\tp.Arg28Gln", "STG\tp.Arg28Ter", "SYN\tp.Arg28="],
    "gnomad": ["VEP Annotation", "missense_variant", "stop_gained", "synonymous_variant"],
    "dbnsfp": ["aaref\taaalt\taapos", "R\tQ\t28", "R\tX\t28", ".\t.\t-1"],
    "own words": ["Type", "Missense", "Nonsense", "Synonymous"],
    "own changes": ["Protein", "p.(Arg28Gln)", "p.(Arg28*)", "p.(Arg28=)"],
    "short changes": ["Variant", "R28Q", "R28*", "R28R"],
    "keys": ["mutation", "ABC1_R28Q", "ABC1_R28*", "ABC1_R28R"],
}


@pytest.mark.parametrize("tool", TOOLS)
def test_grading_and_a_table_source_agree_on_each_tools_effects(tool, graded, tmp_path):
    header, *rows = TOOLS[tool]
    text = f"{header}\tCADD_phred\tlabel\n" + "".join(f"{row}\t30\tPathogenic\n" for row in rows)
    copy, summary = graded(text, "in.tsv")
    assert column(copy, "cadd_points", "\t") == ["2", "", ""]
    assert summary.predictors["cadd"].reasons == {"not missense": 2}
    assert len(selected(tmp_path / "in.tsv").variants) == 1


def selected(path):
    source = Source(kind="table", path=path)
    raw = read_tables(source, [], Store(path.parent / "data")).records.to_pandas()
    return select(raw, Cohort(min_stars=0), {})


def test_a_table_source_lets_the_mane_row_decide(tmp_path):
    (tmp_path / "in.csv").write_text(
        "chrom,pos,ref,alt,Feature,MANE_SELECT,Consequence,label\n"
        "1,1,C,T,T1,NM_1,stop_gained,Pathogenic\n1,1,C,T,T2,,missense_variant,Pathogenic\n"
        "1,2,C,T,T1,NM_1,missense_variant,Benign\n1,2,C,T,T2,,stop_gained,Benign\n"
        "1,3,C,T,T1,NM_1,no_sequence_alteration,Benign\n1,3,C,T,T2,,missense_variant,Benign\n"
    )
    selection = selected(tmp_path / "in.csv")
    assert selection.variants["pos"].tolist() == [2]
    assert (selection.excluded["stop_gained"], selection.excluded["not_missense"]) == (3, 2)


def test_real_dbnsfp_rows_are_missense_for_both_alike(real_data, tmp_path):
    rows = pd.read_csv(real_data / "scores" / "dbNSFP4.7a_variant.chr1.gz", sep="\t", dtype=str)
    rows = rows.drop(columns="clinvar_clnsig").copy().assign(label="Benign")
    rows.to_csv(tmp_path / "in.tsv", sep="\t", index=False)
    summary = grade_file(tmp_path / "in.tsv", tmp_path / "out.tsv")
    assert summary.missense == len(selected(tmp_path / "in.tsv").variants) == 257


@pytest.mark.parametrize(("assume", "cadd"), [(False, ""), (True, "2")])
def test_without_an_effect_only_predictors_of_substitutions_give_points(graded, assume, cadd):
    text, summary = graded("REVEL,CADD_phred,phyloP100way_vertebrate\n0.95,30,9.9\n", assume_missense=assume)
    assert [column(text, f"{name}_points") for name in ("revel", "cadd", "phylop")] == [["4"], [cadd], [cadd]]
    assert ("--assume-missense" in str(summary)) != assume


def test_assuming_missense_overrules_nothing_that_is_known(graded):
    table = "chrom,ref,alt,consequence,CADD_phred\n1,C,T,,30\n1,C,T,stop_gained,30\n1,C,CA,,30\nM,C,T,,30\n"
    assert column(graded(table, assume_missense=True)[0], "cadd_points") == ["2", "", "", ""]
    records = [("C", "T", "CADD_phred=30"), ("C", "T", "CADD_phred=30;CSQ=T|intron_variant")]
    vcf = made(csq("Allele|Consequence") + info("CADD_phred", "A"), *records)
    assert values(graded(vcf, "in.vcf", assume_missense=True)[0], "cadd_points") == ["2", None]
    assert values(graded(vcf, "in.vcf")[0], "cadd_note") == ["effect_unknown", "not_missense"]


@pytest.mark.parametrize(
    ("header", "plain", "indel", "mitochondrial"),
    [
        ("Chr,Start,Ref,Alt", "1,5,C,T", "1,5,-,T", "chrM,5,C,T"),
        ("CHROM,REF,ALT", "X,CA,CT", "X,C,<DEL>", "MT,C,T"),
        ("Chromosome,Reference_Allele,Tumor_Seq_Allele2", "1,C,T", "1,C,-", "M,C,T"),
        ("Chromosome,Reference,Alternate", "1,C,T", "1,CAA,C", "NC_012920.1,C,T"),
        ("Location,Allele", "1:5,T", "1:5,-", "MT:5,T"),
        ("variant_id", "1-5-C-T", "chr1:5:C:CAT", "chrM-5-C-T"),
        ("chr,HGVSc", "1,c.5C>T", "1,NM_1.1:c.5_7del", "MT,m.5C>T"),
        ("gene,VARIANT_CLASS", "MTOR,SNV", "MTOR,insertion", "MT-ND1,SNV"),
    ],
)
def test_indels_and_the_mitochondrion_never_get_points(graded, header, plain, indel, mitochondrial):
    text, _ = graded(f"{header},REVEL\n{plain},0.95\n{indel},0.95\n{mitochondrial},0.95\n")
    assert column(text, "revel_points") == ["4", "", ""]
    assert column(text, "revel_note")[1:] == ["not a substitution", "mitochondrial"]


@pytest.mark.parametrize("alt", ["<DUP>", "*", "C[2:5[", "CT", "C"])
def test_a_vcfs_other_alleles_never_get_points(graded, alt):
    text, _ = graded(made(info("REVEL", "A"), ("C", alt, "REVEL=0.95")), "in.vcf")
    assert (values(text), values(text, "revel_note")) == ([None], ["not_a_substitution"])


def test_a_null_effect_in_any_of_annovars_gene_models_counts(graded):
    text, _ = graded(
        "Func.refGene,ExonicFunc.refGene,Func.knownGene,ExonicFunc.knownGene,REVEL\n"
        + "".join(
            f"exonic,nonsynonymous SNV,{other},0.95\n"
            for other in ("intronic,.", "exonic,startloss", "splicing,.")
        )
    )
    assert column(text, "revel_points") == ["4", "", ""]


def test_bcftools_entries_find_their_allele_and_a_haplotypes_give_none(graded):
    layout = "Format: '[*]consequence|gene|transcript|biotype[|strand|amino_acid_change|dna_change]'"
    entry = "missense|A|T1|protein_coding|+|28R>28Q|{}".format
    records = [
        ("C", "A,T", f"REVEL=0.1,0.95;BCSQ={entry('1C>T')},stop_gained|A|T1|protein_coding|+|28R>28*|1C>A"),
        ("C", "T", f"REVEL=0.95;BCSQ={entry('2C>T+3G>A')}"),
        ("C", "T", f"REVEL=0.95;BCSQ=intron|B||lncRNA,{entry('3C>T')}"),
    ]
    text, _ = graded(made(info("BCSQ", description=layout) + info("REVEL", "A"), *records), "in.vcf")
    assert values(text) == [".,4", None, "4"]


def test_veps_older_terms_are_not_passed_over(graded):
    records = [("C", "T", "CSQ=T|INTRONIC|"), ("C", "T", "CSQ=T|NON_SYNONYMOUS_CODING|0.95")]
    assert values(graded(made(csq(), *records), "in.vcf")[0]) == [None, "4"]


def test_info_gives_the_effect_where_csq_does_not(graded):
    records = [("C", "T", f"CSQ=T|0.01;MC=SO:1|{term}") for term in ("nonsense", "missense_variant")]
    assert values(graded(made(csq("Allele|REVEL") + info("MC"), *records), "in.vcf")[0]) == [None, "-4"]


def test_a_column_of_effects_may_be_mostly_unknown_words(graded):
    text, _ = graded("Effect,REVEL\nmissense,0.95\nFaux-sens,0.95\nStopp,0.95\n")
    assert column(text, "revel_points") == ["4", "", ""]


def test_two_columns_of_one_name_are_refused(graded):
    with pytest.raises(VepcalError, match="ambiguous"):
        graded("Consequence,Consequence,REVEL\nmissense_variant,stop_gained,0.01\n")
