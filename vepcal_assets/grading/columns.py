"""Which of a file's columns hold scores, and which an earlier grading added."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from vepcal_assets.annotation.headers import EFFECT_HEADERS, ROLES, Sample, field_name, named
from vepcal_assets.config.predictors import CATALOGUE, catalogue_key, plain_name, why_unfit
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.files import keys
from vepcal_assets.files.table import Table
from vepcal_assets.grading.scores import VERDICT_AND_SCORE
from vepcal_assets.thresholds.scales import Scale
from vepcal_assets.thresholds.scales import named as scale_named

INFO = "INFO/"  # before a VCF's INFO key that is also the name of a transcript's field
_OTHER_ROLES = (*ROLES, *keys.ALLELE)
# Headers that show a table to be made from VEP's output.
_OF_VEP = re.compile(
    r"(^|\]|vep[._]?)(Consequence|IMPACT|Feature|HGVSp\w*|PolyPhen|Variant_Classification|VEP Annotation)$"
    r"|Uploaded_variation|vep[._]?SIFT"
)
SIFT_VERDICTS = ("SIFT_pred", "SIFT_prediction")
_ENOUGH_VALUES = 30  # that none has a third decimal by chance


class NoScores(VepcalError):
    """A file, or a workbook's sheet, has nothing to grade."""


class Added(NamedTuple):
    """The names of a predictor's added columns, in their order."""

    points: str
    score: str  # only where it was looked up
    evidence: str
    threshold_source: str
    note: str

    @classmethod
    def of(cls, predictor: str) -> Added:
        return cls(*(f"{predictor}_{part}" for part in cls._fields))


def earlier_gradings(columns: Sequence[str]) -> dict[str, list[str]]:
    """The columns that grading added, by predictor."""
    found = {}
    for predictor in (header.removesuffix("_points") for header in columns):
        added = Added.of(predictor)
        if {added.points, added.threshold_source} <= set(columns):
            # A user's own column of scores may have the same name, but never this place.
            is_ours = added.score in columns[columns.index(added.points) + 1 :][:1]
            found[predictor] = [
                name for name in added if name in columns and (is_ours or name != added.score)
            ]
    return found


@dataclass(frozen=True)
class Request:
    """The user's options, checked as far as they can be without the file."""

    scales: list[Scale]
    required: set[str]  # names of the scales that the user asked for
    chosen: dict[str, str]  # a scale's name, or another role -> header

    @classmethod
    def of(cls, scales: list[Scale], columns: Mapping[str, str], predictors: Collection[str]) -> Self:
        chosen: dict[str, str] = {}
        for given, header in columns.items():
            name = given if given in _OTHER_ROLES else scale_named(given, scales).name
            if chosen.setdefault(name, header) != header or not (header or name in _OTHER_ROLES):
                raise SettingsError(f"--column needs exactly one header for {name}.")
        required = {scale_named(given, scales).name for given in predictors} | (chosen.keys() - _OTHER_ROLES)
        return cls([s for s in scales if s.name in required or not predictors], required, chosen)

    def headers(self) -> list[str]:
        """The names by which the header row is known."""
        scores = [name for scale in self.scales for name in (scale.key, *scale.headers, *_stand_ins(scale))]
        return [*EFFECT_HEADERS, *keys.KEY_HEADERS, *scores, *filter(None, self.chosen.values())]

    def search(self, table: Table, sample: Callable[[], Sample]) -> Search:
        search = Search()
        for scale in self.scales:
            chosen, option = self.chosen.get(scale.name), f"--column {scale.name}=HEADER"
            if chosen:
                headers = [table.find([], chosen=chosen, option=option) or chosen]
            else:
                headers = _columns_named(table, scale.headers) or _columns_named(table, _stand_ins(scale))
            rounded = [h for h in headers if not chosen and _is_rounded_sift(scale, h, table, sample)]
            headers = [header for header in headers if header not in rounded]
            if len(headers) == 1:
                if reason := _unfit(headers[0], scale):
                    raise SettingsError(f"{headers[0]!r} cannot be graded as {scale.name}: {reason}.")
                search.found[scale.name] = headers[0]
            elif headers:
                remedy = f"Choose one with {option}" if len(set(headers)) > 1 else "Rename one"
                search.ambiguous.add(scale.name)
                search.doubts[scale.name] = (
                    f"The columns {', '.join(map(repr, headers))} are ambiguous, so {scale.name} was not "
                    f"graded. {remedy}."
                )
            elif rounded:
                search.doubts[scale.name] = (
                    f"VEP rounds SIFT to two decimals, and {rounded[0]!r} has no more. Its 0 may be anything "
                    "under 0.005, which would overstate PP3. It was not graded; to do so anyway, add "
                    f"--column {scale.name}={rounded[0]}"
                )
            elif vague := [column for column in table.columns if _resembles(column, scale)]:
                search.doubts[scale.name] = (
                    f"{vague[0]!r} could be any of several scores, so it was not graded. If it suits "
                    f'"{scale.source}", add --column {scale.name}={vague[0]}'
                )
        return search

    def require(self, table: Table, graded: Collection[str], doubts: Mapping[str, str], advice: str) -> None:
        """Refuses a file that lacks a predictor which the user asked for, or has none at all."""
        faults = [
            f"{table.where}: {doubts[name]}"
            if name in doubts
            else str(table.lacks(f"column of {name} scores", f"--column {name}=HEADER", advice))
            for name in sorted(self.required.difference(graded))
        ]
        if faults:
            raise (VepcalError if graded else NoScores)("\n".join(faults))
        if not graded:
            known = ", ".join(scale.name for scale in self.scales)
            lack = table.lacks(f"scores that have thresholds ({known})", "--column PREDICTOR=HEADER", advice)
            told = lack if table.columns else f"{table.where} has no scores.{advice}"
            raise NoScores("\n".join([str(told), *doubts.values()]))


