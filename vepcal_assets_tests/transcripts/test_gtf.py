import gzip
from dataclasses import replace

import pytest

from vepcal_assets.errors import VepcalError
from vepcal_assets.transcripts.build import build
from vepcal_assets.transcripts.genes import Match
from vepcal_assets.transcripts.model import Model
from vepcal_assets_tests.transcripts.made import TRANSCRIPTS, Made, at, gtf

SOUND = gtf()
# The attributes of a gene, and of its transcript's lines, as each publisher's files spell them.
LAYOUTS = {
    "MANE's RefSeq file": (
        "chr20",
        'gene_id "ABC1"; transcript_id ""; db_xref "GeneID:901"; db_xref "HGNC:HGNC:701"; '
        'db_xref "MIM:600001"; '
        'description "an invented gene"; gbkey "Gene"; gene "ABC1"; gene_biotype "protein_coding"; '
        'gene_synonym "OLD1"; ',
        'gene_id "ABC1"; transcript_id "NM_000001.2"; db_xref "Ensembl:ENST00000000001.5"; '
        'db_xref "GeneID:901"; '
        'db_xref "GenBank:NM_000001.2"; db_xref "HGNC:HGNC:701"; db_xref "MIM:600001"; '
        'gbkey "mRNA"; gene "ABC1"; '
        'product "an invented gene"; tag "MANE Select"; transcript_biotype "mRNA"; ',
        ("GRCh38", "NM_000001.2", "ENST00000000001.5", "MANE Select", ["GeneID:901", "HGNC:701"]),
    ),
    "NCBI's annotation of GRCh37": (
        "NC_000020.10",
        'gene_id "ABC1"; transcript_id ""; db_xref "GeneID:901"; db_xref "HGNC:HGNC:701"; gene "ABC1"; ',
        'gene_id "ABC1"; transcript_id "NM_000001.2"; db_xref "GeneID:901"; gene "ABC1"; '
        'product "an invented '
        'gene, transcript variant 1"; tag "RefSeq Select"; transcript_biotype "mRNA"; ',
        ("GRCh37", "NM_000001.2", None, "RefSeq Select", ["GeneID:901", "HGNC:701"]),
    ),
    "MANE's Ensembl file": (
        "chr20",
        'gene_id "ENSG00000000001.3"; gene_type "protein_coding"; gene_name "ABC1";',
        'gene_id "ENSG00000000001.3"; transcript_id "ENST00000000001.5"; '
        'gene_type "protein_coding"; gene_name '
        '"ABC1"; transcript_type "protein_coding"; transcript_name "ABC1-201"; tag "MANE_Plus_Clinical"; '
        'protein_id "ENSP00000000001.1"; db_xref "RefSeq:NM_000001.2";',
        ("GRCh38", "NM_000001.2", "ENST00000000001.5", "MANE Plus Clinical", ["ENSG00000000001"]),
    ),
    "GENCODE": (
        "chr20",
        'gene_id "ENSG00000000001.3"; gene_type "protein_coding"; gene_name "ABC1"; level 2; '
        'hgnc_id "HGNC:701";',
        'gene_id "ENSG00000000001.3"; transcript_id "ENST00000000001.5"; '
        'gene_type "protein_coding"; gene_name '
        '"ABC1"; transcript_type "protein_coding"; level 2; hgnc_id "HGNC:701"; tag "basic"; '
        'tag "MANE_Select";',
        ("GRCh38", None, "ENST00000000001.5", "MANE Select", ["ENSG00000000001", "HGNC:701"]),
    ),
    "Ensembl": (
        "20",
        'gene_id "ENSG00000000001"; gene_version "3"; gene_name "ABC1"; gene_biotype "protein_coding";',
        'gene_id "ENSG00000000001"; gene_version "3"; transcript_id "ENST00000000001"; '
        'transcript_version "5"; '
        'gene_name "ABC1"; transcript_biotype "protein_coding"; tag "Ensembl_canonical"; tag "MANE_Select"; '
        'transcript_support_level "1 (assigned to previous version 4)";',
        ("GRCh38", None, "ENST00000000001.5", "MANE Select", ["ENSG00000000001"]),
    ),
}


