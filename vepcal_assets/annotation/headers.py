"""Finds the columns that bear on a grade, by their headers and by their cells."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from vepcal_assets.annotation.columns import Columns, ListColumns
from vepcal_assets.annotation.lists import VEP_SEPARATORS
from vepcal_assets.annotation.marks import CANONICAL_WORDS
from vepcal_assets.annotation.splicing import SPLICEAI_PARTS, is_prediction, may_be_prediction
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.config.predictors import field_name, plain_name
from vepcal_assets.files import keys
from vepcal_assets.files.cells import as_arrow
from vepcal_assets.files.table import Table

Chosen = Mapping[str, str | None]  # a role -> the user's header for it; None if no column is wanted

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
# ANNOVAR's other gene models speak through their ExonicFunc.
_NAMES_OF_A_CHANGE = [
    *(name for group in _CHANGES for name in group if not name.startswith("AAChange.")),
    *("name", "variant", "hgvs", "protein"),
]
_REGIONS = [(f"Func.{model}",) for model in GENE_MODELS]
_RESIDUES = [("aaref", "aaalt"), ("ref_aa", "alt_aa")]
_AROUND_A_MARK = (
    "is|on|has|in|select|plus|clinical|transcripts?|tx|isoform|status|flag|id|refseq|ensembl|vep"
    r"|v?\d|grch|hg"
)
_MARK_HEADER = re.compile(
    rf"({_AROUND_A_MARK})*(mane|{CANONICAL_WORDS}|refseqselect)({_AROUND_A_MARK}|mane|canonical)*"
)
_TRANSCRIPTS = (
    "Feature",
    "Feature_ID",
    "transcript",
    "transcript_id",
    "ANN[*].FEATUREID",
    "ANN[0].FEATUREID",
)
_DBNSFP_MARKS = ("MANE", "VEP_canonical", "Ensembl_canonical")
_WARNINGS = ("ERRORS / WARNINGS / INFO", "ANN[*].ERRORS", "ANN[0].ERRORS", "LoF")
_GENES = [
    ("gene_symbol", "symbol", "hugo_symbol", "gene_name", "ANN[*].GENE", "ANN[0].GENE", "hugo"),
    *((f"Gene.{model}",) for model in GENE_MODELS),
    ("genes", "GENEINFO"),
]
# For finding the header row.
EFFECT_HEADERS = [name for group in (*_CONSEQUENCES, *_CHANGES, *_REGIONS, *_RESIDUES) for name in group]

_ANNOVAR_FUNCTION = re.compile(r"(Exonic)?Func[._]\w*gene", re.IGNORECASE)
_FREE_TEXT = re.compile(r"^id$|^sample|(note|remark|comment|mechanism)s?$")
_NO_FLAG = re.compile(r"^no|check|review|assess")  # as in "No splice effect" or "Splicing checked"
_CONSEQUENCE_WORDS = re.compile(r"effect|consequence|(variant|mutation)(type|class)")
_CHANGE_WORDS = re.compile(r"variant|muta|change|protein|amino|^aa")
_SAMPLE_ROWS = 2000


def find_effect_columns(table: Table, chosen: Mapping[str, str], option: str) -> Columns:
    """The columns of a table of labels or of scores, going by its first rows. Splicing has no say there.

    `chosen` has the user's headers for `ROLES`, where "" means none. `option` says how to choose one, such
    as "{role} under [source.columns]".
    """
    survey, rows = Survey(), next(table.batches(table.columns), pd.DataFrame()).head(_SAMPLE_ROWS)
    for header in map(str, rows):
        survey.add(header, as_arrow(rows[header]))
    return effect_columns(table.columns, survey, chosen_headers(table, chosen, option))


def chosen_headers(table: Table, chosen: Mapping[str, str], option: str) -> dict[str, str | None]:
    """The user's choices for `ROLES`, as the table spells them. None means that no column is wanted."""
    return {
        role: table.find([], chosen=header, option=option.format(role=role)) if header else None
        for role in ROLES
        if (header := chosen.get(role)) is not None
    }


