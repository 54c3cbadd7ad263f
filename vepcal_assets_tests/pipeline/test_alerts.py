import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import dagster as dg
import pytest

from vepcal_assets.assets import raw
from vepcal_assets.checks.check import Kind
from vepcal_assets.config.settings import load_settings
from vepcal_assets.errors import SettingsError
from vepcal_assets.pipeline import alerts
from vepcal_assets.pipeline.build import build_definitions
from vepcal_assets.pipeline.loading import load_definitions
from vepcal_assets.pipeline.outcome import FailedCheck, Outcome
from vepcal_assets.pipeline.webhook import Alert, body_for
from vepcal_assets_tests.pipeline.webhook import webhook
from vepcal_assets_tests.project import invented_variants

TEAMS = (
    "https://teams.example/powerautomate/automations/direct/workflows/1/triggers/manual/paths/invoke?sig=2"
)
SOUND = invented_variants(30).to_csv(index=False)
PATIENTS = {
    "a long row": (SOUND + "1,5,C,T,GENE1,R2W,Benign,0.1,0.1,Jane Doe,1970-01-01\n", "row"),
    "a short row": (SOUND + "Jane Doe,1970-01-01\n", "row"),
    "a name for a score": (SOUND + "1,5,C,T,GENE1,R2W,Benign,0.1,Jane Doe\n", "row"),
    "a quoted name": (SOUND + '1,5,C,T,GENE1,R2W,Benign,0.1,"Jane ""Doe"" O\'Neil"\n', "row"),
    "names for labels": (SOUND.replace("Benign", "Jane Doe"), "label"),
    "no header": ("Jane Doe,1970-01-01,Benign,0.5\nJane Doe,1970-01-01,Benign,0.5\n", "column"),
}


@pytest.fixture
def posts(project, monkeypatch):
    with webhook() as (url, posts):
        monkeypatch.setenv("VEPCAL_WEBHOOK", url)
        yield posts


def test_the_webhook_hears_of_failed_checks_and_failed_runs_only(project):
    with webhook() as (url, posts):
        hook = f'[schedule]\nwebhook = "{url}"\n[predictors.revel.checks]\n'
        project.configure(hook).build("revel/shape")
        assert project.vepcal("run", "--select", "revel/shape").exit_code == 0
        assert posts == []
        project.configure(hook + "min_mean_gap = 0.9").build()
        assert project.vepcal("run", "--select", "revel/shape,release").exit_code == 0
        assert project.write("label,REVEL\nP,x").vepcal("run", "--select", "clinvar_raw").exit_code == 1
    warned, failed = posts
    [check] = [check for check in warned["failed_checks"] if check["name"] == "mean_gap_is_wide"]
    assert (check["asset"], check["blocking"], check["kind"]) == ("revel/shape", False, Kind.FINDING)
    assert warned["release"] == project.latest().name
    assert "is not a number" in failed["errors"][0]
    assert not [
        path for path in project.data.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()
    ]


@pytest.mark.parametrize("case", PATIENTS)
@pytest.mark.usefixtures("events_in_memory")
def test_an_alert_names_the_file_and_the_cause_but_no_cell(project, posts, case):
    content, cause = PATIENTS[case]
    assert project.write(content).vepcal("run", "--select", "*missense_variants").exit_code == 1
    [post] = posts
    assert "variants.csv" in post["text"]
    assert cause in post["text"]
    assert not [cell for cell in ("Jane", "Doe", "Neil", "1970") if cell in json.dumps(post)]


@pytest.mark.usefixtures("events_in_memory")
def test_a_crash_is_reported_without_its_message(project, posts, monkeypatch):
    monkeypatch.setattr(raw, "snapshot_columns", lambda *_: float("Jane Doe"))
    assert "Jane Doe" in project.vepcal("run", "--select", "clinvar_raw").stderr
    assert "ValueError at test_alerts.py" in posts[0]["text"]
    assert "Jane" not in json.dumps(posts)


def test_warnings_are_grouped_by_kind_with_each_checks_advice_once(project):
    checks = [FailedCheck("a/evidence", "holds", Kind.THRESHOLDS, "It fell.", "Use another.")]
    checks += [
        FailedCheck(f"{name}/shape", "wide", Kind.FINDING, "It is narrow.", "Look.") for name in "abcde"
    ]
    alert = alerts.alert_of(load_settings(project.config), Outcome(failed_checks=checks), "1")
    assert alert.lines[1:] == [
        f"{Kind.THRESHOLDS}:",
        "- a/evidence holds: It fell.",
        "  Use another.",
        f"{Kind.FINDING}:",
        *(f"- {name}/shape wide: It is narrow." for name in "abc"),
        "- Also d/shape, e/shape.",
        "  Look.",
    ]