@dataclass
class Search:
    """What was found for each scale, by its name."""

    found: dict[str, str] = field(default_factory=dict)  # its header
    doubts: dict[str, str] = field(default_factory=dict)  # why a column that may be its own was passed over
    ambiguous: set[str] = field(default_factory=set)


def _stand_ins(scale: Scale) -> tuple[str, ...]:
    entry = CATALOGUE.get(scale.key)
    return CATALOGUE[entry.stand_in].headers if entry and entry.stand_in else ()


def _columns_named(table: Table, names: Sequence[str]) -> list[str]:
    """OpenCRAVAT puts its module's name first, as in "bayesdel.bayesdel_noAF_score"."""
    unprefixed = {header: re.sub(r"^([a-z]+)\w*?(\.|__)(?=\1)", "", header) for header in table.columns}
    wanted = named([*unprefixed, *unprefixed.values()], names)
    return [header for header in table.columns if header in wanted or unprefixed[header] in wanted]


def _is_rounded_sift(scale: Scale, header: str, table: Table, sample: Callable[[], Sample]) -> bool:
    if scale.key != "sift":
        return False
    cells = sample().get(header, [])
    if any(re.search(VERDICT_AND_SCORE, cell) for cell in cells):
        return True
    numbers = [
        float(n.replace(",", ".")) for cell in cells for n in re.findall(r"\d[.,]\d+(?:[eE]-\d+)?", cell)
    ]
    if any(abs(number - round(number, 2)) > 1e-6 for number in numbers):
        return False
    from_vep = field_name(header) == "sift" and any(map(_OF_VEP.search, table.columns))
    verdicts = [cell for name in named(table.columns, SIFT_VERDICTS) for cell in sample().get(name, [])]
    from_vep |= any(
        cell.startswith(("deleterious", "tolerated")) for cell in verdicts
    )  # dbNSFP's are D and T
    return from_vep or len(set(numbers)) >= _ENOUGH_VALUES


def _unfit(header: str, scale: Scale) -> str | None:
    """Why a column's name shows that it is not the score that the thresholds are for."""
    if scale.key not in CATALOGUE and header == scale.calibrated_on:
        return None
    return why_unfit(field_name(header), scale.key)


def _resembles(header: str, scale: Scale) -> bool:
    """Whether a header is a bare name, such as CADD or PolyPhen, that may or may not mean this score."""
    stem = field_name(header).removesuffix("score").removesuffix("max")
    alike = catalogue_key(stem) == scale.key or (len(stem) > 5 and plain_name(scale.key).startswith(stem))
    shared = scale.key in CATALOGUE and named([header], CATALOGUE[scale.key].vague_columns)
    return bool(alike or shared) and not _unfit(header, scale)
