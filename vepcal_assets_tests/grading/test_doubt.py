"""What is not understood, or shows only later in a file, gives no points."""

import random

import openpyxl
import pytest

from vepcal_assets.config import limits
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.grading import grade_file
from vepcal_assets.grading.formats import vcf
from vepcal_assets_tests.grading.made import column, csq, info, made, values


@pytest.fixture
def small_blocks(monkeypatch):
    """Files of a few hundred rows then have many blocks."""
    monkeypatch.setattr(vcf, "_PART_BYTES", 2000)
    monkeypatch.setattr(vcf, "_BLOCK_BYTES", 4000)
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 4000)


def table(header, rows):
    return "\n".join([header, *rows, ""]).replace(" ", "\t")


@pytest.mark.parametrize(
    ("header", "cells", "points"),
    [
        ("consequence", "missense&stopp", ""),
        ("consequence", "SO:0001583|missense_variant,SO:0001627|intron_variant", "4"),
        ("consequence HGVSp", "missense p.?", ""),
        ("consequence HGVSp", "missense c.5A>G", "4"),
        ("consequence HGVSp", "Faux-sens p.Arg2Gln", ""),
        ("consequence Effect", "missense stop_gained", ""),
        ("consequence MANE Effect", "missense yes stop_gained", ""),
        ("consequence MANE all_effects", "missense yes A,missense_variant,T1;A,stop_gained,T2", "4"),
        ("consequence CANONICAL", "missense_variant,synonymous_variant YES", ""),
        ("ExonicFunc.refGene Otherinfo", "nonsynonymous_SNV CSQ=T|stop_gained|HIGH|YES", ""),
        ("Otherinfo", "DP=3;EFFECT=stop_gained", ""),
        ("Otherinfo", "DP=3;ANN=T|missense_variant|MODERATE|ABC1", "4"),
        ("Alteration", "M1L", ""),
        ("Chr Ref Alt", "26 C T", ""),
        ("Chr Ref Alt", "1 C .", ""),
        ("Chr Ref Alt", "1 CA TG", ""),
        ("Chr Ref Alt", "1 CA CG", "4"),
        ("Chr Ref Alt", "1 C N", ""),
        ("Chr Ref Alt", "1 c y", ""),
        ("Chr Ref Alt", "1 N T", ""),
        ("Ref Alt", "C Y", "4"),
        ("Amino_acids Protein_position", "M/V 1", ""),
        ("Amino_acids Protein_position", "M/V 1/1863", ""),
        ("Amino_acids Protein_position", "M/V 10", "4"),
        ("Ref_AA Alt_AA", "W *", ""),
        ("Ref_AA Alt_AA", "R W", "4"),
        ("AA", "W/*", ""),
        ("Coding_impact", "stop-gain", ""),
        ("IMPACT", "HIGH", ""),
        ("IMPACT", "MODERATE", "4"),
        ("Protein IMPACT", "p.Arg28Gln HIGH", ""),
        ("Protein IMPACT", "p.Arg28Gln MODERATE", "4"),
        ("Consequence Impact", "missense high", "4"),
        ("Consequence LoF", "missense HC", ""),
        ("Protein LoF", "p.Arg28Gln .", "4"),
        ("HGVSp Protein_change", "p.Trp30Ter R12Q", ""),
        ("Name Protein_change", "NM_1.1(G1):c.120G>A(p.Arg40=) R22Q", ""),
        ("Name Protein_change", "NM_1.1(G1):c.119G>A(p.Arg40Gln) R22Q", "4"),
        ("most_severe_consequence canonical_consequence", "missense_variant synonymous_variant", ""),
        ("most_severe_consequence MANE_consequence", "missense_variant missense_variant", "4"),
        ("so all_mappings", "missense_variant ENST1:G1::stop_gained:p.Trp5Ter:c.15G>A", ""),
        ("so all_mappings", "missense_variant ENST1:G1::missense_variant:p.Arg5Gln:c.14G>A", "4"),
        (
            "Variant_Classification Other_Transcripts",
            "Missense_Mutation G1_ENST2.1_Nonsense_Mutation_p.W4*",
            "",
        ),
        ("Ref Alt Allele Consequence", "G A T missense_variant", ""),
        ("Ref Alt Allele Consequence", "G t T missense_variant", "4"),
        ("cDNA Protein", "c.1798_1799GT>AA p.V600K", ""),
        ("Consequence HGVSp Second_allele", "missense p.Arg175His p.Arg213Ter", "4"),
        ("Consequence HGVSp HGVSp_VEP", "missense p.Pro72Arg p.Pro72Arg;p.Met1?", "4"),
        ("Consequence MANE_Plus_Clinical_consequence", "missense intron_variant", "4"),
        ("Consequence MANE_Plus_Clinical_consequence", "missense stop_gained", ""),
        ("Consequence Treatment Site Disease_mechanism", "missense stopped Trunk Truncating", "4"),
        ("Consequence Pick", "missense maybe", "4"),
        ("Protein Comment", "p.Arg175His trans:p.Arg213Ter", "4"),
        ("Comment", "p.Arg213Ter", ""),
        ("Folge", "Stoppmutation", ""),
        ("Effet", "non-sens", ""),
        ("Effet", "faux-sens", ""),
        ("Consequence Art", "missense truncating", ""),
        ("Protein", "p.[Arg28Gln]", "4"),
        ("Protein", "p.[(Arg28Ter)]", ""),
        ("Protein", "p.[Arg28Gln;Leu29Pro]", ""),
        ("Consequence CANONICAL", "missense_variant&intron_variant YES", ""),
        ("Effect Func.refGeneWithVer", "missense exonic", "4"),
        ("ANN[*].EFFECT ANN[*].ERRORS", "missense_variant WARNING_REF_DOES_NOT_MATCH_GENOME", ""),
        ("Transcript Consequence CANONICAL", "ENST1|ENST2 missense_variant|synonymous_variant |YES", ""),
        ("Transcript Consequence CANONICAL", "ENST1|ENST2 missense_variant|synonymous_variant YES|", "4"),
        ("Chr Ref Alt", "1 C T/G", ""),
        ("Chr Ref Alt", "1 C C/T", "4"),
        ("Ref/Alt", "T/G/C", ""),
        ("cDNA consequence", "c.82_83delinsTG missense", ""),
        ("Codon_change", "CGA>TGA", ""),
        ("Consequence Protein_position", "missense 1", ""),
        ("Protein cDNA", "p.Leu156Arg m.8993T>G", ""),
        ("Protein cDNA", "p.Arg28Gln IVS3+1G>A", ""),
        ("Protein cDNA", "p.Arg28Gln c.84\N{EN DASH}2A>G", ""),
        ("Protein cDNA", "p.Arg28Gln c.[83G>A;84G>A]", ""),
        ("Protein cDNA", "p.Arg28Gln c.[83G>A];[83G>A]", "4"),
        ("Consequence", "Missense(exon23)", "4"),
        ("Codons", "cGG/cTT", ""),
        ("Codons", "CGG/CAG", "4"),
        ("Codons", "cGg/cAg", "4"),
        ("Location Allele", "1:5-6 TG", ""),
        ("HGVSc", "c.5_6delinsTG", ""),
        ("Variant_Type", "DNP", ""),
    ],
)
def test_cells_that_bear_on_the_grade(graded, header, cells, points):
    text, _ = graded(table(f"{header} REVEL", [f"{cells} 0.951"]), "in.tsv")
    assert column(text, "revel_points", "\t") == [points]


