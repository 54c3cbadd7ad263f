"""Which transcript decides, and whose score counts."""

import random

import pytest

from vepcal_assets.config import limits
from vepcal_assets.errors import VepcalError
from vepcal_assets_tests.grading.made import ANN, column, csq, info, made, values

POINTS = {"0.01": "-4", "0.1": "-2", "0.7": "1", "0.8": "2", "0.95": "4"}
NULLS = ("stop_gained", "start_lost", "splice_donor_variant")
FIELDS = ["Consequence", "SYMBOL", "Feature", "MANE_SELECT", "CANONICAL"]


def invented(draw):
    """One variant's transcripts in one gene."""
    names = [f"ENST{n}" for n in draw.sample(range(1, 30), draw.randint(1, 4))]
    mane, canonical = (draw.choice([*names, None, None]) for _ in range(2))
    entries = []
    for name in names:
        effect = draw.choice(["missense_variant"] * 7 + ["synonymous_variant", "intron_variant", *NULLS])
        score = draw.choice([*POINTS, "", ""]) if effect == "missense_variant" else ""
        cells = [effect, "ABC1", name, "NM_1.1" * (name == mane), "YES" * (name == canonical), score]
        entries.append(dict(zip([*FIELDS, "score"], cells, strict=True)))
    return entries


def plain_points(entries):
    deciding = [e for e in entries if e["MANE_SELECT"]] or [e for e in entries if e["CANONICAL"]] or entries
    effects = {entry["Consequence"] for entry in deciding}
    if "missense_variant" not in effects or effects & set(NULLS):
        return None
    scores = [e["score"] for e in deciding if e["score"]] or [e["score"] for e in entries if e["score"]]
    points = POINTS[max(scores, key=float)] if scores else None
    at_splice_site = any("splice" in entry["Consequence"] for entry in entries)
    return None if at_splice_site and points in ("-2", "-4") else points


def listed(entries, name, separator):
    return separator.join(entry[name] or "." for entry in entries)


def annotation(entries, *more):
    return "CSQ=" + ",".join(
        "|".join(["T", *map(e.get, FIELDS), *(e.get(m, m) for m in more)]) for e in entries
    )


@pytest.fixture(scope="module")
def variants():
    draw = random.Random(0)
    return [invented(draw) for _ in range(400)]


def test_scores_of_single_transcripts(graded, variants):
    records = [("C", "T", annotation(entries, "score")) for entries in variants]
    text, _ = graded(made(csq("|".join(["Allele", *FIELDS, "REVEL"])), *records), "in.vcf")
    assert values(text) == [*map(plain_points, variants)]
    assert set(values(text)) == {None, *POINTS.values()}


def test_dbnsfps_lists_in_csq(graded, variants):
    records = [
        ("C", "T", annotation(v, listed(v[::-1], "Feature", "&"), listed(v[::-1], "score", "&")))
        for v in variants
    ]
    declared = csq("|".join(["Allele", *FIELDS, "Ensembl_transcriptid", "REVEL_score"]))
    assert values(graded(made(declared, *records), "in.vcf")[0]) == [*map(plain_points, variants)]


def test_dbnsfps_lists_in_info(graded, variants):
    keys = {"dbNSFP_Ensembl_transcriptid": "Feature", "dbNSFP_REVEL_score": "score"}
    records = [
        (
            "C",
            "T",
            ";".join([annotation(v), *(f"{key}={listed(v[::-1], of, ',')}" for key, of in keys.items())]),
        )
        for v in variants
    ]
    declared = csq("|".join(["Allele", *FIELDS])) + "".join(info(key, "A") for key in keys)
    assert values(graded(made(declared, *records), "in.vcf")[0]) == [*map(plain_points, variants)]


def test_a_row_that_lists_its_transcripts(graded, variants):
    rows = ["\t".join(listed(entries, name, ",") for name in [*FIELDS, "score"]) for entries in variants]
    text, _ = graded("\n".join(["\t".join([*FIELDS, "REVEL"]), *rows]), "in.tsv")
    assert column(text, "revel_points", "\t") == [plain_points(entries) or "" for entries in variants]


