"""Turns a block of a score file's cells into keys, scores, and what the file says of each row."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import (
    MISSENSE,
    NOT_MISSENSE,
    UNKNOWN_EFFECT,
    UNREADABLE,
    agreed,
    change_effects,
    matching,
    short_changes,
)
from vepcal_assets.annotation.lists import DBNSFP_SEPARATORS
from vepcal_assets.config.assemblies import ASSEMBLIES, Assembly
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.files.bulk import Cells
from vepcal_assets.files.cells import as_arrow, as_text, bad_cell, parse_scores
from vepcal_assets.files.coded import Coded, Codes, combinations
from vepcal_assets.files.commas import Commas, comma_signs
from vepcal_assets.files.keys import ALLELE, Keys, alleles_of_ids, one_based, whole_numbers
from vepcal_assets.files.protein_keys import split_owners
from vepcal_assets.files.stretches import holds_any
from vepcal_assets.sources.scores import accounts
from vepcal_assets.sources.scores.keys import Key, allele_key, protein_key
from vepcal_assets.sources.scores.layout import ScoreFile
from vepcal_assets.sources.scores.packing import NOT_PACKED, packed
from vepcal_assets.stats.inputs import Bools, Ints

_PLAIN_CHANGE = r"^[A-Z]\d+[A-Z]$"


@dataclass(frozen=True)
class Block:
    """The rows of a block that the index keeps."""

    file: ScoreFile
    keys: dict[str, Key]  # by kind
    packed_changes: Ints
    other_changes: pa.Array  # null where a row's is packed
    account_numbers: Codes
    accounts: pa.Table
    scores: dict[str, pa.Table]  # by predictor
    assembly: Assembly | None
    missense: int
    not_missense: int
    no_key: Ints  # row numbers
    example: str


def read_block(file: ScoreFile, cells: Cells, predictors: Sequence[tuple[Predictor, str]]) -> Block:
    """Each predictor comes with its column's header."""
    effects, changes, marks = accounts.described(file.effects, cells)
    if file.by_protein:
        keys, effects = _protein_keys(file, cells, effects)
        assembly = None
    else:
        found = {kind: _allele_key(file, columns, cells) for kind, columns in file.keys.items()}
        keys = {kind: key for kind, (key, _, _) in found.items()}
        assembly = next(iter(found.values()))[2] if len(found) == 1 else None
        effects = np.where(
            np.logical_or.reduce([other for _, other, _ in found.values()]), NOT_MISSENSE, effects
        )
    keys = {kind: key.only(key.is_valid()) for kind, key in keys.items()}
    keyed = np.zeros(len(cells), bool)
    for key in keys.values():
        keyed[key.rows] = True
    missense = (effects == MISSENSE) | (effects == UNKNOWN_EFFECT)
    # A row with a null effect or a mark is kept, without its score, as it has a say in the effect.
    kept = keyed & (missense if file.by_protein else (effects != NOT_MISSENSE) | marks.is_valid())
    scores = {p.name: _scores(file, cells, p, header, missense) for p, header in predictors}
    numbers, described = accounts.accounts(file, cells, effects, marks)
    rows: Bools | slice = slice(None) if kept.all() else kept
    packed_changes = packed(changes.values)
    return Block(
        file,
        keys if kept.all() else {kind: _renumbered(key, kept) for kind, key in keys.items()},
        changes[rows].spread(packed_changes),
        pc.if_else(packed_changes == NOT_PACKED, changes.values, None).take(changes.codes[rows]),
        numbers[rows],
        described,
        scores if kept.all() else {name: own.filter(kept) for name, own in scores.items()},
        assembly,
        missense=int(np.count_nonzero(kept & missense)),
        not_missense=int(np.count_nonzero(~missense)),
        no_key=cells.rows[missense & ~keyed],
        example=_example(file, cells, int(keyed.argmax())) if keyed.any() else "",
    )


