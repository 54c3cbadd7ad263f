"""Which of a file's columns hold scores, and which an earlier grading added."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from vepcal_assets.annotation.headers import EFFECT_HEADERS, ROLES, named
from vepcal_assets.config.predictors import CATALOGUE, Entry, catalogue_key, field_name, plain_name, why_unfit
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.files import keys
from vepcal_assets.files.table import Table, TextTable
from vepcal_assets.grading.block import Form
from vepcal_assets.thresholds.scales import Scale, inputs_of, published_scales
from vepcal_assets.thresholds.scales import named as scale_named

INFO = "INFO/"  # before a VCF's INFO key that is also the name of a transcript's field
_OTHER_ROLES = (*ROLES, *keys.ALLELE)
# Headers that show a table to be made from VEP's output.
_OF_VEP = re.compile(
    r"(^|\]|vep[._]?)(Consequence|IMPACT|Feature|HGVSp\w*|PolyPhen|Variant_Classification|VEP Annotation)$"
    r"|Uploaded_variation|vep[._]?SIFT"
)
SIFT_VERDICTS = ("SIFT_pred", "SIFT_prediction")


class NoScores(VepcalError):
    """A file, or a workbook's sheet, has nothing to grade."""


class Added(NamedTuple):
    """The names of a predictor's added columns, in their order."""

    points: str
    score: str  # only where it was looked up, or is a joint score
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
class Found:
    """A predictor's column."""

    header: str
    key: str
    entry: Entry  # what is known of the predictor
    limits: tuple[float, float] | None
    of_vep: bool = False  # VEP's own SIFT, which has two decimals
    verdicts: str | None = None  # the header of SIFT's own, such as D and T

    @classmethod
    def of(cls, scale: Scale, header: str, form: Form) -> Found:
        entry = CATALOGUE.get(scale.key) or Entry(title=scale.name, damaging=scale.damaging)
        # Thresholds that were set on rounded scores already allow for that rounding.
        decimals = min(filter(None, (entry.decimals, scale.decimals)), default=None)
        entry = entry.model_copy(update={"decimals": decimals})
        verdicts = named(form.table.columns, SIFT_VERDICTS) if scale.key == "sift" else ()
        return cls(header, scale.key, entry, scale.limits, _is_veps_sift(header, form), *verdicts[:1])


@dataclass
class Search:
    """What was found for each predictor, by its name, whether it was asked for or not."""

    found: dict[str, Found] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)  # why a column that may be its own was passed over
    ambiguous: set[str] = field(default_factory=set)
    versions: dict[str, str] = field(default_factory=dict)  # a note, where the file names another version


@dataclass(frozen=True)
class Request:
    """The user's options, checked as far as they can be without the file."""

    scales: list[Scale]
    inputs: list[Scale]  # whose scores `scales` need
    others: list[Scale]  # not needed, but read, as their columns can show a fault in the others
    required: set[str]  # names of the inputs of the scales that the user asked for
    chosen: dict[str, str]  # a scale's name, or another role -> header

    @classmethod
    def of(cls, scales: list[Scale], columns: Mapping[str, str], predictors: Collection[str]) -> Self:
        chosen: dict[str, str] = {}
        # A joint score needs its members' columns, even where they have no thresholds of their own to give.
        in_joint = {one.name for scale in scales if scale.joint and not scale.refusal for one in scale.inputs}
        readable = [replace(scale, refusal=None) if scale.name in in_joint else scale for scale in scales]
        for given, header in columns.items():
            name = given if given in _OTHER_ROLES else scale_named(given, readable).name
            if chosen.setdefault(name, header) != header or not (header or name in _OTHER_ROLES):
                raise SettingsError(f"--column needs exactly one header for {name}.")
        for scale in (scale for scale in scales if scale.joint and scale.name in chosen):
            members = " and ".join(one.name for one in scale.inputs)
            raise SettingsError(f"{scale.name} is always computed. Give the scores of {members} instead.")
        asked = {scale_named(given, scales).name for given in predictors} | (chosen.keys() - _OTHER_ROLES)
        graded = [scale for scale in scales if scale.name in asked or not predictors]
        required = {one.name for one in inputs_of([scale for scale in scales if scale.name in asked])}
        inputs, known = inputs_of(graded), {s.key: s for s in (*published_scales(), *inputs_of(scales))}
        others = [scale for key, scale in known.items() if key not in {one.key for one in inputs}]
        return cls(graded, inputs, others, required, chosen)

    def within_required(self) -> Self:
        """Only the scales that need nothing but the required inputs."""
        scales = [s for s in self.scales if all(one.name in self.required for one in s.inputs)]
        spare = [one for one in self.inputs if one.name not in self.required]
        return replace(self, scales=scales, inputs=inputs_of(scales), others=[*self.others, *spare])

    def headers(self) -> list[str]:
        """The names by which the header row is known."""
        scores = [
            name
            for scale in (*self.inputs, *self.others)
            for name in (scale.key, *scale.headers, *_stand_ins(scale))
        ]
        return [*EFFECT_HEADERS, *keys.KEY_HEADERS, *scores, *filter(None, self.chosen.values())]

    def search(self, form: Form) -> Search:
        search = Search()
        for scale in (*self.inputs, *self.others):
            option = f"--column {scale.name}=HEADER"
            if chosen := self.chosen.get(scale.name):
                headers = [form.table.find([], chosen=chosen, option=option) or chosen]
                if reason := _unfit(headers[0], scale, form):
                    raise SettingsError(f"{headers[0]!r} cannot be graded as {scale.name}: {reason}.")
            else:
                headers = _columns_named(form.table, scale.headers) or _columns_named(
                    form.table, _stand_ins(scale)
                )
                headers = [header for header in headers if not _is_veps_sift(header, form)] or headers
            if len(headers) == 1 and not _unfit(headers[0], scale, form):
                search.found[scale.name] = Found.of(scale, headers[0], form)
                search.versions |= _other_version(scale, headers[0], form)
            elif scale in self.inputs and (doubt := _doubt(scale, headers, form)):
                search.doubts[scale.name] = doubt
                search.ambiguous |= {scale.name} if len(headers) > 1 else set()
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
            known = ", ".join(scale.name for scale in self.inputs)
            lack = table.lacks(f"scores that have thresholds ({known})", "--column PREDICTOR=HEADER", advice)
            told = lack if table.columns else f"{table.where} has no scores.{advice}"
            raise NoScores("\n".join([str(told), *doubts.values()]))


