"""Finds the columns that give a variant's effect, by their headers and by their cells."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import EffectColumns
from vepcal_assets.annotation.marks import ANY_MARK, NO_MARK
from vepcal_assets.annotation.terms import is_consequence
from vepcal_assets.config.predictors import plain_name
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import as_arrow
from vepcal_assets.files.table import Table

Sample = Mapping[str, list[str]]  # header -> some distinct cells

ROLES = ("consequence", "protein_change", "gene", "mane")  # whose columns the user can name
GENE_MODELS = ("refGene", "refGeneWithVer", "ensGene", "knownGene", "ccdsGene", "")  # ANNOVAR's
# A later group counts only when no header of an earlier one is there.
_CONSEQUENCES = [
    ("consequence", "molecular_consequence", "MC"),
    *((f"ExonicFunc.{model}",) for model in GENE_MODELS),
    ("Variant_Classification", "ANN[*].EFFECT", "ANN[0].EFFECT", "VEP Annotation", "Sequence Ontology"),
    ("most_severe_consequence", "base__so"),
]
_CHANGES = [
    ("protein_change", "protein_variant", "aavar", "aa_change", "substitution"),
    *((f"AAChange.{model}",) for model in GENE_MODELS),
    ("HGVSp",),
    ("HGVSp_Short", "amino_acid_change", "ANN[*].HGVS_P", "ANN[0].HGVS_P", "Protein Consequence"),
    ("base__achange",),
    ("Amino_acids",),
]
_REGIONS = [(f"Func.{model}",) for model in GENE_MODELS]
_RESIDUES = ("aaref", "aaalt")
_AROUND_A_MARK = "is|on|has|in|select|plus|clinical|transcript|tx|isoform|status|flag|id|refseq|ensembl|vep"
_MARK_HEADER = re.compile(rf"({_AROUND_A_MARK})*(mane|canonical)({_AROUND_A_MARK}|mane|canonical)*")
_TRANSCRIPTS = (
    "Feature",
    "Feature_ID",
    "transcript",
    "transcript_id",
    "ANN[*].FEATUREID",
    "ANN[0].FEATUREID",
)
DBNSFP_MARKS = ("MANE", "VEP_canonical", "Ensembl_canonical")
_GENES = [
    ("gene_symbol", "symbol", "hugo_symbol", "gene_name", "ANN[*].GENE", "ANN[0].GENE", "hugo"),
    *((f"Gene.{model}",) for model in GENE_MODELS),
    ("genes", "GENEINFO"),
]
# For finding the header row.
EFFECT_HEADERS = [name for group in (*_CONSEQUENCES, *_CHANGES, *_REGIONS, _RESIDUES) for name in group]

_SAMPLE_ROWS = 2000
_SAMPLE_CELLS = 50  # distinct ones, of each column
_HGVS_CHANGE = re.compile(
    r"(^|[:(\s|])p\.\(?([A-Z*][a-z]{0,2}\d|[=?0])|^\(?[A-Z][a-z]{2}\d+([A-Z][a-z]{2}|[*=?]|fs|del|dup|_)"
    r"|^\d+[A-Z*]+>\d+[A-Z*]"
)
_SHORT_CHANGE = re.compile(r"^([\w-]+[:_])?(?P<ref>[A-Z*])\d+(?P<alt>[A-Z*=?]|fs|del|dup)")
_ANNOVAR_FUNCTION = re.compile(r"(Exonic)?Func[._]\w*gene", re.IGNORECASE)
_FREE_TEXT = re.compile(r"^id$|^sample|(note|remark|comment)s?$")
_CONSEQUENCE_WORDS = re.compile(r"effect|consequence|(variant|mutation)(type|class)")
_CHANGE_WORDS = re.compile(r"variant|muta|change|protein|amino|^aa")


def find_effect_columns(table: Table, chosen: Mapping[str, str], option: str) -> EffectColumns:
    """`chosen` has the user's headers for `ROLES`, where "" means none.

    `option` says how to choose one, such as "{role} under [source.columns]".
    """

    @cache
    def sample() -> Sample:
        rows = next(table.batches(table.columns), pd.DataFrame())
        return {name: sample_of(as_arrow(rows[name])) for name in map(str, rows)}

    return effect_columns_among(table.columns, sample, chosen_headers(table, chosen, option))


def chosen_headers(table: Table, chosen: Mapping[str, str], option: str) -> dict[str, str | None]:
    """The user's choices for `ROLES`, as the table spells them. None means that no column is wanted."""
    return {
        role: table.find([], chosen=header, option=option.format(role=role)) if header else None
        for role in ROLES
        if (header := chosen.get(role)) is not None
    }


def sample_of(cells: pa.Array) -> list[str]:
    """Some distinct cells of a column."""
    return list(pc.unique(cells.drop_null()[:_SAMPLE_ROWS])[:_SAMPLE_CELLS].to_pylist())


