"""Counts what each column's cells look like, so that a column is known by the whole file's values."""

from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import STANDARD_RESIDUES, matching
from vepcal_assets.annotation.marks import HAS_A_TAG
from vepcal_assets.annotation.splicing import (
    CHANGED_RNA,
    PACKED_PREDICTION,
    QUOTED_PREDICTION,
    may_be_prediction,
)
from vepcal_assets.annotation.terms import HAS_A_TERM
from vepcal_assets.annotation.twins import ACCESSION
from vepcal_assets.files.stretches import holds_any

_OWNER = r"^([\w-]+[:_ ])?"
_NULL = r"[A-Z]\d+([X*=]|fs\S*|del|dup)|M1[A-Z?]|\*\d+[A-Z]"
_SILENT = "|".join(rf"{residue}\d+{residue}" for residue in STANDARD_RESIDUES)
_PLACE = r"^(chr)?(\d\d?|[XY]|MT?|NC_\d+\.\d+){}([gm]\.)?\d[\d,]*"
_BASES = "([ACGTN]+|-)"
# What a cell may look like. Each is found in any letter case, unless it says (?-i).
SIGNS = {
    "consequence": HAS_A_TERM,
    "tag": HAS_A_TAG,
    "prediction": f"{PACKED_PREDICTION}|{CHANGED_RNA}",
    "quoted prediction": QUOTED_PREDICTION,
    "pairs": r"(^|[;,] ?)[a-z][\w+.-]*=[^=]",
    "hgvs change": r"(?-i)(^|[:(\s|])p\.\[?\(?([A-Z*][a-z]{0,2}\d|[=?0])|^\d+[A-Z*]+>\d+[A-Z*]"
    r"|^\(?[A-Z][a-z]{2}\d+([A-Z][a-z]{2}|[*=?]|fs|del|dup|_)",
    "base change": r"(?-i)(^|:|^[\w.-]+ )([cm]\.[-*\d\[]|IVS\d)[^:p]*$",
    "short change": rf"(?-i){_OWNER}[A-Z*]\d+([A-Z*=?]|fs\S*|del|dup)$",
    "short change, not of bases": rf"(?-i){_OWNER}([^ACGT\d]\d+[A-Z*]|[ACGT]\d+[^ACGT\d])$",
    "short change, not missense": rf"(?-i){_OWNER}({_NULL}|{_SILENT})$",
    "variant": _PLACE.format("[:_ -]") + rf"([:_ -]?{_BASES}[:_>/ -]{_BASES}|(_\d+)?(del|ins|dup)\w*)$",
    "name": r"(NM_|ENST)\d.*[: ][cp]\.|^NC_\d.*g\.|^[a-z][\w.@-]*[: ]+c\.\d"
    r"|^[a-z][\w.@-]*[:_ ]+\(?(p\.)?\(?[a-z]{1,3}\d+[a-z*]{1,3}\)*$",
    "location": _PLACE.format(":") + r"(-\d+)?$",
    "change": rf"^{_BASES} ?[/>] ?{_BASES}(/{_BASES})*$",
    "residues": r"(?-i)^[A-Z*]/[A-Z*]$",
    "transcript": rf"^{ACCESSION}$",
    "place": r"^rs\d+$|(^|:)g\.\d",
    "yes or no": r"^(yes|no|y|n|true|false|ja|nein|oui|non|s[ií]|(NM_|ENST)[\d.]+)$",
    "splice region": r"(^|[,;&|] ?)(canonical.|essential.|near.)?splice.?(site|region|donor|acceptor)"
    r"(.?[35]'?)?($|[,;&|])",
    "format": r"(?-i)^GT(:\w+)*$",
    "genotype": r"^[01.][/|][012.](:|$)",
    "zygosity": r"^(hom|het|hemi)((o|ero)?zygo\w*|.?(alt|ref|var))?$",
    "sift verdict": "^(deleterious|tolerated)",
}
_ANY_SIGN = "|".join(f"({pattern})" for pattern in SIGNS.values())
_FEW = 3
_BATCH_BYTES = 16_000_000