def _stand_ins(scale: Scale) -> tuple[str, ...]:
    entry = CATALOGUE.get(scale.key)
    return CATALOGUE[entry.stand_in].headers if entry and entry.stand_in else ()


def _columns_named(table: Table, names: Sequence[str]) -> list[str]:
    """OpenCRAVAT puts its module's name first, as in "bayesdel.bayesdel_noAF_score"."""
    unprefixed = {header: re.sub(r"^([a-z]+)\w*?(\.|__)(?=\1)", "", header) for header in table.columns}
    wanted = named([*unprefixed, *unprefixed.values()], names)
    return [header for header in table.columns if header in wanted or unprefixed[header] in wanted]


def _is_veps_sift(header: str, form: Form) -> bool:
    columns, name = form.table.columns, field_name(header)
    if name not in ("sift", "siftscore"):
        return False
    # dbNSFP's verdicts are D and T.
    has_verdicts = any(form.survey.count(other, "sift verdict") for other in named(columns, SIFT_VERDICTS))
    return has_verdicts or (name == "sift" and any(map(_OF_VEP.search, columns)))


def _doubt(scale: Scale, headers: list[str], form: Form) -> str | None:
    """Why a predictor was not graded, though the file has a column that may be its own."""
    if len(headers) > 1:
        remedy = f"Choose one with --column {scale.name}=HEADER" if len(set(headers)) > 1 else "Rename one"
        listed = ", ".join(map(repr, headers))
        return f"The columns {listed} are ambiguous, so {scale.name} was not graded. {remedy}."
    alike = headers or [column for column in form.table.columns if _resembles(column, scale)]
    for header in (header for header in alike if not _unfit(header, scale, form)):
        return (
            f"{header!r} could be any of several scores, so it was not graded. If it suits "
            f'"{scale.source}", add --column {scale.name}={header}'
        )
    return f"{alike[0]!r} was not graded as {scale.name}: {_unfit(alike[0], scale, form)}." if alike else None


def _head(form: Form) -> list[str]:
    """The lines above a file's column names, in which annotators describe their fields."""
    return (
        [line for line in form.table.head if line.startswith("##")]
        if isinstance(form.table, TextTable)
        else []
    )


def _unfit(header: str, scale: Scale, form: Form) -> str | None:
    """Why a column's name or description shows that it is not the score that the thresholds are for."""
    entry = CATALOGUE.get(scale.key)
    if not entry and header == scale.calibrated_on:
        return None
    if reason := why_unfit(field_name(header), scale.key):
        return reason
    if entry and field_name(header) != field_name(entry.dbnsfp or ""):
        start = re.compile(rf"##(INFO=<ID=| )?{re.escape(header.removeprefix(INFO))}\s*[,=:]")
        described = [*filter(start.match, _head(form)), *re.findall("--humdiv", "".join(_head(form)))]
        unlike = "|".join(filter(None, [entry.look_alikes, r"\w+_rankscore"]))
        for text in (header, *described):
            if other := re.search(unlike, text, re.IGNORECASE):
                return (
                    f"the file describes it with {other[0][-30:]!r}, and the thresholds are for {entry.title}"
                )
    return None


def _other_version(scale: Scale, header: str, form: Form) -> dict[str, str]:
    """A note for the summary, where the file names another version of the tool than the thresholds'."""
    calibrated = re.search(r"v(\d)\.\d", scale.provenance.get("tool_version", ""))
    if not calibrated:
        return {}
    pattern = rf"{scale.key}(?:[^\d\n]|GRCh3[78]|hg\d\d){{0,40}}?(?:v|version.?|[/_])({calibrated[1]}\.\d)"
    others = set(re.findall(pattern, "\n".join([header, *_head(form)]), re.IGNORECASE)) - {calibrated[0][1:]}
    note = (
        f"The file names version {' and '.join(sorted(others))} of {scale.name}, and the thresholds are for "
        f"{scale.provenance['tool_version']}. Scores differ between versions."
    )
    return {scale.name: note} if others else {}


def _resembles(header: str, scale: Scale) -> bool:
    """Whether a header is a bare name, such as CADD or PolyPhen, that may or may not mean this score."""
    stem = field_name(header).removesuffix("score").removesuffix("max")
    alike = catalogue_key(stem) == scale.key or (len(stem) > 5 and plain_name(scale.key).startswith(stem))
    shared = scale.key in CATALOGUE and named([header], CATALOGUE[scale.key].vague_columns)
    return bool(alike or shared) and not why_unfit(field_name(header), scale.key)
