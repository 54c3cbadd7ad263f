"""A table's rows as the grader takes them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Columns, Headers
from vepcal_assets.annotation.effects import matching
from vepcal_assets.annotation.headers import first_group, named
from vepcal_assets.annotation.lists import as_cells, firsts, holds_any, same_numbers, without_repeats
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import keys
from vepcal_assets.files.cells import as_arrow, as_text
from vepcal_assets.files.table import Table, TextTable
from vepcal_assets.grading.alleles import barred_alleles
from vepcal_assets.grading.block import Block
from vepcal_assets.stats.inputs import Bools, Ints
from vepcal_assets.transcripts.spellings import Named

Arrays = Mapping[str, pa.Array]  # header -> untouched cells

# What annotators and exports call the parts of an allele, beside the usual names.
_MORE_HEADERS: dict[str, list[tuple[str, ...]]] = {
    "chrom": [],
    "pos": [("Start_Position", "coordinate", "genomic_position")],
    "ref": [("Ref Base", "USED_REF")],
    "alt": [("Tumor_Seq_Allele2", "Alt Base", "Obs", "observed", "var_allele", "variant_allele")],
    "id": [("gnomAD ID",)],
    "location": [("Location",)],
    "allele": [("Allele", "ANN[*].ALLELE")],
    "hgvs": [("HGVSc", "HGVS.c", "cDNA change", "Transcript Consequence", "HGVSg", "hgvs")],
    "kind": [("VARIANT_CLASS", "Variant_Type")],
    "codons": [("Codons",)],
    "swapped": [("SwappedAlleles", "SWAP")],
}
_INDEL_KINDS = r"^(ins|del|insertion|deletion|indel|duplication|[DTOM]NP|MNV)$"
_HGVS_INDEL = r"(^|:)[cgn]\.[-+*\d_]+(del[ACGT]*(ins[ACGT]{2,})?|ins[ACGT\d]+|dup[ACGT]*)$"
_NAMES_A_PLACE = r"^(chr|NC_|m\.)|^[A-Z]+:|\d[_:\- ]?[ACGT]+[_:\->/ ][ACGT]"
_MITOCHONDRIAL_GENES = r"^MT-(ND\d|CO\d|ATP\d|CYB)"
_ENDS_IN_ALLELES = r"\d[_:\- ]?(?P<ref>[ACGTN]+|-)[_:\->/ ](?P<alt>[ACGTN]+|-)(?:_[A-Za-z]+\d\d)?$"
_BY_CELLS = ("variant", "location", "change")  # roles whose columns are known by these signs
_NOT_ALLELES = re.compile(r"(?i)genotype|\bGT\b|amino|codon|time")


@dataclass(frozen=True)
class AlleleColumns:
    """The columns that say which variant a row is about."""

    headers: dict[str, str]  # by role
    keys: keys.Keys | None  # if they give whole alleles
    name_parts: Headers = ()  # else those whose cells make a name such as NM_007294.4:c.5558A>G

    @classmethod
    def of(cls, table: Table, chosen: Mapping[str, str], first: Arrays, survey: Survey) -> AlleleColumns:
        headers: dict[str, str] = {}
        for role, more in _MORE_HEADERS.items():
            if role in chosen:
                header = table.find_first([[]], chosen=chosen[role], option=f"--column {role}=HEADER")
            else:
                header = next(iter(first_group(table.columns, [*keys.HEADERS.get(role, ()), *more])), None)
            headers |= {role: header} if header else {}
        if not set(keys.ALLELE) <= headers.keys():
            headers = _by_cells(table.columns, survey) | headers
        # `find_keys` chooses between positions on two assemblies itself.
        settled = {r: h for r, h in headers.items() if r in chosen or not named([h], keys.KEY_HEADERS)}
        settled |= {"id": headers["variant"]} if "variant" in headers else {}
        if not {"chrom", "ref", "alt"} <= headers.keys():
            settled |= dict.fromkeys(keys.ALLELE, "")
        unwanted = dict.fromkeys(("gene", "protein", "protein_change"), "")
        try:
            found = keys.find_keys(table, chosen=settled | unwanted, section="--column", prefer=None)
        except VepcalError:  # the table's own scores need no alleles
            return cls(headers, None)
        has_alleles = "pos" in _parsed(found, first)
        names = [h for h in table.columns if survey.count(h, "name") and survey.mostly(h, "name", "variant")]
        if names and "chrom" not in found.columns and (not has_alleles or found.columns.get("id") in names):
            return cls(headers, None, (names[0],))
        return cls(headers, found if has_alleles else None)

    def with_name_in_two_columns(self, effects: Columns, survey: Survey) -> AlleleColumns:
        """Failing all else, a transcript and its c. name say where a variant is, or a gene and its change."""
        if self.are_whole or self.naming:
            return self
        changes = [h for h in effects.changes if survey.mostly(h, "hgvs change", "short change")]
        for owners, names in ((effects.transcripts, effects.base_changes), (effects.genes, changes)):
            if owners and names:
                return replace(self, name_parts=(owners[0], names[0]))
        return self

    def written_names(self, columns: Arrays) -> pa.Array:
        *owner, name = (as_cells(columns[header]) for header in self.name_parts)
        if not owner:
            return name
        return pc.binary_join_element_wise(*owner, pc.replace_substring_regex(name, "^.*:", ""), " ")

    @property
    def are_whole(self) -> bool:
        return bool(self.keys or self.name_parts)

    @property
    def all_headers(self) -> list[str]:
        return [*self.headers.values(), *self.name_parts, *(self.keys.columns.values() if self.keys else ())]

    @property
    def naming(self) -> list[str]:
        """The columns whose cells together name one variant; none if the table has no such."""
        roles = self.headers.keys()
        has_place = "location" in roles or {"chrom", "pos"} <= roles
        if has_place and roles & {"alt", "allele", "change"}:
            return [self.headers[r] for r in (*keys.ALLELE, "location", "allele", "change") if r in roles]
        if "variant" in roles:
            return [self.headers[role] for role in ("variant", "allele") if role in roles]
        # Any other id might be a patient's.
        by_id = self.keys is not None or named([self.headers.get("id", "")], ["Uploaded_variation"])
        return [self.headers[role] for role in ("id", "allele") if by_id and role in roles]

    def assembly(self, first: Arrays) -> Assembly | None:
        return self.keys.stated_assembly(_parsed(self.keys, first)) if self.keys else None

    def names(self, columns: Arrays) -> pa.Array:
        """Each row's variant as the table spells it; null where a part is missing."""
        parts = [pc.cast(columns[header], pa.string()) for header in self.naming]
        cells = zip(self.naming, parts, strict=True)
        # A reference or a second spelling of the allele adds little, and "-" there is no gap.
        needed = [part for header, part in cells if header not in map(self.headers.get, ("ref", "allele"))]
        whole = np.all([as_cells(part).is_valid() for part in needed], axis=0)
        return pc.if_else(whole, pc.binary_join_element_wise(*parts, ":", null_handling="replace"), None)

    def identities(self, columns: Arrays) -> pa.Array:
        """Text that is the same in the rows of one variant, whatever their letter case and "chr"."""
        names = pc.replace_substring(pc.ascii_upper(self.names(columns)), " ", "")
        return pc.if_else(pc.starts_with(names, "CHR"), pc.binary_replace_slice(names, 0, 3, ""), names)


