"""Thresholds for other tools: a table that `--thresholds` reads back, JSON, and bcftools expressions."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from vepcal_assets import __version__
from vepcal_assets.config.predictors import CATALOGUE
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.spreadsheet import inert
from vepcal_assets.stats.points import EVIDENCE, LEVELS
from vepcal_assets.thresholds.rules import Cuts
from vepcal_assets.thresholds.scales import Scale

GENE = "gene"  # as a name for `--column`
BCFTOOLS_NOTE = (
    "The expressions judge scores in numeric INFO fields of records with one ALT allele. Unlike "
    '"vepcal grade", they do not check that a variant is missense, or withhold BP4 where splicing is '
    "predicted."
)
JOINT_RULE = (
    "For each member, interpolate its score linearly from scores to normal, flat beyond the ends. Add up "
    "weight times that, and round to 2 decimals. If any member has no score, there is none."
)
_MOST_GENES_TO_EXCLUDE = 2000  # in one expression, which has to fit on a command line
_GRADED_VARIANTS = (
    '(TYPE="snp" || TYPE="mnp") && CHROM!="MT" && CHROM!="chrM" && CHROM!="M" && CHROM!="chrMT"'
)


@dataclass(frozen=True)
class Export:
    scales: Sequence[Scale]
    genes: Collection[str] = ()  # only these; without any, every gene

    @property
    def is_empty(self) -> bool:
        return not any(cuts for _, _, cuts in self._sets())

    def notes(self) -> list[str]:
        joint = [
            f"{scale.name} is a joint score of {_members(scale)}. Its thresholds cannot stand alone, as they "
            'hold only on this release\'s scale. "--format json" carries the scale, and "vepcal grade" '
            "applies it when --thresholds names the release."
            for scale in self.scales
            if scale.joint
        ]
        return list(dict.fromkeys([*(note for scale in self.scales for note in scale.notes), *joint]))

    def tsv(self) -> str:
        """A gene that reaches no level has a row without a threshold, so that it gets none when read back."""
        extras = {scale.name: _reading_facts(scale) for scale in self.scales}
        optional = list(dict.fromkeys(name for facts in extras.values() for name in facts))
        rows = [
            [scale.name, gene, str(points), _text(cuts[points]) if cuts else "", scale.damaging, scale.source]
            + [extras[scale.name].get(name, "") for name in optional]
            for scale, gene, cuts in self._sets()
            for points in _levels(cuts) or [1]
        ]
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        writer.writerow(["predictor", "gene", "points", "threshold", "damaging", "source", *optional])
        writer.writerows(
            zip(*(inert(pa.array(cells)).to_pylist() for cells in zip(*rows, strict=True)), strict=True)
        )
        return text.getvalue()

    def json(self) -> str:
        content = {
            "vepcal_version": __version__,
            "predictors": {
                scale.name: {
                    "source": scale.source,
                    "provenance": scale.provenance,
                    "damaging": scale.damaging,
                    "notes": scale.notes,
                }
                | ({"joint": _recipe(scale)} if scale.joint else {})
                for scale in self.scales
            },
            "thresholds": [
                {
                    "predictor": scale.name,
                    "gene": gene or None,
                    "points": points,
                    "evidence": EVIDENCE[points],
                    "operator": _operator(scale, points),
                    "threshold": cuts.get(points),
                }
                for scale, gene, cuts in self._sets()
                for points in _levels(cuts) or [1]
            ],
        }
        return json.dumps(content, indent=1, allow_nan=False) + "\n"

    def bcftools(self, tags: Mapping[str, str]) -> str:
        """For each level, an expression that selects the records that get exactly those points.

        `tags` gives the INFO field of a scale, by its name, and that of the gene.
        """
        if all(scale.joint for scale in self.scales):
            raise VepcalError(
                'bcftools cannot compute a joint score. Run "vepcal grade", and filter on '
                f"{self.scales[0].name}_points."
            )
        lines = ["predictor\tgene\tpoints\tevidence\texpression"]
        gene_tag = _info(tags.get(GENE, "SYMBOL"))
        for scale, gene, cuts in self._sets():
            if scale.joint:
                continue
            if gene:
                in_gene = [f"{gene_tag}={_quoted(gene)}"]
            elif len(scale.rules.own) <= _MOST_GENES_TO_EXCLUDE:
                in_gene = [f"{gene_tag}!={_quoted(_spelled(other))}" for other in sorted(scale.rules.own)]
            else:
                continue
            tag = _info(tags.get(scale.name) or _usual_tag(scale))
            for points in _levels(cuts):
                tests = [*_band(scale, cuts, points, tag), *in_gene, _GRADED_VARIANTS]
                lines.append(f"{scale.name}\t{gene}\t{points}\t{EVIDENCE[points]}\t{' && '.join(tests)}")
        return "\n".join(lines) + "\n"

    def bcftools_notes(self) -> list[str]:
        too_many = not self.genes and any(len(s.rules.own) > _MOST_GENES_TO_EXCLUDE for s in self.scales)
        lacking = (
            "Genes without thresholds of their own have no expression. Name those that you need with --gene."
        )
        joint = [
            f"bcftools cannot compute {s.name}, so it has no expression." for s in self.scales if s.joint
        ]
        return [BCFTOOLS_NOTE, *[lacking] * too_many, *joint]

    def _sets(self) -> Iterator[tuple[Scale, str, Cuts]]:
        """Each set of thresholds with its gene, or with "" if it is for every other gene.

        Thresholds that hold only in certain genes are listed under each, so that the limit travels with them.
        """
        for scale in self.scales:
            rules = scale.rules
            if rules.general and rules.scope is None and not self.genes:
                yield scale, "", rules.general
            for gene in sorted({name.upper() for name in self.genes} or {*rules.own, *(rules.scope or ())}):
                if gene in rules.own:
                    yield scale, _spelled(gene), rules.own[gene]
                elif rules.general and (rules.scope is None or gene in rules.scope):
                    yield scale, _spelled(gene), rules.general


def _levels(cuts: Cuts) -> list[int]:
    return [points for points in LEVELS if points in cuts]


@lru_cache(maxsize=100_000)
def _text(number: float) -> str:
    """Exactly the number that grading applies. A release's thresholds were rounded as they were loaded."""
    return np.format_float_positional(number, trim="-")


