import pytest

from vepcal_assets_tests.grading.made import column, csq, info, made, values


@pytest.mark.parametrize(
    ("header", "predicted", "cleared"),
    [
        ("SpliceAI_pred_DS_DL", "0.11", "0.10"),
        ("DS_AL", "0.5", "0"),
        ("spliceai_ds_max", "0.2", "0.01"),
        ("spliceai__ds_dl", "1", "0.1"),
        ("SpliceAI", "T|ABC1|0.00|0.00|0.00|0.20|1|0|-3|40", "T|ABC1|0.00|0.10|0.00|0.00|1|1|1|1"),
        ("SpliceAI_pred", "ABC1&0.91&0.00&0.00&0.00&1&2&3&4", "ABC1&0.01&0.00&0.00&0.00&1&2&3&4"),
        ("spliceai_filtered", r"SYMBOL\x3dA\x3bDS_AG\x3d0.9\x3bDP_AG\x3d0", r"DS_AG\x3d0.1\x3bDP_AG\x3d1"),
        ("[9]SpliceAI_pred_DS_AL", "0.01,0.30", "0.01,."),
        ("SpliceAI", "donor loss (0.85)", "none (0.01)"),
        ("max_DS", "85%", "5%"),
        ("Pangolin", "ENSG1.2|3:0.01|-9:-0.60|Warnings:", "ENSG1.2|3:0.01|-9:-0.02|Warnings:"),
        ("pangolin_largest_ds", "-0.8", "-0.05"),
        (
            "Otherinfo",
            "DP=3;SpliceAI=T|A|0.00|0.00|0.00|0.50|1|0|-3|40",
            "SpliceAI=T|A|0.00|0.00|0.00|0.00|1|0|-3|40",
        ),
        ("custom_7", "T|A|0.00|0.00|0.00|0.50|1|0|-3|40", "T|A|0.00|0.00|0.00|0.00|1|0|-3|40"),
        ("ALL_PATH", "MVP=0.3,SPLICE_AI=0.5", "SPLICE_AI=0.01,MVP=0.9"),
        ("Splicing", "yes", "<0.01"),
        ("SpliceAI", ">0.05", "0.1000000015"),
        ("SpliceAI (max, distance 50)", "0.9", "0.01"),
        ("SpliceAI gene score", "0.85", "0.01"),
        ("Δ score", "0.85", "0.01"),
        ("ADA", "0.99", "0.01"),
        ("ada_score", "0.6", "0.59"),
        ("dbscSNV_RF_SCORE", "0.99", "0.3"),
    ],
)
def test_each_form_of_prediction(graded, header, predicted, cleared):
    region = "missense_variant&splice_region_variant"
    rows = [
        ("missense_variant", predicted, 0.01),
        (region, cleared, 0.01),
        (region, ".", 0.01),
        ("missense_variant", ".", 0.01),
        (region, predicted, 0.5),
        (region, predicted, 0.95),
    ]
    text = f"consequence\t{header}\tREVEL\n" + "".join("\t".join(map(str, row)) + "\n" for row in rows)
    text, _ = graded(text, "in.tsv")
    assert column(text, "revel_points", "\t") == ["", "-4", "", "-4", "0", "4"]
    assert all("splic" in column(text, "revel_note", "\t")[row] for row in (0, 2))


def test_a_distance_is_no_score_and_a_decimal_comma_no_list(graded):
    text, _ = graded("SpliceAI_pred_DP_AG;SpliceAI_pred_DS_AG;REVEL\n1;0,1;0,01\n0;0,25;0,01\n")
    assert column(text, "revel_points", ";") == ["-4", ""]


def test_each_allele_has_its_own_prediction(graded):
    predictions = "SpliceAI=A|G|0.00|0.00|0.00|0.00|1|1|1|1,T|G|0.00|0.90|0.00|0.00|1|1|1|1"
    entries = "CSQ=A|missense_variant|0.01,T|missense_variant|0.01"
    records = [("C", alt, f"{predictions};{entries}") for alt in ("A,T", "A", "T")]
    assert values(graded(made(csq() + info("SpliceAI"), *records), "in.vcf")[0]) == ["-4,.", "-4", None]


def test_annovars_splicing_stands_against_a_low_prediction(graded):
    declared = "".join(map(info, ("Func.refGene", "ExonicFunc.refGene", "SpliceAI_max", "REVEL")))
    fields = "Func.refGene={};ExonicFunc.refGene=nonsynonymous_SNV;SpliceAI_max=0;REVEL=0.01"
    records = [
        ("C", "T", fields.format(region)) for region in (r"exonic\x3bsplicing", r"exonic\x3bncRNA_splicing")
    ]
    assert values(graded(made(declared, *records), "in.vcf")[0]) == [None, "-4"]


def test_a_prediction_for_another_gene_or_allele_clears_no_splice_region(graded):
    region = "CSQ=T|missense_variant&splice_region_variant|G1|0.01|"
    others = [
        ",T|intron_variant|G2||0",
        *(f";SpliceAI={of}|0|0|0|0|1|2|3|4" for of in ("G|G1", "T|G2", "T|G1")),
    ]
    declared = csq("Allele|Consequence|SYMBOL|REVEL|DS_AG") + info("SpliceAI")
    text, _ = graded(made(declared, *(("C", "T", region + other) for other in others)), "in.vcf")
    assert values(text) == [None, None, None, "-4"]


@pytest.mark.parametrize("header", ["SpliceAI_pred_SYMBOL", "SpliceAI gene"])
def test_low_scores_clear_a_splice_region_only_for_the_gene_beside_them(graded, header):
    text = f"SYMBOL,Consequence,REVEL,DS_AG,DS_AL,DS_DG,DS_DL,{header}\n"
    text += "".join(f"G1,missense_variant&splice_region_variant,0.011,0,0,0,0,{of}\n" for of in ("G1", "G2"))
    assert column(graded(text)[0], "revel_points") == ["-4", ""]