def built(folder, content, name="a.gtf", summary=None):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return build(folder / name, summary)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_publishers_layout(tmp_path, layout):
    contig, gene, transcript, expected = LAYOUTS[layout]
    features = (
        "transcript 11 90 .",
        "exon 11 30 .",
        "exon 61 90 .",
        "CDS 21 30 0",
        "CDS 61 71 2",
        "stop_codon 72 74 0",
    )
    lines = [f"{contig}\tx\tgene\t11\t90\t.\t+\t.\t{gene}\n"]
    for feature, start, end, phase in map(str.split, features):
        lines.append(f"{contig}\tx\t{feature}\t{start}\t{end}\t.\t+\t{phase}\t{transcript}\n")
    model = Model(built(tmp_path, "".join(lines) + "###\n"))
    [row] = model.transcripts.to_pylist()
    assert (model.assembly, row["refseq"], row["ensembl"], row["mark"], row["ids"]) == expected
    assert (row["gene"], model.place(*at("20", [20, 62, 74, 75])).residue.tolist()) == ("ABC1", [4, 8])


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SOUND.replace("\n", "\r\n"),
        SOUND.rstrip(),
        "\n".join(sorted(SOUND.splitlines(), key=lambda line: (line.split("\t")[0], line.split("\t")[2:]))),
        gzip.compress(SOUND.encode()),
    ],
    ids=["windows", "no last line ending", "sorted", "gzip"],
)
def test_however_it_is_saved(tmp_path, saved):
    found, expected = (built(tmp_path, content).rows for content in (saved, SOUND))
    assert found.sort_by("refseq") == expected.sort_by("refseq")


def test_of_a_full_annotation_only_tagged_transcripts_on_chromosomes_count(tmp_path):
    one = TRANSCRIPTS[3]
    made = [
        replace(TRANSCRIPTS[0], chrom="NC_000001.10", tag="RefSeq Select", synonyms=("PATCHED", "UNTAGGED")),
        replace(TRANSCRIPTS[1], chrom="NC_000001.10", tag=None),
        replace(one, chrom="NC_000001.10", gene="UNTAGGED", number=5, tag=None),
        replace(one, chrom="NW_003315905.1", gene="PATCHED", number=6),
        replace(one, chrom="NC_000023.10"),
        replace(one, chrom="NC_000024.9"),
    ]
    model = Model(built(tmp_path, gtf(made, assembly=None)))
    assert (model.assembly, model.transcripts["refseq"].drop_null().to_pylist()) == (
        "GRCh37",
        ["NM_000001.2", "NM_000004.2"],
    )
    assert model.place(*at(["X", "Y", "1"], [2100] * 3)).allele.tolist() == [0]
    assert [model.genes.identify(name).match for name in ("PATCHED", "UNTAGGED")] == [Match.CURRENT] * 2


def test_a_protein_that_does_not_fit_the_genome_is_left_out(tmp_path):
    note = 'note "The RefSeq protein has 1 non-frameshifting indel compared to this genomic sequence";'
    lines = [line + note * ("\tCDS\t" in line and "NM_000003" in line) for line in SOUND.splitlines()]
    model = Model(built(tmp_path, "\n".join(lines)))
    assert (model.left_out, model.place(*at("1", [5350])).allele.tolist()) == (["DEF2"], [])


