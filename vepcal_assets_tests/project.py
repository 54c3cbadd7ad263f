"""A folder with settings and invented variants, as a user would have it."""

import json
import os
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

from vepcal_assets.assets.plan import plan
from vepcal_assets.assets.step import Outputs
from vepcal_assets.cli import main
from vepcal_assets.config.settings import load_settings
from vepcal_assets.release.publishing import checked, gathered, publish
from vepcal_assets.storage.store import strict_json

TABLE = '[source]\nkind = "table"\npath = "variants.csv"\nassembly = "GRCh38"\n'
REVEL = "[predictors.revel]\n"
# Settings, never run, that call for every asset and every check.
EVERY_ASSET = {
    "source": {"kind": "myvariant"},
    "cohort": {"genes": ["BRCA1"], "curated": "panel.csv"},
    "holdout": {"earlier": "2020-01-01"},
    "predictors": {
        "alphamissense": {"file": "scores.tsv", "training": "seen.txt"},
        "revel": {"thresholds": "ours.tsv"},
        "sift": {},
    },
}
FORMAT_1 = Path(__file__).with_name("format_1.tar.xz")
VEPCAL = str(Path(sys.executable).with_name("vepcal"))


def invented_variants(count=600, seed=0):
    random = np.random.default_rng(seed)
    pathogenic = np.arange(count) % 3 == 0

    def scores():
        return np.where(pathogenic, random.beta(3, 1, count), random.beta(1, 3, count)).round(3)

    return pd.DataFrame(
        {
            "chrom": "1",
            "pos": 1000 + np.arange(count),
            "ref": "C",
            "alt": "T",
            "gene": [f"GENE{number % 10}" for number in range(count)],
            "protein_change": [f"R{number + 2}W" for number in range(count)],
            "label": np.where(pathogenic, "Pathogenic", "Benign"),
            "AlphaMissense": scores(),
            "REVEL": scores(),
        }
    )


@dataclass
class Project:
    folder: Path
    panel: str = ""  # for settings that list no predictor

    @property
    def config(self):
        return self.folder / "vepcal.toml"

    @property
    def data(self):
        return self.folder / "data"

    @property
    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"}
        # pytest's block on other hosts does not reach a child process, so it gets a proxy that is not there.
        offline = dict.fromkeys(("http_proxy", "https_proxy"), "http://127.0.0.1:9")
        return inherited | offline | {"no_proxy": "127.0.0.1,localhost", "VEPCAL_CONFIG": str(self.config)}

    def configure(self, more="", source=TABLE):
        quick = "" if "[evidence]" in more else "[evidence]\nreplicates = 100\n"
        panel = "" if "[predictors" in more else self.panel
        self.config.write_text(f"{source}\n{quick}{more}\n{panel}")
        return self

    def write(self, content, name="variants.csv"):
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (self.folder / name).write_text(text)
        return self

    def from_format_1(self):
        """Settings, invented variants and the data folder that commit 959ff76 wrote from them."""
        with tarfile.open(FORMAT_1) as archive:
            archive.extractall(self.folder, filter="data")
        return self

    def outputs(self):
        settings = load_settings(self.config)
        return Outputs(settings, plan(settings))

    def _needed_for(self, key):
        whole = self.outputs()
        steps = (
            one for one in whole.steps.values() if key in (None, one.key) or whole.depends_on(key, one.key)
        )
        return Outputs(whole.settings, list(steps))

    def build(self, key=None):
        """Materializes an asset with all that is upstream of it, or else every asset, without Dagster."""
        outputs = self._needed_for(key)
        return [outputs.materialize(one) for one in outputs.steps][-1]

    def result_of(self, key):
        """The part of result.json that an asset and those upstream of it make, which is much quicker."""
        self.build(key)
        outputs = self._needed_for(key)
        checks = [check for one in outputs.steps for check in checked(outputs, one)]
        return strict_json(gathered("unpublished", outputs, checks))

    def publish(self, after=None):
        """`after` is an asset whose blocking check is to fail, so that nothing further need be built."""
        self.build(after)
        publish(self.outputs())
        return self.result()

    def verdicts(self, key):
        return {check.name: verdict for check, verdict in self.outputs().verdicts(key)}

    def vepcal(self, *arguments):
        return CliRunner().invoke(main, [*arguments, "--config", str(self.config)], catch_exceptions=False)

    def releases(self):
        return sorted(folder.name for folder in self.data.glob("releases/*"))

    def latest(self):
        return self.data / "releases" / json.loads((self.data / "latest.json").read_text())["id"]

    def result(self):
        def refuse(constant):
            raise ValueError(f"{constant} is not strict JSON")

        return json.loads((self.latest() / "result.json").read_text(), parse_constant=refuse)
