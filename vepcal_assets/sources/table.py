"""A user's own table of labelled, scored variants."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Columns
from vepcal_assets.annotation.effects import matching
from vepcal_assets.annotation.headers import EFFECT_HEADERS, find_effect_columns, named
from vepcal_assets.annotation.lists import as_cells, same_numbers
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.annotation.rows import decided, described, scores_of_rows
from vepcal_assets.annotation.scores import ScoreColumn, Scores
from vepcal_assets.cohort.labels import in_usual_words
from vepcal_assets.config.assemblies import Assembly, one_assembly
from vepcal_assets.config.predictors import Predictor, plain_name
from vepcal_assets.config.sections import Source
from vepcal_assets.config.settings import Settings
from vepcal_assets.files.cells import as_arrow, as_text, parse_scores
from vepcal_assets.files.commas import Commas, comma_signs
from vepcal_assets.files.faults import Faults
from vepcal_assets.files.keys import KEY_HEADERS, Keys, allele_names, find_column, find_columns, find_keys
from vepcal_assets.files.opening import open_table
from vepcal_assets.files.table import Table
from vepcal_assets.sources.raw import Manifest, Snapshot, as_raw, score_column
from vepcal_assets.storage.store import Store

SECTION = "[source.columns]"
_SAMPLE_ROWS = 2000
_NUMBERS = r"^[-+.,;&|e\d]*\d[-+.,;&|e\d]*$"
HEADERS: dict[str, list[tuple[str, ...]]] = {
    "label": [
        (
            *("label", "clnsig", "clin_sig", "clinvar_clnsig", "clinical_significance", "significance"),
            *("classification", "germline_classification"),
        ),
        ("class", "pathogenic", "is_pathogenic", "clinvar"),
        ("acmg_classification", "acmg_class", "final_classification", "assertion"),
    ],
    "review_status": [
        ("review_status", "CLNREVSTAT", "clinvar_review", "germline_review_status"),
        ("stars",),
    ],
    "frequency": [("frequency", "allele_frequency", "AF", "MAF"), ("gnomad_af",)],
    "clinvar_id": [("clinvar_id", "clinvar_variation_id"), ("VariationID",)],
}


@dataclass(frozen=True)
class Labelled:
    rows: pd.DataFrame  # with the raw schema's columns that the table has, indexed by the file's row numbers
    label_header: str
    assembly: Assembly | None  # where the table says
    passed_over: dict[str, str]  # predictor -> a header that may be its own, but is too vague to be sure
    unused: list[str]  # the headers of numeric columns that were not read


def load(settings: Settings, store: Store, *, cache_if_down: bool = False) -> Snapshot:
    return read_tables(settings.source, [p for p in settings.panel if not p.indexed], store)


def read_tables(source: Source, predictors: Sequence[Predictor], store: Store) -> Snapshot:
    chosen, faults, tables = source.columns.model_dump(exclude_none=True), Faults(), []
    for path in source.path:
        with faults.noting():
            tables.append(
                read_labelled(path, predictors, chosen=chosen, section=SECTION, prefer=source.assembly)
            )
    faults.raise_any()
    claims = {str(path): table.assembly for path, table in zip(source.path, tables, strict=True)}
    origins = [
        f"column {t.label_header!r} of {path.name}" for path, t in zip(source.path, tables, strict=True)
    ]
    assembly = one_assembly(claims | {"assembly under [source]": source.assembly})
    for table in tables:
        table.rows["significance"] = in_usual_words(table.rows["significance"], source.labels)
    records = pa.concat_tables([as_raw(table.rows) for table in tables], promote_options="default")
    notes = {
        f"Column {header!r} could be one of several scores. If it is {name}, add [predictors.{name}]."
        for table in tables
        for name, header in table.passed_over.items()
    }
    if unused := [header for table in tables for header in table.unused] * source.all_predictors:
        notes.add(
            f"These numeric columns match no predictor of the catalogue, and were not used: "
            f"{', '.join(map(repr, dict.fromkeys(unused)))}. To study one, add [predictors.NAME]."
        )
    return Snapshot(
        records,
        Manifest(
            source="table",
            origin=" and ".join(origins),
            assembly=assembly,
            records=len(records),
            checksums=store.checksums(source.path),
            curated=True,
            credit="Labels and variants from the user's own table, on the terms of its sources.",
        ),
        " ".join(sorted(notes)) or None,
    )


def read_labelled(
    path: Path,
    predictors: Sequence[Predictor],
    *,
    chosen: Mapping[str, str],
    section: str,
    prefer: Assembly | None,
    needs_scores: bool = True,
) -> Labelled:
    """Reads one table, and reports all its faults together.

    `chosen` holds the headers that the user gave under `section` of the settings.
    """
    usual = [name for groups in HEADERS.values() for names in groups for name in names]
    table = open_table(
        path,
        [
            *usual,
            *KEY_HEADERS,
            *EFFECT_HEADERS,
            *chosen.values(),
            *(h for p in predictors for h in p.headers),
        ],
    )
    faults = Faults()
    columns = find_columns(table, HEADERS, chosen, section, faults)
    with faults.noting():  # which repeats any fault of the labels' column, and a repeat is shown once
        if not find_column(table, "label", HEADERS["label"], chosen, section):
            raise table.lacks("column of labels", f"label under {section}", like=HEADERS["label"][0])
    keys = Keys(table, {}, None)
    with faults.noting():
        keys = find_keys(table, chosen=chosen, section=section, prefer=prefer)
    effects = Columns()
    with faults.noting():
        effects = find_effect_columns(table, chosen, f"{{role}} under {section}")
    scores = _score_columns(table, predictors, faults, needs_scores)

    cells = pd.DataFrame()
    with faults.noting():
        cells = table.read(
            {*columns.values(), *keys.columns.values(), *effects.headers, *(header for header, _ in scores)}
        )
    if cells.empty:
        faults.raise_any()
    rows, assembly = keys.parse(cells), None
    with faults.noting():
        assembly = keys.stated_assembly(rows)
    parse = partial(parse_scores, path, decimal_comma=table.decimal_comma)
    for role, header in columns.items():
        if role == "frequency":
            with faults.noting():
                rows[role] = parse(cells[header], limits=(0, 1))
        else:
            rows["significance" if role == "label" else role] = as_text(as_arrow(cells[header]), cells.index)
    for header, predictor in scores:
        with faults.noting():
            parsed = parse(cells[header], damaging=predictor.damaging, limits=predictor.limits)
            rows[score_column(predictor.key)] = parsed
    faults.raise_any()
    if "protein_change" in rows:
        rows["protein"] = _accessions(rows)
    if effects.of_effects or effects.of_marks:
        rows = rows.assign(**_as_graded(effects, table, cells, rows, scores))
    unscored = [predictor for predictor in predictors if score_column(predictor.key) not in rows]
    return Labelled(
        rows, columns["label"], assembly, _vague_headers(table, unscored), _numeric_headers(table, cells)
    )


def _numeric_headers(table: Table, read: pd.DataFrame) -> list[str]:
    """The other columns whose first filled cells are mostly numbers, or lists of them."""
    others = [header for header in table.columns if header not in read and not named([header], KEY_HEADERS)]
    first = next(table.batches(others), pd.DataFrame()).head(_SAMPLE_ROWS) if others else pd.DataFrame()
    filled = {str(header): as_arrow(cells).drop_null() for header, cells in first.items()}
    return [h for h, cells in filled.items() if matching(cells, _NUMBERS).sum() * 2 > len(cells)]


def _vague_headers(table: Table, predictors: Sequence[Predictor]) -> dict[str, str]:
    vague = {plain_name(name): p.name for p in predictors for name in (p.key, *p.vague_columns)}
    return {vague[plain_name(column)]: column for column in table.columns if plain_name(column) in vague}


def _score_columns(
    table: Table, predictors: Sequence[Predictor], faults: Faults, needs_scores: bool
) -> list[tuple[str, Predictor]]:
    found = []
    all_optional = all(predictor.optional for predictor in predictors)
    for predictor in predictors:
        option = f"column under [predictors.{predictor.name}]"
        with faults.noting():
            if needs_scores:
                header = table.find(predictor.headers, chosen=predictor.column, option=option)
            else:  # the chosen header is the source's, which this table need not share
                usual = predictor.model_copy(update={"column": None}).headers
                header = table.find_first([predictor.headers, usual], option="a table that has only one")
            if header:
                found.append((header, predictor))
            elif needs_scores and not predictor.optional:
                raise table.lacks(f"column of {predictor.title} scores", option, like=predictor.headers)
    names = [name for predictor in predictors for name in predictor.headers]
    if needs_scores and predictors and all_optional and not table.has_any(names):
        titles = " or ".join(p.title for p in predictors) if len(predictors) < 3 else "catalogue predictors'"
        faults.add(
            table.lacks(f"column of {titles} scores", "column under [predictors.NAME]", like=names[:10])
        )
    return found


def _as_graded(
    columns: Columns,
    table: Table,
    cells: pd.DataFrame,
    rows: pd.DataFrame,
    scores: Sequence[tuple[str, Predictor]],
) -> dict[str, Any]:
    """Each row's consequence, protein change and scores, by the transcript that decides its variant."""
    found: dict[str, Any] = {}
    variants = positions = np.arange(len(rows))
    if columns.by_transcript and "pos" in rows:
        variants = same_numbers(as_arrow(allele_names(rows)))
    under = cache(lambda header: as_cells(as_arrow(cells[str(header)])))
    reading = Reading(columns, under, len(cells), variants)
    distinct = np.count_nonzero(variants == positions)
    if columns.lists or columns.other_consequences or len(reading.lines) > distinct:
        own = {predictor.key: _scores(reading, table, header, predictor) for header, predictor in scores}
        decision = decided(reading, own)
        found = {score_column(p.key): scores_of_rows(decision, p.key, p.damaging) for _, p in scores}
        consequences, changes = described(reading, decision)
    else:  # each variant has one transcript, so there is nothing to decide
        consequences, changes = reading.consequences, reading.changes
    if "protein_change" in rows:
        changes = pc.coalesce(changes, as_arrow(rows["protein_change"]))
    return found | {
        "consequence": as_text(consequences, cells.index),
        "protein_change": as_text(changes, cells.index),
    }


def _scores(reading: Reading, table: Table, header: str, predictor: Predictor) -> Scores:
    cells = reading.cells(header)
    commas = Commas.meant_by(comma_signs(cells), predictor.limits, decimal_comma=table.decimal_comma)
    column = ScoreColumn.of(header, predictor.key, predictor.damaging, predictor.limits)
    return Scores.of(column, reading.spread(header, commas.resolved(cells)[0]))


def _accessions(rows: pd.DataFrame) -> pd.Series[str]:
    """The accession in a change such as "Q96NU1:R28Q" is the one that its position refers to."""
    changes = rows["protein_change"]
    prefixes = changes.where(changes.str.contains(":", regex=False)).str.replace(":.*", "", regex=True)
    return prefixes.fillna(rows["protein"]) if "protein" in rows else prefixes
