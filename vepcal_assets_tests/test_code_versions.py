"""Which code a step's version covers."""

import configparser
import re
import shutil
from pathlib import Path

from vepcal_assets.assets.plan import plan
from vepcal_assets.config.settings import Settings
from vepcal_assets.release.publishing import release_version
from vepcal_assets.storage import store
from vepcal_assets.storage.store import ABOVE_THE_STEPS

CHECKOUT = Path(__file__).parents[1]


def test_it_leaves_out_only_layers_that_no_step_can_import():
    contracts = configparser.ConfigParser()
    contracts.read(CHECKOUT / "setup.cfg")
    layers = re.findall(r"\w+", contracts["importlinter:contract:layers"]["layers"])
    assert set(ABOVE_THE_STEPS) <= set(layers[: layers.index("assets")])


def test_the_reports_style_changes_the_release_and_no_step(tmp_path, monkeypatch, request):
    package = shutil.copytree(CHECKOUT / "vepcal_assets", tmp_path / "vepcal_assets")
    monkeypatch.setattr(store, "__file__", str(package / "storage/store.py"))
    settings = Settings.model_validate({"source": {"kind": "demo"}})

    def forget():
        store.code_version.cache_clear()
        store.step_code_version.cache_clear()

    def versions_after_an_edit(name):
        with (package / name).open("a") as file:
            file.write("\n")
        forget()
        return plan(settings)[-1].version, release_version(settings, plan(settings))

    request.addfinalizer(forget)
    css = "release/report/templates/report.css"
    first, styled, computed = map(versions_after_an_edit, (css, css, "stats/points.py"))
    assert first[0] == styled[0] != computed[0]
    assert first[1] != styled[1] != computed[1]
