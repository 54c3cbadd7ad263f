"""transcripts: where each gene's MANE transcripts lie, and what the genes are called."""

from collections import Counter

import pandas as pd

from vepcal_assets.assets import raw
from vepcal_assets.assets.step import Inputs, Step
from vepcal_assets.cohort.placement import Placer
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.config.declared import declare
from vepcal_assets.config.settings import Settings
from vepcal_assets.sources.transcripts import is_on, prepare
from vepcal_assets.storage.models import Column, Model, about, columns
from vepcal_assets.storage.staging import Output
from vepcal_assets.transcripts import model, stored

TRANSCRIPTS = "transcripts"


class Count(Model):
    mark: str = about("MANE Select, MANE Plus Clinical or RefSeq Select")
    transcripts: int = about("Coding transcripts with that mark")


class Transcripts(Model):
    version: str
    assembly: Assembly
    checksums: dict[str, str] = about("SHA-256 by file name")
    transcripts: int
    left_out: list[str] = about("Genes with a transcript whose codons cannot be counted off the genome")


def steps(settings: Settings) -> list[Step]:
    """The asset, if the settings call for it."""
    described = {name: Column(str(kind), meaning) for name, (kind, meaning) in stored.COLUMNS.items()}
    step = Step(
        TRANSCRIPTS,
        "MANE's genes and exons, from which an allele gets its gene, its residue and its exon's ends.",
        _build,
        declare(settings, "transcripts"),
        Transcripts,
        {"counts": columns(Count), "model": described},
        upstream=(raw.RAW,),  # for its assembly
        live=True,  # its files are in the cache, where they may have been deleted
    )
    return [step] if is_on(settings) else []


def placer_of(inputs: Inputs) -> Placer | None:
    """The staged model, in a plan that has the asset."""
    return Placer(model.Model.load(inputs[TRANSCRIPTS].tables["model"])) if TRANSCRIPTS in inputs else None


def _build(inputs: Inputs) -> Output:
    path, checksums = prepare(inputs.settings.transcripts, raw.manifest_of(inputs).assembly, inputs.store)
    content = stored.read(path)
    marks = Counter(content.rows["mark"].drop_null().to_pylist())
    result = Transcripts(
        version=content.version,
        assembly=content.assembly,
        checksums=checksums,
        transcripts=marks.total(),
        left_out=content.left_out,
    )
    counts = pd.DataFrame(marks.most_common(), columns=["mark", "transcripts"])
    return Output(result, {"counts": counts, "model": path}, {"transcripts": result.transcripts})
