import csv
import datetime
import gzip
import io

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from vepcal_assets.config import limits
from vepcal_assets.grading import grade_file
from vepcal_assets_tests.grading.made import column

REVEL = "Bergquist et al. 2025, Table 1, for REVEL"
ADDED = ["revel_points", "revel_evidence", "revel_threshold_source", "revel_note"]


def test_the_developers_cutoff_earns_nothing(graded):
    text, _ = graded("AlphaMissense\n0.169\n0.170\n0.60\n0.791\n0.792\n0.906\n0.972\n0.990\n")
    assert column(text, "alphamissense_points") == ["-1", "0", "0", "0", "1", "2", "3", "4"]
    assert column(text, "alphamissense_evidence") == [
        *("BP4_Supporting", "Indeterminate", "Indeterminate", "Indeterminate"),
        *("PP3_Supporting", "PP3_Moderate", "PP3_Moderate_Plus", "PP3_Strong"),
    ]
    assert set(column(text, "alphamissense_threshold_source")) == {
        "Bergquist et al. 2025, Table 1, for AlphaMissense (2023)"
    }


def test_lists_give_their_most_damaging_score(graded):
    text, _ = graded('REVEL,SIFT\n.&0.2&0.7,0.30&0.00\n.;0.2;0.7,0.4\n".,0.2,0.7",.\n.&.,0.001\n')
    assert column(text, "revel_points") == ["1", "1", "1", ""]
    assert column(text, "sift_points") == ["2", "-2", "", "1"]


def test_every_byte_is_kept(graded):
    text, summary = graded(
        '\ufeffMy panel\r\n# a note\r\nnote;REVEL\r\n"a\r\n""b""";0,95\r\n\r\n  \r\n;\r\n5" x; NA\r\n=A1;0,5'
    )
    assert text == (
        f"\ufeffMy panel\r\n# a note\r\nnote;REVEL;{';'.join(ADDED)}\r\n"
        f'"a\r\n""b""";0,95;4;PP3_Strong;{REVEL};\r\n\r\n  \r\n;;;;;\r\n5" x; NA;;;;no score\r\n'
        f"=A1;0,5;0;Indeterminate;{REVEL};"
    )
    assert "3 of 3 rows were taken to be missense" in str(summary)


@given(st.lists(st.tuples(st.text('a," \t\n;é', max_size=5), st.sampled_from(["0.01", "0.8", ""]))))
def test_points_stay_on_their_rows(tmp_path_factory, rows):
    rows = [(note.replace(",", "") if "\n" in note else note, score) for note, score in rows]
    folder = tmp_path_factory.mktemp("rows")
    with (folder / "in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("note", "REVEL"), *rows])
    grade_file(folder / "in.csv", folder / "out.csv")
    with (folder / "out.csv").open(newline="", encoding="utf-8") as file:
        found = [tuple(row[:3]) for row in csv.reader(file)][1:]
    assert found == [(note, score, {"0.01": "-4", "0.8": "2", "": ""}[score]) for note, score in rows]


def test_points_stay_on_their_rows_across_blocks(graded, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 200)
    text, _ = graded("n,REVEL\n" + "".join(f'"{n}\n",0.{n % 2 * 8}\n' + " \n" * (n % 3) for n in range(300)))
    rows = [row for row in csv.reader(io.StringIO(text)) if len(row) > 1][1:]
    assert [row[2] for row in rows] == ["-4", "2"] * 150


def test_a_lone_column_of_decimal_commas_is_quoted(graded):
    assert column(graded("REVEL\n0,95\n")[0], "REVEL") == ["0,95"]


def test_only_missense_is_graded(graded):
    text, summary = graded("consequence,CADD_phred\nmissense_variant,30\nstop_gained,40\n,30\n")
    assert column(text, "cadd_points") == ["2", "", ""]
    assert (summary.total, summary.missense, summary.unknown_effect) == (3, 1, 1)


def test_effect_columns_can_be_named_or_ignored(graded):
    text = "kind,mutation,REVEL\nmissense,c.4A>G,0.8\nnonsense,c.9C>T,0.8\n"
    text, _ = graded(text, columns={"consequence": "kind", "protein_change": ""})
    assert column(text, "revel_points") == ["2", ""]


def test_dbnsfp_residues_tell_missense(graded):
    text, _ = graded("aaref,aaalt,aapos,CADD_phred\nR,W,5,30\nR,X,5,30\nM,L,9;1,30\nM,L,11,30\n.,.,-1,30\n")
    assert column(text, "cadd_points") == ["2", "", "", "2", ""]


def test_annovar_start_loss_is_not_missense(graded):
    text, _ = graded(
        "Chr\tStart\tEnd\tRef\tAlt\tExonicFunc.refGeneWithVer\tAAChange.refGeneWithVer\tREVEL_score\n"
        "1\t5\t5\tG\tC\tnonsynonymous SNV\tA:NM_1.1:exon8:c.G844C:p.V282L,A:NM_2.1:exon7:c.G4C:p.V2L\t0.8\n"
        "1\t6\t6\tA\tC\tnonsynonymous SNV\tA:NM_1.1:exon1:c.A1C:p.M1L\t0.8\n"
        "1\t7\t7\tA\tC\t.\t.\t0.8\n",
        "in.hg38_multianno.txt",
    )
    assert column(text, "revel_points", "\t") == ["2", "", ""]


@pytest.mark.parametrize(("declared", "extra"), [(True, "Extra"), (False, "EXTRA")])
def test_vep_default_output(graded, declared, extra):
    head = (
        "## Extra column keys:\n## IMPACT : Impact\n## REVEL_score : From dbNSFP\n## SIFT : Prediction\n"
        "## VEP command-line: vep --plugin dbNSFP,x.gz,REVEL_score,CADD_phred,MPC_score,VEST4_score,aaref,"
        "SIFT_score,ESM1b_score\n"
    )
    content = (
        head * declared + f"#Uploaded_variation\tConsequence\tAmino_acids\t{extra}\n"
        "a\tmissense_variant\tP/L\tIMPACT=MODERATE;REVEL_score=.,0.2,0.7;SIFT=tolerated(0.4)\n"
        "b\tmissense_variant\tP/L\tIMPACT=MODERATE;REVEL_score=invalid_field\n"
        "c\tintron_variant\t-\t-\n"
    )
    text, summary = graded(content, "in.txt")
    assert column(text, "revel_points", "\t") == ["1", "", ""]
    assert "'SIFT' is rounded" in str(summary)
    assert column(text, "sift_points", "\t") == ["-2", "", ""]


def test_polyphens_unknown_is_not_a_score_of_0(graded):
    text, _ = graded("id,PolyPhen\na,unknown(0)\nb,benign(0)\n", columns={"polyphen2_hvar": "PolyPhen"})
    assert column(text, "polyphen2_hvar_points") == ["", "-2"]


def test_the_outputs_name_decides_compression(tmp_path):
    (tmp_path / "in.tsv.gz").write_bytes(gzip.compress(b"id\tREVEL\na\t0.8\n"))
    grade_file(tmp_path / "in.tsv.gz", tmp_path / "out.tsv.gz")
    grade_file(tmp_path / "in.tsv.gz", tmp_path / "out.tsv")
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()) == (tmp_path / "out.tsv").read_bytes()
    assert column((tmp_path / "out.tsv").read_text(), "revel_points", "\t") == ["2"]


