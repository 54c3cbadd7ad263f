"""One standing for each band, whichever tests it had."""

import pytest

from vepcal_assets.checks.advice import advice
from vepcal_assets.checks.standing import Standing, read_standings, standings


def band(points, verdict, **more):
    figures = {"n_pathogenic": 1000, "n_benign": 200, "likelihood_ratio": 1.5, "required_ratio": 2.41}
    return {"points": points, "verdict": verdict, **figures, **more}


def trial(scheme, whose, *bands):
    return {"scheme": scheme, "thresholds": whose, "bands": bands}


FOUND = {
    "evidence": {
        "thresholds": {"+1": 0.6, "+2": 0.7, "+3": 0.8, "+4": None},
        "published": {
            "bands": [band(1, "holds"), band(2, "holds", edge_verdict="contradicted", edge_ratio=2)]
        },
    },
    "validation": [
        trial("held-out genes", "this release", band(1, "holds"), band(2, "inconclusive"), band(4, "holds")),
        trial("held-out genes", "published", band(1, "holds"), band(2, "holds")),
        trial("since previous release", "published", band(1, "contradicted", n_pathogenic=3, n_benign=40)),
        trial("independent: assay", "this release", band(1, "inconclusive"), band(2, "holds")),
    ],
}


def of(whose):
    return read_standings({"predictors": {"mine": FOUND}}, "mine", whose)


def test_one_contradiction_outweighs_the_other_tests_and_is_named_with_its_count():
    assert {points: one.standing for points, one in of("published").items()} == dict.fromkeys(
        (1, 2), "contradicted"
    )
    assert of("published")[1].because == (
        "It is contradicted on the variants labelled since the previous release (43 in the band): the "
        "likelihood ratio is 1.5, and must be at least 2.41."
    )
    assert "at the threshold itself is 2," in of("published")[2].because


def test_a_release_has_a_standing_for_each_of_its_own_levels_and_no_other():
    assert {points: one.standing for points, one in of("this release").items()} == {
        1: "holds",
        2: "holds",
        3: "inconclusive",
    }


def test_stored_standings_are_read_as_they_were_stored():
    stored = [one._replace(because="As then.")._asdict() for one in standings(FOUND)]
    result = {"predictors": {"mine": FOUND | {"standings": stored}}}
    assert read_standings(result, "mine", "published")[1].because == "As then."


@pytest.mark.parametrize(
    ("published", "own", "own_loss", "advised"),
    [
        ("holds", "holds", 0.7, "published"),
        ("holds", "holds", 0.595, "published"),
        ("holds", "holds", 0.5, "this release"),
        ("holds", "contradicted holds", 0.5, "published"),
        ("contradicted", "holds", 0.7, "this release"),
        ("contradicted", "inconclusive", 0.5, "published"),
        ("", "inconclusive", 0.5, None),
    ],
)
def test_contradictions_decide_the_advice_and_then_a_clear_gain(published, own, own_loss, advised):
    sets = {"published": published, "this release": own}
    bands = [Standing(whose, 1, word, "", 0, "") for whose, words in sets.items() for word in words.split()]
    test = [{"thresholds": "published", "loss": 0.6}, {"thresholds": "genome-wide", "loss": own_loss}]
    found = advice({"gene_thresholds": {"test": test}}, bands)
    assert (found and found.thresholds) == advised
