"""The headers of a file's columns, by what they say of a variant."""

from dataclasses import dataclass, fields

from vepcal_assets.annotation.lists import VEP_SEPARATORS

Headers = tuple[str, ...]


@dataclass(frozen=True)
class ListColumns:
    """dbNSFP's lists that say whose each score in its other lists is."""

    transcripts: Headers
    marks: Headers
    genes: Headers
    of_snpsift: bool


@dataclass(frozen=True)
class Columns:
    consequences: Headers = ()
    regions: Headers = ()  # ANNOVAR's Func, which speaks where its ExonicFunc is empty
    other_consequences: Headers = ()  # by another gene model or annotator; they only take points away
    changes: Headers = ()
    other_changes: Headers = ()  # in further columns; they only take points away
    residues: Headers = ()  # the reference and the alternate, where no column has whole changes
    positions: Headers = ()  # of those residues
    base_changes: Headers = ()  # such as c.88+1G>A; they only take points away
    residue_numbers: Headers = ()  # beside changes such as M/V; they only take points away
    warnings: Headers = ()  # SnpEff's, LOFTEE's or an IMPACT; they only take points away
    marks: Headers = ()  # yes or no, for MANE and canonical transcripts
    tags: Headers = ()  # such as "basic&MANE_Select"
    genes: Headers = ()  # symbols, then ids for the genes that have none
    transcripts: Headers = ()
    accessions: Headers = ()  # under any other header; each may be the row's transcript, or its gene's
    proteins: Headers = ()
    predictions: Headers = ()  # of splicing
    remarks: Headers = ()  # free text that may quote such a prediction
    predicted_genes: Headers = ()  # the gene that SpliceAI scored
    splice_regions: Headers = ()  # beside the consequences
    lists: tuple[ListColumns, ...] = ()  # beside another annotator's effects
    separators: str = VEP_SEPARATORS  # between the transcripts in a cell
    beside_dbnsfp: bool = False  # a MANE of "Select" then belongs to its list of transcripts

    @property
    def is_dbnsfp(self) -> bool:
        """Whether residues alone give the effect, and each of a row's lists then has all its transcripts."""
        return bool(self.residues and not self.consequences)

    @property
    def of_effects(self) -> Headers:
        """Those that tell missense variants from others."""
        return (*self.consequences, *self.regions, *self.changes, *self.residues, *self.positions)

    @property
    def of_marks(self) -> Headers:
        return tuple(dict.fromkeys([*self.marks, *self.tags, *(h for one in self.lists for h in one.marks)]))

    @property
    def headers(self) -> Headers:
        """Every column that is read."""
        own = [getattr(self, field.name) for field in fields(self) if field.type == Headers]
        listed = [(*one.transcripts, *one.marks, *one.genes) for one in self.lists]
        return tuple(dict.fromkeys(header for headers in (*own, *listed) for header in headers))

    @property
    def joins_rows(self) -> bool:
        """Whether in grading one row can bear on another of the same variant."""
        return bool(self.by_transcript or self.changes or self.predictions)

    @property
    def by_transcript(self) -> bool:
        """Whether the rows of one variant decide its effect together, as in an annotator's output.

        A bare list of protein changes is its author's choice of isoforms, so each row stands alone.
        """
        return bool(
            self.consequences or self.residues or self.of_marks or (self.changes and self.transcripts)
        )