@pytest.mark.parametrize(("name", "points"), [("p.(Arg28Gln) het", "4"), ("p.Arg28Ter (homozygous)", "")])
def test_a_zygosity_after_a_name(graded, name, points):
    assert column(graded(f"Protein,REVEL\n{name},0.951\n")[0], "revel_points") == [points]


@pytest.mark.parametrize(("header", "yes"), [("Kanonisch", "ja"), ("Transcrit canonique", "oui")])
def test_other_words_for_the_canonical_transcript(graded, header, yes):
    rows = f"1,5,C,T,missense,,0.951\n1,5,C,T,synonymous,{yes},0.951\n1,6,C,T,missense,{yes},0.951\n"
    text, summary = graded(f"chr,pos,ref,alt,consequence,{header},REVEL\n{rows}")
    assert (column(text, "revel_points"), summary.mark_columns) == (["", "", "4"], [header])


@pytest.mark.parametrize("other", ["p.Trp5Ter,", "p.Arg28Gln,0.9"])
def test_rows_with_the_same_allele_bear_on_each_other(graded, other):
    rows = f"1,5,C,T,p.Arg28Gln,,0.011\n1,6,C,T,p.Arg28Gln,,0.011\n1,5,C,T,{other},0.011\n"
    text, _ = graded(f"chr,pos,ref,alt,HGVSp,SpliceAI,REVEL\n{rows}")
    assert column(text, "revel_points") == ["", "-4", ""]