def all_columns(
    headers: Sequence[str], survey: Survey, chosen: Chosen, fields: Sequence[str] = ()
) -> Columns:
    """The columns that grading reads. `fields` are those among them that a VCF has for each transcript."""
    columns = effect_columns(headers, survey, chosen, fields)
    names = {header: field_name(header) for header in headers}
    packed = [header for header in names if survey.count(header, "prediction")]
    parts = named(headers, SPLICEAI_PARTS)  # a lone "AG" or "DL" could be anything
    predictions = tuple(
        header
        for header in names
        if is_prediction(header)
        or survey.count(header, "fraction")
        or (header in packed and not survey.count(header, "pairs"))
        or (header in parts and len(parts) > 2)
    )
    base_changes = [
        h for h in names if not fields and survey.count(h, "base change") and not _is_free_text(h)
    ]
    return replace(
        columns,
        base_changes=tuple(base_changes[:1]),
        residue_numbers=named(headers, ["Protein_position"])[:1],
        # Beside a consequence, an "impact" may be another tool's, such as MutationAssessor's.
        warnings=named(headers, _WARNINGS) + (() if columns.consequences else named(headers, ["IMPACT"])),
        proteins=first_group(headers, keys.HEADERS["protein"][:2])[:1],
        predictions=predictions,
        remarks=tuple(h for h in names if h not in predictions and survey.count(h, "quoted prediction")),
        predicted_genes=tuple(
            header
            for header, name in names.items()
            # Illumina's own VCFs have a bare SYMBOL beside their scores.
            if (re.search("spliceai.*(symbol|gene)$", name) and header not in predictions)
            or (name == "symbol" and header not in (*fields, *columns.genes) and predictions)
        ),
        splice_regions=tuple(
            header
            for header in names
            if _may_flag_splicing(header, survey) and header not in (*columns.consequences, *predictions)
        ),
    )


def effect_columns(
    headers: Sequence[str], survey: Survey, chosen: Chosen, fields: Sequence[str] = ()
) -> Columns:
    """The columns that say what a variant does to each transcript, and which transcript decides."""

    def unless_chosen(role: str, found: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(None, [chosen[role]]) if role in chosen else dict.fromkeys(found))

    def unless_replaced(role: str, found: Iterable[str]) -> tuple[str, ...]:
        return () if role in chosen else tuple(found)

    # Where an annotator gives the effect for each transcript, the record's other keys describe none.
    own = fields if named(fields, EFFECT_HEADERS) else headers
    genes = unless_chosen("gene", (*first_group(own, _GENES)[:1], *named(own, ["Gene"])[:1]))
    regions = unless_replaced("consequence", first_group(own, _REGIONS))
    residues = unless_replaced("protein_change", first_group(own, _RESIDUES))
    if len({*map(field_name, residues)}) != 2 or len(residues) != 2:
        residues = ()
    unassigned = [header for header in own if header not in (*genes, *regions)]

    changes = first_group(own, _CHANGES)
    if not any(_holds_changes(header, survey) for header in changes) and (changes or not residues):
        by_cells = [header for header in unassigned if _holds_changes(header, survey)]
        # A comment may name another variant, so it serves only where nothing else does.
        changes += tuple([header for header in by_cells if not _is_free_text(header)] or by_cells)
    changes = unless_chosen("protein_change", changes)
    consequences = first_group(own, _CONSEQUENCES)
    if not any(_holds_consequences(header, survey) for header in consequences):
        consequences += tuple(h for h in unassigned if h not in changes and _holds_consequences(h, survey))
    consequences += tuple(
        h for h in unassigned if _is_of_the_main_transcript(h) and _has_consequences(h, survey)
    )
    consequences = unless_chosen("consequence", consequences)
    other_changes = [
        header
        for header in unassigned
        if header not in changes and _is_about_this_change(header) and _holds_changes(header, survey)
    ]
    others = [
        header
        for header in dict.fromkeys(headers)
        if header not in (*consequences, *regions, *changes, *genes, *fields)
        and (_ANNOVAR_FUNCTION.match(header) or _has_consequences(header, survey))
    ]

    residues = () if changes else residues
    lists = _dbnsfp_lists(headers)
    marks = [header for header in own if _holds_marks(header, survey)]
    transcripts = named(own, _TRANSCRIPTS)[:1]
    if residues and not consequences:  # dbNSFP's own rows
        transcripts, lists = transcripts or named(own, ["Ensembl_transcriptid"])[:1], ()
    beside_dbnsfp = any(one.transcripts for one in lists)
    accessions = [h for h in unassigned if h not in marks and survey.mostly(h, "transcript")]
    if lists:
        theirs = named(own, _DBNSFP_MARKS[1:]) if beside_dbnsfp else ()
        marks = [header for header in marks if header not in theirs and not header.startswith("dbNSFP_")]
    tags = [h for h in own if survey.count(h, "tag") and not survey.count(h, "consequence", "pairs")]
    tags = [h for h in tags if not _holds_marks(h, survey) and not _is_free_text(h)]
    deciding = unless_chosen("mane", marks)
    # In a file without one between its transcripts or marks, a bar packs fields.
    has_bars = any(survey.count(header, "bar") for header in transcripts or deciding)
    return Columns(
        consequences=consequences,
        regions=regions,
        other_consequences=unless_replaced("consequence", others),
        changes=changes,
        other_changes=unless_replaced("protein_change", other_changes),
        residues=residues,
        positions=named(own, ["aapos"])[:1] if residues else (),
        marks=deciding,
        tags=unless_replaced("mane", tags),
        genes=genes,
        transcripts=transcripts,
        accessions=() if transcripts or beside_dbnsfp else tuple(accessions),
        lists=lists,
        separators=VEP_SEPARATORS + "|" * has_bars,
        beside_dbnsfp=beside_dbnsfp,
    )


