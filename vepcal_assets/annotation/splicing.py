"""Reads predictions of splicing: SpliceAI's, Pangolin's and dbscSNV's. `decide` says what follows."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import matching
from vepcal_assets.config.predictors import field_name
from vepcal_assets.files.cells import NUMBER
from vepcal_assets.stats.inputs import Floats

IN_A_REGION = r"splice.?(region|donor|acceptor|site)"  # in a consequence
FLAGGED = rf"{IN_A_REGION}|^(y|yes|true|1|x)$|^(donor|acceptor).(gain|loss)$"  # under a header about splicing
# SpliceAI's gene and four scores, or Pangolin's gene and two, as each packs them in one cell.
PACKED_PREDICTION = r"\w[|&]([01]\.\d+[|&]){4}-?\d+[|&]-?\d+[|&]|\w[|&]-?\d+:[01]\.\d+[|&]-?\d+:-?[01]\.\d"
CHANGED_RNA = r"^r\.\(?(spl|[\d_+-]+(del|ins))"  # as LOVD writes it
# The allele with which SpliceAI starts each of its entries.
PREDICTED_ALLELE = r"^(?P<allele>[ACGTN]+)\|(?:\.\||[^|]*[^|\d.:-][^|:]*\|)"
QUOTED_PREDICTION = r"(?:splice.?ai|pangolin)(?:[ :()]|$)"  # in a sentence
SPLICEAI_PARTS = ("ag", "al", "dg", "dl")  # acceptor or donor, gain or loss

_PART = re.compile(r"(^|ds|spliceai)[ad][gl]$|(donor|acceptor)(gain|loss)(score)?$")
_DELTA_SCORE = re.compile(
    r"spliceai|^sp?ai(max|score)?$|^(delta|δ)score$|pangolin|^spip(interpretation)?$|"
    r"^(local|predicted|affects)?splic(e|ing)(score|pred|prediction|effect|impact|site)?$|^rnaeffect$|"
    r"^(max(imum)?(ds|delta(score)?)|ds(ag|al|dg|dl|max)|(ds)?(donor|acceptor)(gain|loss)(score)?)$"
)
_NO_DELTA_SCORE = re.compile(r"(ref|alt)$|rank|version")
_SELDOM_A_SCORE = re.compile(
    r"dp(ag|al|dg|dl|max)?$|pos|dist|symbol|gene|allele|consequence|type|event|warning"
)
_OTHER_TOOLS = re.compile(r"maxent|mmsplice|squirls|spidex|dpsi|absplice|genesplicer|nnsplice|nearestss")
_DBSCSNV = re.compile(
    r"^(dbscsnv\d*)?(ada|rf)score$|^ada$|^dbscsnv\d*(ada|rf|score|max)?$|^(splicing)?consensus(ada|rf)score$"
)
_NOTHING_PREDICTED = re.compile(
    r"fail|false|no|none|ntr|normal|no.(effect|impact|change|data)|not.(scored|found)|[.,;&|]*"
    r"|r\.\(?(\?|=|\d+[acgu]>[acgu])\)?",  # an RNA that has no more than the substitution
    re.I,
)
UNREADABLE = np.inf  # in place of a score, as is any other number over 1


class Prediction(NamedTuple):
    score: float  # the highest; NaN where the cell has none
    genes: str | None = None  # those that it names, joined by ";"


def is_of_dbscsnv(header: str) -> bool:
    return bool(_DBSCSNV.search(field_name(header)))


def may_be_prediction(header: str) -> bool:
    name = field_name(header)
    return bool(_DBSCSNV.search(name) or (_DELTA_SCORE.search(name) and not _NO_DELTA_SCORE.search(name)))


def is_prediction(header: str) -> bool:
    """Whether a header alone shows a score for splicing. One such as "SpliceAI (distance 50)" may not."""
    return may_be_prediction(header) and not _SELDOM_A_SCORE.search(field_name(header))


def describes_prediction(header: str, declaration: str) -> bool:
    """Whether a VCF's declaration shows a score for splicing, whatever the field is called."""
    is_of_a_tool = re.search(
        r"(?i)Type=Float.*(splice.?ai|pangolin)|(splice.?ai|pangolin).*delta.score", declaration
    )
    return bool(is_of_a_tool and is_prediction(f"spliceai {header}") and "position" not in declaration)


def is_of_another_tool(header: str) -> bool:
    """Whether a header is that of a prediction for which there are no agreed limits."""
    return bool(_OTHER_TOOLS.search(field_name(header)))


