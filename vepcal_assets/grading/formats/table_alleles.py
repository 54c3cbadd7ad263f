"""The columns of a table that say which variant a row is about."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Headers
from vepcal_assets.annotation.headers import first_group, named
from vepcal_assets.annotation.lists import as_cells
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import keys
from vepcal_assets.files.cells import as_arrow, as_text
from vepcal_assets.files.table import Table
from vepcal_assets.grading.formats.table_names import NameColumns

Arrays = Mapping[str, pa.Array]  # header -> untouched cells

# What annotators and exports call the parts of an allele, beside the usual names.
_MORE_HEADERS: dict[str, list[tuple[str, ...]]] = {
    "chrom": [*keys.CHROM_ON.values()],
    "pos": [("Start_Position", "coordinate", "genomic_position")],
    "ref": [("Ref Base", "USED_REF")],
    "alt": [("Tumor_Seq_Allele2", "Alt Base", "Obs", "observed", "var_allele", "variant_allele")],
    "id": [("gnomAD ID",)],
    "location": [("Location",)],
    "allele": [("Allele", "ANN[*].ALLELE")],
    "hgvs": [("HGVSc", "HGVS.c", "cDNA change", "Transcript Consequence", "HGVSg", "hgvs")],
    "kind": [("VARIANT_CLASS", "Variant_Type")],
    "codons": [("Codons", "Codon change")],
    "swapped": [("SwappedAlleles", "SWAP")],
}
_LOCATION = r"^(?P<chrom>[^:]+):(?P<start>[\d,]+)-?(?P<end>[\d,]*)"
_BY_CELLS = ("variant", "location", "change")  # roles whose columns are known by these signs
_NOT_ALLELES = re.compile(r"(?i)genotype|\bGT\b|amino|codon|time")


@dataclass(frozen=True)
class AlleleColumns:
    """The columns that say which variant a row is about."""

    headers: dict[str, str]  # by role
    keys: keys.Keys | None = field(compare=False)  # if they give whole alleles
    places: Headers = ()  # that tell some variants apart, though they may not name one, such as rs numbers
    name: NameColumns | None = None  # else those that make a name such as NM_007294.4:c.5558A>G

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
        places = (
            *(headers[role] for role in ("id", "location", "pos") if role in headers),
            *(header for header in table.columns if survey.mostly(header, "place")),
        )
        # `find_keys` chooses between positions on two assemblies itself.
        settled = {r: h for r, h in headers.items() if r in chosen or not named([h], keys.KEY_HEADERS)}
        settled |= {"id": headers["variant"]} if "variant" in headers else {}
        if not {"chrom", "ref", "alt"} <= headers.keys():
            settled |= dict.fromkeys(keys.ALLELE, "")
        unwanted = dict.fromkeys(("gene", "protein", "protein_change"), "")
        try:
            found = keys.find_keys(table, chosen=settled | unwanted, section="--column", prefer=None)
        except VepcalError:  # the table's own scores need no alleles
            return cls(headers, None, places)
        has_alleles = "chrom" in found.columns or "pos" in _parsed(found, first)
        names = [h for h in table.columns if survey.count(h, "name") and survey.mostly(h, "name", "variant")]
        if names and "chrom" not in found.columns and (not has_alleles or found.columns.get("id") in names):
            return cls(headers, None, places, NameColumns(names[0]))
        headers = {role: found.columns[role] for role in keys.ALLELE if role in found.columns} | headers
        return cls(headers, found if has_alleles else None, places)

    @property
    def are_whole(self) -> bool:
        return bool(self.keys or self.name or self._has_location_and_bases)

    @property
    def _has_location_and_bases(self) -> bool:
        return {"location", "ref"} <= self.headers.keys() and bool({"alt", "allele"} & self.headers.keys())

    @property
    def all_headers(self) -> list[str]:
        return [
            *self.headers.values(),
            *self.places,
            *([self.name.whole] if self.name and self.name.whole else ()),
            *(self.keys.columns.values() if self.keys else ()),
        ]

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

    def parts(self, columns: Arrays) -> list[pa.Array]:
        """Each row's chromosome, position, reference and alternate bases, as far as the table gives them."""
        if self.keys:
            parsed = _parsed(self.keys, columns)
            self.keys.stated_assembly(parsed)  # refuses rows on two assemblies
            return [as_arrow(cells) for _, cells in parsed.reindex(columns=keys.ALLELE).items()]
        locations = as_cells(columns[self.headers["location"]])
        chrom, start, end = pc.extract_regex(locations, _LOCATION).flatten()
        if not self._has_location_and_bases:  # as in VEP's default output, which gives no reference
            return [chrom, start, *[pa.nulls(len(chrom), pa.string())] * 2]
        ref, alt = (
            as_cells(columns[h])
            for h in (self.headers["ref"], self.headers.get("alt") or self.headers["allele"])
        )
        return [chrom, keys.one_based(keys.whole_numbers(start), end, ref).cast(pa.string()), ref, alt]

    def names(self, columns: Arrays) -> pa.Array:
        """Each row's variant as the table spells it; null where a part is missing."""
        parts = [pc.cast(columns[header], pa.string()) for header in self.naming]
        cells = zip(self.naming, parts, strict=True)
        # A reference or a second spelling of the allele adds little, and "-" there is no gap.
        needed = [part for header, part in cells if header not in map(self.headers.get, ("ref", "allele"))]
        whole = np.all([as_cells(part).is_valid() for part in needed], axis=0)
        return pc.if_else(whole, pc.binary_join_element_wise(*parts, ":", null_handling="replace"), None)

    def identities(self, columns: Arrays) -> pa.Array:
        """Text that is the same in the rows of one variant, however each spells it."""
        if (header := self.headers.get("pos", "")) in self.naming:
            written = pc.cast(columns[header], pa.string())
            columns = {**columns, header: pc.coalesce(keys.whole_numbers(written).cast(pa.string()), written)}
        if (header := self.headers.get("chrom", "")) in self.naming:
            written = pc.cast(columns[header], pa.string())
            columns = {**columns, header: pc.coalesce(keys.contigs(written), written)}
        names = pc.replace_substring(pc.ascii_upper(self.names(columns)), " ", "")
        return pc.if_else(pc.starts_with(names, "CHR"), pc.binary_replace_slice(names, 0, 3, ""), names)


def _by_cells(columns: Sequence[str], survey: Survey) -> dict[str, str]:
    headers = [header for header in reversed(columns) if not _NOT_ALLELES.search(header)]
    return {role: header for header in headers for role in _BY_CELLS if survey.mostly(header, role)}


def _parsed(found: keys.Keys, columns: Arrays) -> pd.DataFrame:
    cells = {header: as_cells(columns[header]) for header in found.columns.values()}
    return found.parse(pd.DataFrame({h: as_text(c, pd.RangeIndex(len(c))) for h, c in cells.items()}))
