"""From the raw records and a curated table to the selected variants."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from vepcal_assets.annotation.effects import UNREADABLE, consequence_effect
from vepcal_assets.assets.raw import RAW, manifest_of
from vepcal_assets.assets.step import Inputs
from vepcal_assets.cohort import flags, labels
from vepcal_assets.cohort.curation import Curation, curate
from vepcal_assets.cohort.funnel import CARRIED, Selection, select
from vepcal_assets.cohort.placement import Placer
from vepcal_assets.config.assemblies import one_assembly
from vepcal_assets.config.settings import DEFAULT_PREDICTORS
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import streams
from vepcal_assets.sources.curated import read_curated
from vepcal_assets.sources.raw import FEW_VALUES, RAW_COLUMNS, score_column
from vepcal_assets.storage.staging import read_parquet, read_rows


@dataclass(frozen=True)
class Records:
    """What the cohort needs to know of all the records, which are too many to keep in memory."""

    count: int
    curated: int | None  # how many are rows of a curated table, if there is one
    absent: dict[str, str]  # the default predictors that they lack, each with a sentence
    disease_genes: flags.DiseaseGenes
    unknown_terms: pd.DataFrame


def select_records(inputs: Inputs, placer: Placer | None) -> tuple[Selection, Records]:
    raw, absent = _read_raw(inputs)
    completed = partial(_completed, inputs[RAW].tables["records"])
    if inputs.settings.cohort.curated or raw["pos"].isna().all():
        raw = completed(raw)
    curation = _curated(raw, inputs, placer)
    raw = curation.records
    from_source = {p.name: p.damaging for p in inputs.settings.panel if p.name in raw}
    with ThreadPoolExecutor(1) as pool:
        disease_genes = pool.submit(flags.genes_with_disease, raw, placer)
        unknown_terms = pool.submit(_unknown_terms, raw, manifest_of(inputs).is_public)
        selection = select(raw, inputs.settings.cohort, from_source, completed)
    selection.excluded["overruled"] = curation.overruled
    selection.notes += curation.notes
    return selection, Records(
        count=len(raw) + curation.overruled,
        curated=int(raw["curated"].sum()) if "curated" in raw else None,
        absent=absent,
        disease_genes=disease_genes.result(),
        unknown_terms=unknown_terms.result(),
    )


def _completed(path: Path, records: pd.DataFrame) -> pd.DataFrame:
    """Some of the records that `_read_raw` gave, with the columns that it left out."""
    if set(CARRIED) <= set(records):
        return records
    carried = read_rows(path, CARRIED, records.index.to_numpy()).set_axis(records.index)
    return pd.concat([records, carried], axis="columns")[list(dict.fromkeys([*RAW_COLUMNS, *records]))]


def _read_raw(inputs: Inputs) -> tuple[pd.DataFrame, dict[str, str]]:
    """The records, with a column for each predictor that they score, and the default ones that they lack.

    The `CARRIED` columns are left out, as they would be most of the memory.
    """
    settings, path = inputs.settings, inputs[RAW].tables["records"]
    offered = pq.read_schema(path).names
    from_source = [predictor for predictor in settings.panel if predictor.is_in_source]
    names = {score_column(p.key): p for p in from_source if score_column(p.key) in offered}

    def read(name: str) -> pd.DataFrame:
        return read_parquet(path, [name], read_dictionary=FEW_VALUES, pre_buffer=False)

    # A column at a time, since each takes several times its size while it is converted.
    wanted = [name for name in (*RAW_COLUMNS, *names) if name not in CARRIED]
    raw = pd.concat(streams.in_threads(read, wanted), axis="columns")
    raw = raw.rename(columns={column: predictor.name for column, predictor in names.items()})
    absent = {}
    for predictor in from_source:
        if predictor.name not in raw or raw[predictor.name].isna().all():
            absent[predictor.name] = f"The source has no {predictor.title} scores."
            if not predictor.optional or len(absent) == sum(not p.combine for p in settings.panel):
                origin = manifest_of(inputs).origin
                raise VepcalError(
                    f'There are no {predictor.title} scores beside {origin}. Give them as file = "..." '
                    f"under [predictors.{predictor.name}], or study other predictors."
                )
    if len(absent) > len(DEFAULT_PREDICTORS):  # under all_predictors, for which one sentence will do
        absent = dict.fromkeys(absent, f"The source lacks {len(absent)} of the catalogue's predictors.")
    return raw.drop(columns=list(absent), errors="ignore"), absent


def _curated(raw: pd.DataFrame, inputs: Inputs, placer: Placer | None) -> Curation:
    path, assembly = inputs.settings.cohort.curated, manifest_of(inputs).assembly
    if path is None:
        return Curation(raw)
    from_source = [predictor for predictor in inputs.settings.panel if predictor.name in raw]
    table = read_curated(path, from_source, chosen={}, section="the usual header", prefer=assembly)
    one_assembly({path.name: table.assembly, "the source": assembly})
    rows = table.rows.rename(columns={score_column(p.key): p.name for p in from_source})
    if placer:
        raw, rows = map(placer.with_current_genes, (raw, rows))
    return curate(raw, rows, str(path))


def _unknown_terms(raw: pd.DataFrame, is_public: bool) -> pd.DataFrame:
    unknown: dict[tuple[str, str], Callable[[str], bool]] = {
        ("label", "significance"): lambda text: labels.classify(text) == "unknown_term",
        ("review status", "review_status"): lambda text: labels.stars(text) is None,
        ("consequence", "consequence"): lambda text: consequence_effect(text) == UNREADABLE,
    }
    panel = raw[raw["curated"]] if "curated" in raw else raw[:0]
    rows = [
        (field, text, count, is_public and not (panel[column] == text).any())
        for (field, column), is_unknown in unknown.items()
        for text, count in raw[column].value_counts().items()
        if is_unknown(str(text))
    ]
    types = {"field": "str", "value": "str", "records": "int64", "public": "bool"}
    return pd.DataFrame(rows, columns=list(types)).astype(types)
