"""A panel's own labels, and the genes that ClinGen's inclusion rule keeps."""

import pytest

from vepcal_assets.assets.variants import VARIANTS
from vepcal_assets.errors import VepcalError
from vepcal_assets_tests.project import invented_variants
from vepcal_assets_tests.transcripts.made import write_gtf

CURATED = '[cohort]\ncurated = "panel.csv"\n'
SCORES = "chrom,pos,ref,alt,REVEL\n" + "".join(f"1,{n},C,T,0.{n}\n" for n in range(1, 10))
HEADER = "##fileformat=VCFv4.1\n##reference=GRCh38\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"


def clinvar(project, records, more="", scores=SCORES):
    """Records of position, alternate allele, label, gene and consequence; each position has a score."""
    lines = [
        f"1\t{pos}\t{pos}\tC\t{alt}\t.\t.\tCLNSIG={label};GENEINFO={gene}:1;MC=SO:1|{effect};"
        "CLNREVSTAT=criteria_provided,_single_submitter\n"
        for pos, alt, label, gene, effect in records
    ]
    return clinvar_of_lines(project, lines, more, scores)


def clinvar_of_lines(project, lines, more, scores=SCORES):
    project.write(HEADER + "".join(lines), "clinvar.vcf")
    project.write(scores, "r.csv")
    revel = '[predictors.revel]\nfile = "r.csv"\nassembly = "GRCh38"\n'
    return project.configure(more + revel, '[source]\nkind = "clinvar"\npath = "clinvar.vcf"').build(VARIANTS)


RECORDS = [
    (1, "T", "Pathogenic", "A", "missense_variant"),
    (2, "T", "Benign", "B", "missense_variant"),
    (3, "T", "Benign", "C", "missense_variant"),
    (4, "T", "Uncertain_significance", "A", "missense_variant"),
    (5, "CA", "Pathogenic", "B", "frameshift_variant"),
]


def test_a_pathogenic_variant_of_any_type_makes_its_gene_count(project):
    staged = clinvar(project, RECORDS)
    assert staged.table("variants")["evidence_eligible"].tolist() == [True, True, False]
    assert not any("deletions" in note for note in staged.stored_result["notes"])
    staged = clinvar(project, RECORDS[:4])
    assert staged.table("variants")["evidence_eligible"].tolist() == [True, False, False]
    assert any("no pathogenic insertions or deletions" in note for note in staged.stored_result["notes"])


def test_a_panel_overrules_and_adds_to_clinvar(project):
    rows = "chrom,pos,ref,alt,classification\n1,1,C,T,VUS\nchr1,3,C,T,LB\n1,4,C,T,LP\n1,8,C,T,B\n1,5,C,CA,P\n"
    staged = clinvar(project.write(rows, "panel.csv"), RECORDS, CURATED)
    columns = ["pos", "label", "gene", "revel", "curated", "evidence_eligible"]
    assert staged.table("variants")[columns].fillna("").to_numpy().tolist() == [
        [2, False, "B", 0.2, False, True],
        [3, False, "C", 0.3, True, True],
        [4, True, "A", 0.4, True, True],
        [8, False, "", 0.8, True, True],
    ]
    cohort = staged.stored_result["cohort"]
    assert cohort["excluded"] == {"overruled": 4, "uncertain": 1, "not_single_base": 1}
    assert (cohort["input"], cohort["curated"]) == (10, {"rows": 5, "kept": 3, "scored": 3})
    assert project.verdicts(VARIANTS)["funnel_balances"].passed


def test_a_panel_keyed_by_clinvar_id_needs_no_alleles(project):
    staged = clinvar(project.write("VariationID,label\n4,Pathogenic\n", "panel.csv"), RECORDS, CURATED)
    assert staged.table("variants").set_index("pos")["label"][4]


@pytest.mark.parametrize(
    ("sites", "panel"),
    [
        (["1 4 40", "1 4 41"], "VariationID,label\n41,LP\n"),
        (["X 4 40", "Y 4 40"], "chrom,pos,ref,alt,label\nY,4,C,T,LP\n"),
    ],
)
def test_a_panel_overrules_every_record_of_its_variant(project, sites, panel):
    info = "CLNSIG=Benign;GENEINFO=A:1;MC=SO:1|missense_variant;CLNREVSTAT=reviewed_by_expert_panel"
    lines = [f"{site} C T . . {info}\n".replace(" ", "\t") for site in ("1 2 20", *sites)]
    staged = clinvar_of_lines(project.write(panel, "panel.csv"), lines, CURATED)
    assert staged.table("variants")[["pos", "label"]].to_numpy().tolist() == [[2, False], [4, True]]
    assert staged.stored_result["cohort"]["excluded"] == {"overruled": 2}


def test_a_key_that_the_source_lacks_is_refused(project):
    project.write("gene,protein_change,label\nA,R4W,Pathogenic\n", "panel.csv")
    with pytest.raises(VepcalError, match=r"row 2 cannot be matched.*allele or ClinVar id"):
        clinvar(project, RECORDS, CURATED)


def test_a_panel_keyed_by_protein_change_keeps_the_sources_scores(project):
    rows = invented_variants().drop(columns=["chrom", "pos", "ref", "alt"])
    panel = "gene,protein_change,label,REVEL\ngene0,p.Arg2Trp,Benign,0.5\nNEW,R9W,P,0.9\nNEW,R10*,P,0.9\n"
    staged = project.write(rows).write(panel, "panel.csv").configure(CURATED).build(VARIANTS)
    curated = staged.table("variants").query("curated")
    assert curated[["variant", "label", "revel"]].to_numpy().tolist() == [
        ["GENE0:R2W", False, rows["REVEL"][0]],
        ["NEW:R9W", True, 0.9],
    ]
    assert staged.stored_result["cohort"]["excluded"] == {"overruled": 1, "stop_gained": 1}


def test_a_panel_on_another_assembly_is_refused(project):
    project.write("chrom,pos,ref,alt,label,build\n1,1000,C,T,B,hg19\n", "panel.csv")
    with pytest.raises(VepcalError, match="assemblies disagree"):
        project.configure(CURATED).build(VARIANTS)


@pytest.mark.parametrize("more", ["", CURATED])
def test_a_panel_leaves_the_genes_of_other_variants_alone(project, more):
    write_gtf(project.folder / "mane.gtf")
    project.write("chrom,pos,ref,alt,classification\n1,2,C,T,LB\n", "panel.csv")
    # The model does not place the first, so only the score file's transcript can settle its gene.
    scores = "chrom,pos,ref,alt,transcript,REVEL\n1,1,C,T,ENST00000000001,0.9\n1,2,C,T,ENST7,0.1\n"
    records = [(1, "T", "Pathogenic", "ABC1:901|DEF2", "missense_variant"), RECORDS[1]]
    staged = clinvar(project, records, more + '[transcripts]\nfile = "mane.gtf"\n', scores)
    assert staged.table("variants")["gene"].tolist() == ["ABC1", "B"]
