"""Cells that look like a score and earn nothing."""

import pytest

from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets_tests.grading.made import column, csq, info, made, values

SPLIT = "##bcftools_normCommand=norm -m -any -Oz in.vcf\n"


@pytest.mark.parametrize(
    ("declared", "fields", "points"),
    [
        (info("REVEL", "A"), "REVEL=0.05,0.95", None),
        (info("REVEL", "R"), "REVEL=.,0.05,0.95", None),
        (info("REVEL", "1"), "REVEL=0.05,0.95", None),
        (info("REVEL") + SPLIT, "REVEL=0.05,0.95", None),
        (info("REVEL"), "REVEL=0.05,0.95;OLD_MULTIALLELIC=1:1:C/A/T", None),
        (info("REVEL"), "REVEL=0.95;CSQ=A|missense_variant", None),
        (info("dbNSFP_REVEL_score", "A"), "dbNSFP_REVEL_score=0.05,0.95;CSQ=A|missense_variant", None),
        (info("REVEL", "A"), "REVEL=0.95;CSQ=A|missense_variant", "4"),
        (SPLIT + info("REVEL"), "REVEL=0.05,0.95", "4"),  # annotated after the split: a list of transcripts
    ],
)
def test_a_list_left_on_a_split_record(graded, declared, fields, points):
    fields += ",T|missense_variant" if "CSQ" in fields else ";CSQ=T|missense_variant"
    text, summary = graded(made(csq("Allele|Consequence") + declared, ("C", "T", fields)), "in.vcf")
    assert (values(text), summary.unassigned) == ([points], int(points is None))


def test_a_row_with_several_alleles_gets_no_points(graded):
    text, _ = graded("REF\tALT\tREVEL\nC\tA,T\t0.05,0.95\nC\tT\t0.95\n", "in.tsv")
    assert column(text, "revel_points", "\t") == ["", "4"]


def test_each_entry_of_a_file_annotated_twice_is_read_by_its_own_layout(graded):
    declared = csq("Allele|Consequence|AF") + csq("Allele|Consequence|REVEL|AF")
    records = [("C", "T", "CSQ=T|missense_variant|0.001"), ("C", "T", "CSQ=T|missense_variant|0.95|0.001")]
    assert values(graded(made(declared, *records), "in.vcf")[0]) == [None, "4"]


def test_two_layouts_of_one_length_are_refused(graded):
    declared = csq("Allele|Consequence|AF|REVEL") + csq("Allele|Consequence|REVEL|AF")
    with pytest.raises(VepcalError, match="declares CSQ twice"):
        graded(made(declared, ("C", "T", "CSQ=T|missense_variant|0.95|0.001")), "in.vcf")


def test_fields_that_both_layouts_place_alike_are_read(graded):
    declared = csq("Allele|Consequence|AF|REVEL|MPC") + csq("Allele|Consequence|REVEL|AF|MPC")
    _, summary = graded(made(declared, ("C", "T", "CSQ=T|missense_variant|0.95|0.001|2")), "in.vcf")
    assert list(summary.predictors) == ["mpc"]
    assert "declares CSQ twice" in str(summary)


def test_a_field_that_an_entry_has_twice_is_ambiguous(graded):
    with pytest.raises(VepcalError, match="'REVEL', 'REVEL' are ambiguous"):
        graded(
            made(csq("Allele|Consequence|REVEL|REVEL"), ("C", "T", "CSQ=T|missense_variant|0.95|0.1")),
            "in.vcf",
        )


def test_another_keys_fields_are_not_read(graded):
    declared = csq("Allele|Consequence|AF") + csq().replace("CSQ", "vep")
    record = ("C", "T", "CSQ=T|missense_variant|0.001;vep=T|missense_variant|0.95")
    assert values(graded(made(declared, record), "in.vcf")[0]) == ["4"]


def test_codes_for_missing(graded):
    text, _ = graded(
        "consequence,REVEL,phyloP100way_vertebrate\n"
        + "".join(f"missense,{cells}\n" for cells in ("-1,-1", "0.5,-1", "-999,-99.0", "0.5,-2147483648"))
    )
    assert column(text, "revel_points") == ["", "0", "", "0"]
    assert column(text, "phylop_points") == ["", "-2", "", ""]
    assert column(text, "revel_note")[0].startswith("a code for missing")