def test_a_tool_of_splicing_whose_score_is_in_another_cell(graded):
    text, _ = graded("tool,result,REVEL\nSpliceAI,0.85,0.011\n,,0.011\n")
    assert column(text, "revel_points") == ["", "-4"]


@pytest.mark.parametrize("step", [1, -1])
def test_two_symbols_that_share_a_transcript_are_one_gene(graded, step):
    rows = ["GBA1 NM_1.2 YES synonymous", "GBA1 NM_2.2 . missense", "GBA NM_2.1 . missense"][::step]
    text = table("chr pos alt SYMBOL Feature CANONICAL Consequence REVEL", [f"1 5 T {r} 0.951" for r in rows])
    assert column(graded(text, "in.tsv")[0], "revel_points", "\t") == ["", "", ""]


@pytest.mark.parametrize(("canonical", "points"), [("synonymous_variant", None), ("missense_variant", "4")])
def test_a_second_annotators_symbol_makes_no_second_gene(graded, canonical, points):
    declared = info("REVEL", "A") + csq("Allele|Consequence|SYMBOL|Feature|CANONICAL")
    declared += csq("Allele|Consequence|SYMBOL|Feature").replace("CSQ", "ANN")
    first = f"CSQ=T|{canonical}|GBA1|ENST1|YES,T|missense_variant|GBA1|ENST2|"
    record = ("C", "T", f"REVEL=0.951;{first};ANN=T|missense_variant|GBA|NM_2")
    assert values(graded(made(declared, record), "in.vcf")[0]) == [points]


@pytest.mark.parametrize(
    "late", ["EFFECT=stop_gained", "SpliceAI=T|A|0.00|0.00|0.00|0.90|1|2|3|4", "ds_max=0.9"]
)
@pytest.mark.parametrize("annotation", ["", ";CSQ=T|missense_variant"])
def test_a_key_first_used_late_in_a_vcf(graded, small_blocks, late, annotation):
    plain = ("C", "T", f"REVEL=0.011{annotation}")
    declared = info("REVEL", "A") + csq("Allele|Consequence") * bool(annotation)
    records = [*[plain] * 500, ("C", "T", f"{plain[2]};{late}")]
    forwards, summary = graded(made(declared, *records), "in.vcf")
    assert values(forwards)[-1] is None
    assert values(forwards) == values(graded(made(declared, *records[::-1]), "in.vcf")[0])[::-1]
    assert summary.total == len(records)


@pytest.mark.parametrize(
    ("header", "early", "late", "points"),
    [
        ("Type REVEL", ". 0.951", "stop_gained 0.951", ("", "")),
        ("custom REVEL", ". 0.011", "T|A|0.00|0.00|0.00|0.90|1|2|3|4 0.011", ("-4", "")),
        ("id REVEL", "a 0,1", "b 0.2,0.3", None),
    ],
)
def test_a_late_row_changes_how_the_first_are_read(graded, small_blocks, header, early, late, points):
    text = table(header, [*[early] * 2000, late])
    found = column(graded(text, "in.tsv")[0], "revel_points", "\t")
    assert (found[0], found[-1]) == (points or ("4", "0"))


