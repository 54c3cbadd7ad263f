"""The columns that say which variant a row is about, in one spelling whatever the file's."""

import re
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.config.assemblies import ASSEMBLIES, LIFTED, Assembly, assemblies_named
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import as_arrow, as_text, tidy
from vepcal_assets.files.faults import Faults
from vepcal_assets.files.protein_keys import owner_role, split_owners, substitution_share
from vepcal_assets.files.table import Table, TextTable

ALLELE = ["chrom", "pos", "ref", "alt"]
# The usual headers for each role. A later group counts only when no header of an earlier one is there.
HEADERS: dict[str, list[tuple[str, ...]]] = {
    "chrom": [("chrom", "chr", "chromosome", "contig")],
    "pos": [("PositionVCF",), ("pos", "position", "pos(1-based)", "pos(1-coor)"), ("start", "chromStart")],
    "ref": [("ReferenceAlleleVCF",), ("ref", "ref_allele", "reference", "reference_allele")],
    "alt": [("AlternateAlleleVCF",), ("alt", "alt_allele", "alternate", "alternate_allele")],
    "id": [("variant_id", "variant"), ("id",), ("Uploaded_variation", "VariationID", "hgvs")],
    "gene": [("gene_symbol", "genename", "symbol", "hugo_symbol"), ("gene", "genes")],
    "protein": [("uniprot_id", "uniprot_acc", "uniprot"), ("protein", "protein_id"), ("transcript_id",)],
    "protein_change": [
        ("protein_change", "protein_variant", "aavar", "aa_change", "substitution"),
        ("hgvsp", "mutant", "mutation"),
    ],
    "assembly": [("assembly", "build", "genome", "genome_build", "NCBI_Build")],
}
_ENDS = [("end", "chromEnd", "End_Position"), ("stop",)]


def _naming_assembly(names: Iterable[str], assembly: Assembly) -> tuple[str, ...]:
    """Headers such as hg19_pos and pos_grch37."""
    builds = [build for build, meaning in ASSEMBLIES.items() if meaning == assembly]
    return tuple(h for build in builds for name in names for h in (f"{build}_{name}", f"{name}_{build}"))


_NEWEST_FIRST: tuple[Assembly, ...] = ("GRCh38", "GRCh37")
CHROM_ON = {assembly: _naming_assembly(HEADERS["chrom"][0], assembly) for assembly in _NEWEST_FIRST}
_POS_ON = {assembly: _naming_assembly(HEADERS["pos"][1], assembly) for assembly in _NEWEST_FIRST}
KEY_HEADERS = [
    name for groups in (*HEADERS.values(), CHROM_ON.values(), _POS_ON.values()) for g in groups for name in g
]

_SAMPLE_ROWS = 1000
_ALLELE_ID = (
    r"^(?P<chrom>(?:CHR)?(?:\d{1,2}|X|Y|MT?))[_:\- ](?:G\.)?(?P<pos>\d{1,9})[_:\- ]?"
    r"(?P<ref>[ACGTN]+)[_:\->/ ](?P<alt>[ACGTN]+)(?:_(?P<assembly>(?:HG|B|GRCH)\d\d))?$"
)


def _contig(name: str) -> str | None:
    bare = re.sub(r"^CHR|^NC_0000(\d\d)\.\d+$", r"\1", name.upper())
    if re.fullmatch(r"[0-9]{1,2}([.,]0+)?", bare):
        bare = str(int(float(bare.replace(",", "."))))
    bare = {"M": "MT", "NC_012920.1": "MT", "23": "X", "24": "Y", "26": "MT"}.get(bare, bare)
    # Scaffolds have names such as NT_187633.1. Anything else would silently match nothing.
    return bare if re.fullmatch(r"[0-9]{1,2}|X|Y|MT|\w*[A-Z]{2}_?[0-9]{3}[\w.]*", bare, re.ASCII) else None


def contigs(names: pa.Array) -> pa.Array:
    """Contigs as ClinVar spells them; null for what is none.

    >>> contigs(pa.array(["chr1", "01", "NC_000023.11", "chrM", "NT_187633.1", "#REF!"])).to_pylist()
    ['1', '1', 'X', 'MT', 'NT_187633.1', None]
    """
    coded = pc.dictionary_encode(names)
    return pa.array(map(_contig, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)


def whole_numbers(cells: pa.Array) -> pa.Array:
    """Whole numbers, with or without thousands separators; null for anything else."""
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        grouped = pc.match_substring_regex(cells, r"^\d{1,3}([^\d]\d{3})+$")
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, r"\D", ""), cells)
        cells = pc.replace_substring_regex(cells, r"[.,]0+$", "")
        cells = pc.if_else(pc.ascii_is_decimal(cells), cells, None)
    too_long = pc.greater_equal(pc.binary_length(cells), 10)
    return pc.cast(pc.if_else(too_long, None, cells) if too_long.true_count else cells, pa.int64())


