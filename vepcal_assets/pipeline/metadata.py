"""What the Dagster UI shows of an asset or a check. Users' text goes only where it is not Markdown."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import dagster as dg
import pyarrow.parquet as pq

from vepcal_assets.assets.step import Step
from vepcal_assets.checks.check import Check, Verdict
from vepcal_assets.config.declared import declared_values
from vepcal_assets.config.settings import Settings
from vepcal_assets.pipeline.announcement import report_url
from vepcal_assets.release.publishing import OFFENDING_ROWS
from vepcal_assets.release.report import words
from vepcal_assets.release.result import PredictorResult, Result
from vepcal_assets.stats.rounding import threshold_text
from vepcal_assets.storage.releases import Release
from vepcal_assets.storage.staging import PREVIEW_ROWS, Staged
from vepcal_assets.storage.store import Json, Store, strict_json

PREVIEW_COLUMNS = 20
CHECK_TABLE_WIDTH = 70  # characters that fit on a check's page in a window of 1440 pixels
Metadata = dict[str, Any]


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is, with no link, image or HTML.

    >>> print(markdown_text("![x](http://a.b) is 0.5"))
    !\\[x\\](http:\\/\\/a.b) is 0.5
    """
    return re.sub(r"[\\`*_\[\]<>&~|#@$/]|(?<=www)\.", r"\\\g<0>", " ".join(text.split()), flags=re.IGNORECASE)


def plain_text(markdown: str) -> str:
    return re.sub(r"\\(.)", r"\1", markdown)


def _rounded(value: Any, digits: int = 5) -> Any:
    """Dagster shows every digit, and nothing at all for an unbounded number."""
    if isinstance(value, float) and abs(value) == float("inf"):
        return "unbounded"
    value = strict_json(value)
    if not isinstance(value, float):
        return value
    # Digits before the point are kept, as a count may come as a float.
    return float(round(value) if abs(value) >= 10**digits else f"{value:.{digits}g}")


def _cell(column: str, value: Any) -> Any:
    if isinstance(value, list):
        return " ".join(map(str, value))
    # A threshold is rounded by its asset, which knows the stricter side, or not at all.
    return _rounded(value, 17 if "threshold" in column else 3)


def _table(rows: Sequence[Mapping[Any, Any]]) -> dg.TableMetadataValue:
    records = [dg.TableRecord({name: _cell(name, cell) for name, cell in row.items()}) for row in rows]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in rows[0]]))


def _figure(svg: bytes) -> dg.MarkdownMetadataValue:
    return dg.MetadataValue.md(f"![figure]({words.data_uri(svg)})")


def _settings(values: Json) -> Metadata:
    return {"settings": dg.MetadataValue.json(strict_json(values))}


def of_output(step: Step, staged: Staged, *, simulated: bool) -> Metadata:
    shown = staged.headline | {"notice": staged.notice, "skipped": staged.skipped}
    metadata: Metadata = {"data": "simulated"} if simulated else {}
    metadata |= {name: _rounded(value) for name, value in shown.items() if value is not None}
    for position, name in enumerate(staged.figures):
        metadata[f"figure: {name}" if position else "figure"] = _figure(staged.figure(name))
    for position, (name, path) in enumerate(staged.tables.items()):
        with pq.ParquetFile(path, pre_buffer=False) as file:  # or a preview reads the whole file
            count, declared = file.metadata.num_rows, step.tables[name]
            names = [column for column in declared if column in file.schema_arrow.names]
            if position == 0:
                columns = [dg.TableColumn(n, declared[n].type, declared[n].meaning) for n in names]
                metadata |= {"dagster/column_schema": dg.TableSchema(columns), "dagster/row_count": count}
            rows = staged.previews.get(name)
            if rows is None and count and (position == 0 or count <= PREVIEW_ROWS):
                rows = next(file.iter_batches(PREVIEW_ROWS, columns=names[:PREVIEW_COLUMNS])).to_pylist()
        if rows:
            title = name if count <= PREVIEW_ROWS else f"{name} (first {len(rows)} rows)"
            metadata[f"table: {title}"] = _table(rows)
    return (
        metadata
        | _settings(declared_values(step.settings))
        | {"folder": dg.MetadataValue.path(staged.folder)}
    )


