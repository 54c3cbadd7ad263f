"""Stored releases: their schema, their checksums, and those of format 1."""

import json
import shutil
from importlib.resources import files

import pandas as pd
import pytest

from vepcal_assets.release.result import Result, schema_text
from vepcal_assets_tests.project import invented_variants

pytestmark = pytest.mark.usefixtures("events_in_memory")

GRADED = "gene,protein_change,REVEL\nGENE1,R5W,0.673\nGENE1,R6W,0.674\nGENE1,R7W,0.95\n"


def grade(project, thresholds="latest"):
    given, output = (str(project.write(GRADED, "lab.csv").folder / name) for name in ("lab.csv", "out.csv"))
    return project.vepcal("grade", given, "--output", output, "--thresholds", thresholds)


def holds(whole, part):
    """Whether every key and value of `part` is in `whole`."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part, strict=False))
    return whole == part


@pytest.fixture
def format_1(project):
    return project.from_format_1()


def test_the_shipped_schema_is_current():
    shipped = (files("vepcal_assets.release") / "result.schema.json").read_text()
    assert shipped == schema_text(), "run `make schema`"


def test_a_release_of_format_1_opens_whole(format_1):
    assert holds(Result.model_validate(format_1.result()).model_dump(mode="json"), format_1.result())
    run = format_1.vepcal("verify")
    assert (run.exit_code, "stored no checksums" in run.output) == (0, True)


def test_a_release_of_format_1_is_the_past_of_the_next_and_grades_by_its_own_thresholds(format_1):
    old = format_1.latest().name
    rows = pd.read_csv(format_1.folder / "variants.csv")
    assert f'accept_drop_from = "{old}"' in format_1.write(rows[:600]).vepcal("run").stderr
    assert format_1.write(rows[:890]).vepcal("run").exit_code == 0
    assert [format_1.result()["changes"][key] for key in ("since", "removed", "settings")] == [old, 10, []]
    assert grade(format_1, old).exit_code == 0
    assert pd.read_csv(format_1.folder / "out.csv")["revel_points"].tolist() == [0, 1, 4]


@pytest.mark.revel_only
def test_an_edited_threshold_is_never_used(published):
    result = published.result()
    assert "is whole" in published.vepcal("verify").output
    assert set(result["release"]["libraries"]) == {"numpy", "scipy", "numba"}
    result["predictors"]["revel"]["evidence"]["thresholds"]["+1"] = 0.1
    (published.latest() / "result.json").write_text(json.dumps(result))
    for run in (published.vepcal("verify", published.latest().name), grade(published)):
        assert (run.exit_code, "result.json was changed" in run.stderr) == (1, True)
    (published.latest() / "checksums.json").unlink()
    assert "checksums.json is gone" in grade(published).stderr


@pytest.mark.parametrize("seed", [0, 1], ids=["same inputs", "new inputs"])
@pytest.mark.parametrize("name", ["result.json", "variants.parquet"])
@pytest.mark.revel_only
def test_the_remedy_for_a_damaged_release_works(published, name, seed):
    folder = published.latest()
    (folder / name).write_bytes(b"")
    run = published.write(invented_variants(seed=seed)).vepcal("run")
    assert (run.exit_code, "move that folder out" in run.stderr, "Trace" in run.output) == (1, True, False)
    shutil.move(folder, published.folder)
    assert "no current release" in published.vepcal("verify").stderr
    published.publish()
    assert published.vepcal("verify").exit_code == 0


@pytest.mark.parametrize("text", ["", "[]", "{}", '"2026-01-01-abc"', '{"id": 5}'])
@pytest.mark.revel_only
def test_the_remedy_for_a_hand_written_pointer_works(published, text):
    first = published.result()
    pointer = published.data / "latest.json"
    pointer.write_text(text)
    assert "Delete it and run" in grade(published).stderr
    pointer.unlink()
    assert published.publish() == first