def test_parquet_keeps_its_types(tmp_path):
    table = pa.table(
        {
            "day": [datetime.date(2020, 1, 2), None, None],
            "consequence": pa.array(["missense", "missense", "stop_gained"]).dictionary_encode(),
            "REVEL": pa.array([0.644, None, 0.9], pa.float32()),
            "CADD_phred": [25.3, float("nan"), 40],
            "SIFT_score": [[0.5, 0.0], [], None],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    grade_file(tmp_path / "in.parquet", tmp_path / "out.parquet")
    out = pq.read_table(tmp_path / "out.parquet")
    assert str(out.select(range(5)).to_pydict()) == str(table.to_pydict())
    assert out.schema.types[:5] == pq.read_schema(tmp_path / "in.parquet").types
    points = [out[f"{name}_points"].to_pylist() for name in ("revel", "cadd", "sift")]
    assert points == [[1, None, None], [1, None, None], [2, None, None]]


def test_a_workbook_keeps_its_sheets_and_types(tmp_path):
    row = ["=1+1", "007", datetime.datetime.fromisoformat("2020-01-02"), -3.5, True, 0.95]
    with xlsxwriter.Workbook(tmp_path / "in.xlsx", {"strings_to_formulas": False}) as book:
        notes, sheet = book.add_worksheet("Notes"), book.add_worksheet("Variants")
        notes.write_rich_string(1, 1, "<", "r>", "a & b</r>")
        sheet.write(0, 0, "My panel")
        sheet.write_row(2, 0, ["note", "sample", "day", "change", "seen", "REVEL"])
        sheet.write_row(3, 0, row)
        sheet.write(3, 2, row[2], book.add_format({"num_format": "dd/mm/yyyy"}))
    grade_file(tmp_path / "in.xlsx", tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert book["Notes"]["B2"].value == "<r>a & b</r>"
    sheet = book["Variants"]
    assert sheet["A1"].value == "My panel"
    assert [cell.value for cell in sheet[3]][6:] == ADDED
    assert [cell.value for cell in sheet[4]] == [*row, 4, "PP3_Strong", REVEL, None]
    assert "".join(cell.data_type for cell in sheet[4]) == "ssdnbnnssn"


def test_real_vep_tab_output(real_data, tmp_path):
    path, output = real_data / "annotated" / "vep_tab.txt", tmp_path / "out.txt"
    assert "'CADD_phred', 'CADD_PHRED' are ambiguous" in str(grade_file(path, output))
    summary = grade_file(path, output, columns={"cadd": "CADD_PHRED"})
    before, after = (pd.read_csv(p, sep="\t", dtype=str, keep_default_na=False) for p in (path, output))
    assert after[before.columns].equals(before)
    assert "mutpred2" not in summary.predictors
    missense = before["Consequence"].str.contains("missense") & (before["Amino_acids"].str.len() == 3)
    missense &= ~before["Location"].str.startswith("MT:")
    cadd = pd.to_numeric(before["CADD_PHRED"], errors="coerce").where(missense)
    bands = pd.cut(cadd, [-1, 0.15, 17.3, 22.7, 25.299, 28.099, 99], labels=["-4", "-2", "-1", "0", "1", "2"])
    assert after["cadd_points"].tolist() == bands.astype(object).fillna("").tolist()
    assert cadd.count() > 400


def test_real_calibration_set_has_13_predictors(real_data, tmp_path):
    summary = grade_file(real_data / "tables" / "clinvar2019_13_predictors.csv.gz", tmp_path / "out.csv")
    assert len(summary.predictors) == 12  # pph2_prob may be HumDiv
    reasons = summary.predictors["revel"].reasons
    assert (reasons["not missense"], reasons["mitochondrial"]) == (287, 71)
