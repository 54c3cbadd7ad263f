"""Changes of the thresholds by gene between two releases."""

import pandas as pd

from vepcal_assets.release.gene_changes import gene_moves, gene_notices
from vepcal_assets.stats.points import LEVELS
from vepcal_assets_tests.assets.test_gene_thresholds import variants


def table(**genes):
    rows = pd.DataFrame.from_dict(genes, "index").reindex(columns=LEVELS)
    return rows.rename(columns="threshold_{:+}".format)


def test_each_level_counts_the_genes_in_which_it_moved_was_lost_or_is_new():
    before = table(A={-1: 0.2, 1: 0.6, 4: 0.9}, B={-1: 0.3, 1: 0.7, 4: 0.95}, GONE={1: 0.5})
    now = table(B={-1: 0.3, 1: 0.7}, NEW={1: 0.5}, A={-1: 0.2, 1: 0.65, -2: 0.1})
    levels = gene_moves(before, now)
    assert [dict(moves) for moves in levels] == [
        {"points": -2, "before": 0, "now": 1, "moved": 0, "lost": 0, "gained": 1},
        {"points": 1, "before": 3, "now": 3, "moved": 1, "lost": 1, "gained": 1},
        {"points": 4, "before": 2, "now": 0, "moved": 0, "lost": 2, "gained": 0},
    ]
    assert [(notice.kind, " ".join(notice.text.split())) for notice in gene_notices("REVEL", levels)] == [
        ("Level gained", "REVEL, by gene: BP4 -2 in 1 gene."),
        ("Level lost", "REVEL, by gene: PP3 +4 in every gene (2 genes had it)."),
    ]


def test_a_release_reports_its_gene_thresholds_changes_and_no_others(project):
    rows = variants(effect=0.9).replace({"gene": {"SIM1": "NA", "SIM2": "=SIM2"}})
    project.write(rows).configure("[predictors.revel]").publish()
    assert (
        project.configure("[predictors.revel]\ncutoffs = [0.3]").publish()["changes"]["gene_thresholds"] == {}
    )

    before = pd.read_csv(project.latest() / "tables/revel_gene_thresholds.csv")
    changes = project.configure("[evidence]\nreplicates = 100\nprior = 0.01\n[predictors.revel]").publish()[
        "changes"
    ]
    now = pd.read_csv(project.latest() / "tables/revel_gene_thresholds.csv")
    levels = changes["gene_thresholds"]["revel"]
    for moves in levels:
        column = f"threshold_{moves['points']:+}"
        assert (moves["before"], moves["now"]) == (before[column].count(), now[column].count())
    lost = [moves for moves in levels if not moves["now"]]
    page = (project.latest() / "report.html").read_text()
    assert f"lost in all {lost[0]['before']}" in page
    assert f"in every gene ({lost[0]['before']} genes had it)" in page
    assert "no level was lost" not in page
