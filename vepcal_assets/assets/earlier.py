"""earlier_release: what an earlier ClinVar had, and had labelled."""

import pandas as pd

from vepcal_assets.assets import raw
from vepcal_assets.assets.step import Inputs, Step
from vepcal_assets.checks import cohort
from vepcal_assets.checks.check import Kind, warns
from vepcal_assets.cohort import labels
from vepcal_assets.cohort.funnel import star_counts
from vepcal_assets.config.declared import declare
from vepcal_assets.config.sections import Source
from vepcal_assets.config.settings import Settings
from vepcal_assets.files.keys import ALLELE, allele_names
from vepcal_assets.storage.models import Model, about, columns
from vepcal_assets.storage.staging import Output

EARLIER = "earlier_release"
Result = raw.Result


class Content(Model):
    kind: str = about("Kind of record")
    records: int = about("Records of that kind")
    share: float = about("Their share of all records")


class Record(Model):
    clinvar_id: str | None = about("ClinVar's Variation ID")
    variant: str | None = about("chrom:pos:ref:alt")
    labelled: bool = about("Whether it was pathogenic, benign or of low penetrance")


def step(settings: Settings) -> Step:
    return Step(
        EARLIER,
        "Which variants ClinVar had, and had labelled, in an earlier release.",
        _build,
        declare(settings, "holdout", "source.kind", "source.url"),
        Result,
        {"contents": columns(Content), "records": columns(Record)},
        upstream=(raw.RAW,),  # for its assembly
        checks=[warns(Kind.INPUT, cohort.earlier_release_is_whole)],
    )


def _source(inputs: Inputs) -> Source:
    settings, earlier = inputs.settings, inputs.settings.holdout.earlier
    assembly = raw.manifest_of(inputs).assembly
    if isinstance(earlier, tuple):
        return Source(kind="clinvar", path=earlier, assembly=assembly)
    url = settings.holdout.url or (settings.source.url if settings.source.kind == "clinvar" else None)
    return Source(kind="clinvar", release=earlier, assembly=assembly, url=url)


def _build(inputs: Inputs) -> Output:
    from vepcal_assets.sources.clinvar import load_release  # numba is slow to import

    snapshot = load_release(_source(inputs), inputs.store, cache_if_down=False)
    names = ["clinvar_id", *ALLELE, *raw.LABELS]
    records = raw.snapshot_columns(snapshot, names).to_pandas(categories=raw.LABELS)
    kinds = records["significance"].map(labels.classify, na_action="ignore")
    members = {
        **{f"{kind} records": kinds == kind for kind in ("pathogenic", "benign", "uncertain", "conflicting")},
        "records without a star": star_counts(records["review_status"]) == 0,
        **{f"records on chromosome {name}": records["chrom"] == name for name in ("X", "1")},
    }
    contents = pd.DataFrame({"kind": list(members), "records": [rows.sum() for rows in members.values()]})
    known = pd.DataFrame(
        {
            "clinvar_id": records["clinvar_id"],
            "variant": allele_names(records),
            "labelled": kinds.isin(["pathogenic", "benign", "low_penetrance"]),
        }
    )
    return Output(
        Result(manifest=snapshot.manifest),
        {"contents": contents.assign(share=contents["records"] / len(records)), "records": known},
        {"records": len(known), "labelled": known["labelled"].sum()},
    )
