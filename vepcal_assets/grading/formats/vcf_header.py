"""A VCF's header: what it declares, and the declarations that grading adds."""

import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vepcal_assets.errors import VepcalError
from vepcal_assets.files import streams, xlsx
from vepcal_assets.grading.columns import Added
from vepcal_assets.thresholds.scales import Scale

_FIXED = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"]
_MOST_CHARACTERS = 200_000_000
_DECLARATION = re.compile(r"##INFO=<ID=([^,>]+)(?:.*?,\s*Number=([^,>]+))?")
_LAYOUT = re.compile(r"""(Format|Functional annotations): *'?([^"']+)""")
_USUAL_NAMES = {
    "annotation": "Consequence",
    "consequence": "Consequence",
    "allele": "Allele",
    "hgvs.p": "HGVSp",
}
# So that the entries of two annotators in one file can be compared.
_VEPS_NAMES = {"Gene_Name": "SYMBOL", "gene": "SYMBOL", "Feature_ID": "Feature", "transcript": "Feature"}
_SPLITTING = re.compile(r"##(bcftools_normCommand=.* (-m ?-|--multiallelics[ =]-)|INFO=<ID=OLD_MULTIALLELIC)")


@dataclass(frozen=True)
class Layout:
    """An INFO key with an entry for each transcript, such as CSQ, ANN or BCSQ."""

    key: str
    versions: list[list[str]]  # an entry's fields; several if the file was annotated twice under this key
    from_vep: bool

    @cached_property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(name for version in self.versions for name in version))

    @property
    def from_bcftools(self) -> bool:
        return "dna_change" in self.fields

    @cached_property
    def places(self) -> dict[int, dict[str, int]]:
        """By the length of an entry, where each field stands for certain."""
        places: dict[int, dict[str, int]] = {}
        for version in self.versions:
            own = {name: version.index(name) for name in version}
            places[len(version)] = dict(own.items() & places.get(len(version), own).items())
        return places

    @cached_property
    def readable(self) -> list[str]:
        """A field that an entry has twice is listed twice, as a table's column would be."""
        names = [name for name in self.fields if any(name in own for own in self.places.values())]
        return names + [name for name in names if any(version.count(name) > 1 for version in self.versions)]


@dataclass(frozen=True)
class Header:
    path: Path
    lines: list[str]

    @cached_property
    def declared(self) -> dict[str, str]:
        """Each INFO key's line."""
        return {found[1]: line for line in self.lines if (found := _DECLARATION.match(line))}

    @property
    def ending(self) -> str:
        return self.lines[0][len(self.lines[0].rstrip("\r\n")) :]

    def number(self, key: str) -> str:
        found = _DECLARATION.match(self.declared.get(key, ""))
        return found[2] or "." if found else "."

    @cached_property
    def before_splitting(self) -> set[str]:
        """The keys that were there when multi-allelic records were split, as tools add to a header's end."""
        last = max((at for at, line in enumerate(self.lines) if _SPLITTING.match(line)), default=0)
        return {found[1] for line in self.lines[:last] if (found := _DECLARATION.match(line))}

    @cached_property
    def layouts(self) -> list[Layout]:
        found: dict[str, Layout] = {}
        for line in self.lines:
            if (declared := _DECLARATION.match(line)) and (layout := _LAYOUT.search(line)):
                names = [name.strip(" []") for name in layout[2].removeprefix("[*]").split("|")]
                names = [_USUAL_NAMES.get(name.lower(), name) for name in names]
                names = [
                    name if _VEPS_NAMES.get(name) in names else _VEPS_NAMES.get(name, name) for name in names
                ]
                if "Consequence" in names or declared[1] == "CSQ":
                    versions = found.setdefault(
                        declared[1], Layout(declared[1], [], layout[1] == "Format")
                    ).versions
                    versions += [names] * (names not in versions)
        return list(found.values())

    def graded(self, replaced: Collection[str], declarations: list[str]) -> bytes:
        kept = [
            line
            for line in self.lines[:-1]
            if not ((found := _DECLARATION.match(line)) and found[1] in replaced)
        ]
        text = "".join([*kept, *(line + self.ending for line in declarations), self.lines[-1]])
        # Bytes that are not UTF-8, as in a description typed on Windows, go out as they came in.
        return text.encode(errors="surrogateescape")


def is_vcf(path: Path) -> bool:
    with streams.explained(path):
        start = streams.magic(path)
        if start.startswith(streams.PARQUET) or (start.startswith(streams.ZIP) and xlsx.is_workbook(path)):
            return False
        with streams.open_bytes(path) as stream:
            start = stream.read(1000)
    if start.startswith(b"BCF\x02"):
        raise VepcalError(f"{path} is BCF. Convert it first: bcftools view -Oz -o OUT.vcf.gz {path}")
    if "##fileformat=VCF".encode("utf-16-le") in start:
        raise VepcalError(f"{path} is a VCF in UTF-16, as PowerShell's > writes. Save it as UTF-8.")
    return b"##fileformat=VCF" in start or b"##INFO=<" in start


def read_header(path: Path) -> Header:
    lines, size = [], 0
    with (
        streams.explained(path),
        io.TextIOWrapper(streams.open_bytes(path), "utf-8", "surrogateescape", "") as text,
    ):
        for line in text:
            lines.append(line)
            if (size := size + len(line)) > _MOST_CHARACTERS:
                raise VepcalError(f"{path} has a header of over {_MOST_CHARACTERS:,} characters (the limit).")
            if line.strip() and not line.lstrip("\N{BYTE ORDER MARK}").startswith("##"):
                break
    if lines[-1].rstrip("\r\n").split("\t")[:8] != _FIXED:
        raise VepcalError(
            f"{path}, row {len(lines)} should be a VCF's header line, with {' '.join(_FIXED)} between tabs. "
            "Use the file as the annotator wrote it."
        )
    return Header(path, lines)


def as_key(name: str) -> str:
    """A name within what VCF allows of an INFO key."""
    return re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)


def as_value(text: str) -> str:
    return re.sub(r"[\s,;=]+", "_", text)


def declarations(scale: Scale, added: Added, written: Collection[str], origin: str) -> Iterator[str]:
    meanings = {
        added.points: ("A", "Integer", f"ACMG points (PP3 above 0, BP4 below) for {origin}"),
        added.score: ("A", "Float", f"The score, looked up in {origin}"),
        added.evidence: ("A", "String", f"The name of the level in {added.points}"),
        added.threshold_source: ("1", "String", f"The source of the thresholds: {scale.source}"),
        added.note: ("A", "String", "Why there are no points, or the gene and transcript that earned them"),
    }
    for key in written:
        number, kind, meaning = meanings[key]
        description = re.sub(r'["\\]', r"\\\g<0>", meaning)
        yield f'##INFO=<ID={key},Number={number},Type={kind},Description="{description}">'