def test_a_bar_separates_transcripts_in_the_whole_file(graded, small_blocks):
    rows = [*["T1 missense|synonymous|missense 0.951"] * 300, "T1|T2 missense|missense 0.951"]
    rows[0] = "T1,T2,T3 missense|missense|synonymous 0.951"
    forwards, backwards = (
        column(graded(table("Feature Consequence REVEL", given), "in.tsv")[0], "revel_points", "\t")
        for given in (rows, rows[::-1])
    )
    assert forwards == backwards[::-1]
    assert (forwards[0], forwards[-1]) == ("4", "4")


def test_late_third_decimals_show_that_a_column_is_not_rounded(graded, small_blocks):
    rows = [f"a {number % 40 / 100 + 0.05:.2f}" for number in range(240)]
    later = [f"a {number / 1000:.3f}" for number in range(45, 445) if number % 10] * 6
    assert column(graded(table("id REVEL", rows), "in.tsv")[0], "revel_points", "\t")[0] == "-2"
    assert column(graded(table("id REVEL", rows + later), "in.tsv")[0], "revel_points", "\t")[0] == "-3"


def test_a_few_exact_scores_do_not_vouch_for_the_rounded_ones_beside_them(graded):
    rows = [f"a {score}" for score in (0.29, 0.644, 0.183, *(number / 100 for number in range(31, 50)))]
    text, summary = graded(table("id REVEL", rows), "in.tsv")
    # 0.29 may be 0.294. The next two are thresholds, which a margin would cost their points.
    assert column(text, "revel_points", "\t")[:3] == ["0", "1", "-2"]
    assert "rounded to steps of 0.01" in str(summary)


@pytest.mark.parametrize("share", [0.3, 0.6, 0.99])
def test_a_long_column_that_is_rounded_in_part(graded, share):
    draw = random.Random(0)
    scores = [0.29, *(round(draw.random(), 2 if draw.random() < share else 3) for _ in range(3000))]
    text, _ = graded(table("id REVEL", [f"a {score}" for score in scores]), "in.tsv")
    assert column(text, "revel_points", "\t")[0] == "0"


def test_one_exact_score_among_whole_numbers_of_cadd(graded):
    rows = [f"missense {score}" for score in (17, 17.3, *range(18, 40))]
    text, _ = graded(table("consequence CADD_phred", rows), "in.tsv")
    assert column(text, "cadd_points", "\t")[:2] == ["-1", "-2"]


@pytest.mark.parametrize("seed", range(10))
def test_exact_scores_that_end_in_zero_by_chance_are_not_taken_as_rounded(graded, seed):
    draw = random.Random(seed)
    scores = [0.29, *(round(draw.random() ** 2, 3) for _ in range(draw.choice([12, 100, 3000])))]
    rows = [f"a {score}" for score in scores for _ in range(draw.choice([1, 1, 30]))]  # as a cohort repeats
    text, _ = graded(table("id REVEL", rows), "in.tsv")
    assert column(text, "revel_points", "\t")[0] == "-1"


@pytest.mark.parametrize(
    ("scores", "points"),
    [(["0.8", "0.1", "0.2", "0.3", "0.5", "0.6"], "1"), (["1", "0"], "0"), (["0.8"], "2")],
)
def test_a_long_column_of_few_possible_values_is_rounded(graded, scores, points):
    text, _ = graded(table("id REVEL", [f"a {score}" for score in scores * 20]), "in.tsv")
    assert column(text, "revel_points", "\t")[0] == points


def test_whole_numbers_of_cadd_earn_what_both_their_ends_would(graded):
    text, summary = graded(
        table("consequence CADD_phred", [f"missense {n}" for n in range(16, 31)]), "in.tsv"
    )
    assert " ".join(column(text, "cadd_points", "\t")) == "-2 -1 -1 -1 -1 -1 -1 0 0 0 1 1 1 2 2"
    assert "rounded to steps of 1" in str(summary)


def test_many_zeros_stand_for_absent_scores_and_a_lone_one_does_not(graded):
    scores = [f"missense 0.{n}01 0.002" for n in range(1, 9)]
    lone = table("consequence REVEL SIFT", ["missense 0 0.501", *scores])
    assert column(graded(lone, "in.tsv")[0], "revel_points", "\t")[0] == "-4"
    text, _ = graded(lone + table("intron 0 .", ["intron 0 .", "missense 0.501 0"]), "in.tsv")
    assert (column(text, "revel_points", "\t")[0], column(text, "sift_points", "\t")[-1]) == ("", "")


