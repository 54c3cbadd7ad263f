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
_SYMBOL, _SUBSTITUTION = (
    r"^(?P<gene>[A-Z][\w-]*)$",
    r"(?:^|:)(?P<change>p\.\(?[A-Za-z]{1,3}\d+[A-Za-z]{1,3}\)?)$",
)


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
        """A transcript and its c. name say where a variant is, or a gene and its protein change."""
        changes = [h for h in columns.changes if survey.mostly(h, "hgvs change", "short change")]
        gene, change = next(iter(columns.genes), None), next(iter(changes), None)
        if columns.transcripts and columns.base_changes:
            return cls(None, gene, columns.transcripts[0], columns.base_changes[0], change)
        return cls(gene=gene, change=change) if gene and change else None

    def written(self, cells: Mapping[str, pa.Array]) -> pa.Array:
        def part(header: str | None, pattern: str) -> pa.Array | None:
            return pc.extract_regex(as_cells(cells[header]), pattern).flatten()[0] if header else None

        if self.whole:
            return as_cells(cells[self.whole])
        if not self.transcript:
            return pc.binary_join_element_wise(part(self.gene, _ALL), part(self.change, _LAST), " ")
        name = pc.binary_join_element_wise(part(self.transcript, _ALL), part(self.base_change, _LAST), " ")
        # With these, a name that contradicts its gene or its protein change is refused.
        with_gene = [part(self.gene, _SYMBOL), name]
        name = pc.coalesce(pc.binary_join_element_wise(*with_gene, " "), name) if self.gene else name
        with_change = [name, part(self.change, _SUBSTITUTION)]
        return pc.coalesce(pc.binary_join_element_wise(*with_change, " "), name) if self.change else name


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
