"""ClinVar's VCF, in the format of October 2017 onwards."""

import datetime
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.config.assemblies import assemblies_named
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.keys import contigs
from vepcal_assets.sources.clinvar.tabbed import ClinvarFile, Columns, each_distinct, headers
from vepcal_assets.sources.clinvar.vcf_scan import COLUMNS, Scanned, scan

FREQUENCIES = ("AF_ESP", "AF_EXAC", "AF_TGP")
_INFO_KEYS = ("CLNSIG", "CLNREVSTAT", "GENEINFO", "MC", *FREQUENCIES)


def open_vcf(path: Path, head: list[str]) -> ClinvarFile[Scanned]:
    names = headers(head)
    if names[: len(COLUMNS)] != list(COLUMNS):
        raise VepcalError(f"{path} lacks the eight columns of a VCF. Use the file as NCBI publishes it.")
    facts = dict(line.removeprefix("##").partition("=")[::2] for line in head)
    named = assemblies_named(facts.get("reference", ""))
    date = None
    with suppress(ValueError):
        date = datetime.date.fromisoformat(facts.get("fileDate", "").strip())
    return ClinvarFile(
        path,
        head,
        partial(scan, width=len(names), keys=_INFO_KEYS),
        partial(_as_records, path),
        label_field="CLNSIG",
        assembly=named.pop() if len(named) == 1 else None,
        date=date,
        threads=1,  # which keeps up
    )


def _as_records(path: Path, scanned: Scanned) -> Columns:
    cells = scanned.coded
    info = {key: cells[key].map(_unless_missing) for key in _INFO_KEYS}
    if pc.any(pc.match_substring_regex(info["CLNSIG"].values, r"^\d[\d|,]*$")).as_py():
        raise VepcalError(
            f"{path} has numbers for CLNSIG, as ClinVar's VCF did until September 2017. "
            "Use a later release, or a variant_summary of that time."
        )
    ids = _unless_missing(scanned.ids)
    is_number = pc.ascii_is_decimal(ids)
    frequencies = (info[key].spread(info[key].values.cast(pa.float64())) for key in FREQUENCIES)
    return {
        "id": ids,
        "clinvar_id": pc.if_else(is_number, ids, None) if is_number.false_count else ids,
        "chrom": cells["CHROM"].map(contigs),
        "pos": scanned.positions,
        "ref": cells["REF"].map(pc.ascii_upper),
        "alt": cells["ALT"].map(pc.ascii_upper),
        "gene": each_distinct(info["GENEINFO"], _symbols),
        "consequence": info["MC"],
        "significance": info["CLNSIG"],
        "review_status": info["CLNREVSTAT"],
        "frequency": pa.array(reduce(np.fmax, frequencies), from_pandas=True),
    }


def _unless_missing(cells: pa.Array) -> pa.Array:
    missing = pc.or_(pc.equal(cells, "."), pc.equal(cells, ""))
    return pc.if_else(missing, None, cells) if missing.true_count else cells


def _symbols(gene_info: str) -> str | None:
    """Every symbol, sorted, since their order in the file means nothing.

    >>> _symbols("ABC1-AS1:902|ABC1:901")
    'ABC1|ABC1-AS1'
    """
    return "|".join(sorted({pair.rsplit(":", 1)[0] for pair in gene_info.split("|")})) or None
