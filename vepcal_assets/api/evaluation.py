"""What `evaluate` and `open_release` return."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path, PurePosixPath

import pandas as pd
import pyarrow as pa

from vepcal_assets.errors import VepcalError, did_you_mean
from vepcal_assets.files.spreadsheet import read_csv
from vepcal_assets.storage.staging import read_parquet
from vepcal_assets.storage.store import Json

_FRAME = 'sandbox="allow-scripts" style="width: 100%; height: 80vh; border: 0"'


@dataclass(frozen=True)
class Document:
    """A file of a release that a notebook can show."""

    content: bytes = field(repr=False)

    def save(self, path: str | Path) -> None:
        Path(path).expanduser().write_bytes(self.content)


class Figure(Document):
    def _repr_svg_(self) -> str:
        return self.content.decode()


class Report(Document):
    def _repr_html_(self) -> str:
        # Without a base, the report's links to its own sections would load the notebook's page in the frame.
        page = self.content.decode().replace("<head>", '<head><base href="about:srcdoc">', 1)
        return f'<iframe title="Report" {_FRAME} srcdoc="{escape(page)}"></iframe>'


class Folder[Item](Mapping[str, Item]):
    """The files of one folder of a release by name, each read when it is asked for."""

    def __init__(self, files: Mapping[str, bytes], folder: str, read: Callable[[bytes], Item]) -> None:
        inside = sorted(name for name in files if name.startswith(f"{folder}/"))
        self._files = {PurePosixPath(name).stem: files[name] for name in inside}
        self._folder, self._read = folder, read

    def __getitem__(self, name: str) -> Item:
        if name not in self._files:
            raise KeyError(f"{name!r} is not among the {self._folder}.{did_you_mean(str(name), self._files)}")
        return self._read(self._files[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __repr__(self) -> str:
        return f"<{self._folder}: {', '.join(self._files)}>"


class Evaluation:
    """A release held in memory, or as much of one as was selected. `result` is its result.json."""

    def __init__(self, result: Json, files: Mapping[str, bytes]) -> None:
        self.result = result
        self._files = files

    @cached_property
    def variants(self) -> pd.DataFrame:
        """The cohort: a row for each variant, with its label, its flags and a score for each predictor."""
        return read_parquet(pa.BufferReader(self._files["variants.parquet"]))

    @property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """Each table by its file's name, such as "revel_calibration_bins"."""
        return Folder(self._files, "tables", _table)

    @property
    def figures(self) -> Mapping[str, Figure]:
        """Each SVG figure by its file's name, such as "revel_calibration"."""
        return Folder(self._files, "figures", Figure)

    @property
    def report(self) -> Report:
        """The whole report, as one page of HTML."""
        if "report.html" not in self._files:
            raise VepcalError("The report needs every asset. Call evaluate without select.")
        return Report(self._files["report.html"])

    @property
    def warnings(self) -> pd.DataFrame:
        """The failed checks and what to do about each, without the studies' findings that did not recur."""
        failed = [check for check in self.result["checks"] if not (check["passed"] or check.get("of_study"))]
        return pd.DataFrame(failed, columns=["asset", "name", "description", "advice"])

    def __repr__(self) -> str:
        release, cohort = self.result["release"], self.result["cohort"]
        return (
            f"<vepcal evaluation of {', '.join(self.result['predictors'])} "
            f"on {cohort['pathogenic']:,} pathogenic and {cohort['benign']:,} benign "
            f"{'SIMULATED ' if release['simulated'] else ''}variants; warnings: {len(self.warnings)}>"
        )

    def _repr_html_(self) -> str:
        from vepcal_assets.api.notebook import summary  # the report's modules are slow to import

        return summary(self.result, self.tables, {name: one.content for name, one in self.figures.items()})


def _table(content: bytes) -> pd.DataFrame:
    """Earlier versions stored a table that had nothing in it as an empty file."""
    return read_csv(content) if content else pd.DataFrame()


def files_in(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