def effect_columns_among(
    columns: Sequence[str], sample: Callable[[], Sample], chosen: Mapping[str, str | None]
) -> EffectColumns:
    """The same for any named fields."""
    genes = tuple(dict.fromkeys((*first_group(columns, _GENES)[:1], *named(columns, ["Gene"])[:1])))
    if "gene" in chosen:
        genes = (header,) if (header := chosen["gene"]) else ()
    residues = named(columns, _RESIDUES) if "protein_change" not in chosen else ()
    regions = first_group(columns, _REGIONS) if "consequence" not in chosen else ()
    if [plain_name(header) for header in residues] != list(_RESIDUES):
        residues = ()

    def search(
        role: str, groups: list[tuple[str, ...]], holds: Callable[[str, list[str]], bool]
    ) -> tuple[str, ...]:
        if role in chosen:
            return (header,) if (header := chosen[role]) else ()
        usual = first_group(columns, groups)
        if any(holds(header, sample().get(header, [])) for header in usual):
            return usual
        if not usual and (residues if role == "protein_change" else regions):
            return ()
        others = [header for header in sample() if header not in (*usual, *genes, *regions)]
        return (*usual, *(header for header in others if holds(header, sample()[header])))

    changes = search("protein_change", _CHANGES, _holds_changes)
    by_residues = bool(residues) and not changes
    consequences = search("consequence", _CONSEQUENCES, _holds_consequences)
    models = [header for header in columns if _ANNOVAR_FUNCTION.match(header) and "consequence" not in chosen]
    return EffectColumns(
        consequences=consequences,
        regions=regions,
        other_models=tuple(header for header in models if header not in (*consequences, *regions)),
        changes=changes,
        residues=residues if by_residues else (),
        positions=named(columns, ["aapos"])[:1] if by_residues else (),
        marks=_marks(columns, sample, chosen),
        beside_dbnsfp=named(columns, ["Ensembl_transcriptid"])[:1] if named(columns, ["MANE"]) else (),
        dbnsfp_marks=named(columns, DBNSFP_MARKS) if by_residues else (),
        genes=genes,
        transcripts=named(columns, _TRANSCRIPTS)[:1],
    )


def _marks(
    columns: Sequence[str], sample: Callable[[], Sample], chosen: Mapping[str, str | None]
) -> tuple[str, ...]:
    if "mane" in chosen:
        found = [header] if (header := chosen["mane"]) else []
    else:
        found = [header for header in dict.fromkeys(columns) if _MARK_HEADER.fullmatch(field_name(header))]
        if named(columns, ["Ensembl_transcriptid", "aaref"]):  # these are then dbNSFP's lists
            found = [header for header in found if header not in named(columns, DBNSFP_MARKS[1:])]
    for header in found:
        for member in (m.strip() for cell in sample().get(header, []) for m in re.split("[,;&|]", cell)):
            if member not in ("", ".", "-") and not re.search(f"{ANY_MARK}|{NO_MARK}", member, re.IGNORECASE):
                raise VepcalError(
                    f"The column {header!r} seems to mark MANE or canonical transcripts, but {member!r} is "
                    'neither yes nor no. Write "yes" for those transcripts only, or rename the column.'
                )
    return tuple(found)


def named(columns: Sequence[str], names: Iterable[str]) -> tuple[str, ...]:
    """The columns that have these names, in the order of the names, with or without a tool's prefix."""
    by_name: dict[str, list[str]] = {}
    for column in dict.fromkeys(columns):
        by_name.setdefault(field_name(column), []).append(column)
    wanted = dict.fromkeys(map(field_name, names))
    return tuple(column for name in wanted for column in by_name.get(name, ()))


def first_group(columns: Sequence[str], groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return next(filter(None, (named(columns, names) for names in groups)), ())


@cache
def field_name(header: str) -> str:
    """`plain_name`, without the prefix that a field gains when it is taken out of a VCF.

    >>> field_name("[7]vep_REVEL"), field_name("INFO/REVEL"), field_name("VEP_canonical")
    ('revel', 'revel', 'vepcanonical')
    """
    prefix = r"^([#\s]*\[\d+\])?(INFO[/._]|CSQ[/._]?|vep[._]?|VEP[._](?!canonical)|base(__|\.))"
    return plain_name(re.sub(prefix, "", header))


def _holds_consequences(header: str, cells: list[str]) -> bool:
    if _FREE_TEXT.search(plain_name(header)):
        return False
    known = sum(map(is_consequence, cells))
    return known > 0 and (known * 2 >= len(cells) or bool(_CONSEQUENCE_WORDS.search(plain_name(header))))


def _holds_changes(header: str, cells: list[str]) -> bool:
    if field_name(header) == "aminoacids":  # "R/Q", which elsewhere could be a genotype
        return True
    short = [found for found in map(_SHORT_CHANGE.fullmatch, cells) if found]
    # "A123G" could be bases, and a lone "S100P" or "B12A" a gene or a sample.
    letters = {letter for found in short for letter in (found["ref"], found["alt"])}
    convincing = _CHANGE_WORDS.search(plain_name(header)) or (len(short) > 2 and not letters <= set("ACGT"))
    count = sum(bool(_HGVS_CHANGE.search(cell)) for cell in cells) + (len(short) if convincing else 0)
    return count * 2 >= len(cells) > 0