@pytest.mark.usefixtures("events_in_memory")
def test_the_serious_kind_comes_first(project, posts):
    variants = invented_variants()
    variants.loc[0, "label"] = "Unheard of"
    project.configure("[predictors.revel.checks]\nmin_mean_gap = 0.9").write(variants).vepcal(
        "run", "--select", "*revel/shape"
    )
    kinds = [check["kind"] for check in posts[0]["failed_checks"]]
    assert {Kind.INPUT, Kind.FINDING} <= set(kinds)
    assert kinds == sorted(kinds, key=list(Kind).index)
    assert all(check["advice"] for check in posts[0]["failed_checks"])


def test_slack_gets_text_that_mentions_nobody():
    body = body_for("https://hooks.slack.com/services/T/B/x", Alert(lines=["<!channel> & *co*"], run_id="1"))
    assert (set(body), body["mrkdwn"]) == ({"text", "mrkdwn"}, False)
    assert body["text"].startswith("&lt;!channel&gt; &amp; *co*\n")


def test_teams_gets_an_adaptive_card_of_plain_text():
    body = body_for(TEAMS, Alert(lines=["[a](http://b)"]))
    [attachment] = body["attachments"]
    assert (body["type"], attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    assert (attachment["content"]["type"], attachment["content"]["version"]) == ("AdaptiveCard", "1.2")
    assert attachment["content"]["body"][0]["inlines"] == [{"type": "TextRun", "text": "[a](http://b)"}]


@pytest.mark.parametrize("length", [1, 90, 99_999])
def test_a_long_alert_stays_under_the_limit_of_teams(length):
    sent = json.dumps(body_for(TEAMS, Alert(lines=["é" * length] * 500)))
    assert len(sent) < 28_000
    assert "has the rest" in sent


@pytest.mark.usefixtures("events_in_memory")
def test_a_command_tries_a_refused_alert_again(project, monkeypatch):
    with webhook([500]) as (url, posts):
        monkeypatch.setenv("VEPCAL_WEBHOOK", url)
        project.write("nothing").vepcal("run", "--select", "clinvar_raw")
    assert len(posts) == 1


@pytest.mark.usefixtures("events_in_memory")
def test_a_refused_alert_is_kept_for_the_next_run_and_the_address_is_never_shown(project, monkeypatch):
    with webhook([500] * 3) as (url, posts):
        monkeypatch.setenv("VEPCAL_WEBHOOK", url)
        refused = project.write("nothing").vepcal("run", "--select", "clinvar_raw").output
        assert posts == []
        for _ in range(2):
            assert project.write(SOUND).vepcal("run", "--select", "clinvar_raw").exit_code == 0
    [post] = posts
    assert "The vepcal run failed." in post["text"]
    gone = alerts.send(load_settings(project.config), Alert(lines=["x"]))
    assert "HTTP 500" in refused
    assert "webhook could not be reached" in gone
    assert "hunter2" not in refused + gone


def test_a_sensor_sends_a_kept_alert_until_it_is_taken(project, monkeypatch):
    with webhook([503, 429]) as (url, posts):
        monkeypatch.setenv("VEPCAL_WEBHOOK", url)
        settings = load_settings(project.config)
        sensor = build_definitions(settings).resolve_sensor_def("vepcal_unsent_alerts")
        assert "is kept" in alerts.send(settings, Alert(lines=["It failed."]))
        with pytest.raises(dg.Failure, match="HTTP 429"):
            sensor()
        sensor()
        sensor()
    [post] = posts
    assert post["text"].startswith("It failed.")


@pytest.mark.parametrize(("typo", "sentence"), [("[cohrot]", "Did you mean 'cohort'?"), ("[cohort", "TOML")])
def test_a_typo_in_the_settings_is_in_the_alert(project, monkeypatch, typo, sentence):
    monkeypatch.setenv("DAGSTER_HOME", str(project.folder))
    with webhook([500]) as (url, posts):
        project.configure(f'[schedule]\n# webhook = "old"\nwebhook = "{url}"\n{typo}')
        for _ in range(3):  # as the daemon does, a minute apart
            with pytest.raises(SettingsError):
                load_definitions(project.config)
        assert len(posts) == 1
        assert project.vepcal("run").exit_code == 2
    assert [sentence in post["text"] for post in posts] == [True, True]


def loads_in_a_run(config):
    load_definitions(config)


@mock.patch.dict(os.environ)
def test_a_run_says_what_to_press_only_after_an_edit_that_needs_it(project):
    load_definitions(project.configure("[predictors.revel]").config)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as run:
        run.submit(loads_in_a_run, project.configure("[predictors.revel]\ncutoffs = [0.3]").config).result()
        for edit in ("[predictors.alphamissense]", "[predictors.revel.checks]\nmin_mean_gap = 0.9"):
            with pytest.raises(SettingsError, match='press "Reload definitions"'):
                run.submit(loads_in_a_run, project.configure(edit).config).result()