def _dbnsfp_lists(headers: Sequence[str]) -> tuple[ListColumns, ...]:
    """SnpSift's lists and those of another annotator need not be in the same order, so each has its own."""
    found = []
    for of_snpsift in (False, True):
        own = [header for header in headers if header.startswith("dbNSFP_") == of_snpsift]
        transcripts, marks = named(own, ["Ensembl_transcriptid"])[:1], named(own, _DBNSFP_MARKS)
        if transcripts or marks:
            found.append(ListColumns(transcripts, marks, named(own, ["genename"])[:1], of_snpsift))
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


def _is_free_text(header: str) -> bool:
    return bool(_FREE_TEXT.search(plain_name(header)))


def _holds_marks(header: str, survey: Survey) -> bool:
    if _MARK_HEADER.fullmatch(field_name(header)):
        return True
    return _names_a_mark(header) and survey.mostly(header, "yes or no")


def _names_a_mark(header: str) -> bool:
    means_another_thing = re.search(r"(?i)splic|(?<![a-z])(non|nicht)", header)
    return bool(
        re.search(rf"(?i)(?<![a-z])(is)?(mane|{CANONICAL_WORDS})", header) and not means_another_thing
    )


def _is_of_the_main_transcript(header: str) -> bool:
    return _names_a_mark(header) and "plus" not in header.lower()


def _is_about_this_change(header: str) -> bool:
    """Under another header may be another variant, such as a second allele or a relative's."""
    return bool(named([header], _NAMES_OF_A_CHANGE)) or _is_of_the_main_transcript(header)


def _may_flag_splicing(header: str, survey: Survey) -> bool:
    """SpliceAI's positions are left out, as a 1 there is no yes."""
    name = field_name(header)
    is_of_a_prediction = may_be_prediction(header) and "consequence" not in name
    is_about_splicing = "splic" in name or survey.count(header, "splice region") > 0
    says_another_thing = is_of_a_prediction or _NO_FLAG.search(name) or _is_free_text(header)
    is_a_flag = is_about_splicing and not says_another_thing
    return is_a_flag or name == "variantclassification"


def _has_consequences(header: str, survey: Survey) -> bool:
    return survey.count(header, "consequence") > 0 and not _is_free_text(header) and not is_prediction(header)


def _holds_consequences(header: str, survey: Survey) -> bool:
    is_named_so = bool(_CONSEQUENCE_WORDS.search(plain_name(header)))
    return _has_consequences(header, survey) and (is_named_so or survey.mostly(header, "consequence"))


def _holds_changes(header: str, survey: Survey) -> bool:
    if field_name(header) == "aminoacids":  # "R/Q", which elsewhere could be a genotype
        return True
    if re.match("aa|amino|protein|residue", field_name(header)) and survey.mostly(header, "residues"):
        return True
    if survey.count(header, "pairs") or survey.count(header, "consequence") * 2 > survey.count(
        header, "filled"
    ):
        return False
    # "A123G" could be bases, and a lone "S100P" or "B12A" a gene or a sample. A stop is none of these.
    short_ones_count = (
        _CHANGE_WORDS.search(plain_name(header))
        or (survey.count(header, "short change, not missense") and not _is_free_text(header))
        or (survey.count(header, "short change, not of bases") and survey.has_several_short_changes(header))
    )
    signs = ["hgvs change", "short change"] if short_ones_count else ["hgvs change"]
    return survey.count(header, *signs) > 0 and survey.mostly(header, *signs, "base change")