def test_zeros_on_other_variants_count_in_a_vcf_too(graded):
    records = [("C", "T", f"REVEL=0;CSQ=T|{term}_variant") for term in ("missense", "intron", "intron")]
    assert (
        values(graded(made(csq("Allele|Consequence") + info("REVEL", "A"), *records), "in.vcf")[0])[0] is None
    )


@pytest.mark.parametrize("predictors", [[], ["sift"], ["revel"]])
def test_a_column_that_is_turned_round_is_outvoted(graded, predictors):
    draw = random.Random(0)
    risks = [draw.random() for _ in range(200)]
    rows = [" ".join(f"{(risk + draw.random()) / 2:.4f}" for _ in range(4)) for risk in risks]
    _, summary = graded(table("REVEL AlphaMissense VARITY_R SIFT", rows), "in.tsv", predictors=predictors)
    counts = {name: found.counts.total() for name, found in summary.predictors.items()}
    assert counts == {name: 0 if name == "sift" else 200 for name in counts}


@pytest.mark.parametrize(
    ("rows", "points"),
    [
        (["0.999 D", "0.801 T"], ["", ""]),
        (["0.001 T", "0.801 T"], ["", ""]),
        (["0.999;0.401 D;T"], [""]),
        (["0.001 D", "0.801 T"], ["1", "-2"]),
        (["0.001;0.601 D;T", "0.801 ."], ["1", "-2"]),
    ],
)
def test_a_lone_sift_is_turned_round_if_its_verdicts_say_so(graded, rows, points):
    assert column(graded(table("SIFT_score SIFT_pred", rows), "in.tsv")[0], "sift_points", "\t") == points


@pytest.mark.parametrize(
    ("gene", "mane", "points"),
    [("ABC1-DEF2", "", None), ("ENSG00000009", "", None), ("HLA-DRB4", "", "4"), ("NKX2-1", "", "4")],
)
def test_a_readthrough_yields_to_a_better_marked_gene(graded, gene, mane, points):
    entries = f"CSQ=T|synonymous_variant|ABC1|NM_1.1|,T|missense_variant|{gene}|{mane}|0.951"
    text = made(csq("Allele|Consequence|SYMBOL|MANE_SELECT|REVEL"), ("C", "T", entries))
    assert values(graded(text, "in.vcf")[0]) == [points]


@pytest.mark.parametrize("name", ["NM_{0}.4:c.55{0}A>G", "ABC1:c.55{0}A>G", "ENST{0}:p.Tyr{0}8Cys"])
def test_names_on_two_transcripts_may_be_one_variant(graded, name):
    rows = [f"{name.format(1)} ABC1 missense yes 0.012", f"{name.format(2)} ABC1 missense no 0.951"]
    text, _ = graded(table("Variant Gene Consequence MANE REVEL", rows), "in.tsv")
    assert column(text, "revel_points", "\t") == ["-4", ""]


@pytest.mark.parametrize(
    ("header", "place", "elsewhere"),
    [
        ("Chr Pos_hg38 Ref Alt", "1 100 C T", "1 200 C T"),
        ("chrom gNomen", "1 g.100C>T", "1 g.200C>T"),
        ("locus", "chr1:100", "chr1:200"),
        ("Chr Coordinate", "1 100", "1 200"),
        ("dbSNP", "rs1", "rs2"),
    ],
)
def test_a_stop_on_another_transcript_at_the_same_place(graded, header, place, elsewhere):
    rows = [f"{place} A1 NM_2.1 missense 0.951", f"{place} A1 NM_1.1 stop_gained ."]
    text = table(
        f"{header} Gene Transcript Consequence REVEL", [*rows, f"{elsewhere} A1 NM_2.1 missense 0.951"]
    )
    assert column(graded(text, "in.tsv")[0], "revel_points", "\t") == ["", "", "4"]