def _by_cells(columns: Sequence[str], survey: Survey) -> dict[str, str]:
    headers = [header for header in reversed(columns) if not _NOT_ALLELES.search(header)]
    return {role: header for header in headers for role in _BY_CELLS if survey.mostly(header, role)}


def _parsed(found: keys.Keys, columns: Arrays) -> pd.DataFrame:
    cells = {header: as_cells(columns[header]) for header in found.columns.values()}
    return found.parse(pd.DataFrame({h: as_text(c, pd.RangeIndex(len(c))) for h, c in cells.items()}))


class Rows(Block):
    def __init__(
        self,
        numbers: Ints,
        columns: Arrays,
        counted: Bools,
        alleles: AlleleColumns,
        effects: Columns,
        sheet: str | None,
    ) -> None:
        self.numbers, self.counted = numbers, counted
        self._columns, self._alleles, self._sheet = columns, alleles, sheet
        self._cells = cache(lambda header: as_cells(columns[header]))
        self._effects = effects
        self._named: list[pa.Array] = []
        self.line_rows = self.variants = np.arange(len(numbers))
        if effects.by_transcript and alleles.naming:
            identities = alleles.identities(columns)
            self._refuse_continued_rows(identities)
            self.variants = same_numbers(identities)
        self.barred = self._barred(effects)

    def add_to(self, survey: Survey, rows: Bools) -> None:
        """A table's cells are surveyed as they are read, since a block has only the columns in use."""

    def cells(self, header: str) -> pa.Array:
        return self._cells(header)

    def earlier(self, header: str) -> pa.Array:
        return self._cells(header)

    def take_alleles(self, alleles: Sequence[Named | None], *, needed: bool) -> None:
        """The alleles that the rows' names give. They are `needed` if the table has no scores."""
        parts = ([getattr(allele, part, None) for allele in alleles] for part in keys.ALLELE)
        self._named = [pa.array(part).cast(pa.string()) for part in parts]
        lacks_allele = np.array([allele is None for allele in alleles], bool)
        self.barred[lacks_allele & needed & (self.barred == Reason.NONE)] = Reason.UNPLACED_NAME

    def alleles(self) -> list[pa.Array]:
        if self._named:
            return self._named
        if (
            not self._alleles.keys
        ):  # VEP's Location says where a variant is, though not what the reference has
            place = pc.extract_regex(self._text("location"), r"^(?P<chrom>[^:]+):(?P<pos>[\d,]+)").flatten()
            return [*place, *[pa.nulls(len(self.numbers), pa.string())] * 2]
        self._alleles.assembly(self._columns)  # refuses rows on two assemblies
        parsed = _parsed(self._alleles.keys, self._columns).reindex(columns=keys.ALLELE)
        return [as_arrow(parsed[part]) for part in keys.ALLELE]

    def identify(self, rows: Ints) -> dict[str, object]:
        alleles = self._alleles
        variants = alleles.names(self._columns) if alleles.naming else self._protein_changes()
        about = {"variant": variants.take(rows).to_pandas(), "id": self._text("id").take(rows).to_pandas()}
        return about | ({"sheet": self._sheet} if self._sheet else {})

    def _refuse_continued_rows(self, identities: pa.Array) -> None:
        """Merged cells leave a variant's further transcripts without its name, and they may decide."""
        if not identities.null_count or not (self._effects.of_marks or self._effects.transcripts):
            return

        def has_any(headers: Sequence[str]) -> Bools:
            return np.asarray(np.any([self._cells(header).is_valid() for header in headers], axis=0))

        is_continued = has_any(self._effects.of_effects)
        is_continued &= ~has_any([*self._alleles.naming, *self._effects.genes])
        if is_continued.any():
            raise VepcalError(
                f"Row {self.numbers[is_continued][0]} has an effect, but names no variant or gene. If it is "
                f"another transcript of the row above, fill in {', '.join(self._alleles.naming)} everywhere."
            )

    def _protein_changes(self) -> pa.Array:
        found = Reading(self._effects, self._cells, len(self.numbers))
        names = pc.binary_join_element_wise("", found.genes, found.changes, " ", null_handling="skip")
        return as_cells(names.take(firsts(found.lines, found.marks)))

    def _text(self, role: str) -> pa.Array:
        """With "-" kept, as it stands for no bases."""
        if header := self._alleles.headers.get(role):
            return pc.utf8_trim_whitespace(pc.cast(self._columns[header], pa.string()))
        return pa.nulls(len(self.numbers), pa.string())

    def _barred(self, effects: Columns) -> Ints:
        roles, ids = self._alleles.headers.keys(), pc.coalesce(self._text("variant"), self._text("id"))
        allele = without_repeats(self._text("allele"))
        ref, alt = self._text("ref"), self._text("alt")
        if "alt" not in roles and "change" in roles:
            ref, alt = pc.extract_regex(
                self._text("change"), r"^(?P<ref>\S+?) ?[/>] ?(?P<alt>\S+)$"
            ).flatten()
        elif "alt" not in roles:
            ref, alt = (
                (ref, self._text("allele"))
                if "ref" in roles
                else pc.extract_regex(ids, _ENDS_IN_ALLELES).flatten()
            )
        places = pc.if_else(matching(ids, _NAMES_A_PLACE), ids, None)  # M-1 may be a sample
        barred = barred_alleles(pc.coalesce(self._text("chrom"), self._text("location"), places), ref, alt)
        if "codons" in roles:
            codons = pc.extract_regex(
                self._text("codons"), "^(?P<old>[ACGTacgt]+)/(?P<new>[ACGTacgt]+)$"
            ).flatten()
            barred = np.where(barred, barred, barred_alleles(pa.nulls(len(barred), pa.string()), *codons))
        barred[matching(self._text("kind"), _INDEL_KINDS)] = Reason.NOT_SUBSTITUTION
        if "location" in roles:  # VEP's table, which may have no reference
            barred[matching(self._text("allele"), "^(-|[ACGT]{2,})$") & np.asarray(ref.is_null())] = (
                Reason.NOT_SUBSTITUTION
            )
        barred[matching(self._text("swapped"), "^([1-9]|true|yes)$")] = Reason.SWAPPED
        barred[matching(pc.coalesce(self._text("hgvs"), ids), _HGVS_INDEL)] = Reason.NOT_SUBSTITUTION
        for header in effects.genes[:1]:
            barred[matching(self.cells(header), _MITOCHONDRIAL_GENES)] = Reason.MITOCHONDRIAL
        if holds_any(alt, ",") or holds_any(allele, ";"):
            several = matching(pc.coalesce(allele, alt), r"^[ACGTN*-]+[,;]")
            barred[several & (barred == Reason.NONE)] = Reason.UNASSIGNED
        return barred


def filled_rows(arrays: Sequence[pa.Array]) -> Bools:
    filled = np.zeros(len(arrays[0]), bool)
    for cells in arrays:
        has_value = pc.not_equal(cells, "") if pa.types.is_string(cells.type) else cells.is_valid()
        filled |= np.asarray(has_value.fill_null(False))
        if filled.all():
            break
    return filled


def extra_keys(table: Table, extra: str) -> Iterator[str]:
    """The keys that VEP's header declares for its Extra column or, if that is cut off, that the rows use."""
    head = "".join(table.head) if isinstance(table, TextTable) else ""
    if declared := head.partition("## Extra column keys:")[2]:
        yield from re.findall(r"[\r\n]## (\S+) *:", declared)
        return
    for frame in table.batches([extra]):
        yield from frame[extra].dropna().str.findall(r"(?:^|;)([^;=]+)=").explode().dropna().unique()
