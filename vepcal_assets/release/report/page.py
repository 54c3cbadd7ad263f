"""report.html: one page that needs no other file, and reads without its script."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from vepcal_assets.assets import studies
from vepcal_assets.checks import standing
from vepcal_assets.cohort.labels import is_likely
from vepcal_assets.release.report import conclusion, judged, lookup, pairs, settings, words
from vepcal_assets.release.report.reach import reaches
from vepcal_assets.release.result import SERIOUS_NOTICES, PredictorResult, Result
from vepcal_assets.stats.points import LEVELS
from vepcal_assets.storage.staging import read_parquet
from vepcal_assets.storage.store import Json


class _CompiledTemplates(jinja2.BytecodeCache):
    """Compiling takes ten times as long as rendering, so a process does it once."""

    _stored: dict[str, bytes] = {}

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        bucket.bytecode_from_string(self._stored.get(bucket.key, b""))

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        self._stored[bucket.key] = bucket.bytecode_to_string()


def render(result: Result, tables: lookup.Tables, figures: Mapping[str, bytes], variants: Path) -> str:
    """`tables` and `figures` are the release's, by file name."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        bytecode_cache=_CompiledTemplates(),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    filters = "number percent ratio count cell score signed chance counted listed sentence"
    environment.filters |= {name: getattr(words, name) for name in filters.split()} | {"labelled": _labelled}

    def rows(table: str, most: int | None = None, **equal: object) -> list[Json]:
        found = tables.get(table, pd.DataFrame(columns=list(equal)))
        for column, value in equal.items():
            found = found[found[column] == value]
        return [{str(name): cell for name, cell in row.items()} for row in found[:most].to_dict("records")]

    predictors = conclusion.ranked(result)
    genes, levels = lookup.gene_names(predictors, tables), _levels(predictors, tables)
    reach, own_reach = reaches(result, variants, len(genes))
    script = "\n".join(_source(name) for name in ("report.js", "card.js", "lookup.js"))
    environment.globals |= {
        **dict(result),
        "result": result,
        "predictors": predictors,
        "best": next(iter(predictors)),
        "performance": {row.predictor: row for row in result.comparison.performance},
        "gaps": pairs.gaps(result.comparison.pairs, list(predictors)),
        "standings": pairs.standings,
        "reach": reach,
        "own_reach": own_reach,
        "genes": genes,
        "levels": levels,
        "tables": tables.keys(),
        "rows": rows,
        # The chart module has escaped whatever text a figure holds.
        "figures": {name: Markup(svg.decode()) for name, svg in figures.items()},
        "gene_data": lookup.lookup_data(result, tables, genes, levels, own_reach) if len(genes) else {},
        "gene_test": lookup.gene_test,
        "has_likely": any(
            map(is_likely, read_parquet(variants, ["significance"])["significance"].dropna().unique())
        ),
        "conclusion": conclusion,
        "tally_of_studies": studies.tally,
        "serious_notices": SERIOUS_NOTICES,
        "words": words,
        "settings": settings,
        "judged": judged,
        "standing": standing,
        "style": Markup(_source("report.css")),
        "script": Markup(script),
        "script_hash": Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    }
    return environment.get_template("report.html").render()


def _source(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")


def _levels(predictors: Mapping[str, PredictorResult], tables: lookup.Tables) -> list[int]:
    """The columns of a table of thresholds. Very strong evidence is rare, so it has one only if reached."""
    reached = {points for points in LEVELS if abs(points) < 8}
    for name, found in predictors.items():
        reached |= found.evidence.reached.keys()
        for given in filter(None, (found.evidence.published, found.evidence.lab)):
            reached |= set(map(int, given.thresholds))
        if judged.offers_gene_thresholds(found):
            by_gene = tables[f"{name}_gene_thresholds"]
            reached |= {points for points in LEVELS if by_gene[f"threshold_{points:+}"].notna().any()}
    return sorted(reached)


def _labelled(body: Markup, headings: Sequence[str]) -> Markup:
    """A table's rows with its heading on each cell, which a narrow screen shows in place of the header."""
    labels = [escape(heading) for heading in headings]
    marked = []
    for row in str(body).split("<tr"):  # users' text is escaped by now, so every tag is a template's
        start, *cells = re.split(r"<(?=t[dh][ >])", row)
        pairs = zip(cells, labels if cells else [], strict=True)
        marked.append(start + "".join(f'<{cell[:2]} data-label="{label}"{cell[2:]}' for cell, label in pairs))
    return Markup("<tr".join(marked))