def test_a_list_on_one_transcript_is_of_different_variants(graded):
    rows = ["A1 NM_1.1 missense 0.951", "A1 NM_1.2 stop_gained .", "B2 NM_2.1 missense 0.951"]
    text, _ = graded(table("Gene Transcript Consequence REVEL", rows), "in.tsv")
    assert column(text, "revel_points", "\t") == ["4", "", "4"]


@pytest.mark.parametrize("position", ["1000.0", "1,000"])
def test_a_position_is_the_same_in_any_spelling(graded, position):
    rows = [f"1 {position} C T missense 0.951", "1 1000 C T stop_gained ."]
    text, _ = graded(table("Chr Pos Ref Alt Consequence REVEL", rows), "in.tsv")
    assert column(text, "revel_points", "\t") == ["", ""]


@pytest.mark.parametrize(
    ("header", "marked", "points"),
    [
        ("MANE Select v1.3", "NM_1.1", ""),
        ("MANE Select (GRCh38)", "yes", ""),
        ("transcripts.isCanonical", "true", ""),
        ("Is it the MANE one?", "Y", ""),
        ("RefSeq Select", "yes", ""),
        ("Isoform", "NM_1.1 (MANE Select)", ""),
        ("Isoform", "NM_1.1 (MANE)", ""),
        ("Canonical for this gene", "yes", ""),
        ("Non-canonical", "yes", "4"),
        ("Permanent", "yes", "4"),
        ("Canonical splice site", "yes", "4"),
    ],
)
def test_marks_under_other_headers(graded, header, marked, points):
    text = f"Variant,Consequence,REVEL,{header}\n1-5-C-T,missense,0.951,\n1-5-C-T,synonymous,,{marked}\n"
    assert column(graded(text, "in.csv")[0], "revel_points")[0] == points


@pytest.mark.parametrize(
    ("declared", "alts", "cells", "points"),
    [
        (info("SAI", "A", "SpliceAI maximum delta score"), "T", "SAI=0.01", "-4"),
        (info("SAI", "A", "SpliceAI maximum delta score"), "T", "SAI=0.9", None),
        (info("spliceai_max", "1"), "T,G", "spliceai_max=0.01", None),
        (info("SYMBOL", "1") + info("DS_DL", "1"), "T", "SYMBOL=B2;DS_DL=0.01", None),
        (info("SYMBOL", "1") + info("DS_DL", "1"), "T", "SYMBOL=A1;DS_DL=0.01", "-4"),
    ],
)
def test_which_predictions_in_info_clear_a_splice_region(graded, declared, alts, cells, points):
    declared = csq("Allele|Consequence|SYMBOL|REVEL") + declared.replace("Type=String", "Type=Float")
    text = made(declared, ("C", alts, f"CSQ=T|missense_variant&splice_region_variant|A1|0.011;{cells}"))
    assert values(graded(text, "in.vcf")[0]) == [points]


def test_a_prediction_without_agreed_limits_is_named(graded):
    _, summary = graded(table("Consequence REVEL MaxEntScan_diff", ["missense 0.011 8.2"]), "in.tsv")
    assert "not read, so check them beside BP4: 'MaxEntScan_diff'" in str(summary)