def _spelled(gene: str) -> str:
    """An upper-case symbol as HGNC spells it, whose only small letters are in names such as C9orf72."""
    return re.sub(r"^(C(?:\d+|X|Y))ORF", r"\1orf", gene)


def _members(scale: Scale) -> str:
    return " and ".join(member.name for member in scale.members)


def _recipe(scale: Scale) -> dict[str, Any] | None:
    """All that is needed to compute a joint score, down to members that are joint themselves."""
    if not scale.joint:
        return None
    pairs = zip(scale.joint.members, scale.members, strict=True)
    return {"rule": JOINT_RULE, "members": [asdict(part) | {"joint": _recipe(own)} for part, own in pairs]}


def _reading_facts(scale: Scale) -> dict[str, Any]:
    """What the catalogue cannot tell about a predictor when the table is read back."""
    facts = {"column": scale.calibrated_on} if scale.calibrated_on else {}
    if scale.joint:
        facts["combine"] = _members(scale)
    entry = CATALOGUE.get(scale.key)
    if scale.limits and not (entry and entry.limits == scale.limits):
        facts |= {"lowest": _text(scale.limits[0]), "highest": _text(scale.limits[1])}
    return facts


def _operator(scale: Scale, points: int) -> str:
    return ">=" if (points > 0) == (scale.damaging == "high") else "<="


def _band(scale: Scale, cuts: Cuts, points: int, tag: str) -> list[str]:
    """bcftools compares as float32, so for it too a score that is a threshold as a float32 reaches it."""
    score = f"{'MAX' if scale.damaging == 'high' else 'MIN'}({tag})"
    upward = _operator(scale, points) == ">="
    tests = [f"{score}{_operator(scale, points)}{_text(cuts[points])}"]
    if stronger := [cuts[level] for level in cuts if level / points > 1]:
        tests.append(f"{score}<{_text(min(stronger))}" if upward else f"{score}>{_text(max(stronger))}")
    elif scale.limits:  # beyond them are codes for missing, such as -1
        tests.append(f"{score}<={_text(scale.limits[1])}" if upward else f"{score}>={_text(scale.limits[0])}")
    return tests


def _usual_tag(scale: Scale) -> str:
    return re.sub(r"\W", "_", scale.calibrated_on or (*scale.headers, scale.name)[0], flags=re.ASCII)


def _info(tag: str) -> str:
    tag = tag.removeprefix("INFO/")
    if not re.fullmatch(r"[\w.]+", tag, re.ASCII):
        raise VepcalError(
            f"{tag!r} cannot be an INFO field in a bcftools expression. Use letters, digits and _."
        )
    return f"INFO/{tag}"


def _quoted(gene: str) -> str:
    if not re.fullmatch(r"\w[\w.@/-]*", gene, re.ASCII):  # bcftools has no way to escape a quote or a comma
        raise VepcalError(f"{gene!r} cannot be written in a bcftools expression. Correct the gene's symbol.")
    return f'"{gene}"'