def test_the_summary_adds_ensembls_ids_and_the_genes_on_patches(tmp_path):
    summary = tmp_path / "summary.txt"
    header = "#NCBI_GeneID\tEnsembl_Gene\tHGNC_ID\tsymbol\tRefSeq_nuc\tEnsembl_nuc\n"
    rows = "GeneID:901\tENSG00000000001.3\tHGNC:701\tABC1\tNM_000001.2\tENST00000000001.5\n"
    summary.write_text(
        f"{header}{rows}GeneID:909\tENSG00000000009.1\t\tOLD2\tNM_000009.1\tENST00000000009.1\n"
    )
    genes = Model(built(tmp_path, SOUND, summary=summary)).genes
    assert [genes.identify(name).symbol for name in ("ensg00000000001.7", "OLD2")] == ["ABC1", "OLD2"]
    ensembl = built(tmp_path, gtf(dialect="ensembl"), summary=summary)
    assert ensembl.rows["refseq"].to_pylist()[:2] == ["NM_000001.2", None]
    summary.write_text(header + rows[:30])
    with pytest.raises(VepcalError, match="is not MANE's summary"):
        built(tmp_path, SOUND, summary=summary)


def without(*words):
    return "".join(line for line in SOUND.splitlines(True) if not any(word in line for word in words))


BRCA1_ON_GRCH37 = [Made("BRCA1", 1, ((41_197_700, 41_197_999),), (41_197_700, 41_197_999), chrom="17")]
MANY = [Made(f"G{n}", n, ((10 * n + 1, 10 * n + 6),), (10 * n + 1, 10 * n + 6)) for n in range(1001)]
FAULTS = {
    "cut gzip": (gzip.compress(SOUND.encode())[:-30], "cut off or corrupt"),
    "cut in a line": (SOUND[:-8], f"line {SOUND.count('\n')} is not a whole line"),
    "cut between lines": (SOUND.rsplit("\n", 2)[0], "the last in GHI3"),
    "cut between genes": (gtf(MANY), "no transcript on chromosome 2, 3"),
    "an exon lost": (without("\t1201\t1300\t"), "1 of 4, the last in ABC1"),
    "an outer exon lost": (without("exon\t4951"), "the last in DEF2"),
    "no CDS": (without("\tCDS\t"), "4 of 4"),
    "a word for a position": (SOUND.replace("\t951\t", "\tabc\t", 1), "line 3 is not"),
    "spaces": (SOUND.replace("\t", " "), "line 3 is not"),
    "GFF3": ("##gff-version 3\n1\tx\tgene\t1\t9\t.\t+\t.\tID=gene-A;Name=A\n", "such as GFF3"),
    "a web page": ("<html>Not found</html>", "line 1 is not"),
    "empty": ("", "no transcript line tagged"),
    "only comments": ("#gtf-version 2.2\n", "no transcript line tagged"),
    "no tags": (SOUND.replace("MANE", "other"), "no transcript line tagged"),
    "contigs against the header": (SOUND.replace("chr1", "NC_000001.10"), "NC_000001.10 in .* says GRCh37"),
    "positions against the header": (gtf(BRCA1_ON_GRCH37), "position of BRCA1 in .* says GRCh37"),
    "no assembly": (gtf([replace(TRANSCRIPTS[0], tag="RefSeq Select")], assembly=None), "does not say its"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_file_is_refused(tmp_path, fault):
    content, message = FAULTS[fault]
    with pytest.raises(VepcalError, match=message):
        built(tmp_path, content)


def test_positions_tell_the_assembly_of_a_mapped_file(tmp_path):
    header = "##description: annotation of the human genome (GRCh38), version 44, mapped to GRCh37\n"
    assert built(tmp_path, header + gtf(BRCA1_ON_GRCH37, assembly=None)).assembly == "GRCh37"


def test_the_version(tmp_path):
    assert built(tmp_path, SOUND, "MANE.GRCh38.v1.5.refseq_genomic.gtf").version == "MANE v1.5"
    assert (
        built(tmp_path, f"#!annotation-source NCBI RefSeq RS_2024_09\n{SOUND}").version
        == "NCBI RefSeq RS_2024_09"
    )
    assert built(tmp_path, SOUND, "ours.gtf").version == "ours.gtf"
