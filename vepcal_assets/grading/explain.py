"""One variant's grade, and what stands behind it. It is graded as a small table, by `grade`'s own code."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.decide import Decision
from vepcal_assets.annotation.effects import matching, residue_pairs
from vepcal_assets.annotation.entries import Entries
from vepcal_assets.config.assemblies import Assembly, one_assembly
from vepcal_assets.config.settings import load_settings, settings_path
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.files.cells import NUMBER
from vepcal_assets.files.coded import Coded
from vepcal_assets.files.table import Block, Table
from vepcal_assets.grading.explanation import Explained, Explanation, evidence_of
from vepcal_assets.grading.formats.table import TableGrader
from vepcal_assets.grading.job import Job
from vepcal_assets.grading.lookup import open_lookup
from vepcal_assets.grading.lookup_finder import Finder
from vepcal_assets.grading.names import alleles_of
from vepcal_assets.sources.scores.keys import allele_key
from vepcal_assets.thresholds.scales import PUBLISHED, named
from vepcal_assets.transcripts.model import SPLICE_REGION
from vepcal_assets.transcripts.spellings import Named, read_names

_MISSENSE_ASSUMED = "No protein change was given or found. Points hold only if the variant is missense."


@dataclass(frozen=True)
class _Typed(Table):
    """The cells that the user typed, with a row for each allele."""

    cells: Sequence[pa.Array]

    def blocks(self, positions: Sequence[int]) -> Iterator[Block]:
        yield np.arange(len(self.cells[0])) + 1, [self.cells[position] for position in positions]


def explain(
    variant: str,
    *,
    scores: Mapping[str, str],
    spliceai: str | None = None,
    thresholds: str | os.PathLike[str] = PUBLISHED,
    predictors: Collection[str] = (),
    config: Path | None = None,
    assume_missense: bool = False,
    by_gene: bool = False,
    assembly: str | None = None,
) -> Explanation:
    """The arguments are the options of `vepcal explain`. `scores` are by predictor, as typed."""
    numbers = {name: _number(score, f"--score {name}") for name, score in scores.items()}
    delta_score = None if spliceai is None else _number(spliceai, "--spliceai")
    if delta_score is not None and not 0 <= delta_score <= 1:
        raise SettingsError(f"--spliceai should be the highest delta score, from 0 to 1, not {spliceai!r}.")
    headers = {name: f"{name} (--score)" for name in scores}
    job = Job.of(
        thresholds=thresholds,
        config=config,
        columns=headers,
        predictors=predictors,
        by_gene=by_gene,
        assembly=assembly,
        assume_missense=assume_missense,
    )
    if scores and not predictors:
        job = replace(job, request=job.request.within_required())
    name = _read(variant, job, has_scores=bool(scores))
    stating = "the transcript model" if name.transcript else variant
    on = one_assembly({"--assembly": job.assembly, stating: name.assembly}) or _assembly_of_settings(job)
    job = replace(job, assembly=on, assume_missense=assume_missense or not name.chrom)
    # The score files have a say in what the variant is, even where the user gives its score.
    scales = [*job.request.inputs, *job.request.others]
    lookup = open_lookup(scales, config, lambda: on, required=(), release=None) if name.chrom else None
    finder = lookup.finder if lookup else None
    alleles = _alleles(name, job, finder, has_scores=bool(scores))
    if finder and name.alt and _has_wrong_reference(name, finder):
        raise VepcalError(
            f"{variant}: on {finder.reader.assembly}, the reference base at {name.chrom}:{name.pos} is not "
            f"{name.ref}. Check the variant, its strand and its assembly."
        )

    typed = {headers[predictor]: str(score) for predictor, score in numbers.items()}
    table = _table(variant, alleles, typed | ({} if delta_score is None else {"SpliceAI": str(delta_score)}))
    grading = TableGrader(table, job)
    ((_, cells),) = grading.blocks()
    grader, added = grading.grader, dict(zip(grading.added, cells, strict=True))

    explained = []
    for row, allele in enumerate(alleles):
        about = _described(allele, grader.decision, row, job)
        given = {named(predictor, grader.scales).name: score for predictor, score in numbers.items()}
        evidence = {}
        for scale in grader.scales:
            names = grader.added(scale)
            looked_up = added[names.score][row].as_py() if names.score in added else None
            score = given.get(scale.name, looked_up)
            points, note = added[names.points][row].as_py(), added[names.note][row].as_py()
            evidence[scale.name] = evidence_of(scale, about, score, points, note, job, delta_score)
        explained.append(replace(about, predictors=evidence))
    notes = [
        *dict.fromkeys(allele.note for allele in alleles),
        None if all(one.protein_change for one in explained) else _MISSENSE_ASSUMED,
    ]
    return Explanation(explained, [*filter(None, notes), *job.summary.notes])


def _number(typed: str, option: str) -> float:
    """It goes into the report, so nothing but one number will do."""
    number = typed.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not re.fullmatch(NUMBER, number):
        raise SettingsError(f"{option} should be one number, not {typed!r}.")
    return float(number)


def _read(variant: str, job: Job, *, has_scores: bool) -> Named:
    (name,) = read_names(pa.array([variant]), job.placer.model if job.placer else None)
    if name.refusal:
        raise VepcalError(f"{variant}: {name.refusal}")
    if not name.chrom and not has_scores:
        lack = f"{variant} has no allele whose scores could be looked up."
        raise SettingsError(
            " ".join(filter(None, [lack, name.note, "Give a score, as in --score revel=0.8."]))
        )
    return name


def _assembly_of_settings(job: Job) -> Assembly | None:
    if job.placer:
        return job.placer.model.assembly
    if not job.config and not settings_path().exists():
        return None
    source = load_settings(job.config).source
    return source.assembly or ("GRCh38" if source.kind == "clinvar" else None)


def _alleles(name: Named, job: Job, finder: Finder | None, *, has_scores: bool) -> list[Named]:
    if not name.transcript or not job.placer:
        return [name]
    (alleles,) = alleles_of([name], job.placer.model, finder.reader if finder else None)
    if alleles[0].refusal:
        raise VepcalError(f"{name.gene} {name.protein_change}: {alleles[0].refusal}")
    if not alleles[0].alt and not has_scores:
        raise VepcalError(
            f"No score file has a change of one base that gives {name.gene} {name.protein_change}. Give the "
            "variant's coordinates, or its score, as in --score revel=0.8."
        )
    return alleles


def _has_wrong_reference(name: Named, finder: Finder) -> bool:
    cells = [pa.array([str(part)]) for part in (name.chrom, name.pos, name.ref, name.alt)]
    _, _, wrong_reference = finder.find(allele_key(*map(Coded.of, cells)), cells)
    return bool(wrong_reference.any())


def _table(variant: str, alleles: Sequence[Named], typed: Mapping[str, str]) -> Table:
    parts = ["chrom", "pos", "ref", "alt"] if alleles[0].chrom else []
    parts += [part for part in ("gene", "base_change", "protein_change") if getattr(alleles[0], part)]
    columns = {
        part: pa.array([getattr(allele, part) for allele in alleles]).cast(pa.string()) for part in parts
    }
    columns |= {header: pa.array([cell] * len(alleles)) for header, cell in typed.items()}
    return _Typed(Path(variant), list(columns), 0, list(columns.values()))


def _described(allele: Named, decision: Decision, row: int, job: Job) -> Explained:
    """What the best-marked entries say of an allele, in the gene that it is graded in."""
    of_allele = entries = decision.entries[decision.entries.variant == row]
    genes = decision.entries.gene.take(decision.cases[decision.cases_of_rows[decision.rows == row]])
    if len(genes):
        entries = entries[np.asarray(pc.is_in(entries.gene, genes))]
    # A report keeps the transcript that the user named, whose numbering may not be MANE Select's.
    is_typed = np.asarray(pc.equal(entries.transcript, allele.transcript or "").fill_null(False))
    entries = entries[np.lexsort((entries.mark, ~is_typed))]
    placed, numbered = entries[entries.residue > 0], entries[matching(entries.change, r"\d")]

    def first(*columns: pa.Array) -> str | None:
        return next(
            (cell for cells in columns for cell in cells.drop_null().to_pylist() if cell.strip("?")), None
        )

    change, residues = first(numbered.change, entries.change), first(residue_pairs(entries.change))
    if len(placed) and residues:  # a score file may number the residues by another isoform
        change = f"{residues[0]}{placed.residue[0]}{residues[1]}"
    return Explained(
        allele=f"{allele.chrom}-{allele.pos}-{allele.ref}-{allele.alt}" if allele.alt else None,
        assembly=job.assembly if allele.chrom else None,
        gene=first(placed.gene, entries.gene) or allele.gene,
        transcript=first(placed.transcript, numbered.transcript, entries.transcript) or allele.transcript,
        protein_change=change or allele.protein_change,
        splicing=_splicing(allele, of_allele, job),
    )


def _splicing(allele: Named, entries: Entries, job: Job) -> str:
    """What was and was not checked."""
    if not len(entries):
        return "Not checked, as there is nothing to grade."
    if entries.splice_region.any():
        place = f"The variant is within {SPLICE_REGION} bases of an exon's end."
    elif entries.residue.any():
        place = f"The variant is over {SPLICE_REGION} bases from an exon's end."
    elif job.summary.transcripts:
        place = "Exon ends were not checked: the model has no coding sequence here. Is the assembly right?"
    elif not allele.chrom:
        place = "Exon ends were not checked, as the variant's position is not known."
    else:
        place = f"Exon ends were not checked. {job.summary.why_no_transcripts}"
    if entries.has_whole_prediction.any():
        return f"{place} Your SpliceAI score was applied."
    return f"{place} No prediction was given (--spliceai)."
