"""The catalogue of known predictors, and a predictor as one run sees it."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

# A predictor's name becomes part of asset keys, file names and VCF fields.
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}"


def plain_name(name: str) -> str:
    """A name without its case, punctuation, SnpSift prefix or bcftools column number, for matching.

    >>> plain_name(" GERP++_RS") == plain_name("dbNSFP_GERP___RS")
    True
    >>> plain_name("# [1]CHROM")
    'chrom'
    """
    return re.sub(r"^[#\s]*\[\d+\]|[\W_]+", "", name.casefold()).removeprefix("dbnsfp")


@cache
def field_name(header: str) -> str:
    """`plain_name`, without the prefix that a field gains when it is taken out of a VCF.

    >>> field_name("[7]vep_REVEL"), field_name("INFO/REVEL"), field_name("VEP_canonical")
    ('revel', 'revel', 'vepcanonical')
    """
    prefix = r"^([#\s]*\[\d+\])?(INFO[/._]|CSQ[/._]?|vep[._]?|VEP[._](?!canonical)|base(__|\.))"
    return plain_name(re.sub(prefix, "", header))


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Published(Frozen):
    source: str
    version: str  # the tool that the table was made for
    thresholds: dict[int, float]  # points -> inclusive score


class Entry(Frozen):
    title: str
    damaging: Literal["high", "low"]
    range: tuple[float, float] | None = None  # true limits only; a score outside them is an error
    plausible: tuple[float, float] = (-98, 100)  # without a range; wide, but short of codes such as -99
    decimals: int | None = None  # to which its scores are published; a column with fewer was rounded
    often_zero: bool = False  # for most predictors, many zeros stand for absent scores
    not_all_within: tuple[float, float] | None = None  # a column that stays within these is on another scale
    never_above: float | None = None  # so is one that goes past this
    look_alikes: str | None = None  # a pattern for the descriptions of other scores with the same name
    aliases: tuple[str, ...] = ()  # other names for the entry in the settings
    dbnsfp: str | None = None  # its column in dbNSFP
    columns: tuple[str, ...] = ()  # other headers that can mean only this score
    vague_columns: tuple[str, ...] = ()  # headers that it shares with another score
    stand_in: str | None = None  # another entry, to whose scores its thresholds apply too
    substitutions_only: bool = False  # it scores nothing else, so a score shows that a variant is one
    myvariant: str | None = None  # its field at MyVariant.info
    step: float | None = None  # by which ClinGen's window grows
    cutoffs: tuple[float, ...] = ()  # at which the calibration reports the pathogenic fraction
    checks: dict[str, float] = {}  # bounds of the findings that the studies claim for it
    published: tuple[Published, ...] = ()
    terms: str = "See the predictor's own terms of use."
    trained_on: str = "Not recorded."
    date: str | None = None  # of publication, the latest that its training data can be
    training_verified: bool = False  # against the authors' own account

    @property
    def limits(self) -> tuple[float, float] | None:
        """Outside these, a cell cannot be this predictor's score."""
        return self.range or self.plausible

    @property
    def latest_date(self) -> str | None:
        """Dates are a year or a month, and CADD has one for each version, the latest last."""
        return self.date.rpartition(", ")[2].partition(" ")[0] if self.date else None

    @property
    def headers(self) -> tuple[str, ...]:
        """Every header that can mean only this score."""
        return (self.dbnsfp, *self.columns) if self.dbnsfp else self.columns


class Predictor(Entry):
    """A catalogue entry, or the user's own tool, with the user's settings applied."""

    name: str  # in asset keys, columns and results
    key: str  # the catalogue's name for it; else the same as `name`
    optional: bool = False  # not listed in the settings, so skipped when the source lacks it
    column: str | None = None
    files: tuple[Path, ...] = ()
    url: str | None = None
    assembly: Literal["GRCh37", "GRCh38"] | None = None  # of `files`, where they do not say
    key_columns: dict[str, str] = {}  # of `files`, by role, where the usual names are not found
    indexed: bool = False  # scores are joined from `files` or the publisher's download
    training: Path | None = None
    population: Path | None = None
    thresholds: Path | None = None  # a lab's own table, which each release tests
    combine: tuple[str, ...] = ()  # the names of its members, if it is a joint score
    members_have_training: bool = False

    @property
    def is_in_source(self) -> bool:
        """Whether its scores come with the labels."""
        return not (self.indexed or self.combine)

    @property
    def has_training_list(self) -> bool:
        return bool(self.training) or self.members_have_training

    @property
    def limits(self) -> tuple[float, float] | None:
        return super().limits if self.key in CATALOGUE else self.range

    @property
    def headers(self) -> tuple[str, ...]:
        """The headers to look for. Having asked for this predictor, the user may also use its bare name."""
        if self.column:
            return (self.column,)
        if self.optional and _has_namesakes(self.key):
            return super().headers
        return (*super().headers, *self.vague_columns, self.name, self.key)


# The fields of a predictor that `headers` and `limits` read.
TO_READ_SCORES = ("key", "optional", "column", "columns", "vague_columns", "dbnsfp", "range", "plausible")
CATALOGUE = {
    name: Entry.model_validate(entry)
    for name, entry in tomllib.loads((files(__package__) / "predictors.toml").read_text("utf-8")).items()
}
_KEYS = {plain_name(name): key for key, entry in CATALOGUE.items() for name in (key, *entry.aliases)}
_OWNERS = {plain_name(header): key for key, entry in CATALOGUE.items() for header in entry.headers}


def catalogue_key(name: str) -> str | None:
    """The catalogue's name for a predictor, however it is spelled."""
    return _KEYS.get(plain_name(name))


def _has_namesakes(key: str) -> bool:
    """Whether a bare name, such as CADD, could mean another score than this entry's, or its thresholds'."""
    return bool(CATALOGUE[key].published) or any(other.startswith(f"{key}_") for other in CATALOGUE)


def why_unfit(header: str, key: str) -> str | None:
    """Why a column's name shows that it is not the score that a predictor's thresholds are for."""
    plain = plain_name(header)
    if re.search(r"rank(score)?s?$|rankscore|percentile", plain):
        return "it is a rank score, and the thresholds are for the score itself"
    owner = "mutpred" if re.search(r"mutpred(?!v?2)", plain) else _OWNERS.get(plain, key)
    if key in CATALOGUE and owner not in (key, CATALOGUE[key].stand_in):
        return f"it holds {CATALOGUE[owner].title} scores, to which these thresholds do not apply"
    return None