class Survey:
    def __init__(self) -> None:
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)  # header -> sign -> cells
        self._short_changes: defaultdict[str, set[str]] = defaultdict(set)  # a few of each column
        self._pending: list[tuple[str, pa.Array, pa.Array]] = []  # a header, distinct cells and their counts
        self._pending_bytes = 0
        self.packed: dict[str, str] = {}  # the key of some key=value pairs -> the column that they are in

    def add(self, header: str, cells: pa.Array) -> None:
        """Takes some of a column's cells, with nulls for missing ones."""
        self._counts[header]["filled"] += len(cells) - cells.null_count
        if may_be_prediction(header):
            self._counts[header]["fraction"] += int(matching(cells, r"^-?0[.,]\d").sum())
        has_letters = np.frombuffer(cells.buffers()[2] or b"", np.uint8).max(initial=0) > ord("9")
        if has_letters or holds_any(cells, "/"):  # no sign fits a number
            self._counts[header]["bar"] += holds_any(cells, "|")
            distinct, counts = pc.value_counts(cells).flatten()
            self._pending.append((header, distinct, counts))
            self._pending_bytes += distinct.nbytes
        if self._pending_bytes > _BATCH_BYTES:
            self._count_signs()

    def add_pairs(self, column: str, pairs: pa.Array, others: Collection[str] = (), prefix: str = "") -> None:
        """Takes pairs such as "A=1" as a column for each key, except for keys that are among `others`.

        A column's header is its key after `prefix`.
        """
        halves = pc.split_pattern(pairs, "=", max_splits=1)
        halves = halves.filter(pc.equal(pc.list_value_length(halves), 2))
        keys = pc.dictionary_encode(pc.list_element(halves, 0))
        order = np.argsort(np.asarray(keys.indices), kind="stable")
        values = pc.list_element(halves, 1).take(order)
        values = pc.if_else(pc.equal(values, "."), None, values)
        counts = np.bincount(np.asarray(keys.indices), minlength=len(keys.dictionary))
        is_name = matching(keys.dictionary, r"^[\w.+-]{1,100}$")
        for key, end, count, usable in zip(
            keys.dictionary.to_pylist(), counts.cumsum(), counts, is_name, strict=True
        ):
            if usable and key not in others and self.packed.setdefault(key, column) == column:
                self.add(prefix + key, pa.concat_arrays([values[end - count : end]]))

    def rename(self, header: str, name: str) -> None:
        """Makes a column's counts those of another header too."""
        self._count_signs()
        self._counts[name], self._short_changes[name] = self._counts[header], self._short_changes[header]

    def count(self, header: str, *signs: str) -> int:
        self._count_signs()
        return sum(self._counts[header][sign] for sign in signs)

    def mostly(self, header: str, *signs: str) -> bool:
        """Whether at least half of a column's filled cells have one of these signs."""
        return self.count(header, *signs) * 2 >= self.count(header, "filled") > 0

    def has_several_short_changes(self, header: str) -> bool:
        self._count_signs()
        return len(self._short_changes[header]) >= _FEW

    def _count_signs(self) -> None:
        """Many columns are searched at once, as each search has to compile its pattern."""
        if not self._pending:
            return
        headers, distinct, counts = zip(*self._pending, strict=True)
        self._pending, self._pending_bytes = [], 0
        cells = pa.table(
            {
                "header": pa.array(headers).take(
                    np.repeat(np.arange(len(headers)), list(map(len, distinct)))
                ),
                "cell": pa.concat_arrays(distinct),
                "count": pa.concat_arrays(counts),
            }
        )
        cells = cells.filter(matching(cells["cell"], _ANY_SIGN))
        # No sign tells long numbers apart, so a column of positions or ids needs few searches.
        cells = cells.set_column(1, "cell", pc.replace_substring_regex(cells["cell"], r"\d{5,}", "99999"))
        cells = cells.group_by(["header", "cell"]).aggregate([("count", "sum")])
        cells = cells.rename_columns({"count_sum": "count"})
        for sign, pattern in SIGNS.items():
            found = cells.filter(matching(cells["cell"], pattern)).group_by("header")
            for column in found.aggregate([("count", "sum")]).to_pylist():
                self._counts[column["header"]][sign] += column["count_sum"]
            if sign == "short change":
                for header, short in zip(*found.aggregate([("cell", "distinct")]).columns, strict=True):
                    self._short_changes[header.as_py()].update(short.values[:_FEW].to_pylist())
