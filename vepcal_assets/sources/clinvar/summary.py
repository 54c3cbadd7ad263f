"""ClinVar's variant_summary, which has a row per allele and assembly."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.coded import Coded
from vepcal_assets.files.fields import Fields, Spans
from vepcal_assets.files.keys import contigs
from vepcal_assets.sources.clinvar.tabbed import ClinvarFile, Columns, each_distinct, headers

_ALWAYS = ("AlleleID", "Name", "GeneSymbol", "ClinicalSignificance", "ReviewStatus", "Assembly", "Chromosome")
_ALLELE = ("PositionVCF", "ReferenceAlleleVCF", "AlternateAlleleVCF")
_OLD_ALLELE = ("Start", "ReferenceAllele", "AlternateAllele")  # the same as the VCF's for an SNV
_MISSING = pa.array(["", "-", "na", "-1"])
_UNPLACED = "na"


def open_summary(path: Path, head: list[str], assembly: Assembly) -> ClinvarFile[dict[str, Spans]]:
    names = headers(head)
    allele = _ALLELE if _ALLELE[0] in names else _OLD_ALLELE
    wanted = [*_ALWAYS, *allele, *({"VariationID"} & set(names))]
    if missing := [name for name in wanted if name not in names]:
        raise VepcalError(f"{path} has no column {missing[0]}. Use the file as NCBI publishes it.")
    # VariationID was added at the end, and files spliced across that change have it without a header.
    surplus = re.compile(rb"(?m)^((?:[^\t\n]*\t){%d}[^\t\n]*)\t\d+\r?$" % (len(names) - 1))

    def split(block: memoryview) -> dict[str, Spans] | None:
        text = bytes(block) if "VariationID" in names else surplus.sub(rb"\1", block)
        fields = Fields.of(text, "\t", len(names))
        return {name: fields.column(names.index(name)) for name in wanted} if fields else None

    as_records = partial(_as_records, assembly, allele)
    return ClinvarFile(path, head, split, as_records, label_field="ClinicalSignificance", assembly=assembly)


def _as_records(assembly: Assembly, allele: tuple[str, ...], every_row: Mapping[str, Spans]) -> Columns:
    kept = np.asarray(pc.is_in(every_row["Assembly"].cells(), pa.array([assembly, _UNPLACED])))
    cells = {name: _unless_missing(column[kept].cells()) for name, column in every_row.items()}
    pos, ref, alt = (cells[name] for name in allele)
    # As in NM_004985.5(KRAS):c.34G>T (p.Gly12Cys)
    transcript, gene = pc.extract_regex(cells["Name"], r"^(?P<id>\w+\.?\d*)\((?P<gene>[^()]+)\):").flatten()
    (change,) = pc.extract_regex(cells["Name"], r" \((?P<change>p\.\S+)\)$").flatten()
    return {
        "id": cells["AlleleID"],
        "clinvar_id": cells.get("VariationID", pa.nulls(len(pos))),
        "chrom": contigs(cells["Chromosome"]),
        "pos": pos,
        "ref": ref,
        "alt": pc.if_else(pc.equal(ref, alt).fill_null(False), ".", alt),
        "gene": pc.coalesce(gene, each_distinct(Coded.of(cells["GeneSymbol"]), _symbols).cells()),
        "protein": pc.if_else(change.is_valid(), transcript, None),
        "protein_change": change,
        "significance": cells["ClinicalSignificance"],
        "review_status": cells["ReviewStatus"],
    }


def _unless_missing(cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(cells, _MISSING), None, cells)


def _symbols(listed: str) -> str | None:
    """Every symbol, sorted. A large deletion has a sentence in their place."""
    symbols = {symbol.strip() for symbol in re.split("[;,]", listed)}
    return None if any(" " in symbol for symbol in symbols) else "|".join(sorted(symbols))