def one_based(starts: pa.Array, ends: pa.Array, refs: pa.Array) -> pa.Array:
    """Positions counted from 1. A single base whose start is one below its end counts from 0, as in BED."""
    is_from_zero = pc.and_(
        pc.equal(pc.add(starts, 1), whole_numbers(ends)), pc.match_substring_regex(refs, "(?i)^[ACGT]$")
    )
    return pc.if_else(is_from_zero.fill_null(False), pc.add(starts, 1), starts)


def _alleles(parts: Mapping[str, pa.Array], index: pd.Index[Any]) -> pd.DataFrame:
    numbers = whole_numbers(parts["pos"])
    if "end" in parts:
        numbers = one_based(numbers, parts["end"], parts["ref"])
    positions = numbers.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return pd.DataFrame(
        {
            "chrom": as_text(contigs(parts["chrom"]), index),
            "pos": positions.set_axis(index),
            "ref": as_text(pc.ascii_upper(parts["ref"]), index),
            "alt": as_text(pc.ascii_upper(parts["alt"]), index),
        }
    )


def alleles_of_ids(ids: pd.Series[Any]) -> pd.DataFrame:
    """chrom, pos, ref, alt and assembly of ids such as chr1_9259_C_T_hg38, 1-9259-C-T or chr1:g.9259C>T."""
    found = pc.extract_regex(pc.ascii_upper(as_arrow(ids)), _ALLELE_ID)
    parts = {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}
    return _alleles(parts, ids.index).assign(assembly=as_text(tidy(parts["assembly"]), ids.index))


def allele_names(rows: pd.DataFrame) -> pd.Series[str]:
    """Each row's allele as "1:925969:C:T"; missing where any part is."""
    return as_text(pc.binary_join_element_wise(*(as_arrow(rows[part]) for part in ALLELE), ":"), rows.index)