def is_part(header: str) -> bool:
    """Whether a prediction's header is that of only one of SpliceAI's four scores."""
    return bool(_PART.search(field_name(header)))


def has_a_loss(parts: Sequence[str]) -> bool:
    """Scores for a gained site alone say nothing of the site that is there."""
    return any(re.search("l$|loss", field_name(header)) for header in parts)


def quoted_predictions(remarks: pa.Array, *, of_name_alone: float) -> Floats:
    """The score that each remark quotes."""
    sentence = f"(?is)(?P<before>.*?){QUOTED_PREDICTION}[ :(]*(?P<after>.*)"
    before, after = pc.extract_regex(remarks, sentence).flatten()
    stands_before = matching(before, r"\d[.,]\d") & ~matching(after, r"\d")  # as in "0.85 (SpliceAI)"
    scores, _ = read_predictions(pc.if_else(stands_before, before, after))
    is_name_alone = matching(before, "^$") & matching(after, "^$")
    return np.where(is_name_alone, of_name_alone, scores)


def read_predictions(cells: pa.Array) -> tuple[Floats, pa.Array]:
    """Each cell's score, and the genes that it names."""
    coded = pc.dictionary_encode(cells.fill_null(""))
    predictions = [prediction_in(cell) for cell in coded.dictionary.to_pylist()]
    scores = np.array([score for score, _ in predictions]).round(6)  # as a float32, 0.1 is 0.10000000149
    genes = pa.array([genes for _, genes in predictions], pa.string())
    return scores.take(np.asarray(coded.indices, np.int64)), genes.take(coded.indices)


def with_decimal_points(cells: pa.Array, *, decimal_comma: bool) -> pa.Array:
    """For cells that a person may have typed. Where 0,1 could be a list too, it is left unreadable."""
    if not decimal_comma:
        cells = pc.if_else(pc.equal(cells, "0,1"), "?", cells)
    return pc.replace_substring_regex(cells, r"^([^.,]*\d),(\d[^.,]*)$", r"\1.\2")


def prediction_in(cell: str) -> Prediction:
    """Reads a number, a list, or a tool's own form.

    >>> prediction_in("T|ABC1|0.00|0.01|0.31|0.00|-1|1|20|-7")
    Prediction(score=0.31, genes='ABC1')
    >>> prediction_in("ENSG1|3:0.02|-40:-0.8|Warnings:")
    Prediction(score=0.8, genes='ENSG1')
    >>> [prediction_in(cell).score for cell in (".&0.1&0.7", "donor loss (0.85)", "85%", "high")]
    [0.7, 0.85, 0.85, inf]
    """
    if _NOTHING_PREDICTED.fullmatch(cell):
        return Prediction(np.nan)
    if cell.upper() == "PASS":  # VEP's plugin, told a cutoff
        return Prediction(1.0)
    cell = re.sub(r"(\d+(?:\.\d+)?) ?%", lambda percent: str(float(percent[1]) / 100), cell)
    if packed := re.findall(r"([A-Za-z][\w.-]*|\.)((?:[|&](?:-?[\d.]+)){8})", cell):
        genes = [gene for gene, numbers in packed if gene != "." and re.search(r"\d", numbers)]
        scores = [score for _, numbers in packed for score in re.split("[|&]", numbers)[1:5]]
    elif scores := re.findall(r"DS_[A-Z]+[=:]([^;|&,]*)", cell, re.I) or re.findall(r"\d:(-?[\d.]+)", cell):
        genes = re.findall(r"SYMBOL=([\w.-]+)", cell) or re.findall(r"([A-Za-z][\w.-]*)[|&]-?\d+:", cell)
    else:
        genes, scores = [], re.split(r"\s*[;|&,]\s*", cell)
        scores = [_number_among_words(score) for score in scores]
    scores = [score for score in scores if score.lower() not in ("", ".", "na", "nan")]
    if not all(re.match(NUMBER, score) for score in scores):
        return Prediction(UNREADABLE)
    return Prediction(max((abs(float(score)) for score in scores), default=np.nan), ";".join(genes) or None)


def _number_among_words(text: str) -> str:
    """The one decimal in "donor loss (0.85)" or "<0.01". A score that is over some number is unreadable."""
    numbers = re.findall(r"(?<![A-Za-z\d])\d*\.\d+(?:[eE]-?\d+)?", text)
    return str(numbers[0]) if len(numbers) == 1 and not re.search("[>≥]", text) else text
