"""Which columns of a score file hold what."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from vepcal_assets.annotation.columns import Columns
from vepcal_assets.annotation.headers import EFFECT_HEADERS, find_effect_columns, first_group
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.files import streams
from vepcal_assets.files.keys import ALLELE, KEY_HEADERS, Keys, find_keys
from vepcal_assets.files.opening import open_table
from vepcal_assets.files.protein_keys import ACCESSION
from vepcal_assets.files.table import Table, TextTable
from vepcal_assets.sources.scores import index

_TRANSCRIPTS = [("transcript_id", "Ensembl_transcriptid", "transcript"), ("Feature", "FeatureID")]
_EXTENSIONS = r"(\.(csv|tsv|txt|tab|parquet|xlsx|gz|bgz|zip))+$"
_WORD = r"(?:[NX][MP]_)?[A-Za-z0-9\-]+"
_SYMBOL = r"[A-Z][A-Z0-9\-]+|C[\dXY]+orf\d+\w*"


@dataclass(frozen=True)
class ScoreFile:
    table: Table
    keys: Mapping[str, Keys]  # by kind of key
    effects: Columns
    names: Mapping[str, str]  # "gene", "protein" and "transcript" -> header, where the file has them
    owner: str | None  # the gene or accession in its name, if no column gives one

    @property
    def by_protein(self) -> bool:
        return index.PROTEIN_KEYS[0] in self.keys

    @property
    def is_dbnsfp(self) -> bool:
        return {"genename", "aaref", "aaalt"} <= set(self.table.columns)

    @property
    def headers(self) -> set[str]:
        """Those that are read, other than the scores'."""
        of_keys = {header for keys in self.keys.values() for header in keys.columns.values()}
        return {*of_keys, *self.effects.headers, *self.names.values()}

    def score_header(self, predictor: Predictor, *, alone: bool = False) -> str | None:
        """The predictor's column. For one that has the file to itself, a plain "score" will do."""
        option = f"column under [predictors.{predictor.name}]"
        found = self.table.find(predictor.headers, chosen=predictor.column, option=option)
        return self.table.find(["score"], option=option) if alone and not found else found


def open_score_files(
    paths: Sequence[Path], owners: Mapping[Path, str], predictor: Predictor
) -> Iterator[ScoreFile]:
    """Each file in turn. One that starts as the last did is not searched again, as there may be thousands."""
    last: ScoreFile | None = None
    for path in paths:
        if last and last.owner and isinstance(last.table, TextTable) and _starts_like(path, last.table):
            last = replace(last, table=replace(last.table, path=path), owner=owners[path])
        else:
            last = _open(path, owners[path], predictor)
        yield last


def _starts_like(path: Path, table: TextTable) -> bool:
    head = "".join(table.head).encode()
    with streams.explained(path), streams.open_bytes(path) as stream:
        return table.encoding == streams.UTF8 and stream.read(len(head)) == head


def _open(path: Path, owner: str, predictor: Predictor) -> ScoreFile:
    chosen, section = predictor.key_columns, f"[predictors.{predictor.name}.columns]"
    usual = [*KEY_HEADERS, *EFFECT_HEADERS, *predictor.headers, "score"]
    table = open_table(path, [*usual, *filter(None, chosen.values())])
    on_38, on_37 = (find_keys(table, chosen=chosen, section=section, prefer=a) for a in ("GRCh38", "GRCh37"))
    keys = _kinds_of_key(on_38, on_37)
    if not keys:
        raise table.lacks(
            "key: chromosome, position and alleles, or ids such as chr1_925969_C_T, or a gene or protein "
            "with a substitution",
            f"chrom, pos, ref, alt, id, gene, protein or protein_change under {section}",
        )
    option = f"{{role}} under {section}"
    if index.PROTEIN_KEYS[0] in keys:
        # The reader judges the key's own change, once it is parted from its owner.
        effects = find_effect_columns(table, {**chosen, "protein_change": ""}, option)
        is_named = on_38.columns.keys() & set(index.PROTEIN_KEYS)
        return ScoreFile(table, keys, effects, {}, None if is_named else owner)
    names = {role: on_38.columns[role] for role in index.PROTEIN_KEYS if role in on_38.columns}
    if transcripts := first_group(table.columns, _TRANSCRIPTS):
        names = {role: h for role, h in names.items() if h != transcripts[0]} | {"transcript": transcripts[0]}
    names = {role: header for role, header in names.items() if header != on_38.columns.get("protein_change")}
    return ScoreFile(table, keys, find_effect_columns(table, chosen, option), names, None)


def _kinds_of_key(on_38: Keys, on_37: Keys) -> dict[str, Keys]:
    """Alleles if the file has them, else protein changes."""

    def only(keys: Keys, *roles: str) -> Keys:
        return Keys(keys.table, {r: keys.columns[r] for r in roles if r in keys.columns}, keys.assembly)

    has_changes = "protein_change" in on_38.columns
    if "chrom" in on_38.columns and on_37.assembly != on_38.assembly:
        return {"GRCh38": only(on_38, *ALLELE), "GRCh37": only(on_37, *ALLELE)}
    if "chrom" in on_38.columns:
        return {index.ALLELE_KEY: only(on_38, *ALLELE, "end", "assembly")}
    if "id" in on_38.columns and (not has_changes or _has_allele_ids(only(on_38, "id"))):
        return {index.ALLELE_KEY: only(on_38, "id", "assembly")}
    return {kind: only(on_38, kind, "protein_change") for kind in index.PROTEIN_KEYS if has_changes}


def _has_allele_ids(keys: Keys) -> bool:
    return "pos" in keys.parse(next(keys.table.batches(keys.columns.values()), pd.DataFrame()))


def owners_in_names(paths: Sequence[Path]) -> dict[Path, str]:
    """The gene or accession in each file's name.

    >>> list(owners_in_names([Path("ESM_BRCA1_v2.csv.gz"), Path("ESM_NP_000537.3_v2.csv.gz")]).values())
    ['BRCA1', 'NP_000537']
    """
    words = {
        path: re.findall(_WORD, re.sub(_EXTENSIONS, "", path.name, flags=re.IGNORECASE)) for path in paths
    }
    if len({tuple(own) for own in words.values()}) == 1 and len(words) > 1:  # as in BRCA1/scores.csv
        words = {path: re.findall(_WORD, path.parent.name) for path in paths}
    shared = set.intersection(*map(set, words.values())) if len(words) > 1 else set()
    return {
        path: _likeliest([word for word in own if word not in shared] or own) for path, own in words.items()
    }


def _likeliest(words: list[str]) -> str:
    fitting = (
        word for pattern in (ACCESSION, _SYMBOL, ".+") for word in words if re.fullmatch(pattern, word)
    )
    return next(fitting, "")
