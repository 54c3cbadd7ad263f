import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vepcal_assets.errors import VepcalError
from vepcal_assets.transcripts import stored
from vepcal_assets.transcripts.build import build
from vepcal_assets.transcripts.coding import Numbering
from vepcal_assets.transcripts.genes import Identity, Match
from vepcal_assets.transcripts.model import NO_JUNCTION, Model
from vepcal_assets_tests.transcripts.made import Made, at, bases, made_model, write_gtf


def test_an_allele_gets_a_row_for_each_transcript(model):
    rows = model.table(model.place(*at(["2", "1", "1", None], [1100, 1000, 1100, 1100]))).to_pylist()
    shared = {"allele": 2, "gene": "ABC1", "strand": 1, "residue": 34, "codon_base": 1}
    shared |= {"is_stop_codon": False, "junction_distance": 1, "is_last_base": True}
    assert rows == [
        shared
        | {"transcript": 0, "refseq": "NM_000001.2", "ensembl": "ENST00000000001.5", "mark": "MANE Select"},
        shared
        | {
            "transcript": 1,
            "refseq": "NM_000002.2",
            "ensembl": "ENST00000000002.5",
            "mark": "MANE Plus Clinical",
        },
    ]


def test_a_variant_can_be_coding_on_one_transcript_and_a_splice_site_on_another(model):
    where = at("1", [1250, 1251, 1252, 1253])
    sites = model.splice_sites(*where)
    assert (sites.allele.tolist(), sites.transcript.tolist()) == ([1, 2], [1, 1])
    assert model.place(*where).allele.tolist() == [0, 0, 1, 2, 3]


def test_no_position_is_placed_nowhere(model):
    assert len(model.table(model.place(*at("1", [])))) == 0
    assert len(model.place(*at(["22", "Y", "MT", "1"], [2**32 + 2100, 2100 - 2**32, 1100, -1])).allele) == 0


@st.composite
def transcripts(draw):
    """Overlapping genes with tiny exons, so that codons span introns."""
    made = []
    for number in range(1, draw(st.integers(1, 4)) + 1):
        exons, end = [], draw(st.integers(1, 30))
        while sum(high - low + 1 for low, high in exons) < 12 or (len(exons) < 5 and draw(st.booleans())):
            start = end + draw(st.integers(5, 9))
            end = start + draw(st.integers(0, 14))
            exons.append((start, end))
        spliced = [position for low, high in exons for position in range(low, high + 1)]
        coding = spliced[draw(st.integers(0, len(spliced) - 6)) :]
        coding = coding[: 3 * draw(st.integers(2, len(coding) // 3))]
        made.append(
            Made(f"G{number}", number, tuple(exons), (coding[0], coding[-1]), draw(st.sampled_from("+-")))
        )
    return made


@given(transcripts())
def test_placing_and_numbering_agree_with_a_walk_along_each_transcript(tmp_path_factory, made):
    model = made_model(tmp_path_factory.mktemp("walk"), made)
    numbering = Numbering(model)
    expected, sites = set(), set()
    for one in made:
        upper, lower = [end for _, end in one.exons[:-1]], [start for start, _ in one.exons[1:]]
        sites |= {(end + step, one.gene) for end in upper for step in (1, 2)}
        sites |= {(start - step, one.gene) for start in lower for step in (1, 2)}
        for index, position in enumerate(bases(one)):
            [exon] = [exon for exon in one.exons if exon[0] <= position <= exon[1]]
            junctions = {exon[0]} & {*lower} | {exon[1]} & {*upper}
            distance = min((abs(position - end) + 1 for end in junctions), default=NO_JUNCTION)
            is_last = position in (upper if one.strand == "+" else lower)
            is_stop = position in bases(one)[-3:]
            expected.add((position, one.gene, index // 3 + 1, index % 3 + 1, is_stop, distance, is_last))
            transcript = numbering.of_gene[one.gene][0]
            assert numbering.position(transcript, index + 1) == position
            after = position + transcript.strand
            assert numbering.position(transcript, index + 1, 1) == (after if is_last else None)

    def rows(hits, *names):
        return sorted(
            zip(*model.table(hits).select(["allele", "gene", *names]).to_pydict().values(), strict=True)
        )

    everywhere = at("1", range(400))
    names = ("residue", "codon_base", "is_stop_codon", "junction_distance", "is_last_base")
    assert rows(model.place(*everywhere), *names) == sorted(expected)
    assert rows(model.splice_sites(*everywhere)) == sorted(sites)


def test_the_stored_form_loads_and_places_without_pandas(tmp_path):
    path = tmp_path / "model.parquet"
    stored.write(build(write_gtf(tmp_path / "a.gtf", assembly="GRCh37")), path)
    code = (
        "import sys, numpy as np; from types import SimpleNamespace as Plain;"
        "from vepcal_assets.transcripts.model import Model;"
        "from pathlib import Path; model = Model.load(Path(sys.argv[1]));"
        "chroms = Plain(values=Plain(to_pylist=lambda: ['X']), spread=lambda numbers: numbers);"
        "print(model.assembly, model.place(chroms, np.array([2004])).residue,"
        " model.genes.identify('old1').symbol,"
        " 'pandas' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    assert run.stdout == "GRCh37 [2] ABC1 False\n", run.stderr
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(VepcalError, match="is damaged"):
        Model.load(path)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (" abc1 ", Identity("ABC1", Match.CURRENT)),
        ("DEF2", Identity("DEF2", Match.CURRENT)),  # also a synonym of ABC1
        ("old2", Identity("DEF2", Match.SYNONYM)),
        ("twin", Identity(None, Match.AMBIGUOUS, ("ABC1", "DEF2"))),
        *((name, Identity("DEF2", Match.ID)) for name in ("hgnc:703", "HGNC:HGNC:703", "903", "GeneID:903")),
        *((name, Identity(None, Match.UNKNOWN)) for name in ("XYZ9", "703", "HGNC:903", "")),
    ],
)
def test_a_genes_names(model, name, expected):
    assert model.genes.identify(name) == expected


def test_a_synonym_counts_only_where_its_gene_lies(model):
    assert model.genes.identify("OLD1", ("1", 1100)).symbol == "ABC1"
    assert model.genes.identify("OLD1", ("2", 1100)).match is Match.UNKNOWN
    assert model.genes.identify("OLD1", ("1", 90_000)).match is Match.UNKNOWN
    assert model.genes.identify("TWIN", ("1", 9_000)).symbol == "DEF2"