def _renumbered(key: Key, kept: Bools) -> Key:
    key = key.only(kept[key.rows])
    return key._replace(rows=(np.cumsum(kept) - 1)[key.rows])


def _example(file: ScoreFile, cells: Cells, row: int) -> str:
    kind, keys = next(iter(file.keys.items()))
    kinds = file.keys.values() if file.by_protein else [keys]
    headers = [h for keys in kinds for role, h in keys.columns.items() if role not in ("assembly", "end")]
    parts = [
        file.owner,
        *(cells[header][row : row + 1].cells()[0].as_py() for header in dict.fromkeys(headers)),
    ]
    return " ".join(map(str, filter(None, parts))) + (f" ({kind})" if kind in ASSEMBLIES.values() else "")


def _scores(file: ScoreFile, cells: Cells, predictor: Predictor, header: str, missense: Bools) -> pa.Table:
    column, limits = cells[header], predictor.limits
    text = _as_text(column.values)
    commas = Commas.meant_by(comma_signs(text), limits, decimal_comma=file.table.decimal_comma)
    distinct = cells.distinct(header)
    scores = column.spread(
        parse_scores(file.table.path, distinct, damaging=predictor.damaging, limits=limits, commas=commas)
    )
    listed = pa.nulls(len(cells), pa.string())
    if (file.effects.lists or file.effects.is_dbnsfp) and holds_any(
        text := commas.resolved(text)[0], DBNSFP_SEPARATORS
    ):
        listed = pc.if_else(matching(text, f"[{DBNSFP_SEPARATORS}]"), text, None).take(column.codes)
    return pa.table({"score": pa.array(scores, mask=np.isnan(scores) | ~missense), "listed": listed})


def _refuse(file: ScoreFile, cells: Cells, header: str, unreadable: Bools, expected: str) -> None:
    """`unreadable` is by distinct cell."""
    faults = unreadable & np.asarray(cells[header].values.is_valid())
    if faults.any():
        fault = f"is not {expected}. Correct or remove the row."
        raise bad_cell(file.table.path, cells.distinct(header), int(faults.argmax()), fault)


def _allele_key(file: ScoreFile, keys: Keys, cells: Cells) -> tuple[Key, Bools, Assembly | None]:
    """The keys, the rows whose alleles change more than one base, and the assembly that the rows state."""
    headers = keys.columns
    stated = cells[headers["assembly"]].values if "assembly" in headers else None
    if "id" in headers:
        ids = cells[headers["id"]].map(_as_text)
        alleles = alleles_of_ids(as_text(ids.values, pd.RangeIndex(len(ids.values))))
        _refuse(file, cells, headers["id"], alleles["pos"].isna().to_numpy(), "an id such as chr1_925969_C_T")
        chrom, pos, ref, alt = (_recoded(ids, as_arrow(alleles[role])) for role in ALLELE)
        stated = pc.unique(as_arrow(alleles["assembly"])) if stated is None else stated
    else:
        chrom, pos, ref, alt = (cells[headers[role]].map(_as_text) for role in ALLELE)
    pos = pos.map(whole_numbers)
    if "id" not in headers:
        _refuse(file, cells, headers["pos"], np.asarray(pos.values.is_null()), "a position")
    if "end" in headers:
        pos = Coded.each(one_based(pos.cells(), _as_text(cells[headers["end"]].cells()), ref.cells()))
    key = allele_key(chrom, pos, ref, alt)
    if "id" not in headers:
        _refuse(file, cells, headers["chrom"], np.asarray(key.names.values.is_null()), "a chromosome")
        for role, bases in (("ref", ref), ("alt", alt)):
            _refuse(
                file,
                cells,
                headers[role],
                ~matching(bases.values, "^[ACGTN]+$"),
                "one allele of A, C, G and T",
            )
    is_other = (key.numbers < 0) & pos.is_valid() & ref.is_valid() & alt.is_valid()
    words = pd.DataFrame({} if stated is None else {"assembly": _as_text(stated).to_pandas()})
    return key, is_other, keys.stated_assembly(words)


