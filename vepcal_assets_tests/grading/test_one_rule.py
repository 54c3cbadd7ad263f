"""The same random variants, through every way in, against a plain reference."""

import random
from dataclasses import dataclass

import openpyxl
import pandas as pd
import pytest

from vepcal_assets.cohort.funnel import select
from vepcal_assets.config.sections import Cohort
from vepcal_assets.config.settings import load_settings
from vepcal_assets.grading import grade_file
from vepcal_assets.sources.raw import score_column
from vepcal_assets.sources.scores import cached_index, join_scores
from vepcal_assets.sources.table import read_tables
from vepcal_assets.storage.store import Store
from vepcal_assets_tests.grading.made import column, csq, made, values
from vepcal_assets_tests.grading.test_lookup import indexed

POINTS = {0.011: -4, 0.101: -2, 0.251: -1, 0.501: 0, 0.701: 1, 0.801: 2, 0.951: 4}
# Each effect's term, residues and position.
EFFECTS = {
    "missense": ("missense_variant", "M", "L", 9),
    "start": ("start_lost", "M", "L", 1),
    "stop": ("stop_gained", "W", "X", 9),
    "silent": ("synonymous_variant", "L", "L", 9),
}


@dataclass
class Transcript:
    gene: str
    name: str
    mane: str
    canonical: bool
    effect: str
    score: float | None

    @property
    def tier(self):
        return 0 if self.mane else 1 if self.canonical else 2


def invented(draw):
    transcripts = []
    for gene in ["ABC1", "XYZ2"][: draw.choice([1, 1, 2])]:
        count = draw.randint(1, 4)
        select, plus, canonical = (draw.randrange(count + 2) for _ in range(3))
        for at in range(count):
            effect = draw.choice(["missense"] * 6 + ["start", "stop", "silent"])
            score = draw.choice([*POINTS, None, None]) if effect in ("missense", "start") else None
            mane = "Select" if at == select else "Plus_Clinical" if at == plus else ""
            transcripts.append(
                Transcript(gene, f"ENST{len(transcripts)}", mane, at == canonical, effect, score)
            )
    return transcripts


def plain_score(transcripts):
    """docs/grading.md, "Which transcript decides", for one variant."""
    missense, null_tiers = {}, [3, *(t.tier for t in transcripts if t.effect in ("start", "stop"))]
    for gene in {t.gene for t in transcripts}:
        tier = min(t.tier for t in transcripts if t.gene == gene)
        effects = {t.effect for t in transcripts if t.gene == gene and t.tier == tier}
        if "missense" in effects:
            missense[gene] = tier
    missense = {gene: tier for gene, tier in missense.items() if tier < min(null_tiers)}
    scores = []
    for gene in (gene for gene, tier in missense.items() if tier == min(missense.values())):
        own = [t for t in transcripts if t.gene == gene and t.effect == "missense"]
        select = [t.score for t in own if t.score and t.mane == "Select"]
        deciding = [t.score for t in own if t.score and t.tier == missense[gene]]
        scores += select or deciding or [t.score for t in own if t.score]
    return max(scores, default=None)


@pytest.fixture(scope="module")
def variants():
    draw = random.Random(21)
    return [invented(draw) for _ in range(1500)]


@pytest.fixture(scope="module")
def scores(variants):
    expected = [plain_score(transcripts) for transcripts in variants]
    assert set(expected) == {None, *POINTS}
    return expected


def vep_rows(variants):
    rows = [
        {
            **{"chrom": "1", "pos": pos, "ref": "C", "alt": "T", "Consequence": EFFECTS[t.effect][0]},
            **{"SYMBOL": t.gene, "Feature": t.name, "CANONICAL": "YES" * t.canonical},
            **{f"MANE_{kind.upper()}": "NM_1.1" * (t.mane == kind) for kind in ("Select", "Plus_Clinical")},
            "REVEL": t.score or "",
        }
        for pos, transcripts in enumerate(variants, 1)
        for t in transcripts
    ]
    return pd.DataFrame(rows).sample(frac=1, random_state=0)