@dataclass(frozen=True)
class Keys:
    """Where a table keeps its keys."""

    table: Table
    columns: dict[str, str]  # role -> header
    assembly: Assembly | None  # where the headers, or a line above them, say

    def parse(self, cells: pd.DataFrame) -> pd.DataFrame:
        """The roles that these rows have, as columns. Alleles come from their own columns, or from ids."""
        given = {role: as_arrow(cells[header]) for role, header in self.columns.items()}
        if "protein_change" in given:
            given |= self._with_owners(given)
        texts = {
            role: as_text(text, cells.index) for role, text in given.items() if role not in (*ALLELE, "end")
        }
        keys = pd.DataFrame(texts, index=cells.index)
        if "chrom" in given:
            return keys.join(_alleles(given, cells.index))
        if "id" in keys:
            alleles = alleles_of_ids(keys["id"])
            if alleles["pos"].count() * 2 >= keys["id"].count() > 0:
                return keys.join(alleles.drop(columns=keys.columns, errors="ignore"))
        return keys

    def _with_owners(self, given: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
        """The two halves of keys such as ABC1_A167E, whose column has two roles."""
        header = self.columns["protein_change"]
        roles = [role for role in ("gene", "protein") if self.columns.get(role) == header]
        if not roles and not pc.match_substring(given["protein_change"], "_").true_count:
            return {}
        owners, changes = split_owners(given["protein_change"])
        if not roles:  # another column names the owner, and an accession before a colon stays with its change
            keyed = pc.match_substring(given["protein_change"], ":")
            changes = pc.if_else(keyed, given["protein_change"], changes)
        return {"protein_change": changes} | dict.fromkeys(roles, owners)

    def stated_assembly(self, keys: pd.DataFrame) -> Assembly | None:
        """The assembly that the headers, ids or an assembly column of parsed rows give."""
        words = keys["assembly"].dropna().unique() if "assembly" in keys and not self.assembly else ()
        stated = {ASSEMBLIES.get(word.lower().partition(".")[0], word) for word in words}
        if len(stated) > 1 or not stated <= set(ASSEMBLIES.values()):
            raise VepcalError(
                f"{self.table.path} has rows on {' and '.join(sorted(stated))}. "
                "Keep the rows of either GRCh37 or GRCh38."
            )
        return ASSEMBLIES[stated.pop().lower()] if stated else self.assembly


def find_column(
    table: Table, role: str, groups: list[tuple[str, ...]], chosen: Mapping[str, str], section: str
) -> str | None:
    """The column for a role. `chosen` holds the user's choices, made under `section` of the settings."""
    return table.find_first(groups, chosen=chosen.get(role), option=f"{role} under {section}")


def find_columns(
    table: Table,
    headers: Mapping[str, list[tuple[str, ...]]],
    chosen: Mapping[str, str],
    section: str,
    faults: Faults,
) -> dict[str, str]:
    """`find_column` for each role, without those that have no column or have a fault."""
    columns = {}
    for role, groups in headers.items():
        with faults.noting():
            if header := find_column(table, role, groups, chosen, section):
                columns[role] = header
    return columns


def _first_cells(table: Table, header: str) -> pa.Array:
    with closing(table.batches([header])) as batches:
        first = next(batches, {header: pd.Series([])})
    return as_arrow(first[header][:_SAMPLE_ROWS]).drop_null()


def assembly_above_header(table: Table) -> Assembly | None:
    """The assembly that a comment names, as CADD's "## CADD GRCh38-v1.7" does, if they name only one."""
    head = table.head if isinstance(table, TextTable) else []
    comments = [line for line in head[:-1] if line.startswith("#")]
    named = assemblies_named(" ".join(comments))
    return named.pop() if len(named) == 1 and not any(map(LIFTED.search, comments)) else None


def find_keys(table: Table, *, chosen: Mapping[str, str], section: str, prefer: Assembly | None) -> Keys:
    """Finds a table's key columns. Of positions on two assemblies, takes those on `prefer`."""
    faults = Faults()
    columns = find_columns(table, HEADERS, chosen, section, faults)
    faults.raise_any()
    assembly = _place_on_assembly(table, columns, chosen, section, prefer)
    _require_whole_allele(table, columns, chosen, section)
    if "start" in columns.get("pos", "").lower() and (end := find_column(table, "end", _ENDS, {}, section)):
        columns["end"] = end
    _find_changes_by_cells(table, columns, chosen)
    if assembly is None and "assembly" not in columns and columns.keys() & {"chrom", "id"}:
        assembly = assembly_above_header(table)
    return Keys(table, columns, assembly)


def _place_on_assembly(
    table: Table, columns: dict[str, str], chosen: Mapping[str, str], section: str, prefer: Assembly | None
) -> Assembly | None:
    """Where headers name their assembly, puts one assembly's into `columns`, and says which."""
    found = {assembly: find_column(table, "pos", [names], {}, section) for assembly, names in _POS_ON.items()}
    positions = {assembly: header for assembly, header in found.items() if header}
    if positions and "pos" not in chosen:
        if "pos" in columns and list(positions) == ["GRCh37"]:  # dbNSFP: the plain columns are GRCh38's
            positions = {"GRCh38": columns["pos"], **positions}
        columns["pos"] = positions[prefer if prefer and prefer in positions else next(iter(positions))]
    assembly = next((named for named, header in positions.items() if header == columns.get("pos")), None)
    if assembly and "chrom" not in chosen:
        chrom = find_column(table, "chrom", [CHROM_ON[assembly]], {}, section)
        columns |= {"chrom": chrom} if chrom else {}
    return assembly


def _require_whole_allele(
    table: Table, columns: dict[str, str], chosen: Mapping[str, str], section: str
) -> None:
    """One missing part of an allele is a fault. With more missing, the others mean something else."""
    missing = [role for role in ALLELE if role not in columns]
    if len(missing) == 1 or (missing and any(map(chosen.get, ALLELE))):
        role = missing[0]
        raise table.lacks(
            f"column for {role}, but has other parts of an allele", f"{role} under {section}", like=[role]
        )
    if missing:
        for role in ALLELE:
            columns.pop(role, None)


def _find_changes_by_cells(table: Table, columns: dict[str, str], chosen: Mapping[str, str]) -> None:
    """Protein changes are often headed "variant" or "id", and may carry their gene, as ABC1_A167E does."""
    header = columns.get("protein_change") or columns.get("id")
    if header is None and not columns and table.columns:
        header = table.columns[0]  # a data frame's unnamed index, or a header such as "key"
    if header is None or chosen.get("protein_change") == "":
        return
    has_owner = "gene" in columns or "protein" in columns
    if has_owner and "protein_change" in columns and columns.get("id") != header:
        return  # the usual case, which needs no look at the cells
    cells = _first_cells(table, header)
    owner = owner_role(cells)
    if owner or substitution_share(cells) > 0.5:
        columns["protein_change"] = header
        if columns.get("id") == header:
            del columns["id"]  # as ids, two genes' R28Q would be one variant
        if owner and chosen.get(owner) != "":
            columns.setdefault(owner, header)