@pytest.mark.parametrize("block_bytes", [limits.MAX_ROW_BYTES, 5000])
def test_a_row_for_each_transcript_in_any_order(graded, variants, block_bytes, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", block_bytes)
    rows = [(number, entry) for number, entries in enumerate(variants) for entry in entries]
    random.Random(1).shuffle(rows)
    lines = ["\t".join([f"1:{number}", "T", *entry.values()]) for number, entry in rows]
    text, summary = graded("\n".join(["\t".join(["Location", "Allele", *FIELDS, "REVEL"]), *lines]), "in.tsv")
    assert column(text, "revel_points", "\t") == [
        (entry["Consequence"] == "missense_variant" and plain_points(variants[number])) or ""
        for number, entry in rows
    ]
    assert summary.total == len(rows)


@pytest.mark.parametrize(
    ("entries", "points", "note"),
    [
        ("missense_variant|A|T1||YES|0.1,upstream_gene_variant|B|T2|NM_2|YES|", "-2", "A|T1"),
        ("missense_variant|A|T1|NM_1|YES|0.1,splice_donor_variant|B|T2||YES|0.9", None, "BP4_withheld"),
        ("missense_variant|A|T1|NM_1|YES|0.95,stop_gained|B|T2||YES|", "4", "A|T1"),
        ("missense_variant|A|T1|NM_1|YES|0.95,stop_gained|B|T2|NM_2|YES|", None, "stop_gained"),
        ("missense_variant|A|T1|NM_1|YES|,missense_variant|B|T2|||0.95", None, "no_score"),
        ("missense_variant|A|T1|NM_1|YES|0.1,missense_variant|B|T2||YES|0.95", "-2", "A|T1"),
    ],
)
def test_overlapping_genes(graded, entries, points, note):
    record = ("C", "T", "CSQ=" + ",".join(f"T|{entry}" for entry in entries.split(",")))
    text, _ = graded(made(csq("|".join(["Allele", *FIELDS, "REVEL"])), record), "in.vcf")
    assert values(text) == [points]
    assert values(text, "revel_note")[0].startswith(note)


def test_a_refseq_transcript_finds_its_place_through_its_mane_pair(graded):
    declared = csq("Allele|Consequence|Feature|MANE_SELECT|Ensembl_transcriptid|REVEL_score")
    text, _ = graded(
        made(declared, ("C", "T", "CSQ=T|missense_variant|NM_1.2|ENST2.5|ENST1&ENST2|0.8&0.1")), "in.vcf"
    )
    assert (values(text), values(text, "revel_note")) == (["-2"], ["NM_1.2"])


def test_dbnsfps_own_marks_and_genes(graded):
    text, _ = graded(
        "aaref\taaalt\taapos\tgenename\tEnsembl_transcriptid\tMANE\tVEP_canonical\tREVEL_score\n"
        "R\tQ\t5;9\tA;A\tT1;T2\t.;Select\tYES;.\t0.95;0.1\n"
        "R\tQ\t5;9\tA;A\tT1;T2\t.;.\tYES;.\t0.1;0.95\n"
        "R\tQ\t5;9;7\tA;A;A\tT1;T2;T3\t.;.;.\tYES;.;.\t.;0.1;0.8\n"
        "M\tL\t1;9\tA;A\tT1;T2\t.;.\t.;YES\t0.95;0.1\n"
        "M\tL\t1;9\tA;A\tT1;T2\t.;.\tYES;.\t0.95;0.1\n",
        "in.tsv",
    )
    assert column(text, "revel_points", "\t") == ["-2", "-2", "2", "-2", ""]
    assert column(text, "revel_note", "\t")[:3] == ["A; T2", "A; T1", "A; T3"]


def test_snpsifts_table_is_not_aligned_with_snpeffs_transcripts(graded):
    text, _ = graded(
        "ANN[*].EFFECT\tANN[*].FEATUREID\tdbNSFP_REVEL_score\nmissense_variant,intron_variant\tT1,T2\t.,0.95\n",
        "in.tsv",
    )
    assert column(text, "revel_points", "\t") == ["4"]


def test_vep_decides_where_snpeff_annotated_too(graded):
    declared = info("ANN", description=ANN) + csq("Allele|Consequence|CANONICAL") + info("REVEL", "A")
    record = (
        "C",
        "T",
        "ANN=T|missense_variant|p.R2Q;CSQ=T|synonymous_variant|YES,T|missense_variant|;REVEL=0.95",
    )
    assert values(graded(made(declared, record), "in.vcf")[0]) == [None]


def test_each_gene_has_its_own_thresholds(graded, tmp_path):
    (tmp_path / "own.tsv").write_text(
        "predictor\tgene\tpoints\tthreshold\nrevel\t\t1\t0.7\nrevel\tA\t2\t0.4\n"
    )
    records = [("C", "T", f"CSQ=T|intron_variant|C|,T|missense_variant|{gene}|0.5") for gene in "AB"]
    text = made(csq("Allele|Consequence|SYMBOL|REVEL"), *records)
    text, _ = graded(text, "in.vcf", thresholds=tmp_path / "own.tsv", by_gene=True)
    assert values(text) == ["2", "0"]
    assert "genome-wide" in values(text, "revel_note")[1]


@pytest.mark.parametrize(
    ("header", "variant", "points"),
    [
        ("CHROM,POS,REF,ALT", "1,5,C,T", ""),
        ("CHROM,POS,Allele", "1,5,T", ""),
        ("#Uploaded_variation", "v1", ""),
        ("variant", "1-5-C-T", ""),
        ("CHROM,POS,REF,ALT", "1,,C,T", "-4"),
        ("id", "patient 7", "-4"),
    ],
)
def test_rows_are_one_variant_only_where_their_cells_show_it(graded, header, variant, points):
    text, _ = graded(f"{header},Consequence,REVEL\n{variant},stop_gained,\n{variant},missense_variant,0.01\n")
    assert column(text, "revel_points") == ["", points]


@pytest.mark.parametrize(
    ("header", "one", "other"),
    [
        ("Locus,Ref,Alt", "chr1:100,C,T", "chr1:100,C,G"),
        ("Chr:Pos,Ref/Alt", "1:100,C/T", "1:100,C/G"),
        ("Chr,Start,Ref,Obs", "1,100,C,T", "1,100,C,G"),
        ("id,Genomic change", "p1,chr1:g.100C>T", "p1,chr1:g.100C>G"),
        ("HGVSg", "NC_000001.11:g.100C>T", "NC_000001.11:g.101C>T"),
    ],
)
def test_variants_are_known_by_their_cells(graded, header, one, other):
    rows = [f"{one},stop_gained,NM_1,", f"{one},missense_variant,,0.01", f"{other},missense_variant,,0.01"]
    text, _ = graded("\n".join([f"{header},Consequence,MANE_SELECT,REVEL", *rows]))
    assert column(text, "revel_points") == ["", "", "-4"]


def test_an_unmarked_row_is_in_doubt_where_nothing_names_its_variant(graded):
    table = "gene,consequence,MANE,REVEL\nA,nonsense,yes,\nA,missense,,0.01\n"
    table += "A,missense,yes,0.01\nB,missense,,0.01\n"
    text, summary = graded(table)
    assert column(text, "revel_points") == ["", "", "-4", "-4"]
    assert "--column mane=" in str(summary)
    assert column(graded(table, columns={"mane": ""})[0], "revel_points") == ["", "-4", "-4", "-4"]


@pytest.mark.parametrize(
    ("header", "marked", "unmarked"),
    [
        ("MANE Select transcript", "NM_9.1", "-"),
        ("is_mane_select", "TRUE", "FALSE"),
        ("Canonical transcript", "Ja", "Nein"),
        ("Ensembl Canonical", "1", "0"),
        ("MANE", "x", ""),
        ("MANE transcript", "NM_1.2", "NM_1.2"),
    ],
)
def test_marks_in_other_words(graded, header, marked, unmarked):
    rows = f"1-5-C-T,NM_2.1,missense,{unmarked},0.95\n1-5-C-T,NM_1.1,missense,{marked},0.01\n"
    text, summary = graded(f"variant,transcript,effect,{header},REVEL\n{rows}".replace("NM_9", "ENST9"))
    assert column(text, "revel_points") == ["-4", "-4"]
    assert f"marks: {header!r}" in str(summary)


def test_marks_that_cannot_be_read_are_refused(graded):
    with pytest.raises(VepcalError, match="'Evet' is neither yes nor no"):
        graded("consequence,MANE,REVEL\nmissense,Evet,0.5\n")


def test_a_second_annotation_has_its_say(graded):
    declared = csq("Allele|Consequence|SYMBOL|Feature|REVEL")
    declared += csq("Allele|Consequence|SYMBOL|Feature|MANE_SELECT|DS_DL").replace("CSQ", "vep")
    own = "CSQ=T|missense_variant|G|E1|0.01,T|missense_variant|G|E2|0.95;vep=T|"
    others = [
        "missense_variant|G|E1|NM_1|0",
        "missense_variant|G|E1|NM_1|0.9",
        "stop_gained|G|E3|NM_3|",
        "stop_gained|G|E3||",
    ]
    text, _ = graded(made(declared, *(("C", "T", own + other) for other in others)), "in.vcf")
    assert values(text) == ["-4", None, None, None]


def test_a_second_annotators_stop_counts_on_the_refseq_twin_of_the_mane_transcript(graded):
    declared = csq("Allele|Consequence|SYMBOL|Feature|MANE_SELECT|REVEL")
    declared += info("ANN", description=ANN.replace("HGVS.p", "Gene_Name | Feature_ID"))
    infos = [
        f"CSQ=T|missense_variant|G|ENST1|{twin}|0.95;ANN=T|stop_gained|G|{other}"
        for twin, other in [("NM_1.2", "NM_1.1"), ("NM_1.2", "NM_2.1"), ("NM_2.1", "NM_1.1")]
    ]
    text, _ = graded(made(declared, *(("C", "T", one) for one in infos)), "in.vcf")
    assert values(text) == [None, "4", "4"]
    assert values(text, "revel_note")[0] == "stop_gained_on_the_deciding_transcript"


@pytest.mark.parametrize(("own", "other"), [("missense", "synonymous"), ("synonymous", "missense")])
def test_two_annotators_must_agree_that_the_deciding_transcript_is_missense(graded, own, other):
    declared = csq("Allele|Consequence|SYMBOL|Feature|MANE_SELECT|REVEL")
    declared += info("ANN", description=ANN.replace("HGVS.p", "Gene_Name | Feature_ID"))
    entries = f"CSQ=T|{own}_variant|G|ENST1|NM_1.2|0.95,T|missense_variant|G|ENST2||0.95"
    text, _ = graded(made(declared, ("C", "T", f"{entries};ANN=T|{other}_variant|G|NM_1.1")), "in.vcf")
    assert values(text, "revel_note") == ["an_effect_cannot_be_read"]


@pytest.mark.parametrize(
    ("headers", "row"),
    [
        ("RefSeq,MANE", "NM_{}.3,NM_1.3"),
        ("Isoform,MANE", "ENST{},NM_1.3 / ENST1.9"),
        ("HGVSc,MANE", "NM_{}.3:c.50C>T,NM_1.3"),
        ("transcript,MANE RefSeq,MANE Ensembl", "NM_{},NM_1,ENST7"),
    ],
)
def test_a_mark_in_every_row_is_only_that_of_the_transcript_which_it_names(graded, headers, row):
    rows = [f"1,5,C,T,G,missense_variant,{score},{row.format(n)}\n" for n, score in ((1, 0.1), (2, 0.95))]
    text, _ = graded(f"chrom,pos,ref,alt,gene,consequence,REVEL,{headers}\n{''.join(rows)}")
    assert column(text, "revel_points") == ["-2", "-2"]


@pytest.mark.parametrize("accession", ["NM_1.4", "NM_1.4:c.845G>A"])
@pytest.mark.parametrize(
    ("marked", "other", "points"),
    [
        ("missense", "missense", ["-2", "-2"]),
        ("missense", "intron", ["-2", ""]),
        ("splice_region", "missense", ["", ""]),
    ],
)
def test_a_genes_accession_in_every_row_does_not_make_them_one(graded, accession, marked, other, points):
    rows = [f"{marked}_variant,yes,0.1", f"{other}_variant,,0.95"]
    text = "variant,Gene,Panel,Consequence,MANE,REVEL\n"
    text += "".join(f"6-260-G-A,HFE,{accession},{row}\n" for row in rows)
    assert column(graded(text)[0], "revel_points") == points


def test_one_accession_is_not_the_twin_of_two_transcripts(graded):
    rows = ["NM_1,ENST7,synonymous_variant,\n", "NM_2,ENST7,missense_variant,0.95\n"]
    header = "chrom,pos,ref,alt,gene,transcript,MANE,consequence,REVEL\n"
    text, _ = graded(header + "".join(f"1,5,C,T,G,{row}" for row in rows))
    assert column(text, "revel_note") == ["not missense", "another row may be its deciding transcript"]


@pytest.mark.parametrize(
    ("gene", "points"),
    [("A1 (NM_000527.5)", "2"), ("NM_000527.5(A1)", "2"), ("A1;MIR6886", "2"), ("A1;B2", ""), ("B2;C3", "0")],
)
def test_gene_cells_with_more_than_a_symbol(graded, tmp_path, gene, points):
    (tmp_path / "own.csv").write_text("predictor,gene,points,threshold\nrevel,,1,0.7\nrevel,A1,2,0.4\n")
    text, summary = graded(f"gene,REVEL\n{gene},0.5\n", thresholds=tmp_path / "own.csv")
    assert column(text, "revel_points") == [points]
    assert summary.predictors["revel"].genome_wide == (points == "0")


def test_one_genes_thresholds_never_become_every_genes(graded, tmp_path):
    (tmp_path / "own.csv").write_text("predictor,Applies to,points,threshold\nrevel,BRCA1,1,0.5\n")
    with pytest.raises(VepcalError, match=r"'Applies to'\. If it holds genes"):
        graded("gene,REVEL\nTP53,0.5\n", thresholds=tmp_path / "own.csv")


def test_a_second_annotation_makes_missense_only_what_the_first_lacks(graded):
    declared = info("ANN", description=ANN) + csq("Allele|Consequence") + info("REVEL", "A")
    records = [
        ("C", "T", f"ANN=T|missense_variant|p.R2Q;REVEL=0.95{own}") for own in ("", ";CSQ=T|intron_variant")
    ]
    assert values(graded(made(declared, *records), "in.vcf")[0]) == ["4", None]