def dbnsfp_rows(variants):
    """A row for each pair of residues, with a list for its transcripts."""
    rows = []
    for pos, transcripts in enumerate(variants, 1):
        for residues in dict.fromkeys(EFFECTS[t.effect][1:3] for t in transcripts):
            own = [t for t in transcripts if EFFECTS[t.effect][1:3] == residues]
            lists = {
                "aapos": [EFFECTS[t.effect][3] for t in own],
                "genename": [t.gene for t in own],
                "Ensembl_transcriptid": [t.name for t in own],
                "MANE": [t.mane for t in own],
                "VEP_canonical": ["YES" * t.canonical for t in own],
                "REVEL_score": [t.score for t in own],
            }
            keys = {
                "#chr": "1",
                "pos(1-based)": pos,
                "ref": "C",
                "alt": "T",
                "hg19_chr": "1",
                "hg19_pos": pos,
            }
            cells = {name: ";".join(str(value or ".") for value in listed) for name, listed in lists.items()}
            rows.append(keys | dict(zip(("aaref", "aaalt"), residues, strict=True)) | cells)
    return pd.DataFrame(rows).rename(columns={"pos(1-based)": "pos"}).sample(frac=1, random_state=0)


def by_variant(positions, found, count):
    """A variant's result is the most damaging of its rows'."""
    best = pd.Series(pd.to_numeric(list(found)), list(positions)).groupby(level=0).max()
    return [None if pd.isna(value) else value for value in best.reindex(range(1, count + 1))]


def points(scores):
    return [POINTS.get(score) for score in scores]


def test_a_vcf(graded, variants, scores):
    rows = vep_rows(variants).drop(columns=["chrom", "ref"]).rename(columns={"alt": "Allele"})
    entries = rows.drop(columns="pos").astype(str).agg("|".join, axis=1).groupby(rows["pos"]).agg(",".join)
    records = [("C", "T", f"CSQ={listed}") for listed in entries]
    text, _ = graded(made(csq("|".join(rows.columns.drop("pos"))), *records), "in.vcf")
    assert [value and int(value) for value in values(text)] == points(scores)


@pytest.mark.parametrize("rows_of", [vep_rows, dbnsfp_rows])
def test_a_table(graded, variants, scores, rows_of):
    rows = rows_of(variants)
    text, _ = graded(rows.to_csv(sep="\t", index=False), "in.tsv")
    assert by_variant(rows["pos"], column(text, "revel_points", "\t"), len(scores)) == points(scores)


def test_a_workbook(variants, scores, tmp_path):
    rows, book = vep_rows(variants), openpyxl.Workbook()
    for cells in [list(rows), *rows.to_numpy().tolist()]:
        book.active.append([cell if cell != "" else None for cell in cells])
    book.save(tmp_path / "in.xlsx")
    grade_file(tmp_path / "in.xlsx", tmp_path / "out.xlsx")
    found = pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl")
    assert by_variant(found["pos"], found["revel_points"], len(scores)) == points(scores)


@pytest.mark.parametrize("rows_of", [vep_rows, dbnsfp_rows])
def test_a_lookup_and_a_join(graded, project, variants, scores, rows_of):
    indexed(project, revel=rows_of(variants).assign(genome="hg38").to_csv(sep="\t", index=False))
    bare = made("##reference=GRCh38\n", *[("C", "T", ".")] * len(scores))
    text, _ = graded(bare, "in.vcf", config=project.config, assume_missense=True)
    assert [value and int(value) for value in values(text)] == points(scores)

    settings, store = load_settings(project.config), Store(project.data)
    (revel,) = settings.panel
    cohort = pd.DataFrame({"chrom": "1", "pos": range(1, len(scores) + 1), "ref": "C", "alt": "T"})
    cohort = cohort.assign(gene=None, protein=None, protein_change=None)
    joined = join_scores(
        cohort, {"revel": (revel, cached_index(revel, settings, store))}, "GRCh38", store, has_effects=False
    )
    assert by_variant(cohort["pos"], joined["revel"], len(scores)) == scores


@pytest.mark.parametrize("rows_of", [vep_rows, dbnsfp_rows])
def test_a_cohort(project, variants, scores, rows_of):
    project.write(rows_of(variants).assign(label="Benign")).configure("[predictors.revel]\n")
    settings, revel = load_settings(project.config), score_column("revel")
    raw = read_tables(settings.source, settings.panel, Store(project.data)).records.to_pandas()
    cohort = select(raw, Cohort(), {revel: "high"}).variants
    assert by_variant(cohort["pos"], cohort[revel], len(scores)) == scores