def test_a_prediction_that_was_never_calculated_is_not_absent(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Consequence", "REVEL", "SpliceAI"])
    book.active.append(["missense", 0.011, "=MAX(0.1,0.9)"])
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(VepcalError, match="'SpliceAI' has formulas that were never calculated"):
        grade_file(tmp_path / "in.xlsx", tmp_path / "out.xlsx")


def test_a_field_described_as_a_rank_is_not_the_score(graded):
    with pytest.raises(VepcalError, match="describes it with 'REVEL_rankscore'"):
        graded(made(info("REVEL", "A", "REVEL_rankscore from dbNSFP"), ("C", "T", "REVEL=0.95")), "in.vcf")


def test_real_columns_are_not_doubted(real_data, tmp_path):
    for name in (
        "tables/clinvar2019_13_predictors.csv.gz",
        "annotated/vep_tab.txt",
        "annotated/vep116_dbnsfp5.vcf",
    ):
        summary = grade_file(real_data / name, tmp_path / f"out{(real_data / name).suffix}")
        assert not [why for found in summary.predictors.values() for why in found.reasons if "column" in why]


@pytest.mark.parametrize(
    ("key", "description", "name"),
    [
        ("phylop", "across the 241 placental mammals in the Zoonomia project", "phylop"),
        ("PolyPhen", "HumDiv", "polyphen2_hvar"),
    ],
)
def test_a_column_that_the_header_rules_out_is_never_suggested(graded, key, description, name):
    text = made(info("REVEL", "A") + info(key, "A", description), ("C", "T", f"REVEL=0.5;{key}=0.5"))
    summary = str(graded(text, "in.vcf")[1])
    assert f"{key!r} was not graded" in summary
    assert f"--column {name}" not in summary
    with pytest.raises(SettingsError, match="the file describes it"):
        graded(text, "in.vcf", columns={name: key})


@pytest.mark.parametrize(
    ("version", "is_noted"), [("CADD GRCh38-v1.7", True), ("CADD v1.6, from dbNSFP v4.3", False)]
)
def test_another_version_of_a_tool_is_named(graded, version, is_noted):
    _, summary = graded(made(info("CADD_phred", "A", version), ("C", "T", "CADD_phred=30")), "in.vcf")
    assert ("names version 1.7 of cadd" in str(summary)) == is_noted == ("names version" in str(summary))


def test_exomisers_rescaled_scores_are_not_read(graded):
    _, summary = graded(
        table("id ALL_PATH", ["a REVEL=0.103,SIFT=1.0,CADD=0.99,ALPHA_MISSENSE=0.995"]), "in.tsv"
    )
    assert {name: [*found.counts] for name, found in summary.predictors.items()} == {
        "alphamissense": [4],
        "revel": [-2],
    }


def test_half_of_a_compound_effect_is_never_assumed_to_be_missense(graded):
    layout = "Format: Consequence|gene|transcript|biotype|strand|amino_acid_change|dna_change"
    text = made(info("BCSQ", description=layout) + info("REVEL", "A"), ("C", "T", "REVEL=0.95;BCSQ=@1"))
    assert values(graded(text, "in.vcf", assume_missense=True)[0], "revel_note") == [
        "part_of_a_compound_change"
    ]


def test_a_record_without_an_alternate_allele_gains_nothing(graded):
    text = made(info("REVEL", "A"), ("C", ".", "DP=3"), ("C", ".", "."))
    assert graded(text, "in.vcf")[0].splitlines()[-2:] == text.splitlines()[-2:]


def test_empty_fields_past_the_declared_ones_must_be_in_every_entry(graded, small_blocks):
    padded, plain = (("C", "T", f"CSQ=T|missense_variant|0.951{end}") for end in ("|", ""))
    assert values(graded(made(csq(), *[padded] * 300), "in.vcf")[0]) == ["4"] * 300
    assert values(graded(made(csq(), *[padded] * 300, plain), "in.vcf")[0]) == [None] * 300 + ["4"]


@pytest.mark.parametrize(
    ("header", "cells", "points"),
    [
        ("Comment", "SpliceAI 0.91", ""),
        ("Comment", "de novo; SpliceAI: donor loss 0.91", ""),
        ("Comment", "SpliceAI 0.01", "-4"),
        ("Comment", "Splice AI 0.85", ""),
        ("Comment", "donor loss 0.85 (SpliceAI)", ""),
        ("Comment", "0.85 by SpliceAI", ""),
        ("Comment", "seen by SpliceAI", "-4"),
        ("SpliceAI position", "-12", "-4"),
        ("Splice_Region", "Y", ""),
        ("RNA", "r.(spl?)", ""),
        ("RNA", "r.82_120del", ""),
        ("RNA effect", "r.(83g>a)", "-4"),
        ("RNA effect", "exon skipping", ""),
        ("Affects splicing", "Yes", ""),
        ("Splice site", "No", "-4"),
        ("Splice_Region", "N", "-4"),
        ("localSpliceEffect", "New Donor Site", ""),
        ("SPiP_Interpretation", "Alter by SPiCE", ""),
        ("SPiP_Interpretation", "NTR", "-4"),
        ("Effect,DS_AG", "missense&splice_region,0.00", ""),
        ("Alt,Effect,SpliceAI", "T,missense&splice_region,G|A1|0.00|0.00|0.00|0.01|1|2|3|4", ""),
        ("Alt,Effect,SpliceAI", "T,missense&splice_region,T|A1|0.00|0.00|0.00|0.01|1|2|3|4", "-4"),
        ("Gene,Effect,Pangolin", "A1,missense&splice_region,B2|-3:0.02|2:-0.01|Warnings:", ""),
        ("Gene,Effect,Pangolin", "A1,missense&splice_region,A1|-3:0.02|2:-0.01|Warnings:", "-4"),
        ("Effect,Comment", "missense&splice_region,SpliceAI 0.01", ""),
        ("SpliceAI AG,AL,DG,DL", "0.00,0.00,0.00,0.91", ""),
        ("AG,AL,DG,DL", "0.00,0.00,0.00,0.91", ""),
        ("DL", "0.91", "-4"),
        ("SpAI", "0.91", ""),
        ("SAI_max", "0.91", ""),
        ("RNA", "r.100_143del", ""),
        ("is_splicing", "1", ""),
        ("is_splicing", "0", "-4"),
        ("Splicing checked,No splice effect", "yes,TRUE", "-4"),
        ("SpliceAI,Tools used", "0.01,SpliceAI", "-4"),
        ("Predicted Splicing Disrupted (Combined)", "True", ""),
        ("splice_ai_consequence", "Donor loss", ""),
        ("splice_ai,splice_ai_consequence", "0.01,Donor loss", "-4"),
        ("SpliceAI_pred_DP_AG", "1", "-4"),
        ("so,all_mappings", "missense_variant,ENST1:G1::splice_region_variant:p.Ala58Thr:c.172G>A", ""),
        ("delta_score", "0.91", ""),
        ("Effect,DS_AG,DS_AL,DS_DG,DS_DL", "missense&splice_region,0.00,0.00,0.00,", ""),
        ("Effect,DS_AG,DS_AL,DS_DG,DS_DL", "missense&splice_region,0.00,0.00,0.00,0.01", "-4"),
        ("Effect,HGVSc", "missense,c.2T>C", ""),
        ("Effect,HGVSc", "missense,c.22T>C", "-4"),
        ("HGVSc", "NM_1.1:c.100+20G>A", ""),
        ("HGVSc", "c.*5G>A", ""),
    ],
)
def test_cells_that_bear_on_bp4(graded, header, cells, points):
    text, _ = graded(f"{header},REVEL\n{cells},0.012\n", "in.csv")
    assert column(text, "revel_points") == [points]


@pytest.mark.parametrize("other", ["17 9 T C ABC1", "chr17 9 t c ABC1", "chr17 9 T C Abc1", "chr17 9 T C ."])
def test_the_rows_of_a_variant_stay_together_however_they_spell_it(graded, other):
    rows = ["chr17 9 T C ABC1 synonymous yes .", f"{other} missense . 0.951"]
    text, _ = graded(table("chrom pos ref alt gene consequence MANE REVEL", rows), "in.tsv")
    assert column(text, "revel_note", "\t")[1] == "not missense on the deciding transcript"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("REVEL,SpliceAI,,,\n0.012,0.00,0.00,0.00,0.91\n", "after 'SpliceAI' has no header"),
        (
            "chrom,pos,ref,alt,consequence,MANE,REVEL\n1,9,T,C,missense,,0.951\n,,,,stop_gained,yes,\n",
            "Row 3 has an effect, but names no variant",
        ),
    ],
)
def test_what_merged_cells_leave_is_refused(graded, text, cause):
    with pytest.raises(VepcalError, match=cause):
        graded(text, "in.csv")


def test_esm1b_with_its_sign_turned_gives_no_points(graded):
    text, _ = graded(table("ESM1b", [f"{1 + step * 0.731:.3f}" for step in range(25)]), "in.tsv")
    assert set(column(text, "esm1b_note", "\t")) == {"the column is on another scale"}
