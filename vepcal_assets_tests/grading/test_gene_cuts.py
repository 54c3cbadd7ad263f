"""Each gene's thresholds as grading reads them from a release."""

import numpy as np
import pandas as pd
import pytest

from vepcal_assets.files.spreadsheet import write_csv
from vepcal_assets.stats import gene_limit
from vepcal_assets.stats.gene_limit import WHY_LIMITED
from vepcal_assets.storage.releases import CHECKSUMS, find_release, write_checksums
from vepcal_assets.storage.store import Store
from vepcal_assets.thresholds.gene_cuts import gene_cuts
from vepcal_assets_tests.project import Project
from vepcal_assets_tests.simulated_lab import simulated_variants

DIRECTIONS = {"revel": "high", "sift": "low"}


def released(folder):
    """Simulated genes with few labels, of which two share each residue."""
    rows = simulated_variants(genes=300, per_gene=10, gene_spread=1.5)
    rows = rows.assign(
        gene=rows["gene"].replace({"GENE0": "@SIM", "GENE1": "C1orf1"}),
        protein_change=[f"R{row % 10 // 2 + 2}{'WQ'[row % 2]}" for row in rows.index],
        REVEL=rows["score"],
        SIFT=np.where(rows.index % 7, 1 - rows["score"], np.nan),
    )
    project = Project(folder).configure("[predictors.revel]\n[predictors.sift]\n")
    project.write(rows[["gene", "protein_change", "label", "REVEL", "SIFT"]]).publish()
    return find_release(Store(project.data))


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return released(tmp_path_factory.mktemp("limited"))


def test_the_answer_and_the_reader_name_the_same_limited_sides(release):
    genes = gene_cuts(release, "revel", "high")
    table = pd.read_csv(release.file("tables/revel_gene_thresholds.csv"), keep_default_na=False)
    assert {"@SIM", "C1ORF1"} < set(genes)
    assert {("PP3",), ("BP4",), ()} <= {gene.limited for gene in genes.values()}
    for gene, answer in zip(table["gene"], table["answer"], strict=True):
        assert genes[gene.lstrip("'").upper()].limited == tuple(
            code for code, why in WHY_LIMITED.items() if why in answer
        )


def test_a_release_from_before_the_limit_gives_what_one_made_now_does(release, tmp_path, monkeypatch):
    with monkeypatch.context() as before:
        before.setattr(gene_limit, "FEWEST_RESIDUES", 0)
        old = released(tmp_path)
    assert gene_cuts(old, "revel", "high") != gene_cuts(release, "revel", "high")
    for path in old.folder.glob("tables/*_gene_thresholds.csv"):
        table = pd.read_csv(path, keep_default_na=False, na_values="", dtype="str")
        write_csv(table.drop(columns=["pp3_limited", "bp4_limited"]), path)
    (old.folder / CHECKSUMS).unlink()
    write_checksums(old.store, old.folder)
    old = find_release(Store(old.store.root))
    for name, damaging in DIRECTIONS.items():
        assert gene_cuts(old, name, damaging) == gene_cuts(release, name, damaging)