@pytest.mark.parametrize(("description", "points"), [("added by echtvar", None), ("", "-3")])
def test_minus_one_is_missing_where_the_annotator_writes_it(graded, description, points):
    text = made(
        csq("Allele|Consequence") + info("BayesDel_noAF", "A", description),
        ("C", "T", "CSQ=T|missense_variant;BayesDel_noAF=-1"),
    )
    assert values(graded(text, "in.vcf")[0], "bayesdel_points") == [points]


@pytest.mark.parametrize(
    ("header", "cells", "points"),
    [
        ("SIFT_score", ["deleterious(0)", "tolerated(0.31)"], "0"),
        ("SIFT", ["0", "0.31"], "0"),
        ("[7]vep_SIFT", ["0", "0.31"], "0"),
        ("SIFT_score", [f"{n / 100}" for n in range(50)], "0"),
        ("SIFT_pred,SIFT_score", ["deleterious,0"], "0"),
        ("SIFT_pred,SIFT_score", ["D,0", "T,0.31"], "2"),
        ("SIFT", ["0", "0.312"], "2"),
    ],
)
def test_a_sift_of_0_with_two_decimals_is_indeterminate(graded, header, cells, points):
    text = f"Consequence,REVEL,{header}\n" + "".join(f"missense_variant,0.5,{cell}\n" for cell in cells)
    assert column(graded(text)[0], "sift_points")[0] == points
    assert column(graded(text, columns={"sift": header.split(",")[-1]})[0], "sift_points")[0] == points


def test_a_rounded_sift_among_exact_ones(graded):
    text, _ = graded("id,SIFT\n" + "a,0.001\n" * 3000 + "b,deleterious(0)\n")
    assert column(text, "sift_points")[-2:] == ["1", "0"]


def test_dbnsfps_sift_is_used_beside_veps(graded):
    text, _ = graded(
        made(
            csq("Allele|Consequence|SIFT|SIFT_score"),
            ("C", "T", "CSQ=T|missense_variant|deleterious(0)|0.004"),
        ),
        "in.vcf",
    )
    assert values(text, "sift_points") == ["0"]


@pytest.mark.parametrize("header", ["pph2_prob", "PolyPhen", "Polyphen2_score", "polyphen_max"])
def test_polyphen_may_be_humdiv(graded, header):
    _, summary = graded(f"REVEL,{header}\n0.5,1\n")
    assert list(summary.predictors) == ["revel"]
    assert f"--column polyphen2_hvar={header}" in str(summary)


def test_ambiguous_columns_stop_only_a_predictor_that_was_named(graded):
    text = "REVEL,REVEL_score,AlphaMissense\n0.1,0.9,0.5\n"
    _, summary = graded(text)
    assert list(summary.predictors) == ["alphamissense"]
    assert "'REVEL', 'REVEL_score' are ambiguous" in str(summary)
    with pytest.raises(VepcalError, match="are ambiguous"):
        graded(text, predictors=["revel", "alphamissense"])


def test_varitys_leave_one_out_score(graded):
    assert column(graded("VARITY_R_LOO_score\n0.97\n")[0], "varity_r_points") == ["4"]
    assert column(graded("VARITY_R_LOO_score,VARITY_R_score\n0.97,0.5\n")[0], "varity_r_points") == ["0"]


def test_irregular_records_are_counted_and_the_rest_graded(graded):
    entries = ["0.95", "0.95|extra", "95", "high", *["0.1"] * 4]
    before = made(csq(), *(("C", "T", f"CSQ=T|missense_variant|{entry}") for entry in entries))
    text, summary = graded(before + "1\t9\t.\tC\n", "in.vcf")
    assert text.endswith("\n1\t9\t.\tC\n")
    assert values(text.removesuffix("1\t9\t.\tC\n")) == ["4", None, None, None, *["-2"] * 4]
    assert summary.predictors["revel"].reasons == {"irregular record": 2, "unreadable score": 2}
    assert "row 8: '95' is outside the limits" in str(summary)


def test_a_column_of_percentages_is_refused(graded):
    records = [("C", "T", f"CSQ=T|missense_variant|{score}") for score in ("95", "0.9", "12")]
    with pytest.raises(VepcalError, match=r"row 6: '95' is outside the limits.*percentage"):
        graded(made(csq(), *records), "in.vcf")


def test_a_users_own_column_is_never_overwritten(graded):
    with pytest.raises(SettingsError, match="'revel_note', which grading adds"):
        graded("REVEL,revel_note\n0.5,mine\n")


def test_a_gene_cannot_make_a_note_a_formula(graded):
    assert column(graded("gene,REVEL\n=SUM(A1),0.5\n")[0], "revel_note") == ["SUM/A1"]
