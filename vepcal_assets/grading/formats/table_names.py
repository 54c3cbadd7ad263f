"""What the transcript model makes of a table's names, such as NM_007294.4:c.5558A>G or BRCA1 p.Tyr1853Cys."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Columns
from vepcal_assets.annotation.entries import Entries
from vepcal_assets.annotation.lists import as_cells, filled
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.cohort.placement import Placer
from vepcal_assets.files.coded import Coded
from vepcal_assets.grading.locating import Located
from vepcal_assets.grading.names import alleles_of
from vepcal_assets.stats.inputs import Ints
from vepcal_assets.transcripts.spellings import read_names

_ALL, _LAST = "(?s)(?P<all>.*)", "(?P<last>[^:]*)$"
_SYMBOL = r"^(?P<gene>[A-Z][\w-]*)$"
_ACCESSION = r"^(?P<accession>(?:[NX]M_|ENST)[\d.]+)$"
_SUBSTITUTION = r"(?:^|:)(?P<change>p\.\(?[A-Za-z]{1,3}\d+[A-Za-z]{1,3}\)?)$"


@dataclass(frozen=True)
class NameColumns:
    """The columns whose cells make each row's name. `whole` needs no others."""

    whole: str | None = None
    gene: str | None = None
    transcript: str | None = None
    base_change: str | None = None
    change: str | None = None

    @classmethod
    def in_parts(cls, columns: Columns, survey: Survey) -> NameColumns | None:
        """A gene or a transcript, with a c. name or a protein change, says where a variant is."""
        changes = [h for h in columns.changes if survey.mostly(h, "hgvs change", "short change")]
        transcripts = [*columns.transcripts, *(h for lists in columns.lists for h in lists.transcripts)]
        gene, transcript, base_change, change = (
            next(iter(headers), None)
            for headers in (columns.genes, transcripts, columns.base_changes, changes)
        )
        if change and not transcript:  # the residue says more than a c. name without its transcript
            base_change = None
        is_enough = (gene or transcript) and (base_change or change)
        return cls(None, gene, transcript, base_change, change) if is_enough else None

    def and_by_gene(self) -> list[NameColumns]:
        """These, and then the gene and residue alone, for a transcript that the model lacks."""
        has_both = self.transcript and self.gene and self.change
        return [self, NameColumns(gene=self.gene, change=self.change)] if has_both else [self]

    def written(self, cells: Mapping[str, pa.Array]) -> pa.Array:
        if self.whole:
            return as_cells(cells[self.whole])
        nothing = pa.nulls(len(next(iter(cells.values()))), pa.string())

        def part(header: str | None, pattern: str) -> pa.Array:
            return pc.extract_regex(as_cells(cells[header]), pattern).flatten()[0] if header else nothing

        # With its gene and its protein change, a name that contradicts either is refused.
        transcript = part(self.transcript, _ALL if self.base_change else _ACCESSION)
        owner = pc.coalesce(_spaced(part(self.gene, _SYMBOL), transcript), transcript, part(self.gene, _ALL))
        if not self.base_change:
            return _spaced(owner, part(self.change, _LAST))
        name = _spaced(owner, part(self.base_change, _LAST))
        return pc.coalesce(_spaced(name, part(self.change, _SUBSTITUTION)), name)


def _spaced(first: pa.Array, second: pa.Array) -> pa.Array:
    """Null where either is."""
    return pc.binary_join_element_wise(first, second, " ")


def with_named_exon_ends(located: Located, variants: Ints, names: pa.Array, placer: Placer) -> Located:
    """Adds the splice regions of the rows that the model has not placed by their alleles, by their names.

    A name may count its residues on another isoform, so it can only withhold points.
    """
    placed = located.placed or Entries.of(variants[:0])
    rows = np.flatnonzero(filled(names) & ~np.isin(variants, placed.variant))
    found = [name for (name,) in alleles_of(read_names(names.take(rows), placer.model), placer.model, None)]
    chroms = Coded.of(pa.array([name.chrom for name in found], pa.string()))
    # A name without a transcript is a g. name, which may be on another assembly than the model.
    positions = np.array([name.pos if name.transcript and name.pos else 0 for name in found], np.int64)
    entries = placer.entries((chroms, positions))
    at_exon_ends = variants[rows[entries.variant[entries.splice_region]]]
    return replace(located, placed=Entries.stacked([placed, Entries.of(at_exon_ends, splice_region=True)]))