def of_verdict(check: Check, verdict: Verdict) -> Metadata:
    metadata = {"observed": _rounded(verdict.observed), "required": verdict.required}
    if not verdict.passed:
        metadata["kind"] = check.kind.value
        metadata["what it means"] = dg.MetadataValue.text(check.advice)
        if check.of_study:
            metadata["no warning"] = "A study's finding did not recur. No threshold rests on it."
    if len(verdict.offending):
        metadata |= _offending(verdict.offending.head(OFFENDING_ROWS).to_dict("records"))
    return metadata


def _offending(rows: Sequence[Mapping[Any, Any]]) -> Metadata:
    """A wider table would push the page's text and buttons off the screen. Markdown opens in a dialog."""
    names = list(rows[0])
    cells = [
        ["" if (cell := _cell(name, row[name])) is None else str(cell) for name in names] for row in rows
    ]
    # A cell wraps between words, and its padding is about two characters.
    widths = (max(map(len, " ".join(column).split())) + 2 for column in zip(names, *cells, strict=True))
    fitting = max(1, sum(width <= CHECK_TABLE_WIDTH for width in accumulate(widths)))
    shown: Metadata = {
        "rows that offend": _table([{name: row[name] for name in names[:fitting]} for row in rows])
    }
    if fitting < len(names):
        lines = (" | ".join(map(markdown_text, line)) for line in (names, ["---"] * len(names), *cells))
        shown["rows that offend, in full"] = dg.MetadataValue.md("\n".join(f"| {line} |" for line in lines))
    return shown


def _thresholds(found: PredictorResult) -> dict[str, str | None]:
    cuts, damaging = found.shown(), found.predictor.damaging
    return {
        level: None if (cut := cuts.get(int(level))) is None else threshold_text(cut, int(level), damaging)
        for level in words.LEVELS
    }


def _narrow(row: Mapping[str, Any]) -> dict[str, Any]:
    """A predictor's thresholds in one cell, since a column for each level is too wide for the page."""
    cuts = ", ".join(f"{level}:\N{NO-BREAK SPACE}{row[level]}" for level in words.LEVELS if row[level])
    return {"predictor": row["predictor"], "auroc": row["auroc"], "thresholds": cuts or "none"}


def of_release(result: Result, settings: Settings, outcome: str) -> Metadata:
    release = Release(Store(settings.data_dir), result.release.id)
    failed = [
        {"check": f"{check.asset} {check.name}. {check.description} {check.advice}"}
        for check in result.failed_checks
    ]
    predictors = [
        {"predictor": name, "auroc": found.auroc, **_thresholds(found)}
        for name, found in result.predictors.items()
    ]
    to_plot = {
        f"{row['predictor']} {'auroc' if name == 'auroc' else f'threshold {name}'}": _rounded(float(value))
        for row in predictors
        for name, value in row.items()
        if name != "predictor" and value is not None
    }
    return {
        **({"data": "simulated"} if result.release.simulated else {}),
        "id": release.id,
        "outcome": outcome,
        "report": dg.MetadataValue.url(report_url(settings, release.id)),
        "failed checks": len(failed),
        "warnings": len(result.warnings),
        **({"table: failed checks": _table(failed)} if failed else {}),
        "table: predictors": _table([_narrow(row) for row in predictors]),
        "figure": _figure(release.file("figures/comparison.svg").read_bytes()),
        "report file": dg.MetadataValue.path(release.folder / "report.html"),
        "variants": result.cohort.pathogenic + result.cohort.benign,
        **_settings(result.release.settings),
        **to_plot,
    }