def _as_text(values: pa.Array) -> pa.Array:
    return values.cast(pa.string())


def _recoded(column: Coded, values: pa.Array) -> Coded:
    """The column with a part of each cell, which is one of far fewer."""
    return Coded.of(values)[column.codes]


def _protein_keys(file: ScoreFile, cells: Cells, effects: Ints) -> tuple[dict[str, Key], Ints]:
    """The keys by accession and by gene, and the effects with the changes' own taken into account."""
    header = file.keys["protein"].columns["protein_change"]
    columns = {kind: cells[keys.columns[kind]] for kind, keys in file.keys.items() if kind in keys.columns}
    columns = {kind: column.map(_as_text) for kind, column in columns.items()}
    changes = cells[header].map(_as_text)
    if pc.all(pc.match_substring_regex(changes.values, _PLAIN_CHANGE)).as_py():
        effects = agreed(effects, changes.spread(accounts.effects_of_changes(changes.values)))
    else:
        prefixes, unowned = split_owners(changes.values)
        owns = {kind for kind in columns if file.keys[kind].columns[kind] == header}
        is_double = _double_mutants(_recoded(changes, prefixes), columns.get("gene"), is_key=bool(owns))
        is_double |= changes.spread(matching(unowned, r"\d[A-Z]+\)?[_: ](P\.)?\(?[A-Z]+\d"))
        effects = np.where(is_double, NOT_MISSENSE, agreed(effects, changes.spread(change_effects(unowned))))
        short = as_arrow(short_changes(as_text(unowned, pd.RangeIndex(len(unowned)))))
        in_use = np.bincount(changes.codes[effects != NOT_MISSENSE], minlength=len(short)) > 0
        unreadable = (change_effects(unowned) >= UNREADABLE) & in_use & ~_one_substitution(short)
        _refuse(file, cells, header, unreadable, "one substitution, such as R28Q or p.Arg28Gln")
        columns = _with_prefixes(columns, _recoded(changes, prefixes), owns)
        changes = Coded(changes.codes, short)
    if file.owner is not None:
        columns = {k: _first_given(columns.get(k), Coded.repeated(file.owner, len(cells))) for k in file.keys}
    return {
        kind: protein_key(names, changes, by_gene=kind == "gene") for kind, names in columns.items()
    }, effects


def _double_mutants(prefixes: Coded, genes: Coded | None, *, is_key: bool) -> Bools:
    """ "A5C:C7D" is a double mutant, unless A5C is the gene, as S100P is."""
    if is_key:
        return np.zeros(len(prefixes), bool)
    is_double = prefixes.spread(matching(prefixes.values, r"^(P\.)?([A-Z]|[A-Z]{3})\d+([A-Z*]|[A-Z]{3})$"))
    if genes is None or not is_double.any():
        return is_double
    return np.asarray(is_double & np.asarray(pc.not_equal(prefixes.cells(), genes.cells()).fill_null(True)))


def _one_substitution(short: pa.Array) -> Bools:
    """A list passes if it is one substitution as several isoforms number it, and so no double mutant."""
    passes = np.array(short.is_valid())
    for at in np.flatnonzero(matching(short, ";")):
        passes[at] = len(set(re.sub(r"\d", "", short[at].as_py()).split(";"))) == 1
    return passes


def _with_prefixes(columns: Mapping[str, Coded], prefixes: Coded, owns: set[str]) -> dict[str, Coded]:
    """The accession in "Q96NU1:R28Q" is the one that the position refers to. It may also be a gene."""
    others = {kind: column for kind, column in columns.items() if kind not in owns}
    return {
        "protein": _first_given(prefixes, others.get("protein")),
        "gene": _first_given(others.get("gene"), prefixes),
    }


def _first_given(*choices: Coded | None) -> Coded:
    codes, columns = combinations([choice for choice in choices if choice is not None])
    return Coded(codes, pc.coalesce(*(column.cells() for column in columns)))
