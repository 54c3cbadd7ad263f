import errno
import json
import random
import shutil
import subprocess
import time

import pandas as pd
import pytest

from vepcal_assets.assets.variants import VARIANTS
from vepcal_assets.errors import VepcalError
from vepcal_assets.release import publishing
from vepcal_assets.release.publishing import Publication, publish
from vepcal_assets_tests.project import TABLE, VEPCAL, invented_variants


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.revel_only
def test_the_same_inputs_publish_nothing_new_even_from_scratch(published):
    first, before = published.result(), contents(published.latest())
    shutil.rmtree(published.data / "staging")
    published.build()
    result, publication = publish(published.outputs())
    assert (result.model_dump(mode="json"), publication) == (first, Publication.UNCHANGED)
    assert contents(published.latest()) == before
    assert len(published.releases()) == 1


@pytest.mark.usefixtures("events_in_memory")
@pytest.mark.revel_only
def test_going_back_to_earlier_settings_makes_that_release_current(published):
    first = published.result()["release"]["id"]
    assert published.configure("[evidence]\nreplicates = 50").publish()["changes"]["settings"] == ["evidence"]
    published.configure().build()
    assert "is current again" in published.vepcal("run", "--select", "release").stdout
    assert (published.latest().name, len(published.releases())) == (first, 2)


def test_a_missing_stale_or_edited_table_is_refused_by_name(published):
    with pytest.raises(VepcalError, match="alphamissense/evidence is stale"):
        publish(published.configure("[evidence]\nseed = 1").outputs())
    published.configure().outputs()["revel/shape"].tables["subsets"].write_bytes(b"")
    with pytest.raises(VepcalError, match="revel/shape is damaged"):
        publish(published.outputs())
    published.build()
    with pytest.raises(VepcalError, match="clinvar_raw is stale"):
        publish(published.write(invented_variants(seed=1)).outputs())
    shutil.rmtree(published.data / "staging")
    with pytest.raises(VepcalError, match="clinvar_raw is missing"):
        publish(published.outputs())
    assert len(published.releases()) == 1


@pytest.mark.revel_only
def test_a_release_reports_what_changed(project):
    rows = invented_variants(605)
    rows.loc[4, "label"] = "Conflicting_interpretations_of_pathogenicity"
    first = project.write(rows[:600]).publish()
    rows.loc[[0, 1, 4], "label"] = ["Benign", "VUS", "Conflicting_classifications_of_pathogenicity"]
    rows.loc[3, "label"] = "Likely pathogenic"
    changes = project.write(rows.drop(2)).publish()["changes"]
    assert [changes[kind] for kind in ("added", "removed", "reclassified")] == [5, 2, 1]
    assert (changes["since"], changes["removed_as_uncertain_or_conflicting"]) == (first["release"]["id"], 1)
    assert changes["predictors"]["revel"]["auroc"]["before"] == first["predictors"]["revel"]["auroc"]
    listed = pd.read_csv(project.latest() / "tables/changes.csv").set_index("variant")
    assert listed.loc["1:1001:C:T"].tolist() == ["removed", "benign", "uncertain", "GENE1", "R3W"]


@pytest.mark.parametrize(
    ("shrunk", "measure"),
    [
        pytest.param(lambda rows: rows[:470], "cohort size", marks=pytest.mark.revel_only),
        pytest.param(
            lambda rows: rows.assign(REVEL=rows["REVEL"][:470]),
            "coverage of revel",
            marks=pytest.mark.revel_only,
        ),
        (lambda rows: rows.drop(columns="REVEL"), "coverage of revel"),
    ],
)
def test_a_sudden_drop_blocks_until_it_is_accepted_once(published, shrunk, measure):
    first = published.result()["release"]["id"]
    with pytest.raises(VepcalError, match=f'{measure} fell.*accept_drop_from = "{first}"'):
        published.write(shrunk(invented_variants())).publish(after=VARIANTS)
    assert published.releases() == [first]
    published.configure(f'[history]\naccept_drop_from = "{first}"').publish()
    with pytest.raises(VepcalError, match="cohort size fell"):
        published.write(shrunk(invented_variants())[:100]).publish(after=VARIANTS)


@pytest.mark.revel_only
def test_a_drop_in_one_class_or_with_another_file_warns(published):
    rows = invented_variants()
    rows = rows[(rows["label"] == "Benign") | (rows.index < 330)]
    for name, kept, fallen in (
        ("variants", rows, "the pathogenic class"),
        ("february", rows[:200], "cohort size"),
    ):
        result = (
            published.write(kept, f"{name}.csv").configure(source=TABLE.replace("variants", name)).publish()
        )
        [check] = [check for check in result["checks"] if check["name"] == "nothing_else_shrank"]
        assert not check["passed"]
        assert fallen in check["description"]


@pytest.mark.revel_only
def test_a_release_from_another_file_does_not_disarm_the_guard(published):
    first = published.result()["release"]["id"]
    rows = invented_variants()
    published.write(rows[:300], "dated.csv").configure(source=TABLE.replace("variants", "dated")).publish()
    with pytest.raises(VepcalError, match=f'cohort size fell by 50%.*accept_drop_from = "{first}"'):
        published.write(rows[:300]).configure().publish(after=VARIANTS)


@pytest.mark.revel_only
def test_a_drop_that_the_settings_ask_for_does_not_block(published):
    assert published.configure('[cohort]\ngenes = ["GENE1"]').publish()["changes"]["removed"] == 540


@pytest.mark.revel_only
def test_a_newer_format_is_refused_by_name(published):
    pointer = published.data / "latest.json"
    pointer.write_text(json.dumps(json.loads(pointer.read_text()) | {"format": 2}))
    with pytest.raises(VepcalError, match=r"latest\.json has format 2"):
        published.publish()


@pytest.mark.usefixtures("events_in_memory")
@pytest.mark.revel_only
def test_a_failed_write_leaves_the_last_release_whole(published, monkeypatch):
    before = contents(published.data / "releases")

    def disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(publishing, "json_text", disk_full)
        run = published.write(invented_variants(seed=1)).vepcal("run")
    assert (run.exit_code, "No space left" in run.stderr, "Traceback" in run.output) == (1, True, False)
    assert contents(published.data / "releases") == before
    assert published.vepcal("run", "--select", "release").exit_code == 0
    assert len(published.releases()) == 2


def start(project):
    return subprocess.Popen([VEPCAL, "run"], env=project.environment, stdout=subprocess.DEVNULL)


@pytest.mark.revel_only
def test_two_runs_at_once_publish_one_release(project):
    runs = [start(project), start(project)]
    assert [run.wait(300) for run in runs] == [0, 0]
    assert project.releases() == [project.result()["release"]["id"]]


@pytest.mark.service
@pytest.mark.revel_only
def test_a_run_killed_at_random_points_loses_nothing(project):
    began = time.monotonic()
    assert start(project).wait(300) == 0
    duration, chance = time.monotonic() - began, random.Random(0)
    first = project.latest()
    before = contents(first)
    for seed in range(1, 13):
        run = start(project.write(invented_variants(seed=seed)))
        if seed % 3:
            time.sleep(chance.uniform(0.2, 1) * duration)
        else:  # the narrow moment in which the release itself is half written
            while run.poll() is None and not set(project.data.glob("drafts/*/figures/*")):
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.05))
        run.kill()
        run.wait()
        assert contents(first) == before
        assert project.result()["release"]["id"] == project.latest().name
        for name in project.releases():
            assert set(contents(project.data / "releases" / name)) >= set(before)
    assert start(project.write(invented_variants(seed=99))).wait(300) == 0
    assert project.latest() != first
